//! Which engine leads, and when the other gets a turn.
//!
//! The leader works until all that it has done reaches a mark. The other is then allowed a share of that, in which to
//! catch up with the story and answer the question in hand. If it does, it leads. Either way the mark is doubled.
//!
//! Invariant: an engine that does not lead has been allowed a fixed share of the leader's work. So a wrong first guess
//! costs a constant factor, and a right one costs that share. Work is counted in steps, so the machine's speed has no
//! say in who answers.

use crate::check::EngineKind;

/// The first mark: about ten milliseconds, within which most specs are over.
const FIRST_MARK: u64 = 1 << 18;
/// By engine: when it does not lead, it gets one part in this many. The symbolic one loses little by being stopped.
const SHARE: [u64; 2] = [1, 3];
/// A pass over a model that is cut short is lost, so an explicit leader may run over by this many times the mark.
const SLACK: u64 = 4;
/// Steps that the explicit engine is expected to take for each initial world.
const FOR_A_WORLD: f64 = 4.0;

/// It is shared by all the stories of a spec.
pub struct Race {
    pub leader: EngineKind,
    /// By engine.
    spent: [u64; 2],
    mark: u64,
}

impl EngineKind {
    /// The other of the two engines that race.
    pub(super) fn rival(self) -> EngineKind {
        if self == EngineKind::Explicit { EngineKind::Symbolic } else { EngineKind::Explicit }
    }

    pub(super) fn lane(self) -> usize {
        usize::from(self == EngineKind::Symbolic)
    }
}

impl Race {
    /// `worlds` are those that an explicit leader starts from.
    pub fn new(leader: EngineKind, worlds: f64) -> Race {
        Race { leader, spent: [0; 2], mark: FIRST_MARK.max((FOR_A_WORLD * worlds) as u64) }
    }

    /// Whose turn it is, and for how many steps.
    pub fn turn(&mut self) -> (EngineKind, u64) {
        loop {
            let rival = self.leader.rival();
            for (engine, allowed) in [(self.leader, self.mark), (rival, self.mark / SHARE[rival.lane()])] {
                if let Some(left @ 1..) = allowed.checked_sub(self.spent[engine.lane()]) {
                    let has_slack = engine == self.leader && engine == EngineKind::Explicit;
                    return (engine, left + if has_slack { SLACK * self.mark } else { 0 });
                }
            }
            self.mark *= 2;
        }
    }

    /// Notes the steps that an engine took, and whether it answered.
    pub fn note(&mut self, engine: EngineKind, steps: u64, has_answered: bool) {
        self.spent[engine.lane()] += steps;
        if has_answered && engine != self.leader {
            (self.leader, self.mark) = (engine, 2 * self.mark);
        }
    }
}
