//! Seeded, random input: to the console, to the two small languages, and to diff and apply.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use fastrand::Rng;
use fleetdeck::clouds::{clouds, kinds};
use fleetdeck::fleet::{History, Pollers, Query, Runner, Survey, Topic};
use fleetdeck::model::args::{Change, Field, Shape, apply, diff};
use fleetdeck::settings::Settings;
use fleetdeck::ui::{Abilities, App, Effect, Message, Picture};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::layout::{Position, Rect};
use serde_json::{Value, json};

use crate::support::{Stage, on_paused_time};

fn pick<T: Copy>(random: &mut Rng, among: &[T]) -> T {
    among[random.usize(..among.len())]
}

fn noise(random: &mut Rng) -> String {
    let pieces = Vec::from_iter(
        r#"web y 1 -7 99999999999 1e400 null = += ! ~ < >= , . * / " ' ( [ ] { } : # & \ é İ 漢 🦀 name cost age 10.0.0.0/8"#
            .split(' ')
            .chain([" ", "\n", "\x1b[2J", "\u{202e}", "\u{301}"]),
    );
    (0..random.usize(..7)).map(|_| pick(random, &pieces)).collect()
}

fn event(random: &mut Rng) -> Event {
    use KeyCode::*;
    let key = |code, modifiers| Event::Key(KeyEvent::new(code, modifiers));
    let letter = |random: &mut Rng, among: &str| Char(pick(random, among.as_bytes()).into());
    match random.u8(..20) {
        0 => Event::Paste(noise(random)),
        1 => {
            let kind = pick(random, &[MouseEventKind::Down(MouseButton::Left), MouseEventKind::ScrollDown]);
            Event::Mouse(MouseEvent {
                kind,
                column: random.u16(..90),
                row: random.u16(..30),
                modifiers: KeyModifiers::NONE,
            })
        }
        2..5 => key(letter(random, "ssssddartuwx"), KeyModifiers::CONTROL),
        5..7 => key(Esc, KeyModifiers::NONE),
        7..10 => key(Enter, KeyModifiers::NONE),
        10..13 => {
            let moves = [Up, Down, Down, Left, Right, Tab, BackTab, PageUp, PageDown, Home, End, Backspace, Delete];
            key(pick(random, &moves), KeyModifiers::NONE)
        }
        _ => key(letter(random, "yyeeesswnaaDDRRUpfu r/:?0013FJ!@]zoEcgGjkq"), KeyModifiers::NONE),
    }
}

fn blank(area: Rect) -> Picture {
    let mut picture = Picture::default();
    picture.reset(area.as_size());
    picture
}

/// An emulated terminal that is sent only what changes.
struct Glass {
    shown: Picture,
    terminal: vt100::Parser,
}

impl Glass {
    fn new(area: Rect) -> Self {
        let [rows, columns] = [area.height, area.width].map(|count| count.try_into().unwrap());
        Self { shown: blank(area), terminal: vt100::Parser::new(rows, columns, 0) }
    }

    /// Gives the text of the cells that it was sent.
    fn take(&mut self, picture: &Picture) -> String {
        let (changes, mut bytes) = (picture.changes_from(&self.shown), Vec::new());
        CrosstermBackend::new(&mut bytes).draw(changes.iter().map(|(x, y, cell)| (*x, *y, cell))).unwrap();
        // This emulator gives the replacement character no cell.
        self.terminal.process(String::from_utf8(bytes).unwrap().replace(char::REPLACEMENT_CHARACTER, "?").as_bytes());
        changes.iter().map(|(.., cell)| cell.symbol()).collect()
    }

    /// `None` for a blank.
    fn look_at(&self, at: Position) -> Option<(&str, vt100::Color, bool)> {
        let cell = self.terminal.screen().cell(at.y, at.x).filter(|cell| !cell.contents().trim().is_empty())?;
        Some((cell.contents(), cell.fgcolor(), cell.inverse()))
    }
}

