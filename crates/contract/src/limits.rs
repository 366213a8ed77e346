//! Size limits of packages and manifests. All are inclusive.

const KIB: u64 = 1024;
const MIB: u64 = 1024 * KIB;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PackageLimits {
    pub archive_bytes: u64,
    /// Counted while inflating, since headers can lie.
    pub unpacked_bytes: u64,
    /// Folder entries count too.
    pub entries: usize,
}

/// For a plugin with no Node worker.
pub const PACKAGE: PackageLimits =
    PackageLimits { archive_bytes: 8 * MIB, unpacked_bytes: 32 * MIB, entries: 256 };
/// For a plugin with a Node worker, and for any package until its manifest has been read.
pub const NODE_PACKAGE: PackageLimits =
    PackageLimits { archive_bytes: 128 * MIB, unpacked_bytes: 256 * MIB, entries: 2048 };

pub const MANIFEST_BYTES: u64 = 256 * KIB;
pub const ICON_BYTES: u64 = 512 * KIB;
pub const LOCALE_BYTES: u64 = 64 * KIB;
/// A skill's `SKILL.md`.
pub const SKILL_BYTES: u64 = 64 * KIB;
/// Each file of a manual.
pub const MANUAL_BYTES: u64 = 64 * KIB;
/// A manual page's logical path, in UTF-16 units.
pub const MANUAL_PATH_LENGTH: usize = 1024;
pub const SIGNATURE_BYTES: u64 = 64 * KIB;

/// A secret that the user types, in UTF-16 units.
pub const SECRET_LENGTH: usize = 4096;
pub const TOOLS: usize = 48;
/// Nesting of a manifest or locale file. Leaves room for a receipt or message around it.
pub const JSON_DEPTH: usize = 64;
/// Faults listed for one file; the rest are counted.
pub const FAULTS: usize = 50;
