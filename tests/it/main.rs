//! The real binary against the simulator, on loopback and with an empty home.

mod support;

mod accounts;
mod command_line;
mod console;

mod scaleway;

mod upcloud;

mod yandex;

mod openstack;

mod vultr;
