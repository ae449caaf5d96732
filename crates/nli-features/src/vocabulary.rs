use std::ops::Range;

use nli_core::{Part, Result};

use crate::selection::UNUSED;
use crate::sequences::Sequences;
use crate::sizes::Sizes;
use crate::units::BOUNDARY;

/// The n-grams that are features, as a trie with one array for each depth.
#[derive(Debug)]
pub(crate) struct Vocabulary {
    /// Sorted. The first level has one node for each.
    names: Vec<Box<str>>,
    levels: Vec<Level>,
}

#[derive(Debug, Default)]
struct Level {
    /// For each node of the level above and one past the last, its first child here.
    starts: Vec<u32>,
    /// The last unit of each node, as an index into the names.
    units: Vec<u32>,
    /// The feature of each node, or [`UNUSED`] where it only leads to longer n-grams.
    features: Vec<u32>,
}

impl Level {
    #[inline]
    fn children(&self, parent: usize) -> Range<usize> {
        self.starts[parent] as usize..self.starts[parent + 1] as usize
    }
}

impl Vocabulary {
    /// `examples` gives a position where each feature of one size occurs, in the order of the features.
    pub fn new<I: Iterator<Item = u32>>(
        sequences: &Sequences,
        sizes: Sizes,
        examples: impl Fn(usize) -> I,
    ) -> Self {
        let mut used = vec![false; sequences.names.len() + 1];
        let (mut levels, mut longer) = (Vec::<Level>::new(), Vec::<u32>::new());
        for size in (2..=sizes.max).rev() {
            let nodes = merge(sequences, size, examples(size), &longer);
            link(&mut levels, nodes.iter().map(|node| node.children));
            let last = |node: &Node| sequences.gram(node.position, size)[size - 1];
            let units: Vec<u32> = nodes.iter().map(last).collect();
            units.iter().for_each(|&symbol| used[symbol as usize] = true);
            let features = nodes.iter().map(|node| node.is_feature.into()).collect();
            levels.push(Level { starts: Vec::new(), units, features });
            longer = nodes.iter().map(|node| node.position).collect();
        }

        let mut roots = vec![(0, 0); used.len()];
        for node in merge(sequences, 1, examples(1), &longer) {
            let symbol = sequences.symbols[node.position as usize] as usize;
            (used[symbol], roots[symbol]) = (true, (node.is_feature.into(), node.children));
        }
        let symbols: Vec<usize> = (0..used.len()).filter(|&symbol| used[symbol]).collect();
        link(&mut levels, symbols.iter().map(|&symbol| roots[symbol].1));
        let mut renumbered = vec![0; used.len()];
        (0..).zip(&symbols).for_each(|(index, &symbol)| renumbered[symbol] = index);
        let units = levels.iter_mut().flat_map(|level| &mut level.units);
        units.for_each(|unit| *unit = renumbered[*unit as usize]);
        let features = symbols.iter().map(|&symbol| roots[symbol].0).collect();
        levels.push(Level { features, ..Level::default() });
        levels.reverse();
        let names = symbols.iter().map(|&symbol| sequences.names[symbol - 1].clone()).collect();
        Self::numbered(names, levels)
    }

    /// Takes levels whose `features` are 1 or 0, and numbers the features.
    fn numbered(names: Vec<Box<str>>, mut levels: Vec<Level>) -> Self {
        let mut next = 0;
        for level in &mut levels {
            level.features = numbered(level.features.iter().map(|&flag| flag != 0), &mut next);
        }
        Self { names, levels }
    }

    /// The first feature after each size.
    pub fn size_ends(&self, sizes: Sizes) -> Vec<u32> {
        let counts =
            self.levels.iter().map(|l| l.features.iter().filter(|&&f| f != UNUSED).count());
        offsets(counts.map(|count| count as u32)).split_off(sizes.min)
    }

    /// For each symbol of other sequences, its unit here or [`UNUSED`].
    pub fn translation(&self, sequences: &Sequences) -> Vec<u32> {
        // Both lists are sorted, so each search goes on from the last, in steps that double.
        let mut start = 0;
        let unit = |name| {
            let (rest, mut reach) = (&self.names[start..], 1);
            while rest.get(reach - 1).is_some_and(|own| own < name) {
                reach *= 2;
            }
            start += reach / 2
                + rest[reach / 2..rest.len().min(reach - 1)].partition_point(|own| own < name);
            if self.names.get(start) == Some(name) { start as u32 } else { UNUSED }
        };
        let mut units = vec![UNUSED; BOUNDARY as usize + 1];
        units.extend(sequences.names.iter().map(unit));
        units
    }

    /// Calls `visit` with each size and the n-grams of it in one text. A hit has a feature in its high
    /// half and its start in the text in the low one. They are sorted.
    pub fn hits(
        &self,
        sequences: &Sequences,
        translation: &[u32],
        text: usize,
        mut visit: impl FnMut(usize, &[u64]),
    ) {
        let symbols = &sequences.symbols[sequences.range(text)];
        let units: Vec<u32> = symbols.iter().map(|&symbol| translation[symbol as usize]).collect();
        // A level at a time, so that the cache misses of different positions overlap.
        let mut alive: Vec<(u32, u32)> = units.iter().copied().zip(0..).collect();
        alive.retain(|&(node, _)| node != UNUSED);
        let mut hits: Vec<u64> = Vec::new();
        for (depth, level) in self.levels.iter().enumerate() {
            if depth > 0 {
                for (node, start) in &mut alive {
                    let children = level.children(*node as usize);
                    let wanted = &units[*start as usize + depth];
                    let child = level.units[children.clone()].binary_search(wanted);
                    *node = child.map_or(UNUSED, |child| (children.start + child) as u32);
                }
                alive.retain(|&(node, _)| node != UNUSED);
            }
            hits.clear();
            hits.extend(alive.iter().filter_map(|&(node, start)| {
                let feature = level.features[node as usize];
                (feature != UNUSED).then_some(u64::from(feature) << 32 | u64::from(start))
            }));
            hits.sort_unstable();
            visit(depth + 1, &hits);
        }
    }

