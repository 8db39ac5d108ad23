//! What holds for every candidate, whatever the code.

use std::collections::HashSet;
use std::sync::Arc;

use proptest::prelude::*;
use redgreen_core::apply_edits;
use redgreen_syntax::Source;

use super::reach::{TABLES, split};
use super::{parse, propose};

const ERRORS: &[&str] = &[
    "",
    "TypeError: 'NoneType' of undefined",
    "NullPointerException: a",
    "IndexError: IndexOutOfBounds",
    "KeyError: 'a'",
    "Failed: DID NOT RAISE, nothing was thrown, Missing expected exception",
];

/// Code whose precedence, layout and literals are easy to get wrong.
const AWKWARD: &[(&str, &str)] = &[
    (
        "a.py",
        "async def f(a, b=2, *rest, key=None, **more):\n    # why\n    x, y = (a +\n            b), -a ** 2\n    \
         if not a in b or 0 < x <= y: return(x)\n    elif(a)and b: y = f'{a!r:>{b}} \u{e9}' 'z'\n    \
         z = [v for v in rest if v] if a else {'k': a, **more}  # note\n    \
         while (n := a-b) > 0x1F:\n        del z[1:n], a.b\n    with open(a) as h:\n        \
         yield sum(v for v in h), lambda q=1: q\n    return await g(\n        a,\n        key=r'\\d+[^\\]]{2}',\n    )",
    ),
    (
        "a.tsx",
        "export async function f(a: number, { b = 2 }: P, ...rest: string[]): Promise<number> {\n  \
         let x = a ?? (b || 1), y = -a-b, z = (a as any).c!;\n  if (!(a > b)) x++; else if (y) return(x)\n  \
         const g = (v) => ({ v, k: `\u{e9}${v * 2}` });\n  for (const k in z) z[k] = new Map(rest.map((v) => [v, 1]));\n  \
         do { y **= 2 } while (typeof y === 'number' && /^[a/]\\d+$/i.test(z));\n  \
         return <a href={z.url}>{x ? <b /> : y}</a>;\n}",
    ),
    (
        "A.java",
        "class A<T> {\n  static final long N = 1_000L;\n  int[] xs = {1, 2};\n  A(int a) {\n    this(a, 'c');\n  }\n  \
         double f(int a, String s, java.util.List<T> all)\n  {\n    if (a > 0) a--; else return -a-1;\n    \
         for (int i = 0, j = a; i < j; i += 2) xs[i] = (int) (a / 2.5f) << 1;\n    \
         try { all.forEach(v -> s.equals(v)); } catch (RuntimeException e) { throw e; }\n    \
         switch (a) {\n      case 1:\n        a = s instanceof String ? s.split(\"\\\\s+\").length : 0;\n    }\n    \
         return a;\n  }\n}",
    ),
];

fn samples() -> Vec<(&'static str, String)> {
    let rows = TABLES.iter().flat_map(|(name, rows)| rows.iter().map(|row| (*name, split(row.2).0)));
    rows.collect()
}

fn check(source: &Arc<Source>, line: u32, error: &str) {
    let text = source.text().as_str();
    let mut results = HashSet::new();
    let candidates = propose(source, line, error, &[]).candidates;
    assert!(candidates.is_sorted_by(|a, b| a.likelihood >= b.likelihood));
    assert!(candidates.iter().map(|it| it.likelihood).sum::<f64>() < 1.0);
    let experiments = crate::experiments(source, line).into_iter().map(|it| (it.text, it.edits));
    let throw = source
        .function_node_at(line)
        .and_then(|(_, node)| crate::throwing_edit(node))
        .map(|edit| ("throwing".to_owned(), vec![edit]));
    for candidate in &candidates {
        let result = apply_edits(text, &candidate.edits).unwrap();
        assert!(result != text && results.insert(result) && candidate.likelihood > 0.0, "{candidate:?}");
    }
    let mut broken = Vec::new();
    for (title, edits) in candidates.into_iter().map(|it| (it.title, it.edits)).chain(experiments).chain(throw) {
        let result = apply_edits(text, &edits).unwrap();
        let parsed = source.language().parse(&result).unwrap();
        broken.extend(parsed.syntax_error().map(|line| format!("{title}: {}", parsed.text().line(line))));
        assert!(
            !text.contains('\r') || result.matches('\n').count() == result.matches("\r\n").count(),
            "{title}: {result:?}"
        );
        assert!(!text.contains("\n\t") || text.contains("\n ") || !result.contains("\n "), "{title}: {result:?}");
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn restyle(text: &str, crlf: bool, tabs: bool) -> String {
    let step = if text.contains("\n  ") && text.contains('{') && !text.contains("def ") { "  " } else { "    " };
    let text = if tabs { text.replace(step, "\t") } else { text.to_owned() };
    if crlf { text.replace('\n', "\r\n") } else { text }
}

#[test]
fn every_candidate_for_awkward_code_parses() {
    for (name, text) in AWKWARD {
        for (plain, error) in [(true, ERRORS[0]), (false, ERRORS[1])] {
            let source = parse(name, &restyle(text, !plain, !plain));
            for line in 1..=source.text().line_count() {
                check(&source, line, error);
            }
        }
    }
}

proptest! {
    #![proptest_config(redgreen_fuzz::seeded(120))]

    #[test]
    fn every_candidate_parses_and_keeps_the_layout(
        (name, text) in prop::sample::select(samples()),
        line in 1..5u32,
        error in prop::sample::select(ERRORS),
        (crlf, tabs, last_line_end) in any::<(bool, bool, bool)>(),
    ) {
        let text = restyle(if last_line_end { &text } else { text.trim_end() }, crlf, tabs);
        check(&parse(name, &text), line, error);
    }

    #[test]
    fn half_typed_code_gets_edits_that_apply(
        (name, text) in prop::sample::select(AWKWARD),
        from in 0..400usize,
        length in 0..40usize,
        typed in "[({\"'.\u{e9}\n]{0,3}",
        line in 1..12u32,
    ) {
        let text: String = text.chars().take(from).chain(typed.chars()).chain(text.chars().skip(from + length)).collect();
        let source = Arc::new(Source::parse(redgreen_core::RelPath::new(name).unwrap(), text.as_str().into()).unwrap());
        for candidate in propose(&source, line, ERRORS[1], &[]).candidates {
            prop_assert!(apply_edits(&text, &candidate.edits).is_some());
        }
    }
}
