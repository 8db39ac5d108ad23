//! Puts an outcome into words: for a test's name, and for a sentence.

use redgreen_core::TestError;
use redgreen_core::words::{brief, one_line};

use crate::Case;
use crate::claim::What;
use crate::compare::Check;
use crate::judge::Finding;
use crate::languages::words;

/// A verb in its plain form and its third person, and what follows it.
pub(crate) fn outcome(what: &What) -> Option<(&'static str, &'static str, String)> {
    let quoted = |text: &str| format!("`{}`", brief(&one_line(text), 60));
    Some(match what {
        What::Value(text) | What::Words(text) => ("give", "gives", quoted(text)),
        What::Error(thrown) if thrown.name() == Some(TestError::TIMEOUT) => ("end in", "ends in", "a hang".to_owned()),
        What::Error(thrown) => ("raise", "raises", thrown.name().map_or("an error".to_owned(), quoted)),
        What::Contains(text) => ("contain", "contains", quoted(text)),
        What::Lacks(text) => ("lack", "lacks", quoted(text)),
        What::Holds => ("be", "is", "true".to_owned()),
        What::Wrong | What::Fine => return None,
    })
}

/// A value in a few words; `None` if it takes more.
fn spoken(code: &str) -> Option<String> {
    let code = pattern!(r#"\[\]|\{\}|''|"""#).replace_all(code, " empty ");
    let code = pattern!(r"(^|[ (\[,=])-(\d)").replace_all(&code, "$1 minus $2");
    Some(words(&code)).filter(|words| (1..=4).contains(&words.len())).map(|words| words.join(" "))
}

/// A name that states the behaviour, such as "total of empty returns 0". With `as_code`, values keep their spelling.
pub(crate) fn behaviour(case: &Case, finding: &Finding, is_guard: bool, as_code: bool) -> String {
    let steps = &case.script.steps;
    let is_own =
        |name: &&String| !case.dialect.is_builtin(name) && !["stringify", "toString", "dumps"].contains(&name.as_str());
    let mut sources = case.script.sources_of(finding.step).into_iter().rev();
    let called = sources.find_map(|at| Some((steps[at].calls.iter().find(is_own)?, steps[at].text())));
    let short = |code: &str| Some(code.to_owned()).filter(|it| it.len() <= 40 && !it.contains('\n'));
    let say = |code: &str| if as_code { short(code) } else { spoken(code) };
    let subject = called.map_or("result".to_owned(), |(name, text)| {
        let call = text.find(&format!("{name}(")).map(|at| &text[at + name.len()..]).unwrap_or_default();
        let arguments = &call[..crate::read::lexer::group(call).unwrap_or(0)];
        let has_value = pattern!(r#"['"\d\[{]|\b(None|null|True|False|true|false)\b"#).is_match(arguments);
        match say(arguments).filter(|_| has_value) {
            Some(arguments) if as_code => format!("{name}{arguments}"),
            Some(arguments) => format!("{name} of {arguments}"),
            None => name.clone(),
        }
    });
    let (raises, raise) = if case.dialect.table().braces { ("throws", "throw") } else { ("raises", "raise") };
    let value = |code: &str| say(code).unwrap_or_else(|| "the expected value".to_owned());
    let predicate = match (&finding.check, finding.raises.as_deref()) {
        (Check::Equals(_, code), _) => format!("gives {}", value(code)),
        (Check::Contains(code), _) => format!("contains {}", value(code)),
        (Check::Lacks(code), _) => format!("lacks {}", value(code)),
        (Check::Present, _) => "gives a result".to_owned(),
        (Check::Holds, _) => "holds".to_owned(),
        (Check::Raises(kind), _) => format!("{raises} {kind}"),
        (Check::RaisesOther(_), _) => format!("{raises} a clear error"),
        (Check::Runs, Some(TestError::TIMEOUT)) => "ends".to_owned(),
        (Check::Runs, Some(kind)) => format!("does not {raise} {kind}"),
        (Check::Runs, None) => "works".to_owned(),
    };
    format!("{subject} {}{predicate}", if is_guard { "still " } else { "" })
}
