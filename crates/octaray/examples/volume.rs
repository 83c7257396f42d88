//! The volume of a solid, from all the hits of a grid of parallel rays.

use std::f32::consts::PI;

use octaray::{Geometry, Ray, Scene};

const SIDE: usize = 256;

fn main() -> Result<(), octaray::Error> {
    let torus = "(sqrt(x^2 + z^2) - 2)^2 + y^2 = 1";
    let scene = Scene::new([Geometry::implicit(torus, [-3.0, -1.0, -3.0], [3.0, 1.0, 3.0])?])?;

    let bounds = scene.bounds();
    let cell = bounds.size() / SIDE as f32;
    let ray = |index: usize| {
        let x = bounds.min.x + cell.x * ((index % SIDE) as f32 + 0.5);
        let y = bounds.min.y + cell.y * ((index / SIDE) as f32 + 0.5);
        Ray::new([x, y, bounds.min.z - 1.0], [0.0, 0.0, 1.0])
    };
    let rays: Vec<Ray> = (0..SIDE * SIDE).map(ray).collect();

    // Each ray goes in and out in turn.
    let lists = scene.query().all_hits_batch(&rays);
    let chords = lists.iter().flat_map(|hits| hits.chunks_exact(2));
    let inside: f32 = chords.map(|chord| chord[1].t - chord[0].t).sum();
    println!("volume {:.2}; Pappus's theorem gives {:.2}", inside * cell.x * cell.y, 4.0 * PI * PI);
    Ok(())
}
