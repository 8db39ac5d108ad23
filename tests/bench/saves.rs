//! The time from a save to its failure in the editor, on a project of 60 modules and 600 tests, beside a plain run and
//! the tools that also run only the affected tests.

use std::time::Instant;

use redgreen_harness::client::{Client, WARM};
use redgreen_harness::{Project, jvm, node, tool};
use serde_json::json;

use crate::{median, run_plain};

const MODULES: usize = 60;
const FUNCTIONS: usize = 10;

/// Templates, in which `{m}` is a module's number, `{f}` a function's, and `{want}` what that returns for 10.
struct Language {
    /// The path, the head, the text for each function, and the tail.
    module: [&'static str; 4],
    tests: [&'static str; 4],
}

const PYTHON: Language = Language {
    module: ["shop/m{m}.py", "", "def f{f}(x):\n    return x * {m} + {f}\n\n\n", ""],
    tests: [
        "tests/test_m{m}.py",
        "from shop import m{m}\n\n\n",
        "def test_f{f}():\n    assert m{m}.f{f}(10) == {want}\n\n\n",
        "",
    ],
};
const COMMON: [&str; 4] = ["src/m{m}.js", "", "exports.f{f} = function f{f}(x) {\n  return x * {m} + {f};\n};\n", ""];
const EXPECT: &str = "test('f{f}', () => {\n  expect(m.f{f}(10)).toBe({want});\n});\n";
const NODE_TEST: Language = Language {
    module: COMMON,
    tests: [
        "test/m{m}.test.js",
        "const assert = require('node:assert');\nconst test = require('node:test');\nconst m = require('../src/m{m}.js');\n",
        "test('f{f}', () => {\n  assert.strictEqual(m.f{f}(10), {want});\n});\n",
        "",
    ],
};
const JEST: Language =
    Language { module: COMMON, tests: ["test/m{m}.test.js", "const m = require('../src/m{m}.js');\n", EXPECT, ""] };
const VITEST: Language = Language {
    module: ["src/m{m}.js", "", "export function f{f}(x) {\n  return x * {m} + {f};\n}\n", ""],
    tests: [
        "test/m{m}.test.js",
        "import { expect, test } from 'vitest';\nimport * as m from '../src/m{m}.js';\n",
        EXPECT,
        "",
    ],
};
const JAVA: Language = Language {
    module: [
        "src/main/java/shop/M{m}.java",
        "package shop;\n\nclass M{m} {\n",
        "    static int f{f}(int x) {\n        return x * {m} + {f};\n    }\n",
        "}\n",
    ],
    tests: [
        "src/test/java/shop/M{m}Test.java",
        "package shop;\n\nimport org.junit.jupiter.api.*;\n\nclass M{m}Test {\n",
        "    @Test\n    void f{f}() {\n        Assertions.assertEquals({want}, M{m}.f{f}(10));\n    }\n",
        "}\n",
    ],
};

/// A name, a fixture whose manifest is kept, its language, and the command to beat, where `{file}` is the saved file.
type Row = (&'static str, fn() -> Project, Language, Option<&'static str>);

const ROWS: [Row; 6] = [
    ("pytest", || Project::fixture("pytest/one_slip"), PYTHON, Some("{testmon} -m pytest --testmon")),
    ("node:test", || node::project("node_test_one_slip"), NODE_TEST, None),
    ("Jest", || node::project("jest_one_slip"), JEST, Some("node_modules/.bin/jest --findRelatedTests {file}")),
    ("Vitest", || node::project("vitest_one_slip"), VITEST, Some("node_modules/.bin/vitest related {file} --run")),
    ("Maven", || jvm::project("maven_one_slip"), JAVA, None),
    ("Gradle", || jvm::project("gradle_one_slip"), JAVA, None),
];

/// `saves` picks all rows, and `saves-pytest` one.
pub fn print(is_picked: impl Fn(&str) -> bool) {
    let rows = ROWS.iter().filter(|(name, ..)| is_picked("saves") || is_picked(&format!("saves-{name}")));
    for (index, (name, fixture, language, rival)) in rows.enumerate() {
        if index == 0 {
            println!(
                "\n| Project | Plain run | Save to failure | In plain runs | The first save | Affected tests only |"
            );
            println!("|---|---|---|---|---|---|");
        }
        let [edited, plain] = [(); 2].map(|()| generate(fixture(), language, MODULES));
        let saves = time_saves(&edited, language);
        let rival = rival.map_or(String::new(), |command| format!("{:.2} s", time_rival(&plain, language, command)));
        plain.write(&module(language, 1).0, slip(language, 1));
        let command = plain.run(&["doctor"]).json["runners"][0]["command"].as_str().unwrap().to_owned();
        // The first run warms caches and daemons. The quicker one is the harder to beat.
        let seconds = run_plain(&plain, &command).min(run_plain(&plain, &command));
        let (first, save) = (saves[0], median(saves));
        let [save_ms, first_ms] = [save, first].map(|seconds| seconds * 1000.0);
        println!("| {name} | {seconds:.2} s | {save_ms:.0} ms | {:.3} | {first_ms:.0} ms | {rival} |", save / seconds);
    }
}

/// Each round breaks another module.
const BROKEN: [usize; 5] = [7, 19, 31, 43, 55];

fn time_saves(project: &Project, language: &Language) -> Vec<f64> {
    let mut client = Client::start(project, json!({ "lowPriority": true }));
    BROKEN.iter().for_each(|&number| client.open(&module(language, number).0));
    client.hears(WARM);
    let round = |number| {
        let (file, text) = module(language, number);
        client.retype(&file, &slip(language, number));
        let started = Instant::now();
        client.save(&file);
        client.until("the failure", |client| client.marks().iter().any(|mark| mark.ends_with("test-failure")));
        let seconds = started.elapsed().as_secs_f64();
        client.retype(&file, &text);
        client.save(&file);
        client.sees(&[]);
        client.hears(WARM);
        seconds
    };
    BROKEN.map(round).to_vec()
}

/// From a saved file to the end of the command, with whatever it keeps between runs in place.
fn time_rival(project: &Project, language: &Language, command: &str) -> f64 {
    let round = |number| {
        let (file, text) = module(language, number);
        let mut command = command.replace("{file}", &file);
        if command.contains("{testmon}") {
            command = command.replace("{testmon}", tool("python-testmon/bin/python").to_str().unwrap());
        }
        let green = project.command("/bin/sh").args(["-c", &command]).env_remove("PYTHONDONTWRITEBYTECODE").output();
        assert!(green.unwrap().status.success(), "`{command}` should pass");
        project.write(&file, slip(language, number));
        let seconds = run_plain(project, &command);
        project.write(&file, text);
        seconds
    };
    median(BROKEN.map(round).to_vec())
}

pub fn python_project() -> Project {
    generate(ROWS[0].1(), &PYTHON, MODULES)
}

/// With ten tests for each module, of which one fails.
pub fn broken_python_project(modules: usize) -> Project {
    let project = generate(ROWS[0].1(), &PYTHON, modules);
    project.write(&module(&PYTHON, 7).0, slip(&PYTHON, 7));
    project
}

fn generate(project: Project, language: &Language, modules: usize) -> Project {
    for folder in ["src", "shop", "test", "tests"] {
        let _ = std::fs::remove_dir_all(project.root.join(folder));
    }
    for number in 1..=modules {
        for (file, text) in [module(language, number), fill(language.tests, number)] {
            project.write(&file, text);
        }
    }
    project
}

fn module(language: &Language, number: usize) -> (String, String) {
    fill(language.module, number)
}

/// The slip is longer than what it replaces, so that no tool can miss it for the file's size and second.
fn slip(language: &Language, number: usize) -> String {
    module(language, number).1.replace(" + 5", " - 5 ")
}

fn fill([path, head, each, tail]: [&str; 4], number: usize) -> (String, String) {
    let function = |f: usize| each.replace("{f}", &f.to_string()).replace("{want}", &(10 * number + f).to_string());
    let text = format!("{head}{}{tail}", (0..FUNCTIONS).map(function).collect::<String>());
    (path.replace("{m}", &number.to_string()), text.replace("{m}", &number.to_string()))
}
