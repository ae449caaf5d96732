//! Trees as sequences of actions, and back.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::heads::head;
use crate::tree::Child;
use crate::{Phrase, Tree};

/// A label or a chain of them that is rarer than this is an annotator's slip, or not learnable.
const LEAST_USES: usize = 3;

/// On even steps, shifts the next word. On odd ones, adds no phrase.
pub(super) const PASS: usize = 0;

/// Joins the two top items.
#[derive(Clone, Copy, Debug)]
pub(super) struct Join {
    pub label: usize,
    /// Whether the phrase will take more children.
    pub is_open: bool,
    pub head_is_right: bool,
}

impl Join {
    pub fn action(self) -> usize {
        1 + 4 * self.label + 2 * usize::from(self.is_open) + usize::from(self.head_is_right)
    }

    pub fn of(action: usize) -> Option<Self> {
        let code = action.checked_sub(1)?;
        Some(Self { label: code / 4, is_open: code & 2 != 0, head_is_right: code & 1 != 0 })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Grammar {
    labels: Vec<CompactString>,
    /// The runs of phrases with one child each, the outermost first. The first run is empty.
    chains: Vec<Vec<usize>>,
}

/// A step before labels have numbers.
enum Step<'a> {
    Shift,
    Join { label: &'a str, is_open: bool, head_is_right: bool },
    Chain(Vec<&'a str>),
}

/// The steps that build a tree: a head takes its left sisters first. `None` unless it has one top phrase.
fn steps(tree: &Tree) -> Option<Vec<Step<'_>>> {
    enum Work<'a> {
        Build(Child),
        Take(Step<'a>),
    }
    tree.phrases.first().filter(|top| top.words == (0..tree.sentence.words.len()))?;
    let (children, mut steps, mut pending) =
        (tree.children(), Vec::new(), vec![Work::Build(Child::Phrase(0))]);
    while let Some(work) = pending.pop() {
        let (mut node, mut chain) = match work {
            Work::Build(node) => (node, Vec::new()),
            Work::Take(step) => {
                steps.push(step);
                continue;
            }
        };
        while let Child::Phrase(phrase) = node
            && let [only] = children[phrase][..]
        {
            chain.push(tree.label(node));
            node = only;
        }
        // A trace that was taken away can leave a phrase over its twin.
        chain.dedup();
        let Child::Phrase(phrase) = node else {
            steps.extend([Step::Shift, Step::Chain(chain)]);
            continue;
        };
        let (label, own) = (tree.label(node), &children[phrase]);
        let (head, last) = (
            head(label, &Vec::from_iter(own.iter().map(|&child| tree.label(child)))),
            own.len() - 1,
        );
        let mut works: Vec<Work> = own[..=head].iter().map(|&child| Work::Build(child)).collect();
        for (joined, &child) in own.iter().enumerate().skip(1) {
            works.extend((joined > head).then_some(Work::Build(child)));
            works.push(Work::Take(Step::Join {
                label,
                is_open: joined < last,
                head_is_right: joined <= head,
            }));
            works.push(Work::Take(Step::Chain(if joined < last {
                Vec::new()
            } else {
                chain.clone()
            })));
        }
        pending.extend(works.into_iter().rev());
    }
    Some(steps)
}

fn frequent<T: Ord>(values: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().filter(|(_, count)| *count >= LEAST_USES).map(|(value, _)| value)
}

impl Grammar {
    pub fn new(trees: &[&Tree]) -> Self {
        let labels = frequent(
            trees.iter().flat_map(|tree| tree.phrases()).map(|phrase| phrase.label.clone()),
        );
        let mut grammar = Self { labels: labels.collect(), chains: Vec::new() };
        let chain = |step| match step {
            Step::Chain(chain) if !chain.is_empty() => grammar.numbered(&chain),
            _ => None,
        };
        let chains =
            frequent(trees.iter().filter_map(|tree| steps(tree)).flatten().filter_map(chain));
        grammar.chains = std::iter::once(Vec::new()).chain(chains).collect();
        grammar
    }

    /// Whether every sentence can be given a tree.
    pub fn is_sound(&self) -> bool {
        let fits = |(at, chain): (usize, &Vec<usize>)| {
            (at == PASS) == chain.is_empty() && chain.iter().all(|&label| label < self.labels.len())
        };
        self.chains.len() > 1 && self.chains.iter().enumerate().all(fits)
    }

    pub fn labels(&self) -> usize {
        self.labels.len()
    }

    /// The numbers of actions on even steps and on odd ones.
    pub fn classes(&self) -> [usize; 2] {
        [1 + 4 * self.labels.len(), self.chains.len()]
    }

    /// The outermost label that an odd step's action adds.
    pub fn top_of(&self, action: usize) -> Option<usize> {
        self.chains[action].first().copied()
    }

    fn number(&self, label: &str) -> Option<usize> {
        self.labels.binary_search_by(|own| own.as_str().cmp(label)).ok()
    }

    fn numbered(&self, chain: &[&str]) -> Option<Vec<usize>> {
        chain.iter().map(|label| self.number(label)).collect()
    }

    /// The actions that build a tree, if the grammar has them all.
    pub fn actions(&self, tree: &Tree) -> Option<Vec<usize>> {
        let action = |step| match step {
            Step::Shift => Some(PASS),
            Step::Join { label, is_open, head_is_right } => {
                Some(Join { label: self.number(label)?, is_open, head_is_right }.action())
            }
            Step::Chain(chain) => self.chains.binary_search(&self.numbered(&chain)?).ok(),
        };
        steps(tree)?.into_iter().map(action).collect()
    }

    /// The phrases that actions build, in the order in which their brackets open.
    pub fn phrases(&self, actions: &[usize]) -> Vec<Phrase> {
        let (mut starts, mut end, mut closed) = (Vec::new(), 0, Vec::new());
        for &[action, chain] in actions.as_chunks().0 {
            let join = Join::of(action);
            if join.is_some() {
                starts.pop();
            } else {
                starts.push(end);
                end += 1;
            }
            let start = starts.last().copied().unwrap_or(0);
            let labels = join
                .filter(|join| !join.is_open)
                .map(|join| join.label)
                .into_iter()
                .chain(self.chains[chain].iter().rev().copied());
            closed.extend(labels.map(|label| Phrase {
                label: self.labels[label].clone(),
                words: start..end,
                parent: None,
            }));
        }
        // Of phrases that start together, the one that closed later is the outer.
        closed.reverse();
        closed.sort_by_key(|phrase| phrase.words.start);
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (number, phrase) in closed.iter_mut().enumerate() {
            while open.pop_if(|(_, end)| *end <= phrase.words.start).is_some() {}
            phrase.parent = open.last().map(|(parent, _)| *parent);
            open.push((number, phrase.words.end));
        }
        closed
    }
}

#[cfg(test)]
mod tests {
    use nli_core::Place;

    use super::*;

    #[test]
    fn actions_build_the_tree_that_they_came_from() {
        let text = "(S (CC But) (NP (PRP I)) (VP (VBD tried) (S (VP (TO to) (VP (VB go))))) (, ,) (NP (DT a) (JJ big) (NN lie)) (. .))";
        let tree = &crate::ptb::read(text, &Place::named("")).unwrap()[0];
        let grammar = Grammar::new(&[tree; LEAST_USES]);
        let actions = grammar.actions(tree).unwrap();
        assert_eq!((actions.len(), grammar.is_sound()), (2 * (2 * 10 - 1), true));
        assert_eq!(grammar.phrases(&actions), tree.phrases);
    }
}
