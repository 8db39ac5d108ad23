//! Another variable: `area(w, w)` becomes `area(w, h)`. Also where it is assigned, and for a field or a literal.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Symptom};

use crate::expr::{is_comparison, is_logic, is_tested};
use crate::offers::{Change, Offers, code};
use crate::site::{Site, is_discarded};
use crate::spelling::Spelling;
use crate::terms::Term;

pub fn propose(site: &Site, offers: &mut Offers) {
    for &node in site.values.iter().filter(|node| !is_discarded(**node)) {
        let rate = match node.kind() {
            Kind::Name if node.is_receiver() => 0.12,
            Kind::Name if is_undefined(site, node) => 30.0,
            Kind::Name if node.declaration().is_none_or(|it| !it.is_variable()) => 0.15,
            Kind::Name => 1.0,
            Kind::This => 0.1,
            Kind::Member if node.is_path() => 0.3,
            Kind::Number | Kind::Boolean | Kind::String | Kind::Null if !site.statement.is(Kind::Case) => 0.15,
            Kind::Index | Kind::Call if node.role() != Role::Object => 0.03,
            _ => continue,
        };
        replace(site, node, rate, offers);
    }
    for node in site.nodes.iter().copied().filter(|node| node.is_path()) {
        if node.binder().is_some_and(|it| matches!(it.kind(), Kind::Assign | Kind::Update) && it.op() != ":=") {
            // Renaming a variable where it is first assigned leaves its uses undefined.
            let is_first = node.is(Kind::Name) && node.declaration().is_none();
            let is_read = site.local.iter().any(|it| it.text() == node.text() && !it.is_written());
            let rate = if !is_first {
                0.5
            } else if is_read {
                0.01
            } else {
                2.0
            };
            replace(site, node, if node.is(Kind::Member) { 0.1 } else { rate }, offers);
        }
    }
    for node in site.each(Kind::Shorthand) {
        let options = site
            .terms_at(node)
            .filter(|term| term.text() != node.text())
            .map(|term| (term, weigh(site, node, term, &hints(site, node))));
        offers
            .share(0.3, 4, options, |term| Some(Change::retyping(node, &format!("{}: {}", node.text(), term.text()))));
    }
    import(site, offers);
}

/// Whether the name is declared nowhere, and an error says so.
pub fn is_undefined(site: &Site, name: Node) -> bool {
    site.failure.shows(Symptom::Name) && site.failure.blames(name.text()) && name.declaration().is_none()
}

fn replace<'a>(site: &Site<'a>, node: Node<'a>, rate: f64, offers: &mut Offers) {
    let hints = hints(site, node);
    let member = node.parent().filter(|up| up.is(Kind::Member)).and_then(Node::last_name);
    let lacks_member =
        |term: &Term| term.ty != site.type_of(node) && member.is_some_and(|it| site.lacks(term.text(), it.text()));
    let options = site.terms_at(node).filter(|term| term.text() != node.text()).map(|term| {
        let is_useless =
            is_trivial(node, term.text()) || lacks_member(term) || (node.is_written() && site.is_constant(term));
        (term, if is_useless { 0.0 } else { weigh(site, node, term, &hints) })
    });
    // A variable that comes twice may be a copy.
    let is_repeated = node.is_path() && siblings(node).any(|other| other.text() == node.text());
    let has_unused = site.terms.iter().any(Term::is_unused);
    let rate = rate * if is_repeated { 3.0 } else { 1.0 } * if has_unused { 1.8 } else { 1.0 };
    let most = if node.is(Kind::Name) { 30 } else { 8 };
    offers.share(rate, most, options, |term| Some(Change::replacing(node, &term.expr)));
}

/// The names that suggest what belongs at a place.
pub struct Hints {
    own: Spelling,
    /// Of the parameter, key, variable or function that receives the value.
    purpose: Vec<Spelling>,
}

