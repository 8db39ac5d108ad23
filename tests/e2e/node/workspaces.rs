//! Several packages, under the real package managers.

use redgreen_core::{Cancel, RelPath};
use redgreen_runners::RunRequest;

use super::node_test::NODE_TEST;
use super::projects::with_archive;
use super::workers::check_fix;
use super::{check, equip, ids, result, run_all};
use crate::support::{LAYOUTS, Project};

#[track_caller]
fn install(project: &Project, command: &str) {
    let output = project.command("/bin/sh").args(["-c", command]).output().unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}

/// `shop` imports the dist/ of `money`, which is stale and right, while its source has the slip.
fn pnpm_workspace() -> Project {
    let project = NODE_TEST.project(&[
        ("package.json", r#"{"scripts": {"test": "pnpm -r test"}}"#),
        ("pnpm-workspace.yaml", "packages:\n  - packages/*\n"),
        (".gitignore", "dist\nnode_modules\n"),
        ("packages/money/package.json", r#"{"name": "money", "version": "1.0.0", "main": "dist/index.js", "scripts": {"build": "tsc"}}"#),
        (
            "packages/money/tsconfig.json",
            r#"{"compilerOptions": {"outDir": "dist", "module": "commonjs", "types": [], "lib": ["es5"], "skipLibCheck": true}, "include": ["src"]}"#,
        ),
        ("packages/money/dist/index.js", "exports.gross = (net, tax) => net + tax;\n"),
        ("packages/money/src/index.ts", "type Cents = number;\n\nexport function gross(net: Cents, tax: Cents): Cents {\n  return net - tax;\n}\n"),
        ("packages/shop/package.json", r#"{"name": "shop", "scripts": {"test": "node --test"}, "dependencies": {"money": "workspace:*"}}"#),
        ("packages/shop/a.test.js", r#"test("adds tax", () => assert.equal(require("money").gross(100, 7), 107));"#),
        ("packages/tests/package.json", r#"{"name": "tests", "scripts": {"test": "node --test"}}"#),
        ("packages/tests/a.test.js", r#"test("fine", () => {});"#),
    ]);
    install(&project, "pnpm install --offline --store-dir ../store");
    equip(project, "typescript")
}

#[test]
fn plug_n_play_needs_no_node_modules() {
    let project = with_archive(NODE_TEST.project(&[
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "node --test"}, "dependencies": {"two": "file:two.tgz"}}"#,
        ),
        ("yarn.lock", ""),
        ("twice.js", "import two from 'two';\nexport function twice(n) {\n  return n + two;\n}\n"),
        (
            "test/a.js",
            "import assert from 'node:assert';\nimport test from 'node:test';\nimport { twice } from '../twice.js';\n\
             test('doubles', () => assert.equal(twice(5), 10));\n",
        ),
    ]));
    let global = project.outer.path().canonicalize().unwrap().join("berry");
    let mut project = project.with("YARN_GLOBAL_FOLDER", global);
    install(&project, "yarn install --mode=skip-build --no-immutable");
    assert!(!project.root.join("node_modules").exists());
    for layout in LAYOUTS {
        project = project.in_layout(layout);
        check(&run_all(&project), &[("test/a.js::doubles", "AssertionError")]);
    }
    check_fix(&project, "test/a.js::doubles", ("twice.js", 3), "return n * two;", ("two", "2"));
}

#[test]
fn a_package_is_built_only_for_tests_that_import_its_output() {
    let manifest = r#"{"scripts": {"test": "node --test a.test.js test/*.js", "build": "node build.js"}}"#;
    let project = NODE_TEST.project(&[
        ("package.json", manifest),
        ("build.js", r#"require("node:fs").cpSync("src", "dist", { recursive: true });"#),
        ("src/one.js", "module.exports = 1;"),
        ("scripts/test-output.js", r#"require("../dist/one.js");"#),
        ("a.test.js", r#"test("unbuilt", () => assert.ok(!require("node:fs").existsSync("dist")));"#),
    ]);
    check(&run_all(&project), &[("a.test.js::unbuilt", "passed")]);
    project.write(
        "test/b.js",
        r#"const { test } = require("node:test"); test("built", () => void require("../dist/one.js"));"#,
    );
    check(&run_all(&project), &[("a.test.js::unbuilt", "AssertionError"), ("test/b.js::built", "passed")]);
}

/// These need the registry.
mod full {
    use super::super::equip;
    use super::{NODE_TEST, install, with_archive};
    use crate::support::Project;

    #[test]
    fn yarn_and_pnpm_install_on_request() {
        for (lock, text) in
            [("yarn.lock", "__metadata:\n  version: 8\n"), ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n")]
        {
            let project = with_archive(NODE_TEST.project(&[
                ("package.json", r#"{"scripts": {"test": "node --test"}, "dependencies": {"two": "file:two.tgz"}}"#),
                ("a.test.js", r#"test("has it", () => assert.equal(require("two"), 2));"#),
                (lock, text),
            ]));
            project.run(&["test"]).is("setup_failure").says(&format!("{} install", &lock[..4]));
            project.run(&["test", "--allow-network"]).is("passing");
        }
    }

    #[test]
    fn jest_and_vitest_run_under_plug_n_play() {
        for (runner, packages) in [("jest", "jest@30"), ("vitest", "vitest@4 vite@7")] {
            let project = equip(Project::fixture(&format!("node/{runner}_one_slip")), "node");
            let global = project.outer.path().canonicalize().unwrap().join("berry");
            let project = project.with("YARN_GLOBAL_FOLDER", global);
            project.write("yarn.lock", "");
            let registry = "YARN_NPM_REGISTRY_SERVER=$(npm config get registry)";
            install(&project, &format!("{registry} yarn add --dev --mode=skip-build {packages}"));
            let ran = project.run(&["fix"]).is("verified");
            assert_eq!(ran.json["warnings"], serde_json::json!([]), "{runner}");
        }
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_fix_is_proven_against_its_users_and_packages_start_lazily() {
        let project = NODE_TEST.project(&[
            ("package.json", r#"{"workspaces": ["*"], "scripts": {"test": "npm test --workspaces"}}"#),
            ("rate/package.json", r#"{"name": "rate", "scripts": {"test": "node --test"}}"#),
            ("rate/index.js", "exports.rate = (n) => n * 2;\n"),
            ("rate/a.test.js", r#"test("triples", () => assert.equal(require("./").rate(1), 3));"#),
            (
                "user/package.json",
                r#"{"name": "user", "scripts": {"test": "node --test"}, "dependencies": {"rate": "*"}}"#,
            ),
            ("user/a.test.js", r#"test("keeps zero", () => assert.equal(require("rate").rate(0), 0));"#),
            ("legacy/package.json", r#"{"name": "legacy", "scripts": {"test": "ava"}}"#),
        ]);
        install(&project, "npm install --offline --no-audit --cache ../npm");
        assert!(project.run(&["test"]).is("failing").json["warnings"].to_string().contains("AVA"));
        let project = ["copy", "elsewhere"].into_iter().fold(project, |project, layout| {
            let project = project.in_layout(layout);
            let verify = |text: &str| project.verify(&[("rate/index.js", Some(text))]);
            verify("exports.rate = (n) => n + 2;\n").is("rejected").says("keeps zero");
            project
        });

        project.write("user/package.json", r#"{"name": "user", "scripts": {"test": "jest"}}"#);
        let run = |tests| project.suite().run(&RunRequest { tests, ..RunRequest::default() }, &Cancel::default());
        check(&run(Some(ids(&["rate"]))).unwrap(), &[("rate/a.test.js::triples", "AssertionError")]);
        assert!(format!("{:?}", run(None)).contains("jest is not installed"));
    }

    #[test]
    fn a_slip_that_crosses_pnpm_packages_is_fixed_in_its_source() {
        let (project, test) = (pnpm_workspace().in_layout("elsewhere"), "packages/shop/a.test.js::adds tax");
        let (run, source) = (run_all(&project), RelPath::new("packages/money/src/index.ts").unwrap());
        check(&run, &[(test, "AssertionError"), ("packages/tests/a.test.js::fine", "passed")]);
        assert_eq!((result(&run, test).coverage.lines(&source), run.loaded.contains(&source)), (&[3, 4][..], true));
        check_fix(&project, test, (source.as_str(), 4), "return net + tax;", ("tax", "7"));
        assert_eq!(project.in_layout("overlay").run(&["fix"]).is("verified").added(), ["return net + tax;"]);
    }
}
