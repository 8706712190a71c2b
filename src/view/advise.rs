//! What `xptally advise` shows.
