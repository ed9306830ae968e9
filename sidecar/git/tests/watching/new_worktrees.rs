use zentry_git::Checkout;
use zentry_git::worktree::{NewWorktree, Uncommitted};

use crate::Repo;

fn add(repo: &Repo, branch: &str, changes: Uncommitted) -> NewWorktree {
    NewWorktree::add(repo.root.join("src").to_str().unwrap(), branch, changes).unwrap()
}

#[test]
fn a_fork_gets_every_kind_of_uncommitted_change_and_its_parent_keeps_them() {
    let repo = Repo::new();
    repo.sh("git switch -qc feature; mkdir old; echo x > old/x; echo f > file; git add .; git commit -qm more
             echo staged >> a; git add a; echo unstaged >> a; git mv b moved; chmod +x src/c
             rm -r old file; echo now a file > old; mkdir file; printf '\\0\\1' > file/binary; ln -s /nowhere link
             echo later > intended; git add -N intended; git init -q inner");
    let state = "git status --porcelain -uall | grep -v -e inner -e intended; git diff --cached; cat a old intended
                 cksum file/binary; readlink link";
    let (before, index) = (repo.sh(state), repo.sh("cksum .git/index"));
    let fork = add(&repo, "", Uncommitted::Copy);
    assert_eq!(repo.sh("cksum .git/index"), index);
    assert_eq!([repo.sh(&format!("cd '{}/..'; {state}", fork.cwd)), repo.sh(state)], [before.clone(), before]);
    assert_eq!(fork.notes, ["not copied into the worktree: inner/"]);
    assert_eq!(Checkout::find(&fork.root).unwrap().unwrap().base("fork-1").unwrap().unwrap().name, "feature");

    assert_eq!(repo.sh(&format!("git -C '{}' status -s", add(&repo, "fresh", Uncommitted::Leave).cwd)), "");
    let elsewhere = add(&repo, "trunk", Uncommitted::Copy);
    assert!(elsewhere.notes[0].contains("stayed behind"), "{elsewhere:?}");
    assert_eq!(repo.sh(&format!("git -C '{}' status -s", elsewhere.cwd)), "");
}

#[test]
fn a_new_worktree_gets_the_included_files_and_none_is_written_through_a_link() {
    let repo = Repo::new();
    repo.sh(
        "printf '.env*\\nconfig\\nbuild/\\n' > .gitignore; printf '.env*\\n!.env.old\\nconfig/\\n' > .worktreeinclude
             git add .; git commit -qm ignore
             mkdir ../outside; git switch -qc linked; ln -s ../outside config; git add -f config; git commit -qm link
             git switch -q trunk; mkdir config build; touch .env.old src/.env config/key build/out
             echo secret > .env; chmod 600 .env",
    );
    let root = add(&repo, "one", Uncommitted::Leave).root;
    let listed = repo.sh(&format!("cd '{}'; git ls-files -o; ls -l .env | cut -c1-10", root.display()));
    assert_eq!(listed, ".env\nconfig/key\nsrc/.env\n-rw-------");
    assert_eq!(add(&repo, "linked", Uncommitted::Leave).notes, ["not copied into the worktree: config/key"]);
    assert_eq!(repo.sh("ls ../outside"), "");
}

#[test]
fn the_list_of_included_files_is_read_as_people_save_it_or_gets_a_note() {
    let repo = Repo::new();
    repo.sh("touch .env; printf '\\357\\273\\277# mine\\r.env\\r' > .worktreeinclude");
    assert!(add(&repo, "one", Uncommitted::Leave).root.join(".env").exists());
    repo.sh("printf '.env\\ncaf\\351\\n' > .worktreeinclude");
    let notes = add(&repo, "two", Uncommitted::Leave).notes;
    assert_eq!(notes, [".worktreeinclude:2: this is not UTF-8; save the file as UTF-8"]);
}

#[test]
fn a_branch_that_only_a_remote_has_is_checked_out_and_tracked() {
    let repo = Repo::new();
    repo.sh(
        "git switch -qc fix; echo theirs > a; git commit -qam fix; git branch fork-1; git switch -q trunk
             git clone -q --bare . ../origin; git branch -qD fix fork-1; git remote add origin ../origin; git fetch -q",
    );
    let fix = add(&repo, "fix", Uncommitted::Leave);
    assert_eq!(repo.sh(&format!("cd '{}'; cat a; git status -sb", fix.root.display())), "theirs\n## fix...origin/fix");
    assert_eq!(fix.notes, ["its branch starts at origin/fix, and tracks that"]);
    let from_it = NewWorktree::add(&fix.cwd, "", Uncommitted::Leave).unwrap();
    assert_eq!(from_it.root, repo.root.with_file_name("the: shop-fork-2"));
}

#[test]
fn a_private_folder_stays_private_and_an_edit_that_git_hides_is_named() {
    let repo = Repo::new();
    repo.sh("echo /keys/ | tee .worktreeinclude > .gitignore; mkdir -p keys/old; touch keys/old/a; chmod 700 keys
             git update-index --skip-worktree a; echo mine >> a");
    let fork = add(&repo, "", Uncommitted::Copy);
    assert_eq!(
        repo.sh(&format!("cd '{}'; ls -ld keys | cut -c1-10; ls keys/old", fork.root.display())),
        "drwx------\na"
    );
    assert_eq!(fork.notes, ["not copied into the worktree: a"]);
}
