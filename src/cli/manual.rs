//! Completions and the man page, both from the grammar.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use super::output::print;
use super::{Arguments, Status};
use crate::model::{Fault, Result};

pub fn completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "fleetdeck", &mut script);
    print(script)
}

pub fn man_page() -> Result<Status> {
    print(render().map_err(Fault::invalid)?)
}

/// One page for all the commands, since it is installed as one file.
fn render() -> io::Result<Vec<u8>> {
    let (root, mut page) = (Arguments::command(), Vec::new());
    let man = Man::new(root.clone());
    for section in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        section(&man, &mut page)?;
    }
    man.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    for command in root.get_subcommands() {
        let (name, mut sections) = (command.get_name(), Vec::new());
        let man = Man::new(command.clone().bin_name(format!("fleetdeck {name}")).disable_help_flag(true));
        for section in [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section] {
            section(&man, &mut sections)?;
        }
        writeln!(page, ".SS {name}")?;
        for line in String::from_utf8_lossy(&sections).lines() {
            writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    man.render_extra_section(&mut page)?;
    Ok(page)
}
