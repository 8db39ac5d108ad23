//! The project's links whose targets the sandbox hides, and the failures that come of them.
//!
//! Invariant: of a target, only names are read. A link is the project's to make, so it opens nothing by itself.

use std::collections::BTreeSet;
use std::path::Path;

use redgreen_core::words::list;
use redgreen_core::{Coverage, RelPath, TestError};
use redgreen_runners::Suite;
use redgreen_sandbox::{Host, Mirror, OutsideLink, Sandbox, entries};
use redgreen_syntax::Language;

use super::{NO_FILE, folder_remedy, says};
use crate::error::EngineError;
use crate::project::Project;

/// How runners say that an import has found nothing.
const NO_MODULE: [&str; 6] = [
    "No module named",
    "cannot import name",
    "Cannot find module",
    "Cannot find package",
    "Failed to load url",
    "Failed to resolve",
];
const QUOTES: [char; 3] = ['\'', '"', '`'];
/// How much of a linked folder is looked through for tests.
const MAX_ENTRIES: usize = 5_000;

/// A warning on the hidden links, if there are any. `suite` is `None` if no project was found, perhaps for want of a link.
///
/// A runner passes over a broken link without a word. So hidden tests that stand beside the project's own are an error.
/// Elsewhere they may be another project's, and only keep the suite from counting as whole.
pub(crate) fn check_links(
    host: &Host,
    sandbox: &Sandbox,
    mirror: &Mirror,
    suite: Option<&mut Suite>,
) -> Result<Option<String>, EngineError> {
    let mut links = mirror.hidden_links(sandbox, suite.as_deref().map(Suite::toolchains).unwrap_or_default());
    // Only a runner knows which of these it would have had shown.
    if suite.is_none() {
        links.retain(|link| !link.is_generated);
    }
    if links.is_empty() {
        return Ok(None);
    }
    let hidden = describe(host, mirror, &links);
    if let Some(suite) = suite {
        for link in links {
            if !holds_tests(suite, link) {
                continue;
            }
            let path = &link.path;
            let folder = path.parent();
            if mirror.files().iter().any(|file| file.parent() == folder && is_test(suite, file)) {
                return Err(EngineError::Setup(format!(
                    "the tests in {path} cannot run, as the sandbox hides {hidden}"
                )));
            }
            suite.leave_out(format!("Tests behind the link {path} did not run."));
        }
    }
    Ok(Some(format!("The sandbox hides {hidden}.")))
}

/// The hidden link that a failure has asked for, and the remedy.
pub(super) fn cause(project: &Project, error: &TestError, coverage: &Coverage) -> Option<String> {
    let mut links = project.mirror.hidden_links(&project.sandbox, project.suite.toolchains());
    if links.is_empty() {
        return None;
    }
    let modules = missing_names(error);
    let code = code_that_ran(project, error, coverage);
    links.retain(|link| {
        let name = link.path.name();
        let in_message = says(error, &NO_FILE)
            && (names_file(&error.message, name) || error.message.contains(&*link.target.to_string_lossy()));
        in_message || opens_file(&code, name) || offers_any(link, &modules)
    });
    if links.is_empty() {
        return None;
    }
    Some(format!("it hides {}", describe(&project.job.host, &project.mirror, &links)))
}

fn describe(host: &Host, mirror: &Mirror, links: &[&OutsideLink]) -> String {
    let named = links.iter().map(|link| format!("{} -> {}", link.path, link.target.display()));
    let what = if links.len() == 1 { "the target of the link" } else { "the targets of the links" };
    let targets: Vec<&Path> = links.iter().map(|link| link.target.as_path()).collect();
    format!("{what} {}; {}", list(named), folder_remedy(host, mirror, &targets))
}

fn is_test(suite: &Suite, file: &RelPath) -> bool {
    Language::of(file).is_some() && suite.is_test_file(file)
}

fn holds_tests(suite: &Suite, link: &OutsideLink) -> bool {
    if link.is_generated {
        return false;
    }
    if !link.target.is_dir() {
        return is_test(suite, &link.path);
    }
    // Hidden folders and what the target's own .gitignore lists are passed over.
    for entry in ignore::Walk::new(&link.target).flatten().take(MAX_ENTRIES) {
        let below = RelPath::below(&link.target, entry.path());
        if below.and_then(|below| link.path.join(below.as_str()).ok()).is_some_and(|file| is_test(suite, &file)) {
            return true;
        }
    }
    false
}

