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

/// How many characters of a name are compared.
const LONGEST_NAME: usize = 60;

// How alike two names are, where 1 is the same words.
const SAME_FAMILY: f64 = 0.75;
const MOST_BY_WORDS: f64 = 0.9;
const MOST_BY_PART: f64 = 0.85;
const ONE_TYPO: f64 = 0.9;
const ONE_TYPO_IN_SHORT_NAME: f64 = 0.6;
const TWO_TYPOS: f64 = 0.65;

/// How much is added to the affinity of two names with the same words.
const AFFINITY_GAIN: f64 = 9.0;

/// A name, taken apart once for many comparisons.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    letters: String,
    words: Vec<String>,
}

impl Spelling {
    pub fn of(name: &str) -> Spelling {
        let mut words: Vec<String> = Vec::new();
        let mut previous = '_';
        for letter in name.chars().take(LONGEST_NAME) {
            if letter.is_alphanumeric() {
                match words.last_mut() {
                    Some(word) if !starts_word(previous, letter) => word.extend(letter.to_lowercase()),
                    _ => words.push(letter.to_lowercase().collect()),
                }
            }
            previous = letter;
        }
        Spelling { letters: words.concat(), words }
    }

    /// How much likelier it is to be typed for `other` than an unrelated name is.
    pub fn affinity(&self, other: &Spelling) -> f64 {
        1.0 + AFFINITY_GAIN * self.likeness(other).powi(2)
    }

    /// From 0 for names with nothing in common to 1 for the same words.
    pub fn likeness(&self, other: &Spelling) -> f64 {
        if self.letters == other.letters {
            return if self.letters.is_empty() { 0.0 } else { 1.0 };
        }
        self.likeness_by_words(other).max(self.likeness_by_part(other)).max(self.likeness_by_typos(other))
    }

    /// The share of this name's words that `other` has too.
    pub fn share_in(&self, other: &Spelling) -> f64 {
        self.words.iter().filter(|word| other.words.contains(word)).count() as f64 / self.words.len().max(1) as f64
    }

    fn likeness_by_words(&self, other: &Spelling) -> f64 {
        let mut shared = 0.0;
        for word in &self.words {
            if other.words.contains(word) {
                shared += 1.0;
            } else if other.has_relative_of(word) {
                shared += SAME_FAMILY;
            }
        }
        (shared / self.words.len().max(other.words.len()) as f64).min(MOST_BY_WORDS)
    }

    fn has_relative_of(&self, word: &str) -> bool {
        let mut families = FAMILIES.iter().filter(|family| family.contains(&word));
        families.any(|family| self.words.iter().any(|own| family.contains(&own.as_str())))
    }

    /// For a name that starts or ends the other.
    fn likeness_by_part(&self, other: &Spelling) -> f64 {
        let mut short = other.letters.as_str();
        let mut long = self.letters.as_str();
        if long.len() < short.len() {
            std::mem::swap(&mut short, &mut long);
        }
        if short.len() > 2 && (long.starts_with(short) || long.ends_with(short)) {
            (short.len() as f64 / long.len() as f64).sqrt() * MOST_BY_PART
        } else {
            0.0
        }
    }

    fn likeness_by_typos(&self, other: &Spelling) -> f64 {
        let one = self.letters.as_bytes();
        let two = other.letters.as_bytes();
        let longer = one.len().max(two.len());
        if longer < 3 || one.len().abs_diff(two.len()) > 2 || (one.first() != two.first() && one.last() != two.last()) {
            return 0.0;
        }
        match strsim::osa_distance(&self.letters, &other.letters) {
            1 if longer > 3 => ONE_TYPO,
            1 => ONE_TYPO_IN_SHORT_NAME,
            2 if longer > 5 => TWO_TYPOS,
            _ => 0.0,
        }
    }
}

fn starts_word(previous: char, letter: char) -> bool {
    !previous.is_alphanumeric()
        || (letter.is_uppercase() && !previous.is_uppercase())
        || letter.is_numeric() != previous.is_numeric()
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
