//! Whether what is on disk can be believed: the receipts' key, the files, and who signed them.

mod integrity;
mod key;
mod publishers;

pub(crate) use self::{
    integrity::Watcher,
    key::{KeyPlace, ReceiptKeySource},
    publishers::trust_in,
};
