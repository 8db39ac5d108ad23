//! Projects in temporary folders, and the binary run on them.

pub mod agent;
pub mod client;
pub mod jvm;
pub mod node;
pub mod terminal;
pub mod web;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use redgreen_core::{Cancel, FileChange, Patch, RelPath};
use redgreen_runners::{RunnerSettings, Suite};
use redgreen_sandbox::{Host, Isolation, Limits, Mirror, Sandbox};
use serde_json::Value;

/// Every runner's main tests pass in each of these.
pub const LAYOUTS: [&str; 2] = ["overlay", "elsewhere"];

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The binary that cargo has built beside this test or benchmark.
pub fn binary() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("redgreen")
}

/// Something that `scripts/setup` has put below `.tools`.
#[track_caller]
pub fn tool(path: &str) -> PathBuf {
    let tools = repository().join(".tools");
    let path = tools.canonicalize().unwrap_or(tools).join(path);
    assert!(path.exists(), "{} is missing; run scripts/setup to install it", path.display());
    path
}

pub struct Project {
    /// Holds the project, and the cache, state and settings that redgreen uses for it.
    pub outer: tempfile::TempDir,
    pub root: PathBuf,
    pub env: BTreeMap<String, String>,
}

impl Project {
    /// Python projects find pytest in an active environment, unless they bring their own.
    pub fn new(files: &[(&str, &str)]) -> Project {
        let outer = tempfile::Builder::new().prefix("redgreen-test").tempdir().unwrap();
        let base = outer.path().canonicalize().unwrap();
        let mut env = Host::current().env;
        env.retain(|name, _| !["CONDA_PREFIX", "PYTHONPATH"].contains(&name.as_str()) && !name.starts_with("GIT_"));
        for (name, dir) in [("XDG_CACHE_HOME", "cache"), ("XDG_STATE_HOME", "state"), ("XDG_CONFIG_HOME", "config")] {
            env.insert(name.to_owned(), base.join(dir).display().to_string());
        }
        // Should Podman fail, a daemon of this machine must not be tried in its place.
        env.insert("DOCKER_HOST".to_owned(), format!("unix://{}", base.join("docker.sock").display()));
        // The models of this machine are not the tests' to find.
        static NO_MODELS: LazyLock<web::Server> =
            LazyLock::new(|| web::Server::playing(vec![web::Act::Raw(String::new())]));
        env.retain(|name, _| !name.ends_with("_API_KEY"));
        env.extend(["OLLAMA_HOST", "LM_STUDIO_API_BASE"].map(|name| (name.to_owned(), NO_MODELS.url())));
        let python = env.get("REDGREEN_TEST_PYTHON").cloned().unwrap_or_else(|| "python".to_owned());
        env.insert("VIRTUAL_ENV".to_owned(), tool(&python).display().to_string());
        let project = Project { outer, root: base.join("project"), env };
        fs::create_dir(&project.root).unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A copy of a folder below `fixtures`.
    pub fn fixture(name: &str) -> Project {
        let project = Project::new(&[]);
        let source = repository().join("fixtures").join(name).join(".");
        assert!(Command::new("cp").arg("-R").args([&source, &project.root]).status().unwrap().success());
        project
    }

    /// With the environment that has Django and no pytest.
    pub fn without_pytest(self) -> Project {
        self.with("VIRTUAL_ENV", tool("python-django"))
    }

    pub fn with(mut self, name: &str, value: impl AsRef<Path>) -> Project {
        self.env.insert(name.to_owned(), value.as_ref().display().to_string());
        self
    }

    pub fn in_layout(self, layout: &str) -> Project {
        self.with("REDGREEN_LAYOUT", layout)
    }

    /// Gives the user these settings of their own.
    pub fn configured(self, settings: &str) -> Project {
        let dir = Path::new(&self.env["XDG_CONFIG_HOME"]).join("redgreen");
        fs::create_dir_all(&dir).unwrap();
        fs::write(dir.join("config.toml"), settings).unwrap();
        self
    }

    /// In a back end, such as `landlock`, or in one with a layout, such as `bubblewrap:copy`.
    pub fn in_sandbox(self, name: &str) -> Project {
        let (isolation, layout) = name.split_once(':').unwrap_or((name, ""));
        self.with("REDGREEN_TEST_ISOLATION", isolation)
            .in_layout(layout)
            .configured(&format!("isolation = {isolation:?}"))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.root.join(path)).unwrap()).into_owned()
    }

    /// Any program, in the project, with its environment and outside any sandbox.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.command("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        let output = git.args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn commit(&self) {
        for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "State", "--allow-empty"]] {
            self.git(args);
        }
    }

    pub fn redgreen(&self) -> Command {
        self.command(binary())
    }

    /// Runs redgreen with `--json`. Unless it is asked to write, the tree must stay as it was.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Ran {
        let before = self.tree();
        let output = self.redgreen().args(args).arg("--json").output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("no JSON ({error}): {stderr}"));
        assert!(args.contains(&"--apply") || args[0] == "undo" || before == self.tree(), "{args:?} changed the tree");
        Ran { code: output.status.code().unwrap(), json }
    }

    /// The patch that gives each file this content, or deletes it.
    pub fn patch(&self, files: &[(&str, Option<&str>)]) -> Patch {
        let change = |&(path, text): &(&str, Option<&str>)| {
            let before = fs::read(self.root.join(path)).ok().map(Into::into);
            (RelPath::new(path).unwrap(), FileChange::new(before, text.map(|text| text.as_bytes().into())))
        };
        files.iter().map(change).collect()
    }

    /// Runs `verify` on the patch that gives each file this content, or deletes it.
    #[track_caller]
    pub fn verify(&self, files: &[(&str, Option<&str>)]) -> Ran {
        let file = self.outer.path().join("change.patch");
        fs::write(&file, self.patch(files).to_diff()).unwrap();
        self.run(&["verify", "--patch", file.to_str().unwrap()])
    }

    pub fn host(&self) -> Host {
        Host { env: self.env.clone() }
    }

    pub fn sandbox(&self) -> (Arc<Sandbox>, Arc<Mirror>) {
        // The sandbox's helper is the binary.
        let mut host = self.host();
        host.env.insert("PATH".to_owned(), format!("{}:{}", binary().parent().unwrap().display(), self.env["PATH"]));
        let isolation = host.var("REDGREEN_TEST_ISOLATION").map_or(Isolation::Bubblewrap, |name| name.parse().unwrap());
        let layout = host.var("REDGREEN_LAYOUT").map(|name| name.parse().unwrap());
        let cache = self.outer.path().join("cache/redgreen");
        let sandbox = Sandbox::probe(isolation, layout, &host, &cache).unwrap_or_else(|error| panic!("{error}"));
        let mirror = Mirror::open(&sandbox, &self.root, &Cancel::default()).unwrap();
        (Arc::new(sandbox), Arc::new(mirror))
    }

    /// The project's runners, for tests that speak to a probe directly.
    pub fn suite(&self) -> Suite {
        let (sandbox, mirror) = self.sandbox();
        let timeout = Duration::from_secs(30);
        Suite::discover(sandbox, mirror, &self.host(), RunnerSettings::default(), Limits::default(), timeout).unwrap()
    }

    /// Every entry with its mode and content. Dependency folders are only listed.
    pub fn tree(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let (mut tree, mut pending) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(dir) = pending.pop() {
            for item in fs::read_dir(&dir).unwrap().map(Result::unwrap) {
                let meta = item.metadata().unwrap();
                let content = if meta.is_file() { fs::read(item.path()).unwrap() } else { Vec::new() };
                tree.insert(item.path(), (meta.permissions().mode(), content));
                pending.extend(
                    (meta.is_dir() && !dir.ends_with("node_modules") && !dir.ends_with(".venv")).then(|| item.path()),
                );
            }
        }
        tree
    }
}

