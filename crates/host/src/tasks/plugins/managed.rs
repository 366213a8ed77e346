//! `cindy.tasks`: tasks that a plugin creates, sends to and polls. It can reach no others.

use std::sync::Arc;

use alcove_api::{AgentMode, Answer, Asker, Failure, Question, TaskEntry, TaskMessage, TaskState, code};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{Setting, check_length, models::Route, without_detail};
use crate::{
    Host, Page,
    gate::{Permit, Reason},
    plugin::permission_in,
    tasks::{Claim, MAX_TITLE, Record, Task, agents::HOST_NOT_READY},
};

const TASKS: &str = "agent:tasks";
const OPERATIONS: &[&str] = &[
    "capabilities",
    "models",
    "create",
    "get",
    "list",
    "send",
    "getRun",
    "listRuns",
    "cancel",
    "readMessages",
    "setModel",
];
const MAX_PAGE: usize = 100;
const TASK_BUSY: &str = "TASK_BUSY";
const TASK_NOT_FOUND: &str = "TASK_NOT_FOUND";

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
enum Request {
    Capabilities {},
    Models {},
    Create {
        request_key: String,
        title: String,
        route: Option<Route>,
        isolated_workspace: Option<bool>,
        call_id: Option<String>,
    },
    Get {
        task_id: String,
    },
    List {
        after: Option<String>,
        limit: Option<usize>,
    },
    Send {
        task_id: String,
        request_key: String,
        expected_revision: u64,
        text: String,
    },
    GetRun {
        run_id: String,
    },
    ListRuns {
        task_id: String,
        after: Option<String>,
        limit: Option<usize>,
    },
    Cancel {
        run_id: String,
        request_key: String,
    },
    ReadMessages {
        task_id: String,
        after: Option<String>,
        limit: Option<usize>,
    },
    SetModel {
        task_id: String,
        expected_revision: u64,
        route: Route,
    },
}

struct Manager<'a> {
    host: &'a Arc<Host>,
    page: &'a Page,
    plugin: Permit,
    setting: Setting,
}

pub(crate) async fn manage(page: Arc<Page>, json: String) -> Result<Value, Value> {
    let answer = async {
        let plugin =
            approved(&page).await.map_err(|failure| Failure::new(code::PERMISSION_DENIED, failure))?;
        let request = serde_json::from_str(&json).and_then(|mut members: Map<String, Value>| {
            members.remove("type");
            serde_json::from_value(members.into())
        });
        let request =
            request.map_err(|error| Failure::invalid(format!("The request is malformed: {error}.")))?;
        let setting = page.host.task_setting(&plugin)?;
        Manager { host: &page.host, page: &page, plugin, setting }.answer(request).await
    };
    answer.await.map(|data| json!({"data": data})).map_err(|failure: Failure| {
        let code = if failure.error_code == code::BUSY { TASK_BUSY } else { &failure.error_code };
        let retryable = [TASK_BUSY, HOST_NOT_READY].contains(&code);
        json!({"error": {"code": code, "message": failure.message, "retryable": retryable}})
    })
}

/// The grant is the recorded approval. Without it the user is asked, once while the host runs.
async fn approved(page: &Page) -> Result<Permit, Failure> {
    let (host, live) = (&page.host, page.live.clone());
    let mut asked = live.tasks.asked.lock().await;
    let plugin = host.admit(page.caller())?;
    if !plugin.receipt.grants.contains(TASKS)
        && !*asked
        && host.can_ask()
        && let Some(permission) = permission_in(&host.localized(&plugin), TASKS)
    {
        *asked = true;
        if host.ask(Some(&plugin), Asker::Plugin, Question::Grant { permission }).await? == Answer::Confirm {
            host.add_grant(&plugin, TASKS.to_owned()).await?;
        }
    }
    let plugin = host.permit(page.caller(), TASKS)?;
    page.note_use(TASKS);
    Ok(plugin)
}

fn reused_key() -> Failure {
    Failure::new("IDEMPOTENCY_CONFLICT", "That requestKey has been used for a different request.")
}

/// A run has the id of its message.
fn entry_id(task: &Task, index: u32) -> String {
    format!("{}:{index}", task.id)
}

fn index_after(task: &Task, cursor: Option<&str>) -> Result<u32, Failure> {
    let index =
        |cursor: &str| cursor.strip_prefix(&format!("{}:", task.id))?.parse::<u32>().ok()?.checked_add(1);
    cursor.map_or(Some(0), index).ok_or_else(bad_cursor)
}

fn bad_cursor() -> Failure {
    Failure::invalid("after must be the nextCursor of an earlier page, or the id of one of its items.")
}

