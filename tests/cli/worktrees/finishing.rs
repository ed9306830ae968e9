use serde_json::json;

use super::Repository;

const DIVERGE: &str = "commit ../work a one; GIT_AUTHOR_NAME=Ann commit ../work b two; commit . c three";

#[test]
fn each_strategy_reaches_the_base_wherever_that_is_checked_out_and_keeps_local_changes() {
    let cases = [
        ("--merge", "echo mine >>list; echo new >new; git add new", "Merge topic into main Dev|three Dev|first Dev"),
        ("--squash", "git switch -qc other; git worktree add -q ../work2 main", "Squash topic Dev|three Dev|first Dev"),
        ("--rebase", "git switch -qc other", "two Ann|one Dev|three Dev|first Dev"),
    ];
    for (strategy, arrangement, log) in cases {
        let repository = Repository::new();
        repository.sh(&format!("{DIVERGE}; {arrangement}"));
        let local = repository.sh("git status --porcelain --branch; git diff");
        let before = repository.everything();
        assert_eq!(repository.succeeds(&format!("finish ../work {strategy} --dry-run"))["integration"]["commits"], 2);
        assert_eq!(repository.everything(), before);

        assert_eq!(repository.succeeds(&format!("finish ../work {strategy}"))["branch_deleted"], true);
        assert_eq!(repository.sh("git log --first-parent --format='%s %an' main").replace('\n', "|"), log);
        assert_eq!(repository.sh("git show main:a main:b main:c; git branch --list topic"), "one\ntwo\nthree");
        assert_eq!(repository.sh("git status --porcelain --branch; git diff"), local);
        assert_eq!(repository.sh("[ ! -e ../work ]; [ ! -e ../work2 ] || git -C ../work2 status --porcelain"), "");

        repository.succeeds("undo");
        let listed = repository.listed("work");
        assert_eq!(json!([listed["branch"], listed["base"], listed["integrated"]]), json!(["topic", "main", true]));
        assert_eq!(repository.succeeds("rm ../work")["branch_deleted"], true);
    }
}

