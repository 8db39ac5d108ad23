//! Finds the names that a misspelt one may stand for.

const MAX_NAMES: usize = 2;

pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).filter(|word| !word.is_empty())
}

/// The candidates that a typo or two lead from, the nearest first, and among equals the earliest.
pub(super) fn similar_names<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    similar_names_where(typed, candidates, |_| true)
}

/// As [`similar_names`], among those that are `allowed`. That is asked only of the few that are near enough.
pub(super) fn similar_names_where<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    allowed: impl Fn(&str) -> bool,
) -> Vec<String> {
    let most_typos = typed.len().saturating_sub(1).min(5) / 2;
    let mut found: Vec<(usize, &str)> = Vec::new();
    for name in candidates {
        if name == typed || name.len().abs_diff(typed.len()) > most_typos {
            continue;
        }
        let distance = strsim::osa_distance(&typed.to_lowercase(), &name.to_lowercase());
        if distance <= most_typos && !found.contains(&(distance, name)) && allowed(name) {
            found.push((distance, name));
        }
    }
    found.sort_by_key(|(distance, _)| *distance);
    found.into_iter().take(MAX_NAMES).map(|(_, name)| name.to_owned()).collect()
}
