//! Who calls whom among the functions that some tests run, by their names.
//!
//! Invariant: this module runs nothing. It only chooses where to look, and so may be wrong without harm.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use redgreen_core::TestResult;
use redgreen_syntax::{Kind, Node};

use super::Subject;
use super::changed::{node_of, runs};
use crate::challenge::functions::{Located, called_by, is_among, own_name};

/// How many tests are asked which functions they call.
const MAX_ASKED: usize = 4;

pub(super) struct Callers {
    /// Each function that ran, with the names that it calls.
    functions: Vec<(Located, BTreeSet<String>)>,
    /// Those that the tests name.
    entries: Vec<Located>,
}

impl Callers {
    pub fn of(subject: &Subject, tests: &[&TestResult]) -> Callers {
        let files = tests.iter().flat_map(|test| test.coverage.files()).map(|(file, _)| file);
        let files: BTreeSet<_> = files.filter(|file| subject.project.is_own_code(file)).collect();
        let mut functions = Vec::new();
        for source in files.into_iter().filter_map(|file| subject.tree.source(file)) {
            for (function, node) in source.function_nodes() {
                if tests.iter().any(|test| runs(test, source.path(), function)) {
                    functions.push(((source.clone(), function.clone()), names_called(node)));
                }
            }
        }
        // The one that most tests put first comes first.
        let mut ranks: BTreeMap<usize, usize> = BTreeMap::new();
        let mut entries: Vec<Located> = Vec::new();
        for test in tests.iter().take(MAX_ASKED) {
            for (rank, entry) in called_by(subject.project, subject.tree, test).into_iter().enumerate() {
                let known = entries.iter().position(|it| is_among(std::slice::from_ref(it), &entry));
                *ranks.entry(known.unwrap_or(entries.len())).or_default() += MAX_ASKED.saturating_sub(rank);
                if known.is_none() {
                    entries.push(entry);
                }
            }
        }
        let mut ranked: Vec<(usize, Located)> = entries.into_iter().enumerate().collect();
        ranked.sort_by_key(|(place, _)| std::cmp::Reverse(ranks[place]));
        Callers { functions, entries: ranked.into_iter().map(|(_, entry)| entry).collect() }
    }

    pub fn direct(&self, (source, function): &Located) -> impl Iterator<Item = &Located> {
        let node = node_of(source, function);
        let class = node.filter(|it| it.is_constructor()).and_then(|it| it.enclosing(Kind::Class)?.name());
        let name = class.unwrap_or(own_name(function)).to_owned();
        let calls_it =
            move |((_, other), called): &&(Located, BTreeSet<String>)| other != function && called.contains(&name);
        self.functions.iter().filter(calls_it).map(|(caller, _)| caller)
    }

    /// Whether anyone may pass it any value of the right type. What a private function gets is up to its callers.
    pub fn is_open(&self, function: &Located) -> bool {
        let is_private = node_of(&function.0, &function.1).is_none_or(Node::is_private);
        !is_private || self.direct(function).next().is_none()
    }

    /// The functions through which a user reaches this one, the most telling first: those that the tests call and that
    /// lead to it, then its nearest open callers, then the others that the tests call. Each comes with whether it is
    /// seen to lead there.
    pub fn outer(&self, function: &Located) -> Vec<(Located, bool)> {
        let mut above: Vec<Located> = vec![function.clone()];
        let mut queue = VecDeque::from([function]);
        while let Some(callee) = queue.pop_front() {
            for caller in self.direct(callee) {
                if !is_among(&above, caller) {
                    above.push(caller.clone());
                    queue.push_back(caller);
                }
            }
        }
        let (leading, others): (Vec<_>, Vec<_>) = self.entries.iter().partition(|entry| is_among(&above, entry));
        let nearest = above.iter().skip(1).find(|caller| self.is_open(caller));
        let mut outer = vec![function.clone()];
        for candidate in leading.iter().copied().take(1).chain(nearest).chain(leading.iter().copied()).chain(others) {
            if !is_among(&outer, candidate) && self.is_open(candidate) {
                outer.push(candidate.clone());
            }
        }
        outer.into_iter().skip(1).map(|it| (it.clone(), is_among(&above, &it))).collect()
    }
}

fn names_called(function: Node) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let is_apart = |node: Node| node.is(Kind::Function) && node.name().is_some();
    for call in function.walk_except(is_apart).filter(|node| matches!(node.kind(), Kind::Call | Kind::New)) {
        let callee = call.callee_name().or_else(|| call.child_of_kind(Kind::Type));
        // A function that is passed to another is called from here too.
        let passed = call.arguments().into_iter().filter_map(Node::last_name);
        names.extend(callee.into_iter().chain(passed).map(|name| name.text().to_owned()));
    }
    names
}
