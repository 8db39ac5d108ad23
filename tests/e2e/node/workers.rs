//! Warm trials.

use redgreen_core::{Cancel, Patch, RelPath, Splice};
use redgreen_runners::{Change, Level, Trial, TrialOutcome, TrialReply, Watch, Worker};

use super::{Dialect, ids};
use crate::support::Project;

pub fn start(project: &Project, tests: &[&str]) -> Worker {
    project.suite().worker(&Patch::default(), &ids(tests), &Cancel::default()).unwrap()
}

/// Tries `text` in place of one line, and watches `names` there.
pub fn trial(
    worker: &mut Worker,
    (file, line): (&str, u32),
    text: Option<&str>,
    tests: &[&str],
    names: &[&str],
) -> TrialReply {
    let file = RelPath::new(file).unwrap();
    let splice = text.map(|text| Splice { first: line, last: line, text: format!("{text}\n") });
    let changes = Vec::from_iter(splice.map(|splice| Change { file: file.clone(), splice }));
    let names: Vec<String> = names.iter().map(|name| (*name).to_owned()).collect();
    let watch = Vec::from_iter((!names.is_empty()).then_some(Watch { file, line, names }));
    let trial = Trial { changes: &changes, tests: &ids(tests), level: Level::Swap, timeout_ms: 700, watch: &watch };
    worker.trial(&trial, &Cancel::default()).unwrap()
}

/// Asserts, twice over, that the line fails as it is and passes as `fix`, and what `name` holds there.
#[track_caller]
pub fn check_fix(project: &Project, test: &str, place: (&str, u32), fix: &str, (name, value): (&str, &str)) {
    let mut worker = start(project, &[test]);
    for _ in 0..2 {
        let reply = trial(&mut worker, place, None, &[test], &[name]);
        let seen = reply.visits.first().and_then(|visit| visit.values.first()).map(|value| value.text.as_str());
        assert_eq!((reply.outcome, seen), (TrialOutcome::Failed, Some(value)), "{reply:?}");
        let reply = trial(&mut worker, place, Some(fix), &[test], &[]);
        assert_eq!(reply.outcome, TrialOutcome::Passed, "{reply:?}");
    }
}

pub fn a_worker_survives_its_candidates(dialect: &Dialect) {
    let library = "let calls = 0;\nexports.add = async (a, b) => {\n  calls += 1;\n  return a - b;\n};\nexports.calls = () => calls;\n";
    let tests = r#"const { add, calls } = require("./lib.cjs");
        test("adds", async () => { assert.equal(await add(2, 3), 5); assert.equal(calls(), 1); assert.ok(!globalThis.dirty); });
        test("zero", async () => assert.equal(await add(2, 0), 2));
        test.skip("skipped", () => {});"#;
    let other = r#"test("negative", async () => assert.equal(await require("./lib.cjs").add(-1, 0), -1));"#;
    let project =
        dialect.project(&[("lib.cjs", library), ("a.test.js", tests), ("b.test.js", other), ("unused.cjs", "1;\n")]);
    let all = ["a.test.js::adds", "b.test.js::negative", "a.test.js::zero"];
    let (mut worker, place) = (start(&project, &all), ("lib.cjs", 4));

    let seen = trial(&mut worker, place, None, &all, &["a", "calls", "exports", "missing"]).visits;
    let values: Vec<_> = seen[0].values.iter().map(|it| (it.name.as_str(), it.type_name.as_str())).collect();
    assert_eq!(values, [("a", "number"), ("calls", "number"), ("exports", "Object")]);
    assert_eq!(
        (seen[0].values[0].text.as_str(), &seen[0].values[2].methods[..]),
        ("2", &["add".to_owned(), "calls".to_owned()][..])
    );

    use TrialOutcome::{Failed, Invalid, Passed};
    for (text, outcome, test, kind) in [
        ("return 5;", Failed, Some(1), Some("AssertionError")),
        ("return b ? 5 : -1;", Failed, Some(2), Some("AssertionError")),
        ("return a +;", Invalid, None, None),
        ("for (;;) try { while (a) {} } catch {}", Failed, Some(0), Some("Timeout")),
        ("for (;;) await a;", Failed, Some(0), Some("Timeout")),
        ("await new Promise(() => {});", Failed, Some(0), Some("Timeout")),
        ("process.exit(0);", Failed, Some(0), Some("Crash")),
        ("globalThis.dirty = true; return a + b;", Failed, Some(0), Some("AssertionError")),
        ("return a + b;", Passed, None, None),
    ] {
        let reply = trial(&mut worker, place, Some(text), &all, &[]);
        let got = (reply.outcome, reply.test.as_ref().map(|id| id.as_str()), reply.kind.as_deref());
        assert_eq!(got, (outcome, test.map(|index: usize| all[index]), kind), "{text}: {reply:?}");
    }
    for test in ["a.test.js::skipped", "a.test.js::gone"] {
        assert_eq!(trial(&mut worker, place, Some("return a + b;"), &[test], &[]).outcome, Failed, "{test}");
    }
    assert_eq!(trial(&mut worker, ("unused.cjs", 1), Some("2;"), &all, &[]).outcome, TrialOutcome::Unsupported);
}

