//! Splits a report into prose and code, each with the section that it stands in.
//!
//! Markdown decides only fences, headings and comments. The rest is read from the source line by line, since people
//! paste transcripts and traces without a fence, and Markdown would take those for quotes and emphasis.

use std::ops::Range;

use lazy_regex::regex;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use redgreen_core::SourceText;

use super::{trace, transcript};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Section {
    #[default]
    Other,
    Title,
    Expected,
    Actual,
    /// Workarounds, guesses at the cause and proposed fixes: code that does not show the bug.
    Aside,
    Environment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    /// For code, the language of its fence, which may be empty.
    pub fence: Option<String>,
    pub text: String,
    pub line: u32,
    pub section: Section,
}

/// Longer lines are minified code or data, and no reader can use them.
const MAX_LINE: usize = 4000;

#[derive(Default)]
struct Splitter {
    blocks: Vec<Block>,
    section: Section,
    /// The section that the last heading began. A label inside it speaks only for what follows the label.
    heading: Section,
    /// Whether the next unfenced line may continue the last block.
    open: bool,
    columns: Vec<Section>,
}

pub(crate) fn blocks(report: &str) -> Vec<Block> {
    let source = SourceText::from(report);
    let mut splitter = Splitter::default();
    let mut done = 0;
    for Markup { range, fence } in markup(report) {
        if range.start < done {
            continue;
        }
        splitter.unfenced(&report[done..range.start], source.line_of(done));
        if let Some(Fence { language, text }) = fence {
            let text = text.lines().map(|line| if line.len() > MAX_LINE { "" } else { line }).collect::<Vec<_>>();
            splitter.push(Some(language), &text.join("\n"), source.line_of(range.start) + 1);
        }
        done = range.end;
        splitter.open = false;
    }
    splitter.unfenced(&report[done..], source.line_of(done));
    joined(splitter.blocks)
}

/// A sentence may run through several paragraphs, where a piece of its code stands alone.
fn joined(blocks: Vec<Block>) -> Vec<Block> {
    let mut joined: Vec<Block> = Vec::new();
    for block in blocks {
        if let Some(last) = joined.last_mut()
            && (last.fence.is_none() && block.fence.is_none() && last.section == block.section)
            && last.text.len() < MAX_LINE
            && goes_on(&last.text, &block.text)
        {
            let end = last.line as usize + last.text.matches('\n').count();
            last.text += &"\n".repeat((block.line as usize).saturating_sub(end).max(1));
            last.text += &block.text;
        } else {
            joined.push(block);
        }
    }
    joined
}

fn goes_on(start: &str, rest: &str) -> bool {
    let is_only_code = regex!(r"^`[^`]+`$").is_match(rest.trim());
    let start = start.trim_end();
    (is_only_code && start.ends_with(char::is_alphabetic))
        || (start.ends_with('`') && rest.starts_with(char::is_lowercase))
}

/// A fenced block, or else a comment.
struct Markup {
    range: Range<usize>,
    fence: Option<Fence>,
}

struct Fence {
    language: String,
    text: String,
}

fn markup(report: &str) -> Vec<Markup> {
    let mut found: Vec<Markup> = Vec::new();
    for (event, range) in Parser::new(report).into_offset_iter() {
        match (event, found.last_mut()) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                let language = info.split([' ', ',', '{']).next().unwrap_or_default().to_lowercase();
                found.push(Markup { range, fence: Some(Fence { language, text: String::new() }) });
            }
            (Event::Text(text), Some(Markup { range: block, fence: Some(fence) })) if block.contains(&range.start) => {
                fence.text.push_str(&text);
            }
            _ => {}
        }
    }
    let fenced: Vec<Range<usize>> = found.iter().map(|markup| markup.range.clone()).collect();
    for comment in regex!(r"(?s)<!--.*?-->").find_iter(report) {
        let next_fence = fenced.get(fenced.partition_point(|fence| fence.end <= comment.start()));
        if next_fence.is_none_or(|fence| fence.start > comment.start()) {
            found.push(Markup { range: comment.range(), fence: None });
        }
    }
    found.sort_by_key(|markup| markup.range.start);
    found
}

impl Splitter {
    fn push(&mut self, fence: Option<String>, text: &str, line: u32) {
        self.blocks.push(Block { fence, text: text.to_owned(), line, section: self.section });
        self.open = true;
    }

