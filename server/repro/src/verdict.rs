//! Why a report gives no test, and what to ask its author.

use redgreen_core::words::{brief, list};
use redgreen_core::{Note, NoteKind, Outcome, redact};

use crate::claim::{Quote, Stance};
use crate::observation::{Observation, Seen};
use crate::probe::Probe;
use crate::script::{Import, Imported, Origin, Shown};
use crate::{Case, note};

#[derive(Clone, Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    pub reason: String,
    pub questions: Vec<Note>,
}

/// What keeps a step from showing anything about the project.
pub(crate) enum Obstacle {
    Gone(String),
    Undefined(String),
    /// With the module and the error's message.
    Import(String, String),
    Slip(String),
}

impl Verdict {
    fn new(outcome: Outcome, reason: String, question: &str, quote: &Quote) -> Verdict {
        Verdict { outcome, reason: redact(&reason), questions: vec![note(NoteKind::Question, question, quote)] }
    }

    pub(crate) fn no_language() -> Verdict {
        let reason = "There is no Python, JavaScript, TypeScript or Java file here; run this in the project's folder.";
        Verdict { outcome: Outcome::SetupFailure, reason: reason.to_owned(), questions: Vec::new() }
    }

    fn ask(mut self, question: &str, quote: &Quote) -> Verdict {
        self.questions.push(note(NoteKind::Question, question, quote));
        self
    }
}

fn today(seen: &Seen) -> String {
    match &seen.error {
        Some(raised) => format!("raises `{}: {}`", raised.kind(), brief(&raised.message, 80)),
        None if seen.repr.is_empty() => "raises nothing".to_owned(),
        None => format!("gives `{}`", brief(&seen.repr, 80)),
    }
}

const VERSION: &str = "Which version was this seen with, and does it still happen with the latest?";

impl Case {
    pub(crate) fn obstacle(&self, step: usize, observation: &Observation) -> Option<Obstacle> {
        self.script.sources_of(step).into_iter().find_map(|at| {
            let (step, seen) = (&self.script.steps[at], &observation.steps[at]);
            let has_run = seen.changed.is_some();
            let is_stuck = !has_run || seen.error.is_some();
            if let Some(name) =
                step.uses.iter().chain(&step.calls).find(|name| is_stuck && self.gone.contains_key(*name))
            {
                return Some(Obstacle::Gone(name.clone()));
            }
            let mut imports = self.script.imports.iter().zip(&observation.imports);
            let failed = imports.find_map(|(import, raised)| {
                Some((import, raised.as_ref().filter(|_| step.uses.contains(&import.local))?))
            });
            if let Some((import, raised)) = failed {
                return Some(Obstacle::Import(import.module.clone(), brief(&raised.message, 120)));
            }
            let is_named =
                |name: &&String| !has_run || seen.error.as_ref().is_some_and(|it| it.message.contains(*name));
            if let Some(name) = step.uses.iter().filter(|name| self.unknown.contains(*name)).find(is_named) {
                return Some(Obstacle::Undefined(name.clone()));
            }
            let raised = seen.error.as_ref().filter(|it| self.dialect.table().slips.contains(&it.kind()))?;
            // The same error in the project's own code is a bug like any other.
            let is_reported =
                self.claims.iter().filter_map(|claim| claim.error()).any(|it| it.name() == Some(raised.kind()));
            // A name is missing as a matter of course once the statement that binds it has raised.
            let is_knock_on = self.blocker(at, observation).is_some();
            (!is_reported && !is_knock_on)
                .then(|| Obstacle::Slip(format!("{}: {}", raised.kind(), brief(&raised.message, 120))))
        })
    }

    /// The verdict on a snippet that does not compile or load at all.
    pub fn broken(&self, message: &str) -> Verdict {
        let reason = format!("The report's code does not run here: {}", brief(message, 200));
        Verdict::new(
            Outcome::NeedsInfo,
            reason,
            "Can you give a complete snippet that runs on its own?",
            &Quote::default(),
        )
    }

    fn quote(&self, step: usize) -> Quote {
        Quote::new(self.script.steps[step].line, self.script.steps[step].text())
    }

