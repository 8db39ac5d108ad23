//! What to offer, given what is known of the contenders.
//!
//! Invariant: this module runs nothing.

use redgreen_core::Signal;
use redgreen_repair::Addition;

use super::contender::{Contender, Doubt, Origin};

/// So many failing tests are rarely all turned green by accident.
pub(super) const MANY_TESTS: usize = 3;
/// What a doubt leaves of a contender's score.
const DOUBT_FACTOR: f64 = 0.25;
/// Whatever passes has countless rivals that add more code. One is taken seriously only if it is nearly as likely.
/// A rival that adds no more than the leader is, unless it is far less likely.
pub(crate) const NEARLY_AS_LIKELY: f64 = 3.0;
pub(crate) const FAR_LESS_LIKELY: f64 = 50.0;

/// The numbers are places among the contenders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Decision {
    Pinned(usize),
    /// `rivals` has one of each behaviour, the likeliest first. It is empty if only a doubt stands in the way.
    Open {
        leader: usize,
        rivals: Vec<usize>,
    },
    AllRuledOut,
}

/// `are_alike` says whether replay has shown two contenders to behave the same.
pub(super) fn decide(contenders: &[Contender], are_alike: &dyn Fn(usize, usize) -> bool) -> Decision {
    let Some(leader) = leader(contenders) else { return Decision::AllRuledOut };
    if contenders[leader].origin == Origin::Known {
        return Decision::Pinned(leader);
    }
    let mut rivals: Vec<usize> = Vec::new();
    for other in ranking(contenders) {
        let is_new_behaviour = !are_alike(other, leader) && !rivals.iter().any(|&rival| are_alike(other, rival));
        if other != leader && is_serious(&contenders[other], &contenders[leader]) && is_new_behaviour {
            rivals.push(other);
        }
    }
    if rivals.is_empty() && contenders[leader].chief_doubt().is_none() {
        return Decision::Pinned(smallest_like(leader, contenders, are_alike));
    }
    Decision::Open { leader, rivals }
}

/// Of changes that behave alike, a larger one makes up for the mistake that the smallest takes out.
fn smallest_like(leader: usize, contenders: &[Contender], are_alike: &dyn Fn(usize, usize) -> bool) -> usize {
    let mut smallest = leader;
    for other in ranking(contenders) {
        let contender = &contenders[other];
        let is_as_good = contender.mended.is_superset(&contenders[leader].mended) && contender.chief_doubt().is_none();
        if is_as_good && contender.growth < contenders[smallest].growth && are_alike(other, leader) {
            smallest = other;
        }
    }
    smallest
}

pub(super) fn leader(contenders: &[Contender]) -> Option<usize> {
    ranking(contenders).first().copied()
}

/// One edit that mends more tests beats any that mends fewer. Then comes known behaviour, and then the likelier.
fn ranking(contenders: &[Contender]) -> Vec<usize> {
    let mut ranking: Vec<usize> = (0..contenders.len()).filter(|&index| !contenders[index].is_ruled_out()).collect();
    let class = |contender: &Contender| (contender.mended.len(), contender.origin == Origin::Known);
    ranking.sort_by(|&a, &b| {
        let [a, b] = [&contenders[a], &contenders[b]];
        class(b).cmp(&class(a)).then(weight(b).total_cmp(&weight(a)))
    });
    ranking
}

fn weight(contender: &Contender) -> f64 {
    // That its own rivals are untried says nothing against it.
    if contender.chief_doubt().is_some_and(|doubt| doubt.signal != Signal::RivalsUntried) {
        contender.score * DOUBT_FACTOR
    } else {
        contender.score
    }
}

fn is_serious(rival: &Contender, leader: &Contender) -> bool {
    // A new minus sign can undo a mistake nearby, and so stands beside most edits that only replace.
    let is_larger = rival.adds > leader.adds || (leader.adds == Addition::Nothing && rival.growth > leader.growth);
    let margin = if is_larger { NEARLY_AS_LIKELY } else { FAR_LESS_LIKELY };
    rival.mended.is_superset(&leader.mended) && weight(rival) * margin >= weight(leader)
}

/// Whether a doubt holds in spite of what speaks for the change.
pub(super) fn stands(doubt: &Doubt, contender: &Contender) -> bool {
    if doubt.rules_out {
        return true;
    }
    let is_confirmed = contender.confirmations > 0;
    let is_accepted = contender.accepted.contains(&doubt.signal);
    let mends_many = contender.mends >= MANY_TESTS && contender.adds != Addition::Condition;
    match doubt.signal {
        Signal::Stub | Signal::ThinEvidence => !is_confirmed,
        Signal::ChangesPassingCall => !is_confirmed && !mends_many,
        // The switched-off statement gives each answer too.
        Signal::SwitchesOff => !mends_many,
        Signal::ChangesArgument => !is_accepted,
        Signal::NewCrash | Signal::HidesError => !is_accepted && !mends_many,
        Signal::ContradictsAnswer
        | Signal::DeadCode
        | Signal::FittedToClock
        | Signal::RaisesUnseen
        | Signal::LeavesFailure
        | Signal::RivalsUntried
        | Signal::HasRival => true,
    }
}

