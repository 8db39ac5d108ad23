//! Measures how long a process tree has only waited for a processor, so that time limits can leave that out.
//!
//! Invariant: a tree that sleeps is charged all of the time, and one that runs is charged at least the processor time
//! of a single thread. So whatever hangs reaches its limit, however busy the machine is.

use std::time::{Duration, Instant};

use rustix::process::Pid;

use crate::usage::{self, Activity};

const SAMPLE_EVERY: Duration = Duration::from_millis(100);

pub(crate) struct Waiting {
    pub total: Duration,
    sampled: Instant,
    used: Duration,
}

impl Waiting {
    pub fn new() -> Waiting {
        Waiting { total: Duration::ZERO, sampled: Instant::now(), used: Duration::ZERO }
    }

    /// Leaves out the time since the last sample, in which nobody has watched the tree.
    pub fn resume(&mut self) {
        self.sampled = Instant::now();
    }

    pub fn sample(&mut self, root: Pid) {
        let interval = self.sampled.elapsed();
        if interval >= SAMPLE_EVERY {
            self.sampled = Instant::now();
            self.add(interval, usage::activity(root));
        }
    }

    fn add(&mut self, interval: Duration, activity: Activity) {
        if activity.wants_processor {
            self.total += interval.saturating_sub(activity.used.saturating_sub(self.used));
        }
        self.used = activity.used;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tree_that_gets_less_than_it_wants_has_waited() {
        for (situation, wants_processor, used, want) in [
            ("asleep", false, 0, 0),
            ("looping alone", true, 100, 0),
            ("looping on many threads", true, 400, 0),
            ("looping among others", true, 20, 80),
            ("starved", true, 0, 100),
        ] {
            let mut waiting = Waiting::new();
            for sample in 1..=2 {
                let activity = Activity { wants_processor, used: Duration::from_millis(used * sample) };
                waiting.add(Duration::from_millis(100), activity);
            }
            assert_eq!(waiting.total, Duration::from_millis(2 * want), "{situation}");
        }
    }
}
