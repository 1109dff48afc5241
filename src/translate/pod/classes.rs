//! References whose treatment depends on the rules' `sync`, and fields that depend on the host's version.

use super::{Subject, identity};
use crate::{
    error::Result,
    kinds::priority_class::HIGHEST_USER_PRIORITY,
    object::Edit,
    rules::SyncMode,
    translate::{
        Pass,
        references::{self, Target},
    },
};

pub fn service_account<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    let rules = &pass.tenant.rules;
    let own = identity::service_account(&pod.view())?.to_owned();
    pod.ensure("spec", |spec| {
        match rules.sync.service_accounts {
            SyncMode::None => spec.set("serviceAccountName", rules.pods.service_account_name.as_str()),
            SyncMode::FromHost => spec.set("serviceAccountName", own.clone()),
            SyncMode::ToHost => {
                let on_host = references::host_name(pass, Target::core("ServiceAccount"), &own, pass.namespace());
                spec.set("serviceAccountName", on_host)
            }
        }?;
        spec.remove("serviceAccount")?;
        // The pod's token is for the virtual cluster, and comes as a volume of its own.
        spec.set("automountServiceAccountToken", false)
    })
}

pub fn priority<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    // Admission refuses a pod whose priority or preemption policy is not its class's, or the default class's.
    fn drop_class(spec: &mut Edit<'_, '_>) -> Result<()> {
        ["priorityClassName", "priority", "preemptionPolicy"].iter().try_for_each(|field| spec.remove(field).map(drop))
    }
    let rules = &pass.tenant.rules;
    pod.each("spec", |spec| {
        match rules.sync.priority_classes {
            SyncMode::None => drop_class(spec)?,
            _ if spec.view().text("priorityClassName")?.is_empty() => drop_class(spec)?,
            SyncMode::FromHost => {}
            SyncMode::ToHost => {
                let target = Target { group: "scheduling.k8s.io", kind: "PriorityClass" };
                references::rename(pass, spec, target, "priorityClassName", None)?;
                let capped = spec.view().integer("priority")?.map(|priority| priority.min(HIGHEST_USER_PRIORITY));
                spec.set("priority", capped)?;
            }
        }
        if !rules.pods.priority_class_name.is_empty() && spec.view().text("priorityClassName")?.is_empty() {
            spec.set("priorityClassName", rules.pods.priority_class_name.as_str())?;
        }
        Ok(())
    })
}

pub fn runtime<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    let enforced = pass.tenant.rules.pods.runtime_class_name.as_str();
    if enforced.is_empty() || pod.view().text("spec.runtimeClassName")? == enforced {
        return Ok(());
    }
    // The overhead came from the class that goes, and admission refuses any but the new class's.
    pod.remove("spec.overhead")?;
    pod.set("spec.runtimeClassName", enforced)
}

pub fn resource_claims<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    let sync = &pass.tenant.rules.sync;
    for (mode, kind, path) in [
        (sync.resource_claims, "ResourceClaim", "spec.resourceClaims[*].resourceClaimName"),
        (sync.resource_claim_templates, "ResourceClaimTemplate", "spec.resourceClaims[*].resourceClaimTemplateName"),
    ] {
        if mode == SyncMode::ToHost {
            references::rename(pass, pod, Target { group: "resource.k8s.io", kind }, path, None)?;
        }
    }
    Ok(())
}

pub fn pod_level_resources<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    if pass.host_is_before(34) && pod.remove("spec.resources")?.is_some_and(|resources| !resources.is_empty()) {
        let message = "the host has pod-level resources only from Kubernetes 1.34; set them on the containers";
        pass.warn_unsupported(pod, subject, "spec.resources", message);
    }
    Ok(())
}
