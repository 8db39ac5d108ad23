//! Past runs: each job's report and timed events.

use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use redgreen_core::{Event, Events, Outcome, Report, TimedEvent};
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, key, patch_of, put_patch, size_of, trim};
use crate::{EngineError, Finished, Job};

/// For each workspace. Runs that nobody asked for are counted apart, so that saving a file pushes no other run out.
const KEPT: i64 = 50;
const KEPT_UNASKED: i64 = 10;
const ALL_RUNS_BYTES: i64 = 128 << 20;
/// Of a count that only grows, one event in this many seconds is kept.
const COUNT_EVERY: f64 = 0.5;
const MAX_EVENTS: usize = 2000;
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
    pub unasked: bool,
    pub outcome: Outcome,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct PastRun {
    pub summary: RunSummary,
    pub report: Report,
    pub events: Vec<TimedEvent>,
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
                let patch = Some(patch_of(db, "run", id)?).filter(|patch| !patch.is_empty());
                Ok(PastRun { summary: summary(row)?, report: Report { patch, ..json(row, 7)? }, events: json(row, 8)? })
            };
            db.query_row(&format!("SELECT {SUMMARY}, report, events FROM run WHERE id = ?1"), [id], whole).optional()
        })
    }

    fn keep_run(&self, job: &Job, command: &str, finished: &Finished) -> Result<i64, EngineError> {
        let (root, patch) = (key(&job.root), finished.report.patch.clone().unwrap_or_default());
        let (outcome, reason) = (text(&finished.report.outcome), &finished.report.reason);
        let (report, events) = (text(&finished.report), text(&finished.events));
        let bytes = (report.len() + events.len()) as i64 + size_of(&patch);
        self.write(|db| {
            let row = params![root, bytes, command, job.unasked, outcome, reason, report, events];
            db.execute("INSERT INTO run VALUES (NULL, ?1, unixepoch(), ?2, ?3, ?4, ?5, ?6, ?7, ?8)", row)?;
            let id = db.last_insert_rowid();
            put_patch(db, "run", id, &patch)?;
            let oldest = "SELECT id FROM run WHERE root = ?1 AND unasked = ?2 ORDER BY id DESC LIMIT -1 OFFSET ?3";
            let kept = if job.unasked { KEPT_UNASKED } else { KEPT };
            db.execute(&format!("DELETE FROM run WHERE id IN ({oldest})"), params![root, job.unasked, kept])?;
            trim(db, "run", ALL_RUNS_BYTES).map(|()| id)
        })
    }
}

fn summary(row: &Row) -> rusqlite::Result<RunSummary> {
    Ok(RunSummary {
        id: row.get(0)?,
        root: std::ffi::OsString::from_vec(row.get(1)?).into(),
        at: row.get(2)?,
        command: row.get(3)?,
        unasked: row.get(4)?,
        outcome: json(row, 5)?,
        reason: row.get(6)?,
    })
}

pub(super) fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into()))
}

/// Times a job and its events, and keeps the run when it ends.
pub(crate) struct Recorder {
    command: Option<&'static str>,
    started: Instant,
    events: Arc<Mutex<Vec<TimedEvent>>>,
}

impl Recorder {
    pub fn start(command: Option<&'static str>) -> Recorder {
        Recorder { command, started: Instant::now(), events: Arc::default() }
    }

    /// A stream that is recorded, and goes on to `listener`.
    pub fn events(&self, listener: Events) -> Events {
        let (started, events) = (self.started, self.events.clone());
        Events::to(move |event| {
            let mut events = events.lock().unwrap_or_else(PoisonError::into_inner);
            let seconds = started.elapsed().as_secs_f64();
            let is_count = matches!(event, Event::Progress { .. } | Event::Trials { .. });
            let is_frequent = is_count || matches!(event, Event::Ranked { .. });
            let same = |known: &&TimedEvent| std::mem::discriminant(&known.event) == std::mem::discriminant(&event);
            let is_soon =
                is_count && events.iter().rfind(same).is_some_and(|last| seconds - last.seconds < COUNT_EVERY);
            if !is_soon && events.len() < if is_frequent { MAX_EVENTS / 2 } else { MAX_EVENTS } {
                events.push(TimedEvent { seconds, event: event.clone() });
            }
            drop(events);
            listener.emit(event);
        })
    }

    /// A run that cannot be kept has still answered its question, so that is only a warning.
    pub fn finish(self, job: &Job, finished: &mut Finished) {
        finished.report.stats.seconds = self.started.elapsed().as_secs_f64();
        finished.events = std::mem::take(&mut self.events.lock().unwrap_or_else(PoisonError::into_inner));
        let is_worth_it = finished.report.outcome != Outcome::Cancelled && job.root.is_dir();
        let command = self.command.filter(|_| is_worth_it);
        let kept = Store::open(&job.host).and_then(|store| {
            finished.run = command.map(|command| store.keep_run(job, command, finished)).transpose()?;
            store.take_notices()
        });
        let lost = |error| command.iter().map(|_| format!("This run is not on record: {error}.")).collect();
        finished.report.warnings.extend(kept.unwrap_or_else(lost));
    }
}
