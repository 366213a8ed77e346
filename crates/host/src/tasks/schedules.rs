//! Messages that are sent at set times. Only the window saves one.

use std::{sync::Arc, time::Duration};

use alcove_api::{Failure, Schedule, SchedulePlan, Sender, TaskMessage, TaskState, code};
use alcove_contract::{now_ms, text};
use alcove_conversation::next_run;
use alcove_store::{Document, Profile};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout};
use uuid::Uuid;

use super::{Record, Task, title_from};
use crate::{Host, failure::FromStore};

/// Timers stand still while the computer sleeps, so the clock is read at least this often.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const MAX_PROMPT: usize = 32_768;

pub(super) struct Schedules {
    document: Document<Vec<Schedule>>,
    list: Mutex<Vec<Schedule>>,
    changed: Arc<Notify>,
}

impl Schedules {
    pub fn load(profile: &Profile) -> Self {
        let document = profile.document("schedules");
        let list = document.read().inspect_err(|error| crate::warn(error)).ok().flatten().unwrap_or_default();
        Self { document, list: Mutex::new(list), changed: Arc::default() }
    }

    pub fn all(&self) -> Vec<Schedule> {
        self.list.lock().clone()
    }

    pub fn next_due(&self) -> Option<u64> {
        self.list
            .lock()
            .iter()
            .filter(|schedule| schedule.plan.enabled)
            .map(|schedule| schedule.next_at)
            .min()
    }
}

impl Host {
    /// However many runs were missed while the host was away, a schedule runs once.
    pub(crate) fn start_scheduler(self: &Arc<Self>) {
        let (host, changed) = (Arc::downgrade(self), self.tasks.schedules.changed.clone());
        self.runtime.spawn(async move {
            while let Some(host) = host.upgrade() {
                host.run_due_schedules().await;
                let due = host.tasks.schedules.next_due();
                drop(host);
                match due {
                    Some(due) => {
                        let wait = Duration::from_millis(due.saturating_sub(now_ms()));
                        let _ = timeout(wait.min(LONGEST_WAIT), changed.notified()).await;
                    }
                    None => changed.notified().await,
                }
            }
        });
    }

    async fn run_due_schedules(self: &Arc<Self>) {
        for schedule in self.tasks.schedules.all() {
            if !schedule.plan.enabled || schedule.next_at > now_ms() {
                continue;
            }
            self.note_in_schedule(&schedule.id, |schedule| {
                schedule.next_at = next_run(schedule.plan.cadence, now_ms()).unwrap_or(u64::MAX);
            });
            let event = match self.run_schedule(&schedule).await {
                Ok(_) => self.audit("schedule-run", ""),
                Err(failure) => self.audit("schedule-skipped", "").field("cause", failure),
            };
            event.field("schedule", &schedule.plan.name).record();
        }
    }

    pub(super) async fn run_schedule_now(self: &Arc<Self>, id: &str) -> Result<(), Failure> {
        let schedule = self.tasks.schedules.all().into_iter().find(|schedule| schedule.id == id);
        self.show_task(&*self.run_schedule(&schedule.ok_or_else(no_such_schedule)?).await?);
        Ok(())
    }

    async fn run_schedule(self: &Arc<Self>, schedule: &Schedule) -> Result<Arc<Task>, Failure> {
        let SchedulePlan { name, prompt, setup, suggested_by, .. } = schedule.plan.clone();
        let task = match self.task(schedule.task.as_deref().unwrap_or_default()).await {
            Ok(task) if task.state() == TaskState::Idle => task,
            Ok(_) => return Err(Failure::new(code::BUSY, "The schedule's last run has not finished.")),
            Err(_) => {
                let record = Record { title: name, setup, plugin: suggested_by, ..Record::default() };
                let task = self.create_task(Uuid::new_v4(), record).await?;
                self.note_in_schedule(&schedule.id, |schedule| schedule.task = Some(task.id.to_string()));
                task
            }
        };
        self.enqueue(&task, TaskMessage { text: prompt, from: Sender::Schedule, ..TaskMessage::default() })
            .await?;
        Ok(task)
    }

    pub(super) fn save_schedule(&self, id: Option<String>, mut plan: SchedulePlan) -> Result<(), Failure> {
        plan.name = title_from(&plan.name);
        plan.setup = self.vet_setup(plan.setup, plan.suggested_by.is_some())?;
        if plan.name.is_empty() || plan.prompt.trim().is_empty() || text::length(&plan.prompt) > MAX_PROMPT {
            return Err(Failure::invalid(format!(
                "A schedule needs a name, and a message of up to {MAX_PROMPT} characters."
            )));
        }
        let next_at = next_run(plan.cadence, now_ms()).ok_or_else(|| {
            Failure::invalid("A schedule runs at a time of day, or at an interval of a minute to a year.")
        })?;
        self.change_schedules(|list| {
            let Some(id) = id else {
                list.push(Schedule { id: Uuid::new_v4().to_string(), plan, next_at, task: None });
                return Ok(());
            };
            let schedule = list.iter_mut().find(|schedule| schedule.id == id).ok_or_else(no_such_schedule)?;
            if (schedule.plan.cadence, schedule.plan.enabled) != (plan.cadence, plan.enabled) {
                schedule.next_at = next_at;
            }
            // The next run starts a task with the new setup.
            schedule.task.take_if(|_| schedule.plan.setup != plan.setup);
            schedule.plan = plan;
            Ok(())
        })
    }

    pub(super) fn delete_schedule(&self, id: &str) -> Result<(), Failure> {
        self.change_schedules(|list| {
            list.retain(|schedule| schedule.id != id);
            Ok(())
        })
    }

    /// Takes effect even if it cannot be stored, or a full disk would have a schedule run without a pause.
    fn note_in_schedule(&self, id: &str, note: impl FnOnce(&mut Schedule)) {
        let Schedules { document, list, .. } = &self.tasks.schedules;
        let mut list = list.lock();
        list.iter_mut().find(|schedule| schedule.id == id).map(note);
        document.write(&list).unwrap_or_else(crate::warn);
        self.emit(alcove_api::Event::TasksChanged);
    }

    fn change_schedules(
        &self,
        change: impl FnOnce(&mut Vec<Schedule>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Schedules { document, list, changed } = &self.tasks.schedules;
        let mut list = list.lock();
        let mut new = list.clone();
        change(&mut new)?;
        document.write(&new).or_failure()?;
        *list = new;
        drop(list);
        changed.notify_one();
        self.need_of_host_changed();
        Ok(())
    }
}

fn no_such_schedule() -> Failure {
    Failure::invalid("That schedule no longer exists.")
}
