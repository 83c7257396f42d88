use octaray_scene::description::Settings;

use super::*;

const GLASS: &str = "materials.glass = { type = 'glass', ior = 1.5 }";

/// A glass slab between y = -1 and y = 0.
const SLAB: &str = "{ type = 'box', min = [-50, -1, -50], max = [50, 0, 50], material = 'glass' }";

/// A white strip of half-width 0.01 that faces up at this x and y.
fn strip(x: f32, y: f32) -> String {
    let x = x - 0.01;
    format!(
        "{{ type = 'quad', corner = [{x}, {y}, -1], u = [0, 0, 2], v = [0.02, 0, 0], material = 'lamp' }}"
    )
}

fn glass_scene(camera: &str, objects: &[&str]) -> Description {
    let lamp = "materials.lamp = { type = 'emissive', radiance = 1 }";
    scene(&format!("{camera}\n{GLASS}\n{lamp}\nobjects = [{}]", objects.join(", ")))
}

#[test]
fn a_mirror_under_a_constant_sky_shows_its_colour() {
    let mirror =
        scene(&format!("{DOWN}\nrender.background = 0.8\n{}", FLOOR.replace("diffuse", "mirror")));
    assert_radiance(&mirror, 0.4);
    let settings = Settings { max_depth: 0, ..mirror.settings.clone() };
    assert_radiance(&Description { settings, ..mirror }, 0.0);
}

#[test]
fn a_slab_head_on_passes_twelve_thirteenths() {
    let scene = glass_scene(DOWN, &[SLAB, &strip(0.0, -2.0)]);
    for integrator in LIT {
        // Without the reflections inside, it would be 0.15% less.
        assert!((mean(&scene, integrator).x - 12.0 / 13.0).abs() < 1e-3);
    }
}

#[test]
fn a_slab_shifts_a_ray_by_snells_angle() {
    let camera = DOWN.replace("[0, 1, 0]", "[-1, 1, 0]");
    let (incident, refracted) = (45.0_f32.to_radians(), (0.5_f32.sqrt() / 1.5).asin());
    // Fresnel's equations in their sine and tangent form.
    let (less, more) = (incident - refracted, incident + refracted);
    let reflectance = ((less.sin() / more.sin()).powi(2) + (less.tan() / more.tan()).powi(2)) / 2.0;
    let at = |x| glass_scene(&camera, &[SLAB, &strip(x, -2.0)]);
    assert_radiance(&at(refracted.tan() + 1.0), (1.0 - reflectance).powi(2));
    assert_radiance(&at(refracted.tan() + 1.02), 0.0);
    assert_radiance(&at(2.0), 0.0);
}

#[test]
fn past_the_critical_angle_all_is_reflected() {
    let inside = DOWN.replace("[0, 1, 0]", "[-0.2, -0.2, 0]");
    assert_radiance(&glass_scene(&inside, &[SLAB, &strip(0.5, -0.5)]), 1.0);
}

#[test]
fn deep_glass_stays_cheap_and_keeps_its_energy() {
    let sheets = "{ type = 'box', min = [-9, -0.1, -9], max = [9, 0, 9], material = 'glass', \
                  repeat = { count = 20, translate = [0, -0.2, 0] } }";
    let mut scene = glass_scene(DOWN, &[sheets, &strip(0.0, -5.0)]);
    (scene.settings.max_depth, scene.settings.spp) = (1024, 64);
    let (film, rays) = with_renderer(&scene, |renderer| renderer.render(0, Rect::whole([4, 4])));
    // Stokes: a pile of n faces passes (1 - R) / (1 + (n - 1) R).
    let passed = colors(&film).map(|color| color.x).sum::<f32>() / 16.0;
    assert!((passed / (0.96 / (1.0 + 39.0 * 0.04)) - 1.0).abs() < 0.03, "{passed}");
    assert!(rays < 16 * 64 * 2500, "{rays}");
}

/// A shape of this material, which fills the picture, under a sky of radiance 1.
fn furnace(material: &str, object: &str) -> Description {
    let mut scene = scene(&format!(
        "camera = {{ eye = [0, 0, 9], projection = 'orthographic', height = 2 }}
         render = {{ background = 1, max_depth = 200 }}
         materials.tested = {{ {material} }}
         objects = [{{ {object}, material = 'tested' }}]"
    ));
    scene.settings.size = [8, 8];
    scene
}

#[test]
fn white_materials_vanish_in_a_furnace() {
    let knot = "type = 'generated', generator = 'knot', triangles = 3000";
    for material in [
        "type = 'diffuse', color = 1",
        "type = 'mirror', color = 1",
        "type = 'glass'",
        "type = 'pbr', color = 1, roughness = 0.4",
        "type = 'pbr', color = 1, roughness = 0.8, metallic = 1",
    ] {
        assert_near(mean(&furnace(material, knot), Integrator::Path), 1.0);
    }
}

