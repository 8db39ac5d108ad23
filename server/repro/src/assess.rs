//! Holds each step's result against everything that the report says of it.

use std::cmp::Reverse;

use redgreen_core::Mask;

use crate::claim::ExpectedOrActual::{self, Actual, Expected, Unknown};
use crate::claim::{Claim, Claimed};
use crate::compare::Fit;
use crate::observation::{Evaluated, Observation, Observed, Raised, Shape};
use crate::resolve::ResolvedReport;
use crate::script::Origin;

/// A step's result, held against the claims.
pub(crate) struct Assessment {
    pub step: usize,
    /// The step that raised in its place, or itself.
    pub source: usize,
    pub seen: Observed,
    /// The claim that best describes the result as the wrong one.
    pub wrong: Option<usize>,
    /// How well an expectation has to fit the result to count as met: at least as well as `wrong` does.
    pub least_fit: Fit,
    /// A claim on this very step that gives another result.
    pub differs: Option<usize>,
    /// An expectation of this step that the result meets.
    pub met: Option<usize>,
    pub is_called_right: bool,
    pub is_called_wrong: bool,
}

/// Whether a claim may give the result that the reporter saw.
fn may_be_actual(claim: &Claim) -> bool {
    claim.side != Expected && claim.is_result()
}

impl ResolvedReport {
    pub(crate) fn assess(&self, step: usize, observation: &Observation) -> Assessment {
        let source = self.blocker(step, observation).unwrap_or(step);
        let own = &observation.steps[step];
        let seen = if source == step {
            own.clone()
        } else {
            Observed {
                error: observation.steps[source].error.clone(),
                values: own.values.clone(),
                ..Observed::default()
            }
        };
        let tied = self.claims_where(|claim| claim.step == Some(step) && may_be_actual(claim));
        let applicable = self.claims_where(|claim| may_be_actual(claim) && self.applies(claim, step, source, &tied));
        let fitting = applicable.into_iter().map(|index| (self.fit(index, &seen), index));
        let best = fitting.filter(|(fit, _)| *fit > Fit::No).max_by_key(|&(fit, index)| {
            let claim = &self.claims[index];
            (fit, claim.side == Actual, claim.step == Some(step), Reverse(index))
        });
        let is_definite = |claim: &Claim| !matches!(claim.what, Claimed::Words(_)) && !claim.is_unnamed_error();
        let differs =
            if best.is_some() { None } else { tied.into_iter().find(|&index| is_definite(&self.claims[index])) };
        let is_called = |what: Claimed| self.claims_on(step).any(|claim| claim.what == what);
        let mut assessment = Assessment {
            step,
            source,
            seen,
            wrong: best.map(|(_, claim)| claim),
            least_fit: best.map_or(Fit::Roughly, |(fit, _)| fit),
            differs,
            met: None,
            is_called_right: is_called(Claimed::Fine) && !is_called(Claimed::Wrong),
            is_called_wrong: is_called(Claimed::Wrong),
        };
        assessment.met = self.met_among(&assessment, &self.results(Some(step), Expected));
        assessment
    }

    /// Whether a reported result may be that of `step`, whose own reported results are `tied`.
    fn applies(&self, claim: &Claim, step: usize, source: usize, tied: &[usize]) -> bool {
        if claim.step == Some(step) || claim.step == Some(source) {
            return true;
        }
        let steps = &self.script.steps;
        // That something is raised says too little where the report names the error, or may mean another call.
        if claim.is_unnamed_error() {
            let is_meant = step + 1 == steps.len() || claim.hints.contains(&step);
            return is_meant && !self.claims.iter().any(|other| may_be_actual(other) && other.is_named_error());
        }
        match claim.step {
            None => claim.side == Actual || tied.iter().all(|&index| self.claims[index].side != Actual),
            Some(other) => {
                tied.is_empty()
                    && claim.side == Actual
                    && steps[other].calls.first() == steps[step].calls.first()
                    && steps[other].origin != steps[step].origin
            }
        }
    }

    /// The claim that the result bears out, if the report gives it as what happens.
    pub(crate) fn confirmed_actual(&self, assessment: &Assessment) -> Option<usize> {
        assessment.wrong.filter(|&claim| self.claims[claim].side == Actual)
    }

    /// An expectation that is tied to no step, and that the result meets.
    pub(crate) fn met_untied(&self, assessment: &Assessment) -> Option<usize> {
        self.met_among(assessment, &self.results(None, Expected))
    }

    /// The expectation that the result meets at least as well as it meets the report of the wrong one.
    fn met_among(&self, assessment: &Assessment, expectations: &[usize]) -> Option<usize> {
        let confirmed = self.confirmed_actual(assessment);
        let is_reported_error = confirmed.is_some_and(|claim| self.claims[claim].is_named_error());
        let mut met = None;
        for &index in expectations {
            let is_too_vague = is_reported_error && self.claims[index].is_unnamed_error();
            if self.fit(index, &assessment.seen) >= assessment.least_fit && !is_too_vague {
                met = met.or(Some(index));
            } else if confirmed.is_some() && self.check(index, assessment.step, &assessment.seen, None).is_some() {
                return None;
            }
        }
        met
    }

    /// What a run would show if the report were right.
    pub(crate) fn as_reported(&self) -> Observation {
        let steps = &self.script.steps;
        let last_shown = steps.iter().rposition(|step| step.is_shown() && step.origin == Origin::Snippet);
        let last = last_shown.or(steps.len().checked_sub(1));
        Observation {
            steps: (0..steps.len()).map(|step| self.reported(step, last)).collect(),
            ..Observation::default()
        }
        .masked(&Mask::default())
    }

    /// The result that the report gives for a step. Claims that are tied to no step count for `last`.
    fn reported(&self, step: usize, last: Option<usize>) -> Observed {
        let first_of = |side: ExpectedOrActual| {
            self.claims.iter().position(|it| it.step.or(last) == Some(step) && it.is_result() && it.side == side)
        };
        let index = first_of(Actual).or_else(|| first_of(Unknown));
        let claim = index.map(|index| &self.claims[index]);
        let text = claim.and_then(Claim::value).unwrap_or("?").to_owned();
        let error = claim.and_then(Claim::error).map(|thrown| Raised {
            kinds: vec![thrown.name().unwrap_or(self.dialect.table().any_error).to_owned()],
            message: thrown.message.clone(),
            shown: String::new(),
        });
        let shape = match index {
            None => Shape::None,
            Some(_) if error.is_some() => Shape::Void,
            Some(index) => self.codes.get(&index).map_or(Shape::Text, |code| self.shape_of(code)),
        };
        let mut values = Vec::new();
        for (&claim, code) in &self.codes {
            let shape = self.shape_of(code);
            values.push(Evaluated { claim, equal: *code == text, shape, class: format!("{shape:?}") });
        }
        Observed {
            error,
            shape,
            class: format!("{shape:?}"),
            values,
            truthy: text.eq_ignore_ascii_case("true"),
            repr: text.clone(),
            text,
            ..Observed::default()
        }
    }

    fn shape_of(&self, code: &str) -> Shape {
        if ["None", "null", "undefined"].contains(&code) {
            return Shape::None;
        }
        if self.dialect.booleans().contains(&code) {
            return Shape::Bool;
        }
        match code.chars().next() {
            Some('"' | '\'') => Shape::Text,
            Some('[' | '(' | '{') => Shape::List,
            Some('-' | '0'..='9') => Shape::Int,
            _ => Shape::Object,
        }
    }
}
