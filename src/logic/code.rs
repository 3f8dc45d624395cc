//! A protocol compiled to instructions, with the bound names that still matter at each.

use std::collections::BTreeMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::{ActionId, Argument, Binder, Call, Env, Program, Slot, System, Term, Type};
use crate::base::{Span, deep};

index!(Address);

/// One point of a compiled protocol, with the addresses that it may go on to.
#[derive(Clone, Debug)]
pub enum Instruction {
    Step(Call, Address),
    /// Goes on if the condition holds; with `true`, if it does not.
    Test(Term, bool, Address),
    Fork(Vec<Address>),
    Choose(Binder, Address),
    /// Binds the first member, or the one after the present one.
    Iterate {
        binder: Binder,
        first: bool,
        body: Address,
        done: Address,
    },
    /// The head of a loop.
    Again(Span, Address),
    StartTurn(Address),
    Stop,
}

/// Slots that will be read, each with its type if a renaming can change its value.
type Live = BTreeMap<Slot, Option<Type>>;

/// A protocol as a graph of instructions.
#[derive(Debug, Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub entry: Address,
    pub has_turns: bool,
    in_turn: Vec<bool>,
    recurs: Vec<bool>,
    live: Vec<Live>,
}

/// Where a part of the program stands.
#[derive(Clone, Copy)]
struct Continuation {
    next: Address,
    on_break: Address,
    in_turn: bool,
}

const STOP: Address = Address(0);

impl Code {
    /// A system with no protocol gets one that offers every action for ever.
    pub fn compile(system: &System) -> Code {
        let anything = || {
            let step = |(id, action): (usize, &super::system::Action)| {
                let arguments = vec![Argument::Any; action.parameters.len()];
                Program::Step(Call { action: ActionId::new(id), arguments, span: action.span })
            };
            let steps = system.actions.iter().enumerate().map(step).collect();
            Program::Loop(system.span, Box::new(Program::Either(steps)))
        };
        let mut code = Code::default();
        code.push(Instruction::Stop, false);
        let program = system.protocol.clone().unwrap_or_else(anything);
        code.entry = code.program(&program, Continuation { next: STOP, on_break: STOP, in_turn: false });
        code.find_live();
        code.find_circles();
        code
    }

    fn push(&mut self, instruction: Instruction, in_turn: bool) -> Address {
        self.instructions.push(instruction);
        self.in_turn.push(in_turn);
        Address::new(self.instructions.len() - 1)
    }

    fn program(&mut self, program: &Program, continuation: Continuation) -> Address {
        let Continuation { next, in_turn, .. } = continuation;
        let instruction = match program {
            Program::Step(call) => Instruction::Step(call.clone(), next),
            Program::Test(condition) => Instruction::Test(condition.clone(), false, next),
            Program::Sequence(parts) => {
                return parts
                    .iter()
                    .rev()
                    .fold(next, |next, part| self.part(part, Continuation { next, ..continuation }));
            }
            Program::Either(parts) => {
                Instruction::Fork(parts.iter().map(|part| self.part(part, continuation)).collect())
            }
            Program::Choose(binder, body) => {
                let mut body = self.part(body, continuation);
                if let Some(filter) = &binder.filter {
                    body = self.push(Instruction::Test(filter.clone(), false, body), in_turn);
                }
                Instruction::Choose(binder.clone(), body)
            }
            Program::If(condition, then, otherwise) => {
                let (then, otherwise) = (self.part(then, continuation), self.part(otherwise, continuation));
                return self.branch(condition, then, otherwise, in_turn);
            }
            Program::For(binder, body) => {
                let again = self.push(Instruction::Stop, in_turn);
                let mut body = self.part(body, Continuation { next: again, on_break: next, in_turn });
                if let Some(filter) = &binder.filter {
                    body = self.branch(filter, body, again, in_turn);
                }
                let iterate = |first| Instruction::Iterate { binder: binder.clone(), first, body, done: next };
                self.instructions[again.index()] = iterate(false);
                iterate(true)
            }
            Program::Loop(span, body) => {
                let again = self.push(Instruction::Stop, in_turn);
                let body = self.part(body, Continuation { next: again, on_break: next, in_turn });
                self.instructions[again.index()] = Instruction::Again(*span, body);
                return again;
            }
            Program::Turn(body) => {
                self.has_turns = true;
                Instruction::StartTurn(self.part(body, Continuation { in_turn: true, ..continuation }))
            }
            Program::Break => return continuation.on_break,
            Program::Stop => return STOP,
        };
        self.push(instruction, in_turn)
    }

