//! Colours by their role, fitted to what the terminal can show.

use std::collections::BTreeMap;
use std::path::Path;

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::fleet::Tone;
use crate::model::text::suggestion;
use crate::model::{Fault, Health, Result};
use crate::settings::{Account, files, parse_toml};

const BUILT_IN: [(&str, &str); 7] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("terminal", include_str!("../../themes/terminal.toml")),
    ("midnight", include_str!("../../themes/midnight.toml")),
    ("ember", include_str!("../../themes/ember.toml")),
    ("paper", include_str!("../../themes/paper.toml")),
    ("contrast", include_str!("../../themes/contrast.toml")),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Depth {
    None,
    Sixteen,
    Indexed,
    Full,
}

/// What the terminal can show.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    depth: Depth,
    pub ascii: bool,
    pub light: bool,
}

impl Abilities {
    pub fn of(variable: impl Fn(&str) -> Option<String>) -> Self {
        let set = |name: &str| variable(name).filter(|value| !value.is_empty());
        let depth = match set("TERM").unwrap_or_default() {
            _ if set("NO_COLOR").is_some() => Depth::None,
            _ if matches!(set("COLORTERM").as_deref(), Some("truecolor" | "24bit")) => Depth::Full,
            term if ["256", "direct", "kitty", "alacritty", "foot", "ghostty"]
                .iter()
                .any(|name| term.contains(name)) =>
            {
                Depth::Indexed
            }
            _ => Depth::Sixteen,
        };
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set);
        Self { depth, ascii: locale.is_some_and(|locale| !locale.to_lowercase().contains("utf")), light: false }
    }

    fn has_shades(self) -> bool {
        matches!(self.depth, Depth::Indexed | Depth::Full)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Theme {
    pub base: Style,
    pub muted: Style,
    pub border: Style,
    pub accent: Style,
    pub ok: Style,
    pub busy: Style,
    pub warning: Style,
    pub error: Style,
    pub changed: Style,
    pub selection: Style,
    pub follows_background: bool,
    colourless: bool,
}

type Colours = BTreeMap<String, String>;

impl Theme {
    pub fn names(user_dir: &Path) -> Vec<String> {
        let files = std::fs::read_dir(user_dir).into_iter().flatten().flatten();
        let own = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()));
        let all: indexmap::IndexSet<_> = BUILT_IN.iter().map(|(name, _)| name.to_string()).chain(own).collect();
        all.into_iter().collect()
    }

    /// A user's file patches the built-in theme that its `base` names, or else the one for the terminal's background.
    pub fn load(name: &str, user_dir: &Path, abilities: Abilities) -> Result<Self> {
        let automatic = if abilities.light { "light" } else { "dark" };
        let file = user_dir.join(format!("{name}.toml"));
        let in_file = |fault: Fault| fault.within(file.display());
        let mut patch =
            if file.exists() { parse_toml(&files::read_text(&file)?).map_err(in_file)? } else { Colours::new() };
        let built_in =
            |name: &str| BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| *text);
        let is_automatic = name == "auto" || file.exists() && built_in(name).is_none();
        let follows_background = is_automatic && !patch.contains_key("base") && abilities.has_shades();
        let base = patch.remove("base").unwrap_or_else(|| if is_automatic { automatic } else { name }.into());
        let text = built_in(&base).ok_or_else(|| {
            Fault::invalid(format!("no theme is called {base:?}; there are auto, {}", Self::names(user_dir).join(", ")))
        })?;
        let mut colours: Colours = parse_toml(if abilities.has_shades() { text } else { BUILT_IN[2].1 })?;
        for (role, colour) in patch {
            if !colours.contains_key(&role) {
                let near = suggestion(&role, colours.keys().map(String::as_str));
                return Err(in_file(Fault::invalid(format!("no role is called {role:?}{near}"))));
            }
            colour_named(&colour).map_err(|fault| in_file(fault.within(&role)))?;
            colours.insert(role, colour);
        }
        Ok(Self { follows_background, ..Self::of(&colours, abilities.depth) })
    }

    fn of(colours: &Colours, depth: Depth) -> Self {
        let colour = |role: &str| fitted(colour_named(&colours[role]).unwrap_or_default(), depth);
        let ink = |role| Style::new().fg(colour(role));
        // Where a role has no colour of its own, it keeps a cue all the same.
        let or =
            |role, cue: Modifier| if colour(role) == Color::Reset { ink(role).add_modifier(cue) } else { ink(role) };
        Self {
            base: ink("text").bg(colour("background")),
            muted: or("muted", Modifier::DIM),
            border: or("border", Modifier::DIM),
            accent: or("accent", Modifier::BOLD),
            ok: ink("ok"),
            busy: ink("busy"),
            warning: or("warning", Modifier::BOLD),
            error: or("error", Modifier::BOLD),
            changed: ink("changed").add_modifier(Modifier::UNDERLINED),
            selection: match colour("selection") {
                Color::Reset => ink("selected").add_modifier(Modifier::REVERSED).remove_modifier(Modifier::DIM),
                selection => ink("selected").bg(selection),
            },
            follows_background: false,
            colourless: depth == Depth::None,
        }
    }

    pub fn health(&self, health: Health) -> (&'static str, Style) {
        match health {
            Health::Ok => ("●", self.ok),
            Health::Off => ("○", self.muted),
            Health::Unknown => ("?", self.muted),
            Health::Busy => ("◐", self.busy),
            Health::Warning => ("!", self.warning),
            Health::Error => ("✗", self.error),
        }
    }

    pub fn tone(&self, tone: Tone) -> Style {
        match tone {
            Tone::Plain => Style::new(),
            Tone::Heading => self.accent.bold(),
            Tone::Muted => self.muted,
            Tone::Added => self.ok,
            Tone::Removed => self.error,
            Tone::Warning => self.warning,
            Tone::Danger => self.error.bold(),
        }
    }

    /// The account's own accent, if it has one.
    pub fn account(&self, account: &Account) -> Option<Style> {
        let colour = colour_named(account.accent.as_ref()?).ok()?;
        Some(if self.colourless { Style::new() } else { Style::new().fg(colour) }.bold())
    }
}

