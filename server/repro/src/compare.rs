//! Compares what a report says with what a step gives today, and turns an expectation into a check.

use std::collections::BTreeSet;

use lazy_regex::regex;
use redgreen_core::TestError;
use redgreen_syntax::Typing;

use crate::casing::words;
use crate::claim::ExpectedOrActual::{self, Expected};
use crate::claim::{Claimed, Thrown};
use crate::observation::{Evaluated, Observed, Raised, Shape};
use crate::read::lexer::is_literal;
use crate::resolve::ResolvedReport;
use crate::script::Shown;

/// How well a claim describes a result.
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

/// What a test asserts of a step.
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

impl Fit {
    fn exactly_if(holds: bool) -> Fit {
        if holds { Fit::Exactly } else { Fit::No }
    }
}

/// The choice of a form in which to compare a result with a quoted value.
struct Comparison<'a> {
    seen: &'a Observed,
    /// The expected value, as the report has it.
    text: &'a str,
    is_printed: bool,
    looks_like_repr: bool,
    /// The form in which the report shows the result.
    shown_as: View,
    /// The report's wrong value is code that evaluates to today's result.
    wrong_is_code: bool,
    is_typed: bool,
    objects_print_as_literals: bool,
}

/// How the quoted value goes into an assertion.
enum Expectation {
    Code(View),
    /// As a string literal.
    Written(View),
}

impl Comparison<'_> {
    /// For a value that could not be evaluated.
    fn of_text(&self) -> Option<Expectation> {
        let may_be_repr = self.looks_like_repr && !self.objects_print_as_literals;
        let may_be_printed = if self.looks_like_repr { may_be_repr } else { self.is_printed };
        let view = match self.seen.shape {
            Shape::Text => View::Itself,
            Shape::Array => View::Items,
            Shape::Void | Shape::None if self.is_typed || may_be_printed => self.shown_as,
            Shape::Void | Shape::None | Shape::Bool | Shape::Callable => return None,
            Shape::Object | Shape::Opaque if may_be_repr || !self.looks_like_repr => self.shown_as,
            _ if may_be_repr => View::Repr,
            _ => return None,
        };
        Some(Expectation::Written(view))
    }

    /// For a value that was evaluated beside the step.
    fn of_value(&self, value: &Evaluated) -> Option<Expectation> {
        use Expectation::{Code, Written};
        use Shape::{Bool, Callable, Collection, Float, Int, List, Object, Opaque, Text, Void};

        let Comparison { seen, is_printed, wrong_is_code, is_typed, objects_print_as_literals, .. } = *self;
        let ignores_classes = objects_print_as_literals && (seen.classes || seen.shape.is_nothing());
        let structure = if ignores_classes { View::Data } else { View::Itself };
        let both_have_quotes = seen.text.starts_with('"') && self.text.starts_with('"');
        Some(match (seen.shape, value.shape) {
            (_, Callable) if seen.shape != Callable => return None,
            (_, Shape::None | Bool) if seen.shape != Text || !is_printed || wrong_is_code => Code(View::Itself),
            // Printed JSON has quotes of its own.
            (Text, Text) if is_printed && !wrong_is_code && both_have_quotes => Written(View::Itself),
            (Text, Text) => Code(View::Itself),
            (Text, _) if wrong_is_code && !(is_printed && value.shape.is_number()) => Code(structure),
            (Text, _) => Written(View::Itself),
            (Void | Shape::None, Int | Float) if is_typed || is_printed => Written(View::Text),
            (Void | Shape::None, Object) if is_typed => Written(View::Text),
            (_, Opaque) => Written(View::Repr),
            (Void | Shape::None, _) => Code(structure),
            (Shape::Iterator, List) => Code(View::Items),
            (Object | Opaque, Text) if !wrong_is_code => Code(View::Text),
            (Object, Collection) if objects_print_as_literals => Code(View::Data),
            (Object, _) if !is_typed && (value.class == seen.class || wrong_is_code) => Code(structure),
            (Object | Opaque, _) => Written(self.shown_as),
            // `1` and `1.0` are equal, so only their printed forms tell them apart.
            _ if value.equal => Written(View::Repr),
            _ => Code(structure),
        })
    }
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

