//! How the user's files have moved on since a waiting worker was started. Every such edit goes along with each trial.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Cancel, RelPath, SourceText, Splice, TestId, edits_between};
use redgreen_runners::{Change, Examined, Level, Role, Trial, Watch};
use redgreen_sandbox::Survey;
use redgreen_syntax::Source;
use tracing::debug;

use super::changes::{content_hash, is_editor_litter};
use super::map::CoverageMap;
use crate::error::EngineError;
use crate::project::outline::{Outline, differing};
use crate::project::tree::MAX_SOURCE_BYTES;
use crate::request::Job;
use crate::trial::{WarmWorker, limits};

/// More edited files than this are a checkout or a formatter's work, and a new worker is the quicker.
const MAX_EDITED: usize = 12;

/// A file that may have changed since the worker started.
pub struct EditedFile {
    pub before: SourceText,
    pub now: SourceText,
    /// `None` in a language that redgreen does not read.
    pub source: Option<(Source, Outline)>,
}

/// How the user's files differ from the worker's.
pub struct PendingEdits {
    /// Also those that were written and have their old text again.
    pub files: BTreeMap<RelPath, EditedFile>,
    changes: Vec<Change>,
    pub level: Level,
    /// A file has changed that no test is known to use, and the worker still has it as it was.
    pub leaves_out_change: bool,
}

impl PendingEdits {
    /// For a trial of the worker's own files.
    pub fn none(level: Level) -> PendingEdits {
        PendingEdits { files: BTreeMap::new(), changes: Vec::new(), level, leaves_out_change: false }
    }

    /// `None` if only a new worker can catch up: a file is new or gone, settings have changed, or too much has.
    pub fn of(worker: &WarmWorker, job: &Job, now: &Survey, map: &CoverageMap) -> Option<PendingEdits> {
        let written = now.files.keys().chain(worker.survey.files.keys());
        let written = written.filter(|file| now.files.get(*file) != worker.survey.files.get(*file));
        let files: BTreeSet<&RelPath> = written.chain(job.buffers.keys()).chain(worker.tree.patch.paths()).collect();
        let mut edits = PendingEdits::none(Level::Swap);
        edits.leaves_out_change = now.links != worker.survey.links || now.programs != worker.survey.programs;
        for file in files {
            let is_unused = |survey| map.is_unused(file, survey, &worker.suite);
            // An open file may lie among the dependencies, which no run takes from the editor.
            let is_tracked = now.files.contains_key(file) || map.files.contains_key(file) || !exists(job, file);
            if !is_tracked || is_unused(now) || is_unused(&worker.survey) {
                edits.leaves_out_change |=
                    !is_editor_litter(file) && now.files.get(file) != worker.survey.files.get(file);
                continue;
            }
            if edits.add(worker, job, file, map).is_none() {
                debug!(%file, "a waiting worker cannot follow this change");
                return None;
            }
        }
        Some(edits)
    }

    /// `None` if the worker cannot follow.
    fn add(&mut self, worker: &WarmWorker, job: &Job, file: &RelPath, map: &CoverageMap) -> Option<()> {
        let now = text_now(job, file)?;
        let before = SourceText::decode(&worker.tree.read(file)?);
        let splice = Splice::of(&before, &edits_between(&before, &now));
        let is_known = map.files.get(file).is_some_and(|known| known.content == content_hash(&now));
        if splice.is_none() && is_known {
            return Some(());
        }
        let source = Source::parse(file.clone(), now.clone()).map(|source| {
            let outline = Outline::of(&source);
            (source, outline)
        });
        if let Some(splice) = splice {
            let role = worker.suite.role(file);
            if role == Role::Settings || self.changes.len() == MAX_EDITED {
                return None;
            }
            // A swap leaves the other functions of a file at their old lines, and a test's lines are shown.
            let mut can_swap = false;
            if let (Some(old), Some((_, new))) = (worker.tree.source(file), &source) {
                let parts = differing(&Outline::of(&old).parts, &new.parts);
                can_swap = parts.len() == 1 && !map.is_load_time(file, &parts);
            }
            if !can_swap || role == Role::Test {
                self.level = Level::Reload;
            }
            self.changes.push(Change { file: file.clone(), splice });
        }
        self.files.insert(file.clone(), EditedFile { before, now, source });
        Some(())
    }

    /// Runs tests on the files as they are now. `seconds` is what the slowest of them took cold. After an error the
    /// worker is of no further use.
    pub fn run(
        &self,
        worker: &mut WarmWorker,
        tests: &[TestId],
        seconds: f64,
        watch: &[Watch],
        cancel: &Cancel,
    ) -> Result<Examined, EngineError> {
        let level = if watch.is_empty() || self.changes.is_empty() { self.level } else { Level::Reload };
        let timeout_ms = limits::timeout(limits::AMPLE, seconds).as_millis() as u64;
        worker.wake_and_examine(&Trial { changes: &self.changes, tests, level, timeout_ms, watch }, cancel)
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
