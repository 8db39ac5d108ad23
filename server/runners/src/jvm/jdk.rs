//! Finds the JDK that a terminal would build with.

use std::path::PathBuf;

use lazy_regex::{Lazy, Regex, lazy_regex};

use super::variable;
use crate::error::RunnerError;
use crate::runner::Context;

/// The oldest release that compiles and runs the probe.
const OLDEST: u32 = 17;

static NEWER_WANTED: Lazy<Regex> = lazy_regex!(
    r"release version (\d+) not supported|invalid (?:target|source) release: (\d+)|Cannot find a Java installation[^\n]*languageVersion=(\d+)"
);

pub struct Jdk {
    pub home: PathBuf,
    pub reason: String,
}

impl Jdk {
    pub fn find(context: &Context) -> Result<Jdk, RunnerError> {
        let remedy = format!("install a JDK of release {OLDEST} or later, and point JAVA_HOME at it");
        let on_path = || Some(context.host.which("java")?.canonicalize().ok()?.ancestors().nth(2)?.to_owned());
        let (home, source) = match variable(context, "JAVA_HOME") {
            Some(home) => (PathBuf::from(home), "JAVA_HOME"),
            None => (on_path().ok_or_else(|| RunnerError::Setup(format!("`java` is not on PATH; {remedy}")))?, "PATH"),
        };
        let unfit = |what: &str| RunnerError::Setup(format!("{} (from {source}) {what}; {remedy}", home.display()));
        if !home.join("bin/javac").is_file() {
            return Err(unfit("has no Java compiler"));
        }
        let release = std::fs::read_to_string(home.join("release")).ok().and_then(|text| release_of(&text));
        if let Some(release) = release.filter(|&release| release < OLDEST) {
            return Err(unfit(&format!("is Java {release}, which is too old for redgreen")));
        }
        let reason = format!("Java{} from {source}", release.map(|release| format!(" {release}")).unwrap_or_default());
        Ok(Jdk { home: home.canonicalize().unwrap_or(home), reason })
    }

    /// A JDK from conda links to libraries in its environment.
    pub fn reads(&self) -> Vec<PathBuf> {
        let environment = self.home.ancestors().nth(2).filter(|prefix| prefix.join("conda-meta").is_dir());
        vec![environment.unwrap_or(&self.home).to_owned()]
    }

    /// Whether a build has failed for want of another release of Java.
    pub fn unfit(&self, output: &str) -> Option<RunnerError> {
        if output.contains("redgreen/agent/Agent has been compiled by a more recent version") {
            let text =
                format!("the build runs its tests on a Java older than {OLDEST}; choose a newer toolchain for them");
            return Some(RunnerError::Setup(text));
        }
        let wanted = NEWER_WANTED.captures(output)?.iter().skip(1).flatten().next()?.as_str();
        let text =
            format!("the build wants Java {wanted} but has {}; install it and point JAVA_HOME at it", self.reason);
        Some(RunnerError::Setup(text))
    }
}

fn release_of(text: &str) -> Option<u32> {
    let version = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"');
    version.trim_start_matches("1.").split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_release_file_gives_the_major_version() {
        for (version, want) in [("17.0.15", 17), ("1.8.0_472", 8), ("25", 25), ("26-ea", 26), ("11.0.1", 11)] {
            assert_eq!(super::release_of(&format!("OS=\"x\"\nJAVA_VERSION=\"{version}\"\n")), Some(want));
        }
    }
}
