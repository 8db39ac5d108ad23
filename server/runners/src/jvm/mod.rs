//! Maven and Gradle projects. A reactor or a build of several modules is one project.
//!
//! Invariant: a cold run is the build tool's own, offline and from empty output folders. The probe only listens to
//! JUnit and leaves out the tests that were not asked for. Only a [repeat](crate::repeat) starts from such a run's outputs.

mod compiler;
mod gradle;
mod jdk;
mod layout;
mod maven;
mod private;
mod program;
mod surefire;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use redgreen_core::words::shell_line;
use redgreen_core::{RelPath, RunnerInfo, TestId, digest};
use redgreen_sandbox::{Access, Command, Paths, clear_way, read_text};
use tracing::debug;

use self::jdk::Jdk;
use self::layout::Layout;
use self::program::Program;
use crate::error::RunnerError;
use crate::logins::Libraries;
use crate::repeat;
use crate::runner::{Context, Diagnosis, Found, Launch, Mode, Role, Runner};
use crate::tally::Tally;

/// For a JVM that ends within seconds, the optimising compiler and a parallel collector cost more than they give.
const QUICK_START: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
/// The same for a build tool's JVM, whose collector the project may have chosen. Tests run in another, as they would.
const QUICK_BUILD: &str = QUICK_START[0];
/// Code that is not optimised takes more stack, and javac would overflow on a long expression that it otherwise takes.
const DEEP_STACK: &str = "-Xss8m";

/// What differs between Maven and Gradle.
trait Tool: Send + Sync {
    fn name(&self) -> &'static str;

    fn program(&self) -> &Program;

    /// The repositories and caches that it reads.
    fn libraries(&self) -> Vec<&Libraries>;

    /// What else it reads: the JDKs that toolchains may ask for, and their list.
    fn toolchains(&self) -> Vec<PathBuf>;

    /// Where `mvn install` puts what it has built.
    fn local_repository(&self) -> &Path;

    /// Adds its arguments and variables to the command that starts it.
    fn configure(&self, command: Command, build: &ToolStart) -> Result<Command, RunnerError>;

    fn test_settings(&self, file: &RelPath, text: &str) -> Option<String>;

    /// The arguments that run one class or method in a terminal.
    fn select(&self, file: &RelPath, class: &str, method: Option<&str>) -> Vec<String>;

    /// Explains a failure other than the compiler's.
    fn diagnose(&self, output: &str, paths: &Paths) -> Option<Diagnosis>;

    /// See [`Runner::tally`].
    fn tally(&self, _tree: &Path, _start: SystemTime, _output: &str) -> Tally {
        Tally::default()
    }

    /// Whether a failed test may be run again in the same JVM.
    fn retries(&self) -> bool {
        false
    }
}

/// One start of the build tool.
struct ToolStart<'a> {
    launch: &'a Launch<'a>,
    /// The option that loads the probe into a test JVM.
    agent: String,
    /// A name of the channel without spaces, for options that tools split into words.
    alias: PathBuf,
    /// The project's own part of the persistent cache.
    cache: PathBuf,
    /// Where dependencies are, or are to be, that redgreen has fetched.
    fetched: Option<PathBuf>,
    fetching: bool,
    /// The test files wanted, and the classes they may declare. `None` to look everywhere.
    selected: Option<(Vec<RelPath>, Vec<String>)>,
    /// Where to describe the test JVMs, for workers and repeats.
    descriptions: Option<PathBuf>,
}

struct Jvm {
    tool: Box<dyn Tool>,
    jdk: Jdk,
    layout: Layout,
    /// Names the files and settings that a build depends on.
    state: String,
    /// Names the build scripts, which decide what must be fetched.
    manifests: String,
    follows_command: bool,
}

