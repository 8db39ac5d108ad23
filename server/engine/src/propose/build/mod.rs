//! The build investigator: mends what keeps a project from loading, compiling or installing, by rule.
//!
//! Invariant: a rule answers an error that a run has shown. A log only says where to look.

mod clean;
mod declare;
mod dependencies;
mod imports;
mod installed;
mod manifests;
mod names;
mod slips;
mod standard;
pub(crate) mod symptom;

use redgreen_core::{Evidence, EvidenceKind, Hypothesis, Investigator, Patch, RelPath, TestId, TestResult};
use redgreen_runners::Run;

pub(crate) use self::clean::Installs;
pub(crate) use self::declare::remedies;
pub(crate) use self::dependencies::{family, is_about_a_package, may_install};
use self::imports::Family;
use self::names::{NameIndex, Remedy};
use self::symptom::{Fault, Symptom};
use crate::error::EngineError;
use crate::locate::{Mark, Support};
use crate::project::Project;
use crate::project::tree::Tree;
use crate::propose::coordinator::{FixCoordinator, ProofResult, Submission};

/// Each is a cold run, or an install.
const MAX_TRIALS: usize = 10;
const MAX_REMEDIES: usize = 4;

/// Titled patches of a tree that might cure a symptom.
type Remedies<'a> = &'a dyn Fn(&Tree, &Symptom) -> Result<Vec<(String, Patch)>, EngineError>;

pub(crate) fn propose(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    let project = coordinator.project;
    for symptom in logged(project) {
        let Some((source, line)) = symptom.place.and_then(|at| Some((project.tree.source(&at.file)?, at.line))) else {
            continue;
        };
        let evidence = Evidence { kind: EvidenceKind::Log, text: format!("the log says: {}", symptom.text) };
        coordinator.mark(Mark {
            source,
            lines: line..=line,
            tests: Vec::new(),
            evidence,
            lift: 0.3,
            support: Support::Nothing,
        });
    }
    cure(coordinator, &|tree, symptom| Ok(in_code(project, tree, symptom)))?;
    let lacks = |symptom: &Symptom| dependencies::is_about_a_package(project, symptom);
    if dependencies::may_install(project)
        && symptoms(project, coordinator.baseline, &coordinator.still_red()).iter().any(lacks)
    {
        // Declaring the package keeps the import that a revert would drop.
        coordinator.close();
    }
    Ok(())
}

pub(crate) fn logged(project: &Project) -> Vec<Symptom> {
    project.job.log.iter().flat_map(|log| symptom::read(log.text(), project.mirror.files())).collect()
}

/// What keeps these tests from passing in a run, as far as rules know it.
fn symptoms(project: &Project, run: &Run, tests: &[TestId]) -> Vec<Symptom> {
    let mut all: Vec<Symptom> = Vec::new();
    let bears = |result: &&TestResult| tests.iter().any(|id| id.includes(&result.id) || result.id.includes(id));
    for error in run.failures().filter(bears).take(50).filter_map(|result| result.error.as_ref()) {
        // An assertion may quote any error, and a SyntaxError that is thrown by a parser says nothing of the code.
        let text =
            if error.kind.contains("Assertion") { String::new() } else { format!("{}: {}", error.kind, error.message) };
        for mut symptom in symptom::read(&text, project.mirror.files()) {
            symptom.place = symptom.place.or(error.frames.last().map(|frame| frame.location()));
            all.extend(
                (!all.iter().any(|known| known.fault == symptom.fault && known.name == symptom.name))
                    .then_some(symptom),
            );
        }
    }
    all
}

