//! The shape of a language's table.
//!
//! Invariant: whatever differs between languages is a field here, so no other code asks which language it has.

use redgreen_core::RelPath;

use crate::languages::ALL;
use crate::{Idioms, Kind, Role, Testing};

pub struct Language {
    /// Also the name of its Markdown fence.
    pub name: &'static str,
    pub(crate) extensions: &'static [&'static str],
    pub(crate) parser: fn() -> tree_sitter::Language,
    pub(crate) grammar: &'static Grammar,
    pub rules: &'static Rules,
    pub idioms: &'static Idioms,
    pub testing: &'static Testing,
}

/// How a tree-sitter grammar maps to the shared kinds. Lists of names are separated by spaces.
pub(crate) struct Grammar {
    pub kinds: &'static [(Kind, &'static str)],
    /// Parent, field and role, where the field's customary meaning does not hold.
    pub fields: &'static [(&'static str, &'static str, Role)],
    /// The roles of the children, in order, of a parent that has no fields for them.
    pub positions: &'static [(&'static str, &'static [Role])],
}

/// The language's semantics, as far as names and edits depend on them.
pub struct Rules {
    /// The name of a method's receiver.
    pub receiver: &'static str,
    /// Blocks are in braces and scope their variables, which must be declared. Otherwise blocks are indented, and an
    /// assignment declares a variable for the whole function.
    pub braces: bool,
    /// Every variable has a declared type, conditions are Boolean, and members are visible without the receiver.
    pub typed: bool,
}

impl Language {
    pub fn all() -> &'static [&'static Language] {
        ALL
    }

    /// Its place in [`Language::all`].
    pub fn index(&self) -> usize {
        ALL.iter().position(|other| other.name == self.name).expect("every language is listed")
    }

    /// Parses a piece of code that belongs to no file.
    pub fn parse(&self, code: &str) -> Option<crate::Source> {
        crate::Source::parse(RelPath::new(&format!("code.{}", self.extensions[0])).ok()?, code.into())
    }

    pub fn of(path: &RelPath) -> Option<&'static Language> {
        let extension = path.extension()?;
        ALL.iter().copied().find(|language| language.extensions.contains(&extension))
    }
}

impl std::fmt::Debug for Language {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
