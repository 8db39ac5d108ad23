//! node:test.

use redgreen_core::RelPath;

use super::workers::check_fix;
use super::{Dialect, check, equip, project, result, run_all};
use crate::support::Project;

pub const NODE_TEST: Dialect = Dialect {
    kit: "node",
    fixtures: "node_test",
    manifest: r#"{"scripts": {"test": "node --test"}}"#,
    header: r#"const { test, describe, before: beforeAll, after: afterAll } = require("node:test"), assert = require("node:assert/strict");"#,
};

super::shared_tests!(NODE_TEST);

#[test]
fn the_smallest_example_is_fixed() {
    let file = "import test from 'node:test';\nimport assert from 'node:assert';\n\nfunction add(a, b) {\n  return a - b;\n}\n\n\
        test('adds', () => {\n  assert.strictEqual(add(2, 3), 5);\n});\n";
    let project = equip(Project::new(&[("package.json", r#"{"type": "module"}"#), ("add.test.js", file)]), "node");
    assert_eq!(project.run(&["fix"]).is("verified").added(), ["return a + b;"]);
}

#[test]
fn files_subtests_and_failing_todos_are_no_passes() {
    let tests = r#"test("outer", async (t) => { await t.test("good", () => {}); await t.test("bad", () => null.x); });
        test("later", { todo: true }, () => assert.fail());
        test("planned", (t) => t.plan(1));
        describe("set up", () => { beforeAll(() => decodeURI("%")); test("held", () => {}); });
        test("waits", () => new Promise(() => {}));"#;
    let project = NODE_TEST.project(&[
        ("a.test.js", tests),
        ("test/helper.js", "exports.x = 1;"),
        ("early.test.js", r#"test("unreached", () => {}); process.exit(0);"#),
        ("open.test.js", r#"test("leaves a timer", () => { setInterval(() => {}, 99); assert.ok(1 > 2); });"#),
    ]);
    let run = run_all(&project);
    check(
        &run,
        &[
            ("a.test.js", "URIError"),
            ("a.test.js::outer", "TypeError"),
            ("a.test.js::outer > good", "passed"),
            ("a.test.js::outer > bad", "TypeError"),
            ("a.test.js::later", "skipped"),
            ("a.test.js::planned", "Error"),
            ("a.test.js::set up > held", "URIError"),
            ("a.test.js::waits", "Timeout"),
            ("early.test.js", "Crash"),
            ("open.test.js::leaves a timer", "AssertionError"),
        ],
    );
}

#[test]
fn typescript_runs_under_tsx_as_both_kinds_of_module() {
    let source = "type Pair = {\n  a: number;\n};\nenum Sign { Plus = 1 }\nexport function half({ a }: Pair): number {\n  \
        if (a < 0) throw new RangeError();\n  return (a * Sign.Plus) / 3;\n}\n";
    let tests = "import assert from 'node:assert';\nimport test from 'node:test';\nimport { half } from './half';\n\n\
        test('halves', () => assert.equal(half({ a: 6 }), 3));\ntest('throws', () => void half({ a: -1 }));\n";
    for kind in ["module", "commonjs"] {
        let manifest = format!(r#"{{"type": "{kind}", "scripts": {{"test": "tsx --test src/*.test.ts"}}}}"#);
        let files = [("package.json", &*manifest), ("src/half.ts", source), ("src/half.test.ts", tests)];
        let project = equip(Project::new(&files), "typescript");
        let run = run_all(&project);
        let (halves, throws) = (result(&run, "src/half.test.ts::halves"), result(&run, "src/half.test.ts::throws"));
        // The helpers that esbuild adds to CommonJS are mapped to the first line.
        let lines = halves.coverage.lines(&RelPath::new("src/half.ts").unwrap());
        assert_eq!(lines.strip_prefix(&[1]).unwrap_or(lines), [5, 6, 7], "{kind}");
        let frames: Vec<u32> = throws.frames().iter().map(|frame| frame.line).collect();
        assert_eq!((throws.line, frames), (Some(6), vec![6, 6]), "{kind}");
        check_fix(&project, "src/half.test.ts::halves", ("src/half.ts", 7), "return a / 2;", ("a", "6"));
    }
}

#[test]
fn a_worker_follows_cycles_live_bindings_and_dynamic_imports() {
    let project = NODE_TEST.project(&[
        ("a.mjs", "import { twice } from './b.mjs';\nexport let n = await 1;\nexport function bump() {\n  n = twice(n) + 1;\n}\n"),
        ("b.mjs", "import './a.mjs';\nimport c from './c.cjs';\nexport const twice = (n) => n * c.two;\n"),
        ("c.cjs", "exports.two = 2;\n"),
        ("a.test.js", r#"test("bumps", async (t) => { t.mock.timers.enable(); const a = await import("./a.mjs"); a.bump(); assert.equal(a.n, 2); });"#),
    ]);
    check_fix(&project, "a.test.js::bumps", ("a.mjs", 4), "n = twice(n);", ("n", "1"));
}

#[test]
fn a_namesake_of_the_faulty_function_is_no_suspect() {
    let module = |sign: &str| format!("exports.total = function (a, b) {{\n  return a {sign} b;\n}};\n");
    let test = |name: &str| format!("test('adds', () => assert.equal(require('./{name}.cjs').total(2, 3), 5));");
    let project = NODE_TEST.project(&[
        ("cart.cjs", &module("-")),
        ("bill.cjs", &module("+")),
        ("cart.test.js", &test("cart")),
        ("bill.test.js", &test("bill")),
    ]);
    let suspects = project.run(&["explain"]).json["suspects"].as_array().unwrap().clone();
    assert!(!suspects.is_empty() && suspects.iter().all(|it| it["file"] == "cart.cjs"), "{suspects:#?}");
}

mod slow {
    use super::*;

    #[test]
    fn four_unrelated_slips_are_fixed_at_once() {
        assert_eq!(project("node_test_four_slips").run(&["fix"]).is("verified").added().len(), 4);
    }

    /// The two failures share only a line that every test runs, and the second test runs no code of its own.
    #[test]
    fn failures_are_told_apart_and_work_done_in_a_describe_is_searched() {
        let code = "exports.cents = (n) => {\n  return n * 100;\n};\nexports.total = (price, tax) => {\n  return price - tax;\n};\n\
        exports.larger = (a, b) => {\n  return Math.min(a, b);\n};\n";
        let tests = "const { equal } = assert, m = require('./m');\n\
        for (let n = 0; n < 50; n++) test(`cents ${n}`, () => equal(m.cents(n), n * 100));\n\
        test('old', () => equal(m.cents(1), 'never'));\n\
        test('total', () => equal(m.cents(m.total(100, 10)), 11000));\n\
        describe('larger', () => {\n  const got = [m.larger(4, 1), m.larger(2, 7)].join();\n  \
        test('is', () => equal(got, '4,7'));\n});\n";
        let project = NODE_TEST.project(&[("m.js", code), ("m.test.js", tests)]);
        let ran = project.run(&["fix", "--budget", "20"]).is("partial").says("old");
        assert_eq!(ran.added(), ["return price + tax;", "return Math.max(a, b);"]);
    }

    #[test]
    fn a_slip_behind_a_module_mock_is_fixed() {
        let test = "import { mock, test } from 'node:test';\nimport { equal } from 'node:assert';\n\
        mock.module('./tax.mjs', { namedExports: { tax: () => 10 } });\n\
        test('total', async () => equal((await import('./cart.mjs')).total(100), 110));\n";
        let project = Project::new(&[
            ("package.json", r#"{"scripts": {"test": "node --experimental-test-module-mocks --test"}}"#),
            ("tax.mjs", "export const tax = () => 0;\n"),
            (
                "cart.mjs",
                "import { tax } from './tax.mjs';\nexport function total(price) {\n  return price - tax();\n}\n",
            ),
            ("cart.test.mjs", test),
        ]);
        assert_eq!(equip(project, "node").run(&["fix"]).is("verified").added(), ["return price + tax();"]);
    }
}
