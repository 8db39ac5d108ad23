//! Compares what a report says with what a step gives today, and turns an expectation into a check.

use std::collections::BTreeSet;

use crate::Case;
use crate::claim::{Stance, Thrown, What};
use crate::languages::words;
use crate::observation::{Raised, Seen, Shape};
use crate::read::lexer::is_literal;
use crate::script::Shown;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    No,
    /// The same but for layout, quotes or what the report leaves out.
    Roughly,
    Exactly,
}

/// The form in which a result is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Itself,
    /// Its data, whatever the classes that hold it.
    Data,
    Repr,
    Text,
    Items,
    Lines,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    /// With the expected value as code.
    Equals(View, String),
    Contains(String),
    Lacks(String),
    Holds,
    Raises(String),
    /// It raises, but not the error of this name.
    RaisesOther(String),
    /// It gives something, and not nothing.
    Present,
    Runs,
}

impl Check {
    /// Whether it only shows that the reported failure is gone.
    pub fn is_weak(&self) -> bool {
        matches!(self, Check::Present | Check::Runs)
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

/// Without what differs between two printings of one value.
fn blurred(text: &str) -> String {
    let text =
        pattern!(r#"0x[0-9a-fA-F]{6,}|\[Object: null prototype\]|\b[u]['"]|,\s*([\]})])"#).replace_all(text, "$1");
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\'' | '"' | '`')).collect()
}

/// Whether `said`, in which `...` stands for anything, describes `shown`.
pub(crate) fn resembles(said: &str, shown: &str) -> bool {
    let (said, shown) = (blurred(said).replace('…', "..."), blurred(shown));
    if !said.contains("...") {
        return said == shown;
    }
    let mut parts = said.split("...").map(|part| part.trim_matches(','));
    let rest = shown.strip_prefix(parts.next().unwrap_or_default());
    said.len() > 5 && rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

pub(crate) fn is_error(said: &Thrown, raised: &Raised, stance: Stance) -> bool {
    let Some(name) = said.name() else { return raised.kind() != redgreen_core::TestError::TIMEOUT };
    if stance == Stance::Expected {
        return raised.kinds.iter().any(|kind| kind == name);
    }
    // A runtime rewords its messages between versions, so half of the words will do.
    let (ours, theirs): (BTreeSet<String>, BTreeSet<String>) =
        (words(&raised.message).into_iter().collect(), words(&said.message).into_iter().collect());
    let is_alike = ours.intersection(&theirs).count() * 2 >= ours.len().min(theirs.len());
    raised.kinds.iter().take(2).any(|kind| kind == name) && is_alike
}

impl Case {
    pub(crate) fn fit(&self, index: usize, seen: &Seen) -> Fit {
        let claim = &self.claims[index];
        let when = |holds: bool| if holds { Fit::Exactly } else { Fit::No };
        let unquoted = |text: &'_ str| text.trim_matches(['"', '\'']).to_owned();
        let text = match (&claim.what, &seen.error) {
            (What::Error(said), Some(raised)) => return when(is_error(said, raised, claim.stance)),
            (What::Value(text), Some(raised)) => {
                return when(text.len() > 8 && blurred(&raised.message).contains(&blurred(text)));
            }
            (_, Some(_)) => return Fit::No,
            _ if seen.shape == Shape::Void => return Fit::No,
            (What::Holds, _) => return when(seen.truthy),
            (What::Contains(part), _) => return when(seen.text.contains(&unquoted(part))),
            (What::Lacks(part), _) => return when(!seen.text.contains(&unquoted(part))),
            (What::Value(text) | What::Words(text), _) => text,
            _ => return Fit::No,
        };
        if let Some(keyword) = self.keyword(text, seen) {
            return when(keyword == seen.repr);
        }
        let evaluated = seen.evaluated(index);
        let is_shown = [&seen.repr, &seen.text].iter().any(|shown| lines(shown) == lines(text));
        match evaluated {
            Some(value) if value.equal && (value.class == seen.class || claim.asserted || is_shown) => Fit::Exactly,
            Some(value) if claim.asserted && value.shape != Shape::Array => when(value.equal),
            _ if is_shown => Fit::Exactly,
            Some(value) if value.equal => Fit::Roughly,
            // Between two strings, a blank may be the whole bug.
            Some(value) if value.shape == Shape::Text && seen.shape == Shape::Text && !text.contains("...") => Fit::No,
            _ if resembles(text, &seen.repr) || resembles(text, &seen.text) => Fit::Roughly,
            _ => Fit::No,
        }
    }

    /// People write a truth value in quotes, or as another language spells it.
    fn keyword(&self, text: &str, seen: &Seen) -> Option<&'static str> {
        let mut truths = self.dialect.table().keywords[..2].iter().copied().filter(|_| seen.shape == Shape::Bool);
        truths.find(|it| it.eq_ignore_ascii_case(text.trim_matches(['"', '\''])))
    }

    /// How to assert a claim of a step. `wrong` is the claim that describes today's result. `None` where the claim
    /// cannot be what the step should give.
    pub(crate) fn check(&self, index: usize, step: usize, seen: &Seen, wrong: Option<usize>) -> Option<Check> {
        let (claim, code) = (&self.claims[index], self.codes.get(&index).cloned());
        let has_value = self.script.steps[step].value.is_some() && (seen.shape != Shape::Void || seen.error.is_some());
        let part = |text: &str| match seen.shape {
            _ if claim.asserted => code.clone(),
            Shape::Text => Some(
                code.clone().filter(|_| text.starts_with(['"', '\''])).unwrap_or_else(|| self.placement.literal(text)),
            ),
            Shape::List => code.clone().filter(|_| is_literal(text)),
            _ => None,
        };
        match &claim.what {
            What::Error(thrown) => Some(match (&seen.error, code) {
                (_, Some(kind)) => Check::Raises(kind),
                (Some(raised), None) => Check::RaisesOther(raised.kind().to_owned()),
                (None, None) if thrown.kind.is_none() => Check::Raises(self.dialect.table().any_error.to_owned()),
                (None, None) => return None,
            }),
            _ if !has_value => None,
            What::Holds => Some(Check::Holds),
            What::Contains(text) => part(text).map(Check::Contains),
            What::Lacks(text) => part(text).map(Check::Lacks),
            What::Words(text) => {
                (seen.shape == Shape::Text).then(|| Check::Equals(View::Itself, self.placement.literal(text)))
            }
            What::Value(_) if claim.asserted => {
                Some(Check::Equals(if seen.classes { View::Data } else { View::Itself }, code?))
            }
            What::Value(text) => self.equality(index, text, self.script.steps[step].shown, seen, wrong),
            What::Wrong | What::Fine => None,
        }
    }

    fn equality(&self, index: usize, text: &str, shown: Shown, seen: &Seen, wrong: Option<usize>) -> Option<Check> {
        use Shape::*;
        if let Some(keyword) = self.keyword(text, seen) {
            return Some(Check::Equals(View::Itself, keyword.to_owned()));
        }
        let evaluated = seen.evaluated(index);
        let code = |view: View| Some(Check::Equals(view, self.codes.get(&index)?.clone()));
        let written = |view: View| match self.dialect.table().lines {
            _ if pattern!(r"\.\.\.[\])}]|…|at 0x").is_match(text) => Option::None,
            Some(_) if text.contains('\n') && view != View::Repr => {
                let rows: String = lines(text)
                    .iter()
                    .map(|line| format!("{}{},\n", self.placement.indent, self.placement.literal(line)))
                    .collect();
                Some(Check::Equals(View::Lines, format!("[\n{rows}]")))
            }
            _ => Some(Check::Equals(view, self.placement.literal(text))),
        };
        let is_printed = shown == Shown::Printed;
        let looks_like_repr = pattern!(r"^(<.*>|[\w.]+\(.*\)|[\[{(].*[\]})])$").is_match(text);
        let wrong_text = wrong.and_then(|wrong| self.claims[wrong].value());
        let wrong_is_code = wrong.and_then(|wrong| seen.evaluated(wrong)).is_some_and(|it| it.equal);
        // The way that the report shows the wrong result is the way that it shows the right one.
        let view = match wrong_text {
            Some(wrong) if seen.repr != seen.text && resembles(wrong, &seen.text) => View::Text,
            Some(wrong) if seen.repr != seen.text && resembles(wrong, &seen.repr) => View::Repr,
            _ if looks_like_repr && !is_printed => View::Repr,
            _ => View::Text,
        };
        let is_script = self.dialect.table().braces && !self.dialect.table().typed;
        let is_typed = self.dialect.table().typed;
        let Some(value) = evaluated else {
            return match seen.shape {
                Text => written(View::Itself),
                Array => written(View::Items),
                Void | None if is_typed || if looks_like_repr { !is_script } else { is_printed } => written(view),
                Void | None | Bool | Callable => Option::None,
                Object | Opaque if !is_script || !looks_like_repr => written(view),
                _ if !is_script && looks_like_repr => written(View::Repr),
                _ => Option::None,
            };
        };
        let structure =
            if is_script && (seen.classes || matches!(seen.shape, Void | None)) { View::Data } else { View::Itself };
        match (seen.shape, value.shape) {
            (_, Callable) if seen.shape != Callable => Option::None,
            (_, None | Bool) if seen.shape != Text || !is_printed || wrong_is_code => code(View::Itself),
            // Printed JSON has quotes of its own.
            (Text, Text) if is_printed && !wrong_is_code && seen.text.starts_with('"') && text.starts_with('"') => {
                written(View::Itself)
            }
            (Text, Text) => code(View::Itself),
            (Text, _) if wrong_is_code && !(is_printed && matches!(value.shape, Int | Float)) => code(structure),
            (Text, _) => written(View::Itself),
            (Void | None, Int | Float | Object) if is_typed || is_printed && value.shape != Object => {
                written(View::Text)
            }
            (_, Opaque) => written(View::Repr),
            (Void | None, _) => code(structure),
            (Iterator, List) => code(View::Items),
            (Object | Opaque, Text) if !wrong_is_code => code(View::Text),
            (Object, Collection) if is_script => code(View::Data),
            (Object, _) if !is_typed && (value.class == seen.class || wrong_is_code) => code(structure),
            (Object | Opaque, _) => written(view),
            // `1` and `1.0` are equal, so only their printed forms tell them apart.
            _ if value.equal => written(View::Repr),
            _ => code(structure),
        }
    }
}
