//! What every simulated cloud draws on: a clock, seeded randomness, ids and addresses.

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use super::Options;

pub struct World {
    /// This cloud's own `http://127.0.0.1:PORT`.
    pub origin: String,
    /// Nothing may change unless a request asked for it.
    pub still: bool,
    pub random: fastrand::Rng,
    speed: f64,
    /// Tokio's clock measures the time since, so that a test can pause it.
    started: Instant,
    started_at: Timestamp,
    next_ipv4: u32,
    next_ipv6: u32,
}

impl World {
    /// `number` is the cloud's own, from 1. It keeps its ids and addresses apart from the others'.
    pub fn new(options: &Options, number: u64, origin: String) -> Self {
        Self {
            origin,
            still: options.still,
            random: fastrand::Rng::with_seed(options.seed.wrapping_mul(31).wrapping_add(number)),
            speed: options.speed,
            started: Instant::now(),
            started_at: Timestamp::now(),
            next_ipv4: (number as u32 - 1) * 150,
            next_ipv6: (number as u32) << 24,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.started_at + self.started.elapsed()
    }

    /// When something that starts now and takes `seconds` is done.
    pub fn after(&self, seconds: f64) -> Timestamp {
        self.now() + self.duration(seconds)
    }

    /// `seconds` of simulated work, on the wall clock.
    pub fn duration(&self, seconds: f64) -> SignedDuration {
        SignedDuration::from_secs_f64(seconds / self.speed)
    }

    pub fn days_ago(&self, days: i64) -> Timestamp {
        self.started_at - SignedDuration::from_hours(24 * days)
    }

    pub fn uuid(&mut self) -> String {
        let hex = self.hex(30);
        format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..])
    }

    pub fn hex(&mut self, digits: usize) -> String {
        (0..digits).map(|_| self.random.digit(16)).collect()
    }

    /// `prefix` is its first three bytes.
    pub fn mac_address(&mut self, prefix: &str) -> String {
        format!("{prefix}:{}:{}:{}", self.hex(2), self.hex(2), self.hex(2))
    }

    /// The next address of the three documentation ranges, which repeat after 762.
    pub fn ipv4(&mut self) -> String {
        let index = self.next_ipv4 % 762;
        self.next_ipv4 += 1;
        let network = ["192.0.2", "198.51.100", "203.0.113"][index as usize / 254];
        format!("{network}.{}", index % 254 + 1)
    }

    /// The next /64 of the documentation range, as `2001:db8:a:b::`.
    pub fn ipv6_network(&mut self) -> String {
        self.next_ipv6 += 1;
        format!("2001:db8:{:x}:{:x}::", self.next_ipv6 >> 16, self.next_ipv6 & 0xffff)
    }
}
