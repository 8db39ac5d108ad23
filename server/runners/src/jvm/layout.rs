//! The files of a JVM project: which are sources, which are tests, and which decide how tests run.

use std::collections::BTreeSet;

use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_core::{Patch, RelPath, SourceText, TestId};

use crate::error::RunnerError;
use crate::runner::{Context, Launch, Role};

/// Packages whose classes judge tests. A new source in one of them would stand in for the library's own.
const TEST_LIBRARIES: [&str; 6] =
    ["/org/junit/", "/junit/framework/", "/org/opentest4j/", "/org/hamcrest/", "/org/assertj/", "/org/mockito/"];
const OTHER_FRAMEWORKS: [(&str, &str); 6] = [
    ("org.testng", "TestNG"),
    ("spock.lang", "Spock"),
    ("io.kotest", "Kotest"),
    ("io.cucumber", "Cucumber"),
    ("org.scalatest", "ScalaTest"),
    ("munit.", "MUnit"),
];

static CLASS: Lazy<Regex> = lazy_regex!(r"\b(?:class|record|object)\s+(\w+)");
static TEST_FOLDER: Lazy<Regex> = lazy_regex!(r"^(?:tests?|it|test[A-Z]\w*|\w+(?:Tests?|-tests?))$");

pub struct Layout {
    pub dir: RelPath,
    /// In order.
    sources: Vec<RelPath>,
    /// The folders of the other projects below this one.
    nested: Vec<RelPath>,
}

pub fn is_source(file: &RelPath) -> bool {
    matches!(file.extension(), Some("java" | "kt" | "groovy" | "scala"))
}

pub fn stem(file: &RelPath) -> &str {
    file.name().rsplit_once('.').map_or(file.name(), |(stem, _)| stem)
}

/// A build script among a project's sources or resources is data.
pub fn is_data(file: &RelPath) -> bool {
    let parts: Vec<&str> = file.parts().collect();
    parts.windows(2).any(|pair| pair[0] == "src" && (pair[1] == "main" || TEST_FOLDER.is_match(pair[1])))
}

impl Layout {
    pub fn read(context: &Context, dir: RelPath, projects: &[RelPath]) -> Layout {
        let nested = projects.iter().filter(|other| **other != dir && other.is_within(&dir)).cloned().collect();
        let mut layout = Layout { dir, sources: Vec::new(), nested };
        layout.sources = context.mirror.files().iter().filter(|file| layout.holds_source(file)).cloned().collect();
        layout
    }

    fn holds(&self, file: &RelPath) -> bool {
        file.is_within(&self.dir) && !self.nested.iter().any(|other| file.is_within(other))
    }

    fn holds_source(&self, file: &RelPath) -> bool {
        is_source(file) && self.holds(file)
    }

    fn tests(&self) -> impl Iterator<Item = &RelPath> {
        self.sources.iter().filter(|file| self.role(file) == Role::Test)
    }

    pub fn has_tests(&self) -> bool {
        self.tests().next().is_some()
    }

    /// Whether the sources lie in more than one module.
    pub fn has_modules(&self) -> bool {
        let module = |file: &RelPath| file.parts().take_while(|part| *part != "src").collect::<String>();
        self.sources.iter().any(|file| module(file) != module(&self.sources[0]))
    }

    /// It is an error if the tests use another framework and none uses JUnit.
    pub fn check_framework(&self, context: &Context) -> Result<(), RunnerError> {
        let mut other = None;
        for text in self.tests().filter_map(|file| context.text(file)) {
            let named = OTHER_FRAMEWORKS.iter().find(|(package, _)| text.contains(&format!("import {package}")));
            if named.is_none() && text.contains("junit.") {
                return Ok(());
            }
            other = other.or(named);
        }
        let Some((_, name)) = other else { return Ok(()) };
        Err(RunnerError::Setup(format!("the tests use {name}, and on the JVM redgreen runs only JUnit 4, 5 and 6")))
    }

    /// The sources of the tree with a patch.
    pub fn sources_with(&self, patch: &Patch) -> BTreeSet<RelPath> {
        let added = patch.files().map(|(file, _)| file).filter(|file| self.holds_source(file));
        let kept = |file: &&RelPath| patch.get(file).is_none_or(|change| change.after.is_some());
        self.sources.iter().chain(added).filter(kept).cloned().collect()
    }

