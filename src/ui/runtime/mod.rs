//! The event loop: it brings the console its messages, performs its effects, and draws when something has changed.

mod children;
mod display;
mod keys;
mod terminal;

use std::io::{self, IsTerminal, Write};
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossterm::event::Event;
use keys::Keys;
use terminal::Terminal;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::message::Following;
use super::{Abilities, App, Effect, Message};
use crate::fleet::{self, Accounts, HANG_UP_GRACE, Halt, Halting, History, Pollers, Runner, Signal, Signals};
use crate::model::{Cause, Fault, Result};
use crate::settings::Settings;

/// News comes in bursts, which make one frame. Just after a start or a key, someone is waiting for it.
const GATHER: Duration = Duration::from_millis(50);
const GATHER_EAGERLY: Duration = Duration::from_millis(2);
const EAGER_FOR: Duration = Duration::from_secs(1);

static PANIC: OnceLock<String> = OnceLock::new();

enum Wake {
    Keys(Vec<Event>),
    Message(Message),
    /// The terminal is gone, the process is told to end, or a task has panicked.
    HangUp,
}

struct Console {
    app: App,
    terminal: Terminal,
    tokio: Handle,
    wakes: Sender<Wake>,
    pollers: Pollers,
    following: Option<JoinHandle<()>>,
    runner: Arc<Runner>,
    jobs: Vec<(Halt, JoinHandle<()>)>,
    /// Ctrl-C is then the child's.
    in_child: Arc<AtomicBool>,
}

pub fn run(tokio: &Handle, settings: Settings, view: Option<&str>) -> Result<()> {
    let (accounts, mouse) = (Accounts::open(&settings)?, settings.config.mouse);
    let (wakes, woken) = mpsc::channel();
    let news = wakes.clone();
    let pollers = Pollers::new(tokio.clone(), settings.places.cache.clone(), move |told| {
        drop(news.send(Wake::Message(Message::News(told))))
    });
    let runner = Arc::new(Runner::new(History::new(&settings.places)));
    let app = App::new(settings, accounts, Abilities::of(|name| std::env::var(name).ok()), view)?;
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Fault::invalid("the console needs a terminal; in a script or a pipe, use `fleetdeck list KIND`"));
    }
    let failed = |error: io::Error| Fault::new(Cause::Refused, format!("the terminal failed: {error}"));
    let terminal = Terminal::new(mouse).map_err(failed)?;
    let (tokio, in_child) = (tokio.clone(), Arc::default());
    let mut console =
        Console { app, terminal, tokio, wakes, pollers, following: None, runner, jobs: Vec::new(), in_child };

    console.listen();
    console.perform().map_err(failed)?;
    if console.app.theme_follows_background() && has_light_background() {
        console.app.set_light_background();
    }
    let ending = std::panic::catch_unwind(AssertUnwindSafe(|| console.serve(&woken)));
    console.terminal.give_back();
    // An error in drawing means that the terminal is gone.
    console.see_jobs_out(ending.ok().and_then(io::Result::ok).unwrap_or(Halting::AfterThis));
    PANIC.get().map_or(Ok(()), |panic| Err(Fault::new(Cause::Refused, format!("this is a bug in fleetdeck: {panic}"))))
}

fn has_light_background() -> bool {
    let mut options = terminal_colorsaurus::QueryOptions::default();
    options.timeout = Duration::from_millis(600);
    terminal_colorsaurus::theme_mode(options).is_ok_and(|mode| mode == terminal_colorsaurus::ThemeMode::Light)
}

impl Console {
    /// Turns signals, and a panic on any thread, into an orderly end.
    fn listen(&self) {
        let wakes = self.wakes.clone();
        std::panic::set_hook(Box::new(move |panic| {
            PANIC.get_or_init(|| panic.to_string());
            drop(wakes.send(Wake::HangUp));
        }));
        let (wakes, in_child, _context) = (self.wakes.clone(), self.in_child.clone(), self.tokio.enter());
        let mut signals = Signals::listen();
        self.tokio.spawn(async move {
            while signals.next().await == Signal::Interrupt && in_child.load(Ordering::Relaxed) {}
            drop(wakes.send(Wake::HangUp));
        });
    }

    /// Gives how its jobs are to end.
    fn serve(&mut self, woken: &Receiver<Wake>) -> io::Result<Halting> {
        self.terminal.take()?;
        let mut keys = Keys::read_into(self.wakes.clone());
        let (mut due, mut last_key) = (Some(Instant::now()), Instant::now());
        loop {
            let first = match due {
                Some(due) => woken.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
                None => woken.recv().ok(),
            };
            let mut keyed = false;
            for wake in first.into_iter().chain(woken.try_iter().take(4_096)) {
                match wake {
                    Wake::HangUp => return Ok(Halting::AfterThis),
                    Wake::Keys(events) => {
                        (keyed, last_key) = (true, Instant::now());
                        for event in events {
                            #[cfg(debug_assertions)]
                            self.panic_if_asked(&event);
                            if event.is_resize() {
                                self.terminal.resize()?;
                            }
                            keys.note(&event);
                            self.app.update(Message::Input(event));
                        }
                    }
                    Wake::Message(message) => {
                        let gathered =
                            Instant::now() + if last_key.elapsed() < EAGER_FOR { GATHER_EAGERLY } else { GATHER };
                        due = Some(due.map_or(gathered, |due| due.min(gathered)));
                        self.app.update(message);
                    }
                }
            }
            if !self.perform()? {
                return Ok(Halting::AfterWrites);
            }
            if keyed || due.is_some_and(|due| due <= Instant::now()) {
                due = self.draw()?.map(|time| Instant::now() + time + Duration::from_millis(1));
                self.perform()?;
            }
            if keyed {
                keys.go_on();
            }
        }
    }

