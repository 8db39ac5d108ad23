//! Reads a report into a script and claims about its results.
//!
//! Invariants: nothing here looks at the project or at a run, so a report reads the same before and after a fix. The
//! work grows no faster than the report: whatever is looked through again and again has a limit on its size.

mod assertion;
mod cues;
pub(crate) mod document;
mod flatten;
pub(crate) mod lexer;
mod paragraph;
mod pieces;
mod prose;
mod steps;
pub(crate) mod trace;
mod transcript;

use std::collections::BTreeMap;

use document::{Block, Section};
use pieces::pieces;
use prose::Sentence;
use redgreen_core::{Cancel, Note, NoteKind};
use trace::Trace;
use transcript::Entry;

use crate::claim::{Claim, Quote, Stance, What};
use crate::languages::Dialect;
use crate::script::{Script, Shown};

/// Bounds the work on a report that is mostly logs.
const MAX_BLOCKS: usize = 300;
const MAX_CLAIMS: usize = 400;

#[derive(Default)]
pub(crate) struct Reading {
    pub script: Script,
    pub claims: Vec<Claim>,
    pub traces: Vec<(Trace, Quote)>,
    pub notes: Vec<Note>,
}

struct Reader<'a> {
    dialect: &'a dyn Dialect,
    cancel: &'a Cancel,
    script: Script,
    /// Each step of the script, in the form in which code is compared.
    squeezed: Vec<steps::Squeezed>,
    allowance: steps::Allowance,
    claims: Vec<Claim>,
    traces: Vec<(Trace, Quote)>,
    notes: Vec<Note>,
    renames: BTreeMap<String, String>,
    /// The steps of the latest snippet.
    latest: Vec<usize>,
}

/// A paragraph, kept until the script is whole, since prose may speak of code that comes later.
struct Paragraph {
    sentences: Vec<(Sentence, u32)>,
    section: Section,
    latest: Vec<usize>,
    /// Its first sentence began before the latest snippet, and is about it.
    resumes: bool,
}

/// Once cancelled, it returns what it has read so far.
pub(crate) fn read(dialect: &dyn Dialect, blocks: &[Block], cancel: &Cancel) -> Reading {
    let mut reader = Reader {
        dialect,
        cancel,
        script: Script::default(),
        squeezed: Vec::new(),
        allowance: steps::Allowance::default(),
        claims: Vec::new(),
        traces: Vec::new(),
        notes: Vec::new(),
        renames: BTreeMap::new(),
        latest: Vec::new(),
    };
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut after_prose = false;
    for block in blocks.iter().take(MAX_BLOCKS).take_while(|_| !cancel.is_cancelled()) {
        let base = stance_of(block.section);
        if block.fence.is_none() {
            // A sentence may run through a block: "I expect <block> to give 3".
            let resumed = paragraphs.last().and_then(|it| it.sentences.last()).map(|(it, _)| it);
            let resumed = resumed
                .filter(|it| !after_prose && block.text.starts_with(char::is_lowercase) && !it.text.ends_with('.'));
            let base = resumed
                .map(|it| it.stance)
                .filter(|it| *it == Stance::Expected && pattern!(r"^(to|is|be)\b").is_match(&block.text))
                .unwrap_or(base);
            let resumes = resumed.is_some();
            let sentences = sentences_of(block, base, cancel);
            paragraphs.push(Paragraph { sentences, section: block.section, latest: reader.latest.clone(), resumes });
        } else {
            let lead = paragraphs.last_mut().filter(|it| after_prose && it.section == block.section);
            let mut lead = lead.and_then(|it| it.sentences.last_mut());
            let known = reader.script.steps.len();
            reader.code(block, lead.as_mut().map(|(sentence, _)| sentence));
            lead.into_iter().for_each(|(sentence, line)| reader.introduced(sentence, *line, known));
        }
        after_prose = block.fence.is_none();
    }
    paragraphs.sort_by_key(|paragraph| paragraph.section == Section::Title);
    paragraphs.iter().filter(|it| it.section != Section::Environment).for_each(|it| reader.paragraph(it));
    reader.calls_from_traces();
    reader.relations(blocks);
    reader.claims.truncate(MAX_CLAIMS);
    reader.echoed_expectations();
    reader.claims.sort_by_key(|claim| claim.quote.line);
    Reading { script: reader.script, claims: reader.claims, traces: reader.traces, notes: reader.notes }
}

