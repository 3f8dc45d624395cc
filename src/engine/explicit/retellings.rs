//! Long stories as they were last told again with other relations.
//!
//! A question is often asked of a copy of a model, which is then dropped with the relations that it gained. The same
//! question a step later goes on from the telling that is kept here, and not from the start.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ExplicitModel;
use crate::logic::Group;

/// How many tellings are kept.
const MOST_KEPT: usize = 8;
/// One is kept if its story has at least this many entries, and they take no more than this many bytes each.
const FEWEST_ENTRIES: usize = 32;
const MOST_BYTES: usize = 1 << 14;

/// Each with the groups that were asked for, the latest last.
#[derive(Default)]
pub(super) struct Retellings(Mutex<Vec<(Vec<Group>, ExplicitModel)>>);

impl Retellings {
    fn kept(&self) -> MutexGuard<'_, Vec<(Vec<Group>, ExplicitModel)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes out the telling for some groups, and returns it if it fits.
    pub fn take(&self, groups: &[Group], fits: impl FnOnce(&ExplicitModel) -> bool) -> Option<ExplicitModel> {
        let mut kept = self.kept();
        let at = kept.iter().position(|telling| telling.0 == groups)?;
        Some(kept.remove(at).1).filter(fits)
    }

    /// Keeps a telling, if it is long and its models are small.
    pub fn offer(&self, groups: &[Group], model: &ExplicitModel, entries: usize, bytes: usize) {
        if entries >= FEWEST_ENTRIES && bytes / entries <= MOST_BYTES {
            let mut kept = self.kept();
            if kept.len() == MOST_KEPT {
                kept.remove(0);
            }
            kept.push((groups.to_vec(), model.clone()));
        }
    }
}
