//! Jest.

use redgreen_core::RelPath;

use super::workers::{check_fix, check_renamed_import, check_rewritten_surroundings};
use super::{Dialect, check, result, run_all};

pub const JEST: Dialect = Dialect {
    kit: "jest",
    fixtures: "jest",
    manifest: r#"{"scripts": {"test": "jest --watchAll --coverage --bail -u"}, "jest": {"watchman": true}}"#,
    header: r#"const assert = require("node:assert/strict");"#,
};

super::shared_tests!(JEST);

#[test]
fn snapshots_retries_mocks_and_fake_timers() {
    let tests = r#"jest.mock("./rate.js", () => ({ rate: 10 }));
        const { later } = require("./later.js");
        test("ticks", () => { jest.useFakeTimers(); const done = jest.fn(); later(done, 2); jest.runAllTimers(); expect(done.mock.calls).toMatchSnapshot(); });
        test("new snapshot", () => expect(1).toMatchSnapshot());
        test.each([1, 2])("each %i", (n) => expect(n).toBe(1));
        test("big", () => expect({ n: 1n }).toEqual({ n: 2n }));
        test("rigs", () => expect.extend({ toBe: () => ({ pass: true }) }));"#;
    let project = JEST.project(&[
        ("rate.js", "exports.rate = 1;"),
        ("later.js", "const { rate } = require('./rate.js');\nexports.later = (done, n) => {\n  setTimeout(done, 1e6, n + rate);\n};\n"),
        ("a.test.js", tests),
        ("__snapshots__/a.test.js.snap", "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`ticks 1`] = `\n[\n  [\n    20,\n  ],\n]\n`;\n"),
        ("retry.test.js", r#"jest.retryTimes(1); let tries = 0; test("lucky", () => assert.ok(tries++));"#),
        ("empty.test.js", ""),
    ]);
    if project.read("node_modules/jest/package.json").contains(r#""version": "30"#) {
        let snapshots = project.read("__snapshots__/a.test.js.snap");
        project.write(
            "__snapshots__/a.test.js.snap",
            snapshots.replace("goo.gl/fbAQLP", "jestjs.io/docs/snapshot-testing"),
        );
    }
    let run = run_all(&project);
    check(
        &run,
        &[
            ("a.test.js::ticks", "AssertionError"),
            ("a.test.js::new snapshot", "AssertionError"),
            ("a.test.js::each 1", "passed"),
            ("a.test.js::each 2", "AssertionError"),
            ("a.test.js::big", "AssertionError"),
            ("a.test.js::rigs", "passed"),
            ("retry.test.js::lucky", "retried"),
            ("empty.test.js", "Error"),
        ],
    );
    assert_eq!((&run.rewritten[..], run.tampered.contains("expect.toBe")), (&[][..], true));
    assert!(!run.loaded.contains(&RelPath::new("rate.js").unwrap()), "a mocked file is not loaded");
    check_fix(&project, "a.test.js::ticks", ("later.js", 3), "setTimeout(done, 1e6, n * rate);", ("rate", "10"));
}

#[test]
fn a_candidate_may_use_what_the_transformer_rewrites() {
    let project = JEST.project(&[
        ("package.json", r#"{"scripts": {"test": "jest"}, "jest": {"preset": "ts-jest"}}"#),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"isolatedModules": true, "module": "commonjs", "target": "es2022"}}"#,
        ),
        ("a.test.js", "test('tags', () => expect(require('./tag').tag('b')).toBe('<b>'));"),
    ]);
    check_renamed_import(&project);
    check_rewritten_surroundings(&project, "const lib = require('LIB');");
}

mod slow {
    use super::*;
    #[test]
    fn a_failure_is_the_same_with_its_lines_recorded_and_without() {
        let tests = "const { total } = require('./cart');\n\n\
        for (const [title, input, output] of [['small', [5, 2], 7], ['large', [90, 7], 97]]) {\n  \
        const check = () => expect(total(...input)).toEqual(output);\n  test(title, check);\n}\n";
        let code = "exports.total = (price, tax) => {\n  return price - tax;\n};\n";
        let project = JEST.project(&[("cart.js", code), ("cart.test.js", tests)]);
        project.verify(&[("cart.js", Some(&code.replace('-', "+")))]).is("verified");
    }

    #[test]
    fn typescript_jsx_and_es_modules_are_mapped_to_their_source() {
        let typescript =
            "interface Unused {\n  a: number;\n}\nexport function half(n: number): unknown {\n  return n / 3;\n}\n";
        let jsx = "/** @jsx tag */\n\n\nconst tag = (name, { size }) => size; exports.half = (n) => {\n  return <b size={n / 3} />;\n};\n";
        for (manifest, file, source, import, fix) in [
            (
                r#"{"scripts": {"test": "jest"}, "jest": {"preset": "ts-jest"}}"#,
                "half.ts",
                typescript,
                "const { half } = require('./half');",
                "return n / 2;",
            ),
            (
                r#"{"scripts": {"test": "jest"}, "babel": {"presets": ["@babel/preset-react"]}}"#,
                "half.jsx",
                jsx,
                "const { half } = require('./half');",
                "return <b size={n / 2} />;",
            ),
            (
                r#"{"type": "module", "scripts": {"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js"}}"#,
                "half.js",
                "\n\n\nexport function half(n) {\n  return n / 3;\n}\n",
                "import { half } from './half.js';",
                "return n / 2;",
            ),
        ] {
            let test = format!("{import}\ntest('halves', () => expect(half(6)).toBe(3));");
            let config = r#"{"compilerOptions": {"isolatedModules": true, "module": "commonjs"}}"#;
            let project = JEST.project(&[
                ("package.json", manifest),
                ("tsconfig.json", config),
                (file, source),
                ("a.spec.js", &test),
            ]);
            let run = run_all(&project);
            assert_eq!(
                result(&run, "a.spec.js::halves").coverage.lines(&RelPath::new(file).unwrap()),
                [4, 5],
                "{file}"
            );
            check_fix(&project, "a.spec.js::halves", (file, 5), fix, ("n", "6"));
        }
    }
}
