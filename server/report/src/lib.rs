//! Views of a result: for a terminal, an editor, a pull request, a browser and a CI log.

pub mod actions;
mod document;
pub mod files;
mod live;
pub mod markdown;
mod page;
mod record;
pub mod terminal;
mod timeline;
mod wording;

pub use live::Live;
pub use record::Record;
pub use timeline::Timeline;
pub use wording::{outcome_name, utc};

/// A word that nobody can guess.
pub fn secret() -> std::io::Result<String> {
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_be_bytes(random)))
}
