//! The .cindy format as data: ids, paths, manifests and permissions.
