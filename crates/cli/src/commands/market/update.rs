//! `alcove update`.

use alcove_api::{MarketRequest, Pick, Request, UpdateOutcome, UpdateReport};
use alcove_contract::PluginId;
use clap::Args;
use serde_json::json;

use super::{Answers, conclude, describe, install};
use crate::{
    commands::host,
    output::{Error, Format, Result},
};

#[derive(Args)]
pub struct Update {
    /// Only this plugin, asking if it needs that [default: all that need no question]
    id: Option<PluginId>,
    #[command(flatten)]
    pub answers: Answers,
}

pub async fn update(Update { id, answers }: Update, format: Format) -> Result {
    let client = host::connect_for_install(answers.yes).await?;
    let is_named = id.is_some();
    let mut report: UpdateReport = client.ask(Request::Market(MarketRequest::Update { id })).await?;
    for plugin in &mut report.plugins {
        let is_wanted = match plugin.outcome {
            UpdateOutcome::NeedsConsent => is_named || answers.yes,
            UpdateOutcome::RolledBack => is_named,
            _ => false,
        };
        if is_wanted {
            let pick = Pick { plugin: plugin.id.to_string(), market: None, release: None };
            match install(&client, pick, false, answers.clone()).await {
                Ok(installed) => {
                    (plugin.outcome, plugin.version) = (UpdateOutcome::Updated, installed.version)
                }
                Err(Error::Failed(failure)) => {
                    (plugin.outcome, plugin.failure) = (UpdateOutcome::Failed, Some(failure))
                }
                Err(error) => return Err(error),
            }
        }
    }
    let failures = report.plugins.iter().map(|plugin| &plugin.failure);
    let failure =
        failures.chain(report.unavailable.iter().map(|market| &market.failure)).flatten().next().cloned();
    let lines: Vec<_> = report
        .plugins
        .iter()
        .map(describe::update)
        .chain(report.unavailable.iter().filter_map(describe::trouble))
        .collect();
    let text = if lines.is_empty() { "Nothing to update.".into() } else { lines.join("\n") };
    conclude(format, json!(report), text, failure)
}
