//! Annotations of ingress-nginx that hold `name` or `namespace/name`.

use crate::{
    error::Result,
    object::Edit,
    translate::{
        Pass,
        references::{self, Target},
    },
};

const REFERENCES: [(&str, &str); 8] = [
    ("auth-secret", "Secret"),
    ("auth-tls-secret", "Secret"),
    ("proxy-ssl-secret", "Secret"),
    ("secure-verify-ca-secret", "Secret"),
    ("default-backend", "Service"),
    ("auth-proxy-set-headers", "ConfigMap"),
    ("custom-headers", "ConfigMap"),
    ("fastcgi-params-configmap", "ConfigMap"),
];

pub fn rewrite<'a>(pass: &mut Pass<'a>, annotations: &mut Edit<'_, 'a>) -> Result<()> {
    for (name, kind) in REFERENCES {
        annotations.rewrite_text(&format!(r#"["nginx.ingress.kubernetes.io/{name}"]"#), |value| {
            let Some((namespace, name)) = value.trim().split_once('/') else {
                return Some(references::host_name(pass, Target::core(kind), value.trim(), pass.namespace()));
            };
            let on_host = references::host_name(pass, Target::core(kind), name, namespace);
            Some(format!("{}/{on_host}", pass.tenant.id.namespace()))
        })?;
    }
    Ok(())
}
