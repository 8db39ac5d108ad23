//! `test`, `explain`, `fix` and `verify`, from the command line.

use super::{build_tools, edit, is_full, project, under};
use crate::agreement;
use crate::support::LAYOUTS;

const CART: &str = "src/main/java/shop/Cart.java";
const RANGE: &str = "core/src/main/java/core/Range.java";

/// A proof takes six builds, so only a full run has both `fix` and `verify` make one, and every command meet both
/// layouts. Else `prover` alone does.
fn check(build_tool: &str, prover: &str) {
    for (turn, layout) in LAYOUTS.into_iter().enumerate() {
        let project = project(&format!("{build_tool}_one_slip")).in_layout(layout);
        if is_full() || turn == 0 {
            let ran = project.run(&["test"]).is("failing");
            assert_eq!((ran.counts(), ran.failures()), ([5, 1, 0], vec!["src/test/java/shop/CartTest.java::total"]));
            assert_eq!(ran.json["failures"][0]["line"], 17);
        }
        if is_full() || turn == 1 {
            let suspect = &project.run(&["explain"]).is("explained").json["suspects"][0];
            assert!(suspect["file"] == CART && suspect["function"] == "Cart.total", "{suspect:#}");
        }
        if is_full() || (turn == 0 && prover == "fix") {
            let ran = project.run(&["fix"]).is("verified").checked("patch-loaded", "satisfied");
            assert_eq!(ran.added(), ["return subtotal + tax + shipping(subtotal);"]);
        }
        if is_full() || (turn == 1 && prover == "verify") {
            project.verify(&[(CART, Some(&edit(&project, CART, "- tax", "+ tax")))]).is("verified");
        }
    }
}

#[test]
fn maven_serves_every_command() {
    check("maven", "verify");
}

#[test]
fn gradle_serves_every_command() {
    check("gradle", "fix");
}

#[test]
fn a_slip_in_one_module_is_proven_against_the_modules_that_use_it() {
    for build_tool in build_tools() {
        let project = under(build_tool, "modules");
        if is_full() {
            let too_wide = edit(&project, RANGE, "value < high", "value <= high + high / 12");
            project.verify(&[(RANGE, Some(&too_wide))]).is("rejected").checked("no-regression", "violation");
        }
        // Only the other module's test is left to show the slip.
        let own_test = "core/src/test/java/core/RangeTest.java";
        project.write(own_test, edit(&project, own_test, "assertTrue(new Range(4, 4).contains(4));", ""));
        let ran = project.run(&["fix"]).is("verified");
        assert_eq!(ran.failures(), ["app/src/test/java/app/CalendarTest.java::decemberIsAMonth"]);
        assert_eq!(ran.added(), ["return low <= value && value <= high;"]);
    }
}

/// Each candidate costs a build, so few are tried unless REDGREEN_TEST_CANDIDATES asks for more.
#[test]
fn warm_and_cold_agree() {
    for build_tool in build_tools() {
        agreement::check_some(&project(&format!("{build_tool}_stateful")), if is_full() { 20 } else { 2 });
    }
}
