//! The prompt for a fix: the evidence, fitted to a budget.
//!
//! Invariant: each part has its share of the budget and the code takes what is left, so no long log or reply can crowd
//! the suspects out.

use std::collections::{BTreeSet, HashMap, HashSet};

use redgreen_core::words::{list, one_line};
use redgreen_core::{HypothesisStatus, Investigator, Location, Prompt, RelPath, TestResult};
use redgreen_models::{clip, tokens};
use redgreen_syntax::{Kind, Node, Source, StatementKind};

use super::instructions::PromptStyle;
use crate::challenge::functions::own_name;
use crate::locate::{Group, Site, Support, names_read};
use crate::observe::failure;
use crate::propose::coordinator::Findings;
use crate::tools::{Excerpts, RedactedProject, Span, calls_of, definitions};

const SUSPECTS: usize = 8;
const SUSPECTS_PER_FUNCTION: usize = 2;
/// The functions that are shown before what the first of them calls.
const LEADING: usize = 3;
/// The functions that are shown after those.
const FURTHER: usize = 4;
const FRAMES: usize = 6;
/// The other failures of the cause that are shown in full.
const SIBLINGS: usize = 3;
const OTHERS: usize = 5;
const CALLERS: usize = 4;

/// All that a prompt is written from.
pub(super) struct PromptContext<'a> {
    pub redacted: &'a RedactedProject<'a>,
    /// The group's failures, as they were in the first run.
    pub tests: Vec<&'a TestResult>,
    /// One failure of each other group.
    pub others: Vec<&'a TestResult>,
    pub group: &'a Group,
    pub findings: &'a Findings,
    /// What was tried and answered so far, oldest first.
    pub history: &'a [String],
}

/// A prompt, and what is needed to place the edits in its reply.
pub(super) struct FixPrompt {
    pub prompt: Prompt,
    /// The files of which it shows code.
    pub shown: Vec<RelPath>,
    /// The function to rewrite.
    pub focus: Option<Location>,
}

/// The numbers of the sites that are worth a sentence, best first.
pub(super) fn listed_suspects(group: &Group) -> Vec<usize> {
    let mut per_function = HashMap::new();
    let mut listed = Vec::new();
    for (index, site) in group.sites.iter().enumerate().filter(|(_, site)| is_suspect(site)) {
        let count = per_function.entry(span_of(site)).or_insert(0);
        *count += 1;
        if *count <= SUSPECTS_PER_FUNCTION {
            listed.push(index);
        }
        if listed.len() == SUSPECTS {
            break;
        }
    }
    listed
}

/// Of the lines that did not run, only those outside any function's body can have a part in a failure.
fn is_suspect(site: &Site) -> bool {
    let is_in_body = site
        .function
        .as_ref()
        .is_some_and(|it| it.body_lines.contains(&site.line()) && *it.lines.start() != site.line());
    site.ran || !is_in_body || site.support > Support::Nothing
}

/// The function around a site, or else the site.
fn span_of(site: &Site) -> Span {
    let lines = site.function.as_ref().map_or(&site.lines, |function| &function.lines);
    Span { file: site.file().clone(), lines: lines.clone() }
}

fn import_lines(source: &Source) -> Vec<u32> {
    source.root().parts().filter(|node| node.statement_kind() == StatementKind::Import).flat_map(Node::lines).collect()
}

