//! Tells the tests that are red on purpose: the user has just written them, and they have never passed.
//!
//! Invariant: a test counts as new only in a file that the user has typed in, so a checkout brings none.

use std::collections::BTreeSet;

use redgreen_core::{RelPath, Status, TestId};

#[derive(Default)]
pub struct NewTests {
    typed_in: BTreeSet<RelPath>,
    seen: BTreeSet<TestId>,
    /// The files whose tests a run has listed.
    listed: BTreeSet<RelPath>,
    red: BTreeSet<TestId>,
}

impl NewTests {
    pub fn typed_in(&mut self, file: &RelPath) {
        self.typed_in.insert(file.clone());
    }

    /// The new tests that have not passed yet.
    pub fn failing(&self) -> &BTreeSet<TestId> {
        &self.red
    }

    /// Takes note of a failing test, and returns whether it turns out to be new. `first_text` is its file before the
    /// user typed in it.
    pub fn failed(&mut self, id: &TestId, first_text: Option<&str>) -> bool {
        let file = id.file();
        let is_new = self.seen.insert(id.clone())
            && self.typed_in.contains(&file)
            && (self.listed.contains(&file) || !first_text.is_some_and(|text| defines(text, id)));
        is_new && self.red.insert(id.clone())
    }

    pub fn ran(&mut self, id: &TestId, status: Status) {
        self.seen.insert(id.clone());
        if id.name().is_some() {
            self.listed.insert(id.file());
        }
        if status == Status::Passed {
            // A file whose tests run has stopped failing as a whole.
            self.red.remove(&TestId::new(id.file().as_str()));
            self.red.remove(id);
        }
    }

    /// The user has asked for a fix for these tests, or for all.
    pub fn release(&mut self, tests: &[TestId]) {
        self.red.retain(|id| !tests.is_empty() && !tests.iter().any(|test| test.includes(id)));
    }
}

/// Without an earlier run, the only sign of an old test is its name in the old text.
fn defines(text: &str, id: &TestId) -> bool {
    let Some(name) = id.name() else { return !text.trim().is_empty() };
    let name = name.split(['[', '(']).next().unwrap_or(name);
    let name = name.rsplit("::").next().and_then(|name| name.rsplit(" > ").next()).unwrap_or(name).trim();
    redgreen_core::words::occurrences(name, text) > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "def test_older(): ...\ntest('adds up', f)";

    #[test]
    fn only_a_test_that_the_user_has_added_is_new() {
        for (id, typed, earlier, want) in [
            ("t.py::test_new", true, &[][..], true),
            ("t.py::test_old", true, &[], true),
            ("t.py::test_new", false, &["t.py::test_older"], false),
            ("t.py::Case::test_older[a::b]", true, &[], false),
            ("t.py::cart > adds up", true, &[], false),
            ("t.py::test_older[2]", true, &["t.py::test_older[1]"], true),
            ("t.py::generated", true, &["t.py::generated"], false),
            ("t.py::test_older", true, &["t.py"], false),
            ("t.py", true, &[], false),
        ] {
            let mut tests = NewTests::default();
            let id = TestId::new(id);
            for id in earlier {
                tests.ran(&TestId::new(id), Status::Failed);
            }
            if typed {
                tests.typed_in(&id.file());
            }
            assert_eq!((tests.failed(&id, Some(TEXT)), tests.failing().contains(&id)), (want, want), "{id}");
        }
    }

    #[test]
    fn a_test_that_has_passed_is_never_new_again() {
        let mut tests = NewTests::default();
        let id = TestId::new("t.py::test_new");
        tests.typed_in(&id.file());
        assert!(tests.failed(&id, None));
        tests.ran(&id, Status::Passed);
        assert!(!tests.failed(&id, None) && tests.failing().is_empty());
    }
}
