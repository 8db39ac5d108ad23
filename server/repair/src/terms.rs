//! The values that an edit can use at a statement: variables, fields, constants and paths of its function.

use std::collections::{HashMap, HashSet};

use redgreen_syntax::{Kind, Node, Role, Sort};

use crate::expr::Expr;
use crate::site::Site;
use crate::spelling::Spelling;
use crate::types::Type;

const MOST: usize = 70;

/// A term's weight, text, last name, declaration or use, and the only place where it can stand.
type Found<'a> = (f64, String, &'a str, Option<Node<'a>>, Option<Node<'a>>);

pub struct Term<'a> {
    pub expr: Expr,
    /// Its last name.
    pub name: &'a str,
    pub spelling: Spelling,
    pub ty: Type<'a>,
    /// How readily it comes to hand: 1 for a local variable.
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
}

impl<'a> Site<'a> {
    pub fn terms_at(&self, place: Node) -> impl Iterator<Item = &Term<'a>> {
        let reaches = move |scope: Node| {
            if scope == self.statement {
                self.is_past_declaration(place)
            } else {
                scope.holds(place) && (scope != place || !scope.is(Kind::Comprehension))
            }
        };
        self.terms.iter().filter(move |term| term.only_in.is_none_or(reaches))
    }

    /// Whether a place in the header of a counting loop comes after the declaration of its counter.
    fn is_past_declaration(&self, place: Node) -> bool {
        self.statement.child(Role::Init).is_some_and(|init| place.start() >= init.end())
    }

    /// Whether the term cannot be assigned to.
    pub fn is_constant(&self, term: &Term) -> bool {
        let declaration = self.visible.get(term.text());
        let is_fixed = |holder: Node| holder.token("const").or(holder.token("final")).is_some();
        let is_foreign =
            !self.language.rules.braces && self.function.is_some() && !term.is_local && declaration.is_some();
        let is_measure = declaration.is_none() && (term.text().ends_with(')') || term.name == "length");
        is_foreign
            || is_measure
            || declaration.is_some_and(|name| !name.is_variable() || name.ancestors().take(2).any(is_fixed))
    }

    pub fn term(&self, text: &str) -> Option<&Term<'a>> {
        self.terms.iter().find(|term| term.text() == text)
    }

    /// `with_globals` is false in a test file, whose module-level variables may hold its expectations.
    pub(crate) fn find_terms(&self, with_globals: bool) -> Vec<Term<'a>> {
        let mut reads: HashMap<&str, usize> = HashMap::new();
        let paths = self.local.iter().filter(|node| node.is_path() && node.role() != Role::Callee);
        for path in paths.clone().filter(|path| !path.is_written() || !path.is(Kind::Name)) {
            *reads.entry(path.text()).or_default() += 1;
        }
        let mut found: Vec<Found<'a>> = Vec::new();
        let is_used = |text: &str| reads.contains_key(text);

        for name in self.nodes.iter().filter(|node| node.is(Kind::Name)) {
            let scope = name.scope().filter(|scope| self.statement.holds(*scope));
            if let Some(scope) = scope.and_then(|it| if it.is(Kind::Function) { it.body() } else { Some(it) }) {
                found.push((1.5, name.text().to_owned(), name.text(), Some(*name), Some(scope)));
            }
        }
        for (&text, &name) in &self.visible {
            let is_field = name.scope().is_some_and(|scope| scope.is(Kind::Class));
            let is_static = || name.ancestors().nth(1).is_some_and(|field| field.token("static").is_some());
            let distance = f64::from(self.statement.id().abs_diff(name.id()));
            let weight = match () {
                _ if !name.is_variable() && (self.typed || !is_used(text)) => continue,
                _ if text == "_" || (is_field && self.typed && !self.has_receiver && !is_static()) => continue,
                _ if name.is_receiver() => 0.15,
                // It outlives its loop, but is not meant to.
                _ if name.binder().is_some_and(|it| it.is(Kind::ForEach) && !it.holds(self.statement)) => 0.1,
                _ if name.is_local() => 0.7 + 0.6 / (1.0 + distance / 60.0),
                _ if is_used(text) => {
                    if name.is_variable() {
                        0.6
                    } else {
                        0.1
                    }
                }
                _ if is_field => 0.35,
                _ if with_globals && !text.starts_with("__") => {
                    if self.function.is_some() {
                        0.12
                    } else {
                        0.5
                    }
                }
                _ => continue,
            };
            found.push((weight, text.to_owned(), text, Some(name), None));
        }
        for path in
            paths.filter(|path| path.is(Kind::Member) && path.text().len() < 50 && !path.text().contains(['\n', '\r']))
        {
            if self.can_borrow(*path) {
                found.push((0.5, path.text().to_owned(), path.last_name().map_or("", Node::text), Some(*path), None));
            }
        }
        let receiver = self.language.rules.receiver;
        if self.has_receiver {
            let members = self.statement.enclosing(Kind::Class).map(|class| self.class_members(class));
            let declared = members
                .iter()
                .flat_map(|all| all.iter())
                .filter(|it| !it.is_method)
                .map(|it| (it.name, it.declaration));
            let recorded =
                self.recorded(receiver).take(1).flat_map(|value| &value.fields).map(|name| (name.as_str(), None));
            for (name, declaration) in declared.chain(recorded).filter(|it| !it.0.starts_with("__")) {
                if !self.typed || self.visible.get(name).is_some_and(|it| it.is_local()) {
                    found.push((0.2, format!("{receiver}.{name}"), name, declaration, None));
                }
            }
        }

        found.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let mut seen = HashSet::new();
        found.retain(|row| seen.insert(row.1.clone()));
        // A misspelt name may be any of a large module's.
        let is_misspelt = self.failure.shows(redgreen_syntax::Symptom::Name);
        found.truncate(if is_misspelt { 8 * MOST } else { MOST });
        let term = |(weight, text, name, node, only_in): Found<'a>| {
            let written = node.map(|it| if it.is_written() { self.declared_type(it) } else { self.type_of(it) });
            let written = written.filter(|ty| ty.is_known() && (ty.sort != Sort::Function || !text.contains('.')));
            let recorded = self.recorded_type(&text);
            let ty = if self.typed { written.or(recorded) } else { recorded.or(written) }.unwrap_or_default();
            let is_local = node.is_some_and(|it| it.is(Kind::Name) && it.is_local() && !it.is_receiver());
            let reads = reads.get(text.as_str()).copied().unwrap_or(0);
            Term { expr: Expr::atom(text), name, spelling: Spelling::of(name), ty, weight, reads, is_local, only_in }
        };
        let mut terms: Vec<Term> = found.into_iter().map(term).collect();
        let lengths: Vec<Term> = terms.iter().take(12).filter_map(|term| self.length_of(term)).collect();
        terms.extend(lengths.into_iter().filter(|length| !seen.contains(length.text())));
        terms
    }

    fn length_of(&self, term: &Term<'a>) -> Option<Term<'a>> {
        let mut forms = self.idioms.lengths.iter().map(|text| self.form(text));
        let form = forms.find(|form| term.ty.fills(form.holes[0], self.typed) == 1.0)?;
        let expr = form.fill(self.layout.quote, &[(form.holes[0], term.expr.clone())]);
        let (name, spelling, ty) = ("length", Spelling::of("length"), Sort::Integer.into());
        Some(Term {
            expr,
            name,
            spelling,
            ty,
            weight: 0.25 * term.weight,
            reads: 0,
            is_local: false,
            only_in: term.only_in,
        })
    }
}
