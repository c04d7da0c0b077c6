//! What a server's row takes from other lists: its price and its private addresses. Rows never wait for them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use compact_str::CompactString;

use super::row::{Nic, Server};
use crate::clouds::prelude::*;
use crate::clouds::scaleway::Scaleway;
use crate::clouds::scaleway::catalog::Catalog;
use crate::clouds::scaleway::endpoint::{Endpoint, List, Named, PRIVATE_IPS, if_visible};

/// A NIC seldom changes its addresses, and a new NIC has them read at once.
const ADDRESSES_LAST: Duration = minutes(5);

type AddressesByNic = HashMap<String, Vec<CompactString>>;

#[derive(Clone, Default)]
pub struct Sides {
    catalog: Option<Arc<Catalog>>,
    addresses: Arc<AddressesByNic>,
    addresses_read: Option<Instant>,
}

/// The last that were read for each zone's list.
#[derive(Default)]
pub struct SidesByZone(Mutex<HashMap<String, Sides>>);

impl SidesByZone {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Sides>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn last(&self, zone: &str) -> Sides {
        self.lock().get(zone).cloned().unwrap_or_default()
    }
}

impl Sides {
    pub fn price(&self, server_type: &str) -> Option<Money> {
        self.catalog.as_ref()?.price(server_type)
    }

    pub fn addresses(&self, nic: &Nic) -> &[CompactString] {
        self.addresses.get(&nic.id).map_or(&[], Vec::as_slice)
    }

    pub fn cover(&self, server: &Server) -> bool {
        self.catalog.is_some() && server.private_nics.iter().all(|nic| self.addresses.contains_key(&nic.id))
    }

    /// Brings the zone's up to date for servers with these `nics`. What cannot be read stays as it was.
    pub async fn refresh(api: &Api<Scaleway>, zone: &str, nics: Vec<Nic>) {
        let prices = async {
            if let Ok(catalog) = Catalog::fetch(api, zone).await {
                api.sides.lock().entry(zone.into()).or_default().catalog = Some(catalog);
            }
        };
        let addresses = async {
            let (last, ipam) = (api.sides.last(zone), PRIVATE_IPS.at(api, zone));
            let fresh = last.addresses_read.is_some_and(|read| read.elapsed() < ADDRESSES_LAST);
            if nics.iter().all(|nic| fresh && last.addresses.contains_key(&nic.id)) {
                return;
            }
            let Ok(mut addresses) = private_addresses(&ipam, ipam.list()).await else { return };
            // A NIC with no address is not asked about again, unless it is still being set up.
            for nic in nics.into_iter().filter(|nic| nic.state != "syncing") {
                addresses.entry(nic.id).or_default();
            }
            let mut zones = api.sides.lock();
            let sides = zones.entry(zone.into()).or_default();
            (sides.addresses, sides.addresses_read) = (Arc::new(addresses), Some(Instant::now()));
        };
        tokio::join!(prices, addresses);
    }

    /// For one server, read afresh.
    pub async fn of(api: &Api<Scaleway>, zone: &str, server: &Server) -> Self {
        let ipam = PRIVATE_IPS.at(api, zone);
        let each_nic = server.private_nics.iter().map(|nic| ipam.whole_list().by("resource_id", &nic.id));
        let each_nic = futures_util::future::join_all(each_nic.map(|list| private_addresses(&ipam, list)));
        let (catalog, addresses) = tokio::join!(Catalog::fetch(api, zone), each_nic);
        let addresses = Arc::new(addresses.into_iter().flatten().flatten().collect());
        Self { catalog: catalog.ok(), addresses, addresses_read: None }
    }
}

#[derive(Deserialize)]
struct PrivateIp {
    /// With its prefix length.
    address: String,
    /// The NIC, not its server.
    resource: Named,
}

/// IPv4 first.
async fn private_addresses(ipam: &Endpoint, list: List) -> Result<AddressesByNic> {
    let list = list.by("resource_type", "instance_private_nic");
    let mut ips: Vec<PrivateIp> = if_visible(ipam.all(&list).await)?.unwrap_or_default();
    ips.sort_by_key(|ip| ip.address.contains(':'));
    let mut by_nic = AddressesByNic::new();
    for PrivateIp { address, resource } in ips {
        by_nic.entry(resource.id).or_default().extend(address.split('/').next().map(Into::into));
    }
    Ok(by_nic)
}
