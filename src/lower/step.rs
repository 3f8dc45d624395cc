//! Steps: finding the action whose heading has these words, and checking the arguments against it.

use super::coerce::{CARD, CARDS};
use super::report::{counted, listed};
use super::{Failed, Lower, Lowerer};
use crate::logic::system::{ActionId, Parameter, Range, SortId, Type};
use crate::logic::term::{Argument, Call, Kind, Set, Subsets, Term};
use crate::source::{Diagnostic, Span};
use crate::spec::Word;
use crate::syntax::tree::{self, Part, Statement};
use crate::syntax::{KEYWORDS, nearest};

/// Whether arguments may be left out at the end of a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Omission {
    Allowed,
    Refused,
}

fn literal(word: &Word) -> Option<&str> {
    match word {
        Word::Literal(text) => Some(text),
        Word::Parameter(_) => None,
    }
}

/// Whether the parts are the heading, or a start of it that leaves out an argument.
fn starts(heading: &[Word], parts: &[Part]) -> bool {
    let Some((said, left)) = heading.split_at_checked(parts.len()) else { return false };
    let agrees =
        |(word, part): (&Word, &Part)| literal(word).is_none_or(|text| part.word().is_some_and(|it| it.text == text));
    said.iter().zip(parts).all(agrees)
        && said.iter().any(|word| literal(word).is_some())
        && (left.is_empty() || left.iter().any(|word| literal(word).is_none()))
}

