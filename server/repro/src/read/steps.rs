//! Adds statements to the script, and what their comments, outputs and assertions say to the claims.

use lazy_regex::regex;
use redgreen_core::{Edit, apply_edits};
use redgreen_syntax::{Kind, Node, Role, Variables};

use super::assertion::assertion;
use super::flatten::{FlatStatement, flatten, is_only_value};
use super::lexer::{Token, is_literal, lex};
use super::prose::{self, ProseClaim};
use super::{Reader, trace};
use crate::claim::ExpectedOrActual::{self, Expected, Unknown};
use crate::claim::{Claim, Claimed, Quote, Thrown};
use crate::script::{Shown, Step, free_names, normalized, outdented, sole};

/// A report that needs more is a program, not an example.
const MAX_STEPS: usize = 120;
/// Statements that become no step, such as imports and repeats, count towards these.
const MAX_STATEMENTS: usize = 1000;
const MAX_CODE_BYTES: usize = 128 << 10;

/// How much code has been read.
#[derive(Default)]
pub(super) struct CodeBudget {
    statements: usize,
    bytes: usize,
}

impl CodeBudget {
    pub fn is_spent(&self) -> bool {
        self.statements >= MAX_STATEMENTS || self.bytes >= MAX_CODE_BYTES
    }
}

/// A step in the form in which code is compared.
pub(super) struct NormalizedStep {
    pub text: String,
    pub value: Option<String>,
}

