//! Settles which step shows the bug, and what it should give.
//!
//! Invariant: a run only confirms what the words say. It never turns a value that the report calls right into the
//! wrong one, so code that has been fixed is not taken for broken.

use redgreen_core::{NoteKind, TestError};

use crate::claim::{Claim, Stance, What};
use crate::compare::{Check, Fit, resembles};
use crate::observation::{Observation, Shape};
use crate::probe::Probe;
use crate::script::{Origin, Shown};
use crate::{Case, Draft, Verdict, note};

const MAX_FINDINGS: usize = 4;
const MAX_GUARDS: usize = 3;

/// One test to write.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub step: usize,
    pub check: Check,
    /// The claim that gives the expectation.
    pub wanted: Option<usize>,
    /// The claim that today's result bears out.
    pub wrong: Option<usize>,
    /// The type of the error that it raises today.
    pub raises: Option<String>,
}

impl Case {
    /// Without an observation, the code is taken to give what the report says that it gives.
    pub fn judge(&self, observation: Option<Observation>) -> Result<Draft<'_>, Verdict> {
        let was_run = observation.is_some();
        let observation =
            observation.filter(|it| it.steps.len() == self.script.steps.len()).unwrap_or_else(|| self.as_reported());
        let runnable = (0..self.script.steps.len()).filter(|&step| self.obstacle(step, &observation).is_none());
        let probes: Vec<Probe> = runnable
            .filter(|&step| !observation.steps[step].skipped || self.blocker(step, &observation).is_some())
            .map(|step| self.probe(step, &observation))
            .collect();
        let mut notes = Vec::new();
        let has_changed = probes
            .iter()
            .any(|probe| probe.differs.is_some() && (probe.met.is_some() || self.meets_loose(probe).is_some()));
        let (mut findings, unconfirmed): (Vec<Finding>, Vec<Finding>) =
            probes.iter().filter_map(|probe| self.tied(probe)).partition(|finding| finding.wrong.is_some());
        if findings.is_empty() && !has_changed {
            findings.extend(
                self.loose(&probes)
                    .or_else(|| self.crash(&probes))
                    .or_else(|| self.opposite(&probes, &mut notes))
                    .or_else(|| self.something(&probes)),
            );
        }
        // An assertion needs no report of the wrong value beside it.
        let is_asserted = |finding: &Finding| finding.wanted.is_some_and(|claim| self.claims[claim].asserted);
        let is_alone = findings.iter().all(|finding| finding.wrong.is_none());
        if is_alone && !unconfirmed.is_empty() {
            findings.clear();
        }
        findings.extend(unconfirmed.into_iter().filter(|it| !has_changed && (is_alone || is_asserted(it))));
        // Prose often repeats the snippet's call in other words.
        let best = findings.iter().map(|it| self.script.steps[it.step].origin).max();
        findings.retain(|it| Some(self.script.steps[it.step].origin) == best);
        findings.dedup_by(|a, b| a.step == b.step);
        findings.truncate(MAX_FINDINGS);
        if findings.is_empty() {
            return Err(self.verdict(&probes, &observation, was_run));
        }
        let is_free = |probe: &&Probe| findings.iter().all(|finding| finding.step != probe.step);
        let guards = probes.iter().filter(is_free).filter_map(|probe| self.guard(probe)).take(MAX_GUARDS).collect();
        Ok(Draft::new(self, observation, findings, guards, notes))
    }

    /// The first of `wants` that the step can be held to.
    fn finding(&self, probe: &Probe, wants: &[usize]) -> Option<Finding> {
        let wrong = probe.wrong.map(|(_, claim)| claim);
        let floor = probe.wrong.map_or(Fit::Roughly, |(fit, _)| fit);
        let is_open = |&&index: &&usize| {
            self.fit(index, &probe.seen) < floor || self.claims[index].error().is_some_and(|it| it.kind.is_none())
        };
        let checks = wants
            .iter()
            .filter(is_open)
            .filter_map(|&index| Some((index, self.check(index, probe.step, &probe.seen, wrong)?)));
        let doubt = |(index, check): &(usize, Check)| match check {
            Check::Equals(..) if self.is_alike(*index, probe) => 0,
            Check::Raises(_) if self.claims[*index].error().is_some_and(|it| it.kind.is_some()) => 0,
            Check::Equals(..) => 1,
            _ => 2,
        };
        // "500 instead of 400" may be about the reporter's own program; "expected" is about this one.
        let is_plain = |index: usize| pattern!(r"(?i)expect|should|must").is_match(&self.claims[index].quote.text);
        let is_aside = |index: usize| !is_plain(index) && self.claims[index].quote.text.contains("instead of");
        let (wanted, check) = checks.min_by_key(|it| (is_aside(it.0), doubt(it)))?;
        let step = if matches!(check, Check::Raises(_) | Check::RaisesOther(_)) { probe.source } else { probe.step };
        Some(Finding {
            step,
            check,
            wanted: Some(wanted),
            wrong,
            raises: probe.seen.error.as_ref().map(|it| it.kind().to_owned()),
        })
    }

    /// Whether a value is of the kind that the step gives.
    fn is_alike(&self, index: usize, probe: &Probe) -> bool {
        let (claim, seen) = (&self.claims[index], &probe.seen);
        let is_number = |shape| matches!(shape, Shape::Int | Shape::Float);
        match seen.evaluated(index) {
            _ if claim.asserted || claim.error().is_some() => true,
            Some(value) => {
                value.class == seen.class
                    || is_number(value.shape) && is_number(seen.shape)
                    || matches!(seen.shape, Shape::None | Shape::Void)
            }
            None => {
                seen.shape == Shape::Text
                    && self.script.steps[probe.step].shown == Shown::Printed
                    && matches!(claim.what, What::Value(_))
            }
        }
    }

    /// A value of no stance is the expectation once the report's wrong value is borne out.
    fn leftovers(&self, probe: &Probe, step: Option<usize>) -> Vec<usize> {
        let is_shown_wrong = probe.wrong.is_some_and(|(_, claim)| self.claims[claim].stance == Stance::Actual);
        let is_value = |index: &usize| {
            is_shown_wrong && matches!(self.claims[*index].what, What::Value(_)) && self.is_alike(*index, probe)
        };
        self.wants(step, Stance::Unknown).into_iter().filter(is_value).collect()
    }

    /// A step that the report gives an expectation of its own.
    fn tied(&self, probe: &Probe) -> Option<Finding> {
        let is_asserted = self.claims.iter().any(|it| it.step == Some(probe.step) && it.asserted);
        (probe.met.is_none() && probe.differs.is_none() && (!probe.is_fine || is_asserted)).then_some(())?;
        let finding = self.finding(probe, &self.wants(Some(probe.step), Stance::Expected));
        let finding = finding.or_else(|| self.finding(probe, &self.leftovers(probe, Some(probe.step))))?;
        self.is_credible(&finding, probe).then_some(finding)
    }

    /// Where nothing confirms today's result, the expectation has to be beyond doubt.
    fn is_credible(&self, finding: &Finding, probe: &Probe) -> bool {
        let is_told =
            self.claims.iter().any(|it| it.stance == Stance::Actual && it.error().is_some_and(|it| it.kind.is_some()));
        let is_hang = finding.raises.as_deref() == Some(TestError::TIMEOUT);
        finding.wrong.is_some()
            || finding.wanted.is_some_and(|claim| self.is_alike(claim, probe))
                && !is_hang
                && !(finding.raises.is_some() && is_told)
    }

    /// The expectation stands in prose that names no step.
    fn loose(&self, probes: &[Probe]) -> Option<Finding> {
        let wants = self.wants(None, Stance::Expected);
        let reported = |probe: &Probe| {
            self.claims
                .iter()
                .find(|it| it.step == Some(probe.step) && it.stance != Stance::Expected)
                .and_then(Claim::value)
        };
        let complaints: Vec<usize> = self.wants(None, Stance::Actual);
        let score = |probe: &Probe| {
            let step = &self.script.steps[probe.step];
            let shows = |claim: &Claim, want: &Claim| match (claim.error(), want.error()) {
                (Some(shown), Some(wanted)) => shown.name() == wanted.name(),
                _ => claim.what == want.what,
            };
            let mut own = self.claims.iter().filter(|it| it.step == Some(probe.step) && it.stance != Stance::Expected);
            let is_example = wants.first().is_some_and(|&want| own.any(|claim| shows(claim, &self.claims[want])));
            // What the report shows decides where it can, since that is the same before and after a fix.
            let complaint = complaints.iter().position(|&index| match (reported(probe), self.claims[index].value()) {
                (Some(shown), Some(said)) => resembles(said, shown),
                _ => self.fit(index, &probe.seen) > Fit::No,
            });
            let crashes = self
                .claims
                .iter()
                .any(|it| it.step == Some(probe.step) && it.stance != Stance::Expected && it.error().is_some());
            let hints = wants
                .first()
                .map_or(0, |&want| self.claims[want].hints.iter().filter(|&&it| it == probe.step).count().min(3));
            let points = 6 * usize::from(probe.is_flagged)
                + 5 * usize::from(crashes || complaint.is_some())
                + usize::from(complaint == Some(0))
                + 2 * hints
                + 2 * usize::from(step.shown != Shown::No)
                + 2 * usize::from(reported(probe).is_some())
                + step.origin as usize;
            let is_open = !probe.is_fine
                && probe.met.is_none()
                && !is_example
                && (step.value.is_some() || probe.seen.error.is_some());
            is_open.then_some((
                points,
                if step.origin == Origin::Snippet { probe.step as isize } else { -(probe.step as isize) },
            ))
        };
        let probe = probes.iter().filter(|probe| score(probe).is_some()).max_by_key(|probe| score(probe))?;
        let step = &self.script.steps[probe.step];
        let is_about_result = |&index: &usize| {
            let claim = &self.claims[index];
            step.shown != Shown::No
                || !step.code.is_empty()
                || claim.error().is_some()
                || probe.seen.error.is_none()
                || pattern!(r"(?i)return|give|result|get|output|yield").is_match(&claim.quote.text)
        };
        let usable: Vec<usize> = wants.iter().copied().filter(is_about_result).collect();
        let is_definite = |index: &usize| self.claims[*index].error().is_none_or(|it| it.kind.is_some());
        let is_refuted = probe.wrong.is_none()
            && (complaints.iter().any(is_definite)
                || probes.iter().any(|it| it.differs.is_some() || self.meets_loose(it).is_some()));
        (!is_refuted && self.meets_loose(probe).is_none()).then_some(())?;
        let finding = self.finding(probe, &usable).or_else(|| self.finding(probe, &self.leftovers(probe, None)))?;
        self.is_credible(&finding, probe).then_some(finding)
    }

    /// The reported error, with no word on what should happen instead.
    fn crash(&self, probes: &[Probe]) -> Option<Finding> {
        let is_unwanted = |probe: &&Probe| {
            probe.seen.error.is_some() && !probe.is_fine && probe.met.is_none() && self.meets_loose(probe).is_none()
        };
        let (probe, (_, wrong)) = probes.iter().filter(is_unwanted).find_map(|probe| Some((probe, probe.wrong?)))?;
        let raises = probe.seen.error.as_ref().map(|it| it.kind().to_owned());
        Some(Finding { step: probe.source, check: Check::Runs, wanted: None, wrong: Some(wrong), raises })
    }

    /// To call one truth value wrong is to ask for the other.
    fn opposite(&self, probes: &[Probe], notes: &mut Vec<redgreen_core::Note>) -> Option<Finding> {
        let shown = self.script.steps.iter().filter(|step| step.shown != Shown::No).count();
        let is_doubted = self.claims.iter().any(|it| it.what == What::Wrong)
            || pattern!(r"(?i)\b(should|expect)").is_match(&self.report);
        let is_blamed = |probe: &&Probe| {
            probe.is_flagged || shown == 1 && is_doubted && !probe.is_fine && self.meets_loose(probe).is_none()
        };
        let mut blamed = probes.iter().filter(|it| it.seen.shape == Shape::Bool && it.met.is_none()).filter(is_blamed);
        let (probe, (_, wrong)) = blamed
            .find_map(|it| Some((it, it.wrong.filter(|(_, claim)| self.claims[*claim].stance == Stance::Actual)?)))?;
        let other = self.dialect.table().keywords[usize::from(probe.seen.truthy)];
        let text = format!(
            "{} should give `{other}`, since the report calls `{}` wrong.",
            self.script.steps[probe.step].brief(),
            probe.seen.repr
        );
        notes.push(note(NoteKind::Assumption, &text, &self.claims[wrong].quote));
        Some(Finding {
            step: probe.step,
            check: Check::Equals(crate::compare::View::Itself, other.to_owned()),
            wanted: None,
            wrong: Some(wrong),
            raises: None,
        })
    }

    /// Nothing came back, and the report asks for a result without spelling it out.
    fn something(&self, probes: &[Probe]) -> Option<Finding> {
        let asks = pattern!(
            r"(?i)\b(expect(ed)?|should (give|return|get|be)) an? (result|match|object|instance)\b|should match\b"
        );
        let is_blamed = |probe: &&Probe| probe.seen.shape == Shape::None && !probe.is_fine && probe.met.is_none();
        let mut blamed = probes.iter().filter(is_blamed).filter_map(|it| Some((it.step, it.wrong?.1)));
        let (step, wrong) = blamed.find(|&(step, claim)| {
            self.claims[claim].step == Some(step) && self.claims[claim].stance == Stance::Actual
        })?;
        let is_wanted =
            self.claims.iter().any(|it| it.stance == Stance::Expected && it.what == self.claims[wrong].what);
        (asks.is_match(&self.report) && !is_wanted).then_some(Finding {
            step,
            check: Check::Present,
            wanted: None,
            wrong: Some(wrong),
            raises: None,
        })
    }

    /// A call that the report says works, and that does.
    fn guard(&self, probe: &Probe) -> Option<Finding> {
        (probe.differs.is_none() && probe.source == probe.step && !probe.is_flagged).then_some(())?;
        let shown = probe
            .wrong
            .filter(|(_, claim)| probe.is_fine && self.claims[*claim].step == Some(probe.step))
            .map(|(_, claim)| claim);
        let wanted = probe.met.or(shown).filter(|&claim| self.fit(claim, &probe.seen) == Fit::Exactly);
        let check = match wanted.and_then(|claim| self.check(claim, probe.step, &probe.seen, Some(claim))) {
            Some(Check::RaisesOther(_)) => return None,
            Some(check) => check,
            None => (probe.is_fine && probe.seen.error.is_none() && !self.script.steps[probe.step].calls.is_empty())
                .then_some(Check::Runs)?,
        };
        Some(Finding { step: probe.step, check, wanted, wrong: None, raises: None })
    }
}
