//! Runs project code where it can do no harm.
//!
//! A [`Mirror`] is a private copy of the workspace. Each run gets a throw-away [`Layer`] on top of it, and a back end
//! translates one policy into a command line. Invariant: nothing here writes to the workspace.

mod backend;
mod bubblewrap;
mod clones;
mod error;
mod files;
mod layer;
mod links;
mod mirror;
mod policy;
mod process;
mod scan;
mod sweep;
mod usage;

pub use backend::{Isolation, Layout, Sandbox};
pub use clones::CloneDir;
pub use error::SandboxError;
pub use layer::{Layer, Paths};
pub use mirror::Mirror;
pub use policy::{Access, Command, Host, Limits};
pub use process::{Exit, Process};
pub use sweep::{clean, sweep};
