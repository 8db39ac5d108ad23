//! Chooses the one question that says most about the contenders.
//!
//! Invariant: this module runs nothing, and no call is asked about twice.

use redgreen_core::{Mask, Question, Signal};
use redgreen_runners::{CallEnd, CallResult};

use super::answer::{Answer, AskedQuestion};
use super::behaviour::{Behaviours, is_crash, shown};
use super::contender::Contender;
use crate::store::patch_id;

/// Nobody can work out the result of a longer call, and the worker may have cut it short.
const MAX_CALL_LENGTH: usize = 280;
const MAX_TESTS: usize = 20;

/// The simplest input that tells the leader from about as many rivals as any does. Without rivals, the one that shows the doubt about
/// the leader, or else the simplest on which it differs from today's code.
pub(super) fn choose(
    contenders: &[Contender],
    leader: usize,
    rivals: &[usize],
    behaviours: &Behaviours,
    answers: &[Answer],
    mask: &Mask,
) -> Option<AskedQuestion> {
    let doubt = contenders[leader].chief_doubt();
    let signal = doubt.map(|doubt| doubt.signal);
    if is_in_vain(signal, &contenders[leader], rivals) {
        return None;
    }
    let mut options = Vec::new();
    for (number, row) in behaviours.rows.iter().enumerate() {
        let is_answered = answers.iter().any(|answer| answer.asked.question.call == row.input.call);
        let Some(own) = row.of(leader) else { continue };
        if is_answered || row.input.call.len() > MAX_CALL_LENGTH {
            continue;
        }
        let reads_otherwise = |result: Option<&CallResult>| result.is_some_and(|result| shown(result) != shown(own));
        let told_apart = rivals.iter().filter(|&&rival| reads_otherwise(row.of(rival))).count();
        let shows_doubt = doubt.is_some_and(|doubt| doubt.rows.contains(&number));
        // What a failing test has asked for already says nothing new, unless the function gives nothing else.
        let is_news = reads_otherwise(row.old()) && (row.input.varied || shows_doubt || signal == Some(Signal::Stub));
        if told_apart == 0 && !(is_news && rivals.is_empty()) {
            continue;
        }
        let is_ambiguous = behaviours.only_row(&row.function.file, &row.input.call).is_none();
        let rank = (
            rivals.is_empty() && !shows_doubt,
            is_ambiguous,
            !is_news,
            is_crash(own),
            !row.input.is_source,
            row.input.call.len(),
        );
        options.push((told_apart, rank, number));
    }
    let most = options.iter().map(|(told_apart, ..)| *told_apart).max()?;
    options.retain(|(told_apart, ..)| told_apart * 3 >= most * 2);
    options.sort_by_key(|(_, rank, _)| *rank);
    // A question is stored, and its answer becomes a test, so it must hold no secret.
    let mut questions = options.into_iter().map(|(_, _, number)| ask(behaviours, number, contenders, leader, rivals));
    questions.find(|asked| mask.data(asked).as_ref() == Some(asked))
}

/// Whether the leader's chief doubt would still stand after the answer that the leader gives.
fn is_in_vain(signal: Option<Signal>, leader: &Contender, rivals: &[usize]) -> bool {
    match signal {
        Some(Signal::FittedToClock | Signal::RaisesUnseen) => true,
        Some(Signal::SwitchesOff) => rivals.is_empty(),
        Some(Signal::RivalsUntried) => rivals.is_empty() && leader.confirmations > 0,
        _ => false,
    }
}

/// `number` is that of a row.
fn ask(
    behaviours: &Behaviours,
    number: usize,
    contenders: &[Contender],
    leader: usize,
    rivals: &[usize],
) -> AskedQuestion {
    let row = &behaviours.rows[number];
    let of_candidates = std::iter::once(&leader).chain(rivals).filter_map(|&index| row.of(index));
    let mut answers = Vec::new();
    let mut literals = Vec::new();
    let mut errors = Vec::new();
    for result in of_candidates.chain(row.old()) {
        let text = shown(result);
        if result.kind == CallEnd::Hang || answers.contains(&text) {
            continue;
        }
        if result.kind == CallEnd::Error {
            errors.push(text.clone());
        } else if result.is_source && result.changed.is_none() {
            literals.push(text.clone());
        }
        answers.push(text);
    }
    let mut results = Vec::new();
    for (index, contender) in contenders.iter().enumerate() {
        results.extend(row.of(index).map(|result| (patch_id(&contender.patch), shown(result))));
    }
    let shown_doubts = contenders[leader].doubts.iter().filter(|doubt| doubt.rows.contains(&number));
    let function = &row.function;
    AskedQuestion {
        question: Question { call: row.input.call.clone(), answers, file: function.file.clone(), line: function.line },
        is_source: row.input.is_source,
        about: contenders[leader].mended.iter().take(MAX_TESTS).cloned().collect(),
        literals,
        errors,
        shows: shown_doubts.map(|doubt| doubt.signal).collect(),
        today: row.old().map(shown).unwrap_or_default(),
        results,
    }
}