/// Without what differs between two printings of one value.
fn without_layout(text: &str) -> String {
    let text =
        regex!(r#"0x[0-9a-fA-F]{6,}|\[Object: null prototype\]|(?-u:\b)[u]['"]|,\s*([\]})])"#).replace_all(text, "$1");
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\'' | '"' | '`')).collect()
}

/// Whether `quoted`, in which `...` stands for anything, describes `shown`.
pub(crate) fn resembles(quoted: &str, shown: &str) -> bool {
    let quoted = without_layout(quoted).replace('…', "...");
    let shown = without_layout(shown);
    if !quoted.contains("...") {
        return quoted == shown;
    }
    if quoted.len() <= 5 {
        return false;
    }
    let mut parts = quoted.split("...").map(|part| part.trim_matches(','));
    let Some(mut rest) = shown.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    true
}

fn is_same_error(thrown: &Thrown, raised: &Raised, side: ExpectedOrActual) -> bool {
    let Some(name) = thrown.name() else { return raised.kind() != TestError::TIMEOUT };
    if side == Expected {
        return raised.kinds.iter().any(|kind| kind == name);
    }
    raised.kinds.iter().take(2).any(|kind| kind == name) && is_alike(&raised.message, &thrown.message)
}

/// A runtime rewords its messages between versions, so half of the words will do.
pub(crate) fn is_alike(message: &str, other: &str) -> bool {
    let ours: BTreeSet<String> = words(message).into_iter().collect();
    let theirs: BTreeSet<String> = words(other).into_iter().collect();
    ours.intersection(&theirs).count() * 2 >= ours.len().min(theirs.len())
}

impl ResolvedReport {
    /// How well claim number `index` describes a result.
    pub(crate) fn fit(&self, index: usize, seen: &Observed) -> Fit {
        let claim = &self.claims[index];
        if let Some(raised) = &seen.error {
            return Fit::exactly_if(match &claim.what {
                Claimed::Error(thrown) => is_same_error(thrown, raised, claim.side),
                Claimed::Value(text) => {
                    text.len() > 8 && without_layout(&raised.message).contains(&without_layout(text))
                }
                _ => false,
            });
        }
        if seen.shape == Shape::Void {
            return Fit::No;
        }
        match &claim.what {
            Claimed::Holds => Fit::exactly_if(seen.truthy),
            Claimed::Contains(part) => Fit::exactly_if(seen.text.contains(unquoted(part))),
            Claimed::Lacks(part) => Fit::exactly_if(!seen.text.contains(unquoted(part))),
            Claimed::Value(text) | Claimed::Words(text) => self.fit_of_value(index, text, seen),
            Claimed::Error(_) | Claimed::Wrong | Claimed::Fine => Fit::No,
        }
    }

    fn fit_of_value(&self, index: usize, text: &str, seen: &Observed) -> Fit {
        if let Some(boolean) = self.as_boolean(text, seen) {
            return Fit::exactly_if(boolean == seen.repr);
        }
        let asserted = self.claims[index].asserted;
        let is_shown = lines(&seen.repr) == lines(text) || lines(&seen.text) == lines(text);
        match seen.evaluated(index) {
            Some(value) if value.equal && (value.class == seen.class || asserted || is_shown) => Fit::Exactly,
            Some(value) if asserted && value.shape != Shape::Array => Fit::exactly_if(value.equal),
            _ if is_shown => Fit::Exactly,
            Some(value) if value.equal => Fit::Roughly,
            // Between two strings, a blank may be the whole bug.
            Some(value) if value.shape == Shape::Text && seen.shape == Shape::Text && !text.contains("...") => Fit::No,
            _ if resembles(text, &seen.repr) || resembles(text, &seen.text) => Fit::Roughly,
            _ => Fit::No,
        }
    }

