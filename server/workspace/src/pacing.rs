//! Spaces out the runs for files that tools keep writing, such as logs and local databases.
//!
//! Invariant: each change gets a run in the end. Only how soon depends on how often its like has changed before.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const FIRST_WAIT: Duration = Duration::from_millis(400);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// After this long without a change, the next one counts as the first.
const QUIET: Duration = Duration::from_secs(60);

/// The files of one folder and extension go together, as logs and caches often take a new name each time.
#[derive(Default)]
pub struct Pacing(BTreeMap<(Option<PathBuf>, Option<OsString>), Turn>);

#[derive(Clone, Copy)]
struct Turn {
    wait: Duration,
    due: Instant,
}

impl Pacing {
    /// When the tests are to run for a change to these paths.
    pub fn due(&mut self, paths: &[PathBuf], now: Instant) -> Option<Instant> {
        self.0.retain(|_, turn| now < turn.due + QUIET);
        paths.iter().map(|path| self.turn(path, now).due).min()
    }

    fn turn(&mut self, path: &Path, now: Instant) -> Turn {
        let key = (path.parent().map(Path::to_owned), path.extension().map(ToOwned::to_owned));
        let turn = self.0.entry(key).or_insert(Turn { wait: FIRST_WAIT, due: now + FIRST_WAIT });
        if turn.due <= now {
            turn.wait = LONGEST_WAIT.min(turn.wait * 2);
            turn.due = now + turn.wait;
        }
        *turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_keeps_changing_waits_ever_longer_and_delays_no_other() {
        let start = Instant::now();
        let mut pacing = Pacing::default();
        for (at, file, want) in [
            (0, "a.log", 400),
            (300, "a.log", 400),
            (500, "a.log", 1300),
            (1400, "b.log", 3000),
            (1500, ".env", 1900),
            (90_000, "a.log", 90_400),
        ] {
            let due = pacing.due(&[file.into()], start + Duration::from_millis(at));
            assert_eq!(due, Some(start + Duration::from_millis(want)), "{file} at {at} ms");
        }
    }
}
