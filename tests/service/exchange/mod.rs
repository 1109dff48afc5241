//! `SyncObject`: both sides in one call, with the order, the confirmations and the look-ups.

mod amend;
mod budgets;
mod definitions;
mod events;
mod imports;
mod kinds;
mod made_on_host;
mod namesakes;
mod presets;
mod stored;
mod tokens;
mod volumes;

use serde_json::{Value, json};

use crate::{
    cases::{FILES, Servers, request_of},
    needs::{is_wanted, trimmed},
    support::{
        cases::{load, merged},
        server::{
            Client, Server, cluster, from_object,
            proto::{Action, Direction, LookUp, ObjectRef, Side, Summary, SyncObjectRequest, SyncObjectResponse, Verb},
            to_object,
        },
    },
};

/// 2030-01-01T00:00:00Z.
const NOW: i64 = 1_893_456_000;

/// The other objects of two clusters. A look-up's selector is taken to match all that are not of another namespace.
#[derive(Default)]
struct World {
    own: Vec<Value>,
    host: Vec<Value>,
}

fn object(api_version: &str, kind: &str, name: &str, rest: &Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "uid": format!("uid-{name}"), "labels": {"app": "web"}});
    merged(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), rest)
}

fn stored(copy: &Value) -> Value {
    merged(copy, &json!({"metadata": {"uid": "host-uid", "resourceVersion": "5"}}))
}

fn ask(subject: &Value, [own, host]: [Option<&Value>; 2]) -> SyncObjectRequest {
    let text = |pointer| subject.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let (api_version, kind) = (text("/apiVersion"), text("/kind"));
    let (namespace, name) = (text("/metadata/namespace"), text("/metadata/name"));
    SyncObjectRequest {
        subject: Some(ObjectRef { api_version, kind, namespace, name, ..ObjectRef::default() }),
        virtual_object: own.map(to_object),
        host_object: host.map(to_object),
        cluster: Some(cluster()),
        now: NOW,
        ..SyncObjectRequest::default()
    }
}

fn confirmed(request: SyncObjectRequest) -> SyncObjectRequest {
    SyncObjectRequest { confirmed: true, ..request }
}

impl World {
    fn find(&self, look_up: &LookUp) -> LookUp {
        let (need, mut rows) = (look_up.objects.as_ref().unwrap(), Vec::<(Value, i32)>::new());
        let side = if look_up.side() == Side::Host { &self.host } else { &self.own };
        let is_selected = |object: &&Value| {
            let marked = object["metadata"]["labels"]["vcluster.loft.sh/namespace"].as_str();
            let selected = need.label_selector.split(',').find_map(|it| it.strip_prefix("vcluster.loft.sh/namespace="));
            is_wanted(object, need) && marked.zip(selected).is_none_or(|(marked, selected)| marked == selected)
        };
        for found in side.iter().filter(is_selected).map(|object| trimmed(object, need)) {
            match rows.iter_mut().find(|(row, _)| *row == found) {
                Some((_, count)) => *count += 1,
                None => rows.push((found, 1)),
            }
        }
        let counts = rows.iter().filter(|_| look_up.summary() == Summary::Counted).map(|(_, count)| *count).collect();
        LookUp { found: rows.iter().map(|(row, _)| to_object(row)).collect(), counts, ..look_up.clone() }
    }

    /// Makes look-ups until the answer is no preview, or asks for no others. Gives the last request too.
    fn exchange(&self, client: &Client, mut request: SyncObjectRequest) -> (SyncObjectResponse, SyncObjectRequest) {
        loop {
            let answer = client.call(async |mut stub| stub.sync_object(request.clone()).await).unwrap();
            let look_ups: Vec<_> = answer.look_ups.iter().map(|look_up| self.find(look_up)).collect();
            if answer.action() != Action::Preview || look_ups == request.look_ups {
                return (answer, request);
            }
            request.look_ups = look_ups;
        }
    }

    fn sync(&self, client: &Client, request: SyncObjectRequest) -> SyncObjectResponse {
        self.exchange(client, request).0
    }
}

fn writes(answer: &SyncObjectResponse) -> Vec<String> {
    let words = answer.writes.iter().map(|write| {
        format!("{:?} {:?} {} {}", write.side(), write.verb(), write.target.as_ref().unwrap().kind, write.subresource)
    });
    words.map(|words| words.trim_end().to_owned()).collect()
}

fn body(answer: &SyncObjectResponse, index: usize) -> Value {
    from_object(answer.writes[index].body.as_ref())
}

fn first(answer: &SyncObjectResponse) -> Vec<String> {
    let words = answer.first.iter().map(|it| {
        let (object, role) = (it.object.as_ref().unwrap(), [("used", it.used), ("optional", it.optional)]);
        let role = role.iter().find(|(_, holds)| *holds).map_or("guard", |(word, _)| word);
        format!("{:?} {role} {} {}", it.side(), object.kind, object.name)
    });
    words.collect()
}

