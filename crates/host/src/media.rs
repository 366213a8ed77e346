//! A plugin's part of the media store: deposits, lookups, and what agents are told.

use std::{fs::File, io::Write, sync::Arc, time::Duration};

use alcove_api::code;
use alcove_contract::{PluginId, bridge::may_name, text};
use alcove_store::{Blob, DEPOSIT_QUOTA_BYTES, Origin, StoreError, StoredBlob};
use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::time::{Instant, sleep_until};

use crate::{
    Host, Page, blocking,
    bridge::{Denial, INVALID_PARAMS},
    gate::Permit,
    sessions::Conversation,
};

pub(crate) const URL_PREFIX: &str = "cindy-media://blobs/";
const DEPOSIT: &str = "cindy:media.deposit";
const MAX_DEPOSIT_BYTES: usize = 50 << 20;
const MAX_LABEL_CHARS: usize = 200;
const DEPOSIT_GAP: Duration = Duration::from_secs(1);
const DEPOSIT_BURST: u32 = 8;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// When the plugin's allowance of deposits will be full again.
#[derive(Default)]
pub(crate) struct DepositRate(Mutex<Option<Instant>>);

impl DepositRate {
    /// Past the burst, deposits queue.
    async fn wait_turn(&self) {
        let now = Instant::now();
        let full_at = {
            let mut full_at = self.0.lock();
            let later = full_at.map_or(now, |at| at.max(now)) + DEPOSIT_GAP;
            *full_at.insert(later)
        };
        sleep_until(now + (full_at - now).saturating_sub(DEPOSIT_GAP * DEPOSIT_BURST)).await;
    }
}

/// A stored blob as plugins are told of it.
pub(crate) fn describe(blob: &Blob) -> Value {
    json!({"url": url_of(blob), "hash": blob.hash, "ext": blob.ext, "bytes": blob.bytes})
}

pub(crate) fn url_of(blob: &Blob) -> String {
    format!("{URL_PREFIX}{}{}", blob.hash, blob.ext)
}

pub(crate) async fn deposit(page: Arc<Page>, json: String) -> Result<Value, Denial> {
    #[derive(Deserialize)]
    struct Deposit {
        data: String,
        label: Option<String>,
    }
    permit(&page)?.live.deposits.wait_turn().await;
    let plugin = permit(&page)?;
    blocking(move || {
        let invalid = |cause: &dyn ToString| Denial::new(INVALID_PARAMS, cause.to_string());
        let Deposit { data, label } =
            serde_json::from_str(&json).map_err(|_| invalid(&"data must be a string."))?;
        if data.len() > MAX_DEPOSIT_BYTES.div_ceil(3) * 4 {
            return Err(invalid(&format!("A deposit can be {} MiB at most.", MAX_DEPOSIT_BYTES >> 20)));
        }
        let bytes =
            BASE64.decode(data).map_err(|_| invalid(&"data must be bare base64, with no data: prefix."))?;
        let label: String =
            text::one_line(&label.unwrap_or_default()).chars().take(MAX_LABEL_CHARS).collect();
        let mut writer = page.host.profile.media().begin().map_err(denial)?;
        writer.write_all(&bytes).map_err(|error| Denial::new(code::INTERNAL, error.kind()))?;
        let StoredBlob { blob, deduplicated } =
            writer.finish(plugin.id(), Origin::Deposited, &label).map_err(denial)?;
        let mut reply = describe(&blob);
        reply["deduplicated"] = deduplicated.into();
        with_quota(&page.host, plugin.id(), reply)
    })
    .await
}

pub(crate) async fn release(page: Arc<Page>, json: String) -> Result<Value, Denial> {
    #[derive(Deserialize)]
    struct Release {
        hash: alcove_store::Sha256,
    }
    let plugin = permit(&page)?;
    let Release { hash } = serde_json::from_str(&json)
        .map_err(|_| Denial::new(INVALID_PARAMS, "hash must be a SHA-256 in lower-case hex."))?;
    blocking(move || {
        let released = page.host.profile.media().release(plugin.id(), hash).map_err(denial)?;
        with_quota(&page.host, plugin.id(), json!({"released": released}))
    })
    .await
}

fn permit(page: &Page) -> Result<Permit, Denial> {
    page.host.permit(page.caller(), DEPOSIT).map_err(|refusal| Denial::new(code::PERMISSION_DENIED, refusal))
}

fn with_quota(host: &Host, id: &PluginId, mut reply: Value) -> Result<Value, Denial> {
    reply["quotaUsedBytes"] = host.profile.media().deposited_bytes(id).map_err(denial)?.into();
    reply["quotaLimitBytes"] = DEPOSIT_QUOTA_BYTES.into();
    Ok(reply)
}

