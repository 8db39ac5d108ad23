//! Writes a draft as a test file, in the style of the project's own tests.
//!
//! Invariant: a report's text enters a test only as a statement or an expression that parses on its own, or inside
//! a string literal. No comment holds any of it.

use std::collections::BTreeSet;

use redgreen_core::{RelPath, TestError, TestId};
use redgreen_syntax::Kind;

use crate::compare::{Check, View};
use crate::draft::{Draft, Planned};
use crate::languages::{pascal, words};
use crate::naming::behaviour;
use crate::observation::STEP_SECONDS;
use crate::script::{Import, Imported, free_names, indented, sole};

#[derive(Clone, Debug)]
pub struct TestFile {
    pub path: RelPath,
    /// The whole file, with any tests that it already had.
    pub text: String,
    /// The ids that select the new tests.
    pub select: Vec<TestId>,
    /// The name of each new test, in the draft's order.
    pub names: Vec<String>,
}

impl TestFile {
    /// Whether a runner's id is that of new test number `index`.
    pub fn is(&self, index: usize, id: &TestId) -> bool {
        let name = self.names[index].as_str();
        let head =
            id.name().and_then(|own| own.strip_suffix(name).or_else(|| own.strip_suffix("()")?.strip_suffix(name)));
        id.file() == self.path && head.is_some_and(|head| head.is_empty() || head.ends_with([':', '#', '.']))
    }
}

/// A class or a method of a Java snippet, as a member of the test class.
pub(crate) fn as_member(code: &str) -> String {
    pattern!(r"^((?:@\w+(?:\([^)]*\))?\s+)*)(?:(?:public|private|protected|static) )*")
        .replace(code, "${1}static ")
        .into_owned()
}

