//! Reads a report into a script and claims about its results.
//!
//! Invariants: nothing here looks at the project or at a run, so a report reads the same before and after a fix. The
//! work grows no faster than the report: whatever is looked through again and again has a limit on its size.

mod assertion;
mod code_block;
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

use lazy_regex::regex;
use redgreen_core::{Cancel, Note, NoteKind};

use self::document::{Block, Section};
use self::prose::Sentence;
use self::trace::Trace;
use crate::claim::ExpectedOrActual::{self, Actual, Expected, Unknown};
use crate::claim::{Claim, Quote};
use crate::languages::Dialect;
use crate::script::Script;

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
    normalized: Vec<steps::NormalizedStep>,
    budget: steps::CodeBudget,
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
        normalized: Vec::new(),
        budget: steps::CodeBudget::default(),
        claims: Vec::new(),
        traces: Vec::new(),
        notes: Vec::new(),
        renames: BTreeMap::new(),
        latest: Vec::new(),
    };
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut after_prose = false;
    for block in blocks.iter().take(MAX_BLOCKS) {
        if cancel.is_cancelled() {
            break;
        }
        if block.fence.is_none() {
            let before_code = if after_prose { None } else { paragraphs.last() };
            paragraphs.push(reader.prose_block(block, before_code));
        } else {
            let introduction = paragraphs.last_mut().filter(|it| after_prose && it.section == block.section);
            match introduction.and_then(|paragraph| paragraph.sentences.last_mut()) {
                Some((sentence, line)) => {
                    let first = reader.script.steps.len();
                    reader.code_block(block, Some(sentence));
                    reader.introduced(sentence, *line, first);
                }
                None => reader.code_block(block, None),
            }
        }
        after_prose = block.fence.is_none();
    }
    paragraph::spread_over_lists(&mut paragraphs);
    paragraphs.sort_by_key(|paragraph| paragraph.section == Section::Title);
    for paragraph in paragraphs.iter().filter(|paragraph| paragraph.section != Section::Environment) {
        reader.paragraph(paragraph);
    }
    reader.calls_from_traces();
    reader.relations(blocks);
    reader.claims.truncate(MAX_CLAIMS);
    reader.echoed_expectations();
    reader.claims.sort_by_key(|claim| claim.quote.line);
    Reading { script: reader.script, claims: reader.claims, traces: reader.traces, notes: reader.notes }
}

/// Each with its line.
fn sentences_of(block: &Block, base: ExpectedOrActual, cancel: &Cancel) -> Vec<(Sentence, u32)> {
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

fn side_of(section: Section) -> ExpectedOrActual {
    match section {
        Section::Expected => Expected,
        Section::Actual => Actual,
        _ => Unknown,
    }
}

impl Reader<'_> {
    fn assume(&mut self, text: &str, line: u32, quote: &str) {
        self.notes.push(Quote::new(line, quote).note(NoteKind::Assumption, text));
    }

    /// `before_code` is the last paragraph, if a block of code stands between it and this one.
    fn prose_block(&self, block: &Block, before_code: Option<&Paragraph>) -> Paragraph {
        let mut side = side_of(block.section);
        let mut resumes = false;
        // A sentence may run through a block: "I expect <block> to give 3".
        if let Some((sentence, _)) = before_code.and_then(|paragraph| paragraph.sentences.last())
            && block.text.starts_with(char::is_lowercase)
            && !sentence.text.ends_with('.')
        {
            resumes = true;
            if sentence.side == Expected && regex!(r"^(to|is|be)(?-u:\b)").is_match(&block.text) {
                side = Expected;
            }
        }
        let sentences = sentences_of(block, side, self.cancel);
        Paragraph { sentences, section: block.section, latest: self.latest.clone(), resumes }
    }

    /// A trace shows the reporter's own call, which is all there is where the report has no code.
    fn calls_from_traces(&mut self) {
        if self.script.has_calls() {
            return;
        }
        let first =
            self.traces.iter().find_map(|(trace, quote)| Some((trace.frames.first()?.code.clone(), quote.line)));
        if let Some((code, line)) = first.filter(|(code, _)| regex!(r#"\(.*['"0-9\[{]"#).is_match(code)) {
            self.snippet(&code, line, Unknown, true);
        }
    }
}
