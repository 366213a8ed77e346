//! The client's side of the protocol. One process holds one conversation.

use std::{ffi::OsString, io, path::Path, time::Duration};

use agent_client_protocol::{
    self as acp, Client, ErrorCode, JsonRpcRequest, Lines,
    schema::ProtocolVersion,
    v1::{ConnectionTo, Responder, schema::*},
};
use alcove_api::{AgentModel, AgentOption, AgentProblem, McpServerEntry, ProblemKind};
use alcove_contract::text::{one_line, printable};
use futures_util::{SinkExt, TryStreamExt};
use tokio::{
    process::{ChildStdin, ChildStdout},
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};
use tokio_util::{
    codec::{FramedRead, FramedWrite, LinesCodec},
    task::AbortOnDropHandle,
};

use crate::{
    cut,
    process::{LAST_WORDS, Process},
};

/// For each step before the first message. A first start can be slow.
const SETUP_LIMIT: Duration = Duration::from_secs(120);
const MAX_LINE: usize = 32 << 20;
const MAX_MODELS: usize = 500;
const MAX_OPTIONS: usize = 8;

type Connection = ConnectionTo<acp::Agent>;

/// Dropping it ends the agent's processes.
pub struct Agent {
    connection: Connection,
    hello: InitializeResponse,
    session: SessionId,
    updates: mpsc::UnboundedReceiver<Update>,
    sender: mpsc::UnboundedSender<Update>,
    _driver: AbortOnDropHandle<()>,
}

pub enum Update {
    Progress(Progress),
    Permission(PermissionRequest),
    TurnEnded(TurnOutcome),
    /// The process has ended, or has broken the protocol. Nothing follows.
    Gone(AgentProblem),
}

/// Something for a [`Recording`](crate::Recording).
pub struct Progress(pub(crate) Box<SessionUpdate>);

impl Progress {
    pub fn is_thought(&self) -> bool {
        matches!(*self.0, SessionUpdate::AgentThoughtChunk(_))
    }
}

#[derive(Debug, PartialEq)]
pub enum TurnOutcome {
    Completed,
    Cancelled,
    Failed(AgentProblem),
}

pub struct Opened {
    pub session: String,
    /// Whether the agent remembers the earlier session.
    pub resumed: bool,
    pub models: Vec<AgentModel>,
}

pub struct PermissionRequest {
    pub(crate) tool: Box<ToolCallUpdate>,
    pub options: Vec<AgentOption>,
    responder: Box<Responder<RequestPermissionResponse>>,
}

impl PermissionRequest {
    fn new(request: RequestPermissionRequest, responder: Responder<RequestPermissionResponse>) -> Self {
        use PermissionOptionKind::*;
        let options = request.options.iter().take(MAX_OPTIONS).map(|option| AgentOption {
            id: option.option_id.to_string(),
            name: cut(&one_line(&option.name), 120),
            allows: !matches!(option.kind, RejectOnce | RejectAlways),
            lasting: !matches!(option.kind, AllowOnce | RejectOnce),
        });
        Self { options: options.collect(), tool: Box::new(request.tool_call), responder: Box::new(responder) }
    }

    /// With no option, the request is withdrawn.
    pub fn answer(self, option: Option<String>) {
        let outcome = option.map_or(RequestPermissionOutcome::Cancelled, |option| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option))
        });
        // An agent that has gone needs no answer.
        let _ = self.responder.respond(RequestPermissionResponse::new(outcome));
    }

    /// The option that allows or refuses this one use.
    pub fn once(&self, allows: bool) -> Option<String> {
        let option = self.options.iter().find(|option| option.allows == allows && !option.lasting);
        option.map(|option| option.id.clone())
    }
}

impl Agent {
    /// Starts the program and completes the handshake.
    pub async fn start(
        command: &[String],
        workdir: &Path,
        environment: &[(OsString, OsString)],
    ) -> Result<Self, AgentProblem> {
        let (process, input, output) = Process::spawn(command, workdir, environment).map_err(|error| {
            AgentProblem::new(ProblemKind::NotStarted, format!("{}: {error}", command.join(" ")))
        })?;
        let (sender, updates) = mpsc::unbounded_channel();
        let (connected, connection) = oneshot::channel();
        let driver =
            AbortOnDropHandle::new(tokio::spawn(drive(process, input, output, connected, sender.clone())));
        let mut agent = Self {
            connection: connection.await.map_err(|_| AgentProblem::new(ProblemKind::Exited, ""))?,
            hello: InitializeResponse::new(ProtocolVersion::V1),
            session: SessionId::new(""),
            updates,
            sender,
            _driver: driver,
        };
        let alcove = Implementation::new("alcove", env!("CARGO_PKG_VERSION"));
        agent.hello = agent.ask(InitializeRequest::new(ProtocolVersion::V1).client_info(alcove)).await?;
        Ok(agent)
    }

