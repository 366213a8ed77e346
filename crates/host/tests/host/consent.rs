use crate::support::*;

fn keys(review: &Value) -> Vec<&str> {
    review["permissions"].as_array().unwrap().iter().map(|item| item["key"].as_str().unwrap()).collect()
}

fn assert_nothing_installed(w: &World) {
    for folder in ["plugins", "packages", "staging", "state/receipts"] {
        assert_eq!(fs::read_dir(w.in_profile(folder)).into_iter().flatten().count(), 0, "{folder}");
    }
}

#[tokio::test]
async fn a_confirmed_install_works_after_a_restart_with_no_question() {
    let w = World::new().await;
    let review = w.install(hosts(&["api.example"]), &[]).await;
    assert_eq!(keys(&review), ["network:host:api.example", "code"]);
    let w = w.restarted(Place::NoDisplay).await;
    assert_eq!(
        w.agent.call("echo", json!({"args": {"n": 1}})).await,
        json!({"ok": true, "result": {"n": 1}})
    );
}

#[tokio::test(start_paused = true)]
async fn anything_but_consent_leaves_nothing() {
    let w = World::new().await;
    let path = w.package(json!({}));
    for way in ["cancel", "confirm", "close the window", "walk away"] {
        let installing = w.agent.install(&path, json!({}));
        let prompt = w.prompt().await;
        match way {
            "close the window" => w.host.set_window_open(false),
            "walk away" => {}
            answer => w.reply_to(&prompt, answer),
        }
        assert_eq!(code(&installing.await), "MUTATION_CANCELLED", "{way}");
        assert!(w.prompts().is_empty());
    }
    let installing = w.agent.install(&path, json!({}));
    w.prompt().await;
    drop(installing);
    until(|| w.prompts().is_empty().then_some(())).await;
    assert_nothing_installed(&w);
}

#[tokio::test]
async fn no_way_to_ask_means_no() {
    let w = World::at(Place::NoDisplay).await;
    let refused = w.terminal().install(&w.package(json!({})), json!({"terminal": "unseen"})).await;
    assert_eq!(code(&refused), "NOBODY_TO_ASK");
    assert_eq!(w.last_refusal().await, "nobody-to-ask");
    assert_nothing_installed(&w);
}

#[tokio::test]
async fn a_package_swapped_during_the_dialog_is_refused() {
    let w = World::new().await;
    let path = w.package(json!({}));
    let installing = w.user.install(&path, json!({}));
    w.prompt().await;
    fs::rename(w.package(hosts(&["other.example"])), &path).unwrap();
    w.answer(consent(&[])).await;
    assert_eq!(code(&installing.await), "PACKAGE_CHANGED");
    assert_eq!(w.last_refusal().await, "checksum-mismatch");
    assert_nothing_installed(&w);
}

#[tokio::test]
async fn consent_lapses_when_the_installed_copy_changes() {
    for uninstall in [false, true] {
        let w = World::with(json!({})).await;
        let updating = w.user.install(&w.package(hosts(&["api.example"])), json!({}));
        w.prompt().await;
        let meanwhile = match uninstall {
            true => w.user.demo("uninstall", json!({})),
            false => w.user.install(&w.package(json!({"version": "2"})), json!({})),
        };
        assert_eq!(code(&meanwhile.await), "ok");
        let before = w.list().await;
        w.answer(consent(&[])).await;
        assert_eq!(code(&updating.await), "PRECONDITION_FAILED");
        assert_eq!(w.list().await, before);
    }
}

