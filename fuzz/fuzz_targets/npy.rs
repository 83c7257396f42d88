#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = octaray_fuzz::write("input.npy", bytes);
    octaray_io::read_rays(&path).into_iter().for_each(read_all);
    octaray_io::read_points(&path).into_iter().for_each(read_all);
});

fn read_all<const N: usize>(array: octaray_io::Rows<N>) {
    let count: usize = array.batches().map(|batch| batch.unwrap().len()).sum();
    assert_eq!(array.shape().iter().product::<u64>(), count as u64);
}
