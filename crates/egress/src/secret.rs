use http::HeaderValue;
use secrecy::{ExposeSecret, SecretString};

use crate::NetError;

/// A credential. It cannot be printed or serialised, and is wiped when dropped.
#[derive(Clone)]
pub struct Secret(SecretString);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into().into())
    }

    /// The last four characters, if there are twelve or more.
    pub fn tail(&self) -> Option<String> {
        let length = self.expose().chars().count();
        (length >= 12).then(|| self.expose().chars().skip(length - 4).collect())
    }

    /// The value in clear, for a worker whose manifest binds it and for nothing else.
    pub fn expose_to_node_binding(&self) -> &str {
        self.expose()
    }

    /// The value in clear, for the host's own entry that holds the receipts' key.
    pub fn expose_as_receipt_key(&self) -> &str {
        self.expose()
    }

    pub(crate) fn header_value(&self, format: &str) -> Result<HeaderValue, NetError> {
        let text = format.replacen("{value}", self.expose(), 1);
        let mut value = HeaderValue::from_bytes(text.as_bytes()).map_err(|_| NetError::UnsendableSecret)?;
        value.set_sensitive(true);
        Ok(value)
    }

    pub(crate) fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
