//! A reason as sentences. Each history that they speak of gets a name, and a column in the table that follows.

use std::sync::Arc;

use super::histories::{self, Column};
use super::page::{Ink, Page, counted, listed};
use super::{facts, run, strategy};
use crate::check::evidence::{Because, Foil, History, Link, Reason, Shown};
use crate::logic::system::{Agent, Var};
use crate::logic::term::{Kind, Modality, Path, Temporal, Term};
use crate::spec::Spec;
use crate::util::{deep, grouped};

/// The most parts of one formula, links of one chain, and plays against one agent that are spelt out.
const MOST_PARTS: usize = 6;
const MOST_LINKS: usize = 6;
const MOST_PLAYS: usize = 4;

/// How the first sentence starts.
pub struct Opening {
    /// Whether the formula has just been printed, so that "it" will do.
    pub quoted: bool,
    /// Such as ` after turn 4`.
    pub when: String,
    /// How many steps have been printed already, as a trace.
    pub traced: Option<usize>,
}

pub fn write(page: &mut Page, spec: &Spec, reason: &Reason, opening: &Opening) {
    let stepless = !any(reason, &|reason| !reason.history.steps.is_empty());
    let noun = match (spec.names.holder_of.is_some(), stepless) {
        (true, true) => "deal",
        (true, false) => "game",
        (false, true) => "world",
        (false, false) => "history",
    };
    let traced = opening.traced.map(|steps| reason.history.steps.len() + steps);
    let mut teller = Teller { spec, noun, named: 1, traced };
    let real = Column { heading: format!("real {noun}"), history: reason.history.clone() };
    let scene = Scene { columns: vec![real], here: None };
    match &reason.because {
        // The trace has said that it fails, and how to get there.
        Because::Run { .. } if traced.is_some() => teller.go_on(page, reason, scene),
        _ => {
            let subject = if opening.quoted { "It".into() } else { format!("`{}`", reason.text) };
            teller.tell(page, "", format!("{subject} is {}{}", reason.holds, opening.when), reason, scene);
        }
    }
}

/// Whether the explanation sets the real history beside another, and so shows which one it is.
pub fn has_table(reason: &Reason) -> bool {
    any(reason, &|reason| matches!(reason.because, Because::Chain { .. } | Because::Unsure { .. }))
}

fn any(reason: &Reason, test: &dyn Fn(&Reason) -> bool) -> bool {
    test(reason) || deep(|| inner(reason).into_iter().any(|inner| any(inner, test)))
}

