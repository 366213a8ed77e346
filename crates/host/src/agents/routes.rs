//! What the HTTP listener asks: who a caller is, and whether a plugin's route may run for them.

use std::sync::Arc;

use alcove_api::{CallSuccess, Failure, Role, SetupState, ToolCall, code};
use alcove_contract::{Audience, Route, Tool, quote};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Number, Value, value::to_raw_value};
use url::form_urlencoded;

use super::{Standing, TokenDigest};
use crate::{
    Host,
    gate::{Permit, RUN, Reason, Refusal},
    plugin::Plugin,
    sessions::Client,
};

const ROUTE_NOT_FOUND: &str = "ROUTE_NOT_FOUND";

/// A request under `/plugins/<plugin>/api`, as it arrived.
pub struct RouteCall<'a> {
    pub plugin: &'a str,
    pub method: &'a str,
    /// What follows `/api`, still encoded.
    pub path: &'a str,
    /// Still encoded, with no `?`.
    pub query: &'a str,
    pub body: &'a [u8],
    pub token: Option<&'a str>,
}

#[derive(Debug)]
pub struct HttpFailure {
    pub status: u16,
    pub failure: Failure,
}

impl From<Failure> for HttpFailure {
    fn from(failure: Failure) -> Self {
        let status = match failure.error_code.as_str() {
            code::INVALID_REQUEST => 400,
            code::UNAUTHENTICATED => 401,
            code::PERMISSION_DENIED => 403,
            ROUTE_NOT_FOUND | code::NOT_INSTALLED | code::ASLEEP | code::TOOL_NOT_FOUND => 404,
            code::BUSY => 429,
            code::CRASHED => 502,
            code::SETUP_REQUIRED | code::KEYCHAIN_UNAVAILABLE => 503,
            code::TIMEOUT => 504,
            _ => 500,
        };
        Self { status, failure }
    }
}

impl From<Refusal> for HttpFailure {
    fn from(refusal: Refusal) -> Self {
        Failure::from(refusal).into()
    }
}

impl Host {
    /// Whether the token is an agent's.
    pub fn authenticate(&self, token: Option<&str>) -> Result<(), HttpFailure> {
        Ok(self.require_token("", token).map(drop)?)
    }

    /// The guards run in order: active, authenticated, role, permission.
    pub async fn run_route(self: &Arc<Self>, call: RouteCall<'_>) -> Result<CallSuccess, HttpFailure> {
        let id = call.plugin;
        let path = call.path.strip_prefix('/').unwrap_or(call.path);
        let segments: Vec<_> = path
            .split_terminator('/')
            .map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned())
            .collect();
        // One answer for whatever is missing, so that a caller with no token learns nothing from it.
        let absent = |_logged: Refusal| {
            Failure::new(ROUTE_NOT_FOUND, format!("There is no route {} {}.", call.method, quote(call.path)))
        };
        let plugin = self.permit(id, RUN).map_err(absent)?;
        let (route, tool) = self.active_route(&plugin, call.method, &segments).map_err(absent)?;

        let standing = match call.token {
            None if plugin.manifest().audience_of(route) == Audience::Public => Standing::default(),
            token => self.require_token(id, token)?,
        };
        if !standing.sees_tool(id, &tool.name) {
            let refusal = self.refuse_as_absent(id, Reason::Hidden).field("tool", &tool.name);
            return Err(absent(standing.record(refusal)).into());
        }
        if route.auth == Audience::Admin && standing.role != Role::Admin {
            let refusal = self.refuse(id, Reason::WrongRole, "This route is for agents with the role admin.");
            return Err(standing.record(refusal.field("tool", &tool.name)).into());
        }
        for permission in [&route.permission, &tool.permission] {
            self.require_permission(&standing, &plugin, &tool.name, permission.as_deref())?;
        }

