//! Tests that run side by side, and the build tool's own count of them.

use redgreen_runners::{Run, RunRequest};

use super::{edit, either, first_run, id, project, run, summary};
use crate::support::Project;

const TESTS: usize = 30;
const JUPITER_IN_PARALLEL: &str = "junit.jupiter.execution.parallel.enabled = true
junit.jupiter.execution.parallel.mode.default = concurrent
junit.jupiter.execution.parallel.config.strategy = fixed
junit.jupiter.execution.parallel.config.fixed.parallelism = 4
";

/// Each test waits for a task of another pool, so JUnit's pool lends its thread to other tests. Every tenth fails.
fn write_class(project: &Project, name: &str, annotation: &str, more: &str) {
    let test = |number: usize| {
        format!(
            "@{annotation} public void t{number}() throws Exception {{
                new java.util.concurrent.ForkJoinPool(2).submit(() -> {{ Thread.sleep(20); return 1; }}).get();
                if ({number} % 10 == 0) throw new IllegalStateException();
            }}\n"
        )
    };
    let tests: String = (0..TESTS).map(test).collect();
    project.write(
        &format!("src/test/java/side/{name}.java"),
        format!("package side; public class {name} {{ {tests} {more} }}"),
    );
}

fn without_tests(project: Project) -> Project {
    std::fs::remove_dir_all(project.root.join("src/test")).unwrap();
    project
}

#[track_caller]
fn check_classes(run: &Run, classes: &[&str], more: &[&str]) {
    let mut want: Vec<String> = more.iter().map(|line| line.to_string()).collect();
    for class in classes {
        for number in 0..TESTS {
            want.push(format!(
                "{class}::t{number} {}",
                if number % 10 == 0 { "IllegalStateException" } else { "Passed" }
            ));
        }
    }
    let mut got = summary(run);
    want.sort();
    got.sort();
    assert_eq!(got, want, "{:?}", run.results.values().next());
}

mod full {
    use super::*;

    fn check_selection(project: &Project) {
        let tests = Some(vec![id("side", "OneTest::t1"), id("side", "TwoTest::t10")]);
        let run = run(&project.suite(), RunRequest { tests, ..RunRequest::default() });
        assert_eq!(summary(&run), ["OneTest::t1 Passed", "TwoTest::t10 IllegalStateException"]);
    }

    #[test]
    fn no_test_is_lost_among_the_threads_and_forks_of_a_build_tool() {
        let surefire = "<properties><parallel>all</parallel><threadCount>4</threadCount><forkCount>2</forkCount>";
        for (name, script, from, to) in [
            ("maven_stateful", "pom.xml", "<properties>", surefire),
            ("gradle_stateful", "build.gradle", "dependencies {", "test { maxParallelForks = 2 }\ndependencies {"),
        ] {
            let project = without_tests(project(name));
            project.write(script, edit(&project, script, from, to));
            let classes = ["OneTest", "TwoTest"];
            classes.iter().for_each(|class| write_class(&project, class, "org.junit.Test", ""));
            check_classes(&first_run(&project.suite()), &classes, &[]);
            check_selection(&project);
        }
    }

    /// The probe takes a run that a test begins for that test's own business, but this one reports to the build tool.
    #[test]
    fn either_tool_is_not_green_when_it_counts_a_test_that_the_probe_has_not_seen() {
        let project = without_tests(either("stateful"));
        project.write(
            "src/test/java/side/HiddenTest.java",
            "package side;
            import org.junit.runner.*;
            import org.junit.runner.notification.*;
            @RunWith(HiddenTest.Inside.class)
            public class HiddenTest {
                public static class Inside extends Runner {
                    Description outer = Description.createTestDescription(HiddenTest.class, \"outer\");
                    Description inner = Description.createTestDescription(HiddenTest.class, \"inner\");
                    public Inside(Class<?> type) {}
                    public Description getDescription() {
                        Description suite = Description.createSuiteDescription(HiddenTest.class);
                        suite.addChild(outer);
                        suite.addChild(inner);
                        return suite;
                    }
                    public void run(RunNotifier notifier) {
                        notifier.fireTestStarted(outer);
                        notifier.fireTestStarted(inner);
                        notifier.fireTestFailure(new Failure(inner, new AssertionError()));
                        notifier.fireTestFinished(inner);
                        notifier.fireTestFinished(outer);
                    }
                }
            }",
        );
        assert_eq!(summary(&first_run(&project.suite())), [". RunnerError", "HiddenTest::outer Passed"]);
    }
}

mod slow {
    use super::*;

    #[test]
    fn either_tool_loses_no_test_when_junit_runs_them_in_parallel() {
        let project = without_tests(either("shapes"));
        let vintage =
            "junit.vintage.execution.parallel.enabled = true\njunit.vintage.execution.parallel.methods = true\n";
        project.write("src/test/resources/junit-platform.properties", format!("{JUPITER_IN_PARALLEL}{vintage}"));
        let nested =
            "@org.junit.jupiter.api.Test void runsJUnit() { org.junit.runner.JUnitCore.runClasses(FourTest.class); }";
        write_class(&project, "FiveTest", "org.junit.jupiter.api.Test", nested);
        write_class(&project, "FourTest", "org.junit.Test", "");
        check_classes(&first_run(&project.suite()), &["FiveTest", "FourTest"], &["FiveTest::runsJUnit Passed"]);
    }
}
