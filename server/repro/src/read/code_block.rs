//! Reads a block of code as what it is: a snippet, a transcript, or the output of the code before it.

use lazy_regex::regex;

use super::document::{Block, Section};
use super::flatten::flatten;
use super::pieces::{is_labelled_result, pieces};
use super::prose::{self, ProseClaim, Sentence};
use super::trace::{self, Trace};
use super::transcript::{self, Exchange};
use super::{Reader, side_of, steps};
use crate::claim::ExpectedOrActual::{self, Actual, Expected, Unknown};
use crate::claim::{Claim, Claimed, Quote};
use crate::script::{Shown, dedent};

impl Reader<'_> {
    /// `introduction` is the sentence just above the block.
    pub(super) fn code_block(&mut self, block: &Block, introduction: Option<&mut Sentence>) {
        let traces = trace::traces(&block.text);
        let lines: Vec<&str> = block.text.lines().collect();
        for trace in &traces {
            self.traces.push((trace.clone(), quote_of(trace, trace.thrown.name(), &lines, block.line)));
        }
        let fence = block.fence.as_deref().unwrap_or_default();
        let has_code = self.script.has_calls();
        let is_needless = has_code && traces.is_empty() && is_aside(block, introduction.as_deref());
        if matches!(fence, "diff" | "patch") || block.section == Section::Environment || is_needless {
            return;
        }

        let announced = introduction.as_ref().and_then(|sentence| sentence.announces);
        let side = announced.unwrap_or(side_of(block.section));
        let reuse = matches!(block.section, Section::Expected | Section::Actual) || announced == Some(Expected);
        let shell_output = transcript::shell_output(&block.text);
        let text = shell_output.as_deref().unwrap_or(&block.text);
        let exchanges = transcript::from_shell(&block.text).map(|it| vec![it]).or_else(|| transcript::exchanges(text));
        if let Some(exchanges) = exchanges {
            // What a prompt printed is what happens, unless the transcript is given as the wish.
            let output_side = if reuse && side == Expected { Expected } else { Actual };
            self.latest.clear();
            for exchange in &exchanges {
                self.exchange(exchange, block.line, output_side, reuse);
            }
            return;
        }

        let output_side = if announced.is_none() && side == Unknown { Actual } else { side };
        // A trace ends the code above it.
        let cut = trace::traces(text).first().map_or(usize::MAX, |trace| trace.lines.start);
        let code = text.lines().take(cut).collect::<Vec<_>>().join("\n");
        let may_be_code = shell_output.is_none()
            && (self.dialect.table().fences.contains(&fence) || matches!(fence, "" | "text" | "txt" | "console"));
        if may_be_code && self.is_snippet(&code, has_code && (side != Unknown || fence.is_empty())) {
            self.latest.clear();
            self.exchange(&Exchange { code, ..Exchange::default() }, block.line, output_side, reuse);
            let rest = text.lines().skip(cut).collect::<Vec<_>>().join("\n");
            self.result_block(&rest, block.line + cut.min(text.len()) as u32, Actual, None);
            return;
        }
        // Data that comes before any code is an input.
        let is_input = !has_code
            && traces.is_empty()
            && side_of(block.section) == Unknown
            && introduction.as_ref().is_none_or(|it| it.subject.is_none() && it.mentions.is_empty())
            && announced != Some(Expected)
            && !text.lines().any(|line| trace::error_line(line).is_some());
        if !is_input {
            self.result_block(text, block.line, output_side, introduction);
        }
    }

    fn exchange(&mut self, exchange: &Exchange, block_line: u32, output_side: ExpectedOrActual, reuse: bool) {
        if self.budget.is_spent() || self.cancel.is_cancelled() {
            return;
        }
        let line = block_line + exchange.line as u32;
        let comment_side = if reuse { output_side } else { Unknown };
        let mut steps = Vec::new();
        // An arrow at a call starts a remark on it.
        let as_comment = format!("$1  {} <- ", self.dialect.rules().line_comment);
        let code = regex!(r"(?m)^([^#/\n]*\);?) +(?:<-+|←) ").replace_all(&exchange.code, as_comment);
        for piece in pieces(self.dialect, &code) {
            steps = self.snippet(&piece.code, line + piece.line as u32, comment_side, reuse);
            self.latest.extend(&steps);
            let Some(&last) = steps.last() else { continue };
            if is_labelled_result(&piece.output) {
                let quote = Quote::new(line + (piece.line + piece.code.lines().count()) as u32, &piece.output);
                self.add_claims(prose::comment(&piece.output), Some(last), &quote);
            } else {
                self.output(last, &piece.output, comment_side, self.script.steps[last].line + 1);
            }
        }
        let line = line + exchange.code.lines().count() as u32;
        if !self.output_by_line(&self.printing(&steps), &exchange.output, line, output_side)
            && let Some(&last) = steps.last()
        {
            self.output(last, &exchange.output, output_side, line);
        }
    }

    fn printing(&self, steps: &[usize]) -> Vec<usize> {
        steps.iter().copied().filter(|&step| self.script.steps[step].shown == Shown::Printed).collect()
    }

    /// Whether a block is code to run. Where a result is due, a lone `Point(1, 2)` is that result.
    fn is_snippet(&self, code: &str, result_is_due: bool) -> bool {
        let acts = regex!(
            r"^(import|from|const|let|var|def|class|for|with|assert|print|console\.|System\.|expect\()|^[[:word:].<>\[\], ]+ = "
        );
        let call = regex!(r"^(await |new )?[[:word:]$.]+\(");
        let pieces = pieces(self.dialect, code);
        let mut statements = pieces.iter().flat_map(|piece| flatten(self.dialect, &piece.code).statements);
        statements.any(|statement| {
            let code = &statement.code;
            let is_known = code.starts_with(char::is_lowercase) && self.repeats_call(code);
            (acts.is_match(code) && code.contains([' ', '(']))
                || (code.contains('(') && !result_is_due)
                || (call.is_match(code) && (!statement.comment.is_empty() || is_known))
        })
    }

    /// Whether code makes the outermost call of some step.
    fn repeats_call(&self, code: &str) -> bool {
        self.script.steps.iter().filter_map(|step| step.calls.first()).any(|name| code.contains(&format!("{name}(")))
    }

    /// Gives each of several steps its own line of an output. Returns whether their numbers agree.
    fn output_by_line(&mut self, steps: &[usize], text: &str, line: u32, side: ExpectedOrActual) -> bool {
        if steps.len() < 2 || self.script.steps.len() < 2 {
            return false;
        }
        let is_same_print =
            |a: &usize, b: &usize| a + 1 == *b && self.script.steps[*a].line == self.script.steps[*b].line;
        let rows: Vec<&[usize]> = steps.chunk_by(is_same_print).collect();
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        if rows.len() != lines.len() || !trace::traces(text).is_empty() {
            return false;
        }
        for (at, row) in rows.into_iter().enumerate() {
            let parts = steps::parts(lines[at]);
            if row.len() > 1 && parts.len() >= row.len() {
                for (&step, part) in row.iter().zip(&parts[parts.len() - row.len()..]) {
                    self.output(step, part, side, line + at as u32);
                }
            } else {
                self.output(row[row.len() - 1], lines[at], side, line + at as u32);
            }
        }
        true
    }

    /// A block that shows a result: of the code before it, or of the call that its introduction names.
    fn result_block(&mut self, text: &str, line: u32, side: ExpectedOrActual, introduction: Option<&mut Sentence>) {
        let text = text.trim_matches('\n');
        let text = if text.starts_with("    ") { dedent(text) } else { text.to_owned() };
        let traces = trace::traces(&text);
        let printing = self.printing(&self.latest);
        if let Some(first) = traces.first() {
            let lines: Vec<&str> = text.lines().collect();
            let before = &lines[..first.lines.start];
            self.output_by_line(&printing[..before.len().min(printing.len())], &before.join("\n"), line, side);
            for trace in &traces {
                for thrown in std::iter::once(&trace.thrown).chain(&trace.cause) {
                    let quote = quote_of(trace, thrown.kind.as_deref(), &lines, line);
                    self.claims.push(Claim::new(side, Claimed::Error(thrown.clone()), None, quote));
                }
            }
            return;
        }
        if text.trim().is_empty() || self.output_by_line(&printing, &text, line, side) {
            return;
        }
        let quote = Quote::new(line, &text);
        if regex!(r"(?im)^[[:^word:]]*expected(?-u:\b)[[:word:] ]*:").is_match(&text) {
            self.add_claims(prose::comment(&text), None, &quote);
            return;
        }
        let what = match text.lines().find_map(trace::error_line) {
            Some(thrown) => Claimed::Error(thrown),
            None => Claimed::Value(text.trim_end().to_owned()),
        };
        if let Some(sentence) = introduction.filter(|sentence| sentence.subject.is_some()) {
            sentence.claims.push(ProseClaim { subject: sentence.subject.clone(), side, what });
        } else if let [only] = printing[..] {
            self.output(only, &text, side, line);
        } else {
            let hints = self.latest.last().copied().into_iter().collect();
            self.claims.push(Claim { hints, ..Claim::new(side, what, None, quote) });
        }
    }
}

/// Whether a block is a workaround, a proposed fix or the project's own code.
fn is_aside(block: &Block, introduction: Option<&Sentence>) -> bool {
    let aside = regex!(
        r"(?i)work ?around|(?-u:\b)(fix(es|ed)? (it|this|is|would|could)|(possible|suggested|proposed|the|a) (fix|patch)|culprit|(this|these|that|offending) lines?|the source|implementation|caused by|comes? from)(?-u:\b)"
    );
    block.section == Section::Aside || introduction.is_some_and(|sentence| aside.is_match(&sentence.text))
}

/// The line of `trace` that names the error, else its first. `lines` start at line `first` of the report.
fn quote_of(trace: &Trace, name: Option<&str>, lines: &[&str], first: u32) -> Quote {
    let named = trace.lines.clone().find(|&at| name.is_some_and(|name| lines[at].contains(name)));
    let at = named.unwrap_or(trace.lines.start);
    Quote::new(first + at as u32, lines[at])
}
