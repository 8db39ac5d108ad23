//! Expressions as text that knows how tightly it binds.
//!
//! Invariant: parentheses are added where precedence needs them, and nowhere else.

use redgreen_core::Edit;
use redgreen_syntax::{Blocks, Kind, Language, Node, Role};

use crate::text::{is_one_line, is_word_character};

/// A bare tuple, an assignment or a `yield`.
const LOOSEST: u8 = 0;
const LAMBDA: u8 = 1;
const TERNARY: u8 = 2;
/// The loosest binary operator; the language's table gives the others.
const BINARY: u8 = 3;
const UNARY: u8 = 30;
const POWER: u8 = 31;
const AWAIT: u8 = 32;
/// A number, which cannot take a dot.
const NUMBER: u8 = 39;
const ATOM: u8 = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    pub text: String,
    /// How tightly its outermost operation binds.
    level: u8,
}

impl Expr {
    pub fn of(node: Node) -> Expr {
        Expr::like(node.bare(), node.bare().text())
    }

    /// Text with the same outermost operation as `node`.
    pub fn like(node: Node, text: impl Into<String>) -> Expr {
        Expr { text: text.into(), level: level(node) }
    }

    /// The same operation in other words.
    pub fn respelled(&self, text: String) -> Expr {
        Expr { text, level: self.level }
    }

    /// A name, a path, a call or a literal.
    pub fn atom(text: impl Into<String>) -> Expr {
        let text = text.into();
        let level = match text.chars().next() {
            Some('-') => UNARY,
            Some('0'..='9') => NUMBER,
            _ => ATOM,
        };
        Expr { text, level }
    }

    pub fn binary(language: &Language, left: &Expr, operator: &str, right: &Expr) -> Expr {
        let [left_needs, right_needs] = operand_levels(language, operator);
        let text = format!("{} {operator} {}", left.within(left_needs), right.within(right_needs));
        Expr { text, level: operator_level(language, operator) }
    }

    pub fn awaited(&self) -> Expr {
        Expr { text: format!("await {}", self.within(NUMBER)), level: AWAIT }
    }

    /// With `.name`, `[0]` or `()` after it.
    pub fn followed_by(&self, suffix: &str) -> Expr {
        Expr::atom(format!("{}{suffix}", self.within(ATOM)))
    }

    /// As it must be written to stand in the place of `node`.
    pub fn at(&self, node: Node) -> String {
        if self.text.starts_with('{') && brace_opens_block(node) {
            return format!("({})", self.text);
        }
        self.within(needed(node))
    }

    /// As an argument or an element.
    pub fn as_item(&self) -> String {
        self.within(LAMBDA)
    }

    /// In parentheses, if it binds more loosely than this level.
    fn within(&self, needed: u8) -> String {
        if self.level < needed { format!("({})", self.text) } else { self.text.clone() }
    }
}

