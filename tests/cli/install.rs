//! `xptally install` and `uninstall`, and the plugin's launcher.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

const SETTINGS: &str = "{\n\t\"zebra\": 1.50,\n\t\"statusLine\": {\"type\": \"command\", \"command\": \"echo \\\"it's $((1+1))\\\"\", \"padding\": 0},\n\t\"enabledPlugins\": {},\n\t\"apple\": \"\\u00e9\"\n}";

fn with_settings(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    append(&sandbox.client("settings.json"), text);
    sandbox
}

fn read(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.client("settings.json")).unwrap()
}

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(read(sandbox).trim_start_matches('\u{feff}')).unwrap()
}

fn through_shell(
    sandbox: &Sandbox,
    script: &Value,
    plugin: &std::path::Path,
    payload: &str,
) -> String {
    let mut shell = sandbox.program("/bin/sh");
    shell
        .args(["-c", script.as_str().unwrap()])
        .env("CLAUDE_PLUGIN_ROOT", plugin);
    let ran = run(shell, sandbox.payload(payload, "s1").to_string()).exits(0);
    ran.stdout + &ran.stderr
}

fn hook_script(plugin: &std::path::Path, event: &str) -> Value {
    let hooks: Value =
        serde_json::from_slice(&fs::read(plugin.join("hooks/hooks.json")).unwrap()).unwrap();
    hooks["hooks"][event][0]["hooks"][0]["command"].clone()
}

#[test]
fn on_a_bare_machine_it_wires_up_a_badge_and_hooks_that_run() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.text(&["install"]),
        "install Claude Code if you have not",
    );
    assert_has(
        &sandbox.text(&["backfill"]),
        "No transcripts in ~/client/projects yet",
    );
    let (settings, plugin) = (settings(&sandbox), sandbox.client("xptally-plugin"));
    assert_eq!(
        settings["extraKnownMarketplaces"]["xptally"]["source"],
        json!({"source": "directory", "path": plugin})
    );
    assert_eq!(
        (
            &settings["enabledPlugins"],
            &settings["statusLine"]["refreshInterval"]
        ),
        (&json!({"xptally@xptally": true}), &json!(2))
    );
    sandbox.add("s1", &[reply("a", 5)]);
    assert_has(
        &through_shell(&sandbox, &hook_script(&plugin, "Stop"), &plugin, "stop"),
        "+115 XP this turn",
    );
    assert_has(
        &through_shell(
            &sandbox,
            &settings["statusLine"]["command"],
            &plugin,
            "statusline",
        ),
        "session +115",
    );
    assert_has(
        &sandbox.text(&["uninstall"]),
        "Your history stays in ~/tally/ledger.db",
    );
    assert_eq!(
        (
            self::settings(&sandbox),
            plugin.exists(),
            &sandbox.totals()["xp"]
        ),
        (json!({}), false, &json!(115))
    );
}

#[test]
fn an_existing_status_line_is_kept_and_put_back_byte_for_byte() {
    for original in [
        SETTINGS.to_owned(),
        format!("\u{feff}{}\r\n", SETTINGS.replace('\n', "\r\n")),
    ] {
        let sandbox = with_settings(&original);
        sandbox.text(&["install"]);
        let (installed, status) = (read(&sandbox), settings(&sandbox)["statusLine"].take());
        assert!(
            installed.contains("\t\"zebra\": 1.50,")
                && installed.contains("\"apple\": \"\\u00e9\""),
            "{installed}"
        );
        assert_eq!(
            (&status["padding"], &status["refreshInterval"]),
            (&json!(0), &Value::Null)
        );
        let shown = through_shell(&sandbox, &status["command"], &sandbox.home, "statusline");
        assert!(
            shown.starts_with("⚔ Lv 1") && shown.ends_with("\nit's 2\n"),
            "{shown}"
        );

        assert_has(&sandbox.text(&["install"]), "nothing changed");
        assert_eq!(read(&sandbox), installed);
        assert_eq!(
            fs::read_to_string(sandbox.client("settings.json.before-xptally")).unwrap(),
            original
        );
        sandbox.text(&["uninstall"]);
        assert_eq!(read(&sandbox), original);
    }
}

