//! Models look as their authors made them. The files are in `tests/looks`.

use octaray::glam::{DVec3, Vec3, Vec4};

use crate::folder::Folder;

/// Parallel rays at the middle of the XY plane.
const HEAD_ON: &str = "--eye 0,0,5 --target 0,0,0 --view-height 1 --size 8x8 --spp 64";

fn folder() -> Folder {
    Folder::with_files_of("looks")
}

impl Folder {
    fn pixels(&self, args: &str) -> Vec<Vec4> {
        self.run(&format!("render {args} -o o.exr"));
        let channels = self.channels("o.exr");
        let pixel = |index| ["R", "G", "B", "A"].map(|name| channels[name][index]).into();
        (0..channels["R"].len()).map(pixel).collect()
    }

    fn head_on(&self, args: &str) -> Vec4 {
        self.pixels(&format!("{args} {HEAD_ON}")).into_iter().sum::<Vec4>() / 64.0
    }

    fn normal(&self, input: &str) -> Vec4 {
        self.head_on(&format!("{input} --aov normal"));
        let channels = self.channels("o.exr");
        Vec3::from(["X", "Y", "Z"].map(|axis| channels[&format!("normal.{axis}")][0])).extend(1.0)
    }

    fn bounds(&self, input: &str) -> [DVec3; 2] {
        let bounds = &self.run(&format!("info {input}"))["bounds"];
        ["min", "max"].map(|end| [0, 1, 2].map(|axis| bounds[end][axis].as_f64().unwrap()).into())
    }
}

#[track_caller]
fn assert_color(found: Vec4, expected: [f32; 3], error: f32) {
    assert!(found.truncate().abs_diff_eq(expected.into(), error), "{found} against {expected:?}");
}

fn is_red(color: &Vec4) -> bool {
    color.x > 0.05 && color.x > 3.0 * color.y.max(color.z)
}

#[test]
fn cut_outs_leave_their_wall() {
    let picture = |name| folder().pixels(&format!("{name} --size 9x9 --spp 4"));
    assert!(
        picture("decals2.gltf") == picture("decals1.gltf")
            && picture("decals2.gltf").iter().any(is_red)
    );
}

#[test]
fn an_inverted_hull_is_an_outline() {
    let view = "--eye 0,0,5 --target 0,0,0 --view-height 0.01 --size 240x1";
    let row = folder().pixels(&format!("outline_hull.gltf {view}"));
    assert!(row[120].x > 0.4 && row[120].x > 3.0 * row[120].z, "{}", row[120]);
    for side in row.chunks(120) {
        assert!(side.iter().any(|color| color.truncate().max_element() < 0.05));
    }
}

#[test]
fn of_two_tied_faces_the_front_shows() {
    for eye in ["3,2,4", "-4,3,-2", "1,-5,2"] {
        let args = format!("twin_faces.obj --eye {eye} --view-height 0.7 --size 16x16 --spp 1");
        assert!(folder().pixels(&format!("{args} --background 1,1,1")).iter().all(is_red), "{eye}");
    }
}

#[test]
fn skins_morphs_and_a_centre_place_the_geometry() {
    let folder = folder();
    assert_eq!(folder.bounds("skin_node.gltf").map(|end| end.x), [-1.0, 1.0]);
    let [low, high] = folder.bounds("skin_quantized.gltf");
    assert!(low == DVec3::ZERO && high.abs_diff_eq(DVec3::new(1.0, 1.0, 0.0), 1e-6), "{high}");
    assert!((folder.bounds("skin_rest.gltf")[1].y - 1.8).abs() < 1e-5);
    assert!((folder.run("info skin_rest.gltf")["area"].as_f64().unwrap() - 5.58).abs() < 1e-4);
    assert_eq!(folder.bounds("morph.gltf").map(|end| end.z), [2.0; 2]);
    assert_eq!(folder.run("trace morph.gltf --ray 0.1,0,5,0,0,-1")["intersections"][0]["t"], 3.0);
    assert!(folder.bounds("cesium_rtc.gltf")[0].abs_diff_eq(DVec3::new(4e6, 9e5, 4.8e6), 1.0));
}

#[test]
fn specular_glossiness_can_be_gold() {
    let ball = |x| {
        let view = format!("--eye {x},0,5 --target {x},0,0 --view-height 0.2 --size 1x1 --spp 256");
        folder().pixels(&format!("specgloss_gold.gltf {view} --background 1,1,1"))[0]
    };
    assert_color(ball(-1.1), [1.0, 0.578, 0.102], 0.02);
    assert_color(ball(1.1), [1.0, 0.578, 0.102], 0.02);
    assert_color(folder().head_on("ior0.gltf --background 1,1,1"), [1.0, 0.77, 0.34], 0.025);
}

