//! Whether a plugin has what it needs to take a call. Only stored state counts: no plugin can claim to be ready.

use std::hash::{DefaultHasher, Hash, Hasher};

use alcove_api::{
    ActionKind, Assessment, CredentialInfo, CredentialKind, Event, Failure, GroupMode, ItemState, Question,
    ReauthRequirement, ReauthSuggestion, SetupAction, SetupGroup, SetupItem, SetupKind, SetupState, ToolCall,
    code,
};
use alcove_contract::{self as contract, limits::SECRET_LENGTH, text};
use alcove_egress::Account;
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use crate::{Host, gate::Reason, plugin::Plugin, prompts::PROMPT_LIMIT, sessions::Conversation};

const MAX_INTRO_CHARS: usize = 500;

impl Host {
    pub(crate) fn assess(&self, plugin: &Plugin) -> Assessment {
        let mut groups = Vec::new();
        if !plugin.manifest().setup_groups().is_empty() {
            let manifest = self.localized(plugin);
            let credentials = plugin.credentials(&manifest);
            for (index, group) in manifest.setup_groups().into_iter().enumerate() {
                let items: Vec<_> =
                    group.any_of.iter().filter_map(|item| self.judge(plugin, &credentials, item)).collect();
                if !items.is_empty() {
                    groups.push(SetupGroup {
                        id: format!("group-{}", index + 1),
                        mode: GroupMode::AnyOf,
                        items,
                    });
                }
            }
        }
        let mut revision = DefaultHasher::new();
        groups
            .iter()
            .flat_map(|group| &group.items)
            .for_each(|item| (&item.reference, item.state).hash(&mut revision));
        let state = if groups.iter().all(is_met) { SetupState::Ready } else { SetupState::Required };
        let revision = format!("{:016x}", revision.finish());
        Assessment { state, revision, groups, reauth_suggest: self.reauth_suggestion(plugin) }
    }

    pub(super) fn reauth_suggestion(&self, plugin: &Plugin) -> Option<ReauthSuggestion> {
        let is_stale = |account: &Account| account.is_default && account.scope_stale;
        let mut rows = plugin.live.credentials.oauth(&plugin.manifest().network).into_iter();
        let key = rows.find(|row| row.accounts.iter().any(is_stale))?.key;
        let (reference, missing_scopes) = (format!("secret:{key}"), self.missing_scopes(plugin, &key));
        Some(ReauthSuggestion {
            ghost_id: plugin.id().clone(),
            missing_scope_count: missing_scopes.len(),
            missing_scopes,
            requirement: ReauthRequirement {
                kind: SetupKind::Oauth,
                label: self.credential_label(plugin, &key),
                action: action(&reference, ActionKind::OauthConnect, None),
                reference,
            },
            secret_key: key,
        })
    }

    /// Nothing for a credential that the user has refused: they are not pressed to supply it.
    fn judge(
        &self,
        plugin: &Plugin,
        credentials: &[CredentialInfo],
        item: &contract::SetupItem,
    ) -> Option<SetupItem> {
        let key = match item {
            contract::SetupItem::Kv { key, label } => {
                let state =
                    if self.has_setting(plugin, key) { ItemState::Satisfied } else { ItemState::Missing };
                let reference = format!("kv:{key}");
                let actions = vec![action(&reference, ActionKind::OpenPluginSettings, None)];
                let (kind, label) = (SetupKind::PluginConfig, text::one_line(label));
                return Some(SetupItem { reference, kind, label, description: None, state, actions });
            }
            contract::SetupItem::Secret { key } | contract::SetupItem::Connection { key } => key,
        };
        plugin.credential_permission(key).filter(|permission| plugin.receipt.grants.contains(permission))?;
        let info = credentials.iter().find(|info| info.key == *key)?;
        let (prefix, kind, how, form) = match info.kind {
            CredentialKind::Secret => {
                let field = json!({"id": "value", "type": "secret", "label": info.label, "required": true, "maxLength": SECRET_LENGTH});
                ("secret", SetupKind::Secret, ActionKind::InlineForm, Some(json!({"fields": [field]})))
            }
            CredentialKind::Oauth => {
                let rows = plugin.live.credentials.oauth(&plugin.manifest().network);
                let has_client = rows.iter().any(|row| row.key == *key && row.client_configured);
                (
                    "secret",
                    SetupKind::Oauth,
                    if has_client { ActionKind::OauthConnect } else { ActionKind::OpenPluginSettings },
                    None,
                )
            }
            CredentialKind::Connection => {
                ("connection", SetupKind::Connection, ActionKind::ManageConnection, None)
            }
        };
        let state = match (info.saved, info.entries.is_empty()) {
            (true, _) => ItemState::Satisfied,
            (false, true) => ItemState::Missing,
            (false, false) => ItemState::Expired,
        };
        let reference = format!("{prefix}:{key}");
        let actions = vec![action(&reference, how, form)];
        Some(SetupItem {
            reference,
            kind,
            label: info.label.clone(),
            description: info.hint.clone(),
            state,
            actions,
        })
    }

