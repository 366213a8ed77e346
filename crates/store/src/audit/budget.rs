//! How much of the log one plugin may fill with one kind of event, and the count of what it may not.

use std::collections::{BTreeMap, HashMap, HashSet};

use alcove_contract::AuditEvent;

/// Some 15,000 ordinary events.
const BURST_BYTES: u64 = 2 << 20;
/// Some 30 ordinary events a second.
const BYTES_PER_MS: u64 = 4;
/// How long a spent budget stays shut. One line then stands for all that was left out.
const PAUSE_MS: u64 = 10_000;
/// Reasons that are logged even then. Plugins choose some of them, hence the bound.
const MAX_REASONS: usize = 32;

/// An installed plugin, or `None` for all else, and the name of an event.
pub(super) type Account = (Option<String>, String);

#[derive(Default)]
pub(super) struct Budgets {
    spent: HashMap<Account, Spent>,
    paused: BTreeMap<Account, Pause>,
}

#[derive(Default)]
struct Spent {
    bytes: u64,
    time: u64,
}

struct Pause {
    since: u64,
    count: u64,
    reasons: HashSet<String>,
}

impl Budgets {
    pub fn admit(&mut self, account: Account, event: &AuditEvent, bytes: u64) -> bool {
        if !self.paused.contains_key(&account) {
            let spent = self.spent.entry(account.clone()).or_default();
            let regained = event.time.saturating_sub(spent.time).saturating_mul(BYTES_PER_MS);
            *spent = Spent { bytes: spent.bytes.saturating_sub(regained), time: event.time };
            if spent.bytes + bytes <= BURST_BYTES {
                spent.bytes += bytes;
                return true;
            }
        }
        let new = || Pause { since: event.time, count: 0, reasons: HashSet::new() };
        let pause = self.paused.entry(account).or_insert_with(new);
        let is_news = pause.reasons.len() < MAX_REASONS
            && event.reason.as_ref().is_some_and(|reason| pause.reasons.insert(reason.clone()));
        pause.count += u64::from(!is_news);
        is_news
    }

    /// Ends the pauses that are over at `now`, and returns the events that say what each left out.
    pub fn resume(&mut self, now: u64) -> Vec<AuditEvent> {
        // The clock may also have been set back.
        let over = self.paused.extract_if(.., |_, pause| now.abs_diff(pause.since) >= PAUSE_MS);
        over.filter_map(|(account, pause)| summary(account, pause.count)).collect()
    }

    /// The same for pauses that go on, which then count from nought.
    pub fn report(&mut self) -> Vec<AuditEvent> {
        let counts = self
            .paused
            .iter_mut()
            .map(|(account, pause)| (account.clone(), std::mem::take(&mut pause.count)));
        counts.filter_map(|(account, count)| summary(account, count)).collect()
    }
}

fn summary((plugin, event): Account, count: u64) -> Option<AuditEvent> {
    let summary = AuditEvent::new("suppressed").field("count", count).field("of", event);
    (count > 0).then_some(AuditEvent { plugin, ..summary })
}
