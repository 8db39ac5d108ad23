//! A cold run ends as the runner's own does.

use redgreen_core::Cancel;
use redgreen_runners::RunRequest;

use super::jest::JEST;
use super::node_test::NODE_TEST;
use super::vitest::VITEST;
use super::{Dialect, check, result, run_all};
use crate::support::Project;

fn with_script(project: Project, dialect: &Dialect, script: &str) -> Project {
    let mut manifest: serde_json::Value = serde_json::from_str(dialect.manifest).unwrap();
    manifest["scripts"]["test"] = script.into();
    manifest["jest"] = serde_json::json!({ "watchman": false });
    project.write("package.json", manifest.to_string());
    project
}

/// Asserts the verdict of the script in a terminal, and that `test` gives the same.
#[track_caller]
fn check_verdict(project: &Project, passes: bool, what: &str) {
    let tested = project.run(&["test"]);
    let plain = project.command("npm").arg("test").output().unwrap();
    assert_eq!(plain.status.success(), passes, "{what}: {plain:?}");
    assert_eq!(tested.code == 0, passes, "{what}: {:#}", tested.json);
}

fn check_endings(dialect: &Dialect, script: &str, endings: &[(&str, bool)]) {
    for (ending, passes) in endings {
        let project = dialect.project(&[("a.test.js", &format!("test('fine', () => {{}});\n{ending}"))]);
        check_verdict(&with_script(project, dialect, script), *passes, ending);
    }
}

#[test]
fn node_test_fails_for_what_happens_after_its_last_test() {
    let endings = [
        ("", true),
        ("test('late', () => void setTimeout(() => null.x, 50));", false),
        ("test('late', () => void setTimeout(() => Promise.reject(new Error()), 50));", false),
        ("afterAll(() => { process.exitCode = 2; });", false),
        ("process.on('exit', () => { process.exitCode = 2; });", false),
    ];
    check_endings(&NODE_TEST, "node --test", &endings);
}

#[test]
fn jest_fails_for_what_happens_after_its_last_test() {
    let late = "test('late', () => void require('node:timers').setTimeout(() => null.x, 700));";
    check_endings(&JEST, "jest", &[(late, false)]);
}

#[test]
fn tests_that_the_probe_cannot_see_fail_the_project() {
    let runner = "module.exports = class {
        async runTests(tests, _watcher, _onStart, onResult) {
            const result = require('@jest/test-result').createEmptyTestResult();
            const passed = { numPassingTests: 1, testResults: [{ status: 'passed' }] };
            for (const test of tests) await onResult(test, { ...result, ...passed, testFilePath: test.path });
        }
    };";
    let config = "module.exports = { projects: [{}, { runner: './runner.js', testRegex: 'unseen' }] };";
    let files = [("a.test.js", "test('fine', () => {});"), ("runner.js", runner), ("unseen.js", "")];
    let project = JEST.project(&files);
    project.write("package.json", r#"{"scripts": {"test": "jest"}}"#);
    project.write("jest.config.js", config);
    let run = run_all(&project);
    check(&run, &[(".", "RunnerError"), ("a.test.js::fine", "passed")]);
    let message = &result(&run, ".").error.as_ref().unwrap().message;
    assert!(message.starts_with("Jest counts 2 passed and 0 failed, but redgreen saw 1 passed"), "{message}");
}

#[test]
fn a_skip_has_its_reason() {
    for (dialect, skip, reason) in [
        (NODE_TEST, "test('skips', { skip: 'no database' }, () => {});", Some("no database")),
        (VITEST, "test('skips', (context) => context.skip('no database'));", Some("no database")),
        (JEST, "test.skip('skips', () => {});", None),
    ] {
        let run = run_all(&dialect.project(&[("a.test.js", &format!("test.todo('later'); {skip}"))]));
        let reasons = ["later", "skips"].map(|name| result(&run, &format!("a.test.js::{name}")).skip_reason.as_deref());
        assert_eq!(reasons, [Some("to do"), reason], "{}", dialect.kit);
    }
}

