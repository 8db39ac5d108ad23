//! Sentences and comments, with what they say: `+` is expected, `-` is actual and `?` is either.

use super::*;

fn show(claims: &[ProseClaim]) -> String {
    let one = |claims: &ProseClaim| {
        let what = match &claims.what {
            Claimed::Value(text) => text.clone(),
            Claimed::Words(text) => format!("words({text})"),
            Claimed::Error(thrown) => format!("!{}", thrown.name().unwrap_or_default()),
            Claimed::Contains(text) => format!("has({text})"),
            Claimed::Lacks(text) => format!("lacks({text})"),
            other => return format!("{other:?}"),
        };
        let sign = ["+", "-", "?"][claims.side as usize];
        format!("{}{sign}{what}", claims.subject.as_deref().unwrap_or_default())
    };
    claims.iter().map(one).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_sentence_says_which_result_is_wanted() {
    for (text, want) in [
        ("`total([1, 2])` returns `4` instead of `3`.", "total([1, 2])-4 total([1, 2])+3"),
        ("total([1, 2]) gives 4, not 3", "total([1, 2])-4 total([1, 2])+3"),
        ("I'd expect `f('a')` to return \"b\" but I get None.", "f('a')+\"b\" f('a')-None"),
        ("With `strict=True` and `5` it should be `[]` rather than `[0]`.", "+[] -[0]"),
        ("It should return an empty list.", "+[]"),
        ("It shouldn't raise a `KeyError`.", "-!KeyError"),
        ("It doesn't raise `ValueError`.", "+!ValueError"),
        ("No error is raised.", ""),
        ("This should throw.", "+!"),
        ("I expect this error to go away.", ""),
        ("In 1.4 this returned `7`.", "?7"),
        ("I get `6`, whereas the browser gives `7`.", "-6 ?7"),
        ("`7` is expected here.", "+7"),
        ("The header should not contain `Secure`.", "+lacks(Secure)"),
        ("`f(1) -> 2`", "f(1)-2"),
        ("`f(1)` works fine, but `f(0)` hangs.", "Fine Fine f(0)-!Timeout"),
    ] {
        let claims: Vec<ProseClaim> = sentences(text, Unknown).into_iter().flat_map(|it| it.claims).collect();
        assert_eq!(show(&claims), want, "{text}");
    }
}

#[test]
fn a_comment_carries_values_without_backticks() {
    for (text, want) in [
        ("3", "?3"),
        ("=> (1, 'a')", "?(1, 'a')"),
        ("4 (should be 3)", "-4 +3"),
        ("expected: {'a': [1]}, got: {}", "+{'a': [1]} -{}"),
        ("'a--b'  <-- wrong", "-'a--b' Wrong Wrong"),
        ("prints 1.2.0-rc.1, expected 1.2.0", "-1.2.0-rc.1 +1.2.0"),
        ("hello world, expected Hello World", "-words(hello world) +words(Hello World)"),
        ("TypeError: x is not a function, expected 0", "-!TypeError +0"),
        ("True, ok", "?True Fine"),
        ("Decimal('1.0')", "?Decimal('1.0')"),
    ] {
        assert_eq!(show(&comment(text)), want, "{text}");
    }
}