impl PromptContext<'_> {
    pub fn write(&self, style: PromptStyle, budget: usize) -> FixPrompt {
        let focus = self.group.sites.iter().find(|site| style == PromptStyle::Rewrite && site.function.is_some());
        let style = if style == PromptStyle::Rewrite && focus.is_none() { PromptStyle::Text } else { style };
        let system = style.instructions();
        let section = |title: &str, text: String, percent: usize| {
            let text = clip(self.redacted.mask.apply(&text).trim_end(), budget * percent / 100);
            if text.is_empty() { text } else { format!("# {title}\n{text}\n\n") }
        };
        let bug_report = self.redacted.project.job.bug_report.clone().unwrap_or_default();
        let mut before = section("The report that the test was written from. Fix all that it asks for", bug_report, 15);
        before += &section("The failure", self.failure(budget / 16), 12);
        before += &section("Other failures, which seem to have the same cause", self.siblings(budget / 50), 8);
        before += &section("Further failures. Fix those too that have the same cause", self.others(budget / 80), 6);
        let mut after = section("So far", self.history(budget / 4), 26);
        if focus.is_none() {
            before += &section("Suspects, the likeliest first", self.suspects(), 10);
            before += &section("The functions that the test runs", self.functions_run(), 5);
            before += &section("The change that broke the test", self.breaking_change(), 8);
            before += &section("Changes that were tried, and do not help", self.refuted(), 4);
            before += &section("The project's guidance", self.guidance(), 5);
        }
        after += &match focus.and_then(|site| site.function.as_ref()) {
            Some(function) => format!("Write out `{}` with the bug fixed.", function.name),
            None => "Find the cause, and fix it.".to_owned(),
        };
        before += "# The code\n";
        // Masking a second time can lengthen a line that was cut inside a quote.
        let used = [&system, &before, &after].map(|text| tokens(text)).iter().sum::<usize>() + budget / 200;
        let mut code = Excerpts::new(self.redacted, budget.saturating_sub(used));
        let share = code.left() / 5;
        self.add_test(self.tests[0], &mut code, share);
        for test in self.distinct_siblings().into_iter().filter(|_| focus.is_none()) {
            self.add_test(test, &mut code, share / 4);
        }
        match focus {
            Some(site) => code.add(site.file(), span_of(site).lines, budget),
            None => self.add_suspects(&mut code),
        }
        FixPrompt {
            prompt: Prompt { system, user: format!("{before}{}\n{after}", code.render()) },
            shown: code.files(),
            focus: focus.map(|site| Location { file: site.file().clone(), line: site.line() }),
        }
    }

    fn failure(&self, room: usize) -> String {
        let failure = failure(self.tests[0]);
        let mut lines = Vec::new();
        let clipped = |text: &str, room| clip(&self.redacted.mask.apply(text), room);
        lines.push(format!("{} fails at {}:{}", clipped(failure.id.as_str(), room / 4), failure.file, failure.line));
        lines.push(clipped(&failure.message, room));
        let values = [("Expected", &failure.expected), ("Actual", &failure.actual)];
        let values: Vec<_> = values.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?))).collect();
        if values.iter().any(|(_, value)| !failure.message.contains(*value)) {
            lines.extend(values.iter().map(|(name, value)| format!("{name}: {}", clipped(value, room / 4))));
        }
        if failure.frames.len() > 1 {
            for frame in failure.frames.iter().rev().take(FRAMES) {
                lines.push(format!("  from {} in {}", frame.location(), frame.function));
            }
        }
        if self.group.fails_alone == Some(false) {
            lines.push("It fails only in the suite, and passes when it runs alone.".to_owned());
        }
        lines.join("\n")
    }

    /// Other tests come before other cases of the same test.
    fn distinct_siblings(&self) -> Vec<&TestResult> {
        let mut families = HashSet::from([self.tests[0].id.family()]);
        let mut siblings = self.tests[1..].to_vec();
        siblings.sort_by_cached_key(|test| !families.insert(test.id.family()));
        siblings.truncate(SIBLINGS);
        siblings
    }

    fn failure_line(&self, test: &TestResult, room: usize) -> String {
        let failure = failure(test);
        let text = format!("- {} at {}: {}", failure.id.short(), failure.location(), one_line(&failure.message));
        clip(&self.redacted.mask.apply(&text), room)
    }

    fn others(&self, room: usize) -> String {
        self.others.iter().take(OTHERS).map(|test| self.failure_line(test, room) + "\n").collect()
    }

    fn siblings(&self, room: usize) -> String {
        let shown = self.distinct_siblings();
        let mut lines: Vec<String> = shown.iter().map(|test| self.failure_line(test, room)).collect();
        let rest = self.tests[1..].iter().filter(|test| shown.iter().all(|it| it.id != test.id));
        let rest = list(rest.map(|test| test.id.short()));
        if !rest.is_empty() {
            lines.push(format!("- also {rest}"));
        }
        lines.join("\n")
    }

    fn suspects(&self) -> String {
        let mut text = String::new();
        for index in listed_suspects(self.group) {
            let site = &self.group.sites[index];
            if !self.redacted.files.contains(site.file()) {
                continue;
            }
            let function = site.function.as_ref().map_or(String::new(), |function| format!(" in {}", function.name));
            let evidence: Vec<&str> = site.evidence.iter().map(|evidence| evidence.text.as_str()).collect();
            let role = if site.ran { "" } else { " (not run by the test, but used by code that is)" };
            text += &format!("- {}:{}{function}{role}: {}\n", site.file(), site.line(), evidence.join("; "));
        }
        text
    }

    fn breaking_change(&self) -> String {
        let Some(change) = &self.findings.breaking_change else { return String::new() };
        let is_open = change.locations.iter().all(|place| self.redacted.files.contains(&place.file));
        let diff = if is_open && !change.locations.is_empty() { change.diff.as_str() } else { "" };
        format!("{}\n{diff}", change.summary)
    }

    fn refuted(&self) -> String {
        let refuted = self.findings.hypotheses.iter().filter(|it| it.status == HypothesisStatus::Refuted);
        let others = refuted.filter(|it| ![Investigator::Model, Investigator::Test].contains(&it.investigator));
        others.map(|it| format!("- {}: {}\n", it.title, it.refuted_by.as_deref().unwrap_or_default())).collect()
    }

    /// The nearest notes for agents, else what the notes for contributors say of style.
    fn guidance(&self) -> String {
        if let Some(notes) = self.nearest_file(["AGENTS.md", "CLAUDE.md"]) {
            return notes;
        }
        let is_on_style = |paragraph: &&str| {
            paragraph.contains(". ")
                && ["style", "convention"].iter().any(|word| paragraph.to_lowercase().contains(word))
        };
        let notes = self.nearest_file(["CONTRIBUTING.md", "CONTRIBUTING.rst"]).unwrap_or_default();
        notes.split("\n\n").filter(is_on_style).collect::<Vec<_>>().join("\n")
    }

    /// The text of the file with one of these names that is nearest above the first suspect.
    fn nearest_file(&self, names: [&str; 2]) -> Option<String> {
        let start = self.group.sites.first().map_or(self.tests[0].id.file(), |site| site.file().clone());
        for folder in start.parent().ancestors() {
            for name in names {
                if let Ok(file) = folder.join(name)
                    && let Some(text) = self.redacted.text(&file)
                {
                    return Some(text.as_str().replace('\r', ""));
                }
            }
        }
        None
    }

    /// The latest entries that fit.
    fn history(&self, mut room: usize) -> String {
        let mut entries = Vec::new();
        for entry in self.history.iter().rev().map(|entry| self.redacted.mask.apply(entry)) {
            let entry = if entries.is_empty() { clip(&entry, room.saturating_sub(2)) } else { entry };
            let Some(left) = room.checked_sub(tokens(&entry) + 2) else { break };
            room = left;
            entries.insert(0, entry);
        }
        entries.join("\n\n")
    }

    fn add_test(&self, test: &TestResult, code: &mut Excerpts, share: usize) {
        let failure = failure(test);
        let source = self.redacted.project.tree.source(&failure.file);
        let start = match test.line {
            Some(line) if failure.file == test.id.file() => line,
            _ => failure.line,
        };
        let own = source.as_ref().and_then(|source| {
            // A test is a function, or a call that is given one.
            let is_test = |node: &Node| {
                node.line() == start && node.is_statement() && node.walk().any(|it| it.is(Kind::Function))
            };
            let statement = source.root().walk().find(is_test).map(|node| node.whole().lines());
            statement.or_else(|| source.function_at(start).map(|function| function.lines))
        });
        let lines = own.unwrap_or(start.saturating_sub(8).max(1)..=start + 4);
        let near = if lines.contains(&failure.line) { failure.line } else { start };
        code.add_around(&Span { file: failure.file.clone(), lines }, near, share);
        code.add(&failure.file, [failure.line], share);
        // A test that is made in a loop has its cases in the group around it.
        let is_around = |node: &Node| node.is(Kind::Function) && node.line() < start && node.lines().contains(&start);
        if let Some(group) = source.as_ref().and_then(|source| source.root().walk().rfind(is_around)) {
            code.add(&failure.file, group.line()..start, share / 2);
        }
        // A new test needs the file's imports.
        code.add(&failure.file, source.iter().flat_map(|source| import_lines(source)), share / 4);
    }

    fn add_suspects(&self, code: &mut Excerpts) {
        let all = code.left();
        let mut seen = HashSet::new();
        let one_per_function: Vec<&Site> =
            self.group.sites.iter().filter(|site| is_suspect(site) && seen.insert(span_of(site))).collect();
        let (leading, rest) = one_per_function.split_at(one_per_function.len().min(LEADING));
        for (rank, site) in leading.iter().enumerate() {
            code.add_around(&span_of(site), site.line(), if rank == 0 { all * 2 / 5 } else { all / 4 });
        }
        for site in leading {
            code.add(site.file(), import_lines(&site.source), all / 25);
        }
        for site in rest.iter().take(FURTHER) {
            code.add_around(&span_of(site), site.line(), all / 8);
        }
        for function in leading.iter().filter_map(|site| site.function.as_ref()) {
            self.add_relatives(own_name(function), code, all / 20);
        }
        // The functions and constants that the test and the suspects use.
        let files = code.files();
        for user in self.test_lines().into_iter().chain(leading.iter().map(|site| span_of(site))) {
            for used in self.definitions_used(user, &files) {
                code.add_definition(&used, all / 15);
            }
        }
        // What a function is documented to do is often the only statement of its intent.
        for site in leading {
            code.add(site.file(), span_of(site).lines, all / 6);
        }
        for site in rest.iter().skip(FURTHER) {
            code.add_around(&span_of(site), site.line(), all / 8);
        }
        if self.group.sites.is_empty() {
            code.add(&self.tests[0].id.file(), 1.., all / 2);
        }
    }

    /// The calls of a function, and the other methods of its name, which may share its mistake.
    fn add_relatives(&self, name: &str, code: &mut Excerpts, allowance: usize) {
        let mut namesakes = definitions(self.redacted, name);
        namesakes.retain(|span| self.redacted.is_source(&span.file));
        // A name that every class has, as a constructor's is, makes no relation.
        if namesakes.len() > CALLERS + 1 {
            return;
        }
        for span in &namesakes {
            code.add_definition(span, allowance);
        }
        let calls = calls_of(self.redacted, name).into_iter().filter(|(file, _)| self.redacted.is_source(file));
        for (file, line) in calls.take(CALLERS) {
            code.add_around(&Span { file: file.clone(), lines: line..=line }, line, allowance);
        }
    }

    /// What `user` calls or reads, where its own file or else `files` have exactly one definition of it.
    fn definitions_used(&self, user: Span, files: &[RelPath]) -> Vec<Span> {
        let Some(source) = self.redacted.project.tree.source(&user.file) else { return Vec::new() };
        let mut used = Vec::new();
        for name in user.lines.flat_map(|line| names_read(&source, line)).collect::<BTreeSet<_>>() {
            let mut found = self.redacted.definitions(&user.file, &name);
            if found.is_empty() {
                found = files.iter().flat_map(|file| self.redacted.definitions(file, &name)).collect();
            }
            if found.len() == 1 {
                used.extend(found);
            }
        }
        // The short ones first, as more of them fit.
        used.sort_by_key(|span| span.lines.end() - span.lines.start());
        used
    }

    /// Every function that the failing tests run, by its file, so that the model knows what it can ask for.
    fn functions_run(&self) -> String {
        let mut by_file: Vec<(&RelPath, Vec<&str>)> = Vec::new();
        for site in self.group.sites.iter().filter(|site| site.ran && self.redacted.files.contains(site.file())) {
            let Some(function) = &site.function else { continue };
            match by_file.iter_mut().find(|(file, _)| *file == site.file()) {
                Some((_, names)) if names.contains(&own_name(function)) => {}
                Some((_, names)) => names.push(own_name(function)),
                None => by_file.push((site.file(), vec![own_name(function)])),
            }
        }
        by_file.iter().map(|(file, names)| format!("- {file}: {}\n", names.join(", "))).collect()
    }

    fn test_lines(&self) -> Option<Span> {
        let failure = failure(self.tests[0]);
        let function = self.redacted.project.tree.source(&failure.file)?.function_at(failure.line);
        let lines = function.map_or(failure.line..=failure.line, |function| function.lines);
        Some(Span { file: failure.file, lines })
    }
}
