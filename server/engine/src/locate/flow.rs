//! Follows a value back from a failing assertion, past the code that only hands it on.

use std::collections::BTreeSet;

use redgreen_core::TestResult;
use redgreen_syntax::{Kind, Node, Role};

use super::find::names_read;
use super::site::Site;

/// How many getters and wrappers in a row are looked through.
const MAX_DEPTH: usize = 4;

/// Whether a statement is all that its function does, and only hands on a field, a parameter or another call's result.
pub(super) fn only_hands_on(site: &Site) -> bool {
    let Some(statement) = site.source.statement_node(site.line()) else { return false };
    let Some(body) = statement.parent().filter(|up| up.is(Kind::Block) && up.is_in(Kind::Function)) else {
        return false;
    };
    let is_plain = |node: Node| {
        node.is_path()
            || node.is(Kind::Spread)
            || (node.is(Kind::Keyword) && node.parts().last().is_some_and(Node::is_path))
    };
    let Some(mut value) =
        statement.first_part().filter(|_| body.parts().filter(|it| !it.is_docstring()).nth(1).is_none())
    else {
        return false;
    };
    if value.is(Kind::Assign) && value.op() == "=" {
        value = value.child(Role::Right).unwrap_or(value);
    }
    let passes_on = value.is(Kind::Call)
        && value.child(Role::Callee).is_some_and(Node::is_path)
        && value.arguments().into_iter().all(is_plain);
    matches!(statement.kind(), Kind::Return | Kind::ExpressionStatement) && (value.is_path() || passes_on)
}

/// Adds to the names that an assertion uses those that its getters and wrappers lead to. Returns the added ones.
pub(super) fn follow(sites: &[Site], called: &mut BTreeSet<String>) -> BTreeSet<String> {
    let known = called.clone();
    let mut open: Vec<&Site> = sites.iter().filter(|site| site.ran && only_hands_on(site)).collect();
    for _ in 0..MAX_DEPTH {
        let reached: Vec<&Site> =
            open.extract_if(.., |site| own_name(site).is_some_and(|name| called.contains(name))).collect();
        for site in reached {
            called.extend(
                names_read(&site.source, site.line())
                    .into_iter()
                    .filter(|name| name != site.source.language().rules.receiver),
            );
        }
    }
    called.difference(&known).cloned().collect()
}

/// Whether a statement stores one of these fields.
pub(super) fn stores_any(site: &Site, fields: &BTreeSet<String>) -> bool {
    let written = site.source.names_written(site.line());
    written.iter().any(|path| path.rsplit_once('.').is_some_and(|(_, field)| fields.contains(field)))
}

fn own_name(site: &Site) -> Option<&str> {
    site.function.as_ref()?.name.rsplit('.').next()
}

/// For each statement, whether it ran only after the test's error was raised: in a handler that has let the error
/// through, or in a function that only such statements call.
pub(super) fn after_the_error(sites: &[Site], test: &TestResult) -> Vec<bool> {
    let mut is_after: Vec<bool> = sites.iter().map(|site| site.ran && handles_the_error(site, test)).collect();
    for _ in 0..MAX_DEPTH {
        if !is_after.contains(&true) {
            break;
        }
        let called = |wanted: bool| -> BTreeSet<String> {
            let callers = sites.iter().zip(&is_after).filter(|(site, is_after)| site.ran && **is_after == wanted);
            callers.flat_map(|(site, _)| site.source.callees(site.line())).collect()
        };
        let (later, earlier) = (called(true), called(false));
        for (site, is_after) in sites.iter().zip(&mut is_after) {
            let is_late = |name: &str| {
                later.contains(name) && !earlier.contains(name) && test.frames().iter().all(|it| it.function != name)
            };
            *is_after |= own_name(site).is_some_and(is_late);
        }
    }
    is_after
}

/// Whether a statement is in a handler of a `try` that the test's error has come out of, and has raised nothing itself.
fn handles_the_error(site: &Site, test: &TestResult) -> bool {
    let Some(statement) = site.source.statement_node(site.line()) else { return false };
    let around = std::iter::once(statement).chain(statement.ancestors());
    around.filter(|node| node.is(Kind::Catch) || node.is(Kind::Finally)).any(|handler| {
        let Some(body) = handler.enclosing(Kind::Try).and_then(Node::body) else { return false };
        test.frames().iter().any(|frame| frame.file == *site.file() && body.lines().contains(&frame.line))
    })
}
