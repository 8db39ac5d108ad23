//! The ranking as a report shows it.

use std::collections::{HashMap, HashSet};

use redgreen_core::words::brief;
use redgreen_core::{Event, Hypothesis, Investigator, Report, Suspect};

use super::{Group, Site, Support};

const SUSPECTS_PER_GROUP: usize = 12;
/// Lines of one block tie, and would crowd every other function out.
const SUSPECTS_PER_FUNCTION: usize = 3;
pub(crate) const HYPOTHESES: usize = 5;

/// The first run alone never makes a line more than likely; only changing it can.
fn confidence(site: &Site) -> f64 {
    let confidence = match site.support {
        Support::Nothing => 0.6 * site.shown_score,
        Support::NearMiss => 0.55 * site.shown_score + 0.145,
        Support::Experiment => 0.5 * site.shown_score + 0.35,
        Support::Survivor => 0.2 * site.shown_score + 0.7,
        Support::Proven => 0.95,
    };
    (confidence * 1000.0).round() / 1000.0
}

/// A group's sites by falling confidence, with at most `per_function` of each function.
fn best_sites(group: &Group, per_function: usize) -> Vec<&Site> {
    let mut sites: Vec<&Site> = group.sites.iter().collect();
    sites.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
    let mut listed = HashMap::new();
    sites.retain(|site| {
        let seen = listed.entry((site.file(), site.function.as_ref().map(|function| &function.name))).or_insert(0);
        *seen += 1;
        *seen <= per_function
    });
    sites
}

/// Joins the groups' lists, best first. The first of every list comes before any runner-up.
fn merge<T>(lists: Vec<Vec<T>>, score: impl Fn(&T) -> f64) -> Vec<T> {
    let mut leaders = Vec::new();
    let mut runners_up = Vec::new();
    for list in lists {
        let mut items = list.into_iter();
        leaders.extend(items.next());
        runners_up.extend(items);
    }
    leaders.sort_by(|a, b| score(b).total_cmp(&score(a)));
    runners_up.sort_by(|a, b| score(b).total_cmp(&score(a)));
    leaders.extend(runners_up);
    leaders
}

fn suspects(groups: &[Group]) -> Vec<Suspect> {
    let mut lists: Vec<Vec<Suspect>> = Vec::new();
    for (number, group) in groups.iter().enumerate() {
        let sites = best_sites(group, SUSPECTS_PER_FUNCTION);
        lists.push(sites.into_iter().take(SUSPECTS_PER_GROUP).map(|site| suspect(site, number)).collect());
    }
    merge(lists, |suspect| suspect.score)
}

fn suspect(site: &Site, group: usize) -> Suspect {
    Suspect {
        file: site.file().clone(),
        line: site.line(),
        function: site.function.as_ref().map(|function| function.name.clone()),
        score: confidence(site),
        code: brief(site.source.text().line(site.line()), 200),
        group,
        evidence: site.evidence.clone(),
    }
}

/// The ranking so far, with the failures that each suspect would explain.
pub(crate) fn located(groups: &[Group]) -> Event {
    let mut numbered = Vec::new();
    for (number, group) in groups.iter().enumerate() {
        numbered.extend(group.failures.iter().map(|id| (id.clone(), number)));
    }
    Event::Located { suspects: suspects(groups), groups: numbered.into_iter().collect() }
}

/// Puts the groups, their suspects and the leading hypotheses in the report.
pub(crate) fn publish(groups: &[Group], report: &mut Report) {
    let mut numbers = HashMap::new();
    for (number, group) in groups.iter().enumerate().rev() {
        numbers.extend(group.failures.iter().map(|id| (id, number)));
    }
    for failure in &mut report.failures {
        failure.group = numbers.get(&failure.id).copied();
    }
    report.suspects = suspects(groups);
    report.hypotheses = hypotheses(groups.iter());
}

/// One hypothesis for each of the leading functions.
pub(crate) fn hypotheses<'g>(groups: impl Iterator<Item = &'g Group>) -> Vec<Hypothesis> {
    let mut lists: Vec<Vec<Hypothesis>> = Vec::new();
    for group in groups {
        let sites = best_sites(group, 1);
        let fixed_at = sites.first().copied().filter(|site| site.support == Support::Proven);
        lists.push(sites.into_iter().take(HYPOTHESES).map(|site| hypothesis(site, fixed_at)).collect());
    }
    let mut all = merge(lists, |hypothesis| hypothesis.confidence);
    let mut titles = HashSet::new();
    all.retain(|hypothesis| titles.insert(hypothesis.title.clone()));
    all.truncate(HYPOTHESES);
    all
}

/// `fixed_at` is where a proven patch changes the code.
fn hypothesis(site: &Site, fixed_at: Option<&Site>) -> Hypothesis {
    let title = format!("The fault is {}", place(&suspect(site, 0)));
    let open =
        Hypothesis { evidence: site.evidence.clone(), ..Hypothesis::new(Investigator::Code, title, confidence(site)) };
    if site.support == Support::Proven {
        return open.confirmed();
    }
    let Some(other) = fixed_at else { return open };
    open.refuted(format!(
        "a change at {}:{} passes the proof, and leaves this code as it is",
        other.file(),
        other.line()
    ))
}

/// "in `total` at cart.py:31".
pub(crate) fn place(suspect: &Suspect) -> String {
    let function = suspect.function.as_ref().map_or(String::new(), |name| format!("in `{name}` "));
    format!("{function}at {}", suspect.location())
}
