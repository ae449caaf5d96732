use nli_core::{Error, Result, ScoreKind, Scores, View, argmax};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

/// How the scores of pieces become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Combine {
    /// The sum of their logits, of the logarithms of their probabilities, or of their margins.
    #[default]
    SummedLogits,
    /// The mean of their probabilities.
    MeanProbability,
    /// The label that most name. A tie is settled by seeded chance, as Steinbakken and Gambäck say.
    Vote,
    /// The same, but a tie goes to the label that was named first, as in their code.
    VoteFirst,
}

/// The column that each piece of each row names.
pub(crate) fn named(pieces: &Scores, parts: &[Vec<usize>]) -> Vec<Vec<usize>> {
    parts.iter().map(|own| own.iter().map(|&piece| argmax(pieces.row(piece))).collect()).collect()
}

impl Combine {
    /// Scores for the rows of `view`, each from the rows of `pieces` that `parts` lists for it.
    ///
    /// A piece that abstains is left out. If all of a row's do, so does the row.
    pub fn apply(
        self,
        view: &View,
        pieces: &Scores,
        parts: &[Vec<usize>],
        seed: u64,
    ) -> Result<Scores> {
        if parts.len() != view.len()
            || parts.iter().any(|own| own.iter().max().is_none_or(|&last| last >= pieces.len()))
        {
            return Err(Error::data("each row needs at least one of the scored pieces"));
        }
        let (kind, values) = self.terms(pieces)?;
        let rows: Vec<&[f64]> = values.chunks_exact(pieces.labels().len()).collect();
        let answers = |piece: &usize| pieces.abstention(*piece).is_none();
        let joined = parts.iter().flat_map(|own| {
            let none_answers = !own.iter().any(answers);
            let counted = own.iter().filter(|piece| none_answers || answers(piece));
            self.join(&Vec::from_iter(counted.map(|&piece| rows[piece])), seed)
        });
        let mut scores = Scores::new(view, pieces.labels().clone(), kind, joined.collect())?;
        for (row, own) in parts.iter().enumerate().filter(|(_, own)| !own.iter().any(answers)) {
            pieces
                .abstention(own[0])
                .into_iter()
                .for_each(|reason| scores.abstain(row, reason.clone()));
        }
        let member = |(name, member): &(String, Scores)| {
            let lacks_probabilities =
                self == Self::MeanProbability && member.kind() == ScoreKind::Margins;
            let combine = if lacks_probabilities { Self::SummedLogits } else { self };
            Ok((name.clone(), combine.apply(view, member, parts, seed)?))
        };
        scores
            .with_members(pieces.members().iter().map(member).collect::<Result<_>>()?)?
            .with_pieces(named(pieces, parts))
    }

    /// The kind of the result, and the pieces' scores in the form that is joined.
    fn terms(self, pieces: &Scores) -> Result<(ScoreKind, Vec<f64>)> {
        let none = || {
            Error::setting(
                "combine",
                "this learner gives no probabilities to average; use \"summed-logits\"",
            )
        };
        Ok(match self {
            Self::MeanProbability => {
                (ScoreKind::Probabilities, pieces.probabilities().ok_or_else(none)?)
            }
            Self::SummedLogits if pieces.kind() != ScoreKind::Margins => {
                (ScoreKind::Logits, pieces.logits())
            }
            _ => (ScoreKind::Margins, pieces.values().to_vec()),
        })
    }

    fn join(self, rows: &[&[f64]], seed: u64) -> Vec<f64> {
        let sums = (0..rows[0].len()).map(|class| rows.iter().map(|row| row[class]).sum::<f64>());
        match self {
            Self::SummedLogits => sums.collect(),
            Self::MeanProbability => sums.map(|sum| sum / rows.len() as f64).collect(),
            Self::Vote | Self::VoteFirst => {
                self.votes(&Vec::from_iter(rows.iter().map(|row| argmax(row))), rows[0], seed)
            }
        }
    }

    /// The votes for each label, with half a vote more for the winner.
    fn votes(self, named: &[usize], first_scores: &[f64], seed: u64) -> Vec<f64> {
        let mut votes = vec![0.0; first_scores.len()];
        named.iter().for_each(|&class| votes[class] += 1.0);
        let most = votes[argmax(&votes)];
        let tied = Vec::from_iter(named.iter().copied().filter(|&class| votes[class] == most));
        // The draw depends on the text's own scores, and not on its place in a batch.
        let own_seed =
            first_scores.iter().fold(seed, |hash, score| hash.rotate_left(7) ^ score.to_bits());
        let drawn =
            tied.choose(&mut ChaCha8Rng::seed_from_u64(own_seed)).filter(|_| self == Self::Vote);
        votes[*drawn.unwrap_or(&tied[0])] += 0.5;
        votes
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use nli_core::{Abstention, Corpus, Labels};

    use super::*;

    fn pieces(probabilities_of_a: &[f64]) -> Scores {
        let view = Corpus::new(probabilities_of_a.iter().map(|_| "x")).view();
        let values = probabilities_of_a.iter().flat_map(|p| [*p, 1.0 - p]).collect();
        Scores::new(&view, Labels::new(["a", "b"]), ScoreKind::Probabilities, values).unwrap()
    }

    fn whole(combine: Combine, pieces: &Scores, seed: u64) -> Scores {
        combine
            .apply(&Corpus::new(["x"]).view(), pieces, &[(0..pieces.len()).collect()], seed)
            .unwrap()
    }

    #[test]
    fn one_sure_piece_outweighs_two_unsure_ones_except_in_a_vote() {
        let three = pieces(&[0.4, 0.9, 0.4]);
        let of_a = |combine| whole(combine, &three, 0).probabilities().unwrap()[0];
        assert!((of_a(Combine::SummedLogits) - 0.8).abs() < 1e-9);
        assert!((of_a(Combine::MeanProbability) - 1.7 / 3.0).abs() < 1e-9);
        let vote = whole(Combine::Vote, &three, 0);
        assert_eq!((vote.best(0), Vec::from_iter(vote.pieces(0))), ("b", vec!["b", "a", "b"]));
    }

    #[test]
    fn a_tie_goes_to_the_first_or_to_seeded_chance() {
        let winners = |combine| {
            BTreeSet::from_iter(
                (0..20).map(|seed| whole(combine, &pieces(&[0.4, 0.9]), seed).best(0).to_owned()),
            )
        };
        assert!(winners(Combine::VoteFirst).iter().eq(["b"]));
        assert!(winners(Combine::Vote).iter().eq(["a", "b"]));
    }

    #[test]
    fn pieces_that_abstain_are_left_out_unless_all_do() {
        let mut two = pieces(&[0.99, 0.4]);
        two.abstain(0, Abstention::Blank);
        let scores = whole(Combine::SummedLogits, &two, 0);
        assert_eq!((scores.best(0), scores.abstention(0)), ("b", None));
        two.abstain(1, Abstention::Blank);
        assert_eq!(whole(Combine::SummedLogits, &two, 0).abstention(0), Some(&Abstention::Blank));
    }
}
