//! Takes each target through its phases.
//!
//! Invariant: a phase's result is kept as soon as it is known, and holds for one target, binary and budget. So a
//! campaign resumes where it stopped, and the results of shards can be copied into one folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use redgreen_core::{CheckName, CheckResult, Report, Suspect, digest};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::driver::Driver;
use crate::manifest::{Bug, Fault, Target};
use crate::plant::plant;
use crate::record::{Attempt, Blocker, Record, name};
use crate::replay::replay;
use crate::score::score;
use crate::summary::Summary;
use crate::trees::{Revision, Trees};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Phase {
    /// Run the tests on both revisions
    Replay,
    /// Run `redgreen fix`
    Fix,
    /// Judge the patch
    Score,
}

/// The lab's folder, which one process uses at a time.
pub struct Work {
    pub dir: PathBuf,
    _lock: File,
}

impl Work {
    pub fn open(dir: &Path) -> Result<Work, String> {
        let unusable = |error: std::io::Error| format!("cannot use {} ({error}); give another --work", dir.display());
        fs::create_dir_all(dir.join("results")).map_err(unusable)?;
        let lock = File::create(dir.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|_| format!("another campaign uses {}; give another --work", dir.display()))?;
        Ok(Work { dir: dir.canonicalize().map_err(unusable)?, _lock: lock })
    }

    pub fn clean(&self, targets: &[Target], results: bool) -> Result<(), String> {
        let trees = targets.iter().map(|target| self.trees(target)).chain([self.dir.join("cache")]);
        for path in trees.chain(targets.iter().filter(|_| results).map(|it| self.result(it))).filter(|it| it.exists()) {
            let removed = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            removed.map_err(|error| format!("cannot remove {} ({error}); check its permissions", path.display()))?;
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
    pub work: Work,
}

impl Campaign {
    /// Returns whether every target is ready.
    pub fn prepare(&self) -> bool {
        let is_ready = |target: &&Target| {
            let blocker = self.trees(target).err();
            eprintln!("{}: {}", target.id, blocker.as_ref().map_or("ready", |blocker| &blocker.detail));
            blocker.is_none()
        };
        self.targets.iter().filter(is_ready).count() == self.targets.len()
    }

    pub fn run(&self, phases: &[Phase], time: Option<Duration>) -> Result<Summary, String> {
        let (started, mut records) = (Instant::now(), Vec::new());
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
                eprintln!("{}: {}", target.id, record.standing().0.map_or("nothing".to_owned(), name));
            }
            records.push(record);
        }
        let summary = Summary::of(&self.driver, records);
        for (file, text) in [("latest.json", json(&summary)), ("latest.md", summary.markdown())] {
            save(&self.work.dir.join(file), &text).map_err(unwritable)?;
        }
        Ok(summary)
    }

    fn advance(&self, target: &Target, phases: &[Phase], record: &mut Record) -> Result<(), Blocker> {
        let (driver, wants) = (&self.driver, |phase| phases.is_empty() || phases.contains(&phase));
        let keep = |record: &Record| save(&self.work.result(target), &json(record));
        // The other phases build on its findings.
        if record.replay.is_none() {
            record.replay = Some(replay(driver, target, &self.trees(target)?)?);
            keep(record)?;
        }
        let Some(replay) = record.replay.clone().filter(|replay| !replay.findings.is_empty()) else { return Ok(()) };
        if record.attempt.is_none() && wants(Phase::Fix) {
            let trees = self.trees(target)?;
            let report = driver.run(&trees.affected, &["fix"])?;
            let is_green = |test| report.targets.contains(test);
            let is_minimal = replay.findings.iter().all(|finding| is_green(&finding.test))
                && report.checks.iter().any(|it| it.name == CheckName::Minimal && it.result == CheckResult::Satisfied);
            record.attempt = Some(Attempt {
                outcome: report.outcome,
                patch: report.patch.as_ref().map(|patch| patch.to_diff()),
                is_minimal,
                rank: rank(&report, &trees.fault),
                stats: report.stats,
                targets: report.targets,
                reason: report.reason,
            });
            keep(record)?;
        }
        if let Some(attempt) = record.attempt.as_ref().filter(|_| record.score.is_none() && wants(Phase::Score)) {
            let score = |diff| score(driver, target, &self.trees(target)?, (&replay, &attempt.targets), diff);
            record.score = attempt.patch.as_deref().map(score).transpose()?;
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
                let trees = load(&file).map_or_else(|| plant(&self.driver, fixed, *defect, *seed), Ok)?;
                Ok(save(&file, &json(&trees)).map(|()| trees)?)
            }
        }
    }
}

/// Each function counts once. Names match with or without their class, and a function stands for those within it.
fn rank(report: &Report, faults: &[Fault]) -> Option<usize> {
    let mut places: Vec<&Suspect> = Vec::new();
    for suspect in &report.suspects {
        let is_listed = places.iter().any(|it| (&it.file, &it.function) == (&suspect.file, &suspect.function));
        places.extend((!is_listed).then_some(suspect));
    }
    let holds = |outer: &str, inner: &str| format!(".{inner}.").contains(&format!(".{outer}."));
    let is_it = |suspect: &Suspect, fault: &Fault| match (&suspect.function, &fault.function) {
        (Some(found), Some(faulty)) => holds(faulty, found) || faulty.ends_with(&format!(".{found}")),
        (found, faulty) => found == faulty,
    };
    places.iter().position(|it| faults.iter().any(|fault| it.file == fault.file && is_it(it, fault))).map(|at| at + 1)
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

fn load<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// Whole or not at all.
fn save(file: &Path, text: &str) -> std::io::Result<()> {
    let partial = file.with_extension("partial");
    fs::write(&partial, text).and_then(|()| fs::rename(partial, file))
}
