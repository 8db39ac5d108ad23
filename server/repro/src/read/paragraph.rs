//! Ties what the prose says to the steps that it is about, and adds the calls that only the prose makes.

use lazy_regex::regex;

use super::document::{Block, Section};
use super::lexer::lex;
use super::prose::{Ordinal, ProseClaim, Sentence};
use super::{MAX_CLAIMS, Paragraph, Reader};
use crate::claim::ExpectedOrActual::{self, Actual, Expected, Unknown};
use crate::claim::{Claim, Claimed, Quote};
use crate::script::{Origin, Shown, Step, free_names, normalized, sole};

/// A sentence that mentions more code is a piece of a log.
const MAX_HINTING_MENTIONS: usize = 16;

impl Reader<'_> {
    pub(super) fn paragraph(&mut self, paragraph: &Paragraph) {
        let origin = if paragraph.section == Section::Title { Origin::Title } else { Origin::Prose };
        let mut topic = None;
        for (sentence, line) in &paragraph.sentences {
            if self.claims.len() >= MAX_CLAIMS || self.cancel.is_cancelled() {
                return;
            }
            let base = Step { origin, line: *line, shown: Shown::Echoed, ..Step::default() };
            if paragraph.section != Section::Aside {
                for code in &sentence.mentions {
                    self.mentioned(code, sentence.text.trim_matches(['`', '.', ' ']) == code, &base);
                }
            }
            if !sentence.claims.is_empty() {
                self.tie_claims(sentence, paragraph, &base, &mut topic);
            }
        }
    }

    /// `topic` is the step that the paragraph has spoken of last.
    fn tie_claims(&mut self, sentence: &Sentence, paragraph: &Paragraph, base: &Step, topic: &mut Option<usize>) {
        let hints = self.hints(sentence, *topic);
        let shown: Vec<usize> =
            paragraph.latest.iter().copied().filter(|&it| self.script.steps[it].is_shown()).collect();
        let mut implied = match sentence.ordinal {
            Some(Ordinal::Nth(index)) => shown.get(index),
            Some(Ordinal::Last) => shown.last(),
            None => None,
        };
        if paragraph.resumes && sentence.offset == 0 {
            implied = implied.or(paragraph.latest.last());
        }
        let all = regex!(
            r"(?i)(?-u:\b)(all|both|each)(?-u:\b)( of)?( the| these)?( above)? (calls|cases|lines|should|to|return)"
        );
        let is_about_all = shown.len() > 1 && all.is_match(&sentence.text);
        for ProseClaim { subject, side, what } in &sentence.claims {
            if paragraph.section == Section::Aside && subject.is_none() {
                continue;
            }
            let step = subject.as_ref().and_then(|code| self.subject(code, base)).or(implied.copied());
            let is_other_call = step.is_none() && subject.as_deref().is_some_and(has_arguments);
            if is_other_call && base.origin == Origin::Title {
                continue;
            }
            *topic = step.or(*topic);
            let claim = Claim::new(*side, what.clone(), step, Quote::new(base.line, &sentence.text));
            if is_about_all && step.is_none() && claim.side == Expected {
                self.claims.extend(shown.iter().map(|&step| Claim { step: Some(step), ..claim.clone() }));
            } else {
                self.claims.push(Claim { hints: hints.clone(), ..claim });
            }
        }
    }

    /// The topic, and each step that holds code which the sentence mentions.
    fn hints(&self, sentence: &Sentence, topic: Option<usize>) -> Vec<usize> {
        let mut hints: Vec<usize> = topic.into_iter().collect();
        for code in sentence.mentions.iter().take(MAX_HINTING_MENTIONS) {
            let code = normalized(code.trim_end_matches("()"));
            hints.extend((0..self.normalized.len()).filter(|&step| self.normalized[step].text.contains(&code)));
        }
        hints
    }

    /// Prose may give the set-up, or a call whose result a later sentence gives.
    fn mentioned(&mut self, code: &str, is_alone: bool, base: &Step) {
        if !code.contains(['(', ' ']) {
            return;
        }
        let has_snippet = self.script.steps.iter().any(|step| step.origin == Origin::Snippet);
        let is_setup =
            regex!(r"^(from \S+ )?import |^((const|let|var|[A-Z][[:word:]<>]*) )?[[:word:]]+ = \S").is_match(code);
        if is_setup && !has_snippet {
            let first = self.script.steps.len();
            self.snippet(&format!("{code}{}", self.dialect.rules().terminator.text()), base.line, Unknown, true);
            for step in &mut self.script.steps[first..] {
                step.origin = base.origin;
            }
        } else if has_arguments(code) && (!has_snippet || (is_alone && !self.script.calls(callee(code)))) {
            self.subject(code, base);
        }
    }

    /// The step for code that prose speaks of: one that the script has, or a new one.
    fn subject(&mut self, code: &str, base: &Step) -> Option<usize> {
        let source = self.dialect.expression(code)?;
        if let Some(printed) = sole(&source).and_then(|it| self.dialect.printed(it.bare())) {
            return self.subject(printed.first()?.text(), &Step { shown: Shown::Printed, ..base.clone() });
        }
        if let Some(known) = self.known_step(code) {
            return Some(known);
        }
        if regex!(r"[(, ](\.\.\.|…)[,)]").is_match(code) {
            return None;
        }
        let literal_argument =
            regex!(r#"[(\[,=]\s*(['"\[{(]|-?[0-9]|[bru]['"]|(None|True|False|null|true|false|undefined)(?-u:\b))"#);
        let is_concrete = literal_argument.is_match(code);
        let has_snippet = self.script.steps.iter().any(|step| step.origin == Origin::Snippet && !step.calls.is_empty());
        if base.origin == Origin::Title && (has_snippet || self.script.calls(callee(code))) {
            if is_concrete && self.script.calls(callee(code)) {
                self.assume("The title's call differs from the one in the body; the body's is used.", base.line, code);
            }
            return None;
        }
        if !is_concrete && !free_names(source.root()).iter().any(|name| self.script.defines(name)) {
            return None;
        }
        self.expression(code, base.clone(), false)
    }

    /// The last step that is this code, and for choice one whose value is shown.
    fn known_step(&self, code: &str) -> Option<usize> {
        let wanted = normalized(code);
        let may_lack_receiver = has_arguments(code);
        let mut same = Vec::new();
        for (at, step) in self.normalized.iter().enumerate() {
            let ends_with_it = step.text.strip_suffix(&wanted).is_some_and(|head| head.ends_with(['.', '=']));
            if step.value.as_ref() == Some(&wanted) || (ends_with_it && may_lack_receiver) {
                same.push(at);
            }
        }
        let shown = same.iter().rfind(|&&at| self.script.steps[at].is_shown());
        if code.contains('(') { shown.or(same.last()).copied() } else { shown.copied() }
    }

    /// "This works:" and "This fails:" speak of the steps from `first` on.
    pub(super) fn introduced(&mut self, sentence: &Sentence, line: u32, first: usize) {
        let [ProseClaim { subject: None, side, what }] = &sentence.claims[..] else { return };
        if !regex!(r"(?i)(?-u:\b)(this|these|that|the following)( [[:word:]]+){0,3}:?$").is_match(sentence.text.trim())
        {
            return;
        }
        let steps = &self.script.steps;
        for step in first..steps.len() {
            let is_last = step + 1 == steps.len();
            let is_meant = match what {
                Claimed::Fine => is_last || steps[step].is_shown(),
                Claimed::Wrong => is_last && !steps[first..step].iter().any(Step::is_shown),
                _ => false,
            };
            if is_meant {
                self.claims.push(Claim::new(*side, what.clone(), Some(step), Quote::new(line, &sentence.text)));
            }
        }
    }

    /// "result should be equal to data", said of two variables, in prose or in any comment.
    pub(super) fn relations(&mut self, blocks: &[Block]) {
        let relation = regex!(
            r"(?-u:\b)([[:word:]]+)`? (?:should|must) (?:be )?(?:equal(?: to)?|the same as|identical to) `?([[:word:]]+)`?(?:[ .,]|$)"
        );
        let lines = blocks.iter().flat_map(|block| (block.line..).zip(block.text.lines()));
        for (line, text) in lines {
            if self.claims.len() >= MAX_CLAIMS {
                return;
            }
            let Some(found) =
                relation.captures(text).filter(|it| self.script.defines(&it[1]) && self.script.defines(&it[2]))
            else {
                continue;
            };
            let step = self.script.steps.iter().rposition(|step| step.value.as_deref() == Some(&found[1]));
            let claim = Claim::new(Expected, Claimed::Value(found[2].to_owned()), step, Quote::new(line, text));
            self.claims.retain(|other| other.quote.line != line || other.side != Expected);
            self.claims.push(Claim { asserted: true, ..claim });
        }
    }

    /// A bare value in a comment is the wanted one if the prose names it as such.
    pub(super) fn echoed_expectations(&mut self) {
        let untied = |side: ExpectedOrActual| -> Vec<String> {
            let claims = self.claims.iter().filter(|claim| claim.step.is_none() && claim.side == side);
            claims.filter_map(Claim::value).map(normalized).collect()
        };
        let wanted = untied(Expected);
        let seen = untied(Actual);
        for claim in self.claims.iter_mut().filter(|claim| claim.step.is_some() && claim.side == Unknown) {
            if claim.value().map(normalized).is_some_and(|value| wanted.contains(&value) && !seen.contains(&value)) {
                claim.side = Expected;
            }
        }
    }
}

