//! Automatic installs that failed or wait for consent, so that a round does not repeat them too soon.

use alcove_api::{Event, Failure, code, market_code};
use alcove_contract::{PluginId, text::one_line};
use alcove_market::schedule;
use tokio::time::Instant;
use uuid::Uuid;

use super::{Market, listing::Listed};
use crate::{Host, plugin::Plugin};

/// An automatic install that did not land. It is kept in memory only.
#[derive(Clone)]
pub(super) struct Attempt {
    plugin: PluginId,
    release: String,
    over: Option<Uuid>,
    pub failure: Failure,
    failures: u32,
    at: Instant,
}

impl Attempt {
    pub fn is_held(&self) -> bool {
        self.failure.error_code == market_code::NEEDS_CONSENT
    }

    pub fn is_too_recent_to_retry(&self) -> bool {
        self.at.elapsed() < schedule::pause_after(self.failures)
    }
}

impl Host {
    /// Only one at this release, over the copy that is installed now.
    pub(super) fn last_attempt(&self, listed: Listed) -> Option<Attempt> {
        let over = self.plugins.get(listed.entry.plugin.as_str()).map(|plugin| plugin.receipt.revision);
        let attempts = listed.market.live.attempts.lock();
        attempts
            .get(&listed.entry.id)
            .filter(|it| it.release == listed.entry.release && it.over == over)
            .cloned()
    }

    pub(crate) fn has_held_update(&self, plugin: &Plugin) -> bool {
        let Some(route) = plugin.receipt.route() else { return false };
        self.markets.with_key(&route.key).is_some_and(|market| {
            let attempts = market.live.attempts.lock();
            attempts
                .get(&route.entry)
                .is_some_and(|it| it.is_held() && it.over == Some(plugin.receipt.revision))
        })
    }

    pub(super) fn note_attempt(&self, listed: Listed, over: Option<&Plugin>, failure: &Failure) {
        let (entry, last) = (listed.entry, self.last_attempt(listed));
        let attempt = Attempt {
            plugin: entry.plugin.clone(),
            release: entry.release.clone(),
            over: over.map(|plugin| plugin.receipt.revision),
            failure: failure.clone(),
            failures: last.as_ref().filter(|last| !last.is_held()).map_or(1, |last| last.failures + 1),
            at: Instant::now(),
        };
        let is_still_held = attempt.is_held() && last.is_some_and(|last| last.is_held());
        if is_still_held || failure.error_code == code::BUSY {
            return;
        }
        let event = if attempt.is_held() { "update-held" } else { "update-failed" };
        let mut line = self.audit(event, entry.plugin.as_str()).field("version", one_line(&entry.version));
        if !attempt.is_held() {
            let minutes = schedule::pause_after(attempt.failures).as_secs() / 60;
            line = line.field("cause", &failure.error_code).field("failures", attempt.failures);
            line = line.field("retry_minutes", minutes);
        }
        listed.market.live.attempts.lock().insert(entry.id.clone(), attempt);
        line.record();
        self.plugin_changed(&entry.plugin);
        self.emit(Event::MarketsChanged);
    }

    /// `is_void` is given each attempt's entry and release.
    pub(super) fn forget_attempts(&self, market: &Market, is_void: impl Fn(&str, &str) -> bool) {
        let mut attempts = market.live.attempts.lock();
        let void = attempts.extract_if(|entry, attempt| is_void(entry, &attempt.release));
        void.for_each(|(_, attempt)| self.plugin_changed(&attempt.plugin));
    }
}
