use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, IntegerBounds, Layer, LayerAttributes, Vec2,
    WritableImage, f16,
};
use octaray_io::{Error, Image, Pixels};

use crate::support::*;

fn read(bytes: &[u8]) -> Result<Image, Error> {
    octaray_io::read_image(Folder::new().write("image", bytes))
}

fn floats(bytes: &[u8]) -> Vec<[f32; 3]> {
    let Pixels::Floats(pixels) = read(bytes).unwrap().pixels else { panic!("not floats") };
    pixels
}

/// Grey pixels, whose radiance is their byte.
fn radiance(header: &str, values: &[u8]) -> Vec<u8> {
    header.bytes().chain(values.iter().flat_map(|&value| [value, value, value, 136])).collect()
}

#[test]
fn radiance_scanlines_run_in_any_direction() {
    for (line, stored) in [
        ("-Y 2 +X 3", [3, 4, 5, 6, 7, 8]),
        ("-Y 2 -X 3", [5, 4, 3, 8, 7, 6]),
        ("+Y 2 +X 3", [6, 7, 8, 3, 4, 5]),
        ("+Y 2 -X 3", [8, 7, 6, 5, 4, 3]),
        ("+X 3 -Y 2", [3, 6, 4, 7, 5, 8]),
        ("+X 3 +Y 2", [6, 3, 7, 4, 8, 5]),
        ("-X 3 -Y 2", [5, 8, 4, 7, 3, 6]),
        ("-X 3 +Y 2", [8, 5, 7, 4, 6, 3]),
    ] {
        let pixels = Pixels::Floats((3..9).map(|value| [value as f32; 3]).collect());
        let image = read(&radiance(&format!("#?RGBE\n\n{line}\n"), &stored)).unwrap();
        assert_eq!(image, Image { width: 3, height: 2, pixels }, "{line}");
    }
}

#[test]
fn radiance_exposures_are_undone() {
    let header = "#?RADIANCE\r\nEXPOSURE=4\nEXPOSURE= 2e0\n\tEXPOSURE=9\nEXPOSURE=0\nCOLORCORR=1 2 0.5\n\r\n-Y 1 +X 1\r\n";
    assert_eq!(floats(&radiance(header, &[16])), [[2.0, 1.0, 4.0]]);
}

/// An EXR of two pixels in a row, at `left` in a display window of `width`.
fn exr(channels: &[(&str, f32)], left: i32, width: usize) -> Vec<u8> {
    let channel =
        |&(name, value)| AnyChannel::new(name, FlatSamples::F16(vec![f16::from_f32(value); 2]));
    let channels = AnyChannels::sort(channels.iter().map(channel).collect());
    let attributes = LayerAttributes::default().with_position(Vec2(left, 0));
    let layer = Layer::new((2, 1), attributes, Encoding::SMALL_LOSSLESS, channels);
    let mut image = exr::image::Image::from_layer(layer);
    image.attributes.display_window = IntegerBounds::from_dimensions((width, 1));
    let mut bytes = Vec::new();
    image.write().to_buffered(Cursor::new(&mut bytes)).unwrap();
    bytes
}

#[test]
fn exr_gives_its_main_layer_in_its_display_window() {
    let passes = [
        ("View.AO.R", 9.0),
        ("View.AO.G", 9.0),
        ("View.AO.B", 9.0),
        ("View.Combined.R", 1.0),
        ("View.Combined.G", 2.0),
        ("View.Combined.B", 3.0),
        ("Normal.X", 9.0),
        ("Normal.Y", 9.0),
    ];
    assert_eq!(floats(&exr(&passes, 0, 2)), [[1.0, 2.0, 3.0]; 2]);
    assert!(read(&exr(&passes[6..], 0, 2)).unwrap_err().to_string().contains("no flat layer"));
    assert_eq!(floats(&exr(&[("Y", 1.0), ("A", 0.5)], 1, 3)), [[0.0; 3], [1.0; 3], [1.0; 3]]);
    assert_eq!(floats(&exr(&[("V", 1.0)], -1, 2)), [[1.0; 3], [0.0; 3]]);
    let odd = [("R", f32::INFINITY), ("G", f32::NAN), ("B", f32::NEG_INFINITY)];
    assert_eq!(floats(&exr(&odd, 0, 1)), [[65504.0, 0.0, 0.0]]);
    assert!(read(&exr(&odd, 0, 1 << 29)).unwrap_err().to_string().contains("limit"));
}

#[test]
fn tiff_holds_bytes_or_floats() {
    let tiff = |image: image::DynamicImage| {
        let mut bytes = Vec::new();
        image.write_to(Cursor::new(&mut bytes), image::ImageFormat::Tiff).unwrap();
        bytes
    };
    let bytes = tiff(image::RgbImage::from_raw(1, 1, vec![1, 2, 3]).unwrap().into());
    assert_eq!(read(&bytes).unwrap().pixels, Pixels::Bytes(vec![[1, 2, 3, 255]]));
    let bytes = tiff(image::Rgb32FImage::from_raw(1, 1, vec![9.5, 2.0, -1.0]).unwrap().into());
    assert_eq!(floats(&bytes), [[9.5, 2.0, 0.0]]);
}

#[test]
fn formats_that_are_not_read_are_named() {
    for (start, name) in
        [(&b"\xabKTX 20\xbb"[..], "KTX2"), (b"DDS |", "DDS"), (b"\0\0\0 ftypavif", "AVIF")]
    {
        let message = read(start).unwrap_err().to_string();
        assert!(message.contains(&format!("{name} images are not read; convert")), "{message}");
    }
}