fn inner(reason: &Reason) -> Vec<&Reason> {
    match &reason.because {
        Because::Parts(parts) => parts.iter().collect(),
        Because::Chain { then, .. } | Because::After { then } | Because::Run { then, .. } => vec![then],
        Because::Impossible { precondition, .. } => precondition.as_deref().into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The histories met since the last table. The last is the one being spoken of.
#[derive(Clone)]
struct Scene {
    columns: Vec<Column>,
    /// Its name, unless it is the real one.
    here: Option<String>,
}

impl Scene {
    fn extend(&mut self, history: &Arc<History>) {
        if let Some(last) = self.columns.last_mut() {
            last.history = history.clone();
        }
    }

    /// Starts a sentence about what an agent considers possible.
    fn there(&self) -> String {
        self.here.as_ref().map(|name| format!("In {name}, ")).unwrap_or_default()
    }
}

struct Teller<'a> {
    spec: &'a Spec,
    noun: &'static str,
    /// How many histories have names.
    named: usize,
    /// The length of the real history at the end of the trace.
    traced: Option<usize>,
}

impl Teller<'_> {
    fn state(&mut self, page: &mut Page, bullet: &str, lead: &str, reason: &Reason, scene: Scene) {
        self.tell(page, bullet, format!("{lead}{}", self.claim(reason)), reason, scene);
    }

    /// Finishes a sentence that has given the formula's value, and goes on to whatever needs more room.
    fn tell(&mut self, page: &mut Page, bullet: &str, mut sentence: String, reason: &Reason, scene: Scene) {
        let mut core = reason;
        while let Because::Parts(parts) = &core.because
            && let [only] = &parts[..]
        {
            core = only;
        }
        if core.text != reason.text {
            sentence += &format!(", because {}", self.claim(core));
        }
        sentence += &match (self.ground(core), &core.because) {
            (Some(ground), _) => format!(": {ground}."),
            (None, Because::Parts(parts)) if !parts.is_empty() => ":".into(),
            (None, _) => ".".into(),
        };
        let width = bullet.chars().count();
        page.hang(bullet, width, Ink::Plain, &sentence);
        page.indented(width, |page| deep(|| self.go_on(page, core, scene)));
    }

    fn claim(&self, reason: &Reason) -> String {
        match &reason.because {
            Because::Facts(vars) if self.is_bare_card(reason, vars) => {
                format!("{} is {}in the case file", reason.text, if reason.holds { "" } else { "not " })
            }
            _ => format!("`{}` is {}", reason.text, reason.holds),
        }
    }

    fn is_bare_card(&self, reason: &Reason, vars: &[Var]) -> bool {
        matches!(vars, [var] if facts::card_of(self.spec, *var).as_ref() == Some(&reason.text))
    }

    /// The reason in a clause, where one is enough.
    fn ground(&self, reason: &Reason) -> Option<String> {
        match &reason.because {
            Because::Facts(vars) if reason.holds && self.is_bare_card(reason, vars) => None,
            Because::Facts(vars) => {
                let facts = self.spec.facts_text(reason.history.facts(), vars.iter().copied());
                let bare = |text: &str| text.trim_start_matches('~').trim_matches(['(', ')']).to_string();
                let repeats = matches!(&facts[..], [only] if bare(only) == bare(&reason.text));
                let facts: Vec<_> = facts.iter().map(|fact| fact.replace(" == ", " is ")).collect();
                (!repeats && !facts.is_empty()).then(|| listed(&facts, "and", 8))
            }
            Because::Values(values) => {
                let values = values.iter().filter(|(text, value)| *text != plain(value));
                let values: Vec<_> = values.map(|(text, value)| format!("`{text}` is {}", shown(value))).collect();
                (!values.is_empty()).then(|| listed(&values, "and", 8))
            }
            Because::Sure { agents, what, possibilities, since } => {
                let count = possibilities.as_ref().map(ToString::to_string);
                Some(self.sure(reason, agents, what, count.as_deref(), *since))
            }
            Because::Impossible { step, .. } => Some(format!("`{step}` cannot happen")),
            Because::Searched => Some(searched(reason).into()),
            Because::Offered(steps) if steps.is_empty() => Some("the protocol offers no step here".into()),
            Because::Offered(steps) => {
                let steps: Vec<_> = steps.iter().map(|step| format!("`{step}`")).collect();
                Some(format!("the protocol offers {}", listed(&steps, "and", 6)))
            }
            _ => None,
        }
    }

    fn sure(&self, reason: &Reason, agents: &[Agent], what: &str, count: Option<&str>, since: usize) -> String {
        let who = self.agents(agents);
        if count == Some("0") {
            return format!("{who} considers no world possible, and so believes everything");
        }
        let since = match since.checked_sub(1).and_then(|step| Some((step, reason.history.steps.get(step)?))) {
            Some((at, step)) => match step.turn {
                Some(turn) => format!(" since `{}` in turn {turn}", step.text),
                None => format!(" since step {}, `{}`", at + 1, step.text),
            },
            None if reason.history.steps.is_empty() => String::new(),
            None => " from the start".into(),
        };
        let verb = |now: &'static str, so_far: &'static str| if since.is_empty() { now } else { so_far };
        let sentence = match modality(&reason.formula) {
            Some(Modality::Common) => format!("`{what}` {} common knowledge among {who}", verb("is", "has been")),
            Some(Modality::Distributed) => format!("between them, {who} {} `{what}`", verb("know", "have known")),
            Some(Modality::Believes) => format!("{who} {} `{what}`", verb("believes", "has believed")),
            _ if agents.len() == 1 => format!("{who} {} sure of `{what}`", verb("is", "has been")),
            _ => format!("{who} {} sure of `{what}`", verb("are each", "have each been")),
        };
        match count {
            None => format!("{sentence}{since}"),
            Some("1") => format!("{sentence}{since}, and has no doubt about any fact"),
            Some(count) => {
                format!(
                    "{sentence}{since}. It holds in all {} situations that {who} considers possible",
                    grouped(count)
                )
            }
        }
    }

    fn go_on(&mut self, page: &mut Page, reason: &Reason, mut scene: Scene) {
        match &reason.because {
            Because::Parts(parts) => self.parts(page, parts, scene),
            Because::Chain { links, then } => self.chain(page, reason, links, then, scene),
            Because::Unsure { agent, what, one, other } => self.unsure(page, reason, *agent, what, [one, other], scene),
            Because::After { then } => {
                let steps = run::extension(&reason.history, &then.history).iter().map(|step| step.text.as_str());
                let lead = format!("After `{}`, ", steps.collect::<Vec<_>>().join("; "));
                scene.extend(&then.history);
                self.state(page, "", &lead, then, scene);
            }
            Because::Impossible { precondition: Some(precondition), .. } => {
                scene.extend(&precondition.history);
                self.state(page, "", "Its precondition ", precondition, scene);
            }
            Because::Run { then, end } => {
                let steps = run::extension(&reason.history, &then.history);
                let traced = scene.here.is_none() && self.traced.is_some_and(|end| then.history.steps.len() <= end);
                let lead = if steps.is_empty() {
                    "Already, ".into()
                } else if !traced {
                    page.say(&format!("Take this run ({}):", run::length(steps)));
                    run::write_steps(page, steps);
                    "Then ".into()
                } else if self.traced == Some(then.history.steps.len()) {
                    "Then ".into()
                } else {
                    format!("After {} of it, ", counted(steps.len(), "step"))
                };
                let ending = run::ending(*end, &then.history, reason.history.steps.len());
                let lead = ending.map_or(lead, |ending| format!("{ending} At the end, "));
                scene.extend(&then.history);
                self.state(page, "", &lead, then, scene);
            }
            Because::Strategy { agent, strategy } => {
                self.table(page, &scene, &[]);
                page.say(&format!("This strategy gets there, using only what {} sees:", self.spec.agent_name(*agent)));
                page.indented(4, |page| strategy::write(page, strategy));
            }
            Because::Foiled { agent, lines, more } => {
                self.table(page, &scene, &[]);
                self.foiled(page, reason, *agent, lines, *more);
            }
            Because::Facts(vars) => self.table(page, &scene, vars),
            _ => self.table(page, &scene, &[]),
        }
    }

    fn table(&self, page: &mut Page, scene: &Scene, about: &[Var]) {
        page.indented(2, |page| histories::write(page, self.spec, &scene.columns, about));
    }

    fn parts(&mut self, page: &mut Page, parts: &[Reason], scene: Scene) {
        let shown = if parts.len() > MOST_PARTS { &parts[..MOST_PARTS / 2] } else { parts };
        // The table comes after the parts if none has its own, and otherwise before theirs.
        let first = shown.iter().any(has_table);
        let about = shown.iter().flat_map(|part| match &part.because {
            Because::Facts(vars) => vars.clone(),
            _ => Vec::new(),
        });
        let about: Vec<Var> = about.collect();
        if first {
            self.table(page, &scene, &about);
        }
        let mut column = scene.columns[scene.columns.len() - 1].clone();
        column.heading = scene.here.clone().unwrap_or(column.heading);
        for part in shown {
            self.state(page, "• ", "", part, Scene { columns: vec![column.clone()], here: scene.here.clone() });
        }
        if shown.len() < parts.len() {
            page.note(&format!("• and {} more, which --json lists.", grouped(parts.len() - shown.len())));
        }
        if !first {
            self.table(page, &scene, &about);
        }
    }

    /// Adds a column, and returns its name.
    fn name(&mut self, scene: &mut Scene, who: &str, history: &Arc<History>) -> String {
        self.named += 1;
        let name = format!("{} {}", self.noun, self.named);
        scene.columns.push(Column { heading: format!("{name} (for {who})"), history: history.clone() });
        name
    }

    fn chain(&mut self, page: &mut Page, reason: &Reason, links: &[Link], then: &Reason, mut scene: Scene) {
        let mut lead = "Right here, ".to_string();
        for (at, link) in links.iter().enumerate() {
            let who = self.agents(&link.agents);
            let name = self.name(&mut scene, &who, &link.history);
            let doubt = match modality(&reason.formula) {
                Some(Modality::Believes) => format!("{who} thinks that it may be {name}"),
                _ if link.agents.len() > 1 => format!("{who} together cannot rule out {name}"),
                _ => format!("{who} cannot rule out {name}"),
            };
            let sentence = format!("{}{doubt}", scene.there());
            scene.here = Some(name);
            if at + 1 == links.len() {
                lead = format!("{sentence}, in which ");
            } else if at + 2 < MOST_LINKS || links.len() <= MOST_LINKS {
                page.say(&format!("{sentence}."));
            } else if at + 2 == MOST_LINKS {
                page.note(&format!("… and so on, for {} in all …", counted(links.len(), "link")));
            }
        }
        self.state(page, "", &lead, then, scene);
    }

    fn unsure(
        &mut self,
        page: &mut Page,
        reason: &Reason,
        agent: Agent,
        what: &str,
        [one, other]: [&(Arc<History>, String); 2],
        mut scene: Scene,
    ) {
        let who = self.spec.agent_name(agent);
        let sentence = if one.0 == reason.history {
            let here = scene.here.clone().unwrap_or(format!("the real {}", self.noun));
            let name = self.name(&mut scene, who, &other.0);
            format!("`{what}` is {} in {here}, but {who} cannot rule out {name}, in which it is {}.", one.1, other.1)
        } else {
            let [first, second] = [one, other].map(|(history, _)| self.name(&mut scene, who, history));
            let there = scene.there();
            format!(
                "{there}{who} cannot rule out {first}, in which `{what}` is {}, or {second}, in which it is {}.",
                one.1, other.1
            )
        };
        page.say(&sentence);
        self.table(page, &scene, &[]);
    }

    fn foiled(&self, page: &mut Page, reason: &Reason, agent: Agent, plays: &[Foil], more: usize) {
        let who = self.spec.agent_name(agent);
        page.say(&format!("Whatever {who} does, some play misses the goal."));
        for play in plays.iter().take(MOST_PLAYS) {
            page.gap();
            let choice = play.choice.as_ref().map_or("One such play".into(), |choice| format!("Against `{choice}`"));
            let start = facts::start(self.spec, &play.history.initial);
            page.say(&format!(
                "{choice}{}:",
                start.map(|start| format!(", starting from {start}")).unwrap_or_default()
            ));
            run::write_steps(page, run::extension(&reason.history, &play.history));
            if let Some(ending) = run::ending(play.end, &play.history, reason.history.steps.len()) {
                page.say(&ending);
            }
        }
        let more = more + plays.len().saturating_sub(MOST_PLAYS);
        if more > 0 {
            page.gap();
            page.say(&format!("{who} has {}, and none does better.", counted(more, "other first choice")));
        }
    }

    fn agents(&self, agents: &[Agent]) -> String {
        listed(&agents.iter().map(|&agent| self.spec.agent_name(agent)).collect::<Vec<_>>(), "and", 6)
    }
}

