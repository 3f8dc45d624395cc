//! Interning: each distinct value is stored once and known by its number, so comparing two numbers compares the values.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Numbers distinct values in order of arrival. Values are compared in full, never by hash alone.
#[derive(Clone, Debug)]
pub struct Interner<T> {
    values: Vec<T>,
    /// Each value's number and hash. Keeping the hash lets the table grow without reading the values.
    table: HashTable<(u32, u32)>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { values: Vec::new(), table: HashTable::new() }
    }
}

impl<T: Hash + Eq> Interner<T> {
    /// The hash that [`Interner::intern_hashed`] expects, for callers that compute it on another thread.
    pub fn hash(value: &T) -> u32 {
        let hash = FxBuildHasher.hash_one(value);
        (hash ^ hash >> 32) as u32
    }

    /// The value's number, and whether it is new.
    pub fn intern(&mut self, value: T) -> (usize, bool) {
        self.intern_hashed(Self::hash(&value), value)
    }

    /// As [`Interner::intern`], given the value's [hash](Interner::hash).
    pub fn intern_hashed(&mut self, hash: u32, value: T) -> (usize, bool) {
        if let Some(known) = self.find_hashed(hash, &value) {
            return (known, false);
        }
        self.table.insert_unique(spread(hash), (self.values.len() as u32, hash), |&(_, hash)| spread(hash));
        self.values.push(value);
        (self.values.len() - 1, true)
    }

    /// The value's number, if it has one.
    pub fn find(&self, value: &T) -> Option<usize> {
        self.find_hashed(Self::hash(value), value)
    }

    /// The same, given the value's [hash](Interner::hash).
    pub fn find_hashed(&self, hash: u32, value: &T) -> Option<usize> {
        let same = |&(at, other): &(u32, u32)| other == hash && self.values[at as usize] == *value;
        self.table.find(spread(hash), same).map(|&(at, _)| at as usize)
    }
}

/// The table reads both the high and the low bits of a 64-bit hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<T> std::ops::Deref for Interner<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
