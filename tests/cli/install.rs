//! `xptally install` and `uninstall`, and the plugin's launcher.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::Path;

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

/// The shell that the client would use. On Windows that is PowerShell, which every machine has.
fn shell(sandbox: &Sandbox, script: &Value) -> std::process::Command {
    let (program, flags): (_, &[&str]) = if cfg!(windows) {
        ("powershell.exe", &["-NoProfile", "-Command"])
    } else {
        ("/bin/sh", &["-c"])
    };
    let mut shell = sandbox.program(program);
    shell.args(flags).arg(script.as_str().unwrap());
    shell
}

fn output(sandbox: &Sandbox, command: std::process::Command, payload: &str) -> String {
    let ran = run(command, sandbox.payload(payload, "s1").to_string()).exits(0);
    (ran.stdout + &ran.stderr).replace("\r\n", "\n")
}

fn status_line(sandbox: &Sandbox) -> String {
    let command = shell(sandbox, &settings(sandbox)["statusLine"]["command"]);
    output(sandbox, command, "statusline")
}

/// Runs a plugin's hook as the client does: with `args` directly, and without them by a shell.
fn hook(sandbox: &Sandbox, plugin: &Path, event: &str, payload: &str) -> String {
    let hooks: Value =
        serde_json::from_slice(&fs::read(plugin.join("hooks/hooks.json")).unwrap()).unwrap();
    let hook = &hooks["hooks"][event][0]["hooks"][0];
    let mut command = match hook["args"].as_array() {
        Some(args) => {
            let mut command = sandbox.program(hook["command"].as_str().unwrap());
            command.args(args.iter().map(|word| word.as_str().unwrap()));
            command
        }
        None => shell(sandbox, &hook["command"]),
    };
    command.env("CLAUDE_PLUGIN_ROOT", plugin);
    output(sandbox, command, payload)
}

fn with_status_line(command: &str) -> Sandbox {
    with_settings(json!({"statusLine": {"type": "command", "command": command}}).to_string())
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
        &hook(&sandbox, &plugin, "Stop", "stop"),
        "+115 XP this turn",
    );
    assert_has(&status_line(&sandbox), "session +115");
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
fn a_client_that_drops_a_hooks_arguments_still_gets_a_hook() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    let mut command = sandbox.command(&[]);
    command.env("CLAUDE_PLUGIN_ROOT", sandbox.client("xptally-plugin"));
    assert!(output(&sandbox, command, "stop").starts_with("{\"systemMessage\":"));
}

#[test]
fn with_nothing_to_count_the_doctor_is_content_and_no_history_is_said_to_stay() {
    let sandbox = Sandbox::new();
    assert_lacks(&sandbox.text(&["install"]), "needs action");
    assert_has(&sandbox.text(&["doctor"]), "note  there is no ledger");
    assert_lacks(&sandbox.text(&["uninstall"]), "history");
    sandbox.add("s1", &[reply("a", 5)]);
    assert_eq!(sandbox.finding("integrity")["status"], "action");
}

#[test]
fn install_passes_on_what_the_doctor_would_find() {
    for (settings, fault) in [
        (
            json!({"disableAllHooks": true}),
            "the hooks are switched off by `disableAllHooks`",
        ),
        (
            json!({"extraKnownMarketplaces": {"a": {}}, "additionalMarketplaces": {"b": {}}}),
            "Claude Code ignores `additionalMarketplaces`",
        ),
    ] {
        let sandbox = with_settings(settings.to_string());
        for _first_and_again in 0..2 {
            assert_has(&sandbox.text(&["install"]), &format!("FIX   {fault}"));
        }
    }
}

#[test]
fn a_first_install_counts_the_history() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    assert_has(&sandbox.text(&["install"]), "1 new reply");
    assert_eq!(sandbox.totals()["xp"], 115);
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
            (&json!(0), &json!(30))
        );
        let shown = status_line(&sandbox);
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
    assert_eq!(status_line(&sandbox), "⚔ Lv 1\nmine\n");
    assert_eq!(
        settings(&sandbox)["enabledPlugins"],
        json!({"xptally@elsewhere": true})
    );
}

