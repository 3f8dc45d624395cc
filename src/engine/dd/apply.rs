//! The recursions that combine diagrams [Bryant 1986]. Each splits its operands on their first level, and caches its
//! result, so that it meets a combination of nodes about once.
//!
//! Invariant: only finished results are cached, so an operation may be halted anywhere.

use super::Level;
use super::nodes::{Edge, Halt, Made, Nodes, Operation, Question};

impl Nodes {
    #[inline(always)]
    pub fn and(&mut self, f: Edge, g: Edge) -> Made {
        let (f, g) = (f.min(g), f.max(g));
        if f == Edge::TRUE || f == g {
            Ok(g)
        } else if f == Edge::FALSE || f == !g {
            Ok(Edge::FALSE)
        } else {
            self.and_of_nodes(f, g)
        }
    }

    fn and_of_nodes(&mut self, f: Edge, g: Edge) -> Made {
        let level = self.level(f).min(self.level(g));
        let question = self.worth_caching(level, Question::new(Operation::And, f, g, Edge::TRUE));
        if let Some(known) = question.and_then(|it| self.recall(it)) {
            return Ok(known);
        }
        self.step()?;
        let (f_to, g_to) = (self.branches(f, level), self.branches(g, level));
        let to = (self.and(f_to.0, g_to.0)?, self.and(f_to.1, g_to.1)?);
        // A result is often one of the operands, which then need not be looked up.
        let result = match to {
            _ if to == f_to => f,
            _ if to == g_to => g,
            _ => self.make(level, to.0, to.1)?,
        };
        question.map_or(Ok(result), |it| self.remember(it, result))
    }

    #[inline(always)]
    pub fn or(&mut self, f: Edge, g: Edge) -> Made {
        Ok(!self.and(!f, !g)?)
    }

    pub fn xor(&mut self, f: Edge, g: Edge) -> Made {
        let negated = f.is_negated() != g.is_negated();
        let (f, g) = (f.negated_if(f.is_negated()), g.negated_if(g.is_negated()));
        let (f, g) = (f.min(g), f.max(g));
        let question = Question::new(Operation::Xor, f, g, Edge::TRUE);
        let result = if f == g {
            Edge::FALSE
        } else if f == Edge::TRUE {
            !g
        } else if let Some(known) = self.recall(question) {
            known
        } else {
            self.step()?;
            let level = self.level(f).min(self.level(g));
            let (f, g) = (self.branches(f, level), self.branches(g, level));
            let (high, low) = (self.xor(f.0, g.0)?, self.xor(f.1, g.1)?);
            let result = self.make(level, high, low)?;
            self.remember(question, result)?
        };
        Ok(result.negated_if(negated))
    }

    /// `g` where `f` holds, and `h` elsewhere.
    pub fn choose(&mut self, f: Edge, g: Edge, h: Edge) -> Made {
        if f.is_negated() {
            return self.choose(!f, h, g);
        } else if f == Edge::TRUE || g == h {
            return Ok(g);
        } else if g == Edge::TRUE || g == f {
            return self.or(f, h);
        } else if g == Edge::FALSE || g == !f {
            return self.and(!f, h);
        } else if h == Edge::FALSE || h == f {
            return self.and(f, g);
        } else if h == Edge::TRUE || h == !f {
            return self.or(!f, g);
        } else if g.is_negated() {
            return Ok(!self.choose(f, !g, !h)?);
        }
        let question = Question::new(Operation::Choose, f, g, h);
        if let Some(known) = self.recall(question) {
            return Ok(known);
        }
        self.step()?;
        let level = self.level(f).min(self.level(g)).min(self.level(h));
        let (f, g, h) = (self.branches(f, level), self.branches(g, level), self.branches(h, level));
        let (high, low) = (self.choose(f.0, g.0, h.0)?, self.choose(f.1, g.1, h.1)?);
        let result = self.make(level, high, low)?;
        self.remember(question, result)
    }

    /// A cube without its first literal, and whether that is positive.
    #[inline(always)]
    fn rest_of(&self, cube: Edge) -> (Edge, bool) {
        let (high, low) = self.branches(cube, self.level(cube));
        if low == Edge::FALSE { (high, true) } else { (low, false) }
    }

    /// A cube without the literals above a level.
    #[inline(always)]
    fn below(&self, mut cube: Edge, level: Level) -> Edge {
        while self.level(cube) < level {
            cube = self.rest_of(cube).0;
        }
        cube
    }

    /// `f & g`, with the variables of a cube quantified away.
    #[inline(always)]
    pub fn and_exists(&mut self, f: Edge, g: Edge, cube: Edge) -> Made {
        let (f, g) = (f.min(g), f.max(g));
        if f == Edge::FALSE || g == Edge::FALSE || f == !g {
            Ok(Edge::FALSE)
        } else if g == Edge::TRUE {
            Ok(Edge::TRUE)
        } else {
            self.and_exists_of_nodes(if f == g { Edge::TRUE } else { f }, g, cube)
        }
    }

