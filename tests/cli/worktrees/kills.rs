//! `kill -9` at each step. Every change that Zentry makes by itself has a git command before or after it, so a
//! `git` that kills its caller before and after each command reaches every state in between.

use std::os::unix::process::ExitStatusExt;

use super::Repository;

/// It counts from the first command that writes.
const KILLING_GIT: &str = r#"
case " $* " in *" commit-tree "* | *" update-ref "*) : >>"$HOME/steps" ;; esac
step() {
    [ -f "$HOME/steps" ] || return 0
    echo "$1" >>"$HOME/steps"
    [ "$(wc -l <"$HOME/steps")" -ne "$KILL_AT" ] || { kill -9 $PPID; exit 1; }
}
[ -n "$KILL_AT" ] || exec "$GIT" "$@"
case " $* " in
*" commit-tree "* | *" update-ref "* | *" merge "* | *" symbolic-ref "* | *" --ignore-submodules=all "* | *" --local "*)
    step before; "$GIT" "$@"; code=$?; step after; exit $code ;;
esac
exec "$GIT" "$@""#;

/// Runs `zentry worktree WORDS`, killed one step later each time, and returns how many steps it has.
fn kill_at_each_step(repository: &Repository, words: &str, prepare: impl Fn(), recover: impl Fn()) -> u32 {
    let git = repository.sh("command -v git");
    let is_killed = |step: &u32| {
        prepare();
        repository.0.script("git", &format!("GIT={git}{KILLING_GIT}"));
        let mut command = repository.0.command("zentry");
        let output = command.arg("worktree").args(words.split(' ')).env("KILL_AT", step.to_string()).output().unwrap();
        assert!(output.status.success() || output.status.signal() == Some(9), "{output:?}");
        repository.sh("rm ../bin/git ../steps");
        recover();
        !output.status.success()
    };
    (1..).take_while(is_killed).count() as u32
}

fn with_work() -> (Repository, impl Fn(&Repository) + Copy) {
    let repository = Repository::new();
    repository.sh("commit ../work a one; echo secret >../work/.env; commit . b two; echo mine >>list
                   git config branch.topic.description mine; git tag start");
    // What the user does: `undo`, which finds nothing to do if the removal had not begun.
    let everything_comes_back = |repository: &Repository| {
        repository.run("undo");
        let state = "git worktree prune; tail -1 list; cd ../work; git status -sb; cat a .env; git log --format=%s
                     git config branch.topic.description; git for-each-ref refs/zentry
                     ls \"$HOME\"/.local/state/zentry/removed-worktrees 2>/dev/null || true";
        assert_eq!(repository.sh(state), "mine\n## topic\none\nsecret\none\nfirst\nmine");
    };
    (repository, everything_comes_back)
}

#[test]
fn finish_can_be_killed_at_any_step() {
    let (repository, everything_comes_back) = with_work();
    let recover = || {
        everything_comes_back(&repository);
        let base = repository.sh("git status -s; git log --format=%s");
        assert!([" M list\ntwo\nfirst", " M list\none\ntwo\nfirst"].contains(&&*base), "{base}");
    };
    let prepare = || drop(repository.sh("git reset -q --keep start"));
    assert!(kill_at_each_step(&repository, "finish ../work --squash", prepare, recover) >= 16);
}

#[test]
fn rm_can_be_killed_at_any_step() {
    let (repository, everything_comes_back) = with_work();
    repository.sh("git merge -q --no-edit topic");
    assert!(kill_at_each_step(&repository, "rm ../work", || {}, || everything_comes_back(&repository)) >= 10);
}

#[test]
fn undo_can_be_killed_at_any_step() {
    let (repository, everything_comes_back) = with_work();
    repository.sh("git merge -q --no-edit topic");
    let prepare = || assert_eq!(repository.succeeds("rm ../work")["branch_deleted"], true);
    assert!(kill_at_each_step(&repository, "undo", prepare, || everything_comes_back(&repository)) >= 6);
}

#[test]
fn a_removal_that_was_killed_can_be_run_again() {
    let (repository, everything_comes_back) = with_work();
    let kill = r#"case " $* " in *" --ignore-submodules=all "*) kill -9 $PPID; exit 1 ;; esac"#;
    repository.0.script("git", &format!("{kill}\nexec {} \"$@\"", repository.sh("command -v git")));
    repository.sh("zentry worktree finish ../work || [ ! -e ../work ]; rm ../bin/git");
    assert_eq!(repository.succeeds("finish ../work")["branch_deleted"], true);
    everything_comes_back(&repository);
}

#[test]
fn git_can_be_killed_while_it_writes_the_bases_files_or_runs_a_hook() {
    let (repository, everything_comes_back) = with_work();
    repository.sh("echo 'a filter=kill' >.git/info/attributes; git config filter.kill.smudge 'kill -9 $PPID'");
    let error = repository.run("finish ../work")["error"].clone();
    assert_eq!(error["code"], "worktree_failed");
    assert!(error["message"].as_str().unwrap().contains("git merge was killed. No commit is lost"), "{error}");
    everything_comes_back(&repository);
    repository.sh("rm .git/index.lock .git/info/attributes");
    repository.hook("post-merge", "kill -9 $PPID");
    assert_eq!(repository.succeeds("finish ../work")["branch_deleted"], true);
    assert_eq!(repository.sh("cat a; git status -s"), "one\n M list");
}

#[test]
fn a_git_that_was_killed_does_not_change_which_base_is_found() {
    let repository = Repository::new();
    repository.sh("git update-ref refs/remotes/origin/main main
                   git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
                   git branch develop; git worktree add -qb fix ../work2 develop; commit ../work2 a one");
    let kill = r#"case " $* " in *" --walk-reflogs "*) kill -9 $$ ;; esac"#;
    repository.0.script("git", &format!("{kill}\nexec {} \"$@\"", repository.sh("command -v git")));
    assert_eq!(repository.run("finish ../work2")["error"]["code"], "worktree_failed");
    assert_eq!(repository.sh("git log --format=%s main"), "first");
}
