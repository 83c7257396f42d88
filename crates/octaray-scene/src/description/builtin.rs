//! The scene that is rendered when there is no input.

use glam::{DAffine3, DVec3};

use super::{Camera, Description, Generator, Material, Object, Shape};

impl Description {
    /// A generated knot among spheres of glass, chrome and lacquer, in the studio.
    pub fn builtin() -> Description {
        let materials = vec![
            Material::Pbr { color: [0.03, 0.22, 0.36].into(), metallic: 0.0, roughness: 0.2 },
            Material::Glass { ior: 1.5, color: [1.0; 3].into() },
            Material::Mirror { color: [0.85; 3].into() },
            Material::Pbr { color: [0.80, 0.16, 0.03].into(), metallic: 0.0, roughness: 0.12 },
        ];
        let knot = Object {
            copies: vec![DAffine3::from_translation(DVec3::new(0.0, 0.835, 0.0))],
            ..Object::new(Shape::Generated { generator: Generator::Knot, triangles: 300_000 })
        };
        let ball = |x: f64, z: f64, radius: f64| {
            Object::new(Shape::Sphere { center: DVec3::new(x, radius, z), radius })
        };
        let objects = [knot, ball(-1.25, 0.45, 0.38), ball(1.5, -0.1, 0.48), ball(0.95, 0.75, 0.2)];
        let numbered = objects.into_iter().enumerate();
        let objects = numbered.map(|(index, object)| Object { materials: vec![index], ..object });
        let camera = Camera { azimuth: Some(6.0), elevation: Some(16.0), ..Camera::default() };
        Description { camera, materials, objects: objects.collect(), ..Description::default() }
    }
}