#[test]
fn uninstall_keeps_what_changed_since() {
    let sandbox = with_settings(SETTINGS);
    sandbox.text(&["install"]);
    fs::write(
        sandbox.client("settings.json"),
        read(&sandbox).replace("1.50", "2"),
    )
    .unwrap();
    sandbox.text(&["uninstall"]);
    let status = json!({"type": "command", "command": "echo \"it's $((1+1))\"", "padding": 0});
    assert_eq!(
        settings(&sandbox),
        json!({"zebra": 2, "statusLine": status, "apple": "é"})
    );
}

#[test]
fn installing_over_an_older_binary_keeps_what_it_wrapped() {
    let status = json!({"type": "command", "command": "'/old place/xptally' statusline --segments level --wrap 'echo mine'"});
    let sandbox = with_settings(
        json!({"statusLine": status, "enabledPlugins": {"xptally@elsewhere": true}}).to_string(),
    );
    assert_eq!(sandbox.finding("binary")["status"], "action");
    sandbox.text(&["install"]);
    assert_eq!(
        through_shell(
            &sandbox,
            &settings(&sandbox)["statusLine"]["command"],
            &sandbox.home,
            "statusline"
        ),
        "⚔ Lv 1\nmine\n"
    );
    assert_eq!(
        settings(&sandbox)["enabledPlugins"],
        json!({"xptally@elsewhere": true})
    );
}

#[test]
fn a_link_to_dotfiles_and_its_mode_survive() {
    let sandbox = Sandbox::with(&[]);
    let real = sandbox.home.join("dotfiles/claude.json");
    append(&real, "{}");
    chmod(&real, 0o640);
    symlink("../dotfiles/claude.json", sandbox.client("settings.json")).unwrap();
    sandbox.text(&["install"]);
    assert!(sandbox.client("settings.json").is_symlink());
    assert_has(&fs::read_to_string(&real).unwrap(), "statusline");
    assert_eq!(
        (
            mode(&real),
            fs::read_dir(real.parent().unwrap()).unwrap().count()
        ),
        (0o640, 1)
    );
}

#[test]
fn settings_that_cannot_be_used_are_refused_untouched() {
    for (bytes, cause) in [
        (&b"{\n\"a\": 1,\n}"[..], "line 3"),
        (b"[]", "not a JSON object"),
        (
            b"{\n\"enabledPlugins\": []}",
            "line 2: `enabledPlugins` is not an object",
        ),
        (b"{\"statusLine\": {}, \"statusLine\": {}}", "twice"),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (b"{\n\"a\": \"\xe9\"}", "line 2 is not UTF-8"),
    ] {
        let sandbox = with_settings(bytes);
        let stderr = sandbox.run(&["install"]).exits(1).stderr;
        assert!(
            stderr.contains("client/settings.json") && stderr.contains(cause),
            "{stderr}"
        );
        assert_eq!(fs::read(sandbox.client("settings.json")).unwrap(), bytes);
        assert!(!sandbox.client("xptally-plugin").exists());
    }
}

#[test]
fn without_a_binary_the_plugin_speaks_only_at_the_start() {
    let (sandbox, plugin) = (Sandbox::new(), repository(""));
    let said =
        |event, payload| through_shell(&sandbox, &hook_script(&plugin, event), &plugin, payload);
    let greeting: Value = serde_json::from_str(&said("SessionStart", "session-start")).unwrap();
    assert_has(greeting["systemMessage"].as_str().unwrap(), "./install.sh");
    assert_eq!(
        [said("Stop", "stop"), said("SessionEnd", "session-end")],
        ["", ""]
    );
}

#[test]
fn install_sh_names_the_tool_that_is_missing() {
    let sandbox = Sandbox::new();
    let fails_with = || {
        let mut script = sandbox.program(repository("install.sh"));
        script.env("PATH", &sandbox.home);
        run(script, "").exits(1).stderr
    };
    assert_has(&fails_with(), "https://rustup.rs");
    symlink(BINARY, sandbox.home.join("cargo")).unwrap();
    assert_has(&fails_with(), "a C compiler is missing");
}

#[test]
fn the_plugin_has_the_crates_version() {
    let manifest: Value =
        serde_json::from_slice(&fs::read(repository(".claude-plugin/plugin.json")).unwrap())
            .unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
