//! `scaleway.security-group`.

mod rules;

use rules::{Policy, Rule, RuleSet};

use super::Scaleway;
use super::endpoint::{Collection, Endpoint, Named, SECURITY_GROUPS};
use super::part::{EDITABLE, Found, Part, Parts, link_to_servers, unused_by};
use super::place::Place;
use super::writes::{SETTLES_WITHIN, health, settled};
use crate::clouds::prelude::*;

#[derive(Clone, Deserialize)]
pub struct SecurityGroup {
    id: String,
    #[serde(default)]
    name: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    description: String,
    #[serde(default)]
    state: String,
    #[serde(default)]
    stateful: bool,
    inbound_default_policy: Policy,
    outbound_default_policy: Policy,
    #[serde(default)]
    enable_default_security: bool,
    #[serde(default)]
    project_default: bool,
    #[serde(default, deserialize_with = "lenient::nullable")]
    servers: Vec<Named>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tags: Vec<String>,
    #[serde(skip)]
    rules: RuleSet,
}

/// A firewall for the public traffic of servers.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecurityGroupArgs {
    /// Its name.
    #[schemars(length(min = 1))]
    name: String,
    /// What happens to incoming traffic that no rule matches.
    #[serde(default)]
    #[schemars(transform = common)]
    inbound_default_policy: Policy,
    /// The rules for incoming traffic. The first that matches decides.
    #[serde(default)]
    #[schemars(transform = ordered, transform = common)]
    inbound_rules: Vec<Rule>,
    /// What happens to outgoing traffic that no rule matches.
    #[serde(default)]
    outbound_default_policy: Policy,
    /// The rules for outgoing traffic. The first that matches decides.
    #[serde(default)]
    #[schemars(transform = ordered)]
    outbound_rules: Vec<Rule>,
    /// Let the replies to accepted traffic through.
    #[serde(default = "yes")]
    stateful: bool,
    /// Keep Scaleway's block on outgoing mail.
    #[serde(default = "yes")]
    enable_default_security: bool,
    /// What it is for.
    #[serde(default)]
    description: String,
    /// Its tags.
    #[serde(default)]
    tags: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

fn yes() -> bool {
    true
}

impl SecurityGroupArgs {
    fn set_rules(&self, groups: &Endpoint, id: &str) -> [Step; 2] {
        let write = rules::write(groups, id, &self.inbound_rules, &self.outbound_rules);
        [write.into(), Step::wait("wait for the rules", SETTLES_WITHIN, groups.until(id, settled))]
    }
}

register!(Parts<SecurityGroup>);

impl Part for SecurityGroup {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.security-group",
        noun: "security group",
        columns: &["servers", "inbound", "outbound", "zone", "default", "labels"],
        import: Some(Import {
            package: super::PULUMI_PACKAGE,
            class: "InstanceSecurityGroup",
            token: "scaleway:index/instanceSecurityGroup:InstanceSecurityGroup",
            terraform: "scaleway_instance_security_group",
        }),
        ..EDITABLE
    };
    const STORES: &'static [Collection] = &[SECURITY_GROUPS];

    type Args = SecurityGroupArgs;

    fn resource(&self, zone: &str) -> Resource {
        let word = |policy| if policy == Policy::Accept { "accept" } else { "drop" };
        Resource::new(&self.id, &self.name, &self.state, health(&self.state))
            .cell("servers", self.servers.len())
            .cell("inbound", word(self.inbound_default_policy))
            .cell("outbound", word(self.outbound_default_policy))
            .cell("zone", zone)
            .cell("default", self.project_default.then_some("default"))
            .tags(&self.tags)
    }

    async fn complete(&mut self, home: &Endpoint) -> Result<()> {
        self.rules = RuleSet::read(home, &self.id).await?;
        Ok(())
    }

    fn outputs(Found { item, raw, .. }: &Found<Self>) -> Value {
        json!({
            "projectDefault": item.project_default,
            "scalewayOutboundRules": item.rules.imposed,
            "organizationId": raw["organization"],
        })
    }

    fn links(&self) -> Vec<Link> {
        vec![link_to_servers(&self.servers)]
    }

    fn args(found: &Found<Self>) -> SecurityGroupArgs {
        let group = found.item.clone();
        SecurityGroupArgs {
            name: group.name,
            inbound_default_policy: group.inbound_default_policy,
            inbound_rules: group.rules.inbound,
            outbound_default_policy: group.outbound_default_policy,
            outbound_rules: group.rules.outbound,
            stateful: group.stateful,
            enable_default_security: group.enable_default_security,
            description: group.description,
            tags: group.tags,
            place: found.place(),
        }
    }

    fn normalize(args: &mut SecurityGroupArgs, _: Option<&Found<Self>>) {
        args.inbound_rules.iter_mut().chain(&mut args.outbound_rules).for_each(Rule::normalize);
    }

    fn check(args: &SecurityGroupArgs, rules: &mut Rules) {
        for (field, list) in [("inboundRules", &args.inbound_rules), ("outboundRules", &args.outbound_rules)] {
            list.iter().enumerate().for_each(|(index, rule)| rule.check(&format!("{field}.{index}"), rules));
        }
    }

    fn fields(args: &SecurityGroupArgs) -> Value {
        json!({
            "name": args.name,
            "description": args.description,
            "stateful": args.stateful,
            "inbound_default_policy": args.inbound_default_policy,
            "outbound_default_policy": args.outbound_default_policy,
            "enable_default_security": args.enable_default_security,
            "tags": args.tags,
        })
    }

    async fn create(api: &Api<Scaleway>, args: &SecurityGroupArgs) -> Result<Plan> {
        let place = args.place.settled(api)?;
        let (groups, what) = (SECURITY_GROUPS.at(api, &place.zone), format!("security group {}", args.name));
        let mut plan = groups.create(&what, &place.project_id, Self::fields(args)).await?;
        if !args.inbound_rules.is_empty() || !args.outbound_rules.is_empty() {
            plan.steps.extend(args.set_rules(&groups, &bound("id")));
        }
        Ok(plan)
    }

    fn review(
        found: &Found<Self>,
        base: &SecurityGroupArgs,
        wanted: &SecurityGroupArgs,
        plan: &mut Plan,
    ) -> Result<()> {
        let rules_differ = base.inbound_rules != wanted.inbound_rules || base.outbound_rules != wanted.outbound_rules;
        if rules_differ {
            // Rules go first, so that a new policy of drop does not shut out what they are to let in.
            let waits = plan.steps.iter().take_while(|step| step.request().is_none()).count();
            plan.steps.splice(waits..waits, wanted.set_rules(&found.home, found.id()));
        }
        let stance =
            |args: &SecurityGroupArgs| (args.inbound_default_policy, args.outbound_default_policy, args.stateful);
        let servers = found.item.servers.len();
        if servers > 0 && (rules_differ || stance(base) != stance(wanted)) {
            plan.says(
                Severity::Warning,
                format!("This applies at once to the traffic of {}.", count(servers, "server")),
            );
        }
        Ok(())
    }

    fn loss(&self) -> Result<(Severity, String)> {
        let rules = count(self.rules.inbound.len() + self.rules.outbound.len(), "rule");
        unused_by(&self.servers).map(|()| (Severity::Warning, format!("The group goes, with {rules}.")))
    }

    fn copy(args: &mut SecurityGroupArgs) {
        args.name += "-copy";
    }
}