    fn part(&mut self, program: &Program, continuation: Continuation) -> Address {
        deep(|| self.program(program, continuation))
    }

    fn branch(&mut self, condition: &Term, then: Address, otherwise: Address, in_turn: bool) -> Address {
        let tests = [(false, then), (true, otherwise)]
            .map(|(negated, next)| self.push(Instruction::Test(condition.clone(), negated, next), in_turn));
        self.push(Instruction::Fork(tests.into()), in_turn)
    }

    /// Forgetting dead names is what lets the ends of different turns be one position.
    fn find_live(&mut self) {
        let reads: Vec<Live> = self.instructions.iter().map(Instruction::reads).collect();
        self.live = reads.clone();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (at, instruction) in self.instructions.iter().enumerate() {
                let (successors, bound) = instruction.successors();
                let mut live = reads[at].clone();
                let later = successors.iter().flat_map(|next| &self.live[next.index()]);
                for (&slot, &ty) in later.filter(|(slot, _)| Some(**slot) != bound) {
                    let own = live.entry(slot).or_default();
                    *own = own.or(ty);
                }
                changed |= live != self.live[at];
                self.live[at] = live;
            }
        }
    }

    /// Marks the instructions of each `loop` that can go round with no step.
    fn find_circles(&mut self) {
        let mut jumps = DiGraphMap::<Address, ()>::new();
        for (at, instruction) in self.instructions.iter().enumerate() {
            if !matches!(instruction, Instruction::Step(..)) {
                instruction.successors().0.into_iter().for_each(|next| _ = jumps.add_edge(Address::new(at), next, ()));
            }
        }
        self.recurs = vec![false; self.instructions.len()];
        for part in kosaraju_scc(&jumps) {
            if part.iter().any(|at| matches!(self.instructions[at.index()], Instruction::Again(..))) {
                part.iter().for_each(|at| self.recurs[at.index()] = true);
            }
        }
    }

    /// Whether tests alone may lead from a test back to it, with the same bound names.
    pub fn may_recur(&self, at: Address) -> bool {
        self.recurs[at.index()]
    }

    /// Unbinds the names that nothing reads from this instruction on.
    pub fn forget_dead(&self, at: Address, env: &mut Env) {
        let dead = env.bound().map(|(slot, _)| slot).filter(|slot| !self.live[at.index()].contains_key(slot));
        dead.collect::<Vec<_>>().into_iter().for_each(|slot| _ = env.set(slot, None));
    }

    /// The type of a bound name that is still needed at an instruction, if a renaming can change its value.
    pub fn renamed_type(&self, at: Address, slot: Slot) -> Option<Type> {
        *self.live[at.index()].get(&slot)?
    }

    /// Whether an instruction lies inside a `turn`.
    pub fn in_turn(&self, at: Address) -> bool {
        self.in_turn[at.index()]
    }
}

impl Instruction {
    /// Where it may go on to, and the name that it binds on the way.
    fn successors(&self) -> (Vec<Address>, Option<Slot>) {
        match self {
            Instruction::Step(_, next)
            | Instruction::Test(_, _, next)
            | Instruction::Again(_, next)
            | Instruction::StartTurn(next) => (vec![*next], None),
            Instruction::Fork(branches) => (branches.clone(), None),
            Instruction::Choose(binder, next) => (vec![*next], Some(binder.slot)),
            Instruction::Iterate { binder, body, done, .. } => (vec![*body, *done], Some(binder.slot)),
            Instruction::Stop => (Vec::new(), None),
        }
    }

    fn reads(&self) -> Live {
        let mut live = Live::new();
        let renamed = |ty: Type| (ty.is_card() || ty.is_holder()).then_some(ty);
        let visit = &mut |term: &Term| term.free_names(&mut |slot, ty| _ = live.insert(slot, renamed(ty)));
        match self {
            Instruction::Step(call, _) => call.terms(visit),
            Instruction::Test(condition, ..) => visit(condition),
            Instruction::Choose(binder, _) | Instruction::Iterate { binder, .. } => binder.domain.terms(visit),
            Instruction::Fork(_) | Instruction::Again(..) | Instruction::StartTurn(_) | Instruction::Stop => {}
        }
        if let Instruction::Iterate { binder, first: false, .. } = self {
            live.insert(binder.slot, None);
        }
        live
    }
}
