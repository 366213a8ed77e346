use std::path::PathBuf;

use alcove_api::{Failure, InstallRequest, Installed, Request, Review, TerminalConsent, code};
use alcove_gateway::{Client, Outcome};
use clap::Args;

use super::{absolute, host};
use crate::{
    input,
    output::{Format, Result, note},
    show,
};

#[derive(Args)]
pub struct Install {
    /// A package or a folder
    plugin: PathBuf,
    /// Skip the question. Taken only by a running host that was started with --unattended
    #[arg(short, long)]
    pub yes: bool,
    /// Refuse a permission, by its key from `alcove inspect`. May be repeated
    #[arg(long, value_name = "KEY")]
    deny: Vec<String>,
    /// Accept an unverified plugin whose id starts with cindy-, filo- or xd-
    #[arg(long)]
    allow_reserved_id: bool,
}

pub async fn run(install: Install, format: Format) -> Result {
    let Install { plugin, yes, deny, allow_reserved_id } = install;
    let path = absolute(&plugin)?;
    let client = host::connect_for_install(yes).await?;
    let review = Request::Review { path: path.clone() };
    let request = InstallRequest { path, deny: deny.clone(), allow_reserved_id, terminal: None };
    let install = |terminal| Request::Install(InstallRequest { terminal, ..request });
    let installed = with_consent(&client, yes, review, &deny, install).await?;
    format.print(&Outcome::success(&installed), show::installed(&installed))
}

/// Sends `install` with the terminal's answer, where the host takes one. `review` gets what is shown first.
pub async fn with_consent(
    client: &Client,
    yes: bool,
    review: Request,
    deny: &[String],
    install: impl FnOnce(Option<TerminalConsent>) -> Request,
) -> Result<Installed> {
    let (unattended, mut terminal) = (client.info().unattended, None);
    if yes {
        terminal = Some(TerminalConsent::Unseen);
        if !unattended {
            note("--yes has no effect, because this host was not started with --unattended.");
        }
    } else if unattended && input::is_terminal() {
        terminal = Some(ask_on_terminal(client.ask(review).await?, deny)?);
    }
    Ok(host::ask_user(client, install(terminal)).await.map_err(|failure| {
        if unattended && failure.error_code == code::NOBODY_TO_ASK { no_terminal() } else { failure }
    })?)
}

fn ask_on_terminal(mut review: Review, deny: &[String]) -> Result<TerminalConsent> {
    review.denied.extend_from_slice(deny);
    note(format!("{}\n", show::review(&review)));
    let verb = if review.installed.is_some() { "Update" } else { "Install" };
    if !input::confirm(&format!("{verb} {}?", review.id))? {
        return Err(Failure::new(code::CANCELLED, "Cancelled. Nothing was changed.").into());
    }
    Ok(TerminalConsent::Reviewed {
        sha256: review.sha256.unwrap_or_default(),
        installed_revision: review.installed.map(|copy| copy.revision),
    })
}

fn no_terminal() -> Failure {
    Failure::new(
        code::NOBODY_TO_ASK,
        "There is no terminal to ask on. Read what `alcove inspect` or `alcove market info` says of the plugin, then add --yes.",
    )
}
