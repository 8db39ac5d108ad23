//! Takes each target through its phases.
//!
//! Invariant: a phase's result is kept as soon as it is known, and holds for one target, binary and budget. So a
//! campaign resumes where it stopped, and the results of shards can be copied into one folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use redgreen_core::{CheckName, CheckResult, Report, Suspect, digest};

use crate::dialogue;
use crate::driver::Driver;
use crate::files::{self, json, load, save};
use crate::plant::plant;
use crate::record::{Attempt, Blocker, Record, Replay, name};
use crate::replay::replay;
use crate::score::score;
use crate::summary::Summary;
use crate::survivors;
use crate::target::{Bug, Fault, Target};
use crate::trees::{Revision, Trees};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Phase {
    /// Run the tests on both revisions
    Replay,
    /// Run `redgreen fix`, and answer its questions
    Fix,
    /// Judge the patch
    Score,
}

/// The lab's folder, which one process uses at a time.
pub struct WorkDir {
    pub dir: PathBuf,
    _lock: File,
}

impl WorkDir {
    pub fn open(dir: &Path) -> Result<WorkDir, String> {
        let unusable = |error: std::io::Error| format!("cannot use {} ({error}); give another --work", dir.display());
        fs::create_dir_all(dir.join("results")).map_err(unusable)?;
        let lock = File::create(dir.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|_| format!("another campaign uses {}; give another --work", dir.display()))?;
        Ok(WorkDir { dir: dir.canonicalize().map_err(unusable)?, _lock: lock })
    }

    pub fn clean(&self, targets: &[Target], results: bool) -> Result<(), String> {
        let mut paths: Vec<PathBuf> = targets.iter().map(|target| self.trees(target)).collect();
        paths.push(self.dir.join("cache"));
        if results {
            paths.extend(targets.iter().map(|target| self.result(target)));
        }
        for path in paths {
            files::remove(&path)
                .map_err(|error| format!("cannot remove {} ({error}); check its permissions", path.display()))?;
        }
        Ok(())
    }

    fn trees(&self, target: &Target) -> PathBuf {
        self.dir.join("trees").join(&target.project)
    }

    fn result(&self, target: &Target) -> PathBuf {
        self.dir.join("results").join(format!("{}.json", target.id))
    }
}

pub struct Campaign {
    pub targets: Vec<Target>,
    pub driver: Driver,
    pub work: WorkDir,
    /// Only `fix` and its answers are run.
    pub is_quick: bool,
}

impl Campaign {
    /// Returns whether every target is ready.
    pub fn prepare(&self) -> bool {
        let mut all_are_ready = true;
        for target in &self.targets {
            match self.trees(target) {
                Ok(_) => eprintln!("{}: ready", target.id),
                Err(blocker) => {
                    eprintln!("{}: {}", target.id, blocker.detail);
                    all_are_ready = false;
                }
            }
        }
        all_are_ready
    }

    pub fn run(&self, phases: &[Phase], time: Option<Duration>) -> Result<Summary, String> {
        let started = Instant::now();
        let mut records = Vec::new();
        let unwritable = |error| format!("cannot write below {} ({error}); free some space", self.work.dir.display());
        for target in &self.targets {
            let key = digest(format!("{} {} {:?}", json(target), self.driver.name, self.driver.budget));
            let known =
                load::<Record>(&self.work.result(target)).filter(|record| record.key == key).unwrap_or_default();
            let mut record =
                Record { id: target.id.clone(), class: target.class(), tags: target.tags.clone(), key, ..known };
            if time.is_none_or(|time| started.elapsed() < time) {
                record.obstacle = self.advance(target, phases, &mut record).err();
                save(&self.work.result(target), &json(&record)).map_err(unwritable)?;
                eprintln!("{}: {}", target.id, self.state_of(&record));
            }
            records.push(record);
        }
        let survivors: Vec<_> = records.iter().flat_map(survivors::of).collect();
        let summary = Summary::of(&self.driver, self.is_quick, records);
        for (file, text) in [
            ("latest.json", json(&summary)),
            ("latest.md", summary.markdown()),
            ("survivors.jsonl", survivors::to_text(&survivors)),
        ] {
            save(&self.work.dir.join(file), &text).map_err(unwritable)?;
        }
        Ok(summary)
    }

