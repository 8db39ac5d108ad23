//! Each case is a project in which `«old|new»` marks what the user has changed, and `‹old|new›` what must follow.

use lazy_regex::regex;
use redgreen_core::{FileChange, RelPath, apply_edits};

use super::*;

#[track_caller]
fn check(files: &[(&str, &str)]) {
    let version = |text: &str, users: &str, ours: &str| {
        let text = regex!(r"«([^|]*)\|([^»]*)»").replace_all(text, users);
        regex!(r"‹([^|]*)\|([^›]*)›").replace_all(&text, ours).into_owned()
    };
    let mut change = Patch::default();
    let mut sources = Vec::new();
    for (name, text) in files {
        let [old, new] = ["$1", "$2"].map(|side| RelPath::new(&version(name, side, side)).unwrap());
        let [before, now] = ["$1", "$2"].map(|side| version(text, side, "$1"));
        change.push(old, FileChange::new(Some(before.as_bytes().into()), None));
        change.push(new.clone(), FileChange::new(None, Some(now.as_bytes().into())));
        sources.push(Arc::new(Source::parse(new, now.as_str().into()).unwrap()));
    }
    let known = sources.clone();
    let read = move |file: &RelPath| known.iter().any(|it| it.path() == file).then(Default::default);
    let code = Code { sources, read: Box::new(read) };
    let changes = changes::in_patch(&change);
    let places: Vec<Place> = changes.iter().flat_map(|change| change.places(&code, &Run::default())).collect();
    let sure: Vec<&Place> = places.iter().filter(|place| place.certainty == Certainty::Sure).collect();
    let edits = places::edits(&sure);
    for (source, (_, text)) in code.sources.iter().zip(files) {
        let edited = apply_edits(source.text().as_str(), edits.get(source.path()).map_or(&[], Vec::as_slice));
        assert_eq!(edited.unwrap(), version(text, "$2", "$2"), "{}", source.path());
    }
}

#[test]
fn a_function_is_followed_through_imports_and_not_to_its_namesakes() {
    check(&[
        ("src/p/__init__.py", "from .a import ‹old|new›\n__all__ = ['‹old|new›']\n"),
        ("src/p/a.py", "def «old|new»(): pass\ndef f(): return ‹old|new›()\ndef g(old): return old\n"),
        ("src/p/b.py", "def old(): pass\nold()\n"),
        ("t.py", "import p, p.b\nfrom p import a, ‹old|new› as o\np.‹old|new›(); a.‹old|new›(); p.b.old(); o(old=1)\n"),
        ("u.py", "from p import *\nfrom q import x\n‹old|new›(); x.old(); patch('p.a.‹old|new›'); print('old')\n"),
    ]);
    check(&[
        ("a.js", "function «old|neo»() {}\nconst o = { ‹old|old: neo› };\nmodule.exports = { ‹old|neo› };\n"),
        ("b.js", "const { ‹old|neo› } = require('./a');\n‹old|neo›(x.old);\n"),
        ("t/c.js", "const a = require('../a.js');\nconst { ‹old|neo: old› } = a;\na.‹old|neo›(old);\n"),
    ]);
    check(&[
        ("src/a.ts", "export class «Old|Neo» {}\n"),
        ("src/index.ts", "export * from './a';\n"),
        ("t.ts", "import { ‹Old|Neo› } from './src';\nconst a: ‹Old|Neo› = new ‹Old|Neo›();\n"),
        ("u.ts", "import { Old } from 'other';\nnew Old();\n"),
    ]);
    check(&[
        ("a.js", "function «old|neo»() {}\nexports.old = ‹old|neo›;\n"),
        ("b.js", "const { old } = require('./a');\nold();\n"),
    ]);
    check(&[
        ("m/p/«Old|Neo».java", "package p;\nclass «Old|Neo» {\n‹Old|Neo›() {}\nint a;\nint b;\n}\n"),
        ("t/p/T.java", "package p;\nclass T { ‹Old|Neo› a = new ‹Old|Neo›(); }"),
        ("m/q/U.java", "package q;\nimport p.‹Old|Neo›;\nclass U { int a = ‹Old|Neo›.b; }"),
        ("m/r/V.java", "package r;\nclass V { Old a; }"),
    ]);
}

#[test]
fn a_method_is_followed_by_the_class_of_its_object() {
    check(&[(
        "a.py",
        "class A:\n    def «get|fetch»(self): pass\n    def f(self): self.‹get|fetch›(); self.d.get(); {}.get()\n\
         class B(A):\n    def ‹get|fetch›(self): super().‹get|fetch›()\n\
         class C:\n    def __init__(self): self.a = B()\n    def get(self): self.get(); self.a.‹get|fetch›()\n\
         def make(): return A()\n\
         def f(a: A, d: dict, unknown):\n    b = make()\n    a.‹get|fetch›(); b.‹get|fetch›(); d.get(); unknown.get()\n",
    )]);
    check(&[(
        "a.js",
        "class A { «toText|print»() {} }\nB.prototype.toText = () => new A().‹toText|print›();\nunknown.toText();\n",
    )]);
    check(&[("a.js", "class A { «toText|print»() {} }\nconst f = (unknown) => unknown.‹toText|print›();\n")]);
    check(&[(
        "A.java",
        "class A { int «size|count»() { return 1; } int size(int a) { return ‹size|count›(); }\n\
         int f(A a, List<A> all, String s) { return a.‹size|count›() + a.size(1) + all.size(); } }",
    )]);
}

#[test]
fn a_call_follows_its_signature_and_keeps_its_layout() {
    check(&[(
        "a.py",
        "def f(a, «old|new»=1, **rest): return ‹old|new›\nf(\n  1,\n  z=3,\n  ‹old|new›=2,\n)\nf(1, 2)\ng(old=1)\n",
    )]);
    check(&[("a.py", "def f(«a, b|b, a»): pass\nf(‹1, f(2, 3)|f(3, 2), 1›)\nf(‹1, |a=1, ›b=2)\n")]);
    check(&[("a.py", "def f(a«, b|», c): pass\nf(1‹, 2|›, 3)\nf(1, c=3‹, b=2|›)\n")]);
    check(&[("a.js", "function f(a«|, unit») { return a + «'m'|unit»; }\nf(1‹|, 'm'›);\n")]);
    check(&[(
        "A.java",
        "class A { A(«int a, String b|String b, int a») {} A() { this(‹1, \"\"|\"\", 1›); }\n\
         A f() { new A(); return new A(‹2, \"x\"|\"x\", 2›); } }",
    )]);
}

#[test]
fn imports_follow_a_moved_module() {
    check(&[
        ("p/__init__.py", ""),
        ("p/b.py", "from ‹.old|.q.new› import x\n"),
        ("p/«old|q/new».py", "from ‹.b|..b› import y\nx = 1\n"),
        ("t.py", "import ‹p.old|p.q.new›\n‹p.old|p.q.new›.x\npatch('‹p.old|p.q.new›.x')\n"),
        ("u.py", "from ‹p|p.q› import ‹old|new›\n‹old|new›.x\n"),
    ]);
    check(&[
        ("src/«old|lib/neo».ts", "import b from '‹./b|../b›';\nexport const x = 1;\n"),
        ("src/b.ts", "export default 1;\n"),
        ("t/a.ts", "import { x } from '‹../src/old.js|../src/lib/neo.js›';\n"),
    ]);
}
