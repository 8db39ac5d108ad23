//! The long-lived state of one project: its texts, what is known about its tests, and the work that finds out more.
//!
//! ```text
//! texts, settings, Request ─┐              ┌─► Update, to each subscriber
//!                           ├─► Workspace ─┤
//! jobs, watcher, guests ────┘              └─► View, to read
//! ```
//!
//! A front end owns a [`Workspace`], hands it what the user does, and lets it work with [`Workspace::wait`]. One that
//! has an event loop of its own calls [`Workspace::poll`] when it is woken, and [`Workspace::settle`] before it sleeps.
//!
//! Invariants: nothing here knows a protocol, and nothing here writes to the user's files. Only `wait` and `join`
//! block. Jobs that someone has asked for queue, and only background work gives way to newer work.

mod annotations;
mod assistants;
mod choices;
mod documents;
mod event;
mod experiments;
mod findings;
mod guest;
mod hints;
mod job;
mod job_thread;
mod line_map;
mod new_tests;
mod on_save;
mod pacing;
mod patches;
mod paths;
mod pending_edit;
mod queue;
mod request;
mod review;
mod schedule;
mod socket;
mod storage;
mod update;
mod view;
mod watcher;
mod workspace;

pub use annotations::{Annotations, Mark, MarkKind};
pub use assistants::{Assistants, Help};
pub use choices::Choices;
pub use documents::{Documents, Text};
pub use experiments::Experiments;
pub use findings::{Findings, Fix, FixKind};
pub use hints::Hint;
pub use line_map::LineMap;
pub use paths::{is_in_git_folder, real_path};
pub use request::{Kept, Request, RequestId};
pub use review::Review;
pub use socket::{Connection, Entrance};
pub use update::{JobId, Severity, Update};
pub use view::{State, Status, View};
pub use workspace::{Configuration, Workspace};
