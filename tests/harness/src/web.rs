//! An HTTP server on a loopback port of its own, which answers, stalls or breaks off as a test tells it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// A whole URL, if the server was asked as a proxy.
    pub target: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
    pub at: Instant,
}

impl Seen {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// `None` if the client goes away first.
    pub fn read(stream: &mut impl Read) -> Option<Seen> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let mut words = head.first()?.split(' ').map(str::to_owned);
        let headers: BTreeMap<String, String> = head
            .iter()
            .filter_map(|it| it.split_once(": "))
            .map(|(name, it)| (name.to_lowercase(), it.into()))
            .collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let body = String::from_utf8(body).ok()?;
        Some(Seen { method: words.next()?, target: words.next()?, headers, body, at: Instant::now() })
    }
}

#[derive(Clone, Debug)]
pub enum Act {
    /// A status, headers and a body.
    Reply(u16, Vec<(String, String)>, String),
    /// These bytes, and then the connection ends.
    Raw(String),
    /// These bytes, and then silence until the client leaves.
    Stall(String),
    /// A reply that gains a blank now and then, for ever.
    Drip,
}

impl Act {
    pub fn json(status: u16, body: &Value) -> Act {
        Act::Reply(status, Vec::new(), body.to_string())
    }

    /// A 200 that ends halfway through its body.
    pub fn cut(body: &str) -> Act {
        Act::Raw(format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{}", body.len(), &body[..body.len() / 2]))
    }

    pub fn with(mut self, name: &str, value: &str) -> Act {
        if let Act::Reply(_, headers, _) = &mut self {
            headers.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    pub fn perform(self, stream: &mut (impl Read + Write)) -> std::io::Result<()> {
        match self {
            Act::Reply(status, headers, body) => {
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                let fixed =
                    format!("connection: close\r\ncontent-type: application/json\r\ncontent-length: {}", body.len());
                stream.write_all(format!("HTTP/1.1 {status} Status\r\n{headers}{fixed}\r\n\r\n{body}").as_bytes())
            }
            Act::Raw(bytes) => stream.write_all(bytes.as_bytes()),
            Act::Stall(bytes) => stream.write_all(bytes.as_bytes()).and_then(|()| stream.read(&mut [0]).map(drop)),
            Act::Drip => {
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                loop {
                    stream.write_all(b" ")?;
                    std::thread::sleep(Duration::from_millis(10));
                }
            }
        }
    }
}

pub struct Server {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    seen: Mutex<Vec<Seen>>,
    ended: AtomicUsize,
    is_dropped: AtomicBool,
}

impl Server {
    /// `script` is given each request and its number, counted from 0.
    pub fn start(script: impl Fn(&Seen, usize) -> Act + Send + Sync + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let (state, script) = (server.state.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take_while(|_| !state.is_dropped.load(Ordering::SeqCst)) {
                let (state, script) = (state.clone(), script.clone());
                std::thread::spawn(move || {
                    let Some(request) = Seen::read(&mut stream) else { return };
                    let mut seen = state.seen.lock().unwrap();
                    seen.push(request.clone());
                    let number = seen.len() - 1;
                    drop(seen);
                    let _ = script(&request, number).perform(&mut stream);
                    state.ended.fetch_add(1, Ordering::SeqCst);
                });
            }
        });
        server
    }

    /// Does these in turn, and the last one from then on.
    pub fn playing(acts: Vec<Act>) -> Server {
        Server::start(move |_, number| acts[number.min(acts.len() - 1)].clone())
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// This same server, by a spelling that redgreen does not take for this machine.
    pub fn foreign_url(&self) -> String {
        format!("http://[::ffff:7f00:1]:{}", self.port)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.seen.lock().unwrap().clone()
    }

    /// Waits for a first request.
    #[track_caller]
    pub fn await_request(&self) {
        until("a request", || !self.seen().is_empty());
    }

    /// Waits until no request is open, which a stalled one is until its client leaves.
    #[track_caller]
    pub fn await_quiet(&self) {
        until("the client to leave", || self.state.ended.load(Ordering::SeqCst) == self.seen().len());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state.is_dropped.store(true, Ordering::SeqCst);
        // Wakes the thread that accepts.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

#[track_caller]
fn until(what: &str, has_happened: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !has_happened() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
