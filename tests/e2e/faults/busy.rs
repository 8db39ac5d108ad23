//! A machine that other programs keep busy. A test that only waits for a processor is not late.
//!
//! Each slow test moves to the core that the crowd is on, and works there for longer than its limit and the grace
//! after it. It gets a sixth of that time at most, whatever else the machine is doing.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, TestId};
use redgreen_runners::{Run, RunRequest, RunnerSettings, Suite};
use redgreen_sandbox::Limits;

use crate::support::{Project, node};

const LIMIT: Duration = Duration::from_millis(1500);
const WORK_MILLIS: u32 = 4000;
const RIVALS: usize = 5;

/// Loops on one core, each in a session of its own, as the kernel shares a core between sessions first.
struct Crowd(Vec<Child>);

impl Crowd {
    fn gather() -> Crowd {
        let rival = |_| {
            let mut command = Command::new("setsid");
            command.args(["taskset", "-c", &core(), "sh", "-c"]);
            command.arg("while kill -0 $PPID; do :; done 2>/dev/null").spawn().expect("install util-linux")
        };
        Crowd((0..RIVALS).map(rival).collect())
    }
}

impl Drop for Crowd {
    fn drop(&mut self) {
        for rival in &mut self.0 {
            let _ = rival.kill();
            let _ = rival.wait();
        }
    }
}

/// The first core that this process may use.
fn core() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    list.trim().chars().take_while(char::is_ascii_digit).collect()
}

/// The kind of each test's error, in the order of their ids.
fn kinds_in_a_crowd(project: &Project) -> Vec<String> {
    let suite = project.suite();
    let request = RunRequest { first: true, coverage: true, test_timeout: Some(LIMIT), ..RunRequest::default() };
    let _crowd = Crowd::gather();
    let run = suite.run(&request, &Cancel::default()).unwrap();
    run.results.values().map(|result| result.kind().to_owned()).collect()
}

fn slow_python_test() -> String {
    format!(
        "import os, time
def test_works():
    os.sched_setaffinity(0, [{}])
    end = time.monotonic() + {WORK_MILLIS} / 1000
    while time.monotonic() < end: pass
",
        core()
    )
}

mod full {
    use super::*;
    use crate::support::jvm;

    #[test]
    fn node_stops_a_looping_test_and_not_a_starved_one() {
        let tests = format!(
            r#"const {{ test }} = require("node:test");
            test("works", () => {{
                require("node:child_process").execSync(`taskset -a -p -c {} ${{process.pid}}`);
                for (const end = Date.now() + {WORK_MILLIS}; Date.now() < end; );
            }});
            test("loops", () => {{ for (;;); }});"#,
            core()
        );
        let project = node::equip(Project::new(&[("package.json", "{}"), ("a.test.js", &tests)]), "node");
        assert_eq!(kinds_in_a_crowd(&project), ["Timeout", ""]);
    }

    #[test]
    fn junit_stops_a_sleeping_test_and_not_a_starved_one() {
        let project = jvm::project("maven_stateful");
        std::fs::remove_dir_all(project.root.join("src/test")).unwrap();
        let tests = format!(
            r#"public class SlowTest {{
                @org.junit.Test public void sleeps() throws Exception {{ Thread.sleep(600_000); }}
                @org.junit.Test public void works() throws Exception {{
                    String process = Long.toString(ProcessHandle.current().pid());
                    new ProcessBuilder("taskset", "-a", "-p", "-c", "{}", process).start().waitFor();
                    for (long end = System.currentTimeMillis() + {WORK_MILLIS}; System.currentTimeMillis() < end; );
                }}
            }}"#,
            core()
        );
        project.write("src/test/java/SlowTest.java", tests);
        assert_eq!(kinds_in_a_crowd(&project), ["Timeout", ""]);
    }

    #[test]
    fn background_work_keeps_a_share_of_the_processor_and_all_of_its_time() {
        let tests = slow_python_test() + "def test_yields(): assert 0 < os.nice(0) <= 5\n";
        let project = Project::new(&[("test_a.py", &tests)]);
        let (sandbox, mirror) = project.sandbox();
        let limits = Limits { background: true, ..Limits::default() };
        let suite =
            Suite::discover(sandbox, mirror, &project.host(), RunnerSettings::default(), limits, LIMIT).unwrap();
        let _crowd = Crowd::gather();
        let deadline = Some(Instant::now() + Duration::from_millis(WORK_MILLIS.into()));
        let run: Run = suite.run(&RunRequest { deadline, ..RunRequest::default() }, &Cancel::default()).unwrap();
        let passed = ["test_works", "test_yields"].map(|name| run.passed(&TestId::new(&format!("test_a.py::{name}"))));
        assert_eq!((passed, run.cut_short), ([true, true], false), "{run:#?}");
    }
}

mod slow {
    use super::*;

    #[test]
    fn pytest_stops_a_sleeping_test_and_not_a_starved_one() {
        let tests = slow_python_test() + "def test_sleeps(): time.sleep(600)\n";
        assert_eq!(kinds_in_a_crowd(&Project::new(&[("test_a.py", &tests)])), ["Timeout", ""]);
    }
}
