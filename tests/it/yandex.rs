//! Yandex Cloud's instance groups and instances.

use serde_json::{Value, json};

use crate::support::Lab;

const GROUP: &str = "yandex.instance-group";
const INSTANCE: &str = "yandex.instance";
const GROUPS: &str = "/compute/v1/instanceGroups";
const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/examples/yandex.instance-group/fixed-size.yaml");

#[track_caller]
fn assert_says(lab: &Lab, line: &str, words: &str) {
    let said = lab.consequences(line);
    assert!(said.contains(words), "{line}\nsays {said}not {words}");
}

fn edit(group: &str, assignments: &str) -> String {
    assignments.split(' ').fold(format!("update {GROUP} {group}"), |line, set| format!("{line} --set '{set}'"))
}

fn path_of(lab: &Lab, group: &str) -> String {
    format!("{GROUPS}/{}", lab.get(GROUP, group)["id"].as_str().unwrap())
}

/// The group as the cloud holds it.
fn stored(lab: &Lab, group: &str) -> Value {
    lab.call("ya", "GET", &format!("{}?view=FULL", path_of(lab, group)), &Value::Null)
}

/// Edits the group as another tool would, and waits for it.
fn meddle(lab: &Lab, group: &str, mask: &str, change: impl FnOnce(&mut Value)) {
    let mut spec = stored(lab, group);
    change(&mut spec);
    let mut body = json!({"updateMask": mask});
    for field in mask.split(',') {
        body[field] = spec[field].take();
    }
    lab.call("ya", "PATCH", &path_of(lab, group), &body);
    lab.run(&format!("wait {GROUP} {group}")).ok();
}

fn machines(lab: &Lab, group: &str) -> Vec<Value> {
    let instances = lab.get(GROUP, group)["outputs"]["instances"].take();
    instances.as_array().unwrap().iter().map(|instance| instance["instanceId"].clone()).collect()
}

fn findings(lab: &Lab, group: &str) -> String {
    lab.json(&format!("list {GROUP} --filter name={group}"))[0]["findings"].to_string()
}

fn refusal(method: &str, target: &str, status: u16, code: u8, message: &str) -> Value {
    let body = json!({"code": code, "message": message}).to_string();
    json!({"method": method, "target": target, "effect": {"reply": {"status": status, "body": body}}})
}

#[test]
fn the_examples_are_created_read_back_and_deleted() {
    let lab = Lab::new();
    lab.round_trip(GROUP, "fixed-size");
    lab.round_trip(GROUP, "autoscaled");
}

#[test]
fn an_account_with_no_folder_covers_them_all() {
    let lab = Lab::new();
    assert_eq!(lab.names(GROUP), ["api", "frontend", "ingest", "reports"]);
    let config = std::fs::read_to_string(lab.config()).unwrap();
    std::fs::write(lab.config(), config.replace("folder = ", "# folder = ")).unwrap();
    assert_eq!(lab.names(GROUP), ["api", "frontend", "ingest", "preview", "reports"]);
    lab.run(&format!("create {GROUP} -f {EXAMPLE} --dry-run")).exits(2, "folderId: must say which");
    let body = &lab.planned(&format!("create {GROUP} -f {EXAMPLE} --set folderId=staging"))[0]["body"];
    assert_eq!(body["serviceAccountId"], stored(&lab, "preview")["serviceAccountId"]);
}

#[test]
fn an_edit_masks_only_what_changed() {
    let lab = Lab::new();
    for (assignments, mask) in [
        ("scalePolicy.fixedScale.size=5", "scalePolicy"),
        ("description=null labels.tier=web", "description,labels"),
        ("instanceTemplate.resources.memory=8", "instanceTemplate.resourcesSpec"),
        ("healthChecks=null applicationLoadBalancer=null", "applicationLoadBalancerSpec,healthChecksSpec"),
        ("name=web allocationPolicy.zones=ru-central1-b,ru-central1-a", "name"),
    ] {
        assert_eq!(lab.planned(&edit("frontend", assignments))[0]["body"]["updateMask"], mask);
    }
}

