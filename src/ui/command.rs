//! The one table of commands. It feeds the keys, the hint bar, help, the palette and the docs.

/// Where a key is pressed. Two commands clash only within one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Browse,
    /// Forms, menus and the filter, where plain characters are text.
    Edit,
    Confirm,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
}

impl Motion {
    /// Where it leads from `at`, among `count` places of which `page` are in view.
    pub fn from(self, at: usize, count: usize, page: usize) -> usize {
        let to = match self {
            Self::Up => at.saturating_sub(1),
            Self::Down => at + 1,
            Self::PageUp => at.saturating_sub(page.max(1)),
            Self::PageDown => at + page.max(1),
            Self::Top => 0,
            Self::Bottom => usize::MAX,
        };
        to.min(count.saturating_sub(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Move(Motion),
    Next,
    Previous,
    Pane(usize),
    Open,
    Back,
    Forward,
    Home,
    Zoom,
    Filter,
    Sort,
    Palette,
    Help,
    /// Opens the topic of this name.
    Go(&'static str),
    Accounts,
    Refresh,
    New,
    Edit,
    Scale,
    Watch,
    Mark,
    MarkAll,
    Actions,
    /// The action of this name, for the kinds that have it.
    Act(&'static str),
    Fix,
    Silence,
    Ssh,
    Copy,
    Export,
    Reveal,
    Undo,
    ResumeJob,
    CancelJob,
    Suspend,
    Quit,
    Submit,
    Clear,
    Editor,
    StartFromCopy,
    Apply,
    Tick,
    Requests,
    /// One of the user's own, by its position in the config.
    User(usize),
}

pub struct CommandInfo {
    pub command: Command,
    /// As in `[keys]` and the palette.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub modes: &'static [Mode],
    pub hint: &'static str,
    pub help: &'static str,
}

const fn row(
    command: Command,
    name: &'static str,
    keys: &'static [&'static str],
    modes: &'static [Mode],
    hint: &'static str,
    help: &'static str,
) -> CommandInfo {
    CommandInfo { command, name, keys, modes, hint, help }
}

const ALL: &[Mode] = &[Mode::Browse, Mode::Edit, Mode::Confirm];
const BROWSE: &[Mode] = &[Mode::Browse];
const EDIT: &[Mode] = &[Mode::Edit];
const CONFIRM: &[Mode] = &[Mode::Confirm];

#[rustfmt::skip]
pub const COMMANDS: &[CommandInfo] = {
    use Command::*;
    &[
        row(Open, "open", &["enter"], ALL, "open", "Open the row, or take the choice"),
        row(Back, "back", &["esc"], ALL, "back", "Clear the marks or the filter, or go back"),
        row(Forward, "forward", &["]"], BROWSE, "forward", "Go forward again"),
        row(Filter, "filter", &["/"], BROWSE, "filter", "Filter: words, field=value, cost>20, name~regex, tag=x, !not"),
        row(Palette, "palette", &[":"], BROWSE, "go to", "Go to a kind, a resource, an address or a command"),
        row(Help, "help", &["?"], BROWSE, "help", "Search these commands"),
        row(New, "new", &["n"], BROWSE, "new", "Create one of this kind"),
        row(Edit, "edit", &["e"], BROWSE, "edit", "Edit it in a form"),
        row(Scale, "scale", &["s"], BROWSE, "scale", "Change a pool's or a group's size"),
        row(Watch, "watch", &["w"], BROWSE, "watch", "Watch a pool or a group scale"),
        row(Actions, "actions", &["a"], BROWSE, "actions", "All that can be done to it, or to the marked rows"),
        row(Act("delete"), "delete", &["ctrl-d"], BROWSE, "delete", "Delete it"),
        row(Act("start"), "start", &["U"], BROWSE, "start", "Start it"),
        row(Act("stop"), "stop", &["D"], BROWSE, "stop", "Stop it"),
        row(Act("reboot"), "reboot", &["R"], BROWSE, "reboot", "Reboot it"),
        row(Act("pause"), "pause", &["p"], BROWSE, "pause", "Pause a group's rolling and scaling"),
        row(Act("resume"), "resume", &["P"], BROWSE, "resume", "Resume a paused group"),
        row(Mark, "mark", &["space"], BROWSE, "mark", "Mark the row for a bulk action"),
        row(MarkAll, "mark-all", &["ctrl-a"], BROWSE, "mark all", "Mark every row that the filter shows"),
        row(Fix, "fix", &["f"], BROWSE, "fix", "Plan the fix for its finding"),
        row(Silence, "silence", &["m"], BROWSE, "silence", "Silence its findings"),
        row(Ssh, "ssh", &["S"], BROWSE, "ssh", "Log in to the machine with your own ssh"),
        row(Copy, "copy", &["c", "ctrl-y"], &[Mode::Browse, Mode::Confirm], "copy", "Copy its id, address, row or JSON; in a plan, the change as code"),
        row(Export, "export", &["E"], BROWSE, "export", "Show it as Args, Pulumi or Terraform"),
        row(Reveal, "reveal", &["ctrl-t"], ALL, "secrets", "Show or mask secrets"),
        row(Sort, "sort", &["o"], BROWSE, "sort", "Sort by a column; again, to reverse"),
        row(Zoom, "zoom", &["z"], BROWSE, "zoom", "Give the pane the whole screen"),
        row(Home, "home", &["0"], BROWSE, "home", "Home: a pane for each cloud"),
        row(Go("fleet"), "fleet", &["F"], BROWSE, "fleet", "Every machine of every account"),
        row(Go("attention"), "attention", &["!"], BROWSE, "attention", "What is broken, stuck or billed for nothing"),
        row(Go("jobs"), "jobs", &["J"], BROWSE, "jobs", "Running and past changes"),
        row(Accounts, "accounts", &["@"], BROWSE, "accounts", "Where each account came from, and whether it works"),
        row(Refresh, "refresh", &["ctrl-r"], BROWSE, "refresh", "List anew, and try a refused sign-in again"),
        row(Undo, "undo", &["u"], BROWSE, "undo", "Reopen the last form; on a job, plan its reverse"),
        row(ResumeJob, "resume-job", &["r"], BROWSE, "plan the rest", "Plan what is left of a job, from the live state"),
        row(CancelJob, "cancel-job", &["ctrl-x"], BROWSE, "cancel job", "Stop a job where no machine is left off"),
        row(Suspend, "suspend", &["ctrl-z"], BROWSE, "suspend", "Back to the shell, until fg"),
        row(Quit, "quit", &["q", "ctrl-c"], ALL, "quit", "Quit"),
        row(Move(Motion::Up), "up", &["up", "k"], ALL, "up", "Move up"),
        row(Move(Motion::Down), "down", &["down", "j"], ALL, "more", "Move down"),
        row(Move(Motion::PageUp), "page-up", &["pageup"], ALL, "up", "Move a page up"),
        row(Move(Motion::PageDown), "page-down", &["pagedown"], ALL, "more", "Move a page down"),
        row(Move(Motion::Top), "top", &["g", "home"], BROWSE, "top", "Move to the first row"),
        row(Move(Motion::Bottom), "bottom", &["G", "end"], BROWSE, "bottom", "Move to the last row"),
        row(Next, "next", &["tab"], ALL, "next", "The next pane, link or field"),
        row(Previous, "previous", &["shift-tab"], ALL, "previous", "The previous pane, link or field"),
        row(Pane(0), "pane-1", &["1"], BROWSE, "pane", "Home's first pane"),
        row(Pane(1), "pane-2", &["2"], BROWSE, "pane", "Home's second pane"),
        row(Pane(2), "pane-3", &["3"], BROWSE, "pane", "Home's third pane"),
        row(Pane(3), "pane-4", &["4"], BROWSE, "pane", "Home's fourth pane"),
        row(Pane(4), "pane-5", &["5"], BROWSE, "pane", "Home's fifth pane"),
        row(Submit, "submit", &["ctrl-s"], EDIT, "review", "In a form: see the plan"),
        row(Clear, "clear", &["ctrl-d"], EDIT, "clear", "In a form: clear the field, or remove the entry"),
        row(Editor, "editor", &["ctrl-o"], EDIT, "editor", "In a form: edit a long text, or all the Args, in $EDITOR"),
        row(StartFromCopy, "start-from-copy", &["ctrl-r"], EDIT, "like the row", "In a new form: start from the selected row"),
        row(Apply, "apply", &["y"], CONFIRM, "apply", "In a plan: carry it out"),
        row(Tick, "tick", &["space"], CONFIRM, "tick", "In a plan: switch the option"),
        row(Requests, "requests", &["r", "ctrl-r"], CONFIRM, "requests", "In a plan: show its requests"),
    ]
};

impl Command {
    pub fn info(self) -> Option<&'static CommandInfo> {
        COMMANDS.iter().find(|info| info.command == self)
    }
}
