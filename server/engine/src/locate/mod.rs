//! Ranks the statements that could be at fault, and groups failures by cause.
//!
//! Invariant: this module runs nothing. It reads one run; the search then adds values and experiments.

mod find;
mod flow;
mod functions;
mod group;
mod rank;
mod site;
mod spectrum;
mod values;
pub(crate) mod view;

pub(crate) use self::find::names_read;
pub(crate) use self::find::tests_only_itself;
pub(crate) use self::group::{Group, locate, widen};
pub(crate) use self::rank::words;
pub(crate) use self::site::{Mark, Site, Support};
pub(crate) use self::values::values_sentence;
