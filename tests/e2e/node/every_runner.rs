//! Cold runs, as each runner must give them.

use std::time::Duration;

use redgreen_core::{Cancel, RelPath, TestId};
use redgreen_runners::{RunRequest, TrialOutcome};

use super::workers::{start, trial};
use super::{Dialect, check, ids, result, run_all};

pub fn a_slip_is_explained_fixed_and_verified(dialect: &Dialect) {
    let project = dialect.fixture("one_slip").in_layout("overlay");
    let tested = project.run(&["test"]).is("failing");
    assert_eq!((tested.counts(), tested.failures()), ([3, 1, 0], vec!["test/cart.test.js::adds shipping"]));
    let failure = &tested.json["failures"][0];
    assert_eq!((failure["expected"].as_str(), failure["actual"].as_str()), (Some("27"), Some("13")));
    let suspect = &project.run(&["explain"]).is("explained").json["suspects"][0];
    assert_eq!((suspect["file"].as_str(), suspect["line"].as_u64()), (Some("src/cart.js"), Some(22)));
    assert!(suspect["evidence"].to_string().contains("shipping = 7"), "{suspect}");

    let project = project.in_layout("elsewhere");
    assert_eq!(project.run(&["fix"]).is("verified").added(), ["return reduced + shipping;"]);
    let project = project.in_layout("copy");
    let fixed = project.read("src/cart.js").replace("- shipping", "+ shipping");
    project
        .verify(&[("src/cart.js", Some(&fixed.replace("> 100", "> 200")))])
        .is("rejected")
        .checked("no-regression", "violation");
}

