//! The figures of one feature. The tests count authors, so no single writer can make a finding.

pub(crate) const RESAMPLES: usize = 128;

/// A count of occurrences among so many words.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frequency {
    pub count: f64,
    pub words: f64,
}

impl Frequency {
    pub fn rate(self) -> f64 {
        self.count / self.words.max(1.0)
    }
}

pub(crate) fn log_likelihood(sides: [Frequency; 2]) -> f64 {
    let rate = (sides[0].count + sides[1].count) / (sides[0].words + sides[1].words);
    let term = |side: Frequency| {
        if side.count > 0.0 { side.count * (side.rate() / rate).ln() } else { 0.0 }
    };
    2.0 * (term(sides[0]) + term(sides[1]))
}

pub(crate) fn log_ratio(sides: [Frequency; 2]) -> f64 {
    let [own, rest] = sides.map(|side| Frequency { count: side.count.max(0.5), ..side }.rate());
    (own / rest).log2()
}

/// An author who uses a feature.
#[derive(Clone, Copy)]
pub(crate) struct User {
    pub author: usize,
    /// 0 for the label, and 1 for the others.
    pub side: usize,
    pub rate: f64,
}

/// Chernoff's bound on the chance that the label's mean rate lies this far from the others', if each
/// author had fallen under it at random. Unlike a normal approximation, it holds for the rarest features.
pub(crate) fn chance(users: &[User], sizes: [usize; 2]) -> f64 {
    let authors = (sizes[0] + sizes[1]) as f64;
    let (share, mean) =
        (sizes[0] as f64 / authors, users.iter().map(|user| user.rate).sum::<f64>() / authors);
    let excess = users.iter().filter(|user| user.side == 0).map(|user| user.rate).sum::<f64>()
        - mean * sizes[0] as f64;
    // Each distinct distance from the mean, with how many authors are there.
    let distances = users
        .iter()
        .map(|user| (user.rate - mean, 1.0))
        .chain([(-mean, authors - users.len() as f64)]);
    let variance = share
        * (1.0 - share)
        * distances.clone().map(|(distance, count)| count * distance * distance).sum::<f64>();
    if variance <= 0.0 {
        return 1.0;
    }
    let log_bound = |tilt: f64| {
        let term = |x: f64| {
            if x > 0.0 {
                x + (share + (1.0 - share) * (-x).exp()).ln()
            } else {
                (1.0 - share + share * x.exp()).ln()
            }
        };
        distances.clone().map(|(distance, count)| count * term(tilt * distance)).sum::<f64>()
            - tilt * excess
    };
    // Every tilt gives a bound, and the best is near the one for a normal distribution.
    let tilts = (-8..=6).map(|power| excess / variance * 1.4f64.powi(power));
    tilts.map(log_bound).fold(0.0, f64::min).exp()
}

/// The share of the resamples in which the difference of the mean rates keeps at least half its size.
pub(crate) fn stability(
    users: &[User],
    sizes: [usize; 2],
    draws: &[[u8; RESAMPLES]],
    drawn: &[[f64; RESAMPLES]; 2],
) -> f64 {
    let (mut totals, mut resampled) = ([0.0; 2], [[0.0; RESAMPLES]; 2]);
    for user in users {
        totals[user.side] += user.rate;
        resampled[user.side]
            .iter_mut()
            .zip(draws[user.author])
            .for_each(|(sum, times)| *sum += f64::from(times) * user.rate);
    }
    let difference = totals[0] / sizes[0] as f64 - totals[1] / sizes[1] as f64;
    let remains = |at: &usize| {
        (resampled[0][*at] / drawn[0][*at] - resampled[1][*at] / drawn[1][*at]) / difference >= 0.5
    };
    (0..RESAMPLES).filter(remains).count() as f64 / RESAMPLES as f64
}

/// Whether less than a third of the difference is left within strata, weighted as Mantel and Haenszel do.
pub(crate) fn vanishes_within(strata: &[[Frequency; 2]]) -> bool {
    let weight =
        |[own, rest]: &[Frequency; 2]| own.words * rest.words / (own.words + rest.words).max(1.0);
    let difference = |[own, rest]: &[Frequency; 2]| own.rate() - rest.rate();
    let whole = [0, 1].map(|side| Frequency {
        count: strata.iter().map(|s| s[side].count).sum(),
        words: strata.iter().map(|s| s[side].words).sum(),
    });
    let overlap: f64 = strata.iter().map(weight).sum();
    // Where the sides hardly share a stratum, nothing can be told.
    overlap >= 0.1 * weight(&whole)
        && strata.iter().map(|s| weight(s) * difference(s)).sum::<f64>()
            / overlap
            / difference(&whole)
            < 1.0 / 3.0
}

/// Whether one stratum has three quarters of the occurrences, and under half that share of the words.
pub(crate) fn is_tied_to_one(strata: &[[Frequency; 2]]) -> bool {
    let both = Vec::from_iter(
        strata.iter().map(|[own, rest]| (own.count + rest.count, own.words + rest.words)),
    );
    let (count, words) = both.iter().fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    both.iter().any(|own| own.0 >= 0.75 * count && own.1 / words < 0.5 * own.0 / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_worked_examples() {
        let sides =
            [Frequency { count: 40.0, words: 1000.0 }, Frequency { count: 20.0, words: 2000.0 }];
        assert!(
            (log_likelihood(sides) - 2.0 * (40.0 * 2f64.ln() + 20.0 * 0.5f64.ln())).abs() < 1e-9
        );
        assert_eq!(log_ratio(sides), 2.0);
    }

    #[test]
    fn the_bound_is_above_the_exact_chance_and_near_it() {
        let users = |count: usize, rate: f64| {
            Vec::from_iter((0..count).map(|author| User { author, side: 0, rate }))
        };
        // Five users, all among the 100 of 400 authors.
        let exact: f64 =
            (0..5).map(|drawn| f64::from(100 - drawn) / f64::from(400 - drawn)).product();
        assert!((exact..3.0 * exact).contains(&chance(&users(5, 0.01), [100, 300])));
        assert!(chance(&users(1, 1000.0), [100, 300]) > 0.24);
    }
}
