//! A project's files in one language, and the place and habits that a new test takes from them.

use redgreen_core::RelPath;

use crate::languages::Dialect;
use crate::styles::Style;

/// The files of a workspace.
pub trait Tree {
    fn files(&self) -> &[RelPath];
    fn text(&self, path: &RelPath) -> Option<String>;
}

pub(crate) struct File {
    pub path: RelPath,
    pub text: String,
}

impl File {
    pub fn stem(&self) -> &str {
        self.path.name().split('.').next().unwrap_or_default()
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.count(name) > 0
    }

    pub fn count(&self, name: &str) -> usize {
        redgreen_core::words::occurrences(name, &self.text)
    }
}

pub(crate) struct Project<'a> {
    pub tree: &'a dyn Tree,
    pub sources: Vec<File>,
    pub tests: Vec<File>,
}

/// Larger files are generated.
const MAX_FILE_BYTES: usize = 600_000;

impl<'a> Project<'a> {
    pub fn new(tree: &'a dyn Tree, dialect: &dyn Dialect) -> Project<'a> {
        let aside =
            pattern!(r"^(docs?|examples?|bench\w*|dist|build|vendor|node_modules|fixtures?|__fixtures__|\..*)$");
        let is_own = |path: &&RelPath| {
            let folder = path.parent();
            // Below `java`, folders are packages, and may have any name.
            dialect.owns(path) && !folder.parts().take_while(|part| *part != "java").any(|part| aside.is_match(part))
        };
        let read = |path: &RelPath| Some(File { path: path.clone(), text: tree.text(path)? });
        let files =
            tree.files().iter().filter(is_own).filter_map(read).filter(|file| file.text.len() <= MAX_FILE_BYTES);
        let (mut tests, sources): (Vec<File>, Vec<File>) = files.partition(|file| is_test_file(&file.path));
        tests.retain(|file| {
            pattern!(r"(?m)^\s*((async )?def test|(await )?(test|it|describe)[.(]|@(Parameterized)?Test)")
                .is_match(&file.text)
        });
        Project { tree, sources, tests }
    }

    pub fn has(&self, path: &str) -> bool {
        RelPath::new(path).is_ok_and(|path| self.tree.files().binary_search(&path).is_ok())
    }

    /// The test file that has most to do with these names.
    pub fn neighbour(&self, names: &[&str]) -> Option<&File> {
        let rarity = |name: &str| 1.0 / self.tests.iter().filter(|file| file.mentions(name)).count().max(1) as f64;
        let weights: Vec<(&str, f64)> = names.iter().map(|name| (*name, rarity(name))).collect();
        let score = |file: &File| {
            let named_after = |name: &str| file.stem().to_lowercase().contains(&name.to_lowercase());
            let each = weights.iter().filter(|(name, _)| file.mentions(name));
            let relevance: f64 = each.map(|(name, weight)| weight + f64::from(u8::from(named_after(name)))).sum();
            relevance + f64::from(u8::from(name_pattern(&file.path).is_some())) * 2.0
                - file.path.parts().count() as f64 * 0.01
        };
        self.tests.iter().map(|file| (score(file), file)).rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, file)| file)
    }

    /// The folder that the repository's guidance names for regression tests, or else for tests, and who says so.
    pub fn guided_folder(&self) -> Option<(RelPath, RelPath)> {
        let is_guide = |path: &&RelPath| {
            pattern!(r"(?i)^(\.github/|docs/)?(contributing|agents|claude)(\.\w+)?$").is_match(path.as_str())
        };
        let mut found: Vec<(bool, RelPath, RelPath)> = Vec::new();
        for guide in self.tree.files().iter().filter(is_guide) {
            let text = self.tree.text(guide).unwrap_or_default().replace('\n', " ");
            for sentence in pattern!(r"[.!?] |  | [-*] ").split(&text) {
                let directs =
                    pattern!(r"(?i)\btests?\b.*\b(go|goes|belongs?|lives?)\b|\b(put|add|place|write)\b.*\btests?\b");
                let paths =
                    pattern!(r"\b(?:in|into|under|to) (?:the )?`*([\w.-]*(?:test|spec)[\w./-]*|[\w./-]+/[\w./-]*)")
                        .captures_iter(sentence);
                let folders = paths.filter_map(|it| RelPath::new(it[1].trim_end_matches('.')).ok());
                let for_bugs = pattern!(r"(?i)regression|\bbugs?\b|\bissues?\b").is_match(sentence);
                let exists =
                    |folder: &RelPath| self.tree.files().iter().any(|file| file != folder && file.is_within(folder));
                let usable = |it: &RelPath| {
                    directs.is_match(sentence)
                        && is_test_file(&it.join("a").unwrap_or_default())
                        && it.extension().is_none()
                        && (for_bugs || exists(it))
                };
                found.extend(folders.filter(usable).map(|folder| (!for_bugs, folder, guide.clone())));
            }
        }
        found.into_iter().min_by_key(|(general, ..)| *general).map(|(_, folder, guide)| (folder, guide))
    }
}

