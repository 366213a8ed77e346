//! `fs-request`: its messages, and writing in a folder of the user's.

use alcove_store::PinnedPath;
use serde::{Deserialize, Serialize};

use crate::content::Encoding;
use crate::error::{Error, Result, code};
use crate::folder::{Place, Staged};
use crate::path::{FS_DEPTH, StoredPath};

/// A well-formed request, by the authority that it needs.
#[derive(Debug)]
pub enum FsRequest {
    Data(DataRequest),
    /// `call_id` is empty if the plugin gave none.
    Workdir {
        call_id: String,
        write: FileWrite,
    },
    /// `token` is empty if the plugin gave none.
    Save {
        token: String,
        write: FileWrite,
    },
}

#[derive(Debug)]
pub struct DataRequest(pub(crate) Operation);

#[derive(Debug)]
pub(crate) enum Operation {
    Write(FileWrite),
    Read(StoredPath, Encoding),
    List(Option<StoredPath>),
    Delete(StoredPath),
}

/// A checked path, and the decoded bytes to put there.
#[derive(Debug)]
pub struct FileWrite {
    pub(crate) path: StoredPath,
    bytes: Vec<u8>,
}

/// The members of a reply that follow `ok: true`.
#[derive(Debug, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum FsReply {
    Write {
        path: String,
        bytes: u64,
    },
    Read {
        path: String,
        content: String,
        encoding: Encoding,
        bytes: u64,
    },
    List {
        entries: Vec<FsEntry>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        truncated: bool,
    },
    Delete {
        path: String,
        existed: bool,
    },
}

#[derive(Debug, Serialize)]
pub struct FsEntry {
    pub path: String,
    pub bytes: u64,
    pub mtime: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    op: String,
    root: String,
    path: Option<String>,
    content: Option<String>,
    encoding: Option<Encoding>,
    call_id: Option<String>,
    token: Option<String>,
}

impl FsRequest {
    /// Takes the whole message. Members that it does not know are ignored.
    pub fn parse(json: &str) -> Result<Self> {
        let Fields { op, root, path, content, encoding, call_id, token } = serde_json::from_str(json)?;
        let encoding = encoding.unwrap_or_default();
        let file = || StoredPath::parse(path.as_deref().unwrap_or_default(), FS_DEPTH);
        let operation = match op.as_str() {
            "write" => {
                let content = content.ok_or_else(|| Error::invalid("write needs content, a string."))?;
                Operation::Write(FileWrite { path: file()?, bytes: encoding.decode(content)? })
            }
            "read" => Operation::Read(file()?, encoding),
            "list" => Operation::List(StoredPath::parse_folder(path.as_deref(), FS_DEPTH)?),
            "delete" => Operation::Delete(file()?),
            _ => return Err(Error::invalid("op must be write, read, list or delete.")),
        };
        match (root.as_str(), operation) {
            ("data", operation) => Ok(Self::Data(DataRequest(operation))),
            ("workdir", Operation::Write(write)) => {
                Ok(Self::Workdir { call_id: call_id.unwrap_or_default(), write })
            }
            ("save", Operation::Write(write)) => Ok(Self::Save { token: token.unwrap_or_default(), write }),
            ("workdir" | "save", _) => Err(Error::invalid(format!("The root {root} takes only write."))),
            _ => Err(Error::invalid("root must be data, workdir or save.")),
        }
    }
}

impl FileWrite {
    pub fn path(&self) -> &str {
        self.path.as_str()
    }

    /// The last part of the path, which is all that a save ticket uses.
    pub fn file_name(&self) -> &str {
        self.path.name()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes below a folder of the user's, creating the folders on the way. A file that is replaced
    /// keeps its permissions.
    pub fn write_in(&self, folder: &PinnedPath) -> Result<FsReply> {
        if !folder.is_folder() {
            return Err(Error::invalid("The working directory is not a folder."));
        }
        let root = folder.tree()?;
        let old = Place::existing_file(&root, &self.path)?.map(|(_, metadata)| metadata.permissions());
        if old.as_ref().is_some_and(|permissions| permissions.readonly()) {
            let why = format!("{:?} is read-only. Choose another path.", self.path());
            return Err(Error::new(code::ALREADY_EXISTS, why));
        }
        let place = Place::make(&root, &self.path)?;
        let staged = Staged::create(&place.folder, if old.is_some() { 0o600 } else { 0o666 })?;
        #[cfg(unix)]
        if let Some(old) = old {
            let mode = cap_std::fs::PermissionsExt::mode(&old) & 0o777;
            staged.file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        }
        staged.finish(&self.bytes)?.publish(&place.folder, place.name())?;
        Ok(self.reply())
    }

    pub(crate) fn reply(&self) -> FsReply {
        FsReply::Write { path: self.path().into(), bytes: self.bytes.len() as u64 }
    }
}
