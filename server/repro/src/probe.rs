//! Holds each step's result against everything that the report says of it.

use crate::Case;
use crate::claim::{Claim, Stance, What};
use crate::compare::Fit;
use crate::observation::{Evaluated, Observation, Raised, Seen, Shape};
use crate::script::{Origin, Shown};

/// A step's result, held against the claims.
pub(crate) struct Probe {
    pub step: usize,
    /// The step that raised in its place, or itself.
    pub source: usize,
    pub seen: Seen,
    /// The claim that best describes the result as the wrong one.
    pub wrong: Option<(Fit, usize)>,
    /// A claim on this very step gives another result.
    pub differs: Option<usize>,
    /// It gives what the report wants of it.
    pub met: Option<usize>,
    pub is_fine: bool,
    pub is_flagged: bool,
}

impl Case {
    fn claims_where<'a>(&'a self, pick: impl Fn(&Claim) -> bool + 'a) -> impl Iterator<Item = usize> + 'a {
        (0..self.claims.len()).filter(move |&index| pick(&self.claims[index]))
    }

    pub(crate) fn wants(&self, step: Option<usize>, stance: Stance) -> Vec<usize> {
        self.claims_where(|claim| claim.step == step && claim.stance == stance && claim.is_result()).collect()
    }

    /// The earlier step whose error keeps this one from giving anything.
    pub(crate) fn blocker(&self, step: usize, observation: &Observation) -> Option<usize> {
        let (sources, steps) = (self.script.sources_of(step), &self.script.steps);
        let is_reported = |at: usize| {
            let is_wished = self
                .claims
                .iter()
                .any(|it| it.step == Some(at) && (it.stance == Stance::Expected || it.what == What::Fine));
            let on_variable =
                steps[at].uses.iter().any(|name| self.script.defines(name) && steps[step].uses.contains(name));
            let fits = |claim: usize| self.fit(claim, &observation.steps[at]) > Fit::No;
            on_variable
                && !is_wished
                && steps[at].shown == Shown::No
                && self.claims_where(|it| it.stance == Stance::Actual).any(fits)
        };
        (0..step).find(|&at| observation.steps[at].error.is_some() && (sources.contains(&at) || is_reported(at)))
    }

    pub(crate) fn probe(&self, step: usize, observation: &Observation) -> Probe {
        let source = self.blocker(step, observation).unwrap_or(step);
        let own = &observation.steps[step];
        let seen = match source == step {
            true => own.clone(),
            false => {
                Seen { error: observation.steps[source].error.clone(), values: own.values.clone(), ..Seen::default() }
            }
        };
        let is_report = |claim: &Claim| claim.stance != Stance::Expected && claim.is_result();
        let tied: Vec<usize> = self.claims_where(|it| it.step == Some(step) && is_report(it)).collect();
        let is_last = step + 1 == self.script.steps.len();
        let applies = |claim: &Claim| match (claim.step, claim.error()) {
            (Some(other), _) if other == step || other == source => true,
            // That something is raised says too little where the report names the error, or may mean another call.
            (_, Some(thrown)) if thrown.kind.is_none() => {
                (is_last || claim.hints.contains(&step))
                    && self
                        .claims
                        .iter()
                        .filter(|it| is_report(it))
                        .all(|it| it.error().is_none_or(|it| it.kind.is_none()))
            }
            (None, _) => {
                claim.stance == Stance::Actual || tied.iter().all(|&it| self.claims[it].stance != Stance::Actual)
            }
            (Some(other), _) => {
                tied.is_empty()
                    && claim.stance == Stance::Actual
                    && self.script.steps[other].calls.first() == self.script.steps[step].calls.first()
                    && self.script.steps[other].origin != self.script.steps[step].origin
            }
        };
        let rank = |index: usize| {
            (self.fit(index, &seen), self.claims[index].stance == Stance::Actual, self.claims[index].step == Some(step))
        };
        let fitting = self.claims_where(|it| is_report(it) && applies(it)).filter(|&index| rank(index).0 > Fit::No);
        let wrong =
            fitting.max_by_key(|&index| (rank(index), std::cmp::Reverse(index))).map(|index| (rank(index).0, index));
        let is_definite = |&&index: &&usize| {
            !matches!(&self.claims[index].what, What::Words(_))
                && self.claims[index].error().is_none_or(|it| it.kind.is_some())
        };
        let differs = tied.iter().find(is_definite).copied().filter(|_| wrong.is_none());
        let says = |what: What| self.claims.iter().any(|claim| claim.step == Some(step) && claim.what == what);
        let mut probe = Probe {
            step,
            source,
            seen,
            wrong,
            differs,
            met: None,
            is_fine: says(What::Fine) && !says(What::Wrong),
            is_flagged: says(What::Wrong),
        };
        probe.met = self.meets(&probe, &self.wants(Some(step), Stance::Expected));
        probe
    }

