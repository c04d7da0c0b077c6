//! The programs that the console hands its terminal to. None goes through a shell.

use std::net::IpAddr;

use super::Message;
use crate::fleet::Topic;
use crate::model::text::printable;
use crate::model::{Fault, Result, Row};
use crate::settings::{AddressChoice, Ssh, UserCommand};

pub enum Program {
    Run(Invocation),
    /// `$EDITOR` on a private temporary file.
    Edit {
        text: String,
        extension: &'static str,
        done: Box<dyn FnOnce(Result<String>) -> Message + Send>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
    /// Its output stays on the screen until a key is pressed, even if it succeeds.
    pub lingers: bool,
}

pub fn ssh(row: &Row, settings: &Ssh) -> Result<Invocation> {
    let is_private = |address: &IpAddr| match address {
        IpAddr::V4(address) => address.is_private() || address.is_loopback(),
        IpAddr::V6(address) => address.is_unique_local() || address.is_loopback(),
    };
    let (fits, sort): (&dyn Fn(&&IpAddr) -> bool, _) = match settings.address {
        AddressChoice::Any => (&|_| true, ""),
        AddressChoice::Public => (&|address| !is_private(address), "public "),
        AddressChoice::Private => (&|address| is_private(address), "private "),
        AddressChoice::Ipv6 => (&|address| address.is_ipv6(), "IPv6 "),
    };
    let address =
        row.addresses.iter().find(fits).ok_or_else(|| Fault::invalid(format!("{} has no {sort}address", row.name)))?;
    let options = [
        ("-l", settings.user.clone()),
        ("-p", settings.port.map(|port| port.to_string())),
        ("-J", settings.jump.clone()),
    ];
    let options = options.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten();
    let words = ["ssh".into()].into_iter().chain(options).chain(["--".into(), address.to_string()]).collect();
    Ok(Invocation { words, variables: Vec::new(), lingers: false })
}

/// `{column}` in an argument, and `FLEETDECK_COLUMN` in the environment, give the row's cells.
pub fn user_command(row: &Row, command: &UserCommand) -> Result<Invocation> {
    let keys = Topic::named(row.origin.kind.name)?.keys();
    let cell = |key: &str| printable(&row.cell(key).to_string()).into_owned();
    let fill = |template: &String| {
        let mut parts = template.split('{');
        let mut word = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').filter(|(key, _)| keys.contains(key)) {
                Some((key, _)) if cell(key).is_empty() => {
                    return Err(Fault::invalid(format!("{} has no {key}", row.name)));
                }
                Some((key, rest)) => word += &(cell(key) + rest),
                None => word += &format!("{{{part}"),
            }
        }
        match word.starts_with('-') && !template.starts_with('-') {
            true => Err(Fault::invalid(format!("{word:?} would be taken for an option, so the command was not run"))),
            false => Ok(word),
        }
    };
    let variable = |key: &&str| (format!("FLEETDECK_{}", key.to_uppercase().replace('-', "_")), cell(key));
    Ok(Invocation {
        words: command.run.iter().map(fill).collect::<Result<_>>()?,
        variables: keys.iter().map(variable).collect(),
        lingers: true,
    })
}
