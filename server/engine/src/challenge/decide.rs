//! What to offer, given what is known of the contenders.
//!
//! Invariant: this module runs nothing.

use redgreen_core::Signal;
use redgreen_repair::Addition;

use super::contender::{Contender, Doubt, Origin};

/// So many failing tests are rarely all turned green by accident.
const MANY_TESTS: usize = 3;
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
        return Decision::Pinned(leader);
    }
    Decision::Open { leader, rivals }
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
    if contender.chief_doubt().is_some() { contender.score * DOUBT_FACTOR } else { contender.score }
}

fn is_serious(rival: &Contender, leader: &Contender) -> bool {
    let margin = if rival.adds > leader.adds { NEARLY_AS_LIKELY } else { FAR_LESS_LIKELY };
    rival.mended.is_superset(&leader.mended) && weight(rival) * margin >= weight(leader)
}

/// Whether a doubt holds in spite of what speaks for the change.
pub(super) fn stands(doubt: &Doubt, contender: &Contender) -> bool {
    if doubt.rules_out {
        return true;
    }
    let is_confirmed = contender.confirmations > 0;
    let mends_many = contender.mends >= MANY_TESTS && contender.adds == Addition::Nothing;
    match doubt.signal {
        Signal::Stub | Signal::ChangesArgument | Signal::ThinEvidence => !is_confirmed,
        Signal::NewCrash | Signal::HidesError | Signal::SwitchesOff | Signal::ChangesPassingCall => {
            !is_confirmed && !mends_many
        }
        Signal::ContradictsAnswer
        | Signal::DeadCode
        | Signal::FittedToClock
        | Signal::LeavesFailure
        | Signal::RivalsUntried
        | Signal::HasRival => true,
    }
}
