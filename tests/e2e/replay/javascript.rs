//! Replay under node:test with CommonJS and with ES modules, under Jest, and under Vitest with TypeScript.

use redgreen_runners::{Replayed, TrialOutcome, VersionStatus};

use super::{Bench, agreement, check, input, recorded};
use crate::support::Project;
use crate::support::node::equip;

const LIBRARY: &str = r#"const LIMIT = 10;
const NONE = { kind: "none" };
const squares = new Map();
let counter = 0;
function pages(total, size = 5) {
  if (size <= 0) throw new RangeError("size");
  return Math.floor(total / size);
}
const clamp = (n) => Math.min(n, LIMIT);
const taxed = ({ price }) => price * rate();
class Base {
  label(text) { return `<${text}>`; }
}
class Cart extends Base {
  #items;
  constructor(items) {
    super();
    this.#items = items.slice(0, 9);
  }
  add(item) {
    return this.#items.push(item);
  }
  get total() {
    return this.#items.reduce((a, b) => a + b, 0);
  }
  static fee(n) {
    return n * 3;
  }
  label(name) {
    return super.label(name) + "!";
  }
}
async function sum(n) {
  await null;
  return n > 0 ? n + (await sum(n - 1)) : 0;
}
function* upTo(n) {
  for (let i = 0; i !== n; i++) yield i;
}
function countDown(n) {
  while (n !== 0) n -= 2;
  return n;
}
function isWord(text) {
  return /^a+$/.test(text);
}
function next() {
  return ++counter;
}
function square(n) {
  if (!squares.has(n)) squares.set(n, n * n);
  return squares.get(n);
}
function isNone(option) {
  return option === NONE;
}
function shout(text, list) {
  list.sort();
  return text.toUpperCase();
}
function adder(k) {
  function plus(n) {
    return n + k;
  }
  return plus;
}
async function fetched(n) {
  return (await globalThis.service(n)) + 100;
}
function remove(path) {
  rmSync(path, { force: true });
}
function range(length) {
  return Array(length).fill(7);
}
function tidy(n) {
  return n + 0;
}
const library = { pages, clamp, taxed, Cart, sum, upTo, countDown, isWord, next, square, isNone, NONE, shout, adder,
  fetched, remove, range, tidy };
"#;

const TESTS: &str = r#"
test("fails", () => assert.equal(library.pages(11, 5), 3));
test("pages", () => {
  assert.equal(library.pages(11, 5), 2);
  assert.equal(library.pages(10), 2);
});
test("others", async () => {
  assert.ok(!globalThis.isSpoiled && existsSync("kept"));
  const cart = new library.Cart([3]);
  cart.add(4);
  assert.equal(`${cart.total} ${library.Cart.fee(2)} ${cart.label("a")}`, "7 6 <a>!");
  assert.equal(`${await library.sum(2)} ${[...library.upTo(2)]} ${library.next()}`, "3 0,1 1");
  library.clamp(20), library.taxed({ price: 2 }), library.countDown(4), library.square(3), library.tidy(1);
  library.isNone(library.NONE), library.shout('a"\u2028\ud800', [2, 1]), library.adder(1)(2), library.remove("kept?");
  library.isWord("a".repeat(40) + "!"), library.range(50000);
});
test("mocks", async () => {
  globalThis.service = async (n) => n * 2;
  assert.equal(await library.fetched(2), 104);
  delete globalThis.service;
});
"#;

const ALL: [&str; 4] = ["a.test.js::fails", "a.test.js::pages", "a.test.js::others", "a.test.js::mocks"];
const RATE: &str = "function rate() {\n  return 2;\n}\n";

