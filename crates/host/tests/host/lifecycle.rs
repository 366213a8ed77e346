use std::sync::atomic::Ordering::SeqCst;

use alcove_host::Death;
use tokio::time::Instant;

use crate::support::*;

const SECOND: Duration = Duration::from_secs(1);

async fn crash(w: &World) {
    let call = w.hold().await;
    call.view.page.died(Death::Crashed);
    assert_eq!(code(&call.outcome.await), "GHOST_CRASHED");
}

#[tokio::test]
async fn only_a_call_starts_the_page_and_calls_share_it() {
    let w = World::with(json!({})).await;
    assert_eq!(w.agent.send(json!("catalog")).await[0]["id"], "demo");
    assert_eq!(w.info().await["runtime"], "off");
    assert!(w.pages.all().is_empty());
    for call in [w.agent.echo(), w.agent.echo(), w.agent.echo()] {
        assert_eq!(code(&call.await), "ok");
    }
    assert_eq!((w.pages.all().len(), &w.info().await["runtime"]), (1, &json!("running")));
}

#[tokio::test(start_paused = true)]
async fn a_resident_page_runs_while_it_is_on_and_allowed_to() {
    let w = World::with(json!({"launch": "resident"})).await.restarted(Place::Desktop).await;
    sleep(60 * MINUTE).await;
    w.pages.open_now()[0].page.died(Death::OutOfMemory);
    sleep(2 * SECOND).await;
    assert_eq!(w.pages.open_now().len(), 1);
    for on in [false, true] {
        w.switch(on).await;
        assert_eq!(w.pages.open_now().len(), usize::from(on));
    }
    w.allow("resident", false).await;
    sleep(11 * MINUTE).await;
    assert!(w.pages.open_now().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_idle_page_stops_but_not_during_a_call_or_behind_a_visible_page() {
    let w = World::with(with_panel()).await;
    let call = w.hold().await;
    let logic = call.view.clone();
    for _ in 0..4 {
        sleep(5 * MINUTE).await;
        logic.send(json!({"type": "tool-progress", "callId": call.id})).await;
    }
    assert_eq!(code(&call.finish().await), "ok");
    w.show("panel");
    sleep(60 * MINUTE).await;
    w.place(&[]);
    sleep(9 * MINUTE).await;
    assert!(logic.is_open());
    sleep(2 * MINUTE).await;
    assert!(w.pages.open_now().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_call_that_arrives_at_the_idle_stop_runs_exactly_once() {
    let w = World::with(json!({})).await;
    // Learn how long after the call that starts it a page stops.
    let started = Instant::now();
    w.agent.echo().await;
    sleep(SECOND / 2).await;
    while !w.pages.open_now().is_empty() {
        sleep(SECOND).await;
    }
    let life = SECOND * started.elapsed().as_secs() as u32;
    for cycle in 0..50 {
        let stop = Instant::now() + life;
        assert_eq!(code(&w.agent.echo().await), "ok");
        tokio::time::sleep_until(stop + Duration::from_millis(cycle % 5) - Duration::from_millis(2)).await;
        assert_eq!(code(&w.agent.echo().await), "ok");
        sleep(11 * MINUTE).await;
    }
    let views = w.pages.all();
    assert!((52..101).contains(&views.len()), "calls fell on both sides of the stop: {}", views.len());
    assert!(views.iter().all(|view| view.state.lock().times_closed == 1));
    assert_eq!(views.iter().map(|view| view.state.lock().calls_received).sum::<usize>(), 101);
}

#[tokio::test(start_paused = true)]
async fn three_crashes_in_a_minute_fuse_the_plugin_until_the_user_acts() {
    let w = World::with(json!({})).await;
    for _ in 0..4 {
        crash(&w).await;
        sleep(31 * SECOND).await;
    }
    assert_eq!(w.info().await["runtime"], "crashed");
    for reset in ["reload", "enable", "off and on", "update"] {
        sleep(MINUTE).await;
        for _ in 0..3 {
            crash(&w).await;
        }
        sleep(60 * MINUTE).await;
        w.allow("images:any", false).await;
        assert_says(&w.agent.echo().await, "crashed 3 times");
        assert_eq!(w.info().await["state"], "crashed");
        match reset {
            "update" => w.update(json!({"version": "2"})).await,
            "off and on" => (w.switch(false).await, w.switch(true).await).1,
            request => drop(w.manage(request, json!({})).await),
        }
        assert_eq!(code(&w.agent.echo().await), "ok", "{reset}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_that_never_loads_fails_the_call() {
    let w = World::with(json!({})).await;
    w.pages.never_loads.store(true, SeqCst);
    assert_eq!(code(&w.agent.echo().await), "GHOST_CRASHED");
    assert_eq!(w.log("crash").await[0]["reason"], "never-loaded");
    assert!(w.pages.open_now().is_empty());
}

#[tokio::test(start_paused = true)]
async fn progress_moves_the_deadline_up_to_half_an_hour() {
    let w = World::with(json!({})).await;
    for (reports, seconds) in [(0, 330), (2, 2 * 240 + 330), (7, 1800)] {
        let call = w.hold().await;
        for _ in 0..reports {
            sleep(4 * MINUTE).await;
            call.view.send(json!({"type": "tool-progress", "callId": call.id})).await;
        }
        let timed_out = call.outcome.await;
        assert_eq!(code(&timed_out), "TIMEOUT");
        assert_says(&timed_out, &format!("within {seconds} s"));
    }
}

#[tokio::test]
async fn a_call_ends_with_its_page_and_is_never_replayed() {
    for end in ["crash", "disable", "update", "revoke", "reload", "uninstall"] {
        let w = World::with(json!({})).await;
        let call = w.hold().await;
        match end {
            "crash" => call.view.page.died(Death::Hung),
            "update" => w.update(json!({"version": "2"})).await,
            request => drop(w.manage(request, json!({"key": "code"})).await),
        }
        let expected = if end == "crash" { "GHOST_CRASHED" } else { "GHOST_ASLEEP" };
        assert_eq!(code(&call.outcome.await), expected, "{end}");
        assert_eq!(w.log("call").await[0]["outcome"], expected);
        assert_eq!((w.pages.all().len(), call.view.state.lock().times_closed), (1, 1));
    }
}

#[tokio::test]
async fn a_cancelled_call_is_logged_and_its_result_is_late() {
    let w = World::with(json!({})).await;
    let Held { view, id, outcome, .. } = w.hold().await;
    drop(outcome);
    until(|| w.events("audit").into_iter().find(|event| event["entry"]["outcome"] == "cancelled")).await;
    view.finish(&id, &json!("late"));
    assert_eq!(w.last_refusal().await, "call-not-live");
    assert_eq!(code(&w.agent.echo().await), "ok");
}

#[tokio::test]
async fn a_tool_that_is_tried_in_the_window_can_be_cancelled() {
    let w = World::with(json!({})).await;
    let try_tool =
        |run: &str| w.window(json!({"tryTool": {"run": run, "call": {"ghost_id": "demo", "tool": "hold"}}}));
    let (kept, cancelled) = (w.held(try_tool("kept")).await, w.held(try_tool("cancelled")).await);
    for run in ["unknown", "cancelled"] {
        assert_eq!(w.window(json!({"cancelTool": {"run": run}})).await, Value::Null);
    }
    assert_eq!(code(&cancelled.outcome.await), "MUTATION_CANCELLED");
    assert_eq!(w.log("call").await[0]["outcome"], "cancelled");
    assert_eq!(kept.finish().await["result"], "done");
}