impl Reader<'_> {
    /// Returns the steps that the code has become. With `reuse`, a statement that the script has is not added again.
    pub(super) fn snippet(&mut self, code: &str, line: u32, side: ExpectedOrActual, reuse: bool) -> Vec<usize> {
        let flattened = flatten(self.dialect, code);
        self.script.fixtures.extend(flattened.fixtures);
        let mut added: Vec<usize> = Vec::new();
        for flat in flattened.statements {
            if self.budget.is_spent() {
                break;
            }
            let line = line + flat.line - 1;
            if is_only_value(self.dialect, &flat.code) {
                let Some(&last) = added.last() else { continue };
                let unquoted = flat.code.trim_matches(['"', '\'', '`']);
                if unquoted.lines().any(|line| trace::error_line(line).is_some()) {
                    self.output(last, unquoted, side, line);
                } else if self.script.steps[last].shown == Shown::Printed {
                    self.output(last, &flat.code, side, line);
                }
                continue;
            }
            let steps = self.statement(&flat, line, reuse);
            self.comments(&flat, &steps, side, line);
            added.extend(steps);
            self.budget.statements += 1;
            self.budget.bytes += flat.code.len();
            if self.budget.is_spent() {
                self.assume(
                    "The report has more code than an example; what follows this was not read.",
                    line,
                    &flat.code,
                );
            }
        }
        added
    }

    fn statement(&mut self, flat: &FlatStatement, line: u32, reuse: bool) -> Vec<usize> {
        let (imports, rest) = self.dialect.split_imports(&flat.code);
        for import in imports {
            if !self.script.imports.contains(&import)
                && (import.local.is_empty() || !self.script.binds(&import.local) || import.module.contains('.'))
            {
                self.script.imports.push(import);
            }
        }
        if self.dialect.starts_program(&flat.code) {
            self.assume(
                "A statement that starts another program was left out; commands in a report are never run.",
                line,
                &flat.code,
            );
            return Vec::new();
        }
        let Some(source) = rest.and_then(|code| self.dialect.statement(&self.renamed(&code, reuse))) else {
            return Vec::new();
        };
        let Some(node) = sole(&source) else { return Vec::new() };
        let base = Step { line, ..Step::default() };
        if let Some((subject, what)) = assertion(self.dialect, node) {
            let Some(step) = self.expression(&subject, Step { shown: Shown::Echoed, ..base }, reuse) else {
                return Vec::new();
            };
            self.add_assertion(what, step, Quote::new(line, &flat.code));
            return vec![step];
        }
        if let Some(arguments) = self.dialect.printed(node) {
            let mut steps = Vec::new();
            for Printed { label, value } in printed_values(&arguments) {
                steps.extend(self.expression(&value, Step { shown: Shown::Printed, label, ..base.clone() }, reuse));
            }
            return steps;
        }
        let steps: Vec<usize> = if node.kind().is_expression() {
            self.expression(&outdented(node), base, reuse).into_iter().collect()
        } else {
            self.compound(node, base, reuse)
        };
        if let Some(kind) = &flat.must_raise
            && let Some(&step) = steps.last()
        {
            self.add_assertion(Claimed::Error(Thrown::new(kind, "")), step, Quote::new(line, &flat.code));
        }
        steps
    }

    fn add_assertion(&mut self, what: Claimed, step: usize, quote: Quote) {
        self.claims.push(Claim { asserted: true, ..Claim::new(Expected, what, Some(step), quote) });
    }

    pub(super) fn add_claims(&mut self, claims: Vec<ProseClaim>, step: Option<usize>, quote: &Quote) {
        for claim in claims {
            self.claims.push(Claim::new(claim.side, claim.what, step, quote.clone()));
        }
    }

    pub(super) fn expression(&mut self, code: &str, base: Step, reuse: bool) -> Option<usize> {
        let source = self.dialect.expression(code)?;
        let step = Step { value: Some(code.to_owned()), ..described(source.root(), base) };
        self.add(step, reuse)
    }

    fn compound(&mut self, node: Node, base: Step, reuse: bool) -> Vec<usize> {
        let root = node.source().root();
        let mut step = Step { code: root.text().trim_end().to_owned(), ..described(root, base.clone()) };
        step.defines = root.declared().map(|name| name.text().to_owned()).collect();
        step.is_definition = matches!(node.kind(), Kind::Class | Kind::Function | Kind::Wrapper);
        let target = node.child(Role::Left).filter(|it| it.is(Kind::Name) && node.is(Kind::Assign)).map(Node::text);
        if let Some(name) =
            target.filter(|name| step.defines.is_empty() && node.op() == "=" && !self.script.defines(name))
        {
            step.code.insert_str(0, self.dialect.table().declare);
            step.uses.remove(name);
            step.defines.push(name.to_owned());
        }
        if matches!(node.kind(), Kind::Assign | Kind::Declaration) && step.code.contains('=') {
            step.value = match (target, &step.defines[..]) {
                (Some(target), _) => Some(target.to_owned()),
                (None, [only]) => Some(only.clone()),
                (None, _) => None,
            };
        }
        let Some(code) = self.keeping_printed(node, &step.code) else {
            return self.add(step, reuse).into_iter().collect();
        };
        step.code = code;
        step.defines.push("shown".to_owned());
        let block = self.add(step, reuse);
        block.into_iter().chain(self.expression("shown", Step { shown: Shown::Printed, ..base }, false)).collect()
    }

    /// The `code` of a `with` block that keeps the last value which it prints, for after the block.
    fn keeping_printed(&self, block: Node, code: &str) -> Option<String> {
        if !block.is(Kind::With) || self.dialect.rules().variables != Variables::Assigned {
            return None;
        }
        for call in block.walk().rev() {
            if let Some(arguments) = self.dialect.printed(call)
                && let Some(last) = printed_values(&arguments).pop()
            {
                return apply_edits(code, &[Edit::new(call.range(), format!("shown = {}", last.value))]);
            }
        }
        None
    }

    fn add(&mut self, step: Step, reuse: bool) -> Option<usize> {
        let text = normalized(step.text());
        let known = if reuse { self.normalized.iter().rposition(|known| known.text == text) } else { None };
        if known.is_some() || self.script.steps.len() >= MAX_STEPS {
            return known;
        }
        self.normalized.push(NormalizedStep { text, value: step.value.as_deref().map(normalized) });
        self.script.steps.push(step);
        Some(self.script.steps.len() - 1)
    }

    /// Two snippets may declare the same name, which one test function cannot.
    fn renamed(&mut self, code: &str, reuse: bool) -> String {
        if self.dialect.rules().variables != Variables::Declared {
            return code.to_owned();
        }
        let Some(source) = self.dialect.statement(code) else { return code.to_owned() };
        let text = normalized(code);
        let is_known = reuse && self.normalized.iter().any(|step| step.text == text);
        let declared: Vec<Node> = source.root().declared().collect();
        let earlier = self.renames.clone();
        for name in declared.iter().map(|name| name.text()).filter(|name| !is_known && self.script.binds(name)) {
            let fresh = (2..).map(|number| format!("{name}{number}")).find(|fresh| !self.script.binds(fresh));
            self.renames.insert(name.to_owned(), fresh.unwrap_or_default());
        }
        let mut edits = Vec::new();
        for name in source.root().walk().filter(|it| matches!(it.kind(), Kind::Name | Kind::Shorthand)) {
            let is_new = declared.contains(&name) || name.declaration().is_some_and(|it| declared.contains(&it));
            let renames = if is_new { &self.renames } else { &earlier };
            let Some(fresh) = renames.get(name.text()) else { continue };
            let is_inner = !is_new && (name.scope().is_some() || name.declaration().is_some());
            if is_inner {
                continue;
            }
            let is_key = name.is(Kind::Shorthand)
                || name.parent().is_some_and(|parent| parent.is(Kind::Pattern) && parent.text().starts_with('{'));
            edits.push(Edit::new(
                name.range(),
                if is_key { format!("{}: {fresh}", name.text()) } else { fresh.clone() },
            ));
        }
        apply_edits(source.text().as_str(), &edits).unwrap_or_else(|| code.to_owned())
    }

    /// Reads the comments around a statement, which has become `steps`.
    fn comments(&mut self, flat: &FlatStatement, steps: &[usize], side: ExpectedOrActual, line: u32) {
        let Some(&last) = steps.last() else { return };
        let text = flat.comment.trim().trim_start_matches(self.script.steps[last].label.as_str());
        let claims = prose::comment(text);
        let is_trace = text.lines().skip(1).any(|line| trace::error_line(line).is_some())
            && claims.iter().all(|it| it.side != Expected);
        if is_trace || (text.contains('\n') && claims.iter().all(|it| it.side == Unknown)) {
            self.output(last, &flat.comment, side, line);
            return;
        }

        let code = flat.code.lines().last().unwrap_or_default();
        let quote = Quote::new(line, &format!("{code} {} {}", self.dialect.rules().line_comment, flat.comment));
        // Several values that one call prints take one claim each.
        let has_value_for_each = steps.len() > 1
            && claims.iter().any(|it| matches!(&it.what, Claimed::Value(value) if parts(value).len() == steps.len()));
        for claim in claims {
            let side = if claim.side == Unknown { side } else { claim.side };
            match claim.what {
                Claimed::Value(value) if has_value_for_each => {
                    for (&step, part) in steps.iter().zip(parts(&value)) {
                        self.claims.push(Claim::new(side, Claimed::Value(part), Some(step), quote.clone()));
                    }
                }
                what => self.claims.push(Claim::new(side, what, Some(last), quote.clone())),
            }
        }
        self.add_claims(
            claims_of_heading(&flat.heading),
            Some(last),
            &Quote::new(line.saturating_sub(1), &flat.heading),
        );

        let step = &mut self.script.steps[last];
        if !flat.comment.is_empty()
            && !step.is_shown()
            && step.code.is_empty()
            && self.claims.iter().any(|it| it.step == Some(last) && matches!(it.what, Claimed::Value(_)))
        {
            step.shown = Shown::Echoed;
        }
    }

    /// What a step is shown to give. A remark may follow it on its line.
    pub(super) fn output(&mut self, step: usize, text: &str, side: ExpectedOrActual, line: u32) {
        let (shown, remark) = split_remark(text);
        let shown = shown.trim_end().trim_start_matches('\n');
        let mut shown =
            [">> ", "=> ", "-> ", "\u{2192} "].iter().find_map(|it| shown.strip_prefix(it)).unwrap_or(shown);
        let label = self.script.steps[step].label.as_str();
        if !label.is_empty()
            && let Some(rest) = shown.strip_prefix(label)
        {
            shown = rest.trim_start();
        }
        let quote = Quote::new(line, text);
        let is_only_punctuation = shown.chars().all(|c| matches!(c, '}' | ')' | '`' | ';') || c.is_whitespace());
        if !is_only_punctuation {
            let traced = trace::traces(shown).pop().map(|trace| trace.thrown);
            let thrown = traced.or_else(|| shown.lines().find_map(trace::error_line));
            if thrown.is_none() && !self.script.steps[step].is_shown() {
                self.script.steps[step].shown = Shown::Echoed;
            }
            let what = thrown.map_or_else(|| Claimed::Value(shown.to_owned()), Claimed::Error);
            self.claims.push(Claim::new(side, what, Some(step), quote.clone()));
        }
        self.add_claims(prose::comment(remark), Some(step), &quote);
    }
}

