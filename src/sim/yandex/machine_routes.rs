//! `/compute/v1/instances`.

use serde_json::json;

use super::listing::{View, page};
use super::machine::{Machine, Power};
use super::messages::{EMPTY, UPDATE_INSTANCE};
use super::operations::{Change, Goal};
use super::status::{Answer, Status, check_name_is_free};
use super::{Yandex, split_verb};
use crate::sim::{Request, World};

impl Yandex {
    pub(super) fn answer_machines(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let (id, verb) = split_verb(path)?;
        match (request.method.as_str(), id, verb) {
            ("GET", None, _) => {
                let folder = self.site.catalog.folder(request)?;
                let machines = self.site.machines.values().filter(|machine| machine.fields["folderId"] == folder);
                page(request, "instances", machines.map(|machine| machine.json(View::Basic)))
            }
            ("GET", Some(id), "") => Ok(self.machine(id)?.json(View::of(request)?)),
            ("GET", Some(id), "/operations") => self.machine(id).and_then(|_| self.operations.list(request, id)),
            (method, Some(id), verb) => {
                self.operations.check_room(&self.machine(id)?.fields)?;
                let change = match (method, verb) {
                    ("PATCH", "") => self.update_machine(id, request),
                    ("DELETE", "") | ("POST", ":start" | ":stop" | ":restart") => {
                        self.switch_machine(id, verb, request)
                    }
                    _ => Err(Status::no_route()),
                }?;
                Ok(self.operations.begin(change, &self.site.machines[id].fields, request, &self.site, world))
            }
            _ => Err(Status::no_route()),
        }
    }

    fn machine(&self, id: &str) -> Answer<&Machine> {
        self.site.machines.get(id).ok_or_else(|| Status::not_found("Instance", id))
    }

    fn update_machine(&mut self, id: &str, request: &Request) -> Answer<Change> {
        let machines = &mut self.site.machines;
        let fields = UPDATE_INSTANCE.patch(&machines[id].fields, request)?;
        check_name_is_free("Instance", &fields, machines.values().map(|machine| &machine.fields))?;
        machines[id].fields = fields;
        Ok(Change::new("Update instance", "UpdateInstance", Goal::MachineUpdated))
    }

    fn switch_machine(&mut self, id: &str, verb: &str, request: &Request) -> Answer<Change> {
        EMPTY.read(request)?;
        let machine = &mut self.site.machines[id];
        let (passing, description, metadata) = match (verb, machine.power) {
            (":start", Power::Stopped) => (Power::Starting, "Start instance", "StartInstance"),
            (":stop", Power::Running) => (Power::Stopping, "Stop instance", "StopInstance"),
            (":restart", Power::Running) => (Power::Restarting, "Restart instance", "RestartInstance"),
            ("", Power::Running | Power::Stopped) => (Power::Deleting, "Delete instance", "DeleteInstance"),
            _ => return Err(Status::wrong_state("Instance", id, json!(machine.power))),
        };
        machine.power = passing;
        Ok(Change::new(description, metadata, Goal::Power(passing)))
    }
}
