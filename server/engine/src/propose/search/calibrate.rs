//! Finds the fastest way of trying a change that can be believed.
//!
//! A warm miss must be trustworthy, or a correct fix vanishes unseen. So a worker is believed only while the unpatched
//! code fails on it as it did in the cold run, and a swap only if a change that always throws is noticed.

use std::sync::Arc;

use redgreen_core::{TestError, TestResult};

use super::group::{Calibration, Trust};
use super::searcher::Searcher;
use super::steadiness::Steadiness;
use crate::error::EngineError;
use crate::locate::Site;
use crate::trial::{TrialMode, fails_like, limits};

impl Searcher<'_, '_> {
    pub fn calibrate(&mut self, group: usize, fastest: TrialMode) -> Result<(), EngineError> {
        let first = self.first_failure(group);
        let hangs = first.kind() == TestError::TIMEOUT;
        let limit = if hangs { limits::BRIEF } else { limits::ample([first]) };
        let mut steadiness = Steadiness::default();
        for mode in std::iter::successors(Some(fastest), |mode| mode.slower()) {
            // State that a test leaves behind shows only when it runs again.
            let least_runs = if mode == TrialMode::SWAP { 2 } else { 1 };
            let run = || self.run_unpatched(first, mode, limit, &[]);
            if let Some((unpatched, took)) = steadiness.measure(least_runs, |reply| fails_like(reply, first), run)? {
                let timeout = limits::timeout(limits::TIGHT, if hangs { 0.0 } else { took.as_secs_f64() });
                tracing::debug!(?mode, ?took, "the failure repeats in trials");
                self.group(group).trust = Trust::Calibrated(Arc::new(Calibration { mode, unpatched, timeout }));
                return Ok(());
            }
        }
        tracing::info!(file = %first.id.file(), "a test does not fail alone as it did in the suite, and is set aside");
        self.group(group).set_first_aside();
        Ok(())
    }

    /// Runs the unpatched code again. If it no longer fails as it did, the misses since the last time are tried again,
    /// more slowly.
    pub fn confirm_misses(&mut self, group: usize) -> Result<(), EngineError> {
        let misses = std::mem::take(&mut self.unconfirmed_misses[group]);
        let Some((first, calibration)) = self.calibration(group) else { return Ok(()) };
        let mut timeout = calibration.timeout;
        if first.kind() != TestError::TIMEOUT {
            timeout = timeout.max(limits::AMPLE);
        }
        let reply = self.run_unpatched(first, calibration.mode, timeout, &[])?;
        if fails_like(&reply, first) {
            return Ok(());
        }
        let Some(slower) = calibration.mode.slower() else { return Ok(()) };
        tracing::debug!(misses = misses.len(), ?slower, "a worker has gone astray, so its misses are tried again");
        self.runner.restart();
        self.calibrate(group, slower)?;
        let mut search = self.group(group);
        for (index, queued) in misses {
            search.requeue(index, queued);
        }
        Ok(())
    }

    /// Whether the test notices a swap of the function around a site.
    pub fn is_swappable(
        &mut self,
        group: usize,
        site: &Site,
        first: &TestResult,
        calibration: &Calibration,
    ) -> Result<bool, EngineError> {
        let key = (site.file().clone(), site.function.as_ref().map_or(0, |function| *function.lines.start()));
        if let Some(&known) = self.group(group).swappable.get(&key) {
            return Ok(known);
        }
        if calibration.mode >= TrialMode::RELOAD {
            return Ok(true);
        }
        let function = site.source.function_node_at(site.line());
        let Some(edit) = function.and_then(|(_, node)| redgreen_repair::throwing_edit(node)) else { return Ok(true) };
        let tests = std::slice::from_ref(&first.id);
        let reply = self.try_edits(site, &[edit], tests, calibration.mode, calibration.timeout)?;
        let is_noticed = reply != calibration.unpatched;
        self.group(group).swappable.insert(key, is_noticed);
        Ok(is_noticed)
    }
}
