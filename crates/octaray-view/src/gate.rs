//! Who is let in: only a page that this server sent, to someone who knows the token.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use constant_time_eq::constant_time_eq;
use hyper::Request;
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;

/// Any other name may be one that a foreign site has pointed at this machine. The port is free,
/// because a tunnel changes it.
const HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub(crate) struct Gate {
    /// The first part of every path.
    pub(crate) token: String,
    /// Leads to the token, once. Other users of a machine can read a browser's command line.
    pub(crate) ticket: String,
    is_ticket_used: AtomicBool,
}

pub(crate) enum Verdict<'a> {
    /// With the rest of the path.
    Admitted(&'a str),
    /// To the page.
    Redirected,
    Refused(&'static str),
}

impl Gate {
    pub(crate) fn new() -> io::Result<Gate> {
        let secret =
            || io::Result::Ok(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?));
        Ok(Gate { token: secret()?, ticket: secret()?, is_ticket_used: false.into() })
    }

    pub(crate) fn judge<'a, B>(&self, request: &'a Request<B>) -> Verdict<'a> {
        let headers = request.headers();
        let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let is_local = |host: &Authority| HOSTS.contains(&&*host.host().to_ascii_lowercase());
        let Some(host) = host.filter(is_local) else {
            return Verdict::Refused("The viewer answers only as 127.0.0.1 or localhost.");
        };
        if headers.get_all(ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
            return Verdict::Refused("The viewer answers only its own page.");
        }
        let path = request.uri().path().trim_start_matches('/');
        let is = |given: &str, secret: &str| constant_time_eq(given.as_bytes(), secret.as_bytes());
        match path.split_once('/') {
            Some((first, rest)) if is(first, &self.token) => Verdict::Admitted(rest),
            None if is(path, &self.token) => Verdict::Redirected,
            None if is(path, &self.ticket)
                && !self.is_ticket_used.swap(true, Ordering::Relaxed) =>
            {
                Verdict::Redirected
            }
            _ => Verdict::Refused("Open the whole address that `octaray view` printed."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_leads_to_the_page_once_and_nowhere_else() {
        let gate = Gate::new().unwrap();
        let is_refused = |path: String| {
            let request = Request::get(path).header(HOST, "localhost").body(()).unwrap();
            matches!(gate.judge(&request), Verdict::Refused(_))
        };
        let ticket = &gate.ticket;
        let paths = [format!("/{ticket}/scene"), format!("/{ticket}"), format!("/{ticket}")];
        assert_eq!(paths.map(is_refused), [true, false, true]);
    }
}
