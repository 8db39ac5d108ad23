//! Runs project code where it can do no harm.
//!
//! A [`Mirror`] is a private copy of the workspace. Each run gets a throw-away [`Layer`] on top of it, and a back end
//! translates one policy into a command line. Invariant: nothing here writes to the workspace.

#[cfg(windows)]
compile_error!("redgreen has no sandbox for Windows; build and run it inside WSL 2");

mod backend;
mod bubblewrap;
mod clones;
mod container;
mod error;
mod files;
mod helper;
mod host;
mod host_command;
mod host_files;
#[cfg(target_os = "linux")]
mod landlock;
mod layer;
mod links;
mod mirror;
mod outside;
mod policy;
mod process;
mod relay;
mod routes;
mod scan;
mod seatbelt;
mod survey;
mod sweep;
mod usage;
mod view;
mod waiting;

pub use backend::{Isolation, Layout, Sandbox};
pub use clones::CloneDir;
pub use error::SandboxError;
pub use helper::{own_binary, serve_as_helper};
pub use host::Host;
pub use host_files::{clear_way, entries, read_plain, read_text};
pub use layer::{Layer, Paths};
pub use mirror::Mirror;
pub use outside::OutsideLink;
pub use policy::{Access, Command, Exceptions, Limits, is_system};
pub use process::{Exit, Process};
pub use routes::without_login;
pub use survey::{Stamp, Survey};
pub use sweep::{clean, sweep};
