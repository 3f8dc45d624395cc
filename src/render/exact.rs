//! Exact copies of the numbers in JSON that JavaScript would round.

use serde_json::Value;

/// The largest whole number that no other rounds to.
const SAFE: u128 = (1 << 53) - 1;

/// Where an object's field holds a number past 2^53, adds `FIELD_exact`: the same with each number as a string.
pub fn with_exact(mut object: Value, field: &str) -> Value {
    if is_rounded(&object[field]) {
        object[format!("{field}_exact")] = in_digits(&object[field]);
    }
    object
}

fn is_rounded(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i128().is_some_and(|whole| whole.unsigned_abs() > SAFE),
        Value::Array(items) => items.iter().any(is_rounded),
        Value::Object(fields) => fields.values().any(is_rounded),
        _ => false,
    }
}

fn in_digits(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.to_string().into(),
        Value::Array(items) => items.iter().map(in_digits).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), in_digits(value))).collect(),
        _ => value.clone(),
    }
}
