//! Tells whether a patch takes back the user's change, and cuts such a patch down to what the tests need.

mod cut;
mod past;

pub(super) use self::cut::cut;
pub(super) use self::past::{Past, revert_title};
