use super::{
    oauth,
    spelling::{DOTTED, HEADER, KEY},
};
use crate::{
    Connection, Exchange, ExchangeContentType, HostPattern, Inject, Network, NetworkSecret, PluginId,
    SecretSource,
    reader::{Field, Object, Seen},
    text,
};

#[derive(Clone, Copy, PartialEq)]
enum Source {
    User,
    Oauth,
    LoginEmail,
    GhCli,
    OidcToken,
}

const SOURCES: &[(&str, Source)] = &[
    ("user", Source::User),
    ("oauth", Source::Oauth),
    ("login-email", Source::LoginEmail),
    ("gh-cli", Source::GhCli),
    ("oidc-token", Source::OidcToken),
];

const CONTENT_TYPES: &[(&str, ExchangeContentType)] = &[
    ("application/json", ExchangeContentType::Json),
    ("application/x-www-form-urlencoded", ExchangeContentType::Form),
];

const HOST_OWNED_HEADERS: &[&str] = &[
    "host",
    "content-length",
    "content-type",
    "transfer-encoding",
    "connection",
    "cookie",
    "origin",
    "referer",
];

pub fn read(field: &Field, id: &PluginId, has_settings: bool, keys: &mut Seen) -> Network {
    field
        .object(|network| {
            let hosts = network.get("hosts");
            let hosts = if network.has("connections") {
                hosts.set(0..=8, host)
            } else {
                hosts.required().set(1..=8, host)
            };
            let secrets = network.get("secrets").list(1..=4, |item| {
                item.object(|object| secret(item, object, id, &hosts, has_settings, keys))
            });
            let connections = network
                .get("connections")
                .needs("settingsHtml", has_settings)
                .list(1..=2, |item| item.object(|object| connection(object, keys)));
            Some(Network { hosts, secrets, connections })
        })
        .unwrap_or_default()
}

fn host(field: &Field) -> Option<HostPattern> {
    field.name_after(|host| text::trim(host).to_lowercase())
}

fn secret(
    item: &Field,
    secret: &Object,
    id: &PluginId,
    declared: &[HostPattern],
    has_settings: bool,
    keys: &mut Seen,
) -> Option<NetworkSecret> {
    let key = keys.unique(&secret.get("key"), &KEY);
    let label = secret.get("label").required().text(64);
    let hint = secret.get("hint").text(200);
    let source = secret.get("source").choice(SOURCES).unwrap_or(Source::User);
    let is_from_account = matches!(source, Source::LoginEmail | Source::OidcToken);
    item.needs("settingsHtml", has_settings || is_from_account);
    secret
        .get("source")
        .needs("the id \"cindy-github\"", source != Source::GhCli || id.as_str() == "cindy-github");
    secret.get("input").excludes("this source", is_from_account).choice(&[("ghost", ())]);
    let url = secret.get("url").excludes("this source", is_from_account).help_url();
    let injection = secret.get("inject").required().object(|object| {
        let inject = inject(object);
        let hosts = inject_hosts(&object.get("hosts"), declared);
        fixed_injection(object, source, inject.as_ref(), &hosts);
        Some((inject?, hosts))
    });
    let exchange = exchange(secret.get("exchange").excludes("this source", source != Source::User), declared);
    let oauth = secret.get("oauth");
    if source == Source::Oauth {
        oauth.required();
    }
    let oauth = oauth::read(oauth.needs("source: \"oauth\"", source == Source::Oauth), declared);

    let source = match source {
        Source::User => SecretSource::User { exchange: exchange.map(Box::new) },
        Source::Oauth => SecretSource::Oauth(Box::new(oauth?)),
        Source::LoginEmail => SecretSource::LoginEmail,
        Source::GhCli => SecretSource::GhCli,
        Source::OidcToken => SecretSource::OidcToken,
    };
    let (inject, hosts) = injection?;
    Some(NetworkSecret { key: key?, label: label?, hint, url, source, inject, hosts })
}

fn inject(inject: &Object) -> Option<Inject> {
    let (header_field, format_field) = (inject.get("header"), inject.get("format"));
    let header = header_field.required().spelled(&HEADER).inspect(|header| {
        let is_free = !HOST_OWNED_HEADERS.contains(&header.to_ascii_lowercase().as_str());
        header_field.ensure(
            is_free,
            "Only the host may set this header.",
            "Use one such as \"Authorization\".",
        );
    });
    let format = format_field.required().template(200).inspect(|format| {
        let is_one_line = !format.contains(char::is_control);
        format_field.ensure(
            is_one_line,
            "A header cannot hold a line break or control character.",
            "Remove it.",
        );
    });
    Some(Inject { header: header?, format: format? })
}

fn inject_hosts(field: &Field, declared: &[HostPattern]) -> Vec<HostPattern> {
    if !field.is_present() {
        return declared.to_vec();
    }
    field.set(1..=8, |item| {
        let host = host(item)?;
        item.ensure(
            declared.contains(&host),
            "This is not in network.hosts.",
            "Write it the same in both lists.",
        );
        Some(host)
    })
}

/// A credential that the user never typed may travel in one way only.
fn fixed_injection(object: &Object, source: Source, inject: Option<&Inject>, hosts: &[HostPattern]) {
    let (hosts_fit, hosts_fix) = match source {
        Source::GhCli => {
            (hosts.iter().all(|host| host.as_str() == "api.github.com"), "Use [\"api.github.com\"].")
        }
        Source::OidcToken => {
            (!hosts.iter().any(HostPattern::is_wildcard), "Name each host, with no wildcard.")
        }
        _ => return,
    };
    let problem = "This source does not allow that.";
    object.get("hosts").required().ensure(hosts_fit, problem, hosts_fix);
    if let Some(inject) = inject {
        object.get("header").ensure(inject.header == "Authorization", problem, "Use \"Authorization\".");
        object.get("format").ensure(inject.format == "Bearer {value}", problem, "Use \"Bearer {value}\".");
    }
}

fn exchange(field: &Field, declared: &[HostPattern]) -> Option<Exchange> {
    field.object(|exchange| {
        let url = exchange.get("url").required().bound_url(declared);
        let body_format = exchange.get("bodyFormat").required().template(2048);
        let content_type = exchange.get("contentType").choice(CONTENT_TYPES).unwrap_or_default();
        let token_path = exchange.get("tokenPath").required().spelled(&DOTTED);
        let ttl_seconds = exchange.get("ttlSeconds").integer(60..=2_592_000).unwrap_or(3600);
        Some(Exchange {
            url: url?,
            body_format: body_format?,
            content_type,
            token_path: token_path?,
            ttl_seconds,
        })
    })
}

fn connection(connection: &Object, keys: &mut Seen) -> Option<Connection> {
    let key = keys.unique(&connection.get("key"), &KEY);
    let label = connection.get("label").required().text(64);
    let hint = connection.get("hint").text(200);
    let inject = connection.get("inject").required().object(|object| {
        object.get("hosts").ensure(
            false,
            "A connection's token goes only to its own address.",
            "Remove this.",
        );
        inject(object)
    });
    let max_connections = connection.get("maxConnections").integer(1..=8).unwrap_or(8);
    Some(Connection { key: key?, label: label?, hint, inject: inject?, max_connections })
}
