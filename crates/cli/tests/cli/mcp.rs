//! The test plays both the agent and the host.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::net::{UnixListener, UnixStream},
    },
    process::Child,
};

use serde_json::{Value, json};

use crate::machine::Machine;

struct Lines {
    input: BufReader<File>,
    output: File,
}

impl Lines {
    fn new(input: impl Into<OwnedFd>, output: impl Into<OwnedFd>) -> Self {
        Self { input: BufReader::new(input.into().into()), output: output.into().into() }
    }

    fn write(&mut self, value: Value) {
        self.output.write_all(format!("{value}\n").as_bytes()).unwrap();
    }

    fn read(&mut self) -> Value {
        serde_json::from_str(&self.input.by_ref().lines().next().unwrap().unwrap()).unwrap()
    }

    fn ask(&mut self, id: u32, method: &str, params: Value) {
        self.write(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
    }

    fn call(&mut self, id: u32, tool: &str) {
        self.ask(
            id,
            "tools/call",
            json!({ "name": "ghost_call", "arguments": { "ghost_id": "p", "tool": tool } }),
        );
    }

    fn tool_result(&mut self) -> Value {
        serde_json::from_str(self.read()["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
    }

    fn initialize(&mut self) -> Value {
        let client = json!({ "name": "test", "version": "1" });
        self.ask(
            0,
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        self.read()
    }
}

fn listen(machine: &Machine) -> UnixListener {
    // A socket's address is short, and the folder's path may not be.
    fs::create_dir(machine.path("root")).unwrap();
    let root = File::open(machine.path("root")).unwrap();
    UnixListener::bind(format!("/proc/self/fd/{}/control.sock", root.as_raw_fd())).unwrap()
}

/// The host's end of the next connection, and the greeting that came on it.
fn accept(listener: &UnixListener) -> (Lines, Value) {
    let stream = listener.accept().unwrap().0;
    let mut host = Lines::new(stream.try_clone().unwrap(), stream);
    let hello = host.read()["body"]["hello"].take();
    let info =
        json!({ "version": "0", "pid": 1, "unattended": true, "profile": "default", "onDesktop": false });
    host.write(json!({ "id": 0, "body": { "done": info } }));
    (host, hello)
}

fn start(machine: &Machine, sockets: bool) -> (Child, Lines) {
    let mut command = machine.command("mcp --workdir bin");
    command.env("ALCOVE_AGENT_TOKEN", "t0ken");
    if sockets {
        let [(input, stdout), (output, stdin)] = [(); 2].map(|()| UnixStream::pair().unwrap());
        command.stdin(OwnedFd::from(stdin)).stdout(OwnedFd::from(stdout));
        return (command.spawn().unwrap(), Lines::new(input, output));
    }
    let mut child = command.spawn().unwrap();
    let agent = Lines::new(child.stdout.take().unwrap(), child.stdin.take().unwrap());
    (child, agent)
}

#[test]
fn both_generations_list_tools_while_the_host_says_nothing() {
    let meta = json!({ "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    } });
    for (handshake, sockets) in [(true, true), (true, false), (false, true)] {
        let machine = Machine::new();
        let _silent = listen(&machine);
        let (mut child, mut agent) = start(&machine, sockets);
        if handshake {
            assert_eq!(agent.initialize()["result"]["serverInfo"]["name"], "cindy");
        } else {
            agent.ask(0, "server/discover", meta.clone());
            assert!(agent.read()["result"]["capabilities"]["tools"].is_object());
        }
        agent.ask(1, "tools/list", if handshake { json!({}) } else { meta.clone() });
        let tools = agent.read()["result"]["tools"].take();
        let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
        assert_eq!(names, ["ghost_list", "ghost_info", "ghost_manual", "ghost_call"]);
        drop(agent);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_call_is_cancelled_with_its_request_and_never_replayed() {
    let machine = Machine::new();
    let listener = listen(&machine);
    let (mut child, mut agent) = start(&machine, true);
    let (mut host, hello) = accept(&listener);
    assert_eq!(hello, json!({ "agent": true, "token": "t0ken", "workdir": machine.path("bin") }));
    agent.initialize();

    agent.call(1, "cancelled");
    let id = host.read()["id"].take();
    agent.write(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } }),
    );
    assert_eq!(host.read(), json!({ "id": id, "body": "cancel" }));

    agent.call(2, "interrupted");
    host.read();
    drop(host);
    assert_eq!(agent.tool_result()["errorCode"], "HOST_UNREACHABLE");

    agent.call(3, "next");
    let (mut host, _) = accept(&listener);
    let request = host.read();
    assert_eq!(request["body"]["request"]["call"]["tool"], "next");
    host.write(json!({ "id": request["id"], "body": { "done": { "ok": true, "result": "é" } } }));
    assert_eq!(agent.tool_result(), json!({ "ok": true, "result": "é" }));
    drop(agent);
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_call_command_is_the_same_request() {
    let machine = Machine::new();
    let listener = listen(&machine);
    let line = "call p t - --attach a.png --attach cindy-media://blobs/b.png --dir in --save-dir out";
    let mut child = machine.command(line).spawn().unwrap();
    child.stdin.take().unwrap().write_all("\u{feff}{\r\n\"a\": \"é\"\r\n}\r\n".as_bytes()).unwrap();
    let (mut host, _) = accept(&listener);
    let request = host.read();
    let call = &request["body"]["request"]["call"];
    assert_eq!(call["args"], json!({ "a": "é" }));
    assert_eq!(call["attachments"], json!([machine.path("a.png"), "cindy-media://blobs/b.png"]));
    assert_eq!((&call["dir"], &call["save_dir"]), (&json!(machine.path("in")), &json!(machine.path("out"))));

    host.write(json!({ "id": request["id"], "body": { "done": { "ok": true, "result": "\u{9b}" } } }));
    assert_eq!(child.wait_with_output().unwrap().stdout, b"{\"ok\":true,\"result\":\"\\u009b\"}\n");
}
