//! An agent's process, and whatever it starts. They end when this is dropped, or when the host dies.

use std::{env, ffi::OsString, io, path::Path, process::Stdio, sync::Arc, time::Duration};

use alcove_contract::text::printable;
use parking_lot::Mutex;
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
    time::timeout,
};

const STDERR_KEPT: usize = 2000;
/// How long the rest of a dead process's output may take to arrive.
pub(crate) const LAST_WORDS: Duration = Duration::from_millis(500);

pub(crate) struct Process {
    child: Child,
    stderr: Arc<Mutex<Vec<u8>>>,
    reading: JoinHandle<()>,
    #[cfg(unix)]
    _keeper: Child,
}

impl Process {
    pub fn spawn(
        command: &[String],
        workdir: &Path,
        environment: &[(OsString, OsString)],
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut agent = Command::new(program);
        agent.args(arguments).current_dir(workdir).env_clear().envs(environment.iter().cloned());
        agent.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A version manager keeps `node` beside the scripts that need it.
        if let Some(folder) = Path::new(program).parent().filter(|folder| folder.is_absolute()) {
            let inherited = env::var_os("PATH").unwrap_or_default();
            let mut folders: Vec<_> = env::split_paths(&inherited).collect();
            if !folders.iter().any(|listed| listed == folder) {
                folders.insert(0, folder.to_owned());
                agent.env("PATH", env::join_paths(folders).map_err(io::Error::other)?);
            }
        }
        #[cfg(unix)]
        let _keeper = keep(&mut agent)?;
        let mut child = agent.kill_on_drop(cfg!(not(unix))).spawn()?;
        let (input, output) = (child.stdin.take().expect("piped"), child.stdout.take().expect("piped"));
        let stderr = Arc::default();
        let reading = tokio::spawn(keep_tail(child.stderr.take().expect("piped"), Arc::clone(&stderr)));
        let process = Self {
            child,
            stderr,
            reading,
            #[cfg(unix)]
            _keeper,
        };
        Ok((process, input, output))
    }

    pub async fn exited(&mut self) {
        let _ = self.child.wait().await;
    }

    /// How it ended, and the last that it wrote to stderr.
    pub async fn last_words(mut self) -> String {
        let _ = timeout(LAST_WORDS, async { tokio::join!(self.child.wait(), &mut self.reading) }).await;
        let status = self.child.try_wait().ok().flatten().map(|status| status.to_string());
        let said = printable(&String::from_utf8_lossy(&self.stderr.lock()));
        format!("{}\n{}", said.trim(), status.unwrap_or_default()).trim().to_owned()
    }
}

/// Starts the leader of the agent's process group: a shell that ends the group once its input closes. Only this
/// process holds the other end, so that also happens when it is killed.
#[cfg(unix)]
fn keep(agent: &mut Command) -> io::Result<Child> {
    let keeper = Command::new("/bin/sh")
        .args(["-c", "trap '' TERM; read line; kill -TERM 0; sleep 1; kill -KILL 0"])
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    agent.process_group(keeper.id().expect("not waited for") as i32);
    Ok(keeper)
}

async fn keep_tail(mut stderr: ChildStderr, tail: Arc<Mutex<Vec<u8>>>) {
    let mut buffer = vec![0; 8192];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        let mut tail = tail.lock();
        tail.extend_from_slice(&buffer[..length]);
        let excess = tail.len().saturating_sub(STDERR_KEPT);
        tail.drain(..excess);
    }
}
