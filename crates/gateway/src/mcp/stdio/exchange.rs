//! Lines in and lines out, for one client on stdio.
//!
//! A well-formed `tools/call` runs right here, with its arguments as they were written and no hop between tasks.
//! Every other message goes through `rmcp`.

use std::{
    collections::{HashMap, HashSet},
    convert::Infallible,
    future::ready,
    io,
};

use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, Abortable, BoxFuture, abortable},
    stream::FuturesUnordered,
};
use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolRequestMethod, CallToolResult, ClientJsonRpcMessage, ClientNotification, ClientRequest,
        GetMeta, JsonRpcMessage, JsonRpcVersion2_0, ProgressNotification, ProtocolVersion, RequestId,
        RequestMetaObject, ServerJsonRpcMessage, ServerNotification, ServerResult,
    },
    service::{RunningService, serve_directly},
    transport::Transport,
};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::ledger::Ledger;
use crate::mcp::{Handler, MESSAGE_BYTES, Revision, Server, parameters::Arguments};

const MAX_SUBSCRIPTIONS: usize = 16;
/// Of the requests that wait for nothing, such as lists. Any more stay unread until there is room.
const QUERIES_AT_ONCE: usize = 8;

pub(super) struct Exchange<'a> {
    pub ledger: &'a mut Ledger,
    server: Server,
    calls: FuturesUnordered<Abortable<BoxFuture<'static, ServerJsonRpcMessage>>>,
    in_flight: HashMap<RequestId, AbortHandle>,
    queries: HashSet<RequestId>,
    to_service: UnboundedSender<ClientJsonRpcMessage>,
    to_client: UnboundedSender<ServerJsonRpcMessage>,
    outgoing: UnboundedReceiver<ServerJsonRpcMessage>,
    _service: RunningService<RoleServer, Handler>,
}

#[derive(Deserialize)]
struct Call {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    id: RequestId,
    params: CallParameters,
}

#[derive(Deserialize)]
struct CallParameters {
    name: String,
    arguments: Option<Arguments>,
    #[serde(default, rename = "_meta")]
    meta: RequestMetaObject,
}

impl<'a> Exchange<'a> {
    pub fn new(server: Server, ledger: &'a mut Ledger) -> Self {
        let ((to_service, incoming), (to_client, outgoing)) = (unbounded_channel(), unbounded_channel());
        for message in ledger.standing.iter().filter_map(|(_, line)| serde_json::from_str(line).ok()) {
            let _ = to_service.send(message);
        }
        // With no handshake of its own, since the client may have had that with another host.
        let service =
            serve_directly(Handler::from(server.clone()), Channels(incoming, to_client.clone()), None);
        let (calls, in_flight, queries) = Default::default();
        Self { ledger, server, calls, in_flight, queries, to_service, to_client, outgoing, _service: service }
    }

    pub fn has_room(&self) -> bool {
        self.queries.len() < QUERIES_AT_ONCE
    }

