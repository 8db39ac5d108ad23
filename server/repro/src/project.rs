//! A project's files in one language, and what they tell of where its tests go.

use std::cell::OnceCell;

use lazy_regex::regex;
use redgreen_core::RelPath;
use redgreen_syntax::Source;

use crate::script::{Import, imports_in};

/// Larger files are generated.
const MAX_FILE_BYTES: usize = 600_000;

/// The files of a workspace.
pub trait Tree {
    fn files(&self) -> &[RelPath];
    fn text(&self, path: &RelPath) -> Option<String>;
}

pub(crate) struct File {
    pub path: RelPath,
    pub text: String,
    imports: OnceCell<Vec<Import>>,
}

impl File {
    pub fn stem(&self) -> &str {
        self.path.name().split('.').next().unwrap_or_default()
    }

    pub fn mentions(&self, name: &str) -> bool {
        redgreen_core::words::occurrences(name, &self.text) > 0
    }

    pub fn parse(&self) -> Option<Source> {
        Source::parse(self.path.clone(), self.text.as_str().into())
    }

    pub fn imports(&self) -> &[Import] {
        self.imports.get_or_init(|| self.parse().as_ref().map(imports_in).unwrap_or_default())
    }
}

pub(crate) struct Project<'a> {
    pub tree: &'a dyn Tree,
    pub sources: Vec<File>,
    pub tests: Vec<File>,
}

/// A folder for tests that a guide for contributors names.
pub(crate) struct GuidedFolder {
    pub folder: RelPath,
    pub guide: RelPath,
}

impl<'a> Project<'a> {
    /// Reads the files that `is_in_language` accepts.
    pub fn new(tree: &'a dyn Tree, is_in_language: impl Fn(&RelPath) -> bool) -> Project<'a> {
        let declares_test =
            regex!(r"(?m)^\s*((async )?def test|(await )?(test|it|describe)[.(]|@(Parameterized)?Test)");
        let mut project = Project { tree, sources: Vec::new(), tests: Vec::new() };
        for path in tree.files() {
            if !is_in_language(path) || is_outside_product(path) {
                continue;
            }
            let Some(text) = tree.text(path).filter(|text| text.len() <= MAX_FILE_BYTES) else { continue };
            let file = File { path: path.clone(), text, imports: OnceCell::new() };
            if !is_test_file(path) {
                project.sources.push(file);
            } else if declares_test.is_match(&file.text) {
                project.tests.push(file);
            }
        }
        project
    }

    pub fn has(&self, path: &str) -> bool {
        RelPath::new(path).is_ok_and(|path| self.tree.files().binary_search(&path).is_ok())
    }

    /// Whether any source file has this word.
    pub fn mentions(&self, name: &str) -> bool {
        self.sources.iter().any(|file| file.mentions(name))
    }

    /// The source file with this stem.
    pub fn source_named(&self, stem: &str) -> Option<&File> {
        self.sources.iter().find(|file| file.stem() == stem)
    }

    /// The test file that has most to do with these names.
    pub fn closest_test(&self, names: &[&str]) -> Option<&File> {
        let rarity = |name: &str| 1.0 / self.tests.iter().filter(|file| file.mentions(name)).count().max(1) as f64;
        let weights: Vec<(&str, f64)> = names.iter().map(|name| (*name, rarity(name))).collect();
        let scored = self.tests.iter().map(|file| (relevance(file, &weights), file));
        scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, file)| file)
    }

    /// The folder that the repository's guidance names for regression tests, or else for tests.
    pub fn guided_folder(&self) -> Option<GuidedFolder> {
        let guide_name = regex!(r"(?i)^(\.github/|docs/)?(contributing|agents|claude)(\.[[:word:]]+)?$");
        let mut for_any_test = None;
        for guide in self.tree.files().iter().filter(|path| guide_name.is_match(path.as_str())) {
            let text = self.tree.text(guide).unwrap_or_default().replace('\n', " ");
            for sentence in regex!(r"[.!?] |  | [-*] ").split(&text) {
                for folder in test_folders_in(sentence) {
                    if regex!(r"(?i)regression|(?-u:\b)bugs?(?-u:\b)|(?-u:\b)issues?(?-u:\b)").is_match(sentence) {
                        return Some(GuidedFolder { folder, guide: guide.clone() });
                    }
                    if for_any_test.is_none() && self.has_folder(&folder) {
                        for_any_test = Some(GuidedFolder { folder, guide: guide.clone() });
                    }
                }
            }
        }
        for_any_test
    }

    fn has_folder(&self, folder: &RelPath) -> bool {
        self.tree.files().iter().any(|file| file != folder && file.is_within(folder))
    }
}

