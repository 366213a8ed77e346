//! The real `alcove` binary, beside a stand-in for the app.

mod launch;
mod machine;
mod mcp;
mod packages;
mod usage;
