//! Past runs: each job's report and timed events.

use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use redgreen_core::{Mask, Outcome, Report, TimedEvent};
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;

use super::Store;
use super::rows::{from_json, key, patch_bytes, patch_of, put_patch, to_json, trim};
use crate::error::EngineError;

/// For each workspace. Background runs are counted apart, so that saving a file pushes no other run out.
const KEPT: i64 = 50;
const KEPT_BACKGROUND: i64 = 10;
const ALL_RUNS_BYTES: i64 = 128 << 20;
const SUMMARY: &str = "id, root, at, command, unasked, outcome, reason";

#[derive(Clone, Debug, Serialize)]
pub struct RunSummary {
    pub id: i64,
    #[serde(skip)]
    pub root: PathBuf,
    /// When it ended, in Unix seconds.
    pub at: i64,
    /// `test`, `explain`, `fix`, `repro` or `verify`.
    pub command: String,
    /// The editor started it by itself.
    #[serde(rename = "unasked")]
    pub background: bool,
    pub outcome: Outcome,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct PastRun {
    pub summary: RunSummary,
    pub report: Report,
    pub events: Vec<TimedEvent>,
}

/// A run that has ended. It is masked as it is stored.
pub(crate) struct NewRun<'a> {
    pub root: &'a Path,
    pub command: &'a str,
    pub background: bool,
    pub report: &'a Report,
    pub events: &'a [TimedEvent],
    pub mask: &'a Mask,
}

impl Store {
    /// The runs of a workspace, or of all, the latest first.
    pub fn runs(&self, root: Option<&Path>) -> Result<Vec<RunSummary>, EngineError> {
        let query = format!("SELECT {SUMMARY} FROM run WHERE ?1 IS NULL OR root = ?1 ORDER BY id DESC");
        self.read(|db| db.prepare(&query)?.query_map([root.map(key)], summary)?.collect())
    }

    pub fn run(&self, id: i64) -> Result<Option<PastRun>, EngineError> {
        self.read(|db| {
            let whole = |row: &Row| {
                let mut report: Report = from_json(row, 7)?;
                let patch = patch_of(db, "run", id)?;
                if !patch.is_empty() {
                    report.patch = Some(patch.placed_in(&report.origin.folder.clone().unwrap_or_default()));
                }
                Ok(PastRun { summary: summary(row)?, report, events: from_json(row, 8)? })
            };
            db.query_row(&format!("SELECT {SUMMARY}, report, events FROM run WHERE id = ?1"), [id], whole).optional()
        })
    }

    pub(crate) fn keep_run(&self, run: &NewRun) -> Result<i64, EngineError> {
        let root = key(run.root);
        let mut masked = run.mask.report(run.report);
        let patch = masked.patch.take().unwrap_or_default();
        let outcome = to_json(&masked.outcome);
        let report = to_json(&masked);
        let events = to_json(&run.mask.events(run.events));
        let bytes = (report.len() + events.len()) as i64 + patch_bytes(&patch);
        self.write(|db| {
            let row = params![root, bytes, run.command, run.background, outcome, masked.reason, report, events];
            db.execute("INSERT INTO run VALUES (NULL, ?1, unixepoch(), ?2, ?3, ?4, ?5, ?6, ?7, ?8)", row)?;
            let id = db.last_insert_rowid();
            put_patch(db, "run", id, &patch)?;
            let oldest = "SELECT id FROM run WHERE root = ?1 AND unasked = ?2 ORDER BY id DESC LIMIT -1 OFFSET ?3";
            let kept = if run.background { KEPT_BACKGROUND } else { KEPT };
            db.execute(&format!("DELETE FROM run WHERE id IN ({oldest})"), params![root, run.background, kept])?;
            trim(db, "run", ALL_RUNS_BYTES)?;
            Ok(id)
        })
    }
}

fn summary(row: &Row) -> rusqlite::Result<RunSummary> {
    Ok(RunSummary {
        id: row.get(0)?,
        root: std::ffi::OsString::from_vec(row.get(1)?).into(),
        at: row.get(2)?,
        command: row.get(3)?,
        background: row.get(4)?,
        outcome: from_json(row, 5)?,
        reason: row.get(6)?,
    })
}
