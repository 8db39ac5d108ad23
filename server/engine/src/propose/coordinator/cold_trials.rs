//! Cold runs of some tests with a patch, for proposers whose patches no worker can try. None is made twice.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::{Patch, Stats, TestId, digest};
use redgreen_runners::{Run, RunRequest};

use super::FixCoordinator;
use crate::error::EngineError;

/// By a digest of what was asked.
pub(super) type ColdTrials = HashMap<String, Arc<Run>>;

impl FixCoordinator<'_> {
    pub fn trial(&self, patch: &Patch, tests: &[TestId]) -> Result<Arc<Run>, EngineError> {
        let (run, _is_new) = self.trial_within(patch, tests, None)?;
        Ok(run)
    }

    /// With a limit for each test. Also says whether a run was made.
    pub fn trial_within(
        &self,
        patch: &Patch,
        tests: &[TestId],
        test_timeout: Option<Duration>,
    ) -> Result<(Arc<Run>, bool), EngineError> {
        let files: Vec<_> = patch.files().map(|(file, change)| (file, change.after.as_ref().map(digest))).collect();
        let key = digest(format!("{files:?} {tests:?} {test_timeout:?}"));
        if let Some(run) = self.cold_trials.lock().get(&key) {
            return Ok((run.clone(), false));
        }
        let project = self.project;
        let started = Instant::now();
        let request = RunRequest { test_timeout, ..project.request(&project.tree.with(patch), tests) };
        let run = Arc::new(project.run(&request)?);
        self.add_trials(Stats { trials: 1, trial_seconds: started.elapsed().as_secs_f64(), ..Stats::default() });
        self.cold_trials.lock().insert(key, run.clone());
        Ok((run, true))
    }

    /// What the quickest cold run so far took.
    pub fn trial_seconds(&self) -> f64 {
        self.cold_trials.lock().values().map(|run| run.seconds).fold(self.baseline.seconds, f64::min)
    }
}
