//! Code that a test runs in another process.

use redgreen_core::RelPath;
use redgreen_runners::Level;

use super::worker::Bench;
use super::{check, first_run, result, run};
use crate::support::{LAYOUTS, Project};

const CLI: &str = "import os, sys\ndef total(price, tax):\n    if price < 0:\n        return 0\n    return price - tax\n\
    if __name__ == '__main__':\n    assert 'REDGREEN_CHILD' not in os.environ\n    print(total(*map(int, sys.argv[1:])))\n";
const TESTS: &str = r#"import multiprocessing, os, subprocess, sys
def test_started():
    assert subprocess.check_output([sys.executable, "cli.py", "20", "7"], env={}, text=True) == "27\n"
def test_shell():
    assert os.system("python cli.py -1 0") == 0
def test_forked():
    import cli
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(cli.total, (5, 0)) == 5
def test_both():
    import cli
    assert (cli.total(1, 1), subprocess.check_output([sys.executable, "cli.py", "1", "1"])) == (2, b"2\n")
"#;

#[test]
fn its_lines_count_for_the_test_and_it_sees_a_trial() {
    for layout in LAYOUTS {
        let project = Project::new(&[("cli.py", CLI), ("test_cli.py", TESTS)]).in_layout(layout);
        let run = run(&project.suite(), &first_run());
        let want =
            [("started", "AssertionError"), ("shell", "passed"), ("forked", "passed"), ("both", "AssertionError")]
                .map(|(name, outcome)| (format!("test_cli.py::test_{name}"), outcome));
        check(&run, &want.each_ref().map(|(id, outcome)| (id.as_str(), *outcome)));
        for ((id, _), lines) in want.iter().zip([&[1, 2, 3, 5, 6, 7, 8][..], &[1, 2, 3, 4, 6, 7, 8], &[3, 5]]) {
            assert_eq!(result(&run, id).coverage.lines(&RelPath::new("cli.py").unwrap()), lines, "{id}");
        }
        let mut bench = Bench::new(&project);
        for test in ["started", "both", "both"] {
            bench.check(Level::Swap, &format!("test_cli.py::test_{test}"), ("cli.py", "- tax", "+ tax"), "passed");
        }
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_slip_that_only_a_child_runs_is_fixed() {
        let tests = "import subprocess, sys\ndef total(*numbers):\n    return int(subprocess.check_output([sys.executable, 'cli.py', *map(str, numbers)]))\n\
            def test_a():\n    assert total(20, 7) == 27\ndef test_b():\n    assert total(3, 3) == 6\ndef test_c():\n    assert total(-1, 3) == 0\n";
        let ran = Project::new(&[("cli.py", CLI), ("test_cli.py", tests)]).run(&["fix"]).is("verified");
        assert_eq!(ran.added(), ["return price + tax"]);
    }
}
