//! A terminal console for machines on five clouds. Each module imports only from those above it.

pub mod model;

pub mod settings;

pub mod http;

pub mod clouds;

pub mod fleet;

pub mod ui;

pub mod cli;

pub mod sim;