pub(crate) fn detect(context: &Context) -> Vec<Found> {
    let named = context.settings.command.as_ref().map(|command| tool_name(command));
    let has = |dir: &RelPath, name: &str| dir.join(name).is_ok_and(|file| context.mirror.has(&file));
    let mut roots: BTreeMap<RelPath, &str> = maven::roots(context).into_iter().map(|dir| (dir, "mvn")).collect();
    for dir in gradle::roots(context) {
        // Where both can build a project, its wrapper shows which one its authors use.
        let prefers_gradle = match named {
            Some(name) if dir.is_root() => name == "gradle",
            _ => has(&dir, "gradlew") && !has(&dir, "mvnw"),
        };
        if !roots.contains_key(&dir) || prefers_gradle {
            roots.insert(dir, "gradle");
        }
    }
    let dirs: Vec<RelPath> = roots.keys().cloned().collect();
    roots.retain(|dir, name| !dir.is_root() || named.is_none_or(|named| named == *name));
    let layouts = roots.into_iter().map(|(dir, name)| (Layout::read(context, dir, &dirs), name));
    layouts
        .filter(|(layout, _)| layout.has_tests())
        .map(|(layout, name)| (layout.dir.clone(), Jvm::open(context, layout, name)))
        .collect()
}

/// `mvn` or `gradle`, also for their wrappers.
fn tool_name(command: &[String]) -> &str {
    command.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default().trim_end_matches('w')
}

/// A variable of the project's settings, else of the user's environment.
fn variable<'a>(context: &'a Context, name: &str) -> Option<&'a str> {
    context.settings.env.get(name).map(String::as_str).or_else(|| context.host.var(name))
}

/// Writes options for the `java` launcher into the channel, and returns the one word that stands for them.
fn options_file(build: &ToolStart, name: &str, options: &[String]) -> std::io::Result<String> {
    let quoted = options.iter().map(|option| format!("\"{}\"\n", option.replace('\\', "\\\\").replace('"', "\\\"")));
    fs::write(build.launch.channel.join(name), quoted.collect::<String>())?;
    Ok(format!("@{}", build.alias.join(name).display()))
}

impl Jvm {
    fn open(context: &Context, layout: Layout, name: &str) -> Result<Box<dyn Runner>, RunnerError> {
        layout.check_framework(context)?;
        let jdk = Jdk::find(context)?;
        let tool: Box<dyn Tool> = match name {
            "mvn" => Box::new(maven::Maven::open(context, &layout)?),
            _ => Box::new(gradle::Gradle::open(context, &layout)?),
        };
        let snapshot = context.mirror.snapshot();
        let state = format!("{snapshot} {:?} {:?} {:?}", context.settings, jdk.home, tool.program().path);
        let scripts = context.mirror.files().iter().filter(|file| layout.is_build_script(file));
        let manifests = digest(scripts.filter_map(|file| context.text(file)).collect::<String>());
        let follows_command = layout.dir.is_root() && context.settings.command.is_some();
        Ok(Box::new(Jvm { tool, jdk, layout, state, manifests, follows_command }))
    }

    fn cache(&self, paths: &Paths) -> PathBuf {
        paths.cache.join("jvm").join(digest(self.layout.dir.as_str()))
    }

    fn libraries(&self) -> Vec<PathBuf> {
        self.tool.libraries().into_iter().map(|libraries| libraries.shown().to_owned()).collect()
    }

    fn java(&self, launch: &Launch) -> Command {
        Command::new(self.jdk.home.join("bin/java"), self.layout.dir.under(&launch.paths.root)).args(QUICK_START)
    }

    fn prepare_libraries(&self) -> Result<(), RunnerError> {
        for libraries in self.tool.libraries() {
            libraries.prepare()?;
        }
        Ok(())
    }

    /// Speaks on the channel for the command that is to be added.
    fn on_channel(&self, launch: &Launch) -> Command {
        let shell = Command::new("/bin/sh", self.layout.dir.under(&launch.paths.root));
        shell.args([&launch.probes.join("jvm/launch.sh"), launch.channel]).env("JAVA_HOME", &self.jdk.home)
    }

    /// The probe's jar, and the command that compiles it if it is not there yet.
    fn probe(&self, launch: &Launch) -> (PathBuf, Vec<Command>) {
        let tail = format!("jvm/probe-{}/probe.jar", digest(launch.probes.as_os_str().as_encoded_bytes()));
        let kept = launch.paths.cache.join(&tail);
        let jar = if launch.paths.cache_is_writable || kept.exists() { kept } else { launch.paths.scratch.join(&tail) };
        if jar.exists() {
            return (jar, Vec::new());
        }
        let sources = launch.probes.join("jvm");
        let compile = self.java(launch).args([&sources.join("Build.java"), &sources, &jar]);
        (jar, vec![compile])
    }

