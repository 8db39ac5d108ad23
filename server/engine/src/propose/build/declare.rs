//! Remedies in a manifest: for a misspelt package, a version that does not exist, a dependency that is not declared.
//!
//! Invariant: a package's name comes from the project's own imports, its lock file or what is installed, never from a
//! search of a registry.

use redgreen_core::{FileChange, Patch, RelPath};
use redgreen_runners::Role;

use super::clean;
use super::dependencies::is_about_a_package;
use super::imports::{Family, near};
use super::installed::{self, Package, numbers};
use super::manifests::{self, Manifest};
use super::names::NameIndex;
use super::symptom::{Fault, Symptom};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

pub(crate) fn remedies(
    project: &Project,
    tree: &Tree,
    family: Family,
    symptom: &Symptom,
) -> Result<Vec<(String, Patch)>, EngineError> {
    let files = project.mirror.files();
    let all: Vec<Manifest> = manifests::all(tree, files).into_iter().filter(|it| it.family == family).collect();
    let known = if family == Family::Java {
        installed::artifacts(project, &symptom.name)
    } else {
        installed::packages(project, family)
    };
    let index = NameIndex::read(tree, files, family);
    let imported: Vec<(&RelPath, String)> = (index.texts.iter())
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
                versions.extend(resolved(project, &tree.with(&open), name)?);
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
                manifest.filter(|_| is_plain && !is_declared(name) && is_about_a_package(project, symptom))
            {
                let for_tests = users.iter().all(|file| project.suite.role(file) != Role::Source);
                let mut version = provider.as_ref().map(|it| it.version.clone());
                if version.is_none() && family == Family::Node {
                    version = resolved(
                        project,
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
            && let Some(after) = clean::lock(project, &tree.with(&patch))?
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
fn resolved(project: &Project, tree: &Tree, name: &str) -> Result<Option<String>, EngineError> {
    let lock = clean::lock(project, tree)?.and_then(|lock| serde_json::from_slice::<serde_json::Value>(&lock).ok());
    Ok(lock.and_then(|lock| lock["packages"][format!("node_modules/{name}")]["version"].as_str().map(str::to_owned)))
}