#[cfg(unix)]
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
        (
            br#"{"statusLine": {"command": "a", "command": "b"}}"#,
            "`statusLine` has `command` twice",
        ),
        (
            br#"{"enabledPlugins": {"xptally@xptally": true, "xptally@xptally": false}}"#,
            "has `xptally@xptally` twice",
        ),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (b"{\n\"a\": \"\xe9\"}", "line 2 is not UTF-8"),
    ] {
        let sandbox = with_settings(bytes);
        let stderr = sandbox.portable(&sandbox.run(&["install"]).exits(1).stderr);
        assert!(
            stderr.contains("client/settings.json") && stderr.contains(cause),
            "{stderr}"
        );
        assert_eq!(fs::read(sandbox.client("settings.json")).unwrap(), bytes);
        assert!(!sandbox.client("xptally-plugin").exists());
    }
}

#[cfg(unix)]
#[test]
fn without_a_binary_the_plugin_speaks_only_at_the_start() {
    let (sandbox, plugin) = (Sandbox::new(), repository(""));
    let said = |event, payload| hook(&sandbox, &plugin, event, payload);
    let greeting: Value = serde_json::from_str(&said("SessionStart", "session-start")).unwrap();
    assert_has(greeting["systemMessage"].as_str().unwrap(), "./install.sh");
    assert_eq!(
        [said("Stop", "stop"), said("SessionEnd", "session-end")],
        ["", ""]
    );
}

#[cfg(unix)]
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

#[test]
fn the_client_runs_a_copy_that_outlasts_the_binary_and_is_upgraded_while_it_runs() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    let name = format!("xptally{}", std::env::consts::EXE_SUFFIX);
    let (copy, plugin) = (
        sandbox.own("bin").join(&name),
        sandbox.client("xptally-plugin"),
    );
    assert_has(
        &sandbox.text(&["install"]),
        "runs a copy of this binary, ~/tally/bin/xptally",
    );
    assert_eq!(fs::read(&copy).unwrap(), fs::read(BINARY).unwrap());

    // Bytes at its end make it another version that still runs.
    let other = sandbox.path("cache").join(&name);
    copy_program(Path::new(BINARY), &other, b"another version");
    let install_other = || {
        let mut command = sandbox.program(&other);
        command.arg("install");
        run(command, "").exits(0).stdout
    };
    let mut waiting = sandbox.program(&copy);
    waiting
        .args(["import", "-"])
        .stdin(std::process::Stdio::piped());
    let mut waiting = waiting.spawn().unwrap();
    assert_has(&install_other(), "runs a copy of this binary");
    assert!(waiting.try_wait().unwrap().is_none());
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    assert_has(&install_other(), "nothing changed");
    assert!(fs::read(&copy).unwrap().ends_with(b"another version"));
    assert_has(
        sandbox.finding("binary")["message"].as_str().unwrap(),
        "not this binary",
    );

    fs::remove_dir_all(sandbox.path("cache")).unwrap();
    assert_has(&hook(&sandbox, &plugin, "Stop", "stop"), "session 115");
}

#[cfg(unix)]
#[test]
fn a_call_of_ours_with_variables_before_it_is_not_wrapped() {
    for (script, kept) in [
        ("NO_COLOR=1 xptally statusline", "NO_COLOR=1 '/"),
        (
            "env A=\"$HOME b\"  B= xptally statusline",
            "env A=\"$HOME b\"  B= '/",
        ),
    ] {
        let sandbox = with_status_line(script);
        sandbox.text(&["install"]);
        let command = settings(&sandbox)["statusLine"]["command"].take();
        let command = command.as_str().unwrap();
        assert!(
            command.starts_with(kept) && command.ends_with("/xptally' statusline"),
            "{command}"
        );
        assert_eq!(status_line(&sandbox).matches("Lv 1").count(), 1);
    }
}

