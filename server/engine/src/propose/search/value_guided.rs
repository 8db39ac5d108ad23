//! A closer look at a statement whose likely edits have all missed: what sets the failing run's values apart from those
//! of passing tests, and which number it should have given.

use redgreen_core::{TestError, TestResult, Visit};
use redgreen_runners::{TrialOutcome, Watch};

use super::group::Opened;
use super::open::{Values, watch_at};
use super::searcher::Searcher;
use crate::error::EngineError;
use crate::locate::Site;
use crate::trial::{TrialMode, limits};

const PASSING_TESTS: usize = 8;
/// How many fields of the objects at hand are recorded.
const FIELDS: usize = 40;
/// Tried as a statement's result, after the number that the test expects.
const SMALL_NUMBERS: [&str; 6] = ["0", "1", "2", "3", "4", "5"];

impl Searcher<'_, '_> {
    pub fn look_closer(&mut self, group: usize, index: usize) -> Result<(), EngineError> {
        let site = self.site(group, index);
        let opened = self.group(group).opened.remove(&index);
        let Some(Opened { mut visits, mode }) = opened else { return Ok(()) };
        let Some((first, calibration)) = self.calibration(group) else { return Ok(()) };
        let watch = [with_fields(watch_at(&site.source, site.line()), &visits)];
        let reaching: Vec<&TestResult> =
            self.shared.passing.iter().copied().filter(|test| site.reaches(test)).collect();
        // Neighbours in the list are often cases of one test.
        let step = reaching.len().div_ceil(PASSING_TESTS).max(1);
        let mut passing = Vec::new();
        for test in reaching.into_iter().step_by(step) {
            passing.extend(self.run_unpatched(test, calibration.mode, limits::ample([test]), &watch)?.visits);
        }
        if !passing.is_empty() {
            visits = self.run_unpatched(first, calibration.mode, limits::ample([first]), &watch)?.visits;
        }
        // One number cannot serve several visits.
        let mut wanted = None;
        if visits.len() == 1 && mode < TrialMode::RELOAD {
            wanted = self.wanted_number(&site, first, mode)?;
        }
        if !passing.is_empty() || wanted.is_some() {
            self.enqueue_candidates(group, index, mode, Values { failing: &visits, passing: &passing, wanted });
        }
        Ok(())
    }

    /// A number that turns the test green in the place of the statement's arithmetic.
    fn wanted_number(&mut self, site: &Site, test: &TestResult, mode: TrialMode) -> Result<Option<f64>, EngineError> {
        let expected = test.error.as_ref().and_then(|error| error.expected.as_deref());
        for text in expected.into_iter().chain(SMALL_NUMBERS) {
            let Ok(number) = text.parse::<f64>() else { continue };
            let Some(edit) = redgreen_repair::with_result(&site.source, site.line(), text) else { continue };
            let reply = self.try_edits(site, &[edit], std::slice::from_ref(&test.id), mode, limits::ample([test]))?;
            if reply.outcome == TrialOutcome::Passed {
                return Ok(Some(number));
            }
            if reply.kind.as_deref() == Some(TestError::TIMEOUT) {
                break;
            }
        }
        Ok(None)
    }
}

/// Also asks for the fields of the objects that the last visit has shown.
fn with_fields(mut watch: Watch, visits: &[Visit]) -> Watch {
    let Some(last) = visits.last() else { return watch };
    let mut paths = Vec::new();
    for value in &last.values {
        let is_literal = value.text.starts_with(['\'', '"', '[', '(']) || value.text.parse::<f64>().is_ok();
        if !value.name.contains('.') && !is_literal {
            paths.extend(value.fields.iter().map(|field| format!("{}.{field}", value.name)));
        }
    }
    // Two underscores mark what is private to a class.
    paths.retain(|path| !watch.names.contains(path) && !path.contains("__"));
    paths.truncate(FIELDS);
    watch.names.extend(paths);
    watch
}