    /// The expectation that the result meets at least as well as it meets the report of the wrong one.
    pub(crate) fn meets(&self, probe: &Probe, wants: &[usize]) -> Option<usize> {
        let floor = probe.wrong.map_or(Fit::Roughly, |(fit, _)| fit);
        let is_shown_wrong = probe.wrong.is_some_and(|(_, claim)| self.claims[claim].stance == Stance::Actual);
        let is_vague = |index: usize| self.claims[index].error().is_some_and(|it| it.kind.is_none());
        let is_met = |&index: &usize| {
            self.fit(index, &probe.seen) >= floor && !(is_shown_wrong && is_vague(index) && self.names_error(probe))
        };
        let others =
            wants.iter().any(|index| !is_met(index) && self.check(*index, probe.step, &probe.seen, None).is_some());
        wants.iter().copied().find(is_met).filter(|_| !(is_shown_wrong && others))
    }

    fn names_error(&self, probe: &Probe) -> bool {
        probe.wrong.is_some_and(|(_, claim)| self.claims[claim].error().is_some_and(|it| it.kind.is_some()))
    }

    pub(crate) fn meets_loose(&self, probe: &Probe) -> Option<usize> {
        self.meets(probe, &self.wants(None, Stance::Expected))
    }

    /// What a run would show if the report were right.
    pub(crate) fn as_reported(&self) -> Observation {
        let steps = &self.script.steps;
        let last = steps
            .iter()
            .rposition(|step| step.shown != Shown::No && step.origin == Origin::Snippet)
            .or(steps.len().checked_sub(1));
        let shape = |code: &str| match code.chars().next().unwrap_or(' ') {
            _ if ["None", "null", "undefined"].contains(&code) => Shape::None,
            _ if self.dialect.table().keywords.contains(&code) => Shape::Bool,
            '"' | '\'' => Shape::Text,
            '[' | '(' | '{' => Shape::List,
            '-' | '0'..='9' => Shape::Int,
            _ => Shape::Object,
        };
        let seen = |step: usize| {
            let is_for = |claim: &Claim| claim.step.or(last) == Some(step) && claim.is_result();
            let said = [Stance::Actual, Stance::Unknown]
                .into_iter()
                .find_map(|stance| self.claims_where(move |it| is_for(it) && it.stance == stance).next());
            let text = said.and_then(|index| self.claims[index].value()).unwrap_or("?").to_owned();
            let described = |(&claim, code): (&usize, &String)| Evaluated {
                claim,
                equal: *code == text,
                shape: shape(code),
                class: format!("{:?}", shape(code)),
            };
            let own = said.map_or(Shape::None, |index| self.codes.get(&index).map_or(Shape::Text, |code| shape(code)));
            let raised = |thrown: &crate::claim::Thrown| Raised {
                kinds: vec![thrown.name().unwrap_or(self.dialect.table().any_error).to_owned()],
                message: thrown.message.clone(),
            };
            let error = said.and_then(|index| self.claims[index].error()).map(raised);
            let shape = if error.is_some() { Shape::Void } else { own };
            let truthy = text.eq_ignore_ascii_case("true");
            Seen {
                error,
                shape,
                class: format!("{shape:?}"),
                values: self.codes.iter().map(described).collect(),
                truthy,
                repr: text.clone(),
                text,
                ..Seen::default()
            }
        };
        Observation { imports: Vec::new(), steps: (0..steps.len()).map(seen).collect() }
    }
}
