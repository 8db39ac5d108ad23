//! Mends a manifest: a misspelt package, a version that does not exist, a dependency that is not declared.
//!
//! Invariants: nothing is installed without the user's consent; and a package's name comes from the project's own
//! imports, its lock file or what is installed, never from a search of a registry.

use std::sync::Arc;

use redgreen_core::words::brief;
use redgreen_core::{FileChange, Outcome, Patch, RelPath, Report};
use redgreen_runners::Role;

use super::clean::{self, Installs};
use super::imports::{Family, near};
use super::installed::{self, Package, numbers};
use super::manifests::{self, Manifest};
use super::names::Project;
use super::symptom::{self, Fault, Symptom};
use crate::observe::{self, Purpose};
use crate::session::Session;
use crate::tournament::Tournament;
use crate::tree::Tree;
use crate::{EngineError, Finished};

/// Their managers are not run, so they could not follow a change.
const OTHER_LOCKS: [&str; 6] =
    ["pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock", "Pipfile.lock", "gradle.lockfile"];

pub(super) fn may_install(session: &Session) -> bool {
    session.settings.allow_network && !session.job.unasked && family(session, None).is_some()
}

/// The ecosystem at the project's root, if redgreen can install for it.
fn family(session: &Session, symptom: Option<&Symptom>) -> Option<Family> {
    let (files, placed) = (session.mirror.files(), symptom.and_then(|it| Family::of(&it.place.as_ref()?.file)));
    let is_locked = files.iter().any(|file| OTHER_LOCKS.contains(&file.as_str()));
    let all = manifests::all(&session.tree, files);
    let naming = all.iter().find(|it| symptom.is_some_and(|symptom| it.declared(&symptom.name).is_some()));
    naming
        .or(all.iter().find(|it| placed.is_none_or(|placed| placed == it.family)))
        .filter(|_| !is_locked)
        .map(|it| it.family)
}

pub(super) fn is_about_a_package(session: &Session, symptom: &Symptom) -> bool {
    let top = symptom.name.split(['.', '/']).next().unwrap_or_default();
    let is_own = |file: &RelPath| {
        Family::of(file) == Some(Family::Python) && file.parts().any(|part| part.trim_end_matches(".py") == top)
    };
    match symptom.fault {
        Fault::Module => !top.is_empty() && !session.mirror.files().iter().any(is_own),
        fault => matches!(fault, Fault::Package | Fault::Lock),
    }
}

/// Takes over where a fix has `ended` without a patch and the dependencies may be why: here, or by the log.
pub(crate) fn follow_up(
    session: &Session,
    ended: Result<(), EngineError>,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let (report, log) = (&mut finished.report, super::logged(session));
    if session.job.log.is_some() && log.is_empty() {
        report
            .warnings
            .push("The log shows no error of a build that redgreen knows, so only the tests were used.".to_owned());
    }
    let is_unset =
        ended.as_ref().is_err_and(|error| matches!(error.outcome(), Outcome::SetupFailure | Outcome::ToolFailure));
    if finished.verified.is_some() || (ended.is_err() && !is_unset) {
        return ended;
    }
    let messages = report.failures.iter().flat_map(|failure| symptom::read(&failure.message, session.mirror.files()));
    let about = messages.chain(log.iter().cloned()).find(|symptom| is_about_a_package(session, symptom));
    let family = family(session, about.as_ref()).filter(|_| may_install(session) && (is_unset || about.is_some()));
    let Some(family) = family else {
        let remedy = match session.settings.allow_network {
            true => "redgreen changes dependencies only for npm, pip, Maven and Gradle, at the project's root",
            false => "add --allow-network to have a change of dependencies tried and proven by a clean install",
        };
        let elsewhere = log.first().filter(|_| ended.is_ok() && report.outcome == Outcome::Passing);
        let elsewhere = elsewhere.map(|it| format!("The tests do not meet the log's error here ({}).", it.text));
        report.warnings.extend(about.map(|it| format!("`{}` cannot be found; {remedy}.", it.name)).or(elsewhere));
        return ended;
    };

    let clean = Session {
        installs: Some(Arc::new(Installs::new(family))),
        ..session.on(session.job, session.tree.with(&Patch::default()))
    };
    let mut fresh = Finished { report: Report { hypotheses: Vec::new(), ..report.clone() }, ..Finished::default() };
    let baseline = observe::baseline(&clean, &clean.tree, Purpose::Proof, &mut fresh)?;
    let Some(first) = fresh.report.failures.first().map(|failure| failure.message.clone()) else {
        if ended.is_ok() && report.outcome == Outcome::Passing {
            report
                .warnings
                .push("The tests pass after a clean install too, so the log's error does not show here.".to_owned());
            return ended;
        }
        let lacking = "the tests pass after a clean install, so the project is sound; install its dependencies again";
        return if baseline.results.is_empty() { ended } else { Err(EngineError::Setup(lacking.to_owned())) };
    };
    let standing = Tournament::hold(&clean, (&baseline, &[]), &|_, _| None, &mut fresh.report, |tournament, _| {
        tournament.take_cores(0.0);
        super::cure(tournament, &|tree, symptom| remedies(session, tree, family, symptom)).map(|()| Vec::new())
    })?;
    let Some(proven) = standing.proven else {
        let cause = symptom::read(&first, &[])
            .first()
            .map_or_else(|| brief(&first.replace('\n', ": "), 200), |it| it.text.clone());
        if is_unset && fresh.report.hypotheses.is_empty() {
            report.warnings.push(format!("After a clean install: {cause}"));
            return ended;
        }
        *finished = fresh;
        finished.end(
            Outcome::NoFix,
            format!("No change of dependencies was found that makes a clean install pass ({cause})."),
        );
        return Ok(());
    };
    *finished = fresh;
    let is_all = baseline.failures().all(|test| proven.targets().contains(&test.id));
    let (outcome, shown) =
        if is_all { (Outcome::Verified, "the tests pass") } else { (Outcome::Partial, "more of the tests pass") };
    finished.end(
        outcome,
        format!("With the patch a clean install succeeds, and {shown}. Install again once it is applied."),
    );
    finished.offer(proven);
    Ok(())
}

