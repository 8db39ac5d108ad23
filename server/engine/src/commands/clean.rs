//! Frees the cache, and says what that held.

use redgreen_core::Outcome;
use redgreen_core::words::{count, list};

use crate::commands::Finished;
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::cache_dir;

/// Each folder of the cache, and the word for one of its entries.
const FOLDERS: [(&str, &str); 5] = [
    ("mirrors", "mirror"),
    ("clones", "leftover clone"),
    ("layers", "leftover layer"),
    ("reports", "page"),
    ("marks", "hook's snapshot"),
];

pub(super) fn clean(job: &Job, finished: &mut Finished) -> Result<(), EngineError> {
    let cache = cache_dir(&job.host);
    let entries = |folder| std::fs::read_dir(cache.join(folder)).map_or(0, Iterator::count);
    let before = FOLDERS.map(|(folder, _)| entries(folder));
    let bytes = redgreen_sandbox::clean(&cache);
    let mut freed = Vec::new();
    for ((folder, noun), before) in FOLDERS.into_iter().zip(before) {
        let after = entries(folder);
        if before > after {
            freed.push(count(before - after, noun));
        }
    }
    let reason = if freed.is_empty() {
        format!("There was nothing to free in {}.", cache.display())
    } else {
        format!("Freed {:.1} MB in {}: {}.", bytes as f64 / 1e6, cache.display(), list(freed))
    };
    finished.end(Outcome::Cleaned, reason);
    Ok(())
}
