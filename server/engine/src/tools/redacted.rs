//! The project as a model may see it.
//!
//! Invariant: what git ignores, what is hidden and what is named like a store of keys is never read for a model, and
//! all else is masked as a whole file, before any part is cut out of it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use redgreen_core::{Location, Mask, Patch, RelPath, SourceText};
use redgreen_models::{Change, Fix, Workspace};
use redgreen_runners::Role;
use redgreen_syntax::{Kind, Language, Node};

use crate::project::Project;
use crate::project::tree::MAX_SOURCE_BYTES;

const KEY_WORDS: [&str; 5] = ["secret", "credential", "password", "id_rsa", "id_ed25519"];
const KEY_EXTENSIONS: [&str; 7] = ["env", "pem", "key", "p12", "jks", "tfvars", "tfstate"];

pub(crate) struct RedactedProject<'a> {
    pub project: &'a Project<'a>,
    pub mask: &'a Mask,
    /// Sources first, then tests, then the rest.
    pub files: Vec<RelPath>,
    masked: RefCell<HashMap<RelPath, Option<Rc<SourceText>>>>,
}

/// Lines of a file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub file: RelPath,
    pub lines: RangeInclusive<u32>,
}

impl<'a> RedactedProject<'a> {
    pub fn new(project: &'a Project<'a>, mask: &'a Mask) -> RedactedProject<'a> {
        let is_open = |file: &&RelPath| {
            !project.mirror.is_ignored(file)
                && project.mirror.can_write(file)
                && (Language::of(file).is_some() || !is_private(file))
        };
        let all = project.mirror.files().iter().chain(project.tree.patch.paths());
        let mut files: Vec<RelPath> = all.filter(is_open).cloned().collect();
        files.sort_by_cached_key(|file| (Language::of(file).is_none(), project.suite.role(file), file.clone()));
        files.dedup();
        RedactedProject { project, mask, files, masked: RefCell::default() }
    }

    /// Not masked, and not checked against [`RedactedProject::files`].
    fn raw(&self, file: &RelPath) -> Option<SourceText> {
        let bytes = self.project.tree.read(file).filter(|bytes| bytes.len() <= MAX_SOURCE_BYTES)?;
        Some(SourceText::decode(&bytes)).filter(|text| !text.as_str().contains('\0'))
    }

    /// The masked text; `None` if the file may not be seen, or is no text.
    pub fn text(&self, file: &RelPath) -> Option<Rc<SourceText>> {
        self.masked.borrow_mut().entry(file.clone()).or_insert_with(|| self.load_masked(file)).clone()
    }

    fn load_masked(&self, file: &RelPath) -> Option<Rc<SourceText>> {
        if !self.files.contains(file) {
            return None;
        }
        let text = self.raw(file)?;
        Some(Rc::new(self.mask.apply(text.as_str()).as_str().into()))
    }

    /// The file that a loosely spelt name means. An error is a clause for whoever asks.
    pub fn file(&self, name: &str) -> Result<RelPath, String> {
        self.with_workspace(&[], None, |workspace| workspace.file(name))
    }

    pub fn files_holding<'s>(&'s self, text: &'s str) -> impl Iterator<Item = &'s RelPath> {
        self.files.iter().filter(move |file| self.raw(file).is_some_and(|all| all.as_str().contains(text)))
    }

    pub fn is_source(&self, file: &RelPath) -> bool {
        Language::of(file).is_some() && self.project.suite.role(file) == Role::Source
    }

    /// Where `file` defines a function, a class or a constant of this name, which may have its class in front.
    pub fn definitions(&self, file: &RelPath, name: &str) -> Vec<Span> {
        let Some(source) = self.project.tree.source(file) else { return Vec::new() };
        let is_it = |own: &str| own == name || own.ends_with(&format!(".{name}")) || name.ends_with(&format!(".{own}"));
        let defines = |node: &Node| match node.kind() {
            Kind::Function | Kind::Class => node.qualified_name().is_some_and(|own| is_it(&own)),
            Kind::Name => node.text() == name && node.is_written() && node.is_variable() && !node.is_local(),
            _ => false,
        };
        let whole = |node: Node| {
            if node.is(Kind::Name) { node.statement().map(Node::lines) } else { Some(node.whole().lines()) }
        };
        source.root().walk().filter(defines).filter_map(whole).map(|lines| Span { file: file.clone(), lines }).collect()
    }

    /// For changes that name their files. An error is a clause for whoever has written them.
    pub fn patch(&self, changes: Vec<Change>) -> Result<Patch, String> {
        self.patch_in(&Fix { changes, ..Fix::default() }, &[], None)
    }

    /// See [`Workspace`] for `shown` and `focus`.
    pub fn patch_in(&self, fix: &Fix, shown: &[RelPath], focus: Option<Location>) -> Result<Patch, String> {
        let mut patch = Patch::default();
        for (file, text) in self.with_workspace(shown, focus, |workspace| redgreen_models::place(fix, workspace))? {
            match self.project.tree.rewrite(&file, &text) {
                Some(change) if self.project.mirror.can_write(&file) => patch = patch.then(&change),
                _ => return Err(format!("{file} cannot be written, or cannot hold one of the characters")),
            }
        }
        Ok(patch)
    }

    fn with_workspace<T>(&self, shown: &[RelPath], focus: Option<Location>, work: impl FnOnce(&Workspace) -> T) -> T {
        let root = self.project.mirror.root();
        let read = &|file: &RelPath| self.raw(file);
        work(&Workspace { root, files: &self.files, shown, focus, read, mask: self.mask })
    }
}

/// Whether a file is hidden, or is named like a store of keys.
fn is_private(file: &RelPath) -> bool {
    let name = file.as_str().to_lowercase();
    file.parts().any(|part| part.starts_with('.'))
        || KEY_WORDS.iter().any(|word| name.contains(word))
        || file.extension().is_some_and(|extension| KEY_EXTENSIONS.contains(&extension))
}