    /// For the tests of the way out, which paste these words.
    #[cfg(debug_assertions)]
    fn panic_if_asked(&self, event: &Event) {
        match event.as_paste_event() {
            Some("panic on the screen's thread") => panic!("as asked"),
            Some("panic in a task") => drop(self.tokio.spawn(async { panic!("as asked") })),
            _ => {}
        }
    }

    fn draw(&mut self) -> io::Result<Option<Duration>> {
        let Some(display) = &mut self.terminal.display else { return Ok(None) };
        display.show(|picture| self.app.draw(picture))
    }

    /// Says whether to go on.
    fn perform(&mut self) -> io::Result<bool> {
        for effect in self.app.effects() {
            let wakes = self.wakes.clone();
            let deliver = move |message| drop(wakes.send(Wake::Message(message)));
            match effect {
                Effect::Task(work) => drop(self.tokio.spawn(async move { deliver(work.await) })),
                Effect::Run { batch, confirmed, halt } => {
                    let (runner, own_halt) = (self.runner.clone(), halt.clone());
                    let report = move |job: &fleet::Job| deliver(Message::Job(Box::new(job.clone())));
                    self.jobs.retain(|(_, task)| !task.is_finished());
                    self.jobs.push((
                        halt,
                        self.tokio.spawn(async move { drop(runner.run(&batch, &confirmed, &own_halt, report).await) }),
                    ));
                }
                Effect::Poll(lists) => self.pollers.demand(lists),
                Effect::Nudge(account) => self.pollers.nudge(&account),
                Effect::Sweep => self.pollers.sweep(),
                Effect::Follow(next) => {
                    let follow = |Following { ticket, kind, on, at, pace, reveal }| async move {
                        let seen = |read: Result<_>| {
                            deliver(Message::Followed(ticket, read.map(Box::new)));
                            None
                        };
                        fleet::follow(kind, &on, &at, pace, reveal, seen).await
                    };
                    let task = next.map(follow).map(|following| self.tokio.spawn(following));
                    self.follow(task);
                }
                Effect::Program(program) => {
                    if let Some(reply) = self.step_aside(|terminal| children::run(program, terminal))? {
                        deliver(reply);
                    }
                }
                #[cfg(unix)]
                Effect::Suspend => {
                    self.step_aside(|_| signal_hook::low_level::raise(signal_hook::consts::SIGTSTP))??
                }
                #[cfg(not(unix))]
                Effect::Suspend => {}
                Effect::Copy(text) => terminal::copy(&text)?,
                Effect::Notify(text) => terminal::notify(&text)?,
                Effect::Quit => return Ok(false),
            }
        }
        Ok(true)
    }

    fn follow(&mut self, task: Option<JoinHandle<()>>) {
        if let Some(last) = std::mem::replace(&mut self.following, task) {
            last.abort();
        }
    }

    fn step_aside<T>(&mut self, meanwhile: impl FnOnce(&Terminal) -> T) -> io::Result<T> {
        self.in_child.store(true, Ordering::Relaxed);
        self.terminal.give_back();
        let result = meanwhile(&self.terminal);
        self.terminal.take()?;
        // The Ctrl-C that ended the child may still be on its way to us.
        let in_child = self.in_child.clone();
        self.tokio.spawn(async move {
            tokio::time::sleep(Duration::from_millis(200)).await;
            in_child.store(false, Ordering::Relaxed);
        });
        Ok(result)
    }

    /// A confirmed job finishes the resource that it is working on, terminal or not.
    fn see_jobs_out(&mut self, halting: Halting) {
        self.pollers.demand(Vec::new());
        self.follow(None);
        let (halts, tasks): (Vec<_>, Vec<_>) = self.jobs.drain(..).filter(|(_, task)| !task.is_finished()).unzip();
        if tasks.is_empty() {
            return;
        }
        terminal::park_reader();
        halts.iter().for_each(|halt| halt.ask(halting));
        let _ = writeln!(io::stderr(), "Finishing the resource in hand. Ctrl-C cancels at the next safe point.");
        self.tokio.block_on(async {
            let mut signals = Signals::listen();
            let cancel = async {
                loop {
                    if signals.next().await == Signal::Interrupt {
                        halts.iter().for_each(|halt| halt.ask(Halting::Soon));
                    }
                }
            };
            tokio::select! {
                _ = tokio::time::timeout(HANG_UP_GRACE, futures_util::future::join_all(tasks)) => {}
                () = cancel => {}
            }
        });
    }
}