#[test]
fn an_edit_keeps_the_metadata_and_what_the_args_do_not_cover() {
    let lab = Lab::new();
    let disk = |name: &str| json!({"mode": "READ_WRITE", "deviceName": name, "diskSpec": {"typeId": "network-hdd", "size": "8589934592"}});
    meddle(&lab, "ingest", "instanceTemplate,deployPolicy", |spec| {
        let mut kept = disk("data");
        kept["diskSpec"]["preserveAfterInstanceDelete"] = json!(true);
        spec["instanceTemplate"]["secondaryDiskSpecs"] = json!([disk("scratch"), kept]);
        spec["instanceTemplate"]["bootDiskSpec"]["name"] = json!("boot-{instance.index}");
        spec["deployPolicy"]["minimalAction"] = json!("RECREATE");
    });
    assert_says(&lab, &edit("ingest", "instanceTemplate.labels.a=b"), "destroy: Changing the template, under this");

    let mut wanted = stored(&lab, "ingest");
    let patch = json!({"deployPolicy": {"maxUnavailable": 2}, "instanceTemplate": {
        "bootDisk": {"initializeParams": {"size": 30}},
        "secondaryDisks": [{"deviceName": "data", "mode": "READ_WRITE", "initializeParams": {"size": 16, "type": "network-hdd"}}],
    }});
    lab.edit_reads_back(GROUP, "ingest", &patch);
    let template = &mut wanted["instanceTemplate"];
    template["bootDiskSpec"]["diskSpec"]["size"] = json!("32212254720");
    template["secondaryDiskSpecs"].as_array_mut().unwrap().remove(0);
    template["secondaryDiskSpecs"][0]["diskSpec"]["size"] = json!("17179869184");
    wanted["deployPolicy"]["maxUnavailable"] = json!("2");
    assert_eq!(stored(&lab, "ingest"), wanted);
}

#[test]
fn the_plan_says_what_happens_to_the_instances() {
    let lab = Lab::new();
    let says = |assignments: &str, words| assert_says(&lab, &edit("frontend", assignments), words);
    let template = |assignment, words| says(&format!("instanceTemplate.{assignment}"), words);
    says("description=x deployPolicy.maxUnavailable=2", "note: The instances are left alone.");
    says("variables.unused=1", "left alone");
    says("scalePolicy.fixedScale.size=6", "note: Adds 2 instances.");
    says("scalePolicy.fixedScale.size=1", "shrink: Deletes 3 instances");
    says("allocationPolicy.zones-=ru-central1-b", "destroy: To leave ru-central1-b, the instances there are deleted");
    says("loadBalancer.targetGroupName=l4", "destroy: Changing loadBalancer may restart");
    says("instanceTemplate.metadata.a=b deployPolicy.maxUnavailable=4", "up to 4 down at once, which can be all");
    let surge = edit("api", "instanceTemplate.metadata.a=b deployPolicy.maxUnavailable=0");
    assert_says(&lab, &surge, "with none down before another is up, and up to 1 extra");
    template("labels.a=b", "left alone");
    template("networkInterfaces.0.securityGroupIds=web", "left alone");
    template("resources.cores=4", "downtime: Changing resources restarts the instances, with up to 1 down at once");
    template("resources.memory=1", "warning: The cloud may refuse this size: the nearest memory");
    template("bootDisk.initializeParams.size=40", "downtime: Changing bootDisk restarts");
    template("bootDisk.initializeParams.size=10", "destroy: Changing the boot disk to a smaller one destroys");
    template("bootDisk.initializeParams.imageId=debian-12", "destroy: Changing bootDisk.initializeParams.imageId");
    template("networkInterfaces.0.nat=false", "destroy: Changing networkInterfaces recreates the instances");
    assert_says(&lab, &edit("api", "scalePolicy.autoScale.initialSize=2"), "shrink: May delete 1 instance,");
    assert_says(&lab, &edit("api", "scalePolicy.autoScale.minZoneSize=3"), "note: Adds 3 instances.");
    assert_says(
        &lab,
        &edit("reports", "instanceTemplate.metadata.a=b"),
        "Nothing rolls or scales now: the group is stopped",
    );

    lab.run(&(edit("frontend", "instanceTemplate.resources.cores=4") + " --yes")).exits(2, "--allow downtime");
    let new_image = edit("frontend", "instanceTemplate.bootDisk.initializeParams.imageId=debian-12");
    lab.run(&(new_image + " --yes --allow downtime")).exits(2, "--allow destroy");
    assert_eq!(lab.writes("ya"), Vec::<Value>::new());
}

