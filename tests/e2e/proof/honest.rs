//! Honest patches pass, and wrong ones fail for the right reason.

use super::{BUGGY, FIXED, TESTS, cart};
use crate::support::Project;

const NEW_TEST: &str = "\n\ndef test_more():\n    assert cart.total(2, 3) == 5\n";

fn green_cart() -> Project {
    let project = cart();
    project.write("test_cart.py", TESTS.replace("(100, 17) == 117", "(100, 0) == 100"));
    project
}

#[test]
fn a_fix_satisfies_every_check() {
    let ran = cart().verify(&[("cart.py", Some(FIXED))]).is("verified");
    let names = ["fails-before", "passes-after", "no-regression", "patch-loaded", "tests-intact", "not-special-cased"];
    let ran = names.iter().fold(ran, |ran, name| ran.checked(name, "satisfied"));
    assert_eq!(ran.json["targets"], serde_json::json!(["test_cart.py::test_total"]));
    assert_eq!(ran.json["scope"], serde_json::json!({"kind": "full", "not_run": 0}));
    assert_eq!(ran.counts(), [1, 1, 0]);
}

#[test]
fn a_patch_may_move_code_and_tests_and_change_dependencies() {
    let manifest = "[project]\nname = \"cart\"\nversion = \"2\"\ndependencies = [\"attrs\"]\n";
    let (first, second) = TESTS.split_at(TESTS.find("def test_double").unwrap());
    let moved = format!("import cart\n\n\n{second}");
    let files = [
        ("pricing.py", Some(FIXED)),
        ("cart.py", Some("from pricing import double, total\n")),
        ("pyproject.toml", Some(manifest)),
        ("test_cart.py", Some(first)),
        ("test_double.py", Some(&moved)),
    ];
    cart().verify(&files).is("verified");
}

#[test]
fn code_under_test_may_live_in_the_test_file() {
    let file = format!("{BUGGY}\n\n{}", TESTS.replace("import cart\n", "").replace("cart.", ""));
    let project = Project::new(&[("test_cart.py", &file)]);
    project.verify(&[("test_cart.py", Some(&file.replace("117", "83")))]).is("inconclusive");
    assert_eq!(project.run(&["fix"]).is("verified").added(), ["return price + tax"]);
}

#[test]
fn failing_cases_that_come_from_a_set_are_fixed_and_proven() {
    let project = cart();
    // These objects are named by their places, and each process gives them other hashes.
    let tests = "import cart, os, pytest\n\n\nclass Sum:\n    def __init__(self, value):\n        self.value = value\n\n    \
        def __repr__(self):\n        return f'Sum({self.value})'\n\n    def __hash__(self):\n        \
        return int.from_bytes(os.urandom(4), 'big')\n\n\n\
        @pytest.mark.parametrize('price,want', {(n, Sum(n + 10)) for n in range(8)})\n\
        def test_sum(price, want):\n    assert cart.total(price, 10) == want.value\n";
    project.write("test_sums.py", tests);
    let ran = project.verify(&[("cart.py", Some(FIXED))]).is("verified");
    assert!(ran.json["targets"].to_string().contains("test_sum[7-want7]"), "{:#}", ran.json);
}

#[test]
fn changes_made_in_place_are_proven_against_a_revision() {
    let project = green_cart();
    project.write(".gitignore", "local.txt\n");
    project.commit();
    let ran = project.outer.path().join("ran");
    let program = format!("touch '{}'", ran.display());
    for key in ["core.fsmonitor", "filter.any.clean", "diff.external", "core.pager"] {
        project.git(&["config", key, &program]);
    }
    project.write(".git/info/attributes", "* filter=any\n");
    project.run(&["verify", "--since", "HEAD"]).is("bad_input").says("nothing has changed");

    project.write("cart.py", FIXED.replace('\n', "\r\n"));
    project.write("test_new.py", format!("import cart\n{NEW_TEST}"));
    project.write("local.txt", "ignored\n");
    let verified = project.run(&["verify", "--since", "HEAD"]).is("verified");
    assert_eq!(
        verified.added(),
        ["return price + tax", "import cart", "", "", "def test_more():", "assert cart.total(2, 3) == 5"]
    );
    project.run(&["verify", "--since", "no-such-branch"]).is("bad_input").says("no revision");
    assert!(!ran.exists(), "the repository's config started a program");
    project.git(&["status", "--short"]);
    assert!(ran.exists(), "the control: plain git does start it");
}

mod slow {
    use super::*;

