use std::ops::Range;

use super::features::Atoms;
use super::grammar::{Grammar, Join, PASS};
use crate::learning::{Beam, Weights};

/// Twice as wide takes twice as long, and gains under 0.1 in F1.
const BEAM: usize = 8;
const NOWHERE: u32 = u32::MAX;

/// A category and the position of its head word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// A tag's hash, or a small number for a label and whether it is open.
    pub category: u32,
    pub head: u32,
}

impl Node {
    const NONE: Self = Self { category: 0, head: NOWHERE };

    fn phrase(label: usize, is_open: bool, head: u32) -> Self {
        Self { category: 1 + 2 * label as u32 + u32::from(is_open), head }
    }
}

/// The top of a stack, and the way there. Stacks share all below their tops.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub node: Node,
    pub left: Node,
    pub right: Node,
    pub start: u32,
    pub end: u32,
    /// The label of a phrase that will take more children.
    open: Option<u16>,
    action: u16,
    /// The item under this one, and the one before the last action. The empty stack is item 0.
    below: u32,
    previous: u32,
    score: i64,
}

impl Item {
    /// The number of its words, roughly.
    pub fn length(&self) -> u32 {
        self.end
            .saturating_sub(self.start)
            .pow(2)
            .checked_ilog2()
            .map_or(0, |scale| 1 + scale.min(9))
    }
}

/// A path that others are given a head start over, on the step where they leave it.
#[derive(Clone, Copy)]
pub(super) struct Handicap {
    pub item: usize,
    pub action: usize,
    pub margin: i64,
}

pub(super) struct Search<'a> {
    grammar: &'a Grammar,
    atoms: &'a Atoms,
    weights: [&'a Weights; 2],
    items: Vec<Item>,
    /// The items in the beam, the best first.
    alive: Range<usize>,
    beam: Beam<(usize, usize)>,
    scores: Vec<i32>,
}

