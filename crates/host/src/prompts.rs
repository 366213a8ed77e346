//! Questions for the user. Only the host's own window can answer one, and no way to ask means no.

use std::{io, path::PathBuf, time::Duration};

use alcove_api::{Answer, Asker, Event, Failure, PluginName, Prompt, Question, Surface, code};
use alcove_contract::PluginId;
use parking_lot::Mutex;
use tokio::{sync::oneshot, time::timeout};
use url::Url;

use crate::{
    Host, Session,
    gate::{Reason, Refusal},
    node::FULL_ACCESS,
    plugin::Plugin,
};

const MAX_WAITING: usize = 32;
pub(crate) const PROMPT_LIMIT: Duration = Duration::from_secs(10 * 60);

/// How the host gets a person's attention.
pub trait Prompter: Send + Sync {
    /// Opens or raises the window, and gives it these files to install.
    fn show_window(&self, files: Vec<PathBuf>);
    fn open_browser(&self, url: &Url) -> io::Result<()>;
}

#[derive(Default)]
pub(crate) struct Prompts(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    waiting: Vec<(Prompt, oneshot::Sender<Answer>)>,
    last_id: u32,
}

impl Prompts {
    pub fn list(&self) -> Vec<Prompt> {
        self.0.lock().waiting.iter().map(|(prompt, _)| prompt.clone()).collect()
    }

    /// A setup form may hold the plugin's own settings page. No other page shows beside a prompt.
    pub fn leave_room_for(&self, id: &PluginId, surface: Surface) -> bool {
        let waiting = &self.0.lock().waiting;
        // The window puts any other question on top of a setup form.
        waiting.iter().all(|(prompt, _)| matches!(prompt.question, Question::Setup { .. }))
            && waiting.first().is_none_or(|(prompt, _)| {
                surface == Surface::Settings && prompt.plugin.as_ref().is_some_and(|plugin| &plugin.id == id)
            })
    }
}

/// Takes the prompt down when whoever asked stops waiting.
struct Posted<'a>(&'a Host, u32);

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.0.answer(self.1, Answer::Cancel);
    }
}

impl Host {
    pub(crate) async fn ask(
        &self,
        about: Option<&Plugin>,
        asker: Asker,
        question: Question,
    ) -> Result<Answer, Refusal> {
        self.ask_about(about.map(|plugin| self.name_of(plugin)), asker, question).await
    }

    /// Waits for the user. A prompt that is left alone for ten minutes counts as cancelled.
    pub(crate) async fn ask_about(
        &self,
        plugin: Option<PluginName>,
        asker: Asker,
        question: Question,
    ) -> Result<Answer, Refusal> {
        let subject = plugin.as_ref().map(|plugin| plugin.id.to_string()).unwrap_or_default();
        if !self.can_ask() {
            let message = "This needs the user's answer, and this host has no window to ask in. Open Alcove \
                           on the desktop and try again.";
            return Err(self.refuse(&subject, Reason::NobodyToAsk, message).record());
        }
        let (sender, answer) = oneshot::channel();
        let posted = {
            let mut queue = self.prompts.0.lock();
            if queue.waiting.len() >= MAX_WAITING {
                let message = "Too many questions are waiting in Alcove's window. Answer those first.";
                return Err(self.refuse(&subject, Reason::OverLimit, message).record());
            }
            queue.last_id += 1;
            let id = queue.last_id;
            queue.waiting.push((Prompt { id, plugin, asker, question }, sender));
            Posted(self, id)
        };
        self.prompts_changed();
        self.prompter.show_window(Vec::new());
        let answer = timeout(PROMPT_LIMIT, answer).await;
        drop(posted);
        Ok(answer.ok().and_then(Result::ok).unwrap_or(Answer::Cancel))
    }

    /// Has the user confirm a request that widens access, unless it is theirs already.
    pub(crate) async fn confirm(
        &self,
        session: &Session,
        about: Option<&Plugin>,
        question: Question,
    ) -> Result<(), Failure> {
        // The window's own switch is enough for anything but leaving the sandbox.
        let needs_warning =
            matches!(&question, Question::Grant { permission } if permission.key == FULL_ACCESS);
        if (session.is_window() && !needs_warning) || self.takes_word_of(session) {
            return Ok(());
        }
        match self.ask(about, self.asker(session), question).await? {
            Answer::Confirm => Ok(()),
            _ => Err(cancelled()),
        }
    }

    /// An unattended host takes a terminal's word in place of its own window's.
    pub(crate) fn takes_word_of(&self, session: &Session) -> bool {
        self.options.unattended && self.asker(session) == Asker::Terminal
    }

    pub(crate) fn can_ask(&self) -> bool {
        self.presence.borrow().window || (self.options.on_desktop && !self.options.unattended)
    }

    pub(crate) fn answer(&self, prompt: u32, answer: Answer) {
        let mut queue = self.prompts.0.lock();
        if let Some(index) = queue.waiting.iter().position(|(waiting, _)| waiting.id == prompt) {
            let _ = queue.waiting.remove(index).1.send(answer);
            drop(queue);
            self.prompts_changed();
        }
    }

    pub(crate) fn cancel_prompts(&self) {
        self.prompts.0.lock().waiting.clear();
        self.prompts_changed();
    }

    fn prompts_changed(&self) {
        self.arrange_pages();
        self.emit(Event::PromptsChanged);
    }
}

pub(crate) fn cancelled() -> Failure {
    Failure::new(code::CANCELLED, "The user did not confirm this, so nothing was changed.")
}
