//! The publishers and reviewers that the user trusts, and what that makes of a signature.

use std::collections::BTreeMap;

use alcove_contract::{Signer, TrustLevel, TrustRecord, text};
use serde::{Deserialize, Serialize};

use super::{KeyError, SIGNATURE_FILE, Signatures, invalid, key};
use crate::{ContentError, Document, PackageError, Profile, Receipt, VerifiedPackage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Publisher,
    Reviewer,
}

/// Registered keys, by their ids.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Publishers {
    publishers: BTreeMap<String, Entry>,
    reviewers: BTreeMap<String, Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    public_key: String,
}

impl Profile {
    pub fn publishers(&self) -> Document<Publishers> {
        self.document("publishers")
    }

    /// The trust in an installed plugin under today's list. A review that no longer verifies counts for nothing.
    pub fn trust(&self, receipt: &Receipt, known: &Publishers) -> Result<TrustRecord, ContentError> {
        if receipt.signer.is_none() {
            return Ok(TrustRecord::default());
        }
        let file = self.content(receipt).read(SIGNATURE_FILE)?;
        let signatures = Signatures::verify(&file, &receipt.manifest, &receipt.files)
            .map_err(|_| ContentError::Changed(SIGNATURE_FILE.into()))?;
        Ok(known.judge(&signatures).unwrap_or_else(|_| known.judge_publisher(signatures.signer())))
    }
}

impl VerifiedPackage {
    /// Fails if the package claims a review by a registered reviewer who did not sign it.
    pub fn trust(&self, known: &Publishers) -> Result<TrustRecord, PackageError> {
        self.signatures().map_or(Ok(TrustRecord::default()), |signatures| known.judge(signatures))
    }
}

impl Publishers {
    /// Registers a key, or renames one that is registered.
    pub fn add(&mut self, role: Role, name: &str, public_key: &str) -> Result<Signer, KeyError> {
        let signer = key::signer(name, public_key.trim())?;
        let entry = Entry { name: signer.name.clone(), public_key: signer.public_key.clone() };
        self.entries_mut(role).insert(signer.key_id.clone(), entry);
        Ok(signer)
    }

    /// Whether the key was registered.
    pub fn remove(&mut self, role: Role, key_id: &str) -> bool {
        self.entries_mut(role).remove(key_id).is_some()
    }

    pub fn list(&self, role: Role) -> impl Iterator<Item = Signer> {
        let entries = match role {
            Role::Publisher => &self.publishers,
            Role::Reviewer => &self.reviewers,
        };
        entries.iter().map(|(key_id, Entry { name, public_key })| Signer {
            key_id: key_id.clone(),
            name: text::one_line(name),
            public_key: public_key.clone(),
        })
    }

    fn entries_mut(&mut self, role: Role) -> &mut BTreeMap<String, Entry> {
        match role {
            Role::Publisher => &mut self.publishers,
            Role::Reviewer => &mut self.reviewers,
        }
    }

    fn judge(&self, signatures: &Signatures) -> Result<TrustRecord, PackageError> {
        let trust = self.judge_publisher(signatures.signer());
        let Some(review) = &signatures.review else { return Ok(trust) };
        let Some(reviewer) = self.list(Role::Reviewer).find(|known| known.key_id == review.key_id) else {
            return Ok(TrustRecord { unknown_reviewer: true, ..trust });
        };
        let reviewed_text = signatures.reviewed_text();
        if !key::public_key(&reviewer)
            .is_some_and(|key| key::has_signed(&key, &reviewed_text, &review.signature))
        {
            return Err(invalid(format!("it claims a review that {} did not sign", reviewer.name)));
        }
        Ok(TrustRecord {
            level: TrustLevel::Reviewed,
            publisher_verified: true,
            reviewed: true,
            reviewer_name: Some(reviewer.name),
            ..trust
        })
    }

    fn judge_publisher(&self, signer: &Signer) -> TrustRecord {
        let known = self.publishers.get(&signer.key_id).filter(|known| known.public_key == signer.public_key);
        TrustRecord {
            level: if known.is_some() { TrustLevel::VerifiedPublisher } else { TrustLevel::Unverified },
            publisher_signed: true,
            publisher_verified: known.is_some(),
            publisher_name: Some(text::one_line(known.map_or(&signer.name, |known| &known.name))),
            publisher_key_id: Some(signer.key_id.clone()),
            ..TrustRecord::default()
        }
    }
}
