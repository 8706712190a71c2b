//! Tests of the real binary. Each runs in a sandbox with a home, a client folder and a ledger of its own.

mod support;

mod audit;
mod badge;
mod brief;
mod compare;
mod conventions;
mod counting;
mod doctor;
mod exchange;
mod faults;
mod files;
mod formats;
mod guard;
mod hooks;
mod install;
mod limits;
mod repair;
#[cfg(unix)]
mod replay;
mod reports;
