use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use zentry_test_support::{Sandbox, sandbox};

const CONFIG: &str = ".config/zellij/config.kdl";
const LAYOUT: &str = ".config/zellij/layouts/zentry.kdl";
const COMMENTED: &str =
    "// mine\n/* default_layout \"strider\" */\n\tdefault_layout \"compact\"  // café\n\n// no newline";

#[track_caller]
fn round_trip(sandbox: &Sandbox) {
    let before = fs::read(sandbox.path(CONFIG)).ok();
    assert_eq!(sandbox.json(&["setup", "--dry-run"])["changes"].as_array().map(Vec::len), Some(2));
    assert!(fs::read(sandbox.path(CONFIG)).ok() == before && !sandbox.path(LAYOUT).exists());

    let backup = sandbox.json(&["setup"])["backup"].as_str().map(|path| fs::read(path).unwrap());
    assert_eq!(backup, before);
    assert!(sandbox.read(CONFIG).contains("default_layout \"zentry\"") && sandbox.read(LAYOUT).contains("zentry.wasm"));
    let check = sandbox.command("zellij").args(["setup", "--check"]).output().unwrap();
    assert!(check.status.success(), "{check:?}");
    assert_eq!(sandbox.json(&["setup"])["changes"], serde_json::json!([]));

    assert!(sandbox.zentry(&["setup", "--undo"]).status.success());
    assert_eq!(fs::read(sandbox.path(CONFIG)).ok(), before);
    assert!(!sandbox.path(LAYOUT).exists());
}

/// Returns what it said.
#[track_caller]
fn refused(sandbox: &Sandbox) -> String {
    let before = sandbox.read(CONFIG);
    let output = sandbox.zentry(&["setup"]);
    assert!(output.status.code() == Some(1) && sandbox.read(CONFIG) == before, "{:?}", output.status);
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_commented_symlinked_config_comes_back_byte_for_byte() {
    let sandbox = sandbox!();
    let target = sandbox.path("dotfiles/zellij.kdl");
    sandbox.write("dotfiles/zellij.kdl", COMMENTED);
    fs::set_permissions(&target, PermissionsExt::from_mode(0o600)).unwrap();
    fs::remove_file(sandbox.path(CONFIG)).unwrap();
    symlink("../../dotfiles/zellij.kdl", sandbox.path(CONFIG)).unwrap();
    round_trip(&sandbox);
    assert!(sandbox.path(CONFIG).is_symlink());
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn so_does_one_with_windows_line_ends_or_with_nothing_in_it() {
    for config in [COMMENTED.replace('\n', "\r\n"), String::new()] {
        let sandbox = sandbox!();
        sandbox.write(CONFIG, config);
        round_trip(&sandbox);
    }
}

#[test]
fn an_absent_config_is_absent_again() {
    let sandbox = sandbox!();
    fs::remove_dir_all(sandbox.path(".config/zellij")).unwrap();
    round_trip(&sandbox);
}

#[test]
fn a_read_only_config_is_left_alone_and_the_line_to_add_is_given() {
    let sandbox = sandbox!();
    fs::set_permissions(sandbox.path(CONFIG), PermissionsExt::from_mode(0o444)).unwrap();
    assert!(refused(&sandbox).contains("default_layout \"zentry\""));
    assert_eq!(sandbox.json(&["setup", "--undo"])["changes"], serde_json::json!([]));
}

#[test]
fn a_config_too_large_to_read_whole_is_not_cut_short() {
    let sandbox = sandbox!();
    sandbox.write(CONFIG, format!("// {}\nmouse_mode false\n", "x".repeat(1 << 20)));
    assert!(refused(&sandbox).contains("1 MiB"));
}

#[test]
fn the_users_own_layout_of_the_same_name_survives_setup_and_undo() {
    let sandbox = sandbox!();
    sandbox.write(CONFIG, "default_layout \"zentry\"\n");
    sandbox.write(LAYOUT, "layout {\n pane\n}\n");
    assert!(refused(&sandbox).contains("your own layout"));
    assert_eq!(sandbox.json(&["setup", "--undo"])["changes"], serde_json::json!([]));
}
