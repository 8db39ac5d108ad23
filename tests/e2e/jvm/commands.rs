//! `test`, `explain`, `fix` and `verify`, from the command line.

use super::{edit, is_full, project, under};
use crate::agreement;
use crate::support::{LAYOUTS, Project};

const CART: &str = "src/main/java/shop/Cart.java";
const RANGE: &str = "core/src/main/java/core/Range.java";

fn test_and_fix(project: &Project) {
    let ran = project.run(&["test"]).is("failing");
    assert_eq!((ran.counts(), ran.failures()), ([5, 1, 0], vec!["src/test/java/shop/CartTest.java::total"]));
    assert_eq!(ran.json["failures"][0]["line"], 17);
    let ran = project.run(&["fix"]).is("verified").checked("patch-loaded", "satisfied");
    assert_eq!(ran.added(), ["return subtotal + tax + shipping(subtotal);"]);
}

fn explain_and_verify(project: &Project) {
    let suspect = &project.run(&["explain"]).is("explained").json["suspects"][0];
    assert_eq!((suspect["file"].as_str(), suspect["function"].as_str()), (Some(CART), Some("total")), "{suspect:#}");
    project.verify(&[(CART, Some(&edit(project, CART, "- tax", "+ tax")))]).is("verified");
}

/// Each half has a layout of its own, and in a full run both.
fn check(build_tool: &str) {
    for (own, half) in LAYOUTS.into_iter().zip([test_and_fix, explain_and_verify]) {
        for layout in LAYOUTS.into_iter().filter(|layout| is_full() || *layout == own) {
            half(&project(&format!("{build_tool}_one_slip")).in_layout(layout));
        }
    }
}

#[test]
fn maven_serves_every_command() {
    check("maven");
}

#[test]
fn gradle_serves_every_command() {
    check("gradle");
}

#[test]
fn a_slip_in_one_module_is_fixed_for_the_modules_that_use_it() {
    for build_tool in ["maven", "gradle"].into_iter().take(if is_full() { 2 } else { 1 }) {
        let project = under(build_tool, "modules");
        // Only the other module's test is left to show the slip.
        let own_test = "core/src/test/java/core/RangeTest.java";
        project.write(own_test, edit(&project, own_test, "assertTrue(new Range(4, 4).contains(4));", ""));
        let ran = project.run(&["fix"]).is("verified");
        assert_eq!(ran.failures(), ["app/src/test/java/app/CalendarTest.java::decemberIsAMonth"]);
        assert_eq!(ran.added(), ["return low <= value && value <= high;"]);
    }
}

#[test]
fn a_change_that_breaks_a_module_downstream_is_rejected() {
    let project = project("modules");
    let wider = edit(&project, RANGE, "value < high", "value <= high + high / 12");
    project.verify(&[(RANGE, Some(&wider))]).is("rejected").checked("no-regression", "violation");
}

/// Each candidate costs a cold run, so only a few are tried unless REDGREEN_TEST_CANDIDATES asks for more.
#[test]
fn maven_agrees_warm_and_cold() {
    agreement::check_some(&project("maven_stateful"), 3);
}

#[test]
fn gradle_agrees_warm_and_cold() {
    agreement::check_some(&project("gradle_stateful"), 1);
}
