//! Each kind of mistake is repaired, among the first few candidates and in exactly the expected words.
//!
//! `«old¦new»` marks what the repair changes. The statement at fault holds the first mark, or follows a `§`.

use redgreen_core::{Value, Visit, apply_edits};

use super::{parse, propose};

/// The code with its mistake, the repaired code, and the line at fault.
pub fn split(marked: &str) -> (String, String, u32) {
    let at = marked.find('§').or(marked.find('«')).unwrap();
    let side = |marked: &str, take: fn((&str, &str)) -> String| {
        let parts = marked.split(['«', '»']).enumerate();
        let text: String = parts
            .map(|(at, part)| if at % 2 == 0 { part.to_owned() } else { take(part.split_once('¦').unwrap()) })
            .collect();
        text.replace('§', "") + "\n"
    };
    let old = |marked| side(marked, |it| it.0.to_owned());
    (old(marked), side(marked, |it| it.1.to_owned()), old(&marked[..at]).matches('\n').count() as u32)
}

/// The worst rank that is accepted, the error, and the code.
pub type Row = (usize, &'static str, &'static str);

pub const PYTHON: &[Row] = &[
    (16, "", "def f(a):\n    if «a is None or¦a is not None and» a.size > 9:\n        go()"),
    (6, "", "def f(a, b):\n    log(escape(a))\n    return «b¦escape(b)»\nfrom html import escape"),
    (12, "", "def g(a):\n    a.lock()\n    a.write()\ndef f(b):\n«¦    b.lock()\n»    §b.write()"),
    (12, "", "def f(a):\n    a.close()\n    if hasattr(a, '«cloze¦close»'):\n        a.«cloze¦close»()"),
    (12, "", "def f(xs: list, n: int):\n    log(xs, n)\n    return 1 / «n¦len(xs)»"),
    (16, "", "def f(s):\n    return re.findall(r'<(«.¦[\\s\\S]»*?)>', s)"),
    (24, "", "def f(s):\n    return re.sub(r'«\\s¦[^\\S\\r\\n]»+', ' ', s)"),
    (
        8,
        "",
        "def f(n):\n    if «n > 1:\n        a()\n    elif n > 5:\n        b()¦n > 5:\n        b()\n    elif n > 1:\n        a()»",
    ),
    (1, "", "def f(w, h):\n    return area(w, «w¦h»)"),
    (1, "NameError: name 'totl' is not defined", "def f(total, tax):\n    return «totl¦total» + tax"),
    (1, "NameError: name 'math' is not defined", "import os\n«¦import math\n»def f(x):\n    §return math.sqrt(x)"),
    (20, "", "def f(net, fee, n):\n    return net + fee«¦ * n»"),
    (8, "", "def f(p):\n    return round(p«¦, 2»)"),
    (1, "", "def g(a, strict=False):\n    pass\ndef f(a, strict):\n    return g(a«¦, strict»)"),
    (3, "", "def f(*args, **kwargs):\n    return g(*args«¦, **kwargs»)"),
    (1, "", "def f(bids):\n    return «min¦max»(bids)"),
    (3, "", "def f(rows):\n    return rows[«1¦0»]"),
    (8, "TypeError: unsupported operand", "def f(qty: str):\n    return «qty¦int(qty)» * 2"),
    (1, "", "def f(box):\n    box.right = 1\n    return box.«left¦right»"),
    (3, "", "def f(name: str):\n    return name«¦.strip()»"),
    (10, "AttributeError: 'NoneType' object has", "def f(u):\n    if «¦u and »u.admin:\n        go()"),
    (3, "", "ALL = ('jpg', 'png', 'gif')\ndef f(e):\n    return e in ('jpg',«¦ 'png'»)"),
    (1, "TypeError: takes 1 positional argument", "def save(d):\n    pass\ndef f(doc, tmp):\n    save(doc«, tmp¦»)"),
    (1, "", "def f(xs):\n    return sorted(xs, reverse=«False¦True»)"),
    (2, "", "def f(reply):\n    log(reply.body)\n    return reply«¦.body»"),
    (1, "", "def f(age):\n    return age «>¦>=» 18"),
    (1, "", "def f(src, dst):\n    src.close()\n    «src¦dst».close()"),
    (4, "", "def pad(left=0, right=0):\n    pass\ndef f():\n    pad(«left¦right»=2)"),
    (6, "", "def f(done, failed):\n    if done«¦ or failed»:\n        go()"),
    (1, "", "def f(a, b):\n    if «¦not »(a.ok() and b.ok()):\n        go()"),
    (2, "", "def f(ready):\n    if «¦not »ready:\n        go()"),
    (3, "", "def copy(src, dst):\n    pass\ndef f(src, dst):\n    copy(«dst, src¦src, dst»)"),
    (2, "", "PORT = «\"80\"¦80»"),
    (2, "", "def f(n=«1¦2»):\n    return n"),
    (3, "TypeError: missing 1 required positional argument", "def f(a, b«¦=None»):\n    return a"),
    (4, "", "def f(a):\n    if «not a¦a is None»:\n        go()"),
    (4, "", "def f(a, b):\n    return «a or b¦a if a is not None else b»"),
    (3, "", "def f(a, b):\n    return (a + b) «/¦//» 2"),
    (6, "", "def f(a, b):\n    return «a + b¦(a + b)» / 2"),
    (6, "", "def f(n):\n    for i in range(1, n«¦ + 1»):\n        go(i)"),
    (6, "", "def f(s, n):\n    return s[«n:¦:n»]"),
    (2, "KeyError: 'a'", "def f(d: dict, k):\n    return d«[k]¦.get(k)»"),
    (1, "KeyError: 'nmae'", "def f(d):\n    d['name'] = 1\n    return d['«nmae¦name»']"),
    (1, "", "def f(name):\n    return «¦f»'hello {name}'"),
    (6, "", "WORD = re.compile(r'^[a-z]«*¦+»$')"),
    (
        8,
        "ZeroDivisionError: division by zero",
        "def f(xs):\n«¦    if not xs:\n        return 0\n»    §return sum(xs) / len(xs)",
    ),
    (
        8,
        "Failed: DID NOT RAISE ValueError",
        "def f(n: int):\n«¦    if n < 0:\n        raise ValueError(\"invalid argument\")\n»    §return n",
    ),
    (
        12,
        "",
        "def f(xs):\n    seen = set()\n    for n in xs:\n        if n not in seen:\n            §yield n«¦\n            seen.add(n)»",
    ),
    (3, "Timeout: ", "def f(n):\n    i = 0\n    while i < n:\n        §go(i)«¦\n        i += 1»"),
    (
        5,
        "",
        "class A:\n    def a(self):\n        self.n = 1\n        self.save()\n    def b(self):\n        §self.n = 1«¦\n        self.save()»",
    ),
    (2, "", "def f(a, b):\n    «¦return »a + b"),
    (1, "", "def f(s: str):\n    «¦s = »s.strip()\n    return s"),
    (2, "", "def f(xs):\n    out = []\n    §out.extend(xs)«¦\n    return out»"),
    (1, "", "def f(xs):\n    n = 0\n    for x in xs:\n        n += x\n    «    ¦»return n"),
    (2, "", "def f(xs):\n    n = 0\n    for x in xs:\n        n «=¦+=» x\n    return n"),
    (12, "", "def f(a):\n    «a.send()\n    a.open()¦a.open()\n    a.send()»"),
    (1, "", "def f(xs):\n    for x in xs:\n        if x:\n            «break¦continue»\n        go(x)"),
    (1, "", "async def g():\n    pass\nasync def f():\n    return «¦await »g()"),
    (6, "", "def f(xs):\n    return «abs(xs)¦xs»"),
    (2, "", "def f():\n    raise «TypeError¦ValueError»('no')"),
    (
        1,
        "OverflowError: too large",
        "def f(a):\n    try:\n        §return int(a)\n    except «ValueError¦(ValueError, OverflowError)»:\n        raise Bad()",
    ),
    (12, "", "def f(a, b):\n    if a «<¦<=» b:\n        go()\n    if a «<¦<=» b:\n        stop()"),
];

