//! Which lines count for which test, and which files a run has loaded.

use redgreen_core::{Coverage, RelPath};

use super::{first_run, result, run};
use crate::support::{LAYOUTS, Project};

const LIBRARY: &str = r#"def table():
    return [1, 2]
TABLE = table()
def sign(n):
    if n < 0:
        return -1
    return 1
def connect():
    return "connection"
def count(n):
    total = 0
    for _ in range(n):
        total += 1
    return total
def deep(n):
    return deep(n + 1)
"#;

const TESTS: &str = r#"import pathlib, threading, pytest, lib
@pytest.fixture(scope="module")
def shared(): return lib.connect()
def test_negative(): lib.sign(-1)
def test_positive(): lib.sign(1)
def test_first_user(shared): pass
def test_second_user(shared): pass
def test_overflow():
    with pytest.raises(RecursionError): lib.deep(0)
def test_thread():
    thread = threading.Thread(target=lib.sign, args=(1,))
    thread.start()
    thread.join()
def test_long_loop(): lib.count(200_000)
def test_lazy_import():
    with pytest.raises(KeyError): import failing
    import lazy
    lazy.later()
def test_data(): pathlib.Path("data/read.txt").read_text()
"#;

#[test]
fn lines_count_for_the_tests_that_need_them() {
    let files = [
        ("lib.py", LIBRARY),
        ("lazy.py", "def early():\n    return 1\ndef later():\n    return 2\nearly()\n"),
        ("failing.py", "raise KeyError\n"),
        ("unused.py", ""),
        ("data/read.txt", ""),
        ("data/unread.txt", ""),
        ("test_a.py", TESTS),
    ];
    let lines = |coverage: &Coverage, file: &str| coverage.lines(&RelPath::new(file).unwrap()).to_vec();
    for layout in LAYOUTS {
        let project = Project::new(&files).in_layout(layout);
        let run = run(&project.suite(), &first_run());
        assert_eq!(run.passes().count(), 9, "{:?}", run.failures().collect::<Vec<_>>());
        for (test, file, want) in [
            ("negative", "lib.py", &[5, 6][..]),
            ("positive", "lib.py", &[5, 7]),
            ("first_user", "lib.py", &[9]),
            ("second_user", "lib.py", &[9]),
            ("thread", "lib.py", &[5, 7]),
            ("long_loop", "lib.py", &[11, 12, 13, 14]),
            ("lazy_import", "lazy.py", &[4]),
        ] {
            assert_eq!(lines(&result(&run, &format!("test_a.py::test_{test}")).coverage, file), want, "{test}");
        }
        assert_eq!(lines(&run.load_coverage, "lib.py"), [1, 2, 3, 4, 8, 10, 15]);
        assert_eq!(lines(&run.load_coverage, "lazy.py"), [1, 2, 3, 5]);
        let loaded: Vec<&str> = run.loaded.iter().map(RelPath::as_str).collect();
        assert_eq!(loaded, ["data/read.txt", "failing.py", "lazy.py", "lib.py", "test_a.py"]);
        assert!(run.foreign.is_empty(), "{:?}", run.foreign);
    }
}
