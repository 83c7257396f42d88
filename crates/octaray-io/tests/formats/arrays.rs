use std::io::Read;

use glam::DVec3;
use octaray_io::{Error, Npz};

use crate::support::*;

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{text:117}\n").as_bytes(), data].concat()
}

/// The shape and the rays.
fn read(bytes: &[u8]) -> Result<(Vec<u64>, Vec<[f64; 8]>), Error> {
    let folder = Folder::new();
    let array = octaray_io::read_rays(folder.write("rays.npy", bytes))?;
    Ok((array.shape().to_vec(), array.batches().collect::<Result<Vec<_>, _>>()?.concat()))
}

#[test]
fn rays_come_in_c_order_from_any_layout() {
    // Element (i, j, k) of a 2 x 3 x 6 array is 100 i + 10 j + k.
    let c_order = (0..36).map(|n| 100 * (n / 18) + 10 * (n / 6 % 3) + n % 6).collect::<Vec<i32>>();
    let fortran_order =
        (0..36).map(|n| 100 * (n % 2) + 10 * (n / 2 % 3) + n / 6).collect::<Vec<_>>();
    let ray = |first: f64| {
        [first, first + 1.0, first + 2.0, first + 3.0, first + 4.0, first + 5.0, 0.0, f64::INFINITY]
    };
    let expected = (vec![2, 3], [0.0, 10.0, 20.0, 100.0, 110.0, 120.0].map(ray).into());
    for (fortran, values) in [("False", c_order), ("True", fortran_order)] {
        let single: Vec<u8> =
            values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect();
        let double: Vec<u8> =
            values.iter().flat_map(|&value| f64::from(value).to_be_bytes()).collect();
        for (descr, data) in [("<f4", single), (">f8", double)] {
            assert_eq!(read(&npy(descr, fortran, "(2, 3, 6)", &data)).unwrap(), expected);
        }
    }
    assert_eq!(read(&npy("<f4", "False", "(0, 8)", &[])).unwrap().0, [0]);
}

#[test]
fn batches_of_a_long_array_in_fortran_order_follow_each_other() {
    const ROWS: usize = 4001;
    const COLUMNS: usize = 70;
    let value = |ray: usize, number: usize| (8 * ray + number) as f32;
    let at = |n: usize| value(n % ROWS * COLUMNS + n / ROWS % COLUMNS, n / ROWS / COLUMNS);
    let data = Vec::from_iter((0..8 * ROWS * COLUMNS).flat_map(|n| at(n).to_le_bytes()));
    let count = ROWS * COLUMNS;
    let flat =
        Vec::from_iter((0..8 * count).flat_map(|n| value(n % count, n / count).to_le_bytes()));
    for (shape, data) in
        [(format!("({ROWS}, {COLUMNS}, 8)"), data), (format!("({count}, 8)"), flat)]
    {
        let (_, rays) = read(&npy("<f4", "True", &shape, &data)).unwrap();
        assert!(rays.as_flattened().iter().copied().eq((0..8 * count).map(|n| n as f64)));
    }
}

#[cfg(unix)]
#[test]
fn rays_come_from_the_file_as_it_was_opened_or_not_at_all() {
    let (folder, file) = (Folder::new(), |value: f32| {
        npy("<f4", "False", "(6,)", [value.to_le_bytes(); 6].as_flattened())
    });
    let first =
        |array: &octaray_io::RayArray| array.batches().next().unwrap().map(|rays| rays[0][0]);
    let path = folder.write("a.npy", file(1.0));
    let replaced = octaray_io::read_rays(&path).unwrap();
    std::fs::rename(folder.write("b.npy", file(2.0)), &path).unwrap();
    assert_eq!(first(&replaced).unwrap(), 1.0);

    let rewritten = octaray_io::read_rays(&path).unwrap();
    std::fs::write(&path, file(3.0)).unwrap();
    let handle = std::fs::File::options().write(true).open(&path).unwrap();
    handle.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(first(&rewritten).unwrap_err().to_string().contains("changed while it was being read"));
}

#[test]
fn float64_is_read_whole_and_written_with_the_origin_added() {
    let (origin, values) =
        (DVec3::new(5e6, 0.0, -1.0), [5e6 + 0.0625, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    let bytes = npy("<f8", "False", "(8,)", values.map(f64::to_le_bytes).as_flattened());
    assert_eq!(read(&bytes).unwrap(), (vec![], vec![values]));

    let (folder, rays) = (Folder::new(), [[0.0625, 1.0, 3.0, 3.0, 4.0, 5.0, 6.0, 7.0]]);
    octaray_io::write_rays(output(folder.path("a.npy")).unwrap(), &[], &rays, origin).unwrap();
    assert_eq!(std::fs::read(folder.path("a.npy")).unwrap(), bytes);
}

#[test]
fn the_header_is_read_as_a_dictionary() {
    let file = |text: &str| {
        [b"\x93NUMPY\x01\0\x76\0", format!("{text:118}").as_bytes(), &[0; 48]].concat()
    };
    for text in [
        r#"{"shape":(2L,6L),"fortran_order":False,"descr":"<f4"}"#,
        r#"{'note': "\", 'shape': (1, 6), ", 'descr': '<f4', 'fortran_order': False, 'shape': (2, 6,)}"#,
        "{'x': {'a': 0, 'shape': (1, 6)}, 'descr' : '<f4', 'fortran_order': False, 'shape': (2, 6)}",
    ] {
        assert_eq!(read(&file(text)).unwrap().0, [2], "{text}");
    }
    for (text, words) in [
        (
            "{'descr': [('shape', '<f4', (6,))], 'fortran_order': False, 'shape': (2,)}",
            "structured",
        ),
        ("{'descr': '<f4', 'fortran_order': 1, 'shape': (2, 6)}", "damaged"),
        ("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 6)", "damaged"),
        ("{'descr': '<f4', 'shape': (2, 6)}", "damaged"),
    ] {
        assert!(read(&file(text)).unwrap_err().to_string().contains(words), "{text}");
    }
}

#[test]
fn wrong_arrays_are_named() {
    for (bytes, words) in [
        (npy("<c8", "False", "(1, 6)", &[0; 48]), "float64 or integers, not `<c8`"),
        (npy("<f4", "False", "(6, 2)", &[0; 48]), "not (6, 2)"),
        (npy("<f4", "False", "()", &[0; 4]), "not ()"),
        (npy("<f4", "False", "(3, 6)", &[0; 48]), "truncated: it holds 2 rays"),
        (npy("<f4", "False", "(4294967296, 4294967296, 6)", &[]), "truncated"),
        (b"PK\x03\x04".into(), ".npz archive"),
        (b"0,0,0,0,0,1".into(), "not a .npy file"),
    ] {
        let message = read(&bytes).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn an_archive_holds_one_npy_for_each_array() {
    let folder = Folder::new();
    let mut npz = Npz::new(output(folder.path("a.npz")).unwrap());
    npz.array("object", &[1, 2], [1u32, u32::MAX]).unwrap();
    npz.array("occluded", &[2], [true, false]).unwrap();
    npz.commit().unwrap();

    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(folder.path("a.npz")).unwrap()).unwrap();
    for (name, expected) in [
        ("object.npy", npy("<u4", "False", "(1, 2)", &[1, 0, 0, 0, 255, 255, 255, 255])),
        ("occluded.npy", npy("|b1", "False", "(2,)", &[1, 0])),
    ] {
        let mut bytes = Vec::new();
        archive.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
        assert_eq!(bytes, expected);
    }
    assert!(Npz::new(output(folder.path("b.npz")).unwrap()).array("t", &[3], [0f32]).is_err());
}