/// The start of a declaration, the function's name, an old and a new text, a call, and its results with each text.
type Row<'a> = (&'a str, &'a str, &'a str, &'a str, &'a str, [&'a str; 2]);

#[rustfmt::skip]
const ROWS: [Row; 16] = [
    ("const clamp", "clamp", "LIMIT = 10", "LIMIT = 11", "clamp(21)", ["10", "11"]),
    ("constructor(", "constructor", "0, 9", "1, 9", "new Cart([3])", ["Cart { #items: [3] }", "Cart { #items: [] }"]),
    ("add(item", "add", "push", "unshift", "Cart { #items: [3] }.add(4)",
        ["2; this = Cart { #items: [3, 4] }", "2; this = Cart { #items: [4, 3] }"]),
    ("get total", "total", "b, 0", "b, 1", "Cart { #items: [] }.total", ["0", "1"]),
    ("static fee", "fee", "n * 3", "n * 4", "Cart.fee(2)", ["6", "8"]),
    ("label(name", "label", "\"!\"", "\"?\"", "Cart { #items: [3, 4] }.label(\"A\")", ["\"<A>!\"", "\"<A>?\""]),
    ("function sum", "sum", ": 0;", ": 1;", "await sum(2)", ["3", "4"]),
    ("function sum", "sum", "await null", "await new Promise(() => {})", "await sum(2)", ["3", "hang"]),
    ("upTo(n", "upTo", "yield i", "yield i + 1", "[...upTo(2)]", ["[0, 1]", "[1, 2]"]),
    ("function countDown", "countDown", "!== 0", "> 0", "countDown(5)", ["hang", "-1"]),
    ("function isWord", "isWord", "^a+$", "^(a+)+$", "isWord(\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\")", ["false", "hang"]),
    ("function square", "square", "n * n", "n + n", "square(3)", ["9", "6"]),
    ("function isNone", "isNone", "=== NONE", "!== NONE", "isNone({ kind: \"none\" })", ["true", "false"]),
    ("function shout", "shout", "list.sort()", "[...list].sort()", r#"shout("a\"\u2028\ud800", [2, 1])"#,
        [r#""A\"\u2028\ud800"; list = [1, 2]"#, r#""A\"\u2028\ud800""#]),
    ("function plus", "plus", "n + k", "n - k", "plus(3)", ["4", "2"]),
    ("function fetched", "fetched", "+ 100", "+ 200", "await fetched(3)", ["106", "206"]),
];

fn common_js(kit: &str, command: &str, header: &str) -> Project {
    let manifest = format!(r#"{{"scripts": {{"test": "{command}"}}}}"#);
    let imports = r#"const { rmSync } = require("node:fs"), { rate } = require("./rate.js");"#;
    let library = format!("{imports}\n{LIBRARY}module.exports = library;\n");
    let rate = format!("{RATE}exports.rate = rate;\n");
    let imports =
        r#"const assert = require("node:assert"), { existsSync } = require("node:fs"), library = require("./lib.js");"#;
    let tests = format!("{header}{imports}{TESTS}");
    let files =
        [("package.json", &*manifest), ("lib.js", &library), ("rate.js", &rate), ("a.test.js", &tests), ("kept", "")];
    equip(Project::new(&files), kit)
}

fn modules(kit: &str, command: &str, runner: &str, extension: &str) -> Project {
    let manifest = format!(r#"{{"type": "module", "scripts": {{"test": "{command}"}}}}"#);
    let imports = format!(r#"import {{ rmSync }} from "node:fs"; import {{ rate }} from "./rate.{extension}";"#);
    let mut library = format!("{imports}\n{LIBRARY}export default library;\n");
    if extension == "ts" {
        library = format!("interface Unused {{\n  size: number;\n}}\n{}", library.replace("(n) {", "(n: number) {"));
    }
    let tests = format!(
        r#"import {{ test }} from "{runner}"; import assert from "node:assert"; import {{ existsSync }} from "node:fs";
        import library from "./lib.{extension}";{TESTS}"#
    );
    let project = Project::new(&[("package.json", &manifest), ("a.test.js", &tests), ("kept", "")]);
    project.write(&format!("lib.{extension}"), library);
    project.write(&format!("rate.{extension}"), format!("export {RATE}"));
    equip(project, kit)
}

fn replay(bench: &mut Bench, file: &str, declaration: &str, name: &str, edits: &[(&str, &str)]) -> Replayed {
    let mut request = bench.request(file, declaration, name, edits);
    request.inputs = 12;
    bench.replay(&ALL, &request)
}

fn check_versions_and_inputs(bench: &mut Bench, file: &str) {
    use VersionStatus::{Invalid, Ok};
    let edits =
        [("floor", "ceil"), ("size = 5", "size = 2"), ("total / size", "total / / size"), ("l / size", "l.a.b")];
    let mut request = bench.request(file, "function pages", "pages", &edits);
    request.numbers = vec![100.0];
    let replayed = bench.replay(&ALL, &request);
    assert_eq!(replayed.versions, [Ok, Ok, Ok, Invalid, Ok]);
    assert_eq!(recorded(&replayed), ["pages(11, 5)", "pages(10)"]);
    // With the second version, the test would have ended before this call.
    check(&replayed, "pages(10)", &["2", "2", "5", "-", "error TypeError"]);
    check(&replayed, "pages(101, 5)", &["20", "21", "20", "-", "error TypeError"]);
    let refused = "raised RangeError";
    check(&replayed, "pages(11, 0)", &[refused, refused, refused, "-", refused]);
    assert_eq!(agreement(&replayed, "pages(11, 5)"), [true, false, true, false, false]);
    let first = input(&replayed, "pages(11, 5)");
    assert_eq!(first.tests, super::ids(&ALL[..2]));
    assert!(first.is_source && first.steady);

    let mut request = bench.request(file, "const taxed", "taxed", &[]);
    request.versions.push(vec![bench.change(&file.replace("lib", "rate"), "return 2", "return 3")]);
    check(&bench.replay(&ALL, &request), "taxed({ price: 3 })", &["6", "9"]);
}

fn check_replay(project: &Project, file: &str) {
    let mut bench = Bench::start(project, &ALL);
    check_versions_and_inputs(&mut bench, file);
    for (declaration, name, old, new, call, want) in ROWS {
        let replayed = replay(&mut bench, file, declaration, name, &[(old, new)]);
        check(&replayed, call, &want);
        assert_eq!(recorded(&replayed).len(), 1, "{call}");
        assert!(input(&replayed, call).steady, "{call}");
        let needs_more = ["constructor", "add", "total", "label", "isNone", "plus", "fetched"].contains(&name);
        assert_eq!(input(&replayed, call).is_source, !needs_more, "{call}");
    }

    assert!(!input(&replay(&mut bench, file, "function next", "next", &[]), "next()").steady);
    let long = replay(&mut bench, file, "function range", "range", &[("fill(7)", "fill(7).fill(8, 40000)")]);
    assert_eq!(agreement(&long, "range(50000)"), [true, false]);

    assert!(replay(&mut bench, file, "function remove", "remove", &[]).inputs.is_empty());
    let spoil = "globalThis.isSpoiled = true; Promise.reject(0); setInterval(() => process.exit(1), 1); return n";
    check(&replay(&mut bench, file, "function tidy", "tidy", &[("return n + 0", spoil)]), "tidy(1)", &["1", "1"]);
    assert_eq!(bench.trial(&ALL[1..]), TrialOutcome::Passed);
    assert_eq!(bench.trial(&ALL[..1]), TrialOutcome::Failed);
}

#[test]
fn node_test_replays_common_js() {
    check_replay(&common_js("node", "node --test", r#"const { test } = require("node:test");"#), "lib.js");
}

#[test]
fn node_test_replays_es_modules() {
    check_replay(&modules("node", "node --test", "node:test", "js"), "lib.js");
}

#[test]
fn jest_replays_in_its_own_realm() {
    check_replay(&common_js("jest", "jest", ""), "lib.js");
}

#[test]
fn vitest_replays_typescript() {
    check_replay(&modules("vitest", "vitest", "vitest", "ts"), "lib.ts");
}
