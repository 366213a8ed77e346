mod crash;
mod databases;
mod fs;
mod library;
#[cfg(unix)]
mod links;
mod sql;
mod support;
