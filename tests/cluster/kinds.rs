//! Every kind between two real API servers: they accept the writes, and what they store needs no more.

use serde_json::{Value, json};

use crate::{
    pair::{Pair, create, get, patch, url},
    support::{
        cases::{load, merged, mismatches},
        server::{Answer, proto::Action, request},
    },
};

const CUSTOM_RESOURCE_GROUPS: [&str; 2] = ["snapshot.storage.k8s.io", "gateway.networking.k8s.io"];

impl Pair {
    fn ask_host(&self, object: &Value) -> Answer {
        let call = request(&get(&self.tenant, object)).related(&self.related);
        let name = self.client.translate(call.clone()).unwrap().object;
        let copy = name.get("kind").and_then(|_| self.host.call("GET", &url(&name), None).ok());
        self.client.translate(copy.map_or(call.clone(), |copy| call.current(&copy))).unwrap()
    }

    fn ask_virtual(&self, object: &Value, copy: &Value) -> Answer {
        self.client
            .translate(request(&get(&self.host, copy)).current(&get(&self.tenant, object)).toward_virtual())
            .unwrap()
    }

    /// Syncs to the host, and checks that one round was enough. Returns the stored copy and the subresources written.
    fn push(&self, object: &Value) -> (Value, Vec<String>) {
        let answer = self.ask_host(object);
        assert!(matches!(answer.action, Action::Create | Action::Update) && answer.findings.is_empty(), "{answer:?}");
        self.write(&answer.writes, &answer.object);
        assert_eq!(self.ask_host(object).writes, [], "{}", object["kind"]);
        (get(&self.host, &answer.object), answer.writes.into_iter().map(|write| write.subresource).collect())
    }

    /// The same towards the virtual cluster. Returns the stored object.
    fn pull(&self, object: &Value, copy: &Value) -> Value {
        let answer = self.ask_virtual(object, copy);
        self.write(&answer.writes, &answer.object);
        assert_eq!(self.ask_virtual(object, copy).writes, [], "{}", object["kind"]);
        get(&self.tenant, object)
    }
}

/// One test, so that the scenes share two control planes.
#[test]
fn real_api_servers_accept_every_write() {
    let mut pair = Pair::start();
    every_kind_is_created_and_updated(&mut pair);
    a_pod_lives_through_every_subresource(&pair);
    a_service_changes_its_address_even_after_a_failure(&pair);
    a_service_goes_through_every_type(&pair);
    a_service_keeps_its_chosen_address_through_every_family_policy(&pair);
    a_claim_is_bound_and_grows(&pair);
    a_volume_is_bound_freed_and_pinned(&pair);
    nodes_and_events_come_back(&pair);
}

fn every_kind_is_created_and_updated(pair: &mut Pair) {
    let is_served = |object: &Value| {
        !CUSTOM_RESOURCE_GROUPS.iter().any(|it| object["apiVersion"].as_str().unwrap().starts_with(it))
    };
    for case in load("kinds").into_iter().filter(|case| is_served(&case.object)) {
        pair.related = case.related;
        let object = create(&pair.tenant, &merged(&case.object, &json!({"metadata": {"uid": null}})));
        let (copy, _) = pair.push(&object);
        pair.pull(&object, &copy);
        patch(&pair.tenant, &object, "", &case.edit.unwrap());
        pair.push(&object);
        pair.pull(&object, &copy);
    }
}

fn in_shop(kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "shop"}, "spec": spec})
}

