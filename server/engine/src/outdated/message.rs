//! Updates the words, or the type, that a test expects of an error.
//!
//! Invariant: no crash becomes expected. A new message is taken whole, and only if the project's code has written it, and
//! a new type only if the user's change raises it.

use std::sync::Arc;

use lazy_regex::{Lazy, Regex, lazy_regex, regex};
use redgreen_core::{Edit, Failure, Patch};
use redgreen_syntax::{Kind, Node, Source};

use super::strings::{Style, text_of};
use crate::locate::words;

/// How pytest, unittest, Django, Jest and Node.js tell the message that did not match. The group is a string literal.
static QUOTED: Lazy<Regex> = lazy_regex!(
    r#"(?m)(?:^\s*(?:Input|Actual message|Received message):\s+|not found in |to include .* but got )(['"].*['"])\.?$"#
);
static UNQUOTED: Lazy<Regex> = lazy_regex!(r#"(?s)" does not match "(.*)"$"#);
/// A literal with less text of its own could stand in any message.
const MIN_OWN_TEXT: usize = 8;

/// Whether a statement expects an error.
pub(super) fn expects_error(statement: Node) -> bool {
    statement.own().filter_map(Node::callee_name).any(is_about_errors)
}

fn is_about_errors(name: Node) -> bool {
    words(name.text()).iter().any(|word| ["raise", "throw", "reject", "rejected", "warn"].contains(&&**word))
}

/// Tells the errors that the project raises on purpose.
pub(super) struct OwnErrors<'a> {
    pub sources: Vec<Arc<Source>>,
    pub change: &'a Patch,
}

impl OwnErrors<'_> {
    /// Whether the change has added a statement that raises this type, and the test's error comes from there.
    fn raises(&self, name: &str, failed: &Failure) -> bool {
        self.sources.iter().any(|source| {
            let Some(change) = self.change.get(source.path()) else { return false };
            let before = change.text_before();
            let is_new = |raise: &Node| raise.is(Kind::Raise) && !before.as_str().contains(raise.text());
            source.root().walk().filter(is_new).any(|raise| {
                // A matcher that has caught the error tells only its type.
                let is_thrown_here = failed
                    .frames
                    .last()
                    .is_some_and(|it| it.file == *source.path() && raise.lines().contains(&it.line));
                raise.tokens().any(|token| token == name) && (is_thrown_here || failed.actual.is_some())
            })
        })
    }
}

pub(super) fn rewrite(statement: Node, failed: &Failure, own: &OwnErrors) -> Option<Edit> {
    rewrite_type(statement, failed, own).or_else(|| rewrite_message(statement, failed, own))
}

fn rewrite_type(statement: Node, failed: &Failure, own: &OwnErrors) -> Option<Edit> {
    /// To expect one of these is to expect any error.
    const ANY: [&str; 5] = ["Error", "Exception", "BaseException", "RuntimeException", "Throwable"];
    let whole = failed.actual.as_deref().and_then(|actual| actual.strip_prefix("class ")).unwrap_or(&failed.kind);
    let new = whole.rsplit('.').next().filter(|name| !ANY.contains(name) && own.raises(name, failed))?;
    let is_type =
        |node: &Node| node.is_leaf() && (node.text().ends_with("Error") || node.text().ends_with("Exception"));
    let matchers = statement.own().filter(|node| node.callee_name().is_some_and(is_about_errors));
    let old = matchers.filter_map(|call| call.arguments().first()?.walk().find(is_type)).next()?;
    (old.text() != new).then(|| Edit::new(old.range(), new))
}

fn rewrite_message(statement: Node, failed: &Failure, own: &OwnErrors) -> Option<Edit> {
    let is_own = |message: &String| own.sources.iter().any(|source| is_written_in(source, message));
    let message = new_message(statement.source(), failed).filter(is_own)?;
    let old = statement.own().find(|node| matches!(node.kind(), Kind::String | Kind::Regex) && is_expected(*node))?;
    let callee = old.ancestors().find_map(Node::callee_name)?;
    let is_keyword = old.parent().is_some_and(|up| up.is(Kind::Keyword) && up.text().starts_with("match"));
    let is_pattern = is_keyword || callee.text() == "compile" || callee.text().to_lowercase().contains("regex");
    let pattern = |old: &str| {
        let escaped = regex!(r"[\\^$*+?()\[\]{}|]").replace_all(&message, r"\$0").replace('\n', r"\n");
        format!("{}{escaped}{}", if old.starts_with('^') { "^" } else { "" }, if old.ends_with('$') { "$" } else { "" })
    };
    if old.is(Kind::Regex) {
        let body = old.child_of_kind(Kind::Characters)?;
        return Some(Edit::new(body.range(), pattern(body.text()).replace('/', r"\/")));
    }
    let text = if is_pattern { pattern(&text_of(old)?) } else { message.clone() };
    Some(Edit::new(old.range(), Style::of(old)?.write(&text)))
}

/// Whether a literal is given to the matcher, and not to the code under test.
fn is_expected(literal: Node) -> bool {
    let mut above = literal.ancestors().take_while(|up| !up.is_statement());
    let Some(callee) = above.find(|up| up.is(Kind::Function) || up.callee_name().is_some()).and_then(Node::callee_name)
    else {
        return false;
    };
    let is_other_field = literal.parent().is_some_and(|up| up.is(Kind::Pair) && !up.text().contains("message"));
    let makes_error = callee.text().ends_with("Error") || ["escape", "compile"].contains(&callee.text());
    !is_other_field && (makes_error || is_about_errors(callee))
}

fn new_message(source: &Source, failed: &Failure) -> Option<String> {
    let read = |literal: &str| {
        let parsed = source.language().parse(&format!("x = {literal};"))?;
        text_of(parsed.root().walk().find(|node| node.is(Kind::String) && node.text() == literal)?)
    };
    let message = if let Some(found) = QUOTED.captures(&failed.message).filter(|it| !it[1].contains('…')) {
        read(&found[1])?
    } else if let Some(found) = UNQUOTED.captures(&failed.message) {
        found[1].to_owned()
    } else {
        let actual = failed.actual.as_deref()?;
        read(actual).unwrap_or_else(|| actual.lines().next().unwrap_or_default().trim_matches(['[', ']']).to_owned())
    };
    // JavaScript prints an error with its type in front.
    Some(regex!(r"^\w*Error: ").replace(&message, "").into_owned())
}

/// Whether a string in this file, with values filled in, gives a part of the message.
fn is_written_in(source: &Source, message: &str) -> bool {
    source.root().walk().filter(|node| node.is(Kind::String)).any(|string| {
        let texts = string.parts().filter(|part| part.is(Kind::Characters)).map(Node::text);
        let parts: Vec<&str> = texts.flat_map(|text| regex!(r"%[\w.()]*?[a-z]|\{[^}]*\}|\\.").split(text)).collect();
        let length: usize = parts.iter().map(|part| part.len()).sum();
        length >= MIN_OWN_TEXT.min(message.len()).max(1) && parts.iter().all(|part| message.contains(part))
    })
}
