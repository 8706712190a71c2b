//! Adds a file of what is new to the shared folder, and deletes the files that it replaces.

use std::io::BufWriter;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::SpooledTempFile;

use super::{Run, folder};
use crate::ledger::{FileState, Reader, SyncFile};
use crate::model::events::Item;
use crate::sync::exchange;

impl Run<'_> {
    pub(super) fn send(&mut self) -> Result<()> {
        let (end, is_everything, news) = self.open()?.read(|reader| {
            // A ledger that has been built anew meanwhile has no link and no outbox. The next run starts afresh.
            let everything = reader.link()?.is_some_and(|link| link.send_all);
            let end = reader.outbox_end()?;
            let news = (everything || end.is_some()).then(|| self.pack(reader, everything));
            Ok((end, everything, news.transpose()?))
        })?;
        if let Some((content, replies)) = news {
            let published = self.folder.publish(&self.machine, content);
            let (name, facts) = published.with_context(|| self.cannot("write in"))?;
            let file = SyncFile {
                name: name.clone(),
                state: FileState::Sent,
                at: facts.modified,
                size: facts.size,
                problem: None,
            };
            let mut files = vec![file];
            if is_everything {
                files.extend(self.superseded());
            }
            self.note(files, |writer| {
                end.map_or(Ok(()), |end| writer.empty_outbox(end))?;
                writer.change_link(|link| {
                    if is_everything {
                        (link.send_all, link.latest_full_file) = (false, Some(name));
                    }
                })
            })?;
            self.outcome.sent_replies = replies;
        }
        self.delete_replaced()
    }

    /// The files that a file of everything makes needless: those that this ledger sent, since it still has all of that.
    fn superseded(&self) -> impl Iterator<Item = SyncFile> {
        let is_ours = |file: &&SyncFile| file.state == FileState::Sent && file.problem.is_none();
        self.files.values().filter(is_ours).map(|file| SyncFile {
            state: FileState::Replaced,
            ..file.clone()
        })
    }

    /// Returns the compressed file and the number of replies in it.
    fn pack(&self, reader: &Reader, everything: bool) -> Result<(SpooledTempFile, i64)> {
        let packer = GzEncoder::new(folder::local_file(self.home), Compression::default());
        let (mut out, mut replies) = (BufWriter::new(packer), 0);
        exchange::write(&mut out, |sink| {
            reader.dump_to_send(everything, &mut |item| {
                replies += i64::from(matches!(&item, Item::Reply(reply) if !reply.body.dropped));
                sink(item)
            })
        })?;
        let packer = out.into_inner().map_err(|error| error.into_error())?;
        Ok((packer.finish()?, replies))
    }

    fn delete_replaced(&mut self) -> Result<()> {
        let replaced = self
            .files
            .extract_if(.., |_, file| file.state == FileState::Replaced);
        let names: Vec<String> = replaced.map(|(name, _)| name).collect();
        if names.is_empty() {
            return Ok(());
        }
        for name in &names {
            self.folder
                .delete(name)
                .with_context(|| self.cannot("write in"))?;
        }
        self.note(Vec::new(), |writer| {
            names
                .iter()
                .try_for_each(|name| writer.drop_sync_file(name))
        })
    }
}
