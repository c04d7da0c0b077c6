//! Running another program on the terminal, which has been given back for it.

use std::io::{Write, stdin, stdout};
use std::process::{Command, ExitStatus};

use super::terminal::Terminal;
use crate::model::{Fault, Result};
use crate::settings::files;
use crate::ui::Message;
use crate::ui::programs::{Invocation, Program};

pub fn run(program: Program, terminal: &Terminal) -> Option<Message> {
    match program {
        Program::Edit { text, extension, done } => {
            let edited = edit(&text, extension);
            terminal.clean_up();
            Some(done(edited))
        }
        Program::Run(Invocation { words, variables, lingers }) => {
            let outcome = spawn(&words, &variables).and_then(|status| succeeded(&words, status));
            terminal.clean_up();
            if lingers || outcome.is_err() {
                let _ = write!(
                    stdout(),
                    "\n{}Press enter to go back to fleetdeck. ",
                    outcome.err().map_or(String::new(), |fault| format!("{fault}. "))
                );
                drop((stdout().flush(), stdin().read_line(&mut String::new())));
            }
            None
        }
    }
}

fn edit(text: &str, extension: &str) -> Result<String> {
    let editor =
        ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok()).find(|editor| !editor.is_empty());
    let mut words = shlex::split(editor.as_deref().unwrap_or("vi"))
        .ok_or_else(|| Fault::invalid("$EDITOR has an unclosed quote"))?;
    // A folder of its own also takes the editor's swap and backup files with it.
    let dir = tempfile::tempdir().map_err(Fault::invalid)?;
    let file = dir.path().join(format!("private/fleetdeck{extension}"));
    files::write_private(&file, text.as_bytes()).map_err(Fault::invalid)?;
    words.push(file.display().to_string());
    succeeded(&words, spawn(&words, &[])?)?;
    files::read_text(&file)
}

fn spawn(words: &[String], variables: &[(String, String)]) -> Result<ExitStatus> {
    let status = Command::new(&words[0]).args(&words[1..]).envs(variables.iter().cloned()).status();
    status.map_err(|error| Fault::invalid(format!("{} cannot be run: {error}", words[0])))
}

fn succeeded(words: &[String], status: ExitStatus) -> Result<()> {
    if status.success() { Ok(()) } else { Err(Fault::invalid(format!("{} ended with {status}", words[0]))) }
}
