//! A closer look at a statement whose likely edits have all missed: what sets the failing run's values apart from those
//! of passing tests, and which number it should have given.

use redgreen_core::{TestError, TestResult, Visit};
use redgreen_runners::{TrialOutcome, Watch};

use super::hunt::Opened;
use super::steps::{Steps, watch_at};
use crate::error::EngineError;
use crate::locate::Site;
use crate::trial::{TrialMode, patience};

const PASSING_TESTS: usize = 8;
/// How many fields of the objects at hand are recorded.
const FIELDS: usize = 40;
/// Tried as a statement's result, after the number that the test expects.
const SMALL: [&str; 6] = ["0", "1", "2", "3", "4", "5"];

impl Steps<'_, '_> {
    pub fn deepen(&mut self, hunt: usize, index: usize) -> Result<(), EngineError> {
        let (site, opened) = self.with(hunt, |hunt| (hunt.group.sites[index].clone(), hunt.opened.remove(&index)));
        let (Some(Opened { visits, speed }), Some((first, calibration))) = (opened, self.calibration(hunt)) else {
            return Ok(());
        };
        let watch = [with_fields(watch_at(&site.source, site.line()), &visits)];
        let shared = self.shared;
        let reaching: Vec<&TestResult> = shared.passing.iter().copied().filter(|test| site.reaches(test)).collect();
        // Neighbours in the list are often cases of one test.
        let spread = reaching.iter().step_by(reaching.len().div_ceil(PASSING_TESTS).max(1));
        let mut record = |test: &TestResult| {
            let tests = std::slice::from_ref(&test.id);
            self.attempt(None, tests, calibration.speed, patience(test), &watch).map(|reply| reply.visits)
        };
        let passing = spread.map(|test| record(test)).collect::<Result<Vec<_>, _>>()?.concat();
        let visits = if passing.is_empty() { visits } else { record(first)? };
        let wanted = self.wanted(&site, first, speed, &visits)?;
        if !passing.is_empty() || wanted.is_some() {
            self.propose(hunt, index, &visits, speed, (&passing, wanted));
        }
        Ok(())
    }

    /// A number that turns the test green in the place of the statement's arithmetic.
    fn wanted(
        &mut self,
        site: &Site,
        test: &TestResult,
        speed: TrialMode,
        visits: &[Visit],
    ) -> Result<Option<f64>, EngineError> {
        let expected = test.error.as_ref().and_then(|error| error.expected.as_deref());
        // One number cannot serve several visits.
        for text in expected.into_iter().chain(SMALL).filter(|_| visits.len() == 1 && speed < TrialMode::RELOAD) {
            let edit = redgreen_repair::with_result(&site.source, site.line(), text);
            let (Some(edit), Ok(number)) = (edit, text.parse::<f64>()) else { continue };
            let reply =
                self.attempt(Some((site, &[edit])), std::slice::from_ref(&test.id), speed, patience(test), &[])?;
            match reply.outcome {
                TrialOutcome::Passed => return Ok(Some(number)),
                _ if reply.kind.as_deref() == Some(TestError::TIMEOUT) => break,
                _ => {}
            }
        }
        Ok(None)
    }
}

fn with_fields(mut watch: Watch, visits: &[Visit]) -> Watch {
    let objects = visits.last().into_iter().flat_map(|visit| &visit.values).filter(|it| !it.name.contains('.'));
    let objects = objects.filter(|it| !it.text.starts_with(['\'', '"', '[', '(']) && it.text.parse::<f64>().is_err());
    let fields = objects.flat_map(|object| object.fields.iter().map(move |field| format!("{}.{field}", object.name)));
    // Two underscores mark what is private to a class.
    let new: Vec<String> =
        fields.filter(|path| !watch.names.contains(path) && !path.contains("__")).take(FIELDS).collect();
    watch.names.extend(new);
    watch
}
