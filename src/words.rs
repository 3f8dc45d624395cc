//! Puts values, facts, steps and terms back into the words of the spec.

use std::fmt::Write;

use crate::logic::event::Instance;
use crate::logic::system::{Agent, SortId, Type, Var};
use crate::logic::term::{Env, Kind, NONE, Slot, Term, Value};
use crate::source::Span;
use crate::spec::{Spec, Word};
use crate::util::deep;

impl Spec {
    pub fn agent_name(&self, agent: Agent) -> &str {
        &self.names.sorts[SortId::HOLDER.index()].values[agent.index()]
    }

    pub fn value_name(&self, ty: Type, value: i64) -> String {
        match ty {
            Type::Bool => (value != 0).to_string(),
            Type::Int => value.to_string(),
            Type::Named(SortId::HOLDER) if value == NONE => "nobody".into(),
            Type::Named(_) if value == NONE => "nothing".into(),
            Type::Named(sort) | Type::Set(sort) => self.names.sorts[sort.index()].values[value as usize].clone(),
        }
    }

    /// A value, or a set with commas.
    pub fn value_text(&self, ty: Type, value: &Value) -> String {
        match value {
            Value::One(value) => self.value_name(ty, *value),
            Value::Many(values) => values.iter().map(|&value| self.value_name(ty, value)).collect::<Vec<_>>().join(","),
        }
    }

    /// `x`, `muddy[Ann]` or `holder(s1)`.
    pub fn variable_name(&self, var: Var) -> String {
        let id = self.system.array_of(var);
        let array = self.system.array(id);
        let indices = array.indices.iter().zip(array.indices_of(var));
        let indices = indices.map(|((ty, _), index)| self.value_name(*ty, index)).collect::<Vec<_>>().join(", ");
        let name = &self.names.arrays[id.index()];
        if self.names.holder_of == Some(array.remembers.unwrap_or(id)) {
            format!("holder({indices})")
        } else if array.indices.is_empty() {
            name.clone()
        } else {
            format!("{name}[{indices}]")
        }
    }

    /// Formulas that say what values these variables have: `P1 has s1,w3`, `~lit`, `x == 3`.
    pub fn facts_text(&self, facts: &[i64], vars: impl IntoIterator<Item = Var>) -> Vec<String> {
        let mut hands = std::collections::BTreeMap::<_, Vec<String>>::new();
        let mut others = Vec::new();
        let dated = |past: bool, text: String| if past { format!("initially ({text})") } else { text };
        for var in vars {
            let id = self.system.array_of(var);
            let (array, value) = (self.system.array(id), facts[var.index()]);
            let past = array.remembers.is_some();
            if self.names.holder_of == Some(array.remembers.unwrap_or(id)) {
                let card = self.value_name(Type::Named(SortId::CARD), array.indices_of(var)[0]);
                hands.entry((past, value)).or_default().push(card);
            } else {
                let name = self.variable_name(var);
                let text = match (array.ty, value) {
                    (Type::Bool, 0) => format!("~{name}"),
                    (Type::Bool, _) => name,
                    (ty, _) => format!("{name} == {}", self.value_name(ty, value)),
                };
                others.push(dated(past, text));
            }
        }
        let hand = |((past, holder), cards): ((bool, i64), Vec<String>)| {
            dated(past, format!("{} has {}", self.value_name(Type::Named(SortId::HOLDER), holder), cards.join(",")))
        };
        hands.into_iter().map(hand).chain(others).collect()
    }

    /// A step as a story writes it.
    pub fn step_text(&self, instance: &Instance) -> String {
        self.step_text_hiding(instance, |_| false)
    }

    /// A step with `?` for the arguments whose numbers are `hidden`.
    pub fn step_text_hiding(&self, instance: &Instance, hidden: impl Fn(usize) -> bool) -> String {
        let parameters = &self.system.action(instance.action).parameters;
        let mut next = 0..;
        let words = self.names.actions[instance.action.index()].iter().map(|word| match word {
            Word::Literal(word) => word.clone(),
            Word::Parameter(_) => match next.next().unwrap_or_default() {
                at if hidden(at) => "?".into(),
                at => as_operand(self.value_text(parameters[at].ty, &instance.arguments[at])),
            },
        });
        words.collect::<Vec<_>>().join(" ")
    }

    /// A term as it was written, on one line, with bound names and arguments filled in.
    pub fn term_text(&self, term: &Term, env: &Env) -> String {
        match &*term.kind {
            Kind::Argument(inner) => deep(|| self.term_text(inner, env)),
            Kind::Const(value) if term.span.is_empty() => self.value_name(term.ty, *value),
            _ => self.quote(term.span, env, |visit| visit(term)),
        }
    }

    /// The text of a span, in which `terms` visits the outermost terms.
    pub fn quote<'a>(&self, span: Span, env: &Env, terms: impl FnOnce(&mut dyn FnMut(&'a Term))) -> String {
        let mut holes = Vec::new();
        terms(&mut |term| self.find_holes(term, span, env, &mut Vec::new(), &mut holes));
        holes.sort();
        let (mut text, mut at) = (String::new(), span.start);
        for (hole, filling) in holes {
            if hole.start >= at {
                let _ = write!(text, "{}{filling}", self.sources.text(Span { start: at, end: hole.start, ..span }));
                at = hole.end;
            }
        }
        text += self.sources.text(Span { start: at, ..span });
        let code = text.lines().map(|line| line.split('#').next().unwrap_or_default());
        code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    fn find_holes(&self, term: &Term, within: Span, env: &Env, inner: &mut Vec<Slot>, holes: &mut Vec<(Span, String)>) {
        let here = within.contains(term.span) && !term.span.is_empty();
        deep(|| match &*term.kind {
            Kind::Local(slot) if here && !inner.contains(slot) => {
                if let Some(value) = env.get(*slot) {
                    holes.push((term.span, as_operand(self.value_text(term.ty, value))));
                }
            }
            Kind::Argument(argument) if here => holes.push((term.span, as_operand(self.term_text(argument, env)))),
            Kind::Named { arguments, .. } => {
                arguments.iter().for_each(|argument| self.find_holes(argument, within, env, inner, holes));
            }
            Kind::Quantified(_, binder, _) => {
                inner.push(binder.slot);
                term.children(&mut |child| self.find_holes(child, within, env, inner, holes));
                inner.pop();
            }
            _ => term.children(&mut |child| self.find_holes(child, within, env, inner, holes)),
        })
    }
}

/// Brackets a text unless it would hold together beside any operator.
pub fn as_operand(text: String) -> String {
    let mut depth = 0;
    let tight = text.chars().all(|c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth > 0 || c.is_alphanumeric() || matches!(c, '_' | ',' | ')' | ']')
    });
    if tight { text } else { format!("({text})") }
}
