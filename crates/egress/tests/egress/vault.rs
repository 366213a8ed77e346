use alcove_egress::*;
use serde_json::Value;

use crate::support::CANARY;

fn name(plugin: &str) -> EntryName {
    EntryName::new("root", "default", plugin, "key")
}

async fn value(vault: &Vault, plugin: &str) -> Result<Option<String>, KeychainError> {
    Ok(vault.get(&name(plugin)).await?.map(|secret| secret.expose_to_node_binding().to_owned()))
}

async fn vault_with_canary() -> (tempfile::TempDir, std::path::PathBuf, Vault) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vault.json");
    let vault = Vault::at(path.clone());
    vault.create(Secret::new("right")).await.unwrap();
    vault.set(&name("a"), &Secret::new(CANARY)).await.unwrap();
    (folder, path, vault)
}

#[tokio::test]
async fn a_vault_opens_only_to_its_passphrase() {
    let (folder, path, _) = vault_with_canary().await;
    assert!(!std::fs::read_to_string(&path).unwrap().contains(CANARY));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);

    let vault = Vault::at(path);
    assert!(matches!(vault.create(Secret::new("other")).await, Err(VaultError::Exists)));
    assert!(matches!(vault.unlock(Secret::new("wrong")).await, Err(VaultError::WrongPassphrase)));
    assert_eq!(value(&vault, "a").await, Err(KeychainError::Locked));
    assert_eq!(vault.set(&name("a"), &Secret::new("x")).await, Err(KeychainError::Locked));
    assert_eq!(vault.status().await, Err(KeychainError::Locked));

    vault.unlock(Secret::new("right")).await.unwrap();
    assert_eq!(value(&vault, "a").await, Ok(Some(CANARY.into())));
    vault.remove(&name("a")).await.unwrap();
    assert_eq!(value(&vault, "a").await, Ok(None));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn a_sealed_value_copied_to_another_plugin_does_not_open_there() {
    let (_folder, path, vault) = vault_with_canary().await;
    let mut file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    file["entries"][name("b").as_str()] = file["entries"][name("a").as_str()].clone();
    file["newer"] = "kept".into();
    std::fs::write(&path, file.to_string()).unwrap();

    vault.unlock(Secret::new("right")).await.unwrap();
    assert_eq!(value(&vault, "a").await, Ok(Some(CANARY.into())));
    assert!(matches!(value(&vault, "b").await, Err(KeychainError::Failed(_))));
    vault.remove(&name("b")).await.unwrap();
    assert!(std::fs::read_to_string(&path).unwrap().contains("kept"));
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_explained_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vault.json");
    let vault = Vault::at(path.clone());
    assert!(matches!(vault.unlock(Secret::new("right")).await, Err(VaultError::Missing)));
    assert!(matches!(vault.create(Secret::new("")).await, Err(VaultError::EmptyPassphrase)));
    for (content, expected) in [("{\"version\": 1, \"sa", "damaged"), ("{\"version\": 2}", "newer Alcove")] {
        std::fs::write(&path, content).unwrap();
        assert!(vault.unlock(Secret::new("right")).await.unwrap_err().to_string().contains(expected));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), content);
    }
}

#[test]
fn entry_names_cannot_collide() {
    assert_ne!(EntryName::new("root", "a/b", "c", "key"), EntryName::new("root", "a", "b", "c/key"));
}
