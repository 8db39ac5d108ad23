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

use crate::{Record, Timeline, page};

const PATIENCE: Duration = Duration::from_secs(5);
const MAX_REQUEST: usize = 32 << 10;
const MAX_CONNECTIONS: usize = 64;

/// Dropping it stops the server.
pub struct Live(Arc<Site>);

struct Site {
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
        let site = Arc::new(Site {
            address: listener.local_addr()?,
            token: crate::secret()?,
            project: project.to_owned(),
            timeline: timeline.clone(),
            mask,
            end: OnceLock::new(),
            is_delivered: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
            connections: AtomicUsize::new(0),
        });
        let live = Live(site.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !site.is_stopped.load(SeqCst)).flatten() {
                if site.connections.load(SeqCst) < MAX_CONNECTIONS {
                    site.connections.fetch_add(1, SeqCst);
                    let site = site.clone();
                    std::thread::spawn(move || {
                        // A browser that has gone away is no concern of the job's.
                        let _ = site.serve(stream);
                        site.connections.fetch_sub(1, SeqCst);
                    });
                }
            }
        });
        Ok(live)
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.0.address, self.0.token)
    }

    pub fn end(&self, record: &Record) {
        self.0.end.get_or_init(|| page::ended(record));
    }

    /// Whether a page gets the result within `time`. It then needs the server no more.
    pub fn delivers_within(&self, time: Duration, cancel: &Cancel) -> bool {
        let deadline = Instant::now() + time;
        while !self.0.is_delivered.load(SeqCst) && !cancel.is_cancelled() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        self.0.is_delivered.load(SeqCst)
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, SeqCst);
        // Wakes the thread that waits for a connection.
        let _ = TcpStream::connect_timeout(&self.0.address, PATIENCE);
    }
}

enum Route {
    Page,
    Data,
    Refused(&'static str),
}

impl Site {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let (mut head, mut chunk) = (Vec::new(), [0; 4096]);
        let route = loop {
            match stream.read(&mut chunk)? {
                0 => return Ok(()),
                length => head.extend(&chunk[..length]),
            }
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&head) {
                Ok(httparse::Status::Complete(_)) => break self.route(&request),
                Ok(httparse::Status::Partial) if head.len() < MAX_REQUEST => {}
                _ => break Route::Refused("400 Bad Request"),
            }
        };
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

    fn so_far(&self) -> String {
        page::running(&self.project, self.timeline.seconds(), &self.mask.events(&self.timeline.events()))
    }

    fn route(&self, request: &httparse::Request) -> Route {
        let hosts = request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host"));
        let own = [self.address.to_string(), format!("localhost:{}", self.address.port())];
        if !matches!(hosts.collect::<Vec<_>>()[..], [host] if own.iter().any(|name| name.as_bytes() == host.value)) {
            return Route::Refused("403 Forbidden");
        }
        let (token, rest) = request.path.and_then(|path| path.strip_prefix('/')?.split_once('/')).unwrap_or_default();
        // The time that the comparison takes says nothing of where the first difference is.
        let difference = token.bytes().zip(self.token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        match (token.len() == self.token.len() && difference == 0, request.method, rest) {
            (false, ..) => Route::Refused("403 Forbidden"),
            (_, Some("GET"), "") => Route::Page,
            (_, Some("GET"), "data") => Route::Data,
            _ => Route::Refused("404 Not Found"),
        }
    }
}
