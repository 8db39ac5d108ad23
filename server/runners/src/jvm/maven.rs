//! Maven: finds reactors, and runs Surefire with the probe beside the project's own `argLine`.
//!
//! Invariant: of the user's settings only the repository's place and the mirrors are used, never a credential.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_core::RelPath;
use redgreen_sandbox::{Command, Paths, without_login};
use roxmltree::{Document, Node};

use super::layout::{self, Layout};
use super::{DEEP_STACK, Program, QUICK_BUILD, Tool, ToolStart, compiler, options_file, private, surefire, variable};
use crate::error::RunnerError;
use crate::logins::Libraries;
use crate::runner::{Context, Diagnosis};
use crate::tally::Tally;

static MISSING: Lazy<Regex> = lazy_regex!(
    r"in offline mode and the artifact (\S+)|(?:No versions available for|No plugin found for prefix) (\S+)|The following artifacts could not be resolved: ([^\s,]+)|in offline mode"
);
static BAD_POM: Lazy<Regex> =
    lazy_regex!(r"The project [^\n]*?\((/[^\n]+)\) has \d+ errors?\n\[ERROR\] +([^\n]*) @ [^@\n]*line (\d+)");
static NO_FORK: Lazy<Regex> = lazy_regex!(r"forkCount[>=]\s*0\b|forkMode[>=]\s*(never|none)");

pub struct Maven {
    program: Program,
    dir: RelPath,
    /// The folders of the reactor's modules that no profile decides on.
    modules: Vec<RelPath>,
    /// Every folder with a POM, which a profile may make a module.
    possible_modules: Vec<RelPath>,
    repository: Libraries,
    /// Settings that hold nothing but the user's mirrors.
    mirrors: String,
    toolchains: Option<(PathBuf, Vec<PathBuf>)>,
    /// MAVEN_OPTS and MAVEN_ARGS, with the user's own but for their logins.
    options: String,
    arguments: String,
    forks: bool,
    retries: bool,
}

/// The folders of the POMs that are no other POM's modules.
pub fn roots(context: &Context) -> Vec<RelPath> {
    let poms = context.mirror.files().iter().filter(|file| file.name() == "pom.xml" && !layout::is_data(file));
    let dirs: Vec<RelPath> = poms.map(RelPath::parent).collect();
    let modules: BTreeSet<RelPath> = dirs.iter().flat_map(|dir| modules_of(context, dir, true)).collect();
    dirs.into_iter().filter(|dir| !modules.contains(dir)).collect()
}

/// The modules below `dir` that its POM lists.
fn modules_of(context: &Context, dir: &RelPath, in_profiles: bool) -> Vec<RelPath> {
    let text = dir.join("pom.xml").ok().and_then(|pom| context.text(&pom)).unwrap_or_default();
    let Ok(pom) = Document::parse(&text) else { return Vec::new() };
    let listed = pom.descendants().filter(|node| ["module", "subproject"].contains(&node.tag_name().name()));
    let listed = listed.filter(|node| in_profiles || !node.ancestors().any(|node| node.has_tag_name("profile")));
    let folders = listed.filter_map(|node| dir.join(node.text()?.trim().trim_end_matches("pom.xml")).ok());
    folders.filter(|module| module != dir).collect()
}

fn texts_of(xml: &str, tag: &str) -> Vec<String> {
    let Ok(document) = Document::parse(xml) else { return Vec::new() };
    let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
    nodes.filter_map(|node| Some(node.text()?.trim().to_owned())).collect()
}

