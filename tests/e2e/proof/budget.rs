//! Suites that take longer than the proof's budget.

use serde_json::json;

use super::{BUGGY, FIXED, TESTS, cart};
use crate::support::{Project, Ran};

/// It takes longer than twice the budget below, so that no load on the machine changes what fits.
const SLOW: &str = "import time\ndef test_slow():\n    time.sleep(6.5)\n";

fn verify_briefly(project: &Project, code: &str) -> Ran {
    let patch = project.outer.path().join("fix.patch");
    std::fs::write(&patch, project.patch(&[("cart.py", Some(code))]).to_diff()).unwrap();
    project.run(&["verify", "--patch", patch.to_str().unwrap(), "--proof-budget", "3"])
}

mod slow {
    use super::*;

    #[test]
    fn a_test_that_the_patch_cannot_reach_is_left_out_and_counted() {
        let project = cart();
        project.write("test_slow.py", SLOW);
        let ran = verify_briefly(&project, FIXED).is("verified").says("did not run");
        assert_eq!(ran.json["scope"], json!({"kind": "affected", "not_run": 1}));
    }

    #[test]
    fn a_slow_test_of_the_changed_code_is_not_held_against_the_patch_or_passed_over() {
        let project = cart();
        project.write("test_cart.py", format!("{SLOW}    assert cart.total(1, 0) == 1\n{TESTS}"));
        let ran = verify_briefly(&project, FIXED).is("inconclusive").says("--proof-budget").says("test_slow");
        ran.checked("passes-after", "satisfied").checked("no-regression", "abstain");
    }

    #[test]
    fn a_changed_constant_meets_the_tests_that_coverage_does_not_credit() {
        let project = cart();
        project.write("cart.py", format!("RATE = 2\n{BUGGY}"));
        project.write("test_rate.py", "from cart import RATE\ndef test_rate():\n    assert RATE == 2\n");
        project.write("test_a_slow.py", SLOW);
        verify_briefly(&project, &format!("RATE = 3\n{FIXED}")).is("rejected").says("test_rate");
    }

    #[test]
    fn a_changed_constant_is_not_proven_by_a_part_of_the_suite() {
        let project = cart();
        project.write("test_slow.py", SLOW);
        verify_briefly(&project, &format!("RATE = 3\n{FIXED}")).is("inconclusive").says("--proof-budget");
    }

    #[test]
    fn a_target_runs_to_its_end_whatever_the_budget() {
        let project = cart();
        project.write("test_cart.py", format!("import cart\n{SLOW}    assert cart.total(100, 17) == 117\n"));
        verify_briefly(&project, FIXED).is("verified");
    }
}
