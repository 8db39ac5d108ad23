//! Who may see the live page.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use super::*;

/// A `fix --ui` whose tests wait until the file `gate` exists. Only unconfined tests can see such a file appear.
pub struct Watched {
    pub project: Project,
    pub url: String,
    pub gate: String,
    job: Child,
}

impl Watched {
    pub fn start() -> Watched {
        let project = shop_with(
            "while (!require('node:fs').existsSync(process.env.GATE)) await new Promise((go) => setTimeout(go, 20));",
        );
        let gate = beside(&project, "gate");
        project.write("redgreen.toml", format!("test_timeout = 300\n[env]\nGATE = '{gate}'\n"));
        let mut command = project.redgreen();
        command.args(["fix", "--ui", "--isolation", "none"]).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut job = command.spawn().unwrap();
        let first = BufReader::new(job.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Watched { url: first.rsplit(' ').next().unwrap().to_owned(), project, gate, job }
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        self.job.wait().unwrap().code()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let _ = std::fs::write(&self.gate, "");
        let _ = self.job.kill();
        let _ = self.job.wait();
    }
}

#[test]
fn the_page_needs_its_token_and_its_host_and_waits_to_deliver_the_result() {
    let mut watched = Watched::start();
    let url = watched.url.clone();
    let (address, token) = url.trim_start_matches("http://").trim_end_matches('/').split_once('/').unwrap();
    assert!(address.starts_with("127.0.0.1:") && token.len() == 32, "{url}");
    let ask = |start: &str, host: &str| {
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(format!("{start} HTTP/1.1\r\n{host}\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    };
    let (own, page) = (format!("Host: {address}\r\n"), format!("GET /{token}/"));
    for (start, host, status) in [
        (page.clone(), own.clone(), "200"),
        (page.clone(), own.replace("127.0.0.1", "localhost"), "200"),
        (page.clone(), own.replace("127.0.0.1", "site.example"), "403"),
        (page.clone(), format!("{own}Host: site.example\r\n"), "403"),
        (page.clone(), String::new(), "403"),
        ("GET /".to_owned(), own.clone(), "403"),
        ("GET //data".to_owned(), own.clone(), "403"),
        (format!("GET /{}/data", "0".repeat(32)), own.clone(), "403"),
        (format!("GET /{token}/../cart.js"), own.clone(), "404"),
        (format!("POST /{token}/"), own.clone(), "404"),
        ("\u{1}".to_owned(), own.clone(), "400"),
    ] {
        let reply = ask(&start, &host);
        assert_eq!((&reply[9..12], reply.contains("project")), (status, status == "200"), "{start} {host}");
    }
    let data = || ask(&format!("{page}data"), &own);
    has_all(&eventually(|| Some(data()).filter(|data| data.contains("\"observe\""))), &["\"end\":null"]);
    std::fs::write(&watched.gate, "").unwrap();
    has_all(&eventually(|| Some(data()).filter(|data| !data.contains("\"end\":null"))), &["Fix verified"]);
    assert_eq!(watched.exit_code(), Some(0));
}
