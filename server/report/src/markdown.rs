//! Results as Markdown, for hovers and reports.
//!
//! Invariant: text from tests, code and file names stays text. It goes through [`text`], [`code`] or [`fence`], and so
//! can open no link, image or tag. There are no tables, which terminal editors show as raw pipes.

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Check, CheckResult, EvidenceKind, Failure, Patch, Report, Scope, ScopeKind, Suspect};

/// How much of a message or a value is shown.
const MAX_LINES: usize = 20;
const MAX_WIDTH: usize = 300;
/// How many failures and causes a report spells out.
const REPORTED: usize = 20;

/// A whole result.
pub fn report(report: &Report) -> String {
    let mut parts = vec!["# redgreen".to_owned(), text(&report.reason)];
    let mut section = |title: &str, blocks: Vec<String>| {
        if blocks.iter().any(|block| !block.is_empty()) {
            parts.push(format!("## {title}"));
            parts.extend(blocks.into_iter().filter(|block| !block.is_empty()));
        }
    };
    section("Warnings", vec![bullets(report.warnings.iter().map(|warning| text(warning)))]);
    section("Patch", report.patch.iter().map(diff).collect());
    section("Proof", vec![proof(&report.checks)]);
    section("Failures", vec![failures(&report.failures.iter().collect::<Vec<_>>(), REPORTED)]);
    let causes = report.suspects.iter().enumerate().take(REPORTED).map(|(index, suspect)| {
        let first = report.suspects[..index].iter().all(|better| better.group != suspect.group);
        titled_cause(if first { "Likely cause" } else { "Also suspect" }, suspect)
    });
    section("Causes", causes.collect());
    section("Runner output", report.output.iter().map(|output| fence("text", output)).collect());
    section("Run", vec![bullets(run_facts(report))]);
    parts.join("\n\n") + "\n"
}

fn run_facts(report: &Report) -> Vec<String> {
    let Some(isolation) = &report.isolation else { return Vec::new() };
    let (tests, stats) = (report.tests, report.stats);
    let mut facts = vec![format!("{} passed, {} failed, {} skipped", tests.passed, tests.failed, tests.skipped)];
    facts.extend(left_out(report.scope));
    facts.extend(
        report.runners.iter().map(|runner| format!("{} in {}", code(&runner.command), code(&runner.dir.to_string()))),
    );
    facts.push(format!("Isolation: {}", text(isolation)));
    facts.push(format!("{:.1} s, {}", stats.seconds, count(stats.trials as usize, "trial")));
    facts
}

/// The first `shown` failures in full, and the names of the others.
pub fn failures(failures: &[&Failure], shown: usize) -> String {
    let (full, others) = failures.split_at(shown.min(failures.len()));
    let mut parts: Vec<String> = full.iter().copied().map(failure).collect();
    if !others.is_empty() {
        parts.push(format!("Also failing: {}.", list(others.iter().map(|other| code(&brief(other.id.short(), 80))))));
    }
    parts.join("\n\n")
}

pub fn failure(failure: &Failure) -> String {
    let at = code(&format!("{}:{}", failure.file, failure.line));
    let mut parts = vec![format!("**Failure:** {} at {at}", code(&brief(failure.id.short(), MAX_WIDTH)))];
    parts.push(fence("text", &clipped(&failure.message)));
    let mut facts = Vec::new();
    for (name, value) in [("Expected", &failure.expected), ("Actual", &failure.actual)] {
        match value.as_deref().map(clipped) {
            Some(value) if value.contains('\n') => parts.push(format!("{name}:\n\n{}", fence("text", &value))),
            Some(value) => facts.push(format!("{name}: {}", code(&value))),
            None => {}
        }
    }
    let raised = failure.frames.last().filter(|frame| frame.file != failure.file);
    facts.extend(raised.map(|frame| format!("Raised at {}", code(&frame.location().to_string()))));
    parts.extend((!facts.is_empty()).then(|| bullets(facts)));
    parts.join("\n\n")
}

/// A suspect line with its evidence.
pub fn cause(suspect: &Suspect) -> String {
    titled_cause("Likely cause", suspect)
}

fn titled_cause(title: &str, suspect: &Suspect) -> String {
    let function = suspect.function.as_ref().map(|name| format!(" in {}", code(name))).unwrap_or_default();
    let head = format!("**{title}:** {}{function}", code(&suspect.location().to_string()));
    // Renderers know languages by their extensions too.
    let language = suspect.file.extension().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric()));
    let line = fence(language.unwrap_or("text"), &brief(&suspect.code, MAX_WIDTH));
    let evidence = bullets(suspect.evidence.iter().map(|evidence| match evidence.kind {
        EvidenceKind::Values => code(&evidence.text),
        _ => text(&evidence.text),
    }));
    format!("{head}\n\n{line}\n\n{evidence}").trim_end().to_owned()
}

