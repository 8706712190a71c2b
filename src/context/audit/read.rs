//! Reads the files of an audit, and assembles it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::location::{Location, MAIN};
use super::search::Search;
use super::source::AuditedFile;
use super::tools::Tools;
use super::usage::UsageCollector;
use super::{Audit, AuditRequest, Evidence, RULES, spread};
use crate::context::guard;
use crate::model::calendar::{self, Window, timestamp};
use crate::model::totals::Name;
use crate::transcript::extract::{Found, Seen};
use crate::transcript::files;

const SIDECHAIN: &str = "sidechain";

struct Collectors {
    window: Window,
    search: Search,
    usage: UsageCollector,
    tools: Tools,
    times: Option<(i64, i64)>,
}

impl Collectors {
    fn read(&mut self, path: &Path) -> Result<AuditedFile> {
        let own: Name = if files::is_agent_file(path) {
            stem(path).into()
        } else {
            MAIN.into()
        };
        let sidechain: Name = if &*own == MAIN {
            SIDECHAIN.into()
        } else {
            own.clone()
        };
        self.tools.meet(&own);
        let source = AuditedFile::read(path, |seen: &Seen, found: &mut Found| {
            let (at, agent) = (seen.time.at, if seen.subagent { &sidechain } else { &own });
            let location = Location {
                agent: agent.clone(),
                line: seen.line,
                time: timestamp(at),
            };
            let events = std::mem::take(&mut found.events);
            self.usage.see(seen, &location, &events);
            self.tools.see(seen, &location, &events.tool_calls);
            if self.window.contains(at) {
                self.search.see(seen, &location);
                if seen.record.time().is_some() {
                    self.times = Some(
                        self.times
                            .map_or((at, at), |(first, last)| (first.min(at), last.max(at))),
                    );
                }
            }
        });
        source.with_context(|| format!("cannot audit {}", path.display()))
    }
}

fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The files of a session's subagents, in either layout.
fn agent_files(main: &Path) -> Vec<PathBuf> {
    let session = files::session_of(main);
    let beside = files::agent_files_beside(main).filter(|(path, _)| {
        path.file_name() != main.file_name() && files::begins_with_session(path, &session)
    });
    let mut paths: Vec<PathBuf> = files::transcripts(&files::subagent_folder(main))
        .chain(beside)
        .map(|(path, _)| path)
        .collect();
    paths.retain(|path| !files::holds_side_calls(path));
    paths.sort();
    paths
}

impl Audit {
    pub fn new(request: &AuditRequest) -> Result<Self> {
        let window = request.window;
        let mut all = Collectors {
            window,
            search: Search::new(&request.texts),
            usage: UsageCollector::default(),
            tools: Tools::default(),
            times: None,
        };
        let source = all.read(&request.path)?;
        source
            .check_format()
            .with_context(|| format!("cannot audit {}", request.path.display()))?;
        let agent_files = agent_files(&std::path::absolute(&request.path)?);
        let subagent_sources = agent_files
            .iter()
            .filter(|_| request.subagents)
            .map(|path| all.read(path))
            .collect::<Result<_>>()?;
        let agents_on_disk: BTreeSet<String> = agent_files.iter().map(|path| stem(path)).collect();
        let mut usage = all.usage.finish(window, &all.tools.asked_types());
        let tools = all.tools.finish(window, &agents_on_disk);
        usage.evidence.objects_elsewhere = all.search.usage_elsewhere.values().sum();
        let mut dropped_names = Vec::new();
        if !usage.compactions.is_empty() {
            dropped_names = guard::losses_within(&request.path, window)
                .with_context(|| format!("cannot audit {}", request.path.display()))?;
        }
        Ok(Self {
            generated_at: timestamp(calendar::now() / 1000 * 1000),
            redacted: false,
            from: window.from.map(timestamp),
            to: window.to.map(timestamp),
            source,
            subagent_sources,
            duration_seconds: all
                .times
                .map_or(0.0, |(first, last)| (last - first) as f64 / 1000.0),
            totals: usage.totals,
            tags: all.search.tags,
            texts: all
                .search
                .texts
                .into_iter()
                .map(|(text, _, hits)| (text, hits))
                .collect(),
            usage: usage.evidence,
            after_reminders: spread::of(&usage.replies),
            completeness: tools.completeness,
            compactions: usage.compactions,
            tools: tools.by_class,
            other_tools: tools.others,
            rules: RULES,
            evidence: Some(Evidence {
                largest_replies: super::usage::largest(&usage.replies),
                replies: usage.replies,
                reminders: usage.reminders,
                occurrences: all.search.occurrences,
                occurrences_not_listed: all.search.not_listed,
                usage_elsewhere: all.search.usage_elsewhere,
                loose_ends: tools.loose_ends,
                dropped_names,
            }),
        })
    }
}
