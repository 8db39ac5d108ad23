//! The one list of manifests, with what each says about its project.

use redgreen_core::RelPath;
use redgreen_syntax::Ecosystem::{self, Java, Node, Python};

/// How a manifest that redgreen edits lists its dependencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    PackageJson,
    Pyproject,
    Requirements,
    Pom,
    GradleGroovy,
    GradleKotlin,
}

/// What a manifest says about dependencies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dependencies {
    /// Nothing that redgreen installs from.
    Unread,
    /// It decides what is installed, and redgreen does not edit it.
    Declared,
    Edited(Format),
}

struct Kind {
    name: &'static str,
    /// `None` for a language that redgreen has no runner for.
    ecosystem: Option<Ecosystem>,
    /// Its folder is the root of a project.
    marks_project: bool,
    dependencies: Dependencies,
}

#[rustfmt::skip]
const KINDS: [Kind; 16] = {
    use Dependencies::{Declared, Edited, Unread};
    use Format::{GradleGroovy, GradleKotlin, PackageJson, Pom, Pyproject};
    [
        Kind { name: "pyproject.toml", ecosystem: Some(Python), marks_project: true, dependencies: Edited(Pyproject) },
        Kind { name: "setup.py", ecosystem: Some(Python), marks_project: true, dependencies: Unread },
        Kind { name: "setup.cfg", ecosystem: Some(Python), marks_project: false, dependencies: Declared },
        Kind { name: "pytest.ini", ecosystem: Some(Python), marks_project: true, dependencies: Unread },
        Kind { name: "package.json", ecosystem: Some(Node), marks_project: true, dependencies: Edited(PackageJson) },
        Kind { name: "package-lock.json", ecosystem: Some(Node), marks_project: false, dependencies: Declared },
        Kind { name: "pnpm-lock.yaml", ecosystem: Some(Node), marks_project: false, dependencies: Declared },
        Kind { name: "yarn.lock", ecosystem: Some(Node), marks_project: false, dependencies: Declared },
        Kind { name: "uv.lock", ecosystem: Some(Python), marks_project: false, dependencies: Declared },
        Kind { name: "poetry.lock", ecosystem: Some(Python), marks_project: false, dependencies: Declared },
        Kind { name: "pom.xml", ecosystem: Some(Java), marks_project: true, dependencies: Edited(Pom) },
        Kind { name: "build.gradle", ecosystem: Some(Java), marks_project: true, dependencies: Edited(GradleGroovy) },
        Kind { name: "build.gradle.kts", ecosystem: Some(Java), marks_project: true, dependencies: Edited(GradleKotlin) },
        Kind { name: "libs.versions.toml", ecosystem: Some(Java), marks_project: false, dependencies: Declared },
        Kind { name: "Cargo.toml", ecosystem: None, marks_project: true, dependencies: Unread },
        Kind { name: "go.mod", ecosystem: None, marks_project: true, dependencies: Unread },
    ]
};

impl Format {
    pub fn of(file: &RelPath) -> Option<Format> {
        match dependencies_in(file) {
            Dependencies::Edited(format) => Some(format),
            Dependencies::Unread | Dependencies::Declared => None,
        }
    }

    pub fn ecosystem(self) -> Ecosystem {
        match self {
            Format::PackageJson => Node,
            Format::Pyproject | Format::Requirements => Python,
            Format::Pom | Format::GradleGroovy | Format::GradleKotlin => Java,
        }
    }
}

fn dependencies_in(file: &RelPath) -> Dependencies {
    // pip's lists have no fixed name.
    if file.extension() == Some("txt") && file.parts().any(|part| part.contains("requirements")) {
        return Dependencies::Edited(Format::Requirements);
    }
    KINDS.iter().find(|kind| kind.name == file.name()).map_or(Dependencies::Unread, |kind| kind.dependencies)
}

/// Whether a change of this file may change what an install brings.
pub fn declares_dependencies(file: &RelPath) -> bool {
    dependencies_in(file) != Dependencies::Unread
}

/// The names of the files that mark a project which redgreen has a runner for.
pub(crate) fn of_known_projects() -> impl Iterator<Item = &'static str> {
    KINDS.iter().filter(|kind| kind.marks_project && kind.ecosystem.is_some()).map(|kind| kind.name)
}

/// The names of the files that mark a project outside this ecosystem.
pub(crate) fn of_other_languages(own: Ecosystem) -> impl Iterator<Item = &'static str> {
    KINDS.iter().filter(move |kind| kind.marks_project && kind.ecosystem != Some(own)).map(|kind| kind.name)
}
