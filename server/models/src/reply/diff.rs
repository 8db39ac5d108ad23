//! Unified diffs and `*** Begin Patch` envelopes. Models miscount, so a hunk is known by its lines alone.

use lazy_regex::regex;

use super::{Change, is_fence};

pub(super) fn starts(lines: &[&str]) -> bool {
    is_header(lines) || regex!(r"^(?:@@|diff --git |\*\*\* (?:Begin Patch|(?:Update|Add) File:))").is_match(lines[0])
}

fn is_header(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

/// The changes, and the number of lines that they take. In a fence that is all of them.
pub(super) fn read(lines: &[&str], file: Option<String>, is_fenced: bool) -> Result<(Vec<Change>, usize), String> {
    let mut hunk = Hunk { file, ..Hunk::default() };
    let mut changes = Vec::new();
    let mut at = 0;
    while let Some(&line) = lines.get(at) {
        let envelope = regex!(r"^\*\*\* (?:Update|Add) File: *(.+)$").captures(line);
        if line.starts_with("+++ /dev/null") || regex!(r"^(?:\*\*\* (?:Delete|Move)|rename from )").is_match(line) {
            return Err("files cannot be deleted or moved".to_owned());
        } else if is_header(&lines[at..]) {
            hunk.end(&mut changes);
            hunk.file = lines[at + 1][4..].split('\t').next().map(|file| file.trim().to_owned());
            at += usize::from(!lines[at + 1].starts_with("+++ /dev/null"));
        } else if let Some(envelope) = envelope {
            hunk.end(&mut changes);
            hunk.file = Some(envelope[1].trim().to_owned());
        } else if regex!(r"^(?:@@|diff --git |index [0-9a-f]+\.\.|new file mode |\*\*\* )").is_match(line) {
            hunk.end(&mut changes);
            hunk.line = regex!(r"^@@ -([0-9]+)").captures(line).and_then(|found| found[1].parse().ok());
        } else if !is_fenced && !continues(&lines[at..]) {
            break;
        } else if !line.starts_with("\\ ") {
            hunk.add(line);
        }
        at += 1;
    }
    hunk.end(&mut changes);
    Ok((changes, at.max(1)))
}

/// Outside a fence, a line without a mark is context only if more of the diff follows in its paragraph.
fn continues(lines: &[&str]) -> bool {
    let mut paragraph = lines.iter().take_while(|line| !line.is_empty() && !is_fence(line));
    lines[0].is_empty() || lines[0].starts_with([' ', '\\']) || paragraph.any(|line| line.starts_with(['+', '-']))
}

#[derive(Default)]
struct Hunk {
    file: Option<String>,
    line: Option<u32>,
    old: Vec<String>,
    new: Vec<String>,
}

impl Hunk {
    fn add(&mut self, line: &str) {
        let text = line.strip_prefix([' ', '+', '-']).unwrap_or(line);
        if !line.starts_with('+') {
            self.old.push(text.to_owned());
        }
        if !line.starts_with('-') {
            self.new.push(text.to_owned());
        }
    }

    fn end(&mut self, changes: &mut Vec<Change>) {
        let old = std::mem::take(&mut self.old);
        let new = std::mem::take(&mut self.new);
        let line = self.line.take();
        if old != new {
            changes.push(Change::Replace { file: self.file.clone(), old, new, line });
        }
    }
}
