//! A server's states, and the actions that move it through them.

use serde::Deserialize;
use serde_json::json;

use super::call::Call;
use super::history::Action;
use super::server::Server;
use super::wire::{fault, invalid_text};
use crate::sim::{Agenda, Answer, Reply, World};

/// How long each task of an action lasts.
const TASK_SECONDS: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Active,
    Stopped,
    Deleted,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    PoweringOff,
    PoweringOn,
    Rebooting,
    RebootStarted,
    RebootingHard,
    RebootStartedHard,
    Deleting,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reboot {
    r#type: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lock {
    locked_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConsoleOutput {
    /// In lines, from the end. A negative one means all.
    length: Option<isize>,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Stopped => "stopped",
            Self::Deleted => "deleted",
        }
    }

    pub fn power(self) -> u8 {
        match self {
            Self::Active => 1,
            Self::Stopped => 4,
            Self::Deleted => 0,
        }
    }
}

impl Task {
    pub fn word(self) -> &'static str {
        match self {
            Self::PoweringOff => "powering-off",
            Self::PoweringOn => "powering-on",
            Self::Rebooting => "rebooting",
            Self::RebootStarted => "reboot_started",
            Self::RebootingHard => "rebooting_hard",
            Self::RebootStartedHard => "reboot_started_hard",
            Self::Deleting => "deleting",
        }
    }
}

impl Server {
    /// Of all the tasks, only a reboot shows here.
    pub fn status(&self) -> &'static str {
        match (self.state, self.task) {
            (State::Active, Some(Task::Rebooting | Task::RebootStarted)) => "REBOOT",
            (State::Active, Some(Task::RebootingHard | Task::RebootStartedHard)) => "HARD_REBOOT",
            (State::Active, _) => "ACTIVE",
            (State::Stopped, _) => "SHUTOFF",
            (State::Deleted, _) => "DELETED",
        }
    }

    /// Whether anything changed.
    pub fn advance(&mut self, world: &World) -> bool {
        let mut changed = false;
        while let Some((due, (state, task))) = self.upcoming.pop_due(world.now()) {
            (self.state, self.task, self.updated) = (state, task, due);
            changed = true;
        }
        changed
    }

    pub fn act(&mut self, call: &Call, world: &World) -> Answer {
        let (action, _) = call.entry()?;
        match action.as_str() {
            "os-stop" => {
                self.require_idle_in(State::Active, "stop")?;
                self.begin("stop", &[Task::PoweringOff], State::Stopped, call, world);
            }
            "os-start" => {
                self.require_idle_in(State::Stopped, "start")?;
                self.begin("start", &[Task::PoweringOn], State::Active, call, world);
            }
            "reboot" => self.reboot(call.body(&action, &[])?, call, world)?,
            "lock" => {
                let lock: Option<Lock> = call.body(&action, &[(73, "locked_reason")])?;
                (self.locked, self.locked_reason, self.updated) =
                    (true, lock.and_then(|lock| lock.locked_reason), world.now());
            }
            "unlock" => (self.locked, self.locked_reason, self.updated) = (false, None, world.now()),
            "os-getConsoleOutput" => return Ok(self.console_output(call.body(&action, &[])?)),
            _ => return Err(fault(400, format!("There is no such action: {action}"))),
        }
        Ok(Reply::empty(202))
    }

    /// Cuts short whatever else the server is doing.
    pub fn delete(&mut self, call: &Call, world: &World) -> Answer {
        self.require_unlocked()?;
        if self.task != Some(Task::Deleting) {
            self.begin("delete", &[Task::Deleting], State::Deleted, call, world);
        }
        Ok(Reply::empty(204))
    }

    pub fn require_idle(&self, verb: &str) -> Answer<()> {
        self.require_idle_in(self.state, verb)
    }

    fn require_idle_in(&self, state: State, verb: &str) -> Answer<()> {
        self.require_unlocked()?;
        let obstacle = match self.task {
            _ if self.state != state => format!("vm_state {}", self.state.word()),
            Some(task) => format!("task_state {}", task.word()),
            None => return Ok(()),
        };
        Err(fault(409, format!("Cannot '{verb}' instance {} while it is in {obstacle}", self.id)))
    }

    fn require_unlocked(&self) -> Answer<()> {
        if self.locked { Err(fault(409, format!("Instance {} is locked", self.id))) } else { Ok(()) }
    }

    fn reboot(&mut self, reboot: Reboot, call: &Call, world: &World) -> Answer<()> {
        let tasks = match reboot.r#type.to_uppercase().as_str() {
            "SOFT" => {
                self.require_idle_in(State::Active, "reboot")?;
                [Task::Rebooting, Task::RebootStarted]
            }
            "HARD" => {
                match self.task {
                    // It may overtake a reboot that hangs.
                    Some(Task::Rebooting | Task::RebootStarted | Task::RebootingHard) => self.require_unlocked()?,
                    _ => self.require_idle("reboot")?,
                }
                [Task::RebootingHard, Task::RebootStartedHard]
            }
            _ => return Err(invalid_text("type", &reboot.r#type, "is not one of ['HARD', 'SOFT']")),
        };
        self.begin("reboot", &tasks, State::Active, call, world);
        Ok(())
    }

    fn begin(&mut self, action: &'static str, tasks: &[Task], end: State, call: &Call, world: &World) {
        let now = world.now();
        let due = |turn: usize| now + world.duration(turn as f64 * TASK_SECONDS);
        let done = due(tasks.len());
        self.upcoming = Agenda::new();
        for (turn, task) in tasks.iter().enumerate().skip(1) {
            self.upcoming.add(due(turn), (self.state, Some(*task)));
        }
        self.upcoming.add(done, (end, None));
        (self.task, self.updated) = (Some(tasks[0]), now);
        self.actions.push(Action::new(action, call.id, now..done));
    }

    fn console_output(&self, wanted: ConsoleOutput) -> Reply {
        let Self { hostname, flavor, .. } = self;
        let mut lines = vec![
            "[    0.000000] Linux version 6.1.0-28-cloud-amd64".to_owned(),
            format!("[    0.041377] Memory: {}K available", flavor.ram_mib * 1024),
            format!("[    0.212904] smp: Brought up 1 node, {} CPUs", flavor.vcpus),
            "[    1.873215] EXT4-fs (vda1): mounted filesystem with ordered data mode.".to_owned(),
            format!("[    2.406118] systemd[1]: Hostname set to <{hostname}>."),
        ];
        lines.extend(self.addresses.iter().map(|(address, _)| format!("ci-info: | ens3 | True | {address} |")));
        // Nova drops the escape byte of a colour code and leaves the rest.
        lines.push("[[0;32m  OK  [0m] Reached target multi-user.target - Multi-User System.".into());
        lines.push(format!("{hostname} login:"));
        if self.state == State::Stopped {
            lines.push("reboot: Power down".into());
        }
        let length = wanted.length.and_then(|length| length.try_into().ok()).unwrap_or(usize::MAX);
        Reply::json(200, json!({"output": lines[lines.len().saturating_sub(length)..].join("\n")}))
    }
}
