//! The code files of one ecosystem, searched for names and imports.
//!
//! A file is parsed only if its text may hold what is looked for, and at most once in a job unless a remedy changes it.

use std::sync::Arc;

use redgreen_core::{RelPath, SourceText};
use redgreen_runners::install::top_module;
use redgreen_syntax::{Ecosystem, Source};

use super::imports::static_imports;
use super::spelling::identifiers;
use crate::project::Project;
use crate::project::tree::Tree;

const MAX_FILES: usize = 3000;

pub(super) struct CodeFiles<'a> {
    tree: &'a Tree,
    /// The user's tree, which outlives those with remedies, and keeps what it has parsed.
    base: &'a Tree,
    pub ecosystem: Ecosystem,
    /// All of the project's, of any kind.
    pub paths: &'a [RelPath],
    pub texts: Vec<(&'a RelPath, String)>,
}

impl<'a> CodeFiles<'a> {
    pub fn read(project: &'a Project, tree: &'a Tree, ecosystem: Ecosystem) -> CodeFiles<'a> {
        let paths = project.mirror.files();
        let mut texts = Vec::new();
        for file in paths.iter().filter(|file| Ecosystem::of(file) == Some(ecosystem)).take(MAX_FILES) {
            if let Some(bytes) = tree.read(file) {
                texts.push((file, SourceText::decode(&bytes).as_str().to_owned()));
            }
        }
        CodeFiles { tree, base: &project.tree, ecosystem, paths, texts }
    }

    pub fn source(&self, file: &RelPath) -> Option<Arc<Source>> {
        let is_unchanged = self.tree.patch.get(file) == self.base.patch.get(file);
        if is_unchanged { self.base.source(file) } else { self.tree.source(file) }
    }

    /// The files that have `name` as a word.
    pub fn mentioning(&self, name: &str) -> impl Iterator<Item = Arc<Source>> {
        let texts = self.texts.iter();
        let mentioning = texts.filter(move |(_, text)| text.contains(name) && identifiers(text).any(|it| it == name));
        mentioning.filter_map(|(file, _)| self.source(file))
    }

    /// The files that import a package's [top module](top_module), or a module below it.
    pub fn importing(&self, module: &str) -> Vec<&'a RelPath> {
        let mut files = Vec::new();
        for (file, text) in &self.texts {
            if text.contains(module)
                && let Some(source) = self.source(file)
                && static_imports(&source).iter().any(|import| top_module(self.ecosystem, import.module) == module)
            {
                files.push(*file);
            }
        }
        files
    }

    /// The module of each import, as it is written.
    pub fn imported_modules(&self) -> Vec<String> {
        let mut modules = Vec::new();
        for source in self.texts.iter().filter_map(|(file, _)| self.source(file)) {
            modules.extend(static_imports(&source).iter().map(|import| import.module.to_owned()));
        }
        modules
    }
}
