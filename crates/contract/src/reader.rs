//! Reads JSON into typed values and keeps going after a fault, so that an author sees them all.
//!
//! A read gives `None` for a value that is absent or faulty. One fault rejects the whole file, so a
//! caller may carry on with a default. It must read every member before it gives up with `?`.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    ops::RangeInclusive,
    str::FromStr,
};

use serde_json::{Map, Value};

use crate::{
    Fault, InvalidName,
    fault::quote,
    limits,
    names::is_word,
    text::{self, length},
};

/// What to do with a member that nothing read.
#[derive(Clone, Copy)]
pub enum Unknown {
    Keep,
    Refuse,
}

/// Reads the file's top-level object. Also returns the unknown content, by path.
pub fn read<T>(
    json: &Value,
    policy: Unknown,
    read: impl FnOnce(&Object) -> Option<T>,
) -> Result<(T, BTreeMap<String, Value>), Vec<Fault>> {
    let report =
        Report { policy, faults: RefCell::default(), unlisted: Cell::new(0), unknown: RefCell::default() };
    let value = Field { report: &report, path: String::new(), value: Some(json) }.object(read);
    let mut faults = report.faults.into_inner();
    if let unlisted @ 1.. = report.unlisted.get() {
        faults.extend(file_fault(format!("Faults not listed: {unlisted}."), "Fix those above to see them."));
    }
    match value {
        Some(value) if faults.is_empty() => Ok((value, report.unknown.into_inner())),
        _ => Err(faults),
    }
}

pub fn decode(bytes: &[u8], max_bytes: u64) -> Result<Value, Vec<Fault>> {
    if bytes.len() as u64 > max_bytes {
        return Err(file_fault(format!("The file is over {} KiB.", max_bytes / 1024), "Make it smaller."));
    }
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    let json = serde_json::from_str(&text).map_err(|error| {
        file_fault(
            format!("The file is not JSON: {error}."),
            "Use strict JSON: no comments, no trailing commas.",
        )
    })?;
    if depth(&json) > limits::JSON_DEPTH {
        return Err(file_fault(
            format!("The file nests over {} levels deep.", limits::JSON_DEPTH),
            "Flatten it.",
        ));
    }
    Ok(json)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn file_fault(problem: String, fix: &str) -> Vec<Fault> {
    vec![Fault { path: String::new(), problem, fix: fix.to_owned() }]
}

struct Report {
    policy: Unknown,
    faults: RefCell<Vec<Fault>>,
    unlisted: Cell<usize>,
    unknown: RefCell<BTreeMap<String, Value>>,
}

/// A rule for how a string is written.
pub struct Spelling {
    pub accepts: fn(&str) -> bool,
    /// Completes "Use …".
    pub wanted: &'static str,
}

/// A place in the file, which may hold nothing.
pub struct Field<'a> {
    report: &'a Report,
    path: String,
    value: Option<&'a Value>,
}