#[test]
fn every_case_gets_the_writes_of_its_direction() {
    let (mut servers, mut compared) = (Servers::default(), 0);
    for case in FILES.iter().flat_map(|file| load(file)).filter(|case| !case.without_context && !case.gone) {
        let (call, client) = (request_of(&case, &mut servers), servers.client(case.rules.as_ref()));
        let Ok(wanted) = client.translate(call.clone()) else { continue };
        // Tokens and budgets have an order of their own, and a write to one side can replace the way back.
        if !wanted.tokens.is_empty() || case.object["kind"] == "PodDisruptionBudget" {
            continue;
        }
        let mut sides = [&call.object, &call.current].map(|side| side.as_ref().map(|it| from_object(Some(it))));
        let is_back = call.direction() == Direction::ToVirtual;
        if is_back {
            sides.reverse();
        }
        let subject = sides.iter().flatten().next().unwrap().clone();
        let request = SyncObjectRequest {
            cluster: call.cluster.clone(),
            ..confirmed(ask(&subject, sides.each_ref().map(Option::as_ref)))
        };
        let world = World { own: call.related.iter().map(|it| from_object(Some(it))).collect(), host: Vec::new() };
        let answer = world.sync(&client, request);
        if is_back && answer.action() == Action::Delete {
            continue;
        }
        let bodies: Vec<_> = (0..answer.writes.len()).map(|index| body(&answer, index)).collect();
        for write in &wanted.writes {
            let body = if write.body.is_null() { &wanted.object } else { &write.body };
            assert!(bodies.contains(body), "{}: {body} is not among {bodies:?}", case.name);
            compared += 1;
        }
        assert_eq!((answer.virtual_object, answer.host_object), (None, None));
    }
    assert!(compared > 100, "{compared}");
}

#[test]
fn a_new_pod_waits_for_its_services_references_and_budgets() {
    let server = Server::start();
    let volumes = json!([{"name": "tls", "secret": {"secretName": "tls"}}]);
    let pod = object("v1", "Pod", "web", &json!({"spec": {"containers": [{"name": "app"}], "volumes": volumes}}));
    let service = |name, address| object("v1", "Service", name, &json!({"spec": {"clusterIP": address}}));
    let budget = |name| {
        object("policy/v1", "PodDisruptionBudget", name, &json!({"spec": {"selector": {"matchLabels": {"app": name}}}}))
    };
    let world = World {
        own: vec![service("db", "10.96.0.9"), service("peers", "None"), budget("web"), budget("db")],
        host: vec![],
    };
    let answer = world.sync(&server.client(), ask(&pod, [Some(&pod), None]));
    assert_eq!(writes(&answer), ["Host Create Pod"]);
    assert_eq!(
        first(&answer),
        ["Host optional Service db", "Host used Secret tls", "Host guard PodDisruptionBudget web"]
    );
    assert_eq!(answer.host_name.as_ref().unwrap().name, body(&answer, 0)["metadata"]["name"]);

    let copy = stored(&body(&answer, 0));
    let at_rest = world.sync(&server.client(), ask(&pod, [Some(&pod), Some(&copy)]));
    let woken_by: Vec<_> = at_rest.look_ups.iter().map(|it| it.objects.as_ref().unwrap().kind.as_str()).collect();
    assert_eq!(
        (at_rest.action(), first(&at_rest), &*at_rest.after[0].name, woken_by),
        (Action::None, vec![], "tls", vec!["Namespace"])
    );

    let running = merged(&copy, &json!({"spec": {"nodeName": "one"}, "status": {"phase": "Running"}}));
    let back = world.sync(&server.client(), ask(&pod, [Some(&pod), Some(&running)]));
    assert_eq!(
        (writes(&back), first(&back)),
        (
            vec!["Virtual Patch Pod status".into(), "Virtual Create Pod binding".into()],
            vec!["Virtual used Node one".into()]
        )
    );
    let bound = merged(&pod, &json!({"spec": {"nodeName": "one"}}));
    assert!(!back.settles && world.sync(&server.client(), ask(&pod, [Some(&bound), Some(&running)])).settles);
}