    /// The name and version that the agent gave, which may be empty.
    pub fn greeting(&self) -> String {
        let info = self.hello.agent_info.as_ref();
        let named =
            info.map(|info| format!("{} {}", info.title.as_ref().unwrap_or(&info.name), info.version));
        cut(&one_line(&named.unwrap_or_default()), 100)
    }

    /// Opens the conversation: the `earlier` one, if the agent can still find it.
    pub async fn open(
        &mut self,
        workdir: &Path,
        server: Option<(&str, &McpServerEntry)>,
        earlier: Option<&str>,
        model: Option<&str>,
    ) -> Result<Opened, AgentProblem> {
        let servers = Vec::from_iter(server.map(|(name, server)| {
            let env = server.env.iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
            McpServer::Stdio(McpServerStdio::new(name, &server.command).args(server.args.clone()).env(env))
        }));
        let mut options = None;
        if let Some(earlier) = earlier {
            self.session = SessionId::new(earlier);
            options = self.resume(workdir, servers.clone()).await?;
        }
        let resumed = options.is_some();
        if !resumed {
            let opened = self.ask(NewSessionRequest::new(workdir).mcp_servers(servers)).await?;
            (self.session, options) = (opened.session_id, opened.config_options);
        }
        let choice = options.iter().flatten().find_map(model_choice);
        if let Some(model) = model {
            let offered =
                choice.as_ref().filter(|(_, models)| models.iter().any(|offered| offered.id == model));
            let (option, _) = offered.ok_or_else(|| AgentProblem::new(ProblemKind::NoModel, model))?;
            self.ask(SetSessionConfigOptionRequest::new(self.session.clone(), option.clone(), model)).await?;
        }
        // Loading replays the conversation, which the transcript has already.
        while let Ok(update) = self.updates.try_recv() {
            if let Update::Gone(problem) = update {
                return Err(problem);
            }
        }
        let models = choice.map(|(_, models)| models).unwrap_or_default();
        Ok(Opened { session: self.session.to_string(), resumed, models })
    }

    /// Nothing if the agent cannot, or has lost the session.
    async fn resume(
        &mut self,
        workdir: &Path,
        servers: Vec<McpServer>,
    ) -> Result<Option<Vec<SessionConfigOption>>, AgentProblem> {
        let (session, abilities) = (self.session.clone(), &self.hello.agent_capabilities);
        let options = if abilities.session_capabilities.resume.is_some() {
            let request = ResumeSessionRequest::new(session, workdir).mcp_servers(servers);
            self.ask(request).await.map(|resumed| resumed.config_options)
        } else if abilities.load_session {
            let request = LoadSessionRequest::new(session, workdir).mcp_servers(servers);
            self.ask(request).await.map(|loaded| loaded.config_options)
        } else {
            return Ok(None);
        };
        match options {
            Err(AgentProblem { kind: ProblemKind::Failed, .. }) => Ok(None),
            options => options.map(|options| Some(options.unwrap_or_default())),
        }
    }

    /// Starts a turn, which [`Agent::next`] follows to its end.
    pub fn prompt(&self, texts: impl IntoIterator<Item = String>) {
        let blocks = texts.into_iter().map(|text| ContentBlock::Text(TextContent::new(text))).collect();
        let sent = self.connection.send_request(PromptRequest::new(self.session.clone(), blocks));
        let (sender, methods) = (self.sender.clone(), self.hello.auth_methods.clone());
        tokio::spawn(async move {
            let failed = |kind| TurnOutcome::Failed(AgentProblem::new(kind, ""));
            let outcome = match sent.block_task().await.map(|reply| reply.stop_reason) {
                Ok(StopReason::Cancelled) => TurnOutcome::Cancelled,
                Ok(StopReason::Refusal) => failed(ProblemKind::Refused),
                Ok(StopReason::MaxTokens | StopReason::MaxTurnRequests) => failed(ProblemKind::TooLong),
                Ok(_) => TurnOutcome::Completed,
                Err(error) if is_gone(&error) => return,
                Err(error) => TurnOutcome::Failed(problem(&error, &methods)),
            };
            let _ = sender.send(Update::TurnEnded(outcome));
        });
    }

