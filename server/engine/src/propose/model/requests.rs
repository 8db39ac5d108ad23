//! Answers a model's requests for a definition, a search or a value, in words.

use redgreen_core::words::{brief, list};
use redgreen_models::Ask;

use crate::error::EngineError;
use crate::tools::{self, Evaluation, Hit, RedactedProject, Span, WarmTest};

const REQUEST_WIDTH: usize = 200;

/// The request and its answer, as an entry of the history. Code is added to `requested`, and shown with the rest.
pub(super) fn answer(
    ask: &Ask,
    redacted: &RedactedProject,
    warm: &WarmTest,
    requested: &mut Vec<Span>,
) -> Result<String, EngineError> {
    let (request, answer) = match ask {
        Ask::Show(what) => (format!("SHOW: {what}"), show(redacted, what, requested)),
        Ask::Find(text) => (format!("FIND: {text}"), find(redacted, text)),
        Ask::Eval { file: name, line, expression } => {
            let answer = match redacted.file(name) {
                Ok(file) => in_words(warm.evaluate(&file, *line, expression)?),
                Err(why) => why,
            };
            (format!("EVAL: {name}:{line} {expression}"), answer)
        }
    };
    Ok(format!("{}\n=> {answer}", brief(&request, REQUEST_WIDTH)))
}

fn show(redacted: &RedactedProject, what: &str, requested: &mut Vec<Span>) -> String {
    let spans = match tools::show(redacted, what) {
        Ok(spans) => spans,
        Err(why) => return why,
    };
    if spans.is_empty() {
        return "the project defines no such name".to_owned();
    }
    let places = list(spans.iter().map(|span| format!("{}:{}", span.file, span.lines.start())));
    requested.extend(spans);
    format!("see the code from {places}")
}

fn find(redacted: &RedactedProject, wanted: &str) -> String {
    let found = tools::find(redacted, wanted);
    if found.hits.is_empty() {
        return "no line holds that".to_owned();
    }
    let mut answer = String::new();
    for Hit { file, line, text } in &found.hits {
        answer += &format!("\n{file}:{line}: {text}");
    }
    if found.has_more {
        answer += "\nand more";
    }
    answer
}

fn in_words(evaluation: Evaluation) -> String {
    match evaluation {
        Evaluation::Values { first, last } if last.is_empty() => first,
        Evaluation::Values { first, last } => format!("first {first}; at the last visits {}", last.join(", then ")),
        Evaluation::NotReached => "the test does not reach that line".to_owned(),
        Evaluation::Failed(error) => format!("it has no value; the test then ends with: {error}"),
        Evaluation::Refused(why) => why.to_owned(),
    }
}
