use proptest::prelude::*;
use redgreen_core::FileChange;
use redgreen_fuzz::slips::{Case, Files, results};

use super::*;

fn patch(now: &Files, then: &Files) -> Patch {
    let bytes = |files: &Files, name: &String| files.get(name).map(|text| Bytes::from(text.as_bytes()));
    let names: BTreeSet<&String> = now.keys().chain(then.keys()).collect();
    let change = |name: &String| (RelPath::new(name).unwrap(), FileChange::new(bytes(now, name), bytes(then, name)));
    names.into_iter().map(change).collect()
}

fn patched(files: &Files, patch: &Patch) -> Files {
    let mut files = files.clone();
    for (file, change) in patch.files() {
        match &change.after {
            Some(after) => files.insert(file.to_string(), String::from_utf8(after.to_vec()).unwrap()),
            None => files.remove(file.as_str()),
        };
    }
    files
}

fn one_file(name: &str, text: &str) -> Files {
    Files::from([(name.to_owned(), text.to_owned())])
}

/// The files after the least revert that `passes` accepts, and the number of runs that it took to find.
fn reverted(now: &Files, then: &Files, passes: impl Fn(&Files) -> bool) -> (Files, usize) {
    assert!(passes(then) && !passes(now), "{now:#?}");
    let mut runs = 0;
    let works = |part: &Patch| {
        runs += 1;
        Ok::<_, ()>(Some(passes(&patched(now, part))))
    };
    let found = cut(&patch(now, then), &|_, _| 0.0, works).unwrap();
    assert!(found.is_minimal);
    (patched(now, &found.patch), runs)
}

proptest! {
    #![proptest_config(redgreen_fuzz::seeded(100))]

    #[test]
    fn a_revert_keeps_every_innocent_edit(seed: u64) {
        for extension in ["py", "js", "ts", "java"] {
            let case = Case::new(seed, extension);
            let passes = |files: &Files| results(&files[&case.file]) == Some(case.expected());
            let (files, runs) = reverted(&case.broken, &case.committed, passes);
            let [then, now, got] = [&case.committed, &case.broken, &files].map(|files| &files[&case.file]);
            prop_assert!(case.is_mended(&files), "committed:\n{then}\nbroken:\n{now}\nreverted:\n{got}");
            prop_assert!(runs <= 30, "{runs} runs for\n{now}");
        }
    }

    #[test]
    fn the_pieces_lead_from_one_text_to_the_other(
        now in redgreen_fuzz::mangled(SAMPLES),
        then in redgreen_fuzz::mangled(SAMPLES),
        plain in prop::sample::select(SAMPLES),
    ) {
        for name in ["m.py", "m.ts", "M.java", "m.json"] {
            for (now, then) in [(&now[..], &then[..]), (&now, plain), (plain, &then)] {
                let revert = patch(&one_file(name, now), &one_file(name, then));
                let diff = Diff::of(&revert);
                prop_assert_eq!(&diff.patch(&(0..diff.pieces.len()).collect()), &revert);
            }
        }
    }
}

const SAMPLES: &[&str] = &[
    "import a, b\n\n\n@c\ndef f(x, y=1):\n    # why\n    if x:\n        return [1,\n  2]\n    else:\n        g(x)  # h\n",
    "import a\n\n\ndef f(x):\n    return [1,\n  2]\n\n\ndef g(x):\n    try:\n        g(x)\n    finally:\n        pass\n",
    "class M {\n  f(x) {\n    if (x) {\n      a(); b('c,');\n      /* d\n */\n    }\n    return {\n      e: 1,\n    };\n  }\n}\n",
    "class M {\r\n  int f(int x) {\r\n    a(); b('c');\r\n    return x;\r\n  }\r\n}",
    "{\n  \"a\": [1, 2],\n  \"b\": {\n    \"c\": true\n  }\n}\n",
];

