//! The console in a pty, at 80x24 unless said otherwise.

mod browsing;
mod forms;
mod journeys;
mod settings;

use std::time::Duration;

use crate::support::Console;

/// Compares the screen with its snapshot, less what moves with the clock or is drawn at random.
#[track_caller]
fn snapshot(console: &Console, name: &str) {
    // A frame can arrive in pieces.
    let mut last = String::new();
    console.no_longer_sees(r" loading |\d\+ (machines|need)").until("a steady screen", || {
        std::thread::sleep(Duration::from_millis(300));
        std::mem::replace(&mut last, console.text()) == last
    });
    let moving = [
        (r"─* (now|\d+s) ─?╮|─* (now|\d+s) ─\n", '─'),
        (r"\b[0-9a-f]{8}-[0-9a-f-]{27}|\b[0-9a-f]{12}\b", 'x'),
        (r"20\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?(\.\d+)?", 't'),
        (r" +\d+[smhd]\b *", '~'),
        (r"127\.0\.0\.1:\d+", 'h'),
        (r" ✓ .*", ' '),
        (r"[█▇▆▅▄▃▂▁░]", ' '),
    ];
    for (pattern, filler) in moving {
        let blank = |found: &regex::Captures| {
            found[0].chars().map(|c| if matches!(c, '\n' | '╮') { c } else { filler }).collect::<String>()
        };
        last = regex::Regex::new(pattern).unwrap().replace_all(&last, blank).into();
    }
    let last: String = last.lines().map(|line| line.trim_end().to_owned() + "\n").collect();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, { insta::assert_snapshot!(name, last) });
}