impl Lowerer<'_> {
    /// The statement as a step, if it is one.
    pub(super) fn as_step(&mut self, statement: &Statement, omission: Omission) -> Option<Lower<Call>> {
        let call = statement.call.as_ref()?;
        if !matches!(statement.kind, tree::Kind::Unread { keyword: None, .. }) {
            // `check passes` is a step only if `check` is an agent or the start of a heading.
            let action = *self.matches(call).first()?;
            let subject = call.parts[0].word().is_none_or(|word| self.is_declared(&word.text));
            literal(&self.spec.names.actions[action.index()][0]).is_some().then_some(()).or(subject.then_some(()))?;
        }
        Some(self.call(call, omission))
    }

    /// The actions that fit a step best.
    pub(super) fn matches(&self, call: &tree::Call) -> Vec<ActionId> {
        let headings = self.spec.names.actions.iter().zip(&self.spec.system.actions).enumerate();
        let ranked =
            headings.filter(|(_, (heading, _))| starts(heading, &call.parts)).map(|(id, (heading, action))| {
                let file = self.search_order().position(|file| file == action.span.file);
                let blanks = heading[..call.parts.len()].iter().filter(|word| literal(word).is_none()).count();
                ((heading.len() > call.parts.len(), file, blanks), ActionId::new(id))
            });
        let ranked: Vec<_> = ranked.collect();
        let best = ranked.iter().map(|it| it.0).min();
        ranked.into_iter().filter(|it| Some(it.0) == best).map(|it| it.1).collect()
    }

    pub(super) fn show_heading(&self, action: ActionId) -> String {
        let words = self.spec.names.actions[action.index()].iter().map(|word| match word {
            Word::Literal(text) => text.clone(),
            Word::Parameter(name) => format!("<{name}>"),
        });
        words.collect::<Vec<_>>().join(" ")
    }

    pub(super) fn call(&mut self, call: &tree::Call, omission: Omission) -> Lower<Call> {
        let action = match self.matches(call)[..] {
            [] => return Err(self.unmatched(call)),
            [action] => action,
            ref several => {
                let headings = listed(several.iter().map(|&action| format!("`{}`", self.show_heading(action))));
                return Err(self.refuse(
                    call.span,
                    "this step fits more than one action",
                    format!("it fits {headings}"),
                ));
            }
        };
        let heading = self.spec.names.actions[action.index()].clone();
        if heading.len() > call.parts.len() && omission == Omission::Refused {
            let hint = format!("write all of `{}`, with `?` for any value", self.show_heading(action));
            return Err(self.refuse(call.span, "arguments can be left out only in a story's own steps", hint));
        }
        let blanks = heading.iter().enumerate().filter_map(|(at, word)| match word {
            Word::Parameter(name) => Some((name, call.parts.get(at))),
            Word::Literal(_) => None,
        });
        let parameters = self.spec.system.action(action).parameters.clone();
        let verb = heading.iter().find_map(literal).unwrap_or_default();
        let arguments = self.with_place(self.place.in_model("in an argument of a step"), |this| {
            this.each(blanks.zip(&parameters), |this, ((name, part), parameter)| match part {
                None => Ok(Argument::Omitted),
                Some(part) if part.pieces.is_empty() => Ok(Argument::Any),
                Some(part) => this.given(part, parameter, name, verb).map(Argument::Given),
            })
        })?;
        Ok(Call { action, arguments, span: call.span })
    }

    fn given(&mut self, part: &Part, parameter: &Parameter, name: &str, verb: &str) -> Lower<Term> {
        let domain = match &parameter.range {
            Range::Values(domain) => domain,
            Range::Sets(subsets) => return self.given_cards(part, subsets, verb),
        };
        let [piece] = &part.pieces[..] else {
            let message = format!("`{verb}` takes one value as `{name}`, not a list");
            return Err(self.refuse(
                part.span,
                message,
                format!("the choices are {}", self.show_domain(parameter.ty, domain)),
            ));
        };
        if let Type::Named(sort) = parameter.ty
            && self.scopes.events.contains(&sort)
        {
            let event = self.values_of(sort).iter().position(|event| piece.name().is_some_and(|it| it.text == *event));
            return event.map(|event| Term::new(Kind::Const(event as i64), parameter.ty, part.span)).ok_or_else(|| {
                let message = format!("`{verb}` has no event `{}`", self.quote(part.span));
                self.refuse(part.span, message, format!("its events are {}", listed(self.values_of(sort))))
            });
        }
        let term = self.typed(piece, parameter.ty)?;
        self.within_domain(&term, domain, &format!("the `{name}` of `{verb}`")).map(|()| term)
    }

    fn given_cards(&mut self, part: &Part, subsets: &Subsets, verb: &str) -> Lower<Term> {
        let set = match self.set_of(&part.pieces, CARD)? {
            Set::Members(term) => return Ok(term),
            set => set,
        };
        self.rigid_set(&set, "a set of cards in a step")?;
        if let Some(cards) = self.known_members(&set) {
            if matches!(&set, Set::List(named) if named.len() > cards.len()) {
                return Err(self.refuse(part.span, "a card is named twice here", "name each card once"));
            }
            self.fits_pools(&cards, subsets, verb, part.span)?;
        }
        Ok(Term::new(Kind::Set(set), CARDS, part.span))
    }

    fn fits_pools(&mut self, cards: &[i64], subsets: &Subsets, verb: &str, span: Span) -> Lower<()> {
        let categories = self.values_of(SortId::CATEGORY);
        let pool_name = |pool: &[i64]| match self.spec.system.categories.iter().position(|cards| **cards == *pool) {
            Some(category) if categories.len() > 1 => format!("`{}` card", categories[category]),
            _ => "card".to_owned(),
        };
        let stray = cards.iter().find(|card| !subsets.pools.iter().any(|pool| pool.0.binary_search(card).is_ok()));
        let wrong = subsets.pools.iter().find_map(|(pool, least, most)| {
            let taken = cards.iter().filter(|card| pool.binary_search(card).is_ok()).count();
            (!(*least..=*most).contains(&taken)).then_some((pool, taken))
        });
        let found = match (stray, wrong) {
            (Some(&card), _) => format!("`{}` is not one", self.show(CARD, card)),
            (_, Some((pool, taken))) => format!("this has {}", counted(taken, &pool_name(pool))),
            _ => return Ok(()),
        };
        let wanted = match &subsets.pools[..] {
            [(pool, least, most)] if least == most => counted(*least, &pool_name(pool)),
            [_] => "at least one card".to_owned(),
            _ => "one card of each category".to_owned(),
        };
        let example = subsets.pools.iter().flat_map(|(pool, least, _)| {
            let (named, others): (Vec<i64>, Vec<i64>) = pool.iter().partition(|card| cards.contains(card));
            named.into_iter().chain(others).take(*least)
        });
        let example = example.map(|card| self.show(CARD, card)).collect::<Vec<_>>().join(",");
        Err(self.refuse(span, format!("`{verb}` needs {wanted}, but {found}"), format!("write, say, `{example}`")))
    }

    /// The action whose words are most like those of a step that fits none.
    fn nearest_action(&self, call: &tree::Call) -> Option<ActionId> {
        let said: Vec<&str> = call.parts.iter().filter_map(Part::word).map(|word| word.text.as_str()).collect();
        let likeness = |heading: &Vec<Word>| -> usize {
            let score =
                |word| if said.contains(&word) { 2 } else { nearest(word, said.iter().copied()).map_or(0, |_| 1) };
            // The verb counts for more than `of` and `to`.
            heading
                .iter()
                .filter_map(literal)
                .enumerate()
                .map(|(at, word)| score(word) * if at == 0 { 5 } else { 1 })
                .sum()
        };
        let scores = self.spec.names.actions.iter().map(likeness).enumerate().rev();
        scores.max_by_key(|it| it.1).filter(|it| it.1 >= 5).map(|it| ActionId::new(it.0))
    }

    fn misspelt_keyword(&mut self, call: &tree::Call) -> Option<Failed> {
        let word = call.parts[0].word().filter(|word| !self.is_declared(&word.text))?;
        let keyword = nearest(&word.text, KEYWORDS)?;
        Some(self.refuse(
            word.span,
            format!("no statement starts with `{}`", word.text),
            format!("did you mean `{keyword}`?"),
        ))
    }

    fn unmatched(&mut self, call: &tree::Call) -> Failed {
        let error = Diagnostic::error(call.span, "no action has these words");
        if let Some(action) = self.nearest_action(call) {
            let error = error.hint(format!("the nearest is `{}`", self.show_heading(action)));
            return self.report(error.related(self.spec.system.action(action).span, "declared here"));
        }
        if let Some(failed) = self.misspelt_keyword(call) {
            return failed;
        }
        let headings =
            (0..self.spec.names.actions.len()).map(|id| format!("`{}`", self.show_heading(ActionId::new(id))));
        let hint = match call.parts[0].word() {
            Some(word) if word.text == "announce" => "in a box, an announcement is written `[! φ]`".to_owned(),
            _ if self.spec.names.actions.is_empty() => "declare one with `action`, or `use` a library".to_owned(),
            _ => format!("the actions are {}", listed(headings)),
        };
        self.report(error.hint(hint))
    }

    /// The error for a row of words where no step can stand.
    pub(super) fn stray_step(&mut self, call: &tree::Call, place: &str) -> Failed {
        self.misspelt_keyword(call).unwrap_or_else(|| {
            let hint = "if it is a step, it belongs in `story { … }` or `protocol { … }`; a claim starts with `check`";
            self.refuse(call.span, format!("this is not a statement that can stand {place}"), hint)
        })
    }
}
