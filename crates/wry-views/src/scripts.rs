//! The scripts that run in every frame before the plugin's own. Most are those of the Linux views.

use std::sync::Arc;

use alcove_contract::bridge::{MAX_MESSAGE_LENGTH, MAX_MESSAGES_IN_FLIGHT};
use alcove_host::{MAX_REQUEST_BODY, Page};
use serde_json::{Value, json};

use crate::scheme::{BODY_HEADER, MAX_ANSWER_BYTES};

/// The script world that holds the relay and measures pages, out of the plugin's reach.
pub const RELAY_WORLD: &str = "alcove";

macro_rules! shared {
    ($name:literal) => {
        include_str!(concat!("../../webview/scripts/", $name))
    };
}

pub fn for_plugin_world(page: &Arc<Page>) -> String {
    let mut script =
        call(shared!("bodies.js"), json!({ "header": BODY_HEADER, "maxBytes": MAX_REQUEST_BODY }));
    if cfg!(target_os = "macos") {
        script += &call(shared!("media.js"), json!({ "maxBytes": MAX_ANSWER_BYTES }));
    } else {
        // WebView2 has no way to refuse this dialog.
        script += "window.print = () => {};";
    }
    if page.bridge().is_some() {
        script += &in_top_frame(&call(shared!("bridge.js"), bridge_limits()));
    }
    if page.under_development().is_some() {
        script += &in_top_frame(&call(shared!("console.js"), json!({})));
    }
    script
}

pub fn for_relay_world(page: &Arc<Page>) -> String {
    // Each page runs this, since its message also tells WebView2's host which world is the relay's.
    let mut script = call(include_str!("../scripts/style.js"), json!({}));
    if page.bridge().is_some() {
        script += &call(shared!("relay.js"), bridge_limits());
    } else if page.has_automatic_height() {
        let height = call(shared!("height.js"), json!({}));
        script += &format!(r#"document.addEventListener("DOMContentLoaded", () => {{ {height} }});"#);
    }
    if page.under_development().is_some() {
        script += &call(shared!("console-relay.js"), json!({}));
    }
    in_top_frame(&script)
}

fn bridge_limits() -> Value {
    json!({ "maxLength": MAX_MESSAGE_LENGTH, "maxInFlight": MAX_MESSAGES_IN_FLIGHT })
}

fn in_top_frame(script: &str) -> String {
    format!("if (window === window.top) {{ {script} }}")
}

/// Each script file is one arrow function that takes its options.
pub fn call(function: &str, options: Value) -> String {
    format!(
        "(() => {{ \"use strict\"; (\n{}\n)({options}); }})();",
        function.trim_end().trim_end_matches(';')
    )
}
