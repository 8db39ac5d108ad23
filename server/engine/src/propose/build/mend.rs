//! Tries the remedies of each symptom. One that only uncovers the next error is kept, and built upon.

use redgreen_core::{CheckName, EvidenceKind, Hypothesis, Investigator, Patch};
use redgreen_runners::manifests::declares_dependencies;
use tracing::debug;

use super::observed::{symptoms_in_log, symptoms_in_run};
use super::remedy::Remedy;
use super::symptom::{Fault, Symptom};
use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::propose::coordinator::{FixCoordinator, ProofResult, Submission};

/// Each is a cold run, or an install.
const MAX_TRIALS: usize = 10;
/// For one symptom.
const MAX_REMEDIES: usize = 4;
const CONFIDENCE: f64 = 0.8;

/// Gives the remedies for a symptom that a tree shows.
type Rules<'a> = &'a dyn Fn(&Tree, &Symptom) -> Result<Vec<Remedy>, EngineError>;

/// The remedies that have each uncovered the next error, and are not proven yet.
#[derive(Default)]
struct Kept {
    patch: Patch,
    titles: Vec<String>,
    hypotheses: Vec<Hypothesis>,
}

struct Mender<'a> {
    coordinator: &'a FixCoordinator<'a>,
    rules: Rules<'a>,
    logged: Vec<Symptom>,
    kept: Kept,
    trials: usize,
}

pub(crate) fn mend(coordinator: &FixCoordinator, rules: Rules) -> Result<(), EngineError> {
    let project = coordinator.project;
    let mut mender = Mender { coordinator, rules, logged: symptoms_in_log(project), kept: Kept::default(), trials: 0 };
    let mut open = symptoms_in_run(project, coordinator.baseline, &coordinator.still_red());
    while !open.is_empty() && !coordinator.is_over() {
        if let Some(left) = mender.try_remedies(&open.remove(0))? {
            open = left;
        }
    }
    let Kept { patch, titles, mut hypotheses } = mender.kept;
    if !patch.is_empty() && !coordinator.is_over() {
        // Some tests may be green already, though others stay red for a reason that no rule knows.
        let hypothesis = hypotheses.swap_remove(0);
        coordinator.submit(Submission { title: title_of(&titles), patch, hypothesis, minimal: None })?;
    }
    Ok(())
}

impl Mender<'_> {
    /// If a remedy is kept or proven, returns the symptoms that are left with it.
    fn try_remedies(&mut self, symptom: &Symptom) -> Result<Option<Vec<Symptom>>, EngineError> {
        let coordinator = self.coordinator;
        let project = coordinator.project;
        let red = coordinator.still_red();
        let hypothesis = self.hypothesis(symptom);
        let remedies = (self.rules)(&project.tree.with(&self.kept.patch), symptom)?;
        debug!(fault = ?symptom.fault, remedies = remedies.len(), trials = self.trials, "a symptom of the build");
        let mut tried = Vec::new();
        for Remedy { title, patch } in remedies {
            if tried.len() == MAX_REMEDIES || self.trials == MAX_TRIALS {
                break;
            }
            if patch.is_empty() || tried.contains(&patch) {
                continue;
            }
            self.trials += 1;
            coordinator.add_hypothesis(hypothesis.clone());
            let whole = self.kept.patch.then(&patch);
            tried.push(patch);
            let run = coordinator.trial(&whole, &red)?;
            let left = symptoms_in_run(project, &run, &red);
            if uncovers_next_error(symptom, &title, &left) {
                debug!(left = left.len(), "a remedy has uncovered the next error, and is kept");
                self.kept.patch = whole;
                self.kept.titles.push(title);
                self.kept.hypotheses.push(hypothesis);
                return Ok(Some(left));
            }
            if self.prove(title, whole, &hypothesis)? {
                return Ok(Some(left));
            }
        }
        Ok(None)
    }

    /// Hands in the kept remedies with one more, which `title` names. Says whether they are proven.
    fn prove(&mut self, title: String, whole: Patch, hypothesis: &Hypothesis) -> Result<bool, EngineError> {
        let mut titles = self.kept.titles.clone();
        titles.push(title);
        let minimal = if whole.paths().any(declares_dependencies) {
            Some(CheckName::Minimal.satisfied("each change ends one error of the build"))
        } else {
            None
        };
        let submission = Submission { title: title_of(&titles), patch: whole, hypothesis: hypothesis.clone(), minimal };
        if !matches!(self.coordinator.submit(submission)?, ProofResult::Proven) {
            return Ok(false);
        }
        for hypothesis in std::mem::take(&mut self.kept).hypotheses {
            self.coordinator.add_hypothesis(hypothesis.confirmed());
        }
        Ok(true)
    }

    fn hypothesis(&self, symptom: &Symptom) -> Hypothesis {
        let hypothesis = Hypothesis::new(Investigator::Build, diagnosis(symptom), CONFIDENCE);
        let hypothesis = hypothesis.because(EvidenceKind::Stack, &symptom.text);
        match self.logged.iter().find(|logged| logged.is_same(symptom)) {
            Some(logged) => hypothesis.because(EvidenceKind::Log, format!("the log says: {}", logged.text)),
            None => hypothesis,
        }
    }
}

