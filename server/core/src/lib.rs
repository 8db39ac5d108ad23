//! The vocabulary that every other crate shares.
//!
//! Invariant: this crate starts no process and opens no file.

mod cancel;
mod check;
mod diff;
mod edit;
mod event;
mod findings;
mod mask;
mod model;
mod neighbours;
mod origin;
pub mod out_files;
mod outcome;
mod patch;
mod path;
mod report;
mod reproduction;
mod review;
mod schema;
mod testing;
mod text;
mod unconfirmed;
pub mod words;

pub use cancel::{Cancel, Cancelled, time_limit};
pub use check::{Check, CheckName, CheckResult};
pub use diff::{DiffError, MAX_DIFF_BYTES, git_object_name};
pub use edit::{Edit, Splice, apply_edits, common_ends, differing_runs, edits_between};
pub use event::{Event, Events, Stage, TimedEvent};
pub use findings::{
    BreakingChange, Commit, Evidence, EvidenceKind, Expectation, Failure, FixState, Hypothesis, HypothesisStatus,
    Impact, Investigator, Remembered, Risk, Suspect,
};
pub use mask::{MASK, Mask, Secrets, hide_key_blocks, is_secret_name, redact};
pub use model::{ModelAttempt, ModelUse, Prompt, ReplyKind, Tool};
pub use neighbours::{CrashTest, Difference, Neighbours, Rival};
pub use origin::{Excerpt, Origin, PullRequest};
pub use outcome::Outcome;
pub use patch::{Bytes, FileChange, Patch, PatchKind};
pub use path::{Location, PathError, RelPath};
pub use report::{ListedRun, Report, RunnerInfo, Scope, ScopeKind, Stats};
pub use reproduction::{Note, NoteKind, Reproduction};
pub use review::{BehaviourChange, TestEdit, TestEditKind, Untested, UntestedKind};
pub use schema::report_schema;
pub use testing::{Coverage, Frame, Status, TestCounts, TestError, TestId, TestResult, Value, Visit};
pub use text::{SourceText, digest};
pub use unconfirmed::{Question, Signal, Survivor, Unconfirmed, is_same_value};
