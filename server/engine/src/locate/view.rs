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
        Support::Nothing => 0.6 * site.score,
        Support::NearMiss => 0.6 * site.score + 0.05,
        Support::Experiment => 0.5 * site.score + 0.35,
        Support::Survivor => 0.2 * site.score + 0.7,
        Support::Proven => 0.95,
    };
    (confidence * 1000.0).round() / 1000.0
}

/// Best first. The top suspect of every group comes before any runner-up.
fn suspects(groups: &[Group]) -> Vec<Suspect> {
    let mut all = Vec::new();
    for (number, group) in groups.iter().enumerate() {
        let mut sites: Vec<&Site> = group.sites.iter().collect();
        sites.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
        let mut listed = HashMap::new();
        sites.retain(|site| {
            let seen = listed.entry((site.file(), site.function.as_ref().map(|function| &function.name))).or_insert(0);
            *seen += 1;
            *seen <= SUSPECTS_PER_FUNCTION
        });
        all.extend(
            sites
                .into_iter()
                .take(SUSPECTS_PER_GROUP)
                .enumerate()
                .map(|(rank, site)| (rank > 0, suspect(site, number))),
        );
    }
    all.sort_by(|(a_later, a), (b_later, b)| a_later.cmp(b_later).then(b.score.total_cmp(&a.score)));
    all.into_iter().map(|(_, suspect)| suspect).collect()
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
    let numbered =
        groups.iter().zip(0..).flat_map(|(group, number)| group.failures.iter().map(move |id| (id.clone(), number)));
    Event::Located { suspects: suspects(groups), groups: numbered.collect() }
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
    let mut all = Vec::new();
    for group in groups {
        let mut sites: Vec<&Site> = group.sites.iter().collect();
        sites.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
        let mut seen = HashSet::new();
        sites.retain(|site| seen.insert((site.file(), site.function.as_ref().map(|function| &function.name))));
        let cure = sites.first().copied().filter(|site| site.support == Support::Proven);
        all.extend(sites.iter().take(HYPOTHESES).enumerate().map(|(rank, site)| (rank > 0, hypothesis(site, cure))));
    }
    all.sort_by(|(a_later, a), (b_later, b)| a_later.cmp(b_later).then(b.confidence.total_cmp(&a.confidence)));
    let mut seen = HashSet::new();
    let all = all.into_iter().map(|(_, hypothesis)| hypothesis);
    all.filter(|hypothesis| seen.insert(hypothesis.title.clone())).take(HYPOTHESES).collect()
}

/// `cure` is where a proven patch changes the code.
fn hypothesis(site: &Site, cure: Option<&Site>) -> Hypothesis {
    let title = format!("The fault is {}", place(&suspect(site, 0)));
    let open =
        Hypothesis { evidence: site.evidence.clone(), ..Hypothesis::new(Investigator::Code, title, confidence(site)) };
    match cure {
        _ if site.support == Support::Proven => open.confirmed(),
        Some(cure) => open.refuted(format!(
            "a change at {}:{} passes the proof, and leaves this code as it is",
            cure.file(),
            cure.line()
        )),
        None => open,
    }
}

/// "in `total` at cart.py:31".
pub(crate) fn place(suspect: &Suspect) -> String {
    let function = suspect.function.as_ref().map_or(String::new(), |name| format!("in `{name}` "));
    format!("{function}at {}", suspect.location())
}
