//! Words the reason why a report gives no test, and what to ask its author.

use lazy_regex::regex;
use redgreen_core::Outcome::{NeedsInfo, NotReproduced, Stale};
use redgreen_core::words::{brief, list};

use super::refutation::Counter;
use crate::assess::Assessment;
use crate::claim::ExpectedOrActual::{Actual, Expected, Unknown};
use crate::claim::{Claim, Quote};
use crate::compare::Fit;
use crate::no_test::NoTest;
use crate::observation::Observation;
use crate::obstacle::Obstacle;
use crate::resolve::ResolvedReport;
use crate::script::{Import, Imported, Origin};

const IS_THIS_IT: &str =
    "Is this the code that shows the problem? If not, please give a complete snippet, with its result.";
const WHICH_VERSION: &str = "Which version was this seen with, and does it still happen with the latest?";

/// What a step gives today, as a predicate.
fn today(assessment: &Assessment) -> String {
    let seen = &assessment.seen;
    match &seen.error {
        Some(raised) => format!("raises `{}: {}`", raised.kind(), brief(&raised.shown, 80)),
        None if seen.repr.is_empty() => "raises nothing".to_owned(),
        None => format!("gives `{}`", brief(&seen.shown, 80)),
    }
}

impl ResolvedReport {
    /// The answer to a snippet that does not compile or load at all.
    pub fn broken(&self, message: &str) -> NoTest {
        let reason = format!("The report's code does not run here: {}", brief(message, 200));
        NoTest::new(NeedsInfo, &reason).ask("Can you give a complete snippet that runs on its own?", &Quote::default())
    }

    pub(super) fn why_no_test(&self, assessments: &[Assessment], observation: &Observation, was_run: bool) -> NoTest {
        let steps = &self.script.steps;
        let runnable = (0..steps.len()).filter(|&step| !steps[step].is_definition);
        let Some(main) = runnable.max_by_key(|&step| self.prominence(step)) else { return self.without_code() };
        if let Some(obstacle) = self.obstacle(main, observation) {
            return self.obstructed(&obstacle, main);
        }
        let against = |assessment, counter| self.against_report(assessment, counter, assessments, observation);
        if was_run && let Some((assessment, claim)) = self.met_expectation(assessments, main) {
            return against(assessment, Counter::Meets(claim));
        }
        if let Some((assessment, index)) = assessments.iter().rev().find_map(|it| Some((it, it.differs?))) {
            let claim = &self.claims[index];
            if claim.side == Unknown && claim.error().is_none() {
                return self.unclear_side(assessment, claim);
            }
            return against(assessment, Counter::Lacks(index));
        }

        let complaints = self.results(None, Actual);
        let likeliest = assessments.iter().max_by_key(|it| {
            let is_complained_of = complaints.iter().any(|&claim| self.fit(claim, &it.seen) > Fit::No);
            (it.is_called_wrong, is_complained_of, it.wrong.is_some() && !it.is_called_right, self.prominence(it.step))
        });
        let Some(likeliest) = likeliest else { return self.without_code() };
        if was_run
            && likeliest.wrong.is_none()
            && let Some(claim) = self.claims.iter().position(|claim| claim.side == Actual && claim.is_result())
        {
            return against(likeliest, Counter::Lacks(claim));
        }
        let subject = steps[likeliest.step].brief();
        let mut question = format!("What exactly should {subject} give?");
        if was_run || likeliest.wrong.is_some() {
            question += &format!(" It {} now.", today(likeliest));
        }
        let reason = format!("The report gives no exact result that {subject} should have.");
        NoTest::new(NeedsInfo, &reason).ask(&question, &self.quote(likeliest.step))
    }

    /// Orders the steps by how likely each is to be the point of the report.
    fn prominence(&self, index: usize) -> (bool, bool, usize) {
        let step = &self.script.steps[index];
        (step.origin == Origin::Snippet, step.is_shown() || self.claims_on(index).any(Claim::is_result), index)
    }

    fn quote(&self, step: usize) -> Quote {
        Quote::new(self.script.steps[step].line, self.script.steps[step].text())
    }

    /// The clause that says what a step gives here.
    fn result_here(&self, assessment: &Assessment) -> String {
        format!("{} {} here", self.script.steps[assessment.step].brief(), today(assessment))
    }

