//! Answers a model's requests for a definition, a search or a value.

use redgreen_core::words::{brief, list};
use redgreen_models::Ask;

use super::bench::Bench;
use super::sight::{Sight, Span};
use crate::error::EngineError;

const MAX_DEFINITIONS: usize = 4;
const MAX_HITS: usize = 15;

/// The request and its answer, as an entry of the record. Code is added to `wanted`, and shown with the rest.
pub(super) fn answer(ask: &Ask, sight: &Sight, bench: &Bench, wanted: &mut Vec<Span>) -> Result<String, EngineError> {
    let file = |name: &str| sight.workspace(&[], None, |workspace| workspace.file(name));
    let (request, answer) = match ask {
        Ask::Show(what) => {
            let (name, lines) = what.split_once(':').unwrap_or((what, ""));
            let spans = match (file(name), line_range(lines)) {
                (Ok(file), _) if sight.text(&file).is_none() => Err(format!("{file} is no text, or too large")),
                (Ok(file), Some(lines)) => Ok(vec![(file, lines)]),
                (Ok(file), None) => Ok(sight.definitions(&file, lines.trim_matches([':', ' ']))),
                (Err(why), _) if name.contains('/') || name.starts_with('.') => Err(why),
                (Err(_), _) => Ok(definitions(sight, name.trim_end_matches("()"))),
            };
            let answer = spans.map(|spans| {
                let places = list(spans.iter().map(|(file, lines)| format!("{file}:{}", lines.start())));
                wanted.extend(spans);
                if places.is_empty() {
                    "the project defines no such name".to_owned()
                } else {
                    format!("see the code from {places}")
                }
            });
            (format!("SHOW: {what}"), answer)
        }
        Ask::Find(text) => (format!("FIND: {text}"), Ok(find(sight, text))),
        Ask::Eval { file: name, line, expression } => {
            let value = match file(name) {
                Ok(file) => Ok(bench.evaluate(&file, *line, expression)?),
                Err(why) => Err(why),
            };
            (format!("EVAL: {name}:{line} {expression}"), value)
        }
    };
    Ok(format!("{}\n=> {}", brief(&request, 200), answer.unwrap_or_else(|why| why)))
}

/// `first-last`, one line with those around it, or nothing for the whole file.
fn line_range(text: &str) -> Option<std::ops::RangeInclusive<u32>> {
    let number = |text: &str| text.trim().parse::<u32>().ok();
    match text.split_once('-') {
        Some((first, last)) => Some(number(first)?.max(1)..=number(last)?),
        None if text.is_empty() => Some(1..=u32::MAX),
        None => number(text).map(|line| line.saturating_sub(10).max(1)..=line.saturating_add(20)),
    }
}

pub(super) fn definitions(sight: &Sight, name: &str) -> Vec<Span> {
    let last = name.rsplit('.').next().unwrap_or(name);
    sight.holding(last).flat_map(|file| sight.definitions(file, name)).take(MAX_DEFINITIONS).collect()
}

/// It looks in the masked text, or a secret could be guessed letter by letter.
fn find(sight: &Sight, wanted: &str) -> String {
    let hits = sight.holding(wanted).filter_map(|file| Some((file, sight.text(file)?))).flat_map(|(file, text)| {
        let lines = (1..=text.line_count()).filter(|&line| text.line(line).contains(wanted));
        lines.map(|line| format!("\n{file}:{line}: {}", brief(text.line(line), 160))).collect::<Vec<_>>()
    });
    let mut hits: Vec<String> = hits.take(MAX_HITS + 1).collect();
    if let Some(spare) = hits.get_mut(MAX_HITS) {
        *spare = "\nand more".to_owned();
    }
    if hits.is_empty() { "no line holds that".to_owned() } else { hits.concat() }
}
