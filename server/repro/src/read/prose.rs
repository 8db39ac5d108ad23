//! Reads what a sentence or a comment says about results.
//!
//! Invariant: a value counts only where a word announces a result ("returns", "instead of"), so an input that is
//! merely mentioned is never taken for one.

use lazy_regex::regex;
use redgreen_core::TestError;

use super::cues::*;
use super::lexer::{Lexeme, Token, is_literal, lex};
use super::trace::error_in_code;
use crate::claim::ExpectedOrActual::{self, Actual, Expected, Unknown};
use crate::claim::{Claimed, Thrown};

/// A claim as a sentence makes it, before it is tied to a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ProseClaim {
    /// The code that it is said of.
    pub subject: Option<String>,
    pub side: ExpectedOrActual,
    pub what: Claimed,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sentence {
    pub text: String,
    /// In bytes, from the start of its paragraph.
    pub offset: usize,
    pub claims: Vec<ProseClaim>,
    /// The code in it that is not a result.
    pub mentions: Vec<String>,
    pub ordinal: Option<Ordinal>,
    /// The side of a result that it announces but leaves to the block below.
    pub announces: Option<ExpectedOrActual>,
    /// The last code that it speaks of.
    pub subject: Option<String>,
    /// Its side at its end, for a sentence that goes on after a block.
    pub side: ExpectedOrActual,
}

/// Which of a snippet's calls a sentence counts to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ordinal {
    /// Counted from 0.
    Nth(usize),
    Last,
}

impl Ordinal {
    fn named(word: &str) -> Option<Ordinal> {
        match word {
            "first" | "former" => Some(Ordinal::Nth(0)),
            "second" => Some(Ordinal::Nth(1)),
            "third" => Some(Ordinal::Nth(2)),
            "last" | "latter" => Some(Ordinal::Last),
            _ => None,
        }
    }
}

/// More text than this in one paragraph or one comment is a log.
const MAX_PART_BYTES: usize = 8 << 10;
/// A longer clause is a remark, and not the content of a string.
const MAX_STRING_WORDS: usize = 4;

/// As much of `text` as is read in one go, in whole lines if it can be.
pub(crate) fn first_part(text: &str) -> &str {
    if text.len() <= MAX_PART_BYTES {
        return text;
    }
    let limit = (0..=MAX_PART_BYTES).rfind(|&at| text.is_char_boundary(at)).unwrap_or_default();
    let end = text[..limit].rfind('\n').map_or(limit, |at| at + 1);
    &text[..end]
}

/// `base` is the side of the section, or `Unknown`.
pub(crate) fn sentences(text: &str, base: ExpectedOrActual) -> Vec<Sentence> {
    let lexemes = lex(text);
    let ends = |lexeme: &Lexeme| {
        matches!(lexeme.token, Token::Mark('.' | '?' | '!')) && !text[lexeme.end..].starts_with(['.', ')'])
    };
    lexemes.split_inclusive(ends).map(|part| SentenceReader::new(text, part, base, false).read()).collect()
}

/// What a comment says of the code that it stands by. Its first value needs no announcement.
pub(crate) fn comment(text: &str) -> Vec<ProseClaim> {
    let text = first_part(text);
    let lexemes = lex(text);
    if lexemes.is_empty() {
        return Vec::new();
    }
    let mut claims = SentenceReader::new(text, &lexemes, Unknown, true).read().claims;
    let has_expectation = claims.iter().any(|it| it.side == Expected && it.what != Claimed::Fine);
    let judgement = claims.iter().map(|it| &it.what).rfind(|what| matches!(what, Claimed::Wrong | Claimed::Fine));
    let has_actual = claims.iter().any(|it| it.side == Actual && it.what != Claimed::Wrong);
    let starts_with_actual = has_expectation || (judgement == Some(&Claimed::Wrong) && !has_actual);
    if starts_with_actual && let Some(first) = claims.first_mut().filter(|first| first.side == Unknown) {
        first.side = Actual;
    }
    claims
}

