//! `docs/commands.md`, from the command line's grammar.

use clap::{Arg, Command, CommandFactory};
use fleetdeck::cli::Arguments;

use super::page::{Page, coded, sentence};

pub fn page() -> String {
    let mut root =
        Arguments::command().disable_help_subcommand(true).disable_help_flag(true).disable_version_flag(true);
    root.build();
    let mut page = Page::new("Commands");
    page.add("With no command, `fleetdeck` opens the console. These options go with any command.");
    describe(&mut page, &root, |_| true);
    page.add(root.get_after_help().unwrap().to_string().replace('\n', "\n\n"));
    page.add("Each kind's fields and actions are in [fields/](fields/).");
    for command in root.get_subcommands() {
        page.add(format!("## {}", command.get_name())).add(sentence(command.get_about().unwrap()));
        describe(&mut page, command, |argument| !argument.is_global_set());
    }
    page.text()
}

fn describe(page: &mut Page, command: &Command, shown: fn(&&Arg) -> bool) {
    let usage = command.clone().render_usage().to_string();
    page.add(format!("```\n{}\n```", usage.trim_start_matches("Usage: ")));
    page.table(["Argument", "Meaning", "Values", "Default"], command.get_arguments().filter(shown).map(row));
}

fn row(argument: &Arg) -> [String; 4] {
    let short = argument.get_short().filter(|_| argument.get_long().is_some()).map(|short| format!("-{short}"));
    let valued = argument.get_action().takes_values();
    let values =
        argument.get_possible_values().into_iter().filter(|_| valued && !argument.is_hide_possible_values_set());
    let defaults = argument.get_default_values().iter().filter(|value| valued && !value.is_empty());
    [
        coded(short.into_iter().chain([argument.to_string()])),
        argument.get_help().map(ToString::to_string).unwrap_or_default(),
        coded(values.map(|value| value.get_name().to_owned())),
        coded(defaults.map(|value| value.display())),
    ]
}
