//! The host's answers, worded for people.

use std::collections::BTreeMap;

use alcove_api::{
    CredentialInfo, Failure, Installed, PluginDetail, PluginState, PluginSummary, Review, Trust, WorkerInfo,
};
use alcove_contract::{AuditEvent, Limitation, Permission, TrustRecord, text::one_line};
use serde::Serialize;
use serde_json::json;

use crate::output::json_line;

pub fn failure(failure: &Failure) -> String {
    let faults = failure.faults.iter().map(ToString::to_string);
    let unsaid = faults.filter(|fault| !failure.message.contains(fault));
    unsaid.fold(failure.message.clone(), |text, fault| format!("{text}\n  {fault}"))
}

pub fn list(plugins: &[PluginSummary]) -> String {
    if plugins.is_empty() {
        return "No plugins are installed. Add one with `alcove install FILE.cindy`.".into();
    }
    let rows =
        plugins.iter().map(|plugin| [plugin.id.as_str(), &plugin.version, state(plugin.state), &plugin.name]);
    headed_table(["ID", "VERSION", "STATE", "NAME"], rows)
}

pub fn review(review: &Review) -> String {
    let trust = trust(review.trust, &review.signature);
    let new_signer =
        "Nothing shows that it is from the installed copy's maker, and it would get that copy's secrets";
    let changes_source = review.market.as_ref().is_some_and(|market| market.changes_source);
    let reserved = "The id has a prefix of Cindy's makers. Installing it needs --allow-reserved-id";
    let mut text = heading(&review.name, &review.version, &review.description);
    text += &facts([
        ("Id", Some(review.id.as_str())),
        ("Author", review.author.as_deref()),
        ("Trust", Some(&trust)),
        ("Market", review.market.as_ref().map(|market| market.name.as_str())),
        ("Warning", (review.signer_changed || changes_source).then_some(new_signer)),
        ("Warning", review.reserved_id.then_some(reserved)),
        ("Replaces", review.installed.as_ref().map(|copy| copy.version.as_str())),
        ("SHA-256", review.sha256.as_deref()),
    ]);
    let asked = review.permissions.iter().map(|item| permission(item, !review.denied.contains(&item.key)));
    let title = if review.installed.is_some() { "New permissions" } else { "Permissions" };
    text += &section(title, or_none(asked.collect()));
    text += &section("No longer asked for", review.removed.iter().map(|item| permission(item, true)));
    text += &section("Tools", review.tools.iter().map(|name| one_line(name)));
    text + &limitations(&review.limitations)
}

pub fn installed(plugin: &Installed) -> String {
    let Installed { id, name, version, .. } = plugin;
    let mut text = one_line(&match &plugin.previous_version {
        Some(previous) => format!("Updated {name} ({id}) from {previous} to {version}."),
        None => format!("Installed {name} ({id}) {version}."),
    });
    if !plugin.enabled {
        text += &format!(" It is switched off: `alcove enable {id}` switches it on.");
    }
    text + &limitations(&plugin.limitations)
}

pub fn detail(plugin: &PluginDetail) -> String {
    let summary = &plugin.summary;
    let mut text = heading(&summary.name, &summary.version, &summary.description);
    text += &facts([
        ("Id", Some(summary.id.as_str())),
        ("Author", plugin.author.as_deref()),
        ("Trust", Some(&trust(plugin.trust, &plugin.signature))),
        ("Market", plugin.market.as_deref()),
        ("State", Some(state(summary.state))),
        ("Installed", Some(&time(plugin.installed_at))),
        ("SHA-256", Some(&plugin.sha256)),
    ]);
    let held = plugin.permissions.iter().map(|item| permission(&item.permission, item.granted));
    text += &section("Permissions", or_none(held.collect()));
    text.extend(plugin.worker.iter().map(|info| worker(summary.id.as_str(), info)));
    text += &section("Credentials", credentials(&plugin.credentials));
    text += &section("Tools", table(plugin.tools.iter().map(|tool| [tool.name.as_str(), &tool.description])));
    text + &limitations(&plugin.limitations)
}

fn worker(id: &str, worker: &WorkerInfo) -> String {
    // The worker chose the path in a key, and the command is there to be pasted into a shell.
    let grant = |key| format!("alcove grant {id} {}", shlex::try_quote(key).unwrap_or_default());
    let node = &worker.node;
    let in_use = node.version.as_ref().zip(node.path.as_ref());
    let in_use = in_use.map(|(version, path)| format!("{version} at {}", path.display()));
    let mode = match &node.sandbox_fault {
        _ if worker.full_access => "full access: no sandbox, and all of your rights".to_owned(),
        Some(fault) => {
            format!("{fault} To give it all of your rights instead: {}", grant("node:full-access"))
        }
        None => "isolated".to_owned(),
    };
    let needs =
        worker.needs.as_ref().map(|need| format!("Node {} or later, for {}", need.version, need.module));
    let missing = worker.missing_programs.join(", ");
    let rows = [
        ("State", Some(if worker.running { "running" } else { "stopped" })),
        ("Mode", Some(&mode)),
        ("Node", in_use.as_deref().or(node.fault.as_deref())),
        ("Needs", needs.as_deref()),
        ("Could not find", (!missing.is_empty()).then_some(&missing)),
    ];
    let offers = worker
        .withheld
        .iter()
        .flat_map(|offer| [one_line(&offer.describe()), format!("  {}", grant(&offer.key))]);
    section("Worker", fact_lines(rows))
        + &section("Withheld from the worker", offers)
        + &section("The worker's log", worker.log.iter().map(|line| one_line(line)))
}

