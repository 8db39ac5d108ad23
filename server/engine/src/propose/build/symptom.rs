//! Reads what is wrong with a build from an error's message or from a CI log.
//!
//! Invariant: text is data. Only names, versions and places are taken from it, and nothing in it is run.

use std::sync::LazyLock;

use redgreen_core::words::brief;
use redgreen_core::{Location, RelPath};
use regex::Regex;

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

/// The first that matches a line counts. Its first group is the name.
#[rustfmt::skip]
const PATTERNS: [(Fault, &str); 20] = [
    (Fault::Package, r"No matching version found for (@?[^@\s]+)@"),
    (Fault::Package, r"'(@?[^@\s']+)@[^']*' is not in (?:this|the npm) registry"),
    (Fault::Package, r"satisfies the requirement ([\w.-]+).*\(from versions: ([^)]*)\)"),
    (Fault::Package, r"(?:Could not find artifact|could not be resolved:|Could not find) ([\w.-]+:[\w.-]+):"),
    (Fault::Package, r"([\w.-]+:[\w.-]+):(?:jar|pom):\S+ was not found in"),
    (Fault::Lock, r"can only install packages when your package.json and (package-lock.json)"),
    (Fault::Module, r"No module named '([\w.]+)'"),
    (Fault::Module, r#"(?:Cannot find (?:module|package)|Failed to resolve import) ['"]([^'"]+)['"]"#),
    (Fault::Module, r"No such built-in module: (node:[\w/]+)"),
    (Fault::Module, r"Failed to load url (\S+)"),
    (Fault::Name, r"package ([A-Z]\w*) does not exist"),
    (Fault::Module, r"package ([\w.]+) does not exist"),
    (Fault::Name, r"(?:cannot import name|module '[\w.]+' has no attribute) '(\w+)'"),
    (Fault::Name, r"(?:name '|ReferenceError.*?: )([\w$]+)'? is not defined"),
    (Fault::Name, r"(?:an export named|Named export|Cannot find name|no exported member(?: named)?) '([\w$]+)'"),
    (Fault::Name, r"TS\d+:? Property '([\w$]+)' does not exist"),
    (Fault::Name, r"symbol: +(?:class|variable|method|static) ([\w$]+)"),
    (Fault::Syntax, r"\b(SyntaxError|IndentationError|TabError|TS1\d{3}|PARSE_ERROR|Transform failed)\b"),
    (Fault::Syntax, r"\.java:.*(' expected|> expected|illegal start of|unclosed \w+ literal|not a statement)"),
    (Fault::Syntax, r"\.java:.*(reached end of file while parsing|record expected|enum expected)"),
];

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static FAULTS: LazyLock<Vec<(Fault, Regex)>> =
    LazyLock::new(|| PATTERNS.iter().map(|(fault, pattern)| (*fault, compile(pattern))).collect());
/// Spares most lines of a long log the patterns above.
static TELLING: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?i-u)\.(?:py|java|[cm]?[jt]sx?)\b|err|not |no m|no such|symbol:|fail|named|TS[0-9]"));
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"([^"'():\t]+\.(?:py|java|[cm]?[jt]sx?))(?:", line |:\[?|\(|, line )([0-9]+)"#));
static COLOURS: LazyLock<Regex> = LazyLock::new(|| compile(r"(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]"));
/// A job's and a step's name, a time stamp, a service's name or a build step's number.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"^(?:(?:[^\t]*\t){2})?(?:\[?[0-9T:.-]{8,}(?: [0-9:.,]{8,})?Z?\]? |[\w.-]+ +\| |#[0-9]+ [0-9.]+ |##\[\w+\])*",
    )
});

/// A symptom's place is the last one of `files` named at or before its line.
pub(crate) fn read(text: &str, files: &[RelPath]) -> Vec<Symptom> {
    let (mut found, mut place) = (Vec::<Symptom>::new(), None);
    for line in text.split(['\n', '\r']).filter(|line| line.len() < MAX_LINE && TELLING.is_match(line)) {
        let line = COLOURS.replace_all(line, "");
        let line = PREFIX.replace(&line, "");
        let own = PLACE.captures(&line).and_then(|at| {
            Some(Location { file: resolve(&at[1], files)?, line: at[2].parse().ok().filter(|&line| line > 0)? })
        });
        place = own.or(place);
        let Some((fault, named)) = FAULTS.iter().find_map(|(fault, pattern)| Some((*fault, pattern.captures(&line)?)))
        else {
            continue;
        };
        let name = named[1].to_owned();
        let versions = named.get(2).into_iter().flat_map(|all| all.as_str().split(", ")).filter(|it| *it != "none");
        if found.len() < MAX_SYMPTOMS && !found.iter().any(|known| known.fault == fault && known.name == name) {
            let (versions, text) = (versions.map(str::to_owned).collect(), brief(&line, 200));
            found.push(Symptom { fault, name, versions, place: place.clone(), text });
        }
    }
    found
}

/// The project's file that a path on another machine ends in.
fn resolve(path: &str, files: &[RelPath]) -> Option<RelPath> {
    let path = path.replace('\\', "/");
    let ends_in = |file: &&RelPath| {
        path.strip_suffix(file.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', ' ']))
    };
    let is_foreign = path.contains("site-packages/") || path.contains("node_modules/");
    files.iter().filter(ends_in).max_by_key(|file| file.as_str().len()).filter(|_| !is_foreign).cloned()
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