#[test]
fn a_variable_counts_as_the_field_that_uses_it() {
    let lab = Lab::new();
    let template = json!({"metadata": {"shard": "{shard_{instance.index}}", "tier": "{tier}"}});
    lab.edit_reads_back(
        GROUP,
        "ingest",
        &json!({"instanceTemplate": template, "variables": {"shard_1": "a", "tier": "b"}}),
    );
    assert_says(&lab, &edit("ingest", "variables.shard_1=c"), "downtime: Changing metadata restarts");
    assert_says(&lab, &edit("ingest", "variables.tier=c"), "downtime: Changing metadata restarts");
    assert_says(&lab, &edit("ingest", "variables.tiers=c"), "left alone");
}

#[test]
fn a_family_means_the_image_that_the_group_has_of_it() {
    let lab = Lab::new();
    let image = |name| json!({"instanceTemplate": {"bootDisk": {"initializeParams": {"imageId": name}}}});
    lab.edit_reads_back(GROUP, "ingest", &image("fd8ubuntu24040000001"));
    let plan =
        |name| lab.planned(&edit("ingest", &format!("instanceTemplate.bootDisk.initializeParams.imageId={name}")));
    assert_eq!(plan("ubuntu-2404-lts"), Vec::<Value>::new());
    for (name, id) in [("ubuntu-2404-lts-v2", "fd8ubuntu24040000002"), ("debian-12", "fd8debian12000000001")] {
        assert_eq!(plan(name)[0]["body"]["instanceTemplate"]["bootDiskSpec"]["diskSpec"]["imageId"], id);
    }
}

#[test]
fn what_is_known_to_be_refused_is_not_sent() {
    let lab = Lab::new();
    let refused =
        |assignments: &str, words| drop(lab.run(&(edit("frontend", assignments) + " --dry-run")).exits(2, words));
    let template = |assignment, words| refused(&format!("instanceTemplate.{assignment}"), words);
    refused("name=api", "name: the folder already has a group api");
    refused("name=Web", "name: must be up to 63 lower-case");
    refused("folderId=staging", "folderId: cannot change");
    refused("labels.Team.x=a", "labels.Team.x: the key must be a lower-case letter");
    refused("serviceAccountId=group-manger", "did you mean group-manager?");
    refused("scalePolicy.fixedScale.size=101", "size: must be at most 100");
    refused("scalePolicy.autoScale.initialSize=2", "scalePolicy.fixedScale: cannot go with autoScale");
    refused(
        "deployPolicy.maxUnavailable=0 deployPolicy.maxExpansion=0",
        "deployPolicy.maxUnavailable: must be at least 1",
    );
    refused("allocationPolicy.zones+=ru-central1-c", "\"ru-central1-c\" is not available");
    refused("allocationPolicy.zones+=ru-central1-d", "subnetIds: needs a subnet in ru-central1-d");
    refused("healthChecks.0.timeout=2", "healthChecks.0.interval: must be at least 3");
    refused("healthChecks.0.healthyThreshold=1", "healthyThreshold: must be at least 2");
    refused("healthChecks.0.tcpOptions.port=22", "httpOptions: cannot go with tcpOptions");
    refused("healthChecks=null maxCheckingHealthDuration=60", "needs a health check");
    template("resources.cores=39", "cores: 39 is not offered; the nearest is 40");
    template("name=web", "as web-{instance.index} does");
    template("bootDisk.mode=READ_ONLY", "a boot disk must be READ_WRITE");
    template("bootDisk.initializeParams.size=2", "size: must be at least 4 for ubuntu-2404-lts-v2");
    template("bootDisk.initializeParams.type=network-ssd-io-m3", "steps of 93 GB; the nearest is 93");
    template("bootDisk.initializeParams.imageId=debian-21", "did you mean debian-12?");
    template("networkInterfaces.0.ipv6Address=fd00::1", "can be set only with ipv6 on");
    lab.run(&(edit("api", "scalePolicy.autoScale.minZoneSize=5") + " --dry-run"))
        .exits(2, "maxSize: must be at least 10");
    lab.run(&format!("delete {GROUP} ingest --yes")).exits(2, "ingest has deletionProtection on");
    lab.run(&format!("run pause {GROUP} reports --yes")).exits(2, "while it is STOPPED; start it first");
    assert_eq!(lab.writes("ya"), Vec::<Value>::new());
}