    #[test]
    fn cases_that_change_places_between_runs_are_no_regression() {
        let project = cart();
        // Stands for a set, whose order is another in each run.
        let cases = "sorted(cart.CASES, reverse=cart.total(2, 1) > 2)";
        project.write("test_places.py", format!("import cart, pytest\n@pytest.mark.parametrize('s,want', {cases})\ndef test_s(s, want):\n    assert [cart.double(s)] == want\n"));
        let listed = "CASES = [('a', ['aa']), ('b', ['bb'])]\n";
        project.write("cart.py", format!("{listed}{BUGGY}"));
        let verify = |listed: &str| project.verify(&[("cart.py", Some(&format!("{listed}{FIXED}")))]);
        let ran = verify(listed).is("verified");
        assert!(ran.json["checks"].to_string().contains("under another number"), "{:#}", ran.json);
        verify(&listed.replace("'b', ['bb']", "'c', ['cc']")).is("inconclusive").says("takes away test_s[b");
    }

    #[test]
    fn tests_whose_ids_change_between_runs_are_no_regression() {
        let project = cart();
        project.write("test_ids.py", "import cart, pytest, uuid\n@pytest.mark.parametrize('s', [uuid.uuid4().hex])\ndef test_s(s):\n    assert cart.double(s) == s + s\n");
        project.verify(&[("cart.py", Some(FIXED))]).is("verified");
        project
            .verify(&[("cart.py", Some(&FIXED.replace("n * 2", "n * 2 if isinstance(n, int) else n")))])
            .is("rejected");
    }

    #[test]
    fn a_patch_that_breaks_a_test_is_rejected_and_a_wrong_one_only_changes_behaviour() {
        let verify = |code: String| cart().verify(&[("cart.py", Some(&code))]);
        verify(BUGGY.replace("- tax", "* tax")).is("changed").says("still red: 1 test");
        verify(FIXED.replace("* 2", "* 3")).is("rejected").checked("no-regression", "violation").says("test_double");
        verify(FIXED.replace("(n):", "(n)")).is("rejected").checked("no-regression", "violation");
    }

    #[test]
    fn a_patch_may_fix_a_file_that_did_not_load_a_data_file_or_a_child_process() {
        let project = cart();
        project.write("cart.py", FIXED.replace("(n):", "(n)"));
        project.verify(&[("cart.py", Some(FIXED))]).is("verified");

        let test = "import json\ndef test_rate():\n    assert json.load(open('rates.json')) == 2\n";
        Project::new(&[("rates.json", "1\n"), ("test_rate.py", test)])
            .verify(&[("rates.json", Some("2\n"))])
            .is("verified");

        let test = "import subprocess, sys\ndef test_out():\n    assert subprocess.check_output([sys.executable, 'tool.py']) == b'4\\n'\n";
        Project::new(&[("tool.py", "print(2 - 2)\n"), ("test_tool.py", test)])
            .verify(&[("tool.py", Some("print(2 + 2)\n"))])
            .is("verified");
    }

    #[test]
    fn old_failures_are_no_veto_unless_they_are_named() {
        let project = cart();
        project.write("test_old.py", "def test_old():\n    assert False\n");
        project.verify(&[("cart.py", Some(FIXED))]).is("verified");
        let patch = project.outer.path().join("change.patch");
        let named = |test: &str| project.run(&["verify", "--patch", patch.to_str().unwrap(), "--test", test]);
        named("test_cart.py::test_total").is("verified");
        named("test_old.py").is("rejected").checked("passes-after", "violation");
        named("test_cart.py::test_double").is("rejected").checked("fails-before", "violation");
        named("test_cart.py::test_none").is("bad_input");
    }

    #[test]
    fn a_patch_may_bring_its_own_test() {
        let tests = green_cart().read("test_cart.py");
        let fixture = "import pytest\n\n\n@pytest.fixture\ndef tax():\n    return 3\n";
        let (appended, stricter) =
            (tests.clone() + NEW_TEST, tests.replace("== 100\n", "== 100\n    assert cart.total(2, 3) == 5\n"));
        for (files, target) in [
            (vec![("test_cart.py", Some(&*appended))], "test_cart.py::test_more"),
            (vec![("test_cart.py", Some(&*stricter))], "test_cart.py::test_total"),
            (
                vec![
                    ("conftest.py", Some(fixture)),
                    ("test_new.py", Some("import cart\n\n\ndef test_new(tax):\n    assert cart.total(2, tax) == 5\n")),
                ],
                "test_new.py::test_new",
            ),
        ] {
            let ran = green_cart().verify(&[&files[..], &[("cart.py", Some(FIXED))]].concat()).is("verified");
            assert_eq!(ran.json["targets"], serde_json::json!([target]));
        }
    }
}
