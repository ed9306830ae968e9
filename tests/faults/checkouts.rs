//! Faults of what Zentry keeps about checkouts: snapshots, and the records of removed worktrees.

use serde_json::json;
use zentry_test_support::{Sandbox, Signal, is_running, sandbox, signal, until};

#[test]
fn snapshots_that_a_loss_of_power_has_emptied_are_made_again() {
    let sandbox = sandbox!();
    sandbox.init_repository();
    let agent = sandbox.stand_in("job");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let _client = sandbox.attach("work");
    sandbox.expect_git("claude", json!({"files": 0}));
    sandbox.sh("echo more >> cart.rs");
    for files in ["objects -type f", "index"] {
        assert_eq!(sandbox.reviewed_files(&["claude"]), ["modified cart.rs +1 -0"]);
        let pid = sandbox.sidecar_pid().unwrap();
        signal(pid, Signal::STOP);
        let empty = format!("cd ~/.local/state/zentry/git/*; for it in $(find {files}); do rm -f $it; : >$it; done");
        let emptied = std::panic::catch_unwind(|| sandbox.sh(&empty));
        signal(pid, Signal::KILL);
        emptied.unwrap();
        until("its end", || is_running(pid), |runs| !runs);
        sandbox.expect_git("claude", json!({"files": 1, "added": 1}));
    }
    assert_eq!(sandbox.reviewed_files(&["claude"]), ["modified cart.rs +1 -0"]);
}

/// The worktree `~/work`, whose file `notes` is in no commit.
fn with_worktree() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh("git worktree add -qb topic ../work; echo mine > ../work/notes");
    sandbox
}

#[test]
fn a_removed_worktree_comes_back_after_its_record_is_deleted_or_damaged() {
    let sandbox = with_worktree();
    for fault in ["rm -r zentry", "for it in zentry/removed-worktrees/*; do echo '{\"vers' > $it; done"] {
        sandbox.sh(&format!("zentry worktree rm --force ../work; test ! -e ../work; cd ~/.local/state; {fault}"));
        assert_eq!(sandbox.json(&["worktree", "ls"])["trash"][0]["branch"], "topic", "{fault}");
        sandbox.sh("zentry worktree undo");
        assert_eq!(sandbox.sh("cd ../work; git status -sb; cat notes"), "## topic\n?? notes\nmine");
        assert_eq!(sandbox.json(&["worktree", "ls"])["trash"], json!([]));
    }
}

#[test]
fn a_worktree_whose_record_cannot_be_saved_stays() {
    let sandbox = with_worktree();
    sandbox.write(".local/state/zentry/removed-worktrees", "");
    let error = sandbox.json(&["worktree", "rm", "--force", "../work"])["error"].to_string();
    assert!(error.contains("is not removed: cannot create"), "{error}");
    assert_eq!(sandbox.sh("cd ../work; git status -sb; git for-each-ref refs/zentry"), "## topic\n?? notes");
}
