//! The same questions, asked in every language.

use proptest::prelude::*;
use redgreen_core::RelPath;

use crate::language::Language;
use crate::tree::StatementKind::*;
use crate::tree::{Source, Statement};

const PYTHON: &str = r#"import math
RATE = 2

class Cart:
    @cached
    def total(self, tax,
              rounding=2):
        """Adds up.

        All of it."""
        net = 0
        for item in self.items:  # each
            if (item.price > RATE
                    and not item.free):
                net += item.price * sum(n for n in item.counts)
            elif tax:
                self.seen[item.id] = True
            else:
                self.log.append(item)
        try:
            inner = lambda x: x + net
        except (KeyError, ValueError) as error:
            raise Failed(error)
        return round(
            net,
        )
"#;

const SCRIPT: &str = r#"import { a as b } from "x";
export class Cart {
  total(tax, { deep = 1 }) {
    let net = 0;
    for (let i = 0; i < this.items.length; i++) {
      const { price } = this.items[i];
      if (price?.net > tax) return price;
      else if (tax) {
        net += price;
      } else {
        this.items.forEach((item) => {
          log(item, net);
        });
      }
    }
    do {
      net--;
    } while (net > 9);
  }
}
export const twice = (n) =>
  n * 2;
module.exports = { half: function (n) { return n / 2; } };
"#;

const JAVA: &str = r#"package shop;
class Cart {
    private int rate = 2;
    @Override
    public int total(int tax, String... rest) {
        int net = 0;
        for (Item item : this.items) {
            if (item.price().net > rate) {
                net += Math.max(item.cost, tax);
            }
        }
        try {
            log.lines.add(net);
        } catch (IllegalStateException error) {
            throw new Failed(error);
        }
        return net;
    }
    static int none(int n) { return n; }
}
"#;

fn parse(name: &str, text: &str) -> Source {
    Source::parse(RelPath::new(name).unwrap(), text.into()).unwrap()
}

/// Every spelling of a sample: each kind of line end, and each grammar that should read it.
fn variants(text: &str) -> Vec<Source> {
    let names: &[&str] = match text {
        PYTHON => &["a.py"],
        JAVA => &["A.java"],
        _ => &["a.js", "a.ts", "a.tsx"],
    };
    names.iter().flat_map(|name| ["\n", "\r\n", "\r"].map(|end| parse(name, &text.replace('\n', end)))).collect()
}

#[track_caller]
fn check(ask: fn(&Source, u32) -> Vec<String>, rows: &[(&str, u32, &str)]) {
    for &(text, line, want) in rows {
        for source in variants(text) {
            assert_eq!(ask(&source, line).join(" "), want, "{source:?}:{line}");
        }
    }
}

#[test]
fn a_line_belongs_to_its_statement() {
    let python = [(1, 1, Import), (2, 2, Assignment), (4, 4, Signature), (5, 5, Signature), (6, 7, Signature)];
    let python_body = [(11, 11, Assignment), (12, 12, Loop), (13, 14, Condition), (15, 15, Assignment)];
    let python_rest = [(16, 16, Condition), (17, 17, Assignment), (19, 19, Call), (21, 21, Assignment)];
    let python_end = [(22, 22, Other), (23, 23, Raise), (24, 26, Return)];
    let script = [(1, 1, Import), (2, 2, Signature), (3, 3, Signature), (4, 4, Assignment), (5, 5, Loop)];
    let script_body = [(6, 6, Assignment), (7, 7, Condition), (8, 8, Condition), (9, 9, Assignment), (11, 11, Call)];
    let script_end = [(12, 12, Call), (17, 17, Assignment), (18, 18, Loop), (21, 22, Assignment), (23, 23, Assignment)];
    let java = [(1, 1, Import), (2, 2, Signature), (3, 3, Assignment), (4, 5, Signature), (6, 6, Assignment)];
    let java_body = [(7, 7, Loop), (8, 8, Condition), (9, 9, Assignment), (13, 13, Call), (14, 14, Other)];
    let java_end = [(15, 15, Raise), (17, 17, Return), (19, 19, Signature)];
    for (text, rows) in [
        (PYTHON, [&python[..], &python_body, &python_rest, &python_end].concat()),
        (SCRIPT, [&script[..], &script_body, &script_end].concat()),
        (JAVA, [&java[..], &java_body, &java_end].concat()),
    ] {
        for source in variants(text) {
            assert_eq!(source.syntax_error(), None);
            for line in 0..40 {
                let row = rows.iter().find(|row| (row.0..=row.1).contains(&line));
                let want = row.map(|&(first, last, kind)| Statement { lines: first..=last, kind });
                assert_eq!(source.statement_at(line), want, "{source:?}:{line}");
            }
        }
    }
}

