//! HTTP for the synchronous engine: a request blocks until its reply is whole, it stalls, or its job is cancelled.
//!
//! Invariant: redirects are never followed, so a key goes only to the host that the user named.

use std::error::Error as _;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use redgreen_core::Cancel;
use reqwest::header::HeaderMap;
pub use reqwest::{Method, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CANCEL_POLL: Duration = Duration::from_millis(50);
const MAX_REPLY: usize = 32 << 20;

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// How long the server may stay silent.
    pub read_timeout: Duration,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("the request was cancelled")]
    Cancelled,
    #[error("{0}")]
    Unreachable(String),
    #[error("the server stopped answering")]
    Stalled,
    #[error("the connection ended in the middle of the reply")]
    Cut,
    #[error("the reply is larger than {} MB", MAX_REPLY >> 20)]
    TooLarge,
}

/// Whether `url` names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Uses the system's certificates, and the proxy variables for any host but this machine.
pub fn send(request: Request, cancel: &Cancel) -> Result<Reply, HttpError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| HttpError::Unreachable(error.to_string()))?;
    let reply = runtime.block_on(async {
        let mut exchange = std::pin::pin!(exchange(request));
        while !cancel.is_cancelled() {
            if let Ok(reply) = tokio::time::timeout(CANCEL_POLL, &mut exchange).await {
                return reply;
            }
        }
        Err(HttpError::Cancelled)
    });
    // A name lookup cannot be interrupted, and must not hold up a cancelled job.
    runtime.shutdown_background();
    reply
}

async fn exchange(request: Request) -> Result<Reply, HttpError> {
    let client = client_for(&request).map_err(unreachable)?;
    let mut outgoing = client.request(request.method, request.url).body(request.body);
    for (name, value) in request.headers {
        outgoing = outgoing.header(name, value);
    }
    let mut response = match outgoing.send().await {
        Ok(response) => response,
        Err(error) if error.is_timeout() && !error.is_connect() => return Err(HttpError::Stalled),
        Err(error) => return Err(unreachable(error)),
    };
    let mut body = Vec::new();
    let broken = |error: reqwest::Error| if error.is_timeout() { HttpError::Stalled } else { HttpError::Cut };
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY {
            return Err(HttpError::TooLarge);
        }
    }
    Ok(Reply { status: response.status().as_u16(), headers: response.headers().clone(), body })
}

fn client_for(request: &Request) -> reqwest::Result<reqwest::Client> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    // This fails only where a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder()
        .user_agent(concat!("redgreen/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(request.read_timeout);
    // `localhost` is trusted to be this machine, so no resolver gets a say in it.
    let here = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()].map(|address| SocketAddr::new(address, 0));
    let client = match (is_loopback(&request.url), request.url.scheme()) {
        // Loading the system's certificates takes time, and fails in a container that has none.
        (true, "http") => client.no_proxy().tls_certs_only([]),
        (true, _) => client.no_proxy(),
        (false, _) => client,
    };
    client.resolve_to_addrs("localhost", &here).build()
}

/// The innermost cause is the one that says what to do, such as "Connection refused".
fn unreachable(error: reqwest::Error) -> HttpError {
    let error = error.without_url();
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
    HttpError::Unreachable(cause.map_or_else(|| error.to_string(), ToString::to_string))
}
