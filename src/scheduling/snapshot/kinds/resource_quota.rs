//! A host's ResourceQuota.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::{
        resources::Resources,
        wire::{Keep, Read, Str, fields},
    },
    selector::Requirement,
};

#[derive(Debug)]
pub struct ResourceQuota<'a> {
    pub name: Str<'a>,
    pub namespace: Str<'a>,
    /// An object counts if it meets them all. Each has a scope's name as its key.
    pub scopes: Vec<Requirement<'a>>,
    pub hard: Resources<'a>,
    pub used: Resources<'a>,
}

fields! {
    struct Fields<'a> {
        "spec.hard" wanted: Resources<'a>,
        "spec.scopes" scopes: Vec<Scope<'a>>,
        "spec.scopeSelector.matchExpressions" expressions: Vec<ScopeExpression<'a>>,
        "status.hard" enforced: Option<Resources<'a>>,
        "status.used" used: Resources<'a>,
    }
}

impl<'a> Kind<'a> for ResourceQuota<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "v1",
        kind: "ResourceQuota",
        fields: &[
            "metadata.name",
            "metadata.namespace",
            "spec.hard",
            "spec.scopes",
            "spec.scopeSelector",
            "status.hard",
            "status.used",
        ],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let Fields { wanted, scopes, expressions, enforced, used } = Fields::read(object, keep)?;
        let scopes = scopes.into_iter().map(|scope| scope.0).chain(expressions.into_iter().map(|each| each.0));
        // An API server goes by the status. A quota without one gets it within moments.
        let hard = enforced.unwrap_or(wanted);
        Ok(Some(Self { namespace: metadata.home(), name: metadata.name, scopes: scopes.collect(), hard, used }))
    }

    fn key(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }
}

/// An entry of `spec.scopes`, which stands for the operator `Exists`.
#[derive(Debug)]
struct Scope<'a>(Requirement<'a>);

impl<'a> Read<'a> for Scope<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        let requirement = Requirement::new(Str::read(view, keep)?, "Exists", Vec::new());
        requirement.map(Self).map_err(|(_, message)| view.invalid("", message))
    }
}

#[derive(Debug)]
struct ScopeExpression<'a>(Requirement<'a>);

impl<'a> Read<'a> for ScopeExpression<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        let (scope, values) = (keep(view.required_text("scopeName")?), Vec::read(&view.at("values")?, keep)?);
        let requirement = Requirement::new(scope, view.text("operator")?, values);
        requirement.map(Self).map_err(|(field, message)| view.invalid(field, message))
    }
}
