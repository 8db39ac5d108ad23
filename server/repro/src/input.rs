//! The text of a report, whatever saved or pasted it.
//!
//! Invariant: it keeps the report's lines, so a line number means the same here as in the user's file.

use lazy_regex::regex;
use redgreen_core::SourceText;

pub const MAX_REPORT_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum InputError {
    #[error("the report is larger than 1 MB; cut it down to the code, the error and what was expected")]
    TooLarge,
    #[error("the report is empty; give the text of the issue, or a stack trace")]
    Empty,
    #[error("the report is not text; give the issue as Markdown or plain text")]
    Binary,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportText(String);

impl ReportText {
    pub fn decode(bytes: &[u8]) -> Result<ReportText, InputError> {
        if bytes.len() > MAX_REPORT_BYTES {
            return Err(InputError::TooLarge);
        }
        let text = decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
        let text = regex!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(&text, "");
        let controls = text.chars().filter(|c| c.is_control() && !c.is_whitespace()).count();
        if text.contains('\0') || controls * 20 > text.len() {
            return Err(InputError::Binary);
        }
        if text.trim().is_empty() {
            return Err(InputError::Empty);
        }
        Ok(ReportText(text.split('\n').map(straighten).collect::<Vec<_>>().join("\n")))
    }

    pub(crate) fn of(text: String) -> ReportText {
        ReportText(text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn decode(bytes: &[u8]) -> String {
    // Mostly-ASCII text in UTF-16 without a byte order mark has a zero in every other byte.
    let zeros = |first: usize| bytes.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let even = zeros(0);
    let odd = zeros(1);
    let mark: &[u8] = if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        b""
    } else if even == 0 && odd * 3 > bytes.len() {
        b"\xff\xfe"
    } else if odd == 0 && even * 3 > bytes.len() {
        b"\xfe\xff"
    } else if let Ok(text) = std::str::from_utf8(bytes) {
        // An encoding that a snippet declares is not the report's.
        return text.trim_start_matches('\u{feff}').to_owned();
    } else {
        b""
    };
    SourceText::decode(&[mark, bytes].concat()).as_str().to_owned()
}

/// Undoes what word processors do to code. Between straight quotes the same characters are data, and stay.
fn straighten(line: &str) -> String {
    let chars: Vec<char> = line.chars().collect();
    let mut result = String::with_capacity(line.len());
    let mut closers: &[char] = &[];
    for (at, &c) in chars.iter().enumerate() {
        let in_word = at > 0 && chars[at - 1].is_alphanumeric() && chars.get(at + 1).is_some_and(|c| c.is_alphabetic());
        let straight = match c {
            '\u{2018}' | '\u{2019}' => '\'',
            '\u{201c}' | '\u{201d}' | '\u{201e}' => '"',
            '\u{a0}' => ' ',
            _ => c,
        };
        if !closers.is_empty() && !closers.contains(&c) {
            result.push(c);
            continue;
        }
        closers = match c {
            _ if !closers.is_empty() => &[],
            '"' => &['"'],
            '\'' if !in_word || matches!(chars[at - 1], 'b' | 'f' | 'r' | 'u') => &['\''],
            '\u{201c}' | '\u{201d}' | '\u{201e}' => &['\u{201c}', '\u{201d}'],
            _ => &[],
        };
        result.push(straight);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_a_report_was_saved_changes_nothing() {
        let clean = "It doesn't work:\nf(\"it\u{2019}s\", 'a')\n";
        let wide = |mark: &[u8], pack: fn(u16) -> [u8; 2]| {
            let plain = clean.replace("it\u{2019}s", "its");
            let bytes = [mark.to_vec(), plain.encode_utf16().flat_map(pack).collect()].concat();
            assert_eq!(ReportText::decode(&bytes).unwrap().as_str(), plain);
        };
        wide(b"\xff\xfe", u16::to_le_bytes);
        wide(b"\xfe\xff", u16::to_be_bytes);
        wide(b"", u16::to_le_bytes);
        for text in [
            clean.to_owned(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            "It\u{a0}doesn\u{2019}t \x1b[31mwork:\nf(\u{201c}it\u{2019}s\u{201d}, \u{2018}a\u{2019})\n".to_owned(),
        ] {
            assert_eq!(ReportText::decode(text.as_bytes()).unwrap().as_str(), clean);
        }
    }

    #[test]
    fn what_is_no_report_is_refused() {
        for (bytes, want) in [
            (&b" \r\n"[..], InputError::Empty),
            (b"\xef\xbb\xbf", InputError::Empty),
            (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", InputError::Binary),
            (&vec![b'a'; MAX_REPORT_BYTES + 1], InputError::TooLarge),
        ] {
            assert_eq!(ReportText::decode(bytes), Err(want));
        }
        assert!(ReportText::decode(&vec![b'a'; MAX_REPORT_BYTES]).is_ok());
    }
}
