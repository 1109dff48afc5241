//! Ingress, with the annotations by which two common controllers name objects.

mod alb;
mod nginx;

use crate::{
    error::Result,
    kinds::Kind,
    object::Edit,
    translate::{
        Pass,
        references::{self, named},
    },
};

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
            nginx::rewrite(pass, annotations)?;
            alb::rewrite(pass, annotations)
        })
    })
}
