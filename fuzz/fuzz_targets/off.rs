#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| octaray_fuzz::load("input.off", bytes));
