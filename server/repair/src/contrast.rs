//! Conditions that hold at a statement in the failing run, and at none of its visits in passing tests.
//!
//! Invariant: nothing is run. A condition is judged by the printed values, and left out where they do not tell.

use redgreen_core::{Value, Visit};
use redgreen_syntax::{Kind, Question, Sort, Trait};

use crate::expr::Expr;
use crate::questions::Condition;
use crate::site::Site;
use crate::types::Type;

/// The summed weight of all such conditions. The more of them there are, the likelier each is an accident.
const WEIGHT: f64 = 12.0;
const MOST_SUBJECTS: usize = 40;
/// The characters of a recorded string that a condition may name. Letters and digits belong to one example.
const MARKS: &str = "-+./:_#?*@%=~$[]{}()<>,;&! ";

struct Contrast<'s, 'a> {
    site: &'s Site<'a>,
    found: Vec<Condition>,
}

pub fn conditions(site: &Site) -> Vec<Condition> {
    let Some(last) = site.facts.visits.last().filter(|_| !site.facts.passing.is_empty()) else { return Vec::new() };
    let mut subjects: Vec<(&Value, f64)> = last.values.iter().map(|it| (it, salience(site, &it.name))).collect();
    subjects.retain(|it| it.1 > 0.0);
    subjects.sort_by(|a, b| b.1.total_cmp(&a.1));
    subjects.truncate(MOST_SUBJECTS);
    let mut contrast = Contrast { site, found: Vec::new() };
    for (at, &(value, weight)) in subjects.iter().enumerate() {
        contrast.questions(value, weight);
        contrast.types(value, weight);
        contrast.traits(value, weight);
        for &(other, other_weight) in subjects.iter().skip(at + 1).take(8) {
            contrast.comparisons(value, other, weight * other_weight);
        }
    }
    let total = contrast.found.iter().map(|it| it.weight).sum::<f64>().max(1.0);
    contrast.found.iter_mut().for_each(|it| it.weight *= WEIGHT / total);
    contrast.found
}

fn salience(site: &Site, path: &str) -> f64 {
    let is_known =
        site.knows(path.split('.').next().unwrap_or_default()) || path.starts_with(site.language.rules.receiver);
    match site.term(path) {
        _ if !is_known || path == site.language.rules.receiver => 0.0,
        _ if site.values.iter().any(|it| it.text() == path) => 1.0,
        Some(term) if term.is_local => 0.6,
        Some(term) if term.reads > 0 => 0.4,
        _ => 0.15,
    }
}

impl Contrast<'_, '_> {
    /// Keeps a condition, or its opposite, if it sets the failing run apart. `ask` gets the values of `paths`.
    fn consider(&mut self, paths: &[&str], weight: f64, forms: [Expr; 2], ask: impl Fn(&[&Value]) -> Option<bool>) {
        let answer = |visit: &Visit| {
            let find = |path: &&str| visit.values.iter().find(|value| value.name == *path);
            ask(&paths.iter().map(find).collect::<Option<Vec<_>>>()?)
        };
        let facts = self.site.facts;
        let Some(usual) = facts.passing.iter().map(answer).collect::<Option<Vec<bool>>>() else { return };
        let is_unusual = |visit: &Visit| answer(visit) == Some(!usual[0]);
        if usual.iter().all(|it| *it == usual[0]) && facts.visits.iter().any(is_unusual) {
            let weight = weight * if facts.visits.last().is_some_and(is_unusual) { 1.0 } else { 0.3 };
            let [holds, fails] = forms;
            let (holds, fails, weight) = if usual[0] { (fails, holds, 0.5 * weight) } else { (holds, fails, weight) };
            self.found.push(Condition { holds, fails, weight });
        }
    }

