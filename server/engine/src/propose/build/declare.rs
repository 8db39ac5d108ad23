//! Remedies in a manifest: for a misspelt package, a version that does not exist, a dependency that is not declared.
//!
//! Invariant: a package's name comes from the project's own imports, its lock file or what is installed, never from a
//! search of a registry.

use redgreen_core::{FileChange, Patch};
use redgreen_runners::Role;
use redgreen_runners::install::{self, InstalledPackages, Locker, version_numbers};
use redgreen_runners::manifests::{Manifest, NewDependency};
use redgreen_syntax::Ecosystem;

use super::clean;
use super::code_files::CodeFiles;
use super::dependencies::{is_about_a_package, manifests};
use super::remedy::Remedy;
use super::spelling::similar_names_where;
use super::symptom::{Fault, Symptom};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

/// How many versions of one package are proposed.
const MAX_VERSIONS: usize = 2;

/// Each remedy brings the lock file up to date, if the project has one.
pub(crate) fn in_manifests(
    project: &Project,
    tree: &Tree,
    ecosystem: Ecosystem,
    symptom: &Symptom,
) -> Result<Vec<Remedy>, EngineError> {
    let declared = Declared { project, tree, ecosystem, manifests: manifests(project, tree, ecosystem) };
    let mut remedies = match symptom.fault {
        Fault::Package => declared.correct(symptom)?,
        Fault::Module => Vec::from_iter(declared.add(symptom)?),
        Fault::Lock => vec![Remedy { title: format!("Bring {} up to date", symptom.name), patch: Patch::default() }],
        Fault::Name | Fault::Syntax => Vec::new(),
    };
    if let Some(locker) = declared.locker()
        && let Some(before) = tree.read(&locker.file())
    {
        for remedy in &mut remedies {
            if let Some(after) = clean::lock(project, &tree.with(&remedy.patch), locker)? {
                remedy.patch.push(locker.file(), FileChange::new(Some(before.clone()), Some(after)));
            }
        }
    }
    Ok(remedies)
}

/// The dependencies that one tree declares for one ecosystem.
struct Declared<'a> {
    project: &'a Project<'a>,
    tree: &'a Tree,
    ecosystem: Ecosystem,
    manifests: Vec<Manifest>,
}