    fn unfenced(&mut self, text: &str, first: u32) {
        // A transcript or a trace holds every line up to the next blank one.
        let mut verbatim = false;
        let mut depth = 0;
        let lines: Vec<&str> = text.split('\n').collect();
        for (index, &raw) in lines.iter().enumerate() {
            let number = first + index as u32;
            let in_code = self.open && self.blocks.last().is_some_and(|block| block.fence.is_some());
            let next = lines.get(index + 1).copied().unwrap_or_default();
            let indented = raw.starts_with("    ") || raw.starts_with('\t');
            if raw.trim().is_empty() || raw.len() > MAX_LINE {
                verbatim = false;
                depth = 0;
                self.open = in_code;
                if in_code {
                    self.append("");
                }
                continue;
            }
            let prompt = regex!(r"^\s*(>>>|In \[[0-9]*\]:|jshell>|\$ )").is_match(raw)
                || raw.strip_prefix("> ").is_some_and(looks_like_code);
            verbatim |= prompt || trace::is_part(raw) || (trace::is_part(next) && trace::error_line(raw).is_some());
            let comment = regex!(r"^\s*(#|//) ").is_match(raw)
                && !self.blocks.is_empty()
                && (looks_like_code(next) || (in_code && !lines[index.saturating_sub(1)].trim().is_empty()));
            let is_item = regex!(r"^\s*([-*+]|[0-9]+[.)]) ").is_match(raw);
            let by_indent = indented && !is_item && (in_code || !self.open);
            let continues = in_code && (depth > 0 || (raw.starts_with(['}', ')', ']', ' ']) && !is_item));
            if verbatim || comment || by_indent || continues || looks_like_code(raw) {
                depth += transcript::opened(raw);
                if in_code {
                    self.append(raw);
                } else {
                    self.push(Some(String::new()), raw, number);
                }
            } else {
                self.open &= !in_code && !is_item;
                self.prose(raw, number);
            }
        }
    }

    /// Adds a line to the last block.
    fn append(&mut self, line: &str) {
        if let Some(block) = self.blocks.last_mut() {
            block.text.extend(["\n", line]);
        }
    }

    fn prose(&mut self, raw: &str, number: u32) {
        let boilerplate = regex!(
            r"(?i)^\s*([-*] \[[ x]\]|_?no response_?\s*$|a clear and concise|[-=*_]{3,}\s*$|\|[-:| ]+$|</?[[:word:]]+>\s*$)"
        );
        if boilerplate.is_match(raw) {
            return;
        }
        let line = regex!(r"^\s*(>\s*)*([-*+] +|[0-9]+[.)] +)?").replace(raw, "");
        let line = regex!(r"</?(code|tt|kbd)>").replace_all(&line, "`");
        let line = regex!(r"!?\[([^\]]*)\]\(https?://[^)]*\)").replace_all(&line, "$1");
        if line.starts_with('|') {
            return self.table_row(&line, number);
        }
        let heading = regex!(r"^(?:#{1,6} +(.*?)[ #]*|\*\*([^*`]+)\*\*:?\s*|([A-Za-z][[:word:] ()/']{2,30}):\s*)$");
        if let Some(found) = heading.captures(&line) {
            match found.get(1).or(found.get(2)) {
                Some(title) => self.start_heading(title.as_str(), number),
                None => self.start_label(&found[3], &line, number),
            }
            return;
        }
        let labelled = regex!(r"^\*{0,2}([A-Za-z][A-Za-z ]{2,28}?)(?:\*\*:|:\*\*|:|\*\*)\s+(\S.*)");
        if let Some(found) = labelled.captures(&line)
            && let Some(section) = self.section_of_label(&found[1])
        {
            self.section = section;
            self.push(None, &found[2], number);
            self.section = if line.starts_with("**") { Section::Other } else { self.heading };
        } else if self.open && !self.blocks.is_empty() {
            self.append(&line);
        } else {
            self.push(None, &line, number);
        }
    }

    /// A heading that names no section is prose.
    fn start_heading(&mut self, title: &str, number: u32) {
        let named = if may_name_section(title) { section_of(title) } else { None };
        if named.is_none() {
            let is_first = self.blocks.is_empty() && self.section == Section::Other;
            self.section = if is_first { Section::Title } else { Section::Other };
            self.push(None, title, number);
        }
        self.section = named.unwrap_or_default();
        self.heading = self.section;
        self.open = false;
    }

