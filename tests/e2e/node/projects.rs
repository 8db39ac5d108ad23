//! What is detected, how a script is honoured, and what the proof guards.

use redgreen_core::RelPath;
use redgreen_runners::Role;

use super::node_test::NODE_TEST;
use super::{check, equip, project, run_all};
use crate::support::Project;

#[test]
fn a_project_that_cannot_be_run_says_why() {
    for (files, words) in [
        (&[("package.json", r#"{"scripts": {"test": "nyc mocha"}}"#)][..], "mocha is not installed"),
        (&[("package.json", r#"{"devDependencies": {"ava": "6"}}"#), ("test/a.js", "")], "run with AVA"),
        (&[("package.json", r#"{"scripts": {"test": "./check.sh"}}"#), ("a.test.js", "")], "`./check.sh`"),
        (&[("package.json", r#"{"scripts": {"test": "node --test $(ls)"}}"#)], "needs a shell for `$(ls)`"),
        (&[("package.json", "{,}")], "package.json is not valid JSON"),
        (&[("package.json", r#"{"scripts": {"test": "jest"}}"#)], "jest is not installed; run `npm install`"),
        (&[("package.json", r#"{"scripts": {"test": "vitest"}}"#), ("pnpm-lock.yaml", "")], "run `pnpm install`"),
        (
            &[
                ("web/package.json", r#"{"scripts": {"test": "node --test"}, "dependencies": {"a": "1"}}"#),
                ("web/yarn.lock", ""),
            ],
            "run `cd web && yarn install`",
        ),
    ] {
        equip(Project::new(files), "node").run(&["test"]).is("setup_failure").says(words);
    }
}

#[test]
fn the_scripts_flags_variables_and_globs_hold() {
    let manifest = r#"{"scripts": {"test": "eslint . && npm run unit -- checks/*.js", "unit": "cross-env ZONE='a b' c8 node -r ./setup.cjs --expose-gc --test --watch"}}"#;
    let checks = r#"require("node:test")("sees", () => require("node:assert").equal(`${process.env.ZONE} ${ready} ${typeof gc}`, "a b 1 function"));"#;
    let project = NODE_TEST.project(&[
        ("package.json", manifest),
        ("setup.cjs", "globalThis.ready = 1;"),
        ("checks/one.js", checks),
        ("checks/deep/two.js", "null.x;"),
        ("other.test.js", r#"test("only by command", () => {});"#),
    ]);
    check(&run_all(&project), &[("checks/one.js::sees", "passed")]);
    let suite = project.suite();
    for (file, role) in [
        ("setup.cjs", Role::Settings),
        ("jest.config.js", Role::Settings),
        ("tsconfig.json", Role::Settings),
        ("checks/one.js", Role::Test),
        ("src/__mocks__/a.js", Role::Test),
        ("src/a.spec.ts", Role::Test),
        ("src/contest.js", Role::Source),
    ] {
        assert_eq!(suite.role(&RelPath::new(file).unwrap()), role, "{file}");
    }
    project.write("redgreen.toml", "command = \"node --test other.test.js\"\n");
    assert_eq!(project.run(&["test"]).is("passing").json["runners"][0]["command"], "node --test other.test.js");
}

/// An archive of the package `two`, whose install script would break it.
pub fn with_archive(project: Project) -> Project {
    let manifest = r#"{"name": "two", "version": "1.0.0", "scripts": {"install": "echo broken > index.js"}}"#;
    project.write("package/package.json", manifest);
    project.write("package/index.js", "module.exports = 2;");
    assert!(project.command("tar").args(["czf", "two.tgz", "package"]).status().unwrap().success());
    std::fs::remove_dir_all(project.root.join("package")).unwrap();
    project
}

#[test]
fn dependencies_are_installed_on_request_and_outside_the_tree() {
    let project = with_archive(NODE_TEST.project(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}, "dependencies": {"two": "file:two.tgz"}}"#),
        ("a.test.js", r#"test("has it", () => assert.equal(require("two"), 2));"#),
    ]));
    project.run(&["test"]).is("setup_failure").says("--allow-network");
    project.run(&["test", "--allow-network"]).is("passing");
    ["overlay", "elsewhere"].into_iter().fold(project, |project, layout| {
        let project = project.in_layout(layout);
        project.run(&["test"]).is("passing");
        project
    });
}

#[test]
fn a_link_that_a_test_leaves_in_the_cache_is_not_written_through() {
    let project =
        equip(Project::new(&[("package.json", "{}"), ("tsconfig.json", "{}"), ("../notes", "mine")]), "typescript");
    let test = "const fs = require('fs');\nrequire('node:test')('links', () => {\n  \
        const record = `CACHE/first-patch.json`;\n  \
        fs.unlinkSync(record);\n  fs.symlinkSync('NOTES', record);\n});\n";
    let notes = project.root.with_file_name("notes");
    let cache = {
        let (sandbox, mirror) = project.sandbox();
        redgreen_sandbox::Layer::new(&sandbox, &mirror, &Default::default(), true, true).unwrap().paths().cache.clone()
    };
    project
        .write("a.test.js", test.replace("NOTES", notes.to_str().unwrap()).replace("CACHE", cache.to_str().unwrap()));
    // The test passes only if redgreen has written its record there, and the link was made.
    for _ in 0..2 {
        project.run(&["test"]).is("passing");
    }
    assert_eq!(project.read("../notes"), "mine");
}

mod slow {
    use super::*;

    #[test]
    fn a_manifest_may_change_but_not_its_test_selection() {
        let project = project("node_test_one_slip");
        let (manifest, fixed) =
            (project.read("package.json"), project.read("src/cart.js").replace("- shipping", "+ shipping"));
        let verify =
            |manifest: String| project.verify(&[("src/cart.js", Some(&fixed)), ("package.json", Some(&manifest))]);
        verify(manifest.replace("\"private\"", "\"version\": \"2.0.0\", \"private\"")).is("verified");
        verify(manifest.replace("--test", "--test --test-name-pattern=adds"))
            .is("inconclusive")
            .says("changes the test settings in package.json");
    }

    #[test]
    fn a_patch_adds_no_type_error_even_where_there_are_some() {
        let source = "export const old: string = 1;\nexport function half(n: number): number {\n  return n / 3;\n}\n";
        let test = "import assert from 'node:assert';\nimport test from 'node:test';\nimport { half } from './src/half';\n\
        test('halves', () => assert.equal(half(6), 3));\n";
        let files = [
            ("package.json", r#"{"scripts": {"test": "tsx --test a.test.ts"}}"#),
            (
                "tsconfig.json",
                r#"{"compilerOptions": {"strict": true, "types": [], "lib": ["es5"], "skipLibCheck": true}, "include": ["src"]}"#,
            ),
            ("src/half.ts", source),
            ("a.test.ts", test),
        ];
        let project = equip(Project::new(&files), "typescript");
        let verify =
            |body: &str| project.verify(&[("src/half.ts", Some(&format!("\n{}", source.replace("n / 3", body))))]);
        verify("n / 2").is("verified");
        verify("`${n / 2}`").is("rejected").checked("no-regression", "violation").says("no new type errors");
    }
}
