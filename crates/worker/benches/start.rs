//! Time from nothing to a worker's first reply: plain `node`, trusted and isolated.

use std::{
    fs,
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use alcove_worker::*;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

const ROUNDS: usize = 41;
const WORKER: &str = r#"require("node:readline").createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result: 1 })));"#;

struct Nobody;

impl Delegate for Nobody {
    fn dial<'a>(&'a self, _: &'a str, _: u16) -> BoxFuture<'a, Result<Stream, DialError>> {
        Box::pin(std::future::pending())
    }

    fn sign_in<'a>(&'a self, _: &'a str, _: &'a SignIn) -> BoxFuture<'a, SignInOutcome> {
        Box::pin(std::future::pending())
    }

    fn event(&self, _: Event) {}
}

async fn plain(spec: &Spec) -> Duration {
    let mut command = tokio::process::Command::new(spec.node.path());
    command.arg(spec.content.join("worker.cjs")).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped());
    let start = Instant::now();
    let mut node = command.spawn().unwrap();
    node.stdin.as_mut().unwrap().write_all(b"{\"id\":\"1\"}\n").await.unwrap();
    BufReader::new(node.stdout.as_mut().unwrap()).read_line(&mut String::new()).await.unwrap();
    let time = start.elapsed();
    node.kill().await.unwrap();
    time
}

async fn hosted(runtime: &Arc<Runtime>, spec: Spec) -> Duration {
    let request = Request::parse(r#"{"method":"ping"}"#, &spec.declared).unwrap();
    let workers = Workers::new(runtime.clone(), spec, Arc::new(Nobody));
    let start = Instant::now();
    workers.request(request, Supplies::default()).await.unwrap();
    let time = start.elapsed();
    workers.close().await;
    time
}

#[tokio::main]
async fn main() {
    let folder = tempfile::tempdir().unwrap();
    let environment = std::env::vars().collect();
    let setup =
        Setup { folder: folder.path().join("runtime"), hidden: Vec::new(), ca_file: None, environment };
    fs::write(folder.path().join("worker.cjs"), WORKER).unwrap();
    let declared = r#"{"entry": "worker.cjs", "protocol": "json-rpc-stdio", "lifecycle": "on-demand", "idleTimeoutSeconds": 120}"#;
    let spec = Spec {
        plugin: "bench".parse().unwrap(),
        declared: serde_json::from_str(declared).unwrap(),
        node: NodeBinary::find(None, &setup).await.unwrap(),
        content: folder.path().into(),
        home: folder.path().join("home"),
        downloads: None,
        mode: Mode::Isolated(Vec::new()),
        limits: Limits::default(),
    };
    let runtime = Arc::new(Runtime::new(setup).unwrap());
    let mut times: [Vec<Duration>; 3] = <_>::default();
    // In turns, so that other load falls on all alike.
    for _ in 0..ROUNDS {
        times[0].push(plain(&spec).await);
        times[1].push(hosted(&runtime, Spec { mode: Mode::Trusted, ..spec.clone() }).await);
        times[2].push(hosted(&runtime, spec.clone()).await);
    }
    let [plain, trusted, isolated] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!("Node {}, medians of {ROUNDS}", spec.node.version());
    println!("plain {plain:.1?}, trusted {trusted:.1?}, isolated {isolated:.1?}");
    println!("the sandbox adds {:.1?}", isolated.saturating_sub(plain));
}
