//! A host's LimitRange.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::{
        resources::Resources,
        wire::{Keep, Read, Str, fields},
    },
};

#[derive(Debug)]
pub struct LimitRange<'a> {
    pub name: Str<'a>,
    pub namespace: Str<'a>,
    pub limits: Vec<Limit<'a>>,
}

fields! {
    /// An entry of `spec.limits`.
    pub struct Limit<'a> {
        /// `Container`, `Pod` or `PersistentVolumeClaim`.
        "type" subject: Str<'a>,
        "min" min: Resources<'a>,
        "max" max: Resources<'a>,
        "maxLimitRequestRatio" max_ratio: Resources<'a>,
        "default" default_limits: Resources<'a>,
        "defaultRequest" default_requests: Resources<'a>,
    }
}

impl<'a> Kind<'a> for LimitRange<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "v1",
        kind: "LimitRange",
        fields: &["metadata.name", "metadata.namespace", "spec.limits"],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let mut limits = Vec::<Limit<'a>>::read(&object.at("spec.limits")?, keep)?;
        // An API server has done this to a stored one, but not to a manifest.
        for limit in limits.iter_mut().filter(|limit| limit.subject == "Container") {
            limit.default_limits.fill(limit.max.iter());
            limit.default_requests.fill(limit.default_limits.iter().chain(limit.min.iter()));
        }
        Ok(Some(Self { namespace: metadata.home(), name: metadata.name, limits }))
    }

    fn key(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }
}
