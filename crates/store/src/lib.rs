//! Packages and the state root.
