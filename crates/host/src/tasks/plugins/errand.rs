//! `cindy.agent.errand`: one job at a time, in a task that is kept for the plugin, with its final text as the result.

use std::{collections::VecDeque, path::PathBuf, sync::Arc, time::Duration};

use alcove_api::{RunStatus, TaskEntry, TaskMessage, code};
use alcove_conversation::cut;
use alcove_worker::Access;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};
use uuid::Uuid;

use super::{check_length, denial, json_text, models::agent_kind, without_detail};
use crate::{
    Host, Page,
    bridge::Denial,
    gate::Reason,
    interactions::{begin, denied, invalid, line, parse},
    node::path_permission,
    plugin::Plugin,
    tasks::{Claim, Record, Shared, Task},
};

const ERRAND: &str = "agent:errand";
const GAP: Duration = Duration::from_secs(10);
const JOB_LIMIT: Duration = Duration::from_secs(30 * 60);
const RESULT_LIFE: Duration = Duration::from_secs(30 * 60);
const KEPT_JOBS: usize = 16;
const MAX_RESULT: usize = 65_536;

pub(super) type Jobs = VecDeque<Job>;

#[derive(Clone)]
pub(super) struct Job {
    id: String,
    task: Uuid,
    started: Instant,
    ended: watch::Receiver<Option<Ended>>,
}

