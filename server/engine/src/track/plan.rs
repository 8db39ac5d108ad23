//! Decides which tests the next cold run takes.
//!
//! Invariant: this module runs nothing, and only orders the work. What a run leaves out stays due.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use redgreen_core::{RelPath, Status, TestId};

use super::map::{CoverageMap, MappedTest, seconds};
use crate::project::outline::{Key, file_key};

/// Tests that take no longer than this together are not worth a second start of their runner.
const ONE_RUN_SECONDS: f64 = 4.0;
/// The same, for a suite that has never run.
const ONE_RUN_FILES: usize = 12;
/// Leaving out tests that take no longer than this gains less than running them afterwards costs.
const NEGLIGIBLE_SECONDS: f64 = 0.5;
/// Past this, a background search starts from the tests around the failures and not from the whole suite.
const WHOLE_SECONDS: f64 = 20.0;
/// What the tests around the failures may take.
const AROUND_SECONDS: f64 = 5.0;

/// The cold runs that follow a change, in their order. A step that has nothing to run gives way to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    /// In a long suite, the tests that the user is waiting for.
    #[default]
    Urgent,
    /// All that the map has as due.
    Due,
    /// Every test. `slice` counts the runs of this step that the time limit has cut short.
    All { slice: u32 },
}

/// Which tests a run is to take.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    pub step: Step,
    /// The file that the user is in.
    pub near: Option<RelPath>,
    /// All are due, as anything may have changed unseen: a dependency, a tool or the date.
    pub afresh: bool,
    /// The failing tests are due even if no file has changed, as the user may have mended something else.
    pub failing_too: bool,
}

impl From<Step> for Focus {
    fn from(step: Step) -> Focus {
        Focus { step, ..Focus::default() }
    }
}

impl Focus {
    fn slice(&self) -> u32 {
        match self.step {
            Step::All { slice } => slice,
            Step::Urgent | Step::Due => 0,
        }
    }

    /// Each slice gets twice the time of the last, so that a slow build or test cannot keep the suite from its end.
    pub(super) fn time_limit(&self, first: Duration) -> Duration {
        first.saturating_mul(2_u32.saturating_pow(self.slice()))
    }
}

pub(super) struct Batch {
    /// `None` for all.
    pub tests: Option<Vec<TestId>>,
    pub skip: Vec<TestId>,
    /// Once this has reached its end, every test has run since the last change.
    pub confirms: bool,
    /// Which tests these are, for the log.
    pub reason: &'static str,
}

/// What a step runs; `None` if every test has run since the last change. `budget` is the time limit of a first slice.
pub(super) fn next_batch(
    map: &CoverageMap,
    focus: &Focus,
    budget: Duration,
    is_test_file: &dyn Fn(&RelPath) -> bool,
) -> Option<Batch> {
    if focus.step == Step::Urgent {
        let test_files: Vec<&RelPath> = map.files.keys().filter(|file| is_test_file(file)).collect();
        if let Some(batch) = urgent(map, focus.near.as_ref(), &test_files) {
            return Some(batch);
        }
    }
    let takes_all = match focus.step {
        Step::All { .. } => true,
        Step::Urgent | Step::Due => !map.is_confirmed && is_nearly_all_due(map),
    };
    if !takes_all && let Some(batch) = due(map) {
        return Some(batch);
    }
    all(map, focus.time_limit(budget), focus.slice() > 0)
}

impl CoverageMap {
    /// Whether the whole suite takes little longer than its runner's start.
    pub fn is_quick(&self) -> bool {
        self.fully_run > 0 && seconds(self.tests.iter()) <= ONE_RUN_SECONDS
    }
}

/// The due tests that the user is waiting for: those that fail, that ran changed code, or that are `near`.
/// `None` if all that are due may as well run together.
fn urgent(map: &CoverageMap, near: Option<&RelPath>, test_files: &[&RelPath]) -> Option<Batch> {
    let is_long = if map.fully_run == 0 {
        map.tests.values().any(|test| test.ran > 0) || test_files.len() > ONE_RUN_FILES
    } else {
        seconds(map.due()) > ONE_RUN_SECONDS
    };
    if !is_long {
        return None;
    }
    let near_key = near.map(file_key);
    let is_urgent = |test: &MappedTest| {
        test.status == Status::Failed
            || test.failed_warm.is_some()
            || map.ran_changed_code(test)
            || near_key.is_some_and(|key| test.files.contains(&key))
    };
    let mut files: BTreeSet<RelPath> = map.due().filter(|(_, test)| is_urgent(test)).map(|(id, _)| id.file()).collect();
    if let Some(near) = near {
        for &file in test_files {
            if is_named_for(file, near) && map.needs_full_run() && !map.has_tests_in(file) {
                files.insert(file.clone());
            }
        }
    }
    files.retain(|file| map.files.contains_key(file));
    let leaves_some = map.fully_run == 0 || map.due().any(|(id, _)| !files.contains(&id.file()));
    if files.is_empty() || !leaves_some {
        return None;
    }
    Some(due_in(map, &files, "the tests that fail, that ran the changed code, or that are near the user"))
}

