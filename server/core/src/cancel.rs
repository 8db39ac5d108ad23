//! Cooperative cancellation, and time limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How often a sleeping thread looks whether its job was cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_LIMIT_SECONDS: f64 = 1e6;

/// A flag that stops a job. Clones share it, and a child also stops with its parent.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Arc<Cancel>>,
    deadline: Option<Instant>,
}

#[derive(Debug, thiserror::Error)]
#[error("the job was cancelled")]
pub struct Cancelled;

impl Cancel {
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::SeqCst)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.parent.as_ref().is_some_and(|parent| parent.is_cancelled())
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// A flag for one part of the job: cancelling it leaves the rest running.
    pub fn child(&self) -> Cancel {
        Cancel { flag: Arc::default(), parent: Some(Arc::new(self.clone())), deadline: None }
    }

    /// A child that also stops by itself, once `limit` has passed.
    pub fn within(&self, limit: Duration) -> Cancel {
        Cancel { deadline: Instant::now().checked_add(limit), ..self.child() }
    }

    /// Waits, unless the job stops first.
    pub fn sleep(&self, time: Duration) -> Result<(), Cancelled> {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed()) {
            self.check()?;
            std::thread::sleep(left.min(POLL_INTERVAL));
        }
        Ok(())
    }
}

/// The setting `name` as a duration. An error is a clause for the user.
pub fn time_limit(name: &str, seconds: f64) -> Result<Duration, String> {
    if seconds > 0.0 && seconds <= MAX_LIMIT_SECONDS {
        return Ok(Duration::from_secs_f64(seconds));
    }
    Err(format!("`{name}` is {seconds}; give a number of seconds above 0 and up to {MAX_LIMIT_SECONDS}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancellation_reaches_children_but_not_parents() {
        let parent = Cancel::default();
        let first = parent.child();
        let second = parent.child();
        first.cancel();
        assert!(first.is_cancelled() && !second.is_cancelled() && !parent.is_cancelled());
        parent.cancel();
        assert!(second.check().is_err());
    }

    #[test]
    fn a_time_limit_stops_the_child_alone() {
        let parent = Cancel::default();
        assert!(parent.within(Duration::from_millis(5)).sleep(Duration::from_secs(600)).is_err());
        assert!(parent.within(Duration::from_secs(600)).sleep(Duration::from_millis(5)).is_ok());
    }
}
