//! The first rounds: entering each declared name in its file's scope, and numbering the values of the sorts.

use super::constant::Constant;
use super::report::stem_and_number;
use super::scope::Symbol;
use super::{Failed, Lower, Lowerer};
use crate::logic::system::{ArrayId, SortId, Type};
use crate::source::{Diagnostic, Span};
use crate::spec::Sort;
use crate::syntax::tree::{Expr, Form, Kind, Name, Statement};
use crate::util::grouped;

const MOST_PARAMETERS: usize = 256;

impl Lowerer<'_> {
    /// Enters every name that can be known without working out a constant.
    pub(super) fn declare(&mut self, all: &[&Statement]) -> Lower<()> {
        for name in ["holder", "card", "category"] {
            self.new_sort(name);
        }
        if all.iter().any(|statement| matches!(statement.kind, Kind::Cards(..))) {
            self.spec.names.holder_of = Some(self.new_array("holder"));
        }
        // The world comes before the variables, whose initial values read it.
        let models: Vec<_> = all.iter().copied().filter(|it| matches!(it.kind, Kind::Model(_))).collect();
        let worlds = self.declare_worlds(&models);
        self.each_statement(all, Self::declare_one).and(worlds)
    }

    pub(super) fn new_sort(&mut self, name: &str) -> SortId {
        self.spec.names.sorts.push(Sort { name: name.to_owned(), values: Vec::new() });
        SortId::new(self.spec.names.sorts.len() - 1)
    }

    pub(super) fn new_array(&mut self, name: &str) -> ArrayId {
        self.spec.names.arrays.push(name.to_owned());
        ArrayId::new(self.spec.names.arrays.len() - 1)
    }

    fn declare_one(&mut self, statement: &Statement) -> Lower<()> {
        match &statement.kind {
            Kind::Const(name, default) => {
                self.scopes.constants.push(Constant::new(name, default));
                self.define(name, Symbol::Constant(self.scopes.constants.len() - 1))
            }
            Kind::Enum(name, _) => {
                let sort = self.new_sort(&name.text);
                self.define(name, Symbol::Sort(sort))
            }
            Kind::Cards(name, _) => {
                self.spec.system.categories.push([].into());
                self.new_value(SortId::CATEGORY, name)
            }
            Kind::Var { variables, .. } => variables.iter().try_for_each(|variable| {
                let array = self.new_array(&variable.name.text);
                self.define(&variable.name, Symbol::Array(array))
            }),
            Kind::Def(def) => {
                self.parameters(def.parameters.iter())?;
                self.define(&def.name, Symbol::Def(def.clone()))
            }
            Kind::Routine(routine) => {
                self.parameters(routine.parameters.iter())?;
                let routines = &mut self.scopes.files[statement.span.file.index()].routines;
                let other = routines.insert(routine.name.text.clone(), routine.clone());
                other.map_or(Ok(()), |other| Err(self.twice(&routine.name, other.name.span)))
            }
            Kind::Use { .. } | Kind::Agents(_) | Kind::Deal(_) | Kind::Init(_) | Kind::Sees(..) => Ok(()),
            Kind::Check(..) | Kind::Story(..) | Kind::If(..) | Kind::For(..) => Ok(()),
            Kind::Action(..) | Kind::Protocol(_) | Kind::Model(_) | Kind::Events(..) => Ok(()),
            other => {
                self.misplaced(statement, "at the top level");
                // If it might have been a declaration, its names would be missed everywhere.
                match other {
                    Kind::Unread { keyword: Some("check" | "refute" | "possible" | "story" | "init"), .. } => Ok(()),
                    Kind::Unread { .. } => Err(Failed),
                    _ => Ok(()),
                }
            }
        }
    }

    /// Checks names that are bound together.
    pub(super) fn parameters<'n>(&mut self, names: impl Iterator<Item = &'n Name> + Clone) -> Lower<()> {
        if let Some(extra) = names.clone().nth(MOST_PARAMETERS) {
            let message = format!("there are more than {MOST_PARAMETERS} parameters, which is a fixed limit");
            return Err(self.refuse(extra.span, message, "pass a set or an array in place of its members"));
        }
        self.all_different(names)
    }

    /// Adds a value to a sort. One whose name is a number is a card, and is not entered in any scope.
    pub(super) fn new_value(&mut self, sort: SortId, name: &Name) -> Lower<()> {
        let value = self.values_of(sort).len();
        if value as u64 >= self.scopes.limits.values {
            return Err(self.too_many(name.span));
        }
        match name.text.parse::<i64>().ok() {
            None => self.define(name, Symbol::Value(sort, value as i64))?,
            Some(_) if sort != SortId::CARD => {
                let hint = "only cards can be numbers: write a name such as `P1`, or use a range as the sort";
                return Err(self.refuse(name.span, "expected a name, found a number", hint));
            }
            number if self.scopes.numbers.contains(&number) => {
                let message = format!("there are two cards `{}`", name.text);
                return Err(self.refuse(name.span, message, "give them names that differ, such as `red1..red9`"));
            }
            _ => {}
        }
        if sort == SortId::CARD {
            self.scopes.numbers.push(name.text.parse().ok());
        }
        self.spec.names.sorts[sort.index()].values.push(name.text.clone());
        Ok(())
    }

    fn too_many(&mut self, span: Span) -> Failed {
        let message = format!("a sort cannot have more than {} named values", grouped(self.scopes.limits.values));
        self.refuse(span, message, "use fewer, or a range of numbers as the sort, or raise --max-values")
    }

    /// Numbers the values of every sort. Lists come first, as the constants that size a range may use them.
    pub(super) fn named_values(&mut self, all: &[&Statement]) -> Lower<()> {
        let enums = |this: &mut Self, computed: bool| {
            this.each_statement(all, |this, statement| match &statement.kind {
                Kind::Enum(name, members) if members.iter().any(|it| it.name().is_none()) == computed => {
                    let Some(Symbol::Sort(sort)) = this.symbol(&name.text) else { unreachable!("it was declared") };
                    this.new_values(sort, members)
                }
                _ => Ok(()),
            })
        };
        enums(self, false)?;
        self.each_statement(all, |this, statement| match &statement.kind {
            Kind::Agents(members) => this.new_values(SortId::HOLDER, members),
            _ => Ok(()),
        })?;
        self.spec.system.agents = self.values_of(SortId::HOLDER).len();
        let mut category = 0;
        self.each_statement(all, |this, statement| {
            let Kind::Cards(_, members) = &statement.kind else { return Ok(()) };
            let first = this.scopes.numbers.len() as i64;
            let outcome = this.new_values(SortId::CARD, members);
            this.spec.system.categories[category] = (first..this.scopes.numbers.len() as i64).collect();
            category += 1;
            outcome
        })?;
        enums(self, true)?;
        self.each_statement(all, Self::declare_holders)
    }

    fn new_values(&mut self, sort: SortId, members: &[Expr]) -> Lower<()> {
        for member in members {
            let (stem, low, high) = match &*member.form {
                Form::Name(name) => {
                    self.new_value(sort, name)?;
                    continue;
                }
                Form::Range(low, high) => self.name_range(low, high)?,
                _ => self.name_range(member, member)?,
            };
            if high < low {
                let message = format!("this range is empty: it runs from {low} to {high}");
                return Err(self.refuse(member.span, message, "put the lower end first"));
            }
            if high.abs_diff(low) >= self.scopes.limits.values {
                return Err(self.too_many(member.span));
            }
            for number in low..=high {
                self.new_value(sort, &Name { text: format!("{stem}{number}"), span: member.span })?;
            }
        }
        Ok(())
    }

    /// What the names in `s1..s4`, `c1..c(n)` or `0..6` start with, and their first and last numbers.
    fn name_range(&mut self, low: &Expr, high: &Expr) -> Lower<(String, i64, i64)> {
        let (first, last) = (self.range_end(low)?, self.range_end(high)?);
        if first.0 == last.0 && (first.0.is_empty() || first.1 >= 0) {
            return Ok((first.0, first.1, last.1));
        }
        let error = Diagnostic::error(low.span.to(high.span), "the two ends of this range do not match");
        Err(self.report(error.hint("they differ only in their numbers: `s1..s4`, or `s1..s(n)` with a constant")))
    }

    fn range_end(&mut self, end: &Expr) -> Lower<(String, i64)> {
        let (stem, number) = match &*end.form {
            Form::Name(name) if !matches!(self.symbol(&name.text), Some(Symbol::Constant(_) | Symbol::Def(_))) => {
                let (stem, digits) = stem_and_number(&name.text);
                let number = digits.parse().ok().filter(|number: &i64| number.to_string() == digits);
                let hint = "the ends are numbered, with no leading 0: `s1..s4`, or `s1..s(n)` with a constant";
                let message = format!("`{}` cannot end a range", name.text);
                return number
                    .map(|number| (stem.to_owned(), number))
                    .ok_or_else(|| self.refuse(end.span, message, hint));
            }
            Form::Call(name, arguments)
                if arguments.len() == 1
                    && name.text != "abs"
                    && !matches!(self.symbol(&name.text), Some(Symbol::Def(_))) =>
            {
                (name.text.clone(), &arguments[0])
            }
            _ => (String::new(), end),
        };
        Ok((stem, self.number(number)?))
    }

    /// A number that has to be constant.
    pub(super) fn number(&mut self, expr: &Expr) -> Lower<i64> {
        let term = self.typed(expr, Type::Int)?;
        self.value(&term)
    }
}