pub const SCRIPT: &[Row] = &[
    (
        10,
        "",
        "function f(key) {\n  const own = «¦!»key || (typeof key.a === 'function' && typeof key.b === 'function');\n  use(own);\n}",
    ),
    (
        8,
        "",
        "function f(n) {\n  if («n > 1) { a(); } else if (n > 5) { b(); }¦n > 5) { b(); } else if (n > 1) { a(); }»\n}",
    ),
    (4, "", "function f(a, b) {\n  return a «==¦===» b;\n}"),
    (1, "TypeError: Cannot read properties of undefined", "function f(a) {\n  return a«¦?».b;\n}"),
    (3, "", "function f(a) {\n  return a «||¦??» 10;\n}"),
    (
        3,
        "TypeError: Cannot read properties of undefined (reading 'name')",
        "function f(user) {\n  return user«.¦?.»name;\n}",
    ),
    (12, "", "function f(a, b, c) {\n  return «a && b || c¦(a && b) ?? c»;\n}"),
    (1, "", "async function g() {}\nasync function f() {\n  const a = «¦await »g();\n  return a;\n}"),
    (3, "", "function f(xs) {\n  for (const x «in¦of» xs) go(x);\n}"),
    (2, "", "function f(xs) {\n  for (let i = 0; i «<=¦<» xs.length; i++) go(xs[i]);\n}"),
    (3, "", "function f(xs) {\n  return xs.sort(«¦(a, b) => a - b»);\n}"),
    (2, "", "const f = (xs) => xs.map((x) => {\n  «¦return »x * 2;\n});"),
    (2, "", "const add = (a, b) => a «-¦+» b;"),
    (6, "", "function f(s) {\n  return s.replace(/a/«¦g», '');\n}"),
    (
        20,
        "TypeError: Cannot read properties of null",
        "function f(a, b) {\n  if (b) return 1\n«¦  if (!a) return 0\n»  §return a.n\n}",
    ),
    (
        3,
        "",
        "function f(k) {\n  switch (k) {\n    case 1:\n      §go();«¦\n      break;»\n    default:\n      stop();\n  }\n}",
    ),
    (3, "", "function f(id, name) {\n  return { id«¦, name» };\n}"),
];