    /// `None` if the forms do not suit that type, or need a name that is not there.
    fn fill(&self, forms: [&'static str; 2], subject: &Value, other: Option<Expr>) -> Option<[Expr; 2]> {
        let (site, forms) = (self.site, forms.map(|form| self.site.form(form)));
        let is_other = |letter: &char| "TB".contains(*letter);
        let own = *forms[0].holes.iter().find(|letter| !is_other(letter))?;
        let ty = site.recorded_type(&subject.name).unwrap_or_default();
        (ty.fills(own, site.typed) > 0.0 && site.can_write(forms[0])).then_some(())?;
        let second = forms[0].holes.iter().copied().find(is_other).zip(other);
        let holes: Vec<(char, Expr)> = [(own, Expr::atom(&subject.name))].into_iter().chain(second).collect();
        Some(forms.map(|form| form.fill(site.layout.quote, &holes)))
    }

    fn questions(&mut self, value: &Value, weight: f64) {
        let site = self.site;
        for &(question, holds, fails) in site.idioms.questions.iter().filter(|row| row.0 != Question::Absent) {
            let prior = match question {
                Question::Null => 1.0,
                Question::Falsy | Question::Empty => 0.7,
                _ => 0.4,
            };
            if let Some(forms) = self.fill([holds, fails], value, None) {
                self.consider(&[&value.name], weight * prior, forms, |it| site.answer(question, it[0]));
            }
        }
    }

    /// That it is of the type that the failing run has, or not of the one that passing runs have.
    fn types(&mut self, value: &Value, weight: f64) {
        let site = self.site;
        let usual = site.facts.passing[0].values.iter().find(|it| it.name == value.name);
        for name in [value].into_iter().chain(usual).filter(|it| !site.is_null(it)).map(|it| &it.type_name) {
            let listed = site.idioms.coercions.iter().find(|row| row.0 == name).and_then(|row| {
                let [holds, _] = self.fill([row.1; 2], value, None)?;
                Some([holds.clone(), site.not(holds)])
            });
            let by_class = || {
                let row = site.idioms.traits.iter().find(|row| row.0 == Trait::Instance && site.knows(name))?;
                self.fill([row.1, row.2], value, Some(Expr::atom(name)))
            };
            if let Some(forms) = listed.or_else(by_class) {
                self.consider(&[&value.name], 0.6 * weight, forms, |it| Some(it[0].type_name == *name));
            }
        }
    }

    fn traits(&mut self, value: &Value, weight: f64) {
        let (site, text) = (self.site, text_of(value).unwrap_or_default());
        let quoted = |text: &str| Expr::atom(format!("{0}{text}{0}", site.layout.quote));
        let marks = MARKS.matches(|mark| text.contains(mark)).map(|mark| (mark, 0.5));
        let written = site.nearby.iter().filter(|it| it.is(Kind::String)).filter_map(|it| it.string_value());
        let mut literals: Vec<(&str, f64)> =
            written.filter(|it| it.len() > 1 && text.contains(it)).map(|it| (it, 1.0)).collect();
        literals.extend(marks);
        literals.sort_by(|a, b| a.0.cmp(b.0));
        literals.dedup_by_key(|it| it.0);
        for &(kind, holds, fails) in site.idioms.traits.iter().filter(|row| row.0 != Trait::Instance) {
            let (prior, takes_literal) = match kind {
                Trait::NotANumber | Trait::Infinite => (1.5, false),
                Trait::Single | Trait::Blank => (0.1, false),
                Trait::Equals | Trait::StartsWith => (0.3, true),
                _ => (0.15, true),
            };
            for &(literal, share) in if takes_literal { &literals[..] } else { &[("", 1.0)] } {
                let forms = self.fill([holds, fails], value, Some(quoted(literal)));
                if let Some(forms) = forms.filter(|_| !literal.contains(['\'', '"', '\\', '\n'])) {
                    self.consider(&[&value.name], weight * prior * share, forms, |it| has(site, it[0], kind, literal));
                }
            }
        }
    }

    fn comparisons(&mut self, one: &Value, other: &Value, weight: f64) {
        let site = self.site;
        let numbers = |it: &[&Value]| it[0].text.parse::<f64>().ok().zip(it[1].text.parse::<f64>().ok());
        let paths = [&*one.name, &other.name];
        let both = |operators: [&str; 2]| {
            operators.map(|it| Expr::binary(site.language, &Expr::atom(paths[0]), it, &Expr::atom(paths[1])))
        };
        if numbers(&[one, other]).is_some() {
            self.consider(&paths, 0.4 * weight, both([">", "<="]), |it| numbers(it).map(|(a, b)| a > b));
            self.consider(&paths, 0.4 * weight, both(["<", ">="]), |it| numbers(it).map(|(a, b)| a < b));
        }
        if one.type_name == other.type_name && !site.is_null(one) && (!site.typed || numbers(&[one, other]).is_some()) {
            let forms = both([site.idioms.equal, site.idioms.unequal]);
            self.consider(&paths, 0.3 * weight, forms, |it| Some(it[0].text == it[1].text));
        }
    }
}

/// What stands between the quotes of a printed string.
fn text_of(value: &Value) -> Option<&str> {
    let quote = value.text.chars().next().filter(|it| ['\'', '"'].contains(it))?;
    value.text[1..].strip_suffix(quote)
}

fn has(site: &Site, value: &Value, kind: Trait, literal: &str) -> Option<bool> {
    let (number, text) = (value.text.parse::<f64>().ok(), text_of(value));
    let is_list = Type::named(site.language, &value.type_name).sort == Sort::List;
    match kind {
        Trait::NotANumber => number.map(f64::is_nan),
        Trait::Infinite => number.map(f64::is_infinite),
        Trait::Single if is_list => Some(value.text.len() > 2 && !value.text.contains(", ")),
        Trait::Single => text.map(|it| it.chars().count() == 1),
        Trait::Blank => text.map(|it| it.trim().is_empty()),
        Trait::Equals => Some(text == Some(literal)),
        Trait::StartsWith => text.map(|it| it.starts_with(literal)),
        Trait::EndsWith => text.map(|it| it.ends_with(literal)),
        Trait::Contains => text.map(|it| it.contains(literal)),
        Trait::Instance => None,
    }
}