/// An output, and the remark at its end, which may be empty.
fn split_remark(text: &str) -> (&str, &str) {
    let remark = regex!(
        r"(?m)\s+(?:#|//|<-+|←) +(.*)\z|\s+\(((?i:expected|should|wrong|correct|but)(?-u:\b).*)\)\z|^(?:#|//) +(.*)\z"
    );
    let Some(found) = remark.captures(text.trim_end()) else { return (text, "") };
    let (whole, [words]) = found.extract();
    let output = &text[..text.trim_end().len() - whole.len()];
    let is_in_string = !output.matches(['"', '\'']).count().is_multiple_of(2);
    if is_in_string { (text, "") } else { (output, words) }
}

/// What the comment above a statement says of it.
fn claims_of_heading(heading: &str) -> Vec<ProseClaim> {
    if is_literal(heading.trim()) {
        return prose::comment(heading);
    }
    prose::sentences(prose::first_part(heading), Unknown).into_iter().flat_map(|sentence| sentence.claims).collect()
}

/// `base`, with the names that the code uses and calls.
fn described(root: Node, base: Step) -> Step {
    let calls = root.walk().filter_map(Node::callee_name).map(|name| name.text().to_owned()).collect();
    Step { uses: free_names(root), calls, ..base }
}

/// A value that a call prints, with the fixed text before it.
struct Printed {
    label: String,
    value: String,
}

