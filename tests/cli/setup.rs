use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use zentry_test_support::{Sandbox, sandbox};

const CONFIG: &str = ".config/zellij/config.kdl";
const LAYOUT: &str = ".config/zellij/layouts/zentry.kdl";
const COMMENTED: &str =
    "// mine\n/* default_layout \"strider\" */\n\tdefault_layout \"compact\"  // café\n\n// no newline";

fn zellij_starts(sandbox: &Sandbox) -> bool {
    sandbox.command("zellij").args(["setup", "--check"]).output().unwrap().status.success()
}

fn layout_check(sandbox: &Sandbox) -> serde_json::Value {
    let report = sandbox.json(&["doctor"]);
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "layout").unwrap().clone()
}

fn set_mode(sandbox: &Sandbox, path: &str, mode: u32) {
    fs::set_permissions(sandbox.path(path), PermissionsExt::from_mode(mode)).unwrap();
}

#[track_caller]
fn round_trip(sandbox: &Sandbox) {
    let before = fs::read(sandbox.path(CONFIG)).ok();
    assert_eq!(sandbox.json(&["setup", "--dry-run"])["changes"].as_array().map(Vec::len), Some(2));
    assert!(fs::read(sandbox.path(CONFIG)).ok() == before && !sandbox.path(LAYOUT).exists());

    let backup = sandbox.json(&["setup"])["backup"].as_str().map(|path| fs::read(path).unwrap());
    assert_eq!(backup, before);
    assert!(sandbox.read(CONFIG).contains("default_layout \"zentry\"") && sandbox.read(LAYOUT).contains("zentry.wasm"));
    assert!(zellij_starts(sandbox));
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
fn the_line_to_add_to_a_read_only_config_works() {
    for read_only in [&[CONFIG][..], &[CONFIG, ".config/zellij/layouts", ".config/zellij"]] {
        let sandbox = sandbox!();
        sandbox.write(CONFIG, "pane_frames false\n");
        fs::create_dir_all(sandbox.path(".config/zellij/layouts")).unwrap();
        read_only.iter().for_each(|path| set_mode(&sandbox, path, 0o555));
        let dry_run = String::from_utf8(sandbox.zentry(&["setup", "--dry-run"]).stderr).unwrap();
        assert!(dry_run.contains("read-only") && !dry_run.contains("default_layout \""), "{dry_run}");
        let advice = refused(&sandbox);
        let line = &advice[advice.find("default_layout \"").expect(&advice)..];

        set_mode(&sandbox, CONFIG, 0o644);
        sandbox.write(CONFIG, format!("{line}pane_frames false\n"));
        set_mode(&sandbox, CONFIG, 0o444);
        assert!(zellij_starts(&sandbox), "{line}");
        assert_eq!(sandbox.json(&["setup"])["changes"], serde_json::json!([]));
        assert_eq!(layout_check(&sandbox)["finding"], "plain `zellij` has the sidebar");

        let undo = String::from_utf8(sandbox.zentry(&["setup", "--undo"]).stderr).unwrap();
        assert!(undo.contains("line yourself") && zellij_starts(&sandbox), "{undo}");
        read_only.iter().for_each(|path| set_mode(&sandbox, path, 0o755));
    }
}

#[test]
fn a_folder_of_layouts_that_zellij_cannot_find_is_not_used() {
    let sandbox = sandbox!();
    let config = "layout_dir \"~/.config/zellij/layouts\"\n";
    sandbox.write(CONFIG, config);
    assert!(sandbox.zentry(&["setup"]).status.success() && zellij_starts(&sandbox));
    assert!(sandbox.read(".local/share/zentry/zentry.kdl").contains("zentry.wasm"));
    assert!(sandbox.zentry(&["setup", "--undo"]).status.success());
    assert_eq!(sandbox.read(CONFIG), config);
}

#[test]
fn a_layout_that_zellij_rejects_is_not_installed() {
    let sandbox = sandbox!();
    sandbox.write(".config/zellij/layouts/default.kdl", "layout {\n pane\n pane sise=3\n}\n");
    let said = refused(&sandbox);
    assert!(said.contains("~/.config/zellij/layouts/default.kdl:3: Unknown pane property: sise"), "{said}");
    assert!(!sandbox.path(LAYOUT).exists());
    assert_eq!(layout_check(&sandbox)["level"], "problem");
}

#[test]
fn doctor_notices_an_installed_layout_that_stops_zellij_and_its_remedy_works() {
    let sandbox = sandbox!();
    assert!(sandbox.zentry(&["setup"]).status.success());
    let damaged = sandbox.read(LAYOUT).replace("size=28", "size=0");
    for damage in
        [&|| sandbox.write(LAYOUT, &damaged), &|| fs::remove_file(sandbox.path(LAYOUT)).unwrap()] as [&dyn Fn(); 2]
    {
        damage();
        assert!(!zellij_starts(&sandbox));
        let check = layout_check(&sandbox);
        assert!(check["level"] == "problem" && check["remedy"] == "Run `zentry setup` again.", "{check}");
        assert!(sandbox.zentry(&["setup"]).status.success() && zellij_starts(&sandbox));
    }
}

#[test]
fn the_welcome_screen_stays_and_gains_a_layout_to_choose() {
    let sandbox = sandbox!();
    sandbox.write(CONFIG, "default_layout \"welcome\"\n");
    assert!(String::from_utf8(sandbox.zentry(&["setup"]).stdout).unwrap().contains("Choose the layout `zentry`"));
    assert_eq!(sandbox.read(CONFIG), "default_layout \"welcome\"\n");
    assert!(sandbox.read(LAYOUT).contains("tab-bar") && sandbox.read(LAYOUT).contains("zentry.wasm"));
}

#[test]
fn the_first_run_names_every_permission_that_it_grants() {
    let sandbox = sandbox!();
    let notice = String::from_utf8(sandbox.zentry(&["setup"]).stderr).unwrap();
    let cache =
        if cfg!(target_os = "macos") { "Library/Caches/org.Zellij-Contributors.Zellij" } else { ".cache/zellij" };
    let grants: kdl::KdlDocument = sandbox.read(&format!("{cache}/permissions.kdl")).parse().unwrap();
    let granted: Vec<&str> =
        grants.nodes()[0].children().unwrap().nodes().iter().map(|node| node.name().value()).collect();
    assert!(granted.len() > 5 && granted.iter().all(|name| notice.contains(name)), "{granted:?} {notice}");
    assert!(notice.contains("type into any pane") && notice.contains("intercept every key"), "{notice}");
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
