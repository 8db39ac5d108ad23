//! Reads pytest's settings from a project's files, as far as finding tests and guarding them needs.

use std::collections::BTreeMap;

use lazy_regex::regex;
use redgreen_core::RelPath;

use crate::runner::Context;

/// The files that hold nothing but pytest's settings, in its order of precedence.
pub(super) const OWN_FILES: [&str; 4] = ["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"];
const SHARED_FILES: [&str; 3] = ["pyproject.toml", "tox.ini", "setup.cfg"];

/// Each key with its words.
type Section = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Config(Section);

impl Config {
    /// The settings that a folder's own files give.
    pub fn in_dir(context: &Context, dir: &RelPath) -> Option<Config> {
        let read = |name: &&str| section(name, &context.text(&dir.join(name).ok()?)?);
        OWN_FILES.iter().chain(&SHARED_FILES).find_map(read).map(Config)
    }

    pub fn words(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }
}

/// Whether pytest looks at a file of this name to find a project's root or its settings.
pub(super) fn is_config_file(name: &str) -> bool {
    name == "setup.py" || OWN_FILES.contains(&name) || SHARED_FILES.contains(&name)
}

/// Pytest's section and the plugins that the project declares. Markers only name things, so they are left out.
pub(super) fn test_settings(name: &str, text: &str) -> Option<String> {
    if !SHARED_FILES.contains(&name) && name != "setup.py" {
        return None;
    }
    let mut settings = section(name, text).unwrap_or_default();
    settings.remove("markers");
    let plugins = match name {
        "pyproject.toml" => {
            let tables = [&["project", "entry-points", "pytest11"][..], &["tool", "poetry", "plugins", "pytest11"]];
            tables.iter().filter_map(|path| toml_section(text, path)).map(|table| format!("{table:?}")).collect()
        }
        "setup.py" => regex!(r"pytest11[^\]]*").find_iter(text).flat_map(|found| words(found.as_str())).collect(),
        _ => ini_section(text, "options.entry_points").and_then(|mut keys| keys.remove("pytest11")).unwrap_or_default(),
    };
    if !plugins.is_empty() {
        settings.insert("pytest11".to_owned(), plugins);
    }
    // A file that says nothing on tests is the same as no file.
    if settings.is_empty() {
        return None;
    }
    Some(settings.iter().map(|(key, words)| format!("{key} = {words:?}\n")).collect())
}

fn section(name: &str, text: &str) -> Option<Section> {
    match name {
        "pytest.toml" | ".pytest.toml" => Some(toml_section(text, &["pytest"]).unwrap_or_default()),
        "pytest.ini" | ".pytest.ini" => Some(ini_section(text, "pytest").unwrap_or_default()),
        "pyproject.toml" => {
            let mut native = toml_section(text, &["tool", "pytest"])?;
            native.remove("ini_options");
            native.extend(toml_section(text, &["tool", "pytest", "ini_options"]).unwrap_or_default());
            Some(native)
        }
        "tox.ini" => ini_section(text, "pytest"),
        "setup.cfg" => ini_section(text, "tool:pytest"),
        _ => None,
    }
}

pub(super) fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect())
}

fn toml_section(text: &str, path: &[&str]) -> Option<Section> {
    let root: toml::Table = text.parse().ok()?;
    let table = path.iter().try_fold(&root, |table, key| table.get(*key)?.as_table())?;
    let text_of = |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let words_of = |value: &toml::Value| match value {
        toml::Value::Array(items) => items.iter().map(text_of).collect(),
        value => words(&text_of(value)),
    };
    Some(table.iter().map(|(key, value)| (key.clone(), words_of(value))).collect())
}

/// Reads as pytest's `iniconfig` does: an indented line continues the value above it.
pub(super) fn ini_values(text: &str, wanted: &str) -> Option<Vec<(String, String)>> {
    let mut values: Option<Vec<(String, String)>> = None;
    let mut inside = false;
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let header =
            line.split(['#', ';']).next().and_then(|line| line.trim_end().strip_prefix('[')?.strip_suffix(']'));
        if let Some(name) = header {
            inside = name.trim() == wanted;
            if inside {
                values.get_or_insert_default();
            }
        } else if inside && let Some(values) = &mut values {
            match (line.starts_with(char::is_whitespace), values.last_mut(), line.split_once(['=', ':'])) {
                (true, Some((_, value)), _) => *value = format!("{value}\n{line}"),
                (false, _, Some((key, value))) => values.push((key.trim().to_owned(), value.to_owned())),
                _ => {}
            }
        }
    }
    values
}

fn ini_section(text: &str, wanted: &str) -> Option<Section> {
    Some(ini_values(text, wanted)?.into_iter().map(|(key, value)| (key, words(&value))).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_keys_that_decide_about_tests_count() {
        let options = "[tool.pytest.ini_options]\naddopts = '-q'\n";
        for (name, before, after, same) in [
            ("pyproject.toml", options, "[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = ['-q']\n", true),
            ("pyproject.toml", options, &format!("{options}markers = ['slow']\n"), true),
            ("pyproject.toml", options, &format!("{options}testpaths = ['a']\n"), false),
            ("pyproject.toml", "", "[tool.pytest]\naddopts = ['-k', 'a']\n", false),
            ("pyproject.toml", "", "[project.entry-points.pytest11]\nrig = 'rig'\n", false),
            (
                "setup.cfg",
                "[tool:pytest]\naddopts = -q -x\n",
                "[a]\r\nb=c\r\n[tool:pytest]\r\naddopts:\r\n -q\r\n -x",
                true,
            ),
            ("setup.cfg", "", "[options.entry_points]\npytest11 =\n  rig = rig\n", false),
            ("tox.ini", "[pytest]\naddopts = -q\n", "[pytest] # ours\naddopts = -q\n  --deselect a\n", false),
            ("tox.ini", "[testenv]\ndeps = a\n", "[testenv]\ndeps = b\n", true),
            ("setup.py", "setup()", "setup(entry_points={'pytest11': ['rig = rig']})", false),
        ] {
            assert_eq!(test_settings(name, before) == test_settings(name, after), same, "{after}");
        }
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn a_section_is_read_whatever_surrounds_it(noise in "[a=:;# \\[\\]\u{e9}\n]{0,30}", value in "[a-z]{1,5}") {
            let text = format!("{noise}\n[pytest]\nkey =\n\t{value}\n[other]\n{noise}");
            prop_assert_eq!(ini_section(&text, "pytest"), Some(Section::from([("key".to_owned(), vec![value])])));
        }
    }
}
