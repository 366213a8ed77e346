//! Tasks on the scripted agent, where the test must act at one moment of a turn.

use std::os::unix::fs::symlink;

use alcove_api::Hello;

use crate::support::*;

const AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/support/scripted-agent.mjs");

fn tasks(w: &World, request: Value) -> Pending {
    w.window(json!({"tasks": request}))
}

async fn world(manifest: Value) -> World {
    let w = World::with(manifest).await;
    let command = json!(["node", AGENT, w.elsewhere.join("agent.log")]);
    let added = w.user.send(json!({"taskAgents": {"add": {"name": "Scripted", "command": command}}})).await;
    assert_eq!(code(&added), "ok", "{added}");
    w
}

async fn hooked(hook: &str) -> (World, View) {
    let w = world(json!({"launch": "resident", "subscribe": {"hooks": [hook]}})).await;
    let page = w.logic().await;
    (w, page)
}

fn start(w: &World, mode: &str) -> Pending {
    tasks(w, json!({"start": {"setup": {"mode": mode, "workdir": w.work}, "text": "Hello"}}))
}

/// Waits for the page's next hook, and gives what answers it.
async fn hook(page: &View) -> impl FnOnce(Value) -> Pending {
    let id = until(|| page.take_messages().pop()).await["hookId"].take();
    move |verdict| page.send(merged(json!({"type": "event-verdict", "hookId": id}), verdict))
}

/// Waits for the first line of the agent's log that has this text.
async fn logged(w: &World, text: &str) -> Value {
    until(|| {
        let log = fs::read_to_string(w.elsewhere.join("agent.log")).ok()?;
        serde_json::from_str(log.lines().find(|line| line.contains(text))?).ok()
    })
    .await
}

#[tokio::test]
async fn no_change_to_a_task_gives_full_access_to_a_turn_that_a_plugin_has_rewritten() {
    let (w, page) = hooked("will-user-message").await;
    let starting = start(&w, "full");
    hook(&page).await(json!({"action": "rewrite", "text": "hang! rewritten"})).await;
    let id = starting.await["id"].take();
    logged(&w, "hang! rewritten").await;
    let token = logged(&w, "ALCOVE_AGENT_TOKEN").await["serverEnv"][0]["value"].as_str().map(String::from);
    let agent = connect(&w.host, Hello { agent: true, token, workdir: None });
    let hand_over = || agent.call("echo", json!({"dir": w.elsewhere}));

    let configure = |mode| json!({"configure": {"id": id, "title": "", "setup": {"mode": mode}}});
    for mode in ["read-only", "full"] {
        assert_eq!(code(&tasks(&w, configure(mode)).await), "ok");
    }
    let asking = hand_over();
    assert_eq!(w.answer("cancel").await["kind"], "hand-over");
    assert_eq!((code(&asking.await), w.last_refusal().await), ("DIR_INVALID", json!("declined")));

    tasks(&w, json!({"stop": {"id": id}})).await;
    let sending = tasks(&w, json!({"send": {"id": id, "text": "hang! typed"}}));
    hook(&page).await(json!({"action": "allow"})).await;
    sending.await;
    logged(&w, "hang! typed").await;
    assert_eq!(code(&hand_over().await), "ok");
}

#[tokio::test]
async fn a_card_for_a_reply_is_not_kept_if_its_task_was_deleted_in_the_meantime() {
    let (w, page) = hooked("will-assistant-message").await;
    for (is_deleted, expected) in [(false, 1), (true, 0)] {
        let id = start(&w, "ask").await["id"].take();
        let answer = hook(&page).await;
        if is_deleted {
            assert_eq!(code(&tasks(&w, json!({"delete": {"id": id}})).await), "ok");
        }
        answer(json!({"action": "render", "html": "<p>card"})).await;
        until(|| w.events("card-changed").into_iter().find(|event| event["sessionId"] == id)).await;
        // Paused time moves on only when nothing else can, so the hook has ended by then.
        tokio::time::pause();
        sleep(Duration::from_millis(1)).await;
        tokio::time::resume();
        let cards = w.window(json!({"card": {"list": {"sessionId": id}}})).await;
        assert_eq!(cards.as_array().unwrap().len(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_plugin_learns_nothing_of_a_path_outside_the_working_directory_before_the_user_agrees() {
    let w = world(json!({"workspace": true})).await;
    let call = w.hold().await;
    let ensure = async |dir: &std::path::Path, answer: Option<&str>| {
        sleep(Duration::from_secs(3)).await;
        let request = json!({"type": "workspace-request", "kind": "ensure-session", "mode": "dir"});
        let reply = call.view.send(merged(request, json!({"dir": dir, "callId": call.id})));
        if let Some(answer) = answer {
            assert_eq!(w.answer(answer).await["question"]["kind"], "workspace");
        }
        reply.await
    };
    assert_eq!(code(&ensure(&w.work, None).await), "ok");
    assert_eq!(code(&ensure(&w.work.join("missing"), None).await), "DIR_NOT_FOUND");

    symlink(&w.elsewhere, w.work.join("link")).unwrap();
    symlink(w.elsewhere.join("missing"), w.work.join("dangling")).unwrap();
    for (dir, once_agreed) in [
        (w.elsewhere.clone(), "ok"),
        (w.elsewhere.join("missing"), "DIR_NOT_FOUND"),
        (put(&w.elsewhere.join("file"), ""), "NOT_DIRECTORY"),
        (w.root.clone(), "INVALID_REQUEST"),
        (w.work.join("link/missing"), "DIR_NOT_FOUND"),
        (w.work.join("dangling"), "DIR_NOT_FOUND"),
        (w.elsewhere.join("../work"), "ok"),
    ] {
        let declined = ensure(&dir, Some("cancel")).await;
        assert_eq!(code(&declined), "CANCELLED", "{dir:?}");
        assert_eq!(code(&ensure(&dir, Some("confirm")).await), once_agreed, "{dir:?}");
    }
}
