//! Another process that waits for the answer to its call.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::thread;

use redgreen_report::agent::Answer;
use tracing::debug;

/// Dropping it hangs up.
pub struct Guest {
    pub id: u64,
    stream: UnixStream,
}

impl Guest {
    pub fn new(id: u64, stream: UnixStream) -> Guest {
        Guest { id, stream }
    }

    /// Returns at once, as masking takes time and the guest may be slow to read.
    pub fn answer(self, answer: impl FnOnce() -> Answer + Send + 'static) {
        thread::spawn(move || {
            let guest = self;
            if let Err(error) = (&guest.stream).write_all(&serde_json::to_vec(&answer()).unwrap_or_default()) {
                debug!(%error, "a guest no longer waits for the answer");
            }
        });
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        if let Err(error) = self.stream.shutdown(Shutdown::Both) {
            debug!(%error, "a guest has hung up first");
        }
    }
}
