//! Getting the operator's word on a plan: from the flags, or by asking.

use std::io::{IsTerminal, Write, stderr, stdin};

use super::arguments::{Consent, Harm};
use crate::fleet::{Intent, Proposal, Verb};
use crate::model::text::printable;
use crate::model::{Cause, Fault, Result, Severity};

impl Consent {
    pub(super) fn obtain(&self, proposal: &Proposal) -> Result<()> {
        proposal.on.check_writable()?;
        if self.yes { self.covers(proposal) } else { ask(proposal) }
    }

    /// `--yes` covers what the command plainly says. Neither an update nor a resume says what it takes.
    fn covers(&self, Proposal { plan, intent, .. }: &Proposal) -> Result<()> {
        let is_plain = matches!(intent, Intent { verb: Verb::Create | Verb::Act { .. }, resumes: None, .. });
        let destroys = plan.has(Severity::Destroy) || plan.has(Severity::Replace);
        let needed = match (destroys, plan.has(Severity::Downtime)) {
            _ if is_plain => return Ok(()),
            (true, _) if !self.allow.contains(&Harm::Destroy) => "destroy",
            (false, true) if self.allow.is_empty() => "downtime",
            _ => return Ok(()),
        };
        Err(Fault::invalid(format!("nothing was written: this plan needs --allow {needed} beside --yes")))
    }
}

fn ask(proposal: &Proposal) -> Result<()> {
    if !stdin().is_terminal() {
        return Err(Fault::invalid("nothing was written: there is no terminal to ask on; give --yes"));
    }
    let phrase = proposal.phrase();
    let (question, answers) = match &phrase {
        Some(phrase) => (format!("Type {} to go on: ", printable(phrase)), vec![phrase.as_str()]),
        None => ("Apply? [y/N] ".into(), vec!["y", "Y", "yes"]),
    };
    // What was typed ahead is no answer to a plan that had not been shown.
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(stdin(), rustix::termios::QueueSelector::IFlush);
    let _ = write!(stderr(), "{question}");
    let answer = stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    if answers.contains(&answer.trim()) { Ok(()) } else { Err(Fault::new(Cause::Refused, "nothing was written")) }
}
