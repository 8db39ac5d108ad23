//! Gradle: finds builds, and runs their test tasks with the probe added by an init script.
//!
//! Invariant: Gradle runs in a home of its own, so no daemon, credential or cached result crosses the sandbox.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_core::RelPath;
use redgreen_sandbox::{Command, Paths, read_text};

use super::layout::{self, Layout};
use super::{DEEP_STACK, Program, QUICK_BUILD, Tool, ToolStart, compiler, private, variable};
use crate::error::RunnerError;
use crate::logins::Libraries;
use crate::runner::{Context, Diagnosis};

const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const SCRIPTS: [&str; 2] = ["build.gradle", "build.gradle.kts"];
/// What Gradle gives a build that asks for nothing.
const DEFAULT_OPTIONS: &str = "-Xmx512m -XX:MaxMetaspaceSize=384m";
/// A larger jar in Gradle's home is linked to, not copied.
const LARGE_JAR: u64 = 1 << 20;

static MISSING: Lazy<Regex> = lazy_regex!(
    r"No cached (?:version|resource)(?: listing for| of)? '?([^\s']+)|Plugin \[id: '([^']+)'[^\n]* was not found|available for offline mode"
);
static BAD_SCRIPT: Lazy<Regex> =
    lazy_regex!(r"(?s)(?:Build file|Settings file|Script) '([^\n]+)' line: (\d+)\s+\* What went wrong:(.*?)\n\* Try");
