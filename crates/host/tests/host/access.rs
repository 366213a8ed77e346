use alcove_api::Hello;

use crate::support::*;

/// `hold` is for admins alone.
pub fn guarded() -> Value {
    let properties = json!({"n": {"type": "integer"}, "on": {"type": "boolean"}});
    json!({
        "permissions": ["read", "erase"],
        "roleTemplates": [{"role": "USER", "permissions": ["read"]}],
        "tools": [
            {"name": "echo", "description": "Returns", "parameters": {"properties": properties}},
            {"name": "hold", "description": "Waits", "permission": "erase"},
        ],
        "skill": {"items": [{"dir": "notes", "name": "notes", "description": "Takes notes"}]},
    })
}

impl World {
    pub async fn token_of(&self, agent: Value) -> String {
        let added = self.user.send(json!({"addAgent": agent})).await;
        added["server"]["env"]["ALCOVE_AGENT_TOKEN"].as_str().unwrap().to_owned()
    }

    fn agent_holding(&self, token: &str) -> Client {
        connect(
            &self.host,
            Hello { agent: true, token: Some(token.to_owned()), workdir: Some(self.work.clone()) },
        )
    }

    async fn switch_in(&self, client: &Client, folder: &std::path::Path, on: bool) -> Value {
        client.send(json!({"access": {"switchInFolder": {"id": "demo", "folder": folder, "on": on}}})).await
    }
}

/// Every way in which an agent can ask about `demo`.
async fn lookups(agent: &Client) -> [Value; 5] {
    [
        agent.demo("describe", json!({})).await,
        agent.demo("manual", json!({})).await,
        agent.demo("manual", json!({"path": "skill:notes"})).await,
        agent.echo().await,
        agent.call("", json!({"grant_only": true, "attachments": []})).await,
    ]
}

