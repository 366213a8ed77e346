use alcove_api::{Event, Request};
use alcove_contract::{AuditEvent, PluginId};
use alcove_gateway::Notice;
use clap::Args;

use super::host;
use crate::{
    output::{Format, Result, note},
    show,
};

#[derive(Args)]
pub struct Log {
    /// Only this plugin's events
    #[arg(long, value_name = "ID")]
    plugin: Option<PluginId>,
    /// Keep printing events as they happen
    #[arg(short, long)]
    follow: bool,
    /// How many past events to show
    #[arg(short = 'n', value_name = "N", default_value_t = 200)]
    limit: usize,
}

pub async fn run(Log { plugin, follow, limit }: Log, format: Format) -> Result {
    let print = |entry: &AuditEvent| format.print(entry, show::audit_event(entry));
    let client = host::connect().await?;
    // Watching first leaves no gap. An event that comes both ways is printed once.
    let watch = if follow { Some(client.watch().await?) } else { None };
    let mut backlog: Vec<AuditEvent> = client.ask(Request::Log { plugin: plugin.clone(), limit }).await?;
    backlog.iter().try_for_each(print)?;

    let Some(mut watch) = watch else { return Ok(()) };
    let wanted =
        |entry: &AuditEvent| plugin.as_ref().is_none_or(|id| entry.plugin.as_deref() == Some(id.as_str()));
    while let Some(notice) = watch.next().await {
        match notice {
            Notice::Event(Event::Audit { entry })
                if wanted(&entry) && !already_shown(&mut backlog, &entry) =>
            {
                print(&entry)?;
            }
            Notice::Event(_) => {}
            Notice::Missed(count) => {
                note(format!("Up to {count} events came too fast to show. `alcove log` has them."))
            }
        }
    }
    note("Alcove has stopped.");
    Ok(())
}

/// Each entry of the backlog excuses one live event.
fn already_shown(backlog: &mut Vec<AuditEvent>, live: &AuditEvent) -> bool {
    let mut recent = backlog.iter().enumerate().rev().take_while(|(_, entry)| entry.time >= live.time);
    let found = recent.find(|(_, entry)| *entry == live).map(|(index, _)| index);
    found.map(|index| backlog.remove(index)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_in_both_the_backlog_and_the_stream_is_shown_once() {
        let at = |time| AuditEvent { time, ..AuditEvent::new("CALL") };
        let mut backlog = vec![at(1), at(2), at(3)];
        let shown = [2, 3, 3, 4].map(|time| already_shown(&mut backlog, &at(time)));
        assert_eq!(shown, [true, true, false, false]);
    }
}