#[tokio::test]
async fn of_concurrent_installs_that_clash_exactly_one_wins() {
    for (manifests, loser) in [
        ([json!({"version": "1"}), json!({"version": "2"})], "PRECONDITION_FAILED"),
        ([json!({"command": "go"}), json!({"id": "rival", "command": "GO"})], "COMMAND_TAKEN"),
    ] {
        let w = World::new().await;
        let [first, second] = manifests.map(|manifest| w.user.install(&w.package(manifest), json!({})));
        let prompts = until(|| Some(w.prompts()).filter(|prompts| prompts.len() == 2)).await;
        prompts.iter().for_each(|prompt| w.reply_to(prompt, consent(&[])));
        let mut codes = [first.await, second.await].map(|reply| code(&reply).to_owned());
        codes.sort();
        assert_eq!(codes, [loser, "ok"]);
        assert_eq!(w.list().await.as_array().unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_taken_command_is_refused_before_any_question() {
    let w = World::with(json!({"command": "go"})).await;
    w.update(json!({"command": "go", "version": "2"})).await;
    let refused = w.user.install(&w.package(json!({"id": "rival", "command": "Go"})), json!({})).await;
    assert_eq!(code(&refused), "COMMAND_TAKEN");
    assert_says(&refused, "Uninstall demo first");
}

#[tokio::test]
async fn an_update_asks_only_for_what_it_gains_and_stays_switched_off() {
    let w = World::with(hosts(&["*.api.example", "cdn.example"])).await;
    w.switch(false).await;
    w.update(merged(hosts(&["eu.api.example"]), json!({"name": "Reworded"}))).await;
    let review = w.install(hosts(&["eu.api.example", "git.example"]), &[]).await;
    assert_eq!(keys(&review), ["network:host:git.example"]);
    assert_eq!(w.info().await["enabled"], false);
    assert_eq!(fs::read_dir(w.in_profile("plugins/demo")).unwrap().count(), 1);
}

#[tokio::test]
async fn refusals_and_later_grants_outlast_updates() {
    let w = World::new().await;
    w.install(hosts(&["*.api.example", "cdn.example"]), &["network:host:*.api.example"]).await;
    w.allow("images:any", true).await;
    w.allow("tool:hold", false).await;
    w.update(hosts(&["eu.api.example", "cdn.example"])).await;
    w.install(hosts(&["eu.api.example", "cdn.example", "git.example"]), &[]).await;
    for (key, granted) in [
        ("network:host:eu.api.example", false),
        ("tool:hold", false),
        ("network:host:cdn.example", true),
        ("network:host:git.example", true),
        ("images:any", true),
    ] {
        assert_eq!(w.is_granted(key).await, granted, "{key}");
    }
}

#[tokio::test]
async fn a_secret_goes_to_an_added_host_only_with_consent() {
    let signed = format!("cdn.example/ Bearer {CANARY}");
    for (answer, sent) in [
        (consent(&[]), vec![signed.as_str()]),
        (json!("cancel"), vec!["cdn.example/ -"]),
        (consent(&["network:secret:key"]), vec![]),
    ] {
        let w = World::with(keyed(&["api.example"])).await;
        w.set_key().await;
        let wider = keyed(&["api.example", "cdn.example"]);
        let updating = w.user.install(&w.package(wider.clone()), json!({}));
        assert_eq!(keys(&w.answer(answer).await["review"]), ["network:secret:key"]);
        if code(&updating.await) == "ok" {
            // The next update gains nothing, and must not undo the answer.
            w.update(merged(wider, json!({"version": "3"}))).await;
        }
        let fetched = w.logic().await.fetch("https://cdn.example/", json!({})).await;
        assert_eq!(w.net.requests(), sent);
        if sent.is_empty() {
            assert_says(&fetched, "does not have the permission network:secret:key");
            assert_eq!(w.last_refusal().await, "not-granted");
        }
    }
}

#[tokio::test]
async fn a_refused_permission_that_grows_starts_switched_off() {
    let w = World::new().await;
    w.install(keyed(&["api.example"]), &["network:secret:key"]).await;
    let review = w.install(keyed(&["api.example", "cdn.example"]), &[]).await;
    assert_eq!(review["denied"], json!(["network:secret:key"]));
    assert!(w.is_granted("network:secret:key").await);
}

#[tokio::test]
async fn a_reserved_id_needs_acknowledging_once() {
    let w = World::new().await;
    let path = w.package(json!({"id": "cindy-demo"}));
    for (acknowledged, outcome) in [(false, "GHOST_ID_RESERVED"), (true, "ok")] {
        // The dialog decides, whatever the request says.
        let installing = w.agent.install(&path, json!({"allowReservedId": true}));
        let question = w.answer(json!({"install": {"deny": [], "allowReservedId": acknowledged}})).await;
        assert_eq!(question["review"]["reservedId"], true);
        assert_eq!(code(&installing.await), outcome);
    }
    w.update(json!({"id": "cindy-demo", "version": "2"})).await;
}

#[tokio::test]
async fn an_unattended_host_takes_only_a_terminals_word() {
    let w = World::at(Place::Unattended).await;
    let (terminal, path) = (w.terminal(), w.package(hosts(&["api.example"])));
    let sha256 = terminal.send(json!({"review": {"path": path}})).await["sha256"].take();
    let reviewed = |sha256: &Value| json!({"terminal": {"reviewed": {"sha256": sha256}}});
    for (client, fields, outcome) in [
        (&w.agent, json!({"terminal": "unseen"}), "NOBODY_TO_ASK"),
        (&terminal, json!({}), "NOBODY_TO_ASK"),
        (&terminal, reviewed(&json!("0".repeat(64))), "PACKAGE_CHANGED"),
        (&terminal, json!({"terminal": "unseen", "deny": ["misspelt"]}), "INVALID_REQUEST"),
        (&terminal, reviewed(&sha256), "ok"),
        (&terminal, reviewed(&sha256), "PRECONDITION_FAILED"),
        (&terminal, json!({"terminal": "unseen", "deny": ["network:host:api.example"]}), "ok"),
    ] {
        assert_eq!(code(&client.install(&path, fields.clone()).await), outcome, "{fields}");
    }
    assert!(!w.is_granted("network:host:api.example").await);
    let grant = json!({"key": "network:host:api.example"});
    assert_eq!(code(&w.agent.demo("grant", grant.clone()).await), "PERMISSION_DENIED");
    assert_eq!(code(&terminal.demo("grant", grant).await), "ok");
    assert!(w.is_granted("network:host:api.example").await);
}

#[tokio::test]
async fn terminals_widen_access_only_through_the_window() {
    let w = World::with(json!({})).await;
    w.switch(false).await;
    let terminal = w.terminal();
    let package = w.package(json!({"id": "second"}));
    let install = json!({"path": package, "deny": [], "allowReservedId": false, "terminal": "unseen"});
    let state = async || (w.info().await, w.list().await, w.user.send(json!("agents")).await);
    for (request, yes) in [
        (json!({"enable": {"id": "demo"}}), json!("confirm")),
        (json!({"grant": {"id": "demo", "key": "network:any"}}), json!("confirm")),
        (json!({"addAgent": {"name": "me", "mode": "full"}}), json!("confirm")),
        (json!({"install": install}), consent(&[])),
    ] {
        let before = state().await;
        let asking = terminal.send(request.clone());
        w.answer("cancel").await;
        assert_eq!(code(&asking.await), "MUTATION_CANCELLED");
        assert_eq!(state().await, before);
        let asking = terminal.send(request);
        assert_eq!(w.prompt().await["asker"], json!({"kind": "terminal"}));
        w.answer(yes).await;
        assert_eq!(code(&asking.await), "ok");
        assert_ne!(state().await, before);
    }
}

#[tokio::test]
async fn a_grant_is_for_the_revision_that_was_shown() {
    let w = World::with(json!({})).await;
    let granting = w.terminal().demo("grant", json!({"key": "network:any"}));
    w.prompt().await;
    assert_eq!(code(&w.user.install(&w.package(json!({"version": "2"})), json!({})).await), "ok");
    w.answer("confirm").await;
    assert_eq!(code(&granting.await), "PRECONDITION_FAILED");
    assert!(!w.is_granted("network:any").await);
}

#[tokio::test]
async fn a_refused_tool_comes_back_with_no_file_and_no_rollback_until_it_is_granted() {
    let w = World::with(tools(&["echo"])).await;
    w.allow("tool:echo", false).await;
    w.update(tools(&["other"])).await;
    w.manage("rollback", json!({})).await;
    assert_eq!(code(&w.agent.echo().await), "PERMISSION_DENIED");
    for (outcome, is_granted) in [("PERMISSION_DENIED", false), ("ok", true)] {
        if is_granted {
            w.allow("tool:echo", true).await;
        }
        w.update(tools(&["other"])).await;
        w.update(tools(&["echo", "other"])).await;
        assert_eq!((code(&w.agent.echo().await), w.is_granted("tool:other").await), (outcome, true));
    }
}