    /// Takes what was read from stdin. Gives false if that has closed.
    pub fn accept(&mut self, line: io::Result<Vec<u8>>) -> bool {
        match line {
            Ok(line) if line.trim_ascii().is_empty() => {}
            Ok(line) => match simdutf8::basic::from_utf8(&line).map(serde_json::from_str::<Call>) {
                Ok(Ok(call)) if is_complete(&call.params.meta) => self.start(call),
                _ => self.forward(&line),
            },
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                let message =
                    format!("A message can have {} MiB. Pass large data as a file.", MESSAGE_BYTES >> 20);
                self.send(JsonRpcMessage::error(ErrorData::invalid_request(message, None), None));
            }
            Err(_) => return false,
        }
        true
    }

    /// The next line for the client. Safe to cancel. A client that `is_behind` gets no progress.
    pub async fn next(&mut self, is_behind: bool) -> Vec<u8> {
        loop {
            let message = tokio::select! {
                biased;
                Some(message) = self.outgoing.recv() => message,
                Some(ended) = self.calls.next() => match ended {
                    // Behind any progress that it has just reported.
                    Ok(response) => {
                        self.send(response);
                        continue;
                    }
                    Err(_) => continue,
                },
            };
            if !(is_behind && is_progress(&message)) && self.note(&message) {
                return line_of(&message);
            }
        }
    }

    /// Whether the message is to be sent.
    fn note(&mut self, message: &ServerJsonRpcMessage) -> bool {
        let answered = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Notification(news)
                if matches!(
                    news.notification,
                    ServerNotification::SubscriptionsAcknowledgedNotification(_)
                ) =>
            {
                // A subscription that came from the ledger has been acknowledged before.
                let id = news.notification.get_meta().subscription_id();
                return id.filter(|id| self.ledger.owes(id)).map(|id| self.ledger.note_answer(id)).is_some();
            }
            _ => None,
        };
        if let Some(id) = answered {
            self.in_flight.remove(id);
            self.queries.remove(id);
            self.ledger.end_subscription(id);
            self.ledger.note_answer(id.clone());
        }
        true
    }

    fn start(&mut self, Call { id, params: CallParameters { name, arguments, meta }, .. }: Call) {
        let revision = Revision::of(&meta);
        if !self.take_on(&id, Some(revision)) {
            return;
        }
        let (server, to_client, own_id) = (self.server.clone(), self.to_client.clone(), id.clone());
        let call = async move {
            let notify = |step| {
                let news = ServerNotification::ProgressNotification(ProgressNotification::new(step));
                ready(to_client.send(JsonRpcMessage::notification(news)).is_ok())
            };
            let result =
                server.call(&name, &arguments.unwrap_or_default(), meta.get_progress_token(), notify).await;
            response(own_id, result, revision)
        };
        let (call, abort) = abortable(call.boxed());
        self.in_flight.insert(id, abort);
        self.calls.push(call);
    }

    fn forward(&mut self, line: &[u8]) {
        let message = match serde_json::from_slice::<ClientJsonRpcMessage>(line) {
            Ok(message) => message,
            Err(cause) => return self.send(refusal(line, &cause)),
        };
        // Its queue has no bound, so the service gets only what is counted here.
        let is_for_service = match &message {
            JsonRpcMessage::Request(request) => {
                self.take_on(&request.id, None)
                    && match request.request {
                        ClientRequest::SubscriptionsListenRequest(_) => {
                            self.subscribe(Some(&request.id), line)
                        }
                        _ => self.queries.insert(request.id.clone()),
                    }
            }
            JsonRpcMessage::Notification(news) => match &news.notification {
                ClientNotification::InitializedNotification(_) => {
                    !self.ledger.is_standing(None) && self.subscribe(None, line)
                }
                ClientNotification::CancelledNotification(cancelled) => {
                    cancelled.params.request_id.as_ref().is_some_and(|id| self.cancel(id))
                }
                _ => false,
            },
            _ => false,
        };
        if is_for_service {
            // The service lives as long as this does.
            let _ = self.to_service.send(message);
        }
    }

    /// Refuses an id that is in use, since the client could not tell the answers apart.
    fn take_on(&mut self, id: &RequestId, call: Option<Revision>) -> bool {
        if self.in_flight.contains_key(id) || self.queries.contains(id) || self.ledger.is_standing(Some(id)) {
            let message = "A request with this id is still open. Give each request an id of its own.";
            let error = ErrorData::invalid_request(message, Some(json!({ "id": id })));
            self.send(JsonRpcMessage::error(error, None));
            return false;
        }
        self.ledger.owed.push((id.clone(), call));
        true
    }

    fn subscribe(&mut self, id: Option<&RequestId>, line: &[u8]) -> bool {
        if id.is_some() && self.ledger.standing.len() >= MAX_SUBSCRIPTIONS {
            let message = format!("{MAX_SUBSCRIPTIONS} subscriptions are open. Cancel one first.");
            self.send(JsonRpcMessage::error(ErrorData::invalid_request(message, None), id.cloned()));
            return false;
        }
        self.ledger.standing.push((id.cloned(), String::from_utf8_lossy(line).into_owned()));
        true
    }

    /// Gives whether it was a subscription. A query is as good as answered, and is left to end.
    fn cancel(&mut self, id: &RequestId) -> bool {
        let is_subscription = self.ledger.is_standing(Some(id));
        if self.in_flight.remove(id).inspect(|call| call.abort()).is_some() || is_subscription {
            self.ledger.forget(id);
        }
        is_subscription
    }

    fn send(&self, message: ServerJsonRpcMessage) {
        let _ = self.to_client.send(message);
    }
}

fn is_progress(message: &ServerJsonRpcMessage) -> bool {
    matches!(message, JsonRpcMessage::Notification(news) if matches!(news.notification, ServerNotification::ProgressNotification(_)))
}

/// If not, `rmcp` words the refusal.
fn is_complete(meta: &RequestMetaObject) -> bool {
    meta.protocol_version().is_none_or(|version| {
        ProtocolVersion::KNOWN_VERSIONS.contains(&version) && meta.missing_required_keys(&version).is_empty()
    })
}

pub(super) fn response(
    id: RequestId,
    result: Result<CallToolResult, ErrorData>,
    revision: Revision,
) -> ServerJsonRpcMessage {
    match result {
        Ok(mut result) => {
            result.result_type = result.result_type.filter(|_| revision == Revision::Current);
            JsonRpcMessage::response(ServerResult::CallToolResult(result), id)
        }
        Err(error) => JsonRpcMessage::error(error, Some(id)),
    }
}

// The parser's own message is left out, because it can quote a secret.
fn refusal(line: &[u8], cause: &serde_json::Error) -> ServerJsonRpcMessage {
    let error = match cause.is_data() {
        true => ErrorData::invalid_request("This is not a message of MCP.", None),
        false => ErrorData::parse_error("This line is not JSON.", None),
    };
    JsonRpcMessage::error(error, Heading::of(line).id)
}

/// What can be told of any line.
#[derive(Default, Deserialize)]
pub(super) struct Heading {
    pub id: Option<RequestId>,
    #[serde(default)]
    pub method: String,
    #[serde(default)]
    pub params: Cancellation,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cancellation {
    pub request_id: Option<RequestId>,
}

impl Heading {
    pub fn of(line: &[u8]) -> Self {
        serde_json::from_slice(line).unwrap_or_default()
    }
}

pub(super) fn line_of(message: &ServerJsonRpcMessage) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages have only text for keys");
    line.push(b'\n');
    line
}

struct Channels(UnboundedReceiver<ClientJsonRpcMessage>, UnboundedSender<ServerJsonRpcMessage>);

impl Transport<RoleServer> for Channels {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + 'static {
        let _ = self.1.send(message);
        ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