pub const JAVA: &[Row] = &[
    (1, "", "class A {\n  boolean f(String a, String b) {\n    return «a == b¦a.equals(b)»;\n  }\n}"),
    (2, "", "class A {\n  double f(int a, int b) {\n    return «¦(double) »a / b;\n  }\n}"),
    (4, "", "class A {\n  long f(int a, int b) {\n    return «¦(long) »a * b;\n  }\n}"),
    (6, "", "class A {\n  long f(int n) {\n    «int¦long» sum = n;\n    return sum;\n  }\n}"),
    (1, "", "class A {\n  «static ¦»int seen;\n}"),
    (2, "", "class A {\n  int n;\n  A(int n) {\n    «¦this.»n = n;\n  }\n}"),
    (
        2,
        "NullPointerException: s",
        "class A {\n\tint f(String s) {\n«¦\t\tif (s == null) {\n\t\t\treturn 0;\n\t\t}\n»\t\t§return s.length();\n\t}\n}",
    ),
    (2, "", "class A {\n  int f(int a, int b) {\n    return Math.«min¦max»(a, b);\n  }\n}"),
    (1, "", "class A {\n  int width, height;\n  int getHeight() {\n    return «width¦height»;\n  }\n}"),
];

pub const TABLES: &[(&str, &[Row])] = &[("a.py", PYTHON), ("a.js", SCRIPT), ("a.ts", SCRIPT), ("A.java", JAVA)];

fn rank(name: &str, marked: &str, error: &str, visits: &[Visit], newline: &str) -> Result<usize, String> {
    let (broken, repaired, line) = split(marked);
    let broken = broken.replace('\n', newline);
    let repaired = repaired.replace('\n', newline);
    let candidates = propose(&parse(name, &broken), line, error, visits).candidates;
    let place = candidates.iter().position(|it| !it.silences && apply_edits(&broken, &it.edits).unwrap() == repaired);
    let first: Vec<&str> = candidates.iter().take(place.unwrap_or(8).min(8)).map(|it| it.title.as_str()).collect();
    place.map(|it| it + 1).ok_or_else(|| format!("not proposed; first are {first:?}"))
}

