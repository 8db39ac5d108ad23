//! Reads the text of a string literal, and writes another text in its style.

use redgreen_syntax::{Kind, Modules, Node};

const ESCAPES: [(char, char); 7] =
    [('n', '\n'), ('t', '\t'), ('r', '\r'), ('b', '\x08'), ('f', '\x0c'), ('v', '\x0b'), ('0', '\0')];

/// How a string is written.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    /// Such as the `r` of a raw string.
    prefix: &'a str,
    quote: &'a str,
    /// How its lines end, if it has several.
    newline: Option<&'a str>,
    /// The language has two kinds of quotes for the same thing.
    has_choice: bool,
}

impl<'a> Style<'a> {
    /// That of a string, or of the first that is joined in it.
    pub fn of(string: Node<'a>) -> Option<Style<'a>> {
        let text = *pieces(string)?.first().map(|piece| piece.text()).as_ref()?;
        let (prefix, rest) = text.split_at(text.find(['"', '\'', '`'])?);
        let is_triple = rest.len() >= 6 && ["\"\"\"", "'''"].iter().any(|it| rest.starts_with(it));
        let source = string.source();
        Some(Style {
            prefix,
            quote: &rest[..if is_triple { 3 } else { 1 }],
            newline: text.contains(['\n', '\r']).then(|| source.text().newline()),
            has_choice: source.language().rules.modules != Modules::Packages,
        })
    }

    /// For a new string near this node: a plain one, with the quotes of those around it.
    pub fn near(node: Node<'a>) -> Style<'a> {
        let plain = |it: Node<'a>| Style::of(it).filter(|it| it.prefix.is_empty() && ["\"", "'"].contains(&it.quote));
        let has_choice = node.source().language().rules.modules != Modules::Packages;
        let found = node.walk().chain(node.source().root().walk()).filter(|_| has_choice).find_map(plain);
        found.unwrap_or(Style { prefix: "", quote: "\"", newline: None, has_choice })
    }

    pub fn is_raw(self) -> bool {
        self.prefix.contains(['r', 'R'])
    }

    pub fn is_bytes(self) -> bool {
        self.prefix.contains(['b', 'B'])
    }

    /// The literal for `text`.
    pub fn write(self, text: &str) -> String {
        let other = if self.quote == "'" { "\"" } else { "'" };
        let is_simpler =
            self.has_choice && ["\"", "'"].contains(&self.quote) && text.contains(self.quote) && !text.contains(other);
        let quote = if is_simpler { other } else { self.quote };
        let needs_escape = |letter: char| letter.is_control() && !(letter == '\n' && self.newline.is_some());
        let closes = text.contains(quote) || text.ends_with(&quote[..1]);
        if self.is_raw() && !closes && !text.ends_with('\\') && !text.contains(needs_escape) {
            return format!("{}{quote}{}{quote}", self.prefix, text.replace('\n', self.newline.unwrap_or("\n")));
        }
        let mut body = String::new();
        for (at, letter) in text.char_indices() {
            match (letter, self.newline, ESCAPES[..3].iter().find(|(_, meant)| *meant == letter)) {
                ('\n', Some(newline), _) => body += newline,
                (.., Some((name, _))) => body.extend(['\\', *name]),
                _ if letter.is_control() || (self.is_bytes() && !letter.is_ascii()) => {
                    let code = u32::from(letter);
                    body += &if self.has_choice { format!("\\x{code:02x}") } else { format!("\\u{code:04x}") };
                }
                _ if letter == '\\'
                    || (closes && quote.starts_with(letter))
                    || (quote == "`" && text[at..].starts_with("${")) =>
                {
                    body.extend(['\\', letter]);
                }
                _ => body.push(letter),
            }
        }
        format!("{}{quote}{body}{quote}", self.prefix.replace(['r', 'R', 'f', 'F'], ""))
    }
}

/// The plain strings that an expression joins. `None` if it is anything else.
pub(super) fn pieces(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    let node = node.bare();
    let joins = (node.is(Kind::String) && node.child_of_kind(Kind::String).is_some())
        || (node.is(Kind::Binary) && node.op() == "+");
    if joins {
        return node.parts().map(pieces).collect::<Option<Vec<_>>>().map(|parts| parts.concat());
    }
    (node.is(Kind::String) && node.child_of_kind(Kind::Interpolation).is_none()).then(|| vec![node])
}

/// The value of a string, or of several that are joined.
pub(super) fn text_of(node: Node) -> Option<String> {
    let mut text = String::new();
    for piece in pieces(node)? {
        let style = Style::of(piece)?;
        let body = piece
            .text()
            .get(style.prefix.len() + style.quote.len()..piece.text().len().checked_sub(style.quote.len())?)?;
        let body = body.replace("\r\n", "\n");
        text += &if style.is_raw() { body } else { unescaped(&body)? };
    }
    Some(text)
}

fn unescaped(mut body: &str) -> Option<String> {
    let mut text = String::new();
    while let Some((plain, rest)) = body.split_once('\\') {
        text += plain;
        let name = rest.chars().next()?;
        body = &rest[name.len_utf8()..];
        let digits = match name {
            'u' if body.starts_with('{') => body.find('}')? + 1,
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => 0,
        };
        if digits > 0 {
            text.push(char::from_u32(u32::from_str_radix(body.get(..digits)?.trim_matches(['{', '}']), 16).ok()?)?);
            body = &body[digits..];
        } else if let Some((_, meant)) = ESCAPES.iter().find(|(escape, _)| *escape == name) {
            text.push(*meant);
        } else if "\\'\"`$".contains(name) {
            text.push(name);
        } else if name != '\n' {
            text.extend(['\\', name]);
        }
    }
    Some(text + body)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use redgreen_core::RelPath;
    use redgreen_syntax::Source;

    use super::*;

    const STYLES: [(&str, &str); 7] = [
        ("a.py", "'a'"),
        ("a.py", "r\"a\""),
        ("a.py", "'''a\nb'''"),
        ("a.py", "r'''a\nb'''"),
        ("a.js", "\"a\""),
        ("a.js", "`a\nb`"),
        ("A.java", "\"a\""),
    ];

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn a_text_is_read_as_it_was_written(
            (file, old) in prop::sample::select(&STYLES[..]),
            text in "[a'\"`\\\\$\\{\\}\n\t\u{1}\u{e9} ]{0,12}",
        ) {
            let parse = |literal: &str| Source::parse(RelPath::new(file).unwrap(), format!("x = {literal};").as_str().into()).unwrap();
            fn string(source: &Source) -> Node<'_> {
                source.root().walk().find(|node| node.is(Kind::String)).unwrap()
            }
            let written = Style::of(string(&parse(old))).unwrap().write(&text);
            prop_assert_eq!(text_of(string(&parse(&written))), Some(text), "{}", written);
        }
    }
}
