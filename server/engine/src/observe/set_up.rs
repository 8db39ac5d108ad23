//! Tells the failures that no change to the code can mend, as something that the tests need is not there.

use lazy_regex::regex;
use redgreen_core::{RelPath, TestResult};

use crate::project::Project;

/// What is missing, and the remedy.
pub(crate) fn problem(project: &Project, test: &TestResult) -> Option<String> {
    let error = test.error.as_ref().filter(|error| !error.is_assertion())?;
    if let Some(found) = regex!(r"^fixture '([^']+)' not found").captures(&error.message) {
        return Some(format!(
            "the fixture `{}` is not defined; install the plugin that provides it, or add it to conftest.py",
            &found[1]
        ));
    }
    let package = regex!(r#"No module named '(\w+)|Cannot find (?:module|package) ['"]((?:@[\w.-]+/)?\w[\w.-]*)"#)
        .captures(&error.message);
    if let Some(name) = package.and_then(|found| found.get(1).or(found.get(2))).map(|name| name.as_str()) {
        let is_own =
            project.mirror.files().iter().any(|file| file.parts().any(|part| part.split('.').next() == Some(name)));
        return (!is_own)
            .then(|| format!("the package `{name}` is not installed; install it, or the project's dependencies"));
    }
    if let Some(name) = unmigrated(project, &error.message) {
        return Some(format!("`{name}` is in a model and in no migration; run `python manage.py makemigrations`"));
    }
    // A test that starts its own server passes through more of the project than the way to the connection.
    let is_refused = ["Connection refused", "ECONNREFUSED"].iter().any(|sign| error.message.contains(sign));
    let listens = |file| {
        project
            .tree
            .source(file)
            .is_some_and(|it| regex!(r"\b(listen|bind|serve\w*)\(|Server(Socket)?\(").is_match(it.text().as_str()))
    };
    (is_refused && !test.coverage.files().any(|(file, _)| listens(file))).then(|| {
        "nothing answers where the test connects; declare that server under `services` in redgreen.toml".to_owned()
    })
}

/// The field or model that a database lacks, if Django's migrations lack it too.
fn unmigrated(project: &Project, message: &str) -> Option<String> {
    let missing = regex!(
        r#"(?:no column named |no such column: |Unknown column '|column "?)(?:\w+\.)?(\w+?)(?:_id)?\b|(?:no such table: |relation ")\w+_([a-z0-9]+)"#
    );
    let name = missing.captures(message).and_then(|found| found.get(1).or(found.get(2)))?.as_str();
    let stands_in = |file: &RelPath| {
        project.tree.source(file).is_some_and(|it| it.root().tokens().any(|token| token.eq_ignore_ascii_case(name)))
    };
    let is_in = |file: &RelPath, part: &str| file.parts().any(|it| it.trim_end_matches(".py") == part);
    let files = project.mirror.files();
    let models = files.iter().find(|file| is_in(file, "models") && stands_in(file))?;
    let app =
        models.folders().find(|it| it.join("migrations/__init__.py").is_ok_and(|file| project.mirror.has(&file)))?;
    let mut migrations = files.iter().filter(|file| file.is_within(&app) && is_in(file, "migrations"));
    (!migrations.any(stands_in)).then(|| name.to_owned())
}
