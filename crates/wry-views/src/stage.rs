//! Where each view is: in a window that is never shown, over the shell, or in a window of its own.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    path::PathBuf,
    rc::Rc,
};

use alcove_api::Rect;
use alcove_host::{Death, PageId};
use tauri::{AppHandle, Manager, Webview, WebviewWindow, Window, WindowEvent, window::WindowBuilder};
use wry::dpi::{LogicalPosition, LogicalSize, PhysicalPosition};

use crate::{Result, WryPages, view::View};

const MIN_WINDOW_SIZE: (f64, f64) = (260.0, 160.0);

pub type OnDrop = Rc<dyn Fn(Vec<PathBuf>)>;

pub struct Stage {
    app: AppHandle,
    pages: WryPages,
    backstage: RefCell<Option<Window>>,
    /// By its label, since a handle would outlast the window, and wry panics on a view whose window has gone.
    shell: RefCell<Option<(String, OnDrop)>>,
    /// The label of the window that holds each view that has been placed.
    parents: RefCell<HashMap<PageId, String>>,
    /// Their title bars are the desktop's, and a page cannot move, size or raise its window.
    detached: RefCell<HashMap<PageId, Window>>,
    windows_made: Cell<u64>,
}

impl Stage {
    pub fn new(app: AppHandle, pages: WryPages) -> Self {
        Self {
            app,
            pages,
            backstage: RefCell::default(),
            shell: RefCell::default(),
            parents: RefCell::default(),
            detached: RefCell::default(),
            windows_made: Cell::default(),
        }
    }

    pub fn attach(&self, shell: WebviewWindow, on_drop: OnDrop) {
        self.shell.replace(Some((shell.label().to_owned(), on_drop)));
    }

    pub fn on_drop(&self) -> Result<OnDrop> {
        self.shell().map(|(_, on_drop)| on_drop)
    }

    fn shell(&self) -> Result<(Webview, OnDrop)> {
        let find = |(label, on_drop): (String, OnDrop)| Some((self.app.get_webview(&label)?, on_drop));
        Ok(self.shell.borrow().clone().and_then(find).ok_or("the window has closed")?)
    }

    /// Every view starts here, and a logic page stays.
    pub fn backstage(&self) -> Result<Window> {
        let known = self.backstage.borrow().clone();
        let window = known.map_or_else(|| self.new_window().skip_taskbar(true).build(), Ok)?;
        self.backstage.replace(Some(window.clone()));
        Ok(window)
    }

    fn new_window(&self) -> WindowBuilder<'_, tauri::Wry, AppHandle> {
        let number = self.windows_made.replace(self.windows_made.get() + 1);
        WindowBuilder::new(&self.app, format!("pages-{number}")).visible(false).focused(false)
    }

    /// With a title, `rect` gives only the first size of the view's own window.
    pub fn place(&self, view: &View, rect: Option<Rect>, title: Option<&str>) {
        let placed = match (rect, title) {
            (Some(rect), Some(title)) => self.show_in_window(view, rect, title),
            (Some(rect), None) => self.show_over_shell(view, rect),
            (None, Some(_)) => self.hide(view),
            (None, None) => self.hide(view).and_then(|()| self.close_window(view)),
        };
        // A page that cannot be moved or hidden might be covering a prompt.
        if let Err(error) = placed {
            view.kill(Death::NotOpened(format!("Its page could not be placed: {error}")));
        }
    }

    pub fn remove(&self, view: &View) {
        let _ = self.close_window(view);
        self.parents.borrow_mut().remove(&view.page.id());
    }

    fn show_over_shell(&self, view: &View, Rect { x, y, width, height }: Rect) -> Result<()> {
        self.close_window(view)?;
        self.move_to(view, &self.shell()?.0.window())?;
        let size = LogicalSize::new(width.max(1), height.max(1));
        show(view, wry::Rect { position: LogicalPosition::new(x, y).into(), size: size.into() })
    }

    fn show_in_window(&self, view: &View, first: Rect, title: &str) -> Result<()> {
        let known = self.detached.borrow().get(&view.page.id()).cloned();
        let window = known.map_or_else(|| self.open_window(view, first), Ok)?;
        window.set_title(title)?;
        self.move_to(view, &window)?;
        fill(view, &window)?;
        if !window.is_visible()? {
            window.show()?;
        }
        Ok(())
    }

    fn open_window(&self, view: &View, first: Rect) -> Result<Window> {
        let window = (self.new_window())
            .inner_size(first.width.into(), first.height.into())
            .min_inner_size(MIN_WINDOW_SIZE.0, MIN_WINDOW_SIZE.1)
            .build()?;
        let (pages, id) = (self.pages.clone(), view.page.id());
        window.on_window_event(move |event| match event {
            WindowEvent::CloseRequested { api, .. } => {
                api.prevent_close();
                pages.with_view(id, |_, view| view.page.window_closed());
            }
            WindowEvent::Resized(_) => pages.with_view(id, move |engine, view| {
                let window = engine.stage.detached.borrow().get(&id).cloned();
                let _ = window.filter(|_| view.is_shown.get()).map(|window| fill(view, &window));
            }),
            _ => {}
        });
        self.detached.borrow_mut().insert(id, window.clone());
        Ok(window)
    }

    fn close_window(&self, view: &View) -> Result<()> {
        let Some(window) = self.detached.borrow_mut().remove(&view.page.id()) else { return Ok(()) };
        let moved = self.backstage().and_then(|backstage| self.move_to(view, &backstage));
        window.destroy()?;
        moved
    }

    fn move_to(&self, view: &View, window: &Window) -> Result<()> {
        let before = self.parents.borrow_mut().insert(view.page.id(), window.label().to_owned());
        match view.native() {
            Some(native) if before.as_deref() != Some(window.label()) => native.reparent(window),
            _ => Ok(()),
        }
    }

    fn hide(&self, view: &View) -> Result<()> {
        let had_focus = view.is_in_use();
        view.is_shown.set(false);
        view.native().map(|native| native.webview.set_visible(false)).transpose()?;
        let window = self.detached.borrow().get(&view.page.id()).cloned();
        match window {
            Some(window) => window.hide()?,
            // Keys must not go on reaching a page that a prompt has replaced.
            None if had_focus => self.shell().iter().try_for_each(|(shell, _)| shell.set_focus())?,
            None => {}
        }
        Ok(())
    }
}

fn fill(view: &View, window: &Window) -> Result<()> {
    show(view, wry::Rect { position: PhysicalPosition::new(0, 0).into(), size: window.inner_size()?.into() })
}

fn show(view: &View, bounds: wry::Rect) -> Result<()> {
    if let Some(native) = view.native() {
        native.webview.set_bounds(bounds)?;
        native.webview.set_visible(true)?;
        view.is_shown.set(true);
    }
    Ok(())
}
