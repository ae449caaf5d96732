use std::ops::Range;

/// Windows of at most `size` units that leave none out, each reaching about `overlap` units into the last.
///
/// They are of like length, since a last window of a few units would count as much as a full one.
/// They start only where `may_start` allows, such as on a word's first piece, unless it allows
/// nothing within reach. An overlap of more than half the size counts as half.
pub fn windows(may_start: &[bool], size: usize, overlap: usize) -> Vec<Range<usize>> {
    let (total, size) = (may_start.len(), size.max(1));
    let (overlap, mut windows, mut start, mut covered) = (overlap.min(size / 2), Vec::new(), 0, 0);
    while total - start > size {
        let fresh = total - start - overlap;
        let even = start + overlap + fresh.div_ceil(fresh.div_ceil(size - overlap));
        let is_cut = |at: &usize| may_start[*at] && *at > covered;
        let end = (even..=start + size)
            .find(is_cut)
            .or_else(|| (start + overlap + 1..even).rfind(is_cut));
        covered = end.unwrap_or(start + size);
        windows.push(start..covered);
        start = (covered - overlap..covered).find(|&at| may_start[at]).unwrap_or(covered);
    }
    windows.push(start..total);
    windows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn one_unit_too_many_gives_two_halves() {
        assert_eq!(windows(&[true; 510], 510, 0).len(), 1);
        assert_eq!(windows(&[true; 511], 510, 0), [0..256, 256..511]);
        assert_eq!(windows(&[true; 16], 10, 4), [0..10, 6..16]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn nothing_is_left_out_and_no_window_is_too_long(
            may_start in prop::collection::vec(prop::bool::weighted(0.6), 0..80),
            size in 1..20usize,
            overlap in 0..12usize,
        ) {
            let found = windows(&may_start, size, overlap);
            prop_assert_eq!((found[0].start, found[found.len() - 1].end), (0, may_start.len()));
            prop_assert!(found.iter().all(|window| window.len() <= size));
            for [first, second] in found.array_windows() {
                prop_assert!(first.start < second.start && first.end < second.end);
                prop_assert!((second.start..=second.start + overlap).contains(&first.end));
            }
        }
    }
}
