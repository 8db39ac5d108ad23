//! Finds the statements that a failing test depends on.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use redgreen_core::{RelPath, TestResult};
use redgreen_runners::{Role, Run};
use redgreen_syntax::{Function, Source, Statement, StatementKind};

use super::{Site, Support};
use crate::project::Project;
use crate::project::tree::Tree;

/// How many assignments deep the constants that a statement reads are followed.
const CONSTANT_DEPTH: usize = 3;

/// Whether a test runs no code but that of test files, so that what it tests must be defined in one.
pub(crate) fn tests_only_itself(project: &Project, test: &TestResult) -> bool {
    let mut files = test.coverage.files().map(|(file, _)| file).chain(test.frames().iter().map(|frame| &frame.file));
    files.all(|file| project.suite.role(file) != Role::Source)
}

pub(super) fn of(project: &Project, tree: &Tree, run: &Run, test: &TestResult) -> Vec<Site> {
    let mut found = Found { run, sites: BTreeMap::new() };
    let is_source = |file: &RelPath| project.suite.role(file) == Role::Source && !project.mirror.is_ignored(file);
    let self_contained = tests_only_itself(project, test);
    let frames = test.frames().iter().map(|frame| (&frame.file, std::slice::from_ref(&frame.line)));
    for (file, lines) in test.coverage.files().chain(frames) {
        if project.job.cancel.is_cancelled() {
            return Vec::new();
        }
        let Some(source) = tree.source(file) else { continue };
        if is_source(file) {
            lines.iter().for_each(|&line| found.add(&source, line, true));
        } else if self_contained && *file == test.id.file() {
            let subjects = redgreen_repair::subjects(&source);
            let in_subjects: HashSet<u32> = subjects.iter().flat_map(|function| function.body_lines.clone()).collect();
            let in_subject = |line: &&u32| in_subjects.contains(line);
            lines.iter().filter(in_subject).for_each(|&line| found.add(&source, line, true));
        }
    }

    // A test that runs no code of its own compares what its file has computed while loading, as in a `describe`.
    let only_compares = found.sites.is_empty() && test.id.name().is_some();

    // What gave those statements their inputs: default arguments, and what ran at load time to make a closure.
    let ran: Vec<Site> = found.sites.values().filter(|site| is_source(site.file())).cloned().collect();
    let mut seen = HashSet::new();
    for site in &ran {
        let around = site.source.functions_around(site.line());
        for function in around.filter(|function| seen.insert((site.file(), function.body.start))) {
            let sets_a_value = |&line: &u32| {
                let text = site.source.text().line(line);
                text.contains('=') || (text.trim_start().starts_with('@') && text.contains('('))
            };
            let header = *function.lines.start()..*function.body_lines.start();
            header.filter(sets_a_value).for_each(|line| found.add(&site.source, line, false));
            let at_load = run.load_coverage.lines(site.file());
            let first = at_load.partition_point(|line| line < function.body_lines.start());
            for &line in at_load[first..].iter().take_while(|line| function.body_lines.contains(line)) {
                found.add(&site.source, line, false);
            }
        }
    }

    // Coverage credits a constant to no test, so it is found by its name.
    let mut wanted: BTreeSet<String> =
        found.sites.values().flat_map(|site| names_read(&site.source, site.line())).collect();
    if let Some(source) = tree.source(&test.id.file()) {
        let in_test = test.frames().iter().filter(|frame| frame.file == *source.path()).map(|frame| frame.line);
        let lines = source.one_line_each(in_test.chain(test.coverage.lines(source.path()).iter().copied()));
        wanted.extend(lines.into_iter().flat_map(|line| names_read(&source, line)));
    }
    let mut constants = Vec::new();
    for (file, lines) in run.load_coverage.files().filter(|(file, _)| is_source(file)) {
        if project.job.cancel.is_cancelled() {
            return Vec::new();
        }
        let Some(source) = tree.source(file) else { continue };
        let is_header = |line| source.statement_at(line).is_some_and(|found| found.kind == StatementKind::Signature);
        let outside = lines.iter().filter(|&&line| source.function_node_at(line).is_none() && !is_header(line));
        for line in source.one_line_each(outside.copied()) {
            constants.push((source.clone(), line, source.names_written(line)));
        }
    }
    for _ in 0..CONSTANT_DEPTH {
        let is_wanted = |(_, _, written): &(_, _, Vec<String>)| {
            written.iter().any(|name| name.split('.').any(|part| wanted.contains(part)))
        };
        let (needed, rest): (Vec<_>, _) = constants.into_iter().partition(is_wanted);
        for (source, line, _) in needed {
            found.add(&source, line, false);
            wanted.extend(names_read(&source, line));
        }
        constants = rest;
    }
    // A function made at load time, as by a decorator's factory, is reached by the calls that those constants make.
    for (file, lines) in run.load_coverage.files().filter(|(file, _)| is_source(file)) {
        let Some(source) = tree.source(file) else { continue };
        let is_called = |function: &Function| function.name.rsplit('.').next().is_some_and(|it| wanted.contains(it));
        let needed =
            lines.iter().filter(|&&line| running_at(&source, line).is_some_and(|it| only_compares || is_called(it)));
        needed.for_each(|&line| found.add(&source, line, false));
    }
    found.sites.into_values().collect()
}

