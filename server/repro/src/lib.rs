//! Reads a bug report and drafts the test that reproduces it.
//!
//! A [`ResolvedReport`] is a report whose names have been looked up in a project. Its scratch test yields an
//! [`Observation`] of what the report's code gives today. Judging that gives either a [`Draft`] of the test or the
//! reason why there is [`NoTest`].
//!
//! Invariant: this crate starts no process and opens no file. Every expectation in a test is one that the report gives.
//!
//! Patterns use ASCII classes, such as `[[:word:]]` and `(?-u:\b)`: the Unicode forms take longer to compile than a
//! test takes to run.

mod assess;
mod casing;
mod claim;
mod compare;
mod draft;
mod input;
mod judge;
mod languages;
mod no_test;
mod observation;
mod obstacle;
mod placement;
mod project;
mod read;
mod readings;
mod recorded;
mod resolve;
mod script;
mod setting;
mod styles;
mod test_file;
#[cfg(test)]
mod tests;

pub use draft::Draft;
pub use input::{InputError, MAX_REPORT_BYTES, ReportText};
pub use no_test::NoTest;
pub use observation::Observation;
pub use project::{Tree, is_outside_product};
pub use readings::OtherReading;
pub use recorded::Callee;
pub use resolve::ResolvedReport;
pub use test_file::TestFile;
