//! A simulator of its own for each test, and the command line pointed at it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_fleetdeck");

pub struct Lab {
    pub home: TempDir,
    simulator: Child,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0, "")
    }

    /// Asserts the exit status, and that standard error holds `words`.
    #[track_caller]
    pub fn exits(self, status: i32, words: &str) -> Self {
        assert!(
            self.status == status && self.err.contains(words),
            "wanted {status} and {words:?}, got {}\n{}{}",
            self.status,
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}\n{}{}", self.out, self.err))
    }
}

impl Lab {
    /// A still world in which changes are quick.
    pub fn new() -> Self {
        Self::with(&["--still", "--speed", "50"])
    }

    pub fn with(options: &[&str]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut command = Command::new(BINARY);
        command.env_clear().arg("sim").arg("--dir").arg(home.path().join("sim")).args(options).stderr(Stdio::null());
        let lab = Self { simulator: command.spawn().unwrap(), home };
        let deadline = Instant::now() + Duration::from_secs(60);
        while !lab.config().exists() {
            assert!(Instant::now() < deadline, "the simulator did not start");
            std::thread::sleep(Duration::from_millis(5));
        }
        lab
    }

    pub fn config(&self) -> PathBuf {
        self.home.path().join("sim/config.toml")
    }

    /// Adds lines to `[accounts.NAME]`, or with no name to the top of the config.
    pub fn configure(&self, account: &str, lines: &str) {
        let anchor = if account.is_empty() { "discover = false\n".into() } else { format!("[accounts.{account}]\n") };
        let text = std::fs::read_to_string(self.config()).unwrap();
        std::fs::write(self.config(), text.replacen(&anchor, &format!("{anchor}{lines}\n"), 1)).unwrap();
    }

