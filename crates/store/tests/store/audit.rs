use alcove_contract::AuditEvent;
use alcove_store::StateRoot;

use crate::fixtures::*;

fn numbers(events: Vec<AuditEvent>) -> Vec<usize> {
    events.iter().map(|event| event.fields["n"].parse().unwrap()).collect()
}

#[test]
fn the_log_is_bounded_and_reads_back_across_files() {
    let (_home, profile) = profile();
    let (log, padding, count) = (profile.audit(), "x".repeat(500), 6000);
    assert_eq!(log.recent(None, 5).unwrap(), []);
    for n in 0..count {
        let event =
            AuditEvent::new("call").plugin(if n % 1000 == 999 { "rare" } else { "rare-not" }).field("n", n);
        log.append(
            &["a", "b", "c", "d", "e", "f"].iter().fold(event, |event, key| event.field(key, &padding)),
        )
        .unwrap();
    }
    let folder = profile.path().join("audit");
    let sizes = files_under(&folder).into_iter().map(|name| folder.join(name).metadata().unwrap().len());
    assert!(sizes.sum::<u64>() <= 16 << 20);

    let kept = numbers(log.recent(None, usize::MAX).unwrap());
    assert!((3000..count).contains(&kept.len()));
    assert_eq!(kept, Vec::from_iter(count - kept.len()..count));
    assert_eq!(numbers(log.recent(None, 2).unwrap()), [5998, 5999]);
    assert_eq!(numbers(log.recent(Some("rare"), 3).unwrap()), [3999, 4999, 5999]);
}

#[test]
fn a_torn_line_costs_only_itself() {
    let (home, profile) = profile();
    profile.audit().append(&AuditEvent::new("call").field("n", 1)).unwrap();
    let path = profile.path().join("audit/events.0.jsonl");
    drop(profile);
    put(&path, std::fs::read_to_string(&path).unwrap() + r#"{"time":1,"eve"#);

    let profile = StateRoot::open(&home, false).unwrap().profile("default").unwrap();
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
