//! Watching changes nothing, and runs nothing that a repository names.

use std::thread;

use zentry_git::{Checkout, Snapshot};

use crate::{Repo, files};

/// Names a program that leaves a mark in every setting and hook that can name one, through an include.
const SET_TRAPS: &str = r#"
top=$(dirname "$PWD")
printf '#!/bin/sh\necho "$0 $*" >> %s/sprung\nexit 1\n' "$top" > ../trap; chmod +x ../trap
for key in core.fsmonitor core.pager core.editor core.sshCommand core.askPass core.gitProxy core.alternateRefsCommand \
    filter.x.clean filter.x.smudge filter.y.process diff.external diff.x.textconv diff.x.command merge.x.driver \
    gpg.program gpg.ssh.program credential.helper pager.status pager.log pager.config sequence.editor \
    remote.origin.uploadpack uploadpack.packObjectsHook gc.recentObjectsHook; do
    git config -f ../traps $key "$top/trap"
done
for pair in log.showSignature=true merge.default=x merge.renormalize=true gc.auto=1 status.submoduleSummary=true \
    diff.submodule=diff submodule.recurse=true core.untrackedCache=true filter.x.required=true; do
    git config -f ../traps "${pair%=*}" "${pair#*=}"
done
for dir in .git .git/modules/lib; do
    mkdir -p $dir/hooks $dir/info
    for hook in applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg \
        post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update \
        reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman \
        post-index-change; do
        ln -s "$top/trap" $dir/hooks/$hook
    done
    printf '* filter=x diff=x merge=x\nb filter=y\n' > $dir/info/attributes
    git config -f $dir/config include.path "$top/traps"
done
"#;

/// A commit whose signature a log would check.
const SIGNED_COMMIT: &str = r"
id=$(git cat-file commit HEAD | awk '{print} /^committer/ {print signature}' \
    signature='gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----' | git hash-object -wt commit --stdin)
git reset -q --soft $id
";

fn look(repo: &Repo, folder: &str) -> (Option<bool>, Vec<String>) {
    let shadow = repo.shadow_of(folder);
    let status = shadow.branch_status(None).unwrap();
    let now = shadow.snapshot().unwrap();
    let diff = shadow.diff(&Snapshot::of_commit(status.fork_point), &now).unwrap();
    shadow.prune(&[shadow.save(&now).unwrap()]).unwrap();
    (status.conflicts, files(&diff))
}

#[test]
fn nothing_under_git_changes_and_no_configured_program_runs() {
    let repo = Repo::new();
    repo.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib");
    repo.sh(SIGNED_COMMIT);
    repo.sh("git worktree add -q ../work; echo ours >> a; git commit -qam ours; git update-index --split-index");
    repo.sh("cd ../work; echo theirs >> a; git commit -qam theirs; echo staged > staged; git add staged");
    repo.sh(SET_TRAPS);
    repo.sh("touch ../before");
    let contents = || repo.sh("find .git | sort; find .git -type f -exec cksum {} + | sort");
    let before = contents();

    for round in 1..=10 {
        repo.sh("echo x >> b; echo x >> ../work/b; echo x >> lib/a; touch a src/c lib/b");
        let edit = |name| format!("Modified {name} +{round} -0");
        assert_eq!(look(&repo, "."), (None, vec![edit("b")]));
        assert_eq!(look(&repo, "lib"), (Some(false), vec![edit("a")]));
        let work = vec!["Modified a +1 -0".into(), edit("b"), "Added staged +1 -0".into()];
        assert_eq!(look(&repo, "../work"), (Some(true), work));
    }

    assert_eq!(repo.sh("cat ../sprung 2>/dev/null || :"), "");
    assert_eq!(contents(), before);
    // A lock that came and went would have renewed its folder's time.
    assert_eq!(repo.sh("find .git -newer ../before"), "");
    assert_ne!(repo.sh("git status >/dev/null 2>&1 || :; cat ../sprung"), "", "plain git springs the traps");
}

#[test]
fn a_repository_cannot_have_the_folders_around_it_copied() {
    let repo = Repo::new();
    repo.sh("git config core.worktree ../..");
    assert!(Checkout::find(&repo.root).unwrap_err().to_string().contains("names another folder"));
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let repo = Repo::new();
    repo.sh("echo x >> a; git commit -qam second; git config uploadpack.allowFilter true");
    repo.sh(r#"git clone -q --filter=blob:none "file://$PWD" ../partial"#);
    repo.sh(r#"git -C ../partial config remote.origin.uploadpack "touch '$PWD/fetched'; git-upload-pack""#);
    let shadow = repo.shadow_of("../partial");
    let first = Snapshot::of_commit(Some(repo.sh("git rev-parse HEAD^")));
    assert!(shadow.diff(&first, &shadow.snapshot().unwrap()).is_err());
    assert!(!repo.root.join("fetched").exists());
}

#[test]
fn a_rebase_never_meets_a_lock() {
    let repo = Repo::new();
    repo.sh("git checkout -qb work; for n in $(seq 50); do echo $n >> b; git commit -qam $n; done");
    repo.sh("git checkout -q trunk; echo x >> a; git commit -qam moved; git checkout -q work");
    thread::scope(|scope| {
        let rebase = scope.spawn(|| repo.sh("git rebase -q trunk"));
        while !rebase.is_finished() {
            look(&repo, ".");
        }
    });
    assert_eq!(look(&repo, "."), (Some(false), vec!["Modified b +50 -0".into()]));
}
