//! `test`, `explain`, `fix` and `verify`, from the command line.

use super::either;

#[test]
fn either_tool_fixes_a_slip() {
    let ran = either("one_slip").in_layout("overlay").run(&["fix"]).is("verified").checked("patch-loaded", "satisfied");
    assert_eq!(ran.added(), ["return subtotal + tax + shipping(subtotal);"]);
}

mod full {
    use super::super::{edit, either, project};

    const CART: &str = "src/main/java/shop/Cart.java";
    const RANGE: &str = "core/src/main/java/core/Range.java";

    #[test]
    fn either_tool_tests_explains_and_verifies() {
        let project = either("one_slip").in_layout("elsewhere");
        let ran = project.run(&["test"]).is("failing");
        assert_eq!((ran.counts(), ran.failures()), ([5, 1, 0], vec!["src/test/java/shop/CartTest.java::total"]));
        assert_eq!(ran.json["failures"][0]["line"], 17);
        let suspect = &project.run(&["explain"]).is("explained").json["suspects"][0];
        assert!(suspect["file"] == CART && suspect["function"] == "Cart.total", "{suspect:#}");
        project.verify(&[(CART, Some(&edit(&project, CART, "- tax", "+ tax")))]).is("verified");
    }

    #[test]
    fn a_slip_in_one_module_is_proven_against_the_modules_that_use_it() {
        let project = project("maven_modules");
        let too_wide = edit(&project, RANGE, "value < high", "value <= high + high / 12");
        project.verify(&[(RANGE, Some(&too_wide))]).is("rejected").checked("no-regression", "violation");
        // Only the other module's test is left to show the slip.
        let own_test = "core/src/test/java/core/RangeTest.java";
        project.write(own_test, edit(&project, own_test, "assertTrue(new Range(4, 4).contains(4));", ""));
        let ran = project.run(&["fix"]).is("verified");
        assert_eq!(ran.failures(), ["app/src/test/java/app/CalendarTest.java::decemberIsAMonth"]);
        assert_eq!(ran.added(), ["return low <= value && value <= high;"]);
    }
}
