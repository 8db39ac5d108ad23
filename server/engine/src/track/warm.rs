//! A worker that outlives the job that started it, and how the user's files have moved on since.
//!
//! Invariant: the worker's own tree never changes. Every edit since its start is sent along with each trial.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, RelPath, SourceText, Splice, TestId, edits_between};
use redgreen_runners::{Change, Examined, Level, Role, Suite, Trial, Watch, Worker};
use redgreen_sandbox::Survey;
use redgreen_syntax::Source;

use super::map::Map;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::outline::{Outline, differing};
use crate::project::tree::{MAX_SOURCE_BYTES, Tree};
use crate::request::Job;

/// More edited files than this are a checkout or a formatter's work, and a new worker is the quicker.
const MAX_EDITED: usize = 12;

pub struct Warm {
    pub worker: Worker,
    pub suite: Arc<Suite>,
    pub used: Instant,
    runner: Option<usize>,
    tree: Tree,
    survey: Survey,
}

/// A file that may have changed since the worker started.
pub struct Edited {
    pub before: SourceText,
    pub now: SourceText,
    /// `None` in a language that redgreen does not read.
    pub source: Option<(Source, Outline)>,
}

/// How the user's files differ from the worker's.
pub struct Drift {
    /// Also those that were written and have their old text again.
    pub files: BTreeMap<RelPath, Edited>,
    changes: Vec<Change>,
    pub level: Level,
}

impl Warm {
    /// For the project of the first of `tests`, within the time that unasked work has.
    pub fn start(project: &Project, tests: &[TestId]) -> Result<Warm, EngineError> {
        let cancel = project.job.cancel.within(project.settings.proof_budget);
        let worker = project.suite.worker(&project.tree.patch, tests, &cancel)?;
        Ok(Warm {
            worker,
            suite: project.suite.clone(),
            used: Instant::now(),
            runner: tests.first().and_then(|test| project.suite.runner_of(test)),
            tree: project.tree.with(&Default::default()),
            survey: project.mirror.survey(),
        })
    }

    pub fn serves(&self, test: &TestId) -> bool {
        self.suite.runner_of(test) == self.runner
    }

    /// `None` if only a new worker can catch up: a file is new or gone, settings have changed, or too much has.
    pub fn drift(&self, job: &Job, now: &Survey, map: &Map) -> Option<Drift> {
        let written = now.files.keys().chain(self.survey.files.keys());
        let written = written.filter(|file| now.files.get(*file) != self.survey.files.get(*file));
        let files: BTreeSet<&RelPath> = written.chain(job.buffers.keys()).chain(self.tree.patch.paths()).collect();
        let mut drift = Drift { files: BTreeMap::new(), changes: Vec::new(), level: Level::Swap };
        for file in files {
            let is_inert = |survey| map.is_inert(file, survey, &self.suite);
            // An open file may lie among the dependencies, which no run takes from the editor.
            let is_tracked = now.files.contains_key(file) || map.files.contains_key(file) || !exists(job, file);
            if is_inert(now) || is_inert(&self.survey) || !is_tracked {
                continue;
            }
            let (before, now) = (SourceText::decode(&self.tree.read(file)?), text_now(job, file)?);
            let splice = Splice::of(&before, &edits_between(&before, &now));
            let is_known = map.files.get(file).is_some_and(|print| print.content == super::impact::content(&now));
            if splice.is_none() && is_known {
                continue;
            }
            let source = Source::parse(file.clone(), now.clone()).map(|source| {
                let outline = Outline::of(&source);
                (source, outline)
            });
            if let Some(splice) = splice {
                let role = self.suite.role(file);
                if role == Role::Settings || drift.changes.len() == MAX_EDITED {
                    return None;
                }
                let outlines = self.tree.source(file).map(|old| Outline::of(&old)).zip(source.as_ref());
                let parts = outlines.map(|(old, (_, new))| differing(&old.parts, &new.parts));
                // A swap leaves the other functions of a file at their old lines, and a test's lines are shown.
                let swaps = parts.is_some_and(|parts| parts.len() == 1 && !map.is_load_time(file, &parts));
                if !swaps || role == Role::Test {
                    drift.level = Level::Reload;
                }
                drift.changes.push(Change { file: file.clone(), splice });
            }
            drift.files.insert(file.clone(), Edited { before, now, source });
        }
        Some(drift)
    }

    /// After an error the worker is of no further use.
    pub fn run(
        &mut self,
        drift: &Drift,
        tests: &[TestId],
        limit: Duration,
        watch: &[Watch],
        cancel: &Cancel,
    ) -> Result<Examined, EngineError> {
        self.used = Instant::now();
        self.worker.process().freeze(false);
        let level = if watch.is_empty() || drift.changes.is_empty() { drift.level } else { Level::Reload };
        let trial = Trial { changes: &drift.changes, tests, level, timeout_ms: limit.as_millis() as u64, watch };
        Ok(self.worker.examine(&trial, cancel)?)
    }
}

fn exists(job: &Job, file: &RelPath) -> bool {
    file.under(&job.root).exists()
}

/// As the user sees it.
pub fn text_now(job: &Job, file: &RelPath) -> Option<SourceText> {
    if let Some(text) = job.buffers.get(file) {
        return Some(text.as_str().into());
    }
    Some(SourceText::decode(&redgreen_sandbox::read_plain(&file.under(&job.root), MAX_SOURCE_BYTES)?))
}
