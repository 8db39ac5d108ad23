//! SEARCH/REPLACE blocks, whatever the width and the wording of their marks.

use lazy_regex::regex;

use super::{file_named, is_fence};

pub(super) struct Block {
    /// A file that the opening mark names.
    pub file: Option<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// The number of lines that it takes.
    pub used: usize,
}

pub(super) fn opens(line: &str) -> bool {
    regex!(r"^[ \t]*(?:<{3,} ?(?i-u:search|original|old|head)(?:[ :>].*)?|<{5,}[ \t]*)$").is_match(line)
}

/// A bare `>>>` is a doctest's prompt.
pub(super) fn closes(line: &str) -> bool {
    regex!(r"^[ \t]*(?:>{3} ?(?:REPLACE|UPDATED)|>{4,} ?(?i-u:replace|updated|new|end)|>{5,})[ \t]*$").is_match(line)
}

/// `lines` start with the opening mark. In a fence, the fence's end may stand in for the closing mark.
pub(super) fn read(lines: &[&str], is_fenced: bool) -> Result<Block, String> {
    let body = &lines[1..];
    let body = &body[..body.iter().position(|line| opens(line)).unwrap_or(body.len())];
    let closed = body.iter().position(|line| closes(line));
    let fence_end = if is_fenced { body.iter().position(|line| is_fence(line)) } else { None };
    let end = closed.or(fence_end).ok_or("a block has no `>>>>>>> REPLACE` line")?;
    // The end of a fence is left for the fence's reader.
    let used = if closed.is_some() { end + 2 } else { end + 1 };

    let width = |line: &str, mark: char| line.chars().filter(|&letter| letter == mark).count();
    let is_divider = |&at: &usize| regex!(r"^[ \t]*={3,}(?: ?REPLACE)?[ \t]*$").is_match(body[at]);
    let mut dividers: Vec<usize> = (0..end).filter(is_divider).collect();
    if dividers.len() > 1 {
        // The others underline a heading in a comment.
        dividers.retain(|&at| width(body[at], '=') == width(lines[0], '<'));
    }
    let [divider] = dividers[..] else { return Err("a block needs exactly one `=======` line".to_owned()) };
    if closed.is_none() && divider + 1 == end {
        return Err("a block has no replacement".to_owned());
    }
    let file = lines[0].trim().split_once(' ').and_then(|(_, rest)| file_named(rest.split_once([' ', ':'])?.1));
    Ok(Block { file, old: side(&body[..divider]), new: side(&body[divider + 1..end]), used })
}

fn side(lines: &[&str]) -> Vec<String> {
    let lines = match lines {
        [first, inside @ .., last] if is_fence(first) && is_fence(last) => inside,
        _ => lines,
    };
    lines.iter().map(|&line| line.to_owned()).collect()
}
