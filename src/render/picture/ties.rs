//! Which lines stand for the agents' relations. That depends on where the nodes are, since a class is drawn as the
//! shortest tree that spans it.

use super::geometry::Xy;
use crate::check::figure::Links;
use crate::logic::system::Agent;

/// One agent's line between two nodes, the lower first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strand {
    pub ends: [usize; 2],
    pub agent: Agent,
    pub heads: [bool; 2],
}

impl Strand {
    fn new(agent: Agent, from: usize, to: usize, [back, forth]: [bool; 2]) -> Strand {
        let (ends, heads) = if from <= to { ([from, to], [back, forth]) } else { ([to, from], [forth, back]) };
        Strand { ends, agent, heads }
    }
}

#[derive(Default)]
pub struct Ties {
    /// Nodes that are all related, and whether their lines have arrowheads.
    classes: Vec<(Agent, Vec<usize>, bool)>,
    /// A node that points at all of a class, which one arrow to the nearest member stands for.
    fans: Vec<(Agent, usize, Vec<usize>)>,
    arrows: Vec<Strand>,
    pub loops: Vec<(usize, Agent)>,
    /// Whether any arrow is left out.
    pub chained: bool,
}

impl Ties {
    pub fn new(nodes: usize, links: &[Links]) -> Ties {
        let mut ties = Ties::default();
        for (agent, links) in links.iter().enumerate() {
            let agent = Agent::new(agent);
            match links {
                Links::Classes(classes) => {
                    let shared = classes.iter().filter(|class| class.len() > 1);
                    ties.classes.extend(shared.map(|class| (agent, class.clone(), false)));
                }
                Links::Arrows(arrows) => ties.add_arrows(agent, nodes, arrows),
            }
        }
        ties.loops.sort();
        ties
    }

    fn add_arrows(&mut self, agent: Agent, nodes: usize, arrows: &[(usize, usize)]) {
        let mut rows = vec![Vec::new(); nodes];
        arrows.iter().for_each(|&(from, to)| rows[from].push(to));
        self.loops.extend(arrows.iter().filter(|(from, to)| from == to).map(|&(node, _)| (node, agent)));
        let introspective = arrows.iter().all(|&(from, to)| rows[from] == rows[to]);
        if introspective && rows.iter().any(|row| row.len() > 2) {
            self.chained = true;
            for (node, row) in rows.into_iter().enumerate().filter(|(_, row)| !row.is_empty()) {
                if row[0] == node {
                    self.classes.push((agent, row, true));
                } else if !row.contains(&node) {
                    self.fans.push((agent, node, row));
                }
            }
            return;
        }
        for &(from, to) in arrows.iter().filter(|(from, to)| from != to) {
            let mutual = rows[to].contains(&from);
            self.arrows.extend((from < to || !mutual).then(|| Strand::new(agent, from, to, [mutual, true])));
        }
    }

    pub fn is_directed(&self) -> bool {
        self.chained || !self.arrows.is_empty()
    }

    /// In order, so that those between the same two nodes are together.
    pub fn strands(&self, places: &[Xy]) -> Vec<Strand> {
        let apart = |a: usize, b: usize| (places[a] - places[b]).dot(places[a] - places[b]);
        let mut strands = self.arrows.clone();
        for (agent, from, class) in &self.fans {
            let nearest = class.iter().min_by(|&&a, &&b| apart(*from, a).total_cmp(&apart(*from, b)));
            strands.extend(nearest.map(|&to| Strand::new(*agent, *from, to, [false, true])));
        }
        let mut outside = Vec::new();
        for (agent, class, heads) in &self.classes {
            // Prim's algorithm: each node outside the tree, with its nearest inside.
            outside.extend(class[1..].iter().map(|&node| (node, class[0], apart(node, class[0]))));
            while let Some(next) = (0..outside.len()).min_by(|&a, &b| f64::total_cmp(&outside[a].2, &outside[b].2)) {
                let (node, inside, _) = outside.remove(next);
                strands.push(Strand::new(*agent, inside, node, [*heads; 2]));
                for other in outside.iter_mut().filter(|other| apart(other.0, node) < other.2) {
                    *other = (other.0, node, apart(other.0, node));
                }
            }
        }
        strands.sort_unstable();
        strands
    }

    /// The pairs of nodes that have a line between them.
    pub fn pairs(&self, places: &[Xy]) -> Vec<[usize; 2]> {
        let mut pairs: Vec<_> = self.strands(places).iter().map(|strand| strand.ends).collect();
        pairs.dedup();
        pairs
    }
}
