//! Which record gives a session its title.

use super::{Extractor, Seen};
use crate::model::session::{Session, Title, TitleKind};
use crate::transcript::json::Json;
use crate::transcript::title;

const MOST_WAITING: usize = 8;

impl Extractor {
    pub(super) fn title(&mut self, seen: &Seen) {
        if seen.subagent {
            return;
        }
        let Some((kind, text)) = title::in_record(seen.record, seen.kind) else {
            return;
        };
        // Older clients wrote one session's summary into the next one's file. Its leaf is a record of its true session.
        if kind == TitleKind::Summary
            && let Some(leaf) = hash(seen.record.whole.field("leafUuid"))
            && self.carry.last_record != Some(leaf)
        {
            self.carry.summaries.insert(0, (leaf, seen.offset));
            return self.carry.summaries.truncate(MOST_WAITING);
        }
        self.carry.has_prompt |= kind == TitleKind::FirstPrompt;
        let text = self.keep_titles.keeps(kind).then(|| text.into());
        let title = Title {
            text,
            ..self.title_at(seen, kind, seen.offset)
        };
        self.offer_title(seen, title);
    }

    /// Gives the session the summary that waits for this record, if one does.
    pub(super) fn meet_leaf(&mut self, seen: &Seen) {
        let Some(record) = hash(seen.record.uuid) else {
            return;
        };
        self.carry.last_record = Some(record);
        if let Some(&(_, offset)) = self
            .carry
            .summaries
            .iter()
            .find(|(leaf, _)| *leaf == record)
        {
            let mut title = self.title_at(seen, TitleKind::Summary, offset);
            if self.keep_titles.keeps(TitleKind::Summary) {
                title.text = title::read(&self.path, &title).map(Into::into);
            }
            self.offer_title(seen, title);
        }
    }

    fn title_at(&self, seen: &Seen, kind: TitleKind, offset: u64) -> Title {
        Title {
            kind,
            file: Some(title::file_hash(&self.path)),
            in_own_file: seen.session == self.file_session,
            offset: offset as i64,
            text: None,
        }
    }

    fn offer_title(&mut self, seen: &Seen, title: Title) {
        let session = Session {
            title: Some(title),
            ..Session::default()
        };
        self.found.events.add_session(&seen.session, session);
    }
}

fn hash(uuid: Json) -> Option<u32> {
    uuid.is_string().then(|| crc32fast::hash(uuid.raw()))
}
