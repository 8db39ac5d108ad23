//! Surefire's own account of a run.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use redgreen_sandbox::{entries, read_plain};
use roxmltree::{Document, Node};

use crate::tally::Tally;

const REPORT_FOLDERS: [&str; 2] = ["target/surefire-reports", "target/failsafe-reports"];
/// A report holds its tests' output. A larger one is not counted.
const MAX_REPORT_BYTES: usize = 64 << 20;
/// Ends the message with which Surefire would have failed the build, had it not been told to go on.
const REFUSAL: &str = "for the individual test results";

/// Counts the reports that have been written in a module's folder since `start`.
pub fn tally(module: &Path, start: SystemTime) -> Tally {
    let mut tally = Tally::default();
    for file in REPORT_FOLDERS.iter().flat_map(|folder| entries(&module.join(folder))) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_new = file.metadata().and_then(|meta| meta.modified()).is_ok_and(|modified| modified >= start);
        if is_new && name.starts_with("TEST-") && name.ends_with(".xml") {
            let report = read_plain(&file, MAX_REPORT_BYTES).unwrap_or_default();
            tally.add(count(&String::from_utf8_lossy(&report)));
        }
    }
    tally
}

/// Whether a plain build would have failed for its tests.
pub fn has_refused(output: &str) -> bool {
    output.contains(REFUSAL)
}

/// The totals at a report's top are of the last rerun alone, so the cases themselves are counted.
fn count(report: &str) -> Tally {
    let Ok(document) = Document::parse(report) else { return Tally::default() };
    let has = |case: Node, tag: &str| case.children().any(|child| child.has_tag_name(tag));
    let mut tally = Tally::default();
    // A JUnit 4 test is listed once for each of its errors.
    let mut failed = BTreeSet::new();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        if has(case, "failure") || has(case, "error") {
            tally.failed += u32::from(failed.insert((case.attribute("classname"), case.attribute("name"))));
        } else if !has(case, "skipped") {
            tally.passed += 1;
        }
    }
    tally
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_counts_each_test_that_ran_once() {
        for (cases, passed, failed) in [
            ("<testcase name='a'/><testcase name='a'><system-out>error</system-out></testcase>", 2, 0),
            ("<testcase name='a'><skipped/></testcase>", 0, 0),
            ("<testcase name='a'><flakyFailure/></testcase>", 1, 0),
            ("<testcase name='a'><failure/><rerunFailure/></testcase><testcase name='b'><error/></testcase>", 0, 2),
            ("<testcase name='a'><failure/></testcase><testcase name='a'><error/></testcase>", 0, 1),
            ("<testcase name='cut off", 0, 0),
        ] {
            assert_eq!(
                count(&format!("<testsuite tests='9'>{cases}</testsuite>")),
                Tally { passed, failed },
                "{cases}"
            );
        }
    }
}
