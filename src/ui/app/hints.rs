//! The hint bar.

use super::App;
use crate::fleet::Topic;
use crate::model::Health;
use crate::ui::command::Command;
use crate::ui::keymap::Hint;
use crate::ui::screens::Screen;

impl App {
    /// What works right now, the most useful first.
    pub(super) fn hints(&self) -> Vec<Hint> {
        use Command::*;
        let screen = self.screen();
        let table = screen.pane().map(|pane| &pane.table);
        if table.is_some_and(|table| table.filter.typing) {
            return self.keymap.hints([(MarkAll, ""), (Open, "keep the filter"), (Back, "clear")], true);
        }
        let (marked, filtered) =
            table.map_or((false, false), |table| (table.marked().len() > 0, !table.filter.applied.is_empty()));
        let row = screen.row();
        let fix = row.and_then(|row| row.findings.iter().find_map(|finding| finding.fix.as_deref()));
        let fix = format!("fix: {}", fix.unwrap_or_default());
        let power = if row.is_some_and(|row| row.health == Health::Off) {
            [Act("start"); 2]
        } else {
            [Act("reboot"), Act("stop")]
        };
        let paused = row.is_some_and(|row| row.status.eq_ignore_ascii_case("paused"));
        let mut commands = vec![CancelJob, ResumeJob];
        commands.extend(self.selected_job().map(|_| Undo));
        commands.extend(match screen {
            _ if marked => vec![Actions, Act("stop"), Act("start"), Act("delete"), Mark, Back],
            Screen::Home(_) if table.is_none() => vec![New, Quit],
            Screen::Detail(_) => {
                vec![Fix, power[0], Edit, Scale, Actions, Back, Open, Next, power[1], Ssh, Watch, Copy, Export, Reveal]
            }
            Screen::Watch(_) => vec![Scale, Act(if paused { "resume" } else { "pause" }), Edit, Actions, Back],
            Screen::Page(_) => vec![New, Actions, Copy, Refresh, Back],
            _ if matches!(table.map(|table| table.topic), Some(Topic::Attention)) => {
                vec![Fix, Open, Actions, Silence, Filter, Back]
            }
            _ if filtered => vec![Open, MarkAll, Scale, Actions, Back, Edit, Filter, New, Act("delete")],
            Screen::Home(_) => vec![
                Next,
                Open,
                Scale,
                Watch,
                New,
                Edit,
                Filter,
                Actions,
                Fix,
                Zoom,
                Go("attention"),
                Go("fleet"),
                Quit,
            ],
            Screen::List(_) => {
                vec![Open, Scale, Watch, New, Edit, Filter, Actions, Back, Fix, Mark, Sort, Ssh, Act("delete")]
            }
        });
        commands.extend(self.selected_job().is_none().then_some(Undo));
        commands.dedup();
        let label = |command| match command {
            Fix => fix.as_str(),
            Undo if self.selected_job().is_none() => "reopen form",
            Next if matches!(screen, Screen::Home(_)) => "pane",
            Open if matches!(screen, Screen::Detail(_)) => "follow link",
            New if self.is_about_accounts() => "add an account",
            Back if marked => "unmark",
            _ => "",
        };
        let offered = commands.into_iter().filter(|command| self.offers(*command)).chain([Palette, Help]);
        self.keymap.hints(offered.map(|command| (command, label(command))), false)
    }
}
