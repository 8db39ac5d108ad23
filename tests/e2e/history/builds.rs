//! Broken builds. Each project has every kind of fault at once, so that one proof covers them all.

use crate::support::{Project, jvm, node};

/// Every line of `want` is added, and no other.
#[track_caller]
fn mended(project: &Project, args: &[&str], want: &[&str]) -> crate::support::Ran {
    let ran = project.run(&[&["fix"], args].concat()).is("verified");
    assert_eq!(ran.added().into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>(), want);
    ran
}

fn log(project: &Project, text: &str) -> String {
    let file = project.outer.path().join("ci.log");
    std::fs::write(&file, format!("test\tRun\t2026-01-02T03:04:05.678Z \x1b[31m{text}\x1b[0m\r\n")).unwrap();
    file.display().to_string()
}

#[test]
fn python_gets_its_syntax_imports_and_names_mended() {
    let code = "import jsno\nfrom rates import RATE, gross\n\n\ndef bill(price)\n    return jsno.dumps(math.floor(gross(pirce) * RATE))\n";
    let project = Project::new(&[
        ("bill.py", code),
        ("rates.py", "RATE = 2\n"),
        ("taxes.py", "def gross(net):\n    return net * 1.5\n"),
        ("test_bill.py", "from bill import bill\n\n\ndef test_bill():\n    assert bill(7) == '21'\n"),
    ]);
    let log = log(&project, "E   ModuleNotFoundError: No module named 'jsno'");
    let body = "return json.dumps(math.floor(gross(price) * RATE))";
    let want =
        ["import json", "from rates import RATE", "from taxes import gross", "import math", "def bill(price):", body];
    let ran = mended(&project, &["--log", &log], &want);
    assert!(ran.json["hypotheses"].to_string().contains("the log says: E   ModuleNotFoundError"), "{:#}", ran.json);
}

#[test]
fn a_misspelt_module_becomes_the_one_that_the_file_uses() {
    let code = "import ssy\n\n\ndef leave():\n    sys.exit()\n";
    let project = Project::new(&[("m.py", code), ("test_m.py", "import m\n\n\ndef test_it():\n    assert m.leave\n")]);
    mended(&project, &[], &["import sys"]);
}

#[test]
fn a_package_is_not_installed_without_consent_and_a_bad_log_is_refused() {
    let project = Project::new(&[("requirements.txt", "sixx\n"), ("test_a.py", "def test_a():\n    assert True\n")]);
    let text = "ERROR: Could not find a version that satisfies the requirement sixx (from versions: none)";
    let ran = project.run(&["fix", "--log", &log(&project, text)]).is("passing");
    assert!(ran.json["warnings"].to_string().contains("`sixx` cannot be found; add --allow-network"), "{:#}", ran.json);
    project.run(&["fix", "--log", &log(&project, "\0")]).is("bad_input").says("holds no text");
}

mod full {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    use super::*;
    use crate::support::tool;

    fn script(kit: &str, manifest: &str, files: &[(&str, &str)]) -> Project {
        node::equip(Project::new(&[files, &[("package.json", manifest)]].concat()), kit)
    }

    const TEST: &str = "import test from 'node:test';\nimport assert from 'node:assert';\nimport { bill } from './bill.js';\n\
        test('bill', () => assert.equal(bill(7), 'a/21'));\n";
    const BILL: &str = "import { RATE, gross } from './rtaes.js';\n\nexport function bill(price) {\n  \
        const net = gross(pirce;\n  return path.join('a', String(net * RATE));\n}\n";
    const BILLED: [&str; 4] = [
        "import { RATE } from './rates.js';",
        "import { gross } from './taxes.js';",
        "import path from 'node:path';",
        "const net = gross(price);",
    ];

