//! Finds the user's secrets, so that they can be masked by value: in the environment, in `.env` files, and in the
//! small files that git ignores.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use lazy_regex::regex;
use parking_lot::Mutex;
use redgreen_core::{Cancel, Mask, RelPath, Secrets, SourceText, is_secret_name};
use redgreen_sandbox::Survey;
use redgreen_syntax::Language;

use crate::project::git::GitCache;
use crate::request::Job;
use crate::settings::cache_dir;

/// A larger file is data, and holds no settings.
const MAX_SETTINGS_BYTES: u64 = 256 << 10;
/// A folder with more files that git leaves out is a build's output, a cache or a data set.
const MAX_IN_FOLDER: usize = 32;
/// Of the files that git leaves out, this many are read, the nearest to the root first.
const MAX_LEFT_OUT_FILES: usize = 500;
const MAX_LITERAL_FILE_BYTES: u64 = 2 << 20;
const MAX_LITERAL_BYTES: usize = 64 << 20;
/// A `.env` file with such an ending shows the names to fill in, and is meant to be shared.
const TEMPLATE_ENDINGS: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// Whether this is a file of variables, such as `.env`, `.env.local`, `.envrc` or `prod.env`.
pub(crate) fn is_env_file(name: &str) -> bool {
    let is_env = [".envrc", ".flaskenv"].contains(&name) || name.starts_with(".env.") || name.ends_with(".env");
    is_env && !TEMPLATE_ENDINGS.iter().any(|ending| name.ends_with(ending)) && !is_source(name)
}

/// Whether the name of this file says that it holds a secret, as `credentials.json` and `server.key` do.
pub(crate) fn is_named_as_secret(name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    !is_source(name) && (is_secret_name(name) || is_secret_name(stem) || name.ends_with(".pem"))
}

fn is_source(name: &str) -> bool {
    RelPath::new(name).is_ok_and(|file| Language::of(&file).is_some())
}

/// Knows the secrets of the user and of the project, as they are now. It lists the project's files to find them.
pub fn mask(job: &Job) -> Mask {
    mask_with(job, &GitCache::default())
}

/// As [`mask`], for a job that will ask git more.
pub(crate) fn mask_with(job: &Job, git: &GitCache) -> Mask {
    let mut secrets = Secrets::default();
    let allowed_folders = add_variables(&mut secrets, job);
    let mask = match job.canonical_root() {
        Ok(root) => {
            // A job that has been cancelled still stores what it has seen.
            let survey = Survey::take(&root, &cache_dir(&job.host), &Cancel::default()).unwrap_or_default();
            let tracked = git.tracked_files(&job.host, &root);
            add_files(&mut secrets, job, &root, &allowed_folders, &private_files(&survey, tracked));
            let shared = SharedText::new(root, &survey, tracked);
            Mask::new(secrets, Arc::new(move |text| shared.contains(text)))
        }
        Err(_) => Mask::new(secrets, Arc::new(|_| false)),
    };
    mask.use_for_log(&job.root);
    mask
}

/// Adds the variables of the host and of the settings. Returns the folders beside the project that tests may read.
fn add_variables(secrets: &mut Secrets, job: &Job) -> Vec<PathBuf> {
    for (name, value) in &job.host.env {
        if !is_path(value) {
            secrets.add_host_variable(name, value);
        }
    }
    let Ok(settings) = job.settings() else { return Vec::new() };
    for (name, value) in &settings.runner.env {
        secrets.add_host_variable(name, value);
    }
    for name in &settings.exceptions.variables {
        if let Some(value) = job.host.var(name).filter(|value| !is_path(value)) {
            secrets.add_private_variable(name, value);
        }
    }
    settings.exceptions.folders
}

fn add_files(secrets: &mut Secrets, job: &Job, root: &Path, allowed_folders: &[PathBuf], private: &BTreeSet<RelPath>) {
    for file in private {
        // What a link hides from the tests cannot reach a result, and is not read.
        let target = file.under(root).canonicalize().unwrap_or_default();
        let is_visible = target.starts_with(root) || allowed_folders.iter().any(|folder| target.starts_with(folder));
        if is_visible && let Some(text) = read_text(&target, MAX_SETTINGS_BYTES) {
            add_file(secrets, file.name(), text.as_str());
        }
    }
    // What an editor has not saved yet is tested too.
    for (file, text) in &job.buffers {
        if is_env_file(file.name()) || private.contains(file) {
            add_file(secrets, file.name(), text);
        }
    }
}

/// A variable that names a file says where a secret is, and not what it is.
fn is_path(value: &str) -> bool {
    value.starts_with('/') && Path::new(value).exists()
}

/// The files that may hold secrets: those of variables, those that are named so, and those that git leaves out.
fn private_files(survey: &Survey, tracked: &BTreeSet<RelPath>) -> BTreeSet<RelPath> {
    let mut private = BTreeSet::new();
    let mut left_out: BTreeMap<RelPath, Vec<RelPath>> = BTreeMap::new();
    for file in survey.files.keys().chain(survey.links.keys()) {
        let is_untracked_data = !tracked.is_empty() && !tracked.contains(file) && Language::of(file).is_none();
        if is_env_file(file.name()) || is_named_as_secret(file.name()) {
            private.insert(file.clone());
        } else if survey.ignored.contains(file) || is_untracked_data {
            left_out.entry(file.parent()).or_default().push(file.clone());
        }
    }
    left_out.retain(|folder, files| folder.is_root() || files.len() <= MAX_IN_FOLDER);
    let mut left_out: Vec<RelPath> = left_out.into_values().flatten().collect();
    left_out.sort_by_key(|file| file.parts().count());
    private.extend(left_out.into_iter().take(MAX_LEFT_OUT_FILES));
    private
}

