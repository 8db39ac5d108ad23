//! Keeps the logins of package registries from tests.

mod notes;
mod settings;

pub(crate) use self::notes::{Libraries, forget_routes};
pub(crate) use self::settings::covers;
