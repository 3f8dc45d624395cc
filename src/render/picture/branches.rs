//! A tree laid out from left to right, with each node level with the middle of its children.

use super::geometry::{curve, xy};
use super::sheet::{Link, Node, Shape, Sheet};
use super::text::Text;

const ACROSS: f64 = 40.0;
const DOWN: f64 = 9.0;

/// Parents come before their children.
#[derive(Default)]
pub struct Branches {
    pub nodes: Vec<Node>,
    children: Vec<Vec<usize>>,
}

impl Branches {
    pub fn add(&mut self, parent: Option<usize>, node: Node) -> usize {
        let index = self.nodes.len();
        self.nodes.push(node);
        self.children.push(Vec::new());
        parent.into_iter().for_each(|parent| self.children[parent].push(index));
        index
    }

    pub fn add_ghost(&mut self, parent: usize, words: String) {
        self.add(Some(parent), Node::new(Shape::Ghost, vec![Text::new(words).faint()], false, None));
    }

    /// Each subtree has a band of its own, so no line can meet a node.
    pub fn sheet(self) -> Sheet {
        let Branches { mut nodes, children } = self;
        let (mut bands, mut depths) = (vec![0.0; nodes.len()], vec![0; nodes.len()]);
        let below = |bands: &[f64], at: usize| children[at].iter().map(|&child| bands[child]).sum::<f64>();
        for at in (0..nodes.len()).rev() {
            bands[at] = below(&bands, at).max(nodes[at].rect.size.y + DOWN);
        }
        let (mut tops, mut widths) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
        for at in 0..nodes.len() {
            widths[depths[at]] = f64::max(widths[depths[at]], nodes[at].rect.size.x);
            let mut top = tops[at] + (bands[at] - below(&bands, at)) / 2.0;
            for &child in &children[at] {
                (tops[child], depths[child]) = (top, depths[at] + 1);
                top += bands[child];
            }
        }
        let left = |depth: usize| widths[..depth].iter().map(|width| width + ACROSS).sum::<f64>();
        for at in (0..nodes.len()).rev() {
            let level = |child: &usize| nodes[*child].rect.centre.y;
            let ends = children[at].first().map(level).zip(children[at].last().map(level));
            let (middle, size) = (tops[at] + bands[at] / 2.0, nodes[at].rect.size);
            let slack = ((bands[at] - size.y - DOWN) / 2.0).max(0.0);
            let y = ends.map_or(middle, |(first, last)| (first + last) / 2.0).clamp(middle - slack, middle + slack);
            nodes[at].rect.centre = xy(left(depths[at]) + size.x / 2.0, y);
        }
        let link = |from: usize, to: usize| {
            let (parent, child) = (nodes[from].rect, nodes[to].rect);
            let (start, end) = (xy(parent.high().x, parent.centre.y), xy(child.low().x, child.centre.y));
            let mut path = vec![start, end];
            if (start.y - end.y).abs() > 0.1 {
                let (fork, join) = (xy(end.x - ACROSS + 4.0, start.y), end - xy(10.0, 0.0));
                path.splice(1..1, curve([fork, fork + xy(16.0, 0.0), join - xy(16.0, 0.0), join]));
            }
            Link { from, to, agent: None, path, heads: [false, nodes[to].shape != Shape::Ghost], label: None }
        };
        let pairs = children.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)));
        Sheet { links: pairs.map(|(from, to)| link(from, to)).collect(), nodes, labels: Vec::new() }
    }
}