/// A file, its text then and now, what the tests need it to have and to lack, and the text after the revert.
type Row<'a> = (&'a str, &'a str, &'a str, &'a [&'a str], &'a [&'a str], &'a str);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    // Names in one import, and an import beside another.
    ("m.py", "from a import b, c\n", "from a import d, c\n", &["b"], &[], "from a import d, b, c\n"),
    ("m.js", "import { b, c } from 'a';\n", "import { c, d } from 'a';\n", &["b"], &[], "import { b, c, d } from 'a';\n"),
    ("M.java", "import a.B;\nclass M {}\n", "import a.C;\nclass M {}\n", &["a.B"], &[], "import a.C;\nimport a.B;\nclass M {}\n"),
    // Statements, parameters and entries that share a line.
    ("m.js", "function f(a) { return a + 1; }\n", "function f(a) { log(a); return a - 1; }\n", &["a + 1"], &[], "function f(a) { log(a); return a + 1; }\n"),
    ("m.py", "def f(a=1):\n    pass\n", "def f(a=2, loud=False):\n    pass\n", &["a=1"], &[], "def f(a=1, loud=False):\n    pass\n"),
    ("m.py", "T = {'a': 1}\n", "T = {\n    'a': 2,\n    'b': 3,\n}\n", &["'a': 1"], &[], "T = {\n    'a': 1,\n    'b': 3,\n}\n"),
    ("m.py", "def f(a, b=1):\n    pass\n", "def f(\n    a: str,\n    b: int = 2,\n) -> None:\n    pass\n", &["1"], &[], "def f(\n    a: str,\n    b: int = 1,\n) -> None:\n    pass\n"),
    ("m.ts", "let a = 1;\n", "const a: number = 2;\n", &["1"], &[], "const a: number = 1;\n"),
    // A call is not left half unwrapped.
    ("m.py", "x = f(a)\n", "x = g(f(a))  # new\n", &[], &["g("], "x = f(a)  # new\n"),
    // A new block around the faulty statement stays, and so does what is harmless in a faulty block.
    ("m.py", "def f(a):\n    a += b + 1\n    g(a)\n", "def f(a):\n    with lock:\n        a += b + 2\n        g(a)\n", &["b + 1"], &[], "def f(a):\n    with lock:\n        a += b + 1\n        g(a)\n"),
    ("m.py", "x = 1\n", "x = 1\nif x:\n    log(x)\n    stop()\n", &[], &["stop"], "x = 1\nif x:\n    log(x)\n"),
    ("m.js", "let x = 1;\n", "let x = 1;\n\nif (x) {\n  halt();\n  stop();\n}\n", &[], &["stop", "halt"], "let x = 1;\n"),
    // A deleted function comes back beside a new one that looks like it. A renamed one keeps its name.
    ("m.py", "def a():\n    return 1\n\n\nX = 1\n", "def b():\n    return 2\n\n\nX = 1\n", &["def a"], &[], "def b():\n    return 2\n\n\ndef a():\n    return 1\n\n\nX = 1\n"),
    ("m.py", "def a(x, y):\n    return x + y\n", "def b(x, y):\n    return x - y\n", &["x + y"], &[], "def b(x, y):\n    return x + y\n"),
    // Members of a class, overloads among them.
    ("m.py", "class A:\n    x = 1\n", "class A:\n    x = 1\n    y = 2\n\n    def f(self):\n        pass\n", &[], &["y = 2"], "class A:\n    x = 1\n\n    def f(self):\n        pass\n"),
    ("M.java", "class M {\n  int f(int a) {\n    return a;\n  }\n}\n", "class M {\n  int f() {\n    return 0;\n  }\n\n  @Override\n  public int f(int a) {\n    return -a;\n  }\n}\n", &["return a"], &[], "class M {\n  int f() {\n    return 0;\n  }\n\n  @Override\n  public int f(int a) {\n    return a;\n  }\n}\n"),
    ("m.ts", "export const f = (a: number) => {\n  return a;\n};\n", "interface I {\n  b: string;\n}\nexport const f = (a: number) => {\n  return -a;\n};\ntype T = I;\n", &["return a"], &[], "interface I {\n  b: string;\n}\nexport const f = (a: number) => {\n  return a;\n};\ntype T = I;\n"),
    // Code that does not parse.
    ("m.py", "def f(a):\n    return g(a)\n", "def f(a):\n    log(a)\n    return g(a\n\n\ndef h():\n    return 2\n", &["g(a)\n\n"], &["g(a\n"], "def f(a):\n    log(a)\n    return g(a)\n\n\ndef h():\n    return 2\n"),
    // Data.
    ("m.json", "{\n  \"a\": 1\n}\n", "{\n  \"a\": 2,\n  \"b\": {\n    \"c\": 3\n  }\n}\n", &["\"a\": 1"], &[], "{\n  \"a\": 1,\n  \"b\": {\n    \"c\": 3\n  }\n}\n"),
    ("m.json", "{\n  \"a\": 1\n}\n", "{\n  \"a\": 2,\n  \"b\": 3\n}\n", &[], &["\"b\""], "{\n  \"a\": 2\n}\n"),
    ("m.json", "{\"a\":1,\"c\":[1]}", "{\"b\":5,\"a\":2,\"c\":[1,2]}", &["\"a\":1"], &[], "{\"b\":5,\"a\":1,\"c\":[1,2]}"),
    ("m.yaml", "a:\n  b: 1\n", "z: 0\na:\n  c: 5\n  b: 2  # why\n", &["b: 1"], &[], "z: 0\na:\n  c: 5\n  b: 1  # why\n"),
    ("m.csv", "a,1\nb,2\n", "a,1\nb,3\nc,4\n", &["b,2"], &[], "a,1\nb,2\nc,4\n"),
    // The line ends can be the fault.
    ("m.txt", "a\nb\n", "a\r\nb\r\nc\r\n", &["a\nb\n"], &[], "a\nb\nc\r\n"),
];