/// A verified patch: its title, its diff and its proof.
pub fn fix(title: &str, patch: &Patch, checks: &[Check]) -> String {
    format!("**Verified fix:** {}\n\n{}\n\n{}", text(title), diff(patch), proof(checks))
}

pub fn diff(patch: &Patch) -> String {
    fence("diff", &patch.to_readable_diff())
}

pub fn proof(checks: &[Check]) -> String {
    bullets(checks.iter().map(|check| {
        let result = match check.result {
            CheckResult::Satisfied => "✓",
            CheckResult::Abstain => "**not shown:**",
            CheckResult::Violation => "**violated:**",
        };
        format!("{result} {}: {}", check.name.as_str(), text(&check.detail))
    }))
}

/// A fix's title as plain text, with the scope of its proof if that is short of the whole suite.
pub fn scoped_title(title: &str, scope: Scope) -> String {
    left_out(scope).map_or_else(|| title.to_owned(), |left_out| format!("{title} ({left_out})"))
}

fn left_out(scope: Scope) -> Option<String> {
    (scope.kind != ScopeKind::Full).then(|| match scope.not_run {
        0 => "not all tests were run".to_owned(),
        tests => format!("{} not run", count(tests, "test")),
    })
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn clipped(text: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(MAX_WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    let mut lines: Vec<String> = text.lines().take(MAX_LINES).map(cut).collect();
    let more = text.lines().count() - lines.len();
    lines.extend((more > 0).then(|| format!("… {}", count(more, "more line"))));
    lines.join("\n")
}

/// A sentence on one line. What stands between two single backticks is code, as in all of redgreen's messages.
///
/// Terminal editors show backslashes, so only what could be taken for markup gets one.
pub fn text(sentence: &str) -> String {
    let sentence = with_brackets_quoted(&one_line(sentence));
    let (mut result, mut rest) = (String::new(), sentence.trim());
    while let Some((before, quoted, after)) = first_quote(rest) {
        result += &(escaped(before) + &code(quoted));
        rest = after;
    }
    result += &escaped(rest);
    let digits = result.bytes().take_while(u8::is_ascii_digit).count();
    let starts_block = match &result.as_bytes()[digits..] {
        [b'.' | b')'] | [b'.' | b')', b' ', ..] => digits > 0,
        [b'#' | b'>' | b'-' | b'+' | b'[', ..] => digits == 0,
        _ => false,
    };
    if starts_block {
        result.insert(digits, '\\');
    }
    result
}

/// Neovim hides the brackets of `test_add[1]` and `app/[id]/page.js` in prose, and would show a backslash.
fn with_brackets_quoted(sentence: &str) -> String {
    let mut in_code = false;
    let words = sentence.split(' ').map(|word| {
        let name = word.trim_end_matches(['.', ',', ':', ';']);
        let quote = !in_code && !word.contains('`') && name.contains('[') && name.contains(']');
        in_code ^= word.matches('`').count() % 2 == 1;
        if quote { format!("`{name}`{}", &word[name.len()..]) } else { word.to_owned() }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn first_quote(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('`')?;
    let (quoted, after) = rest.split_once('`')?;
    (!quoted.trim().is_empty() && !after.starts_with('`')).then_some((before, quoted, after))
}

fn escaped(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let mut result = String::new();
    for (index, &c) in chars.iter().enumerate() {
        let (before, after) = (index.checked_sub(1).map(|index| chars[index]), chars.get(index + 1).copied());
        let between = |test: fn(char) -> bool| before.is_some_and(test) && after.is_some_and(test);
        let is_markup = match c {
            '\\' | '`' | '~' => true,
            '*' => !between(|c| c == ' '),
            '_' => !between(char::is_alphanumeric),
            '<' | '&' => after != Some(' '),
            '(' => before == Some(']'),
            _ => false,
        };
        result.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    result
}

/// Code within a line.
pub fn code(code: &str) -> String {
    let code = one_line(code);
    let ticks = "`".repeat(longest_ticks(&code) + 1);
    // One space on each side is dropped by the reader, and keeps a backtick or a space at the edge.
    let pad = if code.is_empty() || code.starts_with(['`', ' ']) || code.ends_with(['`', ' ']) { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

pub fn fence(language: &str, content: &str) -> String {
    let ticks = "`".repeat((longest_ticks(content) + 1).max(3));
    let lines: String = content.lines().flat_map(|line| line.chars().map(printable).chain(['\n'])).collect();
    format!("{ticks}{language}\n{lines}{ticks}")
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_whitespace() { ' ' } else { printable(c) }).collect()
}

/// A terminal would obey a control character.
fn printable(c: char) -> char {
    if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use pulldown_cmark::{Event, Options, Parser, Tag};
    use redgreen_core::{CheckName, Evidence, FileChange, Outcome, RelPath, TestId};

    use super::*;

    const HOSTILE: &str = r"([ab1 `*_~<>&#!\\().:;+=|/\[\]-]|<b>|&lt;|\[a\]\(b\)|```){1,16}";

    /// What a reader sees; `None` if any of it is markup other than paragraphs and code.
    fn rendered(markdown: &str) -> Option<String> {
        let piece = |event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.to_string()),
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) | Event::End(_) => Some(String::new()),
            _ => None,
        };
        Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES).map(piece).collect()
    }

    #[test]
    fn plain_sentences_get_no_backslashes() {
        for sentence in ["Only test_add_two runs `a * b`.", "items = [1, 2], a < b, 2 * 3", "3 of 3 runs", "1.5 s"] {
            assert_eq!(text(sentence), sentence);
        }
    }

    #[test]
    fn a_name_with_brackets_becomes_code() {
        assert_eq!(
            text("Use `a + b[0] + c` in app/[id].js, for t[1]."),
            "Use `a + b[0] + c` in `app/[id].js`, for `t[1]`."
        );
    }

    #[test]
    fn a_report_reads_from_the_patch_down_to_the_run() {
        let file = RelPath::new("a_b.py").unwrap();
        let change = FileChange::new(Some(b"a - b\r\n"[..].into()), Some(b"a + b\r\n"[..].into()));
        let failure = Failure {
            id: TestId::new("t.py::test_add[<b>]"),
            file: RelPath::new("t.py").unwrap(),
            line: 4,
            message: "\u{1b}[31m```".to_owned(),
            fingerprint: String::new(),
            kind: String::new(),
            expected: Some("5".to_owned()),
            actual: Some("-1".to_owned()),
            frames: Vec::new(),
            group: Some(0),
        };
        let evidence = vec![Evidence { kind: EvidenceKind::Values, text: "a = <A>".to_owned() }];
        let code = "  a - b".to_owned();
        let suspect = Suspect { file: file.clone(), line: 1, function: None, score: 0.9, code, group: 0, evidence };
        let result = Report {
            isolation: Some("bubblewrap".to_owned()),
            patch: Some([(file, change)].into_iter().collect()),
            checks: vec![CheckName::FailsBefore.satisfied("3 of 3 runs"), CheckName::Minimal.abstain("no time")],
            scope: Scope { kind: ScopeKind::Affected, not_run: 7 },
            failures: vec![failure],
            suspects: vec![suspect],
            ..Report::new(Outcome::Verified, "Proven.")
        };
        let want = [
            "# redgreen",
            "Proven.",
            "## Patch",
            "```diff\n--- a/a_b.py\n+++ b/a_b.py\n@@ -1,1 +1,1 @@\n-a - b\n+a + b\n```",
            "## Proof",
            "- ✓ fails-before: 3 of 3 runs\n- **not shown:** minimal: no time",
            "## Failures",
            "**Failure:** `test_add[<b>]` at `t.py:4`",
            "````text\n\u{fffd}[31m```\n````",
            "- Expected: `5`\n- Actual: `-1`",
            "## Causes",
            "**Likely cause:** `a_b.py:1`",
            "```py\na - b\n```",
            "- `a = <A>`",
            "## Run",
            "- 0 passed, 0 failed, 0 skipped\n- 7 tests not run\n- Isolation: bubblewrap\n- 0.0 s, 0 trials\n",
        ];
        assert_eq!(report(&result), want.join("\n\n"));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

        #[test]
        fn any_text_stays_text(hostile in HOSTILE.prop_filter("blank", |text| !text.trim().is_empty())) {
            let without_ticks = |text: &str| text.replace('`', "").trim().to_owned();
            prop_assert_eq!(rendered(&text(&hostile)).as_deref().map(without_ticks), Some(without_ticks(&hostile)));
            prop_assert_eq!(rendered(&format!("at {}", code(&hostile))), Some(format!("at {hostile}")));
            prop_assert_eq!(rendered(&fence("text", &hostile)), Some(format!("{hostile}\n")));
        }
    }
}
