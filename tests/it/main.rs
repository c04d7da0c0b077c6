//! The real binary against the simulator, on loopback and with an empty home.

mod support;

mod accounts;
mod command_line;
mod console;

mod generated;
mod layers;

mod scaleway;

mod upcloud;
mod upcloud_storage;

mod yandex;

mod openstack;

mod vultr;

mod faults;
mod properties;
#[cfg(unix)]
mod safety;