    #[test]
    fn javascript_gets_its_syntax_imports_and_names_mended() {
        let files = [
            ("bill.js", BILL),
            ("rates.js", "export const RATE = 2;\n"),
            ("taxes.js", "export const gross = (net) => net * 1.5;\n"),
            ("bill.test.js", TEST),
        ];
        mended(&script("node", r#"{"type": "module", "scripts": {"test": "node --test"}}"#, &files), &[], &BILLED);
    }

    #[test]
    fn a_misspelt_built_in_module_is_mended() {
        let code = "const path = require('node:ptah');\nexports.under = (name) => path.join('a', name);\n";
        let test =
            "require('node:test')('under', () => require('node:assert').equal(require('./a').under('b'), 'a/b'));\n";
        let project = script("node", r#"{"scripts": {"test": "node --test"}}"#, &[("a.js", code), ("a.test.js", test)]);
        mended(&project, &[], &["const path = require('node:path');"]);
    }

    #[test]
    fn typescript_compiles_again() {
        let code = "import { RATE } from './rtaes.js';\n\nexport function bill(price: number): string {\n  \
            return 'a/' + gross(pirce) * RATE;\n}\n";
        let files = [
            (
                "tsconfig.json",
                r#"{"compilerOptions": {"module": "nodenext", "rootDir": "src", "outDir": "dist"}, "include": ["src"]}"#,
            ),
            ("src/bill.ts", code),
            ("src/rates.ts", "export const RATE = 2;\n"),
            ("src/taxes.ts", "export const gross = (net: number) => net * 1.5;\n"),
            ("bill.test.js", &TEST.replace("./bill", "./dist/bill")),
        ];
        let project = script("typescript", r#"{"type": "module", "scripts": {"test": "tsc && node --test"}}"#, &files);
        mended(&project, &[], &[BILLED[0], BILLED[1], "return 'a/' + gross(price) * RATE;"]);
    }

    /// Serves three small packages on loopback until its input closes, and prints its port.
    const REGISTRY: &str = r#"
        const fs = require("fs"), { execSync } = require("child_process");
        const versions = { "escape-html": "1.0.3", "is-number": "7.0.0", ms: "2.1.3" };
        const server = require("http").createServer((request, reply) => {
          const [, name, file] = request.url.split("/"), version = versions[name];
          if (!version) return reply.writeHead(404).end("{}");
          const dist = { tarball: `http://${request.headers.host}/${name}/all.tgz` };
          if (!file) return reply.end(JSON.stringify({ name, versions: { [version]: { name, version, dist } } }));
          fs.mkdirSync("package", { recursive: true });
          fs.writeFileSync("package/package.json", JSON.stringify({ name, version, scripts: { install: "exit 1" } }));
          fs.writeFileSync("package/index.js", "module.exports = (n) => n;");
          reply.end(execSync("tar cz --mtime=@0 --sort=name package"));
        }).listen(0, "127.0.0.1", () => console.log(server.address().port));
        process.stdin.resume().on("end", () => process.exit());
    "#;

    #[test]
    fn npm_gets_its_manifest_and_lock_file_mended() {
        let manifest = |packages: &str| {
            format!(
                "{{\n  \"scripts\": {{ \"test\": \"node --test\" }},\n  \"dependencies\": {{\n{packages}\n  }}\n}}\n"
            )
        };
        let code = "exports.wait = (n) => require('is-number')(n) && require('escape-html')(require('ms')(n));\n";
        let test = "require('node:test')('wait', () => require('node:assert').equal(require('./a').wait(2), 2));\n";
        let project = script("node", &manifest("    \"ms\": \"2.1.3\""), &[("a.js", code), ("a.test.js", test)]);
        let mut start = project.command("node");
        start.args(["-e", REGISTRY]).current_dir(project.outer.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut registry, mut port) = (start.spawn().unwrap(), String::new());
        BufReader::new(registry.stdout.take().unwrap()).read_line(&mut port).unwrap();
        let cache = project.outer.path().join("npm");
        let mut project = project.with("npm_config_cache", cache);
        project.env.retain(|name, _| !name.eq_ignore_ascii_case("npm_config_registry"));
        let project = project.with("npm_config_registry", format!("http://127.0.0.1:{}/", port.trim()));
        assert!(project.command("npm").args(["install", "--package-lock-only"]).status().unwrap().success());
        project.write("package.json", manifest("    \"escape-hmtl\": \"1.0.3\",\n    \"ms\": \"2.1.99\""));
        let ran = project.run(&["fix", "--allow-network", "--apply", "--yes"]).is("verified");
        assert_eq!(ran.json["impact"]["risk"], "high");
        let want = "    \"is-number\": \"^7.0.0\",\n    \"escape-html\": \"1.0.3\",\n    \"ms\": \"2.1.3\"";
        assert_eq!(project.read("package.json"), manifest(want));
        assert!(!project.root.join("node_modules").exists());
        assert!(project.command("npm").args(["ci", "--ignore-scripts"]).status().unwrap().success());
        registry.wait().unwrap();
    }

    #[test]
    fn pnpm_yarn_uv_and_poetry_mend_a_version_and_their_lock_files() {
        let test = "require('node:test')('a', () => require('ms')(1) + require('is-number')(1));\n";
        let package = r#"{"name": "a", "scripts": {"test": "node --test"}, "dependencies": {"ms": "2.1.3"}}"#;
        let for_node = [("package.json", package), ("a.test.js", test)];
        let test = ("test_a.py", "import idna, six\ndef test_a(): pass\n");
        let uv = "[project]\nname = 'a'\nversion = '1'\nrequires-python = '>=3.10'\ndependencies = ['six==1.17.0']\n";
        let poetry =
            "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.10'\nsix = '1.17.0'\n";
        for (manager, lock, files, (right, wrong), added) in [
            (&["pnpm", "install", "--lockfile-only"][..], "pnpm-lock.yaml", for_node, ("2.1.3", "2.1.99"), "is-number"),
            (&["yarn", "install", "--mode=update-lockfile"], "yarn.lock", for_node, ("2.1.3", "2.1.99"), "is-number"),
            (&["uv", "lock"], "uv.lock", [("pyproject.toml", uv), test], ("1.17.0", "1.17.99"), "idna"),
            (&["poetry", "lock"], "poetry.lock", [("pyproject.toml", poetry), test], ("1.17.0", "1.17.99"), "idna"),
        ] {
            let project = crate::support::node::equip(Project::new(&files), "node");
            let path = format!("{}:{}", project.env["PATH"], crate::support::tool("python-managers/bin").display());
            let project = project.with("PATH", path);
            let locked = project.command(manager[0]).args(&manager[1..]).output().unwrap();
            assert!(locked.status.success(), "{locked:?}");
            let (manifest, text) = files[0];
            project.write(manifest, text.replace(right, wrong));
            project.run(&["fix", "--allow-network", "--apply", "--yes"]).is("verified");
            let (manifest, lock) = (project.read(manifest), project.read(lock));
            assert!(!manifest.contains(wrong) && manifest.contains(added) && lock.contains(added), "{manifest}{lock}");
        }
    }

    #[test]
    fn pip_gets_its_requirements_mended() {
        let project = Project::new(&[
            ("requirements.txt", "mccabbe==0.7.0\nsix==1.16.9  # pinned\n"),
            (
                "a.py",
                "import idna\nimport mccabe\nimport six\n\nNAMES = [idna.__name__, mccabe.__name__, six.__name__]\n",
            ),
            ("test_a.py", "import a\n\n\ndef test_a():\n    assert len(a.NAMES) == 3\n"),
        ]);
        // A misspelt name must not reach a public index, where anyone could have taken it.
        let (wheels, mut pip) = (project.outer.path().join("wheels"), project.command("python3"));
        pip.args(["-m", "pip", "download", "-q", "pytest", "idna", "mccabe==0.7.0", "six==1.16.0", "-d"]).arg(&wheels);
        assert!(pip.status().unwrap().success());
        let project = project.with("PIP_NO_INDEX", "1").with("PIP_FIND_LINKS", wheels);
        let ran = project.run(&["fix", "--allow-network"]).is("verified");
        assert_eq!(ran.added()[..2], ["mccabe==0.7.0", "six==1.16.0  # pinned"]);
        assert!(ran.added()[2].starts_with("idna"));
    }

    /// The scripts of a fixture, with this code and one test of it.
    fn java(code: &str) -> Project {
        let build = std::env::var("REDGREEN_TEST_BUILD").unwrap_or_else(|_| "maven".to_owned());
        let project = jvm::project(&format!("{build}_stateful"));
        std::fs::remove_dir_all(project.root.join("src")).unwrap();
        project.write("src/main/java/shop/Bill.java", code);
        let test = "package shop;\npublic class BillTest {\n    @org.junit.Test public void bills() { \
            org.junit.Assert.assertEquals(\"[14]\", Bill.bill(7)); }\n}\n";
        project.write("src/test/java/shop/BillTest.java", test);
        project
    }

    #[test]
    fn either_tool_compiles_again() {
        let project = java(
            "package shop;\n\nimport shop.old.Rates;\n\nclass Bill {\n    static String bill(int price) {\n        \
             int net = pirce * Rates.RATE;\n        return List.of(net).toString()\n    }\n}\n",
        );
        project.write(
            "src/main/java/money/Rates.java",
            "package money;\n\npublic class Rates {\n    public static int RATE = 2;\n}\n",
        );
        let want = [
            "import money.Rates;",
            "import java.util.List;",
            "int net = price * Rates.RATE;",
            "return List.of(net).toString();",
        ];
        mended(&project, &[], &want);
    }

    #[test]
    fn either_tool_gets_its_dependencies_mended() {
        let project = java(
            "package shop;\n\nimport org.apache.commons.lang3.StringUtils;\n\nclass Bill {\n    \
             static String bill(int price) {\n        return \"[\" + StringUtils.join(price * 2, \"]\");\n    }\n}\n",
        );
        let script = if project.root.join("pom.xml").exists() { "pom.xml" } else { "build.gradle" };
        // The only registry is the repository that `scripts/setup` has filled.
        let (home, repository) = (project.outer.path().canonicalize().unwrap().join("home"), tool("jvm/repository"));
        let mirror =
            format!("<mirror><id>own</id><mirrorOf>*</mirrorOf><url>file://{}</url></mirror>", repository.display());
        project.write("../home/.m2/settings.xml", format!("<settings><mirrors>{mirror}</mirrors></settings>"));
        std::os::unix::fs::symlink(&repository, home.join(".m2/repository")).unwrap();
        let project = project.with("HOME", home);
        let own = format!("maven {{ url = 'file://{}' }}", repository.display());
        let text = project.read(script).replace("4.13.2", "4.13.9").replace("mavenCentral()", &own);
        project.write(
            script,
            text.replace("Id>junit</artifactId>", "Id>junti</artifactId>").replace("junit:junit", "junit:junti"),
        );
        let patch = project.run(&["fix", "--allow-network"]).is("verified").added().join("\n");
        assert!(["commons-lang3", "junit", "4.13.2"].iter().all(|part| patch.contains(part)), "{patch}");
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_relative_import_stays_relative() {
        let project = Project::new(&[
            ("shop/__init__.py", ""),
            ("shop/taxes.py", "RATE = 2\n"),
            ("shop/till/__init__.py", "from .blils import bill\n"),
            ("shop/till/bills.py", "from ..txaes import RATE\n\n\ndef bill(net):\n    return net * RATE\n"),
            ("test_bill.py", "from shop.till import bill\n\n\ndef test_bill():\n    assert bill(7) == 14\n"),
        ]);
        mended(&project, &[], &["from .bills import bill", "from ..taxes import RATE"]);

        let without_package = Project::new(&[
            ("app/rates.py", "RATE = 2\n"),
            ("app/views.py", "from .rtaes import RATE\n"),
            ("test_views.py", "from app import views\n\n\ndef test_rate():\n    assert views.RATE == 2\n"),
        ]);
        mended(&without_package, &[], &["from .rates import RATE"]);
    }
}
