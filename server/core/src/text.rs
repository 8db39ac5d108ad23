//! Source files as text.
//!
//! Invariant: decoding and encoding again gives back the same bytes, so an edit changes nothing but its own range.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use lazy_regex::bytes_regex;
use sha2::{Digest, Sha256};

/// The text of a file, without its byte order mark and with its own line ends.
#[derive(Clone, Debug)]
pub struct SourceText {
    text: String,
    encoding: &'static Encoding,
    bom: Vec<u8>,
    line_starts: Vec<usize>,
}

impl SourceText {
    /// Never fails: bytes in an unknown encoding are read as Windows-1252, which keeps every one of them.
    pub fn decode(bytes: &[u8]) -> SourceText {
        let source = match Encoding::for_bom(bytes) {
            Some((encoding, bom_len)) => SourceText::decode_as(bytes, encoding, bom_len),
            None => SourceText::decode_as(bytes, declared_encoding(bytes).unwrap_or(UTF_8), 0),
        };
        if source.encode(&source.text).as_deref() == Some(bytes) {
            return source;
        }
        SourceText::decode_as(bytes, WINDOWS_1252, 0)
    }

    fn decode_as(bytes: &[u8], encoding: &'static Encoding, bom_len: usize) -> SourceText {
        let (bom, content) = bytes.split_at(bom_len);
        let text = encoding.decode_without_bom_handling(content).0.into_owned();
        SourceText { line_starts: line_starts(&text), text, encoding, bom: bom.to_vec() }
    }

    /// `text` as this file would store it; `None` if the file's encoding lacks one of its characters.
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let mut bytes = self.bom.clone();
        if self.encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            let (encoded, _, unmappable) = self.encoding.encode(text);
            if unmappable {
                return None;
            }
            bytes.extend_from_slice(&encoded);
        }
        Some(bytes)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The line end that this file uses first.
    pub fn newline(&self) -> &'static str {
        match self.line_starts.get(1).map(|&end| &self.text[..end]) {
            Some(line) if line.ends_with("\r\n") => "\r\n",
            Some(line) if line.ends_with('\r') => "\r",
            _ => "\n",
        }
    }

    /// Counts the empty line after a final line end, as an editor does.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The bytes of a line, with its line end. Past the last line the range is empty.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start = |index: usize| self.line_starts.get(index).copied().unwrap_or(self.text.len());
        start(line.saturating_sub(1) as usize)..start(line as usize)
    }

    /// A line without its line end.
    pub fn line(&self, line: u32) -> &str {
        self.text[self.line_range(line)].trim_end_matches(['\r', '\n'])
    }
}

impl From<&str> for SourceText {
    fn from(text: &str) -> SourceText {
        SourceText { text: text.to_owned(), encoding: UTF_8, bom: Vec::new(), line_starts: line_starts(text) }
    }
}

/// An encoding declared in a comment on one of the first two lines, as Python and Emacs read it.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes_regex!(r"(?-u)\A(?:[^\n]*\n)??[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)").captures(bytes)?;
    let label = String::from_utf8_lossy(&declaration[1]);
    let spellings = [label.to_string(), label.replace('_', "-"), label.replace('-', "")];
    spellings.iter().find_map(|spelling| Encoding::for_label(spelling.as_bytes()))
}

fn line_starts(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let mut starts = vec![0];
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n')) {
            starts.push(at + 1);
        }
    }
    starts
}

/// A short hash that is the same on every machine and in every release.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn files_are_read_as_they_were_saved() {
        for (bytes, want) in [
            (&b"\xef\xbb\xbfa = 1\r\n"[..], "a = 1\r\n"),
            (b"\xff\xfea\0\n\0", "a\n"),
            (b"s = '\xe9'", "s = '\u{e9}'"),
            (b"# coding: cp1251\ns = '\xe6'", "# coding: cp1251\ns = '\u{436}'"),
            (b"# -*- coding: latin-1 -*-\n'\xc3\xa9'", "# -*- coding: latin-1 -*-\n'\u{c3}\u{a9}'"),
        ] {
            assert_eq!(SourceText::decode(bytes).as_str(), want);
        }
    }

    #[test]
    fn only_cr_and_lf_end_a_line() {
        let text = SourceText::from("a\r\nb\x0c\u{2028}c\rd\n");
        assert_eq!([1, 2, 3, 4].map(|line| text.line(line)), ["a", "b\x0c\u{2028}c", "d", ""]);
        assert_eq!((text.line_of(2), text.line_of(3), text.newline()), (1, 2, "\r\n"));
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn any_bytes_survive_decoding(
            head in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"# coding: sjis\n"]),
            tail in any::<Vec<u8>>(),
        ) {
            let bytes = [head, &tail].concat();
            let source = SourceText::decode(&bytes);
            prop_assert_eq!(source.encode(source.as_str()), Some(bytes));
        }
    }
}
