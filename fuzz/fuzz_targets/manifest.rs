#![no_main]

use alcove_contract::{Manifest, Translation, diff, limitations, permissions};

// `parse_installed` tries the strict parser first, so this covers both.
// The input is a manifest, and after a NUL byte, if there is one, a locale file for it.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let manifest = match Manifest::parse_installed(parts.next().unwrap_or_default()) {
        Ok((manifest, _)) => manifest,
        Err(error) => return assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n')),
    };
    limitations(&manifest);
    let unchanged = diff(&manifest, &manifest);
    assert!(unchanged.gained.is_empty() && unchanged.removed.is_empty());

    // A receipt must give back the manifest that was put in it.
    let stored = serde_json::to_vec(&manifest).unwrap();
    assert_eq!(serde_json::from_slice::<Manifest>(&stored).unwrap(), manifest);

    if let Some(Ok(translation)) = parts.next().map(|bytes| Translation::parse(bytes, &manifest)) {
        let keys = |manifest: &Manifest| Vec::from_iter(permissions(manifest).into_iter().map(|p| p.key));
        assert_eq!(keys(&manifest.localized(&translation)), keys(&manifest));
    }
});
