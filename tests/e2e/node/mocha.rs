//! Mocha.

use super::workers::check_fix;
use super::{Dialect, check, equip, result, run_all};

pub const MOCHA: Dialect = Dialect {
    kit: "mocha",
    fixtures: "mocha",
    manifest: r#"{"scripts": {"test": "mocha --bail '{,!(node_modules)/**/}*.test.js'"}}"#,
    header: r#"const [test, beforeAll, afterAll] = [Object.assign(it, { todo: it }), before, after]; const assert = require("node:assert/strict");"#,
};

super::shared_tests!(MOCHA);

#[test]
fn hooks_retries_and_the_values_of_chai() {
    let tests = r#"const { expect } = require("chai");
        describe("set-up", () => { before(() => { throw new RangeError("no"); }); it("a", () => {}); it("b", () => {}); });
        describe("tear-down", () => { afterEach(() => { throw new URIError("no"); }); it("c", () => {}); });
        describe("rest", function () {
            let tries = 0;
            it("lucky", function () { this.retries(1); assert.ok(tries++); });
            it("gives up", function () { this.skip(); });
            it("slow", function (done) { this.timeout(20); });
            it("compares", () => expect({ a: [1] }).to.deep.equal({ a: [2] }));
        });"#;
    let broken = r#"describe("open", () => { it("never", () => {}); null.x; });"#;
    let run = run_all(&MOCHA.project(&[("a.test.js", broken), ("b.test.js", tests)]));
    check(
        &run,
        &[
            ("a.test.js", "TypeError"),
            ("b.test.js::set-up > a", "RangeError"),
            ("b.test.js::set-up > b", "RangeError"),
            ("b.test.js::tear-down > c", "URIError"),
            ("b.test.js::rest > lucky", "retried"),
            ("b.test.js::rest > gives up", "skipped"),
            ("b.test.js::rest > slow", "Timeout"),
            ("b.test.js::rest > compares", "AssertionError"),
        ],
    );
    let error = result(&run, "b.test.js::rest > compares").error.clone().unwrap();
    assert_eq!((error.expected.as_deref(), error.actual.as_deref()), (Some("{ a: [ 2 ] }"), Some("{ a: [ 1 ] }")));
}

#[test]
fn a_trial_has_what_other_files_and_required_ones_set_up() {
    let project = MOCHA.project(&[
        ("package.json", r#"{"scripts": {"test": "mocha --use_strict --ui tdd --require ./setup.js"}}"#),
        ("setup.js", "global.lib = require('./lib.js');\n"),
        ("lib.js", "exports.add = (a, b) => {\n  return a - b;\n};\n"),
        ("test/z-hooks.js", "setup(() => { global.two = 2; });\n"),
        ("test/add.js", "test('adds', () => require('node:assert').equal(lib.add(two, 3), 5));\n"),
    ]);
    check(&run_all(&project), &[("test/add.js::adds", "AssertionError")]);
    check_fix(&project, "test/add.js::adds", ("lib.js", 2), "return a + b;", ("a", "2"));

    project.write("lib.js", "exports.add = null.x;\n");
    check(&run_all(&project), &[(".", "TypeError")]);
}

#[test]
fn since_version_9_es_modules_are_covered() {
    let project = crate::support::node::project("mocha_stateful");
    let run = run_all(&project);
    assert!(run.results.values().all(|test| test.coverage.files().any(|(file, _)| file.as_str() == "src/store.js")));
}

#[test]
fn since_version_9_settings_root_hooks_and_typescript_modules() {
    let test = "import assert from 'node:assert';\nimport { add } from '../lib.ts';\nit('adds', () => assert.equal(add(globalThis.two, 3), 5));\n";
    let project = MOCHA.project(&[
        ("package.json", r#"{"type": "module", "scripts": {"test": "mocha"}}"#),
        (
            ".mocharc.yml",
            "spec: test/*.ts\nparallel: true\nbail: true\nrequire: ./hooks.js\nnode-option: [import=tsx]\n",
        ),
        ("hooks.js", "export const mochaHooks = { beforeEach() { globalThis.two = 2; } };\n"),
        ("lib.ts", "export function add(a: number, b: number): number {\n  return a - b;\n}\n"),
        ("test/add.ts", test),
    ]);
    let project = equip(project, "typescript");
    let run = run_all(&project);
    assert_eq!(
        result(&run, "test/add.ts::adds").coverage.lines(&redgreen_core::RelPath::new("lib.ts").unwrap()),
        [1, 2]
    );
    check_fix(&project, "test/add.ts::adds", ("lib.ts", 2), "return a + b;", ("a", "2"));
}

mod slow {
    #[test]
    fn a_report_becomes_a_test() {
        let project = super::MOCHA.fixture("one_slip");
        let report = project.outer.path().join("report.md");
        std::fs::write(&report, "`total([{ price: 10, count: 1 }], '', 2)` returns 8, but it should return 12.")
            .unwrap();
        let ran = project.run(&["repro", "--report", report.to_str().unwrap()]).is("reproduced");
        assert!(ran.added().iter().any(|line| line.starts_with("it(")), "{:?}", ran.added());
    }
}
