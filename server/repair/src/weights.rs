//! Arithmetic on lists of weighted alternatives.

use std::collections::HashMap;
use std::hash::Hash;

/// `factor` if the condition holds, and otherwise a factor that changes nothing.
pub fn factor_if(condition: bool, factor: f64) -> f64 {
    if condition { factor } else { 1.0 }
}

/// Equal weights keep their order.
pub fn sort_heaviest_first<T>(options: &mut [(T, f64)]) {
    options.sort_by(|a, b| b.1.total_cmp(&a.1));
}

/// Alternatives in the order of their first appearance, with the weights of those of one key combined.
pub struct Tally<K, T> {
    places: HashMap<K, usize>,
    options: Vec<(T, f64)>,
}

impl<K: Hash + Eq, T> Tally<K, T> {
    pub fn new() -> Self {
        Tally { places: HashMap::new(), options: Vec::new() }
    }

    /// The first item of a key stands for all of them.
    pub fn add_by(&mut self, key: K, item: T, weight: f64) {
        let place = *self.places.entry(key).or_insert(self.options.len());
        match self.options.get_mut(place) {
            // Repetition counts, but less and less.
            Some((_, sum)) => *sum = sum.hypot(weight),
            None => self.options.push((item, weight)),
        }
    }

    pub fn into_options(self) -> Vec<(T, f64)> {
        self.options
    }
}

impl<T: Hash + Eq + Clone> Tally<T, T> {
    /// Adds an item that is its own key.
    pub fn add(&mut self, item: T, weight: f64) {
        self.add_by(item.clone(), item, weight);
    }
}
