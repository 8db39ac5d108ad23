//! Adds statements to the script, and what their comments, outputs and assertions say to the claims.

use redgreen_core::{Edit, apply_edits};
use redgreen_syntax::{Kind, Node, Role};

use super::assertion::assertion;
use super::flatten::{Flat, flatten, is_only_value};
use super::{Reader, prose, trace};
use crate::claim::{Claim, Quote, Stance, Thrown, What};
use crate::script::{Origin, Shown, Step, free_names, outdented, sole, squeezed};

/// A report that needs more is a program, not an example.
const MAX_STEPS: usize = 120;
/// Statements that become no step, such as imports and repeats, count towards these.
const MAX_STATEMENTS: usize = 1000;
const MAX_CODE_BYTES: usize = 128 << 10;

/// How much code has been read.
#[derive(Default)]
pub(super) struct Allowance {
    statements: usize,
    bytes: usize,
}

impl Allowance {
    pub fn is_spent(&self) -> bool {
        self.statements >= MAX_STATEMENTS || self.bytes >= MAX_CODE_BYTES
    }
}

pub(super) struct Squeezed {
    pub text: String,
    pub value: Option<String>,
}

impl Reader<'_> {
    /// Returns the steps that the code has become. With `reuse`, a statement that the script has is not added again.
    pub(super) fn snippet(&mut self, code: &str, line: u32, stance: Stance, reuse: bool) -> Vec<usize> {
        let flattened = flatten(self.dialect, code);
        self.script.fixtures.extend(flattened.fixtures);
        let mut added: Vec<usize> = Vec::new();
        for flat in flattened.statements {
            if self.allowance.is_spent() {
                break;
            }
            let line = line + flat.line - 1;
            if is_only_value(self.dialect, &flat.code) {
                let last = added.last().copied().filter(|&last| self.script.steps[last].shown == Shown::Printed);
                last.into_iter().for_each(|last| self.output(last, &flat.code, stance, line));
                continue;
            }
            let steps = self.statement(&flat, line, reuse);
            self.comments(&flat, &steps, stance, line);
            added.extend(steps);
            self.allowance.statements += 1;
            self.allowance.bytes += flat.code.len();
            if self.allowance.is_spent() {
                self.assume(
                    "The report has more code than an example; what follows this was not read.",
                    line,
                    &flat.code,
                );
            }
        }
        added
    }

    fn statement(&mut self, flat: &Flat, line: u32, reuse: bool) -> Vec<usize> {
        let (imports, rest) = self.dialect.split_imports(&flat.code);
        for import in imports {
            if !self.script.imports.contains(&import)
                && (import.local.is_empty() || !self.script.binds(&import.local) || import.module.contains('.'))
            {
                self.script.imports.push(import);
            }
        }
        if self.dialect.table().commands.iter().any(|command| flat.code.contains(command)) {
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
            let step = self.expression(&subject, Step { shown: Shown::Echoed, ..base }, reuse);
            let claim = |step| Claim {
                asserted: true,
                ..Claim::new(Stance::Expected, what, Some(step), Quote::new(line, &flat.code))
            };
            self.claims.extend(step.map(claim));
            return step.into_iter().collect();
        }
        if let Some(arguments) = self.dialect.printed(node) {
            let show = |(label, value): (String, String)| {
                self.expression(&value, Step { shown: Shown::Printed, label, ..base.clone() }, reuse)
            };
            return printed_values(&arguments).into_iter().filter_map(show).collect();
        }
        let steps: Vec<usize> = if node.kind().is_expression() {
            self.expression(&outdented(node), base, reuse).into_iter().collect()
        } else {
            self.compound(node, base, reuse)
        };
        if let (Some(kind), Some(&step)) = (&flat.must_raise, steps.last()) {
            let what = What::Error(Thrown { kind: Some(kind.clone()), message: String::new() });
            self.claims.push(Claim {
                asserted: true,
                ..Claim::new(Stance::Expected, what, Some(step), Quote::new(line, &flat.code))
            });
        }
        steps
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
            step.value =
                target.map(str::to_owned).or(step.defines.first().filter(|_| step.defines.len() == 1).cloned());
        }
        // The value that a `with` block prints is kept for after the block.
        let last_print = node.walk().rev().find_map(|it| Some((it, printed_values(&self.dialect.printed(it)?).pop()?)));
        let kept = last_print.filter(|_| node.is(Kind::With) && !self.dialect.table().braces).and_then(
            |(call, (_, value))| apply_edits(&step.code, &[Edit::new(call.range(), format!("shown = {value}"))]),
        );
        let Some(code) = kept else { return self.add(step, reuse).into_iter().collect() };
        step.code = code;
        step.defines.push("shown".to_owned());
        let block = self.add(step, reuse);
        block.into_iter().chain(self.expression("shown", Step { shown: Shown::Printed, ..base }, false)).collect()
    }

    fn add(&mut self, step: Step, reuse: bool) -> Option<usize> {
        let text = squeezed(step.text());
        let known = self.squeezed.iter().rposition(|known| reuse && known.text == text);
        if known.is_some() || self.script.steps.len() >= MAX_STEPS {
            return known;
        }
        self.squeezed.push(Squeezed { text, value: step.value.as_deref().map(squeezed) });
        self.script.steps.push(step);
        Some(self.script.steps.len() - 1)
    }

    /// Two snippets may declare the same name, which one test function cannot.
    fn renamed(&mut self, code: &str, reuse: bool) -> String {
        let source = self.dialect.statement(code).filter(|_| self.dialect.table().braces);
        let Some(source) = source else { return code.to_owned() };
        let text = squeezed(code);
        let is_known = reuse && self.squeezed.iter().any(|step| step.text == text);
        let declared: Vec<Node> = source.root().declared().collect();
        let earlier = self.renames.clone();
        for name in declared.iter().map(|name| name.text()).filter(|name| !is_known && self.script.binds(name)) {
            let fresh = (2..).map(|number| format!("{name}{number}")).find(|fresh| !self.script.binds(fresh));
            self.renames.insert(name.to_owned(), fresh.unwrap_or_default());
        }
        let rename = |name: Node| {
            let is_new = declared.contains(&name) || name.declaration().is_some_and(|it| declared.contains(&it));
            let fresh = if is_new { &self.renames } else { &earlier }.get(name.text())?;
            let is_key =
                name.is(Kind::Shorthand) || (name.is_in(Kind::Pattern) && name.parent()?.text().starts_with('{'));
            let is_inner = !is_new && (name.scope().is_some() || name.declaration().is_some());
            (!is_inner).then(|| {
                Edit::new(name.range(), if is_key { format!("{}: {fresh}", name.text()) } else { fresh.clone() })
            })
        };
        let names = source.root().walk().filter(|it| matches!(it.kind(), Kind::Name | Kind::Shorthand));
        apply_edits(source.text().as_str(), &names.filter_map(rename).collect::<Vec<_>>())
            .unwrap_or_else(|| code.to_owned())
    }

    fn comments(&mut self, flat: &Flat, steps: &[usize], stance: Stance, line: u32) {
        let Some(&last) = steps.last() else { return };
        let quote = |text: &str| {
            Quote::new(
                line,
                &format!("{} {} {text}", flat.code.lines().last().unwrap_or_default(), self.dialect.table().comment),
            )
        };
        let (beside, above) = (quote(&flat.comment), Quote::new(line.saturating_sub(1), &flat.heading));
        let label = self.script.steps[last].label.clone();
        let text = flat.comment.trim().trim_start_matches(label.as_str());
        let said = prose::comment(text);
        let is_trace = text.lines().skip(1).any(|line| trace::error_line(line).is_some())
            && said.iter().all(|it| it.stance != Stance::Expected);
        if is_trace || text.contains('\n') && said.iter().all(|it| it.stance == Stance::Unknown) {
            return self.output(last, &flat.comment, stance, line);
        }
        // Several values that one call prints take one claim each.
        let spread = steps.len() > 1
            && said.iter().any(|it| matches!(&it.what, What::Value(value) if parts(value).len() == steps.len()));
        for said in said {
            let stance = if said.stance == Stance::Unknown { stance } else { said.stance };
            match &said.what {
                What::Value(value) if spread => self.claims.extend(
                    steps
                        .iter()
                        .zip(parts(value))
                        .map(|(&step, part)| Claim::new(stance, What::Value(part), Some(step), beside.clone())),
                ),
                _ => self.claims.push(Claim::new(stance, said.what, Some(last), beside.clone())),
            }
        }
        let mut headings: Vec<_> = prose::sentences(prose::first_part(&flat.heading), Stance::Unknown)
            .into_iter()
            .flat_map(|it| it.said)
            .collect();
        if super::lexer::is_literal(flat.heading.trim()) {
            headings = prose::comment(&flat.heading);
        }
        self.claims
            .extend(headings.into_iter().map(|said| Claim::new(said.stance, said.what, Some(last), above.clone())));
        if !flat.comment.is_empty()
            && self.script.steps[last].shown == Shown::No
            && self.script.steps[last].code.is_empty()
        {
            let states_value = self.claims.iter().any(|it| it.step == Some(last) && matches!(it.what, What::Value(_)));
            self.script.steps[last].shown = if states_value { Shown::Echoed } else { Shown::No };
        }
    }

    /// What a step is shown to give. A remark may follow it on its line.
    pub(super) fn output(&mut self, step: usize, text: &str, stance: Stance, line: u32) {
        let remark = pattern!(
            r"(?m)\s+(?:#|//|<-+|←) +(.*)\z|\s+\(((?i:expected|should|wrong|correct|but)\b.*)\)\z|^(?:#|//) +(.*)\z"
        );
        let found = remark.captures(text.trim_end()).filter(|found| {
            found.get(0).is_some_and(|it| text[..it.start()].matches(['"', '\'']).count().is_multiple_of(2))
        });
        let shown = found.as_ref().and_then(|found| found.get(0)).map_or(text, |whole| &text[..whole.start()]);
        let label = self.script.steps[step].label.clone();
        let shown = shown.trim_end().trim_start_matches('\n');
        let shown =
            [">> ", "=> ", "-> ", "\u{2192} "].iter().find_map(|mark| shown.strip_prefix(mark)).unwrap_or(shown);
        let shown = shown.strip_prefix(label.as_str()).filter(|_| !label.is_empty()).map_or(shown, str::trim_start);
        let quote = Quote::new(line, text);
        let thrown =
            trace::traces(shown).pop().map(|trace| trace.thrown).or_else(|| shown.lines().find_map(trace::error_line));
        let is_debris = shown.chars().all(|c| matches!(c, '}' | ')' | '`' | ';') || c.is_whitespace());
        if !is_debris {
            let what = thrown.map_or_else(|| What::Value(shown.to_owned()), What::Error);
            let is_plain = matches!(what, What::Value(_)) && self.script.steps[step].shown == Shown::No;
            self.script.steps[step].shown = if is_plain { Shown::Echoed } else { self.script.steps[step].shown };
            self.claims.push(Claim::new(stance, what, Some(step), quote.clone()));
        }
        let remarks =
            found.iter().flat_map(|found| found.iter().skip(1).flatten()).flat_map(|it| prose::comment(it.as_str()));
        self.claims.extend(remarks.map(|said| Claim::new(said.stance, said.what, Some(step), quote.clone())));
    }
}

fn described(root: Node, base: Step) -> Step {
    let calls = root.walk().filter_map(Node::callee_name).map(|name| name.text().to_owned()).collect();
    Step { uses: free_names(root), calls, origin: base.origin.min(Origin::Snippet), ..base }
}

/// The values that a call prints, each with the fixed text before it.
fn printed_values(arguments: &[Node]) -> Vec<(String, String)> {
    let (mut values, mut label) = (Vec::new(), String::new());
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
            _ => values.push((std::mem::take(&mut label).trim().to_owned(), outdented(node))),
        }
    }
    values
}

/// The values that printed text holds, between blanks or commas.
pub(super) fn parts(text: &str) -> Vec<String> {
    let lexemes = super::lexer::lex(text);
    let values = lexemes.iter().filter(|it| !matches!(it.token, super::lexer::Token::Mark(_)));
    values.map(|it| text[it.start..it.end].to_owned()).collect()
}
