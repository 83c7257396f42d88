//! One triangle and one ray.

use octaray::{Ray, Scene};

fn main() -> Result<(), octaray::Error> {
    let scene =
        Scene::from_mesh(&[[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 3.0, 0.0]], &[[0, 1, 2]])?;
    let ray = Ray::new([1.0, 1.0, 5.0], [0.0, 0.0, -1.0]);
    if let Some(hit) = scene.closest_hit(&ray) {
        let surface = scene.surface(&ray, &hit);
        println!("t = {}, u = {}, v = {}", hit.t, hit.u, hit.v);
        println!("position {}, normal {}", surface.position, surface.normal);
    }
    Ok(())
}
