//! Chooses the file of a new test, and takes its habits from the nearest test file.

use std::collections::BTreeSet;

use lazy_regex::regex;
use redgreen_core::{Note, NoteKind, RelPath};
use redgreen_syntax::Terminator;

use crate::casing::words;
use crate::claim::ExpectedOrActual::Expected;
use crate::claim::{Claim, Quote};
use crate::languages::Dialect;
use crate::placement::Placement;
use crate::project::{File, GuidedFolder, Project, name_pattern};
use crate::script::Script;

const MAX_NAMES: usize = 12;

pub(super) fn place(
    dialect: &dyn Dialect,
    project: &Project,
    script: &Script,
    claims: &[Claim],
    notes: &mut Vec<Note>,
) -> Placement {
    let needs_class = dialect.language().testing.needs_class;
    let names = project_names(dialect, project, script, claims);
    let is_ready_made = claims.iter().any(|claim| claim.asserted);
    let with_helpers = if is_ready_made { file_with_helpers(dialect, project, script, &names) } else { None };
    let example = with_helpers.or_else(|| {
        let modules = script.imports.iter().filter_map(|import| import.module.rsplit(['.', '/']).next());
        // The tests of a file are mostly named after it.
        let homes = names.iter().filter_map(|name| project.sources.iter().find(|file| defines(file, name)));
        project.closest_test(&names.iter().copied().chain(modules).chain(homes.map(File::stem)).collect::<Vec<_>>())
    });

    let mut folder = dialect.folder(project, example, &names);
    if !needs_class
        && let Some(GuidedFolder { folder: guided, guide }) = project.guided_folder()
        && !folder.is_within(&guided)
    {
        let text = format!("The test goes in `{guided}`, as {guide} asks.");
        notes.push(Quote::default().note(NoteKind::Assumption, &text));
        folder = guided;
    }

    let pattern = example.and_then(|file| file_name_pattern(dialect, file));
    // A runner that is given one file by name would never look at a new one.
    let may_extend = (with_helpers.is_some() || pattern.is_none()) && !needs_class;
    let path = match example {
        Some(file) if may_extend => file.path.clone(),
        _ => {
            let subject = subject(dialect, project, &names);
            new_file(dialect, project, &folder, pattern.unwrap_or(dialect.table().file_name), &subject)
        }
    };
    let text = example.map_or("", |file| &file.text);
    Placement {
        path,
        extends_example: may_extend && example.is_some(),
        style: dialect.style(project, text),
        example: text.to_owned(),
        example_imports: example.map(|file| file.imports().to_vec()).unwrap_or_default(),
        indent: indent_of(text).unwrap_or(dialect.table().indent).to_owned(),
        quote: quote_of(dialect, text),
        terminator: terminator_of(dialect, text),
    }
}

/// The project's names that the script uses: first those behind the step with an expectation, then from its end.
fn project_names<'a>(dialect: &dyn Dialect, project: &Project, script: &'a Script, claims: &[Claim]) -> Vec<&'a str> {
    let expected = claims.iter().filter(|claim| claim.side == Expected).find_map(|claim| claim.step);
    let mut seen = BTreeSet::new();
    let mut names = Vec::new();
    for index in expected.into_iter().chain((0..script.steps.len()).rev()) {
        for source in script.sources_of(index).into_iter().rev() {
            let step = &script.steps[source];
            for name in step.calls.iter().chain(&step.uses) {
                if seen.insert(name) && !dialect.is_builtin(name) && !script.defines(name) && project.mentions(name) {
                    names.push(name.as_str());
                }
                if names.len() == MAX_NAMES {
                    return names;
                }
            }
        }
    }
    names
}

/// The test file that defines a helper or a fixture which a ready-made test leans on.
fn file_with_helpers<'a>(
    dialect: &dyn Dialect,
    project: &'a Project,
    script: &Script,
    project_names: &[&str],
) -> Option<&'a File> {
    let is_helper =
        |name: &&String| !script.binds(name) && !dialect.is_builtin(name) && !project_names.contains(&name.as_str());
    let used = script.steps.iter().flat_map(|step| &step.uses);
    let helpers: Vec<&String> = used.filter(is_helper).chain(&script.fixtures).collect();
    project.tests.iter().find(|file| {
        helpers.iter().any(|name| defines(file, name))
            && !file.imports().iter().any(|import| helpers.iter().all(|name| **name == import.local))
    })
}

fn defines(file: &File, name: &str) -> bool {
    ["def", "class", "function", "const"]
        .iter()
        .any(|word| file.text.contains(&format!("\n{word} {name}")) && file.mentions(&format!("{word} {name}")))
}

/// The words that a new file is named after.
fn subject(dialect: &dyn Dialect, project: &Project, names: &[&str]) -> Vec<String> {
    let mut name = names.first();
    if dialect.language().testing.needs_class {
        name = names.iter().find(|name| project.source_named(name).is_some()).or(name);
    }
    let subject = name.map(|name| words(name)).unwrap_or_default();
    if subject.is_empty() { vec!["reported".to_owned()] } else { subject }
}

/// What must stand before and after the subject for the runner to find a file as it finds `example`.
fn file_name_pattern<'a>(dialect: &dyn Dialect, example: &'a File) -> Option<(&'a str, &'a str)> {
    if let Some(pattern) = name_pattern(&example.path) {
        return Some(pattern);
    }
    if !dialect.table().finds_tests_by_folder || example.path.parts().count() <= 1 {
        return None;
    }
    let name = example.path.name();
    Some(("", &name[name.find('.')?..]))
}

/// A path in `folder` whose name no file of the project has.
fn new_file(
    dialect: &dyn Dialect,
    project: &Project,
    folder: &RelPath,
    pattern: (&str, &str),
    subject: &[String],
) -> RelPath {
    let (prefix, suffix) = pattern;
    let mut attempt = 0;
    loop {
        let mut words = subject.to_vec();
        if attempt > 0 {
            words.push("regression".to_owned());
        }
        if attempt > 1 {
            words.push(attempt.to_string());
        }
        let name = format!("{prefix}{}{suffix}", (dialect.table().file_words)(&words));
        if !project.tree.files().iter().any(|file| file.name().eq_ignore_ascii_case(&name)) {
            return folder.join(&name).unwrap_or_default();
        }
        attempt += 1;
    }
}

fn indent_of(text: &str) -> Option<&str> {
    Some(regex!(r"(?m)[{:]\r?\n+([ \t]+)\S").captures(text)?.get(1)?.as_str())
}

fn quote_of(dialect: &dyn Dialect, text: &str) -> char {
    let prefers_single = text.matches('\'').count() > text.matches('"').count();
    if prefers_single && !dialect.rules().has_char_literals { '\'' } else { '"' }
}

fn terminator_of(dialect: &dyn Dialect, text: &str) -> &'static str {
    let lines_ending = |end: &str| text.lines().filter(|line| line.trim_end().ends_with(end)).count();
    match dialect.rules().terminator {
        Terminator::Optional if lines_ending(")") > lines_ending(");") => "",
        terminator => terminator.text(),
    }
}
