//! ResourceClaim and ResourceClaimTemplate. Their device classes are the host's own.

use crate::{
    error::Result,
    kinds::{Demand, Kind},
    object::Edit,
    tenant::Naming,
    translate::{Pass, metadata},
};

pub static RESOURCE_CLAIM: Kind = Kind {
    api_version: "resource.k8s.io/v1",
    name: "ResourceClaim",
    demand: |sync| Demand::of(sync.resource_claims),

    naming: Naming::Short,
    others_are_immutable: true,
    // It names host pods, which the virtual cluster's controller would take for deleted ones.
    way_back: |back| back.mirror(|back, status| back.keep_own(status, &["reservedFor"])),
    ..Kind::PLAIN
};

pub static RESOURCE_CLAIM_TEMPLATE: Kind = Kind {
    api_version: "resource.k8s.io/v1",
    name: "ResourceClaimTemplate",
    demand: |sync| Demand::of(sync.resource_claim_templates),

    naming: Naming::Short,
    rewrite: rewrite_template,
    others_are_immutable: true,
    ..Kind::PLAIN
};

/// The host copies `spec.metadata` onto the claims that it makes, so it must not hold markers.
fn rewrite_template<'a>(pass: &mut Pass<'a>, template: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("annotations", template, |pass, at| at.each("spec", |spec| metadata::filter_annotations(pass, spec)))?;
    pass.rule("labels.isolate", template, |pass, at| at.each("spec.metadata.labels", |map| metadata::labels(pass, map)))
}