pub fn hints<'a>(site: &Site<'a>, node: Node<'a>) -> Hints {
    // An alternative or a branch serves the purpose of the whole.
    let passes_on =
        |up: &Node| matches!(up.kind(), Kind::Paren | Kind::Ternary) || matches!(up.op(), "or" | "||" | "??");
    let whole = node.ancestors().take_while(passes_on).last().unwrap_or(node);
    let parent = whole.parent().unwrap_or(whole);
    let purpose: Vec<&str> = match parent.kind() {
        Kind::Keyword | Kind::Pair => {
            parent.child(Role::Key).map(|key| key.string_value().unwrap_or(key.text())).into_iter().collect()
        }
        Kind::Assign | Kind::Declarator => {
            parent.parts().filter(|it| *it != whole).filter_map(Node::last_name).map(Node::text).collect()
        }
        Kind::Return => site.function.and_then(Node::name).into_iter().collect(),
        Kind::Arguments => {
            let place = parent.parts().position(|it| it == whole).unwrap_or(0);
            let signatures = parent.parent().map(|call| site.signatures(call)).unwrap_or_default();
            signatures.iter().filter_map(|it| Some(it.parameters.get(place)?.name)).collect()
        }
        _ => Vec::new(),
    };
    Hints {
        own: Spelling::of(node.last_name().map_or("", Node::text)),
        purpose: purpose.into_iter().map(Spelling::of).collect(),
    }
}

impl Hints {
    /// How much likelier than any other this name is here.
    pub fn pull(&self, name: &Spelling) -> f64 {
        let suits = |name: &Spelling| {
            self.purpose.iter().map(|it| name.likeness(it).max(0.9 * name.share_in(it))).fold(0.0, f64::max)
        };
        name.pull(&self.own) * (1.0 + 8.0 * suits(name).powi(3)) / (1.0 + 8.0 * suits(&self.own).powi(3))
    }
}

fn weigh<'a>(site: &Site<'a>, node: Node<'a>, term: &Term<'a>, hints: &Hints) -> f64 {
    let fit = term.ty.fits(site.type_of(node), site.typed);
    // The old type is no guide if it is what went wrong, or if only the value's truth matters.
    let is_free =
        !site.typed && (site.failure.shows(Symptom::Type) || site.failure.shows(Symptom::Name) || is_tested(node));
    let fit = if is_free { fit.max(0.3) } else { fit };
    let is_near = siblings(node).any(|other| other.text() == term.text());
    term.weight
        * fit
        * hints.pull(&term.spelling)
        * if term.is_unused() { 6.0 } else { 1.0 }
        * if is_near { 0.3 } else { 1.0 }
}

/// The other operands, arguments or elements beside a value.
fn siblings(node: Node) -> impl Iterator<Item = Node> {
    let parent = node.parent().filter(|up| !matches!(up.kind(), Kind::Member | Kind::Index) && up.op() != "*");
    parent.into_iter().flat_map(Node::parts).take(20).filter(move |other| *other != node)
}

/// Whether the new text would make something like `a == a`, `a - a` or `a = a`.
pub fn is_trivial(node: Node, new: &str) -> bool {
    let operator = node.parent().map_or("", Node::op);
    (is_comparison(operator)
        || is_logic(operator)
        || matches!(operator, "=" | "-" | "/" | "//" | "%" | "-=" | "^" | "??"))
        && siblings(node).any(|other| other.text() == new)
}

/// A name that is missing is imported as another file of the project imports it.
fn import(site: &Site, offers: &mut Offers) {
    let (root, text) = (site.source.root(), site.source.text());
    for name in site.each(Kind::Name).filter(|name| is_undefined(site, *name)) {
        let is_portable = |it: &Node| {
            it.source().path().parent() == site.source.path().parent()
                || !it.text().contains(" .") && !it.text().contains("./")
        };
        let is_alone =
            |it: &Node| it.walk().filter(|it| it.is(Kind::Name) && it.is_written()).count() == 1 || site.typed;
        let borrowed = site.facts.vocabulary.imports(site.language, name.text()).filter(is_portable).find(is_alone);
        let module =
            (!site.language.rules.braces && name.role() == Role::Object).then(|| format!("import {}", name.text()));
        let Some(import) = borrowed.map(|it| it.text().to_owned()).or(module) else { continue };
        let last = root.parts().take_while(|it| it.is(Kind::Import) || it.is_docstring()).last();
        offers.offer(40.0, || {
            let edit = match last {
                Some(last) => site.layout.after(last, std::slice::from_ref(&import))?,
                None => {
                    let at = text.line_range(root.first_part()?.line()).start;
                    Edit::new(at..at, format!("{import}{0}{0}", text.newline()))
                }
            };
            Some(Change::new([edit], format!("Add {}", code(&import))))
        });
    }
}
