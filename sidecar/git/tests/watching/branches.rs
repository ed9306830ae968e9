use zentry_git::BranchStatus;

use crate::Repo;

fn status(repo: &Repo, folder: &str) -> BranchStatus {
    repo.shadow_of(folder).branch_status(None).unwrap()
}

fn base(repo: &Repo, folder: &str) -> Option<String> {
    status(repo, folder).base.map(|base| base.name)
}

#[test]
fn the_base_is_the_branch_that_it_was_made_from() {
    let repo = Repo::new();
    repo.sh("git branch main; git checkout -qb feature; git commit -q --allow-empty -m feature");
    repo.sh(
        "git worktree add -q ../one; git worktree add -q -b two ../two; git worktree add -q -b named ../named main",
    );
    repo.sh("git worktree add -q --no-track -B by-id ../by-id \"$(git rev-parse HEAD)^{commit}\"");
    assert_eq!(base(&repo, "../by-id").as_deref(), Some("feature"));
    repo.sh("cd ../one; git commit -q --allow-empty -m one; git worktree add -q ../stacked");
    assert_eq!(base(&repo, ".").as_deref(), Some("trunk"));
    repo.sh("git checkout -q trunk");
    assert_eq!(base(&repo, "."), None);
    for (folder, expected) in
        [("../one", "feature"), ("../two", "feature"), ("../named", "main"), ("../stacked", "one")]
    {
        assert_eq!(base(&repo, folder).as_deref(), Some(expected), "{folder}");
    }
    repo.sh("git config branch.two.zentry-base main");
    assert_eq!(base(&repo, "../two").as_deref(), Some("main"));
    repo.sh("git branch -qD feature");
    assert_eq!(base(&repo, "../one"), None);
}

#[test]
fn a_clone_falls_back_on_the_remotes_default_branch() {
    let repo = Repo::new();
    repo.sh("git branch theirs; git clone -q . ../clone");
    assert_eq!(base(&repo, "../clone").as_deref(), Some("origin/trunk"));
    repo.sh("git -C ../clone checkout -q theirs");
    let base = status(&repo, "../clone").base.unwrap();
    assert_eq!((base.name.as_str(), base.branch()), ("origin/trunk", "trunk"));
}

#[test]
fn ahead_behind_and_conflicts_follow_both_branches() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../work; cd ../work; echo 1 >> a; git commit -qam 1; echo 2 >> a; git commit -qam 2");
    let mut previous = None;
    for (script, expected) in [
        (":", (2, 0, false)),
        ("echo x >> b; git commit -qam b", (2, 1, false)),
        ("echo x >> a; git commit -qam a", (2, 2, true)),
        (":", (2, 2, true)),
    ] {
        repo.sh(script);
        let now = repo.shadow_of("../work").branch_status(previous.as_ref()).unwrap();
        assert_eq!((now.ahead.unwrap(), now.behind.unwrap(), now.conflicts.unwrap()), expected, "{script}");
        previous = Some(now);
    }
}

#[test]
fn what_has_no_base_has_no_counts() {
    let unborn = status(&Repo::empty(""), ".");
    assert_eq!((unborn.head.branch.as_deref(), unborn.head.commit, unborn.ahead), (Some("trunk"), None, None));
    let repo = Repo::new();
    repo.sh("git checkout -q --detach");
    let detached = status(&repo, ".");
    assert_eq!((detached.head.branch, detached.base, detached.conflicts), (None, None, None));
}
