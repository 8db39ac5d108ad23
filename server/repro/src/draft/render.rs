//! Writes a draft as a test file, in the style of the project's own tests.
//!
//! Invariant: a report's text enters a test only as a statement or an expression that parses on its own, or inside
//! a string literal. No comment holds any of it.

use std::collections::BTreeSet;

use lazy_regex::{Captures, regex};
use redgreen_core::{SourceText, TestId};
use redgreen_syntax::{Blocks, Kind, Node, Terminator, Typing, Variables};

use super::{Draft, Finding, PlannedTest};
use crate::casing::{pascal, words};
use crate::compare::{Check, View};
use crate::languages::as_member;
use crate::observation::{STEP_SECONDS, Shape};
use crate::script::{Import, Imported, free_names, sole};
use crate::test_file::TestFile;

impl Draft<'_> {
    /// With `marked`, the failing tests are strict expected failures.
    pub fn file(&self, marked: bool) -> TestFile {
        let dialect = self.report.dialect;
        let placement = &self.report.placement;
        let names = self.names();
        let class = self.class_name(&names[0]);
        let body = self.body(&class, &names, marked);
        let imports = self.imports(&body);
        let gap = if dialect.rules().blocks == Blocks::Indented { "\n\n" } else { "\n" };
        let path = placement.path.clone();
        let Some(host) = placement.host() else {
            let gap = if imports.is_empty() { "" } else { gap };
            let text = format!("{}{imports}{gap}{body}", dialect.preamble(placement));
            return TestFile { select: vec![TestId::new(path.as_str())], path, text, names };
        };
        let has_class = placement.style.suite != "{1}";
        let id = |name: &String| TestId::new(&format!("{path}::{}", if has_class { &class } else { name }));
        let select = names.iter().map(id).collect();
        TestFile { path, text: added_to(host, &imports, &body, gap), select, names }
    }

    fn class_name(&self, first_test: &str) -> String {
        let placement = &self.report.placement;
        let stem = placement.path.name().split('.').next().unwrap_or_default();
        if placement.extends_example {
            pascal(&words(first_test))
        } else if self.report.dialect.language().testing.needs_class {
            stem.to_owned()
        } else {
            pascal(&words(stem))
        }
    }

    /// The definitions and the tests.
    fn body(&self, class: &str, names: &[String], marked: bool) -> String {
        let setup: BTreeSet<usize> = self.tests.iter().flat_map(|test| &test.setup).copied().collect();
        let mut globals = String::new();
        let mut members = Vec::new();
        for step in setup.into_iter().filter(|&step| self.is_hoisted(step)) {
            let code = &self.report.script.steps[step].code;
            if self.report.dialect.language().testing.needs_class {
                members.push(as_member(code));
            } else {
                globals += &format!("{code}\n\n\n");
            }
        }
        for (index, test) in self.tests.iter().enumerate() {
            members.push(self.test(test, &names[index], marked && index < self.failing));
        }
        let suite = self.fill(self.report.placement.style.suite, &[class, &members.join("\n\n")]);
        format!("{globals}{}\n", suite.trim_end())
    }

    /// Classes and functions stand outside the test where the language needs or prefers it.
    fn is_hoisted(&self, index: usize) -> bool {
        let script = &self.report.script;
        let language = self.report.dialect.language();
        if !script.steps[index].is_definition {
            return false;
        }
        if language.testing.needs_class {
            return true;
        }
        language.rules.variables == Variables::Assigned
            && script.sources_of(index).into_iter().all(|source| self.stands_alone(source))
    }

    /// Whether a step is the only definition of its names, and needs no fixture.
    fn stands_alone(&self, index: usize) -> bool {
        let script = &self.report.script;
        let step = &script.steps[index];
        let is_redefined = |name: &String| script.steps.iter().filter(|step| step.defines.contains(name)).count() > 1;
        step.is_definition
            && !step.defines.iter().any(is_redefined)
            && !step.uses.iter().any(|name| script.fixtures.contains(name))
    }

    /// The import lines that `body` needs.
    fn imports(&self, body: &str) -> String {
        let dialect = self.report.dialect;
        let placement = &self.report.placement;
        let used = dialect.parse_loosely(body).map(|source| free_names(source.root())).unwrap_or_default();
        let is_needed = |import: &Import| used.contains(&import.local) || import.what == Imported::All;
        let mut imports: Vec<Import> = self.report.script.imports.iter().filter(|it| is_needed(it)).cloned().collect();
        let present: &[Import] = if placement.extends_example { &placement.example_imports } else { &[] };
        let mut of_runner = dialect.imports(&placement.style.imports.join("\n"));
        of_runner.retain(|it| is_needed(it) && imports.iter().chain(present).all(|other| other.local != it.local));
        imports.extend(of_runner);
        dialect.import_lines(&imports, placement).iter().map(|line| format!("{line}\n")).collect()
    }

    fn test(&self, test: &PlannedTest, name: &str, marked: bool) -> String {
        let placement = &self.report.placement;
        let style = placement.style;
        let mut body = self.in_settings(self.statements(test).join("\n"));
        if marked {
            body = self.fill(style.failing_body, &[&body]);
        }
        let mut template = if self.awaits(&body) { style.async_test } else { style.test }.to_owned();
        if marked {
            template = template.replacen(style.failing.0, style.failing.1, 1);
        }
        if template.starts_with("test") && regex!(r"(?m)^\s*it[(.]").is_match(&placement.example) {
            template = template.replacen("test", "it", 1);
        }
        let is_identifier = self.report.dialect.table().test_name.is_some();
        let name = if is_identifier { name.to_owned() } else { placement.literal(name) };
        self.fill(&template, &[&name, &body, &self.fixtures(test).join(", ")])
    }

    fn fixtures(&self, test: &PlannedTest) -> Vec<String> {
        let script = &self.report.script;
        let steps = || test.setup.iter().chain([&test.finding.step]).map(|&step| &script.steps[step]);
        script.fixtures.iter().filter(|name| steps().any(|step| step.uses.contains(*name))).cloned().collect()
    }

    /// `body`, run in the time zone and the locale that the report names.
    fn in_settings(&self, mut body: String) -> String {
        let placement = &self.report.placement;
        if let Some(zone) = &self.report.settings.zone {
            body = self.fill(placement.style.in_zone, &[&body, &placement.literal(zone)]);
        }
        if let Some(locale) = &self.report.settings.locale
            && let Some(template) = placement.style.in_locale
        {
            body = self.fill(template, &[&body, &placement.literal(locale)]);
        }
        body
    }

    /// The set-up of a test, then its check.
    fn statements(&self, test: &PlannedTest) -> Vec<String> {
        let finding = &test.finding;
        let steps = &self.report.script.steps;
        let blocker = self.report.blocker(finding.step, &self.observation);
        let mut lines = Vec::new();
        for &step in test.setup.iter().filter(|&&step| !self.is_hoisted(step)) {
            let raises = self.observation.steps[step].error.is_some();
            if raises && blocker != Some(step) && steps[step].defines.is_empty() {
                lines.push(self.raises(step, self.report.dialect.table().any_error));
            } else {
                lines.push(self.statement(step));
            }
        }
        let checks_value = !matches!(finding.check, Check::Raises(_) | Check::RaisesOther(_) | Check::Runs);
        if checks_value && !steps[finding.step].code.is_empty() {
            lines.push(self.statement(finding.step));
        }
        let mut checked = self.checked(finding);
        if finding.hangs() && !self.awaits(&checked) {
            checked = self.fill(self.report.placement.style.ends, &[&checked, &STEP_SECONDS.to_string()]);
        }
        lines.push(checked);
        lines
    }

    fn checked(&self, finding: &Finding) -> String {
        match &finding.check {
            Check::Raises(kind) => self.raises(finding.step, kind),
            Check::RaisesOther(kind) => {
                // An error's name comes from the run, and goes between quotes.
                let kind: String = kind.chars().filter(|c| c.is_alphanumeric() || *c == '_').collect();
                self.fill(self.report.placement.style.raises_other, &[&self.statement(finding.step), &kind])
            }
            Check::Runs if finding.raises.is_some() => format!(
                "{} The report gives no result to expect, so this only shows that the error is gone.\n{}",
                self.report.dialect.rules().line_comment,
                self.statement(finding.step)
            ),
            Check::Runs => self.statement(finding.step),
            check => self.assertion(check, &self.value(finding.step)),
        }
    }

    /// Whether code waits outside any function of its own.
    fn awaits(&self, code: &str) -> bool {
        let waits = |node: Node| {
            node.is(Kind::Token)
                && (node.text() == "await" || (node.text() == "async" && !node.is_in(Kind::Function)))
                && node.enclosing(Kind::Function).is_none()
        };
        code.contains("await")
            && self.report.dialect.parse_loosely(code).is_some_and(|source| source.root().walk().any(waits))
    }

    fn raises(&self, step: usize, kind: &str) -> String {
        let style = self.report.placement.style;
        let statement = self.statement(step);
        self.fill(if self.awaits(&statement) { style.async_raises } else { style.raises }, &[&statement, kind])
    }

    fn value(&self, step: usize) -> String {
        let value = self.report.script.steps[step].value.as_deref().unwrap_or_default();
        if self.observation.steps[step].awaited { format!("await {}", self.operand(value)) } else { value.to_owned() }
    }

    fn statement(&self, index: usize) -> String {
        let step = &self.report.script.steps[index];
        let terminator = self.report.placement.terminator;
        let code = if step.code.is_empty() { self.value_as_statement(index) } else { step.code.clone() };
        let is_block = code.ends_with('}')
            && regex!(r"^(for|if|while|try|class|function|async function|switch)(?-u:\b)").is_match(&code);
        let would_continue_line = self.report.dialect.rules().terminator == Terminator::Optional
            && terminator.is_empty()
            && code.starts_with(['(', '[', '`']);
        let separator = if would_continue_line { ";" } else { "" };
        format!("{separator}{}{}", code.trim_end_matches(';'), if is_block { "" } else { terminator })
    }

    fn value_as_statement(&self, step: usize) -> String {
        let dialect = self.report.dialect;
        let code = self.value(step);
        if self.observation.steps[step].shape == Shape::Iterator && dialect.table().drains_iterators {
            self.fill(dialect.table().items, &[&code])
        } else if dialect.rules().typing == Typing::Static && !code.ends_with(')') {
            format!("String.valueOf({code})")
        } else if code.contains('\n') && dialect.statement(&code).is_none() {
            format!("({code})")
        } else {
            code
        }
    }

    /// In parentheses, unless nothing around it can take a part of it.
    fn operand(&self, code: &str) -> String {
        let dialect = self.report.dialect;
        let is_tight = dialect.expression(code).is_some_and(|source| sole(&source).is_some_and(binds_tightly));
        let holds_its_lines = !code.contains('\n')
            || code.starts_with('{')
            || dialect.statement(code).is_some_and(|source| source.root().parts().count() == 1);
        if is_tight && holds_its_lines { code.to_owned() } else { format!("({code})") }
    }

    /// Whether assertions are written with an operator, and not as a call.
    fn is_infix(&self) -> bool {
        self.report.placement.style.equal.starts_with("assert ")
    }

    /// An operator needs its operands whole; a call does not.
    fn argument(&self, code: &str) -> String {
        if self.is_infix() { self.operand(code) } else { code.to_owned() }
    }

    fn assertion(&self, check: &Check, value: &str) -> String {
        let style = self.report.placement.style;
        match check {
            Check::Contains(code) => self.fill(style.contains, &[&self.operand(value), &self.argument(code)]),
            Check::Lacks(code) => self.fill(style.lacks, &[&self.operand(value), &self.argument(code)]),
            Check::Present => {
                let condition = self.fill(self.report.dialect.table().present, &[&self.operand(value)]);
                self.fill(style.holds, &[&condition])
            }
            Check::Equals(view, code) => self.equality(*view, value, code),
            _ if value.contains('\n') => self.fill(style.holds, &[&self.argument(value)]),
            _ => self.fill(style.holds, &[value]),
        }
    }

    fn equality(&self, view: View, value: &str, expected: &str) -> String {
        let dialect = self.report.dialect;
        let table = dialect.table();
        let style = self.report.placement.style;
        if view == View::Itself {
            let is_typed = dialect.rules().typing == Typing::Static;
            if expected == dialect.boolean(true) && (is_typed || (self.is_infix() && value.contains(" == "))) {
                return self.fill(style.holds, &[value]);
            }
            if is_typed && expected == "false" {
                return format!("assertFalse({value});");
            }
            if is_typed && expected == "null" {
                return format!("assertNull({value});");
            }
        }
        let is_scalar = expected.starts_with(['"', '\'', '-']) || expected.starts_with(char::is_numeric);
        let (template, conversion) = match view {
            View::Itself | View::Data if dialect.keywords().contains(&expected) => (style.is, "{0}"),
            View::Itself | View::Data if is_scalar => (style.equal, "{0}"),
            View::Itself => (style.deep_equal, "{0}"),
            View::Data => (style.same_data, "{0}"),
            View::Repr => (style.equal, table.repr),
            View::Text => (style.equal, table.text),
            View::Items => (style.deep_equal, table.items),
            View::Lines => (style.deep_equal, table.lines.unwrap_or(table.text)),
        };
        self.fill(template, &[&self.argument(&self.fill(conversion, &[value])), &self.argument(expected)])
    }

    /// Fills a template in one pass, so that what is filled in is never read as a template.
    fn fill(&self, template: &str, parts: &[&str]) -> String {
        template.split('\n').map(|line| self.fill_line(line, parts)).collect::<Vec<_>>().join("\n")
    }

    fn fill_line(&self, line: &str, parts: &[&str]) -> String {
        let placement = &self.report.placement;
        let code = line.trim_start_matches('\t');
        let depth = line.len() - code.len();
        let code = match code.strip_suffix(';') {
            Some(code) => format!("{code}{}", placement.terminator),
            None => code.to_owned(),
        };
        let code = code.replace('\'', &placement.quote.to_string());
        let filled = regex!(r"\{([0-9])\}").replace_all(&code, |found: &Captures| {
            found[1].parse().ok().and_then(|at: usize| parts.get(at)).copied().unwrap_or_default().to_owned()
        });
        if depth == 0 {
            return filled.into_owned();
        }
        self.report.dialect.indented(&filled, &placement.indent.repeat(depth))
    }
}

