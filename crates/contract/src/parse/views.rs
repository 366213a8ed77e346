use crate::{
    Card, MainView, Panel, PanelPosition, Preview, SafePath, SystemButtons, ViewIcon, reader::Field,
};

const POSITIONS: &[(&str, PanelPosition)] =
    &[("left", PanelPosition::Left), ("right", PanelPosition::Left), ("tab", PanelPosition::Tab)];

const ICONS: &[(&str, ViewIcon)] = &[
    ("puzzle", ViewIcon::Puzzle),
    ("globe", ViewIcon::Globe),
    ("code", ViewIcon::Code),
    ("folder", ViewIcon::Folder),
    ("database", ViewIcon::Database),
    ("chart-column", ViewIcon::ChartColumn),
    ("image", ViewIcon::Image),
    ("message-circle", ViewIcon::MessageCircle),
    ("calendar-days", ViewIcon::CalendarDays),
];

pub fn panel(field: &Field) -> Option<Panel> {
    field.object(|panel| {
        let html = panel.get("html").required().name();
        let title = panel.get("title").any_text(64);
        let position = panel.get("position").choice(POSITIONS).unwrap_or_default();
        let docked_only = |key| {
            let field = panel.get(key);
            field.excludes("position \"tab\"", position == PanelPosition::Tab);
            field
        };
        let min_width = docked_only("minWidth").number(120.0..=1200.0);
        let default_fraction = docked_only("defaultFraction").number(0.05..=0.8).unwrap_or(0.2);
        let buttons = docked_only("systemButtons")
            .object(|buttons| Some(["maximize", "detach", "minimize"].map(|key| buttons.get(key).boolean())));
        let [maximize, detach, minimize] = buttons.unwrap_or_default().map(|shown| shown.unwrap_or(true));
        let system_buttons = SystemButtons { maximize, detach, minimize };
        Some(Panel { html: html?, title, position, min_width, default_fraction, system_buttons })
    })
}

pub fn main_view(field: &Field) -> Option<MainView> {
    field.object(|view| {
        let html = portable_path(view.get("html").required());
        let title = view.get("title").text(64);
        let icon = view.get("icon").choice(ICONS).unwrap_or_default();
        Some(MainView { html: html?, title, icon })
    })
}

fn portable_path(field: &Field) -> Option<SafePath> {
    let path: SafePath = field.name()?;
    let is_device = |part: &str| {
        matches!(
            part.split('.').next().unwrap_or(part).to_ascii_lowercase().as_bytes(),
            b"con"
                | b"prn"
                | b"aux"
                | b"nul"
                | [b'c', b'o', b'm', b'1'..=b'9']
                | [b'l', b'p', b't', b'1'..=b'9']
        )
    };
    let is_portable = !path.as_str().split('/').any(is_device);
    field.ensure(is_portable, "Windows keeps this name for a device.", "Rename the file or folder.");
    Some(path)
}

pub fn card(field: &Field) -> Option<Card> {
    field.object(|card| Some(Card { external_links: card.get("externalLinks").boolean().unwrap_or(false) }))
}

pub fn preview(field: &Field) -> Preview {
    field
        .object(|preview| Some(Preview { hosts: preview.get("hosts").required().set(1..=4, Field::name) }))
        .unwrap_or_default()
}
