//! `octaray nearest`.

use crate::folder::{Folder, SURVEY, cube_at};

/// Above the unit cube, within it, on it, far from it, beside an edge, and nowhere.
const POINTS: [[f64; 3]; 6] = [
    [0.75, 0.25, 3.0],
    [0.5, 0.125, 0.5],
    [1.0, 0.5, 0.25],
    [0.5, 0.5, -40.0],
    [4.0, 5.0, 0.5],
    [f64::NAN, 0.0, 0.0],
];

#[test]
fn distances_keep_the_shape_of_the_points_and_the_detail_of_a_survey() {
    for corner in [[0.0; 3], SURVEY] {
        let folder = Folder::new();
        folder.write("cube.obj", cube_at(1.0, corner));
        let moved = |point: [f64; 3]| [0, 1, 2].map(|axis| point[axis] + corner[axis]);
        folder.write_rays(&[2, 3, 3], POINTS.map(moved).as_flattened());
        let report = folder.run("nearest cube.obj rays.npy -o hits.npz --signed");
        assert_eq!([&report["points"], &report["found"], &report["inside"]], [6, 5, 2]);
        let distances = vec![2.0, -0.125, 0.0, 40.0, 5.0, f32::INFINITY];
        assert_eq!(folder.array::<f32>("distance"), (vec![2, 3], distances));
        assert_eq!(folder.array::<u32>("object").1, [0, 0, 0, 0, 0, u32::MAX]);

        let (shape, positions) = folder.array::<f64>("position");
        let feet =
            [[0.75, 0.25, 1.0], [0.5, 0.0, 0.5], POINTS[2], [0.5, 0.5, 0.0], [1.0, 1.0, 0.5]];
        let feet = feet.map(moved);
        assert!(feet.as_flattened().iter().zip(&positions).all(|(a, b)| (a - b).abs() < 1e-6));
        assert!(shape == [2, 3, 3] && positions[15].is_nan());

        folder.run("nearest cube.obj rays.npy -o hits.npz --radius 2");
        let none = f32::INFINITY;
        assert_eq!(folder.array::<f32>("distance").1, [2.0, 0.125, 0.0, none, none, none]);
    }
}

#[test]
fn whole_numbers_are_points_too() {
    let folder = Folder::with_inputs();
    folder.write_npy("<i8", &[3], [0i64, -3, 0].into_iter().flat_map(i64::to_le_bytes));
    folder.run("nearest cube.ply rays.npy -o hits.npz");
    assert_eq!(folder.array::<f32>("distance"), (vec![], vec![3.0]));
}

#[test]
fn faults_are_named_and_nothing_is_written() {
    let folder = Folder::with_inputs();
    folder.write_rays(&[1, 6], &[0.0; 6]);
    folder.refuses(1, "nearest cube.ply rays.npy -o hits.npz", &["rays.npy", "(..., 3)", "(1, 6)"]);
    folder.write_rays(&[2, 3], &[0.0; 6]);
    folder.refuses(1, "nearest implicit.toml rays.npy -o hits.npz", &["object 1", "implicit"]);
    folder.refuses(2, "nearest cube.ply rays.npy -o hits.txt", &[".npz"]);
    folder.refuses(2, "nearest cube.ply rays.npy -o hits.npz --radius -1", &["0 or more"]);
    assert!(!folder.path("hits.npz").exists());
}
