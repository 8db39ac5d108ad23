//! The values that an edit can use at a statement: variables, fields, constants and paths of its function.

use std::collections::{HashMap, HashSet};

use redgreen_syntax::{Kind, MemberAccess, Node, Role, Sort, Symptom, Variables};

use super::types::Type;
use super::{Falloff, Site};
use crate::expr::Expr;
use crate::spelling::Spelling;
use crate::text::is_short_line;
use crate::usage::last_name_text;

const MOST_TERMS: usize = 70;
/// A misspelt name may be any of a large module's.
const MOST_TERMS_FOR_TYPO: usize = 8 * MOST_TERMS;
/// How many of the best terms also lend their length.
const MOST_LENGTHS: usize = 12;
const LONGEST_PATH: usize = 50;

// How readily each kind of value comes to hand.
const DECLARED_BY_STATEMENT: f64 = 1.5;
const LOCAL_VARIABLE: Falloff = Falloff { far: 0.7, near_bonus: 0.6, half_distance: 60.0 };
const USED_VARIABLE: f64 = 0.6;
const USED_PATH: f64 = 0.5;
const GLOBAL_AT_TOP_LEVEL: f64 = 0.5;
const VISIBLE_FIELD: f64 = 0.35;
const FIELD_OF_RECEIVER: f64 = 0.2;
const RECEIVER: f64 = 0.15;
const GLOBAL_IN_FUNCTION: f64 = 0.12;
const USED_DEFINITION: f64 = 0.1;
/// It outlives its loop, but is not meant to.
const VARIABLE_OF_ENDED_LOOP: f64 = 0.1;
/// The weight of a term's length, as a share of its own.
const LENGTH_SHARE: f64 = 0.25;

/// A value that an edit can use.
pub struct Term<'a> {
    pub expr: Expr,
    /// Its last name.
    pub name: &'a str,
    pub spelling: Spelling,
    pub ty: Type<'a>,
    /// How readily it comes to hand: about 1 for a local variable.
    pub weight: f64,
    /// How often its function reads it.
    pub reads: usize,
    /// It is a variable of the function.
    pub is_local: bool,
    /// It is declared by the statement itself, and can be used only here.
    only_in: Option<Node<'a>>,
}

impl Term<'_> {
    pub fn text(&self) -> &str {
        &self.expr.text
    }

    /// A variable that nothing reads was most likely meant to be read somewhere.
    pub fn is_unused(&self) -> bool {
        self.is_local && self.reads == 0 && !self.name.starts_with('_')
    }

    /// Whether a piece of code has it.
    pub fn is_in(&self, code: Node) -> bool {
        code.walk().any(|node| node.text() == self.text())
    }
}

/// A term whose type has not been worked out, as only the best are kept.
struct Draft<'a> {
    weight: f64,
    text: String,
    name: &'a str,
    /// Its declaration, or a use of it.
    node: Option<Node<'a>>,
    only_in: Option<Node<'a>>,
}

impl<'a> Draft<'a> {
    fn of(path: Node<'a>, weight: f64) -> Draft<'a> {
        Draft { weight, text: path.text().to_owned(), name: last_name_text(path), node: Some(path), only_in: None }
    }
}

/// How often the function reads each path.
type Reads<'a> = HashMap<&'a str, usize>;

impl<'a> Site<'a> {
    /// The terms that can be used at a place in the statement.
    pub fn terms_at(&self, place: Node) -> impl Iterator<Item = &Term<'a>> {
        self.terms.iter().filter(move |term| term.only_in.is_none_or(|scope| self.scope_reaches(scope, place)))
    }

    fn scope_reaches(&self, scope: Node, place: Node) -> bool {
        if scope == self.statement {
            // The header of a counting loop has its counter only after the declaration.
            return self.statement.child(Role::Init).is_some_and(|init| place.start() >= init.end());
        }
        scope.holds(place) && (scope != place || !scope.is(Kind::Comprehension))
    }