/// Each with its line.
fn sentences_of(block: &Block, base: Stance, cancel: &Cancel) -> Vec<(Sentence, u32)> {
    let mut sentences = Vec::new();
    let mut line = block.line;
    let mut counted = 0;
    let mut start = 0;
    while start < block.text.len() && !cancel.is_cancelled() {
        let part = prose::first_part(&block.text[start..]);
        for mut sentence in prose::sentences(part, base) {
            sentence.offset += start;
            line += block.text[counted..sentence.offset].matches('\n').count() as u32;
            counted = sentence.offset;
            sentences.push((sentence, line));
        }
        start += part.len();
    }
    sentences
}

/// The line of `trace` that names the error, else its first. `lines` start at line `first` of the report.
fn quote_of(trace: &Trace, name: Option<&str>, lines: &[&str], first: u32) -> Quote {
    let named = trace.lines.clone().find(|&at| name.is_some_and(|name| lines[at].contains(name)));
    let at = named.unwrap_or(trace.lines.start);
    Quote::new(first + at as u32, lines[at])
}

fn stance_of(section: Section) -> Stance {
    match section {
        Section::Expected => Stance::Expected,
        Section::Actual => Stance::Actual,
        _ => Stance::Unknown,
    }
}

impl Reader<'_> {
    fn assume(&mut self, text: &str, line: u32, quote: &str) {
        self.notes.push(crate::note(NoteKind::Assumption, text, &Quote::new(line, quote)));
    }

    fn code(&mut self, block: &Block, lead: Option<&mut Sentence>) {
        let fence = block.fence.as_deref().unwrap_or_default();
        let aside = pattern!(
            r"(?i)work ?around|\b(fix(es|ed)? (it|this|is|would|could)|(possible|suggested|proposed|the|a) (fix|patch)|culprit|(this|these|that|offending) lines?|the source|implementation|caused by|comes? from)\b"
        );
        let is_aside = block.section == Section::Aside || lead.as_ref().is_some_and(|it| aside.is_match(&it.text));
        let said = lead.as_ref().and_then(|it| it.leads);
        let stance = said.unwrap_or(stance_of(block.section));
        let shown = if said.is_none() && stance == Stance::Unknown { Stance::Actual } else { stance };
        let found = trace::traces(&block.text);
        let lines: Vec<&str> = block.text.lines().collect();
        for trace in &found {
            self.traces.push((trace.clone(), quote_of(trace, trace.thrown.name(), &lines, block.line)));
        }
        let has_code = self.script.steps.iter().any(|step| !step.calls.is_empty());
        if matches!(fence, "diff" | "patch")
            || block.section == Section::Environment
            || (is_aside && has_code && found.is_empty())
        {
            return;
        }
        let shell = transcript::shell_output(&block.text);
        let text = shell.as_deref().unwrap_or(&block.text);
        let reuse = matches!(block.section, Section::Expected | Section::Actual) || said == Some(Stance::Expected);
        let is_foreign =
            !self.dialect.table().fences.contains(&fence) && !matches!(fence, "" | "text" | "txt" | "console");
        let entries = if let Some(entry) = transcript::from_shell(&block.text) {
            vec![entry]
        } else if let Some(entries) = transcript::entries(text) {
            entries
        } else {
            // A trace ends the code above it.
            let cut = trace::traces(text).first().map_or(usize::MAX, |trace| trace.lines.start);
            let (code, rest): (Vec<_>, Vec<_>) = text.lines().enumerate().partition(|(at, _)| *at < cut);
            let join = |lines: Vec<(usize, &str)>| lines.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n");
            let (code, rest) = (join(code), join(rest));
            if is_foreign
                || shell.is_some()
                || !self.is_snippet(&code, has_code && (stance != Stance::Unknown || fence.is_empty()))
            {
                // Data that comes before any code is an input.
                let is_input = !has_code
                    && found.is_empty()
                    && stance_of(block.section) == Stance::Unknown
                    && lead.as_ref().is_none_or(|it| it.subject.is_none() && it.mentions.is_empty())
                    && said != Some(Stance::Expected)
                    && !text.lines().any(|line| trace::error_line(line).is_some());
                if is_input {
                    return;
                }
                return self.result_block(text, block.line, shown, lead);
            }
            self.latest.clear();
            self.entry(&Entry { code, ..Entry::default() }, block.line, shown, reuse);
            return self.result_block(&rest, block.line + cut.min(text.len()) as u32, Stance::Actual, None);
        };
        self.latest.clear();
        // What a prompt printed is what happens, unless the transcript is given as the wish.
        let shown = if reuse && stance == Stance::Expected { stance } else { Stance::Actual };
        entries.iter().for_each(|entry| self.entry(entry, block.line, shown, reuse));
    }

    fn entry(&mut self, entry: &Entry, first: u32, shown: Stance, reuse: bool) {
        if self.allowance.is_spent() || self.cancel.is_cancelled() {
            return;
        }
        let line = first + entry.line as u32;
        let commented = if reuse { shown } else { Stance::Unknown };
        let mut steps = Vec::new();
        for piece in pieces(self.dialect, &entry.code) {
            steps = self.snippet(&piece.code, line + piece.line as u32, commented, reuse);
            self.latest.extend(&steps);
            let labelled = pattern!(r"^(?i:expected|actual|got|output|results?)\b[\w ]*:").is_match(&piece.output);
            match steps.last() {
                Some(&last) if labelled => {
                    let quote = Quote::new(line + (piece.line + piece.code.lines().count()) as u32, &piece.output);
                    let said = prose::comment(&piece.output).into_iter();
                    self.claims.extend(said.map(|said| Claim::new(said.stance, said.what, Some(last), quote.clone())));
                }
                Some(&last) => self.output(last, &piece.output, commented, self.script.steps[last].line + 1),
                None => {}
            }
        }
        let printing: Vec<usize> =
            steps.iter().copied().filter(|&it| self.script.steps[it].shown == Shown::Printed).collect();
        let line = line + entry.code.lines().count() as u32;
        if let (false, Some(&last)) = (self.spread(&printing, &entry.output, line, shown), steps.last()) {
            self.output(last, &entry.output, shown, line);
        }
    }

    /// Whether a block is code to run. Where a result is due, a lone `Point(1, 2)` is that result.
    fn is_snippet(&self, code: &str, result_is_due: bool) -> bool {
        let pieces = pieces(self.dialect, code);
        let statements = pieces.iter().flat_map(|piece| flatten::flatten(self.dialect, &piece.code).statements);
        statements.into_iter().any(|flat| {
            let is_call = pattern!(r"^(await |new )?[\w$.]+\(").is_match(&flat.code);
            let is_known = self
                .script
                .steps
                .iter()
                .any(|step| step.calls.first().is_some_and(|name| flat.code.contains(&format!("{name}("))));
            let acts = pattern!(
                r"^(import|from|const|let|var|def|for|with|assert|print|console\.|System\.|expect\()|^[\w.<>\[\], ]+ = "
            );
            acts.is_match(&flat.code) && flat.code.contains([' ', '('])
                || flat.code.contains('(') && !result_is_due
                || is_call && (!flat.comment.is_empty() || is_known && flat.code.starts_with(char::is_lowercase))
        })
    }

    /// Gives each of several steps its own line of an output, if the numbers agree.
    fn spread(&mut self, steps: &[usize], text: &str, line: u32, stance: Stance) -> bool {
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let by_line = self.script.steps.len() > 1 && steps.len() > 1;
        let mut rows: Vec<Vec<usize>> = Vec::new();
        for &step in steps.iter().filter(|_| by_line) {
            let on_line = |row: &&mut Vec<usize>| {
                row[0] + row.len() == step && self.script.steps[row[0]].line == self.script.steps[step].line
            };
            match rows.last_mut().filter(on_line) {
                Some(row) => row.push(step),
                None => rows.push(vec![step]),
            }
        }
        if rows.is_empty() || rows.len() != lines.len() || !trace::traces(text).is_empty() {
            return false;
        }
        for (at, (row, text)) in rows.iter().zip(lines).enumerate() {
            let parts = steps::parts(text);
            if let ([_, _, ..], Some(first)) = (&row[..], parts.len().checked_sub(row.len())) {
                row.iter()
                    .zip(&parts[first..])
                    .for_each(|(&step, part)| self.output(step, part, stance, line + at as u32));
            } else {
                self.output(row[row.len() - 1], text, stance, line + at as u32);
            }
        }
        true
    }

    /// A block that shows a result: of the code before it, or of the call that its lead-in names.
    fn result_block(&mut self, text: &str, line: u32, stance: Stance, lead: Option<&mut Sentence>) {
        let text = text.trim_matches('\n');
        let text = if text.starts_with("    ") { crate::script::dedent(text) } else { text.to_owned() };
        let traces = trace::traces(&text);
        let printing: Vec<usize> =
            self.latest.iter().copied().filter(|&it| self.script.steps[it].shown == Shown::Printed).collect();
        if let Some(first) = traces.first() {
            let before: Vec<&str> = text.lines().take(first.lines.start).collect();
            self.spread(&printing[..before.len().min(printing.len())], &before.join("\n"), line, stance);
            let lines: Vec<&str> = text.lines().collect();
            for trace in &traces {
                for thrown in std::iter::once(&trace.thrown).chain(&trace.cause) {
                    let quote = quote_of(trace, thrown.kind.as_deref(), &lines, line);
                    self.claims.push(Claim::new(stance, What::Error(thrown.clone()), None, quote));
                }
            }
            return;
        }
        if text.trim().is_empty() || self.spread(&printing, &text, line, stance) {
            return;
        }
        let quote = Quote::new(line, &text);
        if pattern!(r"(?im)^\W*expected\b[\w ]*:").is_match(&text) {
            let said = prose::comment(&text).into_iter();
            return self.claims.extend(said.map(|said| Claim::new(said.stance, said.what, None, quote.clone())));
        }
        let what =
            text.lines().find_map(trace::error_line).map_or(What::Value(text.trim_end().to_owned()), What::Error);
        match (lead, &printing[..]) {
            (Some(lead), _) if lead.subject.is_some() => {
                lead.said.push(prose::Said { subject: lead.subject.clone(), stance, what })
            }
            (_, &[only]) => self.output(only, &text, stance, line),
            _ => self.claims.push(Claim {
                hints: self.latest.last().copied().into_iter().collect(),
                ..Claim::new(stance, what, None, quote)
            }),
        }
    }

    /// A trace shows the reporter's own call, which is all there is where the report has no code.
    fn calls_from_traces(&mut self) {
        if self.script.steps.iter().any(|step| !step.calls.is_empty()) {
            return;
        }
        let first =
            self.traces.iter().find_map(|(trace, quote)| Some((trace.frames.first()?.code.clone(), quote.line)));
        if let Some((code, line)) = first.filter(|(code, _)| pattern!(r#"\(.*['"\d\[{]"#).is_match(code)) {
            self.snippet(&code, line, Stance::Unknown, true);
        }
    }
}