    fn and_exists_of_nodes(&mut self, f: Edge, g: Edge, cube: Edge) -> Made {
        let level = self.level(f).min(self.level(g));
        let cube = self.below(cube, level);
        if cube == Edge::TRUE {
            return self.and(f, g);
        }
        let question = self.worth_caching(level, Question::new(Operation::AndExists, f, g, cube));
        if let Some(known) = question.and_then(|it| self.recall(it)) {
            return Ok(known);
        }
        self.step()?;
        let (f_to, g_to) = (self.branches(f, level), self.branches(g, level));
        let result = if self.level(cube) == level {
            let rest = self.rest_of(cube).0;
            match self.and_exists(f_to.0, g_to.0, rest)? {
                Edge::TRUE => Edge::TRUE,
                high => {
                    let low = self.and_exists(f_to.1, g_to.1, rest)?;
                    self.or(high, low)?
                }
            }
        } else {
            let (high, low) = (self.and_exists(f_to.0, g_to.0, cube)?, self.and_exists(f_to.1, g_to.1, cube)?);
            self.make(level, high, low)?
        };
        question.map_or(Ok(result), |it| self.remember(it, result))
    }

    /// The function with the variables of a cube fixed as the cube has them.
    pub fn restrict(&mut self, f: Edge, cube: Edge) -> Made {
        if f.is_constant() {
            return Ok(f);
        }
        let level = self.level(f);
        let (cube, (high, low)) = (self.below(cube, level), self.branches(f, level));
        let question = Question::new(Operation::Restrict, f, cube, Edge::TRUE);
        if cube.is_constant() {
            return Ok(f);
        } else if self.level(cube) == level {
            let (rest, value) = self.rest_of(cube);
            return self.restrict(if value { high } else { low }, rest);
        } else if let Some(known) = self.recall(question) {
            return Ok(known);
        }
        self.step()?;
        let (high, low) = (self.restrict(high, cube)?, self.restrict(low, cube)?);
        let result = self.make(level, high, low)?;
        self.remember(question, result)
    }

    /// Whether `f & g` can be satisfied. It stops at the first way, and makes no nodes.
    pub fn meet(&mut self, f: Edge, g: Edge) -> Result<bool, Halt> {
        let (f, g) = (f.min(g), f.max(g));
        if f == Edge::FALSE || g == Edge::FALSE || f == !g {
            return Ok(false);
        } else if f == Edge::TRUE || f == g {
            return Ok(true);
        }
        let question = Question::new(Operation::Meet, f, g, Edge::TRUE);
        if let Some(known) = self.recall(question) {
            return Ok(known == Edge::TRUE);
        }
        self.step()?;
        let level = self.level(f).min(self.level(g));
        let (f, g) = (self.branches(f, level), self.branches(g, level));
        let met = self.meet(f.0, g.0)? || self.meet(f.1, g.1)?;
        self.remember(question, Edge::FALSE.negated_if(met))?;
        Ok(met)
    }

    /// The function with others in place of some levels, which are sorted. The cache knows the pairs by `id`.
    pub fn substitute(&mut self, f: Edge, pairs: &[(Level, Edge)], id: u32) -> Made {
        let level = self.level(f);
        let pairs = &pairs[pairs.partition_point(|pair| pair.0 < level)..];
        let question = Question::numbered(f, id);
        let Some(&(replaced, function)) = pairs.first() else { return Ok(f) };
        if f.is_negated() {
            return Ok(!self.substitute(!f, pairs, id)?);
        } else if let Some(known) = self.recall(question) {
            return Ok(known);
        }
        self.step()?;
        let (high, low) = self.branches(f, level);
        let (high, low) = (self.substitute(high, pairs, id)?, self.substitute(low, pairs, id)?);
        let result = if replaced == level {
            self.choose(function, high, low)?
        } else if level < self.level(high).min(self.level(low)) {
            self.make(level, high, low)?
        } else {
            let variable = self.make(level, Edge::TRUE, Edge::FALSE)?;
            self.choose(variable, high, low)?
        };
        self.remember(question, result)
    }

    /// The set of some sorted rows of values for the same sorted levels, read from one column on.
    pub fn table(&mut self, levels: &[Level], rows: &[Vec<bool>], column: usize) -> Made {
        if rows.is_empty() || column == levels.len() {
            return Ok(Edge::TRUE.negated_if(rows.is_empty()));
        }
        self.step()?;
        let (clear, set) = rows.split_at(rows.partition_point(|row| !row[column]));
        let (high, low) = (self.table(levels, set, column + 1)?, self.table(levels, clear, column + 1)?);
        self.make(levels[column], high, low)
    }

    /// One digit of whichever value the levels number, among those that are `stride` apart.
    pub fn lookup(&mut self, levels: &[Level], values: &[i64], place: u32, stride: usize) -> Made {
        if values.len() <= stride {
            return Ok(Edge::TRUE.negated_if(values[0] >> place & 1 == 0));
        }
        self.step()?;
        let high = self.lookup(&levels[1..], &values[stride..], place, 2 * stride)?;
        let low = self.lookup(&levels[1..], values, place, 2 * stride)?;
        self.make(levels[0], high, low)
    }
}
