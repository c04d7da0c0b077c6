//! The real binary against the simulator, on loopback and with an empty home.

mod support;

mod accounts;
mod command_line;
mod console;
mod faults;
mod generated;
mod layers;
mod properties;
#[cfg(unix)]
mod safety;

mod openstack;
mod scaleway;
mod upcloud;
mod upcloud_storage;
mod vultr;
mod yandex;