#[test]
fn a_line_belongs_to_its_named_function() {
    let ask = |source: &Source, line| {
        Vec::from_iter(source.function_at(line).map(|it| format!("{} {:?} {:?}", it.name, it.lines, it.body_lines)))
    };
    check(
        ask,
        &[
            (PYTHON, 2, ""),
            (PYTHON, 5, "Cart.total 5..=26 8..=26"),
            (PYTHON, 21, "Cart.total.inner 21..=21 21..=21"),
            (SCRIPT, 12, "Cart.total 3..=19 3..=19"),
            (SCRIPT, 22, "twice 21..=22 22..=22"),
            (SCRIPT, 23, "half 23..=23 23..=23"),
            (JAVA, 3, ""),
            (JAVA, 9, "Cart.total 4..=18 5..=18"),
        ],
    );
}

#[test]
fn a_statement_reads_paths() {
    check(
        Source::watch_names,
        &[
            (PYTHON, 1, ""),
            (PYTHON, 14, "item.price RATE item.free"),
            (PYTHON, 15, "net item.price item.counts"),
            (PYTHON, 17, "self.seen item.id"),
            (PYTHON, 19, "self.log item"),
            (SCRIPT, 5, "i this.items.length"),
            (SCRIPT, 7, "price.net tax price"),
            (SCRIPT, 22, "n"),
            (JAVA, 8, "item rate"),
            (JAVA, 9, "net item.cost tax"),
        ],
    );
    check(Source::object_names, &[(SCRIPT, 5, "this.items this"), (JAVA, 13, "log.lines log")]);
}

#[test]
fn a_scope_holds_what_is_declared_before() {
    check(
        Source::scope_names,
        &[
            (PYTHON, 11, "self tax rounding"),
            (PYTHON, 23, "self tax rounding net item inner error"),
            (SCRIPT, 12, "this tax deep net i price item"),
            (SCRIPT, 17, "this tax deep net"),
            (SCRIPT, 22, "n"),
            (JAVA, 9, "this tax rest net item"),
            (JAVA, 15, "this tax rest net error"),
            (JAVA, 19, "n"),
        ],
    );
}

#[test]
fn a_statement_writes_and_calls() {
    check(
        Source::names_written,
        &[
            (PYTHON, 12, "item"),
            (PYTHON, 17, "self.seen"),
            (PYTHON, 19, "self.log"),
            (SCRIPT, 6, "price"),
            (SCRIPT, 17, "net"),
            (JAVA, 6, "net"),
            (JAVA, 13, "log.lines"),
        ],
    );
    check(Source::callees, &[(PYTHON, 19, "append"), (SCRIPT, 11, "forEach"), (JAVA, 9, "max"), (JAVA, 15, "Failed")]);
}

#[test]
fn a_table_names_only_kinds_of_its_grammar() {
    for language in Language::all() {
        let sharing = || Language::all().iter().filter(|other| std::ptr::eq(other.grammar, language.grammar));
        for name in language.grammar.kinds.iter().flat_map(|row| row.1.split(' ')) {
            assert!(sharing().any(|other| (other.parser)().id_for_node_kind(name, true) != 0), "{language:?} {name}");
        }
    }
}

#[test]
fn a_syntax_error_has_a_line() {
    assert_eq!(parse("a.py", "a = 1\nb = = 2\n").syntax_error(), Some(2));
    assert_eq!(parse("A.java", "class A {\n int a = 1\n}\n").syntax_error(), Some(2));
    assert!(Source::parse(RelPath::new("a.txt").unwrap(), "".into()).is_none());
}

fn ask_everything(source: &Source, line: u32) {
    if let Some(statement) = source.statement_at(line) {
        assert!(statement.lines.contains(&line));
    }
    assert!(source.function_at(line).is_none_or(|function| function.lines.contains(&line)));
    for ask in [Source::watch_names, Source::scope_names, Source::names_written, Source::callees] {
        assert!(ask(source, line).len() <= source.text().as_str().len());
    }
}

#[test]
fn absurd_nesting_is_survived() {
    let stairs: String = (0..700).map(|depth| format!("{}if f'{{a}}':\n", " ".repeat(depth))).collect();
    let chain = format!("x = a{};", ".b()".repeat(5000));
    for text in [format!("x = {}1{}", "(".repeat(20_000), ")".repeat(20_000)), "{[".repeat(2000), chain, stairs] {
        for name in ["a.py", "a.js", "A.java"] {
            ask_everything(&parse(name, &text), 1);
        }
    }
}

proptest! {
    #![proptest_config(redgreen_fuzz::seeded(64))]

    #[test]
    fn half_typed_code_is_normal(from in 0..500usize, length in 0..80usize, typed in "[({\"'.\u{e9}\n]{0,3}") {
        for (name, text) in [("a.py", PYTHON), ("a.tsx", SCRIPT), ("A.java", JAVA)] {
            let from = from.min(text.len());
            let source = parse(name, &format!("{}{typed}{}", &text[..from], &text[(from + length).min(text.len())..]));
            for line in 0..30 {
                ask_everything(&source, line);
            }
        }
    }
}
