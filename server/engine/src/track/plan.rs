//! Picks the tests of the next cold run.
//!
//! Invariant: picking only orders the work. What a run leaves out stays due.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use redgreen_core::{RelPath, Status, TestId};

use super::map::{Map, Test, seconds};
use crate::project::outline::{Key, file_key};

/// Tests that take no longer than this together are not worth a second start of their runner.
const ONE_RUN_SECONDS: f64 = 4.0;
/// The same, for a suite that has never run.
const ONE_RUN_FILES: usize = 12;
/// Leaving out tests that take no longer than this gains less than running them afterwards costs.
const NEGLIGIBLE_SECONDS: f64 = 0.5;
/// Past this, an unasked search starts from the tests around the failures and not from the whole suite.
const WHOLE_SECONDS: f64 = 20.0;
const AROUND_SECONDS: f64 = 5.0;

pub struct Batch {
    /// `None` for all.
    pub tests: Option<Vec<TestId>>,
    pub skip: Vec<TestId>,
    /// Once this has reached its end, every test has run since the last change.
    pub confirms: bool,
}

impl Map {
    pub fn is_quick(&self) -> bool {
        self.swept > 0 && seconds(self.tests.iter()) <= ONE_RUN_SECONDS
    }

    pub fn has_due(&self) -> bool {
        self.needs_sweep() || self.due().next().is_some()
    }

    /// The due tests that the user is waiting for: those that fail, that ran changed code, or that are `near`.
    /// `None` if all that are due may as well run together.
    pub fn urgent(&self, near: Option<&RelPath>, test_files: &[RelPath]) -> Option<Batch> {
        let is_long = if self.swept == 0 {
            self.tests.values().any(|test| test.ran > 0) || test_files.len() > ONE_RUN_FILES
        } else {
            seconds(self.due()) > ONE_RUN_SECONDS
        };
        let near_key = near.map(file_key);
        let is_urgent = |test: &Test| {
            test.status == Status::Failed
                || test.failed_warm.is_some()
                || self.is_hit(test)
                || near_key.is_some_and(|key| test.files.contains(&key))
        };
        let mut files: BTreeSet<RelPath> =
            self.due().filter(|(_, test)| is_urgent(test)).map(|(id, _)| id.file()).collect();
        let is_unseen = |file: &&RelPath| self.needs_sweep() && !self.has_tests_in(file);
        let named_alike = test_files.iter().filter(|file| near.is_some_and(|near| is_named_for(file, near)));
        files.extend(named_alike.filter(is_unseen).cloned());
        files.retain(|file| self.files.contains_key(file));
        let leaves_some = self.swept == 0 || self.due().any(|(id, _)| !files.contains(&id.file()));
        (is_long && leaves_some && !files.is_empty()).then(|| self.batch(Some(files)))
    }

    /// All that is due; `None` if nothing is.
    pub fn rest(&self) -> Option<Batch> {
        if !self.needs_sweep() {
            let files: BTreeSet<RelPath> = self.due().map(|(id, _)| id.file()).collect();
            return (!files.is_empty()).then(|| self.batch(Some(files)));
        }
        // A suite that outlasts each run would otherwise start over at every doubt, and never show its last tests.
        let oldest = self.due().map(|(_, test)| test.ran).min();
        let mut batch = self.batch(None);
        if self.swept == 0 {
            batch
                .skip
                .extend(self.due().filter(|(id, test)| id.name().is_some() && test.ran > 0).map(|(id, _)| id.clone()));
        } else if seconds(self.due()) > WHOLE_SECONDS && self.due().any(|(_, test)| Some(test.ran) != oldest) {
            let files = self.due().filter(|(_, test)| Some(test.ran) == oldest).map(|(id, _)| id.file());
            let files: BTreeSet<RelPath> = files.filter(|file| self.files.contains_key(file)).collect();
            batch = if files.is_empty() { batch } else { self.batch(Some(files)) };
        }
        Some(batch)
    }

    /// Whether all tests may as well run with those that are due.
    pub fn spares_little(&self) -> bool {
        self.is_quick() && seconds(self.tests.iter().filter(|(_, test)| !self.is_due(test))) <= NEGLIGIBLE_SECONDS
    }

    /// What is left to run after a change, whatever the map says; `None` if nothing is.
    ///
    /// A suite that fits into `limit` runs in one piece, as it would in a terminal. A longer one goes on where it stopped.
    pub fn all(&self, limit: Duration, is_resumed: bool) -> Option<Batch> {
        let fits = !is_resumed && seconds(self.tests.iter()) < limit.as_secs_f64();
        // By name, as a file may hold tests that no run has reached yet.
        let done = self.tests.iter().filter(|(id, test)| test.is_current && id.name().is_some());
        let skip = if fits { Vec::new() } else { done.map(|(id, _)| id.clone()).collect() };
        (!self.is_confirmed).then_some(Batch { tests: None, skip, confirms: true })
    }

