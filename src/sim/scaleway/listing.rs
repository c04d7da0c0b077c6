//! Filters and pages, in both dialects.

use std::ops::Range;

use serde::Serialize;

use super::id::Id;
use super::refusal;
use super::table::{Resource, Table};
use crate::sim::{Answer, Reply, Request};

const LARGEST_PAGE: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Instance,
    /// Block, VPC, IPAM, Marketplace and Account.
    Product,
}

pub struct Page {
    dialect: Dialect,
    number: usize,
    size: usize,
    /// The path without its zone prefix, which is all that Instance's `Link` header names.
    link_path: String,
}

impl Page {
    pub fn of(request: &Request, dialect: Dialect) -> Answer<Self> {
        let number = |key, default, most: usize| match request.query(key).map_or(Ok(default), str::parse) {
            Ok(number) if (1..=most).contains(&number) => Ok(number),
            _ => Err(refusal::invalid(key, "constraint", &format!("must be between 1 and {most}"))),
        };
        let size = match dialect {
            Dialect::Instance => number("per_page", 50, LARGEST_PAGE)?,
            Dialect::Product => number("page_size", 20, LARGEST_PAGE)?,
        };
        let link_path = request.path().get(4..).unwrap_or_default().join("/");
        Ok(Self { dialect, number: number("page", 1, i32::MAX as usize)?, size, link_path })
    }

    pub fn range(&self, total: usize) -> Range<usize> {
        ((self.number - 1) * self.size).min(total)..(self.number * self.size).min(total)
    }

    /// This page of `all`, as a list under `key`.
    pub fn cut(&self, key: &str, all: &[impl Serialize]) -> Answer {
        self.reply(key, &all[self.range(all.len())], all.len())
    }

    pub fn reply(&self, key: &str, items: impl Serialize, total: usize) -> Answer {
        let mut body = Vec::with_capacity(3_000 * self.range(total).len());
        body.extend(format!("{{\"{key}\":").bytes());
        serde_json::to_writer(&mut body, &items).expect("every key is a string");
        if self.dialect == Dialect::Product {
            body.extend(format!(",\"total_count\":{total}").bytes());
        }
        body.push(b'}');
        let reply = Reply::typed(200, "application/json", body);
        Ok(match self.dialect {
            Dialect::Instance => reply.header("x-total-count", total).header("link", self.links(total)),
            Dialect::Product => reply,
        })
    }

    fn links(&self, total: usize) -> String {
        let link = |page, rel| format!("</{}?page={page}&per_page={}&>; rel=\"{rel}\"", self.link_path, self.size);
        let last = total.div_ceil(self.size);
        let next = if self.number < last { link(self.number + 1, "next") + "," } else { String::new() };
        next + &link(last, "last")
    }
}

type Test<'a, T> = Box<dyn Fn(&T) -> bool + 'a>;

/// One list call on a table. Unless a filter can drop a row, it reads only the rows of its page.
pub struct Listing<'a, T> {
    request: &'a Request,
    page: Page,
    count: usize,
    row: Box<dyn Fn(usize) -> &'a T + 'a>,
    descending: bool,
    tests: Vec<Test<'a, T>>,
}

impl<T: Resource> Table<T> {
    /// Applies the filters that every kind has: project, name and tags.
    pub fn list<'a>(&'a self, request: &'a Request, dialect: Dialect) -> Answer<Listing<'a, T>> {
        let mut listing = Listing {
            request,
            page: Page::of(request, dialect)?,
            count: self.rows.len(),
            row: Box::new(|index| &self.rows[index]),
            descending: request.query("order_by") == Some("created_at_desc"),
            tests: Vec::new(),
        };
        let project_key = if dialect == Dialect::Instance { "project" } else { "project_id" };
        if let Some(project) = id_filter(request, project_key)?
            && self.count_in(project) < listing.count
        {
            listing.tests.push(Box::new(move |row| row.meta().project == project));
        }
        Ok(listing
            .filter("name", |row, part| row.meta().name.contains(part))
            .filter("tags", |row, tags| tags.split(',').all(|tag| row.meta().tags.iter().any(|own| own == tag))))
    }
}

pub fn id_filter(request: &Request, key: &str) -> Answer<Option<Id>> {
    request.query(key).map(str::parse).transpose().map_err(|cause| refusal::invalid(key, "format", cause))
}

/// The Python SDK writes `True`.
pub fn is_true(value: &str) -> bool {
    value.eq_ignore_ascii_case("true")
}

impl<'a, T> Listing<'a, T> {
    pub fn filter(mut self, key: &str, test: impl Fn(&T, &str) -> bool + 'a) -> Self {
        if let Some(value) = self.request.query(key) {
            self.tests.push(Box::new(move |row| test(row, value)));
        }
        self
    }

    pub fn ordered(self, descending: bool, row: impl Fn(usize) -> &'a T + 'a) -> Self {
        Self { descending, row: Box::new(row), ..self }
    }

    pub fn reply<V: Serialize>(self, key: &str, render: impl Fn(&'a T) -> V) -> Answer {
        let row = |index| (self.row)(if self.descending { self.count - 1 - index } else { index });
        let (rows, total): (Vec<_>, _) = if self.tests.is_empty() {
            (self.page.range(self.count).map(row).collect(), self.count)
        } else {
            let all: Vec<_> = (0..self.count).map(row).filter(|row| self.tests.iter().all(|test| test(row))).collect();
            (all[self.page.range(all.len())].to_vec(), all.len())
        };
        self.page.reply(key, rows.into_iter().map(render).collect::<Vec<_>>(), total)
    }
}