        let args = arguments(&call, tool, route.parameters(&segments).unwrap_or_default())?;
        // An agent's call would open the setup form. A route puts nothing before the user.
        if self.assess(&plugin).state != SetupState::Ready {
            let message = format!("{id} needs setup. The user can finish it in Alcove.");
            return Err(Failure::new(code::SETUP_REQUIRED, message).into());
        }
        let session = self.session(Client::Route(call.token.map(TokenDigest::of)), None);
        let args = Some(to_raw_value(&args).map_err(Failure::internal)?);
        let call = ToolCall { ghost_id: id.to_owned(), tool: tool.name.clone(), args, ..ToolCall::default() };
        Ok(self.call_tool(&session, call).await?)
    }

    /// Answers `permission=NAME`, with `plugin=ID` to ask about one plugin alone.
    pub fn check_permission(&self, token: Option<&str>, query: &str) -> Result<bool, HttpFailure> {
        let standing = self.require_token("", token)?;
        let given = |wanted: &str| {
            form_urlencoded::parse(query.as_bytes())
                .find(|(name, _)| name == wanted)
                .map(|(_, value)| value.into_owned())
        };
        let only = given("plugin");
        let permission = given("permission")
            .ok_or_else(|| Failure::invalid("Name the permission, as in ?permission=notes.read."))?;
        let mut plugins = self.plugins.all();
        plugins.retain(|plugin| {
            let id = plugin.id().as_str();
            plugin.may(RUN)
                && standing.sees(id)
                && only.as_ref().is_none_or(|only| only == id)
                && plugin.manifest().access.permissions.contains(&permission)
        });
        // One plugin cannot hand out another's permission by using the same name.
        let allowed =
            !plugins.is_empty() && plugins.iter().all(|plugin| standing.holds(plugin, Some(&permission)));
        if !allowed {
            let refusal = self.refuse(only.as_deref().unwrap_or_default(), Reason::MissingPermission, "");
            standing.record(refusal.field("needs", &permission));
        }
        Ok(allowed)
    }

    /// The route, if the plugin declares it and the user has granted both it and its tool.
    fn active_route<'a>(
        &self,
        plugin: &'a Permit,
        method: &str,
        segments: &[String],
    ) -> Result<(&'a Route, &'a Tool), Refusal> {
        let (plugin, id): (&Plugin, _) = (plugin, plugin.id().as_str());
        let route = plugin.manifest().access.route(method, segments);
        let (route, tool) = route
            .and_then(|route| Some((route, plugin.manifest().tool(&route.tool)?)))
            .ok_or_else(|| self.refuse(id, Reason::NotDeclared, "").field("capability", "route").record())?;
        match [route.permission_key(), format!("tool:{}", tool.name)].iter().find(|key| !plugin.may(key)) {
            Some(key) => Err(self.refuse_ungranted(plugin, key).record()),
            None => Ok((route, tool)),
        }
    }
}

/// The query, then the body's members, then the path's parameters. The later wins.
fn arguments(
    call: &RouteCall,
    tool: &Tool,
    parameters: Vec<(&str, &str)>,
) -> Result<Map<String, Value>, Failure> {
    let member = |name: &str, text: &str| (name.to_owned(), typed(tool, name, text));
    let mut args: Map<_, _> =
        form_urlencoded::parse(call.query.as_bytes()).map(|(name, text)| member(&name, &text)).collect();
    if !call.body.is_empty() {
        let body: Map<_, _> = serde_json::from_slice(call.body).map_err(|cause| {
            Failure::invalid(format!("The body must be empty or a JSON object: {cause}."))
        })?;
        args.extend(body);
    }
    args.extend(parameters.into_iter().map(|(name, text)| member(name, text)));
    Ok(args)
}

/// A URL holds only text, so the tool's schema says what is a number or a boolean.
fn typed(tool: &Tool, name: &str, text: &str) -> Value {
    let wanted = tool.parameters.as_ref().and_then(|schema| schema.get("properties")?[name]["type"].as_str());
    let parsed = match wanted {
        Some("integer" | "number") => text.parse::<Number>().ok().map(Value::from),
        Some("boolean") => text.parse::<bool>().ok().map(Value::from),
        _ => None,
    };
    parsed.unwrap_or_else(|| text.into())
}