    /// Writes a file in the home, which is also the commands' directory.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.env_clear().env("HOME", self.home.path()).current_dir(self.home.path()).stdin(Stdio::null());
        command.arg("--config").arg(self.config()).args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Self::finish(&mut self.command(line))
    }

    pub fn finish(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }

    /// Runs a command that must succeed, with `-o json`.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} -o json")).ok().json()
    }

    #[track_caller]
    pub fn get(&self, kind: &str, target: &str) -> Value {
        self.json(&format!("get {kind} '{target}'"))
    }

    #[track_caller]
    pub fn id(&self, kind: &str, target: &str) -> String {
        self.get(kind, target)["id"].as_str().unwrap().into()
    }

    /// What a dry run says, as lines of `severity: text`.
    #[track_caller]
    pub fn consequences(&self, line: &str) -> String {
        let plan = self.json(&format!("{line} --dry-run"));
        let brief =
            |said: &Value| format!("{}: {}\n", said["severity"].as_str().unwrap(), said["text"].as_str().unwrap());
        plan["consequences"].as_array().unwrap().iter().map(brief).collect()
    }

    #[track_caller]
    pub fn args(&self, kind: &str, target: &str) -> Value {
        self.json(&format!("get {kind} '{target}'  --show-secrets"))["args"].take()
    }

    /// The names that `list` gives.
    #[track_caller]
    pub fn names(&self, list: &str) -> Vec<String> {
        let rows = self.json(&format!("list {list}"));
        rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
    }

    /// The requests of a dry run, each with `method`, `url` and `body`.
    #[track_caller]
    pub fn planned(&self, line: &str) -> Vec<Value> {
        let plan = self.json(&format!("{line} --dry-run"));
        plan["steps"].as_array().unwrap().iter().filter_map(|step| step.get("request").cloned()).collect()
    }

    /// Creates `assets/examples/KIND/NAME.yaml`, finds that the same Args and its export plan nothing, and deletes it.
    #[track_caller]
    pub fn round_trip(&self, kind: &str, name: &str) {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("assets/examples/{kind}/{name}.yaml"));
        let created = self.json(&format!("create {kind} -f '{}' --yes", file.display()));
        let id = created["id"].as_str().unwrap();
        let exported = self.file("exported.yaml", self.run(&format!("export {kind} '{id}' --as args")).ok().out);
        for args in [file, exported] {
            let again = self.json(&format!("update {kind} '{id}' -f '{}' --dry-run", args.display()));
            assert_eq!(again["steps"], json!([]), "{} plans {}", args.display(), again["changes"]);
        }
        self.run(&format!("delete {kind} '{id}' --yes")).ok();
        self.run(&format!("get {kind} '{id}'")).exits(1, "");
    }

    /// Applies `patch` as `-f` would, and asserts that the resource then reads back as its old Args with just that changed.
    /// The patch spells its values as the read-back does. Gives the resource's id, which a replacement changes.
    #[track_caller]
    pub fn edit_reads_back(&self, kind: &str, target: &str, patch: &Value) -> String {
        use fleetdeck::model::args::{Path, apply, diff};
        let fields = fleetdeck::clouds::kind_named(kind).unwrap().fields();
        let wanted = apply(fields, &self.args(kind, target), &fields.patch(&Path::default(), patch.clone())).unwrap();
        self.file("patch.json", patch.to_string());
        let job = self.json(&format!("update {kind} '{target}' -f patch.json --yes --allow destroy,downtime"));
        let id = job["id"].as_str().unwrap();
        assert_eq!(diff(fields, &wanted, &self.args(kind, id)), [], "after the patch {patch}");
        id.into()
    }

    /// Replaces the faults of an account's cloud; see `src/sim/control.rs`.
    pub fn inject(&self, account: &str, faults: Value) {
        self.call(account, "PUT", "/_sim/faults", &faults);
    }

    /// What that cloud has been sent, oldest first, each with `method`, `target` and `body`.
    pub fn requests(&self, account: &str) -> Vec<Value> {
        self.call(account, "GET", "/_sim/requests", &Value::Null)["latest"].as_array().unwrap().clone()
    }

    /// The requests that are neither reads nor sign-ins.
    pub fn writes(&self, account: &str) -> Vec<Value> {
        self.requests(account).into_iter().filter(is_write).collect()
    }

    /// `127.0.0.1:PORT`.
    pub fn address(&self, account: &str) -> String {
        let config = std::fs::read_to_string(self.config()).unwrap();
        let section = config.split(&format!("[accounts.{account}]")).nth(1).unwrap();
        section.split("http://").nth(1).unwrap().split(['/', '"']).next().unwrap().into()
    }

    pub fn secret(&self, account: &str) -> String {
        std::fs::read_to_string(self.home.path().join(format!("sim/{account}.secret"))).unwrap()
    }

    /// A request that goes around the product, as a colleague's would, with the account's secret as its token.
    pub fn call(&self, account: &str, method: &str, target: &str, body: &Value) -> Value {
        let (secret, body) = (self.secret(account), if body.is_null() { String::new() } else { body.to_string() });
        let mut stream = TcpStream::connect(self.address(account)).unwrap();
        let head =
            format!("{method} {target} HTTP/1.0\r\nAuthorization: Bearer {secret}\r\nX-Auth-Token: {secret}\r\n");
        let request = format!("{head}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply[9..].starts_with('2'), "{method} {target}: {reply}");
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap_or_default()
    }
}

/// The simulator's effect that answers in the cloud's place.
pub fn reply(status: u16, body: impl ToString) -> Value {
    json!({"reply": {"status": status, "body": body.to_string()}})
}

pub(super) fn is_write(seen: &Value) -> bool {
    let (target, body) = (seen["target"].as_str().unwrap(), seen["body"].as_str().unwrap());
    seen["method"] != "GET" && !target.ends_with("/tokens") && !body.contains("os-getConsoleOutput")
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = self.simulator.kill();
        let _ = self.simulator.wait();
    }
}
