//! One web view in its own sandboxed process, bound for life to one page.

use std::{
    cell::{Cell, OnceCell},
    os::unix::net::UnixStream,
    rc::Rc,
    sync::Arc,
};

use alcove_api::Rect;
use alcove_host::{Death, Page};
use gtk::{gio, prelude::*};
use javascriptcore::ValueExt;
use tokio::sync::mpsc;
use webkit2gtk::{
    AutoplayPolicy, LoadEvent, NavigationPolicyDecision, NavigationPolicyDecisionExt, PolicyDecision,
    PolicyDecisionExt, PolicyDecisionType, ResponsePolicyDecision, ResponsePolicyDecisionExt, URIRequestExt,
    UserContentInjectedFrames, UserContentManager, UserContentManagerExt, UserStyleLevel, UserStyleSheet,
    WebView, WebViewExt, WebsitePolicies,
};

use crate::{
    ffi::{self, ContentFilter},
    leftovers::Leftovers,
    line, lockdown,
    partition::Partition,
    processes::Renderer,
    scripts::{self, RELAY_WORLD},
    stage,
};

const BLANK: &str = "about:blank";

pub struct View {
    widget: WebView,
    content: UserContentManager,
    /// Empty while the view is the spare.
    page: OnceCell<Arc<Page>>,
    /// Empty until the first load.
    sandbox: OnceCell<(Option<Renderer>, Leftovers)>,
    /// A logic page's end of its socket, until its process can take it.
    line: Cell<Option<UnixStream>>,
    alive: Cell<bool>,
    unanswered_pings: Rc<Cell<u32>>,
}

impl View {
    pub fn new(partition: &Partition, filter: &ContentFilter, with_bridge: bool) -> Rc<Self> {
        let content = UserContentManager::new();
        filter.add_to(&content);
        content.add_script(&scripts::bodies());
        content.add_script(&scripts::media());
        let widget = WebView::builder()
            .web_context(partition.context())
            .user_content_manager(&content)
            .settings(&lockdown::settings())
            // A file starts to play only once it is fetched, when the click that asked for it is over.
            .website_policies(&WebsitePolicies::builder().autoplay(AutoplayPolicy::Allow).build())
            .build();
        lockdown::refuse_dialogs(&widget);
        let view = Rc::new(Self {
            widget,
            content,
            page: OnceCell::new(),
            sandbox: OnceCell::new(),
            line: Cell::default(),
            alive: Cell::new(true),
            unanswered_pings: Rc::default(),
        });
        view.report_events();
        if with_bridge {
            scripts::bridge().iter().for_each(|script| view.content.add_script(script));
        }
        view
    }

    pub fn widget(&self) -> &WebView {
        &self.widget
    }

    pub fn page(&self) -> Option<Arc<Page>> {
        self.page.get().cloned()
    }

    pub fn is_alive(&self) -> bool {
        self.alive.get()
    }

    pub fn warm_up(&self) {
        self.load_uri(BLANK);
    }

    pub fn load(&self, page: Arc<Page>, line: Option<UnixStream>) {
        let page = self.page.get_or_init(|| page);
        if page.has_automatic_height() {
            self.report_height(page);
        }
        crate::develop::equip(&self.widget, &self.content, page);
        self.line.set(line);
        self.load_uri(page.url());
    }

    pub fn place(&self, rect: Option<Rect>, window_title: Option<&str>) {
        match window_title.zip(self.page()) {
            Some((title, page)) => {
                stage::place_in_window(&self.widget, rect, title, move || page.window_closed());
            }
            None => stage::place(&self.widget, rect),
        }
    }

    fn load_uri(&self, uri: &str) {
        self.start(|| self.widget.load_uri(uri));
    }

    fn start(&self, load: impl FnOnce()) {
        match self.sandbox.get() {
            Some(_) => load(),
            None => _ = self.sandbox.set(Leftovers::of(|| Renderer::started_by(load))),
        }
    }

    /// Looks at the storage of `url`'s origin from an empty document. For a view that has no page.
    pub async fn finds_nothing_stored(&self, url: &str) -> bool {
        let (sender, mut events) = mpsc::unbounded_channel();
        self.widget.connect_load_changed(move |_, event| _ = sender.send(event));
        self.start(|| self.widget.load_html("", Some(url)));
        while events.recv().await.is_some_and(|event| event != LoadEvent::Finished) {}
        let answer =
            self.widget.call_async_javascript_function_future(&scripts::is_empty(), None, None, None);
        answer.await.is_ok_and(|answer| answer.to_boolean())
    }

