#![no_main]

use std::io::{Cursor, Write};
use std::path::{Component, Path};

use alcove_store::VerifiedPackage;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Zips `name NUL content NUL name …`. Checksums would keep a mutated archive from reaching the later checks.
fn zip(input: &[u8]) -> Option<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut parts = input.split(|byte| *byte == 0);
    while let (Some(name), Some(content)) = (parts.next(), parts.next()) {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(str::from_utf8(name).ok()?, options).ok()?;
        zip.write_all(content).ok()?;
    }
    Some(zip.finish().ok()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(bytes) = (if input.starts_with(b"PK") { Some(input.to_vec()) } else { zip(input) }) else {
        return;
    };
    let Ok(package) = VerifiedPackage::from_bytes(bytes) else { return };
    for path in package.files().keys() {
        assert!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_))), "{path:?}");
        assert!(!path.is_empty() && !path.contains(['\\', '\0']), "{path:?}");
    }
    for (_, path) in package.manifest().declared_files() {
        assert!(package.files().contains_key(path.as_str()));
    }
});