    pub fn cancel(&self) {
        // If it has gone, `next` says so.
        let _ = self.connection.send_notification(CancelNotification::new(self.session.clone()));
    }

    pub async fn next(&mut self) -> Update {
        self.updates.recv().await.expect("this holds a sender")
    }

    async fn ask<R: JsonRpcRequest>(&mut self, request: R) -> Result<R::Response, AgentProblem> {
        let answer = async {
            match self.connection.send_request(request).block_task().await {
                Ok(answer) => Ok(answer),
                Err(error) if is_gone(&error) => loop {
                    if let Update::Gone(problem) = self.next().await {
                        break Err(problem);
                    }
                },
                Err(error) => Err(problem(&error, &self.hello.auth_methods)),
            }
        };
        timeout(SETUP_LIMIT, answer).await.unwrap_or_else(|_| Err(AgentProblem::new(ProblemKind::Silent, "")))
    }
}

async fn drive(
    mut process: Process,
    input: ChildStdin,
    output: ChildStdout,
    connected: oneshot::Sender<Connection>,
    updates: mpsc::UnboundedSender<Update>,
) {
    let transport = Lines::new(
        SinkExt::<String>::sink_map_err(FramedWrite::new(input, LinesCodec::new()), io::Error::other),
        FramedRead::new(output, LinesCodec::new_with_max_length(MAX_LINE)).map_err(io::Error::other),
    );
    let (progress, requests) = (updates.clone(), updates.clone());
    let talk = Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _| {
                let _ = progress.send(Update::Progress(Progress(Box::new(notification.update))));
                Ok(())
            },
            acp::on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                let _ = requests.send(Update::Permission(PermissionRequest::new(request, responder)));
                Ok(())
            },
            acp::on_receive_request!(),
        )
        .connect_with(transport, async move |connection: Connection| {
            let _ = connected.send(connection.clone());
            connection.incoming_closed().await;
            Ok(())
        });
    let broken = tokio::select! {
        ended = talk => ended.err(),
        // A child of the agent may keep its output open.
        () = async { process.exited().await; sleep(LAST_WORDS).await } => None,
    };
    let mut detail = process.last_words().await;
    if let Some(error) = broken.filter(|_| detail.is_empty()) {
        detail = problem(&error, &[]).detail;
    }
    let _ = updates.send(Update::Gone(AgentProblem::new(ProblemKind::Exited, detail)));
}

fn is_gone(error: &acp::Error) -> bool {
    acp::is_incoming_transport_closed(error) || acp::is_connection_terminated(error)
}

fn problem(error: &acp::Error, methods: &[AuthMethod]) -> AgentProblem {
    let mut lines = vec![error.message.clone()];
    let kind = if error.code == ErrorCode::AUTH_REQUIRED {
        lines.extend(methods.iter().map(|method| match method.description() {
            Some(description) => format!("• {}: {description}", method.name()),
            None => format!("• {}", method.name()),
        }));
        ProblemKind::SignIn
    } else {
        lines.extend(
            error.data.iter().map(|data| data.as_str().map_or_else(|| data.to_string(), str::to_owned)),
        );
        ProblemKind::Failed
    };
    AgentProblem::new(kind, cut(&printable(&lines.join("\n")), 2000))
}

fn model_choice(option: &SessionConfigOption) -> Option<(SessionConfigId, Vec<AgentModel>)> {
    let (Some(SessionConfigOptionCategory::Model), SessionConfigKind::Select(select)) =
        (&option.category, &option.kind)
    else {
        return None;
    };
    let choices: Vec<_> = match &select.options {
        SessionConfigSelectOptions::Ungrouped(choices) => choices.iter().collect(),
        SessionConfigSelectOptions::Grouped(groups) => {
            groups.iter().flat_map(|group| &group.options).collect()
        }
        _ => return None,
    };
    let models = choices.into_iter().take(MAX_MODELS);
    let models = models
        .map(|model| AgentModel { id: model.value.to_string(), name: cut(&one_line(&model.name), 100) });
    Some((option.id.clone(), models.collect()))
}
