//! Decides when unasked work starts.
//!
//! Invariant: none does with `run = "manual"`, while paused, or on half-typed code. It never cancels a job that the
//! user has asked for; it waits for its end.

use std::time::{Duration, Instant};

use redgreen_core::{Location, SourceText};
use redgreen_engine::RunMode;
use redgreen_syntax::Source;

use crate::files::Text;
use crate::jobs::Adopt;
use crate::workspace::Workspace;

/// One that is waiting gives way only to a later one in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    /// Typing, which gets a cold run only if a warm one shows that it has changed a verdict.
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
    /// Only the first source file opened starts the tests.
    pub has_opened: bool,
    /// The last complaint about a settings file, so that it is made once.
    complaint: Option<String>,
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
}

impl Workspace {
    pub fn schedule(&mut self, trigger: Trigger) {
        if self.schedule.waiting.is_none_or(|(waiting, _)| waiting <= trigger) {
            self.schedule.waiting = Some((trigger, Instant::now() + trigger.pause()));
        }
    }

    /// When [`Workspace::start_due`] has something to do, unless an event comes first.
    pub fn start_time(&self) -> Option<Instant> {
        let (trigger, time) = self.schedule.waiting?;
        // Typing would otherwise keep a worker from ever getting ready, or take a save's cold run away.
        let must_wait = self.jobs.is_asked() || (trigger == Trigger::Edit && self.jobs.chore.is_some());
        (self.overrides.is_some() && !must_wait).then_some(time)
    }

    pub fn start_due(&mut self) {
        let due = self.start_time().is_some_and(|time| time <= Instant::now());
        let Some((trigger, _)) = self.schedule.waiting.take_if(|_| due) else { return };
        if !self.allows(trigger) {
            return;
        }
        let trigger = self.schedule.held_back.take().map_or(trigger, |earlier| earlier.max(trigger));
        self.schedule.half_typed = self.half_typed();
        self.refresh();
        if let Some(at) = &self.schedule.half_typed {
            self.schedule.held_back = Some(trigger);
            return self.editor.log(format!("No tests run while there is a syntax error at {at}."));
        }
        match self.jobs.running.as_ref().filter(|running| running.run.adopt == Adopt::AsTheyCome) {
            Some(running) if self.files.is_current(&running.snapshot) => {}
            replaced => self.begin_pass(trigger, trigger > Trigger::Edit || replaced.is_some() || self.pass.is_some()),
        }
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
    fn half_typed(&mut self) -> Option<Location> {
        let tested = &self.findings.snapshot;
        let edited: Vec<_> =
            self.files.changed_since(tested).filter(|file| self.files.is_open(file)).cloned().collect();
        edited.into_iter().find_map(|file| {
            let error = |text: &Text| Source::parse(file.clone(), SourceText::clone(text))?.syntax_error();
            let line = error(self.files.text(&file)?)?;
            let was_sound = self.files.text_in(tested, &file).is_none_or(|text| error(&text).is_none());
            was_sound.then_some(Location { file, line })
        })
    }
}
