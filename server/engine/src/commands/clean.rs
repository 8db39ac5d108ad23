//! Frees the cache, and says what that held.

use redgreen_core::Outcome;
use redgreen_core::words::{count, list};

use crate::commands::Finished;
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::cache_dir;

pub(crate) fn clean(job: &Job, finished: &mut Finished) -> Result<(), EngineError> {
    let cache = cache_dir(&job.host);
    let kinds =
        [("mirrors", "mirror"), ("clones", "leftover clone"), ("layers", "leftover layer"), ("reports", "page")];
    let held = || kinds.map(|(dir, _)| std::fs::read_dir(cache.join(dir)).map_or(0, Iterator::count));
    let (before, bytes, after) = (held(), redgreen_sandbox::clean(&cache), held());
    let freed =
        (0..kinds.len()).filter(|&at| before[at] > after[at]).map(|at| count(before[at] - after[at], kinds[at].1));
    let reason = match list(freed) {
        freed if freed.is_empty() => format!("There was nothing to free in {}.", cache.display()),
        freed => format!("Freed {:.1} MB in {}: {freed}.", bytes as f64 / 1e6, cache.display()),
    };
    finished.end(Outcome::Cleaned, reason);
    Ok(())
}
