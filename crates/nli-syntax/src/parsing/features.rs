//! What the parser sees of its stack and of the words to come.

use super::search::{Item, Node};
use crate::Sentence;
use crate::learning::{features, hash};
use crate::tagging::plain;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Atom {
    pub word: u32,
    pub tag: u32,
    /// The tag of the next verb before any clause ends, which tells a subject from an object.
    next_verb: u32,
}

/// The hashes of each word.
#[derive(Clone, Debug)]
pub(super) struct Atoms(pub Vec<Atom>);

/// An item as features see it. A missing one is all zeros.
#[derive(Clone, Copy)]
struct Seen {
    /// Its category.
    c: u32,
    /// The word and the tag of its head.
    w: u32,
    t: u32,
}

impl Atoms {
    pub fn new(sentence: &Sentence) -> Self {
        let (mut atoms, mut lower, mut next_verb) = (Vec::new(), String::new(), 0);
        for word in sentence.words.iter().rev() {
            plain(word.form(), &mut lower);
            let tag = hash(word.tag());
            let stops = word.tag.starts_with(['V', 'W'])
                || matches!(word.tag(), "MD" | "TO" | "," | "." | ":" | "CC");
            atoms.push(Atom { word: hash(&lower), tag, next_verb });
            next_verb = if stops { tag } else { next_verb };
        }
        atoms.reverse();
        Self(atoms)
    }

    #[inline]
    fn at(&self, position: u32) -> Atom {
        self.0.get(position as usize).copied().unwrap_or_default()
    }

    #[inline]
    fn seen(&self, node: Node) -> Seen {
        let head = self.at(node.head);
        Seen { c: node.category, w: head.word, t: head.tag }
    }

    /// For a step that shifts or joins. `stack` has the top item first.
    pub fn for_joining(&self, stack: [&Item; 4]) -> [u32; 62] {
        let ([s0, s1, s2, s3], [top, below, ..]) = (stack.map(|item| self.seen(item.node)), stack);
        let [s0l, s0r, s1l, s1r] =
            [top.left, top.right, below.left, below.right].map(|node| self.seen(node));
        let [q0, q1, q2, q3] = [0, 1, 2, 3].map(|ahead| self.at(top.end + ahead));
        let [first0, last0, first1, last1, before] = [
            top.start,
            top.end.wrapping_sub(1),
            below.start,
            top.start.wrapping_sub(1),
            below.start.wrapping_sub(1),
        ]
        .map(|at| self.at(at));
        let (length0, length1) = (top.length(), below.length());
        features![0;
            [s0.c, s0.t] [s0.c, s0.w] [s1.c, s1.t] [s1.c, s1.w] [s2.c, s2.t] [s2.c, s2.w] [s3.c, s3.t]
            [q0.word, q0.tag] [q1.word, q1.tag] [q2.word, q2.tag]
            [s0l.c, s0l.w] [s0r.c, s0r.w] [s1l.c, s1l.w] [s1r.c, s1r.w]
            [s0.w, s1.w] [s0.w, s0.c, s1.c] [s0.c, s1.c, s1.w] [s0.c, s1.c] [s0.c, s0.t, s1.c, s1.t] [s0.w, s0.c, s1.t, s1.c]
            [s0.w, q0.word] [s0.w, s0.c, q0.tag] [s0.c, q0.word] [s0.c, q0.tag] [s0.c, s0.t, q0.tag]
            [q0.word, q1.word] [s0.c, q0.word, q1.tag] [q0.tag, q1.word] [s0.c, q0.tag, q1.tag] [q0.tag, q1.tag, q2.tag, q3.tag]
            [s0.c, q0.tag, q1.tag, q2.tag] [s1.w, q0.word] [s1.w, q0.tag] [s1.c, q0.word] [s1.c, q0.tag]
            [s0.c, s1.c, s2.c] [s0.w, s1.c, s2.c] [s0.c, s1.w, s2.c] [s0.c, s1.c, s2.w] [s0.c, s1.c, s2.c, s3.c] [s0.c, s1.c, s2.c, q0.tag]
            [s0.c, s1.c, q0.tag] [s0.w, s1.c, q0.tag] [s0.c, s1.w, q0.tag] [s0.c, s1.c, q0.word] [s0.c, s1.c, q0.tag, last0.next_verb, q0.next_verb]
            [s0.c, s0l.c, s0r.c, s1.c] [s0.c, s1.c, s1l.c, s1r.c] [s0.c, s0l.c, s0r.c, q0.tag] [s0.c, s1.c, s1r.c, q0.tag] [s1.c, s0.w, s0r.w]
            [s0.c, first0.word, s1.c] [s0.c, last0.word, q0.tag] [s0.c, first0.tag, last0.tag, q0.tag] [s1.c, first1.word, s0.c]
            [s1.c, last1.word, s0.c] [s0.c, s1.c, last1.tag, first0.tag] [s0.c, s1.c, before.tag, first1.tag] [s0.c, s1.c, before.word]
            [s0.c, length0, s1.c, length1] [s0.c, length0, q0.tag] [s0.c, s0.t, s1.c, s2.c, s2.t]
        ]
    }

    /// For a step that may put phrases over the top item.
    pub fn for_wrapping(&self, stack: [&Item; 4]) -> [u32; 24] {
        let ([s0, s1, s2, _], top) = (stack.map(|item| self.seen(item.node)), stack[0]);
        let [s0l, s0r] = [top.left, top.right].map(|node| self.seen(node));
        let [q0, q1, first, before] =
            [top.end, top.end + 1, top.start, top.start.wrapping_sub(1)].map(|at| self.at(at));
        features![100;
            [s0.c, s0.t] [s0.c, s0.w] [s0.c, s1.c] [s0.c, s0.t, s1.c, s1.t] [s0.c, s1.w] [s0.c, s0.w, s1.c] [s0.w, s1.w]
            [s0.c, q0.tag] [s0.c, q0.word] [s0.c, s0.w, q0.tag] [s0.w, q0.word] [s0.c, q0.tag, q1.tag] [s0.c, q0.word, q1.tag]
            [s0.c, s1.c, q0.tag] [s0.c, s1.w, q0.tag] [s0.c, s1.c, s2.c] [s0.c, s0.t, s1.c, s2.w] [s0.c, s0.t, s1.c, s2.c]
            [s0.c, s0l.c, s0r.c] [s0.c, s0l.c, s1.c] [s0.c, first.word, before.tag] [s0.c, first.tag, before.word]
            [s0.c, s1.c, q0.tag, q0.next_verb] [s0.c, s0.t, s1.w]
        ]
    }
}
