use std::time::Duration;

pub(crate) const MIB: u64 = 1 << 20;
pub(crate) const GIB: u64 = 1 << 30;
/// One read, write, chunk, SQL value or result.
pub(crate) const MAX_TRANSFER_BYTES: u64 = 16 * MIB;
/// One file in the library, a database included.
pub(crate) const MAX_FILE_BYTES: u64 = 8 * GIB;

/// What one plugin may use of the disk and of the host's time. The defaults are those of the format.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub data_bytes: u64,
    pub data_files: u64,
    /// The library stops growing when the disk would be left with less than this.
    pub disk_reserve_bytes: u64,
    pub stream_idle: Duration,
    /// For one `db.exec` or `db.batch`.
    pub query_time: Duration,
    /// For one `db.migrate`, `db.backup` or `db.check`.
    pub maintenance_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            data_bytes: 256 * MIB,
            data_files: 2000,
            disk_reserve_bytes: GIB,
            stream_idle: Duration::from_secs(5 * 60),
            query_time: Duration::from_secs(15),
            maintenance_time: Duration::from_secs(2 * 60),
        }
    }
}