/// A term's own operator, looking through the names that stand for it.
pub fn operator(mut term: &Term) -> &Kind {
    while let Kind::Named { body: inner, .. } | Kind::Argument(inner) = &*term.kind {
        term = inner;
    }
    &term.kind
}

fn modality(term: &Term) -> Option<Modality> {
    match operator(term) {
        Kind::Modal(modality, ..) => Some(*modality),
        _ => None,
    }
}

fn searched(reason: &Reason) -> &'static str {
    match operator(&reason.formula) {
        Kind::Temporal { path: Path::Every, operator: Temporal::Always, .. } => {
            "no run leads to a state that breaks it"
        }
        Kind::Temporal { path: Path::Every, operator: Temporal::Until, .. } => "every run gets there",
        Kind::Temporal { path: Path::Every, operator: Temporal::Next, .. } => "it holds after every step on offer",
        Kind::Temporal { path: Path::Some, operator: Temporal::Always, .. } => "every run breaks it at some point",
        Kind::Temporal { path: Path::Some, operator: Temporal::Until, .. } => "no run gets there",
        Kind::Temporal { path: Path::Some, operator: Temporal::Next, .. } => "no step on offer leads there",
        _ => "every run was searched",
    }
}

pub fn shown(value: &Shown) -> String {
    match value {
        Shown::Number(number) if number.bits() > 13 => grouped(number),
        _ => plain(value),
    }
}

pub fn plain(value: &Shown) -> String {
    match value {
        Shown::Number(number) => number.to_string(),
        Shown::Words(words) => words.clone(),
    }
}
