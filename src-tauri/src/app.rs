//! Builds the host, joins it to Tauri and the control socket, and decides when the process ends.

use std::{collections::BTreeMap, env, ffi::OsString, io::Write, sync::Arc, time::Duration};

use alcove_api::{Failure, McpServerEntry};
use alcove_egress::{Egress, EgressConfig, OsKeychain};
use alcove_host::{Host, Options, Outside, Session};
use alcove_store::StateRoot;
use tauri::{AppHandle, Manager, RunEvent};

use crate::{
    Arguments, commands, platform, protocols,
    window::{self, Window},
};

const EXAMPLES: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
/// How long a host that nothing needs stays, so that a run of commands shares one start.
const LINGER: Duration = Duration::from_secs(60);
/// Lets the reply to `quit` reach its client.
const LAST_REPLY: Duration = Duration::from_millis(20);

/// What Tauri's commands and events can reach.
pub struct App {
    pub host: Arc<Host>,
    pub session: Session,
    pub pages: platform::Views,
    pub window: Arc<Window>,
}

/// Returns the arguments of the host that is to take this one's place, if one is.
pub fn run(
    root: StateRoot,
    arguments: Arguments,
    on_desktop: bool,
    environment: Vec<(OsString, OsString)>,
) -> Result<Option<&'static [&'static str]>, Failure> {
    // Disk and keychain work has threads of its own. A second worker would only be woken on every call.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.map_err(Failure::internal)?;
    tauri::async_runtime::set(runtime.handle().clone());
    let tauri = protocols::register(tauri::Builder::default())
        .plugin(tauri_plugin_dialog::init())
        .invoke_handler(commands::handler())
        .on_window_event(window::on_event)
        .build(tauri::generate_context!())
        .map_err(Failure::internal)?;

    let root_path = root.path().to_owned();
    let pages = platform::start_views(tauri.handle(), &root_path);
    let window = Arc::new(Window::new(
        tauri.handle().clone(),
        root_path.join("cache/shell"),
        !arguments.serve,
        environment.clone(),
    ));
    let options = Options {
        unattended: arguments.unattended,
        on_desktop,
        mcp_server: mcp_server()?,
        environment,
        examples: EXAMPLES,
    };
    let outside = Outside {
        pages: Arc::new(pages.clone()),
        prompter: window.clone(),
        keychain: Arc::new(OsKeychain::start()),
        egress: Egress::new(EgressConfig::from_env()),
    };
    let host = runtime.block_on(Host::open(root, options, outside))?;
    tauri.manage(App { session: host.window_session(), host: host.clone(), pages, window: window.clone() });
    runtime.spawn(window::forward_events(tauri.handle().clone(), host.events()));
    runtime
        .block_on(async {
            exit_when_done(tauri.handle().clone(), host.clone(), !arguments.serve)?;
            alcove_gateway::serve(host.clone(), &root_path).await
        })
        .map_err(|error| Failure::internal(format!("The control socket did not open: {error}.")))?;
    if arguments.serve {
        // After a switch of profile, whoever waited for this line may have stopped reading.
        let _ = writeln!(std::io::stdout(), "ready");
    } else if arguments.wants_window() {
        let files = arguments.files.iter().map(std::path::absolute).collect::<Result<_, _>>();
        window.show(files.map_err(Failure::internal)?);
    }

    tauri.run_return(|_, event| {
        // With no code it is only the last window closing.
        if let RunEvent::ExitRequested { code: None, api, .. } = event {
            api.prevent_exit();
        }
    });
    platform::end_views();
    // An install that is under way finishes. A keychain prompt that nobody answers does not hold us up.
    runtime.shutdown_timeout(Duration::from_secs(5));
    Ok(host.wants_restart().then_some(match arguments {
        Arguments { unattended: true, .. } => &["--serve", "--unattended"],
        Arguments { serve: true, .. } => &["--serve"],
        // The user has just confirmed the switch in the window.
        _ => &[],
    }))
}

fn exit_when_done(app: AppHandle, host: Arc<Host>, when_idle: bool) -> std::io::Result<()> {
    let stop_signal = platform::stop_signal()?;
    tokio::spawn(async move {
        tokio::select! {
            () = host.asked_to_quit() => tokio::time::sleep(LAST_REPLY).await,
            () = host.idle_for(LINGER), if when_idle => {}
            () = stop_signal => {}
        }
        host.store_cards().await;
        host.stop_workers().await;
        app.exit(0);
    });
    Ok(())
}

fn mcp_server() -> Result<McpServerEntry, Failure> {
    let command = env::current_exe()
        .map_err(Failure::internal)?
        .with_file_name(format!("alcove{}", env::consts::EXE_SUFFIX));
    let mut env = BTreeMap::new();
    if env::var_os("ALCOVE_HOME").is_some() {
        env.insert(
            "ALCOVE_HOME".to_owned(),
            StateRoot::locate().map_err(Failure::internal)?.display().to_string(),
        );
    }
    Ok(McpServerEntry { command: command.display().to_string(), args: vec!["mcp".to_owned()], env })
}
