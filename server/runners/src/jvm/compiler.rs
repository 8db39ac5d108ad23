//! Reads a compiler's errors from a build's console text, to say where a project does not build.

use std::path::Path;

use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_core::{Frame, RelPath, TestError};

const MAX_ERRORS: usize = 10;

/// As Maven, javac and kotlinc print one: its file, its line, its message, and the lines of detail below it.
static ERROR: Lazy<Regex> = lazy_regex!(
    r"(?mx)
    ^\ *
    (?: \[ERROR\]\ (/.+\.java):\[(\d+)(?:,\d+)?\]
      | (/.+\.java):(\d+):\ error:
      | (?:e:|\[ERROR\])\ file://(/.+\.kts?):(\d+):\d+:?
    )
    \ (?:error:\ )?(.*)
    ((?:\n(?:\[ERROR\])?\ {2,}.*)*)"
);

/// The first error gives the frame, and all of them the message.
pub fn errors(output: &str, root: &Path) -> Option<TestError> {
    let mut frames = Vec::new();
    let mut messages = Vec::new();
    for found in ERROR.captures_iter(output) {
        let parts: Vec<&str> = found.iter().skip(1).flatten().map(|part| part.as_str()).collect();
        let Some(file) = RelPath::below(root, Path::new(parts[0])) else { continue };
        let Ok(line) = parts[1].parse() else { continue };
        let details = parts[3].lines().map(|line| line.trim_start_matches("[ERROR]").trim());
        let named = |line: &&str| ["symbol", "location", "required", "found"].iter().any(|word| line.starts_with(word));
        let details: String = details.filter(named).map(|line| format!("\n  {line}")).collect();
        let frame = Frame { file, line, function: String::new() };
        // Both tools repeat the errors in their summary.
        if !frames.contains(&frame) && frames.len() < MAX_ERRORS {
            messages.push(format!("{}: {}{details}", frame.location(), parts[2].trim()));
            frames.push(frame);
        }
    }
    if frames.is_empty() {
        return None;
    }
    frames.truncate(1);
    Some(TestError { frames, ..TestError::new(TestError::BUILD, messages.join("\n")) })
}

/// An error in a build script.
pub fn script_error(root: &Path, file: &str, line: &str, message: &str) -> Option<TestError> {
    let frame =
        Frame { file: RelPath::below(root, Path::new(file))?, line: line.parse().ok()?, function: String::new() };
    let message = format!("{}: {}", frame.location(), message.trim());
    Some(TestError { frames: vec![frame], ..TestError::new(TestError::BUILD, message) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_placed_and_told_once() {
        let told = Some("a b/A.java:7: cannot find symbol\n  symbol: class Map");
        for (output, want) in [
            (
                "[ERROR] /p/a b/A.java:[7,5] cannot find symbol\n  symbol: class Map\n[INFO] 1 error\n[ERROR] /p/a b/A.java:[7,5] cannot find symbol",
                told,
            ),
            ("/p/a b/A.java:7: error: cannot find symbol\n    Map m;\n    ^\n  symbol: class Map\n1 error", told),
            ("e: file:///p/A.kt:3:9 Unresolved reference", Some("A.kt:3: Unresolved reference")),
            ("[WARNING] /p/A.java:[7,5] deprecated\n/p/A.java:7: warning: unchecked", None),
            ("/elsewhere/A.java:7: error: x", None),
        ] {
            assert_eq!(errors(output, Path::new("/p")).map(|error| error.message).as_deref(), want, "{output}");
        }
    }
}
