//! The shadow of a waving flag with holes in it, and of a ball that rolls by.

#![allow(clippy::disallowed_methods, reason = "an example need not be the same everywhere")]

use octaray::glam::{Affine3A, Vec3};
use octaray::{Candidate, Change, Geometry, Object, Ray, Scene};

const SIDE: u32 = 40;
const FLAG: u32 = 0;
const BALL: u32 = 1;

fn flag(time: f32) -> Vec<[f32; 3]> {
    let vertex = |index: u32| {
        let [x, y] = [index % SIDE, index / SIDE].map(|step| step as f32 / SIDE as f32);
        [2.0 * x, 2.0 + y, 0.4 * x * (6.0 * x - time).sin()]
    };
    (0..SIDE * SIDE).map(vertex).collect()
}

fn main() -> Result<(), octaray::Error> {
    let cells = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE < SIDE - 1);
    let triangles: Vec<_> =
        cells.flat_map(|i| [[i, i + 1, i + SIDE], [i + 1, i + SIDE + 1, i + SIDE]]).collect();
    let mut scene = Scene::merged([
        Object::new(Geometry::deformable_mesh(&flag(0.0), &triangles)?),
        Object::new(Geometry::sphere([0.0, 0.3, 0.0], 0.3)?).moving(),
    ])?;

    let has_cloth = |found: &Candidate| {
        found.hit.object != FLAG || !(found.hit.primitive / 2).is_multiple_of(5)
    };
    let to_the_sun = |index: u32| {
        let [x, z] = [index % 256, index / 256].map(|step| step as f32 / 32.0 - 4.0);
        Ray::new([x, 0.0, z], [0.3, 1.0, 1.0])
    };
    let rays: Vec<Ray> = (0..256 * 256).map(to_the_sun).collect();
    let mut shaded = vec![false; rays.len()];
    for time in [0.0, 1.0, 2.0, 3.0] {
        let rolled = Affine3A::from_translation(Vec3::new(0.0, 0.0, -time));
        scene.update([Change::Vertices(FLAG, &flag(time)), Change::Transform(BALL, rolled)])?;
        scene.query().filter(&has_cloth).write_any_hits(&rays, &mut shaded)?;
        let area = shaded.iter().filter(|&&is| is).count() as f32 / (32.0 * 32.0);
        println!("after {time} s, {area:.2} square metres are in shadow");
    }
    Ok(())
}