    /// The name of each feature.
    pub fn names(&self, separator: &str) -> Vec<String> {
        let mut names = Vec::new();
        let mut nodes: Vec<String> = self.names.iter().map(ToString::to_string).collect();
        for (depth, level) in self.levels.iter().enumerate() {
            if depth > 0 {
                let children = nodes.iter().enumerate().flat_map(|(parent, prefix)| {
                    let units = level.units[level.children(parent)].iter();
                    units.map(move |&unit| [prefix, &*self.names[unit as usize]].join(separator))
                });
                nodes = children.collect();
            }
            let features = nodes.iter().zip(&level.features).filter(|(_, f)| **f != UNUSED);
            names.extend(features.map(|(name, _)| name.clone()));
        }
        names
    }

    pub fn save(&self) -> Part {
        let lengths: Vec<u32> = self.names.iter().map(|name| name.len() as u32).collect();
        let mut part = Part::new("vocabulary", 1)
            .with_array("names", self.names.concat().as_bytes())
            .with_indices("name_lengths", &lengths);
        for (size, level) in (1..).zip(&self.levels) {
            let children: Vec<u32> = level.starts.windows(2).map(|two| two[1] - two[0]).collect();

            part = part
                .with_indices(&format!("children_{size}"), &children)
                .with_indices(&format!("units_{size}"), &level.units)
                .with_array(&format!("features_{size}"), &packed(&level.features));
        }
        part
    }

    pub fn load(part: &Part, sizes: Sizes) -> Result<Self> {
        part.expect("vocabulary", 1)?;
        let (bytes, mut names) = (part.array::<u8>("names")?, Vec::new());
        for ends in offsets(part.indices("name_lengths")?.into_iter()).windows(2) {
            let name = bytes.get(ends[0] as usize..ends[1] as usize).map(str::from_utf8);
            part.check(matches!(name, Some(Ok(_))))?;
            names.extend(name.and_then(Result::ok).map(Box::from));
        }
        let (mut levels, mut nodes) = (Vec::new(), names.len());
        for size in 1..=sizes.max {
            let mut level = Level::default();
            if size > 1 {
                level.starts = offsets(part.indices(&format!("children_{size}"))?.into_iter());
                level.units = part.indices(&format!("units_{size}"))?;
                part.check(level.starts.len() == nodes + 1)?;
                part.check(level.starts[nodes] as usize == level.units.len())?;
                part.check(level.units.iter().all(|&unit| (unit as usize) < names.len()))?;
                nodes = level.units.len();
            }
            let bits = part.array::<u8>(&format!("features_{size}"))?;
            part.check(bits.len() == nodes.div_ceil(8))?;
            level.features = unpacked(&bits).take(nodes).map(u32::from).collect();
            levels.push(level);
        }
        Ok(Self::numbered(names, levels))
    }
}

/// A node of the trie while it is built.
struct Node {
    position: u32,
    is_feature: bool,
    children: u32,
}

/// The nodes of one size: its features, and the beginnings of the nodes one unit longer.
fn merge(
    sequences: &Sequences,
    size: usize,
    features: impl Iterator<Item = u32>,
    longer: &[u32],
) -> Vec<Node> {
    let gram = |position: u32| sequences.gram(position, size);
    let (mut nodes, mut features) = (Vec::new(), features.peekable());
    let leaf = |position| Node { position, is_feature: true, children: 0 };
    for family in longer.chunk_by(|&a, &b| gram(a) == gram(b)) {
        let position = family[0];
        while let Some(earlier) = features.next_if(|&feature| gram(feature) < gram(position)) {
            nodes.push(leaf(earlier));
        }
        let is_feature = features.next_if(|&feature| gram(feature) == gram(position)).is_some();
        nodes.push(Node { position, is_feature, children: family.len() as u32 });
    }
    nodes.extend(features.map(leaf));
    nodes
}

/// Gives the level that was built last the numbers of children of its parents.
fn link(levels: &mut [Level], children: impl Iterator<Item = u32>) {
    if let Some(level) = levels.last_mut() {
        level.starts = offsets(children);
    }
}

/// Zero and the running totals.
pub(crate) fn offsets(lengths: impl Iterator<Item = u32>) -> Vec<u32> {
    let totals = lengths.scan(0u32, |total, length| {
        *total = total.saturating_add(length);
        Some(*total)
    });
    std::iter::once(0).chain(totals).collect()
}

/// The next number for each that is a feature, and [`UNUSED`] for the others.
fn numbered(are_features: impl Iterator<Item = bool>, next: &mut u32) -> Vec<u32> {
    let number = |is_feature: bool| {
        *next += u32::from(is_feature);
        if is_feature { *next - 1 } else { UNUSED }
    };
    are_features.map(number).collect()
}

/// A bit for whether each is a feature.
fn packed(features: &[u32]) -> Vec<u8> {
    let bit = |byte: u8, feature: &u32| byte << 1 | u8::from(*feature != UNUSED);
    features.chunks(8).map(|eight| eight.iter().rev().fold(0, bit)).collect()
}

fn unpacked(bits: &[u8]) -> impl Iterator<Item = bool> {
    (0..8 * bits.len()).map(|at| bits[at / 8] >> (at % 8) & 1 == 1)
}
