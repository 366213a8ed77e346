use std::io::{self, Read, Write};

use alcove_store::{DEPOSIT_QUOTA_BYTES, MAX_BLOB_BYTES, Origin, Profile, Sha256, StoreError, StoredBlob};
use serde_json::json;
use tempfile::TempDir;

use crate::fixtures::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n picture";
const GIF: &[u8] = b"GIF89a picture";

fn two_plugins() -> (TempDir, Profile) {
    let (home, profile) = profile();
    for id in ["a", "b"] {
        install(&profile, &plugin(json!({"id": id}), &[]), None);
    }
    (home, profile)
}

fn store(profile: &Profile, plugin: &str, origin: Origin, bytes: &[u8]) -> Result<StoredBlob, StoreError> {
    let mut writer = profile.media().begin().unwrap();
    bytes.chunks(3).for_each(|piece| writer.write_all(piece).unwrap());
    writer.finish(&id(plugin), origin, "caption")
}

fn read(profile: &Profile, plugin: &str, bytes: &[u8]) -> Option<Vec<u8>> {
    let (_, mut file) = profile.media().open(&id(plugin), Sha256::of(bytes)).unwrap()?;
    let mut found = Vec::new();
    file.read_to_end(&mut found).unwrap();
    Some(found)
}

#[test]
fn the_type_comes_from_the_bytes() {
    let (_home, profile) = two_plugins();
    let cases: [(&[u8], _); 10] = [
        (PNG, Ok(".png")),
        (b"\xff\xd8\xff\xe0", Ok(".jpg")),
        (b"glTF\x02\0\0\0", Ok(".glb")),
        (b"\0\0\0\x18ftypM4A \0\0\0\0", Ok(".m4a")),
        (b"\0\0\0\x18ftypisom\0\0\0\0", Ok(".mp4")),
        (b"\0\0\0\x18ftypqt  \0\0\0\0", Ok(".mov")),
        (b"RIFF\0\0\0\0WAVEfmt ", Ok(".wav")),
        (b"ID3\x03", Ok(".mp3")),
        (b"<svg onload='x'/>", Err("MEDIA_UNSUPPORTED")),
        (b"", Err("MEDIA_UNSUPPORTED")),
    ];
    for (bytes, expected) in cases {
        let stored = store(&profile, "a", Origin::Fetched, bytes);
        assert_eq!(stored.as_ref().map(|stored| &*stored.blob.ext).map_err(StoreError::code), expected);
    }
    assert_eq!(files_under(&profile.path().join("staging")), [""; 0]);
}

#[test]
fn a_blob_is_its_owners_alone_and_goes_with_the_last() {
    let (_home, profile) = two_plugins();
    store(&profile, "a", Origin::Fetched, PNG).unwrap();
    assert_eq!((read(&profile, "a", PNG), read(&profile, "b", PNG)), (Some(PNG.to_vec()), None));
    assert!(!profile.media().release(&id("b"), Sha256::of(PNG)).unwrap());

    assert!(!store(&profile, "b", Origin::Deposited, PNG).unwrap().deduplicated);
    assert_eq!(files_under(&profile.path().join("media/blobs")).len(), 1);
    profile.uninstall(&id("a")).unwrap();
    assert_eq!((read(&profile, "a", PNG), read(&profile, "b", PNG)), (None, Some(PNG.to_vec())));
    assert_eq!(store(&profile, "a", Origin::Fetched, GIF).unwrap_err().code(), "GHOST_NOT_FOUND");

    assert!(profile.media().release(&id("b"), Sha256::of(PNG)).unwrap());
    assert_eq!(files_under(&profile.path().join("media")), [""; 0]);
}

#[test]
fn the_gallery_has_what_was_fetched_newest_first() {
    let (_home, profile) = two_plugins();
    let gallery =
        || Vec::from_iter(profile.media().gallery(&id("a")).unwrap().into_iter().map(|blob| blob.ext));
    for (origin, bytes) in [
        (Origin::Fetched, PNG),
        (Origin::Fetched, GIF),
        (Origin::Deposited, b"glTF"),
        (Origin::Attached, b"ID3"),
    ] {
        store(&profile, "a", origin, bytes).unwrap();
    }
    assert_eq!(gallery(), [".gif", ".png"]);
    store(&profile, "a", Origin::Fetched, PNG).unwrap();
    assert_eq!(gallery(), [".png", ".gif"]);
}

#[test]
fn deposits_count_once_against_the_quota() {
    let (_home, profile) = two_plugins();
    let (earlier, bytes) = (Sha256::of(b"earlier"), DEPOSIT_QUOTA_BYTES - PNG.len() as u64);
    let claim = json!({"hash": earlier, "ext": ".mp4", "mime": "video/mp4", "bytes": bytes, "caption": "", "time": 0});
    put(
        &profile.path().join(format!("media/claims/a/deposited/{earlier}.json")),
        json!({"format": 1, "value": claim}).to_string(),
    );

    assert!(!store(&profile, "a", Origin::Deposited, PNG).unwrap().deduplicated);
    assert!(store(&profile, "a", Origin::Deposited, PNG).unwrap().deduplicated);
    assert_eq!(profile.media().deposited_bytes(&id("a")).unwrap(), DEPOSIT_QUOTA_BYTES);
    assert_eq!(store(&profile, "a", Origin::Deposited, GIF).unwrap_err().code(), "MEDIA_QUOTA_EXCEEDED");
    assert!(store(&profile, "b", Origin::Deposited, GIF).is_ok());

    assert!(profile.media().release(&id("a"), earlier).unwrap());
    store(&profile, "a", Origin::Deposited, GIF).unwrap();
    assert_eq!(profile.media().deposited_bytes(&id("a")).unwrap(), (PNG.len() + GIF.len()) as u64);
}

#[test]
fn a_blob_past_the_limit_is_refused_as_it_is_written() {
    let (_home, profile) = profile();
    let mut writer = profile.media().begin().unwrap();
    writer.write_all(PNG).unwrap();
    let rest = vec![0; MAX_BLOB_BYTES as usize - PNG.len() + 1];
    assert_eq!(writer.write_all(&rest).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    drop(writer);
    assert_eq!(files_under(profile.path()), [""; 0]);
}
