//! Reads what a sentence or a comment says about results.
//!
//! Invariant: a value counts only where a word announces a result ("returns", "instead of"), so an input that is
//! merely mentioned is never taken for one.

use super::cues::*;
use super::lexer::{Lexeme, Token, is_literal, lex};
use super::trace::ERROR;
use crate::claim::{Stance, Thrown, What};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Said {
    /// The code that it is said of.
    pub subject: Option<String>,
    pub stance: Stance,
    pub what: What,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sentence {
    pub text: String,
    /// In bytes, from the start of its paragraph.
    pub offset: usize,
    pub said: Vec<Said>,
    /// The code in it that is not a result.
    pub mentions: Vec<String>,
    /// "The second call" is 1 and "the last" is -1.
    pub ordinal: Option<isize>,
    /// The stance of a result that it announces but leaves to the block below.
    pub leads: Option<Stance>,
    /// The last code that it speaks of.
    pub subject: Option<String>,
    /// Its stance at its end, for a sentence that goes on after a block.
    pub stance: Stance,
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

/// `base` is the stance of the section, or `Unknown`.
pub(crate) fn sentences(text: &str, base: Stance) -> Vec<Sentence> {
    let lexemes = lex(text);
    let ends = |lexeme: &Lexeme| {
        matches!(lexeme.token, Token::Mark('.' | '?' | '!')) && !text[lexeme.end..].starts_with(['.', ')'])
    };
    lexemes.split_inclusive(ends).map(|part| Reader::new(text, part, base, false).read()).collect()
}

/// What a comment says of the code that it stands by. Its first value needs no announcement.
pub(crate) fn comment(text: &str) -> Vec<Said> {
    let text = first_part(text);
    let lexemes = lex(text);
    if lexemes.is_empty() {
        return Vec::new();
    }
    let mut said = Reader::new(text, &lexemes, Stance::Unknown, true).read().said;
    let has = |said: &[Said], stance| said.iter().any(|it| it.stance == stance && !matches!(it.what, What::Fine));
    let leading = match said.iter().map(|it| &it.what).rfind(|what| matches!(what, What::Wrong | What::Fine)) {
        _ if has(&said, Stance::Expected) => Stance::Actual,
        Some(What::Wrong) if !said.iter().any(|it| it.stance == Stance::Actual && it.what != What::Wrong) => {
            Stance::Actual
        }
        _ => Stance::Unknown,
    };
    if let Some(first) = said.first_mut().filter(|first| first.stance == Stance::Unknown) {
        first.stance = leading;
    }
    said
}

struct Reader<'a> {
    text: &'a str,
    lexemes: &'a [Lexeme],
    comment: bool,
    base: Stance,
    stance: Stance,
    /// The next piece of code is a result.
    armed: bool,
    negated: bool,
    /// The results are someone else's, so their verbs set no stance.
    referring: bool,
    holding: bool,
    /// An error has been spoken of, but not named.
    raising: Option<Stance>,
    subject: Option<String>,
    sentence: Sentence,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, lexemes: &'a [Lexeme], base: Stance, comment: bool) -> Reader<'a> {
        let (start, end) = (lexemes[0].start, lexemes[lexemes.len() - 1].end);
        let sentence = Sentence { text: text[start..end].replace('\n', " "), offset: start, ..Sentence::default() };
        let older = pattern!(
            r"(?i)\b(in|on|with|under|before|until|to) (version |v)?\d+\.[\dx]+\S*,? (\S+ ){0,4}(returned|gave|printed|produced|worked|was)\b"
        );
        let referring = base == Stance::Unknown && older.is_match(&sentence.text);
        let armed = comment || base != Stance::Unknown;
        let (negated, holding, raising, subject) = (false, false, None, None);
        Reader {
            text,
            lexemes,
            comment,
            base,
            stance: base,
            armed,
            negated,
            referring,
            holding,
            raising,
            subject,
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
        let open = self.armed || self.raising.is_some() || self.text[..self.lexemes[at - 1].end].ends_with(':');
        let announced = self.stance != Stance::Unknown || self.referring;
        self.sentence.leads = (open && announced).then_some(self.stance);
        self.end_clause();
        Sentence { subject: self.subject, stance: self.stance, ..self.sentence }
    }

    fn say(&mut self, stance: Stance, what: What) {
        self.sentence.said.push(Said { subject: self.subject.clone(), stance, what });
    }

    fn end_clause(&mut self) {
        if let Some(stance) = self.raising.take() {
            self.say(stance, What::Error(Thrown::default()));
        }
        (self.negated, self.holding) = (false, false);
    }

    fn turn(&mut self, stance: Stance, armed: bool) {
        self.end_clause();
        (self.stance, self.armed, self.referring) = (stance, armed, false);
    }

    fn observed(&self) -> Stance {
        if self.stance == Stance::Unknown && !self.referring { Stance::Actual } else { self.stance }
    }

    fn on_mark(&mut self, mark: char, at: usize) -> usize {
        let after_value = at > 0 && matches!(self.lexemes[at - 1].token, Token::Code(_));
        match mark {
            ':' => self.armed |= self.stance != Stance::Unknown || self.referring,
            ';' => self.turn(self.base, false),
            ',' | '(' | ')' | '-' | '\u{2013}' | '\u{2014}' => {
                let listing = mark == ',' && after_value && self.just_said(at - 1) && self.literal_at(at + 1);
                self.armed = listing || (self.armed && mark == '(');
                self.end_clause();
            }
            '<' | '>' | '#' | '@' => self.armed = false,
            _ => {}
        }
        0
    }

    fn literal_at(&self, at: usize) -> bool {
        matches!(self.lexemes.get(at), Some(Lexeme { token: Token::Code(code), .. }) if is_literal(code))
    }

    fn just_said(&self, at: usize) -> bool {
        let said = self.sentence.said.last().map(|said| &said.what);
        matches!((said, &self.lexemes[at].token), (Some(What::Value(value)), Token::Code(code)) if value == code)
    }

    /// Returns how many more tokens it has used.
    fn on_word(&mut self, word: &str, at: usize) -> usize {
        let (before, after) = (self.word(at.wrapping_sub(1)), self.word(at + 1));
        let follows_value = (1..=2).any(|back| at >= back && self.just_said(at - back));
        match word {
            "expected" if before == "as" || before == "than" => {
                let wrong = before == "than" || self.negated;
                self.say(Stance::Actual, if wrong { What::Wrong } else { What::Fine });
                self.armed = false;
            }
            "instead" | "rather" if after == "of" || after == "than" => {
                self.settle(Stance::Actual);
                self.turn(self.observed().opposite(), true);
                return 1;
            }
            "not" if follows_value && matches!(before, "" | "and") => {
                self.turn(self.observed().opposite(), true);
            }
            "and" | "or" | "then" if follows_value && self.literal_at(at + 1) => self.armed = true,
            "and" | "because" | "since" | "so" | "which" => {
                self.end_clause();
                self.armed = false;
            }
            "correct" | "right" if among("result answer output value one is", after) => {
                self.turn(Stance::Expected, true)
            }
            "first" | "second" | "third" | "last" | "latter" | "former" => {
                let index = ["last latter", "first former", "second", "third"].iter().position(|it| among(it, word));
                let counts_calls = among("call one line example case print statement assertion", after)
                    || among(RESULTS, after)
                    || among(OBLIGES, after);
                self.sentence.ordinal =
                    index.filter(|_| counts_calls).map(|it| it as isize - 1).or(self.sentence.ordinal);
                self.armed = false;
            }
            "empty" if self.armed => {
                let rows =
                    [("list array", "[]"), ("string", "\"\""), ("dict dictionary object", "{}"), ("tuple", "()")];
                if let Some((_, value)) = rows.iter().find(|(nouns, _)| among(nouns, after)) {
                    self.value(value);
                    return 1;
                }
                self.armed = false;
            }
            "zero" if self.armed => self.value("0"),
            _ if among(EXPECTS, word) => {
                let negated = self.negated;
                self.turn(Stance::Expected, true);
                self.negated = negated;
            }
            _ if among(OBLIGES, word) || (word == "would" && self.stance != Stance::Actual) => {
                self.turn(Stance::Expected, false);
            }
            _ if among(CONTRASTS, word) && !(word == "instead" && self.stance == Stance::Expected && follows_value) => {
                self.turn(Stance::Actual, self.comment);
            }
            _ if among(OBSERVES, word) && !(self.stance == Stance::Expected && among("should be to is", before)) => {
                self.turn(Stance::Actual, true);
            }
            _ if among(REFERS, word) && self.stance != Stance::Expected && (word != "used" || after == "to") => {
                self.turn(Stance::Unknown, self.comment);
                self.referring = true;
            }
            _ if among(NEGATES, word) => self.negated = true,
            _ if among(HANGS, word) || (self.negated && among("terminates finishes ends", word)) => {
                let hang = Thrown { kind: Some(redgreen_core::TestError::TIMEOUT.to_owned()), message: String::new() };
                self.say(Stance::Actual, What::Error(hang));
            }
            _ if among(RAISES, word) => {
                // "No error is raised" does not ask for one, and "should not crash" says that it does.
                self.raising = match (self.observed(), self.negated) {
                    (Stance::Expected, true) => Some(Stance::Actual),
                    // "This error should be handled" speaks of the one that was seen.
                    (Stance::Expected, _) if among("this that the of", before) => self.raising,
                    (stance, false) if !among("message messages handling", after) => Some(stance),
                    _ => None,
                };
                self.armed = false;
            }
            _ if among(HOLDS, word) => (self.stance, self.armed, self.holding) = (self.observed(), true, true),
            _ if among(RESULTS, word) || among(COPULAS, word) => {
                // An arrow or "is" in a comment is also how documentation states the right result.
                let neutral = self.comment && (word == "=>" || among(COPULAS, word));
                (self.stance, self.armed) = (if neutral { self.stance } else { self.observed() }, true);
            }
            _ if among(LINKS, word)
                && (before.ends_with("ed") || before.ends_with('s') || self.stance == Stance::Expected) =>
            {
                (self.stance, self.armed) = (self.observed(), true);
            }
            _ if among(WRONG, word) || among(FINE, word) => {
                let what = if among(FINE, word) != self.negated { What::Fine } else { What::Wrong };
                // "The correct sum is 3" names a wish, and does not call the result right.
                let is_wish = what == What::Fine && (self.stance == Stance::Expected || among("the a", before));
                if !is_wish && (self.stance != Stance::Expected || self.comment) {
                    self.say(Stance::Actual, what);
                }
                self.armed &= word.ends_with("ly") || among("the a an", before);
            }
            _ if among(FILLERS, word) || among(LINKS, word) => {
                self.armed &= !among("for in of", word) || among("result results value output", before);
            }
            _ if self.armed && self.comment => return self.words(at),
            _ => self.armed = false,
        }
        0
    }

    /// Takes the rest of a comment's clause for the content of a string.
    fn words(&mut self, at: usize) -> usize {
        let is_cue =
            |word: &str| [EXPECTS, OBLIGES, CONTRASTS, OBSERVES].iter().any(|it| among(it, word)) || word == "<-";
        let ends = |it: &Lexeme| matches!(it.token, Token::Mark(',' | ';' | '(')) || is_cue(it.word());
        let length = self.lexemes[at..].iter().take(MAX_STRING_WORDS + 1).take_while(|it| !ends(it)).count();
        let clause = &self.lexemes[at..at + length.max(1)];
        let announces = |it: &Lexeme| [RESULTS, COPULAS, RAISES, WRONG, FINE].iter().any(|set| among(set, it.word()));
        self.armed = false;
        if clause.len() > MAX_STRING_WORDS || clause.iter().any(announces) {
            return 0;
        }
        self.say(self.stance, What::Words(self.text[clause[0].start..clause[clause.len() - 1].end].to_owned()));
        0
    }

    /// Gives the values so far a stance, if they have none.
    fn settle(&mut self, stance: Stance) {
        self.sentence.said.iter_mut().filter(|it| it.stance == Stance::Unknown).for_each(|it| it.stance = stance);
    }

    fn value(&mut self, code: &str) {
        let stance = if self.negated { self.observed().opposite() } else { self.stance };
        let code = code.to_owned();
        match (self.holding, stance) {
            (false, _) => self.say(stance, What::Value(code)),
            (true, Stance::Expected) => self.say(Stance::Expected, What::Contains(code)),
            (true, _) if self.negated => self.say(Stance::Expected, What::Lacks(code)),
            (true, _) => {}
        }
        self.armed = false;
    }

    fn on_code(&mut self, code: &str, at: usize) -> usize {
        if let Some(found) = pattern!(&format!(r"^(?:Uncaught )?({ERROR})(?:(?::\s*|\()(.*?)\)?)?$")).captures(code) {
            let mut message = found.get(2).map_or("", |it| it.as_str());
            let rest = &self.text[self.lexemes[at].end..self.lexemes[self.lexemes.len() - 1].end];
            let mut used = 0;
            if self.comment && rest.starts_with(':') {
                let end = pattern!(r"(?i)[,;(] ?(but |i )?(expected|should)|<-")
                    .find(rest)
                    .map_or(rest.len(), |it| it.start());
                message = rest[1..end].trim();
                used = self.lexemes[at + 1..].iter().take_while(|it| it.start < self.lexemes[at].end + end).count();
            }
            let stance = if self.negated { self.observed().opposite() } else { self.observed() };
            self.say(stance, What::Error(Thrown { kind: Some(found[1].to_owned()), message: message.to_owned() }));
            (self.raising, self.armed) = (None, false);
            return used;
        }
        let (before, after) = (self.word(at.wrapping_sub(1)), self.word(at + 1));
        let acts = [OBLIGES, RESULTS, RAISES].iter().any(|it| among(it, after)) || among("to is does", after);
        let is_call = pattern!(r"^(await |new )?[A-Za-z_$][\w$.]*[(\[]").is_match(code);
        let is_path = pattern!(r"^[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*)*$").is_match(code) && !is_literal(code);
        // A list of alternatives is prose, and one more call of the same function is another example.
        let is_wordy = !self.comment
            && pattern!(r"^[a-z]+(/[a-z]+)+$").is_match(&self.text[self.lexemes[at].start..self.lexemes[at].end]);
        let callee = |code: &str| code.split_once('(').map(|(callee, _)| callee.to_owned());
        let is_sibling = is_call
            && self.stance != Stance::Expected
            && self.subject.as_deref().and_then(callee) == callee(code)
            && code.starts_with(char::is_lowercase);
        let after_colon = self.lexemes[at.saturating_sub(1)].token == Token::Mark(':') && !self.comment;
        let is_shown =
            after_colon && is_call && self.stance != Stance::Expected && code.starts_with(char::is_lowercase);
        self.armed &= !(is_wordy || is_sibling || is_shown);
        let passive = among(COPULAS, after) && among("expected returned printed", self.word(at + 2));
        if passive && !is_call {
            self.stance = if self.word(at + 2) == "expected" { Stance::Expected } else { self.observed() };
            self.value(code);
            return 2;
        }
        if let Some((left, right)) = code.split_once(" == ").or(code.split_once(" === "))
            && self.stance == Stance::Expected
            && !acts
        {
            self.subject = Some(left.to_owned());
            self.value(right);
        } else if self.armed && !(acts && (is_call || is_path || code.contains(" =="))) {
            if self.comment && self.lexemes.get(at + 1).is_some_and(|next| next.start == self.lexemes[at].end + 1) {
                // Printed text has no quotes to hold its parts together.
                let more = self.lexemes[at + 1..].iter().take_while(|it| matches!(it.token, Token::Code(_))).count();
                self.value(&self.text[self.lexemes[at].start..self.lexemes[at + more].end].replace('`', ""));
                return more;
            }
            self.value(code);
        } else if self.stance == Stance::Expected && is_literal(code) && !among(INPUTS, before) && !acts {
            self.say(Stance::Unknown, What::Value(code.to_owned()));
        } else {
            self.sentence.mentions.push(code.to_owned());
            if !is_literal(code) && (is_call || acts && !among(INPUTS, before)) {
                self.end_clause();
                self.subject = Some(code.to_owned());
            }
            self.armed = false;
        }
        0
    }
}

#[cfg(test)]
mod tests;
