//! Jobs on disk. Each has a file of its own, replaced whole, so two processes never clash and damage stays local.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::Job;
use super::job::FORMAT;
use crate::settings::{Places, files};

const MOST_JOBS: usize = 2_000;

pub struct History {
    dir: PathBuf,
    /// This process, to the jobs that it runs.
    pub(super) owner: String,
    /// Locked for as long as the process lives, so that others can tell a running job from one that was cut off.
    pulse: OnceLock<Option<File>>,
}

impl History {
    pub fn new(places: &Places) -> Self {
        Self { dir: places.state.join("jobs"), owner: format!("{:016x}", fastrand::u64(..)), pulse: OnceLock::new() }
    }

    pub(super) fn save(&self, job: &Job) -> io::Result<()> {
        self.pulse.get_or_init(|| {
            let path = self.pulse_file(&self.owner);
            files::write_private(&path, b"").ok()?;
            File::open(path).ok().filter(|file| file.lock().is_ok())
        });
        files::write_private(&self.dir.join(format!("{}.json", job.id)), &serde_json::to_vec(job)?)
    }

    /// The newest first. A file that is damaged, or of a later format, costs only its own job.
    pub fn load(&self) -> Vec<Job> {
        let read = |path: &PathBuf| serde_json::from_slice::<Job>(&fs::read(path).ok()?).ok();
        let settled = |path| match read(path).filter(|job| job.format <= FORMAT)? {
            // Its process may have finished it between the two looks.
            job if job.outcome.is_open() && !self.is_alive(&job.owner) => read(path).map(Job::orphaned),
            job => Some(job),
        };
        self.files("json").iter().rev().filter_map(settled).collect()
    }

    /// Makes room for `new` jobs by dropping the oldest.
    pub(super) fn prune(&self, new: usize) {
        let jobs = self.files("json");
        let oldest = jobs.iter().take((jobs.len() + new).saturating_sub(MOST_JOBS));
        // A pulse is made and then locked, so a young one may belong to a live process.
        let is_old = |path: &PathBuf| fs::metadata(path).and_then(|meta| meta.modified()).ok()?.elapsed().ok();
        let pulses = self.files("lock");
        let dead = pulses.iter().filter(|path| is_old(path).is_some_and(|age| age.as_secs() > 60) && !is_locked(path));
        oldest.chain(dead).for_each(|path| drop(fs::remove_file(path)));
    }

    fn files(&self, extension: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = entries.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
        paths.sort_by(|a, b| crate::model::text::natural(&a.to_string_lossy(), &b.to_string_lossy()));
        paths
    }

    fn pulse_file(&self, owner: &str) -> PathBuf {
        self.dir.join(format!("{owner}.lock"))
    }

    fn is_alive(&self, owner: &str) -> bool {
        owner == self.owner || is_locked(&self.pulse_file(owner))
    }
}

fn is_locked(path: &PathBuf) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}
