//! What is news: warnings for knowing or learning a constant, and what `learns` shows of a hidden card.

use super::coerce::{CARD, HOLDER, as_written};
use super::evaluate::varying;
use super::{Lowerer, codes, peeled, unwritten};
use crate::logic::system::{ActionId, Rule, Type};
use crate::logic::term::{Binder, Kind, Observable, Quantifier, Set, Slot, Term};
use crate::source::Diagnostic;

/// Whether some terms depend on the world, or on one of these names.
fn is_news<'t>(secrets: &[Slot], terms: impl FnOnce(&mut dyn FnMut(&'t Term))) -> bool {
    let mut found = false;
    terms(&mut |term| {
        found |= varying(term).is_some();
        term.free_names(&mut |slot, _| found |= secrets.contains(&slot));
    });
    found
}

/// The condition under which some rules let an agent see an argument.
fn sees(rules: &[Rule], argument: usize, agent: &Term) -> Term {
    let formula = |kind| unwritten(kind, Type::Bool);
    let way = |rule: &Rule| match rule {
        Rule::SeenBy(seen, agents) if *seen == argument => Some(Kind::In(agent.clone(), agents.clone())),
        _ if !shows(rule, argument) => None,
        Rule::If(condition, then, otherwise) => {
            Some(Kind::If(condition.clone(), sees(then, argument, agent), sees(otherwise, argument, agent)))
        }
        Rule::For(binder, body) => {
            Some(Kind::Quantified(Quantifier::Exists, binder.clone(), sees(body, argument, agent)))
        }
        _ => None,
    };
    formula(Kind::Or(rules.iter().filter_map(way).map(formula).collect()))
}

fn shows(rule: &Rule, argument: usize) -> bool {
    let mut found = false;
    rule.walk(&mut |rule| found |= matches!(rule, Rule::SeenBy(seen, _) if *seen == argument));
    found
}

/// The card, if a value is the claim that a bare name of one stands for.
fn bare_card(value: &Observable) -> Option<&Term> {
    let Observable::Term(claim) = value else { return None };
    let Kind::Holds { value: case, indices: Set::List(cards), .. } = &*claim.kind else { return None };
    cards.first().filter(|card| case.span.is_empty() && card.span == claim.span && card.ty == CARD)
}

impl Lowerer<'_> {
    /// Warns of each constant among the values of a `Kv` or an `options`.
    pub(super) fn worth_knowing(&mut self, values: Vec<Observable>) -> Vec<Observable> {
        self.warn_of_constants(&values, &[], "everybody knows its value");
        values
    }

    fn warn_of_constants(&mut self, values: &[Observable], secrets: &[Slot], consequence: &str) {
        for value in values {
            let Observable::Term(term) = value else { continue };
            let span = if as_written(term).span.is_empty() { term.span } else { as_written(term).span };
            if !is_news(secrets, |visit| visit(term)) && !span.is_empty() {
                let text = self.quote(span);
                let hint = match term.ty {
                    HOLDER if self.spec.names.holder_of.is_some() => {
                        format!("only a name stands for a hand; bind one, as in `forall h in {{{text}}}: Kv1 h`")
                    }
                    _ => "name a variable, or an expression that reads one".to_owned(),
                };
                self.report(Diagnostic::warning(span, format!("`{text}` is a constant, so {consequence}")).hint(hint));
            }
        }
    }

    /// An action's rules, once it is known which of its arguments are hidden.
    pub(super) fn with_news(&mut self, action: ActionId, rules: Vec<Rule>) -> Vec<Rule> {
        let parameters = self.spec.system.action(action).parameters.iter().enumerate();
        let hidden = Vec::from_iter(parameters.filter(|it| it.1.hidden).map(|it| Slot::new(it.0)));
        self.vet_learning(&rules, &hidden);
        let mut last = self.slots;
        rules.iter().for_each(|rule| {
            rule.walk(&mut |rule| {
                if let Rule::For(binder, _) = rule {
                    last = last.max(binder.slot.index() + 1);
                }
            });
            rule.terms(&mut |term| {
                term.walk(&mut |part| {
                    if let Kind::Quantified(_, binder, _) = &*part.kind {
                        last = last.max(binder.slot.index() + 1);
                    }
                })
            });
        });
        let learner =
            Binder { slot: Slot::new(last), domain: Set::Fixed(codes(self.spec.system.agents)), filter: None };
        Revealer { all: &rules, hidden: hidden.iter().map(|&slot| (slot, slot.index())).collect(), learner }
            .rules(&rules)
    }

    /// Learning a constant is news only if it is news that the statement applies, or to whom.
    fn vet_learning(&mut self, rules: &[Rule], secrets: &[Slot]) {
        for rule in rules {
            match rule {
                Rule::Observe(agents, values) if !is_news(secrets, |visit| agents.terms(visit)) => {
                    self.warn_of_constants(values, secrets, "learning it tells nothing")
                }
                Rule::If(condition, then, otherwise) if !is_news(secrets, |visit| visit(condition)) => {
                    [then, otherwise].into_iter().for_each(|rules| self.vet_learning(rules, secrets))
                }
                Rule::For(binder, body) if !is_news(secrets, |visit| binder.terms(visit)) => {
                    self.vet_learning(body, secrets)
                }
                _ => {}
            }
        }
    }
}

