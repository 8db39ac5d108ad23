//! Splits a report into prose and code, each with the section that it stands in.
//!
//! Markdown decides only fences, headings and comments. The rest is read from the source line by line, since people
//! paste transcripts and traces without a fence, and Markdown would take those for quotes and emphasis.

use std::ops::Range;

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
    /// Whether the next loose line may continue the last block.
    open: bool,
    columns: Vec<Section>,
}

pub(crate) fn blocks(report: &str) -> Vec<Block> {
    let source = SourceText::from(report);
    let (mut splitter, mut done) = (Splitter::default(), 0);
    for (range, fence) in marked(report) {
        if range.start < done {
            continue;
        }
        splitter.loose(&report[done..range.start], source.line_of(done));
        if let Some((fence, text)) = fence {
            let text = text.lines().map(|line| if line.len() > MAX_LINE { "" } else { line }).collect::<Vec<_>>();
            splitter.push(Some(fence), &text.join("\n"), source.line_of(range.start) + 1);
        }
        (done, splitter.open) = (range.end, false);
    }
    splitter.loose(&report[done..], source.line_of(done));
    splitter.blocks
}

/// A fenced block, with its language and content, or a comment.
type Marked = (Range<usize>, Option<(String, String)>);

fn marked(report: &str) -> Vec<Marked> {
    let mut found: Vec<Marked> = Vec::new();
    for (event, range) in Parser::new(report).into_offset_iter() {
        match (event, found.last_mut()) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                let language = info.split([' ', ',', '{']).next().unwrap_or_default().to_lowercase();
                found.push((range, Some((language, String::new()))));
            }
            (Event::Text(text), Some((block, Some((_, content))))) if block.contains(&range.start) => {
                content.push_str(&text);
            }
            _ => {}
        }
    }
    let fenced: Vec<Range<usize>> = found.iter().map(|(range, _)| range.clone()).collect();
    let is_fenced = |at: usize| fenced.get(fenced.partition_point(|it| it.end <= at)).is_some_and(|it| it.start <= at);
    let comments = pattern!(r"(?s)<!--.*?-->").find_iter(report).filter(|it| !is_fenced(it.start()));
    found.extend(comments.map(|comment| (comment.range(), None)));
    found.sort_by_key(|(range, _)| range.start);
    found
}

impl Splitter {
    fn push(&mut self, fence: Option<String>, text: &str, line: u32) {
        self.blocks.push(Block { fence, text: text.to_owned(), line, section: self.section });
        self.open = true;
    }

    fn loose(&mut self, text: &str, first: u32) {
        // A transcript or a trace holds every line up to the next blank one.
        let (mut verbatim, mut depth) = (false, 0);
        let lines: Vec<&str> = text.split('\n').collect();
        for (index, &raw) in lines.iter().enumerate() {
            let number = first + index as u32;
            let in_code = self.open && self.blocks.last().is_some_and(|block| block.fence.is_some());
            let next = lines.get(index + 1).copied().unwrap_or_default();
            let indented = raw.starts_with("    ") || raw.starts_with('\t');
            if raw.trim().is_empty() || raw.len() > MAX_LINE {
                (verbatim, depth) = (false, 0);
                self.open = in_code;
                self.extend(in_code, "");
                continue;
            }
            let prompt = pattern!(r"^\s*(>>>|In \[\d*\]:|jshell>|\$ )").is_match(raw)
                || raw.strip_prefix("> ").is_some_and(looks_like_code);
            verbatim |= prompt || trace::is_part(raw) || trace::is_part(next) && trace::error_line(raw).is_some();
            let comment = pattern!(r"^\s*(#|//) ").is_match(raw)
                && !self.blocks.is_empty()
                && (looks_like_code(next) || (in_code && !lines[index.saturating_sub(1)].trim().is_empty()));
            let is_item = pattern!(r"^\s*([-*+]|\d+[.)]) ").is_match(raw);
            let by_indent = indented && !is_item && (in_code || !self.open);
            let continues = in_code && (depth > 0 || raw.starts_with(['}', ')', ']', ' ']) && !is_item);
            if verbatim || comment || by_indent || continues || looks_like_code(raw) {
                depth += transcript::opened(raw);
                if !self.extend(in_code, raw) {
                    self.push(Some(String::new()), raw, number);
                }
            } else {
                self.open &= !in_code && !is_item;
                self.prose(raw, number);
            }
        }
    }

    fn extend(&mut self, may: bool, line: &str) -> bool {
        let block = self.blocks.last_mut().filter(|_| may);
        block.map(|block| block.text.extend(["\n", line])).is_some()
    }

