//! What a build tool's own run reports.

use std::time::Duration;

use redgreen_core::{RelPath, TestId};
use redgreen_runners::{Run, RunRequest, Suite};

use super::{edit, either, first_run, id, project, run, summary, warm};

const PRICES: &str = "src/main/java/shop/Prices.java";
const CART: &str = "src/main/java/shop/Cart.java";

const SHAPES: [&str; 23] = [
    "FourTest::gross[1] Passed",
    "FourTest::gross[2] AssertionError",
    "FourTest::ignored[1] Skipped",
    "FourTest::ignored[2] Skipped",
    "SetUpTest::neverRuns IllegalStateException",
    "ShapesTest::Inner::reads Passed",
    "ShapesTest::assumes Skipped",
    "ShapesTest::cases[1] Passed",
    "ShapesTest::cases[2] AssertionFailedError",
    "ShapesTest::cases[3] Passed",
    "ShapesTest::compares AssertionFailedError",
    "ShapesTest::disabled Skipped",
    "ShapesTest::labels[1] Passed",
    "ShapesTest::labels[2] Passed",
    "ShapesTest::mocksAFinalClass Passed",
    "ShapesTest::seesItsSurroundings Passed",
    "ShapesTest::throwsInside ArrayIndexOutOfBoundsException",
    "ShapesTest::twice() Passed",
    "ShapesTest::twice(org.junit.jupiter.api.TestInfo) Passed",
    "TearDownTest IllegalStateException",
    "TearDownTest::runs Passed",
    "ThreeTest::testOne AssertionFailedError",
    "ThreeTest::testZero Passed",
];

fn path(file: &str) -> RelPath {
    RelPath::new(file).unwrap()
}

fn check_details(run: &Run) {
    let result = |short: &str| &run.results[&id("shop", short)];
    let sides = |short: &str| {
        let error = result(short).error.clone().unwrap();
        [error.expected.unwrap(), error.actual.unwrap()]
    };
    assert_eq!(sides("ShapesTest::compares"), ["111", "110"]);
    assert_eq!(sides("FourTest::gross[2]"), ["0", "22"]);
    let reasons = ["ShapesTest::disabled", "ShapesTest::assumes", "FourTest::ignored[1]"];
    let reasons = reasons.map(|short| result(short).skip_reason.as_deref().unwrap_or_default());
    assert_eq!(reasons, ["not yet", "Assumption failed: no database", "too slow"]);
    assert_eq!(result("ShapesTest::compares").line, Some(19));
    let frames = result("ShapesTest::throwsInside").frames().iter();
    let frames: Vec<_> = frames.map(|frame| (frame.file.name(), frame.line, frame.function.as_str())).collect();
    assert_eq!(frames, [("ShapesTest.java", 26, "throwsInside"), ("Prices.java", 11, "of")]);

    let covered = |short: &str| {
        let lines = result(short).coverage.lines(&path(PRICES)).iter().copied();
        lines.filter(|&line| line > 11).collect::<Vec<u32>>()
    };
    assert_eq!(covered("ShapesTest::cases[2]"), [15, 16, 18]);
    assert_eq!(covered("FourTest::gross[1]"), [15, 16, 18]);
    assert_eq!(covered("ShapesTest::labels[1]"), [23, 25, 26]);
    assert_eq!(covered("ShapesTest::labels[2]"), [23, 28, 29, 31, 34, 35]);
    assert_eq!(covered("ShapesTest::twice()"), [0; 0]);
    assert_eq!(run.load_coverage.lines(&path(PRICES)), [4, 7]);
    // This class is never loaded, as the compiler has copied its constant.
    assert_eq!(run.load_coverage.lines(&path("src/main/java/shop/Rates.java")), [4]);
    assert!(run.loaded.contains(&path(PRICES)) && run.loaded.contains(&path("src/main/java/shop/Rates.java")));
    assert!(run.foreign.is_empty() && run.rewritten.is_empty(), "{:?} {:?}", run.foreign, run.rewritten);
}

fn check_selection(suite: &Suite) {
    let wanted = [
        "FourTest::gross[2]",
        "ShapesTest::Inner",
        "ShapesTest::cases[3]",
        "ShapesTest::labels",
        "ThreeTest::testZero",
    ];
    let tests = wanted.iter().chain(&["ShapesTest::gone"]).map(|short| id("shop", short)).collect();
    let run = run(suite, RunRequest { tests: Some(tests), ..RunRequest::default() });
    let want: Vec<&str> =
        SHAPES.into_iter().filter(|line| wanted.iter().any(|short| line.starts_with(short))).collect();
    assert_eq!(summary(&run), want);
}

