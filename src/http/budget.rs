//! Keeps an account within its cloud's rate, and within what `Retry-After` asks.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use crate::model::text::span;
use crate::model::{Cause, Fault, Purpose, Result};

/// A request waits this long for a pause to end, and fails at once if it would take longer.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(3_600);

/// For reads. Writes are few, and go past them.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub at_once: usize,
    /// Where the cloud states a rate. Half as many again may go in one burst.
    pub per_second: Option<u32>,
}

pub struct Meter {
    per_second: Option<u32>,
    slots: Semaphore,
    times: Mutex<Times>,
}

struct Times {
    paused_until: Instant,
    /// When the reads admitted so far would all have left, at the steady rate.
    drained: Instant,
}

impl Meter {
    pub fn new(Budget { at_once, per_second }: Budget) -> Self {
        let now = Instant::now();
        Self {
            per_second,
            slots: Semaphore::new(at_once),
            times: Mutex::new(Times { paused_until: now, drained: now }),
        }
    }

    pub async fn admit(&self, purpose: Purpose) -> Result<Option<SemaphorePermit<'_>>> {
        let slot = if purpose == Purpose::Read { self.slots.acquire().await.ok() } else { None };
        loop {
            match self.pause_left() {
                Duration::ZERO => break,
                left if left <= LONGEST_WAIT => tokio::time::sleep(left).await,
                left => {
                    let message = format!("the cloud asks for a pause of {}", span(left.as_secs() as i64));
                    return Err(Fault::new(Cause::Throttled, message));
                }
            }
        }
        if let (Some(rate), Purpose::Read) = (self.per_second, purpose) {
            let wait = {
                let (mut times, now) = (self.times(), Instant::now());
                times.drained = times.drained.max(now) + Duration::from_secs(1) / rate;
                (times.drained - now).saturating_sub(Duration::from_millis(500))
            };
            if !wait.is_zero() {
                tokio::time::sleep(wait).await;
            }
        }
        Ok(slot)
    }

    pub fn pause(&self, length: Duration) {
        let mut times = self.times();
        times.paused_until = times.paused_until.max(Instant::now() + length.min(LONGEST_PAUSE));
    }

    pub fn is_closed(&self) -> bool {
        self.pause_left() > LONGEST_WAIT
    }

    fn pause_left(&self) -> Duration {
        self.times().paused_until.saturating_duration_since(Instant::now())
    }

    fn times(&self) -> MutexGuard<'_, Times> {
        self.times.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn reads_keep_to_the_rate_and_a_write_goes_past_them() {
        let meter = Meter::new(Budget { at_once: 1, per_second: Some(10) });
        let start = Instant::now();
        for _ in 0..24 {
            meter.admit(Purpose::Read).await.unwrap();
        }
        let _taken = meter.admit(Purpose::Read).await.unwrap();
        meter.admit(Purpose::Write).await.unwrap();
        assert_eq!(start.elapsed(), Duration::from_secs(2));
    }

    #[tokio::test(start_paused = true)]
    async fn a_short_pause_is_waited_out_and_a_long_one_refuses() {
        let meter = Meter::new(Budget { at_once: 1, per_second: None });
        let start = Instant::now();
        meter.pause(Duration::from_secs(7));
        meter.admit(Purpose::Write).await.unwrap();
        assert_eq!(start.elapsed(), Duration::from_secs(7));
        meter.pause(Duration::from_secs(600));
        assert_eq!(meter.admit(Purpose::Read).await.unwrap_err().cause, Cause::Throttled);
    }
}
