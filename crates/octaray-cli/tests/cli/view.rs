//! The server of `octaray view`. Its page has tests of its own, in a browser.

use serde_json::{Value, json};

use crate::folder::{Folder, SCENE, SURVEY, cube_at};
use crate::viewer::Viewer;

fn start(folder: &Folder, args: &str) -> Viewer {
    Viewer::start(folder.command(&format!("view --no-open {args}")))
}

fn numbers(list: &Value) -> [f64; 3] {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
fn only_the_page_itself_is_answered() {
    let folder = Folder::new();
    let viewer = start(&folder, "cube.obj");
    let Viewer { host, token, .. } = &viewer;
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32);
    assert_ne!(*token, start(&folder, "cube.obj").token);

    let page = viewer.get(&format!("/{token}/"));
    assert!(
        page.status == 200 && page.head.contains("content-security-policy: default-src 'self'")
    );
    for path in ["/", "/scene", "/main.js", &format!("/{}/", &token[1..]), &format!("/x/{token}/")]
    {
        let refusal = viewer.get(path);
        assert!(refusal.status == 403 && !refusal.head.contains(token), "{path}");
    }
    let on_disk = folder.path("cube.obj");
    for name in ["cube.obj", "../cube.obj", "../page/main.js", on_disk.to_str().unwrap()] {
        assert_eq!(viewer.get(&format!("/{token}/{name}")).status, 404, "{name}");
    }
    for (headers, status) in [
        (format!("Host: {host}\r\nOrigin: http://{host}\r\n"), 200),
        // As through a tunnel.
        ("Host: localhost:9\r\nOrigin: http://localhost:9\r\n".into(), 200),
        (format!("Host: {host}\r\nOrigin: http://127.0.0.1:9\r\n"), 403),
        (format!("Host: {host}\r\nOrigin: https://example.org\r\n"), 403),
        (format!("Host: {host}\r\nOrigin: null\r\n"), 403),
        ("Host: example.org\r\nOrigin: http://example.org\r\n".into(), 403),
        ("Host: localhost.example.org\r\n".into(), 403),
        (String::new(), 403),
    ] {
        let found = viewer.request(&format!("POST /{token}/start"), &headers, "[8, 8]").status;
        assert_eq!(found, status, "{headers}");
    }
}

#[test]
fn requests_past_the_limits_are_refused_and_the_next_is_answered() {
    let viewer = start(&Folder::new(), "cube.obj");
    let draft = |changes| {
        viewer
            .post("draft", &json!({ "tab": 2, "serial": 1, "view": viewer.view([8, 8], &changes) }))
    };
    for (changes, word) in [
        (json!({ "size": [3840, 2161] }), "larger"),
        (json!({ "size": [8193, 1] }), "8192"),
        (json!({ "kernel": "simd5" }), "simd4"),
        (json!({ "fov": 180 }), "fov"),
        (json!({ "eye": [1, 1, 1], "target": [1, 1, 1] }), "same point"),
        (json!({ "eye": [1e300, 0, 0] }), "finite"),
        (json!({ "section": { "point": [0, 0, 0], "normal": [0, 0, 0] } }), "section"),
    ] {
        let refusal = draft(changes);
        let text = String::from_utf8(refusal.body).unwrap();
        assert!(refusal.status == 400 && text.contains(word), "{text}");
    }
    assert_eq!(draft(json!({ "padding": "x".repeat(17_000) })).status, 413);
    let cookie = format!("Host: localhost\r\nCookie: {}\r\n", "x".repeat(140_000));
    assert_eq!(viewer.request("GET /", &cookie, "").status, 431);
    assert_eq!(draft(json!({ "size": [3840, 2160] })).status, 200);
}

#[test]
#[cfg(unix)]
fn the_last_frame_is_the_picture_of_its_command() {
    let folder = Folder::new();
    folder.write("it's far.obj", cube_at(2.0, SURVEY));
    let camera = "camera = { azimuth = 30, zoom = 1.5, projection = 'orthographic', \
                  section = { point = [0, 0.8, 0], normal = [0, 1, 0] } }\n#";
    let turned =
        SCENE.replace("camera =", camera).replace("spp = 2", "turntable = 3, exposure = 1");
    folder.write("turned.toml", turned);
    let slant = json!({ "point": [0.5, 0.5, 0.5], "normal": [0.6, 0.1, 0.7] });
    for (input, flags, changes) in [
        ("cube.obj", "--transparent --seed 3 --azimuth 70 --spp 5", json!({ "section": slant })),
        ("cube.obj", "--section -x=0.25 --color white --no-ground", json!({ "kernel": "scalar" })),
        ("it's far.obj", "--up z --spp 2", json!({ "height": 4.5, "integrator": "heat" })),
        (
            "scene.toml",
            "--aperture 0.1 --integrator path",
            json!({ "isa": "portable", "up": [0.1, 1, 0] }),
        ),
        ("turned.toml", "--spp 2", json!({})),
        ("turned.toml", "--spp 2", json!({ "height": null, "section": null, "exposure": 0 })),
    ] {
        let mut command = folder.command(&format!("view --no-open {flags}"));
        command.arg(input);
        let viewer = Viewer::start(command);
        // Large enough for all that a renderer learns beforehand.
        let view = viewer.view([330, 200], &changes);
        assert_eq!(viewer.frame("draft", 1, &view).0["progress"], 0.0);
        let mut frames = std::iter::repeat_with(|| viewer.frame("refine", 1, &view));
        let (caption, shown) = frames.find(|(caption, _)| caption["progress"] == 1.0).unwrap();

        let (command, elsewhere) = (caption["command"].as_str().unwrap(), Folder::new());
        let script = format!("octaray() {{ \"$0\" \"$@\"; }}; cd \"$1\" && {command} --quiet");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_octaray")]).arg(elsewhere.path(""));
        assert!(shell.status().unwrap().success(), "{command}");
        assert!(shown == image::open(elsewhere.path("view.png")).unwrap(), "{command}");
    }
}