pub struct Ran {
    pub code: i32,
    pub json: Value,
}

impl Ran {
    /// Asserts the outcome, and the exit code that the contract gives it.
    #[track_caller]
    pub fn is(self, outcome: &str) -> Ran {
        let code = match outcome {
            "passing" | "explained" | "verified" | "reproduced" | "analyzed" | "ready" | "undone" | "cleaned" => 0,
            "listed" | "preserved" => 0,
            "bad_input" => 2,
            "setup_failure" | "tool_failure" => 3,
            _ => 1,
        };
        assert_eq!((self.json["outcome"].as_str(), self.code), (Some(outcome), code), "{:#}", self.json);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        assert!(
            self.json["reason"].as_str().unwrap().to_lowercase().contains(&words.to_lowercase()),
            "no `{words}` in {:#}",
            self.json
        );
        self
    }

    #[track_caller]
    pub fn checked(self, name: &str, result: &str) -> Ran {
        let check = self.json["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
        assert_eq!(check.and_then(|check| check["result"].as_str()), Some(result), "{name} in {:#}", self.json);
        self
    }

    /// Passed, failed and skipped.
    pub fn counts(&self) -> [u64; 3] {
        ["passed", "failed", "skipped"].map(|status| self.json["tests"][status].as_u64().unwrap())
    }

    pub fn failures(&self) -> Vec<&str> {
        self.json["failures"].as_array().unwrap().iter().map(|failure| failure["id"].as_str().unwrap()).collect()
    }

    /// The lines that the patch adds, trimmed.
    pub fn added(&self) -> Vec<&str> {
        let lines = self.json["patch"].as_str().unwrap_or_default().lines().filter(|line| !line.starts_with("+++"));
        lines.filter_map(|line| line.strip_prefix('+')).map(str::trim).collect()
    }
}
