//! Skills, manuals and locale files: text that the manifest points to.

use std::collections::BTreeMap;

use super::spelling::DOCUMENT_NAME;
use crate::{
    Document, Locale, MANIFEST_FILE, Manifest, SafePath,
    reader::{Field, Seen},
};

pub fn skills(field: &Field) -> Vec<Document> {
    documents(field, 4, 1024, &[])
}

pub fn manuals(field: &Field, manifest: &Manifest) -> Vec<Document> {
    let mut files = declared_files(manifest);
    files.extend(manifest.locales.values().map(fold));
    documents(field, 8, 300, &files)
}

fn documents(
    field: &Field,
    max_items: usize,
    max_description: usize,
    kept_apart: &[String],
) -> Vec<Document> {
    let (mut dirs, mut names) = (Seen::default(), Seen::default());
    let document = |item: &Field| {
        item.object(|document| {
            let dir_field = document.get("dir");
            let dir = dir_field.required().name().filter(|dir| dirs.first(&dir_field, fold(dir)));
            if let Some(file) =
                dir.as_ref().and_then(|dir| kept_apart.iter().find(|file| overlap(&fold(dir), file)))
            {
                dir_field.fault(format!("This folder overlaps {file}."), "Give it a folder of its own.");
            }
            let name = names.unique(&document.get("name"), &DOCUMENT_NAME);
            let description = document.get("description").required().text(max_description);
            Some(Document { dir: dir?, name: name?, description: description? })
        })
    };
    field
        .object(|object| Some(object.get("items").required().list(1..=max_items, document)))
        .unwrap_or_default()
}

pub fn locales(field: &Field, manifest: &Manifest) -> BTreeMap<Locale, SafePath> {
    let (declared, mut seen) = (declared_files(manifest), Seen::default());
    field
        .object(|locales| {
            locales.get(Locale::En.as_str()).required();
            let files = Locale::ALL.into_iter().filter_map(|locale| {
                let field = locales.get(locale.as_str());
                let path = field.file(&["json"]).filter(|path| seen.first(&field, fold(path)))?;
                field.ensure(
                    !declared.contains(&fold(&path)),
                    "This file has another use.",
                    "Use a file of its own.",
                );
                Some((locale, path))
            });
            let files = files.collect();
            for (_, other) in locales.rest() {
                other.fault("This language is not supported.", "Use \"en\", \"zh-CN\", \"ja\" or \"ko\".");
            }
            Some(files)
        })
        .unwrap_or_default()
}

fn declared_files(manifest: &Manifest) -> Vec<String> {
    manifest
        .declared_files()
        .into_iter()
        .map(|(_, path)| fold(path))
        .chain([MANIFEST_FILE.to_owned()])
        .collect()
}

/// Paths are compared as a file system that ignores case would.
fn fold(path: &SafePath) -> String {
    path.as_str().to_ascii_lowercase()
}

/// Whether one path is the other or lies inside it.
fn overlap(a: &str, b: &str) -> bool {
    a.split('/').zip(b.split('/')).all(|(a, b)| a == b)
}
