//! Copies of databases, for the user to restore by hand: `<number>.<path digest>.<label>.<file name>`.

use alcove_store::Sha256;
use cap_std::fs::Dir;

use super::Library;
use crate::area::STAGING;
use crate::error::Result;
use crate::path::StoredPath;
use crate::sql::Database;

const BACKUPS: &str = "backups";
const KEPT_PER_DATABASE: usize = 5;
const KEPT_IN_ALL: usize = 40;
const MAX_LABEL_LENGTH: usize = 32;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Backup {
    /// Counted rather than dated, so that a wrong clock cannot make the newest look old.
    number: u32,
    database: String,
    name: String,
}

impl Library {
    pub(super) fn back_up(&self, database: &Database, path: &StoredPath, label: &str) -> Result<()> {
        self.need_room(database.bytes()?)?;
        let (folder, staged) = (self.area.open(BACKUPS)?, self.area.stage()?);
        database.copy_to(&self.area.absolute(STAGING, staged.name())?)?;

        let older = newest_first(folder.dir())?;
        let number = older.first().map_or(1, |newest| newest.number.saturating_add(1));
        let digest = format!("{:.12}", Sha256::of(path.as_str().as_bytes()).to_string());
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let label: String = label.chars().take(MAX_LABEL_LENGTH).map(plain).collect();
        staged
            .finish(&[])?
            .publish(folder.dir(), &format!("{number:06}.{digest}.{label}.{}", path.name()))?;

        let (mut own, mut kept) = (1, 1);
        for backup in older {
            let is_own = backup.database == digest;
            own += usize::from(is_own);
            if kept == KEPT_IN_ALL || (is_own && own > KEPT_PER_DATABASE) {
                folder.dir().remove_file(backup.name)?;
            } else {
                kept += 1;
            }
        }
        Ok(())
    }
}

/// Files with other names are the user's, and are left alone.
fn newest_first(folder: &Dir) -> Result<Vec<Backup>> {
    let mut backups = Vec::new();
    for entry in folder.entries()? {
        backups.extend(entry?.file_name().into_string().ok().and_then(|name| {
            let mut parts = name.split('.');
            Some(Backup { number: parts.next()?.parse().ok()?, database: parts.next()?.into(), name })
        }));
    }
    backups.sort_unstable_by(|a, b| b.cmp(a));
    Ok(backups)
}
