//! A picture in the terminal: a batch of camera rays, then a batch of shadow rays from their hits.

use octaray::glam::Vec3;
use octaray::{Geometry, Ray, Scene};

const WIDTH: usize = 96;
const HEIGHT: usize = 32;
const SHADES: &[u8] = b".,:-=+*#%@";

fn main() -> Result<(), octaray::Error> {
    let torus = "(sqrt(x^2 + y^2) - 0.7)^2 + z^2 = 0.3^2";
    let scene = Scene::new([
        Geometry::plane([0.0, -1.0, 0.0], Vec3::Y)?,
        Geometry::sphere([-2.3, 0.0, 0.0], 1.0)?,
        Geometry::implicit(torus, [-1.0, -1.0, -0.3], [1.0, 1.0, 0.3])?,
        Geometry::cuboid([1.6, -1.0, -0.7], [3.0, 0.4, 0.7])?,
    ])?;
    let (eye, light) = (Vec3::new(0.0, 2.0, 8.0), Vec3::new(-4.0, 4.0, 6.0));

    // Rays that come in 8 x 8 blocks are traced as bundles.
    let blocks = (0..HEIGHT).step_by(8).flat_map(|y| (0..WIDTH).step_by(8).map(move |x| (x, y)));
    let pixels: Vec<_> =
        blocks.flat_map(|(x, y)| (0..64).map(move |i| (x + i % 8, y + i / 8))).collect();
    let through = |&(x, y): &(usize, usize)| {
        let (right, down) = (x as f32 / WIDTH as f32, y as f32 / HEIGHT as f32);
        Ray::new(eye, Vec3::new(7.6 * right - 3.8, 1.8 - 4.6 * down, 0.0) - eye)
    };
    let rays: Vec<Ray> = pixels.iter().map(through).collect();

    let mut seen = Vec::new();
    for ((pixel, ray), hit) in pixels.iter().zip(&rays).zip(scene.closest_hits(&rays)) {
        seen.extend(hit.map(|hit| (pixel, scene.surface(ray, &hit))));
    }
    let to_light: Vec<Ray> = seen.iter().map(|(_, surface)| surface.spawn_to(light)).collect();

    let mut picture = [[' '; WIDTH]; HEIGHT];
    for ((&(x, y), surface), shadowed) in seen.into_iter().zip(scene.any_hits(&to_light)) {
        let cosine = surface.normal.dot((light - surface.position).normalize());
        if !shadowed {
            picture[y][x] = SHADES[(cosine * (SHADES.len() - 1) as f32).round() as usize].into();
        }
    }
    for row in picture {
        println!("{}", String::from_iter(row));
    }
    Ok(())
}
