//! The command line's grammar.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use crate::fleet::{Topic, export};
use crate::model::Fault;
use crate::model::text::{parse_span, suggestion};
use crate::settings::Config;

/// A terminal console for machines on Scaleway, UpCloud, Yandex Cloud, OpenStack and Vultr.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
pub struct Arguments {
    /// What the console opens on: a kind, fleet, attention, jobs or a saved view [default: Home]
    pub view: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
}

impl Arguments {
    /// A misspelt command is taken for a VIEW, so that clap would blame the word after it.
    pub fn of_process() -> Result<Self, Fault> {
        let error = match Self::try_parse() {
            Ok(arguments) => return Ok(arguments),
            Err(error) => error,
        };
        let is_a_word = error.get(ContextKind::InvalidArg).is_none_or(|extra| !extra.to_string().starts_with('-'));
        if is_a_word && matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument) {
            let lenient = Self::command().ignore_errors(true).get_matches();
            if let Some(word) = lenient.get_one::<String>("view") {
                Self::check_view(word, &Config::default())?;
            }
        }
        error.exit()
    }

    pub fn check_view(word: &str, config: &Config) -> Result<(), Fault> {
        if config.views.contains_key(word) || Topic::named(word).is_ok() {
            return Ok(());
        }
        let grammar = Self::command();
        let commands = Vec::from_iter(grammar.get_subcommands().map(clap::Command::get_name));
        let views = Topic::all().map(|topic| topic.name()).chain(config.views.keys().map(String::as_str));
        let hint = match suggestion(word, commands.iter().copied().chain(views)) {
            near if near.is_empty() => format!("; the commands are {}", commands.join(", ")),
            near => near,
        };
        Err(Fault::invalid(format!("no command, kind or view is called {word:?}{hint}")))
    }
}

const AFTER_HELP: &str = "Exit status: 0 done, 1 failed, 2 bad usage or Args, 3 a list that lacks an account or zone, \
                          4 outcome not known.\nTry it with no account: fleetdeck --demo";

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Common {
    /// The config file [default: $XDG_CONFIG_HOME/fleetdeck/config.toml]
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "demo")]
    pub config: Option<PathBuf>,
    /// Use only this account
    #[arg(long, global = true, value_name = "NAME")]
    pub account: Option<String>,
    /// Let no write leave the process
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Use five simulated clouds, and no real account or state
    #[arg(long, global = true)]
    pub demo: bool,
    /// How to print
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "table", ignore_case = true)]
    pub output: Output,
    /// Print user data, metadata and console passwords, which are otherwise masked
    #[arg(long, global = true)]
    pub show_secrets: bool,
    /// Append a line for each request to this file
    #[arg(long, global = true, value_name = "FILE")]
    pub log: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Output {
    Table,
    Json,
    Yaml,
    Csv,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Task(Task),
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Serve five simulated clouds on 127.0.0.1, until stopped
    Sim(SimArguments),
}

/// The commands that work on accounts.
#[derive(Subcommand)]
pub enum Task {
    /// List a kind, fleet or attention
    List {
        /// A kind, such as vultr.node-pool; or fleet or attention
        #[arg(value_parser = KindName, hide_possible_values = true)]
        kind: String,
        /// Only the rows that match, such as 'web status=running cost>20'
        #[arg(long, value_name = "QUERY", default_value = "", hide_default_value = true)]
        filter: String,
        /// The column to sort by; with - before it, descending
        #[arg(long, value_name = "COLUMN", allow_hyphen_values = true)]
        sort: Option<String>,
        /// The columns of a table or CSV
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        columns: Vec<String>,
    },
    /// Show one resource: its Args, its outputs and the cloud's JSON
    Get(Target),
    /// Create a resource from Args
    Create {
        /// A kind, such as vultr.node-pool
        #[arg(value_parser = KindName, hide_possible_values = true)]
        kind: String,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        consent: Consent,
    },
    /// Change a resource; a field that is left out stays as it is
    Update {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        consent: Consent,
    },
    /// Delete a resource
    Delete {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        consent: Consent,
    },
    /// Run an action: start, stop, reboot, recycle, repair, ...
    Run {
        /// One of the kind's actions
        action: String,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        consent: Consent,
    },
    /// Wait until a resource has settled
    Wait {
        #[command(flatten)]
        target: Target,
        /// How long, such as 90s or 1h
        #[arg(long, default_value = "10m", value_parser = seconds)]
        timeout: u64,
    },
    /// Print a resource as code
    Export {
        #[command(flatten)]
        target: Target,
        /// What to print it as
        #[arg(long = "as", value_name = "FORMAT", default_value = "args")]
        format: export::Format,
    },
    /// Show where each account came from, whether it works, and if not what to do
    Accounts,
    /// Add an account, with a secret from the terminal or standard input; with --account, name it or replace its secret
    Login {
        /// scaleway, upcloud, yandex, openstack or vultr
        cloud: String,
        /// Set a key of the account: read_only, project, folder, auth_url, username, ...
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
    },
    /// Delete an account's secret from the keyring, and the account from the config
    Logout {
        #[arg(value_name = "ACCOUNT")]
        name: String,
    },
    /// List past and running changes, or show one
    Jobs {
        /// The job to show
        id: Option<String>,
        /// Plan what is left of the job again, from the live state
        #[arg(long, requires = "id", conflicts_with = "undo")]
        resume: bool,
        /// Plan the reverse of an edit
        #[arg(long, requires = "id")]
        undo: bool,
        #[command(flatten)]
        consent: Consent,
    },
}

#[derive(Args)]
pub struct Target {
    /// A kind, such as vultr.node-pool
    #[arg(value_parser = KindName, hide_possible_values = true)]
    pub kind: String,
    /// A name, an id or a Pulumi import id
    pub target: String,
}

#[derive(Args)]
pub struct Input {
    /// YAML or JSON Args, or - for standard input
    #[arg(short, long, value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Set a field by its dotted path; += and -= add to and take from a list, and null clears
    #[arg(long, value_name = "FIELD=VALUE")]
    pub set: Vec<String>,
}

#[derive(Args)]
pub struct Consent {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// With --yes, let an update or a resume restart a machine, or replace, detach or destroy something
    #[arg(long, value_delimiter = ',')]
    pub allow: Vec<Harm>,
    /// Show the plan, and send no write
    #[arg(long)]
    pub dry_run: bool,
    /// Skip the plan's last wait
    #[arg(long)]
    pub no_wait: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Harm {
    Downtime,
    Destroy,
}

#[derive(Args)]
pub struct SimArguments {
    /// Where its config.toml and made-up secrets are written
    #[arg(long)]
    pub dir: PathBuf,
    /// Give Scaleway just N running servers
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=500_000))]
    pub servers: Option<u32>,
    /// Delay each reply
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub latency: u32,
    /// The same seed gives the same ids and names
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Only requests change anything
    #[arg(long)]
    pub still: bool,
    /// Complete changes N times faster
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = speed)]
    pub speed: f64,
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    parse_span(text).map(i64::unsigned_abs).ok_or("expected a time such as 90s, 10m or 2h")
}

/// Any text, since the registry words a better error; but completions offer the kinds.
#[derive(Clone)]
struct KindName;

impl TypedValueParser for KindName {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Topic::all().map(|topic| PossibleValue::new(topic.name()))))
    }
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|speed| (0.001..=1e6).contains(speed)).ok_or("must be from 0.001 to 1000000")
}
