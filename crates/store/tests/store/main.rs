#![cfg(unix)]

mod audit;
mod fixtures;
mod folders;
mod install;
mod media;
mod packages;
mod state;
