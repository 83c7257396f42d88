#![no_main]

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// The input holds these in this order, with a form feed between them.
const PARTS: [&str; 7] = [
    "3D/3dmodel.model",
    "3D/a.model",
    "Metadata/model_settings.config",
    "Metadata/project_settings.config",
    "Metadata/Slic3r_PE_model.config",
    "Metadata/Slic3r_PE.config",
    "_rels/.rels",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"PK") {
        return octaray_fuzz::load("input.3mf", bytes);
    }
    // Hardly any change to an archive gets past its checksums to the XML.
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let pieces = PARTS.iter().zip(bytes.split(|&byte| byte == 0x0c));
    for (name, piece) in pieces.filter(|(_, piece)| !piece.is_empty()) {
        zip.start_file(name, stored).unwrap();
        zip.write_all(piece).unwrap();
    }
    octaray_fuzz::load("input.3mf", zip.finish().unwrap().get_ref());
});
