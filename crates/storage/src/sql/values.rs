//! SQL values as JSON. Null, numbers and text are themselves. What JSON lacks is a pair, which no plain
//! value can be mistaken for: `["bigint", "<decimal>"]`, `["bytes", "<base64>"]`, `["number", "-Infinity"]`.

use std::collections::HashMap;

use base64::Engine;
use rusqlite::Statement;
use rusqlite::types::{Value, ValueRef};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::content::BASE64;
use crate::error::{Error, Result, code};
use crate::limits::{MAX_TRANSFER_BYTES, MIB};

const MAX_ROWS: usize = 2000;
/// The largest integer that a JavaScript number holds exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub(super) fn bind(statement: &mut Statement, params: Option<&RawValue>) -> Result<()> {
    let (params, wanted) = (params.map_or("[]", RawValue::get), statement.parameter_count());
    let values: Vec<&RawValue> = match serde_json::from_str::<HashMap<String, &RawValue>>(params) {
        Ok(named) => {
            let value = |index| {
                let name = statement.parameter_name(index).unwrap_or("?");
                named.get(&name[1..]).copied().ok_or_else(|| {
                    invalid(format!("params has no value for {name:.64}. Its keys take no prefix."))
                })
            };
            (1..=wanted).map(value).collect::<Result<_>>()?
        }
        Err(_) => {
            serde_json::from_str(params).map_err(|_| invalid("params must be an array or an object."))?
        }
    };
    if values.len() != wanted {
        return Err(invalid(format!(
            "The statement takes {wanted} values, and params has {}.",
            values.len()
        )));
    }
    for (index, json) in (1..).zip(values) {
        let value = decode(json.get()).ok_or_else(|| {
            invalid(format!(
                "Value {index} must be null, a number, a 64-bit bigint, a string or a Uint8Array."
            ))
        })?;
        statement.raw_bind_parameter::<usize, _>(index, value)?;
    }
    Ok(())
}

fn decode(json: &str) -> Option<Value> {
    match json.as_bytes().first()? {
        b'n' => Some(Value::Null),
        b'"' => serde_json::from_str(json).ok().map(Value::Text),
        b'[' => match serde_json::from_str::<(&str, String)>(json).ok()? {
            ("bigint", digits) => digits.parse().ok().map(Value::Integer),
            ("bytes", base64) => BASE64.decode(base64).ok().map(Value::Blob),
            ("number", name) => name.parse().ok().map(Value::Real),
            _ => None,
        },
        // JavaScript pads a number beyond the safe range with zeros, so its digits are not its value.
        _ => match json.parse::<i64>() {
            Ok(integer) if integer.unsigned_abs() <= MAX_SAFE_INTEGER => Some(Value::Integer(integer)),
            _ => json.parse().ok().map(Value::Real),
        },
    }
}

pub(super) fn encode(value: ValueRef) -> serde_json::Value {
    match value {
        ValueRef::Null => serde_json::Value::Null,
        ValueRef::Integer(integer) if integer.unsigned_abs() <= MAX_SAFE_INTEGER => integer.into(),
        ValueRef::Integer(integer) => ["bigint", &integer.to_string()].into(),
        ValueRef::Real(real) if real.is_finite() => real.into(),
        ValueRef::Real(real) => ["number", if real > 0.0 { "Infinity" } else { "-Infinity" }].into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => ["bytes", &BASE64.encode(bytes)].into(),
    }
}

/// Runs the statement. Its rows go straight into JSON text, whose length is the limit.
pub(super) fn rows(statement: &mut Statement) -> Result<Box<RawValue>> {
    let (mut rows, mut count, mut json) = (statement.raw_query(), 0, b"[".to_vec());
    while let Some(row) = rows.next()? {
        if count == MAX_ROWS {
            return Err(too_much());
        }
        json.extend(if count == 0 { "{" } else { ",{" }.as_bytes());
        count += 1;
        let columns: &Statement = row.as_ref();
        for (index, name) in columns.column_names().enumerate() {
            append(&mut json, if index == 0 { "" } else { "," }, name)?;
            append(&mut json, ":", encode(row.get_ref(index)?))?;
        }
        json.push(b'}');
    }
    json.push(b']');
    Ok(serde_json::from_slice(&json)?)
}

fn append(json: &mut Vec<u8>, separator: &str, value: impl Serialize) -> Result<()> {
    json.extend(separator.as_bytes());
    serde_json::to_writer(&mut *json, &value)?;
    if json.len() as u64 > MAX_TRANSFER_BYTES { Err(too_much()) } else { Ok(()) }
}

fn too_much() -> Error {
    let limit = MAX_TRANSFER_BYTES / MIB;
    let why = format!("A result can hold {MAX_ROWS} rows and {limit} MiB at most. Page it with LIMIT.");
    Error::new(code::DB_ROW_LIMIT, why)
}

fn invalid(why: impl Into<String>) -> Error {
    Error::new(code::DB_PARAMS_INVALID, why)
}
