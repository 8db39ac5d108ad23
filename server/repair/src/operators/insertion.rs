//! A statement that is missing before or after this one: a call, an assignment, an exit, or one that siblings have.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use crate::experiments::calls_super;
use crate::expr::Expr;
use crate::form::hole;
use crate::layout::{lines_of, neighbour};
use crate::offers::{Change, Offers, code, tally};
use crate::site::Site;
use crate::terms::Term;

/// A gap between statements.
#[derive(Clone, Copy)]
struct Gap<'a> {
    previous: Option<Node<'a>>,
    next: Option<Node<'a>>,
    is_before: bool,
}

pub fn propose(site: &Site, offers: &mut Offers) {
    let statement = site.statement;
    if !site.is_in_body() {
        return;
    }
    let before = Gap { previous: neighbour(statement, -1), next: Some(statement), is_before: true };
    let after = Gap { previous: Some(statement), next: neighbour(statement, 1), is_before: false };
    let assigned: Vec<Node> = site
        .nodes
        .iter()
        .copied()
        .filter(|it| it.is(Kind::Name) && it.scope().is_some_and(|scope| !statement.holds(scope)))
        .collect();
    let own = own_statements(site);
    for gap in [before, after]
        .into_iter()
        .filter(|gap| if gap.is_before { !calls_super(statement) } else { !statement.kind().is_jump() })
    {
        let insert = |lines: Vec<String>| {
            let edit = if gap.is_before {
                site.layout.before(statement, &lines)
            } else {
                site.layout.after(statement, &lines)
            }?;
            Some(Change::new([edit], format!("Add {}", code(&lines.join(" ")))))
        };
        let is_new = |lines: &[String]| ![gap.previous, gap.next].iter().flatten().any(|it| it.text() == lines[0]);
        let more: Vec<&str> = assigned.iter().filter(|_| !gap.is_before).map(|it| it.text()).collect();
        let models = borrowed(site, gap, &more);
        let best = models.iter().map(|it| it.1).fold(0.0, f64::max);
        offers.share(0.3 + 0.15 * best.min(6.0), 20, models.into_iter().filter(|it| is_new(&it.0)), insert);
        let written = own.iter().map(|(code, weight)| (site.layout.simple(code), *weight)).filter(|it| is_new(&it.0));
        offers.share(0.3 * site.failure.favours(Symptom::Endless, 9.0), 30, written, insert);
        if gap.next.is_none() {
            let (rate, options) = endings(site, &assigned);
            offers.share(rate, 8, options, insert);
        }
    }
}

/// Statements of the file, above all those that stand beside the like of this gap's neighbours.
fn borrowed<'a>(site: &Site<'a>, gap: Gap<'a>, more: &[&str]) -> Vec<(Vec<String>, f64)> {
    let head = |node: Node<'a>| node.text().lines().next().unwrap_or_default();
    let is_whole = |node: &&Node| {
        matches!(node.kind(), Kind::ExpressionStatement | Kind::If | Kind::Assert | Kind::Simple)
            && node.text().len() < 240
    };
    let usable = site.nearby.iter().filter(is_whole).filter(|it| {
        !it.holds(site.statement) && it.text() != site.idioms.nothing && it.enclosing(Kind::Function).is_some()
    });
    let mut options = Vec::new();
    for adapted in usable.filter(|it| !calls_super(**it)).flat_map(|it| site.adapt(*it, more)) {
        let model = adapted.code;
        let result = |function: Option<Node<'a>>| function.map(|it| site.returned(it));
        let is_mistyped = site.typed
            && model.walk().any(|it| it.is(Kind::Return))
            && result(site.function) != result(model.enclosing(Kind::Function));
        let Some(lines) = lines_of(model).filter(|_| !is_mistyped) else { continue };
        let mut lines: Vec<String> = lines.iter().map(|line| adapted.rename(line)).collect();
        let matches = |own: Option<Node<'a>>, offset| {
            own.zip(neighbour(model, offset))
                .is_some_and(|(own, other)| own != other && head(own) == adapted.rename(head(other)))
        };
        let context: f64 =
            [matches(gap.previous, -1), matches(gap.next, 1)].map(|same| if same { 6.0 } else { 1.0 }).iter().product();
        // Setting a variable up once more mostly throws away what was done to it.
        let restarts = site.home.holds(model)
            && model.own().any(|it| it.is(Kind::Name) && it.scope().is_some() && it.declaration().is_none());
        let fit = if adapted.weight < 1.0 { adapted.weight } else { site.relevance(model) }
            * if restarts { 0.15 } else { 1.0 };
        let weight = 0.4
            * site.closeness(model)
            * fit
            * context
            * if model.parent() == site.statement.parent() { 0.3 } else { 1.0 };
        options.push((adapted.text(), lines.clone(), weight));
        // Steps that belong together are forgotten together.
        let next = neighbour(model, 1).filter(|it| it.kind() == model.kind() && is_whole(&it) && *it != site.statement);
        if let Some(second) =
            next.filter(|it| adapted.weight == 1.0 && site.can_borrow_with(*it, more)).and_then(lines_of)
        {
            lines.extend(second);
            options.push((lines.concat(), lines, 0.15 * weight));
        }
    }
    tally(options)
}

