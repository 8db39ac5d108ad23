//! Conditions that hold at a statement in the failing run, and at none of its visits in passing tests.
//!
//! Invariant: nothing is run. A condition is judged by the printed values, and left out where they do not tell.

use redgreen_core::{Value, Visit};
use redgreen_syntax::{Kind, Question, Sort, Trait};

use super::Site;
use super::conditions::Condition;
use super::types::Type;
use crate::expr::Expr;
use crate::weights::sort_heaviest_first;

/// The summed weight of all such conditions. The more of them there are, the likelier each is an accident.
const TOTAL_WEIGHT: f64 = 12.0;
const MOST_SUBJECTS: usize = 40;
/// With how many of the following values each is compared.
const MOST_PEERS: usize = 8;
/// The characters of a recorded string that a condition may name. Letters and digits belong to one example.
const MARKS: &str = "-+./:_#?*@%=~$[]{}()<>,;&! ";

// The weight of what is asked about.
const USED_BY_STATEMENT: f64 = 1.0;
const LOCAL_VARIABLE: f64 = 0.6;
const USED_BY_FUNCTION: f64 = 0.4;
const OTHER_VALUE: f64 = 0.15;

// The weight of each question.
const NULL: f64 = 1.0;
const EMPTY_OR_FALSY: f64 = 0.7;
const SIGN: f64 = 0.4;
const TYPE: f64 = 0.6;
const NOT_FINITE: f64 = 1.5;
const SINGLE_OR_BLANK: f64 = 0.1;
const EQUALS_OR_STARTS_WITH: f64 = 0.3;
const CONTAINS_OR_ENDS_WITH: f64 = 0.15;
const ORDERING: f64 = 0.4;
const EQUALITY: f64 = 0.3;

/// For a question about a mark, rather than about a string that the file has.
const MARK_FACTOR: f64 = 0.5;
/// For a condition that does not hold at the last visit of the failing run.
const EARLIER_VISIT_FACTOR: f64 = 0.3;
/// For the opposite of a question.
const OPPOSITE_FACTOR: f64 = 0.5;

struct Contrast<'s, 'a> {
    site: &'s Site<'a>,
    found: Vec<Condition>,
}

pub(super) fn conditions(site: &Site) -> Vec<Condition> {
    let Some(last_visit) = site.facts.visits.last() else { return Vec::new() };
    if site.facts.passing.is_empty() {
        return Vec::new();
    }
    let mut subjects: Vec<(&Value, f64)> =
        last_visit.values.iter().map(|value| (value, weight_of_subject(site, &value.name))).collect();
    subjects.retain(|(_, weight)| *weight > 0.0);
    sort_heaviest_first(&mut subjects);
    subjects.truncate(MOST_SUBJECTS);

    let mut contrast = Contrast { site, found: Vec::new() };
    for (at, &(value, weight)) in subjects.iter().enumerate() {
        contrast.edge_cases(value, weight);
        contrast.types(value, weight);
        contrast.traits(value, weight);
        for &(other, other_weight) in subjects[at + 1..].iter().take(MOST_PEERS) {
            contrast.comparisons(value, other, weight * other_weight);
        }
    }
    let total = contrast.found.iter().map(|condition| condition.weight).sum::<f64>().max(1.0);
    for condition in &mut contrast.found {
        condition.weight *= TOTAL_WEIGHT / total;
    }
    contrast.found
}

fn weight_of_subject(site: &Site, path: &str) -> f64 {
    let receiver = site.rules.receiver;
    let is_known = site.knows(path.split('.').next().unwrap_or_default()) || path.starts_with(receiver);
    if !is_known || path == receiver {
        return 0.0;
    }
    if site.uses(path) {
        return USED_BY_STATEMENT;
    }
    match site.term(path) {
        Some(term) if term.is_local => LOCAL_VARIABLE,
        Some(term) if term.reads > 0 => USED_BY_FUNCTION,
        _ => OTHER_VALUE,
    }
}

