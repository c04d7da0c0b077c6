//! The screens, of which the console keeps a stack.

mod detail;
mod home;
mod page;
mod pane;
mod watch;

use std::sync::Arc;

pub use detail::Detail;
pub use home::Home;
pub use page::{About, Page};
use pane::Look;
pub use pane::Pane;
use ratatui::layout::{Margin, Rect};
pub use watch::Watch;

use super::message::{Following, Ticket};
use super::widgets::{Canvas, styled};
use crate::clouds::{AnyKind, Connection};
use crate::fleet::{Pace, Topic};
use crate::model::{Cause, Fault, Row};

pub enum Screen {
    Home(Box<Home>),
    List(Box<Pane>),
    Detail(Box<Detail>),
    Watch(Box<Watch>),
    Page(Box<Page>),
}

impl Screen {
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        match self {
            Self::Home(home) => home.draw(canvas, area),
            Self::List(pane) => pane.draw(canvas, area, Look { key: None, focused: true, boxed: true }),
            Self::Detail(detail) => detail.draw(canvas, area),
            Self::Watch(watch) => watch.draw(canvas, area),
            Self::Page(page) => page.draw(canvas, area),
        }
    }

    pub fn crumb(&self) -> String {
        match self {
            Self::Home(_) => "home".into(),
            Self::List(pane) => pane.table.topic.name().into(),
            Self::Detail(detail) => detail.subject.row.name.to_string(),
            Self::Watch(watch) => format!("watch {}", watch.subject.row.name),
            Self::Page(page) => page.title.clone(),
        }
    }

    pub fn panes(&mut self) -> &mut [Pane] {
        match self {
            Self::Home(home) => &mut home.panes,
            Self::List(pane) => std::slice::from_mut(pane),
            _ => &mut [],
        }
    }

    /// The one that has the focus.
    pub fn pane(&self) -> Option<&Pane> {
        match self {
            Self::Home(home) => home.panes.get(home.focus),
            Self::List(pane) => Some(pane),
            _ => None,
        }
    }

    pub fn pane_mut(&mut self) -> Option<&mut Pane> {
        match self {
            Self::Home(home) => home.panes.get_mut(home.focus),
            other => other.panes().first_mut(),
        }
    }

    pub fn topics(&mut self) -> Vec<Topic> {
        self.panes().iter().map(|pane| pane.table.topic).collect()
    }

    pub fn subject(&self) -> Option<&Subject> {
        match self {
            Self::Detail(detail) => Some(&detail.subject),
            Self::Watch(watch) => Some(&watch.subject),
            _ => None,
        }
    }

    pub fn subject_mut(&mut self) -> Option<&mut Subject> {
        match self {
            Self::Detail(detail) => Some(&mut detail.subject),
            Self::Watch(watch) => Some(&mut watch.subject),
            _ => None,
        }
    }

    /// What a command acts on.
    pub fn row(&self) -> Option<&Arc<Row>> {
        self.subject().map(|subject| &subject.row).or_else(|| self.pane()?.table.selected())
    }

    pub fn following(&self) -> Option<Following> {
        let Subject { ticket, kind, on, row, .. } = self.subject()?;
        let pace = if matches!(self, Self::Watch(_)) { Pace::Watched } else { Pace::InView };
        let reveal = matches!(self, Self::Detail(detail) if detail.reveal);
        Some(Following { ticket: *ticket, kind, on: on.clone(), at: row.locator(), pace, reveal })
    }
}

/// The one resource that a screen is about.
pub struct Subject {
    pub ticket: Ticket,
    pub kind: &'static AnyKind,
    pub on: Arc<Connection>,
    pub row: Arc<Row>,
    /// Why the last read failed. What was read before stays.
    pub fault: Option<Fault>,
}

impl Subject {
    pub fn new(kind: &'static AnyKind, on: Arc<Connection>, row: Arc<Row>) -> Self {
        Self { ticket: Ticket::issue(), kind, on, row, fault: None }
    }

    /// A box that names it and its account. Gives the inside.
    fn frame(&self, canvas: &mut Canvas, area: Rect) -> Rect {
        let theme = canvas.theme;
        let accent = theme.account(&self.on.account);
        let inside = canvas.frame(area, accent.unwrap_or(theme.accent));
        let (glyph, health) = theme.health(self.row.health);
        let place = [self.kind.info.noun, self.on.cloud.info.title, &self.on.account.name, &self.row.origin.scope];
        let place = place.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ");
        let title = [
            styled(format!(" {glyph} "), health),
            styled(self.row.name.as_str(), theme.base.bold()),
            styled(format!("  {place} "), accent.unwrap_or(theme.muted)),
        ];
        canvas.text(Canvas::edge(area, 0), title);
        if let Some(fault) = &self.fault {
            let text = if fault.cause == Cause::Gone {
                " It no longer exists. ".into()
            } else {
                format!(" Not current: {fault} ")
            };
            canvas.text(Canvas::edge(area, usize::from(area.height).max(2) - 1), [styled(text, theme.error)]);
        }
        inside.inner(Margin::new(1, 0))
    }
}
