use zentry_test_support::sandbox;

#[test]
fn an_error_has_its_status_and_goes_to_stderr_or_as_json_to_stdout() {
    let sandbox = sandbox!();
    sandbox.write("shop/bad.cast", "hello\n");
    sandbox.write("shop/good.cast", "{\"version\":2,\"width\":80,\"height\":24}\n");
    for (line, status, code) in [
        ("dance", 2, "usage"),
        ("status --bogus", 2, "usage"),
        ("explain", 2, "usage"),
        ("-s work status", 2, "usage"),
        ("status %9", 1, "target_not_found"),
        ("explain nope:1", 1, "target_not_found"),
        ("rules record %9 out.cast", 1, "target_not_found"),
        ("focus --next", 1, "nothing_waiting"),
        ("rules replay good.cast --agent nope", 1, "unknown_agent"),
        ("rules replay bad.cast --agent claude", 1, "bad_recording"),
        ("rules replay absent.cast --agent claude", 1, "bad_recording"),
        ("rules replay . --agent claude", 1, "bad_recording"),
    ] {
        let args: Vec<&str> = line.split(' ').collect();
        let plain = sandbox.zentry(&args);
        assert!(plain.stdout.is_empty() && !plain.stderr.is_empty(), "{line}: {plain:?}");
        let json = sandbox.zentry(&[&args[..], &["--json"]].concat());
        assert_eq!([plain.status.code(), json.status.code()], [Some(status); 2], "{line}");
        assert!(json.stderr.is_empty(), "{line}: {json:?}");
        assert_eq!(sandbox.json(&args)["error"]["code"], code, "{line}");
    }
    assert!(!sandbox.path("shop/out.cast").exists());
}

#[test]
fn a_missing_or_old_zellij_gets_the_version_needed_and_how_to_get_it() {
    let sandbox = sandbox!();
    sandbox.script("old", "echo zellij 0.44.3");
    sandbox.script("mute", "exit 1");
    for (program, cause) in [("absent", "cannot run"), ("old", "0.44.3 is too old"), ("mute", "names no version")] {
        for args in [&[][..], &["setup"], &["demo"], &["doctor"]] {
            let zellij = sandbox.path("bin").join(program);
            let output = sandbox.command("zentry").env("ZENTRY_ZELLIJ", zellij).args(args).output().unwrap();
            let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!([cause, "0.45 or later", "cargo install"].iter().all(|part| said.contains(part)), "{said}");
            assert_eq!(output.status.code(), Some(1), "{program} {args:?}");
        }
    }
}

#[test]
fn checking_manifests_fails_on_a_broken_or_absent_one() {
    let sandbox = sandbox!();
    sandbox.write("shop/bad.toml", "agent = 'x'\n[[rule]]\nstate = 'asleep'\n");
    for (file, fault) in [("bad.toml", "bad.toml:3: `asleep`"), ("absent.toml", "absent.toml")] {
        let args = ["rules", "check", file];
        assert_eq!(sandbox.zentry(&args).status.code(), Some(1));
        assert!(sandbox.json(&args)["faults"][0].as_str().unwrap().contains(fault));
    }
}
