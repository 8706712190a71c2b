//! Which folder, shell and program to use on Windows. Nothing here calls Windows, so the tests run
//! on every system.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io, iter};

const PROGRAM_ENDINGS: [&str; 3] = ["exe", "cmd", "bat"];

/// The file names that a program may have. npm puts a script for bash under the bare name, beside
/// its `.cmd`, and Windows cannot run that one.
pub fn program_names(name: &Path) -> Vec<PathBuf> {
    let ending = name.extension().unwrap_or_default().to_ascii_lowercase();
    if PROGRAM_ENDINGS.iter().any(|known| ending == *known) {
        return vec![name.into()];
    }
    PROGRAM_ENDINGS
        .map(|ending| name.with_added_extension(ending))
        .into()
}

/// The shell that the client gives a script to, and the flags before the script. The order is the
/// client's own: the bash that a variable names, Git's in `program_folders` or on the search path,
/// and else PowerShell.
pub fn shell(
    variable: impl Fn(&str) -> Option<OsString>,
    program_folders: [&Path; 2],
) -> (PathBuf, Vec<&'static str>) {
    let on_path = |name: &str| super::find_in(&variable("PATH")?, &program_names(name.as_ref()));
    let named = variable("CLAUDE_CODE_GIT_BASH_PATH")
        .map(PathBuf::from)
        .filter(|path| {
            let name = path.file_stem().unwrap_or_default().to_ascii_lowercase();
            name == "bash" || name == "sh"
        });
    // By way of git, because the `bash.exe` on the search path may be that of WSL.
    let above_git = on_path("git").and_then(|git| Some(git.parent()?.parent()?.to_owned()));
    let of_git = program_folders
        .into_iter()
        .map(|folder| folder.join("Git"))
        .chain(above_git)
        .map(|folder| folder.join("bin").join("bash.exe"));
    if let Some(bash) = named.into_iter().chain(of_git).find(|bash| bash.is_file()) {
        return (bash, vec!["-c"]);
    }
    let mut flags = vec!["-NoProfile", "-NonInteractive"];
    if variable("CLAUDE_CODE_POWERSHELL_RESPECT_EXECUTION_POLICY").is_none_or(|set| set.is_empty())
    {
        flags.extend(["-ExecutionPolicy", "Bypass"]);
    }
    flags.push("-Command");
    let powershell = on_path("pwsh.exe").unwrap_or_else(|| "powershell.exe".into());
    (powershell, flags)
}

/// The desktop app is a package, so what it and its hooks write to `AppData\Local` or
/// `AppData\Roaming` lands in the folder of that name here.
pub fn redirected(local_app_data: &Path, name: &str) -> Vec<PathBuf> {
    let packages = local_app_data.join("Packages").read_dir();
    let mut folders: Vec<PathBuf> = packages
        .into_iter()
        .flatten()
        .flatten()
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache").join(name))
        .collect();
    folders.sort();
    folders
}

/// The folder that holds ours. It lies outside `AppData`, where the desktop app and a terminal would each get a ledger
/// of their own. One that version 0.2 made there is moved, as soon as no program has a file in it open.
pub fn data_dir(profile: &Path, local_app_data: &Path) -> PathBuf {
    let data = profile.join(".local").join("share");
    if !data.join("xptally").exists()
        && let Some(old) = iter::once(local_app_data.into())
            .chain(redirected(local_app_data, "Local"))
            .find(|folder| folder.join("xptally").is_dir())
        && move_ours(&old, &data).is_err()
    {
        return old;
    }
    data
}

/// The copy of the binary stays, since the client's settings name it until `install` runs again.
fn move_ours(from: &Path, to: &Path) -> io::Result<()> {
    let (old, new) = (from.join("xptally"), to.join("xptally"));
    fs::create_dir_all(to)?;
    fs::rename(&old, &new)?;
    if new.join("bin").exists() {
        let _ = fs::create_dir(&old).and_then(|()| fs::rename(new.join("bin"), old.join("bin")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::env;

    use super::*;

    fn make(path: PathBuf) -> PathBuf {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "").unwrap();
        path
    }

    #[test]
    fn a_program_from_npm_is_found_by_its_cmd() {
        let root = tempfile::tempdir().unwrap();
        let [_, batch, later] = ["npm/claude", "npm/claude.cmd", "later/claude.exe"]
            .map(|name| make(root.path().join(name)));
        let path = env::join_paths(["npm", "later"].map(|name| root.path().join(name))).unwrap();
        let find = |name: &Path| crate::os::find_in(&path, &program_names(name));
        assert_eq!(find("claude".as_ref()), Some(batch.clone()));
        assert_eq!(find("claude.exe".as_ref()), Some(later));
        assert_eq!(find(&root.path().join("npm/claude")), Some(batch));
    }

    #[test]
    fn the_shell_is_found_in_the_clients_order() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let variable = |name: &str| match name {
            "PATH" => Some(at("scoop/cmd").into()),
            "CLAUDE_CODE_GIT_BASH_PATH" => Some(at("named/bash.exe").into()),
            _ => None,
        };
        let found = || shell(variable, [&at("64"), &at("32")]);
        make(at("scoop/cmd/git.exe"));
        make(at("scoop/cmd/bash.exe"));
        assert_eq!(found().0, Path::new("powershell.exe"));
        for better in [
            "scoop/cmd/pwsh.exe",
            "scoop/bin/bash.exe",
            "32/Git/bin/bash.exe",
            "64/Git/bin/bash.exe",
            "named/bash.exe",
        ] {
            assert_eq!(make(at(better)), found().0);
        }
        assert_eq!(found().1, ["-c"]);
    }

    #[test]
    fn powershell_gets_the_clients_execution_policy() {
        let empty = tempfile::tempdir().unwrap();
        let flags = |set: &str| {
            let variable = |name: &str| (name == set).then(|| "1".into());
            shell(variable, [empty.path(); 2]).1.join(" ")
        };
        assert_eq!(
            flags(""),
            "-NoProfile -NonInteractive -ExecutionPolicy Bypass -Command"
        );
        assert_eq!(
            flags("CLAUDE_CODE_POWERSHELL_RESPECT_EXECUTION_POLICY"),
            "-NoProfile -NonInteractive -Command"
        );
    }

    #[test]
    fn a_ledger_in_app_data_is_moved_out_once_and_its_binary_stays() {
        for old in ["Local", "Local/Packages/Claude_1/LocalCache/Local"] {
            let profile = tempfile::tempdir().unwrap();
            let at = |name: &str| profile.path().join(name);
            let found = || data_dir(profile.path(), &at("Local"));
            make(at(
                "Local/Packages/Other_1/LocalCache/Local/xptally/ledger.db",
            ));
            assert_eq!(found(), at(".local/share"));
            assert!(!at(".local").exists());

            let ledger = make(at(old).join("xptally/ledger.db"));
            let binary = make(at(old).join("xptally/bin/xptally.exe"));
            let obstacle = make(at(".local"));
            assert_eq!(found(), at(old));
            fs::remove_file(obstacle).unwrap();
            assert_eq!([found(), found()], [at(".local/share"), at(".local/share")]);
            assert!(at(".local/share/xptally/ledger.db").exists());
            assert!(binary.exists() && !ledger.exists());
        }
    }
}
