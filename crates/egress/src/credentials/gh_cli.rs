//! The login of the local GitHub command line.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::process::Command;
use tokio::sync::Mutex;

use crate::Secret;

const RUN_TIMEOUT: Duration = Duration::from_secs(5);
/// Spares each request a process, and still notices a login or logout soon.
const ANSWER_LIFETIME: Duration = Duration::from_secs(30);

pub(super) struct GhCli {
    program: PathBuf,
    answer: Mutex<Option<(Instant, Option<Secret>)>>,
}

impl GhCli {
    pub(super) fn new(program: PathBuf) -> Self {
        Self { program, answer: Mutex::default() }
    }

    /// None if `gh` is missing, logged out or stuck.
    pub(super) async fn token(&self) -> Option<Secret> {
        let mut answer = self.answer.lock().await;
        if answer.as_ref().is_none_or(|(at, _)| at.elapsed() >= ANSWER_LIFETIME) {
            *answer = Some((Instant::now(), self.run().await));
        }
        answer.as_ref()?.1.clone()
    }

    async fn run(&self) -> Option<Secret> {
        let mut command = Command::new(&self.program);
        // Without the host name, `gh` could answer with the token of a company's own server.
        command.args(["auth", "token", "--hostname", "github.com"]).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(RUN_TIMEOUT, command.output()).await.ok()?.ok()?;
        let token = str::from_utf8(&output.stdout).ok()?.trim();
        (output.status.success() && !token.is_empty()).then(|| Secret::new(token))
    }
}
