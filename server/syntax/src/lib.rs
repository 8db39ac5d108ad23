//! Functions, statements, scopes and edit sites, behind one table per language.
//!
//! Invariant: only the files in `languages/` name a grammar's node kinds. This crate starts no process and opens no
//! file, and half-typed code is normal input.

mod idioms;
mod kind;
mod language;
mod languages;
mod lower;
mod rules;
mod testing;
#[cfg(test)]
mod tests;
mod tree;

pub use idioms::{Idioms, Interpolation, Question, Rewrite, Sort, Symptom, Trait};
pub use kind::{Kind, Role};
pub use language::Language;
pub use rules::{
    Arguments, Blocks, Ecosystem, Keys, MemberAccess, Modules, Privacy, Rules, Terminator, Truth, Typing, Variables,
};
pub use testing::Testing;
pub use tree::{Binding, Function, Import, ImportForm, Imported, Node, Source, Statement, StatementKind};
