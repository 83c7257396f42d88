#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = octaray_fuzz::write("input.npy", bytes);
    if let Ok(array) = octaray_io::read_rays(path) {
        let count: usize = array.batches().map(|batch| batch.unwrap().len()).sum();
        assert_eq!(array.shape().iter().product::<u64>(), count as u64);
    }
});
