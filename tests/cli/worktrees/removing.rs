use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::Repository;

const SUBMODULE: &str = "git init -qb main ../library; commit ../library x library
                         git submodule -q add ../library lib; git commit -qm library";

#[test]
fn a_repositorys_own_checkout_and_a_submodule_are_never_touched() {
    let repository = Repository::new();
    repository.sh(&format!("{SUBMODULE}; mkdir ../work/src; cp -R ../work ../work-copy"));
    for verb in ["finish", "rm", "rm --force"] {
        repository.refuses(&format!("{verb} ."), "own checkout");
        repository.refuses(&format!("{verb} ./lib"), "own checkout");
        for other in ["../work/src", "../work-copy", "./.git/modules/lib", "../tmp"] {
            assert_eq!(repository.run(&format!("{verb} {other}"))["error"]["code"], "worktree_not_found", "{other}");
        }
    }
}

#[test]
fn work_in_a_worktrees_submodule_counts() {
    let repository = Repository::new();
    repository
        .sh(&format!("{SUBMODULE}; cd ../work; git merge -q main; git submodule -q update --init; echo x >lib/new"));
    repository.refuses("rm ../work", "uncommitted changes: lib");
    repository.sh("cd ../work/lib; git switch -qc mine; commit . new local; git switch -q --detach HEAD~");
    repository.refuses("rm ../work", "has commits on no remote");
    repository.sh("git -C ../work/lib tag v1 mine");
    repository.refuses("rm ../work", "has commits on no remote");
    repository.sh("git -C ../work/lib push -q origin mine");
    repository.succeeds("rm ../work");
    repository.succeeds("undo");
    assert_eq!(repository.sh("git -C ../work/lib log --format=%s mine"), "local\nlibrary");
}

#[test]
fn the_list_counts_a_submodule_with_work_inside_and_runs_nothing_that_it_configures() {
    let repository = Repository::new();
    repository.sh(&format!("{SUBMODULE}; cd ../work; git merge -q main; git submodule -q update --init"));
    let uncommitted = || repository.listed("work")["uncommitted"].clone();
    assert_eq!(uncommitted(), 0);
    repository.sh("cd ../work/lib; echo edited >x; echo new >new; git config core.fsmonitor 'touch ../../ran;:'");
    assert_eq!(uncommitted(), 1);
    repository.sh("cd ../work/lib; echo '* filter=own' >.gitattributes; git config filter.own.clean 'touch ../../ran'");
    assert_eq!(uncommitted(), json!(null));
    assert!(!repository.0.path("ran").exists());
}

#[test]
fn uncommitted_and_unintegrated_work_is_kept_whatever_the_settings_hide() {
    let repository = Repository::new();
    repository.sh("git config status.showUntrackedFiles no; commit ../work a one; echo new >../work/new");
    repository.refuses("finish ../work", "uncommitted changes: new");
    repository.sh("echo edit >>../work/list");
    repository.refuses("finish ../work", "uncommitted changes: list, new");
    repository.refuses("rm ../work", "not integrated into main");
    let listed = repository.listed("work");
    assert_eq!(json!([listed["uncommitted"], listed["ahead"], listed["integrated"]]), json!([2, 1, false]));

    assert_eq!(repository.succeeds("rm ../work --force")["branch_deleted"], false);
    repository.succeeds("undo");
    assert_eq!(repository.sh("git -C ../work status --porcelain -uall"), " M list\n?? new");
}

#[test]
fn undo_brings_back_the_branch_and_ignored_files_and_no_link_is_ever_followed() {
    let repository = Repository::new();
    repository.sh("mkdir node_modules; echo kept >node_modules/a; ln -s ../shop/node_modules ../work/node_modules
                   echo edited >../work/.env; commit ../work a one; git config branch.topic.description mine");
    let tip = repository.sh("git rev-parse topic");
    assert_eq!(repository.succeeds("finish ../work --squash -m Other")["ignored"], json!([".env", "node_modules"]));
    repository.sh("git reflog expire --expire=now --all; git gc -q --prune=now; mkdir ../work; echo x >../work/x");
    repository.refuses("undo", "something else is at ~/work");
    // This one takes the name of its folder under `.git`.
    repository.sh("rm -r ../work; git worktree add -q --detach ../tmp/work");
    repository.succeeds("undo");
    let state = "cd ../work; git rev-parse HEAD; git status -sb; git config branch.topic.description; cat .env";
    assert_eq!(repository.sh(state), format!("{tip}\n## topic\nmine\nedited"));
    assert_eq!(repository.run("undo")["error"]["code"], "worktree_not_found");

    repository.succeeds("rm ../work");
    assert_eq!(repository.succeeds("prune --all"), json!({"remains": []}));
    assert_eq!(repository.sh("cat node_modules/a; ls .git/zentry-trash; git for-each-ref refs/zentry"), "kept");
}

#[test]
fn edits_that_git_is_told_not_to_look_at_are_uncommitted_work() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let repository = Repository::new();
        repository.sh(&format!(
            "cd ../work; ln -s list link; git add link; commit . 'a b' one; commit . absent two
             git update-index {mark} 'a b' link list absent; rm absent; echo edit >>'a b'; ln -sf other link"
        ));
        repository.refuses("finish ../work", "`git status` hides: link, a b;");
        assert_eq!(repository.listed("work")["uncommitted"], 2);
        repository.sh("cd ../work; echo one >'a b'; ln -sf list link");
        repository.succeeds("finish ../work");
    }
}

