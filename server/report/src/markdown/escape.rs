//! Makes any text safe to stand in Markdown, as prose or as code.

/// Invisible, and ends a mention or an address.
const JOINER: char = '\u{2060}';

/// A sentence on one line. What stands between two single backticks is code, as in all of redgreen's messages.
///
/// Terminal editors show backslashes, so only what could be taken for markup gets one.
pub fn text(sentence: &str) -> String {
    let sentence = with_odd_words_quoted(&one_line(sentence));
    let mut result = String::new();
    let mut rest = sentence.trim();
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
    let mut words = Vec::new();
    for word in sentence.split(' ') {
        let name = word.trim_end_matches(['.', ',', ':', ';']);
        let is_odd = (name.contains('[') && name.contains(']')) || name.contains('$') || has_emoji(word);
        let quote = !in_code && !word.contains('`') && !name.is_empty() && (is_odd || unlinked(name) != name);
        in_code ^= word.matches('`').count() % 2 == 1;
        words.push(if quote { format!("`{name}`{}", &word[name.len()..]) } else { word.to_owned() });
    }
    words.join(" ")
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
        if completes {
            result.push(JOINER);
        }
        result.push(c);
    }
    result
}

/// The text before, within and after the first pair of single backticks.
fn first_quote(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('`')?;
    let (quoted, after) = rest.split_once('`')?;
    if quoted.trim().is_empty() || after.starts_with('`') {
        return None;
    }
    Some((before, quoted, after))
}

fn escaped(text: &str) -> String {
    let chars: Vec<char> = unlinked(text).chars().collect();
    let mut result = String::new();
    for (index, &c) in chars.iter().enumerate() {
        let before = index.checked_sub(1).map(|index| chars[index]);
        let after = chars.get(index + 1).copied();
        let between = |test: fn(char) -> bool| before.is_some_and(test) && after.is_some_and(test);
        let is_markup = match c {
            '\\' | '`' | '~' => true,
            '*' => !between(|c| c == ' '),
            '_' => !between(char::is_alphanumeric),
            '<' | '&' => after != Some(' '),
            '(' => before == Some(']'),
            _ => false,
        };
        if is_markup {
            result.push('\\');
        }
        result.push(c);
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
