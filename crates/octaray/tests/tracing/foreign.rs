//! Hits that are not the scene's own, and numbers that make no sense.

use octaray::glam::{Affine3A, DVec3, Vec3};
use octaray::{Geometry, Hit, Object, Ray, Scene};

use crate::crowds::one_of_each;
use crate::harness::*;
use crate::random::Random;

#[test]
fn a_hit_that_names_nothing_has_no_surface() {
    let flawed = [
        soup(&[TRI, [[0.0; 3]; 3]]),
        Geometry::spheres(&[[0.0, 0.0, 0.0, 1.0], [0.0; 4]]).unwrap(),
    ];
    let scene = Scene::new(flawed.into_iter().chain(one_of_each())).unwrap();
    for object in 0..10 {
        let sound = Hit { t: 1.0, u: 0.25, v: 0.25, object, primitive: 0 };
        assert_eq!(scene.try_surface(&down(), &sound), Some(scene.surface(&down(), &sound)));
        assert_eq!(scene.try_surface(&Ray::new(Vec3::NAN, Vec3::Z), &sound), None);
        for hit in [
            Hit { object: 10, ..sound },
            Hit { object: u32::MAX, ..sound },
            Hit { primitive: if object < 8 { 1 } else { 1 << 28 }, ..sound },
            Hit { primitive: u32::MAX, ..sound },
            Hit { t: f32::INFINITY, ..sound },
            Hit { t: f32::NAN, ..sound },
            Hit { u: f32::NAN, ..sound },
            Hit { v: f32::NAN, ..sound },
        ] {
            assert_eq!(scene.try_surface(&down(), &hit), None, "{hit:?}");
            let surface = scene.surface(&down(), &hit);
            assert_eq!((surface.position, surface.normal), (Vec3::ZERO, Vec3::ZERO));
            assert!(
                !scene.any_hit(&surface.spawn(Vec3::Z))
                    && !scene.any_hit(&surface.spawn_to(Vec3::Z))
            );
        }
    }
}

fn number(random: &mut Random) -> f32 {
    let odd = [1e-45, 1e-38, 1e-20, 1e10, 1e19, 1e30, 1.7e38, f32::MAX, f32::INFINITY, f32::NAN];
    let plain = [0.0, 0.0, 1.0, random.between(0.0, 2.0)];
    let choices = if random.between(0.0, 1.0) < 0.15 { &odd[..] } else { &plain };
    random.pick(choices) * random.pick(&[1.0, -1.0])
}

fn vector(random: &mut Random) -> Vec3 {
    [(); 3].map(|()| number(random)).into()
}

fn object(random: &mut Random) -> Option<Object> {
    let ([a, b, c], radius) = ([(); 3].map(|()| vector(random)), number(random).abs());
    let geometry = match random.pick(&[0, 1, 2, 3, 4, 5, 6, 7]) {
        0 => Geometry::sphere(a, radius),
        1 => Geometry::plane(a, b),
        2 => Geometry::quad(a, b, c),
        3 => Geometry::disk(a, b, radius),
        4 => Geometry::cuboid(a.min(b), a.max(b)),
        5 => Geometry::implicit_around(DVec3::from(c), "x^(2/3) + y*y - z", a.min(b), a.max(b)),
        6 => Geometry::spheres(&[(); 20].map(|()| vector(random).extend(number(random)).into())),
        _ => Ok(soup(&[(); 20].map(|()| [(); 3].map(|()| vector(random).into())))),
    };
    let transform = Affine3A::from_cols_array(&[(); 12].map(|()| number(random)));
    let object =
        Object::new(geometry.ok()?).transform(random.pick(&[Affine3A::IDENTITY, transform]));
    Scene::new([object.clone()]).is_ok().then_some(object)
}

#[test]
fn no_number_causes_a_panic() {
    let random = &mut Random::new(70);
    let mut count = 0;
    for _ in 0..150 {
        let scene = Scene::new((0..16).filter_map(|_| object(random)).collect::<Vec<_>>()).unwrap();
        let ray = |_| {
            let ray = Ray::new(vector(random), vector(random));
            let limited = ray.with_range(number(random), number(random));
            random.pick(&[ray, ray, limited])
        };
        let rays: Vec<Ray> = (0..70).map(ray).collect();
        let (closest, any) = (scene.closest_hits(&rays), scene.any_hits(&rays));
        for (index, ray) in rays.iter().enumerate() {
            let hits = scene.all_hits(ray);
            assert_eq!(hits.first().map(bits), closest[index].as_ref().map(bits), "{ray:?}");
            assert_eq!(!hits.is_empty(), any[index], "{ray:?}");
            // A plane can be hit beyond the range of `f32`, where it has no coordinates.
            for hit in hits.iter().filter(|hit| !hit.u.is_nan() && !hit.v.is_nan()) {
                assert!(scene.try_surface(ray, hit).is_some(), "{ray:?}: {hit:?}");
            }
            count += hits.len();
            let [t, u, v] = vector(random).into();
            let made_up = Hit { t, u, v, object: index as u32 % 12, primitive: 0 };
            let onward = scene.surface(ray, &made_up).spawn_to(vector(random));
            scene.query().skip(&[Some(made_up)]).any_hit(&onward);
        }
    }
    assert!(count > 10_000, "{count}");
}
