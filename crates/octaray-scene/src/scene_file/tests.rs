use std::fs;
use std::path::Path;

use glam::{DVec3, Vec2, Vec3};

use super::{parse, read};
use crate::description::*;
use crate::{Description, Error};

const BALL: &str = "[[objects]]\ntype = 'sphere'\ncenter = [0, 0, 0]\nradius = 1\n";

fn described(text: &str) -> Description {
    parse(text, Path::new("scene.toml")).unwrap_or_else(|error| panic!("{error}"))
}

/// Where the copies of a ball with these further keys take a point.
fn images(keys: &str, point: [f64; 3]) -> Vec<[f64; 3]> {
    let copies = &described(&format!("{BALL}{keys}")).objects[0].copies;
    copies.iter().map(|copy| copy.transform_point3(point.into()).into()).collect()
}

#[test]
fn an_empty_file_is_an_empty_scene() {
    assert_eq!(described("# nothing\n"), Description::default());
}

#[test]
fn camera_and_settings_arrive() {
    let description = described(
        "[camera]
        eye = [500000.25, 1, 4]
        fov = 40
        projection = 'Orthographic'
        aperture = 0.5
        [render]
        size = [64, 32]
        spp = 1e3
        seed = 0xffff_ffff_ffff
        integrator = 'path'
        max_depth = 0
        background = 0.25
        aovs = ['depth', 'ids']
        turntable = 12",
    );
    let camera = Camera {
        eye: Some(DVec3::new(500_000.25, 1.0, 4.0)),
        fov: Some(40.0),
        projection: Some(Projection::Orthographic),
        aperture: 0.5,
        ..Camera::default()
    };
    let settings = Settings {
        size: [64, 32],
        spp: 1000,
        seed: (1 << 48) - 1,
        integrator: Integrator::Path,
        max_depth: 0,
        aovs: vec![Aov::Depth, Aov::Ids],
        frames: 12,
        ..Settings::default()
    };
    assert_eq!((description.camera, description.settings), (camera, settings));
    assert_eq!(description.sky, Some(Sky::Constant(Vec3::splat(0.25))));
}

#[test]
fn materials_and_lights_arrive() {
    let description = described(&format!(
        "lights = [
            {{ type = 'point', position = [0, 4, 0], intensity = [1, 2, 3] }},
            {{ type = 'spot', position = [0, 1, 0], direction = [0, -2, 0], intensity = 5, outer = 20 }},
            {{ type = 'directional', direction = [3, 0, 0], irradiance = 2, angle = 0.5 }},
        ]
        [materials]
        tiles = {{ type = 'diffuse', color = {{ type = 'checker', colors = [0, '#ff0000'], scale = 4 }} }}
        crystal = {{ type = 'glass' }}
        gold = {{ type = 'pbr', color = '#808080', metallic = 1 }}
        {BALL}material = 'crystal'"
    ));
    let tiles = Texture::Checker { colors: [Vec3::ZERO, Vec3::X], scale: Vec2::splat(4.0) };
    let materials = [
        Material::Diffuse { color: tiles },
        Material::Glass { ior: 1.5, color: [1.0; 3].into() },
        Material::Pbr { color: [0.215_860_5; 3].into(), metallic: 1.0, roughness: 0.5 },
    ];
    let (position, direction, intensity) = (DVec3::Y, Vec3::NEG_Y, Vec3::splat(5.0));
    let lights = [
        Light::Point { position: 4.0 * DVec3::Y, intensity: Vec3::new(1.0, 2.0, 3.0), range: None },
        Light::Spot { position, direction, intensity, range: None, inner: 15.0, outer: 20.0 },
        Light::Directional { direction: Vec3::X, irradiance: Vec3::splat(2.0), angle: 0.5 },
    ];
    assert_eq!(description.materials, materials);
    assert_eq!(description.lights, lights);
    assert_eq!(description.objects[0].materials, [1]);
}

