//! Names each test after the behaviour that it checks.

use lazy_regex::regex;
use redgreen_core::TestError;

use super::{Draft, Finding};
use crate::casing::words;
use crate::compare::Check;
use crate::read::lexer::group;

/// Calls that only turn a result into text.
const FORMATTERS: &[&str] = &["stringify", "toString", "dumps"];
const MAX_CODE: usize = 40;
const MAX_WORDS: usize = 4;

impl Draft<'_> {
    /// The name of each test. No two are the same, and none is in the file already.
    pub(super) fn names(&self) -> Vec<String> {
        let host = self.report.placement.host();
        let mut names = Vec::new();
        for (index, test) in self.tests.iter().enumerate() {
            let still = if index >= self.failing { "still " } else { "" };
            let phrase = format!("{} {still}{}", self.subject(test.finding.step), self.predicate(&test.finding));
            // These would read as parts of an id.
            let phrase = phrase.replace(" > ", " ").replace("::", ":").replace(char::is_control, " ");
            let mut name = self.as_name(&phrase);
            let mut number = 1;
            while names.contains(&name) || host.is_some_and(|host| host.contains(&name)) {
                number += 1;
                name = self.as_name(&format!("{phrase}, case {number}"));
            }
            names.push(name);
        }
        names
    }

    fn as_name(&self, phrase: &str) -> String {
        match self.report.dialect.table().test_name {
            Some(test_name) => test_name(&words(phrase)),
            None => phrase.to_owned(),
        }
    }

    /// Where a test's name is a string, values keep their spelling in it.
    fn name_is_string(&self) -> bool {
        self.report.dialect.table().test_name.is_none()
    }

    /// The call behind a step, such as "total of empty".
    fn subject(&self, step: usize) -> String {
        let script = &self.report.script;
        let is_own = |name: &&String| !self.report.dialect.is_builtin(name) && !FORMATTERS.contains(&name.as_str());
        for source in script.sources_of(step).into_iter().rev() {
            let step = &script.steps[source];
            if let Some(name) = step.calls.iter().find(is_own) {
                return self.call_in_words(name, step.text());
            }
        }
        "result".to_owned()
    }

    fn call_in_words(&self, name: &str, code: &str) -> String {
        let after_name = code.find(&format!("{name}(")).map_or("", |at| &code[at + name.len()..]);
        let arguments = &after_name[..group(after_name).unwrap_or(0)];
        if !regex!(r#"['"0-9\[{]|(?-u:\b)(None|null|True|False|true|false)(?-u:\b)"#).is_match(arguments) {
            return name.to_owned();
        }
        match self.value_in_words(arguments) {
            Some(arguments) if self.name_is_string() => format!("{name}{arguments}"),
            Some(arguments) => format!("{name} of {arguments}"),
            None => name.to_owned(),
        }
    }

    /// What the finding asserts, such as "gives 0".
    fn predicate(&self, finding: &Finding) -> String {
        let raise = self.report.dialect.table().raise_verb;
        let value = |code: &str| self.value_in_words(code).unwrap_or_else(|| "the expected value".to_owned());
        match (&finding.check, finding.raises.as_deref()) {
            (Check::Equals(_, code), _) => format!("gives {}", value(code)),
            (Check::Contains(code), _) => format!("contains {}", value(code)),
            (Check::Lacks(code), _) => format!("lacks {}", value(code)),
            (Check::Present, _) => "gives a result".to_owned(),
            (Check::Holds, _) => "holds".to_owned(),
            (Check::Raises(kind), _) => format!("{raise}s {kind}"),
            (Check::RaisesOther(_), _) => format!("{raise}s a clear error"),
            (Check::Runs, Some(TestError::TIMEOUT)) => "ends".to_owned(),
            (Check::Runs, Some(kind)) => format!("does not {raise} {kind}"),
            (Check::Runs, None) => "works".to_owned(),
        }
    }

    /// `None` if it is too long for a name.
    fn value_in_words(&self, code: &str) -> Option<String> {
        if self.name_is_string() {
            return if code.len() <= MAX_CODE && !code.contains('\n') { Some(code.to_owned()) } else { None };
        }
        let code = regex!(r#"\[\]|\{\}|''|"""#).replace_all(code, " empty ");
        let code = regex!(r"(^|[ (\[,=])-([0-9])").replace_all(&code, "$1 minus $2");
        let words = words(&code);
        if (1..=MAX_WORDS).contains(&words.len()) { Some(words.join(" ")) } else { None }
    }
}
