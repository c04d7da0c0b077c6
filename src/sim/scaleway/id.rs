//! A UUID kept as a number, so that a large fleet is cheap to hold and to search.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::fmt::Hyphenated;

use crate::sim::World;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(u128);

impl Id {
    pub fn new(world: &mut World) -> Self {
        Self(uuid::Builder::from_random_bytes(world.random.u128(..).to_be_bytes()).into_uuid().as_u128())
    }

    /// The id of the `n`th part (from 1) that lives and dies with this resource.
    pub fn part(self, n: u8) -> Self {
        Self(self.0 ^ (u128::from(n) * 0x9e37_79b9) << 88)
    }

    /// A number below `limit` that stays the same for this resource.
    pub fn pick(self, limit: u32) -> u32 {
        self.0 as u32 % limit
    }

    pub fn mac_address(self, prefix: &str) -> String {
        let [a, b, c, ..] = self.0.to_le_bytes();
        format!("{prefix}:{a:02x}:{b:02x}:{c:02x}")
    }

    pub fn is(self, text: &str) -> bool {
        text.parse() == Ok(self)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&uuid::Uuid::from_u128(self.0), out)
    }
}

impl FromStr for Id {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let uuid: Hyphenated = text.parse().map_err(|_| "not a valid UUID")?;
        Ok(Self(uuid.into_uuid().as_u128()))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
