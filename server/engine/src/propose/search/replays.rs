//! Decides whether a test fails steadily enough, with the code as it is, for trials to mean something.
//!
//! A search tries thousands of candidates, so a test that passes by chance will pass with some of them.

use std::time::{Duration, Instant};

use redgreen_runners::{TrialOutcome, TrialReply};

/// A test that fails half the time fails this often in a row in one case of 64.
const REPLAYS: usize = 6;
/// Replays beyond the least stop after this long, unless the test has wavered.
const CHEAP: Duration = Duration::from_millis(50);

/// The replays of one test, at one speed after another.
#[derive(Default)]
pub(super) struct Replays {
    /// At some speed it has both failed and passed.
    has_wavered: bool,
}

impl Replays {
    /// The reply of replay number `least` and the time that it took, if every replay gives the known failure.
    pub fn steady<E>(
        &mut self,
        least: usize,
        is_known: impl Fn(&TrialReply) -> bool,
        mut replay: impl FnMut() -> Result<TrialReply, E>,
    ) -> Result<Option<(TrialReply, Duration)>, E> {
        let (mut kept, mut has_failed, mut has_passed, mut spent) = (None, false, false, Duration::ZERO);
        for number in 1..=REPLAYS {
            let started = Instant::now();
            let reply = replay()?;
            let took = started.elapsed();
            match (is_known(&reply), reply.outcome) {
                (true, _) => has_failed = true,
                (false, TrialOutcome::Passed) => has_passed = true,
                (false, _) => return Ok(None),
            }
            if has_failed && has_passed {
                self.has_wavered = true;
                return Ok(None);
            }
            if number == least {
                kept = Some((reply, took));
            }
            // The replays before that one warm the worker up.
            spent += if number >= least { took } else { Duration::ZERO };
            if spent > CHEAP && (has_passed || !self.has_wavered) {
                break;
            }
        }
        Ok(kept.filter(|_| !has_passed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a replay that fails, passes or is invalid. Gives the verdict, and how many were made.
    fn play(replays: &mut Replays, letters: &str, each: Duration) -> (bool, usize) {
        let mut left = letters.chars();
        let replay = || {
            std::thread::sleep(each);
            let outcome = match left.next().ok_or("too many replays")? {
                'f' => TrialOutcome::Failed,
                'p' => TrialOutcome::Passed,
                _ => TrialOutcome::Invalid,
            };
            Ok::<_, &str>(TrialReply { outcome, test: None, kind: None, message: None, visits: Vec::new() })
        };
        let verdict = replays.steady(2, |reply| reply.outcome == TrialOutcome::Failed, replay).unwrap();
        (verdict.is_some(), letters.len() - left.count())
    }

    #[test]
    fn only_a_test_that_fails_every_time_is_steady() {
        for (letters, is_steady) in [("ffffff", true), ("fp", false), ("pf", false), ("pppppp", false), ("fi", false)] {
            assert_eq!(play(&mut Replays::default(), letters, Duration::ZERO).0, is_steady, "{letters}");
        }
    }

    #[test]
    fn a_slow_test_is_replayed_in_full_only_once_it_has_wavered() {
        let (mut replays, slow) = (Replays::default(), CHEAP + Duration::from_millis(1));
        assert_eq!(play(&mut replays, "fffffp", slow), (true, 2));
        assert_eq!(play(&mut replays, "fp", slow), (false, 2));
        assert_eq!(play(&mut replays, "fffffp", slow), (false, 6));
        assert_eq!(play(&mut replays, "ffffff", slow), (true, 6));
    }
}
