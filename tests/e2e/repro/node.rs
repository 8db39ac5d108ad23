//! Reports on JavaScript and TypeScript libraries, under each runner.

use super::Library;
use crate::support::{Project, tool};

const COMMON_JS: &str = "\
function words(text) {
  return text.split([[' '|/ +/]])
}
async function first(items) {
  return { name: items[0][[.name|?.name ?? null]] }
}
function twice(number, done) {
  setImmediate(done, null, number [[*|+]] number)
}
function year(time) {
  return new Date(time).[[getFullYear|getUTCFullYear]]()
}
module.exports = { words, first, twice, year }
";

const TYPED: &str = "\
export function words(text: string): string[] {
  if (text === [[\"?\"|\"\"]]) throw new RangeError(\"no text\");
  return text.split([[\" \"|/ +/]]);
}
";

const WORDS: &str = "```js\nconst { words } = require('wordy')\nconsole.log(words('a  b'))\n// [ 'a', '', 'b' ]\n```\n\
    Expected: `['a', 'b']`";

const ZONED: &str = "My time zone is America/Lima.\n\n`year(0)` returns `1969`, should be `1970`.";

fn library(script: &str, tools: Option<&str>, test: (&str, &str), source: (&'static str, &'static str)) -> Library {
    let kind = if source.1 == TYPED { "module" } else { "commonjs" };
    let manifest =
        format!(r#"{{"name": "wordy", "type": "{kind}", "main": "dist/index.js", "scripts": {{"test": "{script}"}}}}"#);
    let project = Project::new(&[("package.json", &manifest), test]);
    if let Some(tools) = tools {
        std::os::unix::fs::symlink(tool(tools).join("node_modules"), project.root.join("node_modules")).unwrap();
    }
    let path = format!("{}:{}", tool("node20/bin").display(), project.env["PATH"]);
    Library::new(project.with("PATH", path), source.0, source.1)
}

#[track_caller]
fn marks_an_expected_failure(library: &Library) {
    library.run("repro", WORDS, &["--expected-failure", "--apply"]).is("reproduced");
    library.set_fixed(true);
    library.project.run(&["test"]).is("failing");
}

mod slow {
    use super::*;

    #[test]
    fn node_test_gets_promises_and_callbacks_awaited() {
        let test = "'use strict'\nconst { test } = require('node:test')\nconst lib = require('../src')\n\ntest('loads', () => {\n  lib.words('a')\n})\n";
        let library = library("node --test", None, ("test/lib.test.js", test), ("src/index.js", COMMON_JS));
        library.reproduces(
            WORDS,
            &["const { words } = require('../src/index')", "assert.deepStrictEqual(words('a  b'), ['a', 'b'])"],
        );
        library.reproduces(
        "```js\nimport wordy from 'wordy'\nwordy.first([]).then((it) => console.log(it))\n```\n\
         TypeError: Cannot read property 'name' of undefined\n    at first (/app/node_modules/wordy/dist/index.js:9:1)\n\n\
         It should give `{ name: null }`.",
        &["const it = await wordy.first([])", "assert.deepEqual(it, { name: null })"],
    );
        library.reproduces(
            "```js\ntwice(3, (err, sum) => {\n  console.log(sum) // 9 instead of 6\n})\n```",
            &["assert.strictEqual(sum, 6)"],
        );
        library.reproduces(ZONED, &["process.env.TZ = 'America/Lima'"]);
        marks_an_expected_failure(&library);
    }

    #[test]
    fn vitest_gets_typescript_and_imports() {
        let test = "import { expect, test } from \"vitest\";\nimport { words } from \"./index.js\";\n\ntest(\"splits\", () => {\n  expect(words(\"a\")).toEqual([\"a\"]);\n});\n";
        let library = library("vitest run", Some("js-vitest4"), ("src/index.test.ts", test), ("src/index.ts", TYPED));
        library
            .reproduces(WORDS, &["import { expect, test } from \"vitest\";", "import { words } from \"./index.js\";"]);
        library.reproduces("> words('')\n[ '' ]\n\nThis should throw a RangeError.", &["}).toThrow(RangeError);"]);
        marks_an_expected_failure(&library);
    }

    #[test]
    fn jest_gets_its_globals() {
        let test =
            "const lib = require(\"../src/index.js\");\n\nit(\"loads\", () => {\n    expect(lib).toBeTruthy();\n});\n";
        let library = library("jest", Some("js-jest30"), ("__tests__/lib.spec.js", test), ("src/index.js", COMMON_JS));
        let ran = library.reproduces(WORDS, &["expect(words('a  b')).toEqual(['a', 'b']);", "!@jest/globals"]);
        assert_eq!(ran.failures(), ["__tests__/words.spec.js::words('a  b') gives ['a', 'b']"]);
        library.run("repro", ZONED, &[]).is("reproduced");
        marks_an_expected_failure(&library);
    }
}