fn a_pod_lives_through_every_subresource(pair: &Pair) {
    let spec = json!({
        "containers": [{"name": "app", "image": "web:1", "resources": {"requests": {"cpu": "100m"}}}],
        "schedulingGates": [{"name": "example.com/quota"}],
        "readinessGates": [{"conditionType": "example.com/warm"}],
    });
    let pod = create(&pair.tenant, &in_shop("Pod", "long-life", &spec));
    let (copy, _) = pair.push(&pod);

    let mut spec = pod["spec"].clone();
    spec["containers"][0]["image"] = json!("web:2");
    spec["tolerations"][0]["tolerationSeconds"] = json!(5);
    spec["tolerations"].as_array_mut().unwrap().push(json!({"key": "gpu", "operator": "Exists"}));
    patch(
        &pair.tenant,
        &pod,
        "",
        &json!({"spec": merged(&spec, &json!({"schedulingGates": [], "nodeSelector": {"zone": "b"}}))}),
    );
    spec["containers"][0]["resources"]["requests"]["cpu"] = json!("200m");
    patch(&pair.tenant, &pod, "resize", &json!({"spec": {"containers": spec["containers"]}}));
    patch(
        &pair.tenant,
        &pod,
        "ephemeralcontainers",
        &json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": "sh"}]}}),
    );
    let warm = json!({"type": "example.com/warm", "status": "True"});
    patch(&pair.tenant, &pod, "status", &json!({"status": {"conditions": [warm]}}));
    let (stored, subresources) = pair.push(&pod);
    assert_eq!(subresources, ["", "resize", "ephemeralcontainers", "", "status"]);
    assert_eq!(stored["spec"]["containers"][0]["resources"]["requests"]["cpu"], "200m");
    assert_eq!(
        (&stored["spec"]["nodeSelector"]["zone"], &stored["spec"]["schedulingGates"]),
        (&json!("b"), &Value::Null)
    );

    let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": copy["metadata"]["name"]}, "target": {"name": "one"}});
    pair.host.call("POST", &format!("{}/binding", url(&copy)), Some(&binding)).unwrap();
    patch(&pair.host, &copy, "status", &json!({"status": {"phase": "Running"}}));
    let running = pair.pull(&pod, &copy);
    assert_eq!((&running["spec"]["nodeName"], &running["status"]["phase"]), (&json!("one"), &json!("Running")));

    pair.host.call("DELETE", &format!("{}?gracePeriodSeconds=20", url(&copy)), None).unwrap();
    let evicted = pair.client.update(&running, &get(&pair.host, &copy)).unwrap();
    pair.write(&evicted.writes, &evicted.object);
    assert_eq!(get(&pair.tenant, &pod)["metadata"]["deletionGracePeriodSeconds"], 20);
    pair.host.call("DELETE", &format!("{}?gracePeriodSeconds=0", url(&copy)), None).unwrap();
    let ended = pair.ask_host(&pod);
    pair.write(&ended.writes, &ended.object);
    assert_eq!(pair.tenant.call("GET", &url(&pod), None).unwrap_err()["reason"], "NotFound");
}

fn a_service_changes_its_address_even_after_a_failure(pair: &Pair) {
    for writes_before_failure in 0..3_usize {
        let chosen = 30010 + writes_before_failure;
        let spec = json!({
            "type": "LoadBalancer", "externalTrafficPolicy": "Local", "internalTrafficPolicy": "Local",
            "loadBalancerClass": "example.com/lb", "loadBalancerSourceRanges": ["192.0.2.0/24"], "sessionAffinity": "ClientIP",
            // From the part of the range that an API server allocates last, so the host's differs.
            "clusterIP": format!("10.96.0.{}", 20 + writes_before_failure),
            "ports": [{"name": "a", "port": 80, "nodePort": chosen}, {"name": "b", "port": 81}],
        });
        let service = create(&pair.tenant, &in_shop("Service", &format!("moved-{writes_before_failure}"), &spec));
        // As if the address had been allocated.
        let mut managers = service["metadata"]["managedFields"].clone();
        managers[0]["fieldsV1"]["f:spec"].as_object_mut().unwrap().remove("f:clusterIP");
        patch(&pair.tenant, &service, "", &json!({"metadata": {"managedFields": managers}}));
        let (copy, _) = pair.push(&service);
        assert_eq!(copy["spec"]["ports"][0]["nodePort"], chosen);
        patch(&pair.host, &copy, "status", &json!({"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.9"}]}}}));

        pair.write(&pair.ask_virtual(&service, &copy).writes[..writes_before_failure], &Value::Null);
        let meanwhile = pair.ask_host(&service);
        assert_eq!(meanwhile.object["spec"], copy["spec"]);
        let moved = pair.pull(&service, &copy);

        assert_eq!((&moved["metadata"]["uid"], &moved["spec"]), (&service["metadata"]["uid"], &copy["spec"]));
        assert_eq!(moved["status"]["loadBalancer"]["ingress"][0]["ip"], "192.0.2.9");
        assert!(moved["metadata"]["annotations"].is_null(), "{moved}");
        let managers = moved["metadata"]["managedFields"].as_array().unwrap();
        assert!(managers.iter().all(|it| it["manager"] != "vtranslate" || it["subresource"] == "status"), "{moved}");
    }
}

fn a_service_goes_through_every_type(pair: &Pair) {
    let service = create(&pair.tenant, &in_shop("Service", "shifty", &json!({"ports": [{"name": "a", "port": 80}]})));
    let (copy, _) = pair.push(&service);
    for change in [
        json!({"type": "NodePort"}),
        json!({"type": "LoadBalancer", "externalTrafficPolicy": "Local", "loadBalancerClass": "example.com/lb"}),
        json!({"ports": [{"name": "a", "port": 8080}, {"name": "b", "port": 81, "nodePort": 30020}]}),
        json!({"externalTrafficPolicy": "Cluster"}),
        json!({"type": "ExternalName", "externalName": "example.com"}),
        json!({"type": "ClusterIP", "externalName": null}),
    ] {
        patch(&pair.tenant, &service, "", &json!({"spec": change}));
        let (stored, _) = pair.push(&service);
        assert_eq!(pair.pull(&service, &copy)["spec"], stored["spec"], "after {change}");
    }
}

