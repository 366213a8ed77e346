//! A real host, with everything outside it played by the test.

mod fixtures;
mod internet;
mod pages;

pub use std::{fs, time::Duration};
use std::{
    io,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use alcove_api::{Event, Hello, McpServerEntry};
use alcove_egress::MemoryKeychain;
pub use alcove_egress::test_support::*;
use alcove_host::{Host, Options, Outside, Prompter, Session};
use alcove_store::StateRoot;
pub use fixtures::*;
use futures_util::FutureExt;
pub use internet::*;
pub use pages::*;
use parking_lot::Mutex;
pub use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::broadcast;
pub use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

pub const MINUTE: Duration = Duration::from_secs(60);

/// A request that is already under way. Dropping it withdraws it. A failure is its JSON.
pub type Pending = futures_util::future::BoxFuture<'static, Value>;

fn begin(work: impl Future<Output = Value> + Send + 'static) -> Pending {
    AbortOnDropHandle::new(tokio::spawn(work)).map(Result::unwrap).boxed()
}

fn to_json(reply: Result<Box<serde_json::value::RawValue>, alcove_api::Failure>) -> Value {
    reply.map_or_else(|failure| json!(failure), |json| serde_json::from_str(json.get()).unwrap())
}

/// The error code of a reply, or "ok".
pub fn code(reply: &Value) -> &str {
    reply["errorCode"].as_str().unwrap_or("ok")
}

#[track_caller]
pub fn assert_says(reply: &Value, words: &str) {
    assert!(reply["message"].as_str().is_some_and(|message| message.contains(words)), "{reply}");
}

pub async fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    for _ in 0..20_000 {
        match found() {
            Some(value) => return value,
            None => sleep(Duration::from_millis(1)).await,
        }
    }
    panic!("it never happened")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Desktop,
    NoDisplay,
    Unattended,
}

#[derive(Default)]
pub struct Desktop {
    pub browser: Mutex<Vec<Url>>,
}

impl Prompter for Desktop {
    fn show_window(&self, _files: Vec<PathBuf>) {}

    fn open_browser(&self, url: &Url) -> io::Result<()> {
        self.browser.lock().push(url.clone());
        Ok(())
    }
}

#[derive(Clone)]
pub struct Client {
    host: Arc<Host>,
    session: Arc<Session>,
}

impl Client {
    pub fn send(&self, request: Value) -> Pending {
        let (Self { host, session }, request) = (self.clone(), serde_json::from_str(&request.to_string()));
        begin(async move { to_json(host.handle(&session, request.unwrap()).await) })
    }

    /// A request about the plugin `demo`.
    pub fn demo(&self, request: &str, fields: Value) -> Pending {
        self.send(json!({request: merged(json!({"id": "demo"}), fields)}))
    }

    pub fn install(&self, path: &Path, fields: Value) -> Pending {
        let request = json!({"path": path, "deny": [], "allowReservedId": false});
        self.send(json!({"install": merged(request, fields)}))
    }

    pub fn call(&self, tool: &str, fields: Value) -> Pending {
        self.send(json!({"call": merged(json!({"ghost_id": "demo", "tool": tool}), fields)}))
    }

    pub fn echo(&self) -> Pending {
        self.call("echo", json!({}))
    }
}

pub struct World {
    pub host: Arc<Host>,
    /// The host's own window.
    pub user: Client,
    /// An agent with no token, working in `work`.
    pub agent: Client,
    pub pages: Arc<Screen>,
    pub desktop: Arc<Desktop>,
    pub keychain: Arc<MemoryKeychain>,
    pub net: Internet,
    pub root: PathBuf,
    pub work: PathBuf,
    pub elsewhere: PathBuf,
    events: Mutex<broadcast::Receiver<Event>>,
    _folder: TempDir,
}

impl World {
    pub async fn new() -> Self {
        Self::at(Place::Desktop).await
    }

    pub async fn at(place: Place) -> Self {
        Self::open(place, Arc::default(), None).await
    }

    /// With the plugin `demo` installed.
    pub async fn with(manifest: Value) -> Self {
        let world = Self::new().await;
        world.install(manifest, &[]).await;
        world
    }

    /// A second host on a copy of the state root, since the first keeps its lock.
    pub async fn restarted(&self, place: Place) -> Self {
        Self::open(place, self.keychain.clone(), Some(&self.root)).await
    }

    async fn open(place: Place, keychain: Arc<MemoryKeychain>, state: Option<&Path>) -> Self {
        let folder = TempDir::new().unwrap();
        let [root, work, elsewhere] =
            ["state", "work", "elsewhere"].map(|name| folder.path().canonicalize().unwrap().join(name));
        [&work, &elsewhere].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        if let Some(state) = state {
            assert!(Command::new("cp").arg("-a").args([state, &root]).status().unwrap().success());
        }
        let (pages, desktop) = (Arc::<Screen>::default(), Arc::<Desktop>::default());
        let (net, egress) = Internet::start().await;
        let options = Options {
            unattended: place == Place::Unattended,
            on_desktop: place == Place::Desktop,
            mcp_server: McpServerEntry { command: "alcove".into(), args: Vec::new(), env: [].into() },
            environment: std::env::vars_os().collect(),
            examples: &[],
        };
        let outside =
            Outside { pages: pages.clone(), prompter: desktop.clone(), keychain: keychain.clone(), egress };
        let host =
            Host::open(StateRoot::open(&root, options.unattended).unwrap(), options, outside).await.unwrap();
        let user = Client { host: host.clone(), session: host.window_session().into() };
        let agent = connect(&host, Hello { agent: true, token: None, workdir: Some(work.clone()) });
        let events = host.events().into();
        Self {
            host,
            user,
            agent,
            pages,
            desktop,
            keychain,
            net,
            root,
            work,
            elsewhere,
            events,
            _folder: folder,
        }
    }