/// What a sentence says before a colon holds for each of the calls that are listed under it.
pub(super) fn spread_over_lists(paragraphs: &mut [Paragraph]) {
    for at in 0..paragraphs.len() {
        let (head, rest) = paragraphs.split_at_mut(at + 1);
        let Some((verdict, _)) = head[at].sentences.last_mut() else { continue };
        if !verdict.text.ends_with(':') || verdict.subject.is_some() {
            continue;
        }
        let listed = rest.iter_mut().flat_map(|paragraph| &mut paragraph.sentences);
        let mut claims = None;
        for (item, _) in listed.take_while(|(item, _)| is_only_calls(item)) {
            let claims: &Vec<ProseClaim> = claims.get_or_insert_with(|| std::mem::take(&mut verdict.claims));
            for call in &item.mentions {
                item.claims.extend(claims.iter().map(|it| ProseClaim { subject: Some(call.clone()), ..it.clone() }));
            }
        }
    }
}

fn is_only_calls(sentence: &Sentence) -> bool {
    let has_words = lex(&sentence.text).iter().any(|lexeme| !lexeme.word().is_empty());
    !has_words && !sentence.mentions.is_empty() && sentence.mentions.iter().all(|code| has_arguments(code))
}

fn has_arguments(code: &str) -> bool {
    regex!(r"\([^)]").is_match(code)
}

/// The last name before the first parenthesis.
fn callee(code: &str) -> &str {
    code.split('(').next().and_then(|path| path.rsplit('.').next()).unwrap_or_default()
}
