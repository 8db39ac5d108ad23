//! Finds the statements that a failing test depends on.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use redgreen_core::{Cancelled, RelPath, TestResult};
use redgreen_runners::{Role, Run};
use redgreen_syntax::{Function, Source, Statement, StatementKind};

use super::site::{Site, Support};
use crate::observe::set_up;
use crate::project::Project;
use crate::project::tree::Tree;

/// How many assignments deep the constants that a statement reads are followed.
const CONSTANT_DEPTH: usize = 3;

/// Whether a test runs no code but that of test files, so that what it tests must be defined in one.
pub(crate) fn tests_only_itself(project: &Project, test: &TestResult) -> bool {
    lines_involved(test).all(|(file, _)| project.suite.role(file) != Role::Source)
}

/// The statements that a test ran, and those that gave them their inputs. None if the job is cancelled, or if the
/// set-up is at fault.
pub(super) fn sites_of(project: &Project, tree: &Tree, run: &Run, test: &TestResult) -> Vec<Site> {
    if set_up::problem(project, test).is_some() {
        return Vec::new();
    }
    Finder { project, tree, run, sites: BTreeMap::new() }.find(test).unwrap_or_default()
}

/// The lines that a test ran, and those on its stack.
pub(super) fn lines_involved(test: &TestResult) -> impl Iterator<Item = (&RelPath, &[u32])> {
    let frames = test.frames().iter().map(|frame| (&frame.file, std::slice::from_ref(&frame.line)));
    test.coverage.files().chain(frames)
}

/// Every plain name that a statement mentions.
pub(crate) fn names_read(source: &Source, line: u32) -> Vec<String> {
    let mut names = Vec::new();
    for path in source.watch_names(line).into_iter().chain(source.callees(line)) {
        names.extend(path.split('.').map(str::to_owned));
    }
    names
}

/// The function that must have been called for this line to run. A line that only opens a body runs to define it.
fn running_at(source: &Source, line: u32) -> Option<&Function> {
    let only_opens = |function: &Function| *function.lines.start() == line && *function.lines.end() > line;
    source.functions_around(line).find(|function| !only_opens(function))
}

/// A statement outside any function that ran at load time.
struct Constant {
    source: Arc<Source>,
    line: u32,
    names_written: Vec<String>,
}

impl Constant {
    fn writes_any(&self, names: &BTreeSet<String>) -> bool {
        self.names_written.iter().any(|name| name.split('.').any(|part| names.contains(part)))
    }
}

struct Finder<'a> {
    project: &'a Project<'a>,
    tree: &'a Tree,
    run: &'a Run,
    /// By their file and first line.
    sites: BTreeMap<(RelPath, u32), Site>,
}

