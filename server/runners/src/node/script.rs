//! Follows a script through the scripts that it calls and the wrappers around its programs, down to the programs.

use std::collections::BTreeMap;

use globset::Glob;

use super::shell::{self, Word};

/// Scripts may call each other in a circle.
const MAX_DEPTH: usize = 8;
const MANAGERS: [&str; 3] = ["npm", "yarn", "pnpm"];
/// With these a package manager runs the scripts of other packages, which are projects of their own.
const ELSEWHERE: [&str; 9] =
    ["-r", "--recursive", "--filter", "-F", "--workspaces", "-ws", "--workspace", "-w", "--prefix"];
/// Programs that run the rest of their line, each with its options that take a value.
const WRAPPERS: [(&str, &[&str]); 9] = [
    ("export", &[]),
    ("env", &["-u"]),
    ("cross-env", &[]),
    ("time", &[]),
    ("exec", &[]),
    ("npx", &["-p", "--package"]),
    ("dotenv", &["-e", "-c"]),
    ("c8", COVERAGE_OPTIONS),
    ("nyc", COVERAGE_OPTIONS),
];
#[rustfmt::skip]
const COVERAGE_OPTIONS: &[&str] = &[
    "-r", "--reporter", "-o", "--reports-dir", "--report-dir", "-x", "--exclude", "-n", "--include", "-c", "--config",
    "-e", "--extension", "--src", "--lines", "--branches", "--functions", "--statements", "--temp-directory",
];
/// Node's options that take their value as the next word.
#[rustfmt::skip]
const NODE_OPTIONS: [&str; 20] = [
    "-r", "--require", "--import", "--loader", "--experimental-loader", "-C", "--conditions", "--env-file",
    "--env-file-if-exists", "--disable-warning", "--test-reporter", "--test-reporter-destination", "--test-concurrency",
    "--test-name-pattern", "--test-skip-pattern", "--test-timeout", "--test-isolation", "--test-global-setup",
    "--test-coverage-include", "--test-coverage-exclude",
];

/// One program that a script runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Step {
    pub env: BTreeMap<String, String>,
    /// For Node.js itself, each as one word.
    pub flags: Vec<String>,
    /// A command's name; `node` if the arguments are scripts.
    pub program: String,
    pub args: Vec<Word>,
    /// The runner's own options for measuring coverage, which are kept apart from the others.
    pub coverage: Vec<String>,
    /// The coverage tool that starts the runner, and its options.
    pub coverage_tool: Vec<String>,
}

impl Step {
    pub fn has(&self, arg: &str) -> bool {
        self.args.iter().any(|word| word.text.split('=').next() == Some(arg))
    }
}

pub(super) struct Scripts<'a> {
    pub scripts: &'a BTreeMap<String, String>,
    pub env: &'a BTreeMap<String, String>,
}

