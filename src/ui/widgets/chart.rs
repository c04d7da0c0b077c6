//! Wanted against ready over time, between the autoscaler's bounds.

use jiff::Timestamp;
use ratatui::layout::Rect;

use super::{Canvas, line_of, styled};
use crate::model::text::span;

const SHORTEST_WINDOW: i64 = 60;
const LONGEST_WINDOW: i64 = 3_600;

/// How things stood from `at` until the next sample.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub at: Timestamp,
    pub wanted: u32,
    pub ready: u32,
}

pub fn draw(canvas: &mut Canvas, area: Rect, samples: &[Sample], bounds: Option<(u32, u32)>) {
    let (theme, now) = (canvas.theme, Timestamp::now().as_millisecond());
    let Some(first) = samples.first().filter(|_| area.height >= 4 && area.width >= 20) else { return };
    let plot = Rect { x: area.x + 5, width: area.width - 5, height: area.height - 1, ..area };
    let seen = (now - first.at.as_millisecond()) / 1_000;
    let window = ((seen / SHORTEST_WINDOW + 1) * SHORTEST_WINDOW).min(LONGEST_WINDOW) * 1_000;
    let start = first.at.as_millisecond().max(now - window);
    let peak = samples.iter().map(|sample| sample.wanted.max(sample.ready)).max().unwrap_or(0);
    // A far-off maximum would flatten the picture.
    let ceiling = bounds.map(|(_, most)| most).filter(|most| *most <= peak.saturating_mul(3).max(10));
    let top = u64::from(peak.max(ceiling.unwrap_or(0)).max(1));
    let lines = u64::from(plot.height);
    // In whole lines where they fit, so that each node is as tall as the next.
    let eighths = |value: u32| u64::from(value) * if top <= lines { lines / top * 8 * top } else { lines * 8 } / top;
    let line_at = |value: u32| line_of(plot, (lines - eighths(value).div_ceil(8).clamp(1, lines)) as usize);

    canvas.fill(Rect { x: plot.x - 1, width: 1, ..plot }, "│", theme.border);
    let limits =
        bounds.into_iter().flat_map(|(least, _)| [Some((least, "min")), ceiling.map(|most| (most, "max"))]).flatten();
    for (value, _) in limits.clone() {
        canvas.fill(line_at(value), "┄", theme.warning);
    }
    for column in 0..plot.width {
        let time = start + window * i64::from(column) / i64::from(plot.width);
        let Some(sample) =
            samples.iter().rfind(|sample| sample.at.as_millisecond() <= time + window / i64::from(plot.width))
        else {
            continue;
        };
        if time > now {
            break;
        }
        for line in 0..lines {
            let cell = Rect { x: plot.x + column, width: 1, ..line_of(plot, (lines - 1 - line) as usize) };
            match eighths(sample.ready).saturating_sub(line * 8).min(8) as usize {
                0 if eighths(sample.wanted) > line * 8 => canvas.fill(cell, "░", theme.busy),
                0 => {}
                part => {
                    let surplus = line * 8 >= eighths(sample.wanted);
                    canvas.fill(
                        cell,
                        ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][part - 1],
                        if surplus { theme.warning } else { theme.ok },
                    );
                }
            }
        }
    }
    let current = samples.last().into_iter().flat_map(|last| [last.ready, last.wanted]);
    for value in [top as u32].into_iter().chain(limits.clone().map(|(value, _)| value)).chain(current) {
        canvas.right(Rect { x: area.x, width: 4, ..line_at(value) }, [styled(format!("{value:>3} "), theme.muted)]);
    }
    for (value, name) in limits {
        canvas.right(line_at(value), [styled(format!(" {name}"), theme.warning)]);
    }
    let axis = canvas
        .right(line_of(area, plot.height.into()), [styled(format!("{} across", span(window / 1_000)), theme.muted)]);
    let legend = [("     █", theme.ok), (" ready  ", theme.muted), ("░", theme.busy), (" wanted", theme.muted)];
    canvas.text(axis, legend.map(|(text, style)| styled(text, style)));
}
