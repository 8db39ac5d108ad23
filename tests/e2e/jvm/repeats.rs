//! Tests that run again on a tree that the job has built.

use redgreen_core::Patch;
use redgreen_runners::{Run, RunRequest};

use super::{either, first_run, id, run, summary};

const FILE: &str = "src/test/java/bank/AgainTest.java";
/// A failure's message is no part of how a test ends, so it can say what has started the JVM.
const TESTS: &str = r#"package bank;
    public class AgainTest {
        static boolean isBuild() {
            var stack = new Throwable().getStackTrace();
            return !stack[stack.length - 1].getClassName().startsWith("redgreen.");
        }
        @org.junit.Test public void leavesAFile() throws Exception {
            var classes = java.nio.file.Path.of(getClass().getResource("/bank").toURI());
            java.nio.file.Files.createFile(classes.resolve("left"));
            assert false : isBuild() ? "built" : "repeated";
        }
        @org.junit.Test public void needsTheBuild() { assert isBuild(); }
    }"#;

fn message(run: &Run) -> &str {
    &run.results[&id("bank", "AgainTest::leavesAFile")].error.as_ref().unwrap().message
}

fn only(test: &str, patch: &Patch) -> RunRequest {
    RunRequest { tests: Some(vec![id("bank", test)]), patch: patch.clone(), ..RunRequest::default() }
}

mod slow {
    use super::*;

    #[test]
    fn either_tool_is_spared_for_a_repeat_unless_the_test_needs_it() {
        let project = either("stateful").in_layout("elsewhere");
        project.write(FILE, TESTS);
        let (suite, unpatched) = (project.suite(), Patch::default());
        assert_eq!(message(&first_run(&suite)), "built");
        assert_eq!(message(&run(&suite, only("AgainTest::leavesAFile", &unpatched))), "repeated");

        let patch = project.patch(&[(FILE, Some(&TESTS.replace("\"repeated", "\"patched and repeated")))]);
        let proof = RunRequest { proof: true, ..only("AgainTest", &patch) };
        assert_eq!(message(&run(&suite, proof)), "built");
        assert_eq!(message(&run(&suite, only("AgainTest::leavesAFile", &patch))), "patched and repeated");
        assert_eq!(
            summary(&run(&suite, only("AgainTest::needsTheBuild", &patch))),
            ["AgainTest::needsTheBuild Passed"]
        );
    }
}
