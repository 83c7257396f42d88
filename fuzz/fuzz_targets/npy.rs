#![no_main]

use rayon::prelude::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = octaray_fuzz::write("input.npy", bytes);
    if let Ok(array) = octaray_io::read_rays(path) {
        assert_eq!(array.shape().iter().product::<u64>(), array.rays().count() as u64);
    }
});
