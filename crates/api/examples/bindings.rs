//! Writes the window's TypeScript types: `cargo run -p alcove-api --example bindings -- DIR`.

use alcove_api::*;
use ts_rs::{Config, ExportError, TS};

fn main() -> Result<(), ExportError> {
    let folder = std::env::args().nth(1).expect("the folder to write to");
    let config = Config::new().with_out_dir(folder).with_large_int("number");
    macro_rules! export {
        ($($root:ty),*) => { $(<$root>::export_all(&config)?;)* };
    }
    export!(Request, WindowRequest, Failure, Event, WindowState, Theme, Placement, PluginMemory);
    export!(ModelTest);
    export!(Card, CardPiece);
    export!(TaskOverview, TaskAgents, AgentCheck, Sent, TranscriptPage);
    export!(PluginSummary, PluginDetail, Installed, KeychainState, Agent, AgentRegistration, NodeStatus);
    export!(ClientStatus, ConnectPreview, Disconnected, FolderSwitch);
    export!(Listings);
    export!(Batch, CindyAccount, TrustedKeys, Profiles, SkillFolder, ListenerStatus, Check);
    Ok(())
}
