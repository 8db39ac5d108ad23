//! Chooses, by data flow, the steps that a test runs before the one that it checks.

use std::collections::BTreeSet;

use lazy_regex::regex;

use super::Finding;
use crate::compare::Check;
use crate::observation::{Observation, Observed};
use crate::resolve::ResolvedReport;
use crate::script::{Origin, Script, Shown, Step, free_names};

/// The earlier steps that define what the finding reads, or that may change it.
pub(super) fn needed_steps(report: &ResolvedReport, observation: &Observation, finding: &Finding) -> BTreeSet<usize> {
    let script = &report.script;
    let checked = &script.steps[finding.step];
    let mut needed = checked.uses.clone();
    if let Check::Equals(_, code) | Check::Contains(code) | Check::Lacks(code) | Check::Raises(code) = &finding.check
        && let Some(source) = report.dialect.expression(code)
    {
        needed.extend(free_names(source.root()));
    }
    let blocker = report.blocker(finding.step, observation);
    let mut kept = BTreeSet::new();
    for at in (0..finding.step).rev() {
        let step = &script.steps[at];
        let seen = &observation.steps[at];
        let defines = step.defines.iter().any(|name| needed.contains(name));
        let can_act = report.obstacle(at, observation).is_none() && (!step.is_shown() || !step.calls.is_empty());
        let acts_on_needed = changes(script, step, seen, &needed)
            || (is_run_for_effect(report, at, seen)
                && (is_global_setting(script, step, seen, checked) || reaches(script, at, &needed)));
        if defines || blocker == Some(at) || (can_act && acts_on_needed) {
            if step.value.is_some() || step.is_definition {
                needed.retain(|name| !step.defines.contains(name));
            }
            needed.extend(step.uses.iter().cloned());
            kept.insert(at);
        }
    }
    kept
}

/// The script's own variables that a step reads.
fn variables<'a>(script: &'a Script, step: &'a Step) -> impl Iterator<Item = &'a String> {
    step.uses.iter().filter(|name| script.defines(name))
}

/// Whether a step changes a needed variable, or may where the runtime cannot tell.
fn changes(script: &Script, step: &Step, seen: &Observed, needed: &BTreeSet<String>) -> bool {
    if let Some(changed) = &seen.changed {
        return changed.iter().any(|name| needed.contains(name));
    }
    let getter = regex!(r"^(is[A-Z]|has|to[A-Z]|get[A-Z]|size$|length$|equals$)");
    step.origin == Origin::Snippet
        && variables(script, step).any(|name| needed.contains(name))
        && !step.calls.iter().all(|name| getter.is_match(name))
}

fn is_run_for_effect(report: &ResolvedReport, at: usize, seen: &Observed) -> bool {
    let step = &report.script.steps[at];
    let is_silent = match step.shown {
        Shown::No => true,
        Shown::Echoed => seen.shape.is_nothing() && report.claims_on(at).next().is_none(),
        Shown::Printed => false,
    };
    is_silent
        && step.defines.is_empty()
        && seen.error.is_none()
        && step.origin == Origin::Snippet
        && (!step.code.is_empty() || !step.calls.is_empty())
}

/// Whether a step looks as if it sets up the project or the runtime as a whole.
fn is_global_setting(script: &Script, step: &Step, seen: &Observed, checked: &Step) -> bool {
    let uses_project = script.imports.iter().any(|import| import.own && step.uses.contains(&import.local));
    variables(script, step).next().is_none()
        && seen.shape.is_nothing()
        && step.calls.first() != checked.calls.first()
        && (step.code.lines().count() == 1 || uses_project)
}

/// Whether a step reads a needed variable, or one that was made from it: a part of an object, held in a variable of
/// its own, changes the whole.
fn reaches(script: &Script, at: usize, needed: &BTreeSet<String>) -> bool {
    variables(script, &script.steps[at]).any(|name| {
        let maker = script.steps[..at].iter().rfind(|earlier| earlier.defines.contains(name));
        needed.contains(name) || maker.is_some_and(|maker| variables(script, maker).any(|it| needed.contains(it)))
    })
}
