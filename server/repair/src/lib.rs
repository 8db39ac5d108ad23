//! Edit operators, and the static judgement of patches.
//!
//! Invariant: this crate starts no process and opens no file, and it knows a language only through its table.

mod awaited;
mod borrow;
mod contrast;
mod experiments;
mod expr;
mod failure;
mod form;
mod judge;
mod layout;
mod members;
mod offers;
mod operators;
mod phrases;
mod propose;
mod questions;
mod site;
mod spelling;
mod terms;
mod test_code;
#[cfg(test)]
mod tests;
mod twins;
mod types;
pub mod variations;
mod vocabulary;

pub use awaited::{Awaited, awaited};
pub use experiments::{Experiment, canary, canary_text, experiments, with_result};
pub use judge::{Finding, TestEdits, hooks_in, special_casing, test_edits};
pub use offers::Addition;
pub use propose::{Candidate, Facts, Proposals, propose};
pub use test_code::{doc_examples, is_assertion, is_test, subjects};
pub use vocabulary::Vocabulary;
