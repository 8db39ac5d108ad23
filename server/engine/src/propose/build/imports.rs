//! Reads and writes import statements.
//!
//! They are read by pattern, not by syntax tree, since `require` and a file that does not parse count too.

use std::ops::Range;
use std::sync::LazyLock;

use redgreen_core::{Edit, RelPath, SourceText};
use redgreen_syntax::{Ecosystem, Kind, Language, Source};
use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Python,
    Node,
    Java,
}

pub(crate) struct Import {
    pub whole: Range<usize>,
    pub module: String,
    pub module_at: Range<usize>,
    /// The names that it takes or binds.
    pub names: Vec<String>,
    is_top_level: bool,
}

static STATEMENTS: LazyLock<Vec<(Family, Regex)>> = LazyLock::new(|| {
    [
        (Family::Python, r"(?mR)^[ \t]*from +(?<module>[\w.]+) +import +(?<names>\([^)]*\)|[^\r\n#]*)"),
        (Family::Python, r"(?mR)^[ \t]*import +(?<module>[\w.]+)(?: +as +(?<names>\w+))?"),
        (Family::Node, r#"(?mR)^(?:import|export)\s(?:(?<names>[^'";]*?)\sfrom\s)?['"](?<module>[^'"\n]+)['"];?"#),
        (Family::Node, r#"(?:(?:const|let|var)\s(?<names>[^=;]+?)\s*=\s*)?require\(['"](?<module>[^'"\n]+)['"]\);?"#),
        (Family::Java, r"(?mR)^import +(?:static +)?(?<module>[\w.]+)\.(?<names>\w+|\*);"),
    ]
    .map(|(family, pattern)| (family, Regex::new(pattern).expect("the pattern is valid")))
    .into()
});

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).filter(|word| !word.is_empty())
}

impl Family {
    pub fn of(file: &RelPath) -> Option<Family> {
        Some(match Language::of(file)?.rules.ecosystem {
            Ecosystem::Python => Family::Python,
            Ecosystem::Node => Family::Node,
            Ecosystem::Java => Family::Java,
        })
    }