#[test]
fn a_line_that_has_the_badge_as_a_part_is_left_alone() {
    let script = "echo \"$(xptally statusline --segments level) on $(git branch --show-current)\"";
    let sandbox = with_status_line(script);
    let original = read(&sandbox);
    assert_has(&sandbox.text(&["install"]), "has the badge already");
    assert_eq!(settings(&sandbox)["statusLine"]["command"], script);
    assert_has(&sandbox.text(&["uninstall"]), "still calls xptally");
    assert_eq!(read(&sandbox), original);

    let sandbox = with_status_line("~/src/xptally/statusline.sh");
    assert_has(&sandbox.text(&["install"]), "stays, under the badge");
}

#[test]
fn a_read_only_file_is_named_and_nothing_is_written() {
    let sandbox = with_settings("{}");
    let path = sandbox.client("settings.json");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_has(
        &sandbox.run(&["install"]).exits(1).stderr,
        "settings.json: it is read-only",
    );
    assert_eq!(read(&sandbox), "{}");
    assert!(!sandbox.client("xptally-plugin").exists() && !sandbox.own("").exists());
}

#[test]
fn uninstall_leaves_a_status_line_that_had_no_command() {
    for theirs in [
        json!({"padding": 2}),
        json!({"type": "static", "command": "", "refreshInterval": 9}),
    ] {
        let sandbox = with_settings(json!({"statusLine": theirs, "theme": "dark"}).to_string());
        sandbox.text(&["install"]);
        fs::write(
            sandbox.client("settings.json"),
            read(&sandbox).replace("dark", "light"),
        )
        .unwrap();
        sandbox.text(&["uninstall"]);
        assert_eq!(
            settings(&sandbox),
            json!({"statusLine": theirs, "theme": "light"})
        );
    }
}

