use serde_json::json;
use zentry_test_support::{sandbox, until};

use crate::add;
use crate::far::Sshd;

#[test]
fn a_far_agent_is_reviewed_and_marked_and_its_overlaps_name_its_host() {
    let (near, far) = (sandbox!(), sandbox!());
    far.init_repository();
    far.sh("git worktree add -q ../search");
    let _sshd = Sshd::start(&near, &far, "box");
    let (one, other) = (far.stand_in("one"), far.stand_in("other"));
    far.tabs(&["pane".into(), one.pane(), other.pane_in(&far, "search")]);
    let _clients = (far.attach("work"), near.attach("home"));
    add(&near, "box");
    for target in ["work:2", "work:3"] {
        far.expect_git(target, json!({"files": 0}));
    }

    let id = format!("box/{}", other.expect(&far, "idle")["id"].as_str().unwrap());
    far.sh("echo x >> ../search/cart.rs");
    other.finish_turn(&far);
    one.be(&far, "working");
    far.sh("echo y >> cart.rs; seq 400000 > long");
    let review = near.json(&["review", "box/work:2", "--mark"]);
    assert_eq!(review["files"][1], json!({"path": "long", "status": "added", "added": 400_000, "removed": 0}));
    assert!(review["patch"].as_str().unwrap().contains("\n+y\n") && review["notes"][0].to_string().contains("is cut"));
    assert_eq!(near.reviewed_files(&["box/work:2"]), [""; 0]);

    let overlaps = json!([{"path": "cart.rs", "with": id}]);
    near.expect("box/work:2", "overlaps", overlaps.clone());
    until("the list's overlaps", || near.agents(), |agents| agents.iter().any(|agent| agent["overlaps"] == overlaps));
}

#[test]
fn a_far_agent_is_commented_on_from_the_page_and_its_worktree_finished_and_brought_back() {
    let (near, far) = (sandbox!(), sandbox!());
    far.init_repository();
    far.sh("git worktree add -q ../search");
    let _sshd = Sshd::start(&near, &far, "box");
    let agent = far.stand_in("job");
    far.tabs(&["pane".into(), agent.pane_in(&far, "search")]);
    let (_desk, client) = (far.attach("work"), near.attach("home"));
    add(&near, "box");
    near.expect_git("box/claude", json!({"branch": "search"}));
    agent.be(&near, "working");
    far.sh("cd ../search; echo added >> cart.rs; git commit -qam added");

    client.press_after_leader("a");
    client.expect("Ctrl d diff");
    client.press(&["C-d"]);
    client.expect("21 + added");
    client.type_text("GcWhy?\rS\r");
    client.expect("Queued 1 comment");
    client.press(&["e"]);
    client.expect("on another machine");
    far.expect("claude", "queued", 1);
    let queued = far.json(&["rpc", "queue", r#"{"target": "claude"}"#]);
    far.zentry(&["rpc", "queue_drop", &json!({"id": queued["prompts"][0]["id"]}).to_string()]);
    agent.finish_turn(&far);

    assert_eq!(near.json(&["worktree", "ls", "box/claude"])["worktrees"][1]["integrated"], false);
    let finished = near.json(&["worktree", "finish", "box/claude", "--close", "--yes"]);
    assert_eq!(far.sh("test ! -e ../search; tail -1 cart.rs"), "added", "{finished}");
    assert_eq!(near.json(&["worktree", "undo", &format!("box/{}", far.path("search").display())])["branch"], "search");
}