    pub fn term(&self, text: &str) -> Option<&Term<'a>> {
        self.terms.iter().find(|term| term.text() == text)
    }

    pub fn has_unused_variable(&self) -> bool {
        self.terms.iter().any(Term::is_unused)
    }

    /// Whether there is a term of this text, and it can be assigned to.
    pub fn is_assignable(&self, text: &str) -> bool {
        self.term(text).is_some_and(|term| !self.is_constant(term))
    }

    /// Whether the term cannot be assigned to.
    pub fn is_constant(&self, term: &Term) -> bool {
        let Some(name) = self.visible.get(term.text()) else {
            return term.text().ends_with(')') || term.name == "length";
        };
        // An assignment would only make a new variable of the function.
        let is_foreign = self.rules.variables == Variables::Assigned && self.function.is_some() && !term.is_local;
        is_foreign
            || !name.is_variable()
            || name.ancestors().take(2).any(|holder| holder.token("const").is_some() || holder.token("final").is_some())
    }

    /// `with_globals` is false in a test file, whose module-level variables may hold its expectations.
    pub(super) fn find_terms(&self, with_globals: bool) -> Vec<Term<'a>> {
        let mut reads = Reads::new();
        for path in self.local_paths().filter(|path| !path.is_written() || !path.is(Kind::Name)) {
            *reads.entry(path.text()).or_default() += 1;
        }

        let mut drafts = self.own_variables();
        for &name in self.visible.values() {
            if let Some(weight) = self.weight_of_name(name, reads.contains_key(name.text()), with_globals) {
                drafts.push(Draft::of(name, weight));
            }
        }
        for path in self.local_paths() {
            if path.is(Kind::Member) && is_short_line(path.text(), LONGEST_PATH) && self.can_borrow(path) {
                drafts.push(Draft::of(path, USED_PATH));
            }
        }
        if self.has_receiver {
            drafts.extend(self.fields_of_receiver());
        }

        drafts.sort_by(|a, b| b.weight.total_cmp(&a.weight).then_with(|| a.text.cmp(&b.text)));
        let mut seen = HashSet::new();
        drafts.retain(|draft| seen.insert(draft.text.clone()));
        drafts.truncate(if self.failure.shows(Symptom::Name) { MOST_TERMS_FOR_TYPO } else { MOST_TERMS });
        let mut terms: Vec<Term> = drafts.into_iter().map(|draft| self.finish(draft, &reads)).collect();
        let lengths: Vec<Term> = terms.iter().take(MOST_LENGTHS).filter_map(|term| self.length_of(term)).collect();
        terms.extend(lengths.into_iter().filter(|length| !seen.contains(length.text())));
        terms
    }

    fn local_paths(&self) -> impl Iterator<Item = Node<'a>> {
        self.local.iter().copied().filter(|node| node.is_path() && node.role() != Role::Callee)
    }

    /// The variables of the statement's own lambdas, comprehensions and loop header.
    fn own_variables(&self) -> Vec<Draft<'a>> {
        let mut drafts = Vec::new();
        for name in self.each(Kind::Name) {
            let Some(scope) = name.scope().filter(|scope| self.statement.holds(*scope)) else { continue };
            let only_in = if scope.is(Kind::Function) { scope.body() } else { Some(scope) };
            if only_in.is_some() {
                drafts.push(Draft { only_in, ..Draft::of(name, DECLARED_BY_STATEMENT) });
            }
        }
        drafts
    }

    /// `None` for a visible name that is no term.
    fn weight_of_name(&self, name: Node<'a>, is_used: bool, with_globals: bool) -> Option<f64> {
        if name.text() == "_" || (!name.is_variable() && (self.is_statically_typed() || !is_used)) {
            return None;
        }
        let is_field = name.scope().is_some_and(|scope| scope.is(Kind::Class));
        if is_field && self.rules.member_access == MemberAccess::Direct && !self.has_receiver && !is_static_field(name)
        {
            return None;
        }
        if name.is_receiver() {
            Some(RECEIVER)
        } else if name.binder().is_some_and(|binder| binder.is(Kind::ForEach) && !binder.holds(self.statement)) {
            Some(VARIABLE_OF_ENDED_LOOP)
        } else if name.is_local() {
            Some(LOCAL_VARIABLE.between(name, self.statement))
        } else if is_used {
            Some(if name.is_variable() { USED_VARIABLE } else { USED_DEFINITION })
        } else if is_field {
            Some(VISIBLE_FIELD)
        } else if with_globals && !name.text().starts_with("__") {
            Some(if self.function.is_some() { GLOBAL_IN_FUNCTION } else { GLOBAL_AT_TOP_LEVEL })
        } else {
            None
        }
    }

    /// `self.name` for each field that is declared or was recorded.
    fn fields_of_receiver(&self) -> Vec<Draft<'a>> {
        let receiver = self.rules.receiver;
        let mut fields: Vec<(&'a str, Option<Node<'a>>)> = Vec::new();
        if let Some(class) = self.receiver_class() {
            for member in self.class_members(class).iter().filter(|member| !member.is_method) {
                fields.push((member.name, member.declaration));
            }
        }
        if let Some(value) = self.recorded(receiver).next() {
            fields.extend(value.fields.iter().map(|name| (name.as_str(), None)));
        }
        let mut drafts = Vec::new();
        for (name, node) in fields {
            let needs_receiver = self.rules.member_access != MemberAccess::Direct
                || self.visible.get(name).is_some_and(|hiding| hiding.is_local());
            if needs_receiver && !name.starts_with("__") {
                let text = format!("{receiver}.{name}");
                drafts.push(Draft { weight: FIELD_OF_RECEIVER, text, name, node, only_in: None });
            }
        }
        drafts
    }

    fn finish(&self, draft: Draft<'a>, reads: &Reads) -> Term<'a> {
        Term {
            name: draft.name,
            spelling: Spelling::of(draft.name),
            ty: self.type_of_draft(&draft),
            weight: draft.weight,
            reads: reads.get(draft.text.as_str()).copied().unwrap_or(0),
            is_local: draft.node.is_some_and(|node| node.is(Kind::Name) && node.is_local() && !node.is_receiver()),
            only_in: draft.only_in,
            expr: Expr::atom(draft.text),
        }
    }

    fn type_of_draft(&self, draft: &Draft<'a>) -> Type<'a> {
        let written = draft
            .node
            .map(|node| if node.is_written() { self.declared_type(node) } else { self.type_of(node) })
            .filter(|ty| ty.is_known() && (ty.sort != Sort::Function || !draft.text.contains('.')));
        let recorded = self.recorded_type(&draft.text);
        let best = if self.is_statically_typed() { written.or(recorded) } else { recorded.or(written) };
        best.unwrap_or_default()
    }

    fn length_of(&self, term: &Term<'a>) -> Option<Term<'a>> {
        let mut forms = self.idioms.lengths.iter().map(|text| self.form(text));
        let form = forms.find(|form| self.fills(term.ty, form.holes[0]) == 1.0)?;
        Some(Term {
            expr: self.fill(form, &[(form.holes[0], term.expr.clone())]),
            name: "length",
            spelling: Spelling::of("length"),
            ty: Sort::Integer.into(),
            weight: LENGTH_SHARE * term.weight,
            reads: 0,
            is_local: false,
            only_in: term.only_in,
        })
    }
}

fn is_static_field(name: Node) -> bool {
    name.ancestors().nth(1).is_some_and(|field| field.token("static").is_some())
}
