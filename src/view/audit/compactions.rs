//! An audit's compactions, and the names that they dropped.

use super::page::{FEW, Page};
use crate::text::escape;
use crate::view::messages::compaction_effect;
use crate::view::number::{counted, exact};

const NAMES: usize = 40;

impl Page<'_> {
    pub(super) fn compactions(&self) -> String {
        let rows = self.audit.compactions.iter().map(|row| {
            vec![
                self.at(&row.location),
                self.name(&row.compaction.trigger),
                compaction_effect(&row.compaction, self.paint),
            ]
        });
        self.listing(&["at", "trigger", "tokens"], rows, 3, FEW, ".compactions")
    }

    /// Of the latest compactions, whose losses still matter.
    pub(super) fn dropped_names(&self) -> String {
        let losses = self
            .evidence
            .map_or(&[][..], |evidence| &evidence.dropped_names);
        let mut text = String::new();
        for loss in &losses[losses.len().saturating_sub(FEW)..] {
            let time = loss
                .time
                .map_or("at an unknown time".into(), |time| time.to_string());
            let names = counted(loss.names() as i64, "name");
            text += &format!(
                "  {time}: kept {} of {names}\n",
                exact(loss.kept.len() as i64)
            );
            if !loss.dropped.is_empty() {
                let shown = &loss.dropped[..loss.dropped.len().min(NAMES)];
                text += &self.paint.paragraph(4, &escape(&shown.join(", ")));
                text += &self.rest(loss.dropped.len(), NAMES, ".dropped_names");
            }
        }
        text + &self.rest(losses.len(), FEW, ".dropped_names")
    }
}
