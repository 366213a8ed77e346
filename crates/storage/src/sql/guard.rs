//! What a plugin's SQL may do, and for how long.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use crate::error::{Error, Result, code};

/// Few, because one instruction can work on megabytes.
const INSTRUCTIONS_BETWEEN_CHECKS: i32 = 100;

const FIRST_WORDS: &[&str] = &[
    "SELECT", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "REINDEX",
    "ANALYZE",
];
const MODULES: &[&str] = &["fts4", "fts5", "fts5vocab", "rtree"];
/// Only SQLite's own functions are there to call. These two take a file name and a pointer.
const UNSAFE_FUNCTIONS: &[&str] = &["load_extension", "fts3_tokenizer"];
/// Pragmas are reached as `pragma_*` tables, and by SQLite itself for `ALTER TABLE` and full-text search.
/// These change nothing, whatever their argument.
const REPORTS: &[&str] = &[
    "table_info",
    "table_xinfo",
    "table_list",
    "index_info",
    "index_xinfo",
    "index_list",
    "foreign_key_list",
    "foreign_key_check",
    "quick_check",
];
/// These may be read, but not set.
const SETTINGS: &[&str] =
    &["data_version", "page_size", "page_count", "freelist_count", "user_version", "foreign_keys"];

/// Ends the SQL that is running on any of one plugin's connections.
#[derive(Clone, Default)]
pub(crate) struct Stop(Arc<AtomicUsize>);

impl Stop {
    pub fn during<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.0.fetch_add(1, Ordering::Relaxed);
        let outcome = wait();
        self.0.fetch_sub(1, Ordering::Relaxed);
        outcome
    }
}

/// One connection's rules. Outside [`Guard::confine`] the SQL is Alcove's own, so a rollback always works.
pub(super) struct Guard {
    stop: Stop,
    state: Mutex<State>,
}

struct State {
    deadline: Instant,
    confined: bool,
    refused: bool,
}

impl Guard {
    pub fn install(connection: &mut Connection, stop: Stop) -> Result<Arc<Self>> {
        let state = Mutex::new(State { deadline: Instant::now(), confined: false, refused: false });
        let guard = Arc::new(Self { stop, state });
        let (authorizer, timer) = (guard.clone(), guard.clone());
        connection.authorizer(Some(move |context: AuthContext| authorizer.authorize(&context.action)))?;
        connection.progress_handler(INSTRUCTIONS_BETWEEN_CHECKS, Some(move || timer.must_interrupt()))?;
        Ok(guard)
    }

    pub fn allow(&self, time: Duration) {
        self.state.lock().deadline = Instant::now() + time;
    }

    /// For between steps that are each too short to be interrupted.
    pub fn check_time(&self) -> Result<()> {
        if self.is_over(&self.state.lock()) { Err(stopped()) } else { Ok(()) }
    }

    /// Statements must be both prepared and run in `work`, since running one can prepare others.
    pub fn confine<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.state.lock().confined = true;
        let outcome = work();
        let mut state = self.state.lock();
        state.confined = false;
        // SQLite reports a refusal under several codes, depending on what was refused.
        match (std::mem::take(&mut state.refused), outcome) {
            (true, Err(error)) => Err(rejected(format!("Plugins cannot run this statement. {error}"))),
            (_, outcome) => outcome,
        }
    }

    fn authorize(&self, action: &AuthAction) -> Authorization {
        let mut state = self.state.lock();
        if !state.confined || is_allowed(action) {
            return Authorization::Allow;
        }
        state.refused = true;
        Authorization::Deny
    }

    fn must_interrupt(&self) -> bool {
        let state = self.state.lock();
        state.confined && self.is_over(&state)
    }

    fn is_over(&self, state: &State) -> bool {
        self.stop.0.load(Ordering::Relaxed) > 0 || Instant::now() > state.deadline
    }
}

fn is_allowed(action: &AuthAction) -> bool {
    use AuthAction::*;
    match *action {
        Select | Recursive | Read { .. } | Insert { .. } | Update { .. } | Delete { .. } => true,
        CreateTable { .. } | CreateIndex { .. } | CreateView { .. } | CreateTrigger { .. } => true,
        CreateTempTable { .. }
        | CreateTempIndex { .. }
        | CreateTempView { .. }
        | CreateTempTrigger { .. } => true,
        DropTable { .. } | DropIndex { .. } | DropView { .. } | DropTrigger { .. } | DropVtable { .. } => {
            true
        }
        DropTempTable { .. } | DropTempIndex { .. } | DropTempView { .. } | DropTempTrigger { .. } => true,
        AlterTable { .. } | Reindex { .. } | Analyze { .. } => true,
        CreateVtable { module_name, .. } => is_among(module_name, MODULES),
        Function { function_name } => !is_among(function_name, UNSAFE_FUNCTIONS),
        Pragma { pragma_name, pragma_value } => {
            is_among(pragma_name, REPORTS) || (pragma_value.is_none() && is_among(pragma_name, SETTINGS))
        }
        _ => false,
    }
}

/// The format's own rule, which also keeps out `VACUUM`: the authorizer is not asked about that.
pub(super) fn check_text(sql: &str) -> Result<()> {
    let mut rest = sql.trim_ascii_start();
    while let Some((start, end)) =
        [("--", "\n"), ("/*", "*/")].iter().find(|(start, _)| rest.starts_with(start))
    {
        rest = rest[start.len()..].split_once(end).map_or("", |(_, after)| after.trim_ascii_start());
    }
    let word = rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    if !is_among(word, FIRST_WORDS) {
        return Err(rejected(format!("A statement must start with one of {}.", FIRST_WORDS.join(", "))));
    } else if sql.contains('\0') {
        return Err(rejected("SQLite would ignore all that follows a NUL character. Pass it in params."));
    }
    Ok(())
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(super) fn rejected(why: impl Into<String>) -> Error {
    Error::new(code::DB_STATEMENT_REJECTED, why)
}

pub(super) fn stopped() -> Error {
    Error::new(code::DB_ERROR, "The SQL ran for too long and was stopped. Add an index, or do less at once.")
}
