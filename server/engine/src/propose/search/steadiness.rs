//! Decides whether a test fails steadily enough, with the code as it is, for trials to mean something.
//!
//! A search tries thousands of candidates, so a test that passes by chance will pass with some of them.

use std::time::{Duration, Instant};

use redgreen_runners::{TrialOutcome, TrialReply};

/// A test that fails half the time fails this often in a row in one case of 64.
const RUNS: usize = 6;
/// Runs beyond the least stop after this long, unless the test has wavered.
const CHEAP: Duration = Duration::from_millis(50);

/// The runs of one test, in one mode after another.
#[derive(Default)]
pub(super) struct Steadiness {
    /// In some mode it has both failed and passed.
    has_wavered: bool,
}

impl Steadiness {
    /// The reply of run number `least` and the time that it took, if every run gives the known failure.
    pub fn measure<E>(
        &mut self,
        least: usize,
        is_known: impl Fn(&TrialReply) -> bool,
        mut run: impl FnMut() -> Result<TrialReply, E>,
    ) -> Result<Option<(TrialReply, Duration)>, E> {
        let mut kept = None;
        let mut has_failed = false;
        let mut has_passed = false;
        let mut spent = Duration::ZERO;
        for number in 1..=RUNS {
            let started = Instant::now();
            let reply = run()?;
            let took = started.elapsed();
            if is_known(&reply) {
                has_failed = true;
            } else if reply.outcome == TrialOutcome::Passed {
                has_passed = true;
            } else {
                return Ok(None);
            }
            if has_failed && has_passed {
                self.has_wavered = true;
                return Ok(None);
            }
            if number == least {
                kept = Some((reply, took));
            }
            // The runs before that one warm the worker up.
            if number >= least {
                spent += took;
            }
            if spent > CHEAP && (has_passed || !self.has_wavered) {
                break;
            }
        }
        Ok(if has_passed { None } else { kept })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a run that fails, passes or is invalid. Gives the verdict, and how many were made.
    fn play(steadiness: &mut Steadiness, letters: &str, each: Duration) -> (bool, usize) {
        let mut left = letters.chars();
        let run = || {
            std::thread::sleep(each);
            let outcome = match left.next().ok_or("too many runs")? {
                'f' => TrialOutcome::Failed,
                'p' => TrialOutcome::Passed,
                _ => TrialOutcome::Invalid,
            };
            Ok::<_, &str>(TrialReply { outcome, test: None, kind: None, message: None, visits: Vec::new() })
        };
        let verdict = steadiness.measure(2, |reply| reply.outcome == TrialOutcome::Failed, run).unwrap();
        (verdict.is_some(), letters.len() - left.count())
    }

    #[test]
    fn only_a_test_that_fails_every_time_is_steady() {
        for (letters, is_steady) in [("ffffff", true), ("fp", false), ("pf", false), ("pppppp", false), ("fi", false)] {
            assert_eq!(play(&mut Steadiness::default(), letters, Duration::ZERO).0, is_steady, "{letters}");
        }
    }

    #[test]
    fn a_slow_test_is_repeated_in_full_only_once_it_has_wavered() {
        let mut steadiness = Steadiness::default();
        let slow = CHEAP + Duration::from_millis(1);
        assert_eq!(play(&mut steadiness, "fffffp", slow), (true, 2));
        assert_eq!(play(&mut steadiness, "fp", slow), (false, 2));
        assert_eq!(play(&mut steadiness, "fffffp", slow), (false, 6));
        assert_eq!(play(&mut steadiness, "ffffff", slow), (true, 6));
    }
}
