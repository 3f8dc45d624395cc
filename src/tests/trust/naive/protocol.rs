//! Interprets a protocol: a position is the set of ways in which the program may go on.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::logic::event::{Instance, Label, Pattern};
use crate::logic::system::{ActionId, Program, Rule};
use crate::logic::term::{Env, Kind, Term, Value};

use super::term::At;
use super::{Move, Naive, Node};

/// A reference that is compared by address.
struct Same<'s, T>(&'s T);

impl<T> Clone for Same<'_, T> {
    fn clone(&self) -> Self {
        Same(self.0)
    }
}

impl<T> Ord for Same<'_, T> {
    fn cmp(&self, other: &Self) -> Ordering {
        std::ptr::from_ref(self.0).cmp(&std::ptr::from_ref(other.0))
    }
}

impl<T> PartialOrd for Same<'_, T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Same<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Same<'_, T> {}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Task<'s> {
    Run(Same<'s, Program>, Env),
    /// A formula, and the truth value that it must have.
    Test(Same<'s, Term>, Env, bool),
    /// Where `break` goes.
    EndOfLoop,
    EndOfTurn,
    /// The next round of a `loop`.
    Again(Same<'s, Program>, Env),
}

/// What is left to do, the next task last.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Thread<'s> {
    tasks: Vec<Task<'s>>,
    starts_turn: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position<'s> {
    /// Each with a step or a test next.
    threads: BTreeSet<Thread<'s>>,
    /// By variable: its value, if the public steps so far settle it.
    public: Vec<Option<i64>>,
    /// By variable: whether it started with one value. No other is ever public.
    declared: Rc<[bool]>,
}

impl<'s> Position<'s> {
    pub(super) fn join(&mut self, other: &Position<'s>) {
        self.threads.extend(other.threads.iter().cloned());
    }
}

/// Runs a program later, remembering only the names that it uses.
fn run<'s>(program: &'s Program, env: &Env) -> Task<'s> {
    let mut used = Env::default();
    program.terms(&mut |term| term.free_names(&mut |slot, _| _ = used.set(slot, env.get(slot).cloned())));
    Task::Run(Same(program), used)
}

