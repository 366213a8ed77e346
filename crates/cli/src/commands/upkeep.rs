//! Looking after what is installed: checks, repairs, imports, profiles and skills.

use std::path::PathBuf;

use alcove_api::{
    Batch, Check, Failure, FileChange, Finding, Health, Installed, Profiles, Request, SkillFolder,
    SkillReader, Topic, code,
};
use alcove_contract::{PluginId, text::one_line};
use alcove_gateway::Outcome;
use clap::{Args, Subcommand};
use serde_json::json;

use super::{absolute, host};
use crate::{
    arguments::one_of,
    output::{Error, Format, Result, note},
    show,
};

#[derive(Subcommand)]
pub enum Skills {
    /// Link the granted skills into an agent's folder, and keep them current
    Link {
        #[arg(value_parser = one_of::<SkillReader>(SKILL_READERS))]
        agent: SkillReader,
    },
    /// Remove those links, and nothing else
    Unlink {
        #[arg(value_parser = one_of::<SkillReader>(SKILL_READERS))]
        agent: SkillReader,
    },
}

const SKILL_READERS: &[&str] = &["claude-code", "codex"];

#[derive(Args)]
pub struct ImportCindy {
    /// Cindy's data folder [default: where Cindy keeps it]
    folder: Option<PathBuf>,
    /// The account's folder name under `owners`, if there are several
    #[arg(long)]
    owner: Option<String>,
    /// Skip the question. Taken only by a running host that was started with --unattended
    #[arg(short, long)]
    pub yes: bool,
}

pub async fn verify(id: PluginId, format: Format) -> Result {
    let changes: Vec<FileChange> = host::connect().await?.ask(Request::Verify { id: id.clone() }).await?;
    if changes.is_empty() {
        return format.done(format!("{id} is as it was installed."));
    }
    let lines: String =
        changes.iter().map(|change| format!("\n  {} {} {}", change.kind, change.part, change.path)).collect();
    Err(Failure::new(
        code::CHANGED_ON_DISK,
        format!("{id} has changed on disk. `alcove repair {id}` restores it.{lines}"),
    )
    .into())
}

pub async fn repair(id: PluginId, format: Format) -> Result {
    let batch: Batch = host::ask_user(&host::connect().await?, Request::Repair { id: id.clone() }).await?;
    match batch.skipped.iter().find(|skipped| skipped.id == id) {
        Some(skipped) => Err(Failure::internal(&skipped.message).into()),
        None => format.print(&Outcome::success(&batch), describe(&batch, "Restored")),
    }
}

pub async fn rollback(id: PluginId, format: Format) -> Result {
    let installed: Installed = host::ask_user(&host::connect().await?, Request::Rollback { id }).await?;
    format.print(&Outcome::success(&installed), show::installed(&installed))
}

pub async fn import_cindy(ImportCindy { folder, owner, yes }: ImportCindy, format: Format) -> Result {
    let request = Request::ImportCindy { folder: folder.as_deref().map(absolute).transpose()?, owner, yes };
    let batch: Batch = host::ask_user(&host::connect_for_install(yes).await?, request).await?;
    format.print(&Outcome::success(&batch), describe(&batch, "Imported"))
}

fn describe(batch: &Batch, verb: &str) -> String {
    let done = batch.done.iter().map(|plugin| {
        let off = if plugin.enabled { "" } else { " It is switched off." };
        let again = match plugin.enter_again.join(", ") {
            labels if labels.is_empty() => labels,
            labels => format!(" Enter again: {labels}."),
        };
        format!("{verb} {} ({}).{off}{again}", plugin.name, plugin.id)
    });
    let skipped = batch.skipped.iter().map(|skipped| format!("Skipped {}: {}", skipped.id, skipped.message));
    done.chain(skipped).map(|line| one_line(&line)).collect::<Vec<_>>().join("\n")
}

pub async fn profiles(format: Format) -> Result {
    let profiles: Profiles = host::connect().await?.ask(Request::Profiles).await?;
    let lines = profiles
        .all
        .iter()
        .map(|name| format!("{} {name}", if *name == profiles.current { '*' } else { ' ' }));
    format.print(&Outcome::success(&profiles), lines.collect::<Vec<_>>().join("\n"))
}

pub async fn skills(command: Option<Skills>, format: Format) -> Result {
    let client = host::connect().await?;
    if let Some(Skills::Link { agent } | Skills::Unlink { agent }) = command {
        let request = Request::LinkSkills { agent, linked: matches!(command, Some(Skills::Link { .. })) };
        for path in host::ask_user::<Vec<PathBuf>>(&client, request).await? {
            note(format!("{} is yours, and was left as it is.", path.display()));
        }
    }
    let folders: Vec<SkillFolder> = client.ask(Request::SkillFolders).await?;
    let line = |each: &SkillFolder| {
        format!("{} {}", if each.linked { "linked    " } else { "not linked" }, each.folder.display())
    };
    format.print(
        &Outcome::success(json!({"folders": folders})),
        folders.iter().map(line).collect::<Vec<_>>().join("\n"),
    )
}

/// Fails if anything is broken, after printing every check.
pub async fn doctor(format: Format) -> Result {
    let checks: Vec<Check> = match host::connect().await {
        Ok(client) => client.ask(Request::Doctor).await?,
        Err(cause) => vec![Check {
            topic: Topic::Display,
            health: Health::Broken,
            finding: Finding::HostDown,
            detail: cause.message,
        }],
    };
    let rows: Vec<_> = checks
        .iter()
        .map(|check| json!({"topic": check.topic, "health": check.health, "finding": check.finding, "message": check.describe()}))
        .collect();
    let line = |row: &serde_json::Value| {
        let [health, topic, message] =
            ["health", "topic", "message"].map(|name| row[name].as_str().unwrap_or_default());
        format!("{health:8} {topic:13} {message}")
    };
    let ok = checks.iter().all(|check| check.health != Health::Broken);
    format.print(&json!({"ok": ok, "checks": rows}), rows.iter().map(line).collect::<Vec<_>>().join("\n"))?;
    if ok { Ok(()) } else { Err(Error::Reported) }
}