impl<'a> Field<'a> {
    pub fn value(&self) -> Option<&'a Value> {
        self.value
    }

    pub fn is_present(&self) -> bool {
        self.value.is_some()
    }

    pub fn fault(&self, problem: impl Into<String>, fix: impl Into<String>) {
        let mut faults = self.report.faults.borrow_mut();
        if faults.len() < limits::FAULTS {
            let path = text::printable(&self.path).chars().take(200).collect();
            faults.push(Fault { path, problem: problem.into(), fix: fix.into() });
        } else {
            self.report.unlisted.update(|count| count + 1);
        }
    }

    /// Faults a value that is present while `holds` is false.
    pub fn ensure(&self, holds: bool, problem: &str, fix: &str) -> &Self {
        if self.is_present() && !holds {
            self.fault(problem, fix);
        }
        self
    }

    pub fn required(&self) -> &Self {
        if !self.is_present() {
            self.fault("This is missing.", "Add it.");
        }
        self
    }

    /// Faults a value that is present without `other`.
    pub fn needs(&self, other: &str, is_there: bool) -> &Self {
        self.ensure(is_there, &format!("This needs {other}."), &format!("Add {other}, or remove this."))
    }

    /// Faults a value that is present along with `other`.
    pub fn excludes(&self, other: &str, is_there: bool) -> &Self {
        self.ensure(!is_there, &format!("This is not allowed with {other}."), "Remove it.")
    }

    pub fn non_empty(&self) -> &Self {
        let is_empty = self.value.and_then(Value::as_object).is_some_and(Map::is_empty);
        self.ensure(!is_empty, "This is empty.", "Fill it in, or remove it.")
    }

    /// Deals with a value that this host does not know.
    pub fn unknown(&self) {
        match (self.report.policy, self.value) {
            (Unknown::Keep, Some(value)) => {
                self.report.unknown.borrow_mut().insert(self.path.clone(), value.clone());
            }
            (Unknown::Refuse, Some(_)) => {
                self.fault("This key is not known.", "Check its spelling, or remove it.")
            }
            (_, None) => {}
        }
    }

    /// Converts the value, or says what was found and what is `wanted`.
    pub fn expect<T>(&self, wanted: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        let value = self.value?;
        let converted = convert(value);
        if converted.is_none() {
            let found = match value {
                Value::String(text) if length(text) > 60 => format!("text of {} characters", length(text)),
                Value::String(text) => quote(text),
                Value::Array(_) => "an array".to_owned(),
                Value::Object(_) => "an object".to_owned(),
                other => other.to_string(),
            };
            self.fault(format!("Found {found}."), format!("Use {wanted}."));
        }
        converted
    }

    pub fn string(&self, wanted: &str, accepts: impl FnOnce(&str) -> bool) -> Option<String> {
        self.expect(wanted, |value| value.as_str().filter(|text| accepts(text)).map(str::to_owned))
    }

    pub fn spelled(&self, spelling: &Spelling) -> Option<String> {
        self.string(spelling.wanted, spelling.accepts)
    }

    pub fn text(&self, max: usize) -> Option<String> {
        let wanted = format!("text of up to {max} characters that is not blank");
        self.string(&wanted, |text| !text::trim(text).is_empty() && length(text) <= max)
    }

    /// Like [`Self::text`], but white space alone will do.
    pub fn any_text(&self, max: usize) -> Option<String> {
        self.string(&format!("text of 1 to {max} characters"), |text| (1..=max).contains(&length(text)))
    }

    pub fn token(&self, max: usize) -> Option<String> {
        let wanted = format!("1 to {max} characters with no spaces");
        self.string(&wanted, |text| (1..=max).contains(&length(text)) && !text.contains(text::is_space))
    }

    pub fn name<T: FromStr<Err = InvalidName>>(&self) -> Option<T> {
        self.name_after(str::to_owned)
    }

    pub fn name_after<T: FromStr<Err = InvalidName>>(&self, tidy: fn(&str) -> String) -> Option<T> {
        tidy(self.expect("a string", Value::as_str)?)
            .parse()
            .map_err(|error: InvalidName| {
                self.fault(format!("{} is not a valid {}.", error.shown, error.what), error.fix)
            })
            .ok()
    }

    pub fn choice<T: Copy>(&self, options: &[(&str, T)]) -> Option<T> {
        let names: Vec<_> = options.iter().map(|(name, _)| format!("\"{name}\"")).collect();
        self.expect(&names.join(" or "), |value| lookup(options, value.as_str()?))
    }

    pub fn boolean(&self) -> Option<bool> {
        self.expect("true or false", Value::as_bool)
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Option<f64> {
        let wanted = format!("a number from {} to {}", range.start(), range.end());
        self.expect(&wanted, |value| value.as_f64().filter(|number| range.contains(number)))
    }

    pub fn integer(&self, range: RangeInclusive<u32>) -> Option<u32> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.expect(&wanted, |value| whole(value)?.try_into().ok().filter(|number| range.contains(number)))
    }

    /// The items that could be read; empty if the array is absent.
    pub fn list<T>(
        &self,
        count: RangeInclusive<usize>,
        mut read: impl FnMut(&Field<'a>) -> Option<T>,
    ) -> Vec<T> {
        let Some(items) = self.expect("an array", Value::as_array) else { return Vec::new() };
        if items.len() > *count.end() {
            self.fault(format!("This has {} items.", items.len()), format!("Keep at most {}.", count.end()));
        } else if items.len() < *count.start() {
            self.fault("This is empty.", "Add an item.");
        }
        let field = |(index, item)| self.child(format!("{}[{index}]", self.path), Some(item));
        items.iter().enumerate().map(field).filter_map(|item| read(&item)).collect()
    }

    /// A [`Self::list`] with no item twice.
    pub fn set<T: ToString>(
        &self,
        count: RangeInclusive<usize>,
        mut read: impl FnMut(&Field<'a>) -> Option<T>,
    ) -> Vec<T> {
        let mut seen = Seen::default();
        self.list(count, |item| read(item).filter(|value| seen.first(item, value.to_string())))
    }

    pub fn object<T>(&self, read: impl FnOnce(&Object<'a>) -> Option<T>) -> Option<T> {
        let members = self.expect("an object", Value::as_object)?;
        let object = Object {
            at: self.child(self.path.clone(), self.value),
            members,
            unread: RefCell::new(members.keys().map(String::as_str).collect()),
        };
        let value = read(&object);
        object.rest().iter().for_each(|(_, field)| field.unknown());
        value
    }

    /// Reads an object whose keys are data.
    pub fn map<K: Ord, V>(
        &self,
        mut read: impl FnMut(&'a str, &Field<'a>) -> Option<(K, V)>,
    ) -> BTreeMap<K, V> {
        self.object(|object| Some(object.rest().iter().filter_map(|(key, field)| read(key, field)).collect()))
            .unwrap_or_default()
    }

    fn child(&self, path: String, value: Option<&'a Value>) -> Self {
        Self { report: self.report, path, value }
    }
}

/// An object that remembers which members were asked for.
pub struct Object<'a> {
    at: Field<'a>,
    members: &'a Map<String, Value>,
    unread: RefCell<Vec<&'a str>>,
}

impl<'a> Object<'a> {
    pub fn get(&self, key: &str) -> Field<'a> {
        self.unread.borrow_mut().retain(|unread| *unread != key);
        self.member(key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.members.contains_key(key)
    }

    /// The members that nothing has asked for. They are the caller's to deal with.
    pub fn rest(&self) -> Vec<(&'a str, Field<'a>)> {
        self.unread.take().into_iter().map(|key| (key, self.member(key))).collect()
    }

    fn member(&self, key: &str) -> Field<'a> {
        let parent = &self.at.path;
        let path = if key.is_empty() || !key.chars().all(|c| is_word(c) || c == '-') {
            format!("{parent}[{}]", Value::from(key))
        } else if parent.is_empty() {
            key.to_owned()
        } else {
            format!("{parent}.{key}")
        };
        self.at.child(path, self.members.get(key))
    }
}

/// Values that must not repeat.
#[derive(Default)]
pub struct Seen(BTreeMap<String, String>);

impl Seen {
    /// Whether `value` is new. If not, faults `field`.
    pub fn first(&mut self, field: &Field, value: String) -> bool {
        if let Some(earlier) = self.0.get(&value) {
            field.fault(format!("This repeats {earlier}."), "Change or remove one of them.");
            return false;
        }
        self.0.insert(value, field.path.clone());
        true
    }

    /// Reads a required string that must not repeat.
    pub fn unique(&mut self, field: &Field, spelling: &Spelling) -> Option<String> {
        field.required().spelled(spelling).filter(|value| self.first(field, value.clone()))
    }

    pub fn contains(&self, value: &str) -> bool {
        self.0.contains_key(value)
    }
}

pub fn lookup<T: Copy>(options: &[(&str, T)], name: &str) -> Option<T> {
    options.iter().find(|(option, _)| *option == name).map(|(_, value)| *value)
}

/// JSON has one kind of number, so `30.0` is whole.
pub fn whole(value: &Value) -> Option<u64> {
    value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as u64)
}
