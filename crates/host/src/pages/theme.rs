//! The style sheet that gives a visible page the shell's colours.

use alcove_api::{Surface, Theme};

const EVERY_PAGE: &str = r#"
html { background: var(--panel-bg, var(--surface, Canvas)); }
body { margin: 0; color: var(--text-primary); font: 13px Inter, system-ui, -apple-system, "Segoe UI", sans-serif; }
"#;

// Settings pages are written for a card that imposes its own width, padding and colour.
const SETTINGS_PAGE: &str = "
html { background: var(--settings-theme-card-bg, var(--surface, Canvas)) !important; padding: 16px !important; }
html, body { height: auto !important; min-height: 0 !important; width: 100% !important; }
body { overflow-x: hidden !important; }
*, ::before, ::after { box-sizing: border-box !important; min-width: 0 !important; max-width: 100% !important; }
input::placeholder, textarea::placeholder { color: var(--text-placeholder); font-weight: 400; }
";

pub fn style_sheet(theme: &Theme, surface: Surface) -> String {
    let is_plain = |text: &str| !text.is_empty() && !text.contains(['<', '>', '{', '}', '@', ';', '\\']);
    let variables: String = theme
        .variables
        .iter()
        .filter(|(name, value)| name.starts_with("--") && is_plain(name) && is_plain(value))
        .map(|(name, value)| format!("{name}: {value}; "))
        .collect();
    let scheme = if theme.dark { "dark" } else { "light" };
    let own = if surface == Surface::Settings { SETTINGS_PAGE } else { "" };
    format!(":root {{ color-scheme: {scheme}; {variables}}}{EVERY_PAGE}{own}")
}
