//! When a schedule runs next.

use alcove_api::Cadence;
use croner::Cron;
use jiff::{Timestamp, tz::TimeZone};

const MINUTES_IN_A_YEAR: u32 = 366 * 24 * 60;

/// The first run after a time, both in milliseconds since the epoch. Nothing for a cadence that makes no sense.
pub fn next_run(cadence: Cadence, after: u64) -> Option<u64> {
    match cadence {
        Cadence::Every { minutes } => {
            (1..=MINUTES_IN_A_YEAR).contains(&minutes).then(|| after + u64::from(minutes) * 60_000)
        }
        Cadence::Daily { hour, minute, weekdays_only } => {
            let days = if weekdays_only { "MON-FRI" } else { "*" };
            let cron: Cron = format!("{minute} {hour} * * {days}").parse().ok()?;
            let after = Timestamp::from_millisecond((after - after % 1000).try_into().ok()?).ok()?;
            let next = cron.find_next_occurrence(&after.to_zoned_datetime(TimeZone::system()), false).ok()?;
            next.timestamp().as_millisecond().try_into().ok()
        }
    }
}
