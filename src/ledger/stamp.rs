//! Tells whether the ledger has changed, without opening it.