    /// A `line` that holds only a label and a colon.
    fn start_label(&mut self, label: &str, line: &str, number: u32) {
        match self.section_of_label(label) {
            Some(section) if may_name_section(label) => {
                self.section = section;
                self.open = false;
            }
            _ => {
                self.section = self.heading;
                self.push(None, line, number);
            }
        }
    }

    fn section_of_label(&self, label: &str) -> Option<Section> {
        // "Output:" is the wanted output under a heading that says so.
        let neutral = regex!(r"(?i)^(the )?(outputs?|results?|error|returns|prints|code|example)$");
        if self.heading == Section::Expected && neutral.is_match(label) { None } else { section_of(label) }
    }

    /// A row of a table of inputs and results becomes the sentence that says the same.
    fn table_row(&mut self, line: &str, number: u32) {
        let cells: Vec<&str> = line.trim().trim_matches('|').split('|').map(str::trim).collect();
        let kinds: Vec<Section> = cells.iter().map(|cell| section_of(cell).unwrap_or_default()).collect();
        if kinds.contains(&Section::Expected) && !line.contains('`') {
            self.columns = kinds;
            return;
        }
        let mut phrases = Vec::new();
        for (column, cell) in cells.into_iter().enumerate() {
            phrases.push(match self.columns.get(column) {
                Some(Section::Expected) => format!("; expected {cell}"),
                Some(Section::Actual) => format!("; got {cell}"),
                _ => cell.to_owned(),
            });
        }
        self.push(None, &phrases.join(" "), number);
        self.open = false;
    }
}

fn may_name_section(title: &str) -> bool {
    title.split(' ').count() <= 7 && !title.contains(['`', '('])
}

fn section_of(title: &str) -> Option<Section> {
    let title = title.trim().to_lowercase();
    let expected = regex!(r"(?-u:\b)(expect[[:word:]]*|desired|wanted|should happen|correct (output|result))(?-u:\b)")
        .is_match(&title);
    let actual = regex!(
        r"(?-u:\b)(actual[[:word:]]*|observed|instead|what happen[[:word:]]+|current (behavio[[:word:]]+|output|result))(?-u:\b)|^(the )?(got|outputs?|results?|error|returns|prints)$"
    );
    let rows = [
        (
            regex!(r"work ?around|(?-u:\b)(fix|solution|patch|cause|analysis|proposal|suggestion)(?-u:\b)"),
            Section::Aside,
        ),
        (
            regex!(r"^(your |my )?(environment|versions?|system|platform|os)(?-u:\b)|(?-u:\b)versions?$"),
            Section::Environment,
        ),
        (
            regex!(
                r"(?-u:\b)(reproduc[[:word:]]+|repro|steps|did you do|descri[[:word:]]+|summary|example|context|code|notes?)(?-u:\b)"
            ),
            Section::Other,
        ),
    ];
    match (expected, actual.is_match(&title)) {
        (true, true) => Some(Section::Other),
        (true, false) => Some(Section::Expected),
        (false, true) => Some(Section::Actual),
        _ => rows.iter().find(|(words, _)| words.is_match(&title)).map(|(_, section)| *section),
    }
}

/// Whether a line outside any fence is a statement and not a sentence.
fn looks_like_code(line: &str) -> bool {
    let starts = regex!(
        r#"(?x)^\s*(
            import\ [[:word:].]+(\ as\ [[:word:]]+|(,\ [[:word:].]+)*);?\s*$ | import\ .*(['";{]\s*$) | from\ [[:word:].]+\ import\ |
            (const|let|var)\ [[:word:]$\[{][^=]*= | (async\ )?(def|function)\ [[:word:]]+\( | class\ [[:word:]]+.*[:{]\s*$ | @[[:word:]]+(\(.*)?$ |
            (for|with|if|while)\ .*[(\[=].*[:{]\s*$ | for\ [[:word:]]+\ in\ [[:word:]]+:$ | assert\ .*[(=] | public\ .*\{\s*$ |
            ([A-Za-z][[:word:].<>,\[\]]*\ )?[[:word:].$\[\]'"]+\ =\ \S )"#
    );
    let call = regex!(r"^\s*(await |new )?[A-Za-z_$][[:word:].$]*\((.*[)\]{(,])?(\.[[:word:]]+)*;?\s*((#|//).*)?$");
    let wordy =
        regex!(r#"^[^#/'"]*[)[:word:]] [a-z]+ [a-z]+ [a-z]+ [a-z]+ |^[^#/'"]*\) (returns|gives|is|should|and) "#);
    (starts.is_match(line) || call.is_match(line)) && !wordy.is_match(line)
}
