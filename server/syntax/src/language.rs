//! The shape of a language's table.
//!
//! Invariant: whatever differs between languages is a field here, so no other code asks which language it has.

use crate::idioms::Idioms;
use crate::kind::{Kind, Role};
use crate::rules::Rules;
use crate::testing::Testing;

/// All that is known of one language.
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

impl Language {
    /// The usual extension of its files.
    pub fn extension(&self) -> &'static str {
        self.extensions[0]
    }
}

impl std::fmt::Debug for Language {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
