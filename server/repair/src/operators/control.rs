//! A statement of another kind: a missing `return`, `raise` or assignment, `break` for `continue`, `while` for `if`.

use redgreen_core::Edit;
use redgreen_syntax::{Blocks, Kind, Node, Role, Sort, Symptom};

use crate::candidates::{Candidates, Change, use_instead};
use crate::expr::{Expr, operands};
use crate::failure::is_exception;
use crate::layout::{insertion, neighbour};
use crate::site::Site;
use crate::text::code;
use crate::usage::{callee_text, calls_super};
use crate::weights::factor_if;

const BREAK_OR_CONTINUE_RATE: f64 = 1.2;
const RETURN_FOR_JUMP_RATE: f64 = 0.15;
const IF_FOR_WHILE_RATE: f64 = 0.05;
const WHILE_FOR_IF_RATE: f64 = 0.08;
const JOIN_BRANCHES_RATE: f64 = 0.2;
const PART_BRANCHES_RATE: f64 = 0.15;
const CONTINUE_FOR_BARE_RETURN_RATE: f64 = 0.5;
const CONTINUE_FOR_RETURN_RATE: f64 = 0.06;
const BREAK_FOR_RETURN_SHARE: f64 = 0.6;
const RAISE_FOR_RETURN_RATE: f64 = 3.0;
const GO_ON_RATE: f64 = 0.04;
const RETURN_A_VALUE_RATE: f64 = 1.0;
const ADD_RAISE_RATE: f64 = 8.0;
const ADD_RETURN_RATE: f64 = 0.6;
const KEEP_PURE_RESULT_RATE: f64 = 4.0;
const KEEP_OTHER_RESULT_RATE: f64 = 0.3;
const ASSIGN_FOR_COMPARISON_RATE: f64 = 8.0;

// What speaks for a missing `return`, or against it.
const FUNCTION_WITH_RESULT_FACTOR: f64 = 2.0;
const FUNCTION_WITHOUT_RESULT_FACTOR: f64 = 0.3;
const SURELY_A_VALUE_FACTOR: f64 = 5.0;
const NULL_ERROR_BOOST: f64 = 9.0;

const MOST_RETURNED_VALUES: usize = 8;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let statement = site.statement;
    let Some(keyword) = statement.children().next() else { return };
    match statement.kind() {
        Kind::Break | Kind::Continue if site.enclosing_loop().is_some() => replace_jump(site, keyword, candidates),
        Kind::Return => replace_return(site, candidates),
        Kind::ExpressionStatement if !calls_super(statement) => use_value(site, candidates),
        Kind::While if keyword.text() == "while" && !has_loop_jump(statement) => {
            candidates.add(IF_FOR_WHILE_RATE, || Some(Change::retyping(keyword, "if")));
        }
        Kind::If => {
            repeat_branch(statement, keyword, candidates);
            join_branches(site, keyword, candidates);
            part_branches(site, keyword, candidates);
        }
        Kind::Elif => part_branches(site, keyword, candidates),
        _ => {}
    }
}

fn has_loop_jump(statement: Node) -> bool {
    statement.walk().any(|node| matches!(node.kind(), Kind::Break | Kind::Continue))
}

fn replace_jump(site: &Site, keyword: Node, candidates: &mut Candidates) {
    let other = if site.statement.is(Kind::Break) { "continue" } else { "break" };
    candidates.add(BREAK_OR_CONTINUE_RATE, || Some(Change::retyping(keyword, other)));

    let can_return_nothing = site
        .function
        .is_some_and(|function| !site.is_statically_typed() || site.result_of(function).sort == Sort::Void);
    let has_label = site.statement.first_part().is_some();
    let rate = if can_return_nothing && !has_label { RETURN_FOR_JUMP_RATE } else { 0.0 };
    candidates.add(rate, || Some(Change::retyping(keyword, "return")));
}

/// Makes a loop of an `if` that stands alone.
fn repeat_branch(branch: Node, keyword: Node, candidates: &mut Candidates) {
    if branch.child(Role::Else).is_some() || branch.is_in(Kind::Else) || branch.role() == Role::Else {
        return;
    }
    let leaves = branch.body().and_then(|body| body.parts().last()).is_some_and(|last| last.kind().is_jump());
    candidates.add(if leaves { 0.0 } else { WHILE_FOR_IF_RATE }, || Some(Change::retyping(keyword, "while")));
}

/// Makes an `if` a further branch of the one before it.
fn join_branches(site: &Site, keyword: Node, candidates: &mut Candidates) {
    let Some(previous) = neighbour(site.statement, -1) else { return };
    let has_else = previous.children().any(|part| part.role() == Role::Else && !part.is(Kind::Elif));
    if !previous.is(Kind::If) || has_else {
        return;
    }
    let gap = previous.end()..site.statement.start();
    let is_adjacent = site.source.text().as_str()[gap.clone()].trim().is_empty() && previous.text().ends_with('}');
    let edit = match site.rules.blocks {
        Blocks::Indented => Edit::new(keyword.range(), site.idioms.else_if),
        Blocks::Braces if is_adjacent => Edit::new(gap, " else "),
        Blocks::Braces => return,
    };
    candidates.add(JOIN_BRANCHES_RATE, || Some(Change::new([edit], use_instead(site.idioms.else_if, "if"))));
}