#[test]
fn shapes_arrive() {
    let description = described(
        "objects = [
            { type = 'plane', point = [1, 0, 0], normal = [0, 1, 0] },
            { type = 'quad', corner = [1, 0, 0], u = [0, 1, 0], v = [0, 0, 1] },
            { type = 'disk', center = [1, 0, 0], normal = [0, 1, 0], radius = 2 },
            { type = 'BOX', min = [0, 0, 0], max = [1, 1, 1] },
            { type = 'implicit', f = 'x - y', min = [0, 0, 0], max = [1, 1, 1] },
            { type = 'spheres', spheres = [[1, 2, 3, 4]] },
            { type = 'generated', generator = 'knot', triangles = 500 },
        ]",
    );
    let ([x, y, z], min, max) = (DVec3::AXES, DVec3::ZERO, DVec3::ONE);
    let shapes = [
        Shape::Plane { point: x, normal: y },
        Shape::Quad { corner: x, u: y, v: z },
        Shape::Disk { center: x, normal: y, radius: 2.0 },
        Shape::Box { min, max },
        Shape::Implicit { f: "x - y".into(), min, max },
        Shape::Spheres([[1.0, 2.0, 3.0, 4.0]].into()),
        Shape::Generated { generator: Generator::Knot, triangles: 500 },
    ];
    assert_eq!(description.objects, shapes.map(Object::new));
}

#[test]
fn transforms_apply_in_the_order_written() {
    let steps = "transform = [{ scale = [2, 1, 1] }, \
        { rotate = { axis = [0, 5, 0], degrees = 90 } }, { translate = [0, 1, 0] }]";
    assert_eq!(images(steps, [1.0, 0.0, 0.0]), [[0.0, 1.0, -2.0]]);
    let matrix = "transform = { matrix = [[1, 2, 0, 10], [0, 1, 0, 20], [0, 0, 1, 30]] }";
    assert_eq!(images(matrix, [0.0, 1.0, 0.0]), [[12.0, 21.0, 30.0]]);
}

#[test]
fn copies_multiply() {
    let keys = "transform = { scale = 2 }
        instances = [[10, 0, 0], [{ scale = 3 }]]
        repeat = [{ count = 2, translate = [0, 1, 0] }, { count = 2, scale = -1 }]";
    let half = [[12.0, 0.0, 0.0], [6.0, 0.0, 0.0], [12.0, 1.0, 0.0], [6.0, 1.0, 0.0]];
    assert_eq!(images(keys, [1.0, 0.0, 0.0]), [half, half.map(|p| p.map(|c| -c))].concat());

    let text = "materials = { a = { type = 'glass' }, b = { type = 'mirror' } }";
    let objects =
        described(&format!("{text}\n{BALL}material = ['b', 'a']\nrepeat.count = 3")).objects;
    assert_eq!(objects[0].materials, [1, 0]);
}

#[test]
fn jitter_fills_its_range() {
    let keys = "jitter = { scale = [2, 3], translate = [0, 4, 0] }\nrepeat.count = 1000";
    let points = images(keys, [1.0, 0.0, 0.0]).into_iter().map(DVec3::from);
    let (min, max) =
        (points.clone().reduce(DVec3::min).unwrap(), points.reduce(DVec3::max).unwrap());
    assert!(min.abs_diff_eq(DVec3::new(2.025, -3.975, 0.0), 0.025), "{min}");
    assert!(max.abs_diff_eq(DVec3::new(2.975, 3.975, 0.0), 0.025), "{max}");
}