    pub fn reload(&self) {
        self.widget.reload();
    }

    /// At the user's level of the cascade, so that the page's own rules win.
    pub fn set_style(&self, css: &str) {
        let sheet =
            UserStyleSheet::new(css, UserContentInjectedFrames::TopFrame, UserStyleLevel::User, &[], &[]);
        self.content.remove_all_style_sheets();
        self.content.add_style_sheet(&sheet);
    }

    /// Pings the page's main thread, and returns how many earlier pings are still unanswered.
    pub fn ping(&self) -> u32 {
        let unanswered = self.unanswered_pings.clone();
        let missed = unanswered.replace(unanswered.get() + 1);
        // Any round trip will do, but one that ran script would give the page a user activation.
        self.widget.can_execute_editing_command("Copy", gio::Cancellable::NONE, move |_| unanswered.set(0));
        missed
    }

    pub fn private_memory(&self) -> Option<u64> {
        self.sandbox.get()?.0.as_ref()?.private_memory()
    }

    /// Stops the page at once and tells the host why.
    pub fn kill(&self, death: Death) {
        if self.terminate()
            && let Some(page) = self.page.get()
        {
            page.died(death);
        }
    }

    pub fn close(&self) {
        self.terminate();
        stage::remove(&self.widget);
        // WebKit never frees the hidden text field by which it reads key bindings.
        self.widget.forall(|child| child.downcast_ref::<gtk::TextView>().into_iter().for_each(ffi::destroy));
        ffi::destroy(&self.widget);
    }

    /// Returns whether the page was alive. Merely dropping a view lets a spinning page live on.
    fn terminate(&self) -> bool {
        let was_alive = self.alive.replace(false);
        if was_alive {
            self.widget.terminate_web_process();
        }
        was_alive
    }

    fn report_events(self: &Rc<Self>) {
        let weak = Rc::downgrade(self);
        self.widget.connect_load_changed(move |widget, event| {
            let Some(page) = weak.upgrade().filter(|view| view.is_alive()).and_then(|view| view.page())
            else {
                return;
            };
            match event {
                LoadEvent::Committed => page.committed(),
                LoadEvent::Finished
                    if widget.uri().is_some_and(|uri| uri != BLANK) && !widget.is_loading() =>
                {
                    page.loaded();
                }
                _ => {}
            }
        });
        let weak = Rc::downgrade(self);
        self.widget.connect_web_process_terminated(move |_, _| {
            if let Some(view) = weak.upgrade()
                && view.alive.replace(false)
                && let Some(page) = view.page()
            {
                page.died(Death::Crashed);
            }
        });
        let weak = Rc::downgrade(self);
        self.widget.connect_decide_policy(move |_, decision, kind| {
            match weak.upgrade() {
                Some(view) if view.allows(decision, kind) => {
                    if let Some((line, page)) = view.line.take().zip(view.page()) {
                        line::hand_over(line, &view.widget, page);
                    }
                    decision.use_();
                }
                _ => decision.ignore(),
            }
            true
        });
    }

    fn allows(&self, decision: &PolicyDecision, kind: PolicyDecisionType) -> bool {
        if let Some(response) = decision.downcast_ref::<ResponsePolicyDecision>() {
            // Anything else would become a download.
            return response.is_mime_type_supported();
        }
        let navigation = decision.downcast_ref::<NavigationPolicyDecision>();
        let uri = navigation.and_then(|navigation| navigation.navigation_action()?.request()?.uri());
        match (kind, uri, self.page.get()) {
            (PolicyDecisionType::NavigationAction, Some(uri), Some(page)) => {
                page.may_navigate(&uri, self.widget.has_focus())
            }
            // No plugin code has run in it, so this is the host's own load.
            (PolicyDecisionType::NavigationAction, _, None) => true,
            _ => false,
        }
    }

    fn report_height(&self, page: &Arc<Page>) {
        self.content.add_script(&scripts::height());
        self.content.register_script_message_handler_in_world("height", RELAY_WORLD);
        let page = Arc::downgrade(page);
        self.content.connect_script_message_received(Some("height"), move |_, message| {
            if let Some((page, height)) = page.upgrade().zip(message.js_value()) {
                page.set_height(height.to_double());
            }
        });
    }
}
