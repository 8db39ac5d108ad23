//! Turns Ctrl-C and its like into the cancellation of a job.

use redgreen_core::{Cancel, Outcome};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// The first signal lets the job end its processes and remove its layers. A second one does not wait.
pub fn cancel_on_signal(cancel: Cancel) {
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) else { return };
    std::thread::spawn(move || {
        for _ in signals.forever() {
            if cancel.is_cancelled() {
                std::process::exit(Outcome::Cancelled.exit_code().into());
            }
            cancel.cancel();
        }
    });
}