#[test]
fn errors_name_the_line_and_the_remedy() {
    let ball = |keys: &str| format!("{BALL}{keys}");
    for (text, line, phrase) in [
        ("[camera]\nfov = ".into(), 2, "not valid TOML"),
        ("[camera]\nfov =\u{a0}40".into(), 2, "U+00A0"),
        ("\n[camrea]".into(), 2, "did you mean `camera`?"),
        ("[camera]\nFOV = 3".into(), 2, "did you mean `fov`?"),
        ("[camera]\nfov = 180".into(), 2, "below 180 for `fov`, found 180"),
        ("[camera]\neye = [1, 2]".into(), 2, "three numbers"),
        ("[camera]\neye = [\n1,\nnan,\n3]".into(), 4, "a finite number"),
        ("[render]\nspp = 1.5".into(), 2, "a whole number"),
        ("[render]\nintegrator = 'paht'".into(), 2, "did you mean `path`?"),
        ("[materials.a]\ntype = 'diffuse'\ncolour = 1".into(), 3, "did you mean `color`?"),
        ("[materials.a]\ntype = 'diffuse'\ncolor = [255, 0, 0]".into(), 3, "sRGB"),
        ("[objects]\ntype = 'sphere'".into(), 1, "[[objects]]"),
        ("\n[[objects]]\nradius = 1".into(), 2, "needs the key `type`"),
        ("[[objects]]\ntpye = 'box'".into(), 2, "did you mean `type`?"),
        ("[[objects]]\ntype = 'mesh'\nfile = 'absent.ply'".into(), 3, "absent.ply"),
        ("[[objects]]\ntype = 'mesh'\nfile = \"c:\\models\"".into(), 3, "single quotes"),
        (BALL.replace("radius", "raduis"), 4, "did you mean `radius`?"),
        (BALL.replace("= 1", "= -1"), 4, "above 0"),
        (ball("smooth = 30"), 5, "unknown key `smooth`"),
        (
            "[[objects]]\ntype = 'spheres'\nspheres = [\n[0, 0, 0, 1],\n[0, 0, 0, 0]]".into(),
            5,
            "above 0",
        ),
        (
            "[render]\nspp = 2\nturntable = 100001".into(),
            3,
            "to 100000 for `turntable`, found 100001",
        ),
        (
            format!("{BALL}[[lights]]\ntype = 'point'\nposition = [0, 0, 0]\nintensity = -1"),
            8,
            "at least 0",
        ),
        (ball("material = 'clay'"), 5, "[materials.clay]"),
        (ball("transform = [{ scale = [1, 0, 1] }]"), 5, "singular"),
        (ball("transform.matrix = [[1, 2, 0, 0], [2, 4, 0, 0], [0, 0, 1, 0]]"), 5, "singular"),
        (ball("transform = [{ translate = [1, 0, 0], scale = 2 }]"), 5, "order"),
        (ball("repeat = { count = 999, scale = 0.5 }"), 5, "too small"),
        (ball("repeat = [{ count = 99999 }, { count = 99999 }]"), 5, "up to 4194304 objects"),
        (format!("a = {}", "[".repeat(100_000)), 1, "not valid TOML"),
    ] {
        let Err(Error::SceneFile { report, line: found }) = parse(&text, Path::new("scene.toml"))
        else {
            panic!("{text}");
        };
        assert_eq!(found, line, "{report}");
        assert!(
            report.contains(phrase) && report.contains(&format!("scene.toml:{line}:")),
            "{report}"
        );
    }
}

#[test]
fn an_error_in_an_expression_points_at_its_character() {
    let text = "[[objects]]\ntype = 'implicit'\nf = 'π*x + 2y'\nmin = [0, 0, 0]\nmax = [1, 1, 1]";
    let error = parse(text, Path::new("a.toml"));
    let expected = "\
in `f`, column 8: expected an operator; write `*` between factors
 --> a.toml:3:13
  |
3 | f = 'π*x + 2y'
  |             ^";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn files_are_read_as_editors_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let (scene, mesh) = (folder.path().join("scene.toml"), folder.path().join("models/é.obj"));
    fs::create_dir(folder.path().join("models")).unwrap();
    fs::write(&mesh, "").unwrap();
    let text = "\u{feff}[[objects]]\r\ntype = 'mesh'\r\nfile = 'models\\é.obj'\r\n";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()]
    {
        fs::write(&scene, bytes).unwrap();
        assert_eq!(read(&scene).unwrap().objects, [Object::new(Shape::File(mesh.clone()))]);
    }
}

#[test]
fn damaged_files_never_panic() {
    let text = format!(
        "[camera]\neye = [0, 1, 4] # é\r\n[materials.\"ü\"]\ntype = 'pbr'\ncolor = '#102030'\n{BALL}\
        repeat = {{ count = 3, scale = 2 }}\n[[objects]]\ntype = 'implicit'\nf = '''\nπ*x'''\n\
        min = [0, 0, 0]\nmax = [1, 1, 1]"
    );
    described(&text);
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        for replacement in ["", "\r", "\n", "'", "\\", "[", "0", "界", "\u{1b}"] {
            if let Err(error) = parse(&[before, replacement, after].concat(), Path::new("a")) {
                assert!(!error.to_string().contains('\u{1b}'), "{error}");
            }
        }
    }
}
