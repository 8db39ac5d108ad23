//! Views of a result: for a terminal, an editor, a pull request, a browser, a CI log and a coding agent.

pub mod actions;
pub mod agent;
mod document;
pub mod files;
#[cfg(test)]
mod generated;
mod live;
pub mod markdown;
mod page;
mod question;
mod record;
mod review;
pub mod terminal;
mod timeline;
mod token;
mod wording;

pub use live::Live;
pub use record::Record;
pub use timeline::Timeline;
pub use token::random_token;
pub use wording::{outcome_name, utc};
