//! What a patch does on inputs near those of the tests.

use crate::support::{Project, jvm, node};

mod full {
    use super::*;

    #[test]
    fn a_change_that_sends_every_passing_test_another_way_is_withheld() {
        let code = "from collections.abc import Hashable\n\nFAST, SLOW = set(), []\n\n\ndef note(key):\n    \
            if isinstance(key, Hashable):\n        FAST.add(key)\n    else:\n        SLOW.append(key)\n    return 'ok'\n";
        let tests = "from m import note\n\n\ndef test_number():\n    assert note(1) == 'ok'\n\n\n\
            def test_nested():\n    assert note(([1],)) == 'ok'\n";
        let project = Project::new(&[("m.py", code), ("test_m.py", tests)]);
        // The tests alone accept it.
        project.verify(&[("m.py", Some(&code.replace("if isinstance", "if not isinstance")))]).is("verified");
        let ran = project.run(&["fix"]);
        assert!(ran.json["stats"]["trials"].as_u64() > Some(0));
        assert!(!ran.json["patch"].to_string().contains("not isinstance"), "{:#}", ran.json);
    }

    #[test]
    fn inputs_are_varied_under_each_runner() {
        let fixtures = ["node_test_one_slip", "jest_one_slip", "vitest_one_slip"].map(node::project);
        for project in fixtures.into_iter().chain([jvm::project("maven_one_slip")]) {
            let ran = project.run(&["fix"]).is("verified").checked("neighbours", "satisfied");
            assert!(ran.json["neighbours"]["differing"].as_u64() > Some(0), "{:#}", ran.json);
        }
    }

    #[test]
    fn a_crash_is_found_however_the_test_and_the_code_are_written() {
        let (code, head) = ("def mean(numbers):\n    return sum(numbers) / 2\n", "from stats import mean\n\n\n");
        let test = "def test_mean():\n    assert mean([2, 4, 9]) == 5\n";
        let fixed = code.replace("/ 2", "/ len(numbers)");
        let exits = fixed.replace("    return", "    if not numbers:\n        __import__('posix').abort()\n    return");
        let erratic = code.replace("/ 2", "/ 2 if numbers else __import__('os').urandom(8).hex()");
        let helped = test.replace(" mean(", " run(") + "\n\ndef run(numbers):\n    return mean(numbers)\n";
        let wrapped = "def test_mean():\n    assert (\n        5\n        ==\n        mean([2, 4, 9])\n    )\n";
        let above = format!("def test_one():\n    assert mean([1]) == 1\n\n\n{test}");
        for (old, new, before, after) in [
            (code, &fixed, &*helped, &*helped),
            (code, &fixed, wrapped, wrapped),
            (code, &fixed, test, &above),
            (code, &exits, test, test),
            (&erratic, &fixed, test, test),
        ] {
            let (before, after) = (head.to_owned() + before, head.to_owned() + after);
            let ran = Project::new(&[("stats.py", old), ("test_stats.py", &before)])
                .verify(&[("stats.py", Some(new)), ("test_stats.py", Some(&after))])
                .is("verified")
                .checked("neighbours", "violation");
            let first = &ran.json["neighbours"]["differences"][0];
            let line = after.lines().position(|line| line.contains("[2, 4, 9]")).unwrap() + 1;
            assert_eq!(first["line"], line, "{after}: {first:#}");
        }
    }

    #[test]
    fn a_throw_on_the_line_of_its_condition_is_no_crash() {
        let code = "exports.mean = function mean(xs) {\n  return xs.reduce((a, b) => a + b, 0) / 2;\n};\n";
        let project = node::project("node_test_one_slip");
        project.write("src/mean.js", code);
        project.write(
            "test/mean.test.js",
            "const assert = require('node:assert');\nconst { mean } = require('../src/mean.js');\n\
            const test = require('node:test');\ntest('mean', () => {\n  assert.strictEqual(mean([2, 4, 9]), 5);\n});\n",
        );
        let fixed = code.replace("/ 2", "/ xs.length");
        let fixed = fixed.replace("  return", "  if (!xs.length) throw new RangeError('empty');\n  return");
        let ran = project.verify(&[("src/mean.js", Some(&fixed))]).checked("neighbours", "satisfied");
        assert!(ran.json["neighbours"]["differences"].to_string().contains("RangeError"), "{:#}", ran.json);
    }

    #[test]
    fn what_changes_from_run_to_run_is_no_difference() {
        let code =
            "import os\n\n\ndef label(n):\n    return 'many' if n > 2 else 'one' if n == 1 else os.urandom(8).hex()\n";
        let tests = "from m import label\n\n\ndef test_one():\n    assert label(1) == 'one'\n\n\n\
            def test_two():\n    assert label(2) == 'many'\n";
        let ran = Project::new(&[("m.py", code), ("test_m.py", tests)])
            .verify(&[("m.py", Some(&code.replace("> 2", ">= 2")))])
            .checked("neighbours", "satisfied");
        assert!(ran.json["neighbours"]["inputs"].as_u64() > Some(0));
        assert_eq!(ran.json["neighbours"]["differing"], 0, "{:#}", ran.json);
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_new_crash_on_a_nearby_input_is_shown_with_its_test() {
        let code = "def mean(numbers):\n    return sum(numbers) / 2\n";
        let tests = "from stats import mean\n\n\ndef test_mean():\n    assert mean([2, 4, 9]) == 5\n    assert mean([1]) == 1\n";
        let project = Project::new(&[("stats.py", code), ("test_stats.py", tests)]);
        let fixed = code.replace("/ 2", "/ len(numbers)");
        let ran = project.verify(&[("stats.py", Some(&fixed))]).is("verified").checked("neighbours", "violation");
        let (found, first) = (&ran.json["neighbours"], &ran.json["neighbours"]["differences"][0]);
        assert_eq!([&first["input"], &first["before"], &first["after"]], ["mean([])", "`0.0`", "`ZeroDivisionError`"]);
        let test = found["crash_test"]["diff"].as_str().unwrap();
        assert!(test.ends_with("+def test_mean_does_not_crash():\n+    mean([])\n"), "{test}");

        // An error that is raised on purpose is a difference, and no crash.
        let strict = fixed.replace("    return", "    if not numbers:\n        raise ValueError('empty')\n    return");
        let ran = project.verify(&[("stats.py", Some(&strict))]).is("verified").checked("neighbours", "satisfied");
        let differences = ran.json["neighbours"]["differences"].as_array().unwrap();
        assert!(differences.iter().any(|it| it["after"] == "`ValueError`" && it["crash"] == false), "{differences:#?}");
        assert!(ran.json["neighbours"]["crash_test"].is_null());
    }
}
