//! Models whose worlds are histories: the initial model, the meaning of an event, and product update.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use crate::check::evidence::History;
use crate::logic::event::{Instance, Label, Pattern};
use crate::logic::system::{self, Drawn, Rule, Var};
use crate::logic::term::{Argument, Call, Env, Message, Step, Tell, Value};

use super::term::{At, codes, subsets};
use super::{Move, Naive, Node};

pub struct World {
    /// The history before the last event. An initial world has neither.
    pub from: usize,
    pub event: Label,
    pub facts: Vec<i64>,
    /// By agent: what it always sees.
    sights: Vec<Shown>,
    /// By agent: the signal that this event gives here.
    signals: Vec<Signal>,
    /// By agent: the signal of each event that it takes this one for.
    seeming: Vec<Vec<Signal>>,
}

pub struct Model {
    pub before: Option<Rc<Model>>,
    pub worlds: Vec<World>,
    /// By world and agent: the second members of the relation's pairs, listed when first asked for.
    pairs: Vec<Vec<OnceCell<Vec<usize>>>>,
}

/// Values, by the rule and the round of its loops that showed them, or by the number of a hidden parameter.
type Shown = BTreeMap<(usize, Vec<Value>), Vec<i64>>;

/// All that an agent gets from an event.
#[derive(Clone, Default, PartialEq)]
struct Signal {
    /// The action and its public arguments.
    family: Option<Pattern>,
    noticed: bool,
    shown: Shown,
}

/// What an event does at one world.
pub struct Effect {
    possible: bool,
    facts: Vec<i64>,
    signals: Vec<Signal>,
    /// By agent: the events that it takes this one for, if not for what it is.
    mistakes: Vec<Option<Vec<Label>>>,
}

impl Model {
    fn new(before: Option<Rc<Model>>, worlds: Vec<World>) -> Model {
        let pairs = worlds.iter().map(|world| vec![OnceCell::new(); world.sights.len()]).collect();
        Model { before, worlds, pairs }
    }

    /// The worlds whose history is this one of the model before, and one event more.
    pub fn extensions(&self, from: usize) -> Range<usize> {
        self.worlds.partition_point(|it| it.from < from)..self.worlds.partition_point(|it| it.from <= from)
    }

    pub fn possible(&self, agent: usize, world: usize) -> &[usize] {
        self.pairs[world][agent].get_or_init(|| {
            let own = &self.worlds[world];
            let earlier = self.before.as_ref().expect("initial relations are listed").possible(agent, own.from);
            let alike = |other: &World| {
                own.seeming[agent].contains(&other.signals[agent]) && own.sights[agent] == other.sights[agent]
            };
            earlier.iter().flat_map(|&from| self.extensions(from)).filter(|&it| alike(&self.worlds[it])).collect()
        })
    }

    pub fn union(&self, group: &[usize], world: usize) -> Vec<usize> {
        let all = group.iter().flat_map(|&agent| self.possible(agent, world)).copied();
        all.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn intersection(&self, group: &[usize], world: usize) -> Vec<usize> {
        let mut worlds = self.union(group, world);
        worlds.retain(|other| group.iter().all(|&agent| self.possible(agent, world).contains(other)));
        worlds
    }

    /// The worlds one link away, those two links away and no nearer, and so on.
    pub fn closure(&self, group: &[usize], world: usize) -> Vec<Vec<usize>> {
        let (mut seen, mut rings) = (vec![false; self.worlds.len()], vec![vec![world]]);
        while let Some(ring) = rings.last().filter(|ring| !ring.is_empty()) {
            let next = ring.iter().flat_map(|&world| group.iter().flat_map(move |&agent| self.possible(agent, world)));
            let next = next.copied().filter(|&world| !std::mem::replace(&mut seen[world], true)).collect();
            rings.push(next);
        }
        rings.split_off(1)
    }

    pub fn depth(&self) -> usize {
        self.before.as_ref().map_or(0, |before| before.depth() + 1)
    }

    /// The world that is the first `self.depth()` steps of a history, if they really can happen as it says.
    pub fn find(&self, history: &History) -> Option<usize> {
        let Some(before) = &self.before else { return self.worlds.iter().position(|it| it.facts == history.initial) };
        let step = history.steps.get(before.depth())?;
        let fits = |&world: &usize| self.worlds[world].event == step.label && self.worlds[world].facts == step.facts;
        self.extensions(before.find(history)?).find(fits)
    }
}

impl<'s> Naive<'s> {
    pub(super) fn initial_model(&self) -> Model {
        let mut valuations = Vec::new();
        self.valuations(&mut Vec::new(), &mut valuations);
        self.model_of(valuations)
    }

