//! Reading every page of a list, within limits.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};

use crate::model::{Cause, Fault, Result};

const MOST_PAGES: usize = 5_000;
/// Fewer, since they come one after another, and nothing says beforehand that they will not end.
const MOST_CURSORS: usize = 500;
/// Fewer than any budget allows at once, so that a long list leaves room for other reads.
const SIDE_BY_SIDE: usize = 6;
const TRIES_AT_A_PAGE: usize = 3;

fn too_long(limit: usize) -> Fault {
    Fault::new(Cause::Garbled, format!("the list is longer than the limit of {limit} pages"))
}

/// A page that was cut short is asked for again: in a list of a hundred, one bad page would fail nearly every poll.
async fn intact<T, F: Future<Output = Result<T>>>(fetch: impl Fn() -> F) -> Result<T> {
    for _ in 1..TRIES_AT_A_PAGE {
        match fetch().await {
            Err(fault) if fault.cause == Cause::Garbled => {}
            page => return page,
        }
    }
    fetch().await
}

/// `fetch` gives a page and the cursor of the next, which is empty on the last.
pub async fn by_cursor<P, F>(fetch: impl Fn(Option<String>) -> F, mut take: impl FnMut(P)) -> Result<()>
where
    F: Future<Output = Result<(P, String)>>,
{
    let (mut cursor, mut seen) = (None, HashSet::new());
    while seen.len() < MOST_CURSORS {
        let (page, next) = intact(|| fetch(cursor.clone())).await?;
        take(page);
        if next.is_empty() {
            return Ok(());
        }
        if !seen.insert(next.clone()) {
            return Err(Fault::new(Cause::Garbled, "the list does not end: its cursor repeats"));
        }
        cursor = Some(next);
    }
    Err(too_long(MOST_CURSORS))
}

/// `fetch` gives a page, counted from 1, and the list's total. After the first they go side by side, in any order.
/// Gives the total, or `None` if it moved meanwhile: pages then shifted, and an item may have been missed.
pub async fn by_number<P, F>(
    per_page: usize,
    fetch: impl Fn(usize) -> F,
    mut take: impl FnMut(P),
) -> Result<Option<usize>>
where
    F: Future<Output = Result<(P, usize)>>,
{
    let fetch = &fetch;
    let fetch = move |page| intact(move || fetch(page));
    let (first, total) = fetch(1).await?;
    take(first);
    let pages = total.div_ceil(per_page);
    if pages > MOST_PAGES {
        return Err(too_long(MOST_PAGES));
    }
    let (mut rest, mut steady) = (stream::iter(2..=pages).map(fetch).buffer_unordered(SIDE_BY_SIDE), true);
    while let Some(next) = rest.next().await {
        let (page, total_now) = next?;
        steady &= total_now == total;
        take(page);
    }
    Ok(steady.then_some(total))
}