/// Gives the number of jobs that were confirmed.
async fn shake_the_console(cloud: &str, seed: u64) -> usize {
    let (stage, random) = (Stage::of(cloud).await, &mut Rng::with_seed(seed));
    // A kubeconfig would be saved in the project's folder.
    let failing = [json!({"target": "/config", "effect": "drop-before"}), json!({"rate": 0.05, "effect": "cut-body"})];
    stage.inject(json!(failing));
    let settings = Settings { demo: true, ..stage.settings.clone() };
    let mut app = App::new(settings, stage.accounts.clone(), Abilities::of(|_| None), None).unwrap();
    let (post, posted) = mpsc::channel();
    let (news, cache) = (post.clone(), stage.settings.places.cache.clone());
    let mut pollers =
        Pollers::new(tokio::runtime::Handle::current(), cache, move |told| drop(news.send(Message::News(told))));
    let (mut area, mut shown_at, mut patience, mut confirmed) = (Rect::new(0, 0, 80, 24), None::<Instant>, 4, 0);

    let mut glass = Glass::new(area);

    for turn in 0..2_500 {
        let message = match posted.try_recv().ok() {
            Some(message) => message,
            None => Message::Input(event(random)),
        };
        let answers = matches!(&message, Message::Input(Event::Key(key)) if matches!(key.code, KeyCode::Char('y') | KeyCode::Enter));
        app.update(message);
        let was_seen = shown_at.is_some_and(|at| at.elapsed() >= Duration::from_millis(250));
        shown_at.take_if(|_| !app.is_asking());

        if random.u8(..40) == 0 {
            area = Rect::new(
                0,
                0,
                pick(random, &[1, 2, 5, 13, 40, 80, 80, 121]),
                pick(random, &[1, 2, 3, 4, 7, 24, 24, 31]),
            );
            app.update(Message::Input(Event::Resize(area.width, area.height)));
        }
        for effect in app.effects() {
            let post = post.clone();
            match effect {
                Effect::Run { batch, confirmed: plans, halt } => {
                    assert!(answers && was_seen, "a write with no confirmation: {cloud}, seed {seed}, turn {turn}");
                    confirmed += 1;
                    let runner = Runner::new(History::new(&stage.settings.places));
                    let report =
                        move |job: &fleetdeck::fleet::Job| drop(post.send(Message::Job(Box::new(job.clone()))));
                    tokio::spawn(async move { runner.run(&batch, &plans, &halt, report).await });
                }
                Effect::Task(work) => drop(tokio::spawn(async move { drop(post.send(work.await)) })),
                Effect::Poll(lists) => pollers.demand(lists),
                Effect::Follow(Some(it)) => drop(tokio::spawn(async move {
                    let read = it.kind.read(&it.on, &it.at, it.reveal).await;
                    drop(post.send(Message::Followed(it.ticket, read.map(|live| Box::new(live.snapshot)))));
                })),
                _ => {}
            }
        }
        if random.bool() {
            let (mut picture, now) = (blank(area), Instant::now());
            app.draw(&mut picture);
            let (mut fresh, place) = (Glass::new(area), format!("{cloud}, seed {seed}, turn {turn}"));
            if glass.shown.area() != area {
                glass = Glass::new(area);
            }
            let text = fresh.take(&picture);
            glass.take(&picture);
            assert!(!text.contains(char::is_control), "{place}: {text:?}");
            let stray = area
                .positions()
                .map(|at| (at, glass.look_at(at), fresh.look_at(at)))
                .find(|(_, ours, whole)| ours != whole);
            assert_eq!(stray, None, "the changes do not add up to the picture: {place}");
            glass.shown = picture;
            shown_at = shown_at.or(app.is_asking().then_some(now));
            // Now and then the operator reads a plan, and agrees.
            if patience > 0 && text.contains("requests") && random.bool() {
                patience -= 1;
                std::thread::sleep(Duration::from_millis(760));
                let yes = Message::Input(Event::Key(KeyCode::Char('y').into()));
                let waiting = Vec::from_iter(posted.try_iter());
                [yes].into_iter().chain(waiting).for_each(|message| post.send(message).unwrap());
                continue;
            }
        }
        tokio::time::sleep(Duration::from_millis(pick(random, &[0, 0, 50, 1_000]))).await;
    }
    assert!(confirmed > 0 || stage.writes() == 0, "a write with no job: {cloud}, seed {seed}");
    confirmed
}

