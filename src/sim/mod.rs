//! Five simulated clouds behind real HTTP on 127.0.0.1.
//!
//! Nothing here imports from `clouds`: were the two to share wire types, a wrong field name would pass every test.

mod agenda;
mod control;
mod exchange;
mod json;
mod openstack;
mod scaleway;
mod server;
mod upcloud;
mod vultr;
mod world;
mod yandex;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use agenda::Agenda;
pub use control::Switch;
use exchange::{Answer, Reply, Request};
use server::Served;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use toml_edit::{DocumentMut, InlineTable, Item, Table, value};
use world::World;

#[derive(Clone, Debug)]
pub struct Options {
    /// Gives Scaleway just this many running servers in place of the demo's.
    pub servers: Option<usize>,
    pub latency: Duration,
    pub seed: u64,
    /// Only requests change anything.
    pub still: bool,
    /// How many times faster than the demo's pace a change completes.
    pub speed: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self { servers: None, latency: Duration::ZERO, seed: 1, still: false, speed: 1.0 }
    }
}

/// One simulated cloud. Time passes lazily, so an idle simulator costs nothing.
trait Cloud: Send + 'static {
    fn new(options: &Options, world: &mut World) -> Self
    where
        Self: Sized;

    /// The account that works against this cloud.
    fn account(&self, world: &World) -> Account;

    /// Completes what is due by `world.now()`. Runs before every request.
    fn advance(&mut self, world: &mut World);

    fn answer(&mut self, request: &Request, world: &mut World) -> Answer;
}

struct Account {
    name: &'static str,
    secret: String,
    /// Keys of `[accounts.NAME]` besides `secret`.
    keys: Vec<(&'static str, String)>,
}

/// Serves the clouds on the current runtime, and returns the path of a config that reaches them.
pub async fn start(dir: &Path, options: &Options) -> io::Result<PathBuf> {
    let mut accounts = Vec::new();
    for cloud in ["scaleway", "upcloud", "yandex", "openstack", "vultr"] {
        accounts.push(launch_named(cloud, options, Switch::default()).await?);
    }
    write_config(dir, accounts)
}

/// Like [`start`], for one cloud, whose faults `switch` holds.
pub async fn start_one(dir: &Path, options: &Options, cloud: &str, switch: Switch) -> io::Result<PathBuf> {
    write_config(dir, vec![launch_named(cloud, options, switch).await?])
}

fn write_config(dir: &Path, accounts: Vec<Account>) -> io::Result<PathBuf> {
    std::fs::create_dir_all(dir)?;
    let dir = dir.canonicalize()?;
    let mut tables = Table::new();
    tables.set_implicit(true);
    for Account { name, secret, keys } in accounts {
        let secret_file = dir.join(format!("{name}.secret"));
        write_whole(&secret_file, &secret)?;
        let mut account = Table::from_iter(keys);
        account["secret"] = value(InlineTable::from_iter([("file", &*secret_file.to_string_lossy())]));
        tables[name] = Item::Table(account);
    }
    let mut config = DocumentMut::new();
    config["discover"] = value(false);
    config["accounts"] = Item::Table(tables);
    let config_file = dir.join("config.toml");
    write_whole(&config_file, &config.to_string())?;
    Ok(config_file)
}

async fn launch_named(cloud: &str, options: &Options, switch: Switch) -> io::Result<Account> {
    match cloud {
        "scaleway" => launch::<scaleway::Scaleway>(options, 1, switch).await,
        "upcloud" => launch::<upcloud::UpCloud>(options, 2, switch).await,
        "yandex" => launch::<yandex::Yandex>(options, 3, switch).await,
        "openstack" => launch::<openstack::OpenStack>(options, 4, switch).await,
        "vultr" => launch::<vultr::Vultr>(options, 5, switch).await,
        other => Err(io::Error::other(format!("no simulated cloud is called {other:?}"))),
    }
}

async fn launch<C: Cloud>(options: &Options, number: u64, switch: Switch) -> io::Result<Account> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let mut world = World::new(options, number, format!("http://{}", listener.local_addr()?));
    let cloud = C::new(options, &mut world);
    let account = cloud.account(&world);
    tokio::spawn(server::serve(listener, Served { cloud: Box::new(cloud), world, switch, latency: options.latency }));
    Ok(account)
}

/// So that whoever waits for the file never reads half of it.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
