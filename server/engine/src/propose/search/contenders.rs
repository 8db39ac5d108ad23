//! Hands the survivors of a search to the challenge, and takes in what comes of it.

use std::collections::HashMap;
use std::time::Duration;

use redgreen_core::{Patch, Signal, Stats};
use redgreen_repair::Addition;

use super::group::{GroupSearch, Survivor};
use super::{PassingCandidate, Search};
use crate::challenge::{Challenge, Challenged, Contender, Doubt, Origin, Pinned, Verdict};
use crate::error::EngineError;
use crate::propose::coordinator::FixCoordinator;
use crate::trial::TrialMode;

/// More than this many say no more, and a worker replays only so many versions.
const MAX_CONTENDERS: usize = 14;
/// Leaves room for the changes of other sites.
const MAX_CONTENDERS_OF_SITE: usize = 10;
/// An operator and its operand: `n + 1` for `n` is new code, whichever edit writes it.
const NEW_CODE_TOKENS: usize = 2;

/// A change that the challenge has pinned, and that waits for the proof.
#[derive(Clone)]
pub(crate) struct PinnedCandidate {
    /// The survivor that it is, or was made from.
    pub survivor: PassingCandidate,
    pub contender: Contender,
    pub pinned: Pinned,
}

impl Search<'_> {
    /// Challenges all the survivors that mend the test of `best`. Where the choice stays open, the coordinator gets it,
    /// and the search for that test ends. Where one is ruled out, the search can go on.
    ///
    /// `earlier` leads from the user's files to the tree that is searched.
    pub(super) fn challenge(
        &mut self,
        coordinator: &FixCoordinator,
        earlier: &Patch,
        best: &PassingCandidate,
    ) -> Result<Option<PinnedCandidate>, EngineError> {
        let (survivors, mut contenders, mode) = self.contenders_for(best);
        for contender in &mut contenders {
            if earlier.is_empty() && coordinator.is_known_change(&contender.patch) {
                contender.origin = Origin::Known;
            }
        }
        let mut challenge = Challenge {
            runner: &mut self.runners[0],
            run: self.shared.run,
            passing: &self.shared.passing,
            mode,
            vocabulary: Some(self.shared.vocabulary),
            answers: coordinator.answers,
            mask: &self.project.mask,
            cancel: &self.project.job.cancel,
        };
        let Challenged { verdict, contenders } = challenge.judge(contenders)?;
        self.runners[0].release();
        coordinator.note_survivors(earlier, &contenders);

        let groups = &mut self.shared.state.lock().groups;
        let mut has_ruled_out = false;
        for (survivor, contender) in survivors.iter().zip(&contenders) {
            if let Some(doubt) = contender.doubts.iter().find(|doubt| doubt.rules_out) {
                groups[survivor.group].rule_out(&survivor.candidate, &doubt.text);
                has_ruled_out = true;
            }
        }
        // The search would not find again a mutant that an answer has picked.
        let is_picked_mutant = verdict.leader().is_some_and(|it| it.origin == Origin::Mutant && it.confirmations > 0);
        match verdict {
            // It may have ended the search before the rivals of the others were tried.
            _ if has_ruled_out && !is_picked_mutant => Ok(None),
            Verdict::Pinned(contender, pinned) => {
                let own = contenders.iter().position(|it| it.patch == contender.patch);
                let survivor = own.and_then(|index| survivors.get(index)).unwrap_or(best).clone();
                Ok(Some(PinnedCandidate { survivor, contender: *contender, pinned }))
            }
            Verdict::Open(choice) => {
                let leader = &choice.candidates[0];
                let is_early = leader.doubts.iter().any(|doubt| doubt.signal == Signal::RivalsUntried);
                if is_early && groups[best.group].look_for_rivals_of(leader.score) {
                    return Ok(None);
                }
                for search in groups.iter_mut() {
                    search.is_over |= choice.candidates[0].mended.contains(&search.group.failures[0]);
                }
                coordinator.note_open_choice(earlier, choice);
                Ok(None)
            }
            Verdict::AllRuledOut => {
                // It is no contender if its file's encoding cannot hold it.
                groups[best.group].remove_survivor(&best.candidate);
                Ok(None)
            }
        }
    }

    /// Searches one group, within `time`, until a change is pinned or none will be.
    pub fn find_pinned(
        &mut self,
        coordinator: &FixCoordinator,
        earlier: &Patch,
        mut time: Duration,
    ) -> Result<Option<PinnedCandidate>, EngineError> {
        let mut stats = Stats::default();
        let mut pinned = None;
        while pinned.is_none() {
            let found = self.advance(&mut time, &mut stats)?;
            let Some(best) = found.first() else { break };
            pinned = self.challenge(coordinator, earlier, best)?;
        }
        coordinator.add_trials(stats);
        Ok(pinned)
    }

    /// From all groups, the likeliest first. Also gives the mode in which all of them can be tried.
    fn contenders_for(&self, best: &PassingCandidate) -> (Vec<PassingCandidate>, Vec<Contender>, TrialMode) {
        let state = self.shared.state.lock();
        let mut found: Vec<(PassingCandidate, Contender)> = Vec::new();
        let mut mode = TrialMode::SWAP;
        let others = (0..state.groups.len()).filter(|&number| number != best.group);
        for number in std::iter::once(best.group).chain(others) {
            let search = &state.groups[number];
            for survivor in search.survivors.iter().filter(|survivor| survivor.mended.contains(&best.test)) {
                let Some(mut contender) = self.contender(search, survivor) else { continue };
                // Any rival mends this test too, so its group's search is the one that would find it.
                if number == best.group && search.has_untried_rivals(survivor) {
                    let text = "Other edits that are as likely have not been tried; a larger budget may settle it.";
                    contender.doubts.push(Doubt::new(Signal::RivalsUntried, text));
                }
                if found.iter().all(|(_, known)| known.patch != contender.patch) {
                    mode = mode.max(survivor.mode);
                    found.push((PassingCandidate::of(number, search, survivor), contender));
                }
            }
        }
        found.sort_by(|(_, a), (_, b)| b.mended.len().cmp(&a.mended.len()).then(b.score.total_cmp(&a.score)));
        let mut of_site: HashMap<(usize, usize), usize> = HashMap::new();
        found.retain(|(survivor, _)| {
            let count = of_site.entry((survivor.group, survivor.site)).or_default();
            *count += 1;
            *count <= MAX_CONTENDERS_OF_SITE
        });
        let (survivors, contenders) = found.into_iter().take(MAX_CONTENDERS).unzip();
        (survivors, contenders, mode)
    }

    fn contender(&self, search: &GroupSearch, survivor: &Survivor) -> Option<Contender> {
        let tree = self.runners[0].tree;
        let candidate = &survivor.candidate;
        let file = search.group.sites[survivor.site].file();
        let patch = tree.edit(file, &candidate.edits)?;
        let origin = Origin::Search { operator: candidate.operator };
        let mut contender =
            Contender::new(candidate.title.clone(), patch, origin, survivor.mended.clone(), self.shared.run);
        contender.growth = candidate.growth(&search.group.sites[survivor.site].source);
        contender.adds = candidate.adds;
        if contender.growth >= NEW_CODE_TOKENS {
            contender.adds = contender.adds.max(Addition::Code);
        }
        contender.score = search.score(survivor);
        contender.misses_before = survivor.misses_before;
        for edits in search.passing_experiments.get(&survivor.site).into_iter().flatten() {
            contender.switched_off.extend(tree.edit(file, edits));
        }
        Some(contender)
    }
}
