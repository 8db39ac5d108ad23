//! The static judgement of anyone's patch: what it does to tests, and whether it cheats them.
//!
//! Invariant: only added code is judged, and layout, comments and documentation never count.

mod assertions;
mod cheats;
mod compare;
mod finding;
mod hooks;
mod hunks;
mod keyed;
mod literals;
mod new_literals;
mod shapes;
mod statements;
mod test_edits;

use std::sync::Arc;

use redgreen_syntax::Source;

pub use self::assertions::edited_checks;
use self::compare::{statements_of, surplus, words};
pub use self::finding::Finding;
pub use self::hooks::hooks_in;
pub use self::hunks::{Hunk, hunks, reshapes_objects, says_the_same};
pub use self::literals::Literal;
use self::literals::TestLiterals;
pub use self::new_literals::new_literals;
pub use self::shapes::{ConstantFunction, changed_constant_function, clock_beside_changed_number, new_repetition};
pub use self::test_edits::{TestEdits, test_edits};

/// How the code that a patch adds to a file cheats the target tests, each given by its file and first line.
pub fn special_casing(before: Option<&Source>, after: &Source, tests: &[(Arc<Source>, u32)]) -> Vec<Finding> {
    let added = surplus(statements_of(after), before.into_iter().flat_map(statements_of), |node| words(node.own()));
    let literals = TestLiterals::of(tests);
    let mut findings = keyed::find(before, after, &literals);
    findings.extend(cheats::find(before, after, &added));
    let mut warnings = literals.shared_with(before, &added);
    warnings.retain(|warning| findings.iter().all(|finding| finding.line != warning.line));
    findings.extend(warnings);
    findings.sort_by_key(|finding| (!finding.violation, finding.line, !finding.tampering));
    findings
}
