//! The files that describe a project, and the dependencies that they declare.
//!
//! Invariant: nothing here opens a file or starts a process, and an edit leaves the rest of the text as it is.

mod gradle;
mod kinds;
mod layout;
mod package_json;
mod pom;
mod pyproject;
mod requirements;

use std::ops::Range;

use redgreen_core::{Bytes, Edit, RelPath, SourceText, apply_edits};
use redgreen_syntax::Ecosystem;

use self::kinds::Format;
pub use self::kinds::declares_dependencies;
pub(crate) use self::kinds::{of_known_projects, of_other_languages};
pub(crate) use self::pyproject::Pyproject;

/// A file whose dependencies redgreen can read and change.
pub struct Manifest {
    pub file: RelPath,
    format: Format,
    text: SourceText,
}

/// Where a dependency's name and version stand in its manifest.
pub struct Declaration {
    /// Maven names it in two places.
    name: Vec<Range<usize>>,
    version: Option<Range<usize>>,
}

/// A dependency to add to a manifest.
#[derive(Clone, Copy)]
pub struct NewDependency<'a> {
    pub name: &'a str,
    pub version: Option<&'a str>,
    /// Only tests use it.
    pub for_tests: bool,
}

impl Manifest {
    /// The manifests at a project's root, and those of a JVM project's modules. The main one comes first.
    pub fn all(files: &[RelPath], read: impl Fn(&RelPath) -> Option<Bytes>) -> Vec<Manifest> {
        let mut all = Vec::new();
        for file in files {
            if let Some(format) = Format::of(file)
                && (file.parent().is_root() || format.ecosystem() == Ecosystem::Java)
                && let Some(bytes) = read(file)
            {
                all.push(Manifest { file: file.clone(), format, text: SourceText::decode(&bytes) });
            }
        }
        all.sort_by_key(|it| (it.file.parts().count(), it.file.name() != "requirements.txt", it.file.name().len()));
        all
    }

    pub fn ecosystem(&self) -> Ecosystem {
        self.format.ecosystem()
    }

    /// The first place that names this package. `None` also if the manifest does not parse.
    pub fn declaration(&self, name: &str) -> Option<Declaration> {
        let text = self.text.as_str();
        match self.format {
            Format::PackageJson => package_json::find(text, name),
            Format::Pyproject => pyproject::find(text, name),
            Format::Requirements => requirements::find(text, name),
            Format::Pom => pom::find(text, name),
            Format::GradleGroovy | Format::GradleKotlin => gradle::find(text, name),
        }
    }

    /// The version or the range that is asked for, as it is written.
    pub fn version(&self, declaration: &Declaration) -> Option<&str> {
        self.text.as_str().get(declaration.version.clone()?)
    }

    /// The text with another package in this one's place.
    pub fn with_name(&self, declaration: &Declaration, name: &str) -> Option<String> {
        let parts = name.splitn(declaration.name.len(), ':');
        let edits: Vec<Edit> =
            declaration.name.iter().zip(parts).map(|(at, part)| Edit::new(at.clone(), part)).collect();
        apply_edits(self.text.as_str(), &edits)
    }

    /// The text with another version, in the kind of range that was asked for.
    pub fn with_version(&self, declaration: &Declaration, version: &str) -> Option<String> {
        let old = self.version(declaration)?;
        // Only Poetry's tables have a version without a sign.
        let has_sign = self.ecosystem() == Ecosystem::Python && !old.starts_with(|first: char| first.is_ascii_digit());
        let usual_sign = if has_sign { ">=" } else { "" };
        let sign = ["==", ">=", "~=", "^", "~"].into_iter().find(|sign| old.starts_with(sign)).unwrap_or(usual_sign);
        apply_edits(self.text.as_str(), &[Edit::new(declaration.version.clone()?, format!("{sign}{version}"))])
    }

    /// The text with a range that leaves the choice of a version to a manager that writes a lock file.
    pub fn with_any_version(&self, declaration: &Declaration) -> Option<String> {
        let any = if self.ecosystem() == Ecosystem::Python { ">=0" } else { "x" };
        apply_edits(self.text.as_str(), &[Edit::new(declaration.version.clone()?, any)])
    }

    /// The text with one more dependency. `None` if it has no list for it, or needs a version and gets none.
    pub fn with_dependency(&self, new: NewDependency) -> Option<String> {
        let edit = match self.format {
            Format::PackageJson => package_json::add(&self.text, new)?,
            Format::Pyproject => pyproject::add(self.text.as_str(), new)?,
            Format::Requirements => requirements::add(&self.text, new),
            Format::Pom => pom::add(&self.text, new)?,
            Format::GradleGroovy => gradle::add_groovy(self.text.as_str(), new)?,
            Format::GradleKotlin => gradle::add_kotlin(self.text.as_str(), new)?,
        };
        apply_edits(self.text.as_str(), &[edit])
    }

    /// The arguments that have pip install what it declares; `None` if it cannot be read.
    pub(crate) fn pip_arguments(&self) -> Option<Vec<String>> {
        match self.format {
            Format::Requirements => Some(vec![format!("-r{}", self.file)]),
            Format::Pyproject => {
                let pyproject = Pyproject::parse(self.text.as_str())?;
                let mut arguments = pyproject.dependencies();
                for name in ["test", "tests", "testing", "dev"] {
                    arguments.extend(pyproject.extra(name).unwrap_or_default());
                    arguments.extend(pyproject.group(name));
                }
                Some(arguments)
            }
            Format::PackageJson | Format::Pom | Format::GradleGroovy | Format::GradleKotlin => Some(Vec::new()),
        }
    }
}

#[cfg(test)]
mod tests;