fn a_service_keeps_its_chosen_address_through_every_family_policy(pair: &Pair) {
    let spec = json!({"clusterIP": "10.96.0.40", "ports": [{"port": 80}]});
    let service = create(&pair.tenant, &in_shop("Service", "fixed", &spec));
    let (copy, _) = pair.push(&service);
    for (change, addresses) in [
        (json!({"ipFamilyPolicy": "PreferDualStack"}), 2),
        (json!({"ipFamilyPolicy": "SingleStack"}), 1),
        (json!({"ipFamilyPolicy": "RequireDualStack", "clusterIPs": ["10.96.0.40", "fd00:96::40"]}), 2),
        (json!({"ipFamilyPolicy": "SingleStack"}), 1),
    ] {
        patch(&pair.tenant, &service, "", &json!({"spec": change}));
        assert_eq!(pair.ask_virtual(&service, &copy).writes, [], "{change} is undone");
        let (stored, _) = pair.push(&service);
        assert_eq!(mismatches(&stored["spec"], &merged(&spec, &change), ""), Vec::<String>::new());
        assert_eq!(stored["spec"]["clusterIPs"].as_array().unwrap().len(), addresses);
        assert_eq!(pair.pull(&service, &copy)["spec"], stored["spec"], "after {change}");
        assert_eq!(pair.ask_host(&service).object["spec"], stored["spec"], "after {change}");
    }
}

fn a_volume_is_bound_freed_and_pinned(pair: &Pair) {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}});
    let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "kept"}, "spec": spec});
    let (copy, _) = pair.push(&create(&pair.tenant, &volume));
    let claim = json!({"namespace": "team-a", "name": "gone-x-shop-x-a", "uid": "host-claim"});
    patch(&pair.host, &copy, "", &json!({"spec": {"claimRef": claim}}));
    patch(&pair.host, &copy, "status", &json!({"status": {"phase": "Released"}}));
    assert_eq!(pair.pull(&volume, &copy)["spec"]["claimRef"]["name"], "gone");
    assert_eq!(pair.push(&volume).0["spec"]["claimRef"], claim);

    let term = json!({"matchExpressions": [{"key": "zone", "operator": "Exists"}]});
    let edit = json!({"spec": {"claimRef": null, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}});
    patch(&pair.tenant, &volume, "", &edit);
    pair.pull(&volume, &copy);
    for stored in [pair.push(&volume).0, pair.pull(&volume, &copy)] {
        assert_eq!(mismatches(&stored, &edit, ""), Vec::<String>::new());
    }
}

fn a_claim_is_bound_and_grows(pair: &Pair) {
    for plane in [&pair.tenant, &pair.host] {
        let class = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "big"}});
        create(plane, &merged(&class, &json!({"provisioner": "example.com/disk", "allowVolumeExpansion": true})));
    }
    let size = |size| json!({"resources": {"requests": {"storage": size}}});
    let spec = merged(&size("1Gi"), &json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "big"}));
    let claim = create(&pair.tenant, &in_shop("PersistentVolumeClaim", "growing", &spec));
    let (copy, _) = pair.push(&claim);
    patch(&pair.host, &copy, "", &json!({"spec": {"volumeName": "pvc-1"}}));
    patch(&pair.host, &copy, "status", &json!({"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}));
    assert_eq!(pair.pull(&claim, &copy)["spec"]["volumeName"], "pvc-1");
    patch(&pair.tenant, &claim, "", &json!({"spec": size("2Gi")}));
    assert_eq!(pair.push(&claim).0["spec"]["resources"], size("2Gi")["resources"]);
}

fn nodes_and_events_come_back(pair: &Pair) {
    let claim = get(&pair.tenant, &in_shop("PersistentVolumeClaim", "growing", &Value::Null));
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "one", "labels": {"old": "1"}}});
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "growing-x-shop-x-a.1", "namespace": "team-a"}, "count": 1,
        "involvedObject": {"kind": "PersistentVolumeClaim", "namespace": "team-a", "name": "growing-x-shop-x-a"},
    });
    let cordon = json!({"metadata": {"labels": {"old": null}}, "spec": {"unschedulable": true}});
    for (object, edit) in [(node, cordon), (event, json!({"count": 2}))] {
        let call = |object: &Value| request(object).related(std::slice::from_ref(&claim)).toward_virtual();
        let created = pair.client.translate(call(&create(&pair.host, &object))).unwrap();
        pair.write(&created.writes, &created.object);
        let edited = call(&patch(&pair.host, &object, "", &edit));
        let updated = pair.client.translate(edited.clone().current(&get(&pair.tenant, &created.object))).unwrap();
        pair.write(&updated.writes, &updated.object);
        let stored = get(&pair.tenant, &created.object);
        assert_eq!(mismatches(&stored, &edit, ""), Vec::<String>::new());
        assert_eq!(pair.client.translate(edited.current(&stored)).unwrap().action, Action::None);
    }
}