/// The Gradle build asks for a daemon, both caches and fail-fast. The second run shows that none of them took.
fn check_shapes(build_tool: &str, layout: &str) {
    let project = project(&format!("{build_tool}_shapes")).in_layout(layout);
    let (before, suite) = (project.tree(), project.suite());
    let run = first_run(&suite);
    assert_eq!(summary(&run), SHAPES, "{:#?}", run.failures().collect::<Vec<_>>());
    check_details(&run);
    check_selection(&suite);
    warm::check_every_test_ends_as_it_did_cold(&suite, &run);
    assert!(project.tree() == before);
}

mod slow {
    use super::*;

    #[test]
    fn either_tool_fails_a_compile_error_at_its_line() {
        let project = either("one_slip").in_layout("elsewhere");
        project.write(CART, edit(&project, CART, "return sum;", "return summ;"));
        let run = first_run(&project.suite());
        assert_eq!(summary(&run), [". BuildError"]);
        let failure = &run.results[&TestId::new(".")];
        assert_eq!(failure.frames()[0].location().to_string(), format!("{CART}:24"));
        assert!(failure.error.as_ref().unwrap().message.contains("summ"), "{failure:?}");
    }

    #[test]
    fn maven_reports_every_shape_of_test() {
        check_shapes("maven", "overlay");
    }

    #[test]
    fn gradle_reports_every_shape_of_test() {
        check_shapes("gradle", "elsewhere");
    }

    /// Under Gradle this is a build of Kotlin scripts with JUnit 6, which takes long to start.
    #[test]
    fn either_tool_runs_every_module_after_a_failure_and_can_choose_one_test() {
        let project = either("modules");
        let suite = project.suite();
        assert_eq!(suite.infos().len(), 1);
        let all = first_run(&suite);
        let december = TestId::new("app/src/test/java/app/CalendarTest.java::decemberIsAMonth");
        let failed: Vec<&str> = all.failures().map(|result| result.id.short()).collect();
        assert_eq!((failed, all.passes().count()), (vec!["decemberIsAMonth", "holdsItsOnlyValue"], 3));
        let range = "core/src/main/java/core/Range.java";
        assert!(all.results[&december].coverage.touches(&path(range), 5, 5));
        warm::check_every_test_ends_as_it_did_cold(&suite, &all);

        let patch = project.patch(&[(range, Some(&edit(&project, range, "< high", "<= high")))]);
        let one = run(&suite, RunRequest { patch, tests: Some(vec![december.clone()]), ..RunRequest::default() });
        assert_eq!(summary(&one), ["CalendarTest::decemberIsAMonth Passed"]);
        assert!(one.loaded.contains(&path(range)) && one.foreign.is_empty());

        let rerun = suite.rerun_command(&december).unwrap() + " --offline";
        let output =
            project.command("sh").args(["-c", &rerun]).env("GRADLE_OPTS", "-Dorg.gradle.daemon=false").output();
        let text = String::from_utf8_lossy(&output.unwrap().stdout).into_owned();
        assert!(text.contains("decemberIsAMonth") && !text.contains("holdsItsOnlyValue"), "{rerun}: {text}");
    }

    #[test]
    fn a_hang_an_exit_and_a_retry_are_each_told_and_the_run_goes_on() {
        let project = project("maven_stateful");
        project.write(
            "pom.xml",
            edit(
                &project,
                "pom.xml",
                "<properties>",
                "<properties><surefire.rerunFailingTestsCount>1</surefire.rerunFailingTestsCount>",
            ),
        );
        std::fs::remove_file(project.root.join("src/test/java/bank/LedgerTest.java")).unwrap();
        project.write(
            "src/test/java/bank/RoughTest.java",
            "package bank;
        @org.junit.FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
        public class RoughTest {
            static int tries;
            @org.junit.Test public void aHangs() { while (true) {} }
            @org.junit.Test public void bExits() { System.exit(0); }
            @org.junit.Test public void cFlakes() { org.junit.Assert.assertEquals(2, ++tries); }
            @org.junit.Test public void dFails() { throw new IllegalStateException(); }
            @org.junit.Test public void eRunsJUnit() { org.junit.runner.JUnitCore.runClasses(Sample.class); }
            public static class Sample { @org.junit.Test public void fails() { org.junit.Assert.fail(); } }
        }",
        );
        let limit = Some(Duration::from_secs(3));
        let run = run(&project.suite(), RunRequest { first: true, test_timeout: limit, ..RunRequest::default() });
        let want =
            ["aHangs Timeout", "bExits Crash", "cFlakes Passed", "dFails IllegalStateException", "eRunsJUnit Passed"];
        assert_eq!(summary(&run), want.map(|line| format!("RoughTest::{line}")));
        assert_eq!(run.results[&id("bank", "RoughTest::aHangs")].frames()[0].line, 5);
        assert!(!run.passed(&id("bank", "RoughTest::cFlakes")) && run.passed(&id("bank", "RoughTest::eRunsJUnit")));
    }
}