    /// A model with no past, in which agents know only what they always see and what is drawn.
    pub fn model_of(&self, valuations: Vec<Vec<i64>>) -> Model {
        let system = &self.spec.system;
        let world = |facts: Vec<i64>| {
            let sights = self.sights(&facts);
            World { from: 0, event: Label::Nothing, facts, sights, signals: Vec::new(), seeming: Vec::new() }
        };
        let model = Model::new(None, valuations.into_iter().map(world).collect());
        for (own, pairs) in model.worlds.iter().zip(&model.pairs) {
            for (agent, pairs) in pairs.iter().enumerate() {
                let related = |other: &World| {
                    let drawn = system.drawn.as_ref().is_none_or(|(name, relations)| {
                        let (from, to) = (own.facts[name.index()] as usize, other.facts[name.index()] as usize);
                        match &relations[agent] {
                            Drawn::Classes(classes) => classes[from] == classes[to],
                            Drawn::Arrows(arrows) => arrows[from].contains(&(to as u32)),
                        }
                    });
                    drawn && own.sights[agent] == other.sights[agent]
                };
                pairs.get_or_init(|| (0..model.worlds.len()).filter(|&it| related(&model.worlds[it])).collect());
            }
        }
        model
    }

    fn valuations(&self, facts: &mut Vec<i64>, out: &mut Vec<Vec<i64>>) {
        let system = &self.spec.system;
        let count = |quota: &system::Quota| {
            quota.vars.iter().filter(|var| facts.get(var.index()) == Some(&quota.value)).count()
        };
        if system.quotas.iter().any(|quota| count(quota) > quota.count) {
            return;
        }
        if facts.len() == system.variables() {
            let starts_right = |array: &system::Array| {
                array.vars().all(|var| {
                    let env = Env::of(array.indices_of(var).into_iter().map(Value::One));
                    array
                        .initial
                        .as_ref()
                        .is_none_or(|it| self.number(At::facts(facts), it, &env) == facts[var.index()])
                })
            };
            if system.quotas.iter().all(|quota| count(quota) == quota.count)
                && system.arrays.iter().all(starts_right)
                && self.standing(facts).possible
            {
                out.push(facts.clone());
            }
            return;
        }
        let array = system.array(system.array_of(Var::new(facts.len())));
        let values = match array.remembers {
            Some(original) => vec![facts[system.array(original).first.index() + facts.len() - array.first.index()]],
            None => array.domain.values().collect(),
        };
        for value in values {
            facts.push(value);
            self.valuations(facts, out);
            facts.pop();
        }
    }

    fn standing(&self, facts: &[i64]) -> Effect {
        let mut effect = self.blank(facts, None);
        self.run(At::facts(facts), &self.spec.system.rules, &Env::default(), &[], &mut effect);
        effect
    }

    fn sights(&self, facts: &[i64]) -> Vec<Shown> {
        self.standing(facts).signals.into_iter().map(|signal| signal.shown).collect()
    }

    fn blank(&self, facts: &[i64], family: Option<Pattern>) -> Effect {
        let (agents, signal) = (self.spec.system.agents, Signal { family, noticed: true, shown: Shown::new() });
        Effect { possible: true, facts: facts.to_vec(), signals: vec![signal; agents], mistakes: vec![None; agents] }
    }

    fn run(&self, at: At<'_, 's>, rules: &[Rule], env: &Env, round: &[Value], effect: &mut Effect) {
        for rule in rules {
            match rule {
                Rule::Require(term) => effect.possible &= self.number(at, term, env) != 0,
                Rule::Observe(agents, values) => {
                    for agent in self.agents(at, agents, env) {
                        let place = (std::ptr::from_ref(rule).addr(), round.to_vec());
                        effect.signals[agent].shown.insert(place, self.observe(at, values, env));
                    }
                }
                Rule::If(condition, then, otherwise) => {
                    let rules = if self.number(at, condition, env) != 0 { then } else { otherwise };
                    self.run(at, rules, env, round, effect);
                }
                Rule::For(binder, body) => {
                    for env in self.bindings(at, binder, env) {
                        let round: Vec<_> = round.iter().chain(env.get(binder.slot)).cloned().collect();
                        self.run(at, body, &env, &round, effect);
                    }
                }
                Rule::Assign { array, indices, value, .. } => {
                    let indices: Vec<_> = indices.iter().map(|index| self.number(at, index, env)).collect();
                    let var = self.spec.system.array(*array).element(&indices).expect("an index in range");
                    effect.facts[var.index()] = self.number(at, value, env);
                }
                Rule::SeenBy(parameter, agents) => {
                    let (_, value) = env.bound().nth(*parameter).expect("an argument");
                    for agent in self.agents(at, agents, env) {
                        effect.signals[agent].shown.insert((*parameter, Vec::new()), codes(value));
                    }
                }
                Rule::MissedBy(agents) | Rule::MistakenBy(agents, _) => {
                    let believed = match rule {
                        Rule::MistakenBy(_, call) => self.events(&self.pattern(at, call, env)),
                        _ => vec![Label::Nothing],
                    };
                    for agent in self.agents(at, agents, env) {
                        effect.signals[agent].noticed = false;
                        effect.mistakes[agent].get_or_insert_default().extend(believed.clone());
                    }
                }
            }
        }
    }