/// Written anew from the parsed values, so that no login stays behind in a comment or an odd spelling.
fn mirrors_of(settings: &str) -> String {
    let Ok(document) = Document::parse(settings) else { return "<settings/>".to_owned() };
    let field = |node: Node| {
        let text: String = node.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
        let tag = node.tag_name().name();
        let text = text.trim();
        let text = if tag == "url" { without_login(text) } else { text.to_owned() };
        format!("<{tag}>{}</{tag}>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    };
    let mirror = |node: Node| {
        format!("<mirror>{}</mirror>", node.children().filter(Node::is_element).map(field).collect::<String>())
    };
    let mirrors: String = document.descendants().filter(|node| node.has_tag_name("mirror")).map(mirror).collect();
    format!("<settings><mirrors>{mirrors}</mirrors></settings>")
}

impl Maven {
    pub fn open(context: &Context, layout: &Layout) -> Result<Maven, RunnerError> {
        let dir = layout.dir.clone();
        let home = context.host.home();
        let wrapped = variable(context, "MAVEN_USER_HOME").map_or_else(|| home.join(".m2"), PathBuf::from);
        let program = Program::find(context, &dir, "mvn", ".mvn/wrapper/maven-wrapper.properties", &wrapped)
            .map_err(|what| RunnerError::Setup(format!("{what}; install Maven")))?;
        let own = |name: &str| dir.join(name).ok().and_then(|file| context.text(&file)).unwrap_or_default();
        let [options, arguments] = ["MAVEN_OPTS", "MAVEN_ARGS"].map(|name| {
            let users = private::without_logins(context.host.var(name).unwrap_or_default());
            context.settings.env.get(name).cloned().unwrap_or(users)
        });
        let words = [own(".mvn/jvm.config"), options.clone(), own(".mvn/maven.config"), arguments.clone()].join(" ");
        let words: Vec<&str> = words.split_whitespace().chain(program.args.iter().map(String::as_str)).collect();
        let given = words.iter().rev().find_map(|word| word.strip_prefix("-Dmaven.repo.local="));
        let settings = fs::read_to_string(home.join(".m2/settings.xml")).unwrap_or_default();
        let repository = given.map(str::to_owned).or_else(|| texts_of(&settings, "localRepository").pop());
        let repository = match repository {
            Some(path) if !path.is_empty() => {
                let home = home.to_string_lossy();
                dir.under(context.mirror.root()).join(path.replace("${user.home}", &home).replace("${env.HOME}", &home))
            }
            _ => home.join(".m2/repository"),
        };
        let toolchains = home.join(".m2/toolchains.xml");
        let jdks = fs::read_to_string(&toolchains).ok().map(|text| texts_of(&text, "jdkHome"));
        let mut modules = vec![dir.clone()];
        for at in 0.. {
            let Some(module) = modules.get(at) else { break };
            modules.extend(modules_of(context, module, false));
        }
        let poms = modules.iter().filter_map(|module| context.text(&module.join("pom.xml").ok()?));
        let configuration = poms.collect::<String>() + &words.join(" ");
        let forks = !NO_FORK.is_match(&configuration);
        let stack_is_given = words.iter().any(|word| word.starts_with("-Xss"));
        let options = if forks && !stack_is_given { format!("{DEEP_STACK} {options}") } else { options };
        let poms = context.mirror.files().iter().filter(|file| file.name() == "pom.xml" && !layout::is_data(file));
        Ok(Maven {
            possible_modules: poms.map(RelPath::parent).collect(),
            forks,
            retries: configuration.contains("rerunFailingTestsCount"),
            mirrors: mirrors_of(&settings),
            toolchains: jdks.map(|jdks| (toolchains, jdks.into_iter().map(PathBuf::from).collect())),
            program,
            dir,
            modules,
            repository: Libraries::new(context, repository, private::addresses(&settings)),
            options,
            arguments,
        })
    }

    /// The options that build only the modules of these files, and the modules that those use.
    fn narrow(&self, files: &[RelPath]) -> Vec<String> {
        let module = |file: &RelPath| {
            let module = self.modules.iter().filter(|module| file.is_within(module)).max()?;
            module.strip(&self.dir).filter(|name| !name.is_empty() && !name.contains(','))
        };
        if self.program.args.iter().any(|arg| arg == "-pl" || arg.starts_with("--projects")) {
            return Vec::new();
        }
        let Some(modules) = files.iter().map(module).collect::<Option<BTreeSet<&str>>>() else { return Vec::new() };
        vec!["-pl".to_owned(), Vec::from_iter(modules).join(","), "-am".to_owned()]
    }
}

impl Tool for Maven {
    fn name(&self) -> &'static str {
        "Maven"
    }

    fn program(&self) -> &Program {
        &self.program
    }

    fn local_repository(&self) -> &Path {
        &self.repository.folder
    }

    fn libraries(&self) -> Vec<&Libraries> {
        vec![&self.repository]
    }

    fn toolchains(&self) -> Vec<PathBuf> {
        self.toolchains.iter().flat_map(|(file, jdks)| jdks.iter().chain([file])).cloned().collect()
    }

    fn configure(&self, mut command: Command, build: &ToolStart) -> Result<Command, RunnerError> {
        let paths = build.launch.paths;
        let mut repository =
            build.fetched.as_ref().map_or(paths.inside(self.repository.shown()), |dir| dir.join("repository"));
        if build.fetched.is_none() && !self.repository.shown().is_dir() {
            repository = paths.scratch.join("repository");
        }
        let property = |name: &str, path: &Path| format!("-D{name}={}", path.display());
        let own =
            [property("user.home", &paths.scratch), if self.forks { QUICK_BUILD } else { &build.agent }.to_owned()];
        command = command.args([
            "--batch-mode",
            "--fail-at-end",
            "-Dstyle.color=never",
            // Else a module's failure would keep the modules that use it from being tested.
            "-Dmaven.test.failure.ignore=true",
            "-Dsurefire.skipAfterFailureCount=0",
            "-Dsurefire.failIfNoSpecifiedTests=false",
            "-DfailIfNoTests=false",
            "-Dmaven.build.cache.enabled=false",
            // The repository is read-only.
            "-Daether.syncContext.named.factory=rwlock-local",
            "-Daether.syncContext.named.nameMapper=gav",
            &property("maven.repo.local", &repository),
            // Surefire adds this to the fork's options, and leaves `argLine` alone.
            &format!(
                "-Dmaven.surefire.debug={}",
                options_file(build, "test.options", std::slice::from_ref(&build.agent))?
            ),
        ]);
        if build.fetching
            && let Some(fetched) = &build.fetched
        {
            let settings = build.launch.channel.join("settings.xml");
            fs::write(&settings, &self.mirrors)?;
            command = command.arg("-s").arg(settings).arg("-Dmaven.compiler.failOnError=false");
            command = command.env("MAVEN_USER_HOME", fetched);
        } else {
            // Without the user's settings, what came from their mirrors would seem to be a stranger's.
            command =
                command.args(["--offline", "-Daether.enhancedLocalRepository.trackingFilename=_redgreen.repositories"]);
        }
        if let Some((file, _)) = &self.toolchains {
            command = command.arg("--toolchains").arg(file);
        }
        if let Some((files, classes)) = &build.selected {
            command = command.args(self.narrow(files)).arg(format!("-Dtest={}", classes.join(",")));
        }
        let options = format!("{} {}", self.options, options_file(build, "maven.options", &own)?);
        Ok(command.env("MAVEN_OPTS", options).env("MAVEN_ARGS", &self.arguments))
    }

    fn test_settings(&self, file: &RelPath, text: &str) -> Option<String> {
        if file.name() == "pom.xml" { Some(test_keys(text)) } else { None }
    }

    fn select(&self, file: &RelPath, class: &str, method: Option<&str>) -> Vec<String> {
        let mut args = self.narrow(std::slice::from_ref(file));
        if self.modules.len() > 1 {
            args.push("-Dsurefire.failIfNoSpecifiedTests=false".to_owned());
        }
        args.push(format!("-Dtest={class}{}", method.map(|method| format!("#{method}")).unwrap_or_default()));
        args
    }

    fn diagnose(&self, output: &str, paths: &Paths) -> Option<Diagnosis> {
        if let Some(found) = MISSING.captures(output) {
            let what = found.iter().skip(1).flatten().next().map_or("a dependency", |name| name.as_str());
            return Some(Diagnosis::Setup(self.program.missing(format!("Maven has not downloaded {what}"))));
        }
        let found = BAD_POM.captures(output)?;
        compiler::script_error(&paths.root, &found[1], &found[3], &found[2]).map(Diagnosis::Build)
    }

    fn tally(&self, tree: &Path, start: SystemTime, output: &str) -> Tally {
        let mut tally = Tally::default();
        for module in &self.possible_modules {
            tally.add(surefire::tally(&module.under(tree), start));
        }
        // This stands for the exit code, which is switched off, and also holds where the reports are turned off.
        tally.failed = tally.failed.max(u32::from(surefire::has_refused(output)));
        tally
    }

    fn retries(&self) -> bool {
        self.retries
    }
}

/// The values of a POM that bear on which tests run and how, each after its path.
fn test_keys(text: &str) -> String {
    let Ok(pom) = Document::parse(text) else { return text.to_owned() };
    let child =
        |node: Node, tag: &str| node.children().find(|child| child.has_tag_name(tag))?.text().map(str::to_owned);
    let mut keys = String::new();
    for leaf in pom.descendants().filter(|node| node.is_element() && node.first_element_child().is_none()) {
        let mut path: Vec<&str> =
            leaf.ancestors().filter(Node::is_element).map(|node| node.tag_name().name()).collect();
        path.reverse();
        let name = leaf.tag_name().name();
        let value = leaf.text().unwrap_or_default().trim();
        let plugin =
            leaf.ancestors().find(|node| node.has_tag_name("plugin")).and_then(|node| child(node, "artifactId"));
        let about_tests = |name: &&str| {
            let name = name.to_lowercase();
            ["test", "skip", "surefire", "argline", "groups", "fork"].iter().any(|word| name.contains(word))
                && !name.ends_with("version")
        };
        let counts = match plugin.as_deref() {
            Some("maven-compiler-plugin") => {
                path.iter().any(|name| about_tests(name) || name.starts_with("annotation"))
            }
            Some(_) => name != "version",
            None if path.contains(&"dependencies") => false,
            None => {
                path.iter().any(|name| about_tests(name) || ["modules", "activation", "extensions"].contains(name))
                    || (path.contains(&"parent") && name != "version")
                    || name == "packaging"
            }
        };
        // A property that Surefire's configuration refers to is a part of it.
        let referred = || {
            let plugins = pom.descendants().filter(|node| node.has_tag_name("plugin")).map(|node| &text[node.range()]);
            let mut surefire = plugins.filter(|plugin| plugin.contains("surefire"));
            path.contains(&"properties")
                && !name.to_lowercase().ends_with("version")
                && surefire.any(|plugin| plugin.contains(&format!("${{{name}}}")))
        };
        if counts || referred() {
            keys += &format!("{} = {value}\n", path.join("."));
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_some_keys_of_a_pom_bear_on_tests() {
        let keys = |body: &str| test_keys(&format!("<project xmlns='urn:pom'>{body}</project>"));
        let plugin = |name: &str, body: &str| {
            format!("<build><plugins><plugin><artifactId>{name}</artifactId>{body}</plugin></plugins></build>")
        };
        let surefire = |body: &str| plugin("maven-surefire-plugin", body);
        let hidden = |name: &str| {
            format!("<properties><left>{name}</left></properties>{}", surefire("<exclude>${left}</exclude>"))
        };
        for (before, after, same) in [
            (String::new(), "<dependencies><dependency><scope>test</scope></dependency></dependencies>".into(), true),
            (
                String::new(),
                "<properties><maven.compiler.release>21</maven.compiler.release></properties>".into(),
                true,
            ),
            (String::new(), plugin("maven-compiler-plugin", "<release>21</release>"), true),
            (surefire("<version>1</version>"), surefire("<version>2</version>"), true),
            (String::new(), "<properties><skipTests>true</skipTests></properties>".into(), false),
            (String::new(), "<modules><module>a</module></modules>".into(), false),
            (String::new(), plugin("maven-compiler-plugin", "<testExcludes><a>A</a></testExcludes>"), false),
            (surefire(""), surefire("<excludes><exclude>A</exclude></excludes>"), false),
            (hidden("A"), hidden("B"), false),
        ] {
            assert_eq!(keys(&before) == keys(&after), same, "{after}");
        }
    }

    #[test]
    fn of_the_users_settings_only_mirrors_are_kept_and_without_their_passwords() {
        let want = "<mirror><id>a</id><url>https://repo.example/m2?a&amp;b</url></mirror>";
        for url in [
            "<url>https://repo.example/m2?a&amp;b</url>",
            "<url>https://me:p@repo.example/m2?a&amp;b</url>",
            "<url xml:space='preserve'>https://me:p@repo.example/m2?a&amp;b</url>",
            "<url\n>\n  https://me:p&#64;repo.example/m2?a&amp;b\n</url >",
            "<url><![CDATA[https://me:p@repo.example/m2?a&b]]></url>",
            "<!-- <url>https://me:old@repo.example</url> --><url>https://me:<!-- -->p@repo.example/m2?a&amp;b</url>",
        ] {
            let settings = format!(
                "<settings xmlns='urn:settings'><servers><server><password>p</password></server></servers>\
                 <mirrors><mirror><id>a</id>{url}</mirror></mirrors></settings>"
            );
            assert_eq!(mirrors_of(&settings), format!("<settings><mirrors>{want}</mirrors></settings>"), "{url}");
        }
    }
}