#[test]
fn a_view_that_is_overtaken_gets_no_frame() {
    let viewer = start(&Folder::new(), "cube.obj");
    let view = viewer.view([64, 48], &json!({}));
    viewer.frame("draft", 5, &view);
    for path in ["draft", "refine"] {
        assert_eq!(viewer.post(path, &json!({ "tab": 1, "serial": 4, "view": view })).status, 204);
        assert_eq!(viewer.post(path, &json!({ "tab": 2, "serial": 4, "view": view })).status, 200);
    }
}

#[test]
fn steps_of_one_view_that_arrive_together_are_all_answered() {
    let viewer = start(&Folder::new(), "cube.obj --threads 4 --spp 2");
    let view = viewer.view([160, 100], &json!({}));
    for serial in 1..10 {
        std::thread::scope(|scope| {
            (0..6).for_each(|_| drop(scope.spawn(|| viewer.frame("refine", serial, &view))));
        });
    }
}

#[test]
fn a_pick_is_in_the_coordinates_of_the_file() {
    let folder = Folder::new();
    folder.write("far.obj", cube_at(1.0, SURVEY));
    let viewer = start(&folder, "far.obj");
    let [x, y, z] = SURVEY;
    // Looking down the Z axis, with a pixel of 0.02.
    let pose =
        json!({ "eye": [x + 0.5, y + 0.5, z + 3.0], "target": [x + 0.5, y + 0.5, z], "height": 2 });
    let mut view = viewer.view([100, 100], &pose);
    let pick = |view: &Value, primitive: u32, depth: f64| {
        let pick = viewer.ask("pick", &json!([view, [60, 55]]));
        assert_eq!(
            json!([pick["object"], pick["name"], pick["primitive"]]),
            json!([0, "far.obj", primitive])
        );
        let errors = numbers(&pick["position"]).into_iter().zip([x + 0.71, y + 0.39, z + depth]);
        assert!(errors.map(|(a, b)| (a - b).abs()).all(|error| error < 1e-4), "{pick}");
    };
    pick(&view, 2, 1.0);
    assert_eq!(viewer.ask("pick", &json!([view, [5, 5]])), Value::Null);
    view["section"] = json!({ "point": [0, 0, z + 0.5], "normal": [0, 0, 1] });
    pick(&view, 0, 0.0);
}

#[test]
fn stepping_inside_finds_the_largest_room() {
    let folder = Folder::new();
    let rooms = "objects = [{ type = 'box', min = [0, 0, 0], max = [2, 2, 2] }, \
                 { type = 'box', min = [5, 0, 0], max = [11, 3, 4] }]";
    folder.write("rooms.toml", rooms);
    let pose = start(&folder, "rooms.toml").ask("inside", &json!([0, 1, 0]));
    for [x, y, z] in [&pose["eye"], &pose["target"]].map(numbers) {
        assert!(
            (5.1..10.9).contains(&x) && (1.0..2.0).contains(&y) && (0.1..3.9).contains(&z),
            "{pose}"
        );
    }
    folder.write("sheet.obj", "v 0 0 0\nv 1 0 1\nv 0 1 0\nf 1 2 3");
    folder.write("plate.toml", "objects = [{ type = 'box', min = [0, 0, 0], max = [9, 0.2, 9] }]");
    folder.write("dark.toml", format!("render.background = 1\n{rooms}"));
    for input in ["sheet.obj", "plate.toml", "dark.toml"] {
        assert_eq!(start(&folder, input).post("inside", &json!([0, 1, 0])).status, 400, "{input}");
    }
}

#[test]
fn what_cannot_be_viewed_is_said_in_the_terminal() {
    let folder = Folder::new();
    let first = start(&folder, "cube.obj");
    let port = first.host.split_once(':').unwrap().1;
    folder.refuses(1, &format!("view cube.obj --no-open --port {port}"), &[port, "--port"]);
    folder.refuses(1, "view missing.ply --no-open", &["missing.ply"]);
    folder.refuses(1, "view cube.obj --no-open --camera top", &["no camera `top`"]);
    folder.refuses(2, "view cube.obj --no-open --section w=1", &["y=2"]);
    folder.refuses(2, "view cube.obj --no-open --section 0,0,0,0,0,0", &["--section"]);
}
