use super::{Account, Cloud, Options, Reply, Request, World};

pub struct Yandex;

impl Cloud for Yandex {
    fn new(_: &Options, _: &mut World) -> Self {
        Self
    }

    fn account(&self, world: &World) -> Account {
        Account {
            name: "yandex",
            secret: "x".into(),
            keys: vec![("cloud", "yandex".into()), ("endpoint", world.origin.clone())],
        }
    }

    fn advance(&mut self, _: &mut World) {}

    fn answer(&mut self, _: &Request, _: &mut World) -> Reply {
        Reply::empty(501)
    }
}