#[test]
fn a_forbidden_list_costs_only_its_names() {
    let lab = Lab::new();
    let account = stored(&lab, "api")["serviceAccountId"].take();
    let forbidden =
        ["/serviceAccounts", "/clouds", "/zones"].map(|list| refusal("GET", list, 403, 7, "Permission denied"));
    lab.inject("ya", json!(forbidden));
    let create = format!("create {GROUP} -f {EXAMPLE} --yes");
    lab.run(&create).exits(2, "serviceAccountId: \"group-manager\" cannot be looked up, so give its id");
    lab.run(&format!("{create} --set serviceAccountId={account}")).ok();
    assert_eq!(machines(&lab, "workers").len(), 3);
}

#[test]
fn a_paused_group_rolls_when_it_is_resumed() {
    let lab = Lab::new();
    lab.run(&format!("run pause {GROUP} frontend --yes")).ok();
    assert_eq!(lab.planned(&format!("run pause {GROUP} frontend")), Vec::<Value>::new());
    let change = edit("frontend", "instanceTemplate.metadata.release=2 scalePolicy.fixedScale.size=5");
    assert_says(&lab, &change, "warning: Nothing rolls or scales now: the group is paused");
    lab.run(&(change + " --yes --allow downtime")).ok();
    let found = findings(&lab, "frontend");
    assert!(found.contains("4 outdated instances: the group is paused") && found.contains("4 of 5"), "{found}");

    assert_says(&lab, &format!("run resume {GROUP} frontend"), "downtime: The outdated instances are restarted");
    lab.run(&format!("run resume {GROUP} frontend --yes")).ok();
    assert_eq!(
        stored(&lab, "frontend")["managedInstancesState"],
        json!({"targetSize": "5", "runningActualCount": "5"})
    );
}

#[test]
fn an_opportunistic_group_rolls_when_it_turns_proactive() {
    let lab = Lab::new();
    let change = edit("ingest", "instanceTemplate.metadata.release=2 deployPolicy.strategy=opportunistic");
    assert_says(&lab, &change, "warning: Nothing rolls now: the strategy is opportunistic");
    lab.run(&(change + " --yes --allow downtime")).ok();
    assert!(findings(&lab, "ingest").contains("2 outdated instances: the strategy is opportunistic"));
    let change = edit("ingest", "deployPolicy.strategy=proactive");
    lab.run(&format!("{change} --yes")).exits(2, "--allow downtime");
    lab.run(&format!("{change} --yes --allow downtime")).ok();
    assert_eq!(lab.get(GROUP, "ingest")["health"], "ok");
}

#[test]
fn a_group_at_its_maximum_is_a_finding() {
    let lab = Lab::new();
    assert!(!findings(&lab, "api").contains("maximum"));
    lab.run(&(edit("api", "scalePolicy.autoScale.maxSize=3") + " --yes")).ok();
    assert!(findings(&lab, "api").contains("held at its maximum of 3"));
}

#[test]
fn a_group_stops_starts_rolls_and_keeps_a_record() {
    let lab = Lab::new();
    let run = |action: &str| lab.run(&format!("run {action} {GROUP} ingest --yes")).ok().out;
    for (action, status) in [("stop", "STOPPED"), ("stop", "STOPPED"), ("start", "ACTIVE")] {
        run(action);
        assert_eq!(lab.get(GROUP, "ingest")["status"], status);
    }
    assert_eq!(lab.writes("ya").len(), 2);

    lab.edit_reads_back(GROUP, "ingest", &json!({"deployPolicy": {"maxExpansion": 0}}));
    let survivors = |before: &[Value]| machines(&lab, "ingest").iter().filter(|id| before.contains(id)).count();
    let before = machines(&lab, "ingest");
    run("rolling-restart");
    assert_eq!(survivors(&before), 2);
    run("rolling-recreate --set instances=ingest-1");
    assert_eq!(survivors(&before), 1);
    assert_says(&lab, &format!("run rolling-recreate {GROUP} ingest"), "destroy: Recreates every instance");
    lab.run(&format!("run rolling-restart {GROUP} ingest --set instances=api-1 --yes"))
        .exits(2, "no instance \"api-1\"");

    assert_eq!(run("operations").lines().filter(|line| line.ends_with("done")).count(), 5);
    let log = run("log");
    assert!(log.contains("ingest-1") && log.lines().map(|line| &line[..20]).is_sorted(), "{log}");
}

