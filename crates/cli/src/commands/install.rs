use alcove_api::{Failure, InstallRequest, Installed, Request, Review, TerminalConsent, code};
use alcove_gateway::{Client, Outcome};

use super::{absolute, host};
use crate::{
    arguments::Install,
    input,
    output::{Format, Result, note},
    show,
};

pub async fn run(install: Install, format: Format) -> Result {
    let Install { plugin, yes, deny, allow_reserved_id } = install;
    let mut request = InstallRequest { path: absolute(&plugin)?, deny, allow_reserved_id, terminal: None };
    let client = host::connect_for_install(yes).await?;

    let unattended = client.info().unattended;
    if yes {
        request.terminal = Some(TerminalConsent::Unseen);
        if !unattended {
            note("--yes has no effect, because this host was not started with --unattended.");
        }
    } else if unattended && input::is_terminal() {
        request.terminal = Some(ask_on_terminal(&client, &request).await?);
    }

    let installed: Installed =
        host::ask_user(&client, Request::Install(request)).await.map_err(|failure| {
            if unattended && failure.error_code == code::NOBODY_TO_ASK { no_terminal() } else { failure }
        })?;
    format.print(&Outcome::success(&installed), show::installed(&installed))
}

async fn ask_on_terminal(client: &Client, request: &InstallRequest) -> Result<TerminalConsent> {
    let mut review: Review = client.ask(Request::Review { path: request.path.clone() }).await?;
    review.denied.extend(request.deny.iter().cloned());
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
        "There is no terminal to ask on. Read what `alcove inspect` says of the plugin, then add --yes.",
    )
}
