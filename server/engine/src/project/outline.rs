//! Cuts a source file into its functions and the rest, so that an edit can be pinned on the parts that it changes.
//!
//! Invariant: a part is known by its name and not by its lines, so what a test ran stays true while code moves.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{RelPath, digest};
use redgreen_syntax::{Blocks, Source};

/// Stands for a file or a part of one. Two that collide only make more tests run.
pub type Key = u32;

/// A digest of the text of each part.
pub type Parts = BTreeMap<Key, u64>;

pub struct Outline {
    /// The part that each line is in, from line 1.
    owners: Vec<Key>,
    top: Key,
    pub parts: Parts,
}

pub fn file_key(file: &RelPath) -> Key {
    hash(file.as_str()) as Key
}

/// What is in no function's body: imports, constants, signatures and decorators.
pub fn top_key(file: &RelPath) -> Key {
    function_key(file, "")
}

fn function_key(file: &RelPath, name: &str) -> Key {
    hash(format!("{file}\0{name}")) as Key
}

pub fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    let digest = digest(bytes);
    u64::from_str_radix(&digest[..digest.len().min(12)], 16).unwrap_or_default()
}

impl Outline {
    pub fn of(source: &Source) -> Outline {
        let text = source.text();
        let top = top_key(source.path());
        let mut owners = vec![top; text.line_count() as usize];
        for function in source.functions() {
            let (mut first, last) = function.body_lines.clone().into_inner();
            // The line of an opening brace also declares the function, and that runs when the file loads.
            if source.language().rules.blocks == Blocks::Braces && first < last {
                first += 1;
            }
            let key = function_key(source.path(), &function.name);
            for owner in owners.iter_mut().take(last as usize).skip(first as usize - 1) {
                *owner = key;
            }
        }
        let mut texts = BTreeMap::from([(top, String::new())]);
        for (line, owner) in (1..).zip(&owners) {
            let content = text.line(line).trim_start();
            let is_blank_or_comment = content.is_empty() || ["#", "//"].iter().any(|mark| content.starts_with(mark));
            if !is_blank_or_comment || source.statement_at(line).is_some() {
                texts.entry(*owner).or_default().extend([text.line(line), "\n"]);
            }
        }
        Outline { owners, top, parts: texts.into_iter().map(|(key, text)| (key, hash(text))).collect() }
    }

    pub fn owner(&self, line: u32) -> Key {
        self.owners.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.top)
    }
}

/// The parts that were changed, added or removed.
pub fn differing(old: &Parts, new: &Parts) -> BTreeSet<Key> {
    old.keys().chain(new.keys()).filter(|key| old.get(key) != new.get(key)).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str = "RATE = 2\n\ndef f(a):\n    return a\n\nclass C:\n    def g(self):\n        return 1\n";
    const SCRIPT: &str = "export const f = (a) => {\n  return a;\n};\ntest('t', () => {\n  f(1);\n});\n";
    const JAVA: &str = "class C {\n  int rate = 2;\n  int g(int a) {\n    return a;\n  }\n}\n";

    #[test]
    fn an_edit_is_pinned_on_the_parts_that_it_changes() {
        for (file, text, [old, new], want) in [
            ("m.py", PYTHON, ["return a", "b = a\n    return b"], &["f"][..]),
            ("m.py", PYTHON, ["return 1", "return 2"], &["C.g"]),
            ("m.py", PYTHON, ["RATE = 2", "RATE = 3"], &[""]),
            ("m.py", PYTHON, ["f(a)", "f(a=1)"], &[""]),
            ("m.py", PYTHON, ["def f", "def h"], &["", "f", "h"]),
            ("m.py", PYTHON, ["RATE", "# Why.\n\nRATE"], &[]),
            ("m.py", PYTHON, ["\n", "\r\n"], &[]),
            ("m.py", "TEXT = '''\n# one\n'''\n", ["one", "two"], &[""]),
            ("m.js", SCRIPT, ["return a", "return -a"], &["f"]),
            ("m.js", SCRIPT, ["(a) =>", "(a = 1) =>"], &[""]),
            ("m.js", SCRIPT, ["f(1)", "f(2)"], &[""]),
            ("C.java", JAVA, ["return a", "return -a"], &["C.g"]),
            ("C.java", JAVA, ["rate = 2", "rate = 3"], &[""]),
        ] {
            let file = RelPath::new(file).unwrap();
            let parts = |text: &str| Outline::of(&Source::parse(file.clone(), text.into()).unwrap()).parts;
            let want: BTreeSet<Key> = want.iter().map(|name| function_key(&file, name)).collect();
            assert_eq!(differing(&parts(text), &parts(&text.replace(old, new))), want, "{file}: {new}");
        }
    }
}
