//! Models: the wire, the reading of replies, and the whole loop. Every service here is a server that the test starts.

mod client;
mod replies;
mod wire;