/// Calls and assignments that are made up from the scope.
fn own_statements(site: &Site) -> Vec<(String, f64)> {
    let is_here = |term: &Term| site.nodes.iter().any(|it| it.text() == term.text());
    let block = site.statement.parent().and_then(Node::parent).unwrap_or(site.statement);
    let is_around = |term: &Term| block.is_statement() && block.own().any(|it| it.text() == term.text());
    let salience = |term: &Term| {
        term.weight
            * if term.is_unused() {
                4.0
            } else if is_here(term) || is_around(term) {
                1.5
            } else {
                0.4
            }
    };
    let mut terms: Vec<(&Term, f64)> = site
        .terms_at(site.statement)
        .filter(|it| !it.text().is_empty() && it.ty.sort != Sort::Function && it.text() != site.language.rules.receiver)
        .map(|it| (it, salience(it)))
        .collect();
    terms.sort_by(|a, b| b.1.total_cmp(&a.1));
    terms.truncate(12);

    let mut all: Vec<(String, f64)> = Vec::new();
    for &(target, weight) in &terms {
        // A collection that is never filled and a counter that never moves are the likeliest targets.
        let changes = site.local.iter().filter(|it| it.text() == target.text() && is_changed(**it)).count();
        let weight =
            weight * if changes <= usize::from(target.is_local) && starts_empty(site, target) { 8.0 } else { 1.0 };
        let others = || terms.iter().filter(|it| it.0.text() != target.text());
        for &(rate, form) in site.idioms.effects {
            let form = site.form(form);
            let weight = weight * rate * target.ty.fills(form.holes[0], site.typed).powi(2);
            if weight < 0.003 || !site.can_write(form) {
                continue;
            }
            let mut fillings = vec![(vec![(form.holes[0], target.expr.clone())], weight)];
            for &letter in &form.holes[1..] {
                let fit = |it: &Term| {
                    it.ty.fills(letter, site.typed) * if it.ty.is_collection() && letter != 'C' { 0.2 } else { 1.0 }
                };
                let extend = |(holes, weight): (Vec<(char, Expr)>, f64)| {
                    others().take(5).map(move |it| {
                        ([&holes[..], &[(letter, it.0.expr.clone())]].concat(), weight * it.1 * fit(it.0))
                    })
                };
                fillings = fillings.into_iter().flat_map(extend).collect();
            }
            all.extend(fillings.into_iter().map(|(holes, weight)| (form.fill(site.layout.quote, &holes).text, weight)));
        }
        if !site.is_constant(target) {
            assignments(site, target, weight, &terms, &mut all);
        }
    }
    if let Some(class) = site.statement.enclosing(Kind::Class).filter(|_| site.has_receiver) {
        for member in site.class_members(class).iter().filter(|it| it.is_method && !it.name.starts_with("__")).take(40)
        {
            let Some(method) = member.declaration.and_then(Node::parent).filter(|it| Some(*it) != site.function) else {
                continue;
            };
            if site.signature(method).parameters.is_empty()
                && member.name != "constructor"
                && class.name() != Some(member.name)
                && site.result_of(method).sort == Sort::Void
            {
                let receiver = if site.typed { String::new() } else { format!("{}.", site.language.rules.receiver) };
                all.push((format!("{receiver}{}()", member.name), 0.12));
            }
        }
    }
    if site.has_receiver {
        // A parameter that is never read was probably meant to be stored.
        let unused = terms.iter().filter(|it| it.0.is_unused());
        all.extend(unused.map(|it| (format!("{0}.{1} = {1}", site.language.rules.receiver, it.0.name), 1.0)));
    }
    all.retain(|it| it.1 > 0.0);
    all
}