#[test]
fn uninstall_takes_us_out_of_the_clients_own_lists() {
    let sandbox = with_settings("{}");
    sandbox.text(&["install"]);
    let [marketplaces, plugins] = ["known_marketplaces", "installed_plugins"]
        .map(|name| sandbox.client(&format!("plugins/{name}.json")));
    append(&marketplaces, r#"{"other": {}, "xptally": {}}"#);
    append(
        &plugins,
        r#"{"version": 2, "plugins": {"xptally@xptally": [], "a@other": []}}"#,
    );
    append(
        &sandbox.client("plugins/cache/xptally/xptally/0.2.0/README.md"),
        "",
    );
    append(&sandbox.client("plugins/cache/other/a/1.0.0/README.md"), "");
    sandbox.text(&["uninstall"]);
    let list = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    assert_eq!(list(marketplaces), json!({"other": {}}));
    assert_eq!(
        list(plugins),
        json!({"version": 2, "plugins": {"a@other": []}})
    );
    assert_eq!(
        ["xptally", "other"].map(|name| sandbox.client("plugins/cache").join(name).exists()),
        [false, true]
    );
}

/// Anyone but root owns what they make, so only a run as root puts this to the test.
#[cfg(unix)]
#[test]
fn all_that_install_writes_belongs_to_the_homes_owner() {
    use std::os::unix::fs::{MetadataExt, lchown};

    let sandbox = with_settings("{}");
    let paths = || walkdir::WalkDir::new(&sandbox.home).into_iter().flatten();
    if rustix::process::geteuid().is_root() {
        paths().for_each(|entry| lchown(entry.path(), Some(NOBODY), Some(NOBODY)).unwrap());
    }
    let owner = fs::metadata(&sandbox.home).unwrap().uid();
    for verb in ["install", "uninstall"] {
        sandbox.text(&[verb]);
        for entry in paths() {
            assert_eq!(
                entry.metadata().unwrap().uid(),
                owner,
                "{entry:?} after {verb}"
            );
        }
    }
}

#[test]
fn the_marketplace_goes_under_the_name_that_the_settings_use() {
    let theirs = json!({"team": {"source": {"source": "github", "repo": "a/b"}}});
    let alone = json!({"additionalMarketplaces": theirs});
    let both = json!({"additionalMarketplaces": theirs, "extraKnownMarketplaces": {"xptally": {}}});
    assert_eq!(
        with_settings(both.to_string()).finding("settings")["status"],
        "action"
    );
    let sandbox = with_settings(alone.to_string());
    assert_eq!(sandbox.finding("settings")["status"], Value::Null);
    sandbox.text(&["install"]);
    let installed = settings(&sandbox);
    assert_eq!(installed.get("extraKnownMarketplaces"), None);
    let names = installed["additionalMarketplaces"].as_object().unwrap();
    assert_eq!(names.keys().collect::<Vec<_>>(), ["team", "xptally"]);
    assert_eq!(sandbox.json(&["doctor"])["ok"], true);
    assert_has(&sandbox.text(&["install"]), "nothing changed");

    // A later change keeps the copy of the earlier settings from being put back.
    append(&sandbox.client("settings.json"), "\n");
    sandbox.text(&["uninstall"]);
    assert_eq!(settings(&sandbox), alone);
}

#[test]
fn uninstall_finds_the_clients_lists_where_its_variable_puts_them() {
    let variable = "CLAUDE_CODE_PLUGIN_CACHE_DIR";
    let sandbox = with_settings(json!({"env": {variable: "~/by settings"}}).to_string());
    let folders = ["by settings", "by variable"].map(|name| sandbox.path(name));
    for folder in &folders {
        append(
            &folder.join("known_marketplaces.json"),
            r#"{"xptally": {}}"#,
        );
        append(&folder.join("cache/xptally/xptally/0.2.0/README.md"), "");
    }
    let mut uninstall = sandbox.command(&["uninstall"]);
    uninstall.env(variable, &folders[1]);
    assert_has(&run(uninstall, "").exits(0).stdout, "Claude Code's lists");
    for folder in folders {
        let list = fs::read_to_string(folder.join("known_marketplaces.json")).unwrap();
        assert_eq!(list, "{}");
        assert!(!folder.join("cache/xptally").exists());
    }
}

#[cfg(unix)]
#[test]
fn install_sh_says_how_to_release_a_quarantined_download() {
    let sandbox = Sandbox::new();
    append(&sandbox.path("archive/xptally"), b"\xcf\xfa\xed\xfe\0");
    let script = sandbox.path("archive/install.sh");
    fs::copy(repository("install.sh"), &script).unwrap();
    let with_xattr = |body: &str| {
        let mut shell = sandbox.program("/bin/sh");
        let source = format!("xattr() {{ {body}; }}; . \"$0\"");
        shell.args(["-c", &source]).arg(&script);
        sandbox.portable(&run(shell, "").exits(1).stderr)
    };
    let said = with_xattr("[ \"$1 $2\" = '-p com.apple.quarantine' ]");
    assert_has(&said, "xattr -d com.apple.quarantine \"~/archive/xptally\"");
    assert_lacks(&said, "Get the archive");
    assert_has(&with_xattr("false"), "Get the archive");
}

#[cfg(unix)]
#[test]
fn the_hook_command_of_version_0_2_still_finds_the_binary() {
    let sandbox = Sandbox::with(&[reply("a", 5)]);
    fs::create_dir_all(sandbox.path(".local/bin")).unwrap();
    symlink(BINARY, sandbox.path(".local/bin/xptally")).unwrap();
    let mut command = shell(
        &sandbox,
        &json!(". \"${CLAUDE_PLUGIN_ROOT}/plugin/launch\""),
    );
    command.env("CLAUDE_PLUGIN_ROOT", repository(""));
    assert_has(&output(&sandbox, command, "stop"), "session 115");
}

#[test]
fn install_gives_the_last_30_days_cost_and_points_to_advice() {
    let dollar = |id: &str, days: i64| reply(id, 40_000).ago(days * 86_400);
    let sandbox = Sandbox::with(&[dollar("old", 40), dollar("a", 2), dollar("b", 1)]);
    assert_has(
        &sandbox.text(&["install"]),
        "Your last 30 days come to $2.00 at list prices. `xptally advise`",
    );
}
