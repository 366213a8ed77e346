//! What this machine gives plugins, and what it lacks.

use std::sync::Arc;

use alcove_api::{Check, Finding, Health, KeychainState, Topic};

use crate::{Host, trust::KeyPlace};

impl Host {
    pub(crate) async fn doctor(self: &Arc<Self>) -> Vec<Check> {
        use Health::{Broken, Good, Limited};
        let (keychain, node, proxy, certificates) = tokio::join!(
            self.keychain_state(true),
            self.node.status(self),
            self.egress.check_proxy(),
            self.egress.check_certificates()
        );
        let plain = |health, finding| (health, finding, String::new());
        let display = match self.options.on_desktop {
            true => plain(Good, Finding::Desktop),
            false => plain(Limited, Finding::PrivateDisplay),
        };
        let sandbox = match (self.pages.sandbox_fault(), node.sandbox_fault) {
            (Some(fault), _) => (Broken, Finding::NoPageSandbox, fault),
            (None, Some(fault)) => (Limited, Finding::NoWorkerSandbox, fault),
            (None, None) => plain(Good, Finding::Sandboxed),
        };
        let keychain = match keychain {
            KeychainState::Ready => plain(Good, Finding::KeychainReady),
            KeychainState::Absent => plain(Limited, Finding::KeychainAbsent),
            KeychainState::Unreachable => plain(Broken, Finding::KeychainUnreachable),
            KeychainState::Locked => plain(Broken, Finding::KeychainLocked),
            KeychainState::VaultReady => plain(Good, Finding::VaultReady),
            KeychainState::VaultLocked => plain(Limited, Finding::VaultLocked),
        };
        let receipts = match self.receipt_key.place() {
            _ if self.is_locked() => plain(Broken, Finding::KeyOutOfReach),
            Some(KeyPlace::Keychain) => plain(Good, Finding::KeyInKeychain),
            Some(KeyPlace::File) => plain(Good, Finding::KeyInFile),
            None => plain(Good, Finding::KeyNotMade),
        };
        let proxy = match proxy {
            Ok(Some(address)) => (Good, Finding::ProxyAnswers, address),
            Ok(None) => plain(Good, Finding::NoProxy),
            Err(error) => (Broken, Finding::ProxyFails, error.to_string()),
        };
        let certificates = match certificates {
            Ok(Some(file)) => (Good, Finding::ExtraCertificates, file.display().to_string()),
            Ok(None) => plain(Good, Finding::SystemCertificates),
            Err(error) => (Broken, Finding::CertificatesFail, error.to_string()),
        };
        let node = match node.version.zip(node.path) {
            Some((version, path)) => (Good, Finding::NodeFound, format!("{version} ({})", path.display())),
            None => (Limited, Finding::NoNode, node.fault.unwrap_or_default()),
        };
        let findings = [
            (Topic::Display, display),
            (Topic::Sandbox, sandbox),
            (Topic::Keychain, keychain),
            (Topic::Receipts, receipts),
            (Topic::Proxy, proxy),
            (Topic::Certificates, certificates),
            (Topic::Node, node),
        ];
        findings.map(|(topic, (health, finding, detail))| Check { topic, health, finding, detail }).into()
    }
}
