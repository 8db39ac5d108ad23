//! The log of `--verbose`.

use serde_json::Value;

use crate::support::terminal::Terminal;
use crate::support::{Project, binary};

const CODE: &str = "def total(price, tax):\n    return price - tax\n";
const TESTS: &str = "from cart import total\n\n\ndef test_total():\n    assert total(100, 10) == 110\n";
const LAST_LINE: &str = "the job has ended";
/// The log names the project's folder, so a folder of this name puts a secret into it.
const SECRET: &str = "Zq81LmNo77PpRs0tUvW3";

fn cart() -> Project {
    Project::new(&[("cart.py", CODE), ("test_cart.py", TESTS)])
}

/// What a failing run prints on standard error. Its standard output has to be one result.
#[track_caller]
fn stderr_of(project: &Project, args: &[&str]) -> String {
    let output = project.redgreen().args(args).arg("--json").output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(result["outcome"], "failing", "{result:#}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn only_verbose_logs_and_only_to_standard_error() {
    let project = cart();
    let quiet = stderr_of(&project, &["test"]);
    assert!(quiet.lines().all(|line| line.ends_with("...")), "{quiet}");
    for args in [["--verbose", "test"], ["test", "--verbose"]] {
        let log = stderr_of(&project, &args);
        assert!(log.contains(LAST_LINE) && log.contains("Running the tests...\n"), "{log}");
    }
}

#[test]
fn secrets_of_the_environment_and_of_the_project_are_masked() {
    let in_secret_folder =
        || Project::new(&[(&format!("{SECRET}/cart.py"), CODE), (&format!("{SECRET}/test_cart.py"), TESTS)]);
    let args = ["test", SECRET, "--verbose"];
    let control = stderr_of(&in_secret_folder(), &args);
    assert!(control.contains(SECRET), "{control}");

    let with_variable = in_secret_folder().with("SHOP_TOKEN", SECRET);
    let with_file = in_secret_folder();
    with_file.write(&format!("{SECRET}/.env"), format!("SHOP={SECRET}\n"));
    for project in [with_variable, with_file] {
        let log = stderr_of(&project, &args);
        assert!(log.contains("[redacted]") && !log.contains(SECRET), "{log}");
    }
}

#[test]
fn the_log_leaves_no_part_of_the_progress_display_on_a_terminal() {
    let project = cart();
    let script = r#""$0" test --verbose; echo "exit $?"; read line"#;
    let terminal = Terminal::start(&project, &["sh", "-c", script, binary().to_str().unwrap()]);
    terminal.until("a log without the display", |screen| {
        screen.contains("exit 1") && screen.contains(LAST_LINE) && !screen.contains("Running the tests")
    });
}