    pub(super) fn pattern(&self, at: At<'_, 's>, call: &Call, env: &Env) -> Pattern {
        let value = |argument: &Argument| match argument {
            Argument::Given(term) => Some(self.value(at, term, env)),
            Argument::Any | Argument::Omitted => None,
        };
        Pattern { action: call.action, arguments: call.arguments.iter().map(value).collect() }
    }

    pub(super) fn instances(&self, pattern: &Pattern) -> Vec<Instance> {
        let mut lists = vec![Vec::new()];
        for (parameter, wanted) in self.spec.system.action(pattern.action).parameters.iter().zip(&pattern.arguments) {
            let mut values = match &parameter.range {
                system::Range::Values(domain) => domain.values().map(Value::One).collect(),
                system::Range::Sets(sets) => subsets(sets),
            };
            values.retain(|value| wanted.as_ref().is_none_or(|wanted| wanted == value));
            let longer = |list: &Vec<Value>, value: &Value| list.iter().chain([value]).cloned().collect();
            lists = lists.iter().flat_map(|list| values.iter().map(move |value| longer(list, value))).collect();
        }
        lists.into_iter().map(|list| Instance { action: pattern.action, arguments: list.into() }).collect()
    }

    fn events(&self, pattern: &Pattern) -> Vec<Label> {
        self.instances(pattern).into_iter().map(Label::Action).collect()
    }

    /// An instance with its hidden arguments left open.
    pub fn family(&self, instance: &Instance) -> Pattern {
        let pairs = self.spec.system.action(instance.action).parameters.iter().zip(instance.arguments.iter());
        let arguments = pairs.map(|(parameter, value)| (!parameter.hidden).then(|| value.clone())).collect();
        Pattern { action: instance.action, arguments }
    }

    fn nothing(&self, facts: &[i64]) -> Effect {
        Effect { signals: vec![Signal::default(); self.spec.system.agents], ..self.blank(facts, None) }
    }

    fn action_effect(&self, at: At<'_, 's>, event: &Label) -> Effect {
        let Label::Action(instance) = event else { return self.nothing(at.facts) };
        let action = self.spec.system.action(instance.action);
        let mut effect = self.blank(at.facts, Some(self.family(instance)));
        self.run(at, &action.rules, &Env::of(instance.arguments.iter().cloned()), &[], &mut effect);
        for (agent, relation) in action.drawn.iter().flatten().enumerate() {
            let own = codes(&instance.arguments[0])[0];
            let class = match relation {
                Drawn::Classes(classes) => classes[own as usize].into(),
                Drawn::Arrows(arrows) => {
                    let event = |&to: &u32| Instance { arguments: [Value::One(to.into())].into(), ..instance.clone() };
                    effect.mistakes[agent] = Some(arrows[own as usize].iter().map(event).map(Label::Action).collect());
                    own
                }
            };
            effect.signals[agent].shown.insert((0, Vec::new()), vec![class]);
        }
        effect
    }

    /// The update with some instances of one action, and with all that agents may take them for.
    pub(super) fn act(&self, node: &Rc<Node<'s>>, alternatives: &[Instance]) -> (Rc<Model>, Vec<Label>) {
        let mut events: Vec<_> = alternatives.iter().cloned().map(Label::Action).collect();
        let mut next = 0;
        while let Some(event) = events.get(next).cloned() {
            next += 1;
            let Label::Action(instance) = &event else { continue };
            let mut believed = Vec::new();
            let action = self.spec.system.action(instance.action);
            if action.drawn.iter().flatten().any(|relation| matches!(relation, Drawn::Arrows(_))) {
                believed.push(event.clone());
            }
            let mut misleads = false;
            let mut visit = |rule: &Rule| misleads |= matches!(rule, Rule::MissedBy(_) | Rule::MistakenBy(..));
            action.rules.iter().for_each(|rule| rule.walk(&mut visit));
            for world in (0..node.model.worlds.len()).filter(|_| misleads) {
                believed.extend(
                    self.action_effect(At::world(node, world), &event).mistakes.into_iter().flatten().flatten(),
                );
            }
            believed.dedup();
            for other in believed {
                let kin = if let Label::Action(it) = &other { self.events(&self.family(it)) } else { vec![other] };
                let new: Vec<_> = kin.into_iter().filter(|it| !events.contains(it)).collect();
                events.extend(new);
            }
        }
        (self.product(node, &events, |at, event| self.action_effect(at, event)), events)
    }

