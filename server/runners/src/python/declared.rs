//! Reads the test commands that a project gives to tox or to make.
//!
//! Invariant: neither is run, and a command with a part that only they could work out is passed over.

use std::collections::BTreeMap;

use lazy_regex::{Captures, regex};

use super::command::Invocation;
use super::config::{ini_values, words};

type Variables = BTreeMap<String, String>;

/// Gives the commands in a file's text, and their variables.
type Reader = fn(&str) -> (Vec<String>, Variables);

/// In the order in which they are found. `read` gives a file of the project's folder.
pub(super) fn commands(read: &dyn Fn(&str) -> Option<String>) -> Vec<Invocation> {
    let mut found = Vec::new();
    let readers: [(&str, Reader); 4] = [
        ("tox.ini", in_tox_ini),
        ("pyproject.toml", in_pyproject),
        ("Makefile", in_makefile),
        ("makefile", in_makefile),
    ];
    for (file, reader) in readers {
        let (lines, mut env) = reader(&read(file).unwrap_or_default());
        env.retain(|_, value| is_plain(value));
        for line in lines.iter().flat_map(|line| line.split("&&")).filter(|line| is_plain(line)) {
            if let Some(mut invocation) = Invocation::parse(&words(line)) {
                invocation.env = env.clone().into_iter().chain(invocation.env).collect();
                // The tool's own interpreter is not the user's.
                found.push(Invocation {
                    source: Some(file.to_owned()),
                    words: Vec::new(),
                    program: None,
                    ..invocation
                });
            }
        }
    }
    found
}

fn is_plain(text: &str) -> bool {
    !text.contains(['{', '$', '`', '|', '>', ';'])
}

fn in_tox_ini(text: &str) -> (Vec<String>, Variables) {
    let values: Variables = ini_values(text, "testenv").unwrap_or_default().into_iter().collect();
    if values.contains_key("changedir") || values.contains_key("change_dir") {
        return Default::default();
    }
    let lines = |keys: &[&str]| -> Vec<String> {
        let text = keys.iter().find_map(|key| values.get(*key)).map(|text| text.replace("\\\n", " "));
        text.unwrap_or_default().lines().map(substituted_as_by_tox).collect()
    };
    let assignments = lines(&["setenv", "set_env"]);
    let env = assignments.iter().filter_map(|line| regex!(r"^\s*(\w+)\s*=\s*(.*)").captures(line));
    (lines(&["commands"]), env.map(|found| (found[1].to_owned(), found[2].trim().to_owned())).collect())
}

fn in_pyproject(text: &str) -> (Vec<String>, Variables) {
    let root: toml::Table = text.parse().unwrap_or_default();
    let Some(tox) = root.get("tool").and_then(|tool| tool.get("tox")) else { return Default::default() };
    if let Some(ini) = tox.get("legacy_tox_ini").and_then(toml::Value::as_str) {
        return in_tox_ini(ini);
    }
    let setting = |key: &str| tox.get("env_run_base")?.get(key);
    let mut lines = Vec::new();
    for command in setting("commands").and_then(toml::Value::as_array).into_iter().flatten() {
        // A table stands for the user's arguments, and may hold their default.
        let parts = command.as_array().into_iter().flatten();
        let parts = parts.flat_map(|part| {
            part.get("default").and_then(toml::Value::as_array).map_or(vec![part], |it| it.iter().collect())
        });
        lines.extend(shlex::try_join(parts.filter_map(toml::Value::as_str)).map(|line| substituted_as_by_tox(&line)));
    }
    let env = setting("set_env").and_then(toml::Value::as_table).into_iter().flatten();
    (lines, env.filter_map(|(name, value)| Some((name.clone(), substituted_as_by_tox(value.as_str()?)))).collect())
}

fn substituted_as_by_tox(line: &str) -> String {
    let line = regex!(r"\{(?:toxinidir|tox_root)\}").replace_all(line, ".");
    let line = regex!(r"\{(?:envpython|env_python)\}").replace_all(&line, "python");
    let line = regex!(r"\{(?:envbindir|env_bin_dir)\}/").replace_all(&line, "");
    regex!(r"\{posargs(?::([^{}]*))?\}|\[\]").replace_all(&line, "$1").into_owned()
}

fn in_makefile(text: &str) -> (Vec<String>, Variables) {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let text = regex!(r"\$\((?:shell pwd|CURDIR|PWD)\)").replace_all(&text, ".");
    let text = regex!(r"`which ([\w-]+)`").replace_all(&text, "$1");
    let mut variables = Variables::new();
    let mut env = Variables::new();
    for found in regex!(r"(?m)^(export +)?(\w+) *[:?]?= *(.*)").captures_iter(&text) {
        let variable = (found[2].to_owned(), found[3].trim().to_owned());
        env.extend(found.get(1).map(|_| variable.clone()));
        variables.extend([variable]);
    }
    let recipe = regex!(r"(?m)^tests?:.*\n((?:\t.*\n?)+)").captures(&text).map(|found| found[1].to_owned());
    let expanded = |line: &str| {
        let value = |found: &Captures| variables.get(&found[1]).cloned().unwrap_or_else(|| found[0].to_owned());
        regex!(r"\$[({](\w+)[)}]").replace_all(line.trim_start_matches(['\t', '@', '-', ' ']), value).into_owned()
    };
    (recipe.unwrap_or_default().lines().map(expanded).collect(), env)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_read_as_its_tool_would() {
        for (file, text, want) in [
            (
                "tox.ini",
                "[testenv]\ncommands =\n  flake8 a.py\n  {envpython} {toxinidir}/manage.py test {posargs:a}\n",
                "./manage.py test a",
            ),
            (
                "tox.ini",
                "[testenv]\nsetenv =\n  A = b\n  C = {envtmpdir}\ncommands = coverage run \\\n  -m unittest []\n",
                "A=b -m unittest",
            ),
            ("tox.ini", "[testenv]\nchangedir = t\ncommands = python -m unittest\n", ""),
            ("tox.ini", "[testenv]\ncommands = python -m unittest {env:WHICH}\n", ""),
            (
                "pyproject.toml",
                "[tool.tox.env_run_base]\ncommands = [['python', '-m', 'unittest', {replace = 'posargs', default = ['-b']}]]",
                "-m unittest -b",
            ),
            (
                "Makefile",
                "export A = b\r\nPY ?= python3\r\n\r\ntest: lint\r\n\t@$(PY) `which django-admin` test\r\n\r\nx:\r\n\tpython x.py\r\n",
                "A=b -m django test",
            ),
            ("Makefile", "test:\n\t$(UNKNOWN) -m unittest\n", ""),
        ] {
            let found = commands(&|name| (name == file).then(|| text.to_owned()));
            let words = found.into_iter().flat_map(|it| {
                it.env.into_iter().map(|(name, value)| format!("{name}={value}")).chain(it.entry).chain(it.args)
            });
            assert_eq!(words.collect::<Vec<_>>().join(" "), want, "{text}");
        }
    }
}
