//! Gateway and BackendTLSPolicy. A Gateway's class is the host's own.

use super::{cert_manager, reference_grant::rename_all};
use crate::{
    error::Result,
    kinds::Kind,
    object::Edit,
    translate::{Pass, selectors},
};

pub static GATEWAY: Kind = Kind {
    api_version: "gateway.networking.k8s.io/v1",
    name: "Gateway",
    rewrite: rewrite_gateway,
    mutable: &["spec.listeners", "spec.addresses", "spec.infrastructure", "spec.tls"],
    ..Kind::PLAIN
};

pub static BACKEND_TLS_POLICY: Kind = Kind {
    api_version: "gateway.networking.k8s.io/v1",
    name: "BackendTLSPolicy",
    rewrite: |pass, policy| {
        pass.rule("references", policy, |pass, policy| {
            rename_all(pass, policy, &["spec.targetRefs[*]"], "Service")?;
            rename_all(pass, policy, &["spec.validation.caCertificateRefs[*]"], "ConfigMap")
        })
    },
    mutable: &["spec.targetRefs", "spec.validation", "spec.options"],
    way_back: |back| back.mirror(|back, status| back.restore_names(status, "ancestors[*].ancestorRef")),
    ..Kind::PLAIN
};

const SECRETS: &[&str] = &[
    "spec.listeners[*].tls.certificateRefs[*]",
    "spec.tls.backend.clientCertificateRef",
    "spec.backendTLS.clientCertificateRef",
];
const CONFIG_MAPS: &[&str] = &[
    "spec.listeners[*].tls.frontendValidation.caCertificateRefs[*]",
    "spec.tls.frontend.default.validation.caCertificateRefs[*]",
    "spec.tls.frontend.perPort[*].tls.validation.caCertificateRefs[*]",
    "spec.infrastructure.parametersRef",
];

fn rewrite_gateway<'a>(pass: &mut Pass<'a>, gateway: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("references", gateway, |pass, gateway| {
        gateway.each("metadata.annotations", |annotations| cert_manager::rewrite(pass, annotations))?;
        rename_all(pass, gateway, SECRETS, "Secret")?;
        rename_all(pass, gateway, CONFIG_MAPS, "ConfigMap")
    })?;
    // These go onto the pods that the host's controller makes, where they could pass for markers.
    pass.rule("labels.isolate", gateway, |pass, gateway| {
        gateway.each("spec.infrastructure.labels", |labels| selectors::rename_labels(pass, labels))
    })?;
    // Anything wider would admit the host's routes. Which of the tenant's may attach is checked on each route.
    pass.rule("gateways.allowedRoutes", gateway, |_, gateway| {
        ["spec.listeners[*].allowedRoutes.namespaces", "spec.allowedListeners.namespaces"].iter().try_for_each(|path| {
            gateway.each(path, |namespaces| {
                namespaces.remove("selector")?;
                namespaces.rewrite_text("from", |from| matches!(from, "All" | "Selector").then(|| "Same".into()))
            })
        })
    })
}
