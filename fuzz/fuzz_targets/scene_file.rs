#![no_main]

use octaray_scene::description::Shape;
use octaray_scene::{Assembly, BuildOptions, RayArray, scene_file};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mesh =
        octaray_fuzz::write("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 4 2\n");
    let description = match scene_file::parse(text, &mesh.with_file_name("scene.toml")) {
        Ok(description) => description,
        Err(error) => return assert!(!error.to_string().contains('\u{1b}'), "{error:?}"),
    };
    // Any other file could be anywhere on the machine.
    let is_small = description.objects.iter().all(|object| {
        let is_foreign = matches!(&object.shape, Shape::File(file) if *file != mesh);
        !is_foreign
            && object.copies.len() <= 200
            && !matches!(object.shape, Shape::Generated { triangles: 500.., .. })
    });
    let given = [[0.1, 0.2, 1e9, 0.0, 0.0, -1.0, 0.0, f64::INFINITY]];
    let rays = RayArray::new(&given);
    let options = BuildOptions { measure: true, rays: Some(&rays), ..BuildOptions::default() };
    if is_small && let Ok(assembly) = Assembly::build(&description, &options) {
        assert!(assembly.origin.is_finite());
        for hit in assembly.scene.all_hits(&assembly.narrow_rays(&given).rays[0]) {
            assert!((hit.object as usize) < assembly.report.objects);
        }
    }
});