/// All that is due; `None` if nothing is.
fn due(map: &CoverageMap) -> Option<Batch> {
    if !map.needs_full_run() {
        let files: BTreeSet<RelPath> = map.due().map(|(id, _)| id.file()).collect();
        if files.is_empty() {
            return None;
        }
        return Some(due_in(map, &files, "the tests that the changes may affect"));
    }
    // A suite that outlasts each run would otherwise start over at every change, and never show its last tests.
    let mut skip = map.not_due();
    if map.fully_run == 0 {
        let seen = map.due().filter(|(id, test)| id.name().is_some() && test.ran > 0);
        skip.extend(seen.map(|(id, _)| id.clone()));
    } else if let Some(files) = longest_due_files(map) {
        return Some(due_in(map, &files, "the tests of a long suite that have been due longest"));
    }
    Some(Batch { tests: None, skip, confirms: false, reason: "all due tests, and any that the map does not know" })
}

/// If the due tests take long and have not all run equally long ago, the files of those that ran longest ago.
fn longest_due_files(map: &CoverageMap) -> Option<BTreeSet<RelPath>> {
    let oldest = map.due().map(|(_, test)| test.ran).min()?;
    if seconds(map.due()) <= WHOLE_SECONDS || map.due().all(|(_, test)| test.ran == oldest) {
        return None;
    }
    let mut files: BTreeSet<RelPath> =
        map.due().filter(|(_, test)| test.ran == oldest).map(|(id, _)| id.file()).collect();
    files.retain(|file| map.files.contains_key(file));
    if files.is_empty() { None } else { Some(files) }
}

/// By file, as the user may have added or renamed a test.
fn due_in(map: &CoverageMap, files: &BTreeSet<RelPath>, reason: &'static str) -> Batch {
    let mut skip = map.not_due();
    skip.retain(|id| files.contains(&id.file()));
    Batch { tests: Some(ids(files)), skip, confirms: false, reason }
}

/// Whether all tests may as well run with those that are due.
fn is_nearly_all_due(map: &CoverageMap) -> bool {
    map.is_quick() && seconds(map.tests.iter().filter(|(_, test)| !map.is_due(test))) <= NEGLIGIBLE_SECONDS
}

/// What is left to run after a change, whatever is due; `None` if nothing is.
///
/// A suite that fits into `limit` runs in one piece, as it would in a terminal. A longer one goes on where it stopped.
fn all(map: &CoverageMap, limit: Duration, is_resumed: bool) -> Option<Batch> {
    if map.is_confirmed {
        return None;
    }
    if !is_resumed && seconds(map.tests.iter()) < limit.as_secs_f64() {
        return Some(Batch { tests: None, skip: Vec::new(), confirms: true, reason: "the whole suite" });
    }
    // By name, as a file may hold tests that no run has reached yet.
    let done = map.tests.iter().filter(|(id, test)| test.is_current && id.name().is_some());
    let skip = done.map(|(id, _)| id.clone()).collect();
    Some(Batch { tests: None, skip, confirms: true, reason: "the tests that have not run since the last change" })
}

