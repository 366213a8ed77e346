//! What WKWebView offers only in its private interface. Each method is looked for before it is called.

use objc2::{ClassType, msg_send, rc::Retained, runtime::AnyObject, sel};
use objc2_foundation::{NSArray, NSObjectProtocol, NSString};
use objc2_web_kit::{WKPreferences, WKWebView};

use crate::{Result, webkit::FEATURES_OFF};

/// Fails where it cannot be done, since WebRTC would then be a way around the proxy.
pub fn disable_features(preferences: &WKPreferences) -> Result<()> {
    let class = WKPreferences::class();
    let can_set = |selector| preferences.respondsToSelector(selector);
    if !class.metaclass().responds_to(sel!(_features))
        || !can_set(sel!(_setEnabled:forFeature:))
        || !can_set(sel!(_setPeerConnectionEnabled:))
    {
        return Err("this version of WebKit cannot keep a page off the network".into());
    }
    // SAFETY: the methods exist, and have these types in WKPreferencesPrivate.h and _WKFeature.h.
    unsafe {
        let () = msg_send![preferences, _setPeerConnectionEnabled: false];
        let features: Retained<NSArray<AnyObject>> = msg_send![class, _features];
        for feature in features.to_vec() {
            let key: Retained<NSString> = msg_send![&feature, key];
            if FEATURES_OFF.contains(&key.to_string().trim_end_matches("Enabled")) {
                let () = msg_send![preferences, _setEnabled: false, forFeature: &*feature];
            }
        }
    }
    Ok(())
}

pub fn process_of(view: &WKWebView) -> Option<u32> {
    // SAFETY: the method exists, and has this type in WKWebViewPrivate.h.
    let ask = || -> libc::pid_t { unsafe { msg_send![view, _webProcessIdentifier] } };
    view.respondsToSelector(sel!(_webProcessIdentifier))
        .then(ask)
        .filter(|&pid| pid > 0)
        .map(i32::cast_unsigned)
}

pub fn kill_process_of(view: &WKWebView) {
    if view.respondsToSelector(sel!(_killWebContentProcess)) {
        // SAFETY: the method exists, and has this type in WKWebViewPrivate.h.
        let () = unsafe { msg_send![view, _killWebContentProcess] };
    }
}
