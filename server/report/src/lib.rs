//! Views of a result.

pub mod markdown;
pub mod terminal;
