#![no_main]

use octaray::{Geometry, Ray, Scene};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(surface) = Geometry::implicit(text, [-1.0; 3], [1.0; 3]) {
        let ray = Ray::new([0.3, 0.2, 3.0], [0.0, 0.1, -1.0]);
        if let Some(hit) = Scene::new([surface]).unwrap().closest_hit(&ray) {
            assert!((1.99..4.01).contains(&hit.t), "a hit at {} is outside the box", hit.t);
        }
    }
});
