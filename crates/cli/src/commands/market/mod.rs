//! `alcove market`: adding markets, and finding and installing their plugins.

mod describe;
mod serve;
mod update;

use std::path::PathBuf;

use alcove_api::{
    Failure, Installed, Listings, MarketInfo, MarketInstall, MarketRequest, NewMarket, Pick, Request, Review,
};
use alcove_gateway::{Client, Outcome};
use alcove_market::{OFFICIAL, Origin};
use clap::{ArgAction, Args, Subcommand, builder::BoolishValueParser};
use serde_json::json;

pub use self::update::{Update, update};
use super::{absolute, host, install::with_consent};
use crate::{
    input,
    output::{Error, Format, Result, note, usage},
    show,
};

#[derive(Subcommand)]
pub enum Market {
    /// Add a folder, a Git repository or a server as a market
    Add(Add),
    /// List the markets
    List,
    /// Remove a market. Its plugins stay, and get no more updates
    Remove {
        /// The market's name, from `alcove market list`
        name: String,
    },
    /// Say whether a server may install, widen and remove plugins without asking
    Manage {
        /// The market's name
        name: String,
        /// on or off
        #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new(), value_name = "on|off")]
        managed: bool,
    },
    /// Read the markets' catalogues anew
    Refresh {
        /// Only this market
        name: Option<String>,
    },
    /// Find plugins. With no words, list them all
    Search {
        /// Words that must all occur in a plugin's id, name, author or description
        words: Vec<String>,
    },
    /// Show what a plugin in a market asks for, without installing it
    Info(Named),
    /// Install a plugin from a market
    Install {
        #[command(flatten)]
        named: Named,
        /// Take the place of a copy that came from somewhere else, and get its secrets and data
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        answers: Answers,
    },
    /// Publish a folder of .cindy packages as a market, over TLS
    Serve(serve::Serve),
}

#[derive(Args)]
pub struct Add {
    /// A folder, a Git URL, OWNER/NAME on GitHub, a server's URL, or `official` for Cindy's own plugins
    source: String,
    /// What to call it [default: the name that it gives itself]
    #[arg(long)]
    name: Option<String>,
    /// The repository's branch, tag or commit
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Check out only this folder of the repository. May be repeated
    #[arg(long, value_name = "FOLDER")]
    sparse: Vec<String>,
    /// The URL is a server's, although it has a path
    #[arg(long)]
    server: bool,
    /// Read the server's token from stdin, and keep it in the keychain
    #[arg(long)]
    token: bool,
    /// Let the server install, widen and remove plugins without asking
    #[arg(long)]
    managed: bool,
}

#[derive(Args)]
pub struct Named {
    /// The plugin's id, from `alcove market search`
    id: String,
    /// The market to take it from, if more than one offers it
    #[arg(long, value_name = "NAME")]
    market: Option<String>,
}

#[derive(Args, Clone)]
pub struct Answers {
    /// Skip the question. Taken only by a running host that was started with --unattended
    #[arg(short, long)]
    pub yes: bool,
    /// Refuse a permission, by its key from `alcove market info`. May be repeated
    #[arg(long, value_name = "KEY", requires = "id")]
    deny: Vec<String>,
    /// Accept an unverified plugin whose id starts with cindy-, filo- or xd-
    #[arg(long)]
    allow_reserved_id: bool,
}

impl From<Named> for Pick {
    fn from(Named { id, market }: Named) -> Self {
        Self { plugin: id, market, release: None }
    }
}

async fn ask<T: serde::de::DeserializeOwned>(request: MarketRequest) -> Result<T, Failure> {
    host::connect().await?.ask(Request::Market(request)).await
}

pub async fn run(command: Market, format: Format) -> Result {
    match command {
        Market::Add(add) => add_market(add, format).await,
        Market::List => {
            let markets: Vec<MarketInfo> = ask(MarketRequest::List).await?;
            format.print(&markets, describe::markets(&markets))
        }
        Market::Remove { name } => {
            let done = format!("Removed the market {name}. Its plugins stay installed.");
            ask::<()>(MarketRequest::Remove { name }).await?;
            format.done(done)
        }
        Market::Manage { name, managed } => {
            let done = format!("{name} is {} managed.", if managed { "now" } else { "no longer" });
            let request = Request::Market(MarketRequest::Manage { name, managed });
            host::ask_user::<()>(&host::connect().await?, request).await?;
            format.done(done)
        }
        Market::Refresh { name } => {
            let markets: Vec<MarketInfo> = ask(MarketRequest::Refresh { name, if_stale: false }).await?;
            let failure = markets.iter().find_map(|market| market.failure.clone());
            conclude(format, json!({ "markets": markets }), describe::markets(&markets), failure)
        }
        Market::Search { words } => {
            let found: Listings = ask(MarketRequest::Search { query: words.join(" ") }).await?;
            found.markets.iter().filter_map(describe::trouble).for_each(note);
            format.print(&found.listings, describe::listings(&found))
        }
        Market::Info(named) => {
            let review: Review = ask(MarketRequest::Preview(named.into())).await?;
            format.print(&Outcome::success(&review), show::review(&review))
        }
        Market::Install { named, replace, answers } => {
            let client = host::connect_for_install(answers.yes).await?;
            let installed = install(&client, named.into(), replace, answers).await?;
            format.print(&Outcome::success(&installed), show::installed(&installed))
        }
        Market::Serve(options) => serve::run(options, format).await,
    }
}

async fn add_market(add: Add, format: Format) -> Result {
    let Add { mut source, name, reference, sparse, server, token, managed } = add;
    let path = PathBuf::from(source.trim());
    if source == "official" {
        source = OFFICIAL.into();
    } else if Origin::names_a_folder(&source) && !path.starts_with("~") {
        source = absolute(&path)?.display().to_string();
    } else if path.is_dir() {
        return Err(usage(format!("Write ./{source} for that folder, or the whole URL for a repository.")));
    }
    let token = token.then(|| input::secret("Token")).transpose()?;
    let new = NewMarket { source, name, reference, sparse_paths: sparse, server, token, managed };
    let market: MarketInfo =
        host::ask_user(&host::connect().await?, Request::Market(MarketRequest::Add(new))).await?;
    let plugins = if market.plugins == 1 { "plugin" } else { "plugins" };
    let text = format!(
        "Added the market {}, with {} {plugins}.{}",
        market.name,
        market.plugins,
        describe::skipped(&market)
    );
    format.print(&Outcome::success(&market), text)
}

async fn install(client: &Client, pick: Pick, replace: bool, answers: Answers) -> Result<Installed> {
    let Answers { yes, deny, allow_reserved_id } = answers;
    let review = Request::Market(MarketRequest::Review(pick.clone()));
    let request = MarketInstall { pick, replace, deny: deny.clone(), allow_reserved_id, terminal: None };
    let install = |terminal| Request::Market(MarketRequest::Install(MarketInstall { terminal, ..request }));
    with_consent(client, yes, review, &deny, install).await
}

/// Prints the whole report, and fails if any part of it did.
fn conclude(format: Format, mut report: serde_json::Value, text: String, failure: Option<Failure>) -> Result {
    report["ok"] = failure.is_none().into();
    if let Some(Failure { error_code, message, .. }) = &failure {
        (report["errorCode"], report["message"]) = (json!(error_code), json!(message));
    }
    format.print(&report, text)?;
    failure.map_or(Ok(()), |_| Err(Error::Reported))
}
