//! The system's keyring, and where there is none the kernel's key store.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use keyring_core::{Entry, Error};

use super::Secret;
use super::secret::missing;
use crate::model::Result;

/// A locked store waits for a dialog, which over SSH nobody sees.
const PATIENCE: Duration = Duration::from_secs(10);

/// An entry's name.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub service: &'static str,
    pub user: String,
}

/// Where a secret went.
pub enum Kept {
    System,
    /// Until a reboot. `instead` says why the system's store did not take it.
    Kernel {
        instead: String,
    },
}

impl Slot {
    /// The kernel's store has an entry only if the last write went there, so it is asked first.
    pub async fn read(&self) -> Result<Option<Secret>> {
        let stored = match self.in_kernel(Entry::get_password) {
            Ok(secret) => Some(secret),
            Err(_) => self.in_system(Entry::get_password).await?,
        };
        Ok(stored.as_deref().map(Into::into))
    }

    pub async fn write(&self, secret: &Secret) -> Result<Kept> {
        let copy = secret.clone();
        let instead = match self.in_system(move |entry| entry.set_password(copy.expose())).await {
            Ok(Some(())) => {
                let _ = self.in_kernel(Entry::delete_credential);
                return Ok(Kept::System);
            }
            Ok(None) => "there is no system keyring".into(),
            Err(fault) => fault.message,
        };
        match self.in_kernel(|entry| entry.set_password(secret.expose())) {
            Ok(()) => Ok(Kept::Kernel { instead }),
            Err(error) => Err(missing(format!(
                "the secret cannot be stored: {instead}, and the kernel's key store refuses ({error}). \
                 Give the account a `secret` from a command, a variable or a file in the config"
            ))),
        }
    }

    /// Whether there was anything to delete.
    pub async fn delete(&self) -> Result<bool> {
        let in_kernel = self.in_kernel(Entry::delete_credential).is_ok();
        match self.in_system(Entry::delete_credential).await {
            // It went to the kernel because this store is out of reach.
            Err(_) if in_kernel => Ok(true),
            in_system => Ok(in_system?.is_some() || in_kernel),
        }
    }

    /// `None` if there is no such store or entry. The call blocks, so it gets a thread that nothing waits for.
    async fn in_system<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Entry) -> keyring_core::Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        static ONE_DIALOG_AT_A_TIME: Mutex<()> = Mutex::new(());
        let (Self { service, user }, (answer, answered)) = (self.clone(), tokio::sync::oneshot::channel());
        std::thread::spawn(move || {
            let _turn = ONE_DIALOG_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
            if !answer.is_closed() {
                let _ = answer.send(keyring::Entry::new(service, &user).and_then(|entry| call(&entry.inner)));
            }
        });
        match tokio::time::timeout(PATIENCE, answered).await {
            Ok(Ok(Ok(value))) => Ok(Some(value)),
            Ok(Ok(Err(Error::NoEntry | Error::NoDefaultStore))) => Ok(None),
            Ok(Ok(Err(error))) => Err(missing(format!("the system keyring is locked or out of order ({error})"))),
            _ => Err(missing(format!("the system keyring gave no answer in {} s; is it locked?", PATIENCE.as_secs()))),
        }
    }

    #[cfg(target_os = "linux")]
    fn in_kernel<T>(&self, call: impl FnOnce(&Entry) -> keyring_core::Result<T>) -> keyring_core::Result<T> {
        use keyring_core::api::CredentialStoreApi;
        let open = || linux_keyutils_keyring_store::Store::new()?.build(self.service, &self.user, None);
        // A thread with no session keyring, as under cron, gets one from the first opening, which itself fails to use it.
        open()?;
        call(&open()?)
    }

    #[cfg(not(target_os = "linux"))]
    fn in_kernel<T>(&self, _: impl FnOnce(&Entry) -> keyring_core::Result<T>) -> keyring_core::Result<T> {
        Err(Error::NotSupportedByStore("only Linux has one".into()))
    }
}
