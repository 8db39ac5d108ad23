//! The symptoms that a job's log and its runs show.

use redgreen_core::{TestId, TestResult};
use redgreen_runners::Run;

use super::symptom::{self, Symptom};
use crate::project::Project;

/// How many failures of one run are read.
const MAX_FAILURES: usize = 50;

pub(crate) fn symptoms_in_log(project: &Project) -> Vec<Symptom> {
    project.job.log.iter().flat_map(|log| symptom::read(log.text(), project.mirror.files())).collect()
}

/// What keeps these tests from passing in a run, as far as rules know it.
pub(super) fn symptoms_in_run(project: &Project, run: &Run, tests: &[TestId]) -> Vec<Symptom> {
    let concerns_tests =
        |result: &&TestResult| tests.iter().any(|id| id.includes(&result.id) || result.id.includes(id));
    let mut all: Vec<Symptom> = Vec::new();
    for error in run.failures().filter(concerns_tests).take(MAX_FAILURES).filter_map(|result| result.error.as_ref()) {
        // An assertion may quote any error.
        if error.kind.contains("Assertion") {
            continue;
        }
        for mut symptom in symptom::read(&format!("{}: {}", error.kind, error.message), project.mirror.files()) {
            symptom.place = symptom.place.or(error.frames.last().map(|frame| frame.location()));
            if !all.iter().any(|known| known.is_same(&symptom)) {
                all.push(symptom);
            }
        }
    }
    all
}
