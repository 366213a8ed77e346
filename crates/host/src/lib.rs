//! The rules: consent, lifecycle, calls and the permission gate.
