//! NetworkPolicy.

use crate::{
    error::Result,
    kinds::Kind,
    object::{Edit, Path},
    rules::{SelectorField, SelectorForm},
    translate::{Pass, selectors},
};

pub static NETWORK_POLICY: Kind = Kind {
    api_version: "networking.k8s.io/v1",
    name: "NetworkPolicy",
    selectors: &[SelectorField {
        path: Path::of("spec.podSelector"),
        form: SelectorForm::Selector,
        absent_means_all: true,
    }],
    rewrite,
    mutable: &["spec.podSelector", "spec.ingress", "spec.egress", "spec.policyTypes"],
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, policy: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("selectors", policy, |pass, policy| {
        policy.each("spec.ingress[*].from[*]", |peer| rewrite_peer(pass, peer))?;
        policy.each("spec.egress[*].to[*]", |peer| rewrite_peer(pass, peer))
    })
}

/// All of the tenant's pods are in the policy's host namespace, so a selector over namespaces becomes one over pods.
fn rewrite_peer<'a>(pass: &mut Pass<'a>, peer: &mut Edit<'_, 'a>) -> Result<()> {
    let namespaces = selectors::take_namespace_selector(pass, peer, "namespaceSelector")?;
    if namespaces.is_none() && peer.view().get("podSelector")?.is_none() && peer.view().get("ipBlock")?.is_some() {
        return Ok(());
    }
    peer.ensure("podSelector", |pods| match &namespaces {
        None => selectors::confine(pass, pods),
        Some(namespaces) => selectors::confine_to_tenant(pass, pods).and_then(|()| selectors::narrow(pods, namespaces)),
    })
}
