use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use zentry_git::{Checkout, SnapshotId, prune_store};

use crate::{Repo, files};

#[test]
fn edits_new_files_and_commits_count_and_earlier_dirt_does_not() {
    let repo = Repo::new();
    repo.sh("echo mine >> a; echo mine > notes; echo mine >> b; echo '*.log' >> .git/info/exclude");
    let diff = repo.diff_of(
        "echo theirs >> a; echo new > fresh; echo x > x.log; git rm -q src/c; git commit -qam work; echo more >> fresh",
    );
    assert_eq!(files(&diff), ["Modified a +1 -0", "Added fresh +2 -0", "Deleted src/c +0 -1"]);
    assert!(diff.patch.contains("--- a/a\n+++ b/a\n") && diff.patch.contains("\n mine\n+theirs\n"), "{}", diff.patch);
    assert_eq!(diff.notes, [""; 0]);
}

#[test]
fn staging_committing_and_touching_change_nothing_but_reverting_does() {
    let repo = Repo::new();
    repo.sh("echo x >> a; echo new > new");
    for script in
        ["git add a", "git rm -q --cached b", "git add .; git commit -qm x", "touch a b", "git reset -q HEAD^"]
    {
        assert_eq!(repo.diff_of(script), Default::default(), "{script}");
    }
    assert_eq!(files(&repo.diff_of("git checkout -q a; rm new")), ["Modified a +0 -1", "Deleted new +0 -1"]);
    assert!(repo.snapshot().is_clean());
}

#[test]
fn an_edit_of_the_same_size_in_the_same_instant_is_seen() {
    let repo = Repo::new();
    for round in 1..5 {
        repo.sh("echo 0 > src/c; git add src/c");
        assert_eq!(files(&repo.diff_of(&format!("echo {round} > src/c"))), ["Modified src/c +1 -1"]);
    }
}

#[test]
fn renames_modes_links_and_folders_that_become_files() {
    let repo = Repo::new();
    let diff = repo.diff_of("mv a moved; chmod +x b; rm -r src; ln -s /etc/passwd src");
    assert_eq!(files(&diff), ["Modified b +0 -0", "Renamed moved +0 -0", "Added src +1 -0", "Deleted src/c +0 -1"]);
    assert_eq!(diff.files[1].from.as_deref(), Some("a"));
    assert!(diff.patch.contains("+/etc/passwd\n") && !diff.patch.contains("root:"), "{}", diff.patch);
    assert_eq!(files(&repo.diff_of("rm b; mkdir b; echo x > b/x")), ["Deleted b +0 -21", "Added b/x +1 -0"]);
}

