//! What verification adds to a plugin's start, and how long the audit log takes to answer.
//!
//! `cargo run --release -p alcove-store --example costs -- PLUGIN…`, each a package or a folder.

use std::error::Error;
use std::time::{Duration, Instant};

use alcove_contract::AuditEvent;
use alcove_store::{InstallRecord, ReceiptKey, Source, StateRoot, VerifiedPackage};

const ROUNDS: usize = 51;
const EVENTS: u64 = 100_000;

fn median_ms(job: impl Fn()) -> f64 {
    let time = |_| {
        let began = Instant::now();
        job();
        began.elapsed()
    };
    let mut times: Vec<_> = (0..ROUNDS).map(time).collect();
    times.sort_unstable();
    times[ROUNDS / 2].as_secs_f64() * 1000.0
}

fn main() -> Result<(), Box<dyn Error>> {
    let home = tempfile::tempdir()?;
    let root = StateRoot::open(&home, false)?;
    root.unlock(ReceiptKey::generate());
    let profile = root.profile("default")?;

    println!("Medians of {ROUNDS}, in ms. \"first\" hashes every file; \"again\" finds them unchanged.");
    println!("{:32} {:>6} {:>7} {:>8} {:>8}", "plugin", "files", "KiB", "first", "again");
    for path in std::env::args_os().skip(1) {
        let package = match VerifiedPackage::open(&path) {
            Ok(package) => package,
            Err(error) => {
                eprintln!("{}: {error}", path.display());
                continue;
            }
        };
        let source = Source::Example;
        let record =
            InstallRecord { grants: [].into(), enabled: true, source, reserved_id_acknowledged: true };
        let receipt = profile.install(&package, record, None)?;
        // A file's hash is not remembered while the file is brand new.
        std::thread::sleep(Duration::from_millis(50));
        let first = median_ms(|| assert_eq!(profile.verify_afresh(&receipt).expect("it is readable"), []));
        let again = median_ms(|| assert_eq!(profile.verify(&receipt).expect("it is readable"), []));
        let size = receipt.files.values().map(|file| file.bytes).sum::<u64>() >> 10;
        println!("{:32} {:6} {size:7} {first:8.2} {again:8.2}", receipt.id.as_str(), receipt.files.len());
    }

    let log = profile.audit();
    log.append(&AuditEvent::new("install").plugin("rare"))?;
    for second in 0..EVENTS {
        let call = AuditEvent { time: second * 1000, ..AuditEvent::new("call") };
        log.append(
            &call.plugin("busy").field("tool", "search").field("agent", "claude-code").field("ms", 12),
        )?;
    }
    for (plugin, found) in [("busy", 100), ("rare", 1)] {
        let time =
            median_ms(|| assert_eq!(log.recent(Some(plugin), 100).expect("it is readable").len(), found));
        println!("The last 100 events of the {plugin} plugin among {EVENTS}: {time:.2}");
    }
    Ok(())
}