    /// For a long suite, the files of the failing tests and of those that share most code with them.
    pub fn around_failures(&self) -> Option<Vec<TestId>> {
        let failing: Vec<_> = self.tests.iter().filter(|(_, test)| test.status == Status::Failed).collect();
        let is_long = self.swept == 0 || seconds(self.tests.iter()) > WHOLE_SECONDS;
        if !is_long || failing.is_empty() || failing.iter().any(|(id, _)| !self.files.contains_key(&id.file())) {
            return None;
        }
        let parts: BTreeSet<Key> = failing.iter().flat_map(|(_, test)| test.parts.iter().copied()).collect();
        let mut shared: BTreeMap<RelPath, usize> = BTreeMap::new();
        for (id, test) in &self.tests {
            let most = shared.entry(id.file()).or_default();
            *most = test.parts.iter().filter(|part| parts.contains(part)).count().max(*most);
        }
        let mut files: BTreeSet<RelPath> = failing.iter().map(|(id, _)| id.file()).collect();
        let mut others: Vec<_> = shared.into_iter().filter(|(file, most)| *most > 0 && !files.contains(file)).collect();
        others.sort_by_key(|(_, most)| std::cmp::Reverse(*most));
        let mut spent = 0.0;
        for (file, _) in others {
            let cost = seconds(self.tests_in(&file));
            if spent + cost <= AROUND_SECONDS {
                spent += cost;
                files.insert(file);
            }
        }
        Some(ids(&files))
    }

    /// By file, as the user may have added or renamed a test.
    fn batch(&self, files: Option<BTreeSet<RelPath>>) -> Batch {
        let mut skip = self.current();
        skip.retain(|id| files.as_ref().is_none_or(|files| files.contains(&id.file())));
        Batch { tests: files.as_ref().map(ids), skip, confirms: false }
    }
}

fn ids(files: &BTreeSet<RelPath>) -> Vec<TestId> {
    files.iter().map(|file| TestId::new(file.as_str())).collect()
}

/// Whether a test file is `file` itself, or is named after it as `test_cart.py` and `CartTest.java` are.
fn is_named_for(test_file: &RelPath, file: &RelPath) -> bool {
    let subject = |file: &RelPath| {
        let stem = file.name().split('.').next().unwrap_or_default().to_lowercase();
        let stem = stem.trim_start_matches("test").trim_end_matches("tests").trim_end_matches("test");
        stem.trim_matches(['_', '-']).to_owned()
    };
    test_file == file || (subject(test_file) == subject(file) && !subject(file).is_empty())
}

#[cfg(test)]
mod tests {
    use super::super::map::Print;
    use super::*;

    /// Each test has a file of its own, and ran in the generation given.
    fn map(swept: u64, doubted: u64, tests: &[(&str, u64, f64, Status)]) -> Map {
        let mut map = Map { generation: 9, swept, doubted, changed: doubted, ..Map::default() };
        for &(name, ran, seconds, status) in tests {
            let id = TestId::new(&format!("{name}::t"));
            map.files.insert(id.file(), Print { stamp: None, content: 0, bytes: 0, parts: None });
            let test = Test {
                status,
                line: None,
                seconds,
                ran,
                files: vec![file_key(&id.file()), 1],
                parts: vec![1],
                cold_only: false,
                failed_warm: None,
                rerun: None,
                is_current: ran == map.generation,
                failure: None,
            };
            map.tests.insert(id, test);
        }
        map
    }

    fn shown(batch: Option<Batch>) -> String {
        batch.map_or("nothing".to_owned(), |batch| format!("{:?} but {:?}", batch.tests, batch.skip))
    }

    #[test]
    fn a_run_goes_on_where_the_last_one_stopped() {
        use Status::{Failed, Passed};
        for (map, urgent, rest) in [
            (map(0, 1, &[]), "nothing", "None but []"),
            (map(2, 1, &[("a", 2, 1.0, Passed)]), "nothing", "nothing"),
            (map(0, 1, &[("a", 2, 30.0, Passed)]), "nothing", r#"None but ["a"]"#),
            (map(0, 3, &[("a", 2, 30.0, Passed)]), "nothing", r#"None but ["a::t"]"#),
            (map(2, 3, &[("a", 2, 1.0, Failed), ("b", 2, 1.0, Passed)]), "nothing", "None but []"),
            (map(2, 3, &[("a", 2, 1.0, Failed), ("b", 2, 9.0, Passed)]), r#"Some(["a"]) but []"#, "None but []"),
            (map(2, 5, &[("a", 4, 30.0, Passed), ("b", 2, 30.0, Passed)]), "nothing", r#"Some(["b"]) but []"#),
        ] {
            assert_eq!((shown(map.urgent(None, &[])), shown(map.rest())), (urgent.to_owned(), rest.to_owned()));
        }
    }

    #[test]
    fn all_tests_run_in_one_piece_if_they_fit_and_else_go_on_where_they_stopped() {
        for (seconds, is_resumed, is_confirmed, want) in [
            (1.0, false, false, "None but []"),
            (1.0, true, false, r#"None but ["ran::t"]"#),
            (20.0, false, false, r#"None but ["ran::t"]"#),
            (1.0, false, true, "nothing"),
        ] {
            let tests = [("ran", 9, seconds, Status::Passed), ("spared", 2, seconds, Status::Passed)];
            let map = Map { is_confirmed, ..map(2, 1, &tests) };
            assert_eq!(shown(map.all(Duration::from_secs(30), is_resumed)), want);
        }
    }

    #[test]
    fn a_test_file_is_found_by_its_name() {
        for (test_file, file, want) in [
            ("tests/test_cart.py", "shop/cart.py", true),
            ("src/cart.test.ts", "src/cart.ts", true),
            ("src/test/java/CartTest.java", "src/main/java/Cart.java", true),
            ("tests/test_carts.py", "shop/cart.py", false),
            ("a/test.js", "b/test.js", false),
        ] {
            assert_eq!(is_named_for(&RelPath::new(test_file).unwrap(), &RelPath::new(file).unwrap()), want, "{file}");
        }
    }
}