    pub(super) fn announce(&self, node: &Rc<Node<'s>>, holds: impl Fn(At<'_, 's>) -> bool) -> Rc<Model> {
        self.product(node, &[Label::Told(Some(true))], |at, _| Effect {
            possible: holds(at),
            ..self.blank(at.facts, None)
        })
    }

    /// The model after a `tell` or an `announce`, and the event that happens.
    fn tell(&self, node: &Rc<Node<'s>>, tell: &Tell, env: &Env) -> (Rc<Model>, Label) {
        let real = Label::Told(matches!(tell.message, Message::That(_)).then_some(true));
        let mut events = vec![real.clone()];
        if tell.secretly {
            events.push(Label::Nothing);
        } else if tell.audience.is_some() && matches!(tell.message, Message::That(_)) {
            events.push(Label::Told(Some(false)));
        }
        let effect = |at: At<'_, 's>, event: &Label| {
            let Label::Told(said) = *event else { return self.nothing(at.facts) };
            let mut effect = self.blank(at.facts, None);
            let answer = match &tell.message {
                Message::That(term) => vec![self.number(at, term, env)],
                Message::Whether(values) => self.observe(at, values, env),
            };
            effect.possible = said.is_none_or(|said| answer == [i64::from(said)]);
            for agent in 0..self.spec.system.agents {
                if tell.audience.as_ref().is_none_or(|set| self.agents(at, set, env).contains(&agent)) {
                    effect.signals[agent].shown.insert((0, Vec::new()), answer.clone());
                } else if tell.secretly {
                    effect.mistakes[agent] = Some(vec![Label::Nothing]);
                }
            }
            effect
        };
        (self.product(node, &events, effect), real)
    }

    fn product(
        &self,
        node: &Rc<Node<'s>>,
        events: &[Label],
        effect: impl Fn(At<'_, 's>, &Label) -> Effect,
    ) -> Rc<Model> {
        let mut worlds = Vec::new();
        self.burn(node.model.worlds.len() * events.len());
        for from in (0..node.model.worlds.len()).filter(|_| !self.gave_up()) {
            let effects: Vec<_> = events.iter().map(|event| effect(At::world(node, from), event)).collect();
            for (event, own) in events.iter().zip(&effects).filter(|(_, effect)| effect.possible) {
                let seeming = |agent: usize| {
                    let believed = own.mistakes[agent].as_deref().unwrap_or(std::slice::from_ref(event));
                    let all = events.iter().zip(&effects).filter(|(other, _)| believed.contains(other));
                    all.map(|(_, effect)| effect.signals[agent].clone()).collect()
                };
                worlds.push(World {
                    from,
                    event: event.clone(),
                    facts: own.facts.clone(),
                    sights: self.sights(&own.facts),
                    signals: own.signals.clone(),
                    seeming: (0..self.spec.system.agents).map(seeming).collect(),
                });
            }
        }
        Rc::new(Model::new(Some(node.model.clone()), worlds))
    }

    /// What a step may be when the protocol has no say, as in a box.
    pub(super) fn updates(&self, node: &Rc<Node<'s>>, step: &Step, env: &Env) -> Rc<[Move<'s>]> {
        let key = (std::ptr::from_ref(step).addr(), env.clone());
        if let Some(updates) = node.boxes.borrow().get(&key) {
            return updates.clone();
        }
        let update = |model, events| Move {
            to: Node::new(model, node.position.clone()),
            events,
            starts_turn: false,
            in_turn: false,
            test: None,
        };
        let updates: Rc<[Move]> = match step {
            Step::Tell(tell) => {
                let (model, event) = self.tell(node, tell, env);
                [update(model, vec![event])].into()
            }
            Step::Call(call) => {
                let pattern = self.pattern(At::facts(&[]), call, env);
                let families: BTreeSet<_> = self.instances(&pattern).iter().map(|it| self.family(it)).collect();
                let of_family = |family: &Pattern| {
                    let alternatives = self.instances(family);
                    let real = alternatives.iter().filter(|it| pattern.admits(it)).cloned().map(Label::Action);
                    update(self.act(node, &alternatives).0, real.collect())
                };
                families.iter().map(of_family).collect()
            }
        };
        node.boxes.borrow_mut().insert(key, updates.clone());
        updates
    }
}
