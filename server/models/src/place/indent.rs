//! Gives a replacement the indentation of its place, by what the model made of the lines that it quoted.

use std::collections::{BTreeMap, BTreeSet};

const UNCLEAR: &str = "its indentation cannot be matched to the file's; keep the indentation of the lines shown";
/// The width that a tab is counted with.
const TAB: usize = 4;

fn blanks(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn width(blanks: &str) -> usize {
    blanks.chars().map(|blank| if blank == '\t' { TAB } else { 1 }).sum()
}

fn indents(lines: &[String]) -> impl Iterator<Item = &str> + Clone {
    lines.iter().filter(|line| !line.trim().is_empty()).map(|line| blanks(line))
}

/// `old` is the model's quote of `actual`, which are lines of `file`.
pub(super) fn reindent(
    old: &[String],
    actual: &[String],
    new: &[String],
    file: &[String],
) -> Result<Vec<String>, String> {
    let pairs = indents(old).zip(indents(actual));
    let Some((quoted, real)) = pairs.clone().next() else { return Ok(new.to_vec()) };
    let Some(first) = indents(new).next() else { return Ok(new.to_vec()) };
    // Whether it has lost its indentation or is meant to leave its function cannot be told.
    if first.is_empty() && indents(old).all(|blanks| !blanks.is_empty()) {
        return Err(UNCLEAR.to_owned());
    }
    let has_tabs = indents(file).any(|blanks| blanks.starts_with('\t')) && !real.starts_with(' ');
    let is_in_style = indents(new).all(|blanks| blanks.is_empty() || blanks.starts_with('\t') == has_tabs);
    // The quote is right, or only the quote is wrong.
    if is_in_style && (pairs.clone().all(|(quoted, real)| quoted == real) || (first == real && first != quoted)) {
        return Ok(new.to_vec());
    }
    // A text that was trimmed as a whole has lost only its first line's indentation.
    let mut later = pairs.clone().skip(1).peekable();
    if is_in_style && first.is_empty() && later.peek().is_some() && later.all(|(quoted, real)| quoted == real) {
        let mut restored = new.to_vec();
        if let Some(line) = restored.iter_mut().find(|line| !line.trim().is_empty()) {
            line.insert_str(0, real);
        }
        return Ok(restored);
    }
    convert(old, actual, new, file, has_tabs).ok_or_else(|| UNCLEAR.to_owned())
}

/// Takes each width of indentation in `new` to the one that `old` and `actual` show it to stand for.
fn convert(old: &[String], actual: &[String], new: &[String], file: &[String], has_tabs: bool) -> Option<Vec<String>> {
    let mut known: BTreeMap<usize, usize> = BTreeMap::new();
    for (quoted, real) in indents(old).zip(indents(actual)) {
        if *known.entry(width(quoted)).or_insert(width(real)) != width(real) {
            return None;
        }
    }
    if !known.values().is_sorted_by(|a, b| a < b) {
        return None;
    }
    let shifts: BTreeSet<isize> = known.iter().map(|(&quoted, &real)| real as isize - quoted as isize).collect();
    let is_shifted = known.len() > 1 && shifts.len() == 1;
    let own_step = step(new).or(step(old)).unwrap_or(TAB) as isize;
    let file_step = step(file).unwrap_or(TAB) as isize;
    let mut lines = Vec::new();
    for line in new {
        if line.trim().is_empty() {
            lines.push(String::new());
            continue;
        }
        let own = width(blanks(line));
        let (&quoted, &real) = known.range(..=own).next_back().or(known.first_key_value())?;
        let more = own as isize - quoted as isize;
        let is_levels = !is_shifted && more % own_step == 0;
        let wanted = real.checked_add_signed(if is_levels { more / own_step * file_step } else { more })?;
        let blanks = if has_tabs { "\t".repeat(wanted / TAB) + &" ".repeat(wanted % TAB) } else { " ".repeat(wanted) };
        lines.push(blanks + line.trim_start());
    }
    Some(lines)
}

/// The commonest width by which a block is indented.
fn step(lines: &[String]) -> Option<usize> {
    let lines: Vec<&String> = lines.iter().filter(|line| !line.trim().is_empty()).collect();
    let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
    for pair in lines.windows(2).filter(|pair| pair[0].trim_end().ends_with([':', '{'])) {
        *counts.entry(width(blanks(pair[1])).saturating_sub(width(blanks(pair[0])))).or_default() += 1;
    }
    counts.into_iter().rev().filter(|&(step, _)| step > 0).max_by_key(|&(_, count)| count).map(|(step, _)| step)
}

/// The lines without the indentation that they all have.
pub(super) fn dedent(lines: &[String]) -> Vec<String> {
    let shared = indents(lines).map(str::len).min().unwrap_or(0);
    lines.iter().map(|line| line.get(shared..).unwrap_or_default().to_owned()).collect()
}
