//! Compares a value in a test with one that a runner has printed, and rewrites only the parts that differ.
//!
//! Invariant: what a run has printed goes into a test only as a plain value, never as code.

use lazy_regex::regex_is_match;
use redgreen_syntax::{Keys, Kind, Node, Role};
use similar::{Algorithm, DiffOp};

use super::strings::{Style, text_of};

/// The same text for the same value, however it is written. `None` for what is no value.
pub(super) fn canonical(node: Node) -> Option<String> {
    let node = node.bare();
    if let Some(text) = text_of(node) {
        return Some(format!("{text:?}"));
    }
    let items = || parts(node).into_iter().map(canonical).collect::<Option<Vec<String>>>();
    Some(match node.kind() {
        Kind::Number => {
            let digits = node.text().replace('_', "");
            let plain = digits.trim_end_matches(['L', 'l', 'f', 'F', 'd', 'D']).trim_end_matches(".0");
            match digits.strip_prefix("0x").and_then(|hex| i128::from_str_radix(hex, 16).ok()) {
                Some(number) => number.to_string(),
                None => plain.to_owned(),
            }
        }
        Kind::Unary if node.op() == "-" => format!("-{}", canonical(node.parts().last()?)?),
        Kind::Boolean | Kind::Null => node.text().to_owned(),
        Kind::Property => format!("{:?}", node.text()),
        Kind::Pair | Kind::Keyword => items()?.join(":"),
        Kind::List => format!("[{}]", items()?.join(",")),
        Kind::Tuple => format!("({})", items()?.join(",")),
        Kind::Dict | Kind::Set => {
            let mut items = items()?;
            items.sort();
            format!("{{{}}}", items.join(","))
        }
        // An object that prints as its constructor is called.
        Kind::Call if node.callee_name()?.text().starts_with(char::is_uppercase) => {
            format!("{}({})", node.callee_name()?.text(), items()?.join(","))
        }
        _ => return None,
    })
}

fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    if node.is(Kind::Call) { node.arguments() } else { node.parts().collect() }
}

/// The text of `old` once it has the value `new`.
pub(super) fn rewritten(old: Node, new: Node) -> Option<String> {
    let new = new.bare();
    if old.is(Kind::Paren) {
        let inner = old.first_part()?;
        return Some(spliced(old, inner, inner, &rewritten(inner, new)?));
    }
    if canonical(old) == Some(canonical(new)?) {
        return Some(old.text().to_owned());
    }
    if let (Some(style), Some(text)) = (Style::of(old), text_of(new))
        && style.is_bytes() == Style::of(new)?.is_bytes()
    {
        return Some(style.write(&text));
    }
    let callee = |node: Node<'_>| node.callee_name().map(|name| name.text().to_owned());
    let is_alike = old.kind() == new.kind() && callee(old) == callee(new);
    match old.kind() {
        Kind::Number if is_alike && !old.text().starts_with("0x") => {
            let suffix = old.text().trim_start_matches(|letter: char| !"LlfFdD".contains(letter));
            Some(format!("{}{suffix}", new.text()))
        }
        Kind::Pair | Kind::Keyword if is_alike && key(old) == key(new) => {
            let value = old.parts().last()?;
            Some(spliced(old, value, value, &rewritten(value, new.parts().last()?)?))
        }
        kind if is_alike
            && (kind.is_collection() || kind == Kind::Call)
            && !parts(old).is_empty()
            && !parts(new).is_empty() =>
        {
            collection(old, new)
        }
        _ => written(new, old),
    }
}

/// The text of `node`, with `text` in place of its parts from `first` to `last`.
fn spliced(node: Node, first: Node, last: Node, text: &str) -> String {
    let whole = node.source().text().as_str();
    format!("{}{text}{}", &whole[node.start()..first.start()], &whole[last.end()..node.end()])
}

/// What tells an item from the others of its collection.
fn key(item: Node) -> Option<String> {
    canonical(item.child(Role::Key).unwrap_or(item))
}

fn collection(old: Node, new: Node) -> Option<String> {
    let (olds, news) = (parts(old), parts(new));
    let keys = |items: &[Node]| items.iter().map(|item| key(*item)).collect::<Option<Vec<String>>>();
    let (old_keys, new_keys) = (keys(&olds)?, keys(&news)?);
    // Each new item, with the old one whose place it takes.
    let mut items: Vec<(Option<usize>, Node)> = Vec::new();
    if matches!(old.kind(), Kind::Dict | Kind::Set) {
        let kept = old_keys.iter().enumerate();
        items.extend(kept.filter_map(|(at, key)| Some((Some(at), news[new_keys.iter().position(|it| it == key)?]))));
        for at in (0..news.len()).filter(|&at| !old_keys.contains(&new_keys[at])) {
            let follows = items.iter().position(|(_, item)| at > 0 && *item == news[at - 1]);
            items.insert(follows.map_or(0, |before| before + 1), (None, news[at]));
        }
    } else {
        for op in similar::capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            let mut replaced = op.old_range();
            if !matches!(op, DiffOp::Delete { .. }) {
                items.extend(news[op.new_range()].iter().map(|item| (replaced.next(), *item)));
            }
        }
    }

    let source = old.source();
    let gap_after = |at: usize| olds.get(at + 1).map(|next| &source.text().as_str()[olds[at].end()..next.start()]);
    let first = olds[0];
    let on_own_line = format!(",{}{}", source.text().newline(), source.indent(first.line()));
    let usual_gap = if first.line() > old.line() && olds.get(1).is_none_or(|it| it.line() > first.line()) {
        &on_own_line
    } else {
        ", "
    };
    let mut text = String::new();
    for (place, &(was, item)) in items.iter().enumerate() {
        text += &match was {
            Some(was) => rewritten(olds[was], item)?,
            None => written(item, old)?,
        };
        if place + 1 < items.len() {
            text += was.and_then(gap_after).unwrap_or(usual_gap);
        }
    }
    let last = *olds.last()?;
    if old.is(Kind::Tuple) && items.len() == 1 && !source.text().as_str()[last.end()..old.end()].contains(',') {
        text.push(',');
    }
    Some(spliced(old, first, last, &text))
}

/// A value in the style of the code `near` it.
fn written(value: Node, near: Node) -> Option<String> {
    let has_bare_keys = near.source().language().rules.keys == Keys::Names;
    let items = || Some(value.parts().map(|item| written(item, near)).collect::<Option<Vec<String>>>()?.join(", "));
    if let Some(text) = text_of(value).or(value.is(Kind::Property).then(|| value.text().to_owned())) {
        let is_bare = has_bare_keys && value.role() == Role::Key && regex_is_match!(r"^[A-Za-z_$][\w$]*$", &text);
        let style = Style::of(value).filter(|style| style.is_bytes()).unwrap_or(Style::near(near));
        return Some(if is_bare { text } else { style.write(&text) });
    }
    Some(match value.kind() {
        Kind::Number | Kind::Unary | Kind::Boolean | Kind::Null => canonical(value).map(|_| value.text().to_owned())?,
        Kind::Pair => format!("{}: {}", written(value.first_part()?, near)?, written(value.parts().last()?, near)?),
        Kind::List => format!("[{}]", items()?),
        Kind::Tuple if value.parts().count() == 1 => format!("({},)", items()?),
        Kind::Tuple => format!("({})", items()?),
        Kind::Dict if has_bare_keys && value.first_part().is_some() => format!("{{ {} }}", items()?),
        Kind::Dict | Kind::Set => format!("{{{}}}", items()?),
        _ => return None,
    })
}