#[test]
fn what_only_its_index_or_its_log_holds_outlasts_a_gc() {
    let repository = Repository::new();
    let left = repository.sh("cd ../work; git switch -q --detach; commit . a left; git rev-parse HEAD
                              git switch -q topic; mkdir src; echo staged >src/b; git add src; echo later >src/b
                              git write-tree >/dev/null; rm ../.gitconfig");
    repository.succeeds("rm ../work --force");
    repository.sh("git gc -q --prune=now");
    repository.succeeds("undo");
    let state = format!("cd ../work; git fsck --no-dangling; git show {left}:a :src/b; cat src/b");
    assert_eq!(repository.sh(&state), "left\nstaged\nlater");
}

#[test]
fn undo_works_from_another_repository_and_after_its_own_has_moved() {
    let repository = Repository::new();
    repository.sh("git init -q ../other; git worktree add -q node_modules/inner");
    repository.succeeds("rm ../work");
    repository.sh("cd ../other; zentry worktree undo; cd ../shop; zentry worktree rm ../work");
    repository.succeeds("rm node_modules/inner");
    let state = "cd ..; mv shop moved; cd moved; zentry worktree undo >&2; zentry worktree undo >&2; git worktree prune
                 git -C ../work status -sb; git -C node_modules/inner status -sb
                 [ ! -e ../shop ]; mv ../moved ../shop";
    assert_eq!(repository.sh(state), "## topic\n## inner");
}

#[test]
fn undo_leaves_a_newer_branch_of_the_same_name_alone() {
    let repository = Repository::new();
    repository.sh("commit ../work a one");
    repository.succeeds("finish ../work");
    repository.sh("git branch topic main~");
    assert_eq!(repository.succeeds("undo")["branch"], json!(null));
    assert_eq!(
        repository.sh("git log -1 --format=%s topic; cd ../work; git status -s; git log -1 --format=%s"),
        "first\none"
    );
}

#[test]
fn a_process_inside_refuses_it_even_one_that_came_by_a_link() {
    let repository = Repository::new();
    repository.sh("mkdir ../work/node_modules; ln -s work/node_modules ../link");
    let mut shell = repository.0.command("sh");
    let shell = shell.args(["-c", "cd ../link; echo inside; read line"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut shell = shell.spawn().unwrap();
    BufReader::new(shell.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    repository.refuses("rm ../work --force", &format!("(process {})", shell.id()));
    shell.wait().unwrap();
    repository.succeeds("rm ../work");
}

#[test]
fn an_agents_daemon_that_was_only_started_inside_does_not_count() {
    let repository = Repository::new();
    repository.sh("cp /bin/bash ../bin/codex");
    let start = |program: &str| {
        let mut command = repository.0.command(program);
        command.args(["-c", "cd ../work; echo inside; read line", "app-server"]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        process
    };
    let (mut daemon, mut other) = (start("codex"), start("bash"));
    repository.refuses("rm ../work", &format!("in use by: bash (process {});", other.id()));
    other.wait().unwrap();
    repository.succeeds("rm ../work");
    daemon.wait().unwrap();
}

#[test]
fn a_lock_an_unfinished_command_or_a_worktree_inside_refuses_it() {
    let repository = Repository::new();
    repository.sh("git worktree lock --reason 'on a disk' ../work; mv ../work ../work-unmounted");
    repository.refuses("rm ../work --force", "locked (on a disk)");
    let listed = repository.listed("work");
    assert_eq!(json!([listed["locked"], listed["missing"]]), json!(["on a disk", true]));
    repository.sh("mv ../work-unmounted ../work; git worktree unlock ../work; git -C ../work bisect start");
    repository.refuses("rm ../work", "a bisection is under way");
    repository.sh("git -C ../work bisect reset; git worktree add -q --detach ../work/node_modules/inner");
    repository.refuses("rm ../work", "holds other worktrees");
}

#[test]
fn only_a_branch_that_was_made_with_the_worktree_goes_with_it() {
    let repository = Repository::new();
    repository.sh("git -C ../work switch -qc other; GIT_COMMITTER_DATE='2020-01-01 12:00' git branch release
                   git worktree add -q ../work2 release");
    for folder in ["../work", "../work2"] {
        assert_eq!(repository.succeeds(&format!("rm {folder}"))["branch_deleted"], false);
    }
    assert_eq!(repository.sh("git branch --format='%(refname:short)'"), "main\nother\nrelease\ntopic");
}

#[test]
fn the_list_follows_git_and_tells_of_what_could_not_be_deleted() {
    let repository = Repository::new();
    repository.sh("commit ../work a one; rm -r ../work; git worktree add -q ../work2; git worktree add -q ../work3");
    assert_eq!(repository.listed("work")["missing"], true);
    assert_eq!(repository.succeeds("rm ../work")["branch_deleted"], false);
    repository.sh("git worktree remove ../work3");
    assert_eq!(repository.succeeds("ls")["worktrees"].as_array().unwrap().len(), 2);

    // Even root cannot remove a file as a folder.
    let files = repository.succeeds("rm ../work2")["trash"].as_str().unwrap().to_owned();
    repository.sh(&format!("rm -r {files}; touch {files}"));
    assert_eq!(repository.succeeds("prune")["remains"], json!([]));
    assert_eq!(repository.succeeds("ls")["trash"].as_array().unwrap().len(), 2, "nothing is old enough");
    assert_eq!(repository.succeeds("prune --all")["remains"][0]["files"], *files);
    assert!(repository.sh("zentry worktree ls").contains("Some of ~/work2 could not be deleted"));
    assert_eq!(repository.run("undo")["error"]["code"], "worktree_not_found");
}

#[test]
fn a_record_in_the_first_format_expires_at_a_later_removal() {
    let repository = Repository::new();
    let (old, git) = (repository.0.path("old"), repository.0.path("shop/.git"));
    let record = json!({"version": 1, "id": "1-a", "state": "removed", "removed_at": 1, "branch": null, "commit": null,
        "base": null, "settings": [], "checkout": {"root": old, "git_dir": git.join("worktrees/old"), "common_dir": git}});
    repository.0.write(".local/state/zentry/removed-worktrees/1-a.json", record.to_string());
    repository.0.write("shop/.git/zentry-trash/1-a/read-only/file", "");
    repository.sh("chmod a-w .git/zentry-trash/1-a/read-only");
    assert_eq!(repository.succeeds("ls")["trash"][0]["path"], json!(old));
    repository.succeeds("rm ../work");
    assert_eq!(repository.succeeds("ls")["trash"].as_array().unwrap().len(), 1);
    assert!(!git.join("zentry-trash/1-a").exists());
}

#[test]
fn a_worktree_that_was_moved_by_hand_gets_the_command_that_repairs_it() {
    let repository = Repository::new();
    repository.sh("mv ../work ../work2");
    assert!(repository.run("rm ../work2")["error"].to_string().contains("git worktree repair"));
    let said = repository.sh("zentry worktree rm ../work --dry-run");
    assert!(said.contains("which is missing") && said.contains("git worktree repair"), "{said}");
    assert!(repository.run("ls ./list")["error"].to_string().contains("there is no folder ~/shop/list"));
}

#[test]
fn a_link_names_its_worktree_also_for_undo() {
    let repository = Repository::new();
    repository.sh("ln -s work ../link; ln -s loop ../loop");
    repository.succeeds("rm ../link");
    assert_eq!(repository.run("undo ../loop")["error"]["code"], "worktree_not_found");
    assert_eq!(repository.succeeds("undo ../link")["branch"], "topic");
}

#[test]
fn the_count_of_uncommitted_files_is_unknown_where_only_a_filter_could_tell() {
    let repository = Repository::new();
    repository.sh("git config filter.case.clean 'tr a-z A-Z'; git config filter.case.smudge 'tr A-Z a-z'; cd ../work
                   commit . .gitattributes 'a filter=case'; commit . a one; touch -t 200001010000 a");
    assert_eq!(repository.listed("work")["uncommitted"], json!(null));
    repository.succeeds("finish ../work");
}

#[test]
fn an_agents_lock_counts_only_while_its_process_runs() {
    let repository = Repository::new();
    let lock = |reason: &str| repository.sh(&format!("git worktree lock --reason \"{reason}\" ../work"));
    for reason in [format!("claude session x (pid {} start 1)", std::process::id()), "backup (pid $$)".into()] {
        lock(&reason);
        repository.refuses("rm ../work", "it is locked");
        repository.sh("git worktree unlock ../work");
    }
    lock("claude session x (pid $$ start 1)");
    repository.succeeds("rm ../work");
    assert_eq!(repository.listed("work"), json!(null));
}
