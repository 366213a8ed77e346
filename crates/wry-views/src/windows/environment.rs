//! Starts one plugin's browser, or joins it.

use std::{path::Path, sync::mpsc};

use alcove_host::SCHEME;
use webview2_com::{
    CoreWebView2CustomSchemeRegistration, CoreWebView2EnvironmentOptions,
    CreateCoreWebView2EnvironmentCompletedHandler, Microsoft::Web::WebView2::Win32::*, wait_with_pump,
};
use windows::core::{HSTRING, PCWSTR};

use crate::Result;

const ARGUMENTS: &[&str] = &[
    // Nothing goes around the proxy: not a connection to this machine, a name lookup or a datagram.
    "--proxy-bypass-list=<-loopback>",
    r#"--host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1""#,
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    // The browser's own traffic would be taken for the plugin's.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-features=msWebOOUI,msPdfOOUI,msSmartScreenProtection",
    // It would run on with no view to watch or stop.
    "--disable-shared-workers",
    // A logic page is always hidden, and its timers would run once a second.
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--autoplay-policy=no-user-gesture-required",
];

/// wry's own environment would serve the plugin from an `https:` origin, where its literal URLs lead nowhere.
pub fn open(folder: &Path, proxy: &str) -> Result<ICoreWebView2Environment> {
    let (options, scheme) =
        (CoreWebView2EnvironmentOptions::default(), CoreWebView2CustomSchemeRegistration::new(SCHEME.into()));
    let (sender, opened) = mpsc::channel();
    let on_open =
        CreateCoreWebView2EnvironmentCompletedHandler::create(Box::new(move |result, environment| {
            let _ = sender.send(result.map(|()| environment));
            Ok(())
        }));
    // SAFETY: nothing else has the options while they are set.
    unsafe {
        scheme.set_treat_as_secure(true);
        scheme.set_has_authority_component(true);
        // Without this, even a page's own POST, PUT or module is refused. No other plugin is in this browser.
        scheme.set_allowed_origins(vec![format!("{SCHEME}://*")]);
        options.set_scheme_registrations(vec![Some(scheme.into())]);
        options.set_additional_browser_arguments(format!("--proxy-server={proxy} {}", ARGUMENTS.join(" ")));
        // A crash dump holds the page's data, and would otherwise be sent to Microsoft.
        options.set_is_custom_crash_reporting_enabled(true);
        let options = ICoreWebView2EnvironmentOptions::from(options);
        CreateCoreWebView2EnvironmentWithOptions(PCWSTR::null(), &HSTRING::from(folder), &options, &on_open)?;
    }
    Ok(wait_with_pump(opened)??.ok_or("WebView2 did not start")?)
}