/// `cursor` names the member of an item that the next page starts after.
fn page_of(items: impl Iterator<Item = Value>, limit: Option<usize>, cursor: &str) -> Result<Value, Failure> {
    let limit = Some(limit.unwrap_or(50)).filter(|limit| (1..=MAX_PAGE).contains(limit));
    let limit = limit.ok_or_else(|| Failure::invalid(format!("limit must be 1 to {MAX_PAGE}.")))?;
    let mut items: Vec<_> = items.take(limit + 1).collect();
    let next = (items.len() > limit).then(|| items[limit - 1][cursor].clone());
    items.truncate(limit);
    Ok(json!({"items": items, "nextCursor": next}))
}

impl Manager<'_> {
    async fn answer(&self, request: Request) -> Result<Value, Failure> {
        let host = self.host;
        match request {
            Request::Capabilities {} => Ok(json!({
                "version": 1, "experimental": true, "operations": OPERATIONS,
                "targets": ["own-plugin-local-session"], "maxPageSize": MAX_PAGE,
                "exactRoute": true, "sourceCallContext": true,
            })),
            Request::Models {} => Ok(host.routes()),
            Request::Create { request_key, title, route, isolated_workspace, call_id } => {
                let isolated = isolated_workspace.unwrap_or_default();
                Ok(self.describe(&*self.create(request_key, title, route, isolated, call_id).await?))
            }
            Request::Get { task_id } => Ok(self.describe(&*self.own(&task_id, true).await?)),
            Request::List { after, limit } => {
                let mut tasks = host.tasks_where(|record| self.claim_in(record).is_some()).await;
                tasks.sort_by_cached_key(|task| (task.record.lock().created_at, task.id));
                let position =
                    |after| tasks.iter().position(|task| task.id.to_string() == after).map(|at| at + 1);
                let rest = tasks[after.map_or(Some(0), position).ok_or_else(bad_cursor)?..].iter();
                page_of(
                    rest.filter(|task| !task.is_deleted()).map(|task| self.describe(task)),
                    limit,
                    "taskId",
                )
            }
            Request::Send { task_id, request_key, expected_revision, text } => {
                let task = self.own(&task_id, false).await?;
                let index = self.send(&task, request_key, expected_revision, text).await?;
                self.run(&entry_id(&task, index), false).await
            }
            Request::GetRun { run_id } => self.run(&run_id, false).await,
            Request::Cancel { run_id, request_key } => {
                check_length("requestKey", &request_key, 1, 128)?;
                self.run(&run_id, true).await
            }
            Request::ListRuns { task_id, after, limit } => {
                let task = self.own(&task_id, false).await?;
                let transcript = host.transcript_of(&task).await?;
                let transcript = transcript.lock();
                let entries = transcript.from(index_after(&task, after.as_deref())?);
                let runs = entries
                    .filter_map(|(index, ..)| self.describe_run(&task, index, transcript.message(index)?));
                page_of(runs, limit, "runId")
            }
            Request::ReadMessages { task_id, after, limit } => {
                let task = self.own(&task_id, false).await?;
                let transcript = host.transcript_of(&task).await?;
                let transcript = transcript.lock();
                let messages = transcript.from(index_after(&task, after.as_deref())?).filter_map(|(index, at, entry)| {
                    let (role, content) = match entry {
                        TaskEntry::Message(message) => ("user", &message.text),
                        TaskEntry::Reply { text, .. } => ("assistant", text),
                        _ => return None,
                    };
                    Some(json!({"id": entry_id(&task, index), "role": role, "content": content, "createdAt": at}))
                });
                page_of(messages, limit, "id")
            }
            Request::SetModel { task_id, expected_revision, route } => {
                let task = self.own(&task_id, false).await?;
                let chosen = host.resolve_route(&route)?;
                if task.state() != TaskState::Idle {
                    return Err(Failure::new(
                        TASK_BUSY,
                        "The model can be changed once the task's runs are over.",
                    ));
                }
                let changed = host.change_task(&task, |record| {
                    check_revision(record, expected_revision, "STALE_REVISION")?;
                    (record.setup.agent, record.setup.model) = chosen;
                    Ok(())
                });
                changed.await?;
                Ok(json!({"status": "applied", "task": self.describe(&task)}))
            }
        }
    }

    fn claim_in<'r>(&self, record: &'r Record) -> Option<&'r Claim> {
        record.claim.as_ref().filter(|claim| claim.owner == self.setting.owner && claim.request.is_some())
    }

    /// Another's task and an invented one are refused alike.
    async fn own(&self, id: &str, or_deleted: bool) -> Result<Arc<Task>, Failure> {
        match self.host.stored_task(id).await.filter(|task| self.claim_in(&task.record.lock()).is_some()) {
            Some(task) if or_deleted || !task.is_deleted() => Ok(task),
            Some(_) => Err(Failure::new(TASK_NOT_FOUND, "The user has deleted that task.")),
            None => {
                let why = "This plugin has created no task with that id.";
                let refusal = self.host.refuse(self.plugin.id().as_str(), Reason::ForeignTask, why).record();
                Err(Failure::new(TASK_NOT_FOUND, refusal))
            }
        }
    }

    async fn create(
        &self,
        key: String,
        title: String,
        route: Option<Route>,
        isolated: bool,
        call_id: Option<String>,
    ) -> Result<Arc<Task>, Failure> {
        check_length("requestKey", &key, 1, 128)?;
        check_length("title", &title, 1, MAX_TITLE)?;
        let request = Some(hex::encode(Sha256::digest(json!([title, route, isolated]).to_string())));
        let claim = Claim { owner: self.setting.owner, key, request };
        let _claiming = self.plugin.live.tasks.claiming.lock().await;
        let has_key = |record: &Record| self.claim_in(record).is_some_and(|known| known.key == claim.key);
        if let Some(task) = self.host.tasks_where(has_key).await.pop() {
            return if task.record().claim == Some(claim) { Ok(task) } else { Err(reused_key()) };
        }
        let mut setup = self.setting.setup.clone();
        setup.workdir.take_if(|_| isolated);
        if let Some(route) = route {
            (setup.agent, setup.model) = self.host.resolve_route(&route)?;
        } else if let Some(call_id) = call_id.filter(|_| setup.agent.is_none()) {
            let call = self.host.require_live_call(self.page, &call_id)?;
            if let Ok(source) = self.host.task(&call.conversation.id.to_string()).await {
                let source = source.record().setup;
                (setup.agent, setup.model) = (source.agent, source.model);
            }
        }
        self.host
            .create_task_for(&self.plugin, Record { title, setup, claim: Some(claim), ..Record::default() })
            .await
    }

    async fn send(&self, task: &Arc<Task>, key: String, revision: u64, text: String) -> Result<u32, Failure> {
        check_length("requestKey", &key, 1, 128)?;
        check_length("text", &text, 1, 32_768)?;
        let _claiming = self.plugin.live.tasks.claiming.lock().await;
        let transcript = self.host.transcript_of(task).await?;
        let earlier = transcript.lock().from(0).rev().find_map(|(index, _, entry)| match entry {
            TaskEntry::Message(sent) if sent.request_key.as_ref() == Some(&key) => {
                Some((index, sent.text == text))
            }
            _ => None,
        });
        if let Some((index, is_same)) = earlier {
            return if is_same { Ok(index) } else { Err(reused_key()) };
        }
        check_revision(&task.record(), revision, "REVISION_CONFLICT")?;
        self.host.send_for(&self.plugin, TASKS, task, (text, Some(key))).await
    }

    async fn run(&self, id: &str, cancel: bool) -> Result<Value, Failure> {
        let (task, index) = id.split_once(':').unwrap_or((id, ""));
        let task = self.own(task, false).await?;
        let transcript = self.host.transcript_of(&task).await?;
        let index = index.parse().ok();
        let describe = || self.describe_run(&task, index?, transcript.lock().message(index?)?);
        if cancel && describe().is_some() {
            self.host.cancel_messages(&task, None, |unfinished, _| Some(unfinished) == index);
        }
        describe().ok_or_else(|| Failure::new(TASK_NOT_FOUND, "This plugin has started no run with that id."))
    }

    fn describe(&self, task: &Task) -> Value {
        let Record { title, setup, revision, deleted, .. } = task.record();
        json!({
            "taskId": task.id,
            "title": title,
            "status": if deleted { "deleted" } else { "active" },
            "revision": revision,
            "resolvedConfig": self.host.route_of(&setup.agent.unwrap_or_default(), setup.model.as_deref()),
            "permissionMode": if setup.mode == AgentMode::ReadOnly { "plan" } else { "ask" },
        })
    }

    /// Nothing for what the user typed into the task.
    fn describe_run(&self, task: &Task, index: u32, message: &TaskMessage) -> Option<Value> {
        message.request_key.as_ref()?;
        let mut run = json!({
            "runId": entry_id(task, index),
            "taskId": task.id,
            "inputMessageId": entry_id(task, index),
            "status": message.status,
            "acceptedAt": message.accepted_at,
            "acceptedConfig": self.host.route_of(&message.agent, message.model.as_deref()),
            "outputMessageId": message.answer.map(|answer| entry_id(task, answer)),
            "completedAt": message.completed_at,
            "error": message.problem.as_ref().map(|problem| json!({"code": "TURN_FAILED", "message": without_detail(problem)})),
            "usage": {"status": "unavailable", "reason": "Agents do not report what a run has used."},
        });
        run.as_object_mut()?.retain(|_, value| !value.is_null());
        Some(run)
    }
}

fn check_revision(record: &Record, expected: u64, code: &str) -> Result<(), Failure> {
    match record.revision == expected {
        true => Ok(()),
        false => {
            Err(Failure::new(code, format!("The task is at revision {}. Get it again.", record.revision)))
        }
    }
}