/// Rewrites `learns c` for a hidden card, or a member of a hidden set, to show the card itself. Only if all the learners
/// see it anyway does the name mean what it does everywhere, whether the card is in the case file.
struct Revealer<'r> {
    all: &'r [Rule],
    /// The names that stand for hidden cards, each with its argument.
    hidden: Vec<(Slot, usize)>,
    /// An unused name, bound to each agent.
    learner: Binder,
}

impl Revealer<'_> {
    fn argument(&self, name: &Term) -> Option<usize> {
        let Kind::Local(slot) = *peeled(name).kind else { return None };
        self.hidden.iter().find(|it| it.0 == slot).map(|it| it.1)
    }

    fn rules(&mut self, rules: &[Rule]) -> Vec<Rule> {
        rules.iter().flat_map(|rule| crate::util::deep(|| self.rule(rule))).collect()
    }

    fn rule(&mut self, rule: &Rule) -> Vec<Rule> {
        match rule {
            Rule::If(condition, then, otherwise) => {
                vec![Rule::If(condition.clone(), self.rules(then), self.rules(otherwise))]
            }
            Rule::For(binder, body) => {
                let (outer, mut source) = (self.hidden.len(), None);
                binder.domain.terms(&mut |term| source = source.or(self.argument(term)));
                self.hidden.extend(source.map(|argument| (binder.slot, argument)));
                let body = self.rules(body);
                self.hidden.truncate(outer);
                vec![Rule::For(binder.clone(), body)]
            }
            Rule::Observe(agents, values)
                if values.iter().filter_map(bare_card).any(|it| self.argument(it).is_some()) =>
            {
                values.iter().map(|value| self.learning(agents, value)).collect()
            }
            other => vec![other.clone()],
        }
    }

    fn learning(&self, agents: &Set, value: &Observable) -> Rule {
        let learns = |value| Rule::Observe(agents.clone(), vec![value]);
        let Some((card, argument)) = bare_card(value).and_then(|card| Some((card, self.argument(card)?))) else {
            return learns(value.clone());
        };
        let (formula, learner) =
            (|kind| unwritten(kind, Type::Bool), unwritten(Kind::Local(self.learner.slot), HOLDER));
        let sees_it = sees(self.all, argument, &learner);
        let each = Kind::Implies(formula(Kind::In(learner, agents.clone())), sees_it);
        let all_see = formula(Kind::Quantified(Quantifier::ForAll, self.learner.clone(), formula(each)));
        let shown = learns(Observable::Term(card.clone()));
        if varying(&all_see).is_some() { shown } else { Rule::If(all_see, vec![learns(value.clone())], vec![shown]) }
    }
}