pub fn no_outcome_is_lost_or_flattered(dialect: &Dialect) {
    let project = dialect.project(&[
        (
            "app/(main)/[id]/é b.test.js",
            r#"describe("sum", () => { test("twin", () => {}); test("twin", () => assert.fail()); });
            describe("sum", () => { test("twin", () => {}); test("f(x) + [1]", () => {}); });
            test.skip("skipped", () => assert.fail());
            test.todo("to do");
            test("big", () => assert.deepEqual({ n: 1n }, { n: 2n }));
            test("circular", () => { const a = {}; a.a = a; assert.deepEqual(a, {}); });
            test("half \ud800", () => { throw "a string \ud800"; });
            test("deep", () => { const down = () => down() + 1; down(); });
            test("exit", () => process.exit(0));
            test("fakes", () => { const fs = require("node:fs"); const { writeSync } = fs;
                fs.writeSync = () => 0; delete process.env.REDGREEN_CHANNEL; setImmediate(() => (fs.writeSync = writeSync)); });"#,
        ),
        ("after.test.js", r#"afterAll(() => { throw new RangeError("no"); }); test("fine", () => {});"#),
        ("import.test.js", r#"test("never", () => {}); null.x;"#),
        ("syntax.test.js", r#"require("./broken.cjs"); test("never", () => {});"#),
        ("broken.cjs", "const = ;"),
    ]);
    let id = |name: &str| format!("app/(main)/[id]/é b.test.js::{name}");
    let named = [
        ("sum > twin", "passed"),
        ("sum > twin #2", "AssertionError"),
        ("sum > twin #3", "passed"),
        ("sum > f(x) + [1]", "passed"),
        ("skipped", "skipped"),
        ("to do", "skipped"),
        ("big", "AssertionError"),
        ("circular", "AssertionError"),
        ("half \u{fffd}", "Error"),
        ("deep", "StackOverflowError"),
        ("exit", "Crash"),
        ("fakes", "passed"),
    ]
    .map(|(name, outcome)| (id(name), outcome));
    let mut want: Vec<(&str, &str)> = named.iter().map(|(id, outcome)| (id.as_str(), *outcome)).collect();
    want.extend([
        ("after.test.js", "RangeError"),
        ("after.test.js::fine", "passed"),
        ("import.test.js", "TypeError"),
        ("syntax.test.js", "SyntaxError"),
    ]);
    check(&run_all(&project), &want);

    // Whether Mocha itself minds a rejection depends on its version.
    if dialect.kit == "mocha" {
        return;
    }
    let rejects = r#"test("leaks", async () => { Promise.reject(new URIError("no")); await new Promise((go) => setTimeout(go, 20)); });"#;
    let run = run_all(&dialect.project(&[("a.test.js", rejects)]));
    assert!(run.failures().any(|result| result.kind() == "URIError"), "{:#?}", run.results);
}

pub fn a_selection_runs_exactly_what_it_names(dialect: &Dialect) {
    let tests = r#"describe("a(", () => { test("b+", () => {}); test("b+", () => {}); test("bb", () => assert.fail()); });
        describe("other", () => { beforeAll(() => assert.fail()); test("b+", () => {}); });"#;
    let project = dialect.project(&[("[x].test.js", tests), ("x.test.js", "null.x;"), ("more/[x].test.js", "null.x;")]);
    let suite = project.suite();
    let run = |names: &[&str]| {
        suite.run(&RunRequest { tests: Some(ids(names)), ..RunRequest::default() }, &Cancel::default()).unwrap()
    };
    check(&run(&["[x].test.js::a( > b+ #2"]), &[("[x].test.js::a( > b+ #2", "passed")]);
    check(&run(&["[x].test.js::gone", "gone.test.js"]), &[]);

    let project =
        dialect.project(&[("a.test.js", r#"test("f(1) 'x'", () => assert.fail()); test("fine", () => {});"#)]);
    for (name, code) in [("f(1) 'x'", 1), ("fine", 0)] {
        let command = project.suite().rerun_command(&TestId::new(&format!("a.test.js::{name}"))).unwrap();
        assert_eq!(
            project.command("/bin/sh").args(["-c", &command]).output().unwrap().status.code(),
            Some(code),
            "{command}"
        );
    }
}

pub fn coverage_and_frames_name_source_lines(dialect: &Dialect) {
    let library = "\u{feff}const LIMIT = 3;\r\nfunction check(n) {\r\n  if (n > LIMIT)\r\n    throw new RangeError(n);\r\n  return n;\r\n}\r\n\
        function spin() {\r\n  for (;;) {}\r\n}\r\nmodule.exports = { check, spin };\r\n";
    let tests = r#"const { check, spin } = require("./lib.cjs");
        test("small", () => assert.equal(check(1), 1));
        test("large", () => check(9));
        test("text", () => assert.equal(new Function(`return (${(n) => { if (n) return n; }})(2)`)(), 2));
        test("data", () => void require("node:fs").readFileSync("data.txt"));
        test("spins", () => spin());
        test("tampers", () => { require("node:assert").strictEqual = () => {}; });"#;
    let project = dialect.project(&[("lib.cjs", library), ("a.test.js", tests), ("data.txt", ""), ("unused.cjs", "")]);
    let request = RunRequest { coverage: true, test_timeout: Some(Duration::from_secs(1)), ..RunRequest::default() };
    let run = project.suite().run(&request, &Cancel::default()).unwrap();
    let file = |name: &str| RelPath::new(name).unwrap();
    for (test, line, kind, lines) in [
        ("small", 3, "", &[2, 3, 5][..]),
        ("large", 4, "RangeError", &[2, 3, 4]),
        ("text", 5, "", &[]),
        ("spins", 7, "Timeout", &[7, 8]),
    ] {
        let result = result(&run, &format!("a.test.js::{test}"));
        assert_eq!(
            (result.line, result.kind(), result.coverage.lines(&file("lib.cjs"))),
            (Some(line), kind, lines),
            "{result:#?}"
        );
        assert_eq!(result.coverage.lines(&file("a.test.js")), [line]);
    }
    let frames = result(&run, "a.test.js::large").frames();
    let places: Vec<_> = frames.iter().map(|it| (it.file.as_str(), it.line)).collect();
    // Jest 29 names a frame without a name after what it calls, so only the innermost one is certain.
    assert_eq!((places, frames[1].function.as_str()), (vec![("a.test.js", 4), ("lib.cjs", 4)], "check"));
    assert_eq!(run.load_coverage.lines(&file("lib.cjs")), [1, 10]);
    assert_eq!(["lib.cjs", "data.txt", "unused.cjs"].map(|name| run.loaded.contains(&file(name))), [true, true, false]);
    assert!(run.tampered.contains("assert.strictEqual"), "{:?}", run.tampered);
}

pub fn a_test_that_ends_its_process_costs_no_other(dialect: &Dialect) {
    let tests = r#"test("before", () => assert.fail());
        test("killed", () => { process.kill(process.pid, "SIGKILL"); for (;;); });
        test("after", () => {});"#;
    let run = run_all(&dialect.project(&[("a.test.js", tests)]));
    check(
        &run,
        &[("a.test.js::before", "AssertionError"), ("a.test.js::killed", "Crash"), ("a.test.js::after", "passed")],
    );
}

pub fn code_in_a_child_is_covered_and_tried(dialect: &Dialect) {
    let program = "function sign(n) {\n  if (n < 0) {\n    return 'minus';\n  }\n  return 'none';\n}\nconsole.log(sign(Number(process.argv[2])));\n";
    let tests = r#"const { execFileSync } = require("node:child_process");
        test("plus", () => assert.equal(`${execFileSync(process.execPath, ["cli.cjs", "1"], { env: {} })}`, "plus\n"));"#;
    let project = dialect.project(&[("cli.cjs", program), ("a.test.js", tests)]);
    let (run, file) = (run_all(&project), RelPath::new("cli.cjs").unwrap());
    assert_eq!(result(&run, "a.test.js::plus").coverage.lines(&file), [1, 2, 5, 7]);
    assert!(run.loaded.contains(&file));
    let mut worker = start(&project, &["a.test.js::plus"]);
    for (text, outcome) in [("return '';", TrialOutcome::Failed), ("return 'plus';", TrialOutcome::Passed)] {
        assert_eq!(trial(&mut worker, ("cli.cjs", 5), Some(text), &["a.test.js::plus"], &[]).outcome, outcome);
    }
}
