use crate::machine::{Machine, run};

#[test]
fn every_command_has_help() {
    let machine = Machine::new();
    let commands = "serve,quit,install,inspect,list,info,enable,disable,uninstall,call,secret,secret set,\
        secret list,secret remove,vault,grant,revoke,log,pack,connect,mcp";
    for command in commands.split(',') {
        let ran = machine.run(&format!("{command} --help"));
        assert_eq!(ran.status, 0);
        assert!(ran.stdout.contains(&format!("Usage: alcove {command}")), "{}", ran.stdout);
    }
}

#[test]
fn bad_usage_exits_2_in_either_format_and_starts_nothing() {
    let machine = Machine::new();
    machine.write("lsit", "");
    for (line, words) in [
        ("lsit", "'list'"),
        ("install", "<PLUGIN>"),
        ("info Not/An/Id", "not a valid plugin id"),
        ("connect me --mode root", "read-only"),
        ("log -n many", "many"),
        ("call p t [1]", "must be a JSON object"),
        ("call p t \u{feff}[1]", "must be a JSON object"),
        ("call p t {nope}", "not valid JSON"),
    ] {
        machine.run(&format!("--json {line}")).assert_failure(2, "INVALID_REQUEST", words);
        let ran = machine.run(line);
        assert_eq!(ran.status, 2);
        assert!(if line.starts_with("call") { &ran.stdout } else { &ran.stderr }.contains(words), "{line}");
    }
    run(&mut machine.command("call p t -"), b"{\"a\":\"\xff\"}").assert_failure(
        2,
        "INVALID_REQUEST",
        "not UTF-8",
    );
    assert!(!machine.path("root").exists());
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let machine = Machine::new();
    let ran = run(machine.command("quit").stdout(writer), b"");
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
}
