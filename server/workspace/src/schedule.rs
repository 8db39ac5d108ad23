//! Decides when background work starts.
//!
//! Invariant: nothing here reads a clock, a file or a setting. Background work never takes the place of a job that
//! someone has asked for; it waits for its end.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, mem};

use redgreen_core::Location;
use redgreen_engine::RunMode;

use crate::pacing::Pacing;

/// How long after a pause in typing all tests run, if the warm ones have shown nothing new.
pub const AFTER_TYPING: Duration = Duration::from_secs(2);

/// Why tests are to run. One that is waiting gives way only to a later one in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    /// Typing, which gets a cold run at once only if a warm one shows that it has changed a verdict.
    Edit,
    Open,
    /// An applied patch, or a request after which a search may be due. It counts as a save.
    Request,
    Save,
    /// A change on disk that the editor has not made.
    Outside,
}

impl Trigger {
    /// How long nothing more must happen: editors open and save files in bursts, and a checkout writes for a while.
    fn pause(self) -> Duration {
        Duration::from_millis(match self {
            Trigger::Edit => 800,
            Trigger::Open => 100,
            Trigger::Request | Trigger::Save => 5,
            Trigger::Outside => 400,
        })
    }

    pub fn runs_tests_in(self, mode: RunMode) -> bool {
        match mode {
            RunMode::Auto => true,
            RunMode::Save => self >= Trigger::Request,
            RunMode::Manual => false,
        }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Trigger::Edit => "an edit",
            Trigger::Open => "opening or closing a file",
            Trigger::Request => "what follows a command",
            Trigger::Save => "a save",
            Trigger::Outside => "a change on disk",
        })
    }
}

/// What a workspace is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    Idle,
    /// A quick run, or the start of a worker.
    WorkerTask,
    BackgroundJob,
    /// One is running, or is queued.
    AskedJob,
}

#[derive(Default)]
pub struct Schedule {
    waiting: Option<(Trigger, Instant)>,
    /// When a round is to start that nobody is waiting for. It takes no other work's place.
    later: Option<Instant>,
    /// Something has changed since the last round began that is no reason to hurry.
    has_incidental_change: bool,
    pacing: Pacing,
    /// The round that starts once the code parses again, and the syntax error that holds it back.
    held_back: Option<(Trigger, Location)>,
}

impl Schedule {
    pub fn trigger(&mut self, trigger: Trigger, now: Instant) {
        if self.waiting.is_none_or(|(waiting, _)| waiting <= trigger) {
            self.waiting = Some((trigger, now + trigger.pause()));
        }
    }

    pub fn run_later(&mut self, time: Instant) {
        self.later = Some(self.later.map_or(time, |earlier| earlier.min(time)));
    }

    pub fn note_incidental_change(&mut self, paths: &[PathBuf], now: Instant) {
        if let Some(due) = self.pacing.due(paths, now) {
            self.has_incidental_change = true;
            self.run_later(due);
        }
    }

    pub fn has_incidental_change(&self) -> bool {
        self.has_incidental_change
    }

    pub fn take_incidental_change(&mut self) -> bool {
        mem::take(&mut self.has_incidental_change)
    }

    /// When the next round may start, unless something happens first.
    pub fn start_time(&self, load: Load) -> Option<Instant> {
        match (self.waiting, load) {
            (None, Load::Idle) => self.later,
            (None, _) | (_, Load::AskedJob) => None,
            // Typing would otherwise keep a worker from ever getting ready, or take a save's cold run away.
            (Some((Trigger::Edit, _)), Load::WorkerTask) => None,
            (Some((_, time)), _) => Some(time),
        }
    }

    pub fn take_waiting(&mut self) -> Option<Trigger> {
        self.waiting.take().map(|(trigger, _)| trigger)
    }

    pub fn hold_back(&mut self, trigger: Trigger, syntax_error: Location) {
        self.held_back = Some((trigger, syntax_error));
    }

    /// Returns the stronger of this trigger and the one that was held back.
    pub fn release(&mut self, trigger: Trigger) -> Trigger {
        self.held_back.take().map_or(trigger, |(earlier, _)| earlier.max(trigger))
    }

    /// The one that has kept the last round from starting.
    pub fn syntax_error(&self) -> Option<&Location> {
        self.held_back.as_ref().map(|(_, at)| at)
    }

    /// Whether that error is in a file as it was saved.
    pub fn is_error_saved(&self) -> bool {
        self.held_back.as_ref().is_some_and(|(trigger, _)| *trigger > Trigger::Edit)
    }

    /// Returns whether tests were about to run.
    pub fn clear(&mut self) -> bool {
        self.held_back = None;
        self.take_waiting() > Some(Trigger::Edit)
    }

    pub fn forget_later(&mut self) {
        self.later = None;
    }

    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_none() && self.later.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::Trigger::{Edit, Open, Outside, Request, Save};
    use super::*;

    #[test]
    fn the_run_setting_says_which_triggers_count() {
        for (mode, want) in [
            (RunMode::Auto, [true; 5]),
            (RunMode::Save, [false, false, true, true, true]),
            (RunMode::Manual, [false; 5]),
        ] {
            assert_eq!(
                [Edit, Open, Request, Save, Outside].map(|trigger| trigger.runs_tests_in(mode)),
                want,
                "{mode:?}"
            );
        }
    }

    #[test]
    fn a_round_starts_after_its_pause_unless_it_must_wait_for_other_work() {
        let now = Instant::now();
        for (triggers, load, want) in [
            (&[Save][..], Load::Idle, Some(5)),
            (&[Edit, Save], Load::Idle, Some(5)),
            (&[Save, Edit], Load::Idle, Some(5)),
            (&[Outside, Save], Load::Idle, Some(400)),
            (&[Edit], Load::BackgroundJob, Some(800)),
            (&[Edit], Load::WorkerTask, None),
            (&[Save], Load::WorkerTask, Some(5)),
            (&[Save], Load::AskedJob, None),
            (&[], Load::Idle, Some(2000)),
            (&[], Load::BackgroundJob, None),
        ] {
            let mut schedule = Schedule::default();
            schedule.run_later(now + AFTER_TYPING);
            for trigger in triggers {
                schedule.trigger(*trigger, now);
            }
            let wait = schedule.start_time(load).map(|time| (time - now).as_millis());
            assert_eq!(wait, want, "{triggers:?} while {load:?}");
        }
    }

    #[test]
    fn a_save_that_a_syntax_error_held_back_still_counts_as_a_save() {
        let mut schedule = Schedule::default();
        schedule.hold_back(Save, Location { file: Default::default(), line: 1 });
        assert!(schedule.is_error_saved());
        assert_eq!([schedule.release(Edit), schedule.release(Edit)], [Save, Edit]);
    }
}