impl Draft<'_> {
    /// With `marked`, the failing tests are strict expected failures.
    pub fn file(&self, marked: bool) -> TestFile {
        let (case, placement) = (self.case, &self.case.placement);
        let (table, style) = (case.dialect.table(), placement.style);
        let names = self.names();
        let hoisted: BTreeSet<usize> =
            self.tests.iter().flat_map(|test| &test.setup).copied().filter(|&step| self.is_hoisted(step)).collect();
        let definitions = hoisted.iter().map(|&step| &case.script.steps[step].code);
        let tests = self
            .tests
            .iter()
            .zip(&names)
            .enumerate()
            .map(|(index, (test, name))| self.test(test, name, marked && index < self.failing()));
        let (members, globals): (Vec<String>, Vec<String>) = match table.typed {
            true => (definitions.map(|code| as_member(code)).chain(tests).collect(), Vec::new()),
            false => (tests.collect(), definitions.map(|code| format!("{code}\n\n\n")).collect()),
        };
        let stem = placement.path.name().split('.').next().unwrap_or_default();
        let class = if placement.host.is_some() {
            pascal(&words(&names[0]))
        } else if table.typed {
            stem.to_owned()
        } else {
            pascal(&words(stem))
        };
        let body =
            format!("{}{}\n", globals.concat(), self.fill(style.suite, &[&class, &members.join("\n\n")]).trim_end());
        let imports = self.imports(&body);
        let gap = if table.braces { "\n" } else { "\n\n" };
        let text = match &placement.host {
            Some(host) => {
                let last_import = pattern!(r#"(?m)^(?:import [^\n({]*|from \S+ import [^\n(\\]*|(?:const|let|var) .*require\(.*\);?|.*\bfrom ['"].*)\r?\n"#).find_iter(host).last();
                let (head, rest) = host.split_at(last_import.map_or(0, |it| it.end()));
                let main = pattern!(r"(?m)^if __name__").find(rest).map_or(rest.len(), |it| it.start());
                let newline = redgreen_core::SourceText::from(host.as_str()).newline();
                let ended = if rest[..main].ends_with('\n') { "" } else { "\n" };
                let added = if main < rest.len() { format!("{body}{gap}") } else { format!("{ended}{gap}{body}") };
                [head, &imports.replace('\n', newline), &rest[..main], &added.replace('\n', newline), &rest[main..]]
                    .concat()
            }
            None => format!(
                "{}{imports}{}{body}",
                case.dialect.preamble(placement),
                if imports.is_empty() { "" } else { gap }
            ),
        };
        let id = |name: &String| {
            TestId::new(&format!("{}::{}", placement.path, if style.suite == "{1}" { name } else { &class }))
        };
        let select = if placement.host.is_some() {
            names.iter().map(id).collect()
        } else {
            vec![TestId::new(placement.path.as_str())]
        };
        TestFile { path: placement.path.clone(), text, select, names }
    }

    fn names(&self) -> Vec<String> {
        let (make, mut names) = (self.case.dialect.table().test_name, Vec::<String>::new());
        for (index, test) in self.tests.iter().enumerate() {
            let phrase = behaviour(self.case, &test.finding, index >= self.failing(), make.is_none());
            // These would read as parts of an id.
            let phrase = phrase.replace(" > ", " ").replace("::", ":").replace(char::is_control, " ");
            let name = |phrase: String| make.map_or(phrase.clone(), |make| make(&words(&phrase)));
            let mut candidates =
                std::iter::once(phrase.clone()).chain((2..).map(|number| format!("{phrase}, case {number}"))).map(name);
            let is_free = |name: &String| {
                !names.contains(name) && self.case.placement.host.as_ref().is_none_or(|host| !host.contains(name))
            };
            names.extend(candidates.find(is_free));
        }
        names
    }

    /// Classes and functions stand outside the test where the language needs or prefers it.
    fn is_hoisted(&self, index: usize) -> bool {
        let (script, table) = (&self.case.script, self.case.dialect.table());
        let is_redefined = |name: &String| script.steps.iter().filter(|step| step.defines.contains(name)).count() > 1;
        let stands_alone = |at: usize| {
            script.steps[at].is_definition
                && !script.steps[at].defines.iter().any(is_redefined)
                && !script.steps[at].uses.iter().any(|it| script.fixtures.contains(it))
        };
        script.steps[index].is_definition
            && (table.typed || !table.braces && script.sources_of(index).into_iter().all(stands_alone))
    }

    fn imports(&self, body: &str) -> String {
        let (dialect, placement) = (self.case.dialect, &self.case.placement);
        let used = dialect.parse_loosely(body).map(|source| free_names(source.root())).unwrap_or_default();
        let is_needed = |import: &Import| used.contains(&import.local) || import.what == Imported::All;
        let mut imports: Vec<Import> = self.case.script.imports.iter().filter(|it| is_needed(it)).cloned().collect();
        let runner = placement.style.imports.iter().flat_map(|line| dialect.imports(line)).filter(|it| is_needed(it));
        let present = placement.host.as_deref().map(|host| dialect.imports(host)).unwrap_or_default();
        let runner: Vec<Import> =
            runner.filter(|it| imports.iter().chain(&present).all(|other| other.local != it.local)).collect();
        imports.extend(runner);
        dialect.import_lines(&imports, placement).iter().map(|line| format!("{line}\n")).collect()
    }

    fn test(&self, test: &Planned, name: &str, marked: bool) -> String {
        let (case, finding) = (self.case, &test.finding);
        let (table, style) = (case.dialect.table(), case.placement.style);
        let blocker = case.blocker(finding.step, &self.observation);
        let mut lines: Vec<String> = Vec::new();
        for &step in test.setup.iter().filter(|&&step| !self.is_hoisted(step)) {
            lines.push(
                match self.observation.steps[step]
                    .error
                    .as_ref()
                    .filter(|_| blocker != Some(step) && case.script.steps[step].defines.is_empty())
                {
                    Some(_) => self.raises(step, table.any_error),
                    None => self.statement(step),
                },
            );
        }
        let step = &case.script.steps[finding.step];
        let checked = match &finding.check {
            Check::Raises(kind) => self.raises(finding.step, kind),
            Check::RaisesOther(kind) => {
                self.fill(style.raises_other, &[&self.statement(finding.step), &words_of(kind)])
            }
            Check::Runs if finding.raises.is_some() => {
                format!(
                    "{} The report gives no result to expect, so this only shows that the error is gone.\n{}",
                    table.comment,
                    self.statement(finding.step)
                )
            }
            Check::Runs => self.statement(finding.step),
            check => {
                lines.extend((!step.code.is_empty()).then(|| self.statement(finding.step)));
                self.assertion(check, &self.value(finding.step))
            }
        };
        let hangs = finding.raises.as_deref() == Some(TestError::TIMEOUT) && !self.awaits(&checked);
        lines.push(if hangs { self.fill(style.ends, &[&checked, &STEP_SECONDS.to_string()]) } else { checked });
        let pins = [(Some(style.in_zone), &case.settings.zone), (style.in_locale, &case.settings.locale)];
        let pins = pins.into_iter().filter_map(|(template, name)| template.zip(name.as_ref()));
        let body =
            pins.fold(lines.join("\n"), |body, (pin, name)| self.fill(pin, &[&body, &case.placement.literal(name)]));
        let body = if marked { self.fill(style.failing_body, &[&body]) } else { body };
        let used = |fixture: &&String| {
            test.setup.iter().chain([&finding.step]).any(|&it| case.script.steps[it].uses.contains(*fixture))
        };
        let fixtures = case.script.fixtures.iter().filter(used).cloned().collect::<Vec<_>>().join(", ");
        let name = if table.test_name.is_some() { name.to_owned() } else { case.placement.literal(name) };
        let template = if self.awaits(&body) { style.async_test } else { style.test };
        let template =
            if marked { template.replacen(style.failing.0, style.failing.1, 1) } else { template.to_owned() };
        let says_it = pattern!(r"(?m)^\s*it[(.]").is_match(&case.placement.model) && template.starts_with("test");
        self.fill(&if says_it { template.replacen("test", "it", 1) } else { template }, &[&name, &body, &fixtures])
    }

    fn awaits(&self, code: &str) -> bool {
        let waits = |node: redgreen_syntax::Node| {
            node.is(Kind::Token)
                && (node.text() == "await" || node.text() == "async" && !node.is_in(Kind::Function))
                && node.enclosing(Kind::Function).is_none()
        };
        code.contains("await")
            && self.case.dialect.parse_loosely(code).is_some_and(|source| source.root().walk().any(waits))
    }

    fn raises(&self, step: usize, kind: &str) -> String {
        let (style, statement) = (self.case.placement.style, self.statement(step));
        self.fill(if self.awaits(&statement) { style.async_raises } else { style.raises }, &[&statement, kind])
    }

    fn value(&self, step: usize) -> String {
        let value = self.case.script.steps[step].value.as_deref().unwrap_or_default();
        if self.observation.steps[step].awaited { format!("await {}", self.operand(value)) } else { value.to_owned() }
    }

    fn statement(&self, index: usize) -> String {
        let (step, placement) = (&self.case.script.steps[index], &self.case.placement);
        let code = if step.code.is_empty() { self.value(index) } else { step.code.clone() };
        let table = self.case.dialect.table();
        let code = match () {
            _ if !step.code.is_empty() => code,
            _ if self.observation.steps[index].shape == crate::observation::Shape::Iterator && !table.braces => {
                self.fill(table.items, &[&code])
            }
            _ if table.typed && !code.ends_with(')') => format!("String.valueOf({code})"),
            _ if code.contains('\n') && self.case.dialect.statement(&code).is_none() => format!("({code})"),
            _ => code,
        };
        let is_block = code.ends_with('}')
            && pattern!(r"^(for|if|while|try|class|function|async function|switch)\b").is_match(&code);
        let guard =
            if table.braces && placement.terminator.is_empty() && code.starts_with(['(', '[', '`']) { ";" } else { "" };
        format!("{guard}{}{}", code.trim_end_matches(';'), if is_block { "" } else { placement.terminator })
    }

    /// In parentheses, unless nothing around it can take a part of it.
    fn operand(&self, code: &str) -> String {
        let binds_tightly = |node: redgreen_syntax::Node| {
            let inner = if node.is(Kind::Paren) { node.first_part().unwrap_or(node) } else { node };
            let is_bare_tuple = node.is(Kind::Tuple) || node.is(Kind::Comprehension);
            let is_negative = inner.is(Kind::Unary) && inner.op() == "-";
            is_negative
                || !is_bare_tuple
                    && !matches!(
                        inner.kind(),
                        Kind::Binary
                            | Kind::Ternary
                            | Kind::Unary
                            | Kind::Function
                            | Kind::Assign
                            | Kind::Await
                            | Kind::Cast
                            | Kind::Other
                    )
        };
        let stands = self.case.dialect.expression(code).is_some_and(|source| sole(&source).is_some_and(binds_tightly))
            && (!code.contains('\n')
                || self.case.dialect.statement(code).is_some_and(|it| it.root().parts().count() == 1)
                || code.starts_with('{'));
        if stands { code.to_owned() } else { format!("({code})") }
    }

    fn assertion(&self, check: &Check, value: &str) -> String {
        let (table, style) = (self.case.dialect.table(), self.case.placement.style);
        // An operator needs its operands whole; a call does not.
        let is_infix = style.equal.starts_with("assert ");
        let part = |code: &str| if is_infix { self.operand(code) } else { code.to_owned() };
        match check {
            Check::Contains(code) => self.fill(style.contains, &[&self.operand(value), &part(code)]),
            Check::Present => self.fill(style.holds, &[&self.fill(table.present, &[&self.operand(value)])]),
            Check::Lacks(code) => self.fill(style.lacks, &[&self.operand(value), &part(code)]),
            Check::Equals(View::Itself, code)
                if code == table.keywords[0] && (table.typed || is_infix && value.contains(" == ")) =>
            {
                self.fill(style.holds, &[value])
            }
            Check::Equals(View::Itself, code) if code == "false" && table.typed => format!("assertFalse({value});"),
            Check::Equals(View::Itself, code) if code == "null" && table.typed => format!("assertNull({value});"),
            Check::Equals(view, code) => {
                let (template, viewed) = match view {
                    View::Itself | View::Data if table.keywords.contains(&code.as_str()) => (style.is, "{0}"),
                    View::Itself | View::Data
                        if code.starts_with(['"', '\'', '-']) || code.starts_with(char::is_numeric) =>
                    {
                        (style.equal, "{0}")
                    }
                    View::Itself => (style.deep_equal, "{0}"),
                    View::Data => (style.same_data, "{0}"),
                    View::Repr => (style.equal, table.repr),
                    View::Text => (style.equal, table.text),
                    View::Items => (style.deep_equal, table.items),
                    View::Lines => (style.deep_equal, table.lines.unwrap_or(table.text)),
                };
                self.fill(template, &[&part(&self.fill(viewed, &[value])), &part(code)])
            }
            _ => self.fill(style.holds, &[&if value.contains('\n') { part(value) } else { value.to_owned() }]),
        }
    }

    /// Fills a template in one pass, so that what is filled in is never read as a template.
    fn fill(&self, template: &str, parts: &[&str]) -> String {
        let placement = &self.case.placement;
        let line = |line: &str| {
            let code = line.trim_start_matches('\t');
            let code = code.strip_suffix(';').map_or(code.to_owned(), |code| format!("{code}{}", placement.terminator));
            let code = code.replace('\'', &placement.quote.to_string());
            let part = |found: &regex::Captures| {
                found[1].parse().ok().and_then(|at: usize| parts.get(at)).copied().unwrap_or_default().to_owned()
            };
            let filled = pattern!(r"\{(\d)\}").replace_all(&code, part);
            match line.len() - line.trim_start_matches('\t').len() {
                0 => filled.into_owned(),
                depth => indented(self.case.dialect, &filled, &placement.indent.repeat(depth)),
            }
        };
        template.split('\n').map(line).collect::<Vec<_>>().join("\n")
    }
}

/// An error's name comes from the run, and goes between quotes.
fn words_of(kind: &str) -> String {
    kind.chars().filter(|c| c.is_alphanumeric() || *c == '_').collect()
}