async fn offered(agent: &Client) -> String {
    let catalog = agent.send(json!("catalog")).await;
    let tools = catalog.as_array().unwrap().iter().flat_map(|plugin| plugin["tools"].as_array().unwrap());
    tools.map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn a_hidden_plugin_is_answered_for_exactly_as_one_that_is_not_installed() {
    let w = World::new().await;
    let agent = w.agent_with_mode("full").await;
    let absent = lookups(&agent).await;
    w.install(guarded(), &[]).await;
    assert_eq!(lookups(&agent).await.each_ref().map(code)[..4], ["ok"; 4]);

    w.events("access-changed");
    w.change_agent("full", json!({"plugin": {"id": "demo", "visible": false}})).await;
    assert_eq!(w.events("access-changed").len(), 1);
    for on in [false, true] {
        w.switch(on).await;
        assert_eq!(lookups(&agent).await, absent);
        assert_eq!(agent.send(json!("catalog")).await, json!([]));
    }
    let refusal = w.log("refused").await.pop().unwrap();
    assert_eq!([&refusal["reason"], &refusal["agent"]], ["hidden", "full"]);
    assert_eq!(code(&w.agent.echo().await), "ok");
}

#[tokio::test]
async fn a_hidden_tool_is_not_listed_suggested_or_run() {
    let w = World::with(json!({})).await;
    let agent = w.agent_with_mode("ask").await;
    w.change_agent("ask", json!({"tool": {"id": "demo", "tool": "hold", "visible": false}})).await;
    assert_eq!(offered(&agent).await, "echo");
    let refused = agent.call("hold", json!({})).await;
    assert_eq!([code(&refused), w.last_refusal().await.as_str().unwrap()], ["TOOL_NOT_FOUND", "hidden"]);
    assert_says(&refused, "Its tools are: echo.");
    assert_eq!(code(&agent.echo().await), "ok");
}

#[tokio::test]
async fn plugins_that_are_installed_later_can_start_hidden() {
    let w = World::with(json!({})).await;
    let agent = w.agent_with_mode("ask").await;
    w.change_agent("ask", json!({"newPlugins": false})).await;
    w.install(json!({"id": "later"}), &[]).await;
    for (change, plugins) in [
        (json!({"newPlugins": true}), 1),
        (json!({"everyPlugin": true}), 2),
        (json!({"everyPlugin": false}), 0),
    ] {
        w.change_agent("ask", change).await;
        assert_eq!(agent.send(json!("catalog")).await.as_array().unwrap().len(), plugins);
    }
}

#[tokio::test]
async fn a_user_holds_only_what_the_template_gives() {
    let w = World::with(guarded()).await;
    let agent = w.agent_with_mode("full").await;
    for client in [&agent, &w.agent] {
        assert_eq!(offered(client).await, "echo");
        assert_eq!(code(&client.call("hold", json!({})).await), "PERMISSION_DENIED");
        assert_eq!(w.last_refusal().await, "missing-permission");
    }
    w.change_agent("full", json!({"role": "admin"})).await;
    for client in [&agent, &w.terminal(), &w.user] {
        assert_eq!(offered(client).await, "echo hold");
        assert_eq!(code(&w.held(client.call("hold", json!({}))).await.finish().await), "ok");
    }
}

#[tokio::test]
async fn a_call_that_waits_is_judged_again() {
    let w = World::with(keyed(&["api.example"])).await;
    let call = w.agent_with_mode("ask").await.echo();
    w.prompt().await;
    w.change_agent("ask", json!({"everyPlugin": false})).await;
    w.set_key().await;
    assert_eq!(code(&call.await), "GHOST_NOT_FOUND");
}

#[tokio::test]
async fn narrowing_acts_and_widening_asks() {
    let w = World::with(json!({})).await;
    w.token_of(json!({"name": "a", "mode": "full", "role": "admin"})).await;
    let change =
        |change| w.terminal().send(json!({"access": {"change": {"name": "a", "changes": [change]}}}));
    let sights = [false, true].map(|visible| {
        [
            json!({"plugin": {"id": "demo", "visible": visible}}),
            json!({"tool": {"id": "demo", "tool": "echo", "visible": visible}}),
            json!({"newPlugins": visible}),
            json!({"everyPlugin": visible}),
        ]
    });
    let [hide, show] = sights;
    let rights = [("mode", "ask", "full"), ("mode", "read-only", "ask"), ("role", "user", "admin")]
        .map(|(field, less, more)| (json!({field: less}), json!({field: more})));
    for (less, more) in rights.into_iter().chain(hide.into_iter().zip(show)) {
        assert_eq!(code(&change(less).await), "ok");
        let narrowed = w.user.send(json!("agents")).await;
        for (answer, outcome) in [("cancel", "MUTATION_CANCELLED"), ("confirm", "ok")] {
            assert_eq!(w.user.send(json!("agents")).await, narrowed);
            let asking = change(more.clone());
            assert_eq!(w.answer(answer).await["changes"], json!([more]));
            assert_eq!(code(&asking.await), outcome);
        }
        assert_ne!(w.user.send(json!("agents")).await, narrowed);
    }
    assert_eq!(code(&change(json!({"plugin": {"id": "dmeo", "visible": false}})).await), "GHOST_NOT_FOUND");
    assert_eq!(
        code(&change(json!({"tool": {"id": "demo", "tool": "ehco", "visible": false}})).await),
        "TOOL_NOT_FOUND"
    );
}

#[tokio::test]
async fn a_token_that_no_longer_works_opens_nothing() {
    let w = World::with(json!({})).await;
    let first = w.token_of(json!({"name": "a", "mode": "read-only"})).await;
    let open = w.agent_holding(&first);
    assert_eq!(code(&open.echo().await), "ok");
    w.change_agent("a", json!({"tool": {"id": "demo", "tool": "hold", "visible": false}})).await;

    let second = w.token_of(json!({"name": "a"})).await;
    assert_eq!(offered(&w.agent_holding(&second)).await, "echo");
    assert_eq!(w.user.send(json!("agents")).await[0]["mode"], "read-only");
    assert!(!w.stores(&second));
    w.user.send(json!({"removeAgent": {"name": "a"}})).await;

    let as_terminal = connect(&w.host, Hello { agent: false, token: Some(second.clone()), workdir: None });
    for client in [open, w.agent_holding(&second), as_terminal] {
        for request in [client.echo(), client.send(json!("catalog")), client.install(&w.elsewhere, json!({}))]
        {
            assert_eq!(code(&request.await), "UNAUTHENTICATED");
        }
    }
    assert_eq!(w.last_refusal().await, "unauthenticated");
}

#[tokio::test]
async fn an_agent_cannot_send_the_users_requests() {
    let w = World::with(json!({})).await;
    let admin = w.agent_holding(&w.token_of(json!({"name": "a", "mode": "full", "role": "admin"})).await);
    for request in [
        json!("list"),
        json!("agents"),
        json!("quit"),
        json!({"info": {"id": "demo"}}),
        json!({"log": {"limit": 1}}),
        json!({"disable": {"id": "demo"}}),
        json!({"uninstall": {"id": "demo"}}),
        json!({"grant": {"id": "demo", "key": "network:any"}}),
        json!({"setSecret": {"id": "demo", "key": "key", "value": "v"}}),
        json!({"addAgent": {"name": "b"}}),
        json!({"removeAgent": {"name": "a"}}),
        json!({"access": "clients"}),
    ] {
        for client in [&admin, &w.agent] {
            assert_eq!(code(&client.send(request.clone()).await), "PERMISSION_DENIED", "{request}");
        }
    }
    assert_eq!(w.last_refusal().await, "not-for-agents");
    assert_eq!(code(&admin.echo().await), "ok");
}

#[tokio::test]
async fn an_agent_hears_only_of_what_it_sees() {
    let w = World::with(json!({})).await;
    let token = Some(w.token_of(json!({"name": "a"})).await);
    w.change_agent("a", json!({"plugin": {"id": "demo", "visible": false}})).await;
    let [agent, terminal] =
        [token, None].map(|token| w.host.connect(Hello { agent: false, token, workdir: None }).unwrap());
    for (event, heard) in [
        (json!({"kind": "access-changed"}), true),
        (json!({"kind": "plugin-changed", "id": "other"}), true),
        (json!({"kind": "plugin-changed", "id": "demo"}), false),
        (json!({"kind": "audit", "entry": {"time": 1, "event": "call"}}), false),
    ] {
        let event = serde_json::from_value(event).unwrap();
        assert_eq!(
            [w.host.tells(&agent, &event), w.host.tells(&terminal, &event)],
            [heard, true],
            "{event:?}"
        );
    }
}

#[tokio::test]
async fn an_agent_installs_only_through_the_window_in_every_mode() {
    let w = World::new().await;
    for mode in ["read-only", "ask", "full"] {
        let package = w.package(json!({"id": mode}));
        let installing = w.agent_with_mode(mode).await.install(&package, json!({"terminal": "unseen"}));
        assert_eq!(w.prompt().await["asker"], json!({"kind": "agent", "name": mode}));
        w.answer(consent(&[])).await;
        assert_eq!(code(&installing.await), "ok");
    }
}

#[tokio::test]
async fn an_agent_cannot_quietly_replace_the_code_of_what_it_is_kept_from() {
    let w = World::with(json!({})).await.restarted(Place::NoDisplay).await;
    let agent = w.agent_with_mode("full").await;
    let update = async |manifest| code(&agent.install(&w.package(manifest), json!({})).await).to_owned();
    assert_eq!(update(json!({"version": "2"})).await, "ok");
    let tool = |visible| json!({"tool": {"id": "demo", "tool": "hold", "visible": visible}});
    for (less, more) in [
        (json!({"everyPlugin": false}), json!({"everyPlugin": true})),
        (tool(false), tool(true)),
        (json!({"mode": "read-only"}), json!({"mode": "full"})),
    ] {
        w.change_agent("full", less).await;
        assert_eq!(update(json!({"version": "3"})).await, "NOBODY_TO_ASK");
        w.change_agent("full", more).await;
    }
    let mut for_admins = guarded();
    for_admins.as_object_mut().unwrap().remove("skill");
    assert_eq!(update(for_admins.clone()).await, "ok");
    assert_eq!(update(merged(for_admins, json!({"version": "4"}))).await, "NOBODY_TO_ASK");
}

#[tokio::test]
async fn a_plugin_can_be_off_for_one_working_directory() {
    let w = World::with(guarded()).await;
    let [inner, sibling, link] = ["work/inner", "work2", "link"].map(|name| w.work.with_file_name(name));
    [&inner, &sibling].iter().for_each(|folder| fs::create_dir(folder).unwrap());
    std::os::unix::fs::symlink(&w.work, &link).unwrap();
    assert_eq!(code(&w.switch_in(&w.terminal(), &link, false).await), "ok");
    assert_eq!(w.events("access-changed").len(), 1);

    for agent in [&w.agent, &w.agent_in(&inner), &w.restarted(Place::Desktop).await.agent_in(&link)] {
        assert_eq!(lookups(agent).await.each_ref().map(code), ["GHOST_DISABLED_IN_WORKDIR"; 5]);
        assert_eq!(offered(agent).await, "");
    }
    assert_eq!(w.last_refusal().await, "disabled-in-workdir");
    assert_eq!(code(&w.agent_in(&sibling).echo().await), "ok");
    assert_says(&w.switch_in(&w.user, &inner, true).await, "has no switch");
    assert_says(&w.switch_in(&w.user, &w.work.join("none"), false).await, "not a folder");
    assert_says(&w.switch_in(&w.user, "/".as_ref(), false).await, "never counts");

    let terminal = w.terminal();
    let (switched, question) = tokio::join!(w.switch_in(&terminal, &w.work, true), w.answer("confirm"));
    assert_eq!([code(&switched), question["kind"].as_str().unwrap()], ["ok", "enable-in-folder"]);
    assert_eq!(code(&w.agent.echo().await), "ok");
}

#[tokio::test]
async fn unreadable_limits_mean_no_and_are_not_overwritten() {
    let w = World::with(json!({})).await;
    let token = w.token_of(json!({"name": "a"})).await;
    w.switch_in(&w.user, &w.elsewhere, false).await;
    let files = ["state/agents.json", "state/off-in-folders.json"];
    for file in files {
        assert!(w.in_profile(file).is_file());
        put(&w.in_profile(file), "{ torn");
    }
    let w = w.restarted(Place::Desktop).await;
    assert_eq!(code(&w.agent_holding(&token).echo().await), "UNAUTHENTICATED");
    assert_says(&w.agent.echo().await, "off-in-folders.json");
    assert_ne!(code(&w.switch_in(&w.user, &w.work, false).await), "ok");

    let config = put(&w.elsewhere.join("mcp.json"), "{}");
    assert_ne!(
        code(&w.user.send(json!({"access": {"connect": {"client": "cursor", "file": config}}})).await),
        "ok"
    );
    assert_eq!(fs::read_to_string(config).unwrap(), "{}");
    assert_eq!(files.map(|file| fs::read_to_string(w.in_profile(file)).unwrap()), ["{ torn"; 2]);
}

#[tokio::test]
async fn a_media_url_is_of_no_use_to_an_agent_once_its_plugin_is_hidden() {
    let w = World::with(with_deposits()).await;
    let url = w.logic().await.deposit(GIF).await["url"].take();
    w.install(json!({"id": "other"}), &[]).await;
    let agent = w.agent_with_mode("full").await;
    let attach = || agent.call("echo", json!({"ghost_id": "other", "attachments": [url]}));
    w.change_agent("full", json!({"plugin": {"id": "demo", "visible": false}})).await;
    let refused = attach().await;
    assert_eq!(code(&refused), "ATTACHMENT_INVALID");
    assert_says(&refused, "no plugin has that media");
    w.change_agent("full", json!({"plugin": {"id": "demo", "visible": true}})).await;
    assert_eq!(code(&attach().await), "ok");
}