#[test]
fn odd_names_and_binary_files() {
    let repo = Repo::new();
    let names = [" space ", "\"quoted\"", "*", "--help", ":(top)x", "line\nbreak", "tab\there", "é😀"];
    let before = repo.snapshot();
    for name in names {
        fs::write(repo.root.join(name), format!("{}\n", name.escape_debug())).unwrap();
    }
    fs::write(repo.root.join("😀.png"), b"\0\x01").unwrap();
    let mut expected: Vec<_> = names.iter().map(|name| format!("Added {name} +1 -0")).collect();
    expected.push("Added 😀.png +? -?".into());
    assert_eq!(files(&repo.since(&before)), expected);
    if cfg!(target_os = "linux") {
        assert_eq!(files(&repo.diff_of(r#"echo x > "$(printf 'caf\351')""#)), ["Added caf\u{fffd} +1 -0"]);
    }
}

#[test]
fn line_ends_are_converted_as_git_would() {
    let repo = Repo::new();
    repo.sh(r"printf 'x\r\ny\r\n' > dos; git add dos; git commit -qm dos");
    repo.sh("git config core.autocrlf true; git config core.safecrlf true; rm a; git checkout -q a; grep -q '1.$' a");
    let diff = repo.diff_of(r"printf 'z\r\n' >> a; printf 'z\r\n' >> dos");
    assert_eq!(files(&diff), ["Modified a +1 -0", "Modified dos +1 -0"]);
}

#[test]
fn every_kind_of_repository() {
    for (options, setup) in [
        ("--object-format=sha256", ":"),
        ("", "git config core.splitIndex true; git update-index --split-index"),
        ("", "git update-index --index-version 4 --untracked-cache"),
        ("", "git sparse-checkout set --cone --sparse-index src; test ! -e far"),
        ("", "git config status.showUntrackedFiles no; git config diff.noprefix true; git config color.ui always"),
        ("", "git config core.fileMode false; chmod +x far/d"),
        ("", "git checkout -q --detach"),
        ("--separate-git-dir=../elsewhere", ":"),
    ] {
        let repo = Repo::empty(options);
        repo.sh("mkdir src far; echo c > src/c; echo d > far/d; git add .; git commit -qm first");
        repo.sh(setup);
        assert!(repo.snapshot().is_clean(), "{options} {setup}");
        let diff = repo.diff_of("echo x >> src/c; git commit -qam x; echo y >> src/c; echo n > src/new");
        assert_eq!(files(&diff), ["Modified src/c +2 -0", "Added src/new +1 -0"], "{options} {setup}");
        assert!(diff.patch.starts_with("diff --git a/src/c b/src/c\n"), "{}", diff.patch);
    }
}

#[test]
fn a_branch_with_no_commit() {
    let repo = Repo::empty("");
    repo.sh("echo old > old");
    assert_eq!(files(&repo.diff_of("echo 1 > one")), ["Added one +1 -0"]);
    assert_eq!(files(&repo.diff_of("echo 2 > two; git add .; git commit -qm first")), ["Added two +1 -0"]);
}

#[test]
fn a_merge_that_stopped_at_a_conflict() {
    let repo = Repo::new();
    repo.sh("git checkout -qb other; echo 1 > src/c; git commit -qam 1; git checkout -q -; echo 2 > src/c; git commit -qam 2");
    assert_eq!(files(&repo.diff_of("! git merge other")), ["Modified src/c +4 -0"]);
}

#[test]
fn only_working_trees_are_checkouts() {
    let repo = Repo::new();
    repo.sh("git clone -q --bare . ../bare; ln -s \"$PWD/src\" ../link; mkdir -p ../fake/.git");
    for folder in ["..", "../bare", ".git", "missing", "../fake"] {
        assert_eq!(Checkout::find(&repo.root.join(folder)).unwrap(), None, "{folder}");
    }
    assert_eq!(Checkout::find(&repo.root.join("../link")).unwrap().unwrap().root, repo.root);
}

#[test]
fn a_huge_file_is_named_and_not_read() {
    let repo = Repo::new();
    let before = repo.snapshot();
    File::create(repo.root.join("dump")).unwrap().set_len(1 << 30).unwrap();
    let diff = repo.since(&before);
    assert_eq!(files(&diff), ["Added dump +? -?"]);
    assert_eq!(diff.notes, ["Not compared, being over 8 MB: dump"]);
    assert_eq!(files(&repo.diff_of(":")), [""; 0]);
    assert_eq!(files(&repo.diff_of("echo x >> dump")), ["Modified dump +? -?"]);
    assert_eq!(repo.sh("find ../store -size +1000k"), "");
}

#[test]
fn thousands_of_untracked_files_do_not_crowd_out_the_edits() {
    let repo = Repo::new();
    let diff = repo.diff_of("mkdir -p deps/x; (cd deps/x; seq 5003 | xargs touch); echo x >> src/c; echo z > zebra");
    assert_eq!(files(&diff)[5003..], ["Modified src/c +1 -0", "Added zebra +1 -0"]);
    assert!(diff.notes[0].starts_with("Not compared, being past 5000 uncommitted files"), "{:?}", diff.notes);
    assert_eq!(files(&repo.diff_of("rm zebra")), ["Deleted zebra +0 -1"]);
}

#[test]
fn a_file_that_git_cannot_read_does_not_hide_the_others() {
    let repo = Repo::new();
    repo.sh("echo 'wide working-tree-encoding=UTF-16' > .git/info/attributes");
    let diff = repo.diff_of("echo x >> a; echo 'no mark' > wide; echo z > zebra");
    assert_eq!(files(&diff), ["Modified a +1 -0", "Added wide +? -?", "Added zebra +1 -0"]);
    assert_eq!(diff.notes, ["Not compared, being unreadable: wide"]);
}

#[test]
fn submodules_nested_repositories_and_filters_are_noted() {
    let repo = Repo::new();
    repo.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib");
    repo.sh("echo '*.psd filter=lfs' > .gitattributes; git add .; git commit -qm more");
    let diff = repo.diff_of("git -C lib commit -q --allow-empty -m x; git init -q inner; echo x > art.psd");
    assert_eq!(files(&diff), ["Added art.psd +1 -0", "Modified lib +1 -1"]);
    assert!(diff.patch.contains(&format!("+Subproject commit {}", repo.sh("git -C lib rev-parse HEAD"))));
    assert_eq!(
        diff.notes,
        [
            "Compared without their filter, such as Git LFS: art.psd",
            "Only the commit is compared, not the files inside, for the submodules: lib",
            "Left out, being repositories of their own: inner",
        ]
    );
}

#[test]
fn a_late_snapshot_is_rewound_to_its_moment() {
    let repo = Repo::new();
    let earlier = repo.snapshot();
    repo.sh("echo user >> a");
    let edited = fs::metadata(repo.root.join("a")).unwrap();
    let moment = UNIX_EPOCH + Duration::new(edited.ctime() as u64, edited.ctime_nsec() as u32 + 1);
    repo.sh("until [ ../tick -nt a ]; do touch ../tick; done");
    repo.sh("echo agent >> b; git commit -qm x b; rm -r src; echo new > new");
    let late = repo.snapshot();
    let start = repo.shadow().rewind(&late, &earlier, moment).unwrap();
    assert_eq!(files(&repo.since(&start)), ["Modified b +1 -0", "Added new +1 -0", "Deleted src/c +0 -1"]);
}

#[test]
fn a_kept_snapshot_outlives_pruning_and_the_repositorys_gc() {
    let repo = Repo::new();
    repo.sh("echo staged >> a; git add a");
    let save = || {
        let shadow = repo.shadow();
        shadow.save(&shadow.snapshot().unwrap()).unwrap()
    };
    let kept = save();
    let others: Vec<_> =
        (0..22).map(|round| (fs::write(repo.root.join("b"), format!("{round}\n")), save()).1).collect();
    let objects = || repo.sh("find ../store/*/objects -type f").lines().count();
    let before = objects();
    repo.sh("git reset -q --hard; git gc -q --prune=now");
    repo.shadow().prune(std::slice::from_ref(&kept)).unwrap();
    prune_store(&repo.store());
    assert_eq!(objects(), before - 2);
    assert!(repo.shadow().load(&others[0]).is_err() && repo.shadow().load(&SnapshotId("../config".into())).is_err());
    let kept = repo.shadow().load(&kept).unwrap();
    assert_eq!(files(&repo.since(&kept)), ["Modified a +0 -1"]);
    assert_eq!(repo.sh("find ../store -type d -maxdepth 1 ! -perm 700"), "");

    repo.sh("touch -t 202001010000 ../store/*/config");
    prune_store(&repo.store());
    assert_eq!(repo.sh("ls ../store"), "");
}

#[test]
fn a_commit_that_the_repository_has_dropped_is_named() {
    let repo = Repo::new();
    let before = repo.snapshot();
    repo.sh("git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now");
    let after = repo.snapshot();
    let error = repo.shadow().diff(&before, &after).unwrap_err().to_string();
    assert!(error.ends_with("is no longer in the repository"), "{error}");
}

#[test]
fn a_file_that_git_no_longer_looks_at_is_not_shown_as_deleted() {
    let repo = Repo::new();
    repo.sh("mkdir app; echo secret | tee .env ':(odd).env' app/x > gone.env");
    let diff = repo.diff_of("echo '*.env' > .gitignore; echo more >> .env; git init -q app; rm gone.env");
    assert_eq!(files(&diff), ["Added .gitignore +1 -0", "Deleted gone.env +0 -1"]);
}

#[test]
fn a_large_file_that_is_only_committed_has_not_changed() {
    let repo = Repo::new();
    repo.sh("head -c 9000000 /dev/zero > large");
    assert_eq!(files(&repo.diff_of("git add large; git commit -qm large")), [""; 0]);
    repo.sh("echo x >> large");
    assert_eq!(files(&repo.diff_of("echo y >> large; git commit -qam more")), ["Modified large +? -?"]);
}
