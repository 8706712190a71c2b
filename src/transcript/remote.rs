//! A repository's remote, in a form that all its clones share and that holds no credentials.

use crate::model::key::{LONGEST_NAME, cut};
use crate::model::totals::Name;

const TOP_FOLDERS: [&str; 12] = [
    "~", "home", "Users", "Volumes", "root", "srv", "var", "mnt", "media", "opt", "usr", "tmp",
];

/// The `origin` in the text of a git config, as `host/owner/name`. One that is a path is none.
pub fn origin_in(config: &str) -> Option<Name> {
    let is_origin = |line: &&str| {
        line.split_whitespace()
            .collect::<String>()
            .starts_with("[remote\"origin\"]")
    };
    let lines = config
        .lines()
        .map(str::trim)
        .skip_while(|line| !is_origin(line));
    let section = lines.skip(1).take_while(|line| !line.starts_with('['));
    let mut settings = section.filter_map(|line| line.split_once('='));
    let (_, url) = settings.find(|(key, _)| key.trim().eq_ignore_ascii_case("url"))?;
    let url = url.split_whitespace().next()?.trim_matches('"');
    of_url(url).filter(|_| !is_folder_over_ssh(url))
}

/// SSH also reaches a plain folder on any machine, such as `me@nas:/home/me/diary.git`. That is a path like a local one,
/// and no name to pass on. A hosting service has one login for all, and names that do not begin like a file system's.
fn is_folder_over_ssh(url: &str) -> bool {
    let is_scp_form = !url.contains("://");
    let Some((_, path)) = host_and_path(url).filter(|_| is_scp_form || url.contains("ssh://"))
    else {
        return false;
    };
    let is_own_login = !url.starts_with("git@") && !url.contains("://git@");
    let first = path.split('/').next().unwrap_or_default();
    TOP_FOLDERS.contains(&first)
        || (is_own_login && (first.starts_with('~') || (is_scp_form && url.contains(":/"))))
}

pub fn of_url(url: &str) -> Option<Name> {
    let (host, path) = host_and_path(url)?;
    let remote = format!("{host}/{path}").to_lowercase();
    Some(cut(remote.strip_suffix(".git").unwrap_or(&remote), LONGEST_NAME).into())
}

/// Of `scheme://user@host:port/path`, or of `user@host:path` as `scp` writes it.
pub fn host_and_path(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':')?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    // One letter is a drive, and an `@` in the path means that credentials held a slash.
    let is_remote =
        host.len() > 1 && !host.contains(['/', '\\']) && !path.is_empty() && !path.contains('@');
    is_remote.then_some((host, path))
}

#[cfg(test)]
mod tests {
    use super::origin_in;

    #[test]
    fn every_spelling_gives_one_remote_and_a_local_path_none() {
        let origin = |url: &str| {
            origin_in(&format!(
                "[remote \"fork\"]\nurl = a.example:x/y\n[remote \"origin\"]\r\n\turl = {url}\r\n"
            ))
        };
        for url in [
            "git@Git.example:Acme/Shop.git",
            "https://me:secret@git.example:8443/acme/shop.git/",
            "ssh://git@git.example:22/acme/shop",
            "ssh://me@git.example:29418/acme/shop",
            "git@git.example:/acme/shop",
            "git.example:acme/shop",
            "\"https://git.example/acme/shop?token=secret\" # ours",
        ] {
            assert_eq!(
                origin(url).as_deref(),
                Some("git.example/acme/shop"),
                "{url}"
            );
        }
        for url in [
            "/srv/shop.git",
            "../a:b",
            "me@nas:/volume1/clients/acme.git",
            "nas:~/work/acme",
            "git@nas:/srv/git/acme.git",
            "ssh://me@nas:2222/home/me/acme",
            "ssh://me@nas/~me/acme",
            "file:///srv/shop",
            "C:\\srv\\shop",
            "https://me:se/cret@git.example/a",
        ] {
            assert_eq!(origin(url), None, "{url}");
        }
    }
}
