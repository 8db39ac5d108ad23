//! Times a job and its events, and keeps the run when it ends.

use std::mem::discriminant;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use redgreen_core::{Event, Events, Outcome, TimedEvent};
use tracing::{debug, warn};

use crate::commands::Finished;
use crate::error::EngineError;
use crate::request::Job;
use crate::store::{NewRun, Store};

/// Of a count that only grows, one event in this many seconds is kept.
const COUNT_EVERY: f64 = 0.5;
const MAX_EVENTS: usize = 2000;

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
        let started = self.started;
        let events = self.events.clone();
        Events::to(move |event| {
            record(&mut events.lock(), started, &event);
            listener.emit(event);
        })
    }

    /// A run that cannot be kept has still answered its question, so that is only a warning.
    pub fn finish(self, job: &Job, finished: &mut Finished) {
        finished.report.stats.seconds = self.started.elapsed().as_secs_f64();
        finished.events = std::mem::take(&mut self.events.lock());
        let is_worth_keeping = finished.report.outcome != Outcome::Cancelled && job.root.is_dir();
        let command = if is_worth_keeping { self.command } else { None };
        match keep(job, command, finished) {
            Ok(notices) => finished.report.warnings.extend(notices),
            Err(error) => {
                warn!(%error, "the database cannot be used");
                if command.is_some() {
                    finished.report.warnings.push(format!("This run is not on record: {error}."));
                }
            }
        }
    }
}

fn record(events: &mut Vec<TimedEvent>, started: Instant, event: &Event) {
    let seconds = started.elapsed().as_secs_f64();
    let is_count = matches!(event, Event::Progress { .. } | Event::Trials { .. });
    if is_count
        && let Some(last) = events.iter().rfind(|known| discriminant(&known.event) == discriminant(event))
        && seconds - last.seconds < COUNT_EVERY
    {
        return;
    }
    // Frequent events leave room for the others.
    let limit = if is_count || matches!(event, Event::Ranked { .. }) { MAX_EVENTS / 2 } else { MAX_EVENTS };
    if events.len() < limit {
        events.push(TimedEvent { seconds, event: event.clone() });
    }
}

/// Stores the run under `command`, if there is one. Returns what the store has to tell the user.
fn keep(job: &Job, command: Option<&str>, finished: &mut Finished) -> Result<Vec<String>, EngineError> {
    let store = Store::open(&job.host)?;
    if let Some(command) = command {
        let Finished { report, events, mask, .. } = &*finished;
        let id =
            store.keep_run(&NewRun { root: &job.root, command, background: job.background, report, events, mask })?;
        debug!(id, "kept the run");
        finished.run = Some(id);
    }
    store.take_notices()
}
