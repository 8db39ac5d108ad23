//! How each language writes imports and tests. What a language is, as opposed to how reports and tests use it, stands
//! in the table of `redgreen_syntax`.

mod java;
mod javascript;
mod python;

use redgreen_core::RelPath;
use redgreen_syntax::{Ecosystem, Kind, Language, Node, Role, Rules, Source};

pub(crate) use self::java::as_member;
use crate::placement::Placement;
use crate::project::{File, Project, Tree};
use crate::script::{Import, Script, imports_in, shift, sole};
use crate::setting::Settings;
use crate::styles::Style;

pub(crate) static ALL: [&dyn Dialect; 3] = [&python::Python, &javascript::JavaScript, &java::Java];

/// What only the reading of reports and the writing of tests need to know of a language.
pub(crate) struct Table {
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    /// Picks the grammar for snippets.
    pub snippet_extension: &'static str,
    /// Those of its files that can be run, but not imported.
    pub script_extensions: &'static [&'static str],
    pub fences: &'static [&'static str],
    /// Text that a report in another language would hardly hold.
    pub signs: &'static [&'static str],
    /// What starts the declaration of a variable.
    pub declare: &'static str,
    pub indent: &'static str,
    /// A second word for no value, beside null.
    pub undefined: Option<&'static str>,
    pub printers: &'static [&'static str],
    /// The names that need no import, separated by spaces.
    pub builtins: &'static str,
    /// Text that marks a statement as starting another program.
    pub commands: &'static [&'static str],
    /// The errors that a mistake in the snippet itself gives.
    pub snippet_errors: &'static [&'static str],
    pub any_error: &'static str,
    /// What code is said to do with an error.
    pub raise_verb: &'static str,
    /// An object prints as a literal does, whatever its class.
    pub objects_print_as_literals: bool,
    /// A test runs an iterator to its end, where a statement gives one.
    pub drains_iterators: bool,
    /// An assertion of equality takes the expected value first.
    pub asserts_expected_first: bool,
    /// Runners may take any file in a folder of tests, whatever its name.
    pub finds_tests_by_folder: bool,
    /// What stands before and after the subject in a test file's name, in a project that has none yet.
    pub file_name: (&'static str, &'static str),
    pub file_words: fn(&[String]) -> String,
    /// Makes the name of a test from its words; `None` where a test's name is a string.
    pub test_name: Option<fn(&[String]) -> String>,
    /// The templates that give a value as a prompt shows it, as a string, as a list, and as a list of lines.
    pub repr: &'static str,
    pub text: &'static str,
    pub items: &'static str,
    pub lines: Option<&'static str>,
    /// The condition that a value is something.
    pub present: &'static str,
}

/// What a scratch test is to run.
pub(crate) struct Scratch<'a> {
    pub script: &'a Script,
    pub placement: &'a Placement,
    pub settings: &'a Settings,
    /// For each step, the claims to compare its result with, each with its value as code; `None` leaves it out.
    pub values: Vec<Option<Vec<(usize, &'a str)>>>,
}

pub(crate) const SCRATCH_NAME: &str = "redgreen_observe";

/// One language, as reports quote it and as tests are written in it.
pub(crate) trait Dialect: Sync {
    fn table(&self) -> &'static Table;