pub fn a_miss_spares_the_transformer_where_that_changes_nothing(dialect: &Dialect) {
    let library =
        "exports.sign = (n) => {\r\n  if (n < 0) {\r\n    return 'none';\r\n  }\r\n  return 'none';\r\n};\r\n";
    let tests = r#"const { sign } = require("./lib.cjs");
        const isOnDisk = () => !require("node:fs").readFileSync("lib.cjs", "utf8").includes("}\r\n  return 'none'");
        const inChild = () => require("node:child_process").execFileSync(process.execPath, ["-p", "require('./lib.cjs').sign(1)"]);
        test("here", () => assert.ok(sign(1) === "plus", `${sign(-1)} ${sign(1)} ${isOnDisk()}`));
        test("there too", () => assert.equal(`${sign(1)} ${inChild()}`, "plus plus\n"));"#;
    let project = dialect.project(&[("lib.cjs", library), ("a.test.js", tests)]);
    let [here, there] = ["a.test.js::here", "a.test.js::there too"];
    let (mut worker, place) = (start(&project, &[here, there]), ("lib.cjs", 5));

    let miss = trial(&mut worker, place, Some("return 'p' + n"), &[here], &[]);
    assert_eq!(miss.message.as_deref(), Some("none p1 false"));
    let watched = trial(&mut worker, place, Some("return 'p' + n"), &[here], &["n"]);
    assert_eq!(watched.message.as_deref(), Some("none p1 true"));
    assert_eq!(trial(&mut worker, place, Some("return n +* 1"), &[here], &[]).outcome, TrialOutcome::Invalid);
    for test in [here, there, there] {
        let reply = trial(&mut worker, place, Some("return 'plus'"), &[test], &[]);
        assert_eq!(reply.outcome, TrialOutcome::Passed, "{test}: {reply:?}");
    }
}

/// The transformer gives an import another name, and its own would find a global.
pub fn check_renamed_import(project: &Project) {
    project.write("text.ts", "export const escape = (text: string): string => `<${text}>`;\n");
    let library = "import { escape } from './text';\nexport const blank = escape('');\n\
        export function tag(name: string): string {\n  return name;\n}\n";
    project.write("tag.ts", library);
    let (test, place) = ("a.test.js::tags", ("tag.ts", 4));
    let mut worker = start(project, &[test]);
    for (text, outcome) in [
        ("return name + name;", TrialOutcome::Failed),
        ("return escape(name);", TrialOutcome::Passed),
        ("return `<${name as string}>`;", TrialOutcome::Passed),
        ("return blank[0] + name + blank[1];", TrialOutcome::Passed),
    ] {
        let reply = trial(&mut worker, place, Some(text), &[test], &[]);
        assert_eq!(reply.outcome, outcome, "{text}: {reply:?}");
    }
}

/// Each fix would miss if it were put into the transformer's output as it is.
pub fn check_rewritten_surroundings(project: &Project, import: &str) {
    let cases = [
        (
            "export function total() {}\nexport function f(total: number, n = 2) {\n  return n / n;\n}",
            3,
            "return total / n;",
        ),
        (
            "function size() {}\nconst g = (size: number) => {\n  return { size: 0 };\n};\nexport const f = () => g(4).size;",
            3,
            "return { size: size };",
        ),
        ("export function f(a: number) {\n  return (\n    a * 2\n  ) / 2 - 1;\n}", 3, "a + 2"),
        ("export function f(a: number) {\n  Math.abs(a)\n  a = 0\n  return a\n}", 3, ";[a] = [4]"),
        (
            "export let f: unknown = () => 0;\nlet g: unknown;\nfunction set() {\n  g = () => 4;\n}\nset();",
            4,
            "f = () => 4;",
        ),
    ];
    for (index, (library, ..)) in cases.iter().enumerate() {
        project.write(&format!("lib{index}.ts"), library);
        let import = import.replace("LIB", &format!("./lib{index}"));
        let test = format!("{import}\ntest('four', () => require('node:assert').equal(lib.f(8), 4));");
        project.write(&format!("lib{index}.test.js"), test);
    }
    let tests: Vec<String> = (0..cases.len()).map(|index| format!("lib{index}.test.js::four")).collect();
    let mut worker = start(project, &tests.iter().map(String::as_str).collect::<Vec<_>>());
    for (index, (_, line, fix)) in cases.into_iter().enumerate() {
        for (text, outcome) in [(None, TrialOutcome::Failed), (Some(fix), TrialOutcome::Passed)] {
            let reply = trial(&mut worker, (&format!("lib{index}.ts"), line), text, &[&tests[index]], &[]);
            assert_eq!(reply.outcome, outcome, "{fix}: {reply:?}");
        }
    }
}
