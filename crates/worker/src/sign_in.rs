//! The sign-in cards that a worker can show during a call-bound request.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::Value;
use tokio::{io::copy_bidirectional, net::TcpListener, task::JoinSet, time::timeout};
use url::Url;

use crate::{Code, Failure, channel::Outgoing, keeper::Inside, process::Process};

const CARD_LIFE: Duration = Duration::from_secs(300);
const CALLBACK_CONNECTIONS: usize = 16;

/// `url` is always `https`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum SignIn {
    Device {
        url: Url,
        user_code: Option<String>,
    },
    Browser {
        url: Url,
    },
    /// Once the page is open, the callback's port on this machine leads into the sandbox.
    Loopback {
        url: Url,
        callback_url: Url,
        state: String,
    },
}

#[derive(Debug)]
pub enum SignInOutcome {
    Opened,
    /// By the user. It cancels the request too.
    Cancelled,
    Refused(String),
}

impl SignIn {
    pub fn url(&self) -> &Url {
        let (Self::Device { url, .. } | Self::Browser { url } | Self::Loopback { url, .. }) = self;
        url
    }

    fn parse(card: Value) -> Result<Self, &'static str> {
        let card: Self =
            serde_json::from_value(card).map_err(|_| "This is not a device, browser or loopback card.")?;
        let has = |name: &str, value: &str| {
            card.url().query_pairs().any(|pair| pair == (name.into(), value.into()))
        };
        let is_code = |code: &str| {
            (1..=32).contains(&code.len())
                && code.chars().all(|c| c.is_ascii_alphanumeric() || " -".contains(c))
        };
        let is_loopback = |url: &Url| {
            url.scheme() == "http"
                && url.port() >= Some(1024)
                && matches!(url.host_str(), Some("127.0.0.1" | "localhost"))
        };
        match &card {
            _ if card.url().scheme() != "https" => Err("A sign-in URL must be https."),
            Self::Device { user_code: Some(code), .. } if !is_code(code) => {
                Err("userCode must be 1 to 32 letters, digits, spaces or hyphens.")
            }
            Self::Loopback { callback_url, state, .. }
                if !(is_loopback(callback_url)
                    && has("code_challenge_method", "S256")
                    && has("state", state)) =>
            {
                Err(
                    "A loopback sign-in needs PKCE S256, its state, and a callback on 127.0.0.1 from port 1024 up.",
                )
            }
            _ => Ok(card),
        }
    }
}

pub(crate) async fn show(
    process: Arc<Process>,
    inside: Option<Inside>,
    question: u64,
    request: String,
    card: Value,
) {
    let answer = |refusal: Option<&str>| process.tell(&Outgoing::Answer { question, refusal });
    let Some(call) = process.bound_call(&request) else { return answer(Some("The request has ended.")) };
    let card = match SignIn::parse(card) {
        Ok(card) => card,
        Err(why) => return answer(Some(why)),
    };
    let Ok(turn) = call.card_turn.try_lock() else { return answer(Some("A sign-in card is already open.")) };
    let shown = timeout(CARD_LIFE, process.shared.delegate.sign_in(&call.id, &card));
    match call.released.run_until_cancelled(shown).await {
        Some(Ok(SignInOutcome::Opened)) => drop(turn),
        Some(Ok(SignInOutcome::Refused(why))) => return answer(Some(&why)),
        _ => {
            let why = "The sign-in was not completed.";
            process.fail(&request, Failure::new(Code::Cancelled, why));
            return answer(Some(why));
        }
    }
    let (SignIn::Loopback { callback_url, .. }, Some(inside)) = (card, inside) else { return answer(None) };
    let port = callback_url.port().unwrap_or_default();
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
        Ok(listener) => {
            answer(None);
            call.released.run_until_cancelled(timeout(CARD_LIFE, lead_inside(listener, inside, port))).await;
        }
        Err(error) => answer(Some(&format!("The callback's port {port} cannot be used: {error}"))),
    }
}

async fn lead_inside(listener: TcpListener, inside: Inside, port: u16) {
    let mut browsers = JoinSet::new();
    while let Ok((mut browser, _)) = listener.accept().await {
        while browsers.try_join_next().is_some() {}
        if browsers.len() < CALLBACK_CONNECTIONS
            && let Some(mut worker) = inside.connect(port).await
        {
            browsers.spawn(async move { copy_bidirectional(&mut browser, &mut worker).await });
        }
    }
}