    /// People write a truth value in quotes, or as another language spells it.
    fn as_boolean(&self, text: &str, seen: &Observed) -> Option<&'static str> {
        if seen.shape != Shape::Bool {
            return None;
        }
        self.dialect.booleans().into_iter().find(|boolean| boolean.eq_ignore_ascii_case(unquoted(text)))
    }

    /// How to assert a claim of a step. `wrong` is the claim that describes today's result. `None` where the claim
    /// cannot be what the step should give.
    pub(crate) fn check(&self, index: usize, step: usize, seen: &Observed, wrong: Option<usize>) -> Option<Check> {
        let claim = &self.claims[index];
        let code = self.codes.get(&index).cloned();
        let has_value = self.script.steps[step].value.is_some() && (seen.shape != Shape::Void || seen.error.is_some());
        match &claim.what {
            Claimed::Error(thrown) => match (code, &seen.error) {
                (Some(kind), _) => Some(Check::Raises(kind)),
                (None, Some(raised)) => Some(Check::RaisesOther(raised.kind().to_owned())),
                (None, None) if thrown.kind.is_none() => Some(Check::Raises(self.dialect.table().any_error.to_owned())),
                (None, None) => None,
            },
            _ if !has_value => None,
            Claimed::Holds => Some(Check::Holds),
            Claimed::Contains(text) => self.part_as_code(index, text, seen).map(Check::Contains),
            Claimed::Lacks(text) => self.part_as_code(index, text, seen).map(Check::Lacks),
            Claimed::Words(text) if seen.shape == Shape::Text => {
                Some(Check::Equals(View::Itself, self.placement.literal(text)))
            }
            Claimed::Value(_) if claim.asserted => {
                Some(Check::Equals(if seen.classes { View::Data } else { View::Itself }, code?))
            }
            Claimed::Value(text) => self.equality(index, text, self.script.steps[step].shown, seen, wrong),
            Claimed::Words(_) | Claimed::Wrong | Claimed::Fine => None,
        }
    }

    /// What the result is claimed to contain or to lack.
    fn part_as_code(&self, index: usize, text: &str, seen: &Observed) -> Option<String> {
        let code = self.codes.get(&index).cloned();
        if self.claims[index].asserted {
            return code;
        }
        match seen.shape {
            Shape::Text if code.is_some() && text.starts_with(['"', '\'']) => code,
            Shape::Text => Some(self.placement.literal(text)),
            Shape::List if is_literal(text) => code,
            _ => None,
        }
    }

    fn equality(&self, index: usize, text: &str, shown: Shown, seen: &Observed, wrong: Option<usize>) -> Option<Check> {
        if let Some(boolean) = self.as_boolean(text, seen) {
            return Some(Check::Equals(View::Itself, boolean.to_owned()));
        }
        let is_printed = shown == Shown::Printed;
        let looks_like_repr = regex!(r"^(<.*>|[[:word:].]+\(.*\)|[\[{(].*[\]})])$").is_match(text);
        // The way that the report shows the wrong result is the way that it shows the right one.
        let shown_as = match wrong.and_then(|wrong| self.claims[wrong].value()) {
            Some(wrong) if seen.repr != seen.text && resembles(wrong, &seen.text) => View::Text,
            Some(wrong) if seen.repr != seen.text && resembles(wrong, &seen.repr) => View::Repr,
            _ if looks_like_repr && !is_printed => View::Repr,
            _ => View::Text,
        };
        let comparison = Comparison {
            seen,
            text,
            is_printed,
            looks_like_repr,
            shown_as,
            wrong_is_code: wrong.and_then(|wrong| seen.evaluated(wrong)).is_some_and(|value| value.equal),
            is_typed: self.dialect.rules().typing == Typing::Static,
            objects_print_as_literals: self.dialect.table().objects_print_as_literals,
        };
        let expectation = match seen.evaluated(index) {
            Some(value) => comparison.of_value(value)?,
            None => comparison.of_text()?,
        };
        match expectation {
            Expectation::Code(view) => Some(Check::Equals(view, self.codes.get(&index)?.clone())),
            Expectation::Written(view) => self.equals_written(view, text),
        }
    }

    /// `None` if the text leaves something out, or holds an address.
    fn equals_written(&self, view: View, text: &str) -> Option<Check> {
        if regex!(r"\.\.\.[\])}]|…|at 0x").is_match(text) {
            return None;
        }
        let placement = &self.placement;
        if self.dialect.table().lines.is_none() || !text.contains('\n') || view == View::Repr {
            return Some(Check::Equals(view, placement.literal(text)));
        }
        let mut rows = String::new();
        for line in lines(text) {
            rows += &format!("{}{},\n", placement.indent, placement.literal(line));
        }
        Some(Check::Equals(View::Lines, format!("[\n{rows}]")))
    }
}
