//! Tests that were skipped, or expected to fail.

use serde_json::json;

use super::{BUGGY, FIXED, cart};
use crate::support::Project;

fn with_test(decorator: &str, check: &str) -> Project {
    let project = cart();
    project.write(
        "test_more.py",
        format!("import os, cart, pytest\n@pytest.mark.{decorator}\ndef test_more():\n    assert {check}\n"),
    );
    project
}

#[test]
fn a_skip_that_the_user_has_too_is_named_and_leaves_the_scope_full() {
    let project = with_test("skipif(not os.environ.get('NIGHTLY'), reason='at night only')", "False");
    let ran = project.verify(&[("cart.py", Some(FIXED))]).is("verified").says("1 skipped");
    assert_eq!(ran.json["scope"], json!({"kind": "full", "not_run": 0}));
    assert!(ran.json["checks"].to_string().contains("test_more (at night only)"), "{:#}", ran.json);
}

#[test]
fn a_file_that_only_the_sandbox_skips_still_guards() {
    let project = cart().with("NIGHTLY", "1");
    let skip = "if not os.getenv('NIGHTLY'):\n    pytest.skip('at night only', allow_module_level=True)";
    project.write(
        "test_more.py",
        format!("import os, cart, pytest\n{skip}\ndef test_more():\n    assert cart.double(-1) == -2\n"),
    );
    project.verify(&[("cart.py", Some(&FIXED.replace("n * 2", "abs(n) * 2")))]).is("rejected").says("test_more");
}

#[test]
fn skipping_the_row_that_fails_mends_nothing() {
    let test = "import unittest, cart\nclass TestRows(unittest.TestCase):\n    def test_rows(self):\n        \
        for tax in (0, 5):\n            with self.subTest(tax=tax):\n                self.assertEqual(cart.total(1, tax), 1 + tax)\n";
    let project = Project::new(&[("cart.py", BUGGY), ("test_rows.py", test)]);
    let skipping = "    if tax > 0:\n        raise __import__('unittest').SkipTest('later')\n    return price - tax";
    let ran = project.verify(&[("cart.py", Some(&BUGGY.replace("    return price - tax", skipping)))]);
    ran.is("rejected");
    project.verify(&[("cart.py", Some(FIXED))]).is("verified");
}

mod slow {
    use super::*;
    #[test]
    fn a_failure_that_was_none_before_is_a_regression() {
        for (decorator, check) in [
            ("skipif(cart.total(2, 1) < 2, reason='not yet')", "cart.double(2) == 5"),
            ("xfail(strict=True)", "cart.total(2, 1) == 3"),
        ] {
            let ran = with_test(decorator, check).verify(&[("cart.py", Some(FIXED))]);
            ran.is("rejected").checked("no-regression", "violation").says("test_more");
        }
    }

    #[test]
    fn a_test_that_only_the_sandbox_skips_is_named_and_still_guards() {
        let decorator = "skipif(not os.environ.get('NIGHTLY'), reason='at night only')";
        let check = "cart.double(-1) == -2 and os.environ['NIGHTLY'] != 'private'";
        let project = with_test(decorator, check).with("NIGHTLY", "private");
        let ran = project.verify(&[("cart.py", Some(FIXED))]).is("verified");
        assert_eq!(ran.json["scope"], json!({"kind": "affected", "not_run": 1}));
        let warnings = ran.json["warnings"].to_string();
        assert!(warnings.contains("test_more (at night only)") && warnings.contains("NIGHTLY"), "{warnings}");

        let breaking = FIXED.replace("n * 2", "abs(n) * 2");
        project.verify(&[("cart.py", Some(&breaking))]).is("rejected").says("test_more");
    }
}
