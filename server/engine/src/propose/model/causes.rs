//! The causes that a model is asked about, in their order.

use redgreen_core::{TestError, TestResult};

use super::rounds::Round;
use crate::locate::Group;
use crate::observe::failure;

/// Those that have not had a turn come first, and among them the most tractable.
/// Groups that run none of the project's code and fail with the same words are one cause.
pub(super) fn causes(round: Round) -> Vec<Group> {
    let first_of = |group: &Group| &round.baseline.results[&group.failures[0]];
    let runs_code = |group: &Group| group.sites.iter().any(|site| site.ran && round.project().is_own_code(site.file()));
    let mut causes: Vec<Group> = Vec::new();
    for group in round.groups {
        let message = failure(first_of(group)).message;
        let is_same = |known: &&mut Group| !runs_code(known) && failure(first_of(known)).message == message;
        match causes.iter_mut().find(is_same).filter(|_| !runs_code(group)) {
            Some(known) => known.failures.extend_from_slice(&group.failures),
            None => causes.push(group.clone()),
        }
    }
    causes.sort_by_key(|group| difficulty(first_of(group), runs_code(group), group.fails_alone));
    causes.sort_by_key(|group| round.progress.borrow().asked.contains(&group.failures[0]));
    causes
}

/// What never reaches the code is mostly no bug in it. A test that needs others, or hangs, is hard to try things on.
fn difficulty(test: &TestResult, runs_code: bool, fails_alone: Option<bool>) -> [bool; 3] {
    [!runs_code, fails_alone == Some(false), test.kind() == TestError::TIMEOUT]
}

/// How many replies a cause gets before the next has its turn.
pub(super) fn share_of_replies(attempts_left: usize, causes_waiting: usize) -> usize {
    const MAX_SHARE: usize = 3;
    (attempts_left / causes_waiting.max(1)).clamp(1, MAX_SHARE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cause_takes_the_replies_that_another_needs() {
        for (left, waiting, want) in [(16, 1, 3), (16, 5, 3), (16, 6, 2), (3, 3, 1), (2, 40, 1)] {
            assert_eq!(share_of_replies(left, waiting), want, "{left} for {waiting}");
        }
    }
}
