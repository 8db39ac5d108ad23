//! How alike two names are.

/// Words that are typed in each other's place. Each group holds the members of one family.
const FAMILIES: &[&[&str]] = &[
    &["left", "right"],
    &["top", "bottom"],
    &["width", "height"],
    &["w", "h"],
    &["x", "y", "z"],
    &["dx", "dy"],
    &["i", "j", "k"],
    &["a", "b", "c"],
    &["m", "n"],
    &["row", "col", "column"],
    &["rows", "cols", "columns"],
    &["min", "max"],
    &["lo", "hi", "mid"],
    &["low", "high", "mid"],
    &["lower", "upper"],
    &["start", "end", "stop", "begin"],
    &["first", "last", "second"],
    &["head", "tail"],
    &["prev", "previous", "next", "current", "cur"],
    &["before", "after"],
    &["old", "new"],
    &["src", "dst", "dest"],
    &["source", "target", "destination"],
    &["from", "to"],
    &["in", "out"],
    &["input", "output"],
    &["key", "value"],
    &["k", "v"],
    &["self", "this", "other", "that"],
    &["parent", "child"],
    &["add", "remove"],
    &["get", "set"],
    &["open", "close"],
    &["read", "write"],
    &["prefix", "suffix"],
    &["credit", "debit"],
];

/// A name, taken apart once for many comparisons.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    letters: String,
    words: Vec<String>,
}

impl Spelling {
    pub fn of(name: &str) -> Spelling {
        let (mut words, mut previous) = (Vec::<String>::new(), '_');
        for letter in name.chars().take(60) {
            let starts = !previous.is_alphanumeric()
                || (letter.is_uppercase() && !previous.is_uppercase())
                || letter.is_numeric() != previous.is_numeric();
            match words.last_mut() {
                _ if !letter.is_alphanumeric() => {}
                Some(word) if !starts => word.extend(letter.to_lowercase()),
                _ => words.push(letter.to_lowercase().collect()),
            }
            previous = letter;
        }
        Spelling { letters: words.concat(), words }
    }

    /// From 0 for names with nothing in common to 1 for the same words.
    pub fn likeness(&self, other: &Spelling) -> f64 {
        if self.letters == other.letters {
            return if self.letters.is_empty() { 0.0 } else { 1.0 };
        }
        let credit = |word: &String| {
            let family = FAMILIES.iter().filter(|family| family.contains(&word.as_str()));
            let related = || family.flat_map(|family| family.iter()).any(|kin| other.words.iter().any(|it| it == kin));
            if other.words.contains(word) {
                1.0
            } else if related() {
                0.75
            } else {
                0.0
            }
        };
        let by_words = self.words.iter().map(credit).sum::<f64>() / self.words.len().max(other.words.len()) as f64;
        let (short, long) = if self.letters.len() < other.letters.len() { (self, other) } else { (other, self) };
        let is_part = short.letters.len() > 2
            && (long.letters.starts_with(&short.letters) || long.letters.ends_with(&short.letters));
        let by_part =
            if is_part { (short.letters.len() as f64 / long.letters.len() as f64).sqrt() * 0.85 } else { 0.0 };
        by_words.min(0.9).max(by_part).max(self.typo(other))
    }

    /// The share of this name's words that `other` has too.
    pub fn share_in(&self, other: &Spelling) -> f64 {
        self.words.iter().filter(|word| other.words.contains(word)).count() as f64 / self.words.len().max(1) as f64
    }

    fn typo(&self, other: &Spelling) -> f64 {
        let (one, two) = (self.letters.as_bytes(), other.letters.as_bytes());
        let longer = one.len().max(two.len());
        if longer < 3 || one.len().abs_diff(two.len()) > 2 || (one.first() != two.first() && one.last() != two.last()) {
            return 0.0;
        }
        match strsim::osa_distance(&self.letters, &other.letters) {
            1 if longer > 3 => 0.9,
            1 => 0.6,
            2 if longer > 5 => 0.65,
            _ => 0.0,
        }
    }

    /// How much likelier it is to be typed for `other` than an unrelated name is.
    pub fn pull(&self, other: &Spelling) -> f64 {
        1.0 + 9.0 * self.likeness(other).powi(2)
    }
}

/// Whether a list of names that is separated by spaces has this one.
pub fn lists(names: &str, name: &str) -> bool {
    !name.is_empty()
        && names.match_indices(name).any(|(at, _)| {
            (at == 0 || names[..at].ends_with(' '))
                && names[at + name.len()..].chars().next().is_none_or(|it| it == ' ')
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn related_names_are_more_alike() {
        for (name, near, far) in [
            ("lenght", "length", "height"),
            ("minWidth", "max_width", "minutes"),
            ("item", "items", "index"),
            ("left", "right", "list"),
            ("x1", "x2", "n"),
        ] {
            let likeness = |other| Spelling::of(name).likeness(&Spelling::of(other));
            assert!(likeness(near) > likeness(far), "{name}");
        }
    }
}
