#![cfg(unix)]

mod access;
mod bridge;
mod cards;
mod consent;
mod credentials;
mod handover;
mod images;
mod interactions;
mod keychain;
mod lifecycle;
mod management;
mod markets;
mod media;
mod models;
mod network;
mod origin;
mod routes;
mod setup;
mod subscriptions;
mod support;
mod tasks;
mod trust;
mod visible;
#[cfg(target_os = "linux")]
mod workers;
