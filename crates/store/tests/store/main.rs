#![cfg(unix)]

mod audit;
mod cindy;
mod crashes;
mod fixtures;
mod folders;
mod install;
mod integrity;
mod media;
mod packages;
mod properties;
mod receipts;
mod sharing;
mod signatures;
mod state;
