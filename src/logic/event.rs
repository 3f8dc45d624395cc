//! Ground event models: what one step may be, and what each agent makes of it.

use std::sync::Arc;

use super::formula::{Formula, Tuple};
use super::system::{ActionId, Agent, Var};
use super::term::Value;
use crate::source::Span;

index!(EventModelId);
index!(
    /// An event in its event model.
    EventId
);

/// An action with all of its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instance {
    pub action: ActionId,
    pub arguments: Arc<[Value]>,
}

/// Which event this is, in terms that mean something outside its event model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Action(Instance),
    /// An announcement, a test or a `tell` with this answer. `None` for `whether`, where the world settles it.
    Told(Option<bool>),
    /// What an agent who missed the step believes.
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub label: Label,
    pub precondition: Formula,
    /// New values, as expressions over the world before. Sorted by variable.
    pub assignments: Vec<(Var, Formula)>,
    /// Conditions under which the event would do something meaningless.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub when: Formula,
    pub span: Span,
    pub problem: &'static str,
}

/// What one agent makes of each event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What the agent is shown in each event: a class, and expressions over the world before. Two pairs of
    /// a world and an event look alike when the classes and the values are equal. Within a class, the tuples
    /// have one length.
    pub signals: Vec<(u32, Tuple)>,
    /// For an agent who may be mistaken, the arrows from each event. With none, every event leads to all that
    /// look like it.
    pub arrows: Option<Vec<Vec<Arrow>>>,
}

/// Where `when` holds, the agent takes the event for `seems`, and considers possible all that look like that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arrow {
    pub when: Formula,
    pub seems: EventId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EventModel {
    /// The first `real` of them can really happen. The rest are only believed.
    pub events: Vec<Event>,
    pub real: usize,
    /// By agent.
    pub access: Vec<Access>,
}

impl EventModel {
    pub fn event(&self, id: EventId) -> &Event {
        &self.events[id.index()]
    }

    pub fn real_events(&self) -> impl Iterator<Item = EventId> + use<> {
        (0..self.real).map(EventId::new)
    }

    pub fn access(&self, agent: Agent) -> &Access {
        &self.access[agent.index()]
    }

    /// Whether it keeps equivalence relations so.
    pub fn is_s5(&self) -> bool {
        self.access.iter().all(|access| access.arrows.is_none())
    }

    /// Whether it leaves every model as it is.
    pub fn is_idle(&self) -> bool {
        let [event] = &self.events[..] else { return false };
        let blank = |access: &Access| access.arrows.is_none() && access.signals[0].1 == Tuple::EMPTY;
        event.precondition == Formula::TRUE
            && event.assignments.is_empty()
            && event.faults.is_empty()
            && self.access.iter().all(blank)
    }
}
