use compact_str::CompactString;
use nli_core::{Part, Result};

use super::clues::Clues;
use super::lexicon::Lexicon;
use crate::Sentence;
use crate::learning::{Beam, Weights};

const BEAM: usize = 3;
/// A path that is this far behind the best is dropped. Most words then have only one.
const HOPELESS: i64 = 100;
/// The tag before the first word.
pub(super) const START: u32 = u32::MAX;

/// A linear model of a word's tag, given its surroundings and the two tags before it.
#[derive(Debug)]
pub(crate) struct Tagger {
    pub(super) tags: Vec<CompactString>,
    pub(super) lexicon: Lexicon,
    pub(super) weights: Weights,
}

#[derive(Clone, Copy)]
struct Path {
    score: i64,
    /// The last tag and the one before it.
    tags: [u32; 2],
    previous: usize,
}

/// The best tags that a beam search finds. `adjust` may change the scores of each position.
pub(super) fn search(
    clues: &Clues,
    weights: &Weights,
    adjust: impl Fn(usize, &mut [i32]),
) -> Vec<u32> {
    let (mut paths, mut beam) = (Vec::with_capacity(BEAM * clues.len() + 1), Beam::new(BEAM));
    paths.push(Path { score: 0, tags: [START; 2], previous: 0 });
    let (mut fixed, mut scores, mut alive) =
        (vec![0; weights.classes()], vec![0; weights.classes()], 0..1);
    for position in 0..clues.len() {
        fixed.fill(0);
        weights.add_to(&clues.fixed(position), &mut fixed);
        adjust(position, &mut fixed);
        for previous in
            alive.clone().take_while(|&at| paths[at].score >= paths[alive.start].score - HOPELESS)
        {
            let path = paths[previous];
            // Of two paths that end alike, the lower can never win.
            if paths[alive.start..previous].iter().any(|better| better.tags == path.tags) {
                continue;
            }
            scores.copy_from_slice(&fixed);
            weights.add_to(&clues.following(position, path.tags), &mut scores);
            let least = i64::from(scores.iter().copied().max().unwrap_or(0)) - HOPELESS;
            for (tag, &score) in (0..).zip(&scores).filter(|(_, score)| i64::from(**score) >= least)
            {
                beam.offer(path.score + i64::from(score), (previous, [tag, path.tags[0]]));
            }
        }
        paths.extend(beam.drain().map(|(score, (previous, tags))| Path { score, tags, previous }));
        alive = alive.end..paths.len();
    }
    let backwards =
        std::iter::successors(Some(paths[alive.start]), |path| Some(paths[path.previous]));
    let mut tags: Vec<u32> = backwards.take(clues.len()).map(|path| path.tags[0]).collect();
    tags.reverse();
    tags
}

impl Tagger {
    pub fn tag(&self, sentence: &mut Sentence) {
        let tags = search(&Clues::new(&sentence.words, &self.lexicon), &self.weights, |_, _| ());
        sentence
            .words
            .iter_mut()
            .zip(tags)
            .for_each(|(word, tag)| word.tag = self.tags[tag as usize].clone());
    }

    pub fn save(&self, part: Part) -> Result<Part> {
        Ok(self
            .lexicon
            .save(part)
            .with("tags", &self.tags)?
            .with_child("weights", self.weights.save()?))
    }

    pub fn load(part: &Part) -> Result<Self> {
        let tagger = Self {
            tags: part.get("tags")?,
            lexicon: Lexicon::load(part)?,
            weights: Weights::load(part.child("weights")?)?,
        };
        part.check(tagger.tags.len() == tagger.weights.classes()).map(|()| tagger)
    }
}
