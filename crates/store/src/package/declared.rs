//! Checks a plugin's files against what its manifest declares. Archives and folders share it.

use std::collections::BTreeMap;

use alcove_contract::{Document, Locale, MANIFEST_FILE, Manifest, SafePath, Translation, limits, text};

use super::{Icon, PackageError, Totals, front_matter};
use crate::content::{MANUAL_FILE, logical_path};
use crate::signature::SIGNATURE_FILE;
use crate::skills::SKILL_FILE;

type Result<T> = std::result::Result<T, PackageError>;

/// A plugin's files, before anything big has been read.
pub(super) struct Listing<'a> {
    pub totals: Totals,
    pub sizes: BTreeMap<&'a str, u64>,
    /// Links and special files that were left out of `sizes`.
    pub links: &'a [String],
    pub read: &'a dyn Fn(&str) -> Result<Vec<u8>>,
}

pub(super) struct Declared {
    pub manifest: Manifest,
    pub translations: BTreeMap<Locale, Translation>,
    pub icon: Option<Icon>,
}

/// The rest of `path`, if it lies under `folder`.
pub(crate) fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

impl Listing<'_> {
    pub fn check(&self) -> Result<Declared> {
        let manifest = match self.read("the manifest", MANIFEST_FILE, limits::MANIFEST_BYTES) {
            Err(PackageError::MissingFile { .. }) => return Err(PackageError::NoManifest),
            bytes => Manifest::parse(&bytes?)?,
        };
        if manifest.is_retired() {
            return Err(PackageError::Retired);
        }
        self.totals.check(manifest.package_limits())?;
        self.check_size(SIGNATURE_FILE, limits::SIGNATURE_BYTES)?;
        for (field, path) in manifest.declared_files() {
            self.require(field, path.as_str())?;
        }
        for skill in &manifest.skills {
            let path = format!("{}/{SKILL_FILE}", skill.dir);
            let bytes = self.read("skill.items", &path, limits::SKILL_BYTES)?;
            front_matter::check(&bytes, skill).map_err(|why| PackageError::Skill { path, why })?;
        }
        manifest.manuals.iter().try_for_each(|manual| self.check_manual(manual))?;

        let icon = manifest.icon.as_ref().map(|path| self.icon(path)).transpose()?;
        let translations =
            manifest.locales.iter().map(|(&locale, path)| Ok((locale, self.translation(path, &manifest)?)));
        Ok(Declared { translations: translations.collect::<Result<_>>()?, icon, manifest })
    }

    fn icon(&self, path: &SafePath) -> Result<Icon> {
        let bytes = self.read("icon", path.as_str(), limits::ICON_BYTES)?;
        Ok(Icon::new(path, bytes))
    }

    fn translation(&self, path: &SafePath, manifest: &Manifest) -> Result<Translation> {
        let bytes = self.read("locales", path.as_str(), limits::LOCALE_BYTES)?;
        Translation::parse(&bytes, manifest)
            .map_err(|faults| PackageError::Locale { path: path.clone(), faults })
    }

    fn check_manual(&self, manual: &Document) -> Result<()> {
        self.require("manual.items", &format!("{}/{MANUAL_FILE}", manual.dir))?;
        if let Some(link) = self.links.iter().find(|link| inside(link, manual.dir.as_str()).is_some()) {
            return Err(PackageError::Link(link.clone()));
        }
        for &path in self.sizes.keys() {
            let Some(logical) = logical_path(manual, path) else { continue };
            let refuse = |why| Err(PackageError::Manual { path: path.into(), why });
            if !path.to_ascii_lowercase().ends_with(".md") {
                return refuse("its name does not end in .md. Move it out of the manual's folder");
            }
            if text::length(&logical) > limits::MANUAL_PATH_LENGTH || logical.contains(char::is_control) {
                return refuse("its path is too long or holds a control character. Rename it");
            }
            let bytes = self.read("manual.items", path, limits::MANUAL_BYTES)?;
            if str::from_utf8(&bytes).is_err() {
                return refuse("it is not UTF-8. Save it as UTF-8");
            }
            if bytes.iter().any(|byte| matches!(byte, 0..=8 | 11 | 12 | 14..=31 | 127)) {
                return refuse("it holds control characters. Keep only tabs and line breaks");
            }
        }
        Ok(())
    }

    fn read(&self, field: &'static str, path: &str, limit: u64) -> Result<Vec<u8>> {
        self.require(field, path)?;
        self.check_size(path, limit)?;
        (self.read)(path)
    }

    fn require(&self, field: &'static str, path: &str) -> Result<()> {
        if self.sizes.contains_key(path) {
            return Ok(());
        }
        Err(match self.links.iter().find(|&link| link == path || inside(path, link).is_some()) {
            Some(link) => PackageError::Link(link.clone()),
            None => PackageError::MissingFile { field, path: path.into() },
        })
    }

    fn check_size(&self, path: &str, limit: u64) -> Result<()> {
        match self.sizes.get(path) {
            Some(&bytes) if bytes > limit => Err(PackageError::FileTooLarge { path: path.into(), limit }),
            _ => Ok(()),
        }
    }
}
