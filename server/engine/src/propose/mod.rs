//! Whatever comes up with patches, and the coordinator that has them proven.
//!
//! The proposers are `memory`, `build`, `search`, `history` and `model`. Each hands its patches to the `coordinator`.
//! They do not import each other, except that `history` and `model` may run a `search`.

pub(crate) mod build;
pub(crate) mod complete;
pub(crate) mod coordinator;
pub(crate) mod history;
pub(crate) mod memory;
pub(crate) mod model;
mod remembered;
mod revert;
pub(crate) mod search;
