//! Scores any tool's list of suspect functions by one rule.

#[derive(PartialEq)]
pub struct Place {
    pub file: String,
    /// With the classes and functions around it.
    pub function: Option<String>,
}

impl Place {
    /// A function stands for those within it.
    fn is_within(&self, fault: &Place) -> bool {
        let dotted = |place: &Place| format!(".{}.", place.function.as_deref().unwrap_or_default());
        self.file == fault.file && dotted(self).contains(&dotted(fault))
    }
}

/// Best first, and each function once, at its best place.
pub struct Ranking(Vec<(Place, f64)>);

impl FromIterator<(Place, f64)> for Ranking {
    fn from_iter<T: IntoIterator<Item = (Place, f64)>>(places: T) -> Ranking {
        let mut ranking: Vec<(Place, f64)> = Vec::new();
        for (place, score) in places {
            if ranking.iter().all(|(known, _)| *known != place) {
                ranking.push((place, score));
            }
        }
        Ranking(ranking)
    }
}

impl Ranking {
    /// The chance that a faulty function is among the first `places`, if those with equal scores come in random order.
    pub fn chance(&self, faults: &[Place], mut places: usize) -> f64 {
        for tie in self.0.chunk_by(|a, b| a.1 == b.1) {
            let sound = tie.iter().filter(|(place, _)| !faults.iter().any(|fault| place.is_within(fault))).count();
            if sound < tie.len() {
                let miss = |drawn: usize| sound.saturating_sub(drawn) as f64 / (tie.len() - drawn) as f64;
                return 1.0 - (0..places.min(tie.len())).map(miss).product::<f64>();
            }
            places = places.saturating_sub(tie.len());
        }
        0.0
    }
}
