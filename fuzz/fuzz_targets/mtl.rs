#![no_main]

use octaray_fuzz::{OPTIONS, check, write};

const MESH: &[u8] = b"mtllib input.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Keeps the names of textures inside the scratch folder.
    if bytes.contains(&b'/') || bytes.contains(&b'\\') {
        return;
    }
    write("input.mtl", bytes);
    let outcome = octaray_io::load(write("input.obj", MESH), &OPTIONS);
    assert!(outcome.is_ok(), "no material library may stop the geometry");
    check(outcome);
});