    fn language(&self) -> &'static Language {
        self.table().ecosystem.language()
    }

    fn rules(&self) -> &'static Rules {
        self.language().rules
    }

    /// The words for false and true.
    fn booleans(&self) -> [&'static str; 2] {
        self.language().idioms.booleans
    }

    fn boolean(&self, value: bool) -> &'static str {
        self.booleans()[usize::from(value)]
    }

    /// The words for truth values and for no value.
    fn keywords(&self) -> Vec<&'static str> {
        let mut keywords = self.booleans().to_vec();
        keywords.push(self.language().idioms.null);
        keywords.extend(self.table().undefined);
        keywords
    }

    fn starts_program(&self, code: &str) -> bool {
        self.table().commands.iter().any(|command| code.contains(command))
    }

    /// Every import in a piece of code.
    fn imports(&self, code: &str) -> Vec<Import> {
        self.parse_loosely(code).as_ref().map(imports_in).unwrap_or_default()
    }

    /// The imports of a statement, and what is left of it.
    fn split_imports(&self, statement: &str) -> (Vec<Import>, Option<String>) {
        let is_import = statement.starts_with("import ") || statement.starts_with("from ");
        if is_import { (self.imports(statement), None) } else { (Vec::new(), Some(statement.to_owned())) }
    }

    fn import_lines(&self, imports: &[Import], placement: &Placement) -> Vec<String>;

    /// An import of the report, as the new test has to write it.
    fn localise(&self, import: &Import, project: &Project, placement: &Placement) -> Import;

    /// The import that a bare name needs. `report` shows how the name is used.
    fn resolve(&self, name: &str, report: &str, project: &Project, placement: &Placement) -> Option<Import>;

    fn style(&self, project: &Project, example: &str) -> &'static Style;

    /// The folder for a new test of these names.
    fn folder(&self, project: &Project, example: Option<&File>, names: &[&str]) -> RelPath;

    /// The text that is added to the test file in order to observe the script.
    fn scratch(&self, scratch: &Scratch) -> String;

    /// What stands above the imports of a new test file.
    fn preamble(&self, _placement: &Placement) -> String {
        String::new()
    }

    /// Turns the way that a value prints into code, where that is only a matter of spelling.
    fn as_code(&self, text: &str) -> String {
        text.to_owned()
    }

    /// Whether a file is in this language, and holds code that a test can import.
    fn owns(&self, path: &RelPath) -> bool {
        let is_script = path.extension().is_some_and(|it| self.table().script_extensions.contains(&it));
        Ecosystem::of(path) == Some(self.table().ecosystem) && !is_script && !path.name().contains(".d.")
    }

    fn is_builtin(&self, name: &str) -> bool {
        self.table().builtins.split(' ').any(|builtin| builtin == name)
    }

    fn parse_loosely(&self, code: &str) -> Option<Source> {
        Source::parse(RelPath::new(&format!("report.{}", self.table().snippet_extension)).ok()?, code.into())
    }

    fn parse(&self, code: &str) -> Option<Source> {
        self.parse_loosely(code).filter(|source| source.syntax_error().is_none())
    }

    fn statement(&self, code: &str) -> Option<Source> {
        self.parse(code).or_else(|| self.parse(&format!("{code};")))
    }

    /// `code` in parentheses, if it is exactly one expression, which no text around it can change.
    fn expression(&self, code: &str) -> Option<Source> {
        let source = self.parse(&format!("({code}){}", self.rules().terminator.text()))?;
        let is_whole = sole(&source).is_some_and(|node| node.range() == (0..code.len() + 2));
        let ends_in_comment = source.root().walk().any(|node| node.is(Kind::Comment) && node.end() > code.len());
        if is_whole && !ends_in_comment && !code.trim().is_empty() { Some(source) } else { None }
    }

    /// The arguments, if the node is a call that prints them.
    fn printed<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        if !node.is(Kind::Call) || !self.table().printers.contains(&node.child(Role::Callee)?.text()) {
            return None;
        }
        Some(node.arguments())
    }

    /// `code` with `margin` before each line, except inside strings.
    fn indented(&self, code: &str, margin: &str) -> String {
        let add = |line: &str| if line.trim().is_empty() { line.to_owned() } else { format!("{margin}{line}") };
        match self.parse_loosely(code).filter(|source| source.root().range() == (0..code.len())) {
            Some(source) => format!("{margin}{}", shift(source.root(), add)),
            None => code.split_inclusive('\n').map(add).collect(),
        }
    }
}

/// The language that the report is in, among those of the project.
pub(crate) fn of_report(report: &str, tree: &dyn Tree) -> Option<&'static dyn Dialect> {
    const SIGNS_PER_FENCE: usize = 3;

    let mut candidates = Vec::new();
    for dialect in ALL {
        let table = dialect.table();
        let is_fenced = table.fences.iter().any(|fence| report.contains(&format!("```{fence}\n")));
        let signs = table.signs.iter().filter(|sign| report.contains(**sign)).count();
        let files = tree.files().iter().filter(|file| dialect.owns(file)).count();
        if files > 0 {
            candidates.push((usize::from(is_fenced) * SIGNS_PER_FENCE + signs, files, dialect));
        }
    }
    candidates.into_iter().max_by_key(|&(signs, files, _)| (signs, files)).map(|(.., dialect)| dialect)
}

/// The import that the project's tests use most for a name, with the file that has it.
fn imported_by_tests<'a>(name: &str, project: &'a Project) -> Option<(&'a Import, &'a File)> {
    let mut all = Vec::new();
    for file in project.tests.iter().filter(|file| file.mentions(name)) {
        if let Some(import) = file.imports().iter().find(|import| import.local == name) {
            all.push((import, file));
        }
    }
    all.iter().rev().max_by_key(|(import, _)| all.iter().filter(|(other, _)| other == import).count()).copied()
}

/// The module of a standard name, in a table of lines that each list a module and its names.
fn standard(table: &'static [&'static str], name: &str) -> Option<&'static str> {
    table.iter().find(|row| row.split(' ').skip(1).any(|known| known == name))?.split(' ').next()
}