fn printed_values(arguments: &[Node]) -> Vec<Printed> {
    let mut values = Vec::new();
    let mut label = String::new();
    let mut pending: Vec<Node> = arguments.iter().rev().copied().filter(|it| !it.is(Kind::Keyword)).collect();
    while let Some(node) = pending.pop() {
        let starts_with_text =
            |node: Node| node.walk().find(|it| !it.is(Kind::Binary)).is_some_and(|it| it.is(Kind::String));
        match node.kind() {
            Kind::String => pending.extend(node.parts().collect::<Vec<_>>().into_iter().rev()),
            Kind::Characters => label.push_str(node.text()),
            Kind::Interpolation => pending.extend(node.first_part()),
            Kind::Binary if node.op() == "+" && starts_with_text(node) => {
                pending.extend([node.child(Role::Right), node.child(Role::Left)].into_iter().flatten());
            }
            kind if kind.is_literal() || kind == Kind::Spread => {}
            _ => {
                values.push(Printed { label: label.trim().to_owned(), value: outdented(node) });
                label.clear();
            }
        }
    }
    values
}

/// The values that printed text holds, between blanks or commas.
pub(super) fn parts(text: &str) -> Vec<String> {
    let lexemes = lex(text);
    let values = lexemes.iter().filter(|it| !matches!(it.token, Token::Mark(_)));
    values.map(|it| text[it.start..it.end].to_owned()).collect()
}