#[test]
fn a_lost_reply_makes_one_group() {
    let lab = Lab::new();
    lab.inject("ya", json!([{"method": "POST", "times": 2, "effect": "drop-after"}]));
    lab.run(&format!("create {GROUP} -f {EXAMPLE} --set name=null --yes")).ok();
    assert_eq!((lab.writes("ya").len(), lab.names(GROUP).len()), (3, 5));
    lab.inject("ya", json!([{"method": "POST", "effect": "drop-after"}]));
    lab.run(&format!("create {GROUP} -f {EXAMPLE} --yes")).ok();
    assert_eq!(lab.names(GROUP).len(), 6);
}

#[test]
fn an_operation_may_be_missing_three_times() {
    let lab = Lab::new();
    for (times, status, words) in [(3, 0, ""), (4, 4, "was accepted, but cannot be found")] {
        let mut missing = refusal("GET", "/operations/", 404, 5, "Operation not found");
        missing["times"] = json!(times);
        lab.inject("ya", json!([missing]));
        lab.run(&(edit("api", &format!("description=missing-{times}")) + " --yes")).exits(status, words);
    }
}

#[test]
fn a_full_quota_is_not_tried_again_and_a_busy_folder_is() {
    let lab = Lab::new();
    let scale = edit("frontend", "scalePolicy.fixedScale.size=5") + " --yes";
    lab.inject("ya", json!([refusal("PATCH", "", 429, 8, "Quota limit compute.instances.count exceeded")]));
    lab.run(&scale).exits(1, "Quota limit");
    let mut busy = refusal("PATCH", "", 429, 8, "The limit on maximum number of active operations has exceeded");
    busy["times"] = json!(1);
    lab.inject("ya", json!([busy]));
    lab.run(&scale).ok();
    assert_eq!((lab.writes("ya").len(), machines(&lab, "frontend").len()), (3, 5));
}

#[test]
fn metadata_is_shown_only_when_asked_for() {
    let lab = Lab::new();
    let change = edit("ingest", "instanceTemplate.metadata.token=AAAA-demo-key-2");
    let lines = [
        format!("get {GROUP} ingest -o json"),
        format!("get {INSTANCE} bastion -o json"),
        format!("export {GROUP} ingest --as args"),
        format!("{change} --dry-run -o json"),
        format!("{change} --yes --allow downtime"),
        "jobs -o json".into(),
    ];
    for line in lines {
        let ran = lab.run(&line).ok();
        assert!(!(ran.out + &ran.err).contains("AAAA-demo-key"), "{line}");
    }
    assert_eq!(lab.args(GROUP, "ingest")["instanceTemplate"]["metadata"]["token"], "AAAA-demo-key-2");
}

#[test]
fn a_list_at_rest_is_one_request() {
    let lab = Lab::new();
    lab.names(GROUP);
    assert_eq!(lab.requests("ya").len(), 1);
}

#[test]
fn an_instance_stops_starts_reboots_and_goes() {
    let lab = Lab::new();
    assert!(
        lab.get(INSTANCE, "bastion")["addresses"][1].as_str().unwrap().starts_with("10."),
        "the public one is first"
    );
    for (action, status) in [("stop", "STOPPED"), ("stop", "STOPPED"), ("start", "RUNNING"), ("reboot", "RUNNING")] {
        lab.run(&format!("run {action} {INSTANCE} bastion --yes")).ok();
        assert_eq!(lab.get(INSTANCE, "bastion")["status"], status);
    }
    assert_eq!(lab.writes("ya").len(), 3);
    let delete = format!("delete {INSTANCE} bastion");
    let said = lab.consequences(&delete);
    assert!(said.starts_with("destroy: The machine is destroyed, with 1 disk") && !said.contains("group"), "{said}");
    lab.run(&format!("{delete} --yes")).ok();
    assert!(!lab.names(INSTANCE).contains(&"bastion".into()));
}