#[test]
fn the_console_never_panics_and_never_writes_without_a_confirmation() {
    let first = std::env::var("FLEETDECK_SEED").map_or(0, |seed| seed.parse().unwrap());
    let confirmed: usize = std::thread::scope(|scope| {
        let shake = |(cloud, seed)| scope.spawn(move || on_paused_time(shake_the_console(cloud, seed)));
        let threads = Vec::from_iter(clouds().iter().map(|cloud| cloud.info.name).zip(first..).map(shake));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert!(confirmed > 0, "no plan was reached, so this shows little");
}

#[test]
fn a_filter_is_refused_or_splits_the_rows_with_its_negation() {
    let survey = on_paused_time(async { Survey::of(Topic::Fleet, &Stage::of("scaleway").await.accounts, None).await });
    let (random, mut parsed) = (&mut Rng::with_seed(1), 0);
    for _ in 0..4_000 {
        let text = noise(random);
        let quoted = Query::any_of("name", &[format!("x{text}"), "web-1".into()]);
        let names = Query::parse(&quoted).unwrap_or_else(|fault| panic!("{quoted}: {fault}"));
        assert!(survey.all().all(|row| names.matches(row) == (row.name == "web-1")), "{quoted}");

        let Ok(query) = Query::parse(&text) else { continue };
        parsed += 1;
        let negated = Query::parse(&format!("!{text}"));
        for row in survey.all() {
            let (matches, is_one_term) = (query.matches(row), !text.is_empty() && !text.contains(['!', ' ', '\n']));
            assert!(!is_one_term || negated.as_ref().unwrap().matches(row) != matches, "{text}");
        }
    }
    assert!(parsed > 1_000);
}

/// Any value of the field's shape, from few enough choices that two often overlap.
fn value(random: &mut Rng, field: &Field) -> Value {
    match &field.shape {
        Shape::Text => json!(pick(random, &["a", "b", "no", "007", "x=y, z", "é\"'"])),
        Shape::Integer => json!(random.u8(..4)),
        Shape::Number => json!(f64::from(random.u8(..4)) + 0.5),
        Shape::Flag => json!(random.bool()),
        Shape::OneOf(choices) => json!(choices[random.usize(..choices.len())].value),
        Shape::List(entry) => (0..random.u8(..3)).map(|_| value(random, entry)).collect(),
        Shape::Map(entry) => {
            (0..random.u8(..3)).map(|_| (pick(random, &["k", "a.b/c", "0"]), value(random, entry))).collect()
        }
        Shape::Object(fields) => {
            let given = Vec::from_iter(fields.iter().filter(|_| random.bool()));
            given.into_iter().map(|field| (&field.name, value(random, field))).collect()
        }
    }
}

fn args_of_kinds() -> impl Iterator<Item = &'static Field> {
    kinds().map(|kind| kind.fields()).filter(|root| !root.fields().is_empty())
}

#[test]
fn an_assignment_is_refused_with_a_reason_or_sets_just_its_field() {
    let random = &mut Rng::with_seed(2);
    for root in args_of_kinds().flat_map(|root| [root; 300]) {
        let field = &root.fields()[random.usize(..root.fields().len())];
        let text = format!(
            "{}{}{}",
            field.name,
            pick(random, &["=", "+=", "-=", ".", "[", ".0.", ".99999999999="]),
            noise(random)
        );
        match root.assignment(&text).and_then(|changes| apply(root, &json!({}), &changes)) {
            Ok(args) => {
                assert!(args.as_object().into_iter().flatten().all(|(key, _)| *key == field.name), "{text}: {args}")
            }
            Err(fault) => assert!(!fault.message.is_empty(), "{text}"),
        }

        let wanted = value(random, field);
        let text = format!("{}={}", field.name, wanted.as_str().map_or(wanted.to_string(), Into::into));
        let set = apply(root, &json!({}), &root.assignment(&text).unwrap()).unwrap();
        assert_eq!(diff(root, &set, &root.tidy(&json!({&field.name: wanted}))), [], "{text}");
    }
}

#[test]
fn a_diff_leads_from_one_to_the_other_and_its_reverse_leads_back() {
    let random = &mut Rng::with_seed(3);
    for root in args_of_kinds().flat_map(|root| [root; 100]) {
        let [base, wanted] =
            [(); 2].map(|()| root.without(&root.tidy(&value(random, root)), |field| field.client_side));
        let changes = diff(root, &base, &wanted);
        let reached = apply(root, &base, &changes).unwrap();
        assert_eq!(diff(root, &reached, &wanted), [], "from {base} to {wanted}");
        assert_eq!(diff(root, &apply(root, &reached, &changes).unwrap(), &wanted), [], "twice from {base} to {wanted}");

        // An object that had to be made on the way stays, empty.
        let back = apply(root, &reached, &Vec::from_iter(changes.iter().rev().filter_map(Change::reversed))).unwrap();
        let left = diff(root, &back, &base);
        assert!(
            left.iter().all(|change| change.path.get(&base).is_null() && change.path.get(&back).is_object()),
            "{left:?}"
        );
    }
}