impl Contrast<'_, '_> {
    /// Keeps a condition, or its opposite, if it sets the failing run apart. `ask` gets the values of `paths`.
    fn consider(&mut self, paths: &[&str], mut weight: f64, forms: [Expr; 2], ask: impl Fn(&[&Value]) -> Option<bool>) {
        let facts = self.site.facts;
        let answer = |visit: &Visit| ask(&values_at(visit, paths)?);
        let Some(usual) = answer(&facts.passing[0]) else { return };
        let is_unusual = |visit: &Visit| answer(visit) == Some(!usual);
        if !facts.passing.iter().all(|visit| answer(visit) == Some(usual)) || !facts.visits.iter().any(is_unusual) {
            return;
        }
        if !facts.visits.last().is_some_and(is_unusual) {
            weight *= EARLIER_VISIT_FACTOR;
        }
        let [holds, fails] = forms;
        if usual {
            self.found.push(Condition { holds: fails, fails: holds, weight: OPPOSITE_FACTOR * weight });
        } else {
            self.found.push(Condition { holds, fails, weight });
        }
    }

    /// A question and its opposite, about `subject`, with `other` in the hole `T` or `B`. `None` if the forms do not
    /// suit its type, or need a name that is not there.
    fn fill(&self, forms: [&'static str; 2], subject: &Value, other: Option<Expr>) -> Option<[Expr; 2]> {
        let site = self.site;
        let form = site.form(forms[0]);
        let own_hole = *form.holes.iter().find(|letter| !matches!(letter, 'T' | 'B'))?;
        let ty = site.recorded_type(&subject.name).unwrap_or_default();
        if site.fills(ty, own_hole) == 0.0 || !site.can_write(form) {
            return None;
        }
        let mut holes = vec![(own_hole, Expr::atom(&subject.name))];
        if let Some(other) = other
            && let Some(&other_hole) = form.holes.iter().find(|letter| matches!(letter, 'T' | 'B'))
        {
            holes.push((other_hole, other));
        }
        Some(forms.map(|text| site.fill(site.form(text), &holes)))
    }

    fn edge_cases(&mut self, value: &Value, weight: f64) {
        let site = self.site;
        for &(question, holds, fails) in site.idioms.questions {
            let prior = match question {
                Question::Null => NULL,
                Question::Falsy | Question::Empty => EMPTY_OR_FALSY,
                Question::Zero | Question::Negative | Question::NotPositive => SIGN,
                Question::Absent => continue,
            };
            if let Some(forms) = self.fill([holds, fails], value, None) {
                self.consider(&[&value.name], weight * prior, forms, |values| site.answer(question, values[0]));
            }
        }
    }

    /// That it is of the type that the failing run has, or not of the one that passing runs have.
    fn types(&mut self, value: &Value, weight: f64) {
        let site = self.site;
        let usual = site.facts.passing[0].values.iter().find(|other| other.name == value.name);
        for example in [value].into_iter().chain(usual).filter(|example| !site.is_null(example)) {
            let name = &example.type_name;
            if let Some(forms) = self.standard_type_test(value, name).or_else(|| self.class_test(value, name)) {
                self.consider(&[&value.name], TYPE * weight, forms, |values| Some(values[0].type_name == *name));
            }
        }
    }

    fn standard_type_test(&self, value: &Value, type_name: &str) -> Option<[Expr; 2]> {
        let &(_, test, _) = self.site.idioms.coercions.iter().find(|(name, ..)| *name == type_name)?;
        let [holds, _] = self.fill([test; 2], value, None)?;
        Some([holds.clone(), self.site.not(holds)])
    }

    fn class_test(&self, value: &Value, class: &str) -> Option<[Expr; 2]> {
        if !self.site.knows(class) {
            return None;
        }
        let &(_, holds, fails) = self.site.idioms.traits.iter().find(|(kind, ..)| *kind == Trait::Instance)?;
        self.fill([holds, fails], value, Some(Expr::atom(class)))
    }

    fn traits(&mut self, value: &Value, weight: f64) {
        let site = self.site;
        let literals = literals_in(site, string_content(value).unwrap_or_default());
        let no_literal = [("", 1.0)];
        for &(kind, holds, fails) in site.idioms.traits {
            let (prior, literals) = match kind {
                Trait::NotANumber | Trait::Infinite => (NOT_FINITE, &no_literal[..]),
                Trait::Single | Trait::Blank => (SINGLE_OR_BLANK, &no_literal[..]),
                Trait::Equals | Trait::StartsWith => (EQUALS_OR_STARTS_WITH, &literals[..]),
                Trait::EndsWith | Trait::Contains => (CONTAINS_OR_ENDS_WITH, &literals[..]),
                Trait::Instance => continue,
            };
            for &(literal, factor) in literals {
                if let Some(forms) = self.fill([holds, fails], value, Some(Expr::atom(site.layout.string(literal)))) {
                    let weight = weight * prior * factor;
                    self.consider(&[&value.name], weight, forms, |values| has_trait(site, values[0], kind, literal));
                }
            }
        }
    }

    fn comparisons(&mut self, one: &Value, other: &Value, weight: f64) {
        let site = self.site;
        let paths = [one.name.as_str(), other.name.as_str()];
        let compare = |operator: &str| site.binary(&Expr::atom(paths[0]), operator, &Expr::atom(paths[1]));
        let are_numbers = numbers(&[one, other]).is_some();
        if are_numbers {
            let weight = ORDERING * weight;
            self.consider(&paths, weight, [">", "<="].map(compare), |values| numbers(values).map(|(a, b)| a > b));
            self.consider(&paths, weight, ["<", ">="].map(compare), |values| numbers(values).map(|(a, b)| a < b));
        }
        if one.type_name == other.type_name && !site.is_null(one) && (are_numbers || !site.is_statically_typed()) {
            let forms = [site.idioms.equal, site.idioms.unequal].map(compare);
            self.consider(&paths, EQUALITY * weight, forms, |values| Some(values[0].text == values[1].text));
        }
    }
}

/// `None` unless the visit has them all.
fn values_at<'v>(visit: &'v Visit, paths: &[&str]) -> Option<Vec<&'v Value>> {
    paths.iter().map(|path| visit.values.iter().find(|value| value.name == *path)).collect()
}