/// Whether the remedy with this title has ended `symptom`, and what is `left` are errors that were hidden behind it.
fn uncovers_next_error(symptom: &Symptom, title: &str, left: &[Symptom]) -> bool {
    let refutes = |other: &Symptom| {
        let is_unchanged = other.is_same(symptom) && other.place == symptom.place;
        let both_are = |fault| other.fault == fault && symptom.fault == fault;
        // An error about the name that the remedy has brought in refutes it, unless only that package's version is wrong.
        let is_about_remedy = title.contains(&format!("`{}`", other.name)) && !both_are(Fault::Package);
        is_unchanged || is_about_remedy || both_are(Fault::Syntax)
    };
    !left.is_empty() && !left.iter().any(refutes)
}

/// The title of a patch that is made of the remedies with these titles.
fn title_of(titles: &[String]) -> String {
    match titles {
        [only] => only.clone(),
        _ => format!("Mend {} errors of the build", titles.len()),
    }
}

fn diagnosis(symptom: &Symptom) -> String {
    let name = &symptom.name;
    match (symptom.fault, &symptom.place) {
        (Fault::Name, _) => format!("`{name}` is misspelt, or its import is missing or has moved"),
        (Fault::Module, _) => format!("The module `{name}` is misspelt, has moved or is not declared"),
        (Fault::Syntax, Some(place)) => format!("There is a slip of syntax at {place}"),
        (Fault::Syntax, None) => "There is a slip of syntax".to_owned(),
        (Fault::Package, _) => format!("The name or the version of the package `{name}` is wrong"),
        (Fault::Lock, _) => format!("{name} does not match its manifest"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symptom(fault: Fault, name: &str) -> Symptom {
        Symptom { fault, name: name.to_owned(), versions: Vec::new(), place: None, text: String::new() }
    }

    #[test]
    fn a_remedy_is_kept_only_for_an_error_that_it_has_not_made() {
        for (situation, fault, left, want) in [
            ("nothing is left", Fault::Name, None, false),
            ("another error shows", Fault::Name, Some((Fault::Name, "other")), true),
            ("the error stays", Fault::Name, Some((Fault::Name, "old")), false),
            ("the new name fails too", Fault::Name, Some((Fault::Module, "new")), false),
            ("the new package has a wrong version", Fault::Package, Some((Fault::Package, "new")), true),
            ("the file still does not parse", Fault::Syntax, Some((Fault::Syntax, "other")), false),
        ] {
            let left = Vec::from_iter(left.map(|(fault, name)| symptom(fault, name)));
            assert_eq!(uncovers_next_error(&symptom(fault, "old"), "Write `new`", &left), want, "{situation}");
        }
    }
}
