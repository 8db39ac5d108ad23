//! Reads from an error which name of a package has taken the place of another.
//!
//! Invariant: the message is data. Only a plain name is taken from it.

use lazy_regex::regex;
use redgreen_core::TestResult;
use redgreen_core::words::occurrences;
use redgreen_syntax::{Kind, Role};

use super::modules::module_of;
use super::uses::{Home, Symbol};
use crate::project::tree::Tree;

/// The old name, which the failing line looks up on a module, and the new one.
pub(super) fn named_by(tree: &Tree, test: &TestResult) -> Option<(Symbol, String)> {
    let error = test.error.as_ref()?;
    let advice = regex!(r#"(?i)\b(?:use|renamed to|replaced (?:by|with)|did you mean:?) [`'"]?(?:[\w.]+\.)?(\w+)"#);
    let advice = advice.captures(&error.message)?;
    let before = &error.message[..advice.get(0)?.start()];
    for frame in error.frames.iter().rev() {
        let source = tree.source(&frame.file)?;
        for member in source.statement_node(frame.line)?.own().filter(|node| node.is(Kind::Member)) {
            let name = member.last_name()?.text();
            if occurrences(name, before) > 0
                && let Some(package) = member.child(Role::Object).and_then(module_of)
            {
                return Some((Symbol { name: name.to_owned(), home: Home::Package(package) }, advice[1].to_owned()));
            }
        }
    }
    None
}