struct Ended {
    at: Instant,
    outcome: Result<Value, (&'static str, String)>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Request {
    Run {},
    Query { job_id: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    task: String,
    context: Option<Value>,
    title: Option<String>,
    session_key: Option<String>,
    working_dir: Option<PathBuf>,
    mode: Option<String>,
    call_id: Option<String>,
    user_action_token: Option<String>,
}

impl Job {
    fn report(&self) -> Result<Value, Denial> {
        let mut report = match &*self.ended.borrow() {
            None => json!({"status": "running", "elapsedSeconds": self.started.elapsed().as_secs()}),
            Some(ended) => ended.outcome.clone().map_err(|(code, message)| Denial::new(code, message))?,
        };
        (report["jobId"], report["sessionId"]) = (json!(self.id), json!(self.task));
        Ok(report)
    }
}

pub(crate) async fn errand(page: Arc<Page>, json: String) -> Result<Value, Denial> {
    let plugin = page.host.permit(page.caller(), ERRAND).map_err(denied)?;
    let Request::Query { job_id } = parse(&json)? else { return start(&page, &json).await };
    let mut jobs = plugin.live.tasks.jobs.lock();
    jobs.retain(|job| job.ended.borrow().as_ref().is_none_or(|ended| ended.at.elapsed() < RESULT_LIFE));
    let job = jobs.iter().find(|job| job.id == job_id);
    job.ok_or_else(|| Denial::new("JOB_NOT_FOUND", "The plugin has no such job, or its result has lapsed."))?
        .report()
}

async fn start(page: &Arc<Page>, json: &str) -> Result<Value, Denial> {
    let host = &page.host;
    let (plugin, request): (_, Run) = begin(page, ERRAND, json)?;
    check_length("task", &request.task, 1, 32_768).map_err(invalid)?;
    let is_key_character = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_key = |key: &String| (1..=64).contains(&key.len()) && key.chars().all(is_key_character);
    if !request.session_key.as_ref().is_none_or(is_key) {
        return Err(invalid("sessionKey must have 1 to 64 letters, digits, dots, hyphens or underscores."));
    } else if request.mode.as_ref().is_some_and(|mode| mode != "wait") {
        return Err(invalid("mode must be \"wait\", or absent."));
    }
    let text = match &request.context {
        Some(context) => format!("{}\n\nContext, as JSON:\n{}", request.task, json_text("context", context)?),
        None => request.task.clone(),
    };

    let claiming = plugin.live.tasks.claiming.lock().await;
    if plugin.live.tasks.jobs.lock().iter().any(|job| job.ended.borrow().is_none()) {
        return Err(Denial::new(code::BUSY, "The plugin's last errand has not finished."));
    }
    let task = host.errand_task(&plugin, &request).await?;
    let transcript = host.transcript_of(&task).await.map_err(denial)?;
    let index = host.send_for(&plugin, ERRAND, &task, (text, None)).await.map_err(denial)?;
    plugin.live.interactions.leave_gap(ERRAND, GAP);
    if request.user_action_token.is_some_and(|token| host.redeem_click(plugin.id(), &token).is_some()) {
        host.show_task(&task);
    }
    let (end, ended) = watch::channel(None);
    let mut job = Job { id: Uuid::new_v4().to_string(), task: task.id, started: Instant::now(), ended };
    {
        let mut jobs = plugin.live.tasks.jobs.lock();
        jobs.push_front(job.clone());
        jobs.truncate(KEPT_JOBS);
    }
    drop(claiming);
    let following = host.clone();
    tokio::spawn(async move {
        let outcome = following.follow_errand(&task, &transcript, index).await;
        end.send_replace(Some(Ended { at: Instant::now(), outcome }));
    });
    // The call that it is made for does not time out meanwhile.
    while request.mode.is_some() && timeout(GAP, job.ended.changed()).await.is_err() {
        host.extend_call(page, request.call_id.as_deref().unwrap_or_default());
    }
    job.report()
}

impl Host {
    async fn errand_task(self: &Arc<Self>, plugin: &Plugin, request: &Run) -> Result<Arc<Task>, Denial> {
        let title = line("title", request.title.clone(), 100)?.unwrap_or_default();
        let super::Setting { owner, mut setup } = self.task_setting(plugin).map_err(denial)?;
        if let Some(folder) = request.working_dir.as_ref().filter(|_| setup.workdir.is_none()) {
            let keys = [Access::Read, Access::Write].map(|access| path_permission(folder, access));
            if !keys.iter().flatten().any(|key| plugin.may(key)) {
                let why = "workingDir must be a folder that the user has picked for this plugin.";
                return Err(invalid(self.refuse(plugin.id().as_str(), Reason::Traversal, why).record()));
            }
            setup.workdir = Some(folder.clone());
        }
        let mut setup = self.vet_setup(setup, true).map_err(denial)?;
        setup.agent = Some(self.tasks.agents.resolve(setup.agent.as_deref()).map_err(denial)?.name);
        let claim =
            Some(Claim { owner, key: request.session_key.clone().unwrap_or_default(), request: None });
        // When the user's setting has changed, the errand gets a new task.
        match self.tasks_where(|record| record.claim == claim && record.setup == setup).await.pop() {
            Some(task) => Ok(task),
            None => self
                .create_task_for(plugin, Record { title, setup, claim, ..Record::default() })
                .await
                .map_err(denial),
        }
    }

    async fn follow_errand(
        self: &Arc<Self>,
        task: &Arc<Task>,
        transcript: &Shared,
        index: u32,
    ) -> Result<Value, (&'static str, String)> {
        let Ok(message) = timeout(JOB_LIMIT, task.outcome_of(transcript, index)).await else {
            self.cancel_messages(task, None, |unfinished, _| unfinished == index);
            return Err((code::TIMEOUT, "The errand was stopped after 30 minutes.".to_owned()));
        };
        let TaskMessage { status: RunStatus::Completed, answer, agent, model, .. } = message else {
            let why = message
                .problem
                .map_or("The user stopped the errand.".to_owned(), |problem| without_detail(&problem));
            return Err(("TURN_FAILED", why));
        };
        let text = match answer.and_then(|answer| transcript.lock().get(answer).cloned()) {
            Some(TaskEntry::Reply { text, .. }) => cut(&text, MAX_RESULT),
            _ => String::new(),
        };
        let kind = self.tasks.agents.resolve(Some(&agent)).ok().map(|agent| agent_kind(&agent));
        Ok(json!({"status": "done", "text": text, "agentKind": kind, "model": model}))
    }
}
