//! What a file is: its hash, lines and record kinds. These describe the whole file, whatever the window.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::model::gap::{Gap, GapKind};
use crate::model::key::hex;
use crate::os;
use crate::transcript::carry::Carry;
use crate::transcript::extract::{Extractor, Found, Seen};
use crate::transcript::files;
use crate::transcript::lines::{Budget, Fingerprint, Lines, Position};
use crate::transcript::record::NO_KIND;

const GAPS_LISTED: usize = 10_000;

#[derive(Debug, Default, Serialize)]
pub struct AuditedFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub sha256: String,
    pub bytes: u64,
    pub grew_meanwhile: bool,
    pub lines: i64,
    pub parsed_records: i64,
    pub bad_lines: i64,
    pub long_lines: i64,
    /// The first bad lines, and other lines that could not be counted in full.
    pub gaps: Vec<Gap>,
    /// What is wrong with a last line that has no newline yet.
    pub unfinished_last_line: Option<&'static str>,
    pub record_kinds: BTreeMap<String, i64>,
    pub client_versions: BTreeMap<String, i64>,
}

impl Fingerprint for Sha256 {
    fn see(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }
}

impl AuditedFile {
    pub(super) fn read(path: &Path, mut observe: impl FnMut(&Seen, &mut Found)) -> Result<Self> {
        let (file, meta) = os::open_regular(path)?;
        let mut lines = Lines::new(file, meta.len(), Position::default(), Sha256::new());
        let mut extractor = Extractor::new(path, files::modified(&meta), Carry::default());
        let mut source = Self {
            path: Some(path.to_string_lossy().into_owned()),
            ..Self::default()
        };
        while let Some(line) = lines.next(&Budget::default())? {
            let finished = line.finished;
            let fault = extractor.line(line, |seen, found| {
                source.count(seen);
                observe(seen, found);
            });
            source.lines += 1;
            source.unfinished_last_line = fault.filter(|_| !finished);
            for gap in extractor.found.gaps.drain(..).filter(|gap| {
                gap.kind.loses_data()
                    || matches!(gap.kind, GapKind::ZeroUsage | GapKind::TooManyNames)
            }) {
                source.bad_lines += i64::from(gap.kind == GapKind::BadLine);
                source.long_lines += i64::from(gap.kind == GapKind::LongLine);
                if source.gaps.len() < GAPS_LISTED {
                    source.gaps.push(gap);
                }
            }
        }
        source.bytes = lines.position.frontier;
        source.sha256 = hex(&lines.fingerprint.finalize());
        source.grew_meanwhile = path.metadata().is_ok_and(|now| now.len() > source.bytes);
        Ok(source)
    }

    fn count(&mut self, seen: &Seen) {
        self.parsed_records += 1;
        *self
            .record_kinds
            .entry(seen.record.kind_name().into_owned())
            .or_default() += 1;
        if let Some(version) = seen.record.facts.version.text() {
            *self
                .client_versions
                .entry(version.into_owned())
                .or_default() += 1;
        }
    }

    /// Fails if the file has faults and not one record that a transcript would hold.
    pub(super) fn check_format(&self) -> Result<()> {
        let first_fault = self.gaps.first().map(|gap| (gap.line, &*gap.detail));
        match first_fault.or(self.unfinished_last_line.map(|cause| (self.lines, cause))) {
            Some((line, cause)) if self.record_kinds.keys().all(|kind| kind == NO_KIND) => {
                bail!("it is not JSON Lines (line {line}: {cause})")
            }
            _ => Ok(()),
        }
    }
}
