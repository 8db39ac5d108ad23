//! Reads a test command as an interpreter, a runner and its arguments.
//!
//! Launchers such as `uv run` are looked through and never started: they would want the network and the home folder.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Framework {
    #[default]
    Pytest,
    /// Also a script of the project's that runs a suite.
    Unittest,
    Django,
}

impl Framework {
    pub fn name(self) -> &'static str {
        match self {
            Framework::Pytest => "pytest",
            Framework::Unittest => "unittest",
            Framework::Django => "Django",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Invocation {
    pub framework: Framework,
    /// What Python is told to run, as in `-m unittest` or `manage.py`. Empty for pytest.
    pub entry: Vec<String>,
    /// The command up to the runner's own arguments; empty if the user has set none.
    pub words: Vec<String>,
    /// What in the project gives the command, if the user has set none.
    pub source: Option<String>,
    /// The interpreter or `pytest` script that is named, unless a launcher chooses it.
    pub program: Option<String>,
    /// The environment that `conda run` names, by its name or its folder.
    pub conda: Option<String>,
    /// Started as `pytest`, which does not put the current folder on the import path.
    pub as_script: bool,
    pub python_args: Vec<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

const LAUNCHERS: [&str; 9] = ["uv", "poetry", "pdm", "pipenv", "hatch", "rye", "conda", "mamba", "micromamba"];

impl Invocation {
    /// `None` if the command starts no runner for Python.
    pub fn parse(words: &[String]) -> Option<Invocation> {
        let base = |index: usize| words[index].rsplit('/').next().unwrap_or_default();
        let (at, framework) = (0..words.len()).find_map(|index| {
            let before = if index > 0 { words[index - 1].as_str() } else { "" };
            let tests = words.get(index + 1).is_some_and(|word| word == "test");
            let framework = match base(index) {
                _ if ["--with", "-w", "--group", "--extra", "-n"].contains(&before) => return None,
                "pytest" | "py.test" | "pytest-3" => Framework::Pytest,
                "unittest" if before == "-m" => Framework::Unittest,
                "django" | "django-admin" | "manage.py" if tests => Framework::Django,
                "manage.py" | "setup.py" => return None,
                name if name.ends_with(".py") && !runs_other_module(&words[..index]) => Framework::Unittest,
                _ => return None,
            };
            Some((index, framework))
        })?;
        let is_file = framework != Framework::Pytest && words[at].ends_with(".py");
        let entry = match framework {
            Framework::Pytest => Vec::new(),
            _ if is_file => vec![words[at].clone()],
            _ => vec!["-m".to_owned(), framework.name().to_lowercase()],
        };
        let mut invocation = Invocation {
            framework,
            entry,
            words: words[..=at].to_vec(),
            args: words[at + 1..].to_vec(),
            ..Invocation::default()
        };

        let mut first = if base(0) == "env" { 1 } else { 0 };
        while first < at
            && let Some((name, value)) = words[first].split_once('=')
        {
            invocation.env.insert(name.to_owned(), value.to_owned());
            first += 1;
        }
        invocation.as_script = at == 0 || words[at - 1] != "-m";
        let is_python = |&index: &usize| base(index).starts_with("python") || base(index).starts_with("pypy");
        let python = (first..at).rfind(is_python);
        if let Some(python) = python {
            // `-m coverage run -m pytest` measures, and changes nothing else.
            invocation.python_args = words[python + 1..at].iter().take_while(|word| *word != "-m").cloned().collect();
        }
        if LAUNCHERS.contains(&base(first)) {
            let named =
                words[first..at].windows(2).find(|pair| ["-n", "--name", "--prefix", "-p"].contains(&&*pair[0]));
            if base(first).ends_with("conda") || base(first).ends_with("mamba") {
                invocation.conda = named.map(|pair| pair[1].clone());
            }
        } else if (first == at && !is_file) || python == Some(first) {
            invocation.program = Some(words[first].clone());
        } else if first != at && base(first) != "coverage" {
            return None;
        }
        Some(invocation)
    }

    /// The project's file that starts the runner.
    pub fn script(&self) -> Option<&str> {
        self.entry.first().map(String::as_str).filter(|word| *word != "-m")
    }
}

/// Whether a file after these words is only the argument of a module, such as a linter.
fn runs_other_module(words: &[String]) -> bool {
    words.windows(2).any(|pair| pair[0] == "-m" && pair[1] != "coverage")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_yields_its_program_and_arguments() {
        for (line, want) in [
            ("python3.12 -m pytest -k x", Some("python3.12 module [] [-k x]")),
            ("python -X dev -m pytest", Some("python module [-X dev] []")),
            (".venv/bin/pytest tests", Some(".venv/bin/pytest script [] [tests]")),
            ("uv run --with pytest pytest -q", Some("- script [] [-q]")),
            ("poetry run python -m pytest", Some("- module [] []")),
            ("conda run -n lab pytest", Some("lab script [] []")),
            ("env A=b pytest", Some("pytest script [] []")),
            ("python -m coverage run -m pytest", Some("python module [] []")),
            ("docker compose run app pytest", None),
            ("python -m unittest discover -s t", Some("python module [] [-m unittest discover -s t]")),
            ("python -W error manage.py test a", Some("python script [-W error] [manage.py test a]")),
            ("./manage.py test", Some("- script [] [./manage.py test]")),
            ("coverage run bin/django-admin test", Some("- script [] [-m django test]")),
            ("uv run tests/runtests.py -v", Some("- script [] [tests/runtests.py -v]")),
            ("python manage.py migrate", None),
            ("python setup.py test", None),
            ("python -m flake8 a.py", None),
            ("nosetests a.py", None),
            ("npm test", None),
        ] {
            let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
            let got = Invocation::parse(&words).map(|it| {
                let program = it.program.or(it.conda).unwrap_or("-".to_owned());
                let style = if it.as_script { "script" } else { "module" };
                format!("{program} {style} [{}] [{}]", it.python_args.join(" "), [it.entry, it.args].concat().join(" "))
            });
            assert_eq!(got.as_deref(), want, "{line}");
        }
    }
}
