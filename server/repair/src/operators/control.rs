//! A statement of another kind: a missing `return`, `raise` or assignment, `break` for `continue`, `while` for `if`.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use crate::experiments::calls_super;
use crate::expr::Expr;
use crate::failure::is_exception;
use crate::layout::neighbour;
use crate::offers::{Change, Offers, code};
use crate::site::Site;

pub fn propose(site: &Site, offers: &mut Offers) {
    let statement = site.statement;
    let Some(keyword) = statement.children().next() else { return };
    let mut retype = |rate: f64, new: &str| offers.offer(rate, || Some(Change::retyping(keyword, new)));
    let is_looping = site.enclosing_loop().is_some();
    let returns_nothing = site.function.is_some_and(|it| matches!(site.result_of(it).sort, Sort::Void) || !site.typed);
    match statement.kind() {
        Kind::Break | Kind::Continue if is_looping => {
            retype(1.2, if statement.is(Kind::Break) { "continue" } else { "break" });
            retype(if returns_nothing && statement.first_part().is_none() { 0.15 } else { 0.0 }, "return");
        }
        Kind::Return => leave(site, is_looping, offers),
        Kind::ExpressionStatement if !calls_super(statement) => use_value(site, offers),
        Kind::While
            if keyword.text() == "while"
                && !statement.walk().any(|it| matches!(it.kind(), Kind::Break | Kind::Continue)) =>
        {
            retype(0.05, "if")
        }
        Kind::If | Kind::Elif => {
            if statement.is(Kind::If)
                && statement.child(Role::Else).is_none()
                && !statement.is_in(Kind::Else)
                && statement.role() != Role::Else
            {
                let ends = statement.body().and_then(|it| it.parts().last()).is_some_and(|it| it.kind().is_jump());
                retype(if ends { 0.0 } else { 0.08 }, "while");
            }
            branch(site, keyword, offers);
        }
        _ => {}
    }
}

/// Joins an `if` to the one before it, or parts them.
fn branch<'a>(site: &Site<'a>, keyword: Node<'a>, offers: &mut Offers) {
    let (statement, text, braces) = (site.statement, site.source.text(), site.language.rules.braces);
    let retitled =
        |edit, new: &str, old: &str| Some(Change::new([edit], format!("Use {} instead of {}", code(new), code(old))));
    let is_open =
        |it: &Node| it.is(Kind::If) && it.children().all(|part| part.role() != Role::Else || part.is(Kind::Elif));
    if let Some(previous) = neighbour(statement, -1).filter(is_open).filter(|_| statement.is(Kind::If)) {
        let is_adjacent =
            text.as_str()[previous.end()..statement.start()].trim().is_empty() && previous.text().ends_with('}');
        let edit = if braces {
            Edit::new(previous.end()..statement.start(), " else ")
        } else {
            Edit::new(keyword.range(), site.idioms.else_if)
        };
        offers.offer(0.2, || (!braces || is_adjacent).then(|| retitled(edit, site.idioms.else_if, "if"))?);
    }
    let clause = statement.parent().filter(|up| up.is(Kind::Else)).unwrap_or(statement);
    if clause.role() == Role::Else
        && let Some(outer) = clause.parent()
    {
        let fresh_line = format!("{}{}", text.newline(), site.source.indent(outer.line()));
        let edit = if braces {
            outer.body().map(|body| Edit::new(body.end()..statement.start(), fresh_line))
        } else {
            Some(Edit::new(keyword.range(), "if"))
        };
        offers.offer(0.15, || retitled(edit?, "if", site.idioms.else_if));
    }
}

fn leave(site: &Site, is_looping: bool, offers: &mut Offers) {
    let statement = site.statement;
    let Some(keyword) = statement.token("return") else { return };
    let rewrite = |code: &str| Some(Change::retyping(statement, &site.layout.simple(code)[0]));
    if is_looping {
        let rate = if statement.first_part().is_none() { 0.5 } else { 0.06 };
        offers.offer(rate, || rewrite("continue"));
        offers.offer(0.6 * rate, || rewrite("break"));
    }
    match statement.first_part() {
        Some(value) if value.callee_name().is_some_and(|name| is_exception(name.text())) => {
            offers.offer(3.0, || Some(Change::retyping(keyword, site.idioms.raise.split(' ').next()?)));
        }
        Some(value)
            if value.is(Kind::Call)
                && (is_looping
                    || neighbour(statement.parent().and_then(Node::parent).unwrap_or(statement), 1).is_some()) =>
        {
            let edit = Edit::new(statement.start()..value.start(), "");
            offers.offer(0.04, || Some(Change::new([edit], "Go on instead of returning".to_owned())));
        }
        None if !site.typed => {
            let options =
                site.exits().into_iter().filter(|it| it.0.lines[0].starts_with("return") && it.0.lines.len() == 1);
            offers.share(1.0, 8, options, |exit| Some(Change::retyping(statement, &exit.lines[0])));
        }
        _ => {}
    }
}

/// An expression whose value is thrown away may have been meant to be returned, raised or kept.
fn use_value(site: &Site, offers: &mut Offers) {
    let statement = site.statement;
    let Some(value) = statement.first_part().filter(|it| it.kind().is_expression()) else { return };
    let prefix =
        |text: String, title: String| Some(Change::new([Edit::new(statement.start()..statement.start(), text)], title));
    let (ty, is_effect) = (site.type_of(value), matches!(value.kind(), Kind::Call | Kind::Await));
    if value.callee_name().is_some_and(|name| is_exception(name.text())) {
        let keyword = site.idioms.raise.split(' ').next().unwrap_or_default();
        return offers.offer(8.0, || prefix(format!("{keyword} "), format!("Add {}", code(keyword))));
    }
    if let Some(function) = site.function.filter(|_| neighbour(statement, 1).is_none()) {
        let result = site.result_of(function);
        let gives =
            if result.sort == Sort::Void { 0.3 * f64::from(!site.typed) } else { 2.0 * ty.fits(result, site.typed) };
        let boost = site.failure.favours(Symptom::Null, 9.0) * if is_effect && !ty.is_known() { 1.0 } else { 5.0 };
        offers.offer(0.6 * gives * boost, || prefix("return ".to_owned(), format!("Return {}", code(value.text()))));
    }
    let inputs =
        value.receiver().into_iter().chain(value.arguments().into_iter().take(1)).chain(value.child(Role::Left));
    for target in inputs.filter(|it| {
        it.is_path() && !it.is_receiver() && site.term(it.text()).is_some_and(|term| !site.is_constant(term))
    }) {
        let fit = ty.fits(site.type_of(target), site.typed);
        let is_pure =
            !is_effect || site.type_of(target).sort == Sort::Text || (ty.is_known() && ty.sort != Sort::Boolean);
        offers.offer(fit * if is_pure { 4.0 } else { 0.3 }, || {
            prefix(format!("{} = ", target.text()), format!("Keep the result in {}", code(target.text())))
        });
    }
    if let (Some(left), Some(right), "==" | "===") = (value.child(Role::Left), value.child(Role::Right), value.op())
        && (left.is_path() || left.is(Kind::Index))
    {
        offers
            .offer(8.0, || Some(Change::retyping(value, &format!("{} = {}", left.text(), Expr::of(right).as_item()))));
    }
}