impl<'a> Search<'a> {
    pub fn new(grammar: &'a Grammar, atoms: &'a Atoms, weights: [&'a Weights; 2]) -> Self {
        let (node, mut items) =
            (Node::NONE, Vec::with_capacity(4 * atoms.0.len() * (BEAM + 1) + 1));
        items.push(Item {
            node,
            left: node,
            right: node,
            start: NOWHERE,
            end: 0,
            open: None,
            action: 0,
            below: 0,
            previous: 0,
            score: 0,
        });
        Self {
            grammar,
            atoms,
            weights,
            items,
            alive: 0..1,
            beam: Beam::new(BEAM),
            scores: Vec::new(),
        }
    }

    /// The number of steps in any parse.
    pub fn steps(&self) -> usize {
        (4 * self.atoms.0.len()).saturating_sub(2)
    }

    pub fn best(&self) -> usize {
        self.alive.start
    }

    pub fn score(&self, item: usize) -> i64 {
        self.items[item].score
    }

    /// The item before this one, and the action between them.
    pub fn origin(&self, item: usize) -> (usize, usize) {
        (self.items[item].previous as usize, self.items[item].action.into())
    }

    /// The actions that led to an item.
    pub fn actions(&self, item: usize) -> Vec<usize> {
        let path = std::iter::successors(Some(item), |&item| Some(self.origin(item).0))
            .take_while(|&item| item != 0);
        let mut actions: Vec<usize> = path.map(|item| self.origin(item).1).collect();
        actions.reverse();
        actions
    }

    fn stack(&self, item: usize) -> [&Item; 4] {
        let mut next = item;
        std::array::from_fn(|_| {
            let item = &self.items[next];
            next = item.below as usize;
            item
        })
    }

    /// Calls `visit` with the features of a step. There are none where there is no choice.
    pub fn features<T>(&self, item: usize, step: usize, visit: impl FnOnce(&[u32]) -> T) -> T {
        match step % 2 {
            0 => visit(&self.atoms.for_joining(self.stack(item))),
            _ if self.items[item].open.is_some() => visit(&[]),
            _ => visit(&self.atoms.for_wrapping(self.stack(item))),
        }
    }

    fn rate(&mut self, item: usize, step: usize) {
        let (mut scores, weights) = (std::mem::take(&mut self.scores), self.weights[step % 2]);
        scores.clear();
        scores.resize(weights.classes(), 0);
        self.features(item, step, |features| weights.add_to(features, &mut scores));
        self.scores = scores;
    }

    /// Offers the beam each action after which the parse can still be finished.
    fn offer_actions(&mut self, item: usize, step: usize, handicap: Option<Handicap>) {
        let [top, below, third, _] = self.stack(item).map(|item| *item);
        let (has_words, labels) = ((top.end as usize) < self.atoms.0.len(), self.grammar.labels());
        let mut score = top.score;
        if let Some(handicap) = handicap.filter(|handicap| handicap.item == item) {
            score += handicap.margin;
            self.scores[handicap.action] -= handicap.margin as i32;
        }
        let mut offer =
            |action: usize| self.beam.offer(score + i64::from(self.scores[action]), (item, action));
        if step % 2 == 1 {
            let is_bare_word = self.atoms.0.len() == 1;
            let end = if top.open.is_some() { 1 } else { self.scores.len() };
            return (usize::from(is_bare_word)..end).for_each(offer);
        }
        if has_words {
            offer(PASS);
        }
        let may_stay_open = has_words || (below.below != 0 && third.open.is_none());
        for (head, other, head_is_right) in [(below, top, false), (top, below, true)] {
            if top.below != 0 && other.open.is_none() {
                for label in
                    head.open.map_or(0..labels, |label| label.into()..usize::from(label) + 1)
                {
                    offer(Join { label, is_open: false, head_is_right }.action());
                    if may_stay_open {
                        offer(Join { label, is_open: true, head_is_right }.action());
                    }
                }
            }
        }
    }

    fn after(&self, previous: usize, step: usize, action: usize, score: i64) -> Item {
        let top = self.items[previous];
        let same = Item { previous: previous as u32, action: action as u16, score, ..top };
        if step % 2 == 1 {
            let wrapped = |label| Item {
                node: Node::phrase(label, false, top.node.head),
                left: top.node,
                right: Node::NONE,
                ..same
            };
            return self.grammar.top_of(action).map_or(same, wrapped);
        }
        let Some(Join { label, is_open, head_is_right }) = Join::of(action) else {
            let (node, none) =
                (Node { category: self.atoms.0[top.end as usize].tag, head: top.end }, Node::NONE);
            return Item {
                node,
                left: none,
                right: none,
                start: top.end,
                end: top.end + 1,
                open: None,
                below: previous as u32,
                ..same
            };
        };
        let below = &self.items[top.below as usize];
        let node = Node::phrase(
            label,
            is_open,
            if head_is_right { top.node.head } else { below.node.head },
        );
        Item {
            node,
            left: below.node,
            right: top.node,
            start: below.start,
            open: is_open.then_some(label as u16),
            below: below.below,
            ..same
        }
    }

    pub fn advance(&mut self, step: usize, handicap: Option<Handicap>) {
        for item in self.alive.clone() {
            self.rate(item, step);
            self.offer_actions(item, step, handicap);
        }
        let (first, mut beam) = (self.items.len(), std::mem::replace(&mut self.beam, Beam::new(0)));
        for (score, (previous, action)) in beam.drain() {
            self.items.push(self.after(previous, step, action, score));
        }
        (self.alive, self.beam) = (first..self.items.len(), beam);
    }

    /// The item that an action leads to, after [`advance`](Self::advance): in the beam, or else beside it.
    pub fn follow(&mut self, item: usize, step: usize, action: usize) -> usize {
        self.alive.clone().find(|&alive| self.origin(alive) == (item, action)).unwrap_or_else(
            || {
                self.rate(item, step);
                self.items.push(self.after(
                    item,
                    step,
                    action,
                    self.score(item) + i64::from(self.scores[action]),
                ));
                self.items.len() - 1
            },
        )
    }
}
