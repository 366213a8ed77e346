//! Where a page may go: its own origin, and on a person's click the media viewer or the browser.

use std::{sync::Arc, time::Duration};

use alcove_api::{Answer, Asker, Event, Question, Surface};
use tokio::time::sleep;
use url::Url;

use super::{Page, SCHEME};
use crate::{
    gate::{Permit, RUN, Reason},
    origin::PREVIEW_PREFIX,
};

const MIN_GAP: Duration = Duration::from_secs(1);

impl Page {
    /// `in_use` says whether the page has the keyboard focus, which it cannot take for itself.
    pub fn may_navigate(self: &Arc<Self>, target: &str, in_use: bool) -> bool {
        let (Ok(url), Ok(plugin)) = (Url::parse(target), self.host.permit(self.caller(), RUN)) else {
            return false;
        };
        let is_own = url.scheme() == SCHEME && url.host_str() == Some(plugin.id().as_str());
        let preview = url.path().strip_prefix(PREVIEW_PREFIX).filter(|_| is_own).map(str::to_owned);
        // Frames that a page fills in itself inherit its origin and its policy.
        let is_local_frame = matches!(target, "about:blank" | "about:srcdoc");
        if is_local_frame || (is_own && preview.is_none()) {
            return true;
        }
        let is_link = url.scheme() == "https" && url.username().is_empty() && url.password().is_none();
        if in_use && self.caller.surface != Surface::Logic && (is_link || preview.is_some()) {
            self.hand_to_user(plugin, url, preview);
        } else {
            let host = url.host_str().unwrap_or_default();
            self.host.refuse(plugin.id().as_str(), Reason::ForeignOrigin, "").field("host", host).record();
        }
        false
    }

    /// One at a time for each plugin, and no more than one a second.
    fn hand_to_user(self: &Arc<Self>, plugin: Permit, url: Url, preview: Option<String>) {
        let Ok(turn) = plugin.live.link_turn.clone().try_lock_owned() else { return };
        let host = self.host.clone();
        self.spawn(async move {
            match preview {
                Some(file)
                    if url.query().is_none() && host.open_previewable(plugin.id(), &file).is_some() =>
                {
                    host.emit(Event::Preview { plugin: host.name_of(&plugin), file });
                }
                Some(_) => {}
                None => {
                    let declared = plugin.help_urls().any(|(_, help)| *help == url);
                    let question = Question::OpenLink { url: url.to_string() };
                    if declared
                        || matches!(
                            host.ask(Some(&plugin), Asker::Plugin, question).await,
                            Ok(Answer::Confirm)
                        )
                    {
                        // The page cannot be told of a failure, and the user sees that no browser opens.
                        let _ = host.prompter.open_browser(&url);
                    }
                }
            }
            sleep(MIN_GAP).await;
            drop(turn);
        });
    }
}
