//! The user's language and appearance.

use alcove_api::{Failure, Preferences};
use alcove_contract::Locale;
use alcove_store::{Document, StateRoot};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{Delivery, Host, failure::FromStore};

pub(crate) struct Settings {
    document: Document<Preferences>,
    current: Mutex<(Preferences, Locale)>,
}

impl Settings {
    pub fn load(root: &StateRoot) -> Self {
        let document = root.document::<Preferences>("preferences");
        let preferences =
            document.read().inspect_err(|error| crate::warn(error)).ok().flatten().unwrap_or_default();
        let locale = preferences.language.unwrap_or_else(system_locale);
        Self { document, current: Mutex::new((preferences, locale)) }
    }
}

pub(crate) fn system_locale() -> Locale {
    let mut tags = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    Locale::from_tag(&tags.find(|tag| !tag.is_empty()).unwrap_or_default())
}

impl Host {
    pub(crate) fn preferences(&self) -> Preferences {
        self.settings.current.lock().0.clone()
    }

    pub(crate) fn locale(&self) -> Locale {
        self.settings.current.lock().1
    }

    pub(crate) fn set_preferences(&self, preferences: Preferences, locale: Locale) -> Result<(), Failure> {
        if preferences != self.preferences() {
            self.settings.document.write(&preferences).or_failure()?;
        }
        let (_, before) = std::mem::replace(&mut *self.settings.current.lock(), (preferences, locale));
        if before != locale {
            let mut message = self.app_context();
            message["type"] = "host-context-changed".into();
            for page in self.running_logic_pages() {
                page.deliver(Delivery::Message(message.to_string()));
            }
            self.plugins.all().iter().for_each(|plugin| self.plugin_changed(plugin.id()));
        }
        Ok(())
    }

    /// What plugins are told of the host. The region picks between Cindy's two services; Alcove has neither.
    pub(crate) fn app_context(&self) -> Value {
        json!({"ok": true, "context": {"region": "global", "locale": self.locale()}})
    }
}
