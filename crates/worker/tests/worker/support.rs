use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
    time::Duration,
};

use alcove_contract::{Launch, Node, NodeProtocol, SecretBinding};
use alcove_worker::*;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rcgen::CertifiedKey;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_rustls::TlsAcceptor;

/// The authority and the TLS server for `secure.test`.
static TLS: LazyLock<(String, TlsAcceptor)> = LazyLock::new(|| {
    let CertifiedKey { cert, signing_key } =
        rcgen::generate_simple_self_signed(["secure.test".into()]).unwrap();
    #[allow(deprecated, reason = "ring is the only provider in the build")]
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![cert.der().clone()], signing_key.into()).unwrap();
    (cert.pem(), Arc::new(config).into())
});

/// A home folder with a state root in it, and a plugin installed there.
pub struct World {
    pub real_home: PathBuf,
    pub state: PathBuf,
    pub runtime: Arc<Runtime>,
    pub spec: Spec,
    pub host: Arc<Host>,
    _folder: TempDir,
}

/// Allows the listed targets, and answers them itself.
#[derive(Default)]
pub struct Host {
    pub allowed: Mutex<Vec<String>>,
    pub dialed: Mutex<Vec<String>>,
    pub cards: Mutex<Vec<(String, SignIn)>>,
    pub events: Mutex<Vec<Event>>,
}

pub fn setup(real_home: &Path) -> Setup {
    let state = real_home.join("data/state root");
    let mut environment = std::env::vars().filter(|(name, _)| name == "PATH").collect::<Vec<_>>();
    let session =
        [("HOME", real_home.to_str().unwrap()), ("LANG", "C"), ("DISPLAY", ":77"), ("API_KEY", "x")];
    environment.extend(session.map(|(name, value)| (name.into(), value.into())));
    Setup {
        folder: state.join("runtime"),
        hidden: vec![state],
        ca_file: None,
        environment: environment.into_iter().collect(),
    }
}

/// Not under `/tmp`, of which a sandbox has its own.
pub fn folder() -> TempDir {
    tempfile::tempdir_in(Path::new(env!("CARGO_TARGET_TMPDIR")).canonicalize().unwrap()).unwrap()
}

impl World {
    pub async fn new() -> Self {
        Self::within(folder()).await
    }

    pub async fn within(folder: TempDir) -> Self {
        let real_home = folder.path().to_owned();
        let setup = Setup { ca_file: Some(real_home.join("ca.pem")), ..setup(&real_home) };
        let state = setup.hidden[0].clone();
        let content = state.join("content");
        fs::create_dir_all(&content).unwrap();
        for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap().flatten() {
            fs::copy(file.path(), content.join(file.file_name())).unwrap();
        }
        fs::write(real_home.join("ca.pem"), &TLS.0).unwrap();
        let binding = SecretBinding {
            key: "token".into(),
            label: "Token".into(),
            methods: ["echo", "leak", "leakAndCrash"].map(Into::into).into(),
            entry: "worker.cjs".parse().unwrap(),
            hint: None,
            url: None,
            oauth_secret: None,
        };
        let declared = Node {
            entry: binding.entry.clone(),
            protocol: NodeProtocol::JsonRpcStdio,
            lifecycle: Launch::OnDemand,
            idle_timeout_seconds: 120,
            entries: ["child.cjs", "needs-module.cjs"].map(|entry| entry.parse().unwrap()).into(),
            child_spawn: true,
            secret_bindings: vec![binding],
        };
        let spec = Spec {
            plugin: "fixture".parse().unwrap(),
            declared,
            node: NodeBinary::find(None, &setup).await.unwrap(),
            content,
            home: state.join("home"),
            downloads: Some(state.join("downloads")),
            mode: Mode::Isolated(Vec::new()),
            limits: Limits::default(),
        };
        let runtime = Arc::new(Runtime::new(setup).unwrap());
        Self { real_home, state, runtime, spec, host: Arc::default(), _folder: folder }
    }