    fn has_setting(&self, plugin: &Plugin, key: &str) -> bool {
        let stored = self.profile.read_kv(plugin.id()).ok().flatten().unwrap_or_default();
        match serde_json::from_slice::<Map<String, Value>>(&stored).unwrap_or_default().get(key) {
            None | Some(Value::Null) => false,
            Some(Value::String(value)) => !text::trim(value).is_empty(),
            Some(_) => true,
        }
    }

    pub(crate) async fn set_up(&self, conversation: &Conversation, id: &str) -> Result<Assessment, Failure> {
        self.wait_for_setup(conversation, &*self.admit_for(conversation, id)?, &ToolCall::default()).await?;
        Ok(self.assess(&*self.admit_for(conversation, id)?))
    }

    /// Opens the host's own form if the plugin is not ready, and returns once it is.
    pub(super) async fn wait_for_setup(
        &self,
        conversation: &Conversation,
        plugin: &Plugin,
        call: &ToolCall,
    ) -> Result<(), Failure> {
        if self.assess(plugin).state == SetupState::Ready {
            return Ok(());
        }
        let (id, started) = (plugin.id(), Instant::now());
        let mut events = self.events();
        let ready = async {
            while self.assess(&*self.admit(id)?).state != SetupState::Ready {
                // After missed events there is no telling, so look again.
                while events.recv().await.is_ok_and(
                    |event| !matches!(&event, Event::PluginChanged { id: changed } if changed == id),
                ) {}
            }
            Ok(())
        };
        let intro = call.setup_plan.as_ref().and_then(|plan| plan.intro.as_deref());
        if intro.is_some_and(|intro| text::length(intro) > MAX_INTRO_CHARS) {
            let message = format!("setup_plan.intro can have {MAX_INTRO_CHARS} characters at most.");
            return Err(Failure::invalid(message));
        }
        let intro = intro.map(text::printable);
        let (code, lead) = tokio::select! {
            biased;
            ready = ready => return ready,
            answer = self.ask(Some(plugin), self.asker_in(conversation), Question::Setup { intro }) => match answer {
                Err(refusal) if refusal.reason() == Reason::NobodyToAsk => (code::SETUP_REQUIRED, "needs setup"),
                Err(refusal) => return Err(refusal.into()),
                Ok(_) if started.elapsed() >= PROMPT_LIMIT => (code::TIMEOUT, "was not set up within ten minutes"),
                Ok(_) => (code::SETUP_CANCELLED, "needs setup, which the user cancelled"),
            },
        };
        // The user may have done part of it.
        let assessment = self.assess(&*self.admit(id)?);
        let message = format!("{id} {lead}. {}", instructions(id.as_str(), &assessment));
        Err(Failure { setup: Some(Box::new(assessment)), ..Failure::new(code, message) })
    }
}

fn is_met(group: &SetupGroup) -> bool {
    group.items.iter().any(|item| item.state == ItemState::Satisfied)
}

fn action(reference: &str, kind: ActionKind, form: Option<Value>) -> SetupAction {
    SetupAction { id: format!("{reference}:{}", json!(kind).as_str().unwrap_or_default()), kind, form }
}

fn instructions(id: &str, assessment: &Assessment) -> String {
    let way = |item: &SetupItem| match (item.kind, &item.label) {
        (SetupKind::Secret, label) => {
            let key = item.reference.trim_start_matches("secret:");
            format!("enter \"{label}\" on the plugin's page in Alcove or with `alcove secret set {id} {key}`")
        }
        (SetupKind::Oauth, label) => format!("sign in to \"{label}\" on the plugin's page in Alcove"),
        (SetupKind::Connection, label) => {
            format!("add a connection for \"{label}\" on the plugin's page in Alcove")
        }
        (SetupKind::PluginConfig, label) => format!("set \"{label}\" in the plugin's settings in Alcove"),
    };
    let open = assessment.groups.iter().filter(|group| !is_met(group));
    let steps: Vec<_> =
        open.map(|group| group.items.iter().map(way).collect::<Vec<_>>().join(", or ")).collect();
    format!("The user has to {}.", steps.join("; and "))
}
