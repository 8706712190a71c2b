//! What the client's own files say of skills: which the user wrote, and which are in use without a trace in the logs.

use std::fs;
use std::path::PathBuf;

use foldhash::HashSet;
use ignore::WalkBuilder;
use semver::Version;

/// All that clients up to `BUILT_IN_AS_OF` were seen to list by themselves.
const BUILT_IN: &str = "artifact-capabilities artifact-design artifact-diagramming batch claude-api claude-in-chrome \
    code-review dataviz debug deep-research design fewer-permission-prompts init keybindings-help loop \
    plugin-authoring review run schedule security-review simplify update-config verify workflow-authoring";
const BUILT_IN_AS_OF: Version = Version::new(2, 1, 358);

/// The client's config folder and projects' `.claude` folders.
pub struct SkillFolders(pub Vec<PathBuf>);

impl SkillFolders {
    /// Neither the client's nor a plugin's. A newer client may have more of its own, so then it must have a file.
    pub fn is_the_users(&self, name: &str, listed_by: &Version) -> bool {
        let files = [format!("skills/{name}"), format!("commands/{name}.md")];
        let has_file = |folder: &PathBuf| files.iter().any(|file| folder.join(file).exists());
        !name.contains(':')
            && !BUILT_IN.split(' ').any(|built_in| built_in == name)
            && (*listed_by <= BUILT_IN_AS_OF || self.0.iter().any(has_file))
    }

    /// The words from `skills:` on in each agent's front matter. A few more than the skills do no harm.
    pub fn preloaded(&self) -> HashSet<String> {
        let folders = self.0.iter().map(|folder| folder.join("agents"));
        let walk = |folder| {
            WalkBuilder::new(folder)
                .standard_filters(false)
                .follow_links(true)
                .build()
        };
        let files = folders
            .flat_map(walk)
            .flatten()
            .filter(|entry| entry.path().is_file());
        let mut names = HashSet::default();
        for text in files.filter_map(|entry| fs::read_to_string(entry.path()).ok()) {
            let front_matter = text.split("\n---").next().unwrap_or_default();
            if let Some((_, rest)) = front_matter.split_once("\nskills:") {
                let words =
                    rest.split(|sign: char| sign.is_whitespace() || "[],\"'".contains(sign));
                names.extend(words.map(String::from));
            }
        }
        names
    }
}