#[test]
fn no_material_gains_energy_at_any_angle() {
    let finishes =
        [0.0, 0.1, 0.3, 0.55, 1.0].into_iter().flat_map(|r| [(r, 0.0), (r, 0.5), (r, 1.0)]);
    for (roughness, metallic) in finishes {
        for normal in ["0, 0, 1", "0, 1, 1", "0, 9, 1"] {
            let material =
                format!("type = 'pbr', color = 1, roughness = {roughness}, metallic = {metallic}");
            let mut scene = furnace(
                &material,
                &format!("type = 'plane', point = [0, 0, -9], normal = [{normal}]"),
            );
            scene.settings.spp = 64;
            assert_radiance(&scene, 1.0);
        }
    }
}

#[test]
fn bounces_in_a_glowing_room_sum_to_a_geometric_series() {
    // Inside a sphere of albedo 1/2, each bounce spreads evenly and is half as strong as the last.
    let mut scene = scene(
        "camera = { eye = [0, 0, 0.5], target = [0, 0, 1] }
         lights = [{ type = 'point', position = [0, 0, 0], intensity = 6.2831853 }]
         materials.grey = { type = 'diffuse', color = 0.5 }
         objects = [{ type = 'sphere', center = [0, 0, 0], radius = 1, material = 'grey' }]",
    );
    for (depth, expected) in [(0, 1.0), (1, 1.5), (2, 1.75), (100, 2.0)] {
        scene.settings.max_depth = depth;
        assert_near(mean(&scene, Integrator::Path), expected);
        assert_near(mean(&scene, Integrator::Whitted), 1.0);
    }
}

#[test]
fn smooth_normals_hide_the_facets_of_a_coarse_sphere() {
    let ball = |object: &str| {
        let mut scene = scene(&format!(
            "camera = {{ eye = [0, 0, 9], target = [0, 0, 0], projection = 'orthographic', height = 1.2 }}
             lights = [{{ type = 'directional', direction = [-1, -0.3, -0.2], irradiance = 3.14 }}]
             materials.white = {{ type = 'diffuse', color = 1 }}
             objects = [{{ {object}, material = 'white' }}]"
        ));
        (scene.settings.size, scene.settings.spp) = ([48, 48], 4);
        render(&scene)
    };
    let exact = ball("type = 'sphere', center = [0, 0, 0], radius = 1");
    let coarse = |crease| {
        ball(&format!(
            "type = 'generated', generator = 'sphere', triangles = 200, smooth = {crease}"
        ))
    };
    let worst =
        |film: &Film| colors(film).zip(colors(&exact)).map(|(a, b)| b.x - a.x).fold(0.0, f32::max);
    assert!(worst(&coarse(60)) < 0.05, "{}", worst(&coarse(60)));
    assert!(worst(&coarse(0)) > 0.12);
}

#[test]
fn textures_lie_upright_and_alpha_cuts_holes() {
    let folder = tempfile::tempdir().unwrap();
    let texel = |x, y| match (x < 8, y < 8) {
        (true, true) => [255, 0, 0, 255],
        (false, true) => [188, 188, 188, 255],
        (true, false) => [0, 0, 0, 0],
        (false, false) => [0, 0, 0, 51],
    };
    let image = image::RgbaImage::from_fn(16, 16, |x, y| image::Rgba(texel(x, y)));
    image.save(folder.path().join("card.png")).unwrap();
    let quarters = |texture: &str| {
        let mut scene = scene_in(folder.path(), &format!(
            "camera = {{ eye = [0, 0, 1], projection = 'orthographic', height = 2 }}
             render.background = 1
             materials.card = {{ type = 'diffuse', color = {texture} }}
             objects = [{{ type = 'quad', corner = [-1, -1, 0], u = [2, 0, 0], v = [0, 2, 0], material = 'card' }}]"
        ));
        (scene.settings.size, scene.settings.spp) = ([6, 6], 1024);
        let film = render(&scene);
        [(1, 1), (4, 1), (1, 4), (4, 4)].map(|(x, y)| Vec3::from_slice(film.pixel(x, y).unwrap()))
    };
    let [red, grey, hole, veil] = quarters("{ type = 'image', file = 'card.png' }");
    assert_eq!((red, hole), (Vec3::X, Vec3::ONE));
    assert_near(grey, 0.503);
    assert!((veil.x - 0.8).abs() < 0.04);
    let checker = quarters("{ type = 'checker', colors = [0.75, 0.25], scale = 2 }");
    assert_eq!(checker.map(|color| color.x), [0.25, 0.75, 0.75, 0.25]);
}