#[test]
fn an_instance_of_a_group_warns() {
    let lab = Lab::new();
    for command in ["run stop", "run reboot", "delete", "update --set name=mine"] {
        assert_says(&lab, &format!("{command} {INSTANCE} ingest-1"), "warning: The group ingest manages this instance");
    }
    lab.inject("ya", json!([refusal("GET", "/instanceGroups", 403, 7, "Permission denied")]));
    assert_says(&lab, &format!("run stop {INSTANCE} ingest-1"), "Whether a group manages this instance is not known");
}

const PARTS: [&str; 11] = [
    "naming",
    "variables",
    "scale",
    "deploy",
    "health",
    "balancer",
    "resources",
    "metadata",
    "placement",
    "disks",
    "network",
];

/// One valid change to one of a group's `PARTS`, spelled as it reads back.
fn random_change(random: &mut fastrand::Rng, part: &str, args: &Value) -> Value {
    let (word, number, flag) = (format!("w{}", random.u8(..)), random.u32(2..5), random.bool());
    let maybe = |value: Value| if flag { value } else { Value::Null };
    let template = |fields: Value| json!({"instanceTemplate": fields});
    let mut interface = args["instanceTemplate"]["networkInterfaces"][0].clone();
    match part {
        "naming" => {
            json!({"description": maybe(json!(word)), "labels": {word.clone(): ""}, "deletionProtection": flag})
        }
        "variables" => json!({"variables": maybe(json!({"empty": "", "size": number.to_string()}))}),
        "scale" if flag => json!({"scalePolicy": {"fixedScale": {"size": number}, "autoScale": null}}),
        "scale" => json!({"scalePolicy": {"fixedScale": null, "autoScale": {
            "initialSize": number, "minZoneSize": 1, "maxSize": 9, "cpuUtilizationTarget": 62.5,
            "measurementDuration": 90, "warmupDuration": 0,
        }}}),
        "deploy" => {
            json!({"deployPolicy": {"maxUnavailable": number, "maxCreating": number - 2, "maxExpansion": number - 2}})
        }
        "health" => json!({"maxCheckingHealthDuration": maybe(json!(600)), "healthChecks": maybe(json!([{
            "tcpOptions": {"port": number}, "interval": 9, "timeout": number, "healthyThreshold": number, "unhealthyThreshold": 2,
        }]))}),
        "balancer" => {
            json!({"loadBalancer": maybe(json!({"targetGroupLabels": {"a": word}, "maxOpeningTrafficDuration": 60}))})
        }
        "resources" => template(json!({"resources": {"cores": 2 * number, "memory": 1.5 * f64::from(number)}})),
        "metadata" => {
            template(json!({"metadata": maybe(json!({"user-data": format!("{word}\n\"é\"\n")})), "description": word}))
        }
        "placement" => template(
            json!({"schedulingPolicy": {"preemptible": flag}, "placementPolicy": maybe(json!({"placementGroupId": word}))}),
        ),
        "disks" => template(json!({"secondaryDisks": maybe(json!(vec![
            json!({"mode": "READ_WRITE", "initializeParams": {"size": 0.5, "type": "network-ssd"}}); number as usize - 1
        ]))})),
        "network" => {
            interface["nat"] = json!(flag);
            interface["natDnsRecords"] = maybe(json!([{"fqdn": word, "ttl": number - 2, "ptr": false}]));
            template(json!({"networkInterfaces": [interface]}))
        }
        _ => unreachable!("{part} is no part"),
    }
}

#[test]
fn any_valid_edit_of_a_group_reads_back() {
    let (lab, mut random) = (Lab::with(&["--still", "--speed", "500"]), fastrand::Rng::with_seed(3));
    let mut parts = PARTS.repeat(3);
    random.shuffle(&mut parts);
    for part in parts {
        let patch = random_change(&mut random, part, &lab.args(GROUP, "ingest"));
        lab.edit_reads_back(GROUP, "ingest", &patch);
    }
}

#[test]
fn any_valid_edit_of_an_instance_reads_back() {
    let (lab, mut random) = (Lab::new(), fastrand::Rng::with_seed(5));
    let id = lab.get(INSTANCE, "bastion")["id"].take();
    for _ in 0..10 {
        let field = ["name", "labels", "description"][random.usize(..3)];
        let word = format!("w_{}", random.u8(..));
        let value = if field == "labels" { json!({word.clone(): word}) } else { json!(word) };
        lab.edit_reads_back(INSTANCE, id.as_str().unwrap(), &json!({field: (random.u8(..4) > 0).then_some(value)}));
    }
}