/// Tries the remedies of each symptom. One that only uncovers the next error is kept, and built upon.
pub(crate) fn cure(coordinator: &FixCoordinator, remedies: Remedies) -> Result<(), EngineError> {
    let (project, log) = (coordinator.project, logged(coordinator.project));
    let (mut patch, mut titles, mut trials) = (Patch::default(), Vec::<String>::new(), 0..MAX_TRIALS);
    let mut open = symptoms(project, coordinator.baseline, &coordinator.still_red());
    let mut claims: Vec<Hypothesis> = Vec::new();
    'symptoms: while !open.is_empty() && !coordinator.is_over() {
        let (symptom, red) = (open.remove(0), coordinator.still_red());
        let is_it = |other: &Symptom| other.fault == symptom.fault && other.name == symptom.name;
        let mut claim =
            Hypothesis::new(Investigator::Build, diagnosis(&symptom), 0.8).because(EvidenceKind::Stack, &symptom.text);
        if let Some(same) = log.iter().find(|other| is_it(other)) {
            claim = claim.because(EvidenceKind::Log, format!("the log says: {}", same.text));
        }
        let mut seen = Vec::new();
        for (title, more) in remedies(&project.tree.with(&patch), &symptom)? {
            if more.is_empty() || seen.contains(&more) || seen.len() == MAX_REMEDIES || trials.next().is_none() {
                continue;
            }
            coordinator.add_hypothesis(claim.clone());
            let whole = patch.then(&more);
            seen.push(more);
            let run = coordinator.trial(&whole, &red)?;
            let left = symptoms(project, &run, &red);
            let is_progress = !left.is_empty() && !left.iter().any(|it| is_it(it) && it.place == symptom.place);
            // An error about the name that the remedy has brought in refutes it, unless only that package's version is wrong.
            let refutes = |it: &Symptom| {
                title.contains(&format!("`{}`", it.name))
                    && (it.fault, symptom.fault) != (Fault::Package, Fault::Package)
            };
            if is_progress
                && !left.iter().any(refutes)
                && left.iter().all(|it| it.fault != Fault::Syntax || symptom.fault != Fault::Syntax)
            {
                (patch, open) = (whole, left);
                titles.push(title);
                claims.push(claim);
                continue 'symptoms;
            }
            let title =
                if titles.is_empty() { title } else { format!("Mend {} errors of the build", titles.len() + 1) };
            let is_whole = whole.paths().any(crate::project::declares_dependencies);
            let minimal = is_whole
                .then(|| redgreen_core::CheckName::Minimal.satisfied("each change ends one error of the build"));
            if let ProofResult::Proven =
                coordinator.submit(Submission { title, patch: whole, hypothesis: claim.clone(), minimal })?
            {
                claims.drain(..).for_each(|claim| coordinator.add_hypothesis(claim.confirmed()));
                (patch, titles, open) = (Patch::default(), Vec::new(), left);
                continue 'symptoms;
            }
        }
    }
    if !patch.is_empty() && !coordinator.is_over() {
        // Some tests may be green already, though others stay red for a reason that no rule knows.
        let title =
            if let [only] = &titles[..] { only.clone() } else { format!("Mend {} errors of the build", titles.len()) };
        coordinator.submit(Submission { title, patch, hypothesis: claims.swap_remove(0), minimal: None })?;
    }
    Ok(())
}

fn diagnosis(symptom: &Symptom) -> String {
    let name = &symptom.name;
    match symptom.fault {
        Fault::Name => format!("`{name}` is misspelt, or its import is missing or has moved"),
        Fault::Module => format!("The module `{name}` is misspelt, has moved or is not declared"),
        Fault::Syntax => format!(
            "There is a slip of syntax{}",
            symptom.place.as_ref().map_or(String::new(), |at| format!(" at {at}"))
        ),
        Fault::Package => format!("The name or the version of the package `{name}` is wrong"),
        Fault::Lock => format!("{name} does not match its manifest"),
    }
}

fn in_code(project: &Project, tree: &Tree, symptom: &Symptom) -> Vec<(String, Patch)> {
    let files = project.mirror.files();
    let is_code = |file: &&RelPath| project.is_own_code(file);
    let placed = symptom.place.as_ref().map(|at| &at.file).filter(is_code);
    // An error in linking modules has no frame, so the file is known by what it says.
    let needle = symptom.name.trim_end_matches(".js").rsplit(['/', '.']).next().unwrap_or_default();
    let fits = |file: &&RelPath| match symptom.fault {
        Fault::Syntax => tree.source(file).is_some_and(|source| source.syntax_error().is_some()),
        _ => tree.read(file).is_some_and(|bytes| String::from_utf8_lossy(&bytes).contains(needle)),
    };
    let is_unplaced = placed.is_none() && (symptom.fault != Fault::Name || symptom.text.contains("export"));
    let others = files.iter().filter(|_| is_unplaced).filter(is_code).take(500).filter(fits).take(8);
    let mut found = Vec::new();
    for (source, family) in placed.into_iter().chain(others).filter_map(|file| tree.source(file).zip(Family::of(file)))
    {
        let imports = family.imports(source.text().as_str());
        let remedies: Vec<Remedy> = match symptom.fault {
            Fault::Syntax => {
                let line =
                    symptom.place.as_ref().filter(|_| placed.is_some()).map(|at| at.line).or(source.syntax_error());
                slips::remedies(&source, line.unwrap_or(1), &symptom.text)
            }
            Fault::Name if is_unplaced && !imports.iter().any(|it| it.names.contains(&symptom.name)) => Vec::new(),
            Fault::Name => NameIndex::read(tree, files, family).for_name(&source, &symptom.name),
            Fault::Module => {
                let is_it = |import: &&imports::Import| import.module.split(['/', '.']).any(|part| part == needle);
                let Some(import) = imports.iter().find(|it| it.module == symptom.name).or(imports.iter().find(is_it))
                else {
                    continue;
                };
                let packages: Vec<String> =
                    installed::packages(project, family).into_iter().flat_map(|it| it.modules).collect();
                NameIndex::read(tree, files, family).for_module(&source, import, &packages)
            }
            Fault::Package | Fault::Lock => Vec::new(),
        };
        found
            .extend(remedies.into_iter().filter_map(|(title, edits)| Some((title, tree.edit(source.path(), &edits)?))));
    }
    found
}