/// Makes a further branch an `if` of its own.
fn part_branches(site: &Site, keyword: Node, candidates: &mut Candidates) {
    let clause = site.statement.parent().filter(|up| up.is(Kind::Else)).unwrap_or(site.statement);
    if clause.role() != Role::Else {
        return;
    }
    let Some(outer) = clause.parent() else { return };
    candidates.add(PART_BRANCHES_RATE, || {
        let edit = match site.rules.blocks {
            Blocks::Indented => Edit::new(keyword.range(), "if"),
            Blocks::Braces => {
                let new_line = format!("{}{}", site.source.text().newline(), site.source.indent(outer.line()));
                Edit::new(outer.body()?.end()..site.statement.start(), new_line)
            }
        };
        Some(Change::new([edit], use_instead("if", site.idioms.else_if)))
    });
}

fn replace_return(site: &Site, candidates: &mut Candidates) {
    let statement = site.statement;
    let Some(keyword) = statement.token("return") else { return };
    let is_in_loop = site.enclosing_loop().is_some();
    if is_in_loop {
        let rate =
            if statement.first_part().is_none() { CONTINUE_FOR_BARE_RETURN_RATE } else { CONTINUE_FOR_RETURN_RATE };
        let jump = |word: &str| Some(Change::retyping(statement, &site.layout.terminated(word)));
        candidates.add(rate, || jump("continue"));
        candidates.add(BREAK_FOR_RETURN_SHARE * rate, || jump("break"));
    }
    let holder = statement.ancestors().nth(1).unwrap_or(statement);
    match statement.first_part() {
        Some(value) if is_exception(callee_text(value)) => {
            candidates.add(RAISE_FOR_RETURN_RATE, || Some(Change::retyping(keyword, raise_keyword(site))));
        }
        Some(value) if value.is(Kind::Call) && (is_in_loop || neighbour(holder, 1).is_some()) => {
            let edit = Edit::new(statement.start()..value.start(), "");
            candidates.add(GO_ON_RATE, || Some(Change::new([edit], "Go on instead of returning".to_owned())));
        }
        None if !site.is_statically_typed() => {
            let mut returns = site.exits();
            returns.retain(|(exit, _)| exit.lines.len() == 1 && exit.lines[0].starts_with("return"));
            candidates.share(RETURN_A_VALUE_RATE, MOST_RETURNED_VALUES, returns, |exit| {
                Some(Change::retyping(statement, &exit.lines[0]))
            });
        }
        _ => {}
    }
}

fn raise_keyword(site: &Site) -> &'static str {
    site.idioms.raise.split(' ').next().unwrap_or_default()
}

/// An expression whose value is thrown away may have been meant to be returned, raised or kept.
fn use_value(site: &Site, candidates: &mut Candidates) {
    let Some(value) = site.statement.first_part().filter(|part| part.kind().is_expression()) else { return };
    if is_exception(callee_text(value)) {
        let keyword = raise_keyword(site);
        candidates.add(ADD_RAISE_RATE, || Some(prefix(site, &format!("{keyword} "), format!("Add {}", code(keyword)))));
        return;
    }
    return_value(site, value, candidates);
    keep_value(site, value, candidates);
    if let Some((left, right)) = operands(value)
        && matches!(value.op(), "==" | "===")
        && (left.is_path() || left.is(Kind::Index))
    {
        let assignment = format!("{} = {}", left.text(), Expr::of(right).as_item());
        candidates.add(ASSIGN_FOR_COMPARISON_RATE, || Some(Change::retyping(value, &assignment)));
    }
}

fn prefix(site: &Site, text: &str, title: String) -> Change {
    Change::new([insertion(site.statement.start(), text)], title)
}

fn may_have_effect(value: Node) -> bool {
    matches!(value.kind(), Kind::Call | Kind::Await)
}

fn return_value<'a>(site: &Site<'a>, value: Node<'a>, candidates: &mut Candidates) {
    let Some(function) = site.function else { return };
    if neighbour(site.statement, 1).is_some() {
        return;
    }
    let ty = site.type_of(value);
    let result = site.result_of(function);
    let fit = if result.sort != Sort::Void {
        FUNCTION_WITH_RESULT_FACTOR * site.fit(ty, result)
    } else if site.is_statically_typed() {
        0.0
    } else {
        FUNCTION_WITHOUT_RESULT_FACTOR
    };
    let boost = site.failure.boost(Symptom::Null, NULL_ERROR_BOOST)
        * factor_if(!may_have_effect(value) || ty.is_known(), SURELY_A_VALUE_FACTOR);
    candidates
        .add(ADD_RETURN_RATE * fit * boost, || Some(prefix(site, "return ", format!("Return {}", code(value.text())))));
}

/// `s.strip()` becomes `s = s.strip()`.
fn keep_value<'a>(site: &Site<'a>, value: Node<'a>, candidates: &mut Candidates) {
    let ty = site.type_of(value);
    let inputs = [value.receiver(), value.arguments().first().copied(), value.child(Role::Left)];
    for target in inputs.into_iter().flatten() {
        if !target.is_path() || target.is_receiver() || !site.is_assignable(target.text()) {
            continue;
        }
        let target_type = site.type_of(target);
        let is_pure =
            !may_have_effect(value) || target_type.sort == Sort::Text || (ty.is_known() && ty.sort != Sort::Boolean);
        let rate = if is_pure { KEEP_PURE_RESULT_RATE } else { KEEP_OTHER_RESULT_RATE };
        candidates.add(site.fit(ty, target_type) * rate, || {
            Some(prefix(site, &format!("{} = ", target.text()), format!("Keep the result in {}", code(target.text()))))
        });
    }
}
