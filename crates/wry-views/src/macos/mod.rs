//! Views on WKWebView. A plugin has one data store in memory, and each of its views a configuration of its own.
#![expect(unsafe_code, reason = "wry has no way to isolate scripts, filter loads or end a page")]

mod delegate;
mod private;

use std::{cell::Cell, mem::MaybeUninit, path::Path, rc::Rc};

use alcove_host::SCHEME;
use block2::RcBlock;
use objc2::{MainThreadMarker, MainThreadOnly, rc::Retained, runtime::ProtocolObject};
use objc2_app_kit::NSView;
use objc2_foundation::{NSError, NSProcessInfo, NSString, NSURL, ns_string};
use objc2_web_kit::{
    WKContentRuleList, WKContentRuleListStore, WKContentWorld, WKUserScript, WKUserScriptInjectionTime,
    WKWebViewConfiguration, WKWebsiteDataStore,
};
use serde_json::{Value, json};
use tauri::Window;
use url::Url;
use wry::{
    BackgroundThrottlingPolicy, ProxyConfig, ProxyEndpoint, WebView, WebViewBuilder, WebViewBuilderExtDarwin,
    WebViewBuilderExtMacos, WebViewExtMacOS,
};

use self::delegate::Delegate;
use crate::{
    Result, scheme, scripts,
    view::{HANDLERS, View},
    webkit::FILTER,
};

/// An image must name a host, and not this one: macOS may take a connection to itself around a proxy.
const ALSO_BLOCKED: [&str; 3] =
    [r"^https://([^/]*\.)?localhost\.?[:/]", "^https://[0-9.]+[:/]", r"^https://[^/]*[@\[]"];
/// The first with a proxy for each data store.
const OLDEST_MACOS: isize = 14;

pub fn fault() -> Option<String> {
    (NSProcessInfo::processInfo().operatingSystemVersion().majorVersion < OLDEST_MACOS)
        .then(|| format!("Plugins need macOS {OLDEST_MACOS} or later, to be kept off the network."))
}

fn main_thread() -> MainThreadMarker {
    MainThreadMarker::new().expect("views live on the main thread")
}

fn filter_rules() -> String {
    let mut rules: Vec<Value> = serde_json::from_str(FILTER).expect("the filter is JSON");
    rules.extend(
        ALSO_BLOCKED.map(|url| json!({ "trigger": { "url-filter": url }, "action": { "type": "block" } })),
    );
    Value::from(rules).to_string()
}

pub struct Browser {
    filter: Retained<WKContentRuleList>,
}

impl Browser {
    pub fn prepare(cache: &Path, done: impl FnOnce(Result<Self>) + 'static) {
        let folder = NSURL::fileURLWithPath_isDirectory(&NSString::from_str(&cache.to_string_lossy()), true);
        // SAFETY: this is the main thread, and the URL is a folder's.
        let Some(store) = (unsafe { WKContentRuleListStore::storeWithURL(Some(&folder), main_thread()) })
        else {
            return done(Err(format!("the network filter cannot be kept in {}", cache.display()).into()));
        };
        let done = Cell::new(Some(done));
        let compiled = RcBlock::new(move |filter: *mut WKContentRuleList, error: *mut NSError| {
            // SAFETY: each is null, or alive for the length of this call.
            let (filter, error) = unsafe { (Retained::retain(filter), error.as_ref()) };
            let cause = error.map(ToString::to_string).unwrap_or_default();
            let failure = || format!("the network filter could not be built: {cause}").into();
            if let Some(done) = done.take() {
                done(filter.map(|filter| Self { filter }).ok_or_else(failure));
            }
        });
        // SAFETY: WebKit calls the block on the main thread.
        unsafe {
            store.compileContentRuleListForIdentifier_encodedContentRuleList_completionHandler(
                Some(ns_string!("plugins")),
                Some(&NSString::from_str(&filter_rules())),
                Some(&compiled),
            );
        }
    }
}

pub struct Partition {
    data: Retained<WKWebsiteDataStore>,
    filter: Retained<WKContentRuleList>,
}

impl Partition {
    pub fn new(browser: &Browser) -> Result<Self> {
        // SAFETY: this is the main thread.
        let data = unsafe { WKWebsiteDataStore::nonPersistentDataStore(main_thread()) };
        Ok(Self { data, filter: browser.filter.clone() })
    }
}

pub struct Native {
    pub webview: WebView,
    world: Retained<WKContentWorld>,
    /// The web view does not keep its delegate alive.
    _delegate: Retained<Delegate>,
}