#[test]
fn in_the_dark_a_model_shows_what_it_brings() {
    let dark = |name| folder().head_on(&format!("{name} --background 0,0,0"));
    assert!(dark("transmission_texture.gltf").y < 0.01);
    assert_color(dark("unlit.gltf"), [0.5; 3], 1e-6);
    assert_color(dark("own_light.gltf"), [0.5; 3], 0.01);
}

#[test]
fn a_models_lights_are_dimmed_under_a_sky_only_if_they_burn_out() {
    let folder = folder();
    let text = String::from_utf8(folder.read("own_light.gltf")).unwrap();
    for (lux, expected) in [("0.314159", 0.05), ("2145.7", 0.5)] {
        folder.write("lit.gltf", text.replace("3.14159", lux));
        assert_color(folder.head_on("lit.gltf --background 0,0,0"), [expected; 3], 0.02 * expected);
    }
}

#[test]
fn normal_maps_follow_their_tangents() {
    assert_color(folder().normal("tangent.gltf"), [0.0, 0.707, 0.707], 0.01);
    assert_color(folder().normal("blender_normal.obj"), [0.707, 0.0, 0.707], 0.01);
}

#[test]
fn a_camera_keeps_its_width_and_its_near_plane_and_cannot_be_hidden() {
    let folder = folder();
    let picture = folder.pixels("wide_camera.gltf --size 160x90 --spp 1 --transparent --no-ground");
    let row = &picture[45 * 160..46 * 160];
    assert_eq!([row[0].w, row[80].w, row[159].w], [0.0, 1.0, 0.0]);
    assert!(is_red(&folder.pixels("znear.gltf --size 3x3")[4]));
    assert!((folder.pixels("znear.gltf --size 3x3 --integrator depth")[4].x - 5.0).abs() < 1e-5);
    assert_eq!(
        folder.pixels("hidden_camera.gltf --camera shot --size 3x3 --integrator depth")[4].x,
        5.0
    );
}

#[test]
fn a_required_texture_format_costs_only_the_texture() {
    let warnings = folder().stderr(0, "render basisu.gltf --size 4x4 -o o.exr");
    assert!(warnings.contains("KTX2 images are not read"), "{warnings}");
    assert_eq!(folder().run("info basisu.gltf")["triangles"], 2);
}

#[test]
fn blenders_mtl_means_what_its_pbr_keys_do() {
    let folder = folder();
    for name in ["blender_gold", "blender_rough"] {
        let picture =
            |suffix| folder.pixels(&format!("{name}{suffix}.obj --size 16x9 --azimuth 40"));
        for (found, expected) in picture("").into_iter().zip(picture("_reference")) {
            assert_color(found, expected.truncate().into(), 1e-3);
        }
    }
}

#[test]
fn colours_come_from_wherever_programs_keep_them() {
    let folder = folder();
    for name in ["zbrush.obj", "magics_colour.stl"] {
        assert!(is_red(&folder.head_on(&format!("{name} --background 1,1,1"))), "{name}");
    }
    let view = "--eye 0,0,5 --target 0,0,0 --view-height 2 --size 8x8 --background 1,1,1";
    let squares = folder.pixels(&format!("tiff_tex.obj {view}"));
    let mut colors =
        [9, 14, 49, 54].map(|index| squares[index].to_array().map(|value| value > 0.5));
    colors.sort_unstable();
    assert!(colors.windows(2).all(|pair| pair[0] != pair[1]), "{colors:?}");
}

#[test]
fn blended_alpha_has_no_grain() {
    let folder = folder();
    assert!((folder.head_on("map_d.obj --transparent --no-ground").w - 100.0 / 255.0).abs() < 1e-5);
    for integrator in ["whitted", "path"] {
        let view =
            "--eye 0,0,5 --target 0,0,0 --view-height 1 --size 8x8 --spp 1 --background 1,1,1";
        for pixel in
            folder.pixels(&format!("half_clear.obj {view} --max-depth 0 --integrator {integrator}"))
        {
            assert_color(pixel, [0.9, 0.55, 0.55], 1e-5);
        }
    }
}

#[test]
fn a_lamp_shines_through_a_pane() {
    let floor = |scene: &str| {
        let view = "--eye 0,0.5,0 --target 0,0,0 --view-height 0.01 --size 1x1 --spp 256";
        let folder = folder();
        folder.write(
            "open.toml",
            String::from_utf8(folder.read("pane.toml")).unwrap().replace("1.02,0.6]", "1.02,-0.5]"),
        );
        folder.pixels(&format!("{scene} --integrator path {view}"))[0].x
    };
    let share = floor("pane.toml") / floor("open.toml");
    assert!((0.91..0.96).contains(&share), "{share}");
}