/// An existing file with `imports` after its own, and `body` at its end or above its main block.
fn added_to(host: &str, imports: &str, body: &str, gap: &str) -> String {
    let import_line = regex!(
        r#"(?m)^(?:import [^\n({]*|from \S+ import [^\n(\\]*|(?:const|let|var) .*require\(.*\);?|.*(?-u:\b)from ['"].*)\r?\n"#
    );
    let (head, rest) = host.split_at(import_line.find_iter(host).last().map_or(0, |it| it.end()));
    let (tests, main) = rest.split_at(regex!(r"(?m)^if __name__").find(rest).map_or(rest.len(), |it| it.start()));
    let added = if !main.is_empty() {
        format!("{body}{gap}")
    } else if tests.ends_with('\n') {
        format!("{gap}{body}")
    } else {
        format!("\n{gap}{body}")
    };
    let newline = SourceText::from(host).newline();
    [head, &imports.replace('\n', newline), tests, &added.replace('\n', newline), main].concat()
}

fn binds_tightly(node: Node) -> bool {
    let inner = if node.is(Kind::Paren) { node.first_part().unwrap_or(node) } else { node };
    if inner.is(Kind::Unary) && inner.op() == "-" {
        return true;
    }
    let is_bare_tuple = node.is(Kind::Tuple) || node.is(Kind::Comprehension);
    let is_operation = matches!(
        inner.kind(),
        Kind::Binary
            | Kind::Ternary
            | Kind::Unary
            | Kind::Function
            | Kind::Assign
            | Kind::Await
            | Kind::Cast
            | Kind::Other
    );
    !is_bare_tuple && !is_operation
}