impl Scripts<'_> {
    /// The steps of a named script, with those of its `pre` script.
    pub fn of(&self, name: &str) -> Vec<Step> {
        self.named(name, &[], self.env, 0)
    }

    pub fn of_command(&self, words: &[String]) -> Vec<Step> {
        self.command(&words.iter().map(|word| Word::new(word)).collect::<Vec<_>>(), self.env.clone(), 0)
    }

    fn named(&self, name: &str, args: &[Word], env: &BTreeMap<String, String>, depth: usize) -> Vec<Step> {
        if depth >= MAX_DEPTH {
            return Vec::new();
        }
        let Some(script) = self.scripts.get(name) else { return Vec::new() };
        let mut steps = self.named(&format!("pre{name}"), &[], env, depth + 1);
        steps.extend(self.script(script, args, env.clone(), depth + 1));
        steps
    }

    fn script(&self, script: &str, args: &[Word], mut env: BTreeMap<String, String>, depth: usize) -> Vec<Step> {
        let mut commands = shell::commands(script, &env);
        if let Some(last) = commands.last_mut() {
            last.extend_from_slice(args);
        }
        let mut steps = Vec::new();
        for words in commands {
            if words[0].text == "export" {
                env.extend(words.iter().filter_map(assignment));
            }
            steps.extend(self.command(&words, env.clone(), depth));
        }
        steps
    }

    fn command(&self, mut words: &[Word], mut env: BTreeMap<String, String>, depth: usize) -> Vec<Step> {
        while let Some((name, value)) = words.first().and_then(assignment) {
            env.insert(name, value);
            words = &words[1..];
        }
        if depth >= MAX_DEPTH {
            return Vec::new();
        }
        let Some((first, args)) = words.split_first() else { return Vec::new() };
        let program = first.text.rsplit('/').next().unwrap_or_default();
        if let Some((_, valued)) = WRAPPERS.iter().find(|(name, _)| *name == program) {
            let (options, rest) = split_options(args, valued);
            let mut steps = self.command(rest, env, depth);
            if ["c8", "nyc"].contains(&program) {
                let tool = [vec![program.to_owned()], options.clone()].concat();
                for step in &mut steps {
                    step.coverage_tool.clone_from(&tool);
                }
            }
            if program == "dotenv" {
                let named: Vec<&str> = options.iter().filter_map(|option| option.strip_prefix("-e=")).collect();
                let files = if named.is_empty() { vec![".env"] } else { named };
                for step in &mut steps {
                    step.flags.extend(files.iter().map(|file| format!("--env-file={file}")));
                }
            }
            return steps;
        }
        match (program, args) {
            _ if MANAGERS.contains(&program) => self.manager(program, args, env, depth),
            ("run-s" | "run-p" | "npm-run-all" | "npm-run-all2", _) => {
                let patterns = args.iter().filter_map(|word| Some(Glob::new(&word.text).ok()?.compile_matcher()));
                let names = patterns.flat_map(|pattern| self.scripts.keys().filter(move |name| pattern.is_match(name)));
                names.flat_map(|name| self.named(name, &[], &env, depth + 1)).collect()
            }
            ("glob" | "sh" | "bash", [option, script, rest @ ..]) if option.text == "-c" => {
                self.script(&script.text, rest, env, depth + 1)
            }
            ("node", [option, name, rest @ ..]) if option.text == "--run" => {
                self.named(&name.text, without_dashes(rest), &env, depth + 1)
            }
            ("node" | "tsx", _) => vec![node(program, args, env)],
            _ => vec![Step { env, program: program.to_owned(), args: args.to_vec(), ..Step::default() }],
        }
    }

    fn manager(&self, manager: &str, args: &[Word], env: BTreeMap<String, String>, depth: usize) -> Vec<Step> {
        let mut own = args.iter().take_while(|word| word.text != "--");
        if own.any(|word| ELSEWHERE.contains(&word.text.split('=').next().unwrap_or_default())) {
            return Vec::new();
        }
        let mut rest = split_options(args, &[]).1;
        let verb = rest.first().map_or("", |word| &word.text);
        if ["run", "run-script", "exec", "dlx"].contains(&verb) {
            rest = split_options(&rest[1..], &[]).1;
        }
        match rest.split_first() {
            Some((name, passed)) if verb != "exec" && self.scripts.contains_key(&name.text) => {
                // npm keeps the options before `--` for itself.
                let skipped = passed
                    .iter()
                    .take_while(|word| manager == "npm" && word.text.starts_with('-') && word.text != "--");
                self.named(&name.text, without_dashes(&passed[skipped.count()..]), &env, depth + 1)
            }
            _ if manager == "npm" && verb != "exec" => Vec::new(),
            _ => self.command(rest, env, depth + 1),
        }
    }
}

/// A script of a package, such as `node_modules/jest/bin/jest.js`, stands for the package's command.
fn node(program: &str, args: &[Word], env: BTreeMap<String, String>) -> Step {
    let (mut flags, args) = split_options(args, &NODE_OPTIONS);
    for flag in &mut flags {
        for (short, long) in [("-r=", "--require="), ("-C=", "--conditions=")] {
            if let Some(value) = flag.strip_prefix(short) {
                *flag = format!("{long}{value}");
            }
        }
    }
    if program == "tsx" {
        flags.insert(0, "--import=tsx".to_owned());
    }
    let package = args.first().and_then(|word| word.text.rsplit_once("node_modules/"));
    match package.and_then(|(_, path)| path.trim_start_matches(".bin/").split('/').next()) {
        Some(name) => Step { env, flags, program: name.to_owned(), args: args[1..].to_vec(), ..Step::default() },
        None => Step { env, flags, program: "node".to_owned(), args: args.to_vec(), ..Step::default() },
    }
}