pub fn colour_named(name: &str) -> Result<Color> {
    name.parse()
        .map_err(|_| Fault::invalid(format!("{name:?} is not a colour; give a name such as red, 0 to 255, or #rrggbb")))
}

fn fitted(colour: Color, depth: Depth) -> Color {
    match (colour, depth) {
        (_, Depth::None) => Color::Reset,
        (Color::Rgb(red, green, blue), Depth::Indexed) => Color::Indexed(nearest_indexed([red, green, blue])),
        _ => colour,
    }
}

/// Among the 240 colours past the terminal's own: a cube of six levels, then 24 greys.
fn nearest_indexed(wanted: [u8; 3]) -> u8 {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let channels = |index: u8| match index - 16 {
        cube @ ..216 => [cube / 36, cube / 6 % 6, cube % 6].map(level),
        grey => [8 + 10 * (grey - 216); 3],
    };
    let distance =
        |index: &u8| channels(*index).iter().zip(wanted).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>();
    (16..=255).min_by_key(distance).unwrap_or_default()
}

/// For terminals that show nothing but ASCII.
pub fn to_ascii(buffer: &mut Buffer) {
    const LOOKALIKES: [(&str, char); 14] = [
        ("╭╮╰╯├┤└┬┴┼", '+'),
        ("─┄–", '-'),
        ("━", '='),
        ("│┊", '|'),
        ("●✓", '*'),
        ("○", 'o'),
        ("◐", '~'),
        ("✗", 'x'),
        ("▶▸›→", '>'),
        ("▾↓", 'v'),
        ("↑", '^'),
        ("█▇▆▅▄▃▂▁", '#'),
        ("░·…•", '.'),
        ("€", 'E'),
    ];
    for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
        cell.set_char(
            LOOKALIKES.iter().find(|(glyphs, _)| glyphs.contains(cell.symbol())).map_or('?', |(_, plain)| *plain),
        );
    }
}