    /// Where a build of just this tree is kept from job to job, which spares each worker a build of its own.
    fn kept_build(&self, launch: &Launch) -> PathBuf {
        let name =
            digest(format!("{} {} {:?} {:?}", self.state, launch.patch.to_diff(), launch.probes, self.libraries()));
        self.cache(launch.paths).join("built").join(name).with_extension("tar")
    }

    fn write_settings(&self, launch: &Launch, run_tests: bool, describe: bool) -> std::io::Result<()> {
        let settings = serde_json::json!({
            "root": launch.paths.root.to_string_lossy(),
            "project": self.layout.dir.to_string(),
            "sources": self.layout.sources_with(launch.patch),
            "run_tests": run_tests,
            "retries": self.tool.retries(),
            "describe": describe,
        });
        fs::write(launch.channel.join("jvm.json"), settings.to_string())
    }

    fn build(&self, launch: &Launch, jar: &Path, describe: bool, fetching: bool) -> Result<Command, RunnerError> {
        self.write_settings(launch, launch.mode == Mode::Cold && !fetching, describe)?;
        let descriptions = launch.channel.join("built");
        if describe {
            fs::create_dir_all(&descriptions)?;
        }
        let cache = self.cache(launch.paths);
        let program = self.tool.program();
        let fetched = cache.join("fetched");
        // Once the build scripts change, the user's own repository is the likelier to be complete.
        let current = read_text(&fetched.join("for")) == self.manifests;
        let mut command = self.on_channel(launch).args(program.words(launch.paths, &fetched, fetching)?);
        let mut alias = launch.channel.to_owned();
        if alias.to_string_lossy().contains(|c: char| c.is_whitespace() || "*?['\"$".contains(c)) {
            alias = Path::new("/tmp").join(format!("redgreen-{}", digest(alias.as_os_str().as_encoded_bytes())));
            command = command.env("REDGREEN_ALIAS", &alias);
        }
        let build = ToolStart {
            launch,
            agent: format!("-javaagent:{}={}", jar.display(), launch.channel.display()),
            alias,
            cache,
            fetched: if fetching || current { Some(fetched) } else { None },
            fetching,
            selected: launch.tests.and_then(|tests| self.layout.select(tests, launch)),
            descriptions: if describe { Some(descriptions) } else { None },
        };
        self.tool.configure(command, &build)
    }

    /// A build that runs tests. It is kept if workers or repeats may follow.
    fn cold(&self, launch: &Launch, jar: &Path) -> Result<Command, RunnerError> {
        let first = launch.paths.cache_is_writable;
        let kept = self.kept_build(launch);
        let for_repeats = (launch.proof || (first && launch.coverage)) && !launch.resumed;
        let for_workers = first && (launch.tests.is_none() || !self.layout.has_modules()) && !kept.exists();
        let mut command = self.build(launch, jar, for_repeats || for_workers, false)?;
        if for_repeats {
            command = command.env("REDGREEN_FOR_REPEATS", repeat::to_keep(launch.paths, &self.layout.dir));
        }
        if for_workers && let Some(folder) = kept.parent() {
            clear_way(&launch.paths.cache, &kept)?;
            // Only the latest build is of any use.
            if let Err(error) = fs::remove_dir_all(folder) {
                debug!(%error, "no earlier build was removed");
            }
            fs::create_dir_all(folder)?;
            command = command.env("REDGREEN_FOR_WORKERS", &kept);
        }
        Ok(command)
    }

    /// Takes the place of a build.
    fn unpack(&self, launch: &Launch, archive: &Path) -> std::io::Result<Command> {
        self.write_settings(launch, launch.mode == Mode::Cold, false)?;
        let script = launch.probes.join("jvm/unpack.sh");
        Ok(Command::new("/bin/sh", &launch.paths.root).args([&script, archive, launch.channel]))
    }
}

impl Runner for Jvm {
    fn info(&self) -> RunnerInfo {
        let program = self.tool.program();
        let reason = format!("{}, on {}", program.reason, self.jdk.reason);
        RunnerInfo {
            name: self.tool.name().to_owned(),
            dir: self.layout.dir.clone(),
            command: program.command(),
            reason,
        }
    }