    pub fn start(&self) -> Plugin {
        self.start_in(self.spec.mode.clone())
    }

    pub fn start_in(&self, mode: Mode) -> Plugin {
        let workers =
            Workers::new(self.runtime.clone(), Spec { mode, ..self.spec.clone() }, self.host.clone());
        Plugin { workers, declared: self.spec.declared.clone() }
    }
}

pub fn granted(path: &Path, access: Access) -> Mode {
    Mode::Isolated(vec![Mount { path: path.into(), access }])
}

/// Those that name something in the folder on their command line, as all of a fixture's do.
pub fn processes_in(folder: &Path) -> usize {
    let lines =
        fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("cmdline")));
    lines.filter(|line| String::from_utf8_lossy(line).contains(folder.to_str().unwrap())).count()
}

pub async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect("the condition never held");
}

pub struct Plugin {
    pub workers: Workers,
    declared: Node,
}

impl Plugin {
    pub async fn send(&self, message: Value, supplies: Supplies) -> Result<Value, Failure> {
        let reply =
            self.workers.request(Request::parse(&message.to_string(), &self.declared)?, supplies).await?;
        Ok(serde_json::from_str(reply.result.get()).unwrap())
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Value, Failure> {
        self.send(json!({"method": method, "params": params}), Supplies::default()).await
    }

    pub async fn get(&self, method: &str) -> Value {
        self.call(method, Value::Null).await.unwrap()
    }

    /// The action has this result or error code, both in the worker and in its child.
    pub async fn check(&self, action: &str, argument: Value, expected: impl Into<Value>) {
        let expected = expected.into();
        for place in ["attempt", "inChild"] {
            assert_eq!(
                self.call(place, json!([action, argument])).await.unwrap(),
                expected,
                "{place} {action} {argument}"
            );
        }
    }
}

impl Host {
    pub fn allow(&self, target: &str) {
        self.allowed.lock().push(target.into());
    }

    pub fn count(&self, is_wanted: impl Fn(&Event) -> bool) -> usize {
        self.events.lock().iter().filter(|event| is_wanted(event)).count()
    }

    pub fn notified(&self, name: &str) -> usize {
        self.count(|event| matches!(event, Event::Notification { method, .. } if method == name))
    }

    pub fn logged(&self, words: &str) -> bool {
        self.count(|event| matches!(event, Event::Log(line) if line.contains(words))) > 0
    }

    pub fn states(&self) -> Vec<State> {
        let state = |event: &Event| if let Event::Status { state, .. } = event { Some(*state) } else { None };
        self.events.lock().iter().filter_map(state).collect()
    }
}

/// Answers one HTTP request with its path.
pub async fn answer(stream: impl Io) -> std::io::Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
    let path = head.split(' ').nth(1).unwrap_or_default();
    let response =
        format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{path}", path.len());
    stream.write_all(response.as_bytes()).await?;
    stream.shutdown().await
}

impl Delegate for Host {
    fn dial<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, Result<Stream, DialError>> {
        Box::pin(async move {
            let target = format!("{host}:{port}");
            self.dialed.lock().push(target.clone());
            if !self.allowed.lock().contains(&target) {
                return Err(DialError::Refused("Not granted.".into()));
            }
            let (near, far) = tokio::io::duplex(1 << 16);
            tokio::spawn(async move {
                if port == 443 { answer(TLS.1.accept(far).await?).await } else { answer(far).await }
            });
            Ok(Box::new(near) as Stream)
        })
    }

    fn sign_in<'a>(&'a self, call_id: &'a str, card: &'a SignIn) -> BoxFuture<'a, SignInOutcome> {
        self.cards.lock().push((call_id.into(), card.clone()));
        Box::pin(std::future::ready(match card.url().path() {
            "/cancel" => SignInOutcome::Cancelled,
            "/refuse" => SignInOutcome::Refused("Not declared.".into()),
            _ => SignInOutcome::Opened,
        }))
    }

    fn event(&self, event: Event) {
        self.events.lock().push(event);
    }
}
