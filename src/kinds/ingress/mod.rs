//! Ingress, with the annotations by which common controllers name objects.

pub mod alb;
mod nginx;

use super::cert_manager;
use crate::{
    error::Result,
    kinds::Kind,
    object::Edit,
    translate::{
        Pass, dns_names,
        references::{self, named},
    },
};

/// URLs that the controller itself calls. Those to which it sends a browser are not inside the cluster.
const URLS: [&str; 5] = [
    r#"["nginx.ingress.kubernetes.io/auth-url"]"#,
    r#"["nginx.ingress.kubernetes.io/mirror-target"]"#,
    r#"["ingress.kubernetes.io/auth-url"]"#,
    r#"["haproxy-ingress.github.io/auth-url"]"#,
    r#"["k8s.apisix.apache.org/auth-uri"]"#,
];

pub static INGRESS: Kind = Kind {
    api_version: "networking.k8s.io/v1",
    name: "Ingress",
    references: &[
        named("spec.defaultBackend.service.name", "Service"),
        named("spec.rules[*].http.paths[*].backend.service.name", "Service"),
        named("spec.tls[*].secretName", "Secret"),
    ],
    rewrite,
    withheld_annotations: &["field.cattle.io/publicEndpoints"],
    annotation_key: alb::host_key,
    mutable: &["spec.defaultBackend", "spec.rules", "spec.tls"],
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, ingress: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("references", ingress, |pass, ingress| {
        for path in ["spec.defaultBackend.resource", "spec.rules[*].http.paths[*].backend.resource"] {
            ingress.each(path, |resource| references::rename_typed(pass, resource, "apiGroup"))?;
        }
        ingress.each("metadata.annotations", |annotations| {
            for path in URLS {
                annotations.rewrite_text(path, |url| dns_names::url_on_host(pass.tenant, url))?;
            }
            cert_manager::rewrite(pass, annotations)?;
            nginx::rewrite(pass, annotations)?;
            alb::rewrite(pass, annotations)
        })
    })
}
