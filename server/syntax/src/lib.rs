//! Functions, statements, scopes and edit sites, behind one table per language.
//!
//! Invariant: only the files in `languages/` name a grammar's node kinds. This crate starts no process and opens no
//! file, and half-typed code is normal input.

mod function;
mod idioms;
mod kind;
mod language;
mod languages;
mod lower;
mod node;
mod scope;
mod source;
mod statement;
#[cfg(test)]
mod tests;

pub use function::Function;
pub use idioms::{Idioms, Question, Rewrite, Sort, Symptom, Testing, Trait};
pub use kind::{Kind, Role};
pub use language::{Language, Rules};
pub use node::Node;
pub use source::Source;
pub use statement::{Statement, StatementKind};
