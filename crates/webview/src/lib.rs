//! Sandboxed plugin views on WebKitGTK.
