//! Writes a [`Patch`] as a unified diff.

use similar::{DiffOp, TextDiff};

use super::git_binary;
use crate::patch::{Bytes, FileChange, Patch};
use crate::path::RelPath;

const CONTEXT_LINES: usize = 3;

impl Patch {
    /// A diff that `git apply` takes in the project's folder. A file that is not UTF-8 cannot be spelt in text, and
    /// travels in git's binary form.
    ///
    /// Git takes the names after a `diff --git` line from the repository's root, and passes over those that lie
    /// outside the current folder without a word. So below the root, that line is left out wherever it can be.
    pub fn to_diff(&self) -> String {
        if !self.folder.is_root()
            && let Some(diff) = self.files().map(|(path, change)| plain_diff(path, change)).collect()
        {
            return diff;
        }
        let mut diff = String::new();
        for (path, change) in self.files() {
            let in_repository = self.folder.join(path.as_str()).unwrap_or_else(|_| path.clone());
            diff += &git_diff(&in_repository, change);
        }
        diff
    }

    /// A diff for people: every file decoded, and no mode lines.
    pub fn to_readable_diff(&self) -> String {
        let mut diff = String::new();
        for (path, change) in self.files() {
            diff += &name_lines(path, change, |name| name);
            diff += &hunks(change.text_before().as_str(), change.text_after().as_str()).replace("\r\n", "\n");
        }
        diff
    }
}

fn git_diff(path: &RelPath, change: &FileChange) -> String {
    let mut diff = format!("diff --git {} {}\n", quoted(format!("a/{path}")), quoted(format!("b/{path}")));
    diff += &mode_lines(change);
    let (Some(before), Some(after)) = (as_utf8(&change.before), as_utf8(&change.after)) else {
        return diff + &git_binary::literal(change);
    };
    if before != after {
        diff += &name_lines(path, change, quoted);
        diff += &hunks(before, after);
    }
    diff
}

/// `None` for a change that only git's own form can hold.
fn plain_diff(path: &RelPath, change: &FileChange) -> Option<String> {
    let before = as_utf8(&change.before)?;
    let after = as_utf8(&change.after)?;
    if change.executable.is_some() || before == after {
        return None;
    }
    Some(name_lines(path, change, quoted) + &hunks(before, after))
}

/// A missing file reads as an empty one.
fn as_utf8(content: &Option<Bytes>) -> Option<&str> {
    str::from_utf8(content.as_deref().unwrap_or_default()).ok()
}

fn mode_lines(change: &FileChange) -> String {
    let mode = |executable: bool| if executable { "100755" } else { "100644" };
    if change.before.is_none() {
        format!("new file mode {}\n", mode(change.executable == Some(true)))
    } else if change.after.is_none() {
        "deleted file mode 100644\n".to_owned()
    } else if let Some(executable) = change.executable {
        format!("old mode {}\nnew mode {}\n", mode(!executable), mode(executable))
    } else {
        String::new()
    }
}

fn name_lines(path: &RelPath, change: &FileChange, quote: fn(String) -> String) -> String {
    let name = |prefix: &str, content: &Option<Bytes>| match content {
        Some(_) => quote(format!("{prefix}/{path}")),
        None => "/dev/null".to_owned(),
    };
    format!("--- {}\n+++ {}\n", name("a", &change.before), name("b", &change.after))
}

/// A file's name as git writes it.
fn quoted(name: String) -> String {
    if !name.contains(|letter: char| letter.is_ascii_control() || matches!(letter, '"' | '\\' | ' ')) {
        return name;
    }
    let mut escaped = String::new();
    for letter in name.chars() {
        match letter {
            '"' | '\\' => escaped.extend(['\\', letter]),
            _ if letter.is_ascii_control() => escaped += &format!("\\{:03o}", letter as u8),
            _ => escaped.push(letter),
        }
    }
    format!("\"{escaped}\"")
}

/// The library finds the hunks, and they are printed here: its own printer takes a last CR for a line end, which git
/// does not, and leaves a length of 1 out of a header.
fn hunks(before: &str, after: &str) -> String {
    let old: Vec<&str> = before.split_inclusive('\n').collect();
    let new: Vec<&str> = after.split_inclusive('\n').collect();
    let diff = TextDiff::from_slices(&old, &new);
    let mut text = String::new();
    let mut old_start = 0;
    let mut new_start = 0;
    for hunk in diff.unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
        if let DiffOp::Equal { old_index, .. } = hunk.ops()[0] {
            new_start += old_index - old_start;
            old_start = old_index;
        }
        let old_len = hunk.ops().iter().map(|op| op.old_range().len()).sum();
        let new_len = hunk.ops().iter().map(|op| op.new_range().len()).sum();
        text += &format!("@@ -{} +{} @@\n", header_range(old_start, old_len), header_range(new_start, new_len));
        old_start += old_len;
        new_start += new_len;
        for change in hunk.iter_changes() {
            text += &format!("{}{}", change.tag(), change.value());
            if !change.value().ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

/// `start` counts from 0. An empty range is named by the line before it.
fn header_range(start: usize, len: usize) -> String {
    let first_line = if len == 0 { start } else { start + 1 };
    format!("{first_line},{len}")
}