fn remedies(
    session: &Session,
    tree: &Tree,
    family: Family,
    symptom: &Symptom,
) -> Result<Vec<(String, Patch)>, EngineError> {
    let files = session.mirror.files();
    let all: Vec<Manifest> = manifests::all(tree, files).into_iter().filter(|it| it.family == family).collect();
    let known = if family == Family::Java {
        installed::artifacts(session, &symptom.name)
    } else {
        installed::packages(session, family)
    };
    let project = Project::read(tree, files, family);
    let imported: Vec<(&RelPath, String)> = (project.texts.iter())
        .flat_map(|(file, text)| {
            family.imports(text).into_iter().map(|import| (*file, package_of(family, &import.module)))
        })
        .collect();
    let is_declared = |name: &str| all.iter().any(|manifest| manifest.declared(name).is_some());
    let mut found: Vec<(String, Option<Patch>)> = Vec::new();
    match symptom.fault {
        Fault::Package => {
            let name = &symptom.name;
            let Some((manifest, declared)) = all.iter().find_map(|it| Some((it, it.declared(name)?))) else {
                return Ok(Vec::new());
            };
            let own = known.iter().filter(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.version.clone());
            let mut versions: Vec<String> = own.collect();
            let names = known.iter().map(|it| it.name.as_str()).chain(imported.iter().map(|(_, name)| name.as_str()));
            for right in near(name, names.filter(|it| versions.is_empty() && !is_declared(it))) {
                found.push((
                    format!("Depend on `{right}` in place of `{name}`"),
                    manifest.renamed(tree, &declared, &right),
                ));
            }
            let wanted = numbers(declared.version.clone().map_or("", |range| &manifest.text.as_str()[range]));
            let released =
                symptom.versions.iter().filter(|it| it.chars().all(|letter| letter.is_ascii_digit() || letter == '.'));
            versions.extend(released.filter(|it| numbers(it) <= wanted).max_by_key(|it| numbers(it)).cloned());
            if family == Family::Node && versions.is_empty() && found.is_empty() {
                let open = manifest.with_version(tree, &declared, "x").unwrap_or_default();
                versions.extend(resolved(session, &tree.with(&open), name)?);
            }
            versions.dedup();
            found.extend(
                versions
                    .iter()
                    .take(2)
                    .map(|it| (format!("Depend on {name} {it}"), manifest.with_version(tree, &declared, it))),
            );
        }
        Fault::Module => {
            let module = package_of(family, &symptom.name);
            let users: Vec<&RelPath> =
                imported.iter().filter(|(_, name)| *name == module).map(|(file, _)| *file).collect();
            let provider: Option<Package> = match family {
                Family::Java => installed::holds(known, &module),
                _ => known.into_iter().find(|it| it.modules.contains(&module)),
            };
            let name = provider.as_ref().map_or(&module, |it| &it.name);
            // The manifest nearest to the code that imports it.
            let owns = |it: &&Manifest| users.first().is_some_and(|user| user.is_within(&it.file.parent()));
            let manifest = all.iter().filter(owns).rev().max_by_key(|it| it.file.parts().count());
            let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "@/._-:".contains(letter))
                && !name.starts_with(['.', '-']);
            if let Some(manifest) =
                manifest.filter(|_| is_plain && !is_declared(name) && is_about_a_package(session, symptom))
            {
                let for_tests = users.iter().all(|file| session.suite.role(file) != Role::Source);
                let mut version = provider.as_ref().map(|it| it.version.clone());
                if version.is_none() && family == Family::Node {
                    version = resolved(
                        session,
                        &tree.with(&manifest.with_added(tree, name, None, for_tests).unwrap_or_default()),
                        name,
                    )?;
                }
                found.push((
                    format!("Declare the dependency on {name}"),
                    manifest.with_added(tree, name, version.as_deref(), for_tests),
                ));
            }
        }
        Fault::Lock => found.push((format!("Bring {} up to date", clean::LOCK), Some(Patch::default()))),
        Fault::Name | Fault::Syntax => {}
    }
    let mut whole = Vec::new();
    for (title, mut patch) in found.into_iter().filter_map(|(title, patch)| Some((title, patch?))) {
        if let Some(before) = tree.read(&clean::lock_file()).filter(|_| family == Family::Node)
            && let Some(after) = clean::lock(session, &tree.with(&patch))?
        {
            patch.push(clean::lock_file(), FileChange::new(Some(before), Some(after)));
        }
        whole.push((title, patch));
    }
    Ok(whole)
}

/// The part of an import that names its package.
fn package_of(family: Family, module: &str) -> String {
    match family {
        Family::Python => module.split('.').next().unwrap_or_default().to_owned(),
        Family::Node => {
            module.split('/').take(if module.starts_with('@') { 2 } else { 1 }).collect::<Vec<_>>().join("/")
        }
        Family::Java => module.to_owned(),
    }
}

/// The version that npm picks for a package that `tree` declares.
fn resolved(session: &Session, tree: &Tree, name: &str) -> Result<Option<String>, EngineError> {
    let lock = clean::lock(session, tree)?.and_then(|lock| serde_json::from_slice::<serde_json::Value>(&lock).ok());
    Ok(lock.and_then(|lock| lock["packages"][format!("node_modules/{name}")]["version"].as_str().map(str::to_owned)))
}
