//! A range scan in an orchard: instances of shared geometry, masks, and the caller's own ids.

#![allow(clippy::disallowed_methods, reason = "an example need not be the same everywhere")]

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use octaray::glam::{Affine3A, Vec3};
use octaray::{Geometry, Object, Ray, Scene};

const WOOD: u32 = 1;
const LEAVES: u32 = 2;
const RANGE: f32 = 60.0;

fn main() -> Result<(), octaray::Error> {
    let trunk = Geometry::cuboid([-0.15, 0.0, -0.15], [0.15, 2.0, 0.15])?;
    let crown =
        Geometry::spheres(&[[0.0, 2.6, 0.0, 1.0], [0.6, 2.0, 0.2, 0.7], [-0.5, 2.1, 0.0, 0.8]])?;
    let mut objects = Vec::new();
    for tree in 0..10_000 {
        let place = 5.0 * Vec3::new((tree % 100) as f32 - 49.5, 0.0, (tree / 100) as f32 - 49.5);
        let transform = Affine3A::from_translation(place) * Affine3A::from_rotation_y(tree as f32);
        for (part, mask) in [(&trunk, WOOD), (&crown, LEAVES)] {
            objects.push(Object::new(part.clone()).transform(transform).mask(mask).id(tree));
        }
    }
    let scene = Scene::new(objects)?;

    // The directions have unit length, so `t` is the distance.
    let beam = |index: u32| {
        let (azimuth, rise) = ((index / 16) as f32 / 3600.0 * TAU, (index % 16) as f32 * 0.01);
        let direction = Vec3::new(azimuth.cos(), rise, azimuth.sin()).normalize();
        Ray::new([0.0, 1.5, 0.0], direction).with_range(0.0, RANGE)
    };
    let beams: Vec<Ray> = (0..3600 * 16).map(beam).collect();

    let mut hits = Vec::new();
    for (season, mask) in [("summer", WOOD | LEAVES), ("winter", WOOD)] {
        scene.query().mask(mask).closest_hits_into(&beams, &mut hits);
        let returns =
            || beams.iter().zip(&hits).filter_map(|(ray, hit)| Some((ray, hit.as_ref()?)));
        let trees: BTreeSet<u64> = returns().map(|(ray, hit)| scene.surface(ray, hit).id).collect();
        println!("{season}: {} returns from {} trees", returns().count(), trees.len());
    }
    Ok(())
}
