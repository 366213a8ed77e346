//! The kinds of media that the store takes, told by their first bytes.

pub const SNIFFED_BYTES: usize = 8 << 10;

/// A test of the first bytes, the extension and the MIME type.
type MediaType = (fn(&[u8]) -> bool, &'static str, &'static str);

/// The first match wins, so narrower signatures come before wider ones.
pub(super) const TYPES: [MediaType; 12] = [
    (infer::image::is_png, ".png", "image/png"),
    (infer::image::is_jpeg, ".jpg", "image/jpeg"),
    (infer::image::is_webp, ".webp", "image/webp"),
    (infer::image::is_gif, ".gif", "image/gif"),
    (|head| head.starts_with(b"glTF"), ".glb", "model/gltf-binary"),
    (infer::audio::is_m4a, ".m4a", "audio/mp4"),
    (|head| infer::video::is_mp4(head) || infer::video::is_m4v(head), ".mp4", "video/mp4"),
    (infer::video::is_mov, ".mov", "video/quicktime"),
    (infer::video::is_webm, ".webm", "video/webm"),
    (infer::audio::is_wav, ".wav", "audio/wav"),
    (infer::audio::is_ogg, ".ogg", "audio/ogg"),
    (infer::audio::is_mp3, ".mp3", "audio/mpeg"),
];

/// Whether a MIME type, without parameters, is one that the store takes.
pub fn is_media_type(mime: &str) -> bool {
    const ALIASES: [&str; 6] =
        ["image/jpg", "audio/mp3", "audio/x-wav", "audio/wave", "audio/x-m4a", "model/glb"];
    ALIASES.contains(&mime) || TYPES.iter().any(|(.., known)| *known == mime)
}

/// Whether data that begins with these bytes is media. [`SNIFFED_BYTES`] of them are enough.
pub fn is_media(head: &[u8]) -> bool {
    TYPES.iter().any(|(matches, ..)| matches(head))
}
