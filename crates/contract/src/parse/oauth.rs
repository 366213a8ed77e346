use std::collections::BTreeMap;

use super::spelling::{BROKER, DOTTED, KEY, URL_PATH};
use crate::{
    BrokerBounce, HostPattern, Oauth, OauthIdentity,
    reader::{Field, Spelling},
    text::length,
};

const HOST_OWNED_PARAMS: &[&str] = &[
    "response_type",
    "client_id",
    "redirect_uri",
    "state",
    "scope",
    "code_challenge",
    "code_challenge_method",
];

const DISPLAY_TEMPLATE: Spelling = Spelling {
    accepts: |text| {
        let mut placeholders = text.split('{').skip(1).filter_map(|rest| rest.split_once('}')).peekable();
        length(text) <= 200
            && placeholders.peek().is_some()
            && placeholders.all(|(path, _)| (DOTTED.accepts)(path))
    },
    wanted: "up to 200 characters with at least one dotted path in braces, such as \"{user.name}\"",
};

pub fn read(field: &Field, hosts: &[HostPattern]) -> Option<Oauth> {
    field.object(|oauth| {
        let (has_client, has_broker) = (oauth.has("clientId"), oauth.has("tokenBroker"));
        let authorize_url = oauth.get("authorizeUrl").required().bound_url(hosts);
        let token_url = oauth.get("tokenUrl").required().bound_url(hosts);
        let client_id = oauth.get("clientId").token(200);
        let client_secret = oauth
            .get("clientSecret")
            .needs("clientId", has_client)
            .excludes("tokenBroker", has_broker)
            .token(200);
        let client_id_alternatives = oauth
            .get("clientIdAlternatives")
            .needs("clientId", has_client)
            .needs("tokenBroker", has_broker)
            .set(1..=8, |item| {
                let id = item.token(200)?;
                item.ensure(Some(&id) != client_id.as_ref(), "This repeats clientId.", "Remove it.");
                Some(id)
            });
        let scopes = oauth.get("scopes").set(0..=256, |item| item.token(200));
        let scope_delimiter = oauth.get("scopeDelimiter").choice(&[(",", ',')]).unwrap_or(' ');
        let pkce = oauth.get("pkce").boolean().unwrap_or(true);
        let extra_authorize_params = extra_params(&oauth.get("extraAuthorizeParams"));
        let redirect_port = oauth.get("redirectPort").integer(1024..=65_535).map(|port| port as u16);
        let identity = identity(&oauth.get("identity"), hosts);
        let token_broker = oauth.get("tokenBroker").spelled(&BROKER);
        let broker_bounce = oauth
            .get("brokerBounce")
            .needs("tokenBroker", has_broker)
            .needs("redirectPort", oauth.has("redirectPort"))
            .object(|bounce| {
                let [path, callback] =
                    ["path", "callbackPath"].map(|key| bounce.get(key).required().spelled(&URL_PATH));
                Some(BrokerBounce { path: path?, callback_path: callback? })
            });
        Some(Oauth {
            authorize_url: authorize_url?,
            token_url: token_url?,
            client_id,
            client_secret,
            client_id_alternatives,
            scopes,
            scope_delimiter,
            pkce,
            extra_authorize_params,
            redirect_port,
            identity,
            token_broker,
            broker_bounce,
        })
    })
}

fn extra_params(field: &Field) -> BTreeMap<String, String> {
    let params = field.non_empty().map(|name, value| {
        value.ensure(
            (KEY.accepts)(name),
            "This parameter's name is not valid.",
            &format!("Use {}.", KEY.wanted),
        );
        value.ensure(
            !HOST_OWNED_PARAMS.contains(&name),
            "Only the host may set this parameter.",
            "Remove it.",
        );
        Some((name.to_owned(), value.any_text(200)?))
    });
    field.ensure(params.len() <= 8, "This has too many parameters.", "Keep at most 8.");
    params
}

fn identity(field: &Field, hosts: &[HostPattern]) -> Option<OauthIdentity> {
    field.object(|identity| {
        let url = identity.get("url").required().bound_url(hosts);
        let label_path = identity.get("labelPath").required().spelled(&DOTTED);
        let display_template = identity.get("displayTemplate").spelled(&DISPLAY_TEMPLATE);
        let avatar_path = identity.get("avatarPath").spelled(&DOTTED);
        Some(OauthIdentity { url: url?, label_path: label_path?, display_template, avatar_path })
    })
}
