//! Knows a case of a parameterised test again when only its place in the list has changed.
//!
//! pytest names an object by its parameter and its place, as in `test_format[1985-expected12]`. Cases that come from a
//! set take other places in each run.

use std::sync::LazyLock;

use redgreen_core::{TestId, TestResult};
use redgreen_runners::Run;
use regex::{Captures, Regex};

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<name>[\[-][A-Za-z_]+)(?<place>\d+)\b").expect("the pattern is valid"));

/// Whether a test that passed `before` passes `after` too, by its id or under another number.
pub(super) fn passes_again(id: &TestId, before: &Run, after: &Run) -> bool {
    if after.results.contains_key(id) {
        return after.passed(id);
    }
    let (old, new) = (cases(before, id), cases(after, id));
    !new.is_empty() && old.len() == new.len() && {
        let name = unnumbered(id, old.len());
        let passing = |run: &Run, cases: &[&TestResult]| {
            cases.iter().filter(|case| run.passed(&case.id) && unnumbered(&case.id, cases.len()) == name).count()
        };
        passing(after, &new) >= passing(before, &old)
    }
}

fn cases<'a>(run: &'a Run, id: &TestId) -> Vec<&'a TestResult> {
    let start = format!("{}[", id.family());
    let from_there = run.results.range(TestId::new(&start)..).map(|(_, test)| test);
    from_there.take_while(|test| test.id.as_str().starts_with(&start)).collect()
}

/// The parameters, without the numbers that can be a place among `count` cases.
fn unnumbered(id: &TestId, count: usize) -> String {
    let kept = |found: &Captures| {
        let is_place = found["place"].parse().is_ok_and(|place: usize| place < count);
        found.name("name").filter(|_| is_place).map_or(&found[0], |name| name.as_str()).to_owned()
    };
    PLACE.replace_all(&id.as_str()[id.family().len()..], kept).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_place_is_left_out_of_a_name() {
        let name = |id: &str| unnumbered(&TestId::new(id), 13);
        assert_eq!(name("t1.py::test_a2[day0-1985-expected12]"), "[day-1985-expected]");
        assert_eq!(name("t.py::test_a[utf16-4-x 1]"), "[utf16-4-x 1]");
    }
}
