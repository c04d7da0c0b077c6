use super::{Account, Cloud, Options, Reply, Request, World};

pub struct Vultr;

impl Cloud for Vultr {
    fn new(_: &Options, _: &mut World) -> Self {
        Self
    }

    fn account(&self, world: &World) -> Account {
        Account {
            name: "vultr",
            secret: "x".into(),
            keys: vec![("cloud", "vultr".into()), ("endpoint", world.origin.clone())],
        }
    }

    fn advance(&mut self, _: &mut World) {}

    fn answer(&mut self, _: &Request, _: &mut World) -> Reply {
        Reply::empty(501)
    }
}