impl<'s> Naive<'s> {
    pub(super) fn first_position(&self) -> Position<'s> {
        let system = &self.spec.system;
        let mut public = vec![None; system.variables()];
        for array in &system.arrays {
            for var in array.vars() {
                let env = Env::of(array.indices_of(var).into_iter().map(Value::One));
                public[var.index()] = array.initial.as_ref().and_then(|term| self.only_value(term, &env, &public));
            }
        }
        let start = |program| Thread { tasks: vec![run(program, &Env::default())], starts_turn: false };
        let declared = public.iter().map(Option::is_some).collect();
        self.advance(system.protocol.iter().map(start).collect(), public, &declared)
    }

    /// The initial value that a declaration gives, or that a drawn model gives at each of its worlds alike.
    fn only_value(&self, term: &Term, env: &Env, public: &[Option<i64>]) -> Option<i64> {
        let Some((name, _)) = self.spec.system.drawn else { return self.settled(term, env, public) };
        let in_world = |world| {
            let mut public = public.to_vec();
            public[name.index()] = Some(world);
            self.settled(term, env, &public)
        };
        self.spec.system.domain(name).values().map(in_world).reduce(|a, b| a.filter(|_| a == b))?
    }

    /// The value of a term that reads only constants and public variables.
    pub(super) fn settled(&self, term: &Term, env: &Env, public: &[Option<i64>]) -> Option<i64> {
        let mut settled = true;
        term.walk(&mut |term| match &*term.kind {
            Kind::Var(array, _) | Kind::Holds { array, .. } => {
                settled &= self.spec.system.array(*array).vars().all(|var| public[var.index()].is_some());
            }
            Kind::Modal(..) | Kind::KnowsValue(..) | Kind::Options(..) | Kind::After { .. } => settled = false,
            _ => {}
        });
        let facts: Vec<_> = public.iter().map(|value| value.unwrap_or(0)).collect();
        settled.then(|| self.number(At::facts(&facts), term, env))
    }

    /// Calls `visit` on each simple rule that may apply, and says whether the public variables settle that it does.
    pub(super) fn settled_rules(
        &self,
        rules: &[Rule],
        env: &Env,
        public: &[Option<i64>],
        sure: bool,
        visit: &mut dyn FnMut(&Rule, &Env, bool),
    ) {
        for rule in rules {
            let mut guarded = |rules, env: &Env, condition: Option<&Term>, wanted| {
                let holds = condition.map_or(Some(1), |term| self.settled(term, env, public));
                if holds.is_none_or(|holds| holds == wanted) {
                    self.settled_rules(rules, env, public, sure && holds.is_some(), visit);
                }
            };
            match rule {
                Rule::If(condition, then, otherwise) => {
                    guarded(then, env, Some(condition), 1);
                    guarded(otherwise, env, Some(condition), 0);
                }
                Rule::For(binder, body) => {
                    for value in self.members(At::facts(&[]), &binder.domain, env) {
                        guarded(body, &env.with(binder.slot, value), binder.filter.as_ref(), 1);
                    }
                }
                _ => visit(rule, env, sure),
            }
        }
    }

    fn public_after(&self, event: &Label, before: &[Option<i64>]) -> Vec<Option<i64>> {
        let (system, mut after) = (&self.spec.system, before.to_vec());
        let Label::Action(instance) = event else { return after };
        let (rules, env) = (&system.action(instance.action).rules, Env::of(instance.arguments.iter().cloned()));
        self.settled_rules(rules, &env, before, true, &mut |rule, env, sure| {
            if let Rule::Assign { array, indices, value, .. } = rule {
                let value = if sure && indices.is_empty() { self.settled(value, env, before) } else { None };
                system.array(*array).vars().for_each(|var| after[var.index()] = value);
            }
        });
        after
    }

    /// Does all that takes no step.
    fn advance(
        &self,
        mut pending: Vec<Thread<'s>>,
        mut public: Vec<Option<i64>>,
        declared: &Rc<[bool]>,
    ) -> Position<'s> {
        public.iter_mut().zip(declared.iter()).for_each(|(value, declared)| _ = value.take_if(|_| !declared));
        let (mut threads, mut seen) = (BTreeSet::new(), BTreeSet::new());
        while let Some(thread) = pending.pop() {
            let Some((task, rest)) = thread.tasks.split_last().filter(|_| seen.insert(thread.clone())) else {
                continue;
            };
            let mut then = |tasks: Vec<Task<'s>>, starts_turn: bool| {
                let tasks: Vec<_> = rest.iter().cloned().chain(tasks.into_iter().rev()).collect();
                pending.push(Thread { starts_turn: starts_turn && tasks.contains(&Task::EndOfTurn), tasks });
            };
            let fresh = thread.starts_turn;
            let (program, env) = match task {
                Task::Run(program, env) => (program.0, env),
                Task::Test(term, env, wanted) => {
                    match self.settled(term.0, env, &public) {
                        Some(value) if (value != 0) == *wanted => then(Vec::new(), fresh),
                        Some(_) => {}
                        None => _ = threads.insert(thread.clone()),
                    }
                    continue;
                }
                Task::EndOfLoop | Task::EndOfTurn => {
                    then(Vec::new(), fresh);
                    continue;
                }
                Task::Again(body, env) => {
                    then(vec![run(body.0, env), task.clone()], fresh);
                    continue;
                }
            };
            let test = |term, wanted| Task::Test(Same(term), env.clone(), wanted);
            match program {
                Program::Step(_) => _ = threads.insert(thread.clone()),
                Program::Test(term) => then(vec![test(term, true)], fresh),
                Program::Sequence(parts) => then(parts.iter().map(|part| run(part, env)).collect(), fresh),
                Program::Either(parts) => parts.iter().for_each(|part| then(vec![run(part, env)], fresh)),
                Program::If(condition, yes, no) => {
                    then(vec![test(condition, true), run(yes, env)], fresh);
                    then(vec![test(condition, false), run(no, env)], fresh);
                }
                Program::Choose(binder, body) => {
                    self.bindings(At::facts(&[]), binder, env).iter().for_each(|env| then(vec![run(body, env)], fresh));
                }
                Program::For(binder, body) => {
                    let rounds = self.bindings(At::facts(&[]), binder, env);
                    then(rounds.iter().map(|env| run(body, env)).chain([Task::EndOfLoop]).collect(), fresh);
                }
                Program::Loop(_, body) => then(vec![Task::Again(Same(body), env.clone()), Task::EndOfLoop], fresh),
                Program::Turn(body) => then(vec![run(body, env), Task::EndOfTurn], true),
                Program::Break => {
                    let end = rest.iter().rposition(|task| *task == Task::EndOfLoop).expect("a loop to leave");
                    let tasks = rest[..end].to_vec();
                    pending.push(Thread { starts_turn: fresh && tasks.contains(&Task::EndOfTurn), tasks });
                }
                Program::Stop => {}
            }
        }
        Position { threads, public, declared: declared.clone() }
    }

    pub fn has_turns(&self) -> bool {
        let mut found = false;
        self.spec.system.protocol.iter().for_each(|it| it.walk(&mut |it| found |= matches!(it, Program::Turn(_))));
        found
    }

    /// A test's formula in a form that is the same however its negations and brackets are written.
    pub(super) fn test_text(&self, term: &Term, env: &Env, wanted: bool) -> String {
        match &*term.kind {
            Kind::Not(inner) => self.test_text(inner, env, !wanted),
            _ => {
                let text = self.spec.term_text(term, env);
                let bare = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|it| !it.contains('('));
                format!("{}({})", if wanted { "" } else { "~" }, bare.unwrap_or(&text))
            }
        }
    }

    pub fn moves<'a>(&self, node: &'a Rc<Node<'s>>) -> &'a [Move<'s>] {
        node.moves.get_or_init(|| self.list_moves(node))
    }

    fn list_moves(&self, node: &Rc<Node<'s>>) -> Vec<Move<'s>> {
        let (system, has_turns) = (&self.spec.system, self.has_turns());
        let mut steps = BTreeMap::<_, BTreeMap<Instance, Vec<Thread>>>::new();
        let mut tests = BTreeMap::new();
        let mut offer = |flags: (bool, bool), pattern: &Pattern, next: Option<Thread<'s>>| {
            for instance in self.instances(pattern) {
                let alternatives = steps.entry((flags, self.family(&instance))).or_default();
                alternatives.entry(instance).or_default().extend(next.clone());
            }
        };
        for (number, action) in system.actions.iter().enumerate().filter(|_| system.protocol.is_none()) {
            let arguments = vec![None; action.parameters.len()];
            offer((true, true), &Pattern { action: ActionId::new(number), arguments }, None);
        }
        for thread in &node.position.threads {
            let (task, rest) = thread.tasks.split_last().expect("a step or a test");
            let flags = if has_turns { (thread.starts_turn, rest.contains(&Task::EndOfTurn)) } else { (true, true) };
            let next = Thread { tasks: rest.to_vec(), starts_turn: false };
            match task {
                Task::Run(Same(Program::Step(call)), env) => {
                    offer(flags, &self.pattern(At::facts(&[]), call, env), Some(next));
                }
                Task::Test(term, env, wanted) => {
                    let key = (flags, self.test_text(term.0, env, *wanted));
                    tests.entry(key).or_insert((term.0, env, *wanted, Vec::new())).3.push(next);
                }
                _ => unreachable!(),
            }
        }
        let (Position { public: before, declared, .. }, mut moves) = (&node.position, Vec::new());
        for (((starts_turn, in_turn), _), alternatives) in steps {
            let (model, events) = self.act(node, &Vec::from_iter(alternatives.keys().cloned()));
            let agree = |a: Vec<Option<i64>>, b| a.into_iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect();
            let public = events.iter().map(|event| self.public_after(event, before)).reduce(agree).expect("an event");
            let mut targets = BTreeMap::<_, Vec<_>>::new();
            for (instance, threads) in alternatives {
                targets
                    .entry(self.advance(threads, public.clone(), declared))
                    .or_default()
                    .push(Label::Action(instance));
            }
            for (position, events) in targets {
                moves.push(Move { to: Node::new(model.clone(), position), events, starts_turn, in_turn, test: None });
            }
        }
        for (((starts_turn, in_turn), text), (term, env, wanted, threads)) in tests {
            let model = self.announce(node, |at| (self.number(at, term, env) != 0) == wanted);
            let to = Node::new(model, self.advance(threads, before.clone(), declared));
            moves.push(Move { to, events: vec![Label::Told(Some(true))], starts_turn, in_turn, test: Some(text) });
        }
        moves
    }

    /// Whether a step can happen now, or after tests that pass.
    pub(super) fn is_legal(&self, node: &Rc<Node<'s>>, world: usize, pattern: &Pattern, tests: usize) -> bool {
        self.burn(tests);
        self.moves(node).iter().any(|step| {
            step.after(world).any(|next| match &step.to.model.worlds[next].event {
                Label::Action(instance) => pattern.admits(instance),
                _ => self.is_legal(&step.to, next, pattern, tests + 1),
            })
        })
    }
}