fn read_text(file: &Path, max_bytes: u64) -> Option<SourceText> {
    let meta = fs::metadata(file).ok()?;
    if !meta.is_file() || meta.len() > max_bytes {
        return None;
    }
    let text = SourceText::decode(&fs::read(file).ok()?);
    if text.as_str().contains('\0') { None } else { Some(text) }
}

fn add_file(secrets: &mut Secrets, name: &str, text: &str) {
    let holds_variables = is_env_file(name);
    // In code, what stands without quotes is an expression. A source map holds code as well.
    let is_code = is_source(name) || name.ends_with(".map");
    for (key, value) in assignments(text, !is_code) {
        if is_path(value) {
            continue;
        }
        if holds_variables {
            secrets.add_private_variable(key, value);
        } else {
            secrets.add_setting(key, value);
        }
    }
    // Such as `token.txt` or `server.key`, which hold the secret and nothing else.
    if is_named_as_secret(name) {
        for line in text.lines().map(str::trim) {
            if !line.contains([' ', '"', '\'', ':']) {
                secrets.add_setting("secret", line);
            }
        }
    }
}

/// Each key with its value, as `.env`, INI, TOML, YAML, JSON and properties files and plain code write them.
fn assignments(text: &str, with_bare_values: bool) -> Vec<(&str, &str)> {
    let assignment = regex!(
        r#"(?x)
        (?P<key>[A-Za-z_][A-Za-z0-9_.-]*) ["']? [\x20\t]* [=:] [\x20\t]*
        (?: "(?P<double>(?:[^"\\]|\\.)*)" | '(?P<single>[^']*)' | (?P<bare>[^\s{\[][^\r\n]*) )"#
    );
    let mut found = Vec::new();
    for groups in assignment.captures_iter(text) {
        let group = |name| groups.name(name).map(|part| part.as_str());
        let mut bare = None;
        if with_bare_values {
            bare = group("bare").and_then(|value| value.split(" #").next()).map(str::trim_end);
        }
        found.extend(group("key").zip(group("double").or(group("single")).or(bare)));
    }
    found
}

/// The text of the files that the project shares. It is read only once something looks like a secret.
struct SharedText {
    root: PathBuf,
    files: Vec<RelPath>,
    text: OnceLock<String>,
    answers: Mutex<HashMap<String, bool>>,
}

impl SharedText {
    fn new(root: PathBuf, survey: &Survey, tracked: &BTreeSet<RelPath>) -> SharedText {
        // Code counts before it is committed. Another untracked file may be a log, into which a secret has leaked.
        let is_shared = |file: &&RelPath| {
            let is_new_code = Language::of(file).is_some() && !survey.ignored.contains(*file);
            (is_new_code || tracked.contains(*file)) && !is_env_file(file.name())
        };
        let files = survey.files.keys().filter(is_shared).cloned().collect();
        SharedText { root, files, text: OnceLock::new(), answers: Mutex::default() }
    }

    fn contains(&self, wanted: &str) -> bool {
        let text = self.text.get_or_init(|| self.read());
        let mut answers = self.answers.lock();
        *answers.entry(wanted.to_owned()).or_insert_with(|| text.contains(wanted))
    }

    fn read(&self) -> String {
        let mut all = String::new();
        for file in &self.files {
            if all.len() < MAX_LITERAL_BYTES
                && let Some(text) = read_text(&file.under(&self.root), MAX_LITERAL_FILE_BYTES)
            {
                all += &format!("{file}\n{}\n", text.as_str());
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assignments_are_read_as_people_write_them() {
        for (text, want) in [
            ("A=one\r\nexport B = two words # note\r\nC=\r\n", vec![("A", "one"), ("B", "two words")]),
            ("A=\"one # two\"\nB='th\"ree'\n", vec![("A", "one # two"), ("B", "th\"ree")]),
            ("KEY=\"first\nsecond\"\n", vec![("KEY", "first\nsecond")]),
            ("URL=redis://:a#b@host/0\n", vec![("URL", "redis://:a#b@host/0")]),
            ("{\"db\": {\"password\": \"x\", \"user\": \"y\"}}", vec![("password", "x"), ("user", "y")]),
            ("db:\n  password: x\n", vec![("password", "x")]),
        ] {
            assert_eq!(assignments(text, true), want, "{text}");
        }
    }

    #[test]
    fn an_expression_in_built_code_is_no_secret() {
        let mut secrets = Secrets::default();
        add_file(&mut secrets, "lexer.js", "const token = all[all.length - 1];\nconst apiKey = 'Zq81LmNo77';");
        let mask = Mask::new(secrets, Arc::new(|_| false));
        assert_eq!(mask.apply("all[all.length - 1]; Zq81LmNo77"), "all[all.length - 1]; [redacted]");
    }

    #[test]
    fn templates_and_code_are_no_files_of_variables() {
        for (name, want) in [
            (".env", true),
            (".env.local", true),
            (".envrc", true),
            ("prod.env", true),
            (".env.example", false),
            (".env.js", false),
            ("environment.py", false),
        ] {
            assert_eq!(is_env_file(name), want, "{name}");
        }
    }
}
