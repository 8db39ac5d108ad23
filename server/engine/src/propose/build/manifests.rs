//! Reads and edits the dependencies of the manifests at a project's root, keeping their layout.

use std::ops::Range;

use redgreen_core::{Edit, Patch, RelPath, SourceText};
use regex::Regex;

use super::imports::Family;
use crate::project::declares_dependencies;
use crate::project::pyproject::Pyproject;
use crate::project::tree::Tree;

pub(crate) struct Manifest {
    pub file: RelPath,
    pub family: Family,
    pub text: SourceText,
}

/// Where a dependency's name and version stand. Maven names it in two places.
pub(crate) struct Declared {
    pub name: Vec<Range<usize>>,
    pub version: Option<Range<usize>>,
}

/// The main one first.
pub(crate) fn all(tree: &Tree, files: &[RelPath]) -> Vec<Manifest> {
    let manifest = |file: &RelPath| {
        let family = match file.name() {
            "package.json" => Family::Node,
            "pom.xml" | "build.gradle" | "build.gradle.kts" => Family::Java,
            "pyproject.toml" => Family::Python,
            name if name.ends_with(".txt") && declares_dependencies(file) => Family::Python,
            _ => return None,
        };
        let is_near = file.parent().is_root() || family == Family::Java;
        Some(Manifest { file: file.clone(), family, text: SourceText::decode(&tree.read(file).filter(|_| is_near)?) })
    };
    let mut all: Vec<Manifest> = files.iter().filter_map(manifest).collect();
    all.sort_by_key(|it| (it.file.parts().count(), it.file.name() != "requirements.txt", it.file.name().len()));
    all
}

