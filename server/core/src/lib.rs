//! The vocabulary that every other crate shares.
//!
//! Invariant: this crate starts no process and opens no file.

mod cancel;
mod diff;
mod edit;
mod event;
mod findings;
mod git_binary;
mod mask;
mod model;
mod neighbours;
mod origin;
mod patch;
mod path;
mod report;
mod reproduction;
mod testing;
mod text;
pub mod words;

pub use cancel::{Cancel, Cancelled, time_limit};
pub use diff::{DiffError, MAX_DIFF_BYTES};
pub use edit::{Edit, Splice, apply_edits, edits_between};
pub use event::{Event, Events, Stage, TimedEvent};
pub use findings::{
    BreakingChange, Commit, Expectation, FixState, Hypothesis, HypothesisStatus, Impact, Investigator, Remembered, Risk,
};
pub use git_binary::git_object_name;
pub use mask::{MASK, Mask, Secrets, hide_key_blocks, is_secret_name, redact};
pub use model::{ModelAttempt, ModelUse, Prompt, ReplyKind};
pub use neighbours::{CrashTest, Difference, Neighbours, Rival};
pub use origin::{Excerpt, Origin, PullRequest};
pub use patch::{Bytes, FileChange, Patch, PatchKind};
pub use path::{Location, PathError, RelPath};
pub use report::{
    Check, CheckName, CheckResult, Evidence, EvidenceKind, Failure, Outcome, Report, RunnerInfo, Scope, ScopeKind,
    Stats, Suspect, TestCounts,
};
pub use reproduction::{Note, NoteKind, Reproduction};
pub use testing::{Coverage, Frame, Status, TestError, TestId, TestResult, Value, Visit};
pub use text::{SourceText, digest};