    fn state_of(&self, record: &Record) -> String {
        match record.last_round() {
            Some(round) if self.is_quick => name(round.outcome),
            _ => record.progress().0.map_or("nothing".to_owned(), name),
        }
    }

    fn advance(&self, target: &Target, phases: &[Phase], record: &mut Record) -> Result<(), Blocker> {
        if self.is_quick {
            if record.dialogue.is_none() {
                let (dialogue, _) = dialogue::run(&self.driver, &self.trees(target)?)?;
                record.dialogue = Some(dialogue);
            }
            return Ok(());
        }
        let wants = |phase| phases.is_empty() || phases.contains(&phase);
        let keep = |record: &Record| save(&self.work.result(target), &json(record));
        // The other phases build on its findings.
        if record.replay.is_none() {
            record.replay = Some(replay(&self.driver, target, &self.trees(target)?)?);
            keep(record)?;
        }
        let Some(replay) = record.replay.clone().filter(|replay| !replay.findings.is_empty()) else { return Ok(()) };
        if record.attempt.is_none() && wants(Phase::Fix) {
            let trees = self.trees(target)?;
            let (dialogue, report) = dialogue::run(&self.driver, &trees)?;
            record.dialogue = Some(dialogue);
            record.attempt = Some(attempt(report, &trees, &replay));
            keep(record)?;
        }
        if record.score.is_none()
            && wants(Phase::Score)
            && let Some(attempt) = &record.attempt
            && let Some(diff) = &attempt.patch
        {
            let trees = self.trees(target)?;
            record.score = Some(score(&self.driver, target, &trees, &replay, &attempt.targets, diff)?);
        }
        Ok(())
    }

    fn trees(&self, target: &Target) -> Result<Trees, Blocker> {
        let dir = self.work.trees(target);
        let fixed = Revision::prepare(target, &target.fixed, dir.join("fixed"))?;
        match &target.bug {
            Bug::Real(origin) => {
                let affected = Revision::prepare(target, origin, dir.join("affected"))?;
                Ok(Trees { affected, fixed, fault: target.fault.clone() })
            }
            Bug::Planted(defect, seed) => {
                let file = dir.join(format!("{}.json", digest(json(&(target, &dir)))));
                let trees = match load(&file) {
                    Some(trees) => trees,
                    None => plant(&self.driver, fixed, *defect, *seed)?,
                };
                save(&file, &json(&trees))?;
                Ok(trees)
            }
        }
    }
}

fn attempt(report: Report, trees: &Trees, replay: &Replay) -> Attempt {
    let fixes_all = replay.findings.iter().all(|finding| report.targets.contains(&finding.test));
    let needs_every_hunk =
        report.checks.iter().any(|check| check.name == CheckName::Minimal && check.result == CheckResult::Satisfied);
    Attempt {
        outcome: report.outcome,
        patch: report.patch.as_ref().map(|patch| patch.to_diff()),
        is_minimal: fixes_all && needs_every_hunk,
        rank: rank(&report, &trees.fault),
        stats: report.stats,
        targets: report.targets,
        reason: report.reason,
    }
}

/// The place of the first faulty function among the suspects, from 1. Each function counts once.
fn rank(report: &Report, faults: &[Fault]) -> Option<usize> {
    let mut seen = BTreeSet::new();
    for suspect in &report.suspects {
        seen.insert((&suspect.file, &suspect.function));
        if faults.iter().any(|fault| is_at(suspect, fault)) {
            return Some(seen.len());
        }
    }
    None
}

/// Names match with or without their class, and a function stands for those within it.
fn is_at(suspect: &Suspect, fault: &Fault) -> bool {
    let is_same_function = match (&suspect.function, &fault.function) {
        (Some(found), Some(faulty)) => {
            format!(".{found}.").contains(&format!(".{faulty}.")) || faulty.ends_with(&format!(".{found}"))
        }
        (found, faulty) => found == faulty,
    };
    suspect.file == fault.file && is_same_function
}
