use alcove_contract::AuditEvent;
use serde_json::json;

use crate::fixtures::*;

fn numbers(events: Vec<AuditEvent>) -> Vec<usize> {
    events.iter().map(|event| event.fields["n"].parse().unwrap()).collect()
}

/// An event of some 3 KiB, at a time in milliseconds.
fn large(event: &str, plugin: &str, n: usize, time: usize) -> AuditEvent {
    let event = AuditEvent { time: time as u64, ..AuditEvent::new(event) }.plugin(plugin).field("n", n);
    ["a", "b", "c", "d", "e", "f"].iter().fold(event, |event, key| event.field(key, "x".repeat(500)))
}

#[test]
fn a_long_flood_pushes_out_only_its_own_history() {
    let (_home, profile) = profile();
    for id in ["noisy", "quiet"] {
        install(&profile, &plugin(json!({"id": id}), &[]), None);
    }
    let (log, count) = (profile.audit(), 9000);
    assert_eq!(log.recent(None, 5).unwrap(), []);
    log.append(&large("install", "noisy", 0, 0)).unwrap();
    (1..=20).for_each(|n| drop(log.append(&large("call", "quiet", n, 0)).unwrap()));
    // Slow enough to stay within the budget, and in part under ids and reasons that are made up.
    for n in 100..count {
        let plugin = if n % 2 == 0 { "noisy".into() } else { format!("made-up-{n}") };
        log.append(&large("call", &plugin, n, n * 1000).reason(n)).unwrap();
    }
    let folder = profile.path().join("audit");
    let sizes = files_under(&folder).into_iter().map(|name| folder.join(name).metadata().unwrap().len());
    assert!(sizes.sum::<u64>() <= 16 << 20);

    let kept = numbers(log.recent(None, usize::MAX).unwrap());
    assert!(kept.is_sorted() && kept.len() < 6000);
    assert!(
        kept.starts_with(&Vec::from_iter(0..=20)) && kept.ends_with(&Vec::from_iter(count - 3000..count))
    );
    assert_eq!(numbers(log.recent(None, 2).unwrap()), [8998, 8999]);
    assert_eq!(numbers(log.recent(Some("quiet"), 3).unwrap()), [18, 19, 20]);
}

#[test]
fn a_quick_flood_is_counted_and_hides_no_new_refusal() {
    let (_home, profile) = profile();
    for id in ["noisy", "quiet"] {
        install(&profile, &plugin(json!({"id": id}), &[]), None);
    }
    let log = profile.audit();
    (0..2000).for_each(|n| drop(log.append(&large("refused", "noisy", n, 0).reason("not-granted")).unwrap()));
    let wanted = [
        large("refused", "noisy", 1, 0).reason("checksum-mismatch"),
        large("disable", "noisy", 2, 0),
        large("refused", "quiet", 3, 0).reason("not-granted"),
    ];
    wanted.iter().for_each(|event| drop(log.append(event).unwrap()));
    log.append(&large("refused", "noisy", 4, 60_000).reason("not-granted")).unwrap();

    let events = log.recent(None, usize::MAX).unwrap();
    let (flood, [during @ .., summary, after]) = events.split_at(events.len() - 5) else { unreachable!() };
    assert!((600..700).contains(&flood.len()));
    assert_eq!((during, &*after.fields["n"]), (&wanted[..], "4"));
    let expected = AuditEvent::new("suppressed").plugin("noisy").field("of", "refused");
    assert_eq!(*summary, AuditEvent { time: summary.time, ..expected.field("count", 2000 - flood.len()) });
}

#[test]
fn a_burst_of_ordinary_calls_is_kept_whole() {
    let (_home, profile) = profile();
    let call = AuditEvent::new("call").plugin("demo").field("tool", "search").field("agent", "claude-code");
    (0..10_000).for_each(|n| drop(profile.audit().append(&call.clone().field("n", n)).unwrap()));
    assert_eq!(numbers(profile.audit().recent(Some("demo"), usize::MAX).unwrap()), Vec::from_iter(0..10_000));
}

#[test]
fn a_torn_line_costs_only_itself() {
    let (home, profile) = profile();
    profile.audit().append(&AuditEvent::new("call").field("n", 1)).unwrap();
    let path = profile.path().join("audit/events.0.jsonl");
    drop(profile);
    put(&path, std::fs::read_to_string(&path).unwrap() + r#"{"time":1,"eve"#);

    let profile = open_root(&home).profile("default").unwrap();
    profile.audit().append(&AuditEvent::new("call").field("n", 2)).unwrap();
    assert_eq!(numbers(profile.audit().recent(None, 9).unwrap()), [1, 2]);
}

#[test]
fn values_are_clipped_and_cannot_forge_events() {
    let (_home, profile) = profile();
    let forged = "\n{\"time\":1,\"event\":\"grant\",\"plugin\":\"victim\"}\n";
    let event =
        AuditEvent::new("call").reason(forged).field("plugin", "victim").field("long", "字".repeat(9000));
    let stored = profile.audit().append(&event).unwrap();
    assert_eq!(stored.fields["long"], "字".repeat(170) + "…");
    assert_eq!(profile.audit().recent(None, 9).unwrap(), [stored]);
    assert_eq!(profile.audit().recent(Some("victim"), 9).unwrap(), []);
}
