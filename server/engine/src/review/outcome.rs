//! Words the verdict on a change that breaks no test and turns none green.

use redgreen_core::words::{count, list};
use redgreen_core::{Outcome, UntestedKind};

use super::Review;

/// `passed` is the number of tests that pass with the change.
pub(crate) fn conclude(review: &Review, passed: usize) -> (Outcome, String) {
    let more = |others: usize, noun: &str| match others {
        0 => String::new(),
        others => format!(", with {}", count(others, noun)),
    };
    if let Some(first) = review.differences.first() {
        let others = more(review.differences.len() - 1, "more difference");
        return (Outcome::Changed, format!("No test changes its verdict, but {}{others}.", first.summary()));
    }
    let mut not_run = review.untested.iter().filter(|it| it.kind != UntestedKind::NotPinned);
    if let Some(first) = not_run.next() {
        let others = more(not_run.count(), "more such place");
        return (Outcome::Untested, format!("Nothing breaks, but {} at {}{others}.", first.summary(), first.place()));
    }
    if !review.changes_code {
        let reason = format!("The change alters no code under test, and {} before and after.", still_pass(passed));
        return (Outcome::Preserved, reason);
    }
    let mut compared = match review.neighbours.inputs {
        0 => String::new(),
        inputs => format!(" Old and new code behave alike on {}.", count(inputs, "input")),
    };
    if !review.not_compared.is_empty() {
        compared += &format!(" Beyond the tests, {} could not be compared.", list(&review.not_compared));
    }
    (Outcome::Preserved, format!("The changed lines run, and {}.{compared}", still_pass(passed)))
}

fn still_pass(passed: usize) -> String {
    format!("{} pass{}", count(passed, "test"), if passed == 1 { "es" } else { "" })
}

#[cfg(test)]
mod tests {
    use redgreen_core::{BehaviourChange, RelPath, Untested};

    use super::*;

    #[test]
    fn a_difference_comes_before_lines_that_do_not_run_and_unpinned_ones_do_not_decide() {
        let file = RelPath::new("m.py").unwrap();
        let difference = BehaviourChange {
            input: "f(1)".to_owned(),
            before: "2".to_owned(),
            after: "3".to_owned(),
            ..BehaviourChange::default()
        };
        for (differs, kind, want, words) in [
            (true, Some(UntestedKind::NotRun), Outcome::Changed, "`f(1)` gave `2`, and now gives `3`"),
            (false, Some(UntestedKind::NotRun), Outcome::Untested, "runs `g()` at m.py:4-5"),
            (false, Some(UntestedKind::Removed), Outcome::Untested, "the removed `g()`"),
            (false, Some(UntestedKind::NotPinned), Outcome::Preserved, "h could not be compared"),
            (false, None, Outcome::Preserved, "7 tests pass"),
        ] {
            let untested =
                kind.map(|kind| Untested { kind, file: file.clone(), line: 4, end_line: 5, code: "g()".into() });
            let review = Review {
                differences: Vec::from_iter(differs.then(|| difference.clone())),
                untested: Vec::from_iter(untested),
                not_compared: vec!["h".to_owned()],
                changes_code: true,
                ..Review::default()
            };
            let (outcome, reason) = conclude(&review, 7);
            assert!(outcome == want && reason.contains(words), "{outcome:?}: {reason}");
        }
    }
}
