//! Messages that are sent to a task at set times.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{PluginName, TaskSetup};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    pub id: String,
    pub plan: SchedulePlan,
    pub next_at: u64,
    /// The task that holds its runs.
    pub task: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SchedulePlan {
    pub name: String,
    pub prompt: String,
    pub cadence: Cadence,
    pub setup: TaskSetup,
    pub enabled: bool,
    pub suggested_by: Option<PluginName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Cadence {
    Every {
        minutes: u32,
    },
    /// In local time.
    Daily {
        hour: u8,
        minute: u8,
        weekdays_only: bool,
    },
}