/// The state of the reading of one sentence or comment, from left to right.
struct SentenceReader<'a> {
    text: &'a str,
    lexemes: &'a [Lexeme],
    comment: bool,
    base: ExpectedOrActual,
    side: ExpectedOrActual,
    /// The next piece of code is a result.
    expects_value: bool,
    negated: bool,
    /// The results are someone else's, so their verbs set no side.
    cites_other_source: bool,
    /// The next value is a part of the result.
    expects_part: bool,
    /// An error has been spoken of, but not named.
    unnamed_error: Option<ExpectedOrActual>,
    subject: Option<String>,
    sentence: Sentence,
}

impl<'a> SentenceReader<'a> {
    fn new(text: &'a str, lexemes: &'a [Lexeme], base: ExpectedOrActual, comment: bool) -> SentenceReader<'a> {
        let start = lexemes[0].start;
        let end = lexemes[lexemes.len() - 1].end;
        let sentence = Sentence { text: text[start..end].replace('\n', " "), offset: start, ..Sentence::default() };
        let older_version = regex!(
            r"(?i)(?-u:\b)(in|on|with|under|before|until|to) (version |v)?[0-9]+\.[0-9x]+\S*,? (\S+ ){0,4}(returned|gave|printed|produced|worked|was)(?-u:\b)"
        );
        SentenceReader {
            text,
            lexemes,
            comment,
            base,
            side: base,
            expects_value: comment || base != Unknown,
            negated: false,
            cites_other_source: base == Unknown && older_version.is_match(&sentence.text),
            expects_part: false,
            unnamed_error: None,
            subject: None,
            sentence,
        }
    }

    fn word(&self, at: usize) -> &'a str {
        self.lexemes.get(at).map_or("", Lexeme::word)
    }

    fn read(mut self) -> Sentence {
        let mut at = 0;
        while let Some(lexeme) = self.lexemes.get(at) {
            at += 1 + match &lexeme.token {
                Token::Word(word) => self.on_word(word, at),
                Token::Code(code) => self.on_code(code, at),
                Token::Mark(mark) => self.on_mark(*mark, at),
            };
        }
        let open =
            self.expects_value || self.unnamed_error.is_some() || self.text[..self.lexemes[at - 1].end].ends_with(':');
        let announced = self.side != Unknown || self.cites_other_source;
        if open && announced {
            self.sentence.announces = Some(self.side);
        }
        self.end_clause();
        Sentence { subject: self.subject, side: self.side, ..self.sentence }
    }

    fn claim(&mut self, side: ExpectedOrActual, what: Claimed) {
        self.sentence.claims.push(ProseClaim { subject: self.subject.clone(), side, what });
    }

    fn end_clause(&mut self) {
        if let Some(side) = self.unnamed_error.take() {
            self.claim(side, Claimed::Error(Thrown::default()));
        }
        self.negated = false;
        self.expects_part = false;
    }

    fn start_clause(&mut self, side: ExpectedOrActual, expects_value: bool) {
        self.end_clause();
        self.side = side;
        self.expects_value = expects_value;
        self.cites_other_source = false;
    }

    /// After a word such as "returns".
    fn announce_result(&mut self) {
        self.side = self.observed();
        self.expects_value = true;
    }

    fn observed(&self) -> ExpectedOrActual {
        if self.side == Unknown && !self.cites_other_source { Actual } else { self.side }
    }

    fn on_mark(&mut self, mark: char, at: usize) -> usize {
        let after_value = at > 0 && matches!(self.lexemes[at - 1].token, Token::Code(_));
        match mark {
            ':' => {
                self.expects_value |= self.side != Unknown || self.cites_other_source;
                self.negated &= self.word(at.wrapping_sub(1)) != "not";
            }
            ';' => self.start_clause(self.base, false),
            ',' | '(' | ')' | '-' | '\u{2013}' | '\u{2014}' => {
                let listing = mark == ',' && after_value && self.was_just_claimed(at - 1) && self.literal_at(at + 1);
                self.expects_value = listing || (self.expects_value && mark == '(');
                self.end_clause();
            }
            '<' | '>' | '#' | '@' => self.expects_value = false,
            _ => {}
        }
        0
    }

    fn literal_at(&self, at: usize) -> bool {
        matches!(self.lexemes.get(at), Some(Lexeme { token: Token::Code(code), .. }) if is_literal(code))
    }

    fn was_just_claimed(&self, at: usize) -> bool {
        let claims = self.sentence.claims.last().map(|claims| &claims.what);
        matches!((claims, &self.lexemes[at].token), (Some(Claimed::Value(value)), Token::Code(code)) if value == code)
    }

    /// Returns how many more tokens it has used.
    fn on_word(&mut self, word: &str, at: usize) -> usize {
        let before = self.word(at.wrapping_sub(1));
        let after = self.word(at + 1);
        let follows_value = (1..=2).any(|back| at >= back && self.was_just_claimed(at - back));
        match word {
            "expected" if before == "as" || before == "than" => {
                let wrong = before == "than" || self.negated;
                self.claim(Actual, if wrong { Claimed::Wrong } else { Claimed::Fine });
                self.expects_value = false;
            }
            "instead" | "rather" if after == "of" || after == "than" => {
                self.settle(Actual);
                self.start_clause(self.observed().opposite(), true);
                return 1;
            }
            "not" if follows_value && matches!(before, "" | "and") => {
                self.start_clause(self.observed().opposite(), true);
            }
            "and" | "or" | "then" if follows_value && self.literal_at(at + 1) => self.expects_value = true,
            "and" | "because" | "since" | "so" | "which" => {
                self.end_clause();
                self.expects_value = false;
            }
            "correct" | "right" if is_listed("result answer output value one is", after) => {
                self.start_clause(Expected, true)
            }
            _ if Ordinal::named(word).is_some() => {
                let counts_calls = is_listed("call one line example case print statement assertion", after)
                    || is_listed(RESULTS, after)
                    || is_listed(OBLIGES, after);
                if counts_calls {
                    self.sentence.ordinal = Ordinal::named(word);
                }
                self.expects_value = false;
            }
            "empty" if self.expects_value => {
                let rows =
                    [("list array", "[]"), ("string", "\"\""), ("dict dictionary object", "{}"), ("tuple", "()")];
                if let Some((_, value)) = rows.iter().find(|(nouns, _)| is_listed(nouns, after)) {
                    self.value(value);
                    return 1;
                }
                self.expects_value = false;
            }
            "zero" if self.expects_value => self.value("0"),
            _ if is_listed(EXPECTS, word) => {
                let negated = self.negated;
                self.start_clause(Expected, true);
                self.negated = negated;
            }
            _ if is_listed(OBLIGES, word) || (word == "would" && self.side != Actual) => {
                self.start_clause(Expected, false);
            }
            _ if is_listed(CONTRASTS, word) && !(word == "instead" && self.side == Expected && follows_value) => {
                self.start_clause(Actual, self.comment);
            }
            _ if is_listed(OBSERVES, word) && !(self.side == Expected && is_listed("should be to is", before)) => {
                self.start_clause(Actual, true);
            }
            _ if is_listed(REFERS, word) && self.side != Expected && (word != "used" || after == "to") => {
                self.start_clause(Unknown, self.comment);
                self.cites_other_source = true;
            }
            _ if is_listed(NEGATES, word) => self.negated = true,
            _ if is_listed(HANGS, word) || (self.negated && is_listed("terminates finishes ends", word)) => {
                self.claim(Actual, Claimed::Error(Thrown::new(TestError::TIMEOUT, "")));
            }
            // The plainest type of JavaScript, with its message.
            "error" if self.comment && self.text[self.lexemes[at].start..].starts_with("Error: ") => {
                return self.on_error(Thrown::new("Error", ""), at);
            }
            _ if is_listed(RAISES, word) => {
                // "No error is raised" does not ask for one, and "should not crash" says that it does.
                self.unnamed_error = match (self.observed(), self.negated) {
                    (Expected, true) => Some(Actual),
                    // "This error should be handled" speaks of the one that was seen.
                    (Expected, _) if is_listed("this that the of", before) => self.unnamed_error,
                    (side, false) if !is_listed("message messages handling", after) => Some(side),
                    _ => None,
                };
                self.expects_value = false;
            }
            _ if is_listed(HOLDS, word) => {
                self.announce_result();
                self.expects_part = true;
            }
            _ if is_listed(RESULTS, word) || is_listed(COPULAS, word) => {
                // An arrow or "is" in a comment is also how documentation states the right result.
                if self.comment && (word == "=>" || is_listed(COPULAS, word)) {
                    self.expects_value = true;
                } else {
                    self.announce_result();
                }
            }
            _ if is_listed(LINKS, word)
                && (before.ends_with("ed") || before.ends_with('s') || self.side == Expected) =>
            {
                self.announce_result();
            }
            _ if is_listed(WRONG, word) || is_listed(FINE, word) => {
                let what = if is_listed(FINE, word) != self.negated { Claimed::Fine } else { Claimed::Wrong };
                // "The correct sum is 3" names a wish, and does not call the result right.
                let is_wish = what == Claimed::Fine && (self.side == Expected || is_listed("the a", before));
                if !is_wish && (self.side != Expected || self.comment) {
                    self.claim(Actual, what);
                }
                self.expects_value &= word.ends_with("ly") || is_listed("the a an", before);
            }
            _ if is_listed(FILLERS, word) || is_listed(LINKS, word) => {
                self.expects_value &= !is_listed("for in of", word) || is_listed("result results value output", before);
            }
            _ if self.expects_value && self.comment => self.bare_words(at),
            _ => self.expects_value = false,
        }
        0
    }

    /// Takes the rest of a comment's clause for the content of a string.
    fn bare_words(&mut self, at: usize) {
        let is_cue =
            |word: &str| [EXPECTS, OBLIGES, CONTRASTS, OBSERVES].iter().any(|it| is_listed(it, word)) || word == "<-";
        let ends = |it: &Lexeme| matches!(it.token, Token::Mark(',' | ';' | '(')) || is_cue(it.word());
        let length = self.lexemes[at..].iter().take(MAX_STRING_WORDS + 1).take_while(|it| !ends(it)).count();
        let clause = &self.lexemes[at..at + length.max(1)];
        let announces =
            |it: &Lexeme| [RESULTS, COPULAS, RAISES, WRONG, FINE].iter().any(|set| is_listed(set, it.word()));
        self.expects_value = false;
        if clause.len() > MAX_STRING_WORDS || clause.iter().any(announces) {
            return;
        }
        self.claim(self.side, Claimed::Words(self.text[clause[0].start..clause[clause.len() - 1].end].to_owned()));
    }

    /// Gives the values so far a side, if they have none.
    fn settle(&mut self, side: ExpectedOrActual) {
        for claim in self.sentence.claims.iter_mut().filter(|claim| claim.side == Unknown) {
            claim.side = side;
        }
    }

    fn value(&mut self, code: &str) {
        let side = if self.negated { self.observed().opposite() } else { self.side };
        let code = code.to_owned();
        match (self.expects_part, side) {
            (false, _) => self.claim(side, Claimed::Value(code)),
            (true, Expected) => self.claim(Expected, Claimed::Contains(code)),
            (true, _) if self.negated => self.claim(Expected, Claimed::Lacks(code)),
            (true, _) => {}
        }
        self.expects_value = false;
    }

    /// Returns how many more tokens it has used, for the error's message in a comment.
    fn on_error(&mut self, mut thrown: Thrown, at: usize) -> usize {
        let start = self.lexemes[at].end;
        let rest = &self.text[start..self.lexemes[self.lexemes.len() - 1].end];
        let mut used = 0;
        if self.comment && rest.starts_with(':') {
            let remark = regex!(r"(?i)[,;(] ?(but |i )?(expected|should)|<-").find(rest);
            let end = remark.map_or(rest.len(), |it| it.start());
            thrown.message = rest[1..end].trim().to_owned();
            used = self.lexemes[at + 1..].iter().take_while(|it| it.start < start + end).count();
        }
        let side = if self.negated { self.observed().opposite() } else { self.observed() };
        self.claim(side, Claimed::Error(thrown));
        self.unnamed_error = None;
        self.expects_value = false;
        used
    }

    /// Whether a call is one more example, and no result: one of the same function, or one after a colon.
    fn is_another_example(&self, call: &str, at: usize) -> bool {
        if self.side == Expected || !call.starts_with(char::is_lowercase) {
            return false;
        }
        let callee = |code: &str| code.split_once('(').map(|(callee, _)| callee.to_owned());
        let after_colon = self.lexemes[at.saturating_sub(1)].token == Token::Mark(':') && !self.comment;
        after_colon || self.subject.as_deref().and_then(callee) == callee(call)
    }

    /// Returns how many more tokens it has used.
    fn on_code(&mut self, code: &str, at: usize) -> usize {
        if let Some(thrown) = error_in_code(code) {
            return self.on_error(thrown, at);
        }
        let before = self.word(at.wrapping_sub(1));
        let after = self.word(at + 1);
        let acts = [OBLIGES, RESULTS, RAISES].iter().any(|it| is_listed(it, after)) || is_listed("to is does", after);
        let is_call = regex!(r"^(await |new )?[A-Za-z_$][[:word:]$.]*[(\[]").is_match(code);
        let is_path =
            regex!(r"^[A-Za-z_$][[:word:]$]*(\.[A-Za-z_$][[:word:]$]*)*$").is_match(code) && !is_literal(code);
        let written = &self.text[self.lexemes[at].start..self.lexemes[at].end];
        let lists_alternatives = !self.comment && regex!(r"^[a-z]+(/[a-z]+)+$").is_match(written);
        if lists_alternatives || (is_call && self.is_another_example(code, at)) {
            self.expects_value = false;
        }
        let passive = is_listed(COPULAS, after) && is_listed("expected returned printed", self.word(at + 2));
        if passive && !is_call {
            self.side = if self.word(at + 2) == "expected" { Expected } else { self.observed() };
            self.value(code);
            return 2;
        }
        if let Some((left, right)) = code.split_once(" == ").or(code.split_once(" === "))
            && self.side == Expected
            && !acts
        {
            self.subject = Some(left.to_owned());
            self.value(right);
        } else if self.expects_value && !(acts && (is_call || is_path || code.contains(" =="))) {
            if self.comment && self.lexemes.get(at + 1).is_some_and(|next| next.start == self.lexemes[at].end + 1) {
                // Printed text has no quotes to hold its parts together.
                let more = self.lexemes[at + 1..].iter().take_while(|it| matches!(it.token, Token::Code(_))).count();
                self.value(&self.text[self.lexemes[at].start..self.lexemes[at + more].end].replace('`', ""));
                return more;
            }
            self.value(code);
        } else if self.side == Expected && is_literal(code) && !is_listed(INPUTS, before) && !acts {
            self.claim(Unknown, Claimed::Value(code.to_owned()));
        } else {
            self.sentence.mentions.push(code.to_owned());
            if !is_literal(code) && (is_call || (acts && !is_listed(INPUTS, before))) {
                self.end_clause();
                self.subject = Some(code.to_owned());
            }
            self.expects_value = false;
        }
        0
    }
}

#[cfg(test)]
mod tests;