    fn prose(&mut self, raw: &str, number: u32) {
        let boilerplate = pattern!(
            r"(?i)^\s*([-*] \[[ x]\]|_?no response_?\s*$|a clear and concise|[-=*_]{3,}\s*$|\|[-:| ]+$|</?\w+>\s*$)"
        );
        if boilerplate.is_match(raw) {
            return;
        }
        let line = pattern!(r"^\s*(>\s*)*([-*+] +|\d+[.)] +)?").replace(raw, "");
        let line = pattern!(r"</?(code|tt|kbd)>").replace_all(&line, "`");
        let line = pattern!(r"!?\[([^\]]*)\]\(https?://[^)]*\)").replace_all(&line, "$1");
        if line.starts_with('|') {
            return self.table_row(&line, number);
        }
        let is_first = self.blocks.is_empty() && self.section == Section::Other;
        let heading = pattern!(r"^(?:#{1,6} +(.*?)[ #]*|\*\*([^*`]+)\*\*:?\s*|([A-Za-z][\w ()/']{2,30}):\s*)$");
        // "Output:" is the wanted output under a heading that says so.
        let within = self.heading;
        let labelled = |title: &str| {
            let is_neutral =
                pattern!(r"(?i)^(the )?(outputs?|results?|error|returns|prints|code|example)$").is_match(title);
            section_of(title).filter(|_| !(is_neutral && within == Section::Expected))
        };
        if let Some(found) = heading.captures(&line) {
            let title = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
            let is_label = found.get(3).is_some();
            let named = if is_label { labelled(title) } else { section_of(title) };
            let named = named.filter(|_| title.split(' ').count() <= 7 && !title.contains(['`', '(']));
            if named.is_none() && is_label {
                self.section = self.heading;
                return self.push(None, &line, number);
            }
            if named.is_none() {
                self.section = if is_first { Section::Title } else { Section::Other };
                self.push(None, title, number);
            }
            (self.section, self.open) = (named.unwrap_or_default(), false);
            self.heading = if is_label { self.heading } else { self.section };
            return;
        }
        let label = pattern!(r"^\*{0,2}([A-Za-z][A-Za-z ]{2,28}?)(?:\*\*:|:\*\*|:|\*\*)\s+(\S.*)").captures(&line);
        let label = label.and_then(|found| Some((labelled(&found[1])?, found[2].to_owned())));
        match label {
            Some((section, rest)) => {
                self.section = section;
                self.push(None, &rest, number);
                self.section = if line.starts_with("**") { Section::Other } else { self.heading };
            }
            None if self.extend(self.open, &line) => {}
            None => self.push(None, &line, number),
        }
    }

    /// A row of a table of inputs and results becomes the sentence that says the same.
    fn table_row(&mut self, line: &str, number: u32) {
        let cells: Vec<&str> = line.trim().trim_matches('|').split('|').map(str::trim).collect();
        let kinds: Vec<Section> = cells.iter().map(|cell| section_of(cell).unwrap_or_default()).collect();
        if kinds.contains(&Section::Expected) && !line.contains('`') {
            self.columns = kinds;
            return;
        }
        let phrase = |(cell, column): (&&str, &Section)| match column {
            Section::Expected => format!("; expected {cell}"),
            Section::Actual => format!("; got {cell}"),
            _ => (*cell).to_owned(),
        };
        let columns = self.columns.iter().chain(std::iter::repeat(&Section::Other));
        let sentence = cells.iter().zip(columns).map(phrase).collect::<Vec<_>>().join(" ");
        self.push(None, &sentence, number);
        self.open = false;
    }
}

fn section_of(title: &str) -> Option<Section> {
    let title = title.trim().to_lowercase();
    let expected = pattern!(r"\b(expect\w*|desired|wanted|should happen|correct (output|result))\b").is_match(&title);
    let actual = pattern!(
        r"\b(actual\w*|observed|instead|what happen\w+|current (behavio\w+|output|result))\b|^(the )?(got|outputs?|results?|error|returns|prints)$"
    );
    let rows = [
        (pattern!(r"work ?around|\b(fix|solution|patch|cause|analysis|proposal|suggestion)\b"), Section::Aside),
        (pattern!(r"^(your |my )?(environment|versions?|system|platform|os)\b|\bversions?$"), Section::Environment),
        (
            pattern!(r"\b(reproduc\w+|repro|steps|did you do|descri\w+|summary|example|context|code|notes?)\b"),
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
    let starts = pattern!(
        r#"(?x)^\s*(
            import\ [\w.]+(\ as\ \w+|(,\ [\w.]+)*);?\s*$ | import\ .*(['";{]\s*$) | from\ [\w.]+\ import\ |
            (const|let|var)\ [\w$\[{][^=]*= | (async\ )?(def|function)\ \w+\( | class\ \w+.*[:{]\s*$ | @\w+(\(.*)?$ |
            (for|with|if|while)\ .*[(\[=].*[:{]\s*$ | for\ \w+\ in\ \w+:$ | assert\ .*[(=] | public\ .*\{\s*$ |
            ([A-Za-z][\w.<>,\[\]]*\ )?[\w.$\[\]'"]+\ =\ \S )"#
    );
    let call = pattern!(r"^\s*(await |new )?[A-Za-z_$][\w.$]*\((.*[)\]{(,])?(\.\w+)*;?\s*((#|//).*)?$");
    let wordy = pattern!(r#"^[^#/'"]*[)\w] [a-z]+ [a-z]+ [a-z]+ [a-z]+ |^[^#/'"]*\) (returns|gives|is|should|and) "#);
    (starts.is_match(line) || call.is_match(line)) && !wordy.is_match(line)
}
