//! What WebKit is told on macOS and on Linux alike. `alcove-wry-views` compiles this file too.

/// Blocks every load but the plugin's own origin, local data, and images over HTTPS, which the proxy gates.
pub const FILTER: &str = r#"[
  {"trigger": {"url-filter": ".*"}, "action": {"type": "block"}},
  {"trigger": {"url-filter": "^cindy-ghost:"}, "action": {"type": "ignore-previous-rules"}},
  {"trigger": {"url-filter": "^data:"}, "action": {"type": "ignore-previous-rules"}},
  {"trigger": {"url-filter": "^blob:"}, "action": {"type": "ignore-previous-rules"}},
  {"trigger": {"url-filter": "^about:"}, "action": {"type": "ignore-previous-rules"}},
  {"trigger": {"url-filter": "^https:", "resource-type": ["image"]}, "action": {"type": "ignore-previous-rules"}}
]"#;

pub const FEATURES_OFF: &[&str] = &[
    // These open connections or look up names without a request that the filter could see.
    "LinkPreconnect",
    "LinkDNSPrefetch",
    "LinkPreconnectEarlyHints",
    "LinkPrefetch",
    "PeerConnection",
    "WebTransport",
    // These run in processes that belong to no view, so nothing would watch or stop them.
    "ServiceWorkers",
    "SharedWorker",
    // A logic page is always hidden, and its timers would run once a second.
    "HiddenPageDOMTimerThrottling",
];
