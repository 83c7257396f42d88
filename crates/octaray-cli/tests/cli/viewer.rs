//! A running `octaray view`, and a client that speaks plain HTTP to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

pub struct Viewer {
    child: Child,
    pub host: String,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Viewer {
    pub fn start(mut command: Command) -> Viewer {
        let mut child = command.arg("--quiet").stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let [_, _, host, token, ""] = url.split('/').collect::<Vec<_>>()[..] else {
            panic!("{url}")
        };
        Viewer { child, host: host.into(), token: token.into() }
    }

    /// Each of the `headers` ends with its line break.
    pub fn request(&self, line: &str, headers: &str, body: &str) -> Response {
        let (mut stream, mut bytes) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let fixed = format!("Connection: close\r\nContent-Length: {}", body.len());
        // A server that refuses does not read on, and its answer may come with a reset.
        let _ = stream
            .write_all(format!("{line} HTTP/1.1\r\n{headers}{fixed}\r\n\r\n{body}").as_bytes());
        let _ = stream.read_to_end(&mut bytes);
        let end = bytes.windows(4).position(|own| own == b"\r\n\r\n").unwrap();
        let head = String::from_utf8(bytes[..end].into()).unwrap();
        Response { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }

    /// The path is the whole one, with any token.
    pub fn get(&self, path: &str) -> Response {
        self.request(&format!("GET {path}"), &format!("Host: {}\r\n", self.host), "")
    }

    pub fn post(&self, path: &str, message: &Value) -> Response {
        let line = format!("POST /{}/{path}", self.token);
        self.request(&line, &format!("Host: {}\r\n", self.host), &message.to_string())
    }

    #[track_caller]
    pub fn ask(&self, path: &str, message: &Value) -> Value {
        let Response { status, body, .. } = self.post(path, message);
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&body));
        serde_json::from_slice(&body).unwrap()
    }

    /// The view with which the page would start, and then these changes.
    pub fn view(&self, size: [u32; 2], changes: &Value) -> Value {
        let scene = self.get(&format!("/{}/scene", self.token)).body;
        let scene: Value = serde_json::from_slice(&scene).unwrap();
        let parts = [
            &self.ask("start", &json!(size)),
            &scene["settings"],
            &json!({ "size": size }),
            changes,
        ];
        Value::Object(
            parts.into_iter().flat_map(|part| part.as_object().unwrap().clone()).collect(),
        )
    }

    /// A frame's caption and picture.
    pub fn frame(&self, path: &str, serial: u32, view: &Value) -> (Value, image::DynamicImage) {
        let body = self.post(path, &json!({ "tab": 1, "serial": serial, "view": view })).body;
        let end = body.iter().position(|&byte| byte == b'\n');
        let (caption, file) =
            body.split_at(end.unwrap_or_else(|| panic!("{}", body.escape_ascii())) + 1);
        (serde_json::from_slice(caption).unwrap(), image::load_from_memory(file).unwrap())
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