    pub fn extension(self) -> &'static str {
        match self {
            Family::Python => "py",
            Family::Node => "js",
            Family::Java => "java",
        }
    }

    /// In the order in which they stand.
    pub fn imports(self, text: &str) -> Vec<Import> {
        let patterns = STATEMENTS.iter().filter(|(family, _)| *family == self);
        let import = |found: regex::Captures| {
            let (whole, module) = (found.get(0)?, found.name("module")?);
            let bound = found.name("names").or((self == Family::Python).then_some(module)).map_or("", |it| it.as_str());
            Some(Import {
                whole: whole.range(),
                module: module.as_str().to_owned(),
                module_at: module.range(),
                names: identifiers(bound).filter(|word| !["as", "type"].contains(word)).map(str::to_owned).collect(),
                is_top_level: !whole.as_str().starts_with([' ', '\t'])
                    && (whole.start() == 0 || text[..whole.start()].ends_with(['\n', '\r'])),
            })
        };
        let mut all: Vec<Import> =
            patterns.flat_map(|(_, pattern)| pattern.captures_iter(text)).filter_map(import).collect();
        all.sort_by_key(|import| import.whole.start);
        all
    }

    /// How `from` names the module in `file`. `files` are the project's.
    pub fn module(self, file: &Source, from: &Source, files: &[RelPath]) -> Option<String> {
        let (path, stem) = (file.path(), file.path().as_str().rsplit_once('.')?.0);
        match self {
            Family::Java => {
                let line = file.text().as_str().lines().find_map(|line| line.trim().strip_prefix("package "))?;
                Some(line.split(';').next()?.trim().to_owned())
            }
            Family::Python => {
                let is_package =
                    |dir: &RelPath| dir.join("__init__.py").is_ok_and(|init| files.binary_search(&init).is_ok());
                let mut top = path.parent();
                while !top.is_root() && (is_package(&top) || (top.name() != "src" && !from.path().is_within(&top))) {
                    top = top.parent();
                }
                let name = RelPath::new(stem.trim_end_matches("/__init__")).ok()?;
                Some(name.strip(&top)?.replace('/', "."))
            }
            Family::Node => {
                let (dir, text) = (from.path().parent(), from.text().as_str());
                let shared = dir.parts().zip(path.parts()).take_while(|(a, b)| a == b).count();
                let up = "../".repeat(dir.parts().count() - shared);
                let down = stem.split('/').skip(shared).collect::<Vec<_>>().join("/");
                let sibling = self.imports(text).into_iter().find(|import| import.module.starts_with('.'));
                let ending = match sibling.as_ref().map(|import| import.module.rsplit_once('.').map(|(_, end)| end)) {
                    Some(Some(end)) if ["js", "mjs", "cjs", "ts"].contains(&end) => format!(".{end}"),
                    None if is_esm(text) && !path.extension()?.contains("ts") => format!(".{}", path.extension()?),
                    _ => String::new(),
                };
                Some(format!("{}{down}{ending}", if up.is_empty() { "./" } else { &up }))
            }
        }
    }

    /// One of the project's modules, written for the place of `import`: with leading dots if Python has them there.
    pub fn restyled(self, module: String, import: &Import, from: &Source, files: &[RelPath]) -> String {
        let is_relative = self == Family::Python && import.module.starts_with('.');
        let Some(own) = is_relative.then(|| self.module(from, from, files)).flatten() else { return module };
        let mut package: Vec<&str> = own.split('.').collect();
        package.truncate(package.len() - usize::from(from.path().name() != "__init__.py"));
        let shared = package.iter().zip(module.split('.')).take_while(|(a, b)| *a == b).count();
        let rest = module.split('.').skip(shared).collect::<Vec<_>>().join(".");
        // A folder without `__init__.py` has no name of its own.
        let beside = from.path().parent().join(&format!("{}.py", module.replace('.', "/")));
        let is_beside = package.is_empty() && beside.is_ok_and(|file| files.binary_search(&file).is_ok());
        if shared == 0 && !is_beside { module } else { ".".repeat(package.len() - shared + 1) + &rest }
    }

    /// The statement that takes `name` from `module` or, without a name, the module as a whole.
    pub fn statement(self, module: &str, name: Option<&str>, text: &str) -> String {
        let quote = if text.matches('\'').count() > text.matches('"').count() { '\'' } else { '"' };
        let end = if text.contains(';') { ";" } else { "" };
        let bound = name.map_or(module.trim_start_matches("node:").to_owned(), |name| format!("{{ {name} }}"));
        match (self, name) {
            (Family::Python, Some(name)) => format!("from {module} import {name}"),
            (Family::Python, None) => format!("import {module}"),
            (Family::Java, _) => format!("import {module}.{};", name.unwrap_or("*")),
            (Family::Node, _) if is_esm(text) => format!("import {bound} from {quote}{module}{quote}{end}"),
            (Family::Node, _) => format!("const {bound} = require({quote}{module}{quote}){end}"),
        }
    }

    /// Puts a statement after the file's first block of imports, or else before its first code.
    pub fn add(self, source: &Source, statement: &str) -> Edit {
        let (text, newline): (&SourceText, _) = (source.text(), source.text().newline());
        let imports: Vec<Import> = self.imports(text.as_str()).into_iter().filter(|it| it.is_top_level).collect();
        let is_header = |node: &redgreen_syntax::Node| {
            node.is_docstring()
                || node.text().starts_with("#!")
                || node.text().starts_with("package ")
                || imports.iter().any(|import| import.whole.start == node.start())
        };
        let header = source.root().children().filter(|node| !node.is(Kind::Comment)).take_while(is_header).last();
        let Some(last) = header else {
            let code = source.root().first_part().map_or(1, |node| node.line());
            // A comment right above the first definition belongs to it.
            let above =
                (1..code).rev().find(|&line| text.line(line).trim().is_empty() || text.line(line).starts_with("#!"));
            let at = text.line_range(above.map_or(1, |line| line + 1)).start;
            return Edit::new(
                at..at,
                statement.to_owned() + &newline.repeat(if self == Family::Python { 3 } else { 2 }),
            );
        };
        let at = text.line_range(*last.lines().end()).end;
        Edit::new(at..at, format!("{}{statement}{newline}", if imports.is_empty() { newline } else { "" }))
    }
}

fn is_esm(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("import ") || line.starts_with("export "))
}

/// The candidates that a slip of the keyboard leads from, the nearest first, and among equals the earliest.
pub(crate) fn near<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let most = typed.len().saturating_sub(1).min(5) / 2;
    let mut found: Vec<(usize, &str)> = Vec::new();
    for name in candidates.into_iter().filter(|name| *name != typed && name.len().abs_diff(typed.len()) <= most) {
        let distance = strsim::osa_distance(&typed.to_lowercase(), &name.to_lowercase());
        found.extend((distance <= most && !found.contains(&(distance, name))).then_some((distance, name)));
    }
    found.sort_by_key(|(distance, _)| *distance);
    found.into_iter().take(2).map(|(_, name)| name.to_owned()).collect()
}
