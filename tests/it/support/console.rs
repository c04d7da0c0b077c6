//! The real console in a pseudo-terminal, and the screen that it draws.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::Lab;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Console {
    pub child: Box<dyn Child + Send + Sync>,
    pub pty: Box<dyn MasterPty + Send>,
    shared: Arc<Mutex<Shared>>,
}

struct Shared {
    parser: vt100::Parser,
    output: Vec<u8>,
    keyboard: Box<dyn Write + Send>,
}

impl Lab {
    /// At 80x24. `line` holds the arguments.
    pub fn console(&self, line: &str) -> Console {
        Console::start(&self.command(line), 80, 24)
    }
}

impl Console {
    /// Takes the program, arguments, variables and directory of `command`. The terminal is dark, with 256 colours.
    pub fn start(command: &Command, cols: u16, rows: u16) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        command.get_current_dir().into_iter().for_each(|dir| builder.cwd(dir));
        let child = pair.slave.spawn_command(builder).unwrap();

        let (mut reader, keyboard) = (pair.master.try_clone_reader().unwrap(), pair.master.take_writer().unwrap());
        let shared = Arc::new(Mutex::new(Shared {
            parser: vt100::Parser::new(cells(rows), cells(cols), 0),
            output: Vec::new(),
            keyboard,
        }));
        let screen = shared.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                screen.lock().unwrap().receive(&chunk[..length]);
            }
        });
        Self { child, pty: pair.master, shared }
    }

    pub fn screen(&self) -> vt100::Screen {
        self.shared.lock().unwrap().parser.screen().clone()
    }

    pub fn text(&self) -> String {
        let screen = self.screen();
        screen.rows(0, screen.size().1.get()).map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    /// All that it has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.shared.lock().unwrap().output).into()
    }

    pub fn press(&self, keys: &str) -> &Self {
        self.shared.lock().unwrap().keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste(&self, text: &str) -> &Self {
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Esc, spelled so that it cannot merge with the next key; and then waits for the pattern.
    #[track_caller]
    pub fn escape_to(&self, pattern: &str) -> &Self {
        self.press("\x1b[27u").sees(pattern)
    }

    /// Waits until the regular expression matches the screen.
    #[track_caller]
    pub fn sees(&self, pattern: &str) -> &Self {
        let regex = regex::Regex::new(pattern).unwrap();
        self.until(pattern, || regex.is_match(&self.text()))
    }

    #[track_caller]
    pub fn no_longer_sees(&self, pattern: &str) -> &Self {
        let regex = regex::Regex::new(pattern).unwrap();
        self.until(&format!("no {pattern}"), || !regex.is_match(&self.text()))
    }

    #[track_caller]
    pub fn until(&self, what: &str, mut done: impl FnMut() -> bool) -> &Self {
        let deadline = Instant::now() + PATIENCE;
        while !done() {
            assert!(Instant::now() < deadline, "waited for {what:?} on\n{}", self.text());
            std::thread::sleep(Duration::from_millis(10));
        }
        self
    }

    /// Confirms the plan on the screen, once the dialog takes a key.
    #[track_caller]
    pub fn apply(&self) -> &Self {
        self.sees("y apply").press("y")
    }

    pub fn resize(&self, cols: u16, rows: u16) -> &Self {
        self.shared.lock().unwrap().parser.screen_mut().set_size(cells(rows), cells(cols));
        self.pty.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    /// Waits for its end, asserts that it gave the terminal back, and gives its exit status.
    #[track_caller]
    pub fn ends(&mut self) -> u32 {
        let deadline = Instant::now() + PATIENCE;
        while self.child.try_wait().unwrap().is_none() {
            assert!(Instant::now() < deadline, "it is still running on\n{}", self.text());
            std::thread::sleep(Duration::from_millis(10));
        }
        self.until("the terminal to be given back", || self.is_given_back());
        self.child.wait().unwrap().exit_code()
    }

    pub fn is_given_back(&self) -> bool {
        let screen = self.screen();
        let cooked = self.pty.get_termios().is_some_and(|modes| format!("{:?}", modes.local_flags).contains("ICANON"));
        let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
        cooked && !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste() || has_mouse)
    }
}

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}

impl Shared {
    fn receive(&mut self, bytes: &[u8]) {
        const ANSWERS: [(&str, &str); 4] = [
            ("\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
            ("\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"),
            ("\x1b[6n", "\x1b[1;1R"),
            ("\x1b[c", "\x1b[?62c"),
        ];
        self.parser.process(bytes);
        self.output.extend(bytes);
        let text = String::from_utf8_lossy(bytes);
        for (_, answer) in ANSWERS.iter().filter(|(question, _)| text.contains(question)) {
            let _ = self.keyboard.write_all(answer.as_bytes());
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if let (Ok(None), Some(pid)) = (self.child.try_wait(), self.child.process_id()) {
            // A hang-up would let it finish its jobs first.
            let _ = Command::new("kill").args(["-KILL", &pid.to_string()]).status();
            let _ = self.child.wait();
        }
    }
}