#[test]
fn the_base_is_the_branch_that_it_was_made_from_or_else_must_be_named() {
    let repository = Repository::new();
    repository.sh("git switch -qc develop; commit . d dev; git worktree add -qb fix ../work2; commit ../work2 f fix
                   git worktree add -q --detach ../work3; commit ../work3 g loose; git switch -q main");
    repository.succeeds("finish ../work2");
    repository.refuses("rm ../work3", "commits that no other branch has");
    repository.refuses("finish ../work3", "pass --base");
    repository.succeeds("finish ../work3 --base develop --squash -m Tidy");
    assert_eq!(repository.sh("git log --format=%s develop; git log --format=%s main"), "Tidy\nfix\ndev\nfirst\nfirst");
}

#[test]
fn with_no_known_base_a_pushed_or_copied_branch_is_not_taken_for_finished() {
    let repository = Repository::new();
    repository.sh("commit ../work a one; git init -q --bare ../origin; git remote add origin ../origin
                   git push -qu origin topic; git reflog expire --expire=now --all");
    repository.refuses("rm ../work", "its base is not known");
    for copy in ["true", "git branch backup topic"] {
        repository.sh(copy);
        assert_eq!(repository.listed("work")["integrated"], json!(null));
        repository.refuses("finish ../work", "pass --base");
    }
    assert_eq!(repository.succeeds("rm ../work")["branch_deleted"], false);
    repository.succeeds("undo");
    repository.sh("git merge -q --squash topic; git commit -qm squash");
    assert_eq!(repository.listed("work")["integrated"], true);
}

#[test]
fn a_branch_keeps_its_base_when_the_bases_worktree_goes() {
    let repository = Repository::new();
    repository.sh("commit ../work a one; git -C ../work worktree add -q ../work2; commit ../work2 b two");
    assert_eq!(repository.succeeds("finish ../work")["branch_deleted"], false);
    assert_eq!(repository.succeeds("finish ../work2")["base"], "topic");
}

#[test]
fn a_dry_run_sees_what_is_in_the_way_in_the_base() {
    let repository = Repository::new();
    repository
        .sh("cd ../work; mkdir src node_modules; touch src/a node_modules/b file; git add -f .; commit . list one");
    let cases = [
        ("echo mine >src", "~/shop: src;"),
        ("mkdir file; echo mine >file/x", "~/shop: file/x;"),
        ("mkdir node_modules; echo mine >node_modules/b", "~/shop: node_modules/b;"),
        ("git update-index --skip-worktree list; echo mine >list", "~/shop: list;"),
        ("git rev-parse topic >.git/MERGE_HEAD", "in ~/shop, a merge is under way"),
    ];
    for (arrangement, reason) in cases {
        repository.sh(&format!("git clean -qfdx; {arrangement}"));
        repository.refuses("finish ../work --dry-run", reason);
    }
}

#[test]
fn a_new_commit_needs_a_name() {
    let repository = Repository::new();
    repository.sh("commit ../work a one; git config user.name ''");
    repository.refuses("finish ../work --squash", "set user.name and user.email");
    repository.succeeds("finish ../work");
}

#[test]
fn a_conflict_or_a_change_in_the_way_refuses_and_leaves_nothing_half_done() {
    let repository = Repository::new();
    repository.sh("commit ../work list theirs; echo mine >>list");
    repository.refuses("finish ../work", "would overwrite uncommitted changes in ~/shop: list");
    repository.sh("git commit -qam mine");
    for strategy in ["--merge", "--squash", "--rebase"] {
        repository.refuses(&format!("finish ../work {strategy}"), "conflicts with main: list");
    }
    assert_eq!(repository.listed("work")["conflicts"], true);
    repository.sh("git rebase topic >/dev/null 2>&1 || true");
    repository.refuses("finish ../work --base main", "main is being rebased");
    repository.sh("git rebase --abort; git reset -q --hard HEAD~; echo secret >.env
                   echo sample >../work/.env; git -C ../work add -f .env; git -C ../work commit -qm env");
    assert_eq!(repository.run("finish ../work")["error"]["code"], "worktree_refused");
    assert_eq!(repository.sh("cat .env ../work/.env; git log --format=%s"), "secret\nsample\nfirst");
}

#[test]
fn a_rebase_that_would_drop_the_work_in_a_merge_commit_is_refused() {
    let repository = Repository::new();
    repository.sh(&format!(
        "{DIVERGE}; cd ../work; git merge -q --no-commit main; commit . extra merged; commit ../shop d more"
    ));
    repository.refuses("finish ../work --rebase", "would drop changes made in its merge commits");
}

#[test]
fn upstreams_commits_are_not_squashed_and_a_bare_repository_will_do() {
    let repository = Repository::new();
    repository.sh("git clone -q --bare . ../origin; git remote add origin ../origin
                   git -C ../origin worktree add -qb theirs ../work2 main; commit ../work2 t theirs");
    assert_eq!(repository.succeeds("ls ../origin")["worktrees"][0]["branch"], "theirs");
    repository.succeeds("finish ../work2");
    repository.succeeds("undo ../work2");
    repository.sh("git fetch -q origin; git worktree add -qb fresh ../work3 origin/main; commit ../work3 f fresh");
    repository.refuses("finish ../work3 --squash", "pull main first");
    repository.sh("git merge -q origin/main");
    repository.succeeds("finish ../work3 --squash");
    assert_eq!(repository.sh("git log --format=%s; git -C ../work2 status -sb"), "fresh\ntheirs\nfirst\n## theirs");
}

#[test]
fn a_squashed_or_rebased_branch_is_integrated_until_it_gets_another_commit() {
    for integrate in ["git merge -q --squash topic; git commit -qm squash", "git cherry-pick main..topic"] {
        let repository = Repository::new();
        repository.sh(DIVERGE);
        let integrated = || repository.listed("work")["integrated"].clone();
        assert_eq!(integrated(), false);
        repository.sh(&format!("{integrate}; commit . d later"));
        assert_eq!(integrated(), true);
        repository.sh("commit . a 'the same line again'");
        assert_eq!(integrated(), true);
        for more in ["commit . e more", "git rm -q b; git commit -qm 'take back'", "commit . a ' one'"] {
            repository.sh(&format!("cd ../work; {more}"));
            assert_eq!(integrated(), false, "{more}");
            repository.refuses("rm ../work", "not integrated into main");
            repository.sh("git -C ../work reset -q --hard HEAD~");
        }
        assert_eq!(repository.succeeds("finish ../work")["integration"], json!(null));
    }
}

#[test]
fn work_that_a_hook_makes_after_the_check_stops_the_removal() {
    for work in ["echo late >late", "echo late >late; git add late; git commit -qm late"] {
        let repository = Repository::new();
        repository.sh("commit ../work a one");
        repository.hook("post-merge", &format!("unset GIT_DIR GIT_INDEX_FILE; cd ../work; {work}"));
        let error = repository.run("finish ../work")["error"].clone();
        assert!(error["message"].as_str().unwrap().contains("is now in main, but is not removed"), "{error}");
        assert_eq!(repository.sh("cat a ../work/late; git -C ../work branch --show-current"), "one\nlate\ntopic");
        assert_eq!(repository.succeeds("ls")["trash"], json!([]));
    }
}

#[test]
fn listing_runs_nothing_of_the_repositorys_and_finishing_only_the_documented_hooks() {
    let repository = Repository::new();
    repository.sh(DIVERGE);
    let hooks = "pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase post-checkout \
                 post-merge post-rewrite reference-transaction post-index-change monitor";
    hooks.split(' ').for_each(|hook| repository.hook(hook, &format!("echo {hook} >>\"$HOME/ran\"")));
    repository.sh("git config core.fsmonitor \"$PWD/.git/hooks/monitor\"");
    let before = repository.everything();
    repository.succeeds("ls");
    assert_eq!((repository.everything(), repository.0.read("ran")), (before, String::new()));
    repository.succeeds("finish ../work");
    assert_eq!(repository.sh("sort -u ../ran"), "post-index-change\npost-merge\nreference-transaction");
}

#[test]
fn a_partial_clone_that_lacks_the_files_of_earlier_commits_is_listed_and_finished() {
    let repository = Repository::new();
    repository.sh(
        r#"git worktree remove ../work; cd ..; mv shop origin; git -C origin config uploadpack.allowFilter true
                     git clone -q --filter=blob:none "file://$PWD/origin" shop; cd shop
                     git worktree add -qb fix ../work; commit ../work list "$(seq 21)"
                     for first in one two; do commit ../origin list "$(echo $first; seq 20)"; done; git pull -q"#,
    );
    let listed = repository.listed("work");
    assert_eq!(json!([listed["error"], listed["integrated"], listed["behind"]]), json!([null, false, 2]));
    repository.succeeds("finish ../work");
    assert_eq!(repository.sh("head -1 list; tail -1 list"), "two\n21");
}

#[test]
fn gits_settings_decide_between_a_fast_forward_and_a_merge_commit() {
    let repository = Repository::new();
    repository
        .sh("commit ../work a one; git config merge.ff only; git config branch.main.mergeoptions '--log --no-ff'");
    repository.hook("post-merge", "echo 'the packages are old' >&2; exit 1");
    repository.refuses("finish ../work --message=", "the message is empty");
    assert_eq!(repository.succeeds("finish ../work")["notes"], json!(["Git or a hook said: the packages are old"]));
    assert_eq!(repository.sh("git log -1 --format=%s"), "Merge topic into main");
    repository.succeeds("undo");
    repository.sh("git config --unset branch.main.mergeoptions; commit ../work b two");
    repository.refuses("finish ../work", "allow only fast-forwards; pass --rebase");
    repository.succeeds("finish ../work --rebase");
}

#[test]
fn a_tag_with_the_bases_name_does_not_hide_it() {
    let repository = Repository::new();
    repository.sh("git worktree add -qb fix ../work2 main; git tag main; commit ../work2 a one; commit ../work b two");
    assert_eq!(repository.succeeds("finish ../work2")["base"], "main");
    repository.succeeds("finish ../work --base main");
    assert_eq!(repository.sh("cat a b"), "one\ntwo");
}

#[test]
fn a_series_of_cherry_picks_that_has_stopped_half_way_refuses() {
    let repository = Repository::new();
    repository.sh("git switch -qc other; commit . list theirs; commit . b two; git switch -q main; cd ../work
                   commit . list mine; git cherry-pick main..other >/dev/null 2>&1 || commit . list both");
    repository.refuses("finish ../work", "cherry-picks or reverts is under way");
}