pub(crate) fn is_test_file(path: &RelPath) -> bool {
    let in_folder = pattern!(r"(^|/)(tests?|__tests__|specs?|testing)/").is_match(path.as_str());
    in_folder || name_pattern(path).is_some() || pattern!(r"^(tests?|conftest)\.").is_match(path.name())
}

/// What stands before and after the subject in the name of a test file.
fn name_pattern(path: &RelPath) -> Option<(&str, &str)> {
    let found = pattern!(r"^(?:(test[_-]|Test)[^.]+(\.\w+)|.+?((?:[._-](?:test|spec)s?|Tests?)\.\w+))$")
        .captures(path.name())?;
    Some((found.get(1).map_or("", |it| it.as_str()), found.get(2).or(found.get(3))?.as_str()))
}

/// Where a new test goes, and how the tests around it are written.
#[derive(Clone)]
pub(crate) struct Placement {
    pub path: RelPath,
    /// The text of the file, where the test is added to one that exists.
    pub host: Option<String>,
    pub style: &'static Style,
    /// The text of the nearest test file; empty if there is none.
    pub model: String,
    pub indent: String,
    pub quote: char,
    pub terminator: &'static str,
}

impl Placement {
    pub fn new(
        dialect: &dyn Dialect,
        project: &Project,
        model: Option<&File>,
        folder: RelPath,
        subject: &[String],
        hosted: bool,
    ) -> Placement {
        let table = dialect.table();
        let text = model.map_or("", |file| &file.text);
        let own_suffix = model.and_then(|file| file.path.name().find('.').map(|at| &file.path.name()[at..]));
        let in_folder = model.is_some_and(|file| file.path.parts().count() > 1 && table.braces);
        let pattern =
            model.and_then(|file| name_pattern(&file.path)).or(own_suffix.filter(|_| in_folder).map(|it| ("", it)));
        // A runner that is given one file by name would never look at a new one.
        let host = model.filter(|_| (hosted || pattern.is_none()) && !table.typed);
        let (prefix, suffix) = pattern.unwrap_or(table.file_name);
        let name = |extra: &[String]| format!("{prefix}{}{suffix}", (table.file_words)(&[subject, extra].concat()));
        let extras = [vec![], vec!["regression".to_owned()]].into_iter();
        let mut names =
            extras.chain((2..).map(|number| vec!["regression".to_owned(), number.to_string()])).map(|it| name(&it));
        let free = names.find(|name| !project.tree.files().iter().any(|file| file.name().eq_ignore_ascii_case(name)));
        let path = host.map(|file| file.path.clone()).or_else(|| folder.join(&free?).ok()).unwrap_or_default();
        let indent =
            pattern!(r"(?m)[{:]\r?\n+([ \t]+)\S").captures(text).map_or(table.indent.to_owned(), |it| it[1].to_owned());
        let single = !table.typed && text.matches('\'').count() > text.matches('"').count();
        let ends = |end: &str| text.lines().filter(|line| line.trim_end().ends_with(end)).count();
        let terminator = if !table.typed && ends(")") > ends(");") { "" } else { table.terminator };
        let (style, host) = (dialect.style(project, text), host.map(|file| file.text.clone()));
        Placement {
            path,
            host,
            style,
            model: text.to_owned(),
            indent,
            quote: if single { '\'' } else { '"' },
            terminator,
        }
    }

    /// `text` as a string literal that all three languages read alike.
    pub fn literal(&self, text: &str) -> String {
        let escape = |c: char| match c {
            '\n' => "\\n".to_owned(),
            '\r' => "\\r".to_owned(),
            '\t' => "\\t".to_owned(),
            _ if c == '\\' || c == self.quote => format!("\\{c}"),
            _ if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                format!("\\u{:04x}", c as u32)
            }
            _ => c.to_string(),
        };
        format!("{0}{1}{0}", self.quote, text.chars().map(escape).collect::<String>())
    }
}