/// For a long suite, the files of the failing tests and of those that share most code with them.
pub(super) fn around_failures(map: &CoverageMap) -> Option<Vec<TestId>> {
    let failing: Vec<_> = map.tests.iter().filter(|(_, test)| test.status == Status::Failed).collect();
    let mut files: BTreeSet<RelPath> = failing.iter().map(|(id, _)| id.file()).collect();
    let is_long = map.fully_run == 0 || seconds(map.tests.iter()) > WHOLE_SECONDS;
    if !is_long || files.is_empty() || files.iter().any(|file| !map.files.contains_key(file)) {
        return None;
    }
    let parts: BTreeSet<Key> = failing.iter().flat_map(|(_, test)| test.parts.iter().copied()).collect();
    let mut shared: BTreeMap<RelPath, usize> = BTreeMap::new();
    for (id, test) in &map.tests {
        let most = shared.entry(id.file()).or_default();
        *most = test.parts.iter().filter(|part| parts.contains(part)).count().max(*most);
    }
    let mut others: Vec<_> = shared.into_iter().filter(|(file, most)| *most > 0 && !files.contains(file)).collect();
    others.sort_by_key(|(_, most)| std::cmp::Reverse(*most));
    let mut spent = 0.0;
    for (file, _) in others {
        let cost = seconds(map.tests_in(&file));
        if spent + cost <= AROUND_SECONDS {
            spent += cost;
            files.insert(file);
        }
    }
    Some(ids(&files))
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
    use super::super::map::FileState;
    use super::*;

    /// Each test has a file of its own, and ran in the generation given.
    fn map(fully_run: u64, invalidated: u64, tests: &[(&str, u64, f64, Status)]) -> CoverageMap {
        let mut map =
            CoverageMap { generation: 9, fully_run, invalidated, changed: invalidated, ..CoverageMap::default() };
        for &(name, ran, seconds, status) in tests {
            let id = TestId::new(&format!("{name}::t"));
            map.files.insert(id.file(), FileState { stamp: None, content: 0, bytes: 0, parts: None });
            let test = MappedTest {
                status,
                line: None,
                seconds,
                ran,
                files: vec![file_key(&id.file()), 1],
                parts: vec![1],
                cold_only: false,
                failed_warm: None,
                rerun: None,
                debug: None,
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
    fn a_step_that_has_nothing_to_run_gives_way_to_the_next() {
        use Status::{Failed, Passed};
        // The last change is that of generation 5, so a failing test is due, and a passing one only if all are.
        let changed = |invalidated, seconds| {
            let tests = [("a", 2, 1.0, Failed), ("b", 2, seconds, Passed)];
            CoverageMap { changed: 5, ..map(2, invalidated, &tests) }
        };
        let none_due = || map(2, 1, &[("a", 2, 9.0, Passed)]);
        let only_a = r#"Some(["a"]) but []"#;
        for (situation, map, step, want, confirms) in [
            ("all of a long suite is due", changed(5, 9.0), Step::Urgent, only_a, false),
            ("after its urgent tests", changed(5, 9.0), Step::Due, "None but []", false),
            ("one test of a long suite is due", changed(1, 9.0), Step::Urgent, only_a, false),
            ("leaving out the others gains little", changed(1, 0.1), Step::Urgent, "None but []", true),
            ("the last step", changed(1, 9.0), Step::All { slice: 0 }, "None but []", true),
            ("no test is due", none_due(), Step::Urgent, "None but []", true),
            ("all have run", CoverageMap { is_confirmed: true, ..none_due() }, Step::Urgent, "nothing", false),
        ] {
            let batch = next_batch(&map, &step.into(), Duration::from_secs(30), &|_| true);
            assert_eq!(batch.as_ref().is_some_and(|batch| batch.confirms), confirms, "{situation}");
            assert_eq!(shown(batch), want, "{situation}");
        }
    }

    #[test]
    fn a_run_goes_on_where_the_last_one_stopped() {
        use Status::{Failed, Passed};
        for (map, want_urgent, want_due) in [
            (map(0, 1, &[]), "nothing", "None but []"),
            (map(2, 1, &[("a", 2, 1.0, Passed)]), "nothing", "nothing"),
            (map(0, 1, &[("a", 2, 30.0, Passed)]), "nothing", r#"None but ["a"]"#),
            (map(0, 3, &[("a", 2, 30.0, Passed)]), "nothing", r#"None but ["a::t"]"#),
            (map(2, 3, &[("a", 2, 1.0, Failed), ("b", 2, 1.0, Passed)]), "nothing", "None but []"),
            (map(2, 3, &[("a", 2, 1.0, Failed), ("b", 2, 9.0, Passed)]), r#"Some(["a"]) but []"#, "None but []"),
            (map(2, 5, &[("a", 4, 30.0, Passed), ("b", 2, 30.0, Passed)]), "nothing", r#"Some(["b"]) but []"#),
        ] {
            assert_eq!(shown(urgent(&map, None, &[])), want_urgent);
            assert_eq!(shown(due(&map)), want_due);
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
            let tests = [("ran", 9, seconds, Status::Passed), ("waiting", 2, seconds, Status::Passed)];
            let map = CoverageMap { is_confirmed, ..map(2, 1, &tests) };
            assert_eq!(shown(all(&map, Duration::from_secs(30), is_resumed)), want);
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