    pub(crate) fn verdict(&self, probes: &[Probe], observation: &Observation, was_run: bool) -> Verdict {
        let steps = &self.script.steps;
        let is_claimed = |step: usize| self.claims.iter().any(|claim| claim.step == Some(step) && claim.is_result());
        let weight = |step: usize| {
            (steps[step].origin == Origin::Snippet, is_claimed(step) || steps[step].shown != Shown::No, step)
        };
        let Some(main) = (0..steps.len()).filter(|&step| !steps[step].is_definition).max_by_key(|&step| weight(step))
        else {
            return self.without_code();
        };
        if let Some(obstacle) = self.obstacle(main, observation) {
            return self.obstructed(&obstacle, main);
        }
        let name = |probe: &Probe| steps[probe.step].brief();
        let met = |probe: &'_ Probe| {
            probe
                .met
                .or_else(|| self.meets_loose(probe))
                .filter(|_| was_run && (probe.wrong.is_none() || probe.step == main))
        };
        if let Some((probe, claim)) = probes
            .iter()
            .filter_map(|it| Some((it, met(it)?)))
            .max_by_key(|(it, _)| (it.differs.is_some(), weight(it.step)))
        {
            let reason = format!("{} {} here, as the report expects.", name(probe), today(&probe.seen));
            return self.not_here(reason, &self.claims[claim].quote);
        }
        if let Some((probe, claim)) = probes.iter().rev().find_map(|it| Some((it, it.differs?))) {
            let (said, quote) = (&self.claims[claim], &self.claims[claim].quote);
            let quoted = crate::naming::outcome(&said.what).map(|(.., rest)| rest).unwrap_or_default();
            if said.stance == Stance::Unknown && said.error().is_none() {
                let reason = format!(
                    "{} {} here, and the report does not say whether {quoted} is what it got or what it wants.",
                    name(probe),
                    today(&probe.seen)
                );
                return Verdict::new(
                    Outcome::NeedsInfo,
                    reason,
                    &format!("Is {quoted} the result that you expect of {}, or the wrong one?", name(probe)),
                    quote,
                );
            }
            return self
                .not_here(format!("{} {} here, not {quoted} as reported.", name(probe), today(&probe.seen)), quote);
        }
        let is_complained_of = |probe: &Probe| {
            self.wants(None, Stance::Actual)
                .into_iter()
                .any(|claim| self.fit(claim, &probe.seen) > crate::compare::Fit::No)
        };
        let probe = probes
            .iter()
            .max_by_key(|it| (it.is_flagged, is_complained_of(it), it.wrong.is_some() && !it.is_fine, weight(it.step)));
        let Some(probe) = probe else { return self.without_code() };
        let complaint = self.claims.iter().find(|it| it.stance == Stance::Actual && it.is_result());
        if let Some(claim) = complaint.filter(|_| probe.wrong.is_none() && was_run) {
            let quoted = crate::naming::outcome(&claim.what).map(|(.., rest)| rest).unwrap_or_default();
            return self.not_here(
                format!("{} {} here, not {quoted} as reported.", name(probe), today(&probe.seen)),
                &claim.quote,
            );
        }
        let now =
            if was_run || probe.wrong.is_some() { format!(" It {} now.", today(&probe.seen)) } else { String::new() };
        let reason = format!("The report gives no exact result that {} should have.", name(probe));
        Verdict::new(
            Outcome::NeedsInfo,
            reason,
            &format!("What exactly should {} give?{now}", name(probe)),
            &self.quote(probe.step),
        )
    }

    /// The report's own conditions are the likeliest difference.
    fn not_here(&self, reason: String, quote: &Quote) -> Verdict {
        let verdict = Verdict::new(Outcome::NotReproduced, reason, VERSION, quote);
        let setting = pattern!(
            r"\b(Windows|macOS|(?:Africa|America|Asia|Australia|Europe|Pacific)/[A-Z]\w+|[a-z]{2}_[A-Z]{2}|(?:Python|Node(?:\.js)?|Java|JDK) v?\d[\d.]*\d|PyPy|Safari)\b"
        );
        let mut settings: Vec<&str> = setting.find_iter(&self.report).map(|it| it.as_str()).collect();
        settings.dedup();
        let pinned = [&self.settings.zone, &self.settings.locale].map(|name| name.as_deref().unwrap_or_default());
        settings.retain(|name| !pinned[0].starts_with(name) && pinned[1] != name.replace('_', "-"));
        let Some(first) = settings.first() else { return verdict };
        let (line, text) = self.report.lines().enumerate().find(|(_, line)| line.contains(first)).unwrap_or_default();
        verdict.ask(
            &format!("The report mentions {}, which may differ here. Does it happen only there?", list(&settings)),
            &Quote::new(line as u32 + 1, text),
        )
    }

    /// Whether an import of the project failed for lack of what it names, and not on something else that it loads.
    fn is_missing(&self, module: &str, message: &str) -> bool {
        let names = |import: &Import| match &import.what {
            Imported::Named(name) if message.contains(name.as_str()) => true,
            _ => message.contains(&format!("'{module}'")) || message.contains("no export"),
        };
        self.script.imports.iter().any(|it| it.own && it.module == module && names(it))
    }

    fn obstructed(&self, obstacle: &Obstacle, step: usize) -> Verdict {
        let quote = self.quote(step);
        let needs = |reason: String, question: String| Verdict::new(Outcome::NeedsInfo, reason, &question, &quote);
        match obstacle {
            Obstacle::Gone(name) => match &self.gone[name] {
                Some(close) => needs(
                    format!("The project has no `{name}`."),
                    format!("Did you mean `{close}` where the report has `{name}`?"),
                ),
                None => Verdict::new(
                    Outcome::Stale,
                    format!("The report uses `{name}`, which is not in the project any more."),
                    VERSION,
                    &quote,
                ),
            },
            Obstacle::Import(module, message) if self.is_missing(module, message) => Verdict::new(
                Outcome::Stale,
                format!("The report's import of `{module}` no longer works: {message}"),
                VERSION,
                &quote,
            ),
            Obstacle::Import(module, message) => needs(
                format!("The report needs `{module}`, which cannot be loaded here: {message}"),
                format!("Can you show the bug without `{module}`?"),
            ),
            Obstacle::Undefined(name) => needs(
                format!("The report uses `{name}` without defining it."),
                format!(
                    "What is `{name}` in {}? Please give the code that creates it.",
                    self.script.steps[step].brief()
                ),
            ),
            Obstacle::Slip(message) => self.broken(message),
        }
    }

    fn without_code(&self) -> Verdict {
        let has_expectation = self.claims.iter().any(|it| it.stance == Stance::Expected && it.is_result());
        let verdict = match &self.traced {
            Some(traced) if traced.line.is_none() => {
                let reason =
                    format!("The trace ends in `{}`, which is not in {} any more.", traced.function, traced.file);
                return Verdict::new(Outcome::Stale, reason, VERSION, &traced.quote);
            }
            Some(traced) => Verdict::new(
                Outcome::NeedsInfo,
                format!(
                    "The trace ends in `{}` at {}:{}, but the input is missing.",
                    traced.function,
                    traced.file,
                    traced.line.unwrap_or(1)
                ),
                &format!("Which call, with which arguments, leads to this error in `{}`?", traced.function),
                &traced.quote,
            ),
            None => {
                let call = self.topic.as_ref().map_or("call".to_owned(), |name| format!("use of `{name}`"));
                let has_link = pattern!(r"!\[|<img|https?://").is_match(&self.report);
                let hint = if has_link { " Links and pictures are not opened." } else { "" };
                let question = format!(
                    "Which {call}, with which input, shows the problem? Please paste it as code, with its result."
                );
                Verdict::new(
                    Outcome::NeedsInfo,
                    format!("The report holds no {} code to run.{hint}", self.dialect.table().name),
                    &question,
                    &Quote::default(),
                )
            }
        };
        if has_expectation { verdict } else { verdict.ask("What exactly should it give instead?", &Quote::default()) }
    }
}