pub fn credentials(credentials: &[CredentialInfo]) -> Vec<String> {
    table(
        credentials
            .iter()
            .map(|item| [item.key.as_str(), if item.saved { "saved" } else { "not set" }, &item.label]),
    )
}

pub fn audit_event(entry: &AuditEvent) -> String {
    let named = [("plugin", &entry.plugin), ("reason", &entry.reason)];
    let named = named.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
    let fields: BTreeMap<_, _> =
        entry.fields.iter().map(|(key, value)| (key.as_str(), value)).chain(named).collect();
    let start = format!("{} SECURITY {}", time(entry.time), word(&entry.event));
    fields.into_iter().fold(start, |line, (key, value)| format!("{line} {}={}", word(key), word(value)))
}

/// Quoted as JSON unless it is plainly one word, so that a value cannot pass for another field or line.
fn word(text: &str) -> String {
    let plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic() && !"\"=\\".contains(c));
    if plain { text.to_owned() } else { json_line(text) }
}

fn time(milliseconds: u64) -> String {
    let time =
        i64::try_from(milliseconds).ok().and_then(|count| jiff::Timestamp::from_millisecond(count).ok());
    time.map_or_else(|| milliseconds.to_string(), |time| format!("{time:.3}"))
}

fn trust(trust: Trust, signature: &TrustRecord) -> String {
    let [publisher, key, reviewer] =
        [&signature.publisher_name, &signature.publisher_key_id, &signature.reviewer_name]
            .map(|text| text.as_deref().unwrap_or_default());
    match trust {
        Trust::Official => "From the repository of Cindy's makers".to_owned(),
        Trust::Bundled => "Built into Alcove".to_owned(),
        Trust::Reviewed => format!("Reviewed by {reviewer}, whom you trust. Signed by {key}"),
        Trust::VerifiedPublisher => format!("Signed by {publisher}, whom you trust"),
        Trust::Unverified if signature.publisher_signed => {
            format!("Unverified: signed by {key}, which claims to be {publisher}")
        }
        Trust::Unverified => "Unverified: nothing shows who made it".to_owned(),
    }
}

fn state(state: PluginState) -> &'static str {
    match state {
        PluginState::Ready => "ready",
        PluginState::NeedsSetup => "needs setup",
        PluginState::UpdateNeedsOk => "update needs your OK",
        PluginState::Disabled => "disabled",
        PluginState::Crashed => "crashed",
        PluginState::Changed => "changed on disk",
        PluginState::Unreadable => "unreadable",
        PluginState::Locked => "keychain locked",
    }
}

fn permission(permission: &Permission, granted: bool) -> String {
    let mark = if granted { "" } else { "(refused) " };
    one_line(&format!("{mark}{} [{}]", permission.describe(), permission.key))
}

fn limitations(limitations: &[Limitation]) -> String {
    section("Will not work here", limitations.iter().map(|item| one_line(&item.describe())))
}

fn heading(name: &str, version: &str, description: &Option<String>) -> String {
    let description = description.as_deref().map(|text| format!("\n  {}", one_line(text)));
    one_line(&format!("{name} {version}")) + &description.unwrap_or_default()
}

fn facts<const N: usize>(facts: [(&str, Option<&str>); N]) -> String {
    format!("\n\n{}", fact_lines(facts).join("\n"))
}

fn fact_lines<const N: usize>(facts: [(&str, Option<&str>); N]) -> Vec<String> {
    table(facts.into_iter().filter_map(|(label, value)| Some([label, value?])))
}

fn or_none(lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() { vec!["None".into()] } else { lines }
}

/// Empty when there are no lines.
fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| format!("\n  {line}")).collect();
    if body.is_empty() { body } else { format!("\n\n{title}:{body}") }
}

/// What JSON calls a variant of an enum.
pub fn name_of(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().to_owned()
}

pub fn headed_table<const N: usize>(
    head: [&str; N],
    rows: impl Iterator<Item = [impl AsRef<str>; N]>,
) -> String {
    let rows: Vec<_> = rows.collect();
    table([head].into_iter().chain(rows.iter().map(|row| row.each_ref().map(AsRef::as_ref)))).join("\n")
}

/// Free text goes in the last column, where characters of double width push nothing aside.
fn table<'a, const N: usize>(rows: impl IntoIterator<Item = [&'a str; N]>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(one_line)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_one_line_with_sorted_keys_that_no_value_can_add_to() {
        let entry = AuditEvent { time: 1_700_000_000_050, ..AuditEvent::new("DENIED") }
            .plugin("a\nb \u{1b}[2J")
            .reason("not-granted")
            .field("zone", "")
            .field("key", "x=1");
        assert_eq!(
            audit_event(&entry),
            r#"2023-11-14T22:13:20.050Z SECURITY DENIED key="x=1" plugin="a\nb \u001b[2J" reason=not-granted zone="""#
        );
    }
}