fn assignments<'a>(
    site: &Site<'a>,
    target: &Term<'a>,
    weight: f64,
    terms: &[(&Term<'a>, f64)],
    all: &mut Vec<(String, f64)>,
) {
    let mut add = |operator: &str, value: &str, share: f64| {
        all.push((format!("{} {operator} {value}", target.text()), weight * share))
    };
    let is_repeated = if site.enclosing_loop().is_some() { 1.0 } else { 0.3 };
    if target.ty.is_number() {
        add("+=", "1", 0.3 * is_repeated);
        add("-=", "1", 0.15 * is_repeated);
    }
    if target.ty.sort == Sort::Boolean {
        add("=", site.idioms.booleans[1], 0.2);
    }
    for (empty, share) in site.empties(target.ty, None).into_iter().filter(|_| target.ty.is_known()) {
        add("=", &empty.text, 0.06 * share);
    }
    for &(other, salience) in terms.iter().filter(|it| it.0.text() != target.text()).take(6) {
        let share = salience * other.ty.fits(target.ty, site.typed).powi(2);
        add("=", other.text(), 0.04 * share * other.spelling.pull(&target.spelling));
        if target.ty.is_number() {
            add("+=", other.text(), 0.05 * share);
            add("-=", other.text(), 0.025 * share);
        }
    }
    // A parameter is converted once, before its first use.
    let is_parameter = site.visible.get(target.text()).is_some_and(|it| it.enclosing(Kind::Parameters).is_some());
    if is_parameter && target.reads > 1 {
        for &(rate, from, forms) in site.idioms.conversions.iter().filter(|it| it.0 >= 0.03) {
            let Some(letter) = hole(site.form(from).root()) else { continue };
            let share = rate * target.ty.fills(letter, site.typed);
            for form in forms
                .iter()
                .map(|it| site.form(it))
                .filter(|it| share > 0.0 && it.holes.len() == 1 && site.can_write(it))
            {
                add("=", &form.fill(site.layout.quote, &[(letter, target.expr.clone())]).text, share);
            }
        }
    }
}

fn is_changed(node: Node) -> bool {
    let access = node.parent().filter(|_| node.role() == Role::Object);
    let is_effect = |access: Node| {
        access.role() == Role::Callee && access.parent().is_some_and(|call| call.is_in(Kind::ExpressionStatement))
    };
    node.is_written() || access.is_some_and(|it| it.is_written() || is_effect(it))
}

/// Whether a variable starts as a literal or as a new, empty collection.
fn starts_empty(site: &Site, term: &Term) -> bool {
    let binder = site.visible.get(term.text()).and_then(|name| name.binder()).filter(|it| !it.is(Kind::Parameter));
    let value = binder.and_then(|it| it.child(Role::Value).or(it.child(Role::Right)));
    term.is_local
        && value.is_some_and(|it| {
            it.kind().is_literal() || (term.ty.is_collection() && it.arguments().is_empty() && it.text().len() < 30)
        })
}

/// What may be missing at the end of a block, and at what rate.
fn endings<'a>(site: &Site<'a>, assigned: &[Node<'a>]) -> (f64, Vec<(Vec<String>, f64)>) {
    let holder = site.statement.ancestors().find(|up| !up.is(Kind::Block));
    let falls_through = holder.is_some_and(|it| it.is(Kind::Case)) && site.language.rules.braces;
    if falls_through {
        return (1.5, vec![(site.layout.simple("break"), 1.0)]);
    }
    if holder != site.function {
        let is_loop_end = holder.is_some_and(|it| it.kind().is_loop());
        let exits = site.exits().into_iter().filter(|it| !is_loop_end && !it.0.raises);
        return (0.35, exits.map(|(exit, weight)| (exit.lines, weight)).collect());
    }
    if site.typed {
        return (0.0001, Vec::new());
    }
    let fresh = assigned.iter().map(|name| (name.text(), 3.0));
    let is_built = |term: &Term| {
        site.local
            .iter()
            .any(|it| it.text() == term.text() && is_changed(*it) && it.enclosing(Kind::Parameters).is_none())
    };
    let terms = site
        .terms_at(site.statement)
        .filter(|it| it.is_local)
        .map(|it| (it.text(), if is_built(it) { it.weight } else { 0.1 }));
    let receiver = site.has_receiver.then_some((site.language.rules.receiver, 0.4));
    let constants = site.idioms.booleans.map(|truth| (truth, 0.15));
    let options = fresh
        .chain(terms)
        .chain(receiver)
        .chain(constants)
        .map(|(value, weight)| (site.layout.simple(&format!("return {value}")), weight));
    (0.6 * site.failure.favours(Symptom::Null, 9.0), options.collect())
}
