//! Results as Markdown, for hovers and reports.
//!
//! Invariant: text from tests, code and file names stays text. It goes through [`text`], [`code`] or [`fence`], and so
//! can open no link, image or tag. There are no tables, which terminal editors show as raw pipes.

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Check, CheckResult, EvidenceKind, Failure, Patch, Scope, ScopeKind, Suspect};

/// How much of a message or a value is shown.
const MAX_LINES: usize = 20;
const MAX_WIDTH: usize = 300;
/// Invisible, and ends a mention or an address.
const JOINER: char = '\u{2060}';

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
    let at = code(&failure.location().to_string());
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
    let function = suspect.function.as_ref().map(|name| format!(" in {}", code(name))).unwrap_or_default();
    let head = format!("**Likely cause:** {}{function}", code(&suspect.location().to_string()));
    // Renderers know languages by their extensions too.
    let language = suspect.file.extension().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric()));
    let line = fence(language.unwrap_or("text"), &brief(&suspect.code, MAX_WIDTH));
    let evidence = bullets(suspect.evidence.iter().map(|evidence| match evidence.kind {
        EvidenceKind::Values => code(&evidence.text),
        _ => text(&evidence.text),
    }));
    format!("{head}\n\n{line}\n\n{evidence}").trim_end().to_owned()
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

pub(crate) fn bullets(items: impl IntoIterator<Item = String>) -> String {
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
    let sentence = with_odd_words_quoted(&one_line(sentence));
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

/// Neovim hides the brackets of `test_add[1]` and `app/[id]/page.js` in prose, and would show a backslash. GitHub
/// makes links, emoji and formulas of other words, with or without one.
fn with_odd_words_quoted(sentence: &str) -> String {
    let mut in_code = false;
    let words = sentence.split(' ').map(|word| {
        let name = word.trim_end_matches(['.', ',', ':', ';']);
        let is_odd = (name.contains('[') && name.contains(']')) || name.contains('$') || has_emoji(word);
        let quote = !in_code && !word.contains('`') && !name.is_empty() && (is_odd || unlinked(name) != name);
        in_code ^= word.matches('`').count() % 2 == 1;
        if quote { format!("`{name}`{}", &word[name.len()..]) } else { word.to_owned() }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn has_emoji(word: &str) -> bool {
    let parts: Vec<&str> = word.split(':').collect();
    let is_name = |part: &&str| part.contains(char::is_alphabetic) || ["+1", "-1", "100"].contains(part);
    !word.contains("::") && parts.len() > 2 && parts[1..parts.len() - 1].iter().any(is_name)
}

/// Plain text that looks the same, and in which GitHub finds no mention, issue number or address.
pub fn unlinked(text: &str) -> String {
    let mut result = String::new();
    for c in text.chars() {
        let ends_with = |start: &str| {
            result.get(result.len().saturating_sub(start.len())..).is_some_and(|end| end.eq_ignore_ascii_case(start))
        };
        let completes = (ends_with("@") && c.is_alphanumeric())
            || ((ends_with("#") || ends_with("gh-")) && c.is_ascii_digit())
            || (ends_with(":/") && c == '/')
            || (ends_with("www") && c == '.');
        result.extend(completes.then_some(JOINER).into_iter().chain([c]));
    }
    result
}

fn first_quote(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('`')?;
    let (quoted, after) = rest.split_once('`')?;
    (!quoted.trim().is_empty() && !after.starts_with('`')).then_some((before, quoted, after))
}

fn escaped(text: &str) -> String {
    let chars: Vec<char> = unlinked(text).chars().collect();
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
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const HOSTILE: &str = r"([ab1 `*_~<>&#@$!\\().:;+=|/\[\]-]|<b>|&lt;|\[a\]\(b\)|```){1,16}";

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
    fn nothing_becomes_a_mention_or_a_link_on_github() {
        for (sentence, want) in [
            ("ask @ann, it fixes #12", "ask `@ann`, it fixes `#12`"),
            ("see https://a.example or WWW.a.example.", "see `https://a.example` or `WWW.a.example`."),
            ("$x$ at a.py:3: t.py::b :tada:!", "`$x$` at a.py:3: t.py::b `:tada:!`"),
            ("`a`@ann", "`a`@\u{2060}ann"),
        ] {
            assert_eq!(text(sentence), want);
        }
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(2000))]

        #[test]
        fn any_text_stays_text(hostile in HOSTILE.prop_filter("blank", |text| !text.trim().is_empty())) {
            let without_ticks = |text: &str| text.replace(['`', JOINER], "").trim().to_owned();
            prop_assert_eq!(rendered(&text(&hostile)).as_deref().map(without_ticks), Some(without_ticks(&hostile)));
            prop_assert_eq!(rendered(&format!("at {}", code(&hostile))), Some(format!("at {hostile}")));
            prop_assert_eq!(rendered(&fence("text", &hostile)), Some(format!("{hostile}\n")));
        }
    }
}
