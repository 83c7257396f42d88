//! The socket, and HTTP on it.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, LOCATION};
use hyper::header::{REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use crate::Viewer;
use crate::gate::{Gate, Verdict};
use crate::routes::{Reply, Site};

/// The most bytes of a request before its body. Browsers add the cookies of every other local server.
const MAX_HEAD: usize = 1 << 16;

/// The page may load nothing from elsewhere, and no other may hold it in a frame.
const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A port on the loopback address. Requests wait there until it [serves](Self::serve).
pub struct Server {
    listener: TcpListener,
    runtime: Runtime,
    address: SocketAddr,
    gate: Gate,
    refiners: ThreadPool,
}

impl Server {
    /// Port 0 takes any that is free. It starts as many threads again as the global rayon pool has.
    pub fn bind(port: u16) -> io::Result<Server> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))?;
        let refiners = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
        let refiners = refiners.build().map_err(io::Error::other)?;
        Ok(Server {
            refiners,
            address: listener.local_addr()?,
            listener,
            runtime,
            gate: Gate::new()?,
        })
    }

    /// The port that it took.
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// The address of the page, with its token.
    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.gate.token)
    }

    /// An address that leads to the page only once, and so is safe on a browser's command line.
    pub fn ticket(&self) -> String {
        format!("http://{}/{}", self.address, self.gate.ticket)
    }

    /// Answers until the process ends.
    pub fn serve(self, viewer: Viewer) -> ! {
        let Server { listener, runtime, gate, refiners, .. } = self;
        let gate: &Gate = Box::leak(Box::new(gate));
        let site: &Site = Box::leak(Box::new(Site::new(viewer, refiners)));
        runtime.block_on(async {
            loop {
                let Ok((stream, _)) = listener.accept().await else {
                    // Most likely the process has no file handle left, until a connection ends.
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                };
                // A frame only arrives later if this fails.
                let _ = stream.set_nodelay(true);
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).max_buf_size(MAX_HEAD);
                let service = service_fn(move |request| answer(gate, site, request));
                tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
            }
        })
    }
}

/// It is dropped unfinished if the page closes the connection.
async fn answer(
    gate: &Gate,
    site: &'static Site,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let mut response = Response::builder();
    let Reply { status, kind, body } = match gate.judge(&request) {
        Verdict::Admitted(path) => site.answer(path.to_owned(), request).await,
        Verdict::Redirected => {
            response = response.header(LOCATION, format!("/{}/", gate.token));
            Reply::text(StatusCode::SEE_OTHER, "")
        }
        Verdict::Refused(reason) => Reply::text(StatusCode::FORBIDDEN, reason),
    };
    let response = (response.status(status))
        .header(CONTENT_TYPE, kind)
        .header(CACHE_CONTROL, "no-store")
        .header(CONTENT_SECURITY_POLICY, POLICY)
        .header(REFERRER_POLICY, "same-origin")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff");
    Ok(response.body(Full::new(body)).expect("the headers are plain ASCII"))
}