impl Manifest {
    fn find(&self, pattern: &str) -> Option<regex::Captures<'_>> {
        Regex::new(pattern).ok()?.captures(self.text.as_str())
    }

    pub fn declared(&self, name: &str) -> Option<Declared> {
        let plain = regex::escape(name);
        let pattern = match (self.family, self.file.name(), plain.split_once(':')) {
            (Family::Node, ..) => format!(r#"[dD]ependencies"\s*:\s*\{{[^}}]*?"(?<a>{plain})"\s*:\s*"(?<v>[^"]*)""#),
            (Family::Python, file, _) => {
                let name = name.split(['-', '_', '.']).map(regex::escape).collect::<Vec<_>>().join("[-_.]");
                let start = if file.ends_with(".txt") { "^" } else { r#"[\[,\n]\s*["']"# };
                format!(r#"(?mi){start}(?<a>{name})(?:\[[^\]]*\])? *(?<v>[<>=!~][^;#"'\r\n\\]*?)? *(?:[;#"'\r\\]|$)"#)
            }
            (_, "pom.xml", Some((group, artifact))) => format!(
                r"<groupId>(?<a>{group})</groupId>\s*<artifactId>(?<b>{artifact})</artifactId>(?:\s*<version>(?<v>[^<]+)<)?"
            ),
            _ => format!(r#"["'](?<a>{plain})(?::(?<v>[^"':]+))?["']"#),
        };
        let found = self.find(&pattern)?;
        let range = |group| found.name(group).map(|it| it.range());
        // A version that is a property is changed where that is set.
        let property = found.name("v").and_then(|it| it.as_str().strip_prefix("${")?.strip_suffix('}'));
        let version = match property {
            Some(name) => {
                self.find(&format!("<{}>([^<]+)<", regex::escape(name))).and_then(|it| Some(it.get(1)?.range()))
            }
            None => range("v"),
        };
        Some(Declared { name: range("a").into_iter().chain(range("b")).collect(), version })
    }

    pub fn renamed(&self, tree: &Tree, declared: &Declared, name: &str) -> Option<Patch> {
        let parts = name.splitn(declared.name.len(), ':');
        self.edited(
            tree,
            &declared.name.iter().zip(parts).map(|(range, part)| Edit::new(range.clone(), part)).collect::<Vec<_>>(),
        )
    }

    /// Keeps the kind of range that was asked for.
    pub fn with_version(&self, tree: &Tree, declared: &Declared, version: &str) -> Option<Patch> {
        let range = declared.version.clone()?;
        let old = &self.text.as_str()[range.clone()];
        let sign = ["==", ">=", "~=", "^", "~"].into_iter().find(|sign| old.starts_with(sign));
        let sign = sign.unwrap_or(if self.family == Family::Python { ">=" } else { "" });
        self.edited(tree, &[Edit::new(range, format!("{sign}{version}"))])
    }

    /// `for_tests` if only tests use it.
    pub fn with_added(&self, tree: &Tree, name: &str, version: Option<&str>, for_tests: bool) -> Option<Patch> {
        let (text, newline) = (self.text.as_str(), self.text.newline());
        let requirement = format!("{name}{}", version.map_or(String::new(), |version| format!(">={version}")));
        let (list, entry, comma) = match self.file.name() {
            "package.json" => {
                let key = if for_tests { "devDependencies" } else { "dependencies" };
                let entry =
                    format!("\"{name}\": \"{}\"", version.map_or("*".to_owned(), |version| format!("^{version}")));
                if !text.contains(&format!("\"{key}\"")) {
                    let at = text[..text.rfind('}')?].trim_end().len();
                    let step = self.find(r#"\n([ \t]+)""#).map_or(String::new(), |found| found[1].to_owned());
                    let line = if step.is_empty() { " ".to_owned() } else { format!("{newline}{step}") };
                    return self.edited(
                        tree,
                        &[Edit::new(at..at, format!(",{line}\"{key}\": {{{line}{step}{entry}{line}}}"))],
                    );
                }
                (format!(r#""{key}"\s*:\s*\{{"#), entry, ",")
            }
            "pyproject.toml" => (r"(?m)^dependencies\s*=\s*\[".to_owned(), format!("\"{requirement}\""), ","),
            "pom.xml" => {
                let ((group, artifact), version) = (name.split_once(':')?, version?);
                let managed = text.find("<dependencyManagement>").zip(text.find("</dependencyManagement>"));
                let is_own = |at: &usize| managed.is_none_or(|(start, end)| !(start..end).contains(at));
                let at = text.match_indices("<dependency>").map(|(at, _)| at).find(is_own)?;
                let indent = &text[self.text.line_range(self.text.line_of(at)).start..at];
                let line = if indent.trim().is_empty() { format!("{newline}{indent}") } else { String::new() };
                let fields = [("groupId", group), ("artifactId", artifact), ("version", version), ("scope", "test")];
                let field = |(tag, value): &(&str, &str)| {
                    format!(
                        "{line}{}<{tag}>{value}</{tag}>",
                        &indent[..indent.len() / 2 * usize::from(!line.is_empty())]
                    )
                };
                let fields: String = fields[..3 + usize::from(for_tests)].iter().map(field).collect();
                return self
                    .edited(tree, &[Edit::new(at..at, format!("<dependency>{fields}{line}</dependency>{line}"))]);
            }
            file if file.starts_with("build.gradle") => {
                let (scope, version) = (if for_tests { "testImplementation" } else { "implementation" }, version?);
                let entry = if file.ends_with(".kts") {
                    format!("{scope}(\"{name}:{version}\")")
                } else {
                    format!("{scope} '{name}:{version}'")
                };
                (r"(?m)^dependencies\s*\{".to_owned(), entry, "")
            }
            _ => {
                let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
                return self.edited(tree, &[Edit::new(text.len()..text.len(), format!("{gap}{requirement}{newline}"))]);
            }
        };
        let at = self.find(&list)?.get(0)?.end();
        let rest = text[at..].trim_start();
        let entry = match (&text[at..text.len() - rest.len()], rest.starts_with(['}', ']'])) {
            (_, true) => entry,
            ("", false) => format!("{entry}{comma} "),
            (gap, false) => format!("{gap}{entry}{comma}"),
        };
        self.edited(tree, &[Edit::new(at..at, entry)])
    }

    fn edited(&self, tree: &Tree, edits: &[Edit]) -> Option<Patch> {
        tree.rewrite(&self.file, &redgreen_core::apply_edits(self.text.as_str(), edits)?)
    }

    /// The arguments that have pip install what it declares; `None` if it cannot be read.
    pub fn requirements(&self) -> Option<Vec<String>> {
        if self.file.extension() == Some("txt") {
            return Some(vec![format!("-r{}", self.file)]);
        }
        let manifest = Pyproject::parse(self.text.as_str())?;
        let for_tests = |name| [manifest.extra(name).unwrap_or_default(), manifest.group(name)].concat();
        Some([manifest.dependencies(), ["test", "tests", "testing", "dev"].map(for_tests).concat()].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clean_install_takes_the_groups_that_a_test_group_includes() {
        let text =
            "project.dependencies = ['a']\n[dependency-groups]\ntest = [{include-group = 'x'}, '-e.']\nx = ['b']";
        let manifest =
            Manifest { file: RelPath::new("pyproject.toml").unwrap(), family: Family::Python, text: text.into() };
        assert_eq!(manifest.requirements().unwrap(), ["a", "b"]);
    }
}