    pub fn terminal(&self) -> Client {
        connect(&self.host, Hello { agent: false, token: None, workdir: None })
    }

    pub fn agent_in(&self, workdir: &Path) -> Client {
        connect(&self.host, Hello { agent: true, token: None, workdir: Some(workdir.into()) })
    }

    /// An agent that is named after its mode.
    pub async fn agent_with_mode(&self, mode: &str) -> Client {
        let added = self.user.send(json!({"addAgent": {"name": mode, "mode": mode}})).await;
        let token = added["server"]["env"]["ALCOVE_AGENT_TOKEN"].as_str().map(String::from);
        connect(&self.host, Hello { agent: true, token, workdir: Some(self.work.clone()) })
    }

    pub async fn change_agent(&self, name: &str, change: Value) {
        let request = json!({"access": {"change": {"name": name, "changes": [change]}}});
        assert_eq!(code(&self.user.send(request).await), "ok");
    }

    pub fn window(&self, request: Value) -> Pending {
        let (Client { host, session }, request) = (self.user.clone(), serde_json::from_value(request));
        begin(async move { to_json(host.handle_window(&session, request.unwrap()).await) })
    }

    /// Runs a request that never waits, at once.
    fn window_now(&self, request: Value) -> Value {
        let reply = self.host.handle_window(&self.user.session, serde_json::from_value(request).unwrap());
        to_json(reply.now_or_never().unwrap())
    }

    pub fn prompts(&self) -> Vec<Value> {
        serde_json::from_value(self.window_now(json!("state"))["prompts"].take()).unwrap()
    }

    /// Waits for the oldest prompt.
    pub async fn prompt(&self) -> Value {
        until(|| self.prompts().into_iter().next()).await
    }

    pub fn reply_to(&self, prompt: &Value, answer: impl Into<Value>) {
        self.window_now(json!({"answer": {"prompt": prompt["id"], "answer": answer.into()}}));
    }

    /// Answers the next prompt, and returns its question.
    pub async fn answer(&self, answer: impl Into<Value>) -> Value {
        let mut prompt = self.prompt().await;
        self.reply_to(&prompt, answer);
        prompt["question"].take()
    }

    pub fn package(&self, manifest: Value) -> PathBuf {
        package(&self.elsewhere, manifest)
    }

    /// Installs through the dialog, and returns the review that it showed.
    pub async fn install(&self, manifest: Value, deny: &[&str]) -> Value {
        let installing = self.user.install(&self.package(manifest), json!({}));
        let mut question = self.answer(consent(deny)).await;
        assert_eq!(code(&installing.await), "ok");
        question["review"].take()
    }

    /// An update that must not ask.
    pub async fn update(&self, manifest: Value) {
        let updating = self.user.install(&self.package(manifest), json!({}));
        tokio::select! {
            updated = updating => assert_eq!(code(&updated), "ok"),
            prompt = self.prompt() => panic!("it asked: {prompt}"),
        }
    }

    /// The user's own request about `demo`, which must succeed.
    pub async fn manage(&self, request: &str, fields: Value) -> Value {
        let reply = self.user.demo(request, fields).await;
        assert_eq!(code(&reply), "ok", "{reply}");
        reply
    }

    pub async fn switch(&self, on: bool) {
        self.manage(if on { "enable" } else { "disable" }, json!({})).await;
    }

    pub async fn allow(&self, key: &str, granted: bool) {
        self.manage(if granted { "grant" } else { "revoke" }, json!({"key": key})).await;
    }

    pub async fn set_key(&self) {
        self.manage("setSecret", json!({"key": "key", "value": CANARY})).await;
    }

    pub async fn info(&self) -> Value {
        self.manage("info", json!({})).await
    }

    pub async fn is_granted(&self, key: &str) -> bool {
        let info = self.info().await;
        info["permissions"]
            .as_array()
            .unwrap()
            .iter()
            .any(|item| item["key"] == key && item["granted"] == true)
    }

    pub async fn list(&self) -> Value {
        self.user.send(json!("list")).await
    }

    /// The audit entries of one kind, oldest first.
    pub async fn log(&self, event: &str) -> Vec<Value> {
        let log = self.user.send(json!({"log": {"limit": 10_000}})).await;
        log.as_array().unwrap().iter().filter(|entry| entry["event"] == event).cloned().collect()
    }

    pub async fn last_refusal(&self) -> Value {
        self.log("refused").await.pop().expect("a refusal is logged")["reason"].take()
    }

    /// The events of one kind since the last look.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let mut events = self.events.lock();
        let all = std::iter::from_fn(|| events.try_recv().ok());
        all.map(|event| json!(event)).filter(|event| event["kind"] == kind).collect()
    }

    pub fn in_profile(&self, path: &str) -> PathBuf {
        self.root.join("profiles/default").join(path)
    }

    /// Not counting the receipts' key.
    pub fn secrets_in_keychain(&self) -> usize {
        self.keychain.names().iter().filter(|name| !name.as_str().ends_with("receipt-key")).count()
    }

    /// Whether any file in the state root holds this text.
    pub fn stores(&self, text: &str) -> bool {
        Command::new("grep").args(["-rqF", text]).arg(&self.root).status().unwrap().success()
    }
}

pub fn connect(host: &Arc<Host>, hello: Hello) -> Client {
    Client { host: host.clone(), session: host.connect(hello).unwrap().into() }
}

pub fn consent(deny: &[&str]) -> Value {
    json!({"install": {"deny": deny, "allowReservedId": false}})
}
