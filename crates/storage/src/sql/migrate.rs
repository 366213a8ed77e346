//! Bringing a database's schema up to date.

use serde::Deserialize;

use super::Database;
use crate::error::{Error, Result, code};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MigrationStep {
    pub to_version: i32,
    pub sql: Vec<String>,
}

impl Database {
    /// Returns the versions before and after. Plugins migrate at every start, so `back_up` is called only
    /// when there is a step to run.
    pub fn migrate(
        &self,
        target: i32,
        steps: &[MigrationStep],
        back_up: impl FnOnce() -> Result<()>,
    ) -> Result<(i32, i32)> {
        let from = self.user_version()?;
        if from > target {
            return conflict(format!(
                "The database has version {from}, newer than {target}. Update the plugin."
            ));
        } else if !steps.is_sorted_by(|a, b| a.to_version.checked_add(1) == Some(b.to_version)) {
            return conflict("Each step's toVersion must be one more than the one before.".into());
        }
        let pending = &steps[steps.partition_point(|step| step.to_version <= from)..];
        let Some(first) = pending.first() else { return Ok((from, from)) };
        if first.to_version - 1 != from {
            return conflict(format!("The database has version {from}, and no step leads to {}.", from + 1));
        }
        back_up()?;
        for step in pending {
            let ran = self.atomically(|| {
                self.guard.check_time()?;
                self.run_all(step.sql.iter().map(|sql| (sql.as_str(), None)))?;
                Ok(self.connection.pragma_update(None, "user_version", step.to_version)?)
            });
            let explain = |error: &Error| format!("The step to version {} failed. {error}", step.to_version);
            ran.map_err(|error| Error { message: explain(&error), ..error })?;
        }
        Ok((from, self.user_version()?))
    }
}

fn conflict<T>(why: String) -> Result<T> {
    Err(Error::new(code::DB_MIGRATION_CONFLICT, why))
}