/// How much a test file has to do with some names, each of which has a weight.
fn relevance(file: &File, weights: &[(&str, f64)]) -> f64 {
    const NAMED_AFTER_IT: f64 = 1.0;
    const NAMED_AS_A_TEST: f64 = 2.0;
    const PER_FOLDER: f64 = 0.01;

    let mut score = 0.0;
    for (name, weight) in weights.iter().filter(|(name, _)| file.mentions(name)) {
        let is_named_after = file.stem().to_lowercase().contains(&name.to_lowercase());
        score += if is_named_after { weight + NAMED_AFTER_IT } else { *weight };
    }
    if name_pattern(&file.path).is_some() {
        score += NAMED_AS_A_TEST;
    }
    score - file.path.parts().count() as f64 * PER_FOLDER
}

/// The folders in which a sentence says to put tests.
fn test_folders_in(sentence: &str) -> Vec<RelPath> {
    let directs = regex!(
        r"(?i)(?-u:\b)tests?(?-u:\b).*(?-u:\b)(go|goes|belongs?|lives?)(?-u:\b)|(?-u:\b)(put|add|place|write)(?-u:\b).*(?-u:\b)tests?(?-u:\b)"
    );
    let place = regex!(
        r"(?-u:\b)(?:in|into|under|to) (?:the )?`*([[:word:].-]*(?:test|spec)[[:word:]./-]*|[[:word:]./-]+/[[:word:]./-]*)"
    );
    let mut folders = Vec::new();
    for found in place.captures_iter(sentence) {
        let Ok(folder) = RelPath::new(found[1].trim_end_matches('.')) else { continue };
        let holds_tests = is_test_file(&folder.join("a").unwrap_or_default());
        if holds_tests && folder.extension().is_none() && directs.is_match(sentence) {
            folders.push(folder);
        }
    }
    folders
}

/// Whether a file is among documents, examples, build output or other people's code.
pub fn is_outside_product(path: &RelPath) -> bool {
    let other =
        regex!(r"^(docs?|examples?|bench[[:word:]]*|dist|build|vendor|node_modules|fixtures?|__fixtures__|\..*)$");
    // Below `java`, folders are packages, and may have any name.
    path.name().contains(".min.")
        || path.parent().parts().take_while(|part| *part != "java").any(|part| other.is_match(part))
}

fn is_test_file(path: &RelPath) -> bool {
    let in_folder = regex!(r"(^|/)(tests?|__tests__|specs?|testing)/").is_match(path.as_str());
    in_folder || name_pattern(path).is_some() || regex!(r"^(tests?|conftest)\.").is_match(path.name())
}

/// What stands before and after the subject in the name of a test file.
pub(crate) fn name_pattern(path: &RelPath) -> Option<(&str, &str)> {
    let test_name =
        regex!(r"^(?:(test[_-]|Test)[^.]+(\.[[:word:]]+)|.+?((?:[._-](?:test|spec)s?|Tests?)\.[[:word:]]+))$");
    let found = test_name.captures(path.name())?;
    Some((found.get(1).map_or("", |it| it.as_str()), found.get(2).or(found.get(3))?.as_str()))
}
