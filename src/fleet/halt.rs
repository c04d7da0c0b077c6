//! Asking a batch of jobs to end early.

use std::time::Duration;

use tokio::sync::watch;

/// How long a process that has lost its terminal goes on with the resource in hand.
pub const HANG_UP_GRACE: Duration = Duration::from_secs(20 * 60);

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Halting {
    #[default]
    No,
    /// Finish this resource, and start on no other.
    AfterThis,
    /// The same, but without staying for its last wait.
    AfterWrites,
    /// Stop at the next point where no machine is left off.
    Soon,
}

#[derive(Clone, Default)]
pub struct Halt(watch::Sender<Halting>);

impl Halt {
    pub fn ask(&self, halting: Halting) {
        self.0.send_if_modified(|now| {
            let stronger = halting > *now;
            *now = if stronger { halting } else { *now };
            stronger
        });
    }

    pub(super) fn is(&self, halting: Halting) -> bool {
        *self.0.borrow() >= halting
    }

    pub(super) async fn reaches(&self, halting: Halting) {
        drop(self.0.subscribe().wait_for(|now| *now >= halting).await);
    }
}
