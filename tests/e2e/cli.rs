//! The command line's contract: outcomes, exit codes, bad input, applying and undoing.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Project, binary};

const CODE: &str = "def total(price, tax):\n    return price - tax\n";
const TESTS: &str =
    "from cart import total\n\n\ndef test_total():\n    assert total(100, 10) == 110\n    assert total(3, 4) == 7\n";

fn cart() -> Project {
    Project::new(&[("cart.py", CODE), ("test_cart.py", TESTS)])
}

#[test]
fn the_result_has_every_field_of_the_contract() {
    let project = cart();
    let json = project.run(&["fix"]).is("verified").json;
    for (pointer, want) in [
        ("/schema", serde_json::json!(1)),
        ("/isolation", "bubblewrap".into()),
        ("/tests", serde_json::json!({"passed": 0, "failed": 1, "skipped": 0})),
        ("/failures/0/id", "test_cart.py::test_total".into()),
        ("/failures/0/file", "test_cart.py".into()),
        ("/failures/0/line", 5.into()),
        ("/suspects/0/file", "cart.py".into()),
        ("/suspects/0/line", 2.into()),
        ("/suspects/0/function", "total".into()),
        ("/hypotheses/0/status", "confirmed".into()),
        ("/questions", serde_json::json!([])),
        ("/assumptions", serde_json::json!([])),
        ("/checks/0", serde_json::json!({"name": "fails-before", "result": "satisfied", "detail": "3 of 3 runs"})),
        ("/scope", serde_json::json!({"kind": "full", "not_run": 0})),
    ] {
        assert_eq!(json.pointer(pointer), Some(&want), "{pointer} in {json:#}");
    }
    let evidence = json["suspects"][0]["evidence"].as_array().unwrap();
    assert!(evidence.contains(&serde_json::json!({"kind": "values", "text": "price = 100, tax = 10"})), "{json:#}");
    assert!(
        json["failures"][0]["message"].as_str().unwrap().starts_with("assert 90 == 110")
            && json["stats"]["trials"].as_u64() > Some(0)
    );
}

#[test]
fn the_terminal_shows_the_cause_the_diff_and_the_proof() {
    let output = cart().redgreen().arg("fix").env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
    let (shown, progress) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    for want in
        ["assert 90 == 110", "cart.py:2", "\x1b[32m+    return price + tax", "no-regression", "verified:", "--apply"]
    {
        assert!(shown.contains(want), "no {want} in {shown}");
    }
    assert!(progress.contains("Proving the patch"), "{progress}");
}

#[test]
fn two_edits_that_only_work_together_are_found() {
    let code = "def span(numbers):\n    low = sum(numbers)\n    high = min(numbers)\n    return low, high\n";
    let test = "from m import span\n\ndef test_span():\n    low, high = span([4, 9, 2, 5])\n    assert low == 2\n    assert high == 9\n";
    let ran = Project::new(&[("m.py", code), ("test_m.py", test)]).run(&["fix"]).is("verified");
    assert_eq!(ran.added(), ["low = min(numbers)", "high = max(numbers)"]);
}

#[test]
fn the_cause_is_neither_in_what_prints_the_failure_nor_hidden_by_a_cache() {
    let code = "import functools\n\nclass Box:\n    def __init__(self, side):\n        self.area = area(side)\n\n    \
        def __repr__(self):\n        return 'a box'\n\n@functools.cache\ndef area(side):\n    return side + side\n";
    let tests = "from m import Box\n\ndef test_a():\n    assert Box(3).area > 0\n\ndef test_b():\n    assert Box(3).area == 9\n";
    let json = Project::new(&[("m.py", code), ("test_m.py", tests)]).run(&["explain"]).is("explained").json;
    let functions: Vec<_> =
        json["suspects"].as_array().unwrap().iter().map(|suspect| suspect["function"].as_str()).collect();
    assert_eq!(functions, [Some("area"), Some("Box.__init__")]);
}

