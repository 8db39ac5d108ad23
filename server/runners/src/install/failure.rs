//! Reads why an installer has failed, from its console text.

use lazy_regex::{Regex, regex};
use redgreen_core::Cancelled;
use redgreen_sandbox::SandboxError;

use super::lock::Locker;
use crate::error::RunnerError;

const MAX_ERROR_LINES: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    /// The installer has run and failed. The text is the lines in which it says why.
    #[error("{0}")]
    Failed(String),
    /// It could not be run to its end.
    #[error(transparent)]
    Runner(#[from] RunnerError),
}

impl From<SandboxError> for InstallError {
    fn from(error: SandboxError) -> InstallError {
        InstallError::Runner(error.into())
    }
}

impl From<Cancelled> for InstallError {
    fn from(cancelled: Cancelled) -> InstallError {
        InstallError::Runner(cancelled.into())
    }
}

/// What one line of an installer's output says is wrong with a manifest.
#[derive(Debug, PartialEq, Eq)]
pub enum InstallFailure {
    /// There is no such package, or no such version of it. `versions` are those that the installer says it has.
    NotFound { package: String, versions: Vec<String> },
    /// The lock file of this name does not match its manifest.
    OutdatedLock(String),
}

impl InstallFailure {
    pub fn read(line: &str) -> Option<InstallFailure> {
        // The first that matches counts. Its first group is the package, and its second the versions.
        let not_found: [&Regex; 10] = [
            regex!(r"^(@?[^@\s]+) is not in the npm registry"),
            regex!(r"YN\d+: \W*?(@?[\w./-]+)@npm:.*: (?:No candidates found|Package not found)"),
            regex!(r#"Couldn't find any versions for "([^"]+)""#),
            regex!(r"Because (?:there is no version of|only) ([\w.-]+)"),
            regex!(r"([\w.-]+)(?: \([^)]*\) which doesn't match any versions| was not found in the package registry)"),
            regex!(r"No matching version found for (@?[^@\s]+)@"),
            regex!(r"'(@?[^@\s']+)@[^']*' is not in (?:this|the npm) registry"),
            regex!(r"satisfies the requirement ([\w.-]+).*\(from versions: ([^)]*)\)"),
            regex!(r"(?:Could not find artifact|could not be resolved:|Could not find) ([\w.-]+:[\w.-]+):"),
            regex!(r"([\w.-]+:[\w.-]+):(?:jar|pom):\S+ was not found in"),
        ];
        if let Some(found) = not_found.iter().find_map(|pattern| pattern.captures(line)) {
            let listed = found.get(2).into_iter().flat_map(|all| all.as_str().split(", "));
            let versions = listed.filter(|version| *version != "none").map(str::to_owned).collect();
            return Some(InstallFailure::NotFound { package: found[1].to_owned(), versions });
        }
        let outdated = [
            ("can only install packages when your package.json and package-lock.json", Locker::Npm),
            ("pnpm-lock.yaml is not up to date", Locker::Pnpm),
            ("The lockfile would have been modified", Locker::Yarn),
            ("Your lockfile needs to be updated", Locker::Yarn),
            ("`uv.lock` needs to be updated", Locker::Uv),
            ("since poetry.lock was last generated", Locker::Poetry),
        ];
        let (_, locker) = outdated.into_iter().find(|(words, _)| line.contains(words))?;
        Some(InstallFailure::OutdatedLock(locker.file().to_string()))
    }
}

/// The lines in which a failed installer says why, or else its last one.
pub(super) fn error_lines(output: &str) -> String {
    let is_error = |line: &str| {
        regex!(r"(?i-u)\berr[!_]|(?:^|[ \[.])\w*error[: \]]|could not").is_match(line)
            || InstallFailure::read(line).is_some()
    };
    // A retry may quote an error, and pip only announces one with the last of these.
    let is_aside =
        |line: &str| ["WARNING", "npm warn", "npm WARN", "subprocess-exited"].iter().any(|it| line.contains(it));
    let errors: Vec<&str> =
        output.lines().filter(|line| is_error(line) && !is_aside(line)).take(MAX_ERROR_LINES).collect();
    if errors.is_empty() { output.trim().lines().last().unwrap_or_default().to_owned() } else { errors.join("\n") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_lines_start_with_the_cause() {
        let noise = "Collecting cherrypy\nCollecting error-codes\nWARNING: Retrying after an error \n".repeat(30);
        for cause in [
            "ERROR: Could not find a version that satisfies the requirement a",
            "  ModuleNotFoundError: No module named 'Cython'",
            "npm error notarget No matching version found for a@9.",
            "npm ERR! 404 'a@*' is not in this registry.",
            "[ERROR] Failed to execute goal",
            "> Could not find a:b:1.",
        ] {
            assert_eq!(error_lines(&format!("{noise}  error: subprocess-exited-with-error\n{cause}\nDone")), cause);
        }
        assert_eq!(error_lines("one\ntwo\n"), "two");
    }
}