/// Other store errors name paths, which are not for a page.
pub(crate) fn denial(error: StoreError) -> Denial {
    match error {
        StoreError::NotMedia | StoreError::MediaQuota { .. } => Denial::new(INVALID_PARAMS, error),
        error => {
            crate::warn(error);
            Denial::new(code::INTERNAL, "The media store could not be read or written. The disk may be full.")
        }
    }
}

impl Host {
    /// Has a call that is still in flight report a blob to its agent.
    pub(crate) fn note_media(&self, page: &Page, call_id: &str, blob: &Blob) {
        if let Some(call) = self.live_call(page, call_id) {
            let (url, produced) = (url_of(blob), &mut call.notes.lock().media);
            if !produced.contains(&url) {
                produced.push(url);
            }
        }
    }

    /// Opens `<hash><ext>` if some plugin has it, or an agent had it made.
    pub fn find_media(&self, name: &str) -> Option<(Blob, File)> {
        self.find_media_among(name, |_| true)
    }

    /// The same for a caller. A URL is of no use to an agent once the plugin that has it is hidden from that agent.
    pub(crate) fn find_media_for(&self, conversation: &Conversation, name: &str) -> Option<(Blob, File)> {
        let standing = self.standing(conversation);
        self.find_media_among(name, |owner| standing.sees(owner))
    }

    fn find_media_among(&self, name: &str, counts: impl Fn(&str) -> bool) -> Option<(Blob, File)> {
        let mut owners = self.plugins.all().into_iter().filter(|owner| counts(owner.id().as_str()));
        let claimed = owners.find_map(|owner| self.open_media(owner.id(), name));
        claimed.or_else(|| self.profile.media().open_generated(name))
    }

    /// Opens `<hash><ext>` if it is the plugin's.
    pub(crate) fn open_media(&self, id: &PluginId, name: &str) -> Option<(Blob, File)> {
        let (hash, ext) = name.split_at(name.find('.')?);
        let (blob, file) = self.profile.media().open(id, hash.parse().ok()?).ok()??;
        (blob.ext == ext || (blob.ext == ".jpg" && ext == ".jpeg")).then_some((blob, file))
    }

    /// The same, for a URL in the result of a plugin's tool, or of one of the host's own.
    pub fn open_result_media(&self, plugin: Option<&str>, url: &str) -> Option<(Blob, File)> {
        let name = url.strip_prefix(URL_PREFIX)?;
        match plugin {
            Some(id) => self.open_media(&id.parse().ok()?, name),
            None => self.profile.media().open_generated(name),
        }
    }

    /// The same, for the pictures and videos that the window's viewer shows.
    pub fn open_previewable(&self, id: &PluginId, name: &str) -> Option<(Blob, File)> {
        let shown = |blob: &Blob| blob.mime.starts_with("image/") || matches!(&*blob.ext, ".mp4" | ".webm");
        self.open_media(id, name).filter(|(blob, _)| shown(blob))
    }
}

/// The members that go beside `result` for the agent: the result's own media keys where they are well
/// formed, or else what was stored during the call.
pub(crate) fn keys_for_agent(result: &RawValue, produced: Vec<String>) -> Map<String, Value> {
    let is_url = |url: &Value| url.as_str().is_some_and(|url| url.starts_with(URL_PREFIX));
    let is_list = |value: &Value, item: &dyn Fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(item))
    };
    // Nearly every result has none of these keys, and is never parsed.
    let parsed = may_name(result.get(), "xdt_").then(|| serde_json::from_str(result.get()).ok()).flatten();
    let mut keys: Map<String, Value> = parsed.unwrap_or_default();
    keys.retain(|key, value| match key.as_str() {
        "xdt_image_urls" | "xdt_video_urls" => is_list(value, &is_url),
        "xdt_audio_tracks" => is_list(value, &|track| is_url(&track["xdt_audio_url"])),
        "xdt_images_in_card" | "xdt_audio_in_card" => *value == true,
        "xdt_card_id" | "xdt_anchor_card_id" => value.is_string(),
        _ => false,
    });
    if !produced.is_empty() && !keys.values().any(Value::is_array) {
        keys.insert("xdt_media_produced".to_owned(), produced.into());
    }
    if keys.values().any(Value::is_array) {
        let hint = "These URLs name files in Alcove's media store. Pass them to a plugin as attachments; a \
                    browser cannot open them.";
        keys.insert("hint".to_owned(), hint.into());
    }
    keys
}
