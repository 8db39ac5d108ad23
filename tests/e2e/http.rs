//! Requests against servers that stall, break off, redirect, stand in as a proxy or speak TLS.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use redgreen_core::Cancel;
use redgreen_http::{HttpError, Method, Reply, Request, is_loopback, send};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::web::{Act, Seen, Server};

const AMPLE: Duration = Duration::from_secs(120);
/// Makes this test binary a client, so that a request can have an environment of its own.
const CLIENT: &str = "REDGREEN_TEST_URL";

fn post(url: &str, read_timeout: Duration, cancel: &Cancel) -> Result<Reply, HttpError> {
    let headers = vec![("authorization", "Bearer key".to_owned())];
    send(
        Request { method: Method::POST, url: url.parse().unwrap(), headers, body: b"question".to_vec(), read_timeout },
        cancel,
    )
}

fn outcome(url: &str, read_timeout: Duration) -> String {
    match post(url, read_timeout, &Cancel::default()) {
        Ok(reply) => format!("{} {}", reply.status, String::from_utf8_lossy(&reply.body)),
        Err(error) => error.to_string(),
    }
}

fn says(text: &str) -> Act {
    Act::Reply(200, Vec::new(), text.to_owned())
}

#[test]
fn each_end_of_a_reply_has_its_name() {
    let (chunked, short) =
        ("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nab\r\n", Duration::from_millis(100));
    for (act, read_timeout, want) in [
        (says("answer"), AMPLE, "200 answer"),
        (Act::Reply(503, Vec::new(), "busy".to_owned()), AMPLE, "503 busy"),
        (Act::Raw(format!("{chunked}0\r\n\r\n")), AMPLE, "200 ab"),
        (Act::Raw(chunked.to_owned()), AMPLE, "the connection ended in the middle of the reply"),
        (Act::cut("answer"), AMPLE, "the connection ended in the middle of the reply"),
        (Act::Raw(String::new()), AMPLE, "connection closed before message completed"),
        (Act::Stall(String::new()), short, "the server stopped answering"),
        (Act::Stall(chunked.to_owned()), short, "the server stopped answering"),
        (says(&"a".repeat(33 << 20)), AMPLE, "the reply is larger than 32 MB"),
    ] {
        assert_eq!(outcome(&Server::playing(vec![act]).url(), read_timeout), want);
    }
}

#[test]
fn a_request_arrives_whole_and_is_not_redirected() {
    let other = Server::playing(vec![says("other")]);
    let server = Server::playing(vec![Act::Reply(307, vec![("location".to_owned(), other.url())], String::new())]);
    assert_eq!(outcome(&format!("http://localhost:{}/a?b", server.port), AMPLE), "307 ");
    let [seen] = &server.seen()[..] else { panic!() };
    assert_eq!(
        [&*seen.method, &seen.target, &seen.headers["authorization"], &seen.body],
        ["POST", "/a?b", "Bearer key", "question"]
    );
    assert!(seen.headers["user-agent"].starts_with("redgreen/") && other.seen().is_empty());
}

#[test]
fn cancelling_closes_the_connection() {
    for act in [Act::Stall(String::new()), Act::Drip] {
        let (server, cancel) = (Server::playing(vec![act]), Cancel::default());
        std::thread::scope(|scope| {
            let request = scope.spawn(|| post(&server.url(), AMPLE, &cancel));
            server.await_request();
            cancel.cancel();
            assert!(matches!(request.join().unwrap(), Err(HttpError::Cancelled)));
        });
        server.await_quiet();
    }
}

#[test]
fn only_plain_spellings_name_this_machine() {
    for (host, want) in [
        ("localhost", true),
        ("127.8.0.1", true),
        ("[::1]", true),
        ("localhost.example.invalid", false),
        ("127.0.0.1.example.invalid", false),
        ("localhost@example.invalid", false),
    ] {
        assert_eq!(is_loopback(&format!("http://{host}/").parse().unwrap()), want, "{host}");
    }
}

/// What a request comes to in a process that has only these variables.
fn outcome_with(url: &str, variables: &[(&str, &str)]) -> String {
    let mut client = Command::new(std::env::current_exe().unwrap());
    client.args(["--exact", "http::the_proxy_variables_are_followed_but_not_for_this_machine", "--nocapture"]);
    let output = client.env_clear().env(CLIENT, url).envs(variables.iter().copied()).output().unwrap();
    String::from_utf8(output.stderr).unwrap().trim().to_owned()
}

#[test]
fn the_proxy_variables_are_followed_but_not_for_this_machine() {
    if let Ok(url) = std::env::var(CLIENT) {
        return eprintln!("{}", outcome(&url, AMPLE));
    }
    let (server, proxy) = (Server::playing(vec![says("direct")]), Server::playing(vec![says("proxied")]));
    let folder = tempfile::tempdir().unwrap();
    let (trusted, address) = (certificate(folder.path(), "trusted"), proxy.url());
    let variables = [("HTTP_PROXY", &*address), ("HTTPS_PROXY", &*address), ("SSL_CERT_FILE", &*trusted)];
    assert_eq!(outcome_with(&server.url(), &variables), "200 direct");
    assert_eq!(outcome_with(&server.foreign_url(), &variables), "200 proxied");
    assert_eq!(proxy.seen()[0].target, format!("{}/", server.foreign_url()));

    outcome_with(&server.foreign_url().replace("http:", "https:"), &variables);
    let tunnel = &proxy.seen()[1];
    assert!(tunnel.method == "CONNECT" && !tunnel.headers.contains_key("authorization"), "{tunnel:?}");
    assert_eq!(server.seen().len(), 1);
}

/// Makes a self-signed certificate for 127.0.0.1, with its key beside it.
fn certificate(folder: &Path, name: &str) -> String {
    let file = folder.join(name).display().to_string();
    let mut openssl = Command::new("openssl");
    openssl.args("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2".split(' '));
    openssl.args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]);
    openssl.args(["-subj", &format!("/CN={name}"), "-out", &file, "-keyout", &format!("{file}.key")]);
    assert!(openssl.output().expect("install openssl").status.success());
    file
}

#[test]
fn a_server_is_trusted_by_the_certificates_of_the_system() {
    let folder = tempfile::tempdir().unwrap();
    let [own, other] = ["own", "other"].map(|name| certificate(folder.path(), name));
    let (chain, key) =
        (CertificateDer::from_pem_file(&own).unwrap(), PrivateKeyDer::from_pem_file(format!("{own}.key")).unwrap());
    #[expect(deprecated, reason = "ring is the only provider that is built")]
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = Arc::new(config.with_no_client_auth().with_single_cert(vec![chain], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten().take(2) {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
            Seen::read(&mut stream).map(|_| says("private").perform(&mut stream));
        }
    });
    assert_eq!(outcome_with(&url, &[("SSL_CERT_FILE", &own)]), "200 private");
    let refused = outcome_with(&url, &[("SSL_CERT_FILE", &other)]);
    assert!(refused.contains("invalid peer certificate"), "{refused}");

    // Plain HTTP on this machine needs none.
    let server = Server::playing(vec![says("plain")]);
    assert_eq!(outcome_with(&server.url(), &[("SSL_CERT_FILE", "/dev/null")]), "200 plain");
}