#[test]
fn a_new_pod_waits_half_a_minute_for_the_keys_that_would_win_over_a_services_variables() {
    let server = Server::start();
    let spec = json!({"containers": [{"name": "app", "envFrom": [{"secretRef": {"name": "later"}}]}]});
    let pod =
        object("v1", "Pod", "web", &json!({"metadata": {"creationTimestamp": "2030-01-01T00:00:00Z"}, "spec": spec}));
    let service =
        object("v1", "Service", "db", &json!({"spec": {"clusterIP": "10.96.0.9", "ports": [{"port": 5432}]}}));
    let sync = |own: &[&Value], now| {
        let world = World { own: own.iter().copied().cloned().collect(), host: Vec::new() };
        world.sync(&server.client(), SyncObjectRequest { now, ..ask(&pod, [Some(&pod), None]) })
    };

    let waiting = sync(&[&service], NOW + 2);
    assert_eq!((waiting.action(), waiting.again_after_seconds, writes(&waiting)), (Action::Wait, 28, vec![]));
    assert!(waiting.look_ups.iter().any(|it| it.objects.as_ref().unwrap().name == "later"));

    let secret = object("v1", "Secret", "later", &json!({"data": {"DB_PORT": ""}}));
    let variables = body(&sync(&[&service, &secret], NOW + 3), 0)["spec"]["containers"][0]["env"].to_string();
    assert!(variables.contains(r#""DB_SERVICE_HOST""#) && !variables.contains(r#""DB_PORT""#), "{variables}");

    // Late, with a clock that is far off, for a caller without one, and where no variable is at stake.
    for (own, now) in [(&[&service][..], NOW + 30), (&[&service], NOW - 3600), (&[&service], 0), (&[], NOW)] {
        assert_eq!(writes(&sync(own, now)), ["Host Create Pod"], "{now}");
    }
}

#[test]
fn a_refused_update_lets_the_status_flow_back() {
    let pod = object("v1", "Pod", "web", &json!({}));
    let copy = merged(
        &stored(&Server::start().client().create(&pod).unwrap().object),
        &json!({"status": {"phase": "Running"}}),
    );
    let server = Server::with_rules("version: 1\ndefaults: {labels: {isolate: [app]}}");
    let answer = World::default().sync(&server.client(), ask(&pod, [Some(&pod), Some(&copy)]));
    assert_eq!(
        (writes(&answer), &*answer.refusal.unwrap().reason),
        (vec!["Virtual Patch Pod status".into()], "ISOLATION_CHANGED")
    );
}

#[test]
fn nothing_is_deleted_on_the_word_of_a_cache_unless_one_side_is_terminating() {
    let server = Server::start();
    let (client, world) = (server.client(), World::default());
    let pod = object("v1", "Pod", "web", &json!({"status": {"phase": "Running"}}));
    let copy = stored(&client.create(&object("v1", "Pod", "web", &json!({}))).unwrap().object);
    let later = merged(&pod, &json!({"metadata": {"uid": "later"}}));
    for sides in [[None, Some(&copy)], [Some(&pod), None], [Some(&later), Some(&copy)]] {
        let cached = world.sync(&client, ask(&pod, sides));
        assert!(cached.confirm && cached.writes.is_empty());
        assert_eq!(world.sync(&client, confirmed(ask(&pod, sides))).writes.last().unwrap().verb(), Verb::Delete);
    }
    let going = merged(&pod, &json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}));
    assert_eq!(writes(&world.sync(&client, ask(&pod, [Some(&going), Some(&copy)]))), ["Host Delete Pod"]);
}

#[test]
fn the_copy_of_another_object_with_the_same_host_name_is_no_orphan() {
    let server = Server::start();
    let named = |name, namespace| object("v1", "ConfigMap", name, &json!({"metadata": {"namespace": namespace}}));
    let copy = stored(&server.client().create(&named("a-x-b", "c")).unwrap().object);
    let action =
        |subject| World::default().sync(&server.client(), confirmed(ask(&subject, [None, Some(&copy)]))).action();
    assert_eq!([action(named("a", "b-x-c")), action(named("a-x-b", "c"))], [Action::Skip, Action::Delete]);
}

#[test]
fn beside_another_syncer_a_tenants_object_is_left_alone() {
    let labelled = json!({"metadata": {"labels": {"vtranslate/mirror": "true"}}, "status": {"phase": "Running"}});
    let (server, pod) = (Server::start(), object("v1", "Pod", "web", &labelled));
    let request = SyncObjectRequest { mirror_only: true, ..confirmed(ask(&pod, [Some(&pod), None])) };
    let answer = World::default().sync(&server.client(), request);
    assert_eq!((answer.action(), answer.writes), (Action::Skip, vec![]));
}

#[test]
fn a_bad_request_names_its_field() {
    let server = Server::start();
    let pod = object("v1", "Pod", "web", &json!({}));
    let counted = LookUp {
        side: Side::Host.into(),
        summary: Summary::Counted.into(),
        objects: Some(ObjectRef::default()),
        found: vec![to_object(&pod)],
        ..LookUp::default()
    };
    for (request, field) in [
        (SyncObjectRequest::default(), "subject"),
        (ask(&object("v1", "Widget", "web", &json!({})), [None, None]), "subject.kind"),
        (ask(&object("v1", "Pod", "other", &json!({})), [Some(&pod), None]), "virtual_object.metadata"),
        (ask(&object("v1", "Secret", "web", &json!({})), [None, Some(&pod)]), "host_object.kind"),
        (SyncObjectRequest { look_ups: vec![LookUp::default()], ..ask(&pod, [None, None]) }, "look_ups[0].side"),
        (SyncObjectRequest { look_ups: vec![counted], ..ask(&pod, [None, None]) }, "look_ups[0].counts"),
    ] {
        assert_eq!(server.client().call(async |mut stub| stub.sync_object(request).await).unwrap_err().field, field);
    }
}