/// A line that only declares a dependency, a repository or the release of Java, or has no code.
static INERT: Lazy<Regex> = lazy_regex!(
    r#"(?x)
    ^(?: (?:api|\w*(?:[iI]mplementation|[cC]ompileOnly|[rR]untimeOnly))[\ (]+
         (?:platform\()?(?:["'][\w.:+-]+["']|project\(["'][\w:-]+["']\)|libs[\w.]+)\)*
       | (?:(?:source|target)Compatibility|languageVersion|options\.release)\ ?=\ ?[\w.()'"]+
       | mavenCentral\(\)
       | (?:dependencies|repositories)\ ?\{
       | \}
    )?
    \s*(?://.*)?$"#
);

pub struct Gradle {
    program: Program,
    dir: RelPath,
    /// `caches/modules-2`, which is all that is seen of the user's own home for Gradle.
    downloads: Libraries,
    maven_local: Libraries,
    /// The folders of JDKs that toolchains may ask for.
    jdks: Vec<PathBuf>,
    /// The options of the JVM that runs the build.
    options: String,
    has_modules: bool,
}

/// The folders of the builds that are no part of another.
pub fn roots(context: &Context) -> Vec<RelPath> {
    let named = |names: [&'static str; 2]| {
        context.mirror.files().iter().filter(move |file| names.contains(&file.name()) && !layout::is_data(file))
    };
    let inside = |file: &RelPath| {
        named(SETTINGS).filter(|outer| *outer != file && file.is_within(&outer.parent())).any(|outer| {
            let folder = file.parent();
            let path = folder.strip(&outer.parent()).unwrap_or_default();
            let includes = |line: &str| line.contains("includeBuild") && line.contains(path);
            !SETTINGS.contains(&file.name()) || context.text(outer).is_some_and(|text| text.lines().any(includes))
        })
    };
    let files = named(SETTINGS).chain(named(SCRIPTS));
    let mut dirs: Vec<RelPath> = files.filter(|file| !inside(file)).map(RelPath::parent).collect();
    dirs.retain(|dir| dir.name() != "buildSrc");
    dirs.sort();
    dirs.dedup();
    dirs
}

impl Gradle {
    pub fn open(context: &Context, layout: &Layout) -> Result<Gradle, RunnerError> {
        let dir = layout.dir.clone();
        let user = context.host.home();
        let home = context.host.var("GRADLE_USER_HOME").map_or_else(|| user.join(".gradle"), PathBuf::from);
        let program = Program::find(context, &dir, "gradle", "gradle/wrapper/gradle-wrapper.properties", &home)
            .map_err(|what| RunnerError::Setup(format!("{what}; install Gradle")))?;
        let properties = dir.join("gradle.properties").ok().and_then(|file| context.text(&file)).unwrap_or_default();
        let properties = properties.replace("\\\r\n", " ").replace("\\\n", " ");
        let own = properties.lines().find_map(|line| line.trim().strip_prefix("org.gradle.jvmargs"));
        let own = own.map_or(DEFAULT_OPTIONS, |value| value.trim_start_matches([' ', '=', ':']));
        let options = format!("{DEEP_STACK} {} {QUICK_BUILD}", own.replace("\\:", ":").replace("\\=", "="));
        let managers = [home.join("jdks"), user.join(".sdkman/candidates/java"), user.join(".asdf/installs/java")];
        let jdks = managers.iter().flat_map(fs::read_dir).flatten().flatten().map(|item| item.path());
        let jdks = jdks.chain(variable(context, "JAVA_HOME").map(PathBuf::from));
        let mirrors = private::addresses(&read_text(&user.join(".m2/settings.xml")));
        Ok(Gradle {
            jdks: jdks.filter(|jdk| jdk.join("bin/java").is_file()).collect(),
            downloads: Libraries::new(context, home.join("caches/modules-2"), private::of_gradle(&home)),
            maven_local: Libraries::new(context, user.join(".m2/repository"), mirrors),
            has_modules: layout.has_modules(),
            program,
            dir,
            options,
        })
    }

    /// A home that holds the compiled scripts of the job's first run, which are most of a start's cost.
    fn own_home(&self, build: &ToolStart) -> io::Result<PathBuf> {
        let kept = build.cache.join("home");
        let own = build.launch.paths.scratch.join("gradle-home");
        if build.launch.paths.cache_is_writable {
            return Ok(kept);
        }
        redgreen_sandbox::clear_way(&build.launch.paths.cache, &kept)?;
        if kept.is_dir() && !own.exists() {
            copy_home(&kept, &own)?;
        }
        Ok(own)
    }
}

/// Copies a home of Gradle's, without its daemons, and with links to its large jars.
fn copy_home(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for item in fs::read_dir(from)?.flatten() {
        let name = item.file_name();
        let meta = item.metadata()?;
        let from = item.path();
        let to = to.join(&name);
        if meta.is_dir() && name != "daemon" && name != ".tmp" {
            copy_home(&from, &to)?;
        } else if meta.is_file() && meta.len() > LARGE_JAR && from.extension().is_some_and(|ending| ending == "jar") {
            std::os::unix::fs::symlink(from, to)?;
        } else if meta.is_file() {
            fs::copy(from, &to)?;
            fs::File::open(to)?.set_modified(meta.modified()?)?;
        }
    }
    Ok(())
}

impl Tool for Gradle {
    fn name(&self) -> &'static str {
        "Gradle"
    }

    fn program(&self) -> &Program {
        &self.program
    }

    fn local_repository(&self) -> &Path {
        &self.maven_local.folder
    }

    fn libraries(&self) -> Vec<&Libraries> {
        vec![&self.downloads, &self.maven_local]
    }

    fn toolchains(&self) -> Vec<PathBuf> {
        self.jdks.clone()
    }

    fn configure(&self, mut command: Command, build: &ToolStart) -> Result<Command, RunnerError> {
        let paths = build.launch.paths;
        let jdks: Vec<_> = self.jdks.iter().map(|jdk| jdk.to_string_lossy()).collect();
        command = command.args([
            "--no-daemon",
            "--continue",
            "--console=plain",
            "--no-build-cache",
            "--no-watch-fs",
            "-Dorg.gradle.configuration-cache=false",
            "-Dorg.gradle.unsafe.isolated-projects=false",
            "-Pkotlin.compiler.execution.strategy=in-process",
            &format!("-Dorg.gradle.jvmargs={}", self.options),
            &format!("-Dorg.gradle.java.installations.paths={}", jdks.join(",")),
            &format!("-Dmaven.repo.local={}", self.maven_local.shown().display()),
        ]);
        command = command.arg("--init-script").arg(build.launch.probes.join("jvm/init.gradle"));
        command = match &build.fetched {
            Some(fetched) if build.fetching => command.env("GRADLE_USER_HOME", fetched).env("REDGREEN_FETCHING", "1"),
            fetched => {
                let users = self.downloads.shown().parent().unwrap_or(Path::new("/"));
                let downloads = fetched.as_ref().map_or_else(|| paths.inside(users), |dir| dir.join("caches"));
                let command = command.arg("--offline").env("GRADLE_USER_HOME", self.own_home(build)?);
                command.env("GRADLE_RO_DEP_CACHE", downloads)
            }
        };
        if let Some((_, classes)) = &build.selected {
            command = command.env("REDGREEN_CLASSES", classes.join(" "));
        }
        if let Some(descriptions) = &build.descriptions {
            command = command.env("REDGREEN_DESCRIPTIONS", descriptions);
        }
        Ok(command.env("GRADLE_OPTS", QUICK_BUILD).env("REDGREEN_AGENT", &build.agent))
    }

    fn test_settings(&self, file: &RelPath, text: &str) -> Option<String> {
        let name = file.name();
        let lines = text.lines().map(str::trim);
        if name == "gradle.properties" {
            let version =
                |line: &&str| line.split('=').next().is_some_and(|key| key.to_lowercase().contains("version"));
            return Some(lines.filter(|line| !line.starts_with('#') && !version(line)).collect());
        }
        if !name.ends_with(".gradle") && !name.ends_with(".gradle.kts") {
            return None;
        }
        // A script is a program, so all of it counts but what is plainly harmless.
        Some(lines.filter(|line| !INERT.is_match(line)).collect::<Vec<_>>().join("\n"))
    }

    fn select(&self, file: &RelPath, class: &str, method: Option<&str>) -> Vec<String> {
        let mut args = Vec::new();
        if self.has_modules
            && let Some((module, _)) = file.strip(&self.dir).and_then(|path| path.split_once("/src/"))
        {
            args.extend(["-p".to_owned(), module.to_owned()]);
        }
        args.extend(["--tests".to_owned(), method.map_or(class.to_owned(), |method| format!("{class}.{method}"))]);
        args
    }

    fn diagnose(&self, output: &str, paths: &Paths) -> Option<Diagnosis> {
        if let Some(found) = MISSING.captures(output) {
            let what = found.iter().skip(1).flatten().next().map_or("a dependency", |name| name.as_str());
            return Some(Diagnosis::Setup(self.program.missing(format!("Gradle has not downloaded {what}"))));
        }
        let found = BAD_SCRIPT.captures(output)?;
        compiler::script_error(&paths.root, &found[1], &found[2], &found[3]).map(Diagnosis::Build)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_plain_declarations_of_a_script_are_harmless() {
        for (line, harmless) in [
            ("implementation 'com.example:a:1.2' // why", true),
            ("testImplementation(platform(\"org.junit:junit-bom:5.13.4\"))", true),
            ("api(project(\":core\"))", true),
            ("sourceCompatibility = JavaVersion.VERSION_21", true),
            ("exclude '**/CartTest*'", false),
            ("implementation 'a:b:1'; test.enabled = false", false),
            ("implementation \"a:b:${test.enabled = false}\"", false),
        ] {
            assert_eq!(super::INERT.is_match(line), harmless, "{line}");
        }
    }
}
