//! Patches as unified diffs, in both directions.

mod git_binary;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use self::git_binary::git_object_name;
pub use self::read::{DiffError, MAX_DIFF_BYTES};
