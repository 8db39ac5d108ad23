//! Finds the files that a symptom is about, and the remedies in their code.

use redgreen_core::RelPath;
use redgreen_runners::install::InstalledPackages;
use redgreen_syntax::Source;

use super::code_files::CodeFiles;
use super::imports::{has_name, static_imports};
use super::remedy::{FileRemedy, Remedy};
use super::symptom::{Fault, Symptom};
use super::{names, syntax_errors};
use crate::project::Project;
use crate::project::tree::Tree;

/// For a symptom without a place: how many files are looked at, and how many of them may get remedies.
const MAX_SEARCHED: usize = 500;
const MAX_FOUND: usize = 8;

pub(super) fn in_code(project: &Project, tree: &Tree, symptom: &Symptom) -> Vec<Remedy> {
    let place = symptom.place.as_ref().filter(|at| project.is_own_code(&at.file));
    let files = match place {
        Some(at) => vec![&at.file],
        None => files_that_fit(project, tree, symptom),
    };
    let mut remedies = Vec::new();
    for source in files.into_iter().filter_map(|file| tree.source(file)) {
        for FileRemedy { title, edits } in in_file(project, tree, &source, symptom, place.map(|at| at.line)) {
            if let Some(patch) = tree.edit(source.path(), &edits) {
                remedies.push(Remedy { title, patch });
            }
        }
    }
    remedies
}

/// An error in linking modules has no frame, so its file is known by what it says.
fn files_that_fit<'a>(project: &'a Project, tree: &Tree, symptom: &Symptom) -> Vec<&'a RelPath> {
    if symptom.fault == Fault::Name && !symptom.text.contains("export") {
        return Vec::new();
    }
    let fits = |file: &&RelPath| match symptom.fault {
        Fault::Syntax => tree.source(file).is_some_and(|source| source.syntax_error().is_some()),
        _ => tree.read(file).is_some_and(|bytes| String::from_utf8_lossy(&bytes).contains(last_word(symptom))),
    };
    let code = project.mirror.files().iter().filter(|file| project.is_own_code(file));
    code.take(MAX_SEARCHED).filter(fits).take(MAX_FOUND).collect()
}

/// The end of a symptom's name, which an import has however it writes the rest.
fn last_word(symptom: &Symptom) -> &str {
    symptom.name.trim_end_matches(".js").rsplit(['/', '.']).next().unwrap_or_default()
}

/// `line` is where the error itself points into this file, if it does.
fn in_file(project: &Project, tree: &Tree, source: &Source, symptom: &Symptom, line: Option<u32>) -> Vec<FileRemedy> {
    let ecosystem = source.language().rules.ecosystem;
    match symptom.fault {
        Fault::Syntax => syntax_errors::remedies(source, line.or(source.syntax_error()).unwrap_or(1), &symptom.text),
        Fault::Name => {
            if line.is_none() && !static_imports(source).iter().any(|import| has_name(import, &symptom.name)) {
                return Vec::new();
            }
            names::for_name(&CodeFiles::read(project, tree, ecosystem), source, &symptom.name)
        }
        Fault::Module => {
            let imports = static_imports(source);
            let exact = imports.iter().find(|import| import.module == symptom.name);
            let similar = imports.iter().find(|it| it.module.split(['/', '.']).any(|part| part == last_word(symptom)));
            let Some(import) = exact.or(similar) else { return Vec::new() };
            let read = |file: &RelPath| project.tree.read(file);
            let installed = InstalledPackages::of_project(ecosystem, project.mirror.root(), &project.job.host, read);
            let packages: Vec<String> = installed.all.into_iter().flat_map(|package| package.modules).collect();
            names::for_module(&CodeFiles::read(project, tree, ecosystem), import, &packages)
        }
        Fault::Package | Fault::Lock => Vec::new(),
    }
}
