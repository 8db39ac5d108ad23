//! Projects of any size, for each runner. Every function is one line of arithmetic, and has a test of its own.

use redgreen_harness::{Project, jvm, node};

/// Templates, in which `{m}` is a module's number, `{f}` a function's, and `{want}` what that returns for 10. `{copy}`
/// and `{case}` tell the copies of a test file and of a test apart.
pub struct Language {
    /// The path, the head, the text for each function, and the tail.
    module: [&'static str; 4],
    /// The same, where `{checks}` stands for a test's checks.
    tests: [&'static str; 4],
    check: &'static str,
}

const PYTHON: Language = Language {
    module: ["shop/m{m}.py", "", "def f{f}(x):\n    return x * {m} + {f}\n\n\n", ""],
    tests: ["tests/test_m{m}{copy}.py", "from shop import m{m}\n\n\n", "def test_f{f}{case}():\n{checks}\n\n", ""],
    check: "    assert m{m}.f{f}(10) == {want}\n",
};
const COMMON: [&str; 4] = ["src/m{m}.js", "", "exports.f{f} = function f{f}(x) {\n  return x * {m} + {f};\n};\n", ""];
const TEST_FILE: &str = "test/m{m}{copy}.test.js";
const TEST: &str = "test('f{f}{case}', () => {\n{checks}});\n";
const EXPECT: &str = "  expect(m.f{f}(10)).toBe({want});\n";
const NODE_TEST: Language = Language {
    module: COMMON,
    tests: [
        TEST_FILE,
        "const assert = require('node:assert');\nconst test = require('node:test');\nconst m = require('../src/m{m}.js');\n",
        TEST,
        "",
    ],
    check: "  assert.strictEqual(m.f{f}(10), {want});\n",
};
const JEST: Language =
    Language { module: COMMON, tests: [TEST_FILE, "const m = require('../src/m{m}.js');\n", TEST, ""], check: EXPECT };
const VITEST: Language = Language {
    module: ["src/m{m}.js", "", "export function f{f}(x) {\n  return x * {m} + {f};\n}\n", ""],
    tests: [TEST_FILE, "import { expect, test } from 'vitest';\nimport * as m from '../src/m{m}.js';\n", TEST, ""],
    check: EXPECT,
};
const JAVA: Language = Language {
    module: [
        "src/main/java/shop/M{m}.java",
        "package shop;\n\nclass M{m} {\n",
        "    static int f{f}(int x) {\n        return x * {m} + {f};\n    }\n",
        "}\n",
    ],
    tests: [
        "src/test/java/shop/M{m}{copy}Test.java",
        "package shop;\n\nimport org.junit.jupiter.api.*;\n\nclass M{m}{copy}Test {\n",
        "    @Test\n    void f{f}{case}() {\n{checks}    }\n",
        "}\n",
    ],
    check: "        Assertions.assertEquals({want}, M{m}.f{f}(10));\n",
};

/// A runner's project with one bug, whose manifest the generated ones keep.
pub struct Runner {
    pub name: &'static str,
    pub fixture: fn() -> Project,
    language: Language,
}

pub static RUNNERS: [Runner; 6] = [
    Runner { name: "pytest", fixture: || Project::fixture("pytest/one_slip"), language: PYTHON },
    Runner { name: "node:test", fixture: || node::project("node_test_one_slip"), language: NODE_TEST },
    Runner { name: "Jest", fixture: || node::project("jest_one_slip"), language: JEST },
    Runner { name: "Vitest", fixture: || node::project("vitest_one_slip"), language: VITEST },
    Runner { name: "Maven", fixture: || jvm::project("maven_one_slip"), language: JAVA },
    Runner { name: "Gradle", fixture: || jvm::project("gradle_one_slip"), language: JAVA },
];
pub static PYTEST: &Runner = &RUNNERS[0];

#[derive(Clone, Copy)]
pub struct Shape {
    pub modules: usize,
    /// In each module.
    pub functions: usize,
    /// Test files for each module.
    pub copies: usize,
    /// Tests for each function, in each of those files.
    pub cases: usize,
    /// In each module, this many functions have one test that no edit can turn green.
    pub hopeless: usize,
}

impl Shape {
    /// Green, with ten tests for each module.
    pub const fn of(modules: usize) -> Shape {
        Shape { modules, functions: 10, copies: 1, cases: 1, hopeless: 0 }
    }

    pub fn tests(self) -> usize {
        self.modules * self.functions * self.copies * self.cases
    }
}

impl Runner {
    pub fn generate(&self, shape: Shape) -> Project {
        self.fill((self.fixture)(), shape)
    }

    /// Replaces the sources and tests of `project`.
    pub fn fill(&self, project: Project, shape: Shape) -> Project {
        for folder in ["src", "shop", "test", "tests"] {
            let _ = std::fs::remove_dir_all(project.root.join(folder));
        }
        for number in 1..=shape.modules {
            let tests = (0..shape.copies).map(|copy| self.tests(shape, number, copy));
            tests.chain([self.module(shape, number)]).for_each(|(file, text)| project.write(&file, text));
        }
        project
    }

    /// Its path and its text.
    pub fn module(&self, shape: Shape, number: usize) -> (String, String) {
        file(self.language.module, shape, number, |each, _| each.to_owned())
    }

    /// The slip is longer than what it replaces, so that no tool can miss it for the file's size and second.
    pub fn slip(&self, shape: Shape, number: usize) -> (String, String) {
        let (file, text) = self.module(shape, number);
        (file, text.replacen(" + 5", " - 5 ", 1))
    }

    fn tests(&self, shape: Shape, number: usize, copy: usize) -> (String, String) {
        let suffix = |count: usize| if count == 0 { String::new() } else { format!("x{count}") };
        let test = |each: &str, function: usize, case: usize| {
            // The same call must give two numbers.
            let is_hopeless = (copy, case) == (0, 0) && function >= shape.functions - shape.hopeless;
            let wants = is_hopeless.then_some(987_654_321).into_iter().chain([10 * number + function]);
            let checks: String = wants.map(|want| self.language.check.replace("{want}", &want.to_string())).collect();
            each.replace("{checks}", &checks).replace("{case}", &suffix(case))
        };
        let cases = |each: &str, function| (0..shape.cases).map(|case| test(each, function, case)).collect();
        let (path, text) = file(self.language.tests, shape, number, cases);
        (path.replace("{copy}", &suffix(copy)), text.replace("{copy}", &suffix(copy)))
    }
}

fn file(
    [path, head, each, tail]: [&str; 4],
    shape: Shape,
    number: usize,
    expand: impl Fn(&str, usize) -> String,
) -> (String, String) {
    let body: String = (0..shape.functions).map(|f| expand(each, f).replace("{f}", &f.to_string())).collect();
    (path.replace("{m}", &number.to_string()), format!("{head}{body}{tail}").replace("{m}", &number.to_string()))
}
