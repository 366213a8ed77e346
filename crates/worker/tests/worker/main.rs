//! These run real workers, and so need `bwrap`, `curl` and Node.

mod confinement;
mod finding_node;
mod lifecycle;
mod network;
mod protocol;
mod support;
