//! The scripts that run in a page before the plugin's own.

use alcove_contract::bridge::{MAX_MESSAGE_LENGTH, MAX_MESSAGES_IN_FLIGHT};
use alcove_host::MAX_REQUEST_BODY;
use webkit2gtk::{
    UserContentInjectedFrames::{AllFrames, TopFrame},
    UserScript,
    UserScriptInjectionTime::Start,
};

use crate::scheme::BODY_HEADER;

/// The script world that holds the relay, out of the plugin's reach.
pub const RELAY_WORLD: &str = "alcove";

pub fn bodies() -> UserScript {
    let options = format!("header: {BODY_HEADER:?}, maxBytes: {MAX_REQUEST_BODY}");
    UserScript::new(&call(include_str!("../scripts/bodies.js"), &options), AllFrames, Start, &[], &[])
}

pub fn bridge() -> [UserScript; 2] {
    let options = format!("maxLength: {MAX_MESSAGE_LENGTH}, maxInFlight: {MAX_MESSAGES_IN_FLIGHT}");
    let relay = call(include_str!("../scripts/relay.js"), &options);
    let bridge = call(include_str!("../scripts/bridge.js"), &options);
    [
        UserScript::for_world(&relay, TopFrame, Start, RELAY_WORLD, &[], &[]),
        UserScript::new(&bridge, TopFrame, Start, &[], &[]),
    ]
}

/// Each script file is one arrow function that takes its options.
fn call(function: &str, options: &str) -> String {
    format!("\"use strict\";(\n{}\n)({{ {options} }});", function.trim_end().trim_end_matches(';'))
}
