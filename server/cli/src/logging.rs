//! The log: the `tracing` events of redgreen's own crates, on standard error.
//!
//! Invariant: each event is one line, and is masked before it is written.

use std::io::{self, Write};
use std::sync::Arc;

use redgreen_core::Mask;
use redgreen_engine::Host;
use redgreen_report::terminal::plain;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::output;

/// Logs the events of `level` and above, for the rest of the process.
pub fn start(level: Level) {
    let writer = Arc::new(MaskedStderr { environment: Mask::of(&Host::current().env) });
    let lines = tracing_subscriber::fmt::layer().with_ansi(false).with_writer(writer);
    // Libraries log whole messages, with source text and keys in them.
    let own_crates = Targets::new().with_target("redgreen", level);
    let subscriber = tracing_subscriber::registry().with(lines).with(own_crates);
    tracing::subscriber::set_global_default(subscriber).expect("the log is started once");
}

struct MaskedStderr {
    environment: Mask,
}

impl Write for &MaskedStderr {
    /// The subscriber hands over each event whole.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let masked = self.environment.log_line(&String::from_utf8_lossy(event));
        output::note(&plain(&masked.trim_end().replace('\n', " ")));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
