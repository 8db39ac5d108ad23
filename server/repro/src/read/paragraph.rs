//! Ties what the prose says to the steps that it is about, and adds the calls that only the prose makes.

use super::document::{Block, Section};
use super::prose::Sentence;
use super::{MAX_CLAIMS, Paragraph, Reader};
use crate::claim::{Claim, Quote, Stance, What};
use crate::script::{Origin, Shown, Step, squeezed};

/// A sentence that mentions more code is a piece of a log.
const MAX_HINTING_MENTIONS: usize = 16;

impl Reader<'_> {
    pub(super) fn paragraph(&mut self, paragraph: &Paragraph) {
        let origin = if paragraph.section == Section::Title { Origin::Title } else { Origin::Prose };
        let mut topic: Option<usize> = None;
        for (sentence, line) in &paragraph.sentences {
            if self.claims.len() >= MAX_CLAIMS || self.cancel.is_cancelled() {
                return;
            }
            let base = Step { origin, line: *line, shown: Shown::Echoed, ..Step::default() };
            for code in sentence.mentions.iter().filter(|_| paragraph.section != Section::Aside) {
                self.mentioned(code, sentence.text.trim_matches(['`', '.', ' ']) == code, &base);
            }
            if sentence.said.is_empty() {
                continue;
            }
            let mut hints: Vec<usize> = topic.into_iter().collect();
            let shown: Vec<usize> =
                paragraph.latest.iter().copied().filter(|&it| self.script.steps[it].shown != Shown::No).collect();
            let nth = sentence
                .ordinal
                .and_then(|nth| shown.get(if nth < 0 { shown.len().checked_sub(1)? } else { nth as usize }));
            let resumed = paragraph.latest.last().copied().filter(|_| paragraph.resumes && sentence.offset == 0);
            let is_about_all =
                pattern!(r"(?i)\b(all|both|each)\b( of)?( the| these)?( above)? (calls|cases|lines|should|to|return)")
                    .is_match(&sentence.text);
            for code in sentence.mentions.iter().take(MAX_HINTING_MENTIONS) {
                let code = squeezed(code.trim_end_matches("()"));
                hints.extend((0..self.squeezed.len()).filter(|&step| self.squeezed[step].text.contains(&code)));
            }
            for said in sentence.said.iter().filter(|it| paragraph.section != Section::Aside || it.subject.is_some()) {
                let step =
                    said.subject.as_ref().and_then(|code| self.subject(code, &base)).or(nth.copied()).or(resumed);
                let is_other_call =
                    step.is_none() && said.subject.as_ref().is_some_and(|it| pattern!(r"\([^)]").is_match(it));
                if is_other_call && origin == Origin::Title {
                    continue;
                }
                topic = step.or(topic);
                let claim = Claim::new(said.stance, said.what.clone(), step, Quote::new(*line, &sentence.text));
                if is_about_all && step.is_none() && claim.stance == Stance::Expected && shown.len() > 1 {
                    self.claims.extend(shown.iter().map(|&step| Claim { step: Some(step), ..claim.clone() }));
                } else {
                    self.claims.push(Claim { hints: hints.clone(), ..claim });
                }
            }
        }
    }

    /// Prose may give the set-up, or a call whose result a later sentence gives.
    fn mentioned(&mut self, code: &str, is_alone: bool, base: &Step) {
        if !code.contains(['(', ' ']) {
            return;
        }
        let callee = code.split('(').next().and_then(|path| path.rsplit('.').next()).unwrap_or_default();
        let is_called = || self.script.steps.iter().any(|step| step.calls.iter().any(|name| name == callee));
        let has_snippet = self.script.steps.iter().any(|step| step.origin == Origin::Snippet);
        let is_setup = pattern!(r"^(from \S+ )?import |^((const|let|var|[A-Z][\w<>]*) )?\w+ = \S").is_match(code);
        if is_setup && !has_snippet {
            let first = self.script.steps.len();
            self.snippet(&format!("{code}{}", self.dialect.table().terminator), base.line, Stance::Unknown, true);
            self.script.steps[first..].iter_mut().for_each(|step| step.origin = base.origin);
        } else if (!has_snippet || is_alone && !is_called()) && pattern!(r"\([^)]").is_match(code) {
            self.subject(code, base);
        }
    }

    /// The step for code that prose speaks of: one that the script has, or a new one.
    fn subject(&mut self, code: &str, base: &Step) -> Option<usize> {
        let source = self.dialect.expression(code)?;
        if let Some(printed) = crate::script::sole(&source).and_then(|it| self.dialect.printed(it.bare())) {
            return self.subject(printed.first()?.text(), &Step { shown: Shown::Printed, ..base.clone() });
        }
        let wanted = squeezed(code);
        let steps = &self.script.steps;
        let has_arguments = pattern!(r"\([^)]").is_match(code);
        let is_same = |&at: &usize| {
            let step = &self.squeezed[at];
            let is_qualified = step.text.strip_suffix(&wanted).is_some_and(|head| head.ends_with(['.', '=']));
            step.value.as_ref() == Some(&wanted) || (is_qualified && has_arguments)
        };
        let same: Vec<usize> = (0..steps.len()).filter(is_same).collect();
        let shown = same.iter().rfind(|&&at| steps[at].shown != Shown::No);
        if let Some(&known) = shown.or(same.last().filter(|_| code.contains('('))) {
            return Some(known);
        }
        let names = crate::script::free_names(source.root());
        let on_variable = names.iter().any(|name| self.script.defines(name));
        let is_concrete =
            pattern!(r#"[(\[,=]\s*(['"\[{(]|-?\d|[bru]['"]|(None|True|False|null|true|false|undefined)\b)"#)
                .is_match(code);
        let is_elided = pattern!(r"[(, ](\.\.\.|…)[,)]").is_match(code);
        let callee = code.split('(').next().and_then(|path| path.rsplit('.').next()).unwrap_or_default();
        let is_retold =
            base.origin == Origin::Title && steps.iter().any(|step| step.calls.iter().any(|name| name == callee));
        if is_retold && is_concrete && !is_elided {
            self.assume("The title's call differs from the one in the body; the body's is used.", base.line, code);
        }
        ((on_variable || is_concrete) && !is_elided && !is_retold)
            .then(|| self.expression(code, base.clone(), false))?
    }

    /// "This works:" and "This fails:" speak of the steps from `first` on.
    pub(super) fn introduced(&mut self, lead: &Sentence, line: u32, first: usize) {
        let [said] = &lead.said[..] else { return };
        let steps = &self.script.steps;
        let Some(last) = steps.len().checked_sub(1).filter(|&last| last >= first && said.subject.is_none()) else {
            return;
        };
        let is_about_block =
            pattern!(r"(?i)\b(this|these|that|the following)( \w+){0,3}:?$").is_match(lead.text.trim());
        let is_meant = |&step: &usize| match said.what {
            What::Fine => step == last || steps[step].shown != Shown::No,
            What::Wrong => step == last && steps[first..last].iter().all(|it| it.shown == Shown::No),
            _ => false,
        };
        let claim = |step| Claim::new(said.stance, said.what.clone(), Some(step), Quote::new(line, &lead.text));
        self.claims.extend((first..=last).filter(|_| is_about_block).filter(is_meant).map(claim));
    }

    /// "result should be equal to data", said of two variables, in prose or in any comment.
    pub(super) fn relations(&mut self, blocks: &[Block]) {
        let relation = pattern!(
            r"\b(\w+)`? (?:should|must) (?:be )?(?:equal(?: to)?|the same as|identical to) `?(\w+)`?(?:[ .,]|$)"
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
            let claim = Claim::new(Stance::Expected, What::Value(found[2].to_owned()), step, Quote::new(line, text));
            self.claims.retain(|other| other.quote.line != line || other.stance != Stance::Expected);
            self.claims.push(Claim { asserted: true, ..claim });
        }
    }

    /// A bare value in a comment is the wanted one if the prose names it as such.
    pub(super) fn echoed_expectations(&mut self) {
        let loose = |stance: Stance| -> Vec<String> {
            let said = self.claims.iter().filter(|claim| claim.step.is_none() && claim.stance == stance);
            said.filter_map(Claim::value).map(squeezed).collect()
        };
        let (wanted, seen) = (loose(Stance::Expected), loose(Stance::Actual));
        for claim in self.claims.iter_mut().filter(|claim| claim.step.is_some() && claim.stance == Stance::Unknown) {
            if claim.value().map(squeezed).is_some_and(|value| wanted.contains(&value) && !seen.contains(&value)) {
                claim.stance = Stance::Expected;
            }
        }
    }
}