#[test]
fn a_test_that_fails_only_after_another_is_flaky() {
    let tests = "import m\ndef test_a():\n    assert m.add(1) == 1\ndef test_b():\n    assert m.add(2) == 1\n";
    let project = Project::new(&[
        ("m.py", "seen = []\n\ndef add(x):\n    seen.append(x)\n    return len(seen)\n"),
        ("test_m.py", tests),
    ]);
    project.run(&["fix"]).is("flaky").says("test_b");
}

#[test]
fn undo_keeps_later_edits_or_refuses() {
    let project = cart();
    let padded = |code: &str| format!("{code}\n\n# one\n# two\n");
    project.write("cart.py", padded(CODE));
    project.run(&["fix", "--apply"]).is("verified");
    let fixed = project.read("cart.py");
    project.write("cart.py", fixed.replace("price + tax", "tax + price"));
    project.run(&["undo"]).is("bad_input").says("nothing was undone");
    assert!(project.read("cart.py").contains("tax + price"));
    project.write("cart.py", fixed.replace("two", "three"));
    project.run(&["undo"]).is("undone");
    assert_eq!(project.read("cart.py"), padded(CODE).replace("two", "three"));
}

#[test]
fn a_project_that_cannot_be_tested_says_why() {
    Project::new(&[("notes.txt", "")]).run(&["fix"]).is("setup_failure").says("no project");
    Project::new(&[("cart.py", CODE), ("pyproject.toml", "")]).run(&["test"]).is("setup_failure");
    Project::new(&[("test_none.py", "x = 1\n")]).run(&["test"]).is("setup_failure").says("no tests");
    Project::new(&[("test_s.py", "import pytest\ndef test_s():\n    pytest.skip()\n")])
        .run(&["test"])
        .is("setup_failure")
        .says("skipped");

    let project = cart().configured("provider = 'groq'\nmodel = 'any'");
    let warnings = project.run(&["doctor"]).is("ready").json["warnings"].take();
    assert!(warnings[0].as_str().unwrap().starts_with("No model will be asked") && warnings[1].is_null(), "{warnings}");
    let python = format!("{}/bin/python", project.env["VIRTUAL_ENV"]);
    assert!(project.command(python).args(["-m", "venv", "--without-pip", ".venv"]).status().unwrap().success());
    project.run(&["test"]).is("setup_failure").says("install");
    project.run(&["doctor"]).is("setup_failure").says("pytest");
}

#[test]
fn a_syntax_error_is_a_failure_with_its_place() {
    let project = cart();
    project.write("cart.py", CODE.replace("tax):", "tax)"));
    let ran = project.run(&["test"]).is("failing").says("SyntaxError");
    assert_eq!(ran.failures(), ["test_cart.py"]);
    project.write("cart.py", CODE.replace("(price, tax):", " price tax"));
    let ran = project.run(&["fix", "--budget", "3"]).is("no_fix").says("cart.py:1");
    assert!(ran.json["patch"].is_null());
}