impl Native {
    pub fn build(
        builder: WebViewBuilder,
        partition: &Partition,
        parent: &Window,
        view: &Rc<View>,
    ) -> Result<Self> {
        let (main, page) = (main_thread(), view.page.clone());
        let delegate = Delegate::new(main, Rc::downgrade(view));
        // SAFETY: this is the main thread, and each handler's name is added once.
        let (configuration, world) = unsafe {
            // Never reused: views that shared one would share the bridge.
            let configuration = WKWebViewConfiguration::new(main);
            configuration.setWebsiteDataStore(&partition.data);
            let world = WKContentWorld::worldWithName(&NSString::from_str(scripts::RELAY_WORLD), main);
            let content = configuration.userContentController();
            content.addContentRuleList(&partition.filter);
            for name in HANDLERS.map(NSString::from_str) {
                content.addScriptMessageHandler_contentWorld_name(
                    ProtocolObject::from_ref(&*delegate),
                    &world,
                    &name,
                );
            }
            content.addUserScript(
                &WKUserScript::initWithSource_injectionTime_forMainFrameOnly_inContentWorld(
                    WKUserScript::alloc(main),
                    &NSString::from_str(&scripts::for_relay_world(&page)),
                    WKUserScriptInjectionTime::AtDocumentStart,
                    true,
                    &world,
                ),
            );
            private::disable_features(&configuration.preferences())?;
            (configuration, world)
        };

        let proxy = Url::parse(page.proxy())?;
        let (host, port) = proxy.host_str().zip(proxy.port()).ok_or("the proxy has no address")?;
        let ended = Rc::downgrade(view);
        let webview = builder
            .with_webview_configuration(configuration)
            .with_proxy_config(ProxyConfig::Http(ProxyEndpoint { host: host.into(), port: port.to_string() }))
            .with_background_throttling(BackgroundThrottlingPolicy::Disabled)
            .with_allow_link_preview(false)
            .with_initialization_script_for_main_only(scripts::for_plugin_world(&page), false)
            .with_on_web_content_process_terminate_handler(move || {
                ended.upgrade().iter().for_each(|view| view.crashed())
            })
            // The view that asked is the caller's whole identity.
            .with_asynchronous_custom_protocol(SCHEME.to_owned(), move |_, request, responder| {
                scheme::answer(page.clone(), &request, |response| responder.respond(response));
            })
            .build_as_child(parent)?;
        // SAFETY: this is the main thread, and `Self` keeps the delegate for as long as the view.
        unsafe {
            // wry turns this on, and its own delegate would open a file chooser for any page.
            webview.webview().configuration().preferences().setElementFullscreenEnabled(false);
            webview.webview().setUIDelegate(Some(ProtocolObject::from_ref(&*delegate)));
        }
        Ok(Self { webview, world, _delegate: delegate })
    }

    pub fn run_in_relay_world(&self, script: &str) {
        let script = NSString::from_str(script);
        // SAFETY: this is the main thread. No frame means the top one.
        unsafe {
            (self.webview.webview()).evaluateJavaScript_inFrame_inContentWorld_completionHandler(
                &script,
                None,
                &self.world,
                None,
            );
        }
    }

    pub fn has_focus(&self) -> bool {
        let view = self.webview.webview();
        let responder =
            view.window().filter(|window| window.isKeyWindow()).and_then(|window| window.firstResponder());
        responder.is_some_and(|responder| {
            responder.downcast_ref::<NSView>().is_some_and(|it| it.isDescendantOf(&view))
        })
    }

    pub fn reparent(&self, window: &Window) -> Result<()> {
        Ok(self.webview.reparent(window.ns_window()?.cast())?)
    }

    pub fn processes(&self) -> Vec<u32> {
        private::process_of(&self.webview.webview()).into_iter().collect()
    }

    pub fn terminate(&self) {
        let _ = self.webview.set_visible(false);
        private::kill_process_of(&self.webview.webview());
    }
}

pub fn private_memory(pid: u32) -> Option<u64> {
    let mut usage = MaybeUninit::<libc::rusage_info_v0>::uninit();
    // SAFETY: the buffer is of the version that is asked for, and is read only once it is filled.
    unsafe {
        let is_filled =
            libc::proc_pid_rusage(pid.cast_signed(), libc::RUSAGE_INFO_V0, usage.as_mut_ptr().cast()) == 0;
        is_filled.then(|| usage.assume_init().ri_phys_footprint)
    }
}
