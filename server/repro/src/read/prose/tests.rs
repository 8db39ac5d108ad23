//! Sentences and comments, with what they say: `+` is expected, `-` is actual and `?` is either.

use super::*;

fn show(said: &[Said]) -> String {
    let one = |said: &Said| {
        let what = match &said.what {
            What::Value(text) => text.clone(),
            What::Words(text) => format!("words({text})"),
            What::Error(thrown) => format!("!{}", thrown.name().unwrap_or_default()),
            What::Contains(text) => format!("has({text})"),
            What::Lacks(text) => format!("lacks({text})"),
            other => return format!("{other:?}"),
        };
        let sign = ["+", "-", "?"][said.stance as usize];
        format!("{}{sign}{what}", said.subject.as_deref().unwrap_or_default())
    };
    said.iter().map(one).collect::<Vec<_>>().join(" ")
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
        let said: Vec<Said> = sentences(text, Stance::Unknown).into_iter().flat_map(|it| it.said).collect();
        assert_eq!(show(&said), want, "{text}");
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
