//! Finds the stack traces of Python, Node and Java in any text, whatever a logger has put before their lines.

use std::ops::Range;
use std::sync::LazyLock;

use lazy_regex::{Captures, Regex, regex};

use crate::claim::Thrown;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TraceFrame {
    /// As on the reporter's machine, with forward slashes. For Java, the package's folders and the file.
    pub path: String,
    pub function: String,
    /// The line of code that the trace shows.
    pub code: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trace {
    /// The error that reached the caller.
    pub thrown: Thrown,
    /// The first cause, where errors are chained.
    pub cause: Option<Thrown>,
    /// Outermost first, and those of a cause after those of its effect.
    pub frames: Vec<TraceFrame>,
    /// Counted from 0.
    pub lines: Range<usize>,
}

/// An error's name, with its module.
const ERROR: &str = r"(?:[a-z_][[:word:]]*\.)*(?:(?:[A-Z][[:word:]$]*)?(?:Error|Exception)|[A-Z][[:word:]]*Warning|StopIteration|SystemExit|KeyboardInterrupt)";

/// A pattern with [`ERROR`] in it, whose first two groups are an error's type and its message.
fn error_pattern(template: &str) -> Regex {
    Regex::new(&template.replace("ERROR", ERROR)).expect("the pattern is valid")
}

fn thrown(found: &Captures) -> Thrown {
    Thrown::new(&found[1], found.get(2).map_or("", |message| message.as_str()))
}

/// The error that a line announces, after any prefix of a logger or a runner.
pub(crate) fn error_line(line: &str) -> Option<Thrown> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        error_pattern(
            r#"^(?:\s*|E\s+|.*?(?:\]|\||[0-9]|[A-Z]{4}:?|Uncaught|Thrown:|Caused by:|thread ".*?"|Exception)\s+)(ERROR)(?: \[[[:word:]]+\])?(?::\s*(.*)|\s*)$"#,
        )
    });
    Some(thrown(&PATTERN.captures(line)?))
}

/// The error that a piece of code in a sentence is, as in `KeyError: 1` or `KeyError(1)`.
pub(crate) fn error_in_code(code: &str) -> Option<Thrown> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| error_pattern(r"^(?:Uncaught )?(ERROR)(?:(?::\s*|\()(.*?)\)?)?$"));
    Some(thrown(&PATTERN.captures(code)?))
}

/// The error on a line above frames, where any class with a package is one.
fn error_above_frames(line: &str) -> Option<Thrown> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        error_pattern(r"(ERROR|(?:[a-z][[:word:]]*\.)+[A-Z][[:word:]$]*)(?: \[[[:word:]]+\])?(?::\s*(.*))?$")
    });
    error_line(line).or_else(|| Some(thrown(&PATTERN.captures(line)?)))
}

/// The error on the last line of a Python trace, whose class may have any name.
fn python_error(line: &str) -> Option<Thrown> {
    let found =
        regex!(r"^(?:E\s+)?((?:[[:word:]<>]+\.)*[A-Za-z_][[:word:]]*)(?::\s*(.*))?$").captures(line.trim_end())?;
    if found[1].contains(|c: char| c.is_uppercase() || c == '.') { Some(thrown(&found)) } else { None }
}

pub(crate) fn is_part(line: &str) -> bool {
    line.contains("Traceback (most recent call last)") || python_frame(line).is_some() || listed_frame(line).is_some()
}

