//! Tests of the real binary. Each runs in a sandbox with a home, a client folder and a ledger of its own.

mod support;

mod advise;
mod audit;
mod badge;
mod brief;
mod compare;
mod config;
mod conventions;
mod counting;
mod damage;
mod demo;
mod doctor;
mod exchange;
mod facts;
mod faults;
mod files;
mod first_count;
mod forecast;
mod forget;
mod formats;
mod game;
mod guard;
mod hooks;
mod install;
mod layers;
mod limits;
mod manual;
mod migration;
mod odd_clients;
mod page;
mod pane;
mod purge;
mod repair;
#[cfg(unix)]
mod replay;
mod reports;
mod session;
mod slash;
mod sync;
mod where_it_went;
mod whose;