/// The function that must have been called for this line to run. A line that only opens a body runs to define it.
fn running_at(source: &Source, line: u32) -> Option<&Function> {
    let only_opens = |function: &Function| *function.lines.start() == line && *function.lines.end() > line;
    source.functions_around(line).find(|function| !only_opens(function))
}

/// A line that coverage has not brought up.
pub(super) fn unrun(source: &Arc<Source>, line: u32) -> Site {
    Site {
        source: source.clone(),
        lines: line..=line,
        kind: source.statement_at(line).map_or(StatementKind::Other, |statement| statement.kind),
        function: source.function_at(line),
        ran: false,
        at_load: true,
        score: 0.5,
        lift: 0.0,
        support: Support::Nothing,
        evidence: Vec::new(),
    }
}

/// Every plain name that a statement mentions.
pub(super) fn names_read(source: &Source, line: u32) -> Vec<String> {
    let paths = source.watch_names(line).into_iter().chain(source.callees(line));
    paths.flat_map(|path| path.split('.').map(str::to_owned).collect::<Vec<_>>()).collect()
}

struct Found<'a> {
    run: &'a Run,
    sites: BTreeMap<(RelPath, u32), Site>,
}

impl Found<'_> {
    fn add(&mut self, source: &Arc<Source>, line: u32, ran: bool) {
        // A line that does not parse is no statement, but a frame that points at it is the cause.
        let broken = || {
            (ran && source.syntax_error().is_some())
                .then_some(Statement { lines: line..=line, kind: StatementKind::Other })
        };
        let Some(statement) = source.statement_at(line).or_else(broken) else { return };
        let (first, last) = (*statement.lines.start(), *statement.lines.end());
        if statement.kind == StatementKind::Import && !ran {
            return;
        }
        self.sites.entry((source.path().clone(), first)).or_insert_with(|| {
            let function = source.function_at(first);
            let in_body = function.as_ref().is_some_and(|function| function.body_lines.contains(&first));
            // A function written on one line is defined by that line at load time, which says nothing of its body.
            let one_line = function.as_ref().is_some_and(|function| *function.lines.start() == first && in_body);
            Site {
                source: source.clone(),
                lines: statement.lines,
                kind: statement.kind,
                function,
                ran,
                at_load: !in_body || (!one_line && self.run.load_coverage.touches(source.path(), first, last)),
                score: 0.0,
                lift: 0.0,
                support: Support::Nothing,
                evidence: Vec::new(),
            }
        });
    }
}
