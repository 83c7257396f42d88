//! Finding the light indoors: through windows, and by guided bounces.

use std::f32::consts::PI;

use super::*;

/// Black walls around the floor, with a square of side 0.4 open in the ceiling at height 2.
pub(super) fn skylit() -> Description {
    let slab = |min: &str, max: &str| {
        format!("[[objects]]\ntype = 'box'\nmin = [{min}]\nmax = [{max}]\nmaterial = 'black'\n")
    };
    let slabs = [
        slab("-3, 2, -3", "-0.2, 2.001, 3"),
        slab("0.2, 2, -3", "3, 2.001, 3"),
        slab("-3, 2, -3", "3, 2.001, -0.2"),
        slab("-3, 2, 0.2", "3, 2.001, 3"),
        slab("-3, -1, -3", "-2, 2, 3"),
        slab("2, -1, -3", "3, 2, 3"),
        slab("-3, -1, -3", "3, 2, -2"),
        slab("-3, -1, 2", "3, 2, 3"),
    ];
    let black = "materials.black = { type = 'diffuse', color = 0 }";
    scene(&format!("{DOWN}\nrender.background = 100\n{black}\n{FLOOR}\n{}", slabs.concat()))
}

#[test]
fn the_sky_is_found_through_a_small_window() {
    let (mut scene, slope) = (skylit(), 0.2 / 4.04_f32.sqrt());
    assert_radiance(&scene, 50.0 * 4.0 / PI * slope * slope.atan());
    // One ray in 80 would find it by chance, which leaves a grain of over 1.
    (scene.settings.size, scene.settings.spp) = ([16, 16], 16);
    for integrator in LIT {
        scene.settings.integrator = integrator;
        assert!(grain(&render(&scene)) < 0.2, "{}", grain(&render(&scene)));
    }
}

/// The inside of a sphere of albedo 1/2, where a spot light shines on a patch that is out of view.
pub(super) fn integrating_sphere(side: u32) -> Description {
    let mut scene = scene(
        "camera = { eye = [0, 0, 0], target = [0, 0, -1], fov = 60 }
        render = { background = 0, integrator = 'path', max_depth = 3 }
        lights = [{ type = 'spot', position = [0, 0, 0], direction = [1, 0, 1], intensity = 100, inner = 19.99, outer = 20 }]
        materials.grey = { type = 'diffuse', color = 0.5 }
        objects = [{ type = 'sphere', center = [0, 0, 0], radius = 1, material = 'grey' }]",
    );
    (scene.settings.size, scene.settings.spp) = ([side; 2], 8);
    scene
}

#[test]
fn guided_bounces_keep_the_light_and_lose_noise() {
    // After each bounce, the flux that is left spreads evenly.
    let irradiance = 100.0 * (1.0 - 20.0_f32.to_radians().cos()) / 2.0 * (0.5 + 0.25 + 0.125);
    // Only the larger picture has a guide.
    let [unguided, guided] = [127, 128].map(|side| render(&integrating_sphere(side)));
    for film in [&unguided, &guided] {
        let mean = colors(film).sum::<Vec4>().y / film.region().area() as f32;
        assert!((mean / (0.5 * irradiance / PI) - 1.0).abs() < 0.025, "{mean}");
    }
    assert!(grain(&guided) < 0.7 * grain(&unguided), "{} {}", grain(&guided), grain(&unguided));
}