/// The parentheses around `node`, unless they wrap lines or are part of a statement's syntax.
pub fn plain_parentheses(node: Node<'_>) -> Option<Node<'_>> {
    node.parent().filter(|up| up.is(Kind::Paren) && !is_syntax(*up) && is_one_line(up.text()))
}

/// The edit that puts `new` in the place of `node`.
pub fn replace(node: Node, new: &Expr) -> Edit {
    // Parentheses that only the old expression needed go with it.
    let node = plain_parentheses(node).filter(|up| level(node) < needed(*up)).unwrap_or(node);
    let text = node.source().text().as_str();
    let before = &text[..node.start()];
    let after = &text[node.end()..];
    let mut written = new.at(node);
    let doubles_sign = ['+', '-', '{'].into_iter().any(|sign| before.ends_with(sign) && written.starts_with(sign));
    if doubles_sign || (!has_braces(node) && breaks_line(&written) && !is_bracketed(node)) {
        written = format!("({written})");
    }
    if before.ends_with(is_word_character) && written.starts_with(is_word_character) {
        written.insert(0, ' ');
    }
    if after.starts_with(is_word_character) && written.ends_with(is_word_character) {
        written.push(' ');
    }
    Edit::new(node.range(), written)
}

/// The edit that gives a binary operation another operator, and keeps its layout where precedence allows.
pub fn replace_operator(operation: Node, new: &str) -> Option<Edit> {
    let language = operation.source().language();
    let (left, right) = operands(operation)?;
    let old = operation.operator()?;
    let [left_needs, right_needs] = operand_levels(language, new);
    let keeps_grouping =
        level(left) >= left_needs && level(right) >= right_needs && operator_level(language, new) >= needed(operation);
    let has_room = old.start() > left.end() || !new.starts_with(char::is_alphabetic);
    if keeps_grouping && has_room {
        return Some(Edit::new(old.range(), new));
    }
    Some(replace(operation, &Expr::binary(language, &Expr::of(left), new, &Expr::of(right))))
}

/// The left and the right side of an operation.
pub fn operands(operation: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    Some((operation.child(Role::Left)?, operation.child(Role::Right)?))
}

/// Whether two operators bind equally tightly.
pub fn same_level(language: &Language, one: &str, other: &str) -> bool {
    operator_level(language, one) == operator_level(language, other)
}

pub fn is_comparison(operator: &str) -> bool {
    matches!(
        operator,
        "<" | "<=" | ">" | ">=" | "==" | "!=" | "===" | "!==" | "is" | "is not" | "in" | "not in" | "instanceof"
    )
}

pub fn is_logic(operator: &str) -> bool {
    matches!(operator, "and" | "or" | "&&" | "||")
}

pub fn is_negation(node: Node) -> bool {
    node.is(Kind::Unary) && matches!(node.op(), "!" | "not")
}

/// Whether only the truth of this expression matters where it stands.
pub fn is_tested(node: Node) -> bool {
    if node.role() == Role::Condition {
        return true;
    }
    let Some(parent) = node.parent() else { return false };
    let passes_on = matches!(parent.kind(), Kind::Paren | Kind::ExpressionStatement) || is_logic(parent.op());
    is_negation(parent) || (passes_on && is_tested(parent))
}

/// Parentheses that belong to a statement, as those of `if (a)`.
fn is_syntax(paren: Node) -> bool {
    has_braces(paren) && paren.parent().is_some_and(|up| up.is_statement() && up.body().is_some())
}

fn has_braces(node: Node) -> bool {
    node.source().language().rules.blocks == Blocks::Braces
}

/// Whether a brace in the place of `node` would open a block, as at the start of a statement or of a lambda's body.
fn brace_opens_block(node: Node) -> bool {
    let mut starting_here = std::iter::once(node).chain(node.ancestors()).take_while(|up| up.start() == node.start());
    has_braces(node) && starting_here.any(|up| up.role() == Role::Body || up.is_statement())
}

fn operator_level(language: &Language, operator: &str) -> u8 {
    let index = language.idioms.precedence.iter().position(|level| level.contains(&operator));
    if operator == "**" { POWER } else { BINARY + index.unwrap_or(0) as u8 }
}

/// The levels that the left and the right operand must have.
fn operand_levels(language: &Language, operator: &str) -> [u8; 2] {
    let own = operator_level(language, operator);
    match operator {
        "**" => [NUMBER, UNARY],
        // It may not be mixed with `&&` or `||`.
        "??" => [operator_level(language, language.idioms.and) + 1; 2],
        _ if is_logic(operator) => [own, own],
        _ if is_comparison(operator) => [own + 1, own + 1],
        _ => [own, own + 1],
    }
}

fn level(node: Node) -> u8 {
    let language = node.source().language();
    match node.kind() {
        Kind::Assign | Kind::Yield => LOOSEST,
        Kind::Tuple if node.token("(").is_none() => LOOSEST,
        Kind::Other if node.token(",").is_some() => LOOSEST,
        Kind::Function => LAMBDA,
        Kind::Ternary => TERNARY,
        Kind::Cast if !node.text().starts_with('(') || node.token("(").is_none() => TERNARY,
        Kind::Binary => operator_level(language, node.op()),
        Kind::Unary if node.op() == "not" => operator_level(language, "not"),
        Kind::Unary | Kind::Update | Kind::Cast => UNARY,
        Kind::Await => AWAIT,
        Kind::Number => NUMBER,
        _ => ATOM,
    }
}

/// The level that an expression must have to stand in the place of `node`.
fn needed(node: Node) -> u8 {
    let Some(parent) = node.parent() else { return LOOSEST };
    let language = node.source().language();
    match (parent.kind(), node.role()) {
        (_, Role::Object | Role::Callee) => ATOM,
        (Kind::Binary, Role::Left) => operand_levels(language, parent.op())[0],
        (Kind::Binary, _) => operand_levels(language, parent.op())[1],
        (Kind::Cast, _) if level(parent) == TERNARY => NUMBER,
        (Kind::Unary | Kind::Update | Kind::Cast, _) => level(parent),
        (Kind::Await, _) => NUMBER,
        (Kind::Ternary, Role::Else) => TERNARY,
        (Kind::Ternary | Kind::ForClause | Kind::IfClause, _) => BINARY,
        (Kind::Spread, _) if language.idioms.spread_binds_tightly => UNARY,
        (Kind::Paren | Kind::Return | Kind::ExpressionStatement, _) => LOOSEST,
        (Kind::Assign, Role::Right) if parent.op() != ":=" && level(node) == LOOSEST => LOOSEST,
        _ => LAMBDA,
    }
}

/// Whether the text has a line end outside all brackets.
fn breaks_line(text: &str) -> bool {
    let mut depth = 0;
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b'\r' | b'\n' if depth == 0 => return true,
            _ => {}
        }
    }
    false
}

/// Whether a bracket of its statement opens before it.
fn is_bracketed(node: Node) -> bool {
    let opens = |token: Node| token.is(Kind::Token) && token.start() < node.start() && "([{".contains(token.text());
    node.ancestors().take_while(|up| !up.is_statement()).any(|up| up.children().any(opens))
}
