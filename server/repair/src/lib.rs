//! Edit operators, and the static judgement of patches.
//!
//! Invariant: this crate starts no process and opens no file, and it knows a language only through its table.

mod candidates;
mod expected_error;
mod experiments;
mod expr;
mod facts;
mod failure;
mod form;
mod judge;
mod layout;
mod mutants;
mod ngrams;
mod operators;
mod propose;
mod site;
mod spelling;
mod test_code;
#[cfg(test)]
mod tests;
mod text;
mod usage;
pub mod variations;
mod vocabulary;
mod weights;

pub use candidates::Addition;
pub use expected_error::{ExpectedError, expected_error};
pub use experiments::{
    Experiment, experiments, handlers, throw_on_entry, throwing_edit, throwing_statement, trap, with_result,
};
pub use facts::Facts;
pub use judge::{
    ConstantFunction, Finding, Hunk, Literal, TestEdits, changed_constant_function, clock_beside_changed_number,
    edited_checks, hooks_in, hunks, new_literals, new_repetition, reshapes_objects, says_the_same, special_casing,
    test_edits,
};
pub use mutants::mutants;
pub use propose::{Candidate, Proposals, propose};
pub use test_code::{doc_examples, is_assertion, is_test, subjects};
pub use vocabulary::Vocabulary;
