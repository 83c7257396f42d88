//! What each path answers. The page's files are compiled in, and nothing is read from disk.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::{Method, Request, StatusCode};
use rayon::ThreadPool;
use serde::Deserialize;
use serde_json::{Value, from_slice};

use crate::Viewer;
use crate::error::Error;
use crate::frame::Frame;
use crate::tabs::Tabs;
use crate::view::View;

/// The most bytes in a message. The page's have under a thousand.
const MAX_MESSAGE: usize = 1 << 14;

/// How long `wait` takes. The page keeps one open, to learn at once when the server is gone.
const WAIT: Duration = Duration::from_secs(60);

macro_rules! files {
    ($($kind:literal: $($name:literal)*;)*) => {
        &[$($(($name, concat!($kind, "; charset=utf-8"), include_str!(concat!("../page/", $name))),)*)*]
    };
}

/// Name, media type and text.
const FILES: &[(&str, &str, &str)] = files! {
    "text/html": "index.html";
    "text/css": "style.css";
    "image/svg+xml": "icon.svg";
    "text/javascript": "camera.js" "compass.js" "dom.js" "export.js" "flight.js" "frames.js" "main.js"
        "navigation.js" "panel.js" "picks.js" "pointers.js" "section.js" "server.js" "store.js"
        "vector.js";
};

pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) kind: &'static str,
    pub(crate) body: Bytes,
}

impl Reply {
    pub(crate) fn text(status: StatusCode, text: impl ToString) -> Reply {
        Reply { status, kind: "text/plain; charset=utf-8", body: text.to_string().into() }
    }

    fn ok(kind: &'static str, body: impl Into<Bytes>) -> Reply {
        Reply { status: StatusCode::OK, kind, body: body.into() }
    }

    fn json(value: &Value) -> Reply {
        Reply::ok("application/json", value.to_string())
    }

    fn nothing() -> Reply {
        Reply::text(StatusCode::NO_CONTENT, "")
    }

    fn unknown() -> Reply {
        Reply::text(StatusCode::NOT_FOUND, "The viewer has no such page.")
    }
}

/// A request for a frame.
#[derive(Deserialize)]
struct Order {
    /// Which of the open pages asks.
    tab: u32,
    /// It rises whenever that page's view changes.
    serial: u64,
    view: View,
}

/// Cancels the work for a request that is dropped unanswered.
struct Interest(Option<Arc<AtomicBool>>);

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.iter().for_each(|cancel| cancel.store(true, Ordering::Relaxed));
    }
}

pub(crate) struct Site {
    viewer: Viewer,
    tabs: Tabs,
    /// On the global pool, a refinement would keep picks and the drafts of other pages waiting.
    refiners: ThreadPool,
}

impl Site {
    pub(crate) fn new(viewer: Viewer, refiners: ThreadPool) -> Site {
        Site { viewer, tabs: Tabs::default(), refiners }
    }

    pub(crate) async fn answer(&'static self, path: String, request: Request<Incoming>) -> Reply {
        match *request.method() {
            Method::GET => self.get(&path).await,
            Method::POST => match Limited::new(request.into_body(), MAX_MESSAGE).collect().await {
                Ok(message) => (self.post(&path, &message.to_bytes()).await)
                    .unwrap_or_else(|error| Reply::text(StatusCode::BAD_REQUEST, error)),
                Err(_) => Reply::text(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format_args!("A message has at most {MAX_MESSAGE} bytes."),
                ),
            },
            _ => Reply::text(StatusCode::NOT_IMPLEMENTED, "The viewer takes GET and POST."),
        }
    }

    async fn get(&self, path: &str) -> Reply {
        let name = if path.is_empty() { "index.html" } else { path };
        match FILES.iter().find(|file| file.0 == name) {
            Some(&(_, kind, text)) => Reply::ok(kind, text),
            None if path == "scene" => Reply::json(&self.viewer.scene()),
            None if path == "wait" => {
                tokio::time::sleep(WAIT).await;
                Reply::nothing()
            }
            None => Reply::unknown(),
        }
    }

    async fn post(&'static self, path: &str, message: &[u8]) -> Result<Reply, Error> {
        let viewer = &self.viewer;
        let value = match path {
            "draft" => return self.frame(from_slice(message)?, true).await,
            "refine" => return self.frame(from_slice(message)?, false).await,
            "start" => ask(message, |size| viewer.start(size)).await?,
            "inside" => ask(message, |up| viewer.inside(up)).await?,
            "pick" => ask(message, |(view, pixel)| viewer.pick(&view, pixel)).await?,
            _ => return Ok(Reply::unknown()),
        };
        Ok(Reply::json(&value))
    }

    /// There is none for a view that a later one has overtaken.
    async fn frame(&'static self, order: Order, is_draft: bool) -> Result<Reply, Error> {
        let (Order { tab, serial, view }, viewer) = (order, &self.viewer);
        let Some(turn) = self.tabs.turn(tab, serial) else { return Ok(Reply::nothing()) };
        let mut interest = Interest(Some(turn.cancel.clone()));
        let frame = apart(move || match is_draft {
            true => turn.draft(viewer, &view),
            false => {
                let frame = turn.refine(viewer, &view, &self.refiners);
                tokio::spawn(turn.expiry());
                frame
            }
        });
        let frame = frame.await;
        interest.0 = None;
        let reply = |frame: Frame| Reply::ok("application/octet-stream", frame.into_bytes());
        Ok(frame?.map_or_else(Reply::nothing, reply))
    }
}

async fn ask<Q: serde::de::DeserializeOwned + Send + 'static>(
    message: &[u8],
    answer: impl FnOnce(Q) -> Result<Value, Error> + Send + 'static,
) -> Result<Value, Error> {
    let question = from_slice(message)?;
    apart(move || answer(question)).await
}

/// On another thread, so that requests go on arriving.
async fn apart<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("rendering does not panic")
}
