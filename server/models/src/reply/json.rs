//! Edits as JSON, which models write loosely.
//!
//! Invariant: only punctuation is repaired. A string that is cut short or badly escaped is never completed, which is why
//! no repair library is used: they close what is open, and half a replacement would become an edit.

use lazy_regex::regex;
use serde_json::{Map, Value};

use super::{Ask, Cause, Change, Fix, Reader, Reply};

const FILE: [&str; 4] = ["file", "path", "filepath", "filename"];
const OLD: [&str; 9] = ["search", "old", "find", "before", "original", "oldtext", "oldstring", "oldstr", "oldcode"];
const NEW: [&str; 9] =
    ["replace", "new", "replacement", "after", "updated", "newtext", "newstring", "newstr", "newcode"];
const LISTS_OF_FIXES: [&str; 3] = ["fixes", "candidates", "alternatives"];

/// `Ok(None)` if the reply is not JSON at all.
pub(super) fn read(text: &str) -> Result<Option<Reply>, String> {
    let mut reply = Reply::default();
    let mut done = 0;
    for start in
        regex!(r#"(?m)(?:^|: )[ \t]*((?:\[[ \n\t]*)?\{[ \n\t]*(?:["'\u{201c}]|//|[a-z_]+:))"#).captures_iter(text)
    {
        let at = start.get(1).map_or(0, |found| found.start());
        // Code has braces too.
        let speaks_of_edits =
            regex!(r#"(?i-u:search|old[_a-z]*|find|before|original|diff|patch|show|eval)[^ a-z]{0,3}:"#);
        if at < done || !speaks_of_edits.is_match(&text[at..]) {
            continue;
        }
        let (strict, used) = to_strict(&text[at..]).ok_or("its JSON is not complete")?;
        let value = serde_json::from_str(&strict).map_err(|error| format!("its JSON cannot be read ({error})"))?;
        collect(&value, None, &mut reply)?;
        done = at + used;
    }
    Ok(if reply == Reply::default() { None } else { Some(reply) })
}

/// The first value of `text` as strict JSON, and its length in `text`.
fn to_strict(text: &str) -> Option<(String, usize)> {
    let token = regex!(
        r#"(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\u{201c}[^\u{201d}]*\u{201d}|//[^\n]*|/\*.*?\*/|[A-Za-z_][A-Za-z_0-9]*|-?[0-9][0-9.]*|[^ \t\n]"#
    );
    let mut json = String::new();
    let mut depth = 0_usize;
    for found in token.find_iter(text) {
        let word = found.as_str();
        if word.starts_with("//") || word.starts_with("/*") {
            continue;
        }
        if matches!(word, "}" | "]") && json.ends_with(',') {
            json.pop();
        } else if word == "{" && json.ends_with('}') {
            json.push(',');
        }
        match word {
            "True" | "False" | "true" | "false" | "null" => json += &word.to_lowercase(),
            "None" => json += "null",
            _ if word.len() > 1 && word.starts_with(['"', '\'', '\u{201c}']) => json += &string(word),
            _ if word.starts_with(|first: char| first.is_ascii_alphabetic()) => json += &format!("\"{word}\""),
            _ => json += word,
        }
        depth = depth + usize::from(matches!(word, "{" | "[")) - usize::from(matches!(word, "}" | "]"));
        if depth == 0 {
            return Some((json, found.end()));
        }
    }
    None
}

/// A quoted text with JSON's quotes, and with its raw line ends and tabs escaped.
fn string(quoted: &str) -> String {
    let mut letters = quoted.chars();
    letters.next();
    letters.next_back();
    let mut json = String::from('"');
    while let Some(letter) = letters.next() {
        let escaped = if letter == '\\' { letters.next() } else { None };
        match (letter, escaped) {
            (_, Some('\'')) => json.push('\''),
            (_, Some(escaped)) => json.extend(['\\', escaped]),
            ('"' | '\n' | '\t', _) => json.extend(letter.escape_default()),
            _ => json.push(letter),
        }
    }
    json + "\""
}

fn field<'a>(object: &'a Map<String, Value>, names: &[&str]) -> Option<&'a Value> {
    let is_named = |key: &str| names.iter().any(|name| name.eq_ignore_ascii_case(&key.replace('_', "")));
    object.iter().find(|(key, _)| is_named(key)).map(|(_, value)| value)
}

fn lines(value: &Value) -> Option<Vec<String>> {
    let text = match value {
        Value::Array(lines) => lines.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("\n"),
        _ => value.as_str()?.to_owned(),
    };
    // An escape such as `\b` in a pattern that was not escaped for JSON arrives as a control character.
    if text.contains(|letter: char| letter.is_control() && !"\n\r\t".contains(letter)) {
        return None;
    }
    Some(text.lines().map(str::to_owned).collect())
}

fn collect(value: &Value, file: Option<&str>, reply: &mut Reply) -> Result<(), String> {
    let Some(object) = value.as_object() else {
        for item in value.as_array().into_iter().flatten() {
            collect(item, file, reply)?;
        }
        return Ok(());
    };
    let text = |names: &[&str]| field(object, names).and_then(Value::as_str);
    let file = text(&FILE).or(file);
    reply.causes.extend(text(&["cause", "hypothesis"]).map(Cause::read));
    reply.asks.extend(["SHOW", "EVAL"].into_iter().filter_map(|label| Ask::read(label, text(&[label])?)));
    let changes = match (field(object, &OLD), field(object, &NEW), text(&["diff", "patch"])) {
        (None, None, None) => Vec::new(),
        (None, None, Some(diff)) => {
            let reader = Reader { file: file.map(str::to_owned), ..Reader::default() };
            reader.read(&diff.lines().collect::<Vec<_>>())?.fixes.into_iter().flat_map(|fix| fix.changes).collect()
        }
        (old, new, _) => {
            let sides = old.and_then(lines).zip(new.and_then(lines));
            let (old, new) = sides.ok_or("an edit needs both its old and its new text, properly escaped")?;
            let line = field(object, &["line"]).and_then(Value::as_u64).and_then(|line| line.try_into().ok());
            vec![Change::Replace { file: file.map(str::to_owned), old, new, line }]
        }
    };
    if reply.fixes.is_empty() {
        reply.fixes.push(Fix::default());
    }
    if let Some(fix) = reply.fixes.last_mut() {
        fix.title = fix.title.take().or(text(&["title", "fix"]).map(str::to_owned));
        fix.cause = reply.causes.len().checked_sub(1);
        fix.changes.extend(changes);
    }
    for (key, inner) in object {
        match inner {
            Value::Array(fixes) if LISTS_OF_FIXES.contains(&key.as_str()) => {
                for fix in fixes {
                    reply.fixes.push(Fix::default());
                    collect(fix, file, reply)?;
                }
            }
            _ => collect(inner, file, reply)?,
        }
    }
    Ok(())
}