fn numbers(pair: &[&Value]) -> Option<(f64, f64)> {
    Some((pair[0].text.parse().ok()?, pair[1].text.parse().ok()?))
}

/// The strings of the file and the marks that a recorded string holds, each with its factor.
fn literals_in<'a>(site: &Site<'a>, content: &str) -> Vec<(&'a str, f64)> {
    let mut literals = Vec::new();
    for written in site.nearby.iter().filter(|node| node.is(Kind::String)).filter_map(|node| node.string_value()) {
        if written.len() > 1 && content.contains(written) && !written.contains(['\'', '"', '\\', '\n']) {
            literals.push((written, 1.0));
        }
    }
    for mark in MARKS.matches(|mark: char| content.contains(mark)) {
        literals.push((mark, MARK_FACTOR));
    }
    literals.sort_by_key(|(literal, _)| *literal);
    literals.dedup_by_key(|(literal, _)| *literal);
    literals
}

/// What stands between the quotes of a printed string.
fn string_content(value: &Value) -> Option<&str> {
    let quote = value.text.chars().next().filter(|letter| matches!(letter, '\'' | '"'))?;
    value.text[1..].strip_suffix(quote)
}

fn has_trait(site: &Site, value: &Value, kind: Trait, literal: &str) -> Option<bool> {
    let number = value.text.parse::<f64>().ok();
    let content = string_content(value);
    let is_list = Type::named(site.language, &value.type_name).sort == Sort::List;
    match kind {
        Trait::NotANumber => number.map(f64::is_nan),
        Trait::Infinite => number.map(f64::is_infinite),
        Trait::Single if is_list => Some(value.text.len() > 2 && !value.text.contains(", ")),
        Trait::Single => content.map(|text| text.chars().count() == 1),
        Trait::Blank => content.map(|text| text.trim().is_empty()),
        Trait::Equals => Some(content == Some(literal)),
        Trait::StartsWith => content.map(|text| text.starts_with(literal)),
        Trait::EndsWith => content.map(|text| text.ends_with(literal)),
        Trait::Contains => content.map(|text| text.contains(literal)),
        Trait::Instance => None,
    }
}