#[test]
fn a_package_that_only_unrun_files_import_need_not_be_installed() {
    let manifest = r#"{"scripts": {"test": "node --test ./tests/*.js"}, "devDependencies": {"tsd": "1"}}"#;
    let files = [("tests/a.test.js", "test('fine', () => {});"), ("tests/a.test-d.ts", "import 'tsd';")];
    let project = NODE_TEST.project(&files);
    project.write("package.json", manifest);
    project.run(&["test"]).is("passing");
    project.write("tests/b.js", "require('tsd');");
    project.run(&["test"]).is("setup_failure").says("tsd");
}

mod full {
    use super::*;

    #[test]
    fn vitests_type_tests_count() {
        let config =
            r#"{"compilerOptions": {"strict": true, "skipLibCheck": true, "module": "preserve", "target": "esnext"}}"#;
        for (value, passes) in [("1", true), ("'one'", false)] {
            let types =
                format!("import {{ test }} from 'vitest';\ntest('typed', () => {{ const n: number = {value}; }});");
            let files = [("a.test.js", "test('fine', () => {});"), ("a.test-d.ts", &types), ("tsconfig.json", config)];
            let project = Dialect { kit: "coverage", ..VITEST }.project(&files);
            let project = with_script(project, &VITEST, "vitest run --typecheck");
            assert_eq!(project.run(&["test"]).counts(), if passes { [2, 0, 0] } else { [1, 1, 0] });
        }
    }

    #[test]
    fn the_seed_decides_the_order_unless_the_project_sets_its_own() {
        let tests = "const order = [];
            for (let n = 0; n < 12; n++) test(`t${n}`, () => void order.push(n));
            afterAll(() => { throw new Error(order.join()); });";
        for (dialect, script, own_seed) in
            [(JEST, "jest --randomize", "--seed=7"), (VITEST, "vitest --sequence.shuffle", "--sequence.seed=7")]
        {
            let order = |script: &str, seed: u32| {
                let project = with_script(dialect.project(&[("a.test.js", tests)]), &dialect, script);
                let run = project.suite().run(&RunRequest { seed, ..RunRequest::default() }, &Cancel::default());
                result(&run.unwrap(), "a.test.js").error.clone().unwrap().message
            };
            let [first, again, other] = [0, 0, 1].map(|seed| order(script, seed));
            assert!(first == again && first != other, "{script}: {first} {again} {other}");
            let seeded = format!("{script} {own_seed}");
            assert_eq!(order(&seeded, 0), order(&seeded, 1), "{seeded}");
        }
    }

    #[test]
    fn a_coverage_threshold_counts() {
        let library = "exports.sign = (n) => {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n};\n";
        let required = "test('sign', () => assert.equal(require('./lib.cjs').sign(2), 1));";
        let imported = "import { sign } from './lib.js'; test('sign', () => assert.equal(sign(2), 1));";
        let module = library.replace("exports.sign", "export const sign");
        let node26 = crate::support::tool("node26/bin/node");
        for (dialect, tests, script) in [
            (NODE_TEST, required, "c8 --check-coverage --lines=LINES node --test"),
            (NODE_TEST, required, "node --test --experimental-test-coverage --test-coverage-lines=LINES"),
            (JEST, required, r#"jest --coverage --coverageThreshold='{"global":{"lines":LINES}}'"#),
            (VITEST, imported, "vitest run --coverage --coverage.thresholds.lines LINES"),
        ] {
            for (lines, passes) in [("10", true), ("100", false)] {
                let files = [("a.test.js", tests), ("lib.cjs", library), ("lib.js", &module)];
                let kit = if dialect.kit == "jest" { "jest" } else { "coverage" };
                let project = Dialect { kit, ..dialect }.project(&files);
                let script = script.replace("LINES", lines);
                let path = format!("{}:{}", node26.parent().unwrap().display(), project.env["PATH"]);
                check_verdict(&with_script(project.with("PATH", path), &dialect, &script), passes, &script);
            }
        }
    }
}

mod slow {
    use super::*;

    #[test]
    fn vitest_fails_for_a_suite_without_tests_unless_the_project_allows_it() {
        let empty = "describe('empty', () => {});";
        check_endings(&VITEST, "vitest run", &[(empty, false)]);
        check_endings(&VITEST, "vitest run --passWithNoTests", &[(empty, true)]);
    }
}
