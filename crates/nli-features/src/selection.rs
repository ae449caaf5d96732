use std::sync::Arc;

use rayon::prelude::*;

use crate::counts::{Counts, Piece};
use crate::features::Settings;
use crate::weighting::{Weighting, most_occurrences};

pub(crate) const UNUSED: u32 = u32::MAX;

/// The n-grams of [`Counts`] that some training rows make features of.
#[derive(Debug)]
pub(crate) struct Selection {
    pub counts: Arc<Counts>,
    /// For each piece, the feature of each of its n-grams, or [`UNUSED`].
    features: Vec<Vec<u32>>,
}

/// What the training rows say of each feature.
#[derive(Debug, Default)]
pub(crate) struct Statistics {
    /// The number of texts with the feature.
    pub spread: Vec<u32>,
    /// Its highest count in one text, for [`Weighting::Occurrences`] only.
    pub most: Vec<u32>,
    /// The first feature after each size.
    pub size_ends: Vec<u32>,
}

/// As [`Statistics`], for every n-gram of one piece.
pub(crate) struct Usage {
    pub spread: Vec<u32>,
    pub totals: Vec<f32>,
    pub most: Vec<u32>,
}

impl Usage {
    pub fn new(piece: &Piece, texts: &[usize], settings: &Settings) -> Self {
        let terms_if = |wanted: bool| if wanted { piece.examples.len() } else { 0 };
        let mut spread = vec![0; piece.examples.len()];
        let mut totals = vec![0.0; terms_if(settings.max_terms.is_some())];
        let mut most = vec![0; terms_if(settings.weighting == Weighting::Occurrences)];
        for &text in texts {
            piece.terms(text).iter().for_each(|&term| spread[term as usize] += 1);
            if !totals.is_empty() {
                piece.for_each(text, |term, amount| totals[term] += amount.abs());
            }
            if !most.is_empty() {
                piece.for_each(text, |term, n| most[term] = most[term].max(most_occurrences(n)));
            }
        }
        let least = u32::try_from(settings.min_df.max(1)).unwrap_or(u32::MAX);
        spread.iter_mut().for_each(|texts| *texts = if *texts < least { 0 } else { *texts });
        Self { spread, totals, most }
    }
}

/// Keeps the `cap` most frequent n-grams. Among equals, the first are kept.
fn apply_cap(usages: &mut [Usage], cap: usize) {
    let entries = usages.iter().flat_map(|usage| usage.spread.iter().zip(&usage.totals));
    let mut totals: Vec<f32> = entries.filter(|(texts, _)| **texts > 0).map(|(_, &n)| n).collect();
    if totals.len() <= cap {
        return;
    }
    let (kept, &mut bar, _) = totals.select_nth_unstable_by(cap, |a, b| b.total_cmp(a));
    let mut ties = kept.iter().filter(|&&total| total == bar).count();
    for usage in usages {
        for (texts, &total) in usage.spread.iter_mut().zip(&usage.totals) {
            if *texts > 0 && total == bar && ties > 0 {
                ties -= 1;
            } else if total <= bar {
                *texts = 0;
            }
        }
    }
}

impl Selection {
    pub fn new(counts: Arc<Counts>, texts: &[usize], settings: &Settings) -> (Self, Statistics) {
        let usage = |piece| Usage::new(piece, texts, settings);
        let mut usages: Vec<Usage> = counts.pieces.par_iter().map(usage).collect();
        if let Some(cap) = settings.max_terms {
            apply_cap(&mut usages, cap);
        }
        let size_ends = vec![0; settings.n.iter().count()];
        let (mut statistics, mut features) =
            (Statistics { size_ends, ..Default::default() }, vec![]);
        for (piece, Usage { mut spread, most, .. }) in counts.pieces.iter().zip(usages) {
            let kept = most.iter().zip(&spread).filter(|(_, texts)| **texts > 0);
            statistics.most.extend(kept.map(|(most, _)| most));
            // Without a branch, which would be taken at random.
            let mut next = statistics.spread.len();
            statistics.spread.resize(next + spread.len(), 0);
            for slot in &mut spread {
                statistics.spread[next] = *slot;
                let used = *slot > 0;
                *slot = if used { next as u32 } else { UNUSED };
                next += usize::from(used);
            }
            statistics.spread.truncate(next);
            statistics.size_ends[piece.size - settings.n.min] = next as u32;
            features.push(spread);
        }
        statistics.spread.shrink_to_fit();
        (Self { counts, features }, statistics)
    }

    /// Appends the features of one text of the counts, with their amounts.
    pub fn find(&self, text: usize, found: &mut Vec<(u32, f32)>) {
        let rows = self.counts.pieces.iter().map(|piece| piece.terms(text));
        // Each row lies elsewhere in memory. Touching them all first lets the cache misses overlap.
        let ends = rows.clone().flat_map(|terms| [terms.first(), terms.last()]).flatten();
        std::hint::black_box(ends.fold(0, |all, term| all ^ term));

        let mut next = found.len();
        found.resize(next + rows.map(<[u32]>::len).sum::<usize>(), (0, 0.0));
        for (piece, features) in self.counts.pieces.iter().zip(&self.features) {
            piece.for_each(text, |term, amount| {
                found[next] = (features[term], amount);
                next += usize::from(features[term] != UNUSED);
            });
        }
        found.truncate(next);
    }

    /// A position where each feature of one size occurs, in the order of the features.
    pub fn examples(&self, size: usize) -> impl Iterator<Item = u32> {
        let pieces = self.counts.pieces.iter().zip(&self.features);
        let terms = pieces.filter(move |(piece, _)| piece.size == size);
        let terms = terms.flat_map(|(piece, features)| piece.examples.iter().zip(features));
        terms.filter(|(_, feature)| **feature != UNUSED).map(|(&position, _)| position)
    }
}