#[test]
fn a_sandbox_that_cannot_start_names_its_remedy() {
    let project = cart();
    let bin = project.outer.path().join("bin");
    fs::create_dir(&bin).unwrap();
    let project = project.with("PATH", &bin);
    let with_bubblewrap = || project.run(&["test", "--isolation", "bubblewrap"]).is("setup_failure");
    with_bubblewrap().says("install the bubblewrap package");
    fs::write(bin.join("bwrap"), "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
        .unwrap();
    fs::set_permissions(bin.join("bwrap"), fs::Permissions::from_mode(0o755)).unwrap();
    with_bubblewrap().says("Permission denied").says("AppArmor");
    project.run(&["test", "--isolation", "container"]).is("setup_failure").says("neither `podman` nor `docker`");
    project.run(&["test", "--isolation", "seatbelt"]).is("setup_failure").says("does not exist on this system");
    project.write("redgreen.toml", "isolation = \"none\"\n");
    project.run(&["test"]).is("bad_input").says("a project cannot set `isolation`");
    project.write("redgreen.toml", "");
    let ran = project.run(&["fix", "--isolation", "none"]).is("verified");
    assert!(ran.json["isolation"] == "none" && ran.json["warnings"][0].as_str().unwrap().contains("without a sandbox"));
}

#[test]
fn a_bad_patch_is_bad_input() {
    let project = cart();
    let (file, outside) = (project.outer.path().join("bad.patch"), project.outer.path().join("outside"));
    fs::create_dir(&outside).unwrap();
    symlink(&outside, project.root.join("link")).unwrap();
    let create = |path: &str| format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n");
    for (diff, want) in [
        ("--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-other\n+lines\n".to_owned(), "does not apply to cart.py"),
        (create("b/../outside/x"), "leaves the project"),
        (create("b/link/x"), "leaves the project"),
        (create("b/.git/hooks/x"), "leaves the project"),
        (String::new(), "changes no file"),
    ] {
        fs::write(&file, diff).unwrap();
        project.run(&["verify", "--apply", "--patch", file.to_str().unwrap()]).is("bad_input").says(want);
    }
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
}

#[test]
fn bad_usage_and_bad_settings_are_bad_input() {
    let project = cart();
    for (args, want) in [
        (&["fix", "--nonsense"][..], "--nonsense"),
        (&["verify"], "--patch"),
        (&["fix", "--budget", "0"], "above 0"),
        (&["test", "--isolation", "jail"], "bubblewrap"),
        (&["test", "nowhere"], "cannot open nowhere"),
        (&["test", "cart.py"], "is a file"),
        (&["verify", "--patch", "missing.patch"], "cannot read missing.patch"),
        (&["verify", "--since", "HEAD"], "needs a git repository"),
    ] {
        project.run(args).is("bad_input").says(want);
    }
    for (text, want) in
        [("\nbudget = ", "line 2"), ("budjet = 1", "`budjet` is no setting"), ("budget = 'long'", "line 1")]
    {
        project.write("redgreen.toml", text);
        project.run(&["test"]).is("bad_input").says(want);
    }
}

#[test]
fn a_projects_settings_are_used_however_they_were_saved() {
    let project = Project::new(&[(
        "test_env.py",
        "import os\ndef test_a():\n    assert os.environ['MODE'] == 'x'\ndef test_b():\n    assert False\n",
    )]);
    project.write("redgreen.toml", "\u{feff}command = \"pytest -k test_a\"\r\n[env]\r\nMODE = \"x\"\r\n");
    assert_eq!(project.run(&["test"]).is("passing").counts(), [1, 0, 0]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(redgreen "$@"); COMP_CWORD=$#
        _redgreen redgreen "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    let project = Project::new(&[]);
    for (typed, want) in [(&["ver"][..], "verify\n"), (&["fix", "--app"], "--apply\n")] {
        let output = project.command("bash").args(["-c", script]).arg(binary()).args(typed).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), want);
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_test_that_needs_an_earlier_one_does_not_stop_the_search_for_its_group() {
        let project = cart();
        let first = "import cart\nready = []\ndef test_a():\n    ready.append(1)\ndef test_b():\n    assert cart.total(ready[0], 2) == 3\n";
        project.write("test_a.py", first);
        assert_eq!(project.run(&["fix"]).is("partial").says("test_b").added(), ["return price + tax"]);
    }

    #[test]
    fn a_test_that_meets_two_bugs_is_fixed_after_the_first() {
        let project = cart();
        project.write("cart.py", format!("{CODE}\n\ndef biggest(prices, tax):\n    return total(min(prices), tax)\n"));
        project.write(
            "test_more.py",
            "import cart\n\ndef test_biggest():\n    assert cart.biggest([5, 70, 9], 2) == 72\n",
        );
        assert_eq!(
            project.run(&["fix", "--budget", "30"]).is("verified").added(),
            ["return price + tax", "return total(max(prices), tax)"]
        );
    }

    #[test]
    fn a_file_keeps_its_bytes_through_git_apply_apply_and_undo() {
        let latin = b"# coding: latin-1\ndef total(price, tax):\n    return price - tax  # \xe9\n";
        let windows = format!("\u{feff}{}", CODE.replace('\n', "\r\n"));
        for before in [&latin[..], windows.as_bytes(), CODE.replace("    ", "\t").trim_end().as_bytes()] {
            let project = cart();
            let (path, patch) = (project.root.join("cart.py"), project.outer.path().join("fix.patch"));
            let minus = before.windows(3).position(|bytes| bytes == b" - ").unwrap() + 1;
            let after = [&before[..minus], b"+", &before[minus + 1..]].concat();
            project.write("cart.py", before);
            fs::set_permissions(&path, fs::Permissions::from_mode(0o750)).unwrap();

            let ran = project.run(&["fix", "--apply"]).is("verified");
            assert_eq!(
                (fs::read(&path).unwrap(), path.metadata().unwrap().permissions().mode() & 0o777),
                (after.clone(), 0o750)
            );
            project.run(&["undo"]).is("undone");
            assert_eq!(fs::read(&path).unwrap(), before);
            project.run(&["undo"]).is("nothing_to_undo");

            fs::write(&patch, ran.json["patch"].as_str().unwrap()).unwrap();
            project.git(&["apply", patch.to_str().unwrap()]);
            assert_eq!(fs::read(&path).unwrap(), after);
        }
    }

    #[test]
    fn constants_defaults_closures_and_endless_loops_are_reached() {
        for (code, check, want) in [
            (
                "LIMIT = 9\n\ndef fits(n):\n    return n <= LIMIT\n",
                "(m.fits(10), m.fits(11), m.LIMIT) == (True, False, 10)",
                "LIMIT = 10",
            ),
            (
                "def order(xs, down=True):\n    return sorted(xs, reverse=down)\n",
                "(m.order([2, 1]), m.order([1, 2], True)) == ([1, 2], [2, 1])",
                "def order(xs, down=False):",
            ),
            (
                "def adder(n):\n    step = -2 * n\n    return lambda x: (step, x + step)\n\nadd3 = adder(3)\n",
                "(m.add3(4), m.adder(2)(1)) == ((6, 10), (4, 5))",
                "step = 2 * n",
            ),
            (
                "def steps(n):\n    count = 0\n    while n > 0:\n        n += 1\n        count += 1\n    return count\n",
                "(m.steps(3), m.steps(8)) == (3, 8)",
                "n -= 1",
            ),
        ] {
            let project = Project::new(&[
                ("m.py", code),
                ("test_m.py", &format!("import m\n\ndef test_m():\n    assert {check}\n")),
            ]);
            assert_eq!(project.run(&["fix", "--test-timeout", "1"]).is("verified").added(), [want]);
        }
    }

    #[test]
    fn unrelated_bugs_are_fixed_together_and_the_rest_makes_it_partial() {
        let project = cart();
        project.write("cart.py", format!("{CODE}\n\ndef is_adult(age):\n    return age > 18\n\n\ndef longest(words):\n    return min(words, key=len)\n"));
        let more = "import cart\n\ndef test_adult():\n    assert [cart.is_adult(n) for n in (17, 18, 19)] == [False, True, True]\n\n\
        def test_longest():\n    assert cart.longest(['bb', 'ccc', 'a']) == 'ccc'\n";
        project.write("test_more.py", more);
        let want = ["return price + tax", "return age >= 18", "return max(words, key=len)"];
        let ran = project.run(&["fix"]).is("verified").checked("minimal", "satisfied");
        assert_eq!(ran.added(), want);
        let groups: std::collections::BTreeSet<_> =
            ran.json["failures"].as_array().unwrap().iter().map(|failure| failure["group"].as_u64()).collect();
        assert_eq!(groups.len(), 3);

        project.write("test_old.py", "def test_old():\n    assert 1 == 2\n");
        assert_eq!(project.run(&["fix"]).is("partial").says("test_old").added(), want);
        assert_eq!(project.run(&["fix", "--test", "./test_cart.py"]).is("verified").added(), want[..1]);
    }
}