#[test]
fn environments_load_as_tools_save_them() {
    let sky = |name| folder().head_on(&format!("unlit.gltf --zoom 1e-4 --environment {name}"));
    for name in ["rgbe.hdr", "flipped.hdr", "grey.exr"] {
        assert_color(sky(name), [1.0; 3], 1e-5);
    }
    assert_color(sky("exposure.hdr"), [0.25; 3], 1e-5);
    let lit = |name| folder().pixels(&format!("cube.obj --size 4x4 --environment {name}"));
    assert!(
        lit("sun_inf.exr") == lit("sun_65504.exr")
            && lit("sun_inf.exr").iter().any(|own| own.x > 2.0)
    );
}

#[test]
fn a_variant_is_chosen_by_name() {
    let folder = folder();
    let mut model: serde_json::Value = serde_json::from_slice(&folder.read("znear.gltf")).unwrap();
    let extension = |content| serde_json::json!({ "KHR_materials_variants": content });
    model["scenes"][0]["nodes"] = [0].into();
    model["extensions"] =
        extension(serde_json::json!({ "variants": [{ "name": "Ruby" }, { "name": "Navy" }] }));
    model["meshes"][0]["primitives"][0]["extensions"] =
        extension(serde_json::json!({ "mappings": [{ "material": 1, "variants": [1] }] }));
    folder.write("a.gltf", model.to_string());
    assert_eq!(folder.run("info a.gltf")["variants"], serde_json::json!(["Ruby", "Navy"]));
    assert!(is_red(&folder.head_on("a.gltf")) && is_red(&folder.head_on("a.gltf --variant Ruby")));
    assert!(folder.head_on("a.gltf --variant navy").z > 0.3);
    folder.refuses(1, "render a.gltf --variant Teal -o b.png", &["Teal", "Ruby", "Navy"]);
    folder.refuses(1, "render cube.obj --variant Teal -o b.png", &["only glTF"]);

    let both = "objects = [{ type = 'mesh', file = 'a.gltf', variant = 'Navy' },
        { type = 'mesh', file = 'a.gltf', transform = [{ translate = [1, 0, 1] }] }]";
    folder.write("both.toml", both);
    let pixels = folder.pixels(&format!("both.toml {HEAD_ON} --background 1,1,1"));
    assert!(pixels[0].z > 0.3 && is_red(&pixels[7]));
}

#[test]
fn a_colour_paints_all_but_the_lights() {
    let folder = Folder::new();
    let albedo = |args: &str| {
        folder.run(&format!("render {args} --size 9x9 --aov albedo -o o.exr"));
        ["R", "G", "B"].map(|name| folder.channels("o.exr")[&format!("albedo.{name}")][40])
    };
    assert_eq!(albedo("cube.obj --color 0.25,0.5,1"), [0.25, 0.5, 1.0]);
    assert_eq!(albedo("cube.obj --color #FF00ff"), [1.0, 0.0, 1.0]);
    let ball = |kind: &str| {
        format!(
            "materials.own = {{ type = {kind} }}\nobjects = [{{ type = 'sphere', center = [0, 0, 0], radius = 1, material = 'own' }}]"
        )
    };
    folder.write("glass.toml", ball("'glass', color = 0.5"));
    folder.write("lamp.toml", ball("'emissive', radiance = 1"));
    assert_eq!(albedo("glass.toml --color White"), [1.0; 3]);
    assert_eq!(albedo("lamp.toml --color white"), [0.0; 3]);
    for wrong in ["255,0,0", "#fff", "ff0000", "red", "0.5,0.5"] {
        for flag in ["--color", "--backdrop"] {
            folder.refuses(2, &format!("render {flag} {wrong}"), &[flag, "#rrggbb"]);
        }
    }
}

#[test]
fn a_backdrop_and_transparency_replace_each_other() {
    let folder = Folder::new();
    let ball = "objects = [{ type = 'sphere', center = [0, 0, 0], radius = 1 }]";
    folder.write("clear.toml", format!("render.transparent = true\n{ball}"));
    folder.write("white.toml", format!("render.backdrop = 'white'\n{ball}"));
    folder.write("both.toml", "render = { transparent = true, backdrop = 1 }");
    assert_eq!(
        folder.pixels("clear.toml --size 9x9 --backdrop 0,0.5,1")[0],
        Vec4::new(0.0, 0.5, 1.0, 1.0)
    );
    assert_eq!(folder.pixels("white.toml --size 9x9")[0], Vec4::ONE);
    assert_eq!(folder.pixels("white.toml --size 9x9 --transparent")[0], Vec4::ZERO);
    folder.refuses(1, "render both.toml", &["both.toml", "backdrop"]);
    folder.refuses(2, "render --backdrop white --transparent", &["--transparent"]);
}