impl Declared<'_> {
    /// Other names and versions for a package that the installer cannot find.
    fn correct(&self, symptom: &Symptom) -> Result<Vec<Remedy>, EngineError> {
        let name = &symptom.name;
        let Some((manifest, declaration)) = self.manifests.iter().find_map(|it| Some((it, it.declaration(name)?)))
        else {
            return Ok(Vec::new());
        };
        let installed = self.installed(name).all;
        let own = installed.iter().filter(|package| package.name.eq_ignore_ascii_case(name));
        let mut versions: Vec<String> = own.map(|package| package.version.clone()).collect();

        let mut other_names = Vec::new();
        if versions.is_empty() {
            let imported = CodeFiles::read(self.project, self.tree, self.ecosystem).imported_modules();
            let mut known: Vec<String> = installed.into_iter().map(|package| package.name).collect();
            known.extend(imported.iter().map(|module| install::top_module(self.ecosystem, module)));
            other_names = similar_names_where(name, known.iter().map(String::as_str), |other| !self.has(other));
        }
        let wanted = manifest.version(&declaration).unwrap_or_default();
        versions.extend(newest_release(&symptom.versions, wanted).cloned());
        if versions.is_empty() && other_names.is_empty() {
            versions.extend(self.resolved_version(manifest, manifest.with_any_version(&declaration), name)?);
        }
        versions.dedup();

        let mut remedies = Vec::new();
        for right in other_names {
            let title = format!("Depend on `{right}` in place of `{name}`");
            remedies.extend(self.remedy(title, manifest, manifest.with_name(&declaration, &right)));
        }
        for version in versions.iter().take(MAX_VERSIONS) {
            let title = format!("Depend on {name} {version}");
            remedies.extend(self.remedy(title, manifest, manifest.with_version(&declaration, version)));
        }
        Ok(remedies)
    }

    /// Declares the package that provides a module which is not found.
    fn add(&self, symptom: &Symptom) -> Result<Option<Remedy>, EngineError> {
        if !is_about_a_package(self.project, symptom) {
            return Ok(None);
        }
        let module = install::top_module(self.ecosystem, &symptom.name);
        let files = CodeFiles::read(self.project, self.tree, self.ecosystem);
        let users = files.importing(&module);
        let Some(first_user) = users.first() else { return Ok(None) };
        let above = self.manifests.iter().filter(|manifest| first_user.is_within(&manifest.file.parent()));
        // The manifest nearest to the code that imports it, and of equals the main one.
        let Some(manifest) = above.rev().max_by_key(|manifest| manifest.file.parts().count()) else { return Ok(None) };

        let installed = self.installed(&symptom.name);
        let provider = installed.provider(&module);
        let name = provider.map_or(&module, |package| &package.name);
        if !install::is_package_name(name) || self.has(name) {
            return Ok(None);
        }
        let for_tests = users.iter().all(|file| self.project.suite.role(file) != Role::Source);
        let any_version = NewDependency { name, version: None, for_tests };
        let version = match provider {
            Some(package) => Some(package.version.clone()),
            None => self.resolved_version(manifest, manifest.with_dependency(any_version), name)?,
        };
        let text = manifest.with_dependency(NewDependency { version: version.as_deref(), ..any_version });
        Ok(self.remedy(format!("Declare the dependency on {name}"), manifest, text))
    }

    fn locker(&self) -> Option<Locker> {
        Locker::of(self.ecosystem, |file| self.project.mirror.has(file))
    }

    fn has(&self, name: &str) -> bool {
        self.manifests.iter().any(|manifest| manifest.declaration(name).is_some())
    }

    fn installed(&self, name: &str) -> InstalledPackages {
        let project = self.project;
        let read = |file: &_| project.tree.read(file);
        InstalledPackages::near(name, self.ecosystem, project.mirror.root(), &project.job.host, read)
    }

    /// The version that the package manager picks for `name` once the manifest has this text, if it can be asked.
    fn resolved_version(
        &self,
        manifest: &Manifest,
        text: Option<String>,
        name: &str,
    ) -> Result<Option<String>, EngineError> {
        let Some(locker) = self.locker() else { return Ok(None) };
        let patch = text.and_then(|text| self.tree.rewrite(&manifest.file, &text)).unwrap_or_default();
        let lock = clean::lock(self.project, &self.tree.with(&patch), locker)?;
        Ok(lock.and_then(|lock| locker.locked_version(&String::from_utf8_lossy(&lock), name)))
    }

    /// `text` is the manifest's new one, if it could be edited.
    fn remedy(&self, title: String, manifest: &Manifest, text: Option<String>) -> Option<Remedy> {
        Some(Remedy { title, patch: self.tree.rewrite(&manifest.file, &text?)? })
    }
}

/// The newest of `versions` that is no newer than the one that was wanted, and no pre-release.
fn newest_release<'a>(versions: &'a [String], wanted: &str) -> Option<&'a String> {
    let wanted = version_numbers(wanted);
    let releases = versions.iter().filter(|it| it.chars().all(|letter| letter.is_ascii_digit() || letter == '.'));
    releases.filter(|it| version_numbers(it) <= wanted).max_by_key(|it| version_numbers(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_release_below_the_wanted_one_is_taken() {
        let versions = ["1.9.0", "1.16.0", "1.16.1rc1", "1.17.0"].map(str::to_owned);
        for (wanted, want) in [("==1.16.9", Some("1.16.0")), (">=9", Some("1.17.0")), ("==0.1", None), ("", None)] {
            assert_eq!(newest_release(&versions, wanted).map(String::as_str), want, "{wanted}");
        }
    }
}
