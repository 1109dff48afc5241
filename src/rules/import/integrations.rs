//! vcluster's integrations, as presets.

use serde_json::{Value as Json, json};

use super::{escaped, is_enabled, is_set, warning};
use crate::{
    rules::presets::Preset,
    yaml::{Problem, Yaml},
};

/// What the integrations come to, under each key of the rules.
#[derive(Default)]
pub(super) struct Integrations {
    pub presets: Vec<Json>,
    pub resources: Vec<Json>,
    pub imports: Vec<Json>,
}

const CERT_MANAGER: &str = "integrations.certManager";
const EXTERNAL_SECRETS: &str = "integrations.externalSecrets";

pub(super) fn convert(config: &Yaml, warnings: &mut Vec<Problem>) -> Integrations {
    let mut all = Integrations::default();
    let enabled = |setting| config.find(setting).filter(|section| is_enabled(Some(section)));
    if let Some(section) = enabled(CERT_MANAGER) {
        all.cert_manager(section, warnings);
    }
    if let Some(section) = enabled(EXTERNAL_SECRETS) {
        all.external_secrets(section, warnings);
    }
    all
}

impl Integrations {
    fn cert_manager(&mut self, section: &Yaml, warnings: &mut Vec<Problem>) {
        let is_on = |switch| section.find(switch).is_none_or(|it| it.get("enabled").is_none() || is_enabled(Some(it)));
        let switches = [("Certificate", "sync.toHost.certificates"), ("Issuer", "sync.toHost.issuers")];
        let is_off = |kind: &str| switches.iter().any(|(switched, switch)| *switched == kind && !is_on(switch));
        self.preset("cert-manager", is_off);
        warnings.push(stricter(section, CERT_MANAGER, "cert-manager"));
        if is_on("sync.fromHost.clusterIssuers") {
            let labels = section.find("sync.fromHost.clusterIssuers.selector.labels").filter(|labels| is_set(labels));
            let selector = labels.map(|labels| json!({"matchLabels": escaped(labels)}));
            self.import("cert-manager.io", "ClusterIssuer", selector);
        }
    }

    fn external_secrets(&mut self, section: &Yaml, warnings: &mut Vec<Problem>) {
        let selector_of = |kind: &str| {
            let selector = section.find(&format!("sync.{kind}.selector"));
            selector.filter(|selector| selector.entries().iter().any(|part| is_set(&part.value)))
        };
        let has_stores = is_enabled(section.find("sync.toHost.stores"));
        let narrowed = selector_of("toHost.externalSecrets").or(selector_of("toHost.stores").filter(|_| has_stores));
        let mut keys = section.get("sync").into_iter().flat_map(Yaml::entries);
        let older = keys.find(|entry| !matches!(&*entry.key, "toHost" | "fromHost")).map(|entry| &entry.value);
        if let Some(place) = narrowed.or(older) {
            let message = "not carried over: the preset external-secrets syncs every object of its kinds; \
                           name it if that suits you";
            return warnings.push(warning(place, EXTERNAL_SECRETS, message));
        }
        self.preset("external-secrets", |kind| !(kind == "ExternalSecret" || (kind == "SecretStore" && has_stores)));
        warnings.push(stricter(section, EXTERNAL_SECRETS, "external-secrets"));
        if !is_enabled(section.find("sync.fromHost.clusterStores")) {
            return;
        }
        let selector = selector_of("fromHost.clusterStores");
        self.import("external-secrets.io", "ClusterSecretStore", selector.map(|it| escaped(it).to_json()));
        if let Some(selector) = selector {
            let message = "the selected stores are imported, but cannot be used until you allow cluster-stores by name";
            warnings.push(warning(selector, EXTERNAL_SECRETS, message));
        } else {
            let allow = [json!({"name": "cluster-stores"})];
            self.resources.push(json!({"group": "external-secrets.io", "kind": "ExternalSecret", "allow": allow}));
        }
    }

    /// Names a preset, less the kinds that vcluster did not sync.
    fn preset(&mut self, name: &str, is_off: impl Fn(&str) -> bool) {
        self.presets.push(name.into());
        let entries = Preset::named(name).and_then(Preset::contents).into_iter().flat_map(|preset| &preset.entries);
        let off = entries.filter(|entry| is_off(&entry.kind));
        self.resources.extend(off.map(|entry| json!({"group": entry.group, "kind": entry.kind, "sync": "none"})));
    }

    fn import(&mut self, group: &str, kind: &str, selector: Option<Json>) {
        self.imports.push(match selector {
            Some(selector) => json!({"group": group, "kind": kind, "selector": selector}),
            None => json!({"group": group, "kind": kind, "from": "*"}),
        });
    }
}

fn stricter(section: &Yaml, setting: &str, preset: &str) -> Problem {
    let message = format!("the preset refuses what reaches past a tenant; see `vtranslate rules preset {preset}`");
    warning(section, setting, &message)
}
