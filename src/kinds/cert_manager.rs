//! The annotations with which an Ingress or Gateway asks cert-manager for a certificate.

use crate::{
    error::Result,
    kinds::naming_of,
    object::Edit,
    translate::{
        Pass,
        references::{self, Target},
    },
};

const GROUP: &str = "cert-manager.io";

/// Renames the issuer. A cluster-scoped one is the host's own, unless a rule covers its kind.
pub fn rewrite<'a>(pass: &mut Pass<'a>, annotations: &mut Edit<'_, 'a>) -> Result<()> {
    let stated = |key, default| pass.source.annotation(key).filter(|it| !it.is_empty()).unwrap_or(default);
    let issuer = Target {
        group: stated("cert-manager.io/issuer-group", GROUP),
        kind: stated("cert-manager.io/issuer-kind", "Issuer"),
    };
    for (path, target) in [
        (r#"["cert-manager.io/issuer"]"#, issuer),
        (r#"["cert-manager.io/cluster-issuer"]"#, Target { group: GROUP, kind: "ClusterIssuer" }),
    ] {
        // External issuers follow the convention: `AWSPCAClusterIssuer`, `ClusterOriginIssuer`.
        if !target.kind.contains("Cluster") || naming_of(pass.tenant, target.group, target.kind).is_some() {
            references::rename(pass, annotations, target, path, None)?;
        }
    }
    Ok(())
}