/// The parts of the name of the module that an error misses. A compiler names several, in no fixed place.
fn missing_names(error: &TestError) -> BTreeSet<&str> {
    let mut texts = Vec::new();
    for line in error.message.lines() {
        if let Some((_, rest)) = NO_MODULE.iter().find_map(|sign| line.split_once(sign)) {
            texts.extend(rest.split(QUOTES).nth(1).or_else(|| rest.split_whitespace().next()));
        } else if error.kind == TestError::BUILD {
            texts.push(line);
        }
    }
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
    texts.into_iter().flat_map(|text| text.split(is_separator)).filter(|part| !part.is_empty()).collect()
}

/// Whether the link is one of these modules, or a folder of modules that holds one.
fn offers_any(link: &OutsideLink, modules: &BTreeSet<&str>) -> bool {
    let is_missing = |file_name: &str| file_name.split('.').next().is_some_and(|stem| modules.contains(stem));
    if is_missing(link.path.name()) {
        return true;
    }
    // What a package holds is reached only by the package's name.
    let is_package = link.path.parts().any(|part| part == "node_modules");
    !is_package && entries(&link.target).iter().filter_map(|path| path.file_name()?.to_str()).any(is_missing)
}

/// The lines on a failure's stack, and those that its test ran.
fn code_that_ran(project: &Project, error: &TestError, coverage: &Coverage) -> String {
    let mut lines = coverage.clone();
    for frame in &error.frames {
        lines.add(frame.file.clone(), [frame.line]);
    }
    let mut code = String::new();
    for (file, numbers) in lines.files() {
        let Some(source) = project.tree.source(file) else { continue };
        for &number in numbers {
            code.push_str(source.text().line(number));
            code.push('\n');
        }
    }
    code
}

/// Whether code uses `name` as a path. A quoted word alone may be any key or value, so it takes a file's extension, or a
/// slash that joins the word to more.
fn opens_file(code: &str, name: &str) -> bool {
    if name.contains('.') {
        return names_file(code, name);
    }
    QUOTES.iter().any(|quote| {
        [format!("{quote}{name}/"), format!("{quote}./{name}/"), format!("/ {quote}{name}{quote}")]
            .iter()
            .any(|path| code.contains(path))
    })
}

/// Whether `name` stands in `text` as a quoted path, or as a part of a path. `row["name"]` is a key.
fn names_file(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let before = &text[..at];
        let after = &text[at + name.len()..];
        let ends_name = !after.starts_with(|c: char| c.is_alphanumeric() || "._-".contains(c));
        match before.strip_suffix(QUOTES) {
            Some(outside) => after.starts_with('/') || (after.starts_with(QUOTES) && !outside.ends_with('[')),
            None if before.ends_with('/') => ends_name,
            None => after.starts_with('/') && (before.is_empty() || before.ends_with(' ')),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_told_from_a_word() {
        for (text, want) in [
            ("open('data/rates.txt')", true),
            ("HERE / \"data\" / name", true),
            ("No such file or directory: '/shop/data'", true),
            ("data/rates.txt (No such file or directory)", true),
            ("data = load()", false),
            ("row['data']", false),
            ("open('data.txt')", false),
            ("open('/shop/data_old/x')", false),
            ("open('metadata/x')", false),
        ] {
            assert_eq!(names_file(text, "data"), want, "{text}");
        }
    }

    #[test]
    fn code_opens_a_link_only_by_what_must_be_a_path() {
        for (code, name, want) in [
            ("glob('data/*.csv')", "data", true),
            ("HERE / \"data\"", "data", true),
            ("exists('rates.txt')", "rates.txt", true),
            ("reply.get(\"data\")", "data", false),
            ("fetch('/api/data/1')", "data", false),
        ] {
            assert_eq!(opens_file(code, name), want, "{code}");
        }
    }

    #[test]
    fn only_the_missing_module_is_taken_from_an_error() {
        for (kind, message, want) in [
            ("ModuleNotFoundError", "No module named 'shop.cart'", "cart shop"),
            ("ImportError", "cannot import name 'cart' from 'shop' (shop/__init__.py)", "cart"),
            ("Error", "Cannot find module '@acme/left-pad' from 'tests/cart.test.js'", "acme left-pad"),
            ("Error", "Failed to load url ./cart.js (resolved id: ./cart.js) in tests/a.js", "cart js"),
            (TestError::BUILD, "symbol: class Cart", "Cart class symbol"),
            ("KeyError", "'cart'", ""),
        ] {
            let error = TestError::new(kind, message);
            assert_eq!(Vec::from_iter(missing_names(&error)).join(" "), want, "{message}");
        }
    }
}