#[test]
fn each_kind_of_mistake_is_repaired() {
    let mut misses = Vec::new();
    for (name, &(worst, error, marked)) in
        TABLES.iter().flat_map(|(name, rows)| rows.iter().map(move |row| (name, row)))
    {
        for newline in ["\n", "\r\n"] {
            match rank(name, marked, error, &[], newline) {
                Ok(rank) if rank <= worst => {}
                miss => misses.push(format!("{name} {newline:?} {marked:?}: {miss:?}, wanted {worst}")),
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

fn visit(values: &[(&str, &str, &str, &str, &str)]) -> [Visit; 1] {
    let names = |list: &str| list.split_whitespace().map(str::to_owned).collect();
    let value = |&(name, text, type_name, fields, methods): &(&str, &str, &str, &str, &str)| Value {
        name: name.to_owned(),
        text: text.to_owned(),
        type_name: type_name.to_owned(),
        fields: names(fields),
        methods: names(methods),
    };
    [Visit { file: Default::default(), line: 1, values: values.iter().map(value).collect() }]
}

#[test]
fn recorded_values_supply_and_rank_names() {
    let rect = visit(&[("r", "<Rect>", "Rect", "width height name", "area")]);
    assert_eq!(rank("a.py", "def f(r):\n    return r.«width¦height»", "", &rect, "\n"), Ok(1));
    assert!(rank("a.py", "def f(r):\n    return r.«width¦height»", "", &[], "\n").is_err());

    let marked = "def f(a, b, c):\n    log(a, b, c)\n    return «a¦b»";
    let typed = |b, c| visit(&[("a", "1", "int", "", ""), ("b", "2", b, "", ""), ("c", "3", c, "", "")]);
    let [likely, unlikely] =
        [typed("int", "str"), typed("str", "int")].map(|visits| rank("a.py", marked, "", &visits, "\n").unwrap());
    assert!(likely == 1 && unlikely > 3, "{likely} {unlikely}");
}

#[test]
fn what_cannot_work_is_pruned() {
    let queue = visit(&[("q", "[]", "list", "", "append extend pop")]);
    let java = "class A {\n  int f(int a, int b, String s) {\n    return a;\n  }\n}\n";
    let arity = "def one(a):\n    pass\ndef two(a, b):\n    pass\ndef uno(a):\n    pass\nx = one(1)\n";
    for (name, text, line, visits, kept, pruned) in [
        ("a.py", "def f(q):\n    q.append(1)\n", 2, &queue[..], "`extend` instead", "`appendleft` instead"),
        ("a.py", arity, 7, &[], "`uno` instead", "`two` instead"),
        ("A.java", java, 3, &[], "`b` instead", "`s` instead"),
    ] {
        let proposals = propose(&parse(name, text), line, "", visits);
        let has = |words| proposals.candidates.iter().any(|it| it.title.contains(words));
        assert!(has(kept) && !has(pruned) && proposals.pruned > 0, "{text}");
    }
}

#[test]
fn deleting_and_swallowing_only_silence() {
    let source = parse("a.py", "def f(a):\n    check(a)\n    return a\n");
    let candidates = propose(&source, 2, "ValueError: bad", &[]).candidates;
    for (words, silences) in [("Delete", true), ("Catch", true), ("Use", false)] {
        assert_eq!(candidates.iter().find(|it| it.title.starts_with(words)).unwrap().silences, silences, "{words}");
    }
}

#[test]
fn no_literal_is_taken_from_a_test() {
    let subject = "function f() {\n  return ['a', 3];\n}\n";
    for (rest, borrowed) in [
        ("function g() {\n  return ['gold', 4711];\n}\n", true),
        ("const WANT = 'gold';\ntest('f', () => {\n  assert.deepEqual(f(), [WANT, 4711]);\n});\n", false),
    ] {
        let candidates =
            propose(&parse("a.js", &format!("{subject}{rest}")), 2, "AssertionError: 3 != 4711", &[]).candidates;
        let is_borrowed = |title: &str| ["4711", "gold", "WANT"].iter().any(|word| title.contains(word));
        assert_eq!(candidates.iter().any(|it| is_borrowed(&it.title)), borrowed, "{rest}");
    }
}
