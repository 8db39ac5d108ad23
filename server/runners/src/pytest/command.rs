//! Reads a test command that the user has set as an interpreter and arguments for pytest.
//!
//! Launchers such as `uv run` are looked through and never started: they would want the network and the home folder.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Invocation {
    /// The command up to pytest's own arguments; empty if the user has set none.
    pub words: Vec<String>,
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
    /// `None` if the command does not start pytest.
    pub fn parse(words: &[String]) -> Option<Invocation> {
        let base = |index: usize| words[index].rsplit('/').next().unwrap_or_default();
        let at = (0..words.len()).find(|&index| {
            let is_value = index > 0 && ["--with", "-w", "--group", "--extra", "-n"].contains(&&*words[index - 1]);
            ["pytest", "py.test", "pytest-3"].contains(&base(index)) && !is_value
        })?;
        let mut invocation =
            Invocation { words: words[..=at].to_vec(), args: words[at + 1..].to_vec(), ..Invocation::default() };

        let mut first = if base(0) == "env" { 1 } else { 0 };
        while first < at
            && let Some((name, value)) = words[first].split_once('=')
        {
            invocation.env.insert(name.to_owned(), value.to_owned());
            first += 1;
        }
        invocation.as_script = at == 0 || words[at - 1] != "-m";
        let is_python = |&index: &usize| base(index).starts_with("python") || base(index).starts_with("pypy");
        let python = if invocation.as_script { None } else { (first..at).rfind(is_python) };
        if let Some(python) = python {
            // `-m coverage run -m pytest` measures, and changes nothing else.
            invocation.python_args = words[python + 1..].iter().take_while(|word| *word != "-m").cloned().collect();
        }
        if LAUNCHERS.contains(&base(first)) {
            let named =
                words[first..at].windows(2).find(|pair| ["-n", "--name", "--prefix", "-p"].contains(&&*pair[0]));
            if base(first).ends_with("conda") || base(first).ends_with("mamba") {
                invocation.conda = named.map(|pair| pair[1].clone());
            }
        } else if first == at || python == Some(first) {
            invocation.program = Some(words[first].clone());
        } else if base(first) != "coverage" {
            return None;
        }
        Some(invocation)
    }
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
            ("python -m unittest", None),
            ("npm test", None),
        ] {
            let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
            let got = Invocation::parse(&words).map(|it| {
                let program = it.program.or(it.conda).unwrap_or("-".to_owned());
                let style = if it.as_script { "script" } else { "module" };
                format!("{program} {style} [{}] [{}]", it.python_args.join(" "), it.args.join(" "))
            });
            assert_eq!(got.as_deref(), want, "{line}");
        }
    }
}
