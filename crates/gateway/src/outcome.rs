use alcove_api::Failure;
use serde::Serialize;

/// An object with `ok` ahead of its own fields: the shape in which agents and scripts get results.
#[derive(Serialize)]
pub struct Outcome<T> {
    ok: bool,
    #[serde(flatten)]
    fields: T,
}

impl<T: Serialize> Outcome<T> {
    pub fn success(fields: T) -> Self {
        Self { ok: true, fields }
    }
}

impl Outcome<Failure> {
    pub fn failure(fields: Failure) -> Self {
        Self { ok: false, fields }
    }
}
