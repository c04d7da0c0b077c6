//! Whether an account works, and if not, what to do.

use crate::clouds::Connection;
use crate::model::{Cause, Fault};
use crate::settings::Account;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Diagnosis {
    pub works: bool,
    /// A word or two: `works`, `wrong secret`, `DNS`.
    pub state: String,
    /// What happened, and what to do. Empty if it works.
    pub advice: String,
}

/// One cheap call. A password that was refused is not sent again, unless `retry_sign_in` came first.
pub async fn diagnose(on: &Connection) -> Diagnosis {
    match async { on.api()?.ping().await }.await {
        Ok(()) => Diagnosis { works: true, state: "works".into(), advice: String::new() },
        Err(fault) => Diagnosis::of(&on.account, &fault),
    }
}

impl Diagnosis {
    pub fn of(account: &Account, fault: &Fault) -> Self {
        let login = format!("Run `fleetdeck login {} --account {}`", account.cloud, account.name);
        let renew = match &account.secret {
            Some(source) => format!("Put a valid secret in {source}"),
            None => login,
        };
        let renew_or_rename = format!("{renew}, or check the names that it signs in with");
        let (state, remedy) = match fault.cause {
            Cause::Secret if account.secret.is_some() => ("no secret", ""),
            Cause::Secret => ("no secret", renew.as_str()),
            Cause::Unauthorized if account.username.is_some() => ("wrong secret", renew_or_rename.as_str()),
            Cause::Unauthorized => ("wrong secret", renew.as_str()),
            Cause::Address => ("address not allowed", "Add this machine's address to the key's access list"),
            Cause::Forbidden => ("missing rights", "The secret is valid; grant it the right to read this"),
            Cause::Dns => ("DNS", "Check the host's name, the resolver, and any VPN that the cloud is behind"),
            Cause::Tls => ("TLS", "If the cloud or a proxy has a private CA, name its certificate in `cacert`"),
            Cause::Proxy => ("proxy", "Check HTTPS_PROXY, ALL_PROXY and NO_PROXY"),
            Cause::Connect | Cause::Lost | Cause::TimedOut => ("unreachable", "Check the address and any firewall"),
            Cause::Throttled | Cause::Server => ("cloud fault", "Try again later"),
            Cause::Invalid => ("bad settings", ""),
            Cause::Garbled | Cause::Gone | Cause::Refused | Cause::Conflict | Cause::ReadOnly => {
                ("refused", "Check the account's address, and its project or folder")
            }
        };
        let advice = match remedy {
            "" => fault.message.clone(),
            remedy => format!("{}. {remedy}.", fault.message.trim_end_matches('.')),
        };
        Self { works: false, state: state.into(), advice }
    }
}
