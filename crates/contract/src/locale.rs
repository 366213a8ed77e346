use std::fmt;

use serde::{Deserialize, Serialize};

/// A language that a plugin can be translated into.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ts_rs::TS,
)]
pub enum Locale {
    #[default]
    #[serde(rename = "en")]
    En,
    #[serde(rename = "zh-CN")]
    ZhCn,
    #[serde(rename = "ja")]
    Ja,
    #[serde(rename = "ko")]
    Ko,
}

impl Locale {
    pub const ALL: [Self; 4] = [Self::En, Self::ZhCn, Self::Ja, Self::Ko];

    /// The nearest language to a BCP 47 tag or POSIX locale such as `zh_CN.UTF-8`; English if none is near.
    pub fn from_tag(tag: &str) -> Self {
        match tag.split(['-', '_', '.', '@']).next().map(str::to_ascii_lowercase).as_deref() {
            Some("zh") => Self::ZhCn,
            Some("ja") => Self::Ja,
            Some("ko") => Self::Ko,
            _ => Self::En,
        }
    }

    /// The tag used in manifests and shown to plugins.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::ZhCn => "zh-CN",
            Self::Ja => "ja",
            Self::Ko => "ko",
        }
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
