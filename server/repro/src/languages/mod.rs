//! What differs between languages: a table, and the code that reads and writes imports.

mod java;
mod javascript;
mod python;

use redgreen_core::RelPath;
use redgreen_syntax::{Kind, Node, Role, Source};

use crate::Tree;
use crate::project::{File, Placement, Project};
use crate::script::{Import, Script, sole};
use crate::setting::Settings;
use crate::styles::Style;

pub(crate) static ALL: [&dyn Dialect; 3] = [&python::Python, &javascript::JavaScript, &java::Java];

pub(crate) struct Table {
    pub name: &'static str,
    /// The first one picks the grammar for snippets.
    pub extensions: &'static [&'static str],
    pub fences: &'static [&'static str],
    /// Text that a report in another language would hardly hold.
    pub signs: &'static [&'static str],
    pub braces: bool,
    pub typed: bool,
    pub comment: &'static str,
    pub terminator: &'static str,
    /// What starts the declaration of a variable.
    pub declare: &'static str,
    pub indent: &'static str,
    pub keywords: &'static [&'static str],
    pub printers: &'static [&'static str],
    /// The names that need no import, separated by spaces.
    pub builtins: &'static str,
    /// Text that marks a statement as starting another program.
    pub commands: &'static [&'static str],
    /// The errors that a mistake in the snippet itself gives.
    pub slips: &'static [&'static str],
    pub any_error: &'static str,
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

pub(crate) trait Dialect: Sync {
    fn table(&self) -> &'static Table;

    /// Every import in a file or a statement.
    fn imports(&self, text: &str) -> Vec<Import>;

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

    fn style(&self, project: &Project, model: &str) -> &'static Style;

    /// The folder for a new test of these names.
    fn folder(&self, project: &Project, model: Option<&File>, names: &[&str]) -> RelPath;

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

    fn owns(&self, path: &RelPath) -> bool {
        path.extension().is_some_and(|it| self.table().extensions.contains(&it)) && !path.name().contains(".d.")
    }

    fn is_builtin(&self, name: &str) -> bool {
        self.table().builtins.split(' ').any(|builtin| builtin == name)
    }

    fn parse_loosely(&self, code: &str) -> Option<Source> {
        Source::parse(RelPath::new(&format!("report.{}", self.table().extensions[0])).ok()?, code.into())
    }

    fn parse(&self, code: &str) -> Option<Source> {
        self.parse_loosely(code).filter(|source| source.syntax_error().is_none())
    }

    fn statement(&self, code: &str) -> Option<Source> {
        self.parse(code).or_else(|| self.parse(&format!("{code};")))
    }

    /// `code` in parentheses, if it is exactly one expression, which no text around it can change.
    fn expression(&self, code: &str) -> Option<Source> {
        let source = self.parse(&format!("({code}){}", self.table().terminator))?;
        let is_whole = sole(&source).is_some_and(|node| node.range() == (0..code.len() + 2));
        let ends_in_comment = source.root().walk().any(|node| node.is(Kind::Comment) && node.end() > code.len());
        (is_whole && !ends_in_comment && !code.trim().is_empty()).then_some(source)
    }

    /// The arguments, if the node is a call that prints them.
    fn printed<'a>(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        let callee = node.child(Role::Callee).filter(|_| node.is(Kind::Call))?;
        self.table().printers.contains(&callee.text()).then(|| node.arguments())
    }
}

/// The language that the report is in, among those of the project.
pub(crate) fn of_report(report: &str, tree: &dyn Tree) -> Option<&'static dyn Dialect> {
    let votes = |dialect: &&dyn Dialect| {
        let table = dialect.table();
        let fenced = table.fences.iter().any(|fence| report.contains(&format!("```{fence}\n")));
        let signs = table.signs.iter().filter(|sign| report.contains(**sign)).count();
        (usize::from(fenced) * 3 + signs, tree.files().iter().filter(|file| dialect.owns(file)).count())
    };
    ALL.iter().copied().filter(|dialect| votes(dialect).1 > 0).max_by_key(votes)
}

/// The import that the project's tests use most for a name, with the file that has it.
fn imported_by_tests<'a>(dialect: &dyn Dialect, name: &str, project: &'a Project) -> Option<(Import, &'a File)> {
    let files = project.tests.iter().filter(|file| file.mentions(name));
    let all: Vec<(Import, &File)> = files
        .filter_map(|file| Some((dialect.imports(&file.text).into_iter().find(|it| it.local == name)?, file)))
        .collect();
    all.iter().rev().max_by_key(|(import, _)| all.iter().filter(|(other, _)| other == import).count()).cloned()
}

/// The module of a standard name, in a table of lines that each list a module and its names.
fn standard(table: &'static [&'static str], name: &str) -> Option<&'static str> {
    table.iter().find(|row| row.split(' ').skip(1).any(|known| known == name))?.split(' ').next()
}

pub(crate) fn snake(words: &[String]) -> String {
    words.join("_")
}

pub(crate) fn pascal(words: &[String]) -> String {
    let capital = |word: &String| {
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
    };
    words.iter().map(capital).collect()
}

pub(crate) fn camel(words: &[String]) -> String {
    words.split_first().map(|(first, rest)| format!("{first}{}", pascal(rest))).unwrap_or_default()
}

/// The words of a name or a phrase, in lower case. Anything but ASCII letters and digits is left out.
pub(crate) fn words(text: &str) -> Vec<String> {
    let parted = pattern!(r"([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])").replace_all(text, "$1$3 $2$4");
    parted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