    fn access(&self) -> Access {
        let tool = self.tool.program().path.iter().filter_map(|path| path.ancestors().nth(2)).map(Path::to_owned);
        Access {
            read: tool.chain(self.jdk.reads()).chain(self.tool.toolchains()).chain(self.libraries()).collect(),
            network: false,
        }
    }

    /// A released version never changes, so only snapshots count.
    fn package_folders(&self) -> Vec<PathBuf> {
        let mut snapshots = Vec::new();
        let mut pending = vec![self.tool.local_repository().to_owned()];
        while let Some(folder) = pending.pop() {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    continue;
                }
                if entry.file_name().to_string_lossy().ends_with("-SNAPSHOT") {
                    snapshots.push(entry.path());
                } else {
                    pending.push(entry.path());
                }
            }
        }
        snapshots
    }

    fn launch(&self, launch: &Launch) -> Result<Vec<Command>, RunnerError> {
        self.prepare_libraries()?;
        let (jar, mut steps) = self.probe(launch);
        let kept = self.kept_build(launch);
        let given = repeat::given(launch.paths);
        if launch.mode == Mode::Cold {
            if given.exists() {
                let java = self.java(launch).arg("-cp").arg(&jar).arg("redgreen.worker.Repeat").arg(&jar);
                steps.extend([self.unpack(launch, &given)?, self.on_channel(launch).arg(java.program).args(java.args)]);
            } else {
                steps.push(self.cold(launch, &jar)?);
            }
            return Ok(steps);
        }
        steps.push(if kept.exists() { self.unpack(launch, &kept)? } else { self.build(launch, &jar, true, false)? });
        let internals =
            ["api", "code"].map(|name| format!("--add-exports=jdk.compiler/com.sun.tools.javac.{name}=ALL-UNNAMED"));
        let worker = self.java(launch).args(internals).args([DEEP_STACK, "-Xmx1g", "-cp"]).arg(&jar);
        let worker = worker.arg("redgreen.worker.Worker").arg(&jar);
        steps.push(worker.env("JAVA_HOME", &self.jdk.home));
        Ok(steps)
    }

    fn owns(&self, file: &RelPath) -> bool {
        layout::is_source(file)
    }

    fn role(&self, file: &RelPath) -> Role {
        self.layout.role(file)
    }

    fn test_settings(&self, file: &RelPath, text: &str) -> Option<String> {
        if file.is_within(&self.layout.dir) { self.tool.test_settings(file, text) } else { None }
    }

    fn follows_command(&self) -> bool {
        self.follows_command
    }

    fn rerun_command(&self, test: &TestId) -> String {
        let program = self.tool.program();
        let file = test.file();
        if !layout::is_source(&file) {
            return program.command();
        }
        let name = test.name().and_then(|name| name.split(['[', '(']).next()).unwrap_or_default();
        let mut path: Vec<&str> = name.split("::").filter(|part| !part.is_empty()).collect();
        let method = path.pop();
        path.insert(0, layout::stem(&file));
        format!("{} {}", program.command(), shell_line(self.tool.select(&file, &path.join("$"), method)))
    }

    fn diagnose(&self, output: &str, paths: &Paths) -> Option<Diagnosis> {
        let unfit = self.jdk.unfit(output).map(Diagnosis::Setup);
        unfit
            .or_else(|| compiler::errors(output, &paths.root).map(Diagnosis::Build))
            .or_else(|| self.tool.diagnose(output, paths))
    }

    fn tally(&self, tree: &Path, start: SystemTime, output: &str) -> Tally {
        self.tool.tally(tree, start, output)
    }

    fn install(&self, launch: &Launch) -> Result<Vec<Command>, RunnerError> {
        self.prepare_libraries()?;
        let (jar, mut steps) = self.probe(launch);
        let fetched = self.cache(launch.paths).join("fetched");
        clear_way(&launch.paths.cache, &fetched)?;
        fs::create_dir_all(&fetched)?;
        steps.push(self.build(launch, &jar, false, true)?);
        let mark = ["-c", "printf %s \"$1\" >for", "sh", &self.manifests];
        steps.push(Command::new("/bin/sh", fetched).args(mark));
        Ok(steps)
    }
}
