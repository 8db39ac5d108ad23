//! Serves the page of a running job.
//!
//! Invariant: only this machine can connect, only a request with the random token is answered, and only if its Host
//! header names this server, so that no web site can read the page by pointing its own name at the loopback address.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Mask};

use crate::page;
use crate::record::Record;
use crate::timeline::Timeline;
use crate::token::random_token;

const TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Each open tab asks within this time, also one that the browser has slowed to once a second.
const OTHER_TABS: Duration = Duration::from_millis(1300);
const MAX_REQUEST: usize = 32 << 10;
const MAX_CONNECTIONS: usize = 64;

/// The page of a running job. Dropping it stops the server.
pub struct Live(Arc<Server>);

struct Server {
    address: SocketAddr,
    token: String,
    project: String,
    timeline: Timeline,
    mask: Mask,
    /// The page's data, once the job has ended.
    end: OnceLock<String>,
    is_delivered: AtomicBool,
    is_stopped: AtomicBool,
    connections: AtomicUsize,
}

impl Live {
    pub fn start(project: &str, timeline: &Timeline, mask: Mask) -> io::Result<Live> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Arc::new(Server {
            address: listener.local_addr()?,
            token: random_token()?,
            project: project.to_owned(),
            timeline: timeline.clone(),
            mask,
            end: OnceLock::new(),
            is_delivered: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
            connections: AtomicUsize::new(0),
        });
        let live = Live(server.clone());
        std::thread::spawn(move || accept(&listener, &server));
        Ok(live)
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.0.address, self.0.token)
    }

    pub fn end(&self, record: &Record) {
        self.0.end.get_or_init(|| page::ended(record));
    }

    /// Whether a page gets the result within `time`. No page then needs the server any more.
    pub fn delivers_within(&self, time: Duration, cancel: &Cancel) -> bool {
        let deadline = Instant::now() + time;
        while !self.0.is_delivered.load(SeqCst) && !cancel.is_cancelled() && Instant::now() < deadline {
            std::thread::sleep(POLL_INTERVAL);
        }
        let is_delivered = self.0.is_delivered.load(SeqCst);
        if is_delivered {
            std::thread::sleep(OTHER_TABS);
        }
        is_delivered
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, SeqCst);
        // Wakes the thread that waits for a connection.
        if let Err(error) = TcpStream::connect_timeout(&self.0.address, TIMEOUT) {
            tracing::debug!(%error, "cannot wake the page's server");
        }
    }
}

/// Serves each connection on a thread of its own, until the server is stopped.
fn accept(listener: &TcpListener, server: &Arc<Server>) {
    for connection in listener.incoming() {
        if server.is_stopped.load(SeqCst) {
            return;
        }
        let Ok(stream) = connection else { continue };
        if server.connections.load(SeqCst) >= MAX_CONNECTIONS {
            continue;
        }
        server.connections.fetch_add(1, SeqCst);
        let server = server.clone();
        std::thread::spawn(move || {
            // A browser that has gone away is no concern of the job's.
            if let Err(error) = server.serve(stream) {
                tracing::debug!(%error, "a request for the page was not answered");
            }
            server.connections.fetch_sub(1, SeqCst);
        });
    }
}

enum Route {
    Page,
    Data,
    Refused(&'static str),
}

impl Server {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        let Some(route) = self.read_request(&mut stream)? else { return Ok(()) };
        let end = self.end.get().cloned();
        let has_result = end.is_some() && !matches!(route, Route::Refused(_));
        let data = || end.unwrap_or_else(|| self.so_far());
        let (status, kind, body) = match route {
            Route::Page => ("200 OK", "text/html", page::render(&data(), true)),
            Route::Data => ("200 OK", "application/json", data()),
            Route::Refused(status) => {
                (status, "text/plain", "Open the address that redgreen has printed.\n".to_owned())
            }
        };
        let reply = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nCache-Control: no-store\r\n\
             Referrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\n\
             Connection: close\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(reply.as_bytes())?;
        self.is_delivered.fetch_or(has_result, SeqCst);
        Ok(())
    }

    /// `None` if the browser closes the connection first.
    fn read_request(&self, stream: &mut TcpStream) -> io::Result<Option<Route>> {
        let mut head = Vec::new();
        let mut chunk = [0; 4096];
        loop {
            let length = stream.read(&mut chunk)?;
            if length == 0 {
                return Ok(None);
            }
            head.extend(&chunk[..length]);
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&head) {
                Ok(httparse::Status::Complete(_)) => return Ok(Some(self.route(&request))),
                Ok(httparse::Status::Partial) if head.len() < MAX_REQUEST => {}
                _ => return Ok(Some(Route::Refused("400 Bad Request"))),
            }
        }
    }

    fn so_far(&self) -> String {
        page::running(&self.project, self.timeline.seconds(), &self.mask.events(&self.timeline.events()))
    }

    fn route(&self, request: &httparse::Request) -> Route {
        let (token, rest) = request.path.and_then(|path| path.strip_prefix('/')?.split_once('/')).unwrap_or_default();
        if !self.is_own_host(request) || !self.is_own_token(token) {
            return Route::Refused("403 Forbidden");
        }
        match (request.method, rest) {
            (Some("GET"), "") => Route::Page,
            (Some("GET"), "data") => Route::Data,
            _ => Route::Refused("404 Not Found"),
        }
    }

    fn is_own_host(&self, request: &httparse::Request) -> bool {
        let hosts: Vec<_> = request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host")).collect();
        let [host] = hosts[..] else { return false };
        let own_names = [self.address.to_string(), format!("localhost:{}", self.address.port())];
        own_names.iter().any(|name| name.as_bytes() == host.value)
    }

    /// The time that the comparison takes says nothing of where the first difference is.
    fn is_own_token(&self, token: &str) -> bool {
        let difference = token.bytes().zip(self.token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        token.len() == self.token.len() && difference == 0
    }
}
