//! Standard output, which holds the result, and standard error, which holds everything else.
//!
//! Invariant: a reader that has gone away, such as `head`, changes nothing about the outcome.

use std::io::Write;

use indicatif::ProgressBar;
use parking_lot::Mutex;
use redgreen_core::Report;
use redgreen_report::terminal;

/// The progress display, while one is on the screen.
static PROGRESS_BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// `steps` tell a person what was done with the result, or what could be.
pub fn print_report(report: &Report, json: bool, steps: &[String]) {
    if json {
        write(&(serde_json::to_string_pretty(report).unwrap_or_default() + "\n"));
        return;
    }
    let mut text = terminal::render(report);
    for step in steps {
        text += &terminal::plain(step);
        text.push('\n');
    }
    write(&text);
}

/// Writes to standard output.
pub fn write(text: &str) {
    if let Err(error) = std::io::stdout().write_all(text.as_bytes()) {
        tracing::debug!(%error, "cannot write to standard output");
    }
}

/// Writes a line to standard error, above the progress display.
pub fn note(line: &str) {
    // There is no other place in which to report a failure.
    let _ = with_clear_screen(|| std::io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Clears the progress display while `work` uses the terminal. It must not call this again.
pub fn with_clear_screen<T>(work: impl FnOnce() -> T) -> T {
    let bar = PROGRESS_BAR.lock().clone();
    match bar {
        Some(bar) => bar.suspend(work),
        None => work(),
    }
}

/// Tells [`note`] which display it has to keep whole.
pub fn set_progress_bar(bar: Option<ProgressBar>) {
    *PROGRESS_BAR.lock() = bar;
}
