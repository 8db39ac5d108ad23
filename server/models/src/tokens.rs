//! Counts tokens without a tokenizer. Every service has its own, so the count errs on the high side.

use lazy_regex::regex;

/// A run of letters is at most this long for each token that it costs.
const LETTERS: usize = 5;

pub fn tokens(text: &str) -> usize {
    let pieces = regex!(r"(?s) ?[A-Z]?[a-z]+| ?[A-Z]+|[ \t]{2,16}| ?[[:punct:]]|.").find_iter(text);
    let cost = |piece: &str| match piece.trim_start().as_bytes() {
        word @ [.., last] if last.is_ascii_lowercase() => word.len().div_ceil(LETTERS),
        word @ [.., last] if last.is_ascii_uppercase() => word.len().div_ceil(2),
        // Outside ASCII a tokenizer may fall back to bytes.
        other => other.len().max(1),
    };
    pieces.map(|piece| cost(piece.as_str())).sum()
}

/// As much of the start of `text` as fits in `budget` tokens, with a mark where it is cut.
pub fn clip(text: &str, budget: usize) -> String {
    const MARK: &str = " [cut]";
    if text.len() <= budget || (text.len() <= budget * 16 && tokens(text) <= budget) {
        return text.to_owned();
    }
    let ends: Vec<usize> = text.char_indices().map(|(at, _)| at).take(budget * 16).collect();
    let fitting = ends.partition_point(|&end| tokens(&text[..end]) + tokens(MARK) <= budget);
    fitting.checked_sub(1).map_or(String::new(), |last| format!("{}{MARK}", &text[..ends[last]]))
}
