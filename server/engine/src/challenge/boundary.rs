//! Notices that replay has missed a boundary, so that "no difference" says too little.
//!
//! `a > b` and `a >= b` differ where `a` equals `b`. If both pass and no input tells them apart, none has reached that
//! case, and any other change that seems to behave like them may differ there too.

use redgreen_core::Patch;

use super::behaviour::Behaviours;
use super::contender::Contender;

/// For each contender, whether it has such a twin.
pub(super) fn unreached(contenders: &[Contender], behaviours: &Behaviours) -> Vec<bool> {
    let mut unreached = vec![false; contenders.len()];
    for (one, strict) in contenders.iter().enumerate() {
        for (other, inclusive) in contenders.iter().enumerate() {
            if includes_boundary(&strict.patch, &inclusive.patch) && behaviours.are_alike(one, other) {
                unreached[one] = true;
                unreached[other] = true;
            }
        }
    }
    unreached
}

fn includes_boundary(strict: &Patch, inclusive: &Patch) -> bool {
    let Some((file, change)) = strict.files().next() else { return false };
    let other = inclusive.get(file).and_then(|other| other.after.as_deref());
    change.after.as_deref().zip(other).is_some_and(|(strict, inclusive)| adds_equality(strict, inclusive))
}

/// Whether the second text is the first, with one `<` or `>` made `<=` or `>=`.
fn adds_equality(strict: &[u8], inclusive: &[u8]) -> bool {
    let at = strict.iter().zip(inclusive).take_while(|(a, b)| a == b).count();
    matches!(strict[..at].last(), Some(b'<' | b'>')) && inclusive[at..].strip_prefix(b"=") == Some(&strict[at..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_comparison_that_takes_in_its_boundary_is_a_twin() {
        for (strict, inclusive, want) in [
            ("a > b", "a >= b", true),
            ("a<b", "a<=b", true),
            ("a >= b", "a > b", false),
            ("a > b", "a > b", false),
            ("a > b", "a >= c", false),
            ("a + b", "a += b", false),
        ] {
            assert_eq!(super::adds_equality(strict.as_bytes(), inclusive.as_bytes()), want, "{strict}, {inclusive}");
        }
    }
}
