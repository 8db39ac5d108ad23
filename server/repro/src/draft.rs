//! The tests for a report, each with the statements that it needs.
//!
//! Data flow decides what a test keeps. Runs are asked only where the test has no expected value: a wrong value may
//! stay the same without a statement that the right value depends on.

use std::collections::BTreeSet;

use redgreen_core::{Note, NoteKind, TestError, TestResult};

use crate::claim::Quote;
use crate::compare::Check;
use crate::judge::Finding;
use crate::observation::{Observation, Shape};
use crate::script::{Origin, Shown, free_names};
use crate::{Case, TestFile, note};

const MAX_TRIED: usize = 12;

#[derive(Clone)]
pub struct Draft<'a> {
    pub(crate) case: &'a Case,
    pub(crate) observation: Observation,
    /// The tests that must fail, then the guards.
    pub(crate) tests: Vec<Planned>,
    failing: usize,
    notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub(crate) struct Planned {
    pub finding: Finding,
    /// The steps before the one that is checked.
    pub setup: BTreeSet<usize>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(
        case: &'a Case,
        observation: Observation,
        findings: Vec<Finding>,
        guards: Vec<Finding>,
        mut notes: Vec<Note>,
    ) -> Draft<'a> {
        for finding in &findings {
            let step = case.script.steps[finding.step].brief();
            let (wanted, wrong) = (finding.wanted.map(|it| &case.claims[it]), finding.wrong.map(|it| &case.claims[it]));
            let assumption = match (wanted, wrong) {
                (None, Some(wrong)) if finding.check.is_weak() => {
                    notes.push(note(
                        NoteKind::Question,
                        &format!("What exactly should {step} give, once it no longer fails?"),
                        &wrong.quote,
                    ));
                    ("The test is weak: the report gives no result to expect, so it only shows that this failure is gone.".to_owned(), &wrong.quote)
                }
                (Some(wanted), _) if wanted.stance != crate::claim::Stance::Expected || wanted.step.is_none() => {
                    let rest = crate::naming::outcome(&wanted.what).map(|(.., rest)| rest).unwrap_or_default();
                    (format!("The report means {rest} as the right outcome of {step}."), &wanted.quote)
                }
                (Some(wanted), None) if !wanted.asserted => {
                    (format!("The report does not say what {step} gave, so any other result counts."), &wanted.quote)
                }
                _ => continue,
            };
            notes.push(note(NoteKind::Assumption, &assumption.0, assumption.1));
        }
        let mut draft = Draft { case, observation, tests: Vec::new(), failing: findings.len(), notes };
        draft.tests = findings
            .into_iter()
            .chain(guards)
            .map(|finding| Planned { setup: draft.needed(&finding), finding })
            .collect();
        draft
    }

    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether it only shows that an error is gone.
    pub fn is_weak(&self) -> bool {
        self.tests[..self.failing].iter().all(|test| test.finding.check.is_weak())
    }

    /// How many of the file's tests, counted from its first, must fail.
    pub fn failing(&self) -> usize {
        self.failing
    }

    /// What the first test shows, as a clause.
    pub fn summary(&self) -> String {
        let Finding { step, raises, wanted, .. } = &self.tests[0].finding;
        let seen = &self.observation.steps[*step];
        let today = match raises.as_deref() {
            Some(TestError::TIMEOUT) => "does not end".to_owned(),
            Some(kind) => format!("raises `{kind}`"),
            None if seen.shape == Shape::Void => "raises nothing".to_owned(),
            None if seen.repr == "?" => "gives something else".to_owned(),
            None => format!("gives `{}`", redgreen_core::words::brief(&seen.repr, 60)),
        };
        let wish = wanted.and_then(|claim| crate::naming::outcome(&self.case.claims[claim].what));
        let steps = &self.case.script.steps;
        let blocker = self.case.blocker(*step, &self.observation);
        let subject = blocker.map(|_| format!("{} ", steps[*step].brief())).unwrap_or_default();
        let wish = wish.map(|(verb, _, rest)| format!(", and {subject}should {verb} {rest}")).unwrap_or_default();
        redgreen_core::redact(&format!("{} {today}{wish}", steps[blocker.unwrap_or(*step)].brief()))
    }

    /// Whether test number `index` has failed in the way that the scratch run showed.
    pub fn fails_as_reported(&self, index: usize, result: &TestResult) -> bool {
        let Some(error) = &result.error else { return false };
        let finding = &self.tests[index].finding;
        let is_assertion = pattern!(r"(?i)assert|fail|comparison|^Error$").is_match(&error.kind);
        match finding.raises.as_deref() {
            Some(TestError::TIMEOUT) => {
                pattern!(r"(?i)time(d )?out").is_match(&format!("{} {}", error.kind, error.message))
            }
            Some(_) if is_assertion && matches!(finding.check, Check::Raises(_) | Check::RaisesOther(_)) => true,
            Some(kind) => {
                let kinds =
                    self.observation.steps.iter().filter_map(|seen| seen.error.as_ref()).filter(|it| it.kind() == kind);
                kinds
                    .flat_map(|raised| raised.kinds.iter().take(2))
                    .any(|kind| error.kind.rsplit(['.', '$']).next() == Some(kind))
            }
            None => is_assertion,
        }
    }

    /// The same with only the tests that `keep` picks by number; `None` if no failing test is left.
    pub fn only(&self, keep: impl Fn(usize) -> bool) -> Option<Draft<'a>> {
        let tests =
            self.tests.iter().enumerate().filter(|(index, _)| keep(*index)).map(|(_, test)| test.clone()).collect();
        let failing = (0..self.failing).filter(|&index| keep(index)).count();
        (failing > 0).then(|| Draft { tests, failing, ..self.clone() })
    }

    /// The first test with every statement that came before it, for a bug that hides in global state.
    pub fn unminimised(&self) -> Option<Draft<'a>> {
        let Planned { finding, setup } = self.tests[0].clone();
        let is_sound = |&step: &usize| {
            self.observation.steps[step].error.is_none()
                && self.case.blocker(step, &self.observation).is_none()
                && self.case.obstacle(step, &self.observation).is_none()
        };
        let all: BTreeSet<usize> = (0..finding.step).filter(is_sound).chain(setup.iter().copied()).collect();
        (all != setup).then(|| Draft { tests: vec![Planned { finding, setup: all }], failing: 1, ..self.clone() })
    }

    /// The statements of a weak test that only a run can show to be needed.
    fn doubtful(&self) -> Vec<usize> {
        let Planned { finding, setup } = &self.tests[0];
        let is_candidate = |step: &usize| self.case.script.steps[*step].defines.is_empty();
        let is_quick = finding.check == Check::Runs && finding.raises.as_deref() != Some(TestError::TIMEOUT);
        setup.iter().copied().filter(|_| is_quick).filter(is_candidate).take(MAX_TRIED).collect()
    }

    /// A file with one variant of the first test for each doubtful statement, which that variant lacks.
    pub fn variants(&self) -> Option<TestFile> {
        let variant =
            |step: usize| Planned { setup: &self.tests[0].setup - &BTreeSet::from([step]), ..self.tests[0].clone() };
        let tests: Vec<Planned> = self.doubtful().into_iter().map(variant).collect();
        (!tests.is_empty()).then(|| Draft { failing: tests.len(), tests, ..self.clone() }.file(false))
    }

    /// Drops each statement whose variant still failed, and what only that statement needed.
    pub fn without_needless(&self, still_fails: impl Fn(usize) -> bool) -> Draft<'a> {
        let mut draft = self.clone();
        let kept =
            self.doubtful().into_iter().enumerate().filter(|(index, _)| !still_fails(*index)).map(|(_, step)| step);
        let untried = self.tests[0]
            .setup
            .iter()
            .copied()
            .filter(|it| self.case.script.steps[*it].defines.is_empty() && !self.doubtful().contains(it));
        let step = self.tests[0].finding.step;
        draft.tests[0].setup = kept
            .chain(untried)
            .chain([step])
            .flat_map(|it| self.case.script.sources_of(it))
            .filter(|it| *it != step)
            .collect();
        draft
    }

    /// The earlier steps that define what the finding reads, or that may change it.
    fn needed(&self, finding: &Finding) -> BTreeSet<usize> {
        let (script, dialect) = (&self.case.script, self.case.dialect);
        let mut needed = script.steps[finding.step].uses.clone();
        if let Check::Equals(_, code) | Check::Contains(code) | Check::Lacks(code) | Check::Raises(code) =
            &finding.check
        {
            needed.extend(dialect.expression(code).map(|source| free_names(source.root())).unwrap_or_default());
        }
        let blocker = self.case.blocker(finding.step, &self.observation);
        let mut kept = BTreeSet::new();
        for at in (0..finding.step).rev() {
            let (step, seen) = (&script.steps[at], &self.observation.steps[at]);
            let variables: Vec<&String> = step.uses.iter().filter(|name| script.defines(name)).collect();
            // A part of an object, held in a variable of its own, changes the whole.
            let reaches = |name: &&String| {
                let made = script.steps[..at].iter().rposition(|it| it.defines.contains(name));
                needed.contains(*name)
                    || made.is_some_and(|made| {
                        script.steps[made].uses.iter().any(|it| needed.contains(it) && script.defines(it))
                    })
            };
            let is_getter = step
                .calls
                .iter()
                .all(|name| pattern!(r"^(is[A-Z]|has|to[A-Z]|get[A-Z]|size$|length$|equals$)").is_match(name));
            let changes = match &seen.changed {
                Some(changed) => changed.iter().any(|name| needed.contains(name)),
                None => {
                    variables.iter().any(|name| needed.contains(*name)) && !is_getter && step.origin == Origin::Snippet
                }
            };
            let is_silent = step.shown == Shown::No
                || step.shown == Shown::Echoed
                    && matches!(seen.shape, Shape::None | Shape::Void)
                    && !self.case.claims.iter().any(|it| it.step == Some(at));
            let is_effect = is_silent
                && step.defines.is_empty()
                && seen.error.is_none()
                && step.origin == Origin::Snippet
                && (!step.code.is_empty() || !step.calls.is_empty());
            let is_setting = variables.is_empty()
                && matches!(seen.shape, Shape::None | Shape::Void)
                && step.calls.first() != script.steps[finding.step].calls.first()
                && (!step.code.is_empty() && step.code.lines().count() == 1
                    || step.uses.iter().any(|name| script.imports.iter().any(|it| it.own && it.local == *name)));
            let defines = step.defines.iter().any(|name| needed.contains(name));
            let is_sound = self.case.obstacle(at, &self.observation).is_none()
                && (step.shown == Shown::No || !step.calls.is_empty());
            if defines
                || blocker == Some(at)
                || is_sound && (changes || is_effect && (is_setting || variables.iter().any(reaches)))
            {
                let replaces = step.value.is_some() || step.is_definition;
                needed.retain(|name| !(replaces && step.defines.contains(name)));
                needed.extend(step.uses.iter().cloned());
                kept.insert(at);
            }
        }
        kept
    }

    /// The question to ask when the test did not fail in the project's code.
    pub fn question(&self, text: &str) -> Note {
        let step = &self.case.script.steps[self.tests[0].finding.step];
        note(NoteKind::Question, text, &Quote::new(step.line, step.text()))
    }
}
