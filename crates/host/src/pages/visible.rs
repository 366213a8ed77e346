//! Panels, settings pages and main views: open where the window wants them, and never over a prompt.

use std::{collections::HashMap, fmt, ops::RangeInclusive, sync::Arc};

use alcove_api::{Event, Failure, Placement, Rect, Surface, Theme};
use alcove_contract::PluginId;
use parking_lot::Mutex;

use super::{Death, Page, logic::Busy, theme};
use crate::{Host, gate::RUN, plugin::Plugin};

const SETTINGS_HEIGHT: RangeInclusive<f64> = 48.0..=800.0;

#[derive(Default)]
pub(crate) struct VisiblePages(Mutex<Shown>);

#[derive(Default)]
struct Shown {
    /// A page that failed stays listed, so that it opens again only when the user asks.
    pages: HashMap<(PluginId, Surface), Option<Open>>,
    theme: Theme,
}

struct Open {
    page: Arc<Page>,
    rect: Option<Rect>,
    may_detach: bool,
    window_title: Option<String>,
    _keeps_logic_awake: Busy,
}

impl VisiblePages {
    pub fn count_of(&self, id: &PluginId) -> usize {
        self.0.lock().pages.iter().filter(|((plugin, _), open)| plugin == id && open.is_some()).count()
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.page.stop();
    }
}

impl Page {
    /// Whether its view is to measure it, and call [`Self::set_height`].
    pub fn has_automatic_height(&self) -> bool {
        let is_fixed = |plugin: Arc<Plugin>| plugin.manifest().settings_height.is_some();
        self.caller.surface == Surface::Settings
            && !self.host.plugins.get(self.caller.plugin.as_str()).is_some_and(is_fixed)
    }

    pub fn set_height(&self, pixels: f64) {
        let height = pixels.max(*SETTINGS_HEIGHT.start()).min(*SETTINGS_HEIGHT.end()).ceil() as u32;
        self.host.emit(Event::SettingsHeight { id: self.caller.plugin.clone(), height });
    }

    /// The user has asked to close this page's own window.
    pub fn window_closed(&self) {
        self.host.emit(Event::PanelWindowClosed { id: self.caller.plugin.clone() });
    }
}

impl Host {
    /// Makes the open pages exactly these.
    pub fn place_pages(self: &Arc<Self>, placements: Vec<Placement>) {
        let mut shown = self.visible_pages.0.lock();
        let Shown { pages, theme } = &mut *shown;
        pages.retain(|(id, surface), _| placements.iter().any(|p| &p.id == id && p.surface == *surface));
        for Placement { id, surface, rect, window_title } in placements {
            let open = pages.entry((id.clone(), surface)).or_insert_with(|| {
                let opened = self.open_visible_page(&id, surface, theme);
                opened.inspect_err(|failure| self.visible_page_failed(&id, surface, failure)).ok()
            });
            if let Some(open) = open {
                let is_refused = window_title.is_some() && !open.may_detach;
                (open.rect, open.window_title) = if is_refused { (None, None) } else { (rect, window_title) };
            }
        }
        let in_sight = pages.iter().filter(|((_, surface), open)| {
            *surface == Surface::Panel && open.as_ref().is_some_and(|open| open.rect.is_some())
        });
        for plugin in in_sight.filter_map(|((id, _), _)| self.plugins.get(id.as_str())) {
            self.set_badge(&plugin, None);
        }
        drop(shown);
        self.arrange_pages();
    }

    /// Hides every page while a prompt waits, whatever the window last asked for.
    pub(crate) fn arrange_pages(&self) {
        for ((id, surface), open) in &self.visible_pages.0.lock().pages {
            if let Some(open) = open {
                let rect = open.rect.filter(|_| self.prompts.leave_room_for(id, *surface));
                self.pages.place(open.page.id, rect, open.window_title.clone());
            }
        }
    }

    pub fn set_theme(&self, theme: Theme) {
        let mut shown = self.visible_pages.0.lock();
        for open in shown.pages.values().flatten() {
            self.pages.set_style(open.page.id, theme::style_sheet(&theme, open.page.caller.surface));
        }
        shown.theme = theme;
    }

    fn open_visible_page(
        self: &Arc<Self>,
        id: &PluginId,
        surface: Surface,
        theme: &Theme,
    ) -> Result<Open, Failure> {
        let plugin = self.permit(id, RUN)?;
        let Some((key, path)) = plugin.page_for(surface) else {
            return Err(Failure::invalid(format!("{id} has no such page.")));
        };
        let permit = self.permit(id, key)?;
        let page = Page::open(self, &permit, surface, path.as_str()).map_err(Failure::internal)?;
        self.pages.set_style(page.id, theme::style_sheet(theme, surface));
        let manifest = plugin.manifest();
        if let Some(fixed) = manifest.settings_height.filter(|_| surface == Surface::Settings) {
            page.set_height(fixed);
        }
        let may_detach = surface == Surface::Panel
            && manifest.panel.as_ref().is_some_and(|panel| panel.system_buttons.detach);
        Ok(Open {
            page,
            rect: None,
            may_detach,
            window_title: None,
            _keeps_logic_awake: plugin.live.activity.begin(),
        })
    }

    /// The page stays listed as failed, and no longer keeps the logic page awake.
    pub(super) fn visible_page_died(&self, page: &Page, death: &Death) {
        let (id, surface) = (&page.caller.plugin, page.caller.surface);
        if let Some(listed) = self.visible_pages.0.lock().pages.get_mut(&(id.clone(), surface)) {
            listed.take_if(|open| open.page.id == page.id);
        }
        self.visible_page_failed(id, surface, death);
    }

    fn visible_page_failed(&self, id: &PluginId, surface: Surface, cause: &dyn fmt::Display) {
        self.emit(Event::PageFailed { id: id.clone(), surface, message: cause.to_string() });
    }

    /// Closes the plugin's pages that its receipt no longer allows.
    pub(crate) fn settle_visible_pages(&self, id: &PluginId) {
        let mut shown = self.visible_pages.0.lock();
        let plugin = self.plugins.get(id.as_str());
        let allows = |plugin: &Arc<Plugin>, open: &Open| {
            plugin.revision() == open.page.caller.revision
                && plugin.may(RUN)
                && plugin.page_for(open.page.caller.surface).is_some_and(|(key, _)| plugin.may(key))
        };
        shown.pages.retain(|(owner, _), open| {
            owner != id
                || plugin.as_ref().zip(open.as_ref()).is_some_and(|(plugin, open)| allows(plugin, open))
        });
    }

    pub(crate) fn reload_visible_pages(&self, id: &PluginId) {
        let shown = self.visible_pages.0.lock();
        for open in shown.pages.values().flatten().filter(|open| open.page.caller.plugin == *id) {
            self.pages.reload(open.page.id);
        }
    }
}