    /// A step, and the expectation that it meets.
    fn met_expectation<'a>(&self, assessments: &'a [Assessment], main: usize) -> Option<(&'a Assessment, usize)> {
        assessments
            .iter()
            .filter(|it| it.wrong.is_none() || it.step == main)
            .filter_map(|it| Some((it, it.met.or_else(|| self.met_untied(it))?)))
            .max_by_key(|(it, _)| (it.differs.is_some(), self.prominence(it.step)))
    }

    fn unclear_side(&self, assessment: &Assessment, claim: &Claim) -> NoTest {
        let value = claim.what.object();
        let here = self.result_here(assessment);
        let subject = self.script.steps[assessment.step].brief();
        let reason = format!("{here}, and the report does not say whether {value} is what it got or what it wants.");
        let question = format!("Is {value} the result that you expect of {subject}, or the wrong one?");
        NoTest::new(NeedsInfo, &reason).ask(&question, &claim.quote)
    }

    fn against_report(
        &self,
        assessment: &Assessment,
        counter: Counter,
        all: &[Assessment],
        observation: &Observation,
    ) -> NoTest {
        let here = self.result_here(assessment);
        let (reason, claim) = match counter {
            Counter::Meets(claim) => (format!("{here}, as the report expects"), claim),
            Counter::Lacks(claim) => (format!("{here}, not {} as reported", self.claims[claim].what.object()), claim),
        };
        if self.is_refuted(assessment, counter, all, observation) {
            return self.not_reproduced(&format!("{reason}."), &self.claims[claim].quote);
        }
        NoTest::new(NeedsInfo, &format!("{reason}, but the report may mean something else."))
            .ask(IS_THIS_IT, &self.quote(assessment.step))
    }

    /// The report's own conditions are the likeliest difference.
    fn not_reproduced(&self, reason: &str, quote: &Quote) -> NoTest {
        let no_test = NoTest::new(NotReproduced, reason).ask(WHICH_VERSION, quote);
        let condition = regex!(
            r"(?-u:\b)(Windows|macOS|(?:Africa|America|Asia|Australia|Europe|Pacific)/[A-Z][[:word:]]+|[a-z]{2}_[A-Z]{2}|(?:Python|Node(?:\.js)?|Java|JDK) v?[0-9][0-9.]*[0-9]|PyPy|Safari)(?-u:\b)"
        );
        let mut conditions: Vec<&str> = condition.find_iter(&self.text).map(|it| it.as_str()).collect();
        conditions.dedup();
        let zone = self.settings.zone.as_deref().unwrap_or_default();
        let locale = self.settings.locale.as_deref().unwrap_or_default();
        conditions.retain(|name| !zone.starts_with(name) && locale != name.replace('_', "-"));
        let Some(first) = conditions.first() else { return no_test };
        let (line, text) = self.text.lines().enumerate().find(|(_, line)| line.contains(first)).unwrap_or_default();
        let question =
            format!("The report mentions {}, which may differ here. Does it happen only there?", list(&conditions));
        no_test.ask(&question, &Quote::new(line as u32 + 1, text))
    }

    /// Whether an import of the project failed for lack of what it names, and not on something else that it loads.
    fn is_stale_import(&self, module: &str, message: &str) -> bool {
        let is_named = |import: &Import| match &import.what {
            Imported::Named(name) if message.contains(name.as_str()) => true,
            _ => message.contains(&format!("'{module}'")) || message.contains("no export"),
        };
        self.script.imports.iter().any(|it| it.own && it.module == module && is_named(it))
    }

    fn obstructed(&self, obstacle: &Obstacle, step: usize) -> NoTest {
        let quote = self.quote(step);
        match obstacle {
            Obstacle::Missing(name) => match &self.missing[name] {
                Some(closest) => NoTest::new(NeedsInfo, &format!("The project has no `{name}`."))
                    .ask(&format!("Did you mean `{closest}` where the report has `{name}`?"), &quote),
                None => NoTest::new(Stale, &format!("The report uses `{name}`, which is not in the project any more."))
                    .ask(WHICH_VERSION, &quote),
            },
            Obstacle::FailedImport { module, message } if self.is_stale_import(module, message) => {
                let reason = format!("The report's import of `{module}` no longer works: {message}");
                NoTest::new(Stale, &reason).ask(WHICH_VERSION, &quote)
            }
            Obstacle::FailedImport { module, message } => {
                let reason = format!("The report needs `{module}`, which cannot be loaded here: {message}");
                NoTest::new(NeedsInfo, &reason).ask(&format!("Can you show the bug without `{module}`?"), &quote)
            }
            Obstacle::Undefined(name) => {
                let subject = self.script.steps[step].brief();
                let question = format!("What is `{name}` in {subject}? Please give the code that creates it.");
                NoTest::new(NeedsInfo, &format!("The report uses `{name}` without defining it.")).ask(&question, &quote)
            }
            Obstacle::SnippetError(message) => self.broken(message),
        }
    }

    fn without_code(&self) -> NoTest {
        let no_test = if let Some(trace) = &self.trace {
            let function = &trace.function;
            let Some(line) = trace.line else {
                let reason = format!("The trace ends in `{function}`, which is not in {} any more.", trace.file);
                return NoTest::new(Stale, &reason).ask(WHICH_VERSION, &trace.quote);
            };
            let reason = format!("The trace ends in `{function}` at {}:{line}, but the input is missing.", trace.file);
            let question = format!("Which call, with which arguments, leads to this error in `{function}`?");
            NoTest::new(NeedsInfo, &reason).ask(&question, &trace.quote)
        } else {
            let mut reason = format!("The report holds no {} code to run.", self.dialect.table().name);
            if regex!(r"!\[|<img|https?://").is_match(&self.text) {
                reason += " Links and pictures are not opened.";
            }
            let call = self.topic.as_ref().map_or("call".to_owned(), |name| format!("use of `{name}`"));
            let question =
                format!("Which {call}, with which input, shows the problem? Please paste it as code, with its result.");
            NoTest::new(NeedsInfo, &reason).ask(&question, &Quote::default())
        };
        if self.claims.iter().any(|claim| claim.side == Expected && claim.is_result()) {
            return no_test;
        }
        no_test.ask("What exactly should it give instead?", &Quote::default())
    }
}
