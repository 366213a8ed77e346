//! Bringing plugins over from Cindy, with their settings and files. Nothing there is changed.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use alcove_api::{Batch, CindyAccount, Failure, Question, Skipped};
use alcove_store::{CindyOwner, CindyPlugin, InstallRecord, StoreError, find_cindy_folders};

use crate::{Host, Session, blocking, failure::FromStore};

/// The accounts that have plugins, in `folder` or else wherever Cindy keeps its data.
fn accounts(folder: Option<&Path>) -> Result<Vec<(CindyAccount, CindyOwner)>, Failure> {
    let folders = match folder {
        Some(folder) => vec![folder.to_owned()],
        None => std::env::home_dir().map(|home| find_cindy_folders(&home)).unwrap_or_default(),
    };
    let mut found = Vec::new();
    for folder in folders {
        for owner in CindyOwner::all_in(&folder).map_err(StoreError::from).or_failure()? {
            let (key, plugins) = (owner.key().map(str::to_owned), owner.plugin_ids().cloned().collect());
            found.push((
                CindyAccount { folder: folder.clone(), owner: key, local: owner.is_local(), plugins },
                owner,
            ));
        }
    }
    Ok(found)
}

/// Accounts are never mixed, so one has to be named where there are several.
fn one_account(folder: Option<&Path>, owner: Option<&str>) -> Result<CindyOwner, Failure> {
    let mut found = accounts(folder)?;
    found.retain(|(account, _)| {
        owner.is_none_or(|owner| account.owner.as_deref().unwrap_or_default() == owner)
    });
    if found.len() > 1 {
        let line = |(account, _): &(CindyAccount, _)| {
            let (folder, owner) = (&account.folder, account.owner.as_deref().unwrap_or_default());
            format!("\n  {folder:?} --owner {owner:?}   ({} plugins)", account.plugins.len())
        };
        let choices: String = found.iter().map(line).collect();
        return Err(Failure::invalid(format!(
            "Cindy has plugins under several accounts. Name one:{choices}"
        )));
    }
    let missing = "No plugins of Cindy's were found. Name Cindy's data folder, which holds `owners`.";
    found.pop().map(|(_, owner)| owner).ok_or_else(|| Failure::invalid(missing))
}

impl Host {
    pub(crate) async fn cindy_accounts(&self) -> Result<Vec<CindyAccount>, Failure> {
        Ok(blocking(|| accounts(None)).await?.into_iter().map(|(account, _)| account).collect())
    }

    pub(crate) async fn import_cindy(
        self: &Arc<Self>,
        session: &Session,
        folder: Option<PathBuf>,
        owner: Option<String>,
        yes: bool,
    ) -> Result<Batch, Failure> {
        self.require_unlocked().await?;
        let host = self.clone();
        let (offers, skipped) = blocking(move || {
            let (mut offers, mut skipped) = (Vec::new(), Vec::new());
            for (id, plugin) in one_account(folder.as_deref(), owner.as_deref())?.plugins() {
                match plugin.map_err(StoreError::from) {
                    _ if host.plugins.get(id.as_str()).is_some() => {
                        skipped.push(Skipped {
                            id: id.clone(),
                            message: StoreError::AlreadyHere(id.clone()).to_string(),
                        });
                    }
                    Ok(plugin) => offers.push((id.clone(), plugin)),
                    Err(error) => skipped.push(Skipped { id: id.clone(), message: error.to_string() }),
                }
            }
            Ok::<_, Failure>((offers, skipped))
        })
        .await?;
        let plugins =
            offers.iter().map(|(_, plugin)| self.review_for_batch(&plugin.package, &plugin.record)).collect();
        let question = Question::Import { plugins, skipped: skipped.clone() };
        let chosen = self.choose(session, question, yes && self.takes_word_of(session), offers).await?;
        self.unlock().await?;
        let import = |host: &Arc<Host>, from: CindyPlugin| {
            let claim = host.claim_command(from.package.manifest())?;
            // The dialog has said that nothing vouches for such an id.
            let reserved_id_acknowledged = from.package.manifest().id.is_reserved();
            let record = InstallRecord { reserved_id_acknowledged, ..from.record.clone() };
            let plugin = host.register(host.profile.import(&from, record).or_failure()?);
            drop(claim);
            host.take_up(&plugin, "import", String::new());
            Ok(host.arrived(
                &plugin,
                from.credentials().into_iter().map(|credential| credential.label).collect(),
            ))
        };
        Ok(self.commit_each(chosen, skipped, import).await)
    }
}