/// The frame, and the width of the prefix that its line has.
fn python_frame(line: &str) -> Option<(TraceFrame, usize)> {
    let plain = regex!(r#"^(.*?)File "([^"]+)", line [0-9]+(?:, in (\S+))?"#);
    let notebook = regex!(r"^()(?:File )?(\S+\.py|<ipython[^>]*>|Cell)(?::[0-9]+[:,]?)? [iI]n ?([[:word:]<>.]+)?");
    let found = plain.captures(line).or_else(|| notebook.captures(line))?;
    let function = found.get(3).map_or("", |it| it.as_str());
    Some((frame(&found[2], function), found[1].len()))
}

/// A frame of Node or Java, which both list the innermost first.
fn listed_frame(line: &str) -> Option<TraceFrame> {
    let java = regex!(
        r"(?-u:\b)at (?:\S*/)?((?:[[:word:]$]+\.)*)([[:word:]$]+)\.([[:word:]$<>]+)\((?:([[:word:]$]+\.java)(?::[0-9]+)?|[A-Z][[:word:]]+ [[:word:]]+)\)"
    );
    if let Some(found) = java.captures(line) {
        let class = found[2].split('$').next().unwrap_or_default();
        let file = found.get(4).map_or(format!("{class}.java"), |file| file.as_str().to_owned());
        let function = found[3].strip_prefix("lambda$").map_or(&found[3], |rest| rest.split('$').next().unwrap_or(""));
        return Some(frame(&format!("{}{file}", found[1].replace('.', "/")), function));
    }
    let node = regex!(
        r"(?-u:\b)at (?:async )?(?:(?:new )?([^\s(]+)(?: \[as [[:word:]]+\])? \((.+?)(?::[0-9]+:[0-9]+)?\)|(\S+):[0-9]+:[0-9]+)[ {]*$"
    );
    let found = node.captures(line)?;
    let path = found.get(2).or(found.get(3))?.as_str();
    let placed = line.contains(&format!("{path}:")) || path.starts_with('<') || path == "native";
    if !placed {
        return None;
    }
    Some(frame(path, found.get(1).map_or("", |it| it.as_str())))
}

fn frame(path: &str, function: &str) -> TraceFrame {
    let function = function.rsplit('.').next().unwrap_or_default().to_owned();
    TraceFrame { path: path.replace('\\', "/"), function, code: String::new() }
}

/// A log may repeat its error for hours. The first ones say as much.
const MAX_TRACES: usize = 100;

pub(crate) fn traces(text: &str) -> Vec<Trace> {
    let lines: Vec<&str> = text.lines().collect();
    let mut found: Vec<Trace> = Vec::new();
    let mut at = 0;
    let mut seen = 0;
    while at < lines.len() && seen < MAX_TRACES {
        let floor = found.last().map_or(0, |trace| trace.lines.end);
        let trace = if lines[at].contains("Traceback (most recent call last)") || python_frame(lines[at]).is_some() {
            python(&lines, at)
        } else if listed_frame(lines[at]).is_some() {
            listed(&lines, at, floor)
        } else {
            at += 1;
            continue;
        };
        seen += 1;
        at = trace.lines.end.max(at + 1);
        let chained = regex!(r"During handling of the above|was the direct cause|Caused by:|\[cause\]:");
        let is_chained = lines[floor..=trace.lines.start].iter().any(|line| chained.is_match(line));
        match found.last_mut() {
            // Python prints the cause first; the others print it last.
            Some(earlier) if is_chained && !chained.is_match(lines[trace.lines.start]) => {
                let cause = std::mem::replace(&mut earlier.thrown, trace.thrown);
                earlier.cause.get_or_insert(cause);
                earlier.frames.splice(0..0, trace.frames);
                earlier.lines.end = at;
            }
            Some(earlier) if is_chained => {
                earlier.cause = Some(trace.thrown);
                earlier.frames.extend(trace.frames);
                earlier.lines.end = at;
            }
            _ => found.push(trace),
        }
    }
    found
}

fn python(lines: &[&str], first: usize) -> Trace {
    let mut trace = Trace { lines: first..lines.len(), ..Trace::default() };
    let is_notebook = lines[first].contains("   Traceback");
    let mut prefix = if is_notebook { 0 } else { lines[first].find("Traceback").unwrap_or(0) };
    for (at, &line) in lines.iter().enumerate().skip(first) {
        if let Some((frame, width)) = python_frame(line) {
            prefix = width.saturating_sub(2);
            trace.frames.push(frame);
            continue;
        }
        let bare = line.get(prefix..).unwrap_or(line);
        if at > first
            && let Some(thrown) = python_error(bare).or_else(|| error_line(line))
        {
            return Trace { thrown, lines: first..at + 1, ..trace };
        }
        if at > first && line.trim_start().starts_with(">>>") {
            return Trace { lines: first..at, ..trace };
        }
        if let Some(frame) = trace.frames.last_mut().filter(|frame| frame.code.is_empty()) {
            if let Some(marked) = regex!(r"^-+> *[0-9]+ (.*)").captures(bare) {
                frame.code = marked[1].trim().to_owned();
            } else if !regex!(r"^\s*[0-9]+( |$)").is_match(bare) {
                frame.code = bare.trim().to_owned();
            }
        }
    }
    trace
}

fn listed(lines: &[&str], first: usize, floor: usize) -> Trace {
    let elided = |line: &str| regex!(r"\.\.\. ?([0-9]+ (more|common|lines).*)?$").is_match(line);
    let length = lines[first..].iter().take_while(|line| listed_frame(line).is_some() || elided(line)).count();
    let frames = lines[first..first + length].iter().rev().filter_map(|line| listed_frame(line)).collect();
    // A message may take several lines.
    let mut above = (floor.max(first.saturating_sub(8))..first).rev();
    let header = above.find_map(|at| Some((at, error_above_frames(lines[at])?)));
    let (mut start, thrown) = header.unwrap_or((first, Thrown::default()));
    // Node shows the line that threw above the error.
    if let Some(at) = (floor.max(start.saturating_sub(5))..start).find(|&at| regex!(r"js:[0-9]+$").is_match(lines[at]))
    {
        start = at;
    }
    Trace { thrown, cause: None, frames, lines: start..first + length }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_gives_its_error_its_first_cause_and_its_frames() {
        let python = "Traceback (most recent call last):\n  File \"C:\\env\\shop\\cart.py\", line 3, in rate\n    return RATES[code]\nKeyError: 'x'\n\nDuring handling of the above exception, another exception occurred:\n\nTraceback (most recent call last):\n  File \"app.py\", line 9, in <module>\n    total('x')\nshop.errors.NoRate: x\n";
        let logged: String = python.lines().map(|line| format!("web_1 | 12:00:01 {line}\n")).collect();
        let notebook = "KeyError       Traceback (most recent call last)\nCell In[2], line 1\n----> 1 total('x')\n\nFile ~/lib/shop/cart.py:3, in Cart.rate(self)\n      2 def rate(self):\n----> 3     return RATES[code]\n\nKeyError: 'x'";
        let node = "/app/node_modules/shop/cart.js:3\n  throw x\n  ^\n\nTypeError [ERR_X]: bad\n    at Cart.rate (/app/node_modules/shop/cart.js:3:9)\n    at Array.map (<anonymous>)\n    at file:///app/main.js:1:1";
        let java = "12:00 ERROR shop.Failed: no\n\tat shop.Cart.total(Cart.java:9)\nCaused by: java.lang.NullPointerException\n\tat app//shop.Cart$Line.lambda$rate$0(Cart.java:3) ~[shop.jar:1]\n\t... 1 more";
        for (text, want) in [
            (python, "NoRate<KeyError app.py:<module> C:/env/shop/cart.py:rate"),
            (&logged, "NoRate<KeyError app.py:<module> C:/env/shop/cart.py:rate"),
            (notebook, "KeyError< Cell: ~/lib/shop/cart.py:rate"),
            (node, "TypeError< file:///app/main.js: <anonymous>:map /app/node_modules/shop/cart.js:rate"),
            (java, "Failed<NullPointerException shop/Cart.java:total shop/Cart.java:rate"),
        ] {
            let found = traces(text);
            let [trace] = &found[..] else { panic!("{found:?}") };
            let frames: String = trace.frames.iter().map(|it| format!(" {}:{}", it.path, it.function)).collect();
            let cause = trace.cause.as_ref().and_then(Thrown::name).unwrap_or_default();
            assert_eq!(format!("{}<{cause}{frames}", trace.thrown.name().unwrap()), want);
            assert_eq!(trace.lines, 0..text.lines().count());
        }
        assert_eq!(traces(&logged)[0].frames[0].code, "total('x')");
        assert_eq!(traces("I looked at total (the new one)"), []);
    }
}
