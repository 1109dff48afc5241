//! The HorizontalPodAutoscaler of a workload, which decides its replicas in place of the manifest.

use super::manifests::{Manifest, Manifests};

#[derive(Debug, Clone, Copy)]
pub struct Autoscaler<'m> {
    pub name: &'m str,
    pub min: i64,
    pub max: i64,
}

impl<'m> Autoscaler<'m> {
    pub fn of(workload: &Manifest, input: &'m Manifests) -> Option<Self> {
        input.find("HorizontalPodAutoscaler", &workload.id.namespace, "").into_iter().find_map(|manifest| {
            let object = manifest.object()?;
            let target = ["spec.scaleTargetRef.kind", "spec.scaleTargetRef.name"].map(|it| object.tree.text_at(it));
            let min = object.view().integer("spec.minReplicas").ok()?.unwrap_or(1);
            let max = object.view().integer("spec.maxReplicas").ok()??.max(min);
            (target == [&workload.id.kind, &workload.id.name]).then_some(Self { name: &manifest.id.name, min, max })
        })
    }
}

/// The workload with the replicas that it has at least, once its autoscaler has seen it.
pub fn at_rest(workload: &Manifest, input: &Manifests) -> Manifest {
    Autoscaler::of(workload, input).map_or_else(|| workload.clone(), |it| workload.with_replicas(it.min))
}
