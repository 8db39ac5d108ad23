//! Reads what is wrong with a build from an error's message or from a CI log.
//!
//! Invariant: text is data. Only names, versions and places are taken from it, and nothing in it is run.

use lazy_regex::{Lazy, Regex, lazy_regex, regex};
use redgreen_core::words::brief;
use redgreen_core::{Location, RelPath};
use redgreen_runners::install::InstallFailure;

const MAX_SYMPTOMS: usize = 20;
/// No message that names a symptom is longer. A minified bundle in a log is.
const MAX_LINE: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Name,
    Module,
    Syntax,
    /// The installer cannot find a package, or that version of it.
    Package,
    /// The lock file does not match its manifest.
    Lock,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Symptom {
    pub fault: Fault,
    pub name: String,
    /// The versions that the installer says it has.
    pub versions: Vec<String>,
    pub place: Option<Location>,
    /// The line that says so.
    pub text: String,
}

impl Symptom {
    /// Whether both are about the same thing, wherever they show.
    pub fn is_same(&self, other: &Symptom) -> bool {
        self.fault == other.fault && self.name == other.name
    }
}

/// The first that matches a line counts. Its first group is the name.
#[rustfmt::skip]
static PATTERNS: [(Fault, Lazy<Regex>); 14] = [
    (Fault::Module, lazy_regex!(r"No module named '([\w.]+)'")),
    (Fault::Module, lazy_regex!(r#"(?:Cannot find (?:module|package)|Failed to resolve import) ['"]([^'"]+)['"]"#)),
    (Fault::Module, lazy_regex!(r"No such built-in module: (node:[\w/]+)")),
    (Fault::Module, lazy_regex!(r"Failed to load url (\S+)")),
    (Fault::Name, lazy_regex!(r"package ([A-Z]\w*) does not exist")),
    (Fault::Module, lazy_regex!(r"package ([\w.]+) does not exist")),
    (Fault::Name, lazy_regex!(r"(?:cannot import name|module '[\w.]+' has no attribute) '(\w+)'")),
    (Fault::Name, lazy_regex!(r"(?:name '|ReferenceError.*?: )([\w$]+)'? is not defined")),
    (Fault::Name, lazy_regex!(r"(?:an export named|Named export|Cannot find name|no exported member(?: named)?) '([\w$]+)'")),
    (Fault::Name, lazy_regex!(r"TS\d+:? Property '([\w$]+)' does not exist")),
    (Fault::Name, lazy_regex!(r"symbol: +(?:class|variable|method|static) ([\w$]+)")),
    (Fault::Syntax, lazy_regex!(r"\b(SyntaxError|IndentationError|TabError|TS1\d{3}|PARSE_ERROR|Transform failed)\b")),
    (Fault::Syntax, lazy_regex!(r"\.java:.*(' expected|> expected|illegal start of|unclosed \w+ literal|not a statement)")),
    (Fault::Syntax, lazy_regex!(r"\.java:.*(reached end of file while parsing|record expected|enum expected)")),
];

/// Spares most lines of a long log the other patterns.
static MAY_BE_ERROR: Lazy<Regex> = lazy_regex!(
    r"(?i-u)\.(?:py|java|[cm]?[jt]sx?)\b|err|not |no [mv]|no such|because|match|lock|symbol:|fail|named|TS[0-9]"
);
static COLOURS: Lazy<Regex> = lazy_regex!(r"(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]");
/// A job's and a step's name, a time stamp, a service's name or a build step's number.
static PREFIX: Lazy<Regex> = lazy_regex!(
    r"^(?:(?:[^\t]*\t){2})?(?:\[?[0-9T:.-]{8,}(?: [0-9:.,]{8,})?Z?\]? |[\w.-]+ +\| |#[0-9]+ [0-9.]+ |##\[\w+\])*"
);

/// A symptom's place is the last one of `files` named at or before its line.
pub(crate) fn read(text: &str, files: &[RelPath]) -> Vec<Symptom> {
    let mut found: Vec<Symptom> = Vec::new();
    let mut place = None;
    for line in text.split(['\n', '\r']).filter(|line| line.len() < MAX_LINE && MAY_BE_ERROR.is_match(line)) {
        let line = COLOURS.replace_all(line, "");
        let line = PREFIX.replace(&line, "");
        place = place_in(&line, files).or(place);
        if let Some(symptom) = symptom_in(&line)
            && found.len() < MAX_SYMPTOMS
            && !found.iter().any(|known| known.is_same(&symptom))
        {
            found.push(Symptom { place: place.clone(), ..symptom });
        }
    }
    found
}

/// What one line says, without a place.
fn symptom_in(line: &str) -> Option<Symptom> {
    let (fault, name, versions) = match InstallFailure::read(line) {
        Some(InstallFailure::NotFound { package, versions }) => (Fault::Package, package, versions),
        Some(InstallFailure::OutdatedLock(file)) => (Fault::Lock, file, Vec::new()),
        None => {
            let (fault, found) =
                PATTERNS.iter().find_map(|(fault, pattern)| Some((*fault, pattern.captures(line)?)))?;
            (fault, found[1].to_owned(), Vec::new())
        }
    };
    Some(Symptom { fault, name, versions, place: None, text: brief(line, 200) })
}

fn place_in(line: &str, files: &[RelPath]) -> Option<Location> {
    let found =
        regex!(r#"([^"'():\t]+\.(?:py|java|[cm]?[jt]sx?))(?:", line |:\[?|\(|, line )([0-9]+)"#).captures(line)?;
    Some(Location { file: resolve(&found[1], files)?, line: found[2].parse().ok().filter(|&line| line > 0)? })
}

/// The project's file that a path on another machine ends in.
fn resolve(path: &str, files: &[RelPath]) -> Option<RelPath> {
    let path = path.replace('\\', "/");
    if path.contains("site-packages/") || path.contains("node_modules/") {
        return None;
    }
    let ends_in = |file: &&RelPath| {
        path.strip_suffix(file.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', ' ']))
    };
    files.iter().filter(ends_in).max_by_key(|file| file.as_str().len()).cloned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_log_reads_the_same_under_colours_time_stamps_and_prefixes() {
        let files = ["src/a b.py", "src/A.java", "a.ts"].map(|file| RelPath::new(file).unwrap());
        for (log, want) in [
            ("  File \"/ci/src/a b.py\", line 3\nNameError: name 'mth' is not defined", "Name mth src/a b.py:3"),
            ("E   ModuleNotFoundError: No module named 'a.b'", "Module a.b "),
            ("No such built-in module: node:fs/pormises", "Module node:fs/pormises "),
            ("[ERROR] /ci/src/A.java:[7,5] cannot find symbol\n  symbol:   class Map", "Name Map src/A.java:7"),
            ("D:\\ci\\src\\A.java:9: error: ';' expected", "Syntax ' expected src/A.java:9"),
            ("a.ts(4,10): error TS2552: Cannot find name 'totl'. Did you mean 'total'?", "Name totl a.ts:4"),
            ("a.ts(0): error TS2552: Cannot find name 'totl'.", "Name totl "),
            ("npm error notarget No matching version found for @a/b@^9.", "Package @a/b "),
            ("npm ERR! 404  'lodahs@^4' is not in this registry.", "Package lodahs "),
            (
                "ERROR: Could not find a version that satisfies the requirement six==9 (from versions: 1.0)",
                "Package six ",
            ),
            ("   > Could not find junit:junit:9.9.", "Package junit:junit "),
            ("  cause: Because there is no version of six==9 and your project depends on six==9", "Package six "),
            ("Because a depends on six (9) which doesn't match any versions, version solving failed.", "Package six "),
        ] {
            for prefix in ["", "test\tRun\t2026-01-02T03:04:05.678Z \x1b[31m", "[12:00:01] web-1  | ", "#8 1.25 "] {
                let log: String = log.lines().map(|line| format!("{prefix}{line}\x1b[0m\r\n")).collect();
                let [found] = &read(&log, &files)[..] else { panic!("not one symptom in {log}") };
                let place = found.place.as_ref().map_or(String::new(), Location::to_string);
                assert_eq!(format!("{:?} {} {place}", found.fault, found.name), want);
                assert!(!found.text.contains(['\x1b', '\t', '|', '#']), "{}", found.text);
            }
        }
        assert_eq!(read("12 passed\nassert 1 == 2", &files), []);
    }

    const SAMPLES: &[&str] = &[
        "2026-01-02T03:04:05.678Z \x1b[31m  File \"/ci/a.py\", line 3\x1b[0m\r\nNameError: name 'mth' is not defined\n",
        "[ERROR] /ci/A.java:[7,5] cannot find symbol\n  symbol:   class Map\n#8 1.25    > Could not find junit:junit:9.9.",
        "a.ts(4,10): error TS2552: Cannot find name 'totl'.\nnpm error notarget No matching version found for @a/b@^9.",
        "web-1  | ERROR: Could not find a version that satisfies the requirement six==9 (from versions: 1.0, 1.1)",
    ];

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn a_mangled_log_points_only_at_lines_of_the_project(log in redgreen_fuzz::mangled(SAMPLES)) {
            let files = ["a.py", "A.java", "a.ts"].map(|file| RelPath::new(file).unwrap());
            for place in read(&log, &files).into_iter().filter_map(|symptom| symptom.place) {
                prop_assert!(files.contains(&place.file) && place.line > 0);
            }
        }
    }
}
