//! The list of languages, and the ways to find one in it.

mod java;
mod javascript;
mod python;
mod typescript;

use redgreen_core::RelPath;

use crate::language::Language;
use crate::rules::Ecosystem;

static ALL: &[&Language] =
    &[&python::PYTHON, &javascript::JAVASCRIPT, &typescript::TYPESCRIPT, &typescript::TSX, &java::JAVA];

impl Language {
    pub fn all() -> &'static [&'static Language] {
        ALL
    }

    /// By the file's extension.
    pub fn of(path: &RelPath) -> Option<&'static Language> {
        let extension = path.extension()?;
        ALL.iter().copied().find(|language| language.extensions.contains(&extension))
    }

    /// Its place in [`Language::all`].
    pub fn index(&self) -> usize {
        ALL.iter().position(|other| other.name == self.name).expect("every language is listed")
    }
}

impl Ecosystem {
    /// That of the file's language.
    pub fn of(file: &RelPath) -> Option<Ecosystem> {
        Some(Language::of(file)?.rules.ecosystem)
    }

    /// The first of its languages.
    pub fn language(self) -> &'static Language {
        ALL.iter().find(|language| language.rules.ecosystem == self).expect("every ecosystem has a language")
    }
}