#[test]
fn a_revert_holds_only_what_the_tests_need() {
    let mut wrong = Vec::new();
    for &(name, then, now, has, lacks, want) in ROWS {
        let passes = |files: &Files| {
            let text = &files[name];
            text == then || (has.iter().all(|it| text.contains(it)) && !lacks.iter().any(|it| text.contains(it)))
        };
        let (files, _) = reverted(&one_file(name, now), &one_file(name, then), passes);
        if files[name] != want {
            wrong.push(format!("{:?}, not {want:?}", files[name]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_new_file_is_deleted_only_if_its_being_there_is_the_fault() {
    let now = one_file("plugin.py", "stop()\n\n\ndef f():\n    pass\n");
    let (files, _) = reverted(&now, &Files::new(), |files| files.values().all(|text| !text.contains("stop")));
    assert_eq!(files["plugin.py"].trim_start(), "def f():\n    pass\n");
    assert_eq!(reverted(&now, &Files::new(), Files::is_empty).0, Files::new());
}

#[test]
fn changes_that_depend_on_each_other_stay_together() {
    let then =
        one_file("m.py", "def a():\n    return old()\n\n\ndef b():\n    return 1\n\n\ndef old():\n    return x\n");
    let now = one_file("m.py", &then["m.py"].replace("old", "new").replace('1', "2"));
    let passes = |files: &Files| files["m.py"].contains('1') && files["m.py"].matches("old").count() != 1;
    assert_eq!(reverted(&now, &then, passes).0["m.py"], then["m.py"].replace("old", "new"));
}

#[test]
fn a_cut_that_runs_out_of_time_says_so() {
    let revert = patch(&one_file("m.py", "a = 2\nb = 2\n"), &one_file("m.py", "a = 1\n"));
    assert!(!cut(&revert, &|_, _| 0.0, |_| Ok::<_, ()>(None)).unwrap().is_minimal);
}
