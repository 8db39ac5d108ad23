//! Times a job and its events, and keeps the run when it ends.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use redgreen_core::{Event, Events, Outcome, TimedEvent};

use crate::commands::Finished;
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
            if let Some(command) = command {
                let Finished { report, events, mask, .. } = &*finished;
                let run = NewRun { root: &job.root, command, background: job.background, report, events, mask };
                finished.run = Some(store.keep_run(&run)?);
            }
            store.take_notices()
        });
        let lost = |error| command.iter().map(|_| format!("This run is not on record: {error}.")).collect();
        finished.report.warnings.extend(kept.unwrap_or_else(lost));
    }
}
