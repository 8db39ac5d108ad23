//! Reads a report into a script and claims about its results.
//!
//! Invariant: nothing here looks at the project or at a run, so a report reads the same before and after a fix.

mod assertion;
mod cues;
pub(crate) mod document;
mod flatten;
pub(crate) mod lexer;
mod paragraph;
mod prose;
mod steps;
pub(crate) mod trace;
mod transcript;

use std::collections::BTreeMap;

use document::{Block, Section};
use prose::Sentence;
use redgreen_core::{Note, NoteKind};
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
    script: Script,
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

pub(crate) fn read(dialect: &dyn Dialect, blocks: &[Block]) -> Reading {
    let (script, claims, traces, notes, renames, latest) = Default::default();
    let mut reader = Reader { dialect, script, claims, traces, notes, renames, latest };
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut after_prose = false;
    for block in blocks.iter().take(MAX_BLOCKS) {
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
            let line = |sentence: &Sentence| block.line + block.text[..sentence.offset].matches('\n').count() as u32;
            let sentences = prose::sentences(&block.text, base).into_iter().map(|it| (it.clone(), line(&it))).collect();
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
    reader.echoed_expectations();
    reader.claims.truncate(MAX_CLAIMS);
    reader.claims.sort_by_key(|claim| claim.quote.line);
    Reading { script: reader.script, claims: reader.claims, traces: reader.traces, notes: reader.notes }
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
        let quote = |trace: &Trace| {
            let at = block.text.lines().position(|line| trace.thrown.name().is_some_and(|name| line.contains(name)));
            Quote::new(block.line + at.unwrap_or(0) as u32, block.text.lines().nth(at.unwrap_or(0)).unwrap_or_default())
        };
        self.traces.extend(found.iter().map(|trace| (trace.clone(), quote(trace))));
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
        let line = first + entry.line as u32;
        let commented = if reuse { shown } else { Stance::Unknown };
        let mut steps = Vec::new();
        for piece in flatten::pieces(self.dialect, &entry.code) {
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
        let pieces = flatten::pieces(self.dialect, code);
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
            let thrown = traces.iter().flat_map(|trace| [Some(&trace.thrown), trace.cause.as_ref()]).flatten();
            let quote = |kind: &Option<String>| {
                let found = text
                    .lines()
                    .enumerate()
                    .find(|(_, it)| kind.as_ref().is_some_and(|kind| it.contains(kind.as_str())));
                found.map_or(Quote::new(line, &text), |(at, it)| Quote::new(line + at as u32, it))
            };
            self.claims.extend(thrown.map(|it| Claim::new(stance, What::Error(it.clone()), None, quote(&it.kind))));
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