    /// The files of these tests and the names of their classes; `None` if an id is not within one source file.
    pub fn select(&self, tests: &[TestId], launch: &Launch) -> Option<(Vec<RelPath>, Vec<String>)> {
        // A command line holds only so much, and the probe selects in any case.
        const MAX_FILES: usize = 200;
        let files: BTreeSet<RelPath> = tests.iter().map(TestId::file).collect();
        if files.is_empty() || files.len() > MAX_FILES || !files.iter().all(is_source) {
            return None;
        }
        let mut classes = BTreeSet::new();
        for file in &files {
            let patched = launch.patch.get(file).and_then(|change| change.after.as_deref().map(<[u8]>::to_vec));
            let bytes = patched.or_else(|| std::fs::read(file.under(&launch.paths.workspace)).ok()).unwrap_or_default();
            let source = SourceText::decode(&bytes);
            let top_level = source.as_str().lines().filter(|line| line.starts_with(char::is_alphabetic));
            classes.extend(top_level.filter_map(|line| CLASS.captures(line)).map(|found| found[1].to_owned()));
            classes.insert(stem(file).to_owned());
        }
        // Builds pass over nested classes by default, as some are only samples, so they run only where an id names one.
        for test in tests {
            let holder = test.name().and_then(|name| name.split("::").next());
            let holder =
                holder.filter(|name| name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric));
            classes.extend(holder.map(|holder| format!("{}${holder}*", stem(&test.file()))));
        }
        Some((files.into_iter().collect(), classes.into_iter().collect()))
    }

    /// Whether the file decides what a build must fetch.
    pub fn is_build_script(&self, file: &RelPath) -> bool {
        let name = file.name();
        let endings =
            ["pom.xml", ".gradle", ".gradle.kts", ".versions.toml", "gradle.properties", "wrapper.properties"];
        self.holds(file) && endings.iter().any(|ending| name.ends_with(ending))
    }

    pub fn role(&self, file: &RelPath) -> Role {
        if !self.holds(file) {
            return Role::Source;
        }
        let Some(path) = file.strip(&self.dir) else { return Role::Source };
        let parts: Vec<&str> = path.split('/').collect();
        let name = file.name();
        let is_new = || is_source(file) && self.sources.binary_search(file).is_err();
        let settings = ["mvnw", "gradlew", "junit-platform.properties"].contains(&name)
            || (parts.len() > 1 && [".mvn", "buildSrc"].contains(&parts[0]))
            || path.starts_with("gradle/wrapper/")
            || path.contains("META-INF/services/org.junit.")
            || path.contains("mockito-extensions/")
            || (TEST_LIBRARIES.iter().any(|package| format!("/{path}").contains(package)) && is_new());
        let source_set = parts.iter().position(|part| *part == "src").and_then(|at| parts.get(at + 1));
        let before_src = &parts[..parts.iter().position(|part| *part == "src").unwrap_or(parts.len())];
        // What a build copies into its output folder is neither a test nor a setting of the user's.
        if before_src.iter().any(|part| ["target", "build", ".gradle", ".kotlin"].contains(part)) {
            Role::Source
        } else if settings {
            Role::Settings
        } else if source_set.is_some_and(|set| TEST_FOLDER.is_match(set)) {
            Role::Test
        } else if source_set == Some(&"main") || !is_source(file) {
            Role::Source
        } else if parts.iter().any(|part| TEST_FOLDER.is_match(part)) || TEST_FOLDER.is_match(stem(file)) {
            Role::Test
        } else {
            Role::Source
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_the_role_of_its_place() {
        let path = |text: &str| RelPath::new(text).unwrap();
        let sources = vec![path("app/src/main/java/org/mockito/Own.java")];
        let layout = Layout { dir: path("app"), sources, nested: vec![path("app/other")] };
        for (file, want) in [
            ("app/src/main/java/shop/Cart.java", Role::Source),
            ("app/src/main/java/shop/test/LoadTest.java", Role::Source),
            ("app/core/src/test/java/shop/Helper.java", Role::Test),
            ("app/src/test/resources/build/prices.csv", Role::Test),
            ("app/src/integrationTest/java/A.java", Role::Test),
            ("app/src/testFixtures/java/A.java", Role::Test),
            ("app/test/shop/Helper.java", Role::Test),
            ("app/src/shop/CartTest.java", Role::Test),
            ("app/src/shop/Contest.java", Role::Source),
            ("app/.mvn/maven.config", Role::Settings),
            ("app/src/main/resources/junit-platform.properties", Role::Settings),
            ("app/src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension", Role::Settings),
            ("app/src/main/java/org/junit/Assert.java", Role::Settings),
            ("app/src/main/java/org/mockito/Own.java", Role::Source),
            ("app/target/test-classes/junit-platform.properties", Role::Source),
            ("app/other/src/test/java/ATest.java", Role::Source),
            ("web/src/test/java/ATest.java", Role::Source),
        ] {
            assert_eq!(layout.role(&path(file)), want, "{file}");
        }
    }
}