fn assignment(word: &Word) -> Option<(String, String)> {
    let (name, value) = word.text.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_name { Some((name.to_owned(), value.to_owned())) } else { None }
}

fn without_dashes(words: &[Word]) -> &[Word] {
    match words {
        [dashes, rest @ ..] if dashes.text == "--" => rest,
        _ => words,
    }
}

/// The options in front, each joined to its value by `=`, and the words after them.
pub(super) fn split_options<'a>(mut words: &'a [Word], valued: &[&str]) -> (Vec<String>, &'a [Word]) {
    let mut options = Vec::new();
    loop {
        words = match words {
            [dashes, rest @ ..] if dashes.text == "--" => return (options, rest),
            [option, value, rest @ ..] if valued.contains(&option.text.as_str()) && value.text != "--" => {
                options.push(format!("{}={}", option.text, value.text));
                rest
            }
            [option, rest @ ..] if option.text.starts_with('-') => {
                options.push(option.text.clone());
                rest
            }
            _ => return (options, words),
        };
    }
}

/// Takes out these options with their values, and gives what is left and what was taken. `switches` have a value only
/// if it is a number or a truth value.
pub(super) fn take_options(args: &[Word], switches: &[&str], valued: &[&str]) -> (Vec<Word>, Vec<String>) {
    let mut kept = Vec::new();
    let mut taken = Vec::new();
    let mut words = args.iter().peekable();
    while let Some(word) = words.next() {
        let name = word.text.split(['=', '.']).next().unwrap_or_default();
        let value = if valued.contains(&name) {
            words.next_if(|value| !word.text.contains('=') && !value.text.starts_with('-'))
        } else if switches.contains(&name) {
            words.next_if(|value| ["true", "false"].contains(&value.text.as_str()) || value.text.parse::<u32>().is_ok())
        } else {
            kept.push(word.clone());
            continue;
        };
        taken.extend([word].into_iter().chain(value).map(|word| word.text.clone()));
    }
    (kept, taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_resolves_to_its_programs() {
        let others = [
            ("unit", "c8 --100 -r html node --test"),
            ("check:a", "tsc"),
            ("check:b", "jest"),
            ("loop", "npm run loop"),
        ];
        for (script, want) in [
            ("cross-env TZ=UTC jest --ci", "TZ=UTC jest --ci"),
            ("eslint . && npm run --silent unit -- a.js", "eslint . / --test node a.js"),
            ("export A=1; yarn unit a.js", "A=1 --test node a.js"),
            ("pnpm exec vitest run", "vitest run"),
            ("pnpm -r test", ""),
            ("npm test --workspaces", ""),
            ("run-s check:*", "tsc / jest"),
            ("npm run loop", ""),
            ("node --experimental-vm-modules ./node_modules/jest/bin/jest.js -i", "--experimental-vm-modules jest -i"),
            ("tsx -r ./x.js --test a.ts", "--import=tsx --require=./x.js --test node a.ts"),
            ("dotenv -e .env.test -- npx jest", "--env-file=.env.test jest"),
            ("glob -c 'node --test' 'src/**/*.js'", "--test node src/**/*.js"),
            ("node --run unit", "--test node"),
        ] {
            let scripts = others.into_iter().chain([("test", script)]);
            let scripts = scripts.map(|(name, text)| (name.to_owned(), text.to_owned())).collect();
            let show = |step: Step| {
                let env = step.env.into_iter().map(|(name, value)| format!("{name}={value}"));
                let args = step.args.into_iter().map(|word| word.text);
                env.chain(step.flags).chain([step.program]).chain(args).collect::<Vec<_>>().join(" ")
            };
            let steps = Scripts { scripts: &scripts, env: &BTreeMap::new() }.of("test");
            assert_eq!(steps.into_iter().map(show).collect::<Vec<_>>().join(" / "), want, "{script}");
        }
    }
}
