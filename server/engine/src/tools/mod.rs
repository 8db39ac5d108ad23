//! What a model or an agent can ask of a project: to show code, find text, evaluate an expression and try a patch.
//!
//! Invariant: a tool does not know who asks, and decides nothing about a fix. Files are read only through
//! [`RedactedProject`].

mod evaluate;
mod excerpts;
mod find;
mod redacted;
mod show;
mod warm_test;

pub(crate) use self::evaluate::Evaluation;
pub(crate) use self::excerpts::Excerpts;
pub(crate) use self::find::{Hit, find};
pub(crate) use self::redacted::{RedactedProject, Span};
pub(crate) use self::show::{definitions, show};
pub(crate) use self::warm_test::{TrialVerdict, WarmTest};