impl Finder<'_> {
    fn find(mut self, test: &TestResult) -> Result<Vec<Site>, Cancelled> {
        // Nothing in a file runs before its syntax error is mended, and the lines that import it are not at fault.
        if let Some(frame) = test.frames().last()
            && let Some(source) = self.tree.source(&frame.file).filter(|it| it.syntax_error().is_some())
            && ["Syntax", "Indentation", "Tab", "Build"].iter().any(|kind| test.kind().starts_with(kind))
            && !test.coverage.touches(&frame.file, frame.line, frame.line)
        {
            self.add(&source, frame.line, true);
            return Ok(self.sites.into_values().collect());
        }
        self.add_lines_run(test)?;
        // A test that runs no code of its own compares what its file has computed while loading, as in a `describe`.
        let only_compares = self.sites.is_empty() && test.id.name().is_some();
        self.add_function_inputs();
        let mut names = self.names_used(test);
        self.add_constants(&mut names)?;
        self.add_load_time_calls(&names, only_compares);
        Ok(self.sites.into_values().collect())
    }

    fn is_source(&self, file: &RelPath) -> bool {
        self.project.suite.role(file) == Role::Source && !self.project.mirror.is_ignored(file)
    }

    fn add_lines_run(&mut self, test: &TestResult) -> Result<(), Cancelled> {
        let is_self_contained = tests_only_itself(self.project, test);
        for (file, lines) in lines_involved(test) {
            self.project.job.cancel.check()?;
            let Some(source) = self.tree.source(file) else { continue };
            if self.is_source(file) {
                for &line in lines {
                    self.add(&source, line, true);
                }
            } else if is_self_contained && *file == test.id.file() {
                let subjects = redgreen_repair::subjects(&source);
                let under_test: HashSet<u32> = subjects.into_iter().flat_map(|function| function.body_lines).collect();
                for &line in lines.iter().filter(|line| under_test.contains(line)) {
                    self.add(&source, line, true);
                }
            }
        }
        Ok(())
    }

    /// What gave the statements that ran their inputs: default arguments, and what ran at load time to make a closure.
    fn add_function_inputs(&mut self) {
        let ran: Vec<Site> = self.sites.values().filter(|site| self.is_source(site.file())).cloned().collect();
        let mut seen = HashSet::new();
        for site in &ran {
            for function in site.source.functions_around(site.line()) {
                if seen.insert((site.file(), function.body.start)) {
                    self.add_inputs_of(&site.source, function);
                }
            }
        }
    }

    fn add_inputs_of(&mut self, source: &Arc<Source>, function: &Function) {
        for line in *function.lines.start()..*function.body_lines.start() {
            let text = source.text().line(line);
            let sets_a_value = text.contains('=') || (text.trim_start().starts_with('@') && text.contains('('));
            if sets_a_value {
                self.add(source, line, false);
            }
        }
        let at_load = self.run.load_coverage.lines(source.path());
        let first = at_load.partition_point(|line| line < function.body_lines.start());
        for &line in at_load[first..].iter().take_while(|line| function.body_lines.contains(line)) {
            self.add(source, line, false);
        }
    }

    /// The names that the sites so far and the test's own lines read.
    fn names_used(&self, test: &TestResult) -> BTreeSet<String> {
        let mut names: BTreeSet<String> =
            self.sites.values().flat_map(|site| names_read(&site.source, site.line())).collect();
        if let Some(source) = self.tree.source(&test.id.file()) {
            let on_stack = test.frames().iter().filter(|frame| frame.file == *source.path()).map(|frame| frame.line);
            let covered = test.coverage.lines(source.path()).iter().copied();
            for line in source.one_line_each(on_stack.chain(covered)) {
                names.extend(names_read(&source, line));
            }
        }
        names
    }

    /// Coverage credits a constant to no test, so it is found by its name. `names` gains what those constants read.
    fn add_constants(&mut self, names: &mut BTreeSet<String>) -> Result<(), Cancelled> {
        let mut constants = self.constants()?;
        for _ in 0..CONSTANT_DEPTH {
            let needed: Vec<Constant> = constants.extract_if(.., |constant| constant.writes_any(names)).collect();
            for Constant { source, line, .. } in needed {
                self.add(&source, line, false);
                names.extend(names_read(&source, line));
            }
        }
        Ok(())
    }

    fn constants(&self) -> Result<Vec<Constant>, Cancelled> {
        let mut constants = Vec::new();
        for (file, lines) in self.run.load_coverage.files().filter(|(file, _)| self.is_source(file)) {
            self.project.job.cancel.check()?;
            let Some(source) = self.tree.source(file) else { continue };
            let is_header = |line| source.statement_at(line).is_some_and(|it| it.kind == StatementKind::Signature);
            let outside = lines.iter().filter(|&&line| source.function_node_at(line).is_none() && !is_header(line));
            for line in source.one_line_each(outside.copied()) {
                constants.push(Constant { source: source.clone(), line, names_written: source.names_written(line) });
            }
        }
        Ok(constants)
    }

    /// A function made at load time, as by a decorator's factory, is reached by the calls that the constants make.
    fn add_load_time_calls(&mut self, names: &BTreeSet<String>, takes_all: bool) {
        let is_called = |function: &Function| function.name.rsplit('.').next().is_some_and(|it| names.contains(it));
        for (file, lines) in self.run.load_coverage.files() {
            if !self.is_source(file) {
                continue;
            }
            let Some(source) = self.tree.source(file) else { continue };
            for &line in lines {
                if running_at(&source, line).is_some_and(|function| takes_all || is_called(function)) {
                    self.add(&source, line, false);
                }
            }
        }
    }

    fn add(&mut self, source: &Arc<Source>, line: u32, ran: bool) {
        let statement = match source.statement_at(line) {
            Some(statement) => statement,
            // A line that does not parse is no statement, but a frame that points at it is the cause.
            None if ran && source.syntax_error().is_some() => {
                Statement { lines: line..=line, kind: StatementKind::Other }
            }
            None => return,
        };
        let (first, last) = statement.lines.clone().into_inner();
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
                shown_score: 0.0,
                lift: 0.0,
                support: Support::Nothing,
                evidence: Vec::new(),
            }
        });
    }
}
