//! Profiles. A host serves one for its whole life, so a switch is a restart and nothing can cross.

use std::sync::{Arc, atomic::Ordering};

use alcove_api::{Failure, Profiles, Question};

use crate::{Host, Session, failure::FromStore};

impl Host {
    pub(crate) fn profiles(&self) -> Result<Profiles, Failure> {
        let all = self.root.profile_names().or_failure()?.into_iter().collect();
        Ok(Profiles { current: self.profile.name().to_owned(), all })
    }

    /// Creates the profile if it is new.
    pub(crate) async fn switch_profile(
        self: &Arc<Self>,
        session: &Session,
        name: String,
    ) -> Result<(), Failure> {
        if name == self.profile.name() {
            return Ok(());
        }
        alcove_store::check_profile_name(&name).or_failure()?;
        self.confirm(session, None, Question::SwitchProfile { name: name.clone() }).await?;
        self.root.profile(&name).and_then(|profile| self.root.set_current_profile(&profile)).or_failure()?;
        self.audit("profile-switch", "").field("to", name).record();
        self.restarting.store(true, Ordering::Relaxed);
        self.quit.cancel();
        Ok(())
    }

    /// After [`Host::asked_to_quit`]: whether a new host is to take this one's place.
    pub fn wants_restart(&self) -> bool {
        self.restarting.load(Ordering::Relaxed)
    }
}