#[cfg(test)]
mod tests {
    use redgreen_core::{Patch, TestId};
    use redgreen_runners::Run;

    use super::*;

    /// Words: a letter for its behaviour, then its score, and any of `tests=N`, `adds`, `negates`, `known`, `answered`, `accepted`,
    /// `out` or the name of a signal.
    fn contender(words: &str) -> Contender {
        let words: Vec<&str> = words.split(' ').collect();
        let tests = words.iter().find_map(|word| word.strip_prefix("tests=")).map_or(1, |it| it.parse().unwrap());
        let mended = (0..tests).map(|number: usize| TestId::new(&format!("t.py::test_{number}"))).collect();
        let origin = Origin::Search { operator: "name" };
        let mut contender = Contender::new(words[0].to_owned(), Patch::default(), origin, mended, &Run::default());
        contender.score = words[1].parse().unwrap();
        for &word in words[2..].iter().filter(|word| !word.starts_with("tests=")) {
            match word {
                "adds" => contender.adds = Addition::Condition,
                "negates" => contender.growth = 1,
                "known" => contender.origin = Origin::Known,
                "answered" => contender.confirmations = 1,
                "accepted" => contender.accepted.extend(contender.doubts.iter().map(|doubt| doubt.signal)),
                "out" => contender.doubts.push(Doubt::new(Signal::ContradictsAnswer, "").ruling_out()),
                signal => contender.doubts.push(Doubt::new(serde_json::from_value(signal.into()).unwrap(), "")),
            }
        }
        contender
    }

    #[test]
    fn a_change_is_pinned_only_without_a_doubt_and_without_a_serious_rival() {
        let open = |leader, rivals: &[usize]| Decision::Open { leader, rivals: rivals.to_vec() };
        for (contenders, want) in [
            (&["a 1"][..], Decision::Pinned(0)),
            (&["a 0.000001"], Decision::Pinned(0)),
            (&["a 1 out"], Decision::AllRuledOut),
            (&[], Decision::AllRuledOut),
            // Rivals.
            (&["a 1", "a 2"], Decision::Pinned(1)),
            (&["a 1 negates", "a 0.1"], Decision::Pinned(1)),
            (&["a 1 negates", "a 0.1 new-crash"], Decision::Pinned(0)),
            (&["a 1", "b 0.1"], open(0, &[1])),
            (&["a 1", "b 0.01"], Decision::Pinned(0)),
            (&["a 1", "b 0.1 adds"], Decision::Pinned(0)),
            (&["a 1", "b 0.5 adds"], open(0, &[1])),
            (&["a 1", "b 0.1 negates"], Decision::Pinned(0)),
            (&["a 1 negates", "b 0.1"], open(0, &[1])),
            (&["a 1 adds", "b 0.1"], open(0, &[1])),
            (&["a 1", "b 0.5", "b 0.6", "c 0.2"], open(0, &[2, 3])),
            (&["a 1 out", "b 0.001"], Decision::Pinned(1)),
            (&["a 1", "b 0.001 tests=2"], Decision::Pinned(1)),
            (&["a 1", "b 0.1 known new-crash"], Decision::Pinned(1)),
            // Doubts.
            (&["a 1 new-crash"], open(0, &[])),
            (&["a 1 new-crash", "b 0.5"], open(1, &[0])),
            (&["a 1 new-crash answered"], open(0, &[])),
            (&["a 1 new-crash answered accepted"], Decision::Pinned(0)),
            (&["a 1 thin-evidence answered"], Decision::Pinned(0)),
            (&["a 1 switches-off tests=3"], Decision::Pinned(0)),
            (&["a 1 switches-off answered"], open(0, &[])),
            (&["a 1 switches-off tests=3 adds"], open(0, &[])),
            (&["a 1 fitted-to-clock tests=3 answered"], open(0, &[])),
            (&["a 1 raises-unseen tests=3 answered"], open(0, &[])),
            (&["a 1 rivals-untried"], open(0, &[])),
        ] {
            let all: Vec<Contender> = contenders.iter().map(|words| contender(words)).collect();
            assert_eq!(decide(&all, &|one, other| all[one].title == all[other].title), want, "{contenders:?}");
        }
    }
}
