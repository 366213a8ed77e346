#![cfg(unix)]

use alcove_api::{AgentProblem, ProblemKind};
use alcove_conversation::Agent;

async fn problem_with(command: &[&str]) -> AgentProblem {
    let command: Vec<_> = command.iter().map(|word| (*word).to_owned()).collect();
    Agent::start(&command, &std::env::temp_dir(), &Vec::from_iter(std::env::vars_os()))
        .await
        .err()
        .expect("a problem")
}

#[tokio::test(start_paused = true)]
async fn a_program_that_never_answers_is_given_up_on() {
    assert_eq!(problem_with(&["sleep", "600"]).await.kind, ProblemKind::Silent);
}

#[tokio::test]
async fn a_program_that_is_no_agent_is_reported() {
    assert_eq!(problem_with(&["/no/such/agent"]).await.kind, ProblemKind::NotStarted);
    for script in
        ["echo 'Usage: agent'; exit 2", "sleep 600 & exit 2", "head -c 40000000 /dev/zero; sleep 600"]
    {
        assert_eq!(problem_with(&["sh", "-c", script]).await.kind, ProblemKind::Exited, "{script}");
    }
}
