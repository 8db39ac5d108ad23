//! Knows a case of a parameterised test again when only its place in the list has changed.
//!
//! pytest names an object by its parameter and its place, as in `test_format[1985-expected12]`. Cases that come from a
//! set take other places in each run.

use std::collections::HashMap;

use lazy_regex::regex;
use redgreen_core::TestId;
use redgreen_runners::Run;
use redgreen_syntax::Language;
use regex::Captures;

/// Whether a test of the run `before` is missing `after`, and passes there under another number.
pub(super) fn passes_renumbered(id: &TestId, before: &Run, after: &Run) -> bool {
    !after.results.contains_key(id)
        && Language::of(&id.file()).is_some_and(|language| language.testing.numbers_cases)
        && counterpart(id, &cases(before, id), &cases(after, id)).is_some_and(|other| after.passed(other))
}

fn cases<'a>(run: &'a Run, id: &TestId) -> Vec<&'a TestId> {
    let start = format!("{}[", id.family());
    let from_there = run.results.range(TestId::new(&start)..).map(|(id, _)| id);
    from_there.take_while(|id| id.as_str().starts_with(&start)).collect()
}

/// The new case that reads as `id` does but for its place. The rest of the name must single it out on both sides.
fn counterpart<'a>(id: &TestId, old: &[&TestId], new: &[&'a TestId]) -> Option<&'a TestId> {
    if old.len() != new.len() {
        return None;
    }
    let old_names = unnumbered(old);
    let new_names = unnumbered(new);
    let name = &old_names[old.iter().position(|it| *it == id)?];
    let is_sole = |names: &[String]| names.iter().filter(|it| *it == name).count() == 1;
    let at = new_names.iter().position(|it| it == name)?;
    if is_sole(&old_names) && is_sole(&new_names) { Some(new[at]) } else { None }
}

/// The parameters of each case, without the numbers that look like places: most cases have one after that word, no two
/// have the same, and none is past the end of the list.
fn unnumbered(cases: &[&TestId]) -> Vec<String> {
    let numbered = regex!(r"(?<name>[\[-][A-Za-z_]+)(?<place>\d+)\b");
    let parameters = || cases.iter().map(|id| &id.as_str()[id.family().len()..]);
    let mut places: HashMap<String, Vec<usize>> = HashMap::new();
    for found in parameters().flat_map(|text| numbered.captures_iter(text)) {
        places.entry(found["name"].to_owned()).or_default().push(found["place"].parse().unwrap_or(usize::MAX));
    }
    places.retain(|_, places| {
        places.sort_unstable();
        2 * places.len() > cases.len() && places.is_sorted_by(|a, b| a < b) && places.last() < Some(&cases.len())
    });
    let kept =
        |found: &Captures| if places.contains_key(&found["name"]) { &found["name"] } else { &found[0] }.to_owned();
    parameters().map(|text| numbered.replace_all(text, kept).into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_known_again_only_if_nothing_but_its_place_differs() {
        for (old, new, want) in [
            ("a-day0 b-day1 c-None", "c-None b-day1 a-day2", Some("a-day2")),
            ("a-day0 b-day1", "c-day0 b-day1", None),
            ("v1 v2 v3", "v0 v2 v3", None),
            ("v0 v1 None", "v2 v1 None", None),
            ("a-sha1 b-md5 c-crc", "a-sha2 b-md5 c-crc", None),
            ("a-day0 b-day1", "a-day1", None),
        ] {
            let ids = |all: &str| Vec::from_iter(all.split(' ').map(|it| TestId::new(&format!("t.py::t[{it}]"))));
            let old = ids(old);
            let new = ids(new);
            let found = counterpart(&old[0], &Vec::from_iter(&old), &Vec::from_iter(&new));
            assert_eq!(found.cloned(), want.map(|it| ids(it).remove(0)), "{old:?}");
        }
    }
}
