//! `docs/keys.md`, from the table of commands.

use fleetdeck::ui::{COMMANDS, Mode};

use super::page::{Page, coded};

const INTRODUCTION: &str = "\
`?` in the console searches these commands and shows the keys in effect. The hint bar shows those that apply now.

To change a command's keys, list them under its name in the config. A clash is refused at start, with both names.

```toml
[keys]
delete = [\"ctrl-k\", \"delete\"]
suspend = []
```

A key is a character, `f1` to `f12`, `enter`, `esc`, `space`, `tab`, `shift-tab`, `backspace`, `delete`, `up`, `down`,
`left`, `right`, `home`, `end`, `pageup` or `pagedown`, with `ctrl-` or `alt-` before it if need be. Where text is
being typed, a plain character is text.";

pub fn page() -> String {
    let mut page = Page::new("Keys");
    page.add(INTRODUCTION);
    let places = [
        ("Tables and detail screens", Mode::Browse),
        ("Forms, menus and the filter", Mode::Edit),
        ("Confirming a plan", Mode::Confirm),
    ];
    let everywhere = |modes: &[Mode]| modes.len() == places.len();
    let mut section = |title: &str, holds: &dyn Fn(&[Mode]) -> bool| {
        let commands = COMMANDS.iter().filter(|command| holds(command.modes));
        let rows = commands.map(|command| [coded(command.keys), coded([command.name]), command.help.into()]);
        page.add(format!("## {title}")).table(["Keys", "Command", "What it does"], rows);
    };
    section("Everywhere", &everywhere);
    for (title, mode) in places {
        section(title, &|modes| modes.contains(&mode) && !everywhere(modes));
    }
    page.text()
}
