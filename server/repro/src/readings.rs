//! Other ways to read a report that gives no test as it is written. Each is the report with one slip put right.
//!
//! Invariant: a reading is a guess. It counts only once a run of it gives the wrong result that the report names.

use std::collections::BTreeMap;

use lazy_regex::{Regex, regex};
use redgreen_core::words::occurrences;
use redgreen_core::{Note, NoteKind};

use crate::claim::Quote;
use crate::input::ReportText;
use crate::observation::Observation;
use crate::project::{Project, Tree};
use crate::read::lexer::group;
use crate::resolve::ResolvedReport;
use crate::script::{Imported, normalized};

/// Each costs a run.
const MAX_READINGS: usize = 6;
const MAX_LINES: usize = 400;

pub struct OtherReading {
    /// It has the report's lines.
    pub text: ReportText,
    pub assumption: Note,
}

impl ResolvedReport {
    /// `observation` is that of the report as it is written, if it has code.
    pub fn other_readings(&self, tree: &dyn Tree, observation: Option<&Observation>) -> Vec<OtherReading> {
        let project = Project::new(tree, |path| self.dialect.owns(path));
        let mut readings = Vec::new();
        readings.extend(self.with_closed_bracket());
        if let Some(observation) = observation {
            readings.extend(self.with_pasted_result(observation));
            readings.extend(self.with_quoted_address(observation));
        }
        readings.extend(self.with_name_of_module(&project));
        readings.extend(self.with_call_of_input(&project));
        readings.truncate(MAX_READINGS);
        readings
    }

    fn numbered_lines(&self) -> impl Iterator<Item = (u32, &str)> {
        (1..).zip(self.text.split('\n'))
    }

    /// The report with some lines replaced. The assumption cites the first of them.
    fn reading(&self, replaced: &BTreeMap<u32, String>, assumption: &str) -> Option<OtherReading> {
        let (number, original) = self.numbered_lines().find(|(number, _)| replaced.contains_key(number))?;
        let lines: Vec<&str> =
            self.numbered_lines().map(|(number, line)| replaced.get(&number).map_or(line, String::as_str)).collect();
        Some(OtherReading {
            text: ReportText::of(lines.join("\n")),
            assumption: Quote::new(number, original).note(NoteKind::Assumption, assumption),
        })
    }

    fn replacing(&self, pattern: &Regex, replacement: &str, assumption: &str) -> Option<OtherReading> {
        let lines = self.numbered_lines().filter(|(_, line)| pattern.is_match(line));
        let replaced = lines.map(|(number, line)| (number, pattern.replace_all(line, replacement).into_owned()));
        self.reading(&replaced.collect(), assumption)
    }

    fn with_closed_bracket(&self) -> Option<OtherReading> {
        for (number, line) in self.numbered_lines().take(MAX_LINES) {
            let Some((closed, bracket)) = closed(line) else { continue };
            if self.dialect.statement(closed.trim()).is_some() {
                return self.reading(&BTreeMap::from([(number, closed)]), &format!("A `{bracket}` is missing."));
            }
        }
        None
    }

    /// A line of code that is just what the line before it gives.
    fn with_pasted_result(&self, observation: &Observation) -> Option<OtherReading> {
        let lines: BTreeMap<u32, &str> = self.numbered_lines().collect();
        for (pair, seen) in self.script.steps.windows(2).zip(&observation.steps) {
            let (step, next) = (&pair[0], &pair[1]);
            if next.line != step.line + 1 || normalized(next.text()) != normalized(&seen.repr) {
                continue;
            }
            let comment = self.dialect.rules().line_comment;
            let with_result = format!("{}  {comment} got {}", lines.get(&step.line)?, next.text());
            let assumption = format!("{} is the result of the line before it, and no statement.", next.brief());
            return self.reading(&BTreeMap::from([(step.line, with_result), (next.line, String::new())]), &assumption);
        }
        None
    }

    /// Where the code gives an address, one in a sentence may be a value and no link.
    fn with_quoted_address(&self, observation: &Observation) -> Option<OtherReading> {
        let scheme = regex!(r"^https?://");
        observation.steps.iter().find(|seen| scheme.is_match(&seen.text))?;
        let bare = regex!(r#"(^| )(https?://[^\s'"`]*[^\s'"`.,])"#);
        self.replacing(bare, "$1\"$2\"", "The address is a string, and no link.")
    }

    /// Whoever imports a module as a whole chooses its name.
    fn with_name_of_module(&self, project: &Project) -> Vec<OtherReading> {
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        for import in project.tests.iter().flat_map(|file| file.imports()) {
            let is_whole = matches!(import.what, Imported::Module | Imported::Default | Imported::Namespace);
            if is_whole && self.dialect.localise(import, project, &self.placement).own {
                *uses.entry(&import.local).or_default() += 1;
            }
        }
        let mut known: Vec<(&str, usize)> = uses.into_iter().collect();
        known.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut readings = Vec::new();
        for name in self.unknown.iter().take(MAX_READINGS) {
            let Ok(used) = Regex::new(&format!(r"(^|[^[:word:].$]){}([(.])", name.replace('$', r"\$"))) else {
                continue;
            };
            for (module, _) in known.iter().take(MAX_READINGS / 2) {
                let assumption = format!("`{name}` is what the project's tests import as `{module}`.");
                let replacement = format!("${{1}}{}${{2}}", module.replace('$', "$$"));
                readings.extend(self.replacing(&used, &replacement, &assumption));
            }
        }
        readings
    }

    /// A report without a call may name a function in one place, and its input in another.
    fn with_call_of_input(&self, project: &Project) -> Vec<OtherReading> {
        let string = regex!(r#"(?:^| )(`?('[^'`]+'|"[^"`]+")`?)"#);
        let first = self.numbered_lines().find_map(|(number, line)| Some((number, line, string.captures(line)?)));
        let Some((number, line, found)) = first.filter(|_| !self.script.has_calls()) else { return Vec::new() };
        let mut readings = Vec::new();
        for source in project.sources.iter().filter_map(|file| file.parse()) {
            for function in source.functions() {
                let name = &function.name;
                if name.is_empty() || occurrences(name, &self.text) == 0 || readings.len() == MAX_READINGS {
                    continue;
                }
                let call = format!("`{name}({})`", &found[2]);
                let replaced = BTreeMap::from([(number, line.replacen(&found[1], &call, 1))]);
                readings.extend(self.reading(&replaced, &format!("The report means the call {call}.")));
            }
        }
        readings
    }
}

/// A line that ends in a call with one bracket too few, with that bracket, and the bracket.
fn closed(line: &str) -> Option<(String, char)> {
    let line = line.trim_end();
    let mut closers = Vec::new();
    let mut at = 0;
    while let Some(letter) = line[at..].chars().next() {
        let mut length = letter.len_utf8();
        match letter {
            '\'' | '"' => length = group(&line[at..])?,
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            ')' | ']' | '}' => {
                let due = closers.pop()?;
                if due != letter {
                    return Some((format!("{}{due}{}", &line[..at], &line[at..]), due));
                }
            }
            _ => {}
        }
        at += length;
    }
    if closers == [')'] && line.ends_with(')') { Some((format!("{line})"), ')')) } else { None }
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_missing_bracket_is_put_where_it_is_due() {
        for (line, want) in [
            ("f([1, ')')", Some("f([1, ')'])")),
            ("print(f({'a': 1})", Some("print(f({'a': 1}))")),
            ("f([1])", None),
            ("f(", None),
            ("1) first", None),
        ] {
            assert_eq!(super::closed(line).map(|(closed, _)| closed).as_deref(), want, "{line}");
        }
    }
}
