//! Every agent's relation on the events of one event model. Most steps concern few agents, so the rest share one.

use super::{Access, Agent};

/// An [`Access`] for each agent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Accesses {
    agents: usize,
    /// Sorted by agent.
    listed: Vec<(Agent, Access)>,
    /// The place in `listed` of the one for all who are not there.
    shared: usize,
}

impl Accesses {
    /// `concerned` is sorted. All other agents get what `access` gives for the first of them.
    pub fn new(agents: usize, concerned: &[Agent], mut access: impl FnMut(Agent) -> Access) -> Accesses {
        let bystander = (0..concerned.len()).find(|&at| concerned[at].index() != at).unwrap_or(concerned.len());
        let (before, after) = concerned.split_at(bystander);
        let asked = before.iter().copied().chain((bystander < agents).then(|| Agent::new(bystander)));
        let listed = asked.chain(after.iter().copied()).map(|agent| (agent, access(agent))).collect();
        Accesses { agents, listed, shared: bystander }
    }

    pub fn of(&self, agent: Agent) -> &Access {
        let place = match self.listed.get(agent.index()) {
            Some(entry) if entry.0 == agent => agent.index(),
            _ => self.listed.binary_search_by_key(&agent, |entry| entry.0).unwrap_or(self.shared),
        };
        &self.listed[place].1
    }

    /// That of the first agent.
    pub fn first(&self) -> Option<&Access> {
        self.listed.first().map(|entry| &entry.1)
    }

    /// That of each agent, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Access> {
        (0..self.agents).map(|agent| self.of(Agent::new(agent)))
    }

    /// The same, but one that agents share comes only once.
    pub fn distinct(&self) -> impl Iterator<Item = &Access> {
        self.listed.iter().map(|entry| &entry.1)
    }

    /// The same, each with its agent unless it is shared.
    pub fn by_agent(&self) -> impl Iterator<Item = (Option<Agent>, &Access)> {
        let is_own = |at: usize| at != self.shared || self.listed.len() == self.agents;
        self.listed.iter().enumerate().map(move |(at, (agent, access))| (is_own(at).then_some(*agent), access))
    }

    /// For a change to what every agent gets. One that agents share comes only once.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Access> {
        self.listed.iter_mut().map(|entry| &mut entry.1)
    }
}

impl FromIterator<Access> for Accesses {
    fn from_iter<I: IntoIterator<Item = Access>>(each: I) -> Accesses {
        let listed: Vec<_> = each.into_iter().enumerate().map(|(agent, access)| (Agent::new(agent), access)).collect();
        Accesses { agents: listed.len(), shared: listed.len(), listed }
    }
}
