//! Decides when unasked work starts.
//!
//! Invariant: none does with `run = "manual"`, while paused, or on half-typed code. It never cancels a job that the
//! user has asked for; it waits for its end.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use redgreen_core::{Location, SourceText};
use redgreen_engine::RunMode;
use redgreen_syntax::Source;

use crate::files::Text;
use crate::jobs::Adopt;
use crate::pacing::Pacing;
use crate::workspace::Workspace;

/// How long after a pause in typing all tests run, if the warm ones have shown nothing new.
pub const AFTER_TYPING: Duration = Duration::from_secs(2);

/// One that is waiting gives way only to a later one in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    /// Typing, which gets a cold run at once only if a warm one shows that it has changed a verdict.
    Edit,
    Open,
    /// A save, or an applied patch.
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
            Trigger::Save => 5,
            Trigger::Outside => 400,
        })
    }
}

#[derive(Default)]
pub struct Schedule {
    waiting: Option<(Trigger, Instant)>,
    /// When a pass is to start that nobody is waiting for. It takes no other work's place.
    later: Option<Instant>,
    /// Something has changed since the last pass began that is no reason to hurry.
    pub has_incidental_change: bool,
    pacing: Pacing,
    /// Only the first source file opened starts the tests.
    pub has_opened: bool,
    /// The last complaint about a settings file, so that it is made once.
    pub complaint: Option<String>,
    /// The syntax error that has kept the last pass from starting.
    pub half_typed: Option<Location>,
    /// That pass, which starts once the code parses again.
    held_back: Option<Trigger>,
}

impl Schedule {
    /// Returns whether tests were about to run.
    pub fn clear(&mut self) -> bool {
        (self.half_typed, self.held_back) = (None, None);
        self.waiting.take().is_some_and(|(trigger, _)| trigger > Trigger::Edit)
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

    pub fn run_later(&mut self, time: Instant) {
        self.later = Some(self.later.map_or(time, |earlier| earlier.min(time)));
    }

    pub fn take_incidental(&mut self, paths: &[PathBuf]) {
        if let Some(due) = self.pacing.due(paths, Instant::now()) {
            self.has_incidental_change = true;
            self.run_later(due);
        }
    }
}

impl Workspace {
    pub fn schedule(&mut self, trigger: Trigger) {
        if self.schedule.waiting.is_none_or(|(waiting, _)| waiting <= trigger) {
            self.schedule.waiting = Some((trigger, Instant::now() + trigger.pause()));
        }
    }

    /// When [`Workspace::start_due`] has something to do, unless an event comes first.
    pub fn start_time(&self) -> Option<Instant> {
        let Some((trigger, time)) = self.schedule.waiting else {
            return self.schedule.later.filter(|_| self.jobs.is_empty());
        };
        // Typing would otherwise keep a worker from ever getting ready, or take a save's cold run away.
        let must_wait = self.jobs.is_asked() || (trigger == Trigger::Edit && self.jobs.chore.is_some());
        (self.overrides.is_some() && !must_wait).then_some(time)
    }

    pub fn start_due(&mut self) {
        if self.start_time().is_none_or(|time| time > Instant::now()) {
            return;
        }
        self.refresh();
        let Some((trigger, _)) = self.schedule.waiting.take() else { return self.start_later() };
        if !self.allows(trigger) {
            return;
        }
        let trigger = self.schedule.held_back.take().map_or(trigger, |earlier| earlier.max(trigger));
        self.schedule.half_typed = self.half_typed();
        if let Some(at) = &self.schedule.half_typed {
            self.schedule.held_back = Some(trigger);
            return self.editor.log(format!("No tests run while there is a syntax error at {at}."));
        }
        match self.jobs.running.as_ref().filter(|running| running.run.adopt == Adopt::AsTheyCome) {
            Some(running) if self.files.is_current(&running.snapshot) => {}
            _ => self.begin_pass(trigger),
        }
    }

    fn start_later(&mut self) {
        self.schedule.later = None;
        if self.has_begun() && self.allows(Trigger::Outside) && self.half_typed().is_none() {
            self.run_urgent(Trigger::Edit);
        } else {
            self.admit_incidental_change();
        }
    }

    /// Puts the results out of date if such a change is waiting, and returns whether one was.
    pub fn admit_incidental_change(&mut self) -> bool {
        let has_changed = std::mem::take(&mut self.schedule.has_incidental_change);
        if has_changed {
            self.files.outdate_snapshots();
            self.live.note_change();
        }
        has_changed
    }

    /// Nothing runs unasked until the user has opened some of the project's code, or has run its tests.
    pub fn has_begun(&self) -> bool {
        self.schedule.has_opened || self.last_report.is_some()
    }

    /// Whether the syntax error that holds the runs back is in a file as it was saved.
    pub fn is_error_saved(&self) -> bool {
        self.schedule.held_back > Some(Trigger::Edit)
    }

    pub fn allows(&mut self, trigger: Trigger) -> bool {
        if self.choices.paused || self.overrides.is_none() {
            return false;
        }
        let settings = self.job().settings();
        let complaint = settings.as_ref().err().map(ToString::to_string);
        if let Some(new) = complaint.as_ref().filter(|_| complaint != self.schedule.complaint) {
            self.warn(new);
        }
        self.schedule.complaint = complaint;
        settings.is_ok_and(|settings| match settings.run {
            RunMode::Auto => true,
            RunMode::Save => trigger >= Trigger::Save,
            RunMode::Manual => false,
        })
    }

    /// The first syntax error that the user has typed since the last run. One that was there already does not count, as
    /// it may be syntax that redgreen's grammar lacks.
    pub fn half_typed(&mut self) -> Option<Location> {
        let tested = &self.findings.snapshot;
        let edited: Vec<_> = self
            .files
            .changed_since(tested)
            .filter(|file| self.files.is_open(file) && !self.files.is_behind(file))
            .cloned()
            .collect();
        edited.into_iter().find_map(|file| {
            let error = |text: &Text| Source::parse(file.clone(), SourceText::clone(text))?.syntax_error();
            let line = error(self.files.text(&file)?)?;
            let was_sound = self.files.text_in(tested, &file).is_none_or(|text| error(&text).is_none());
            was_sound.then_some(Location { file, line })
        })
    }
}
