//! The translator, in this process or behind an address. Both take the same requests and run the same code.

use std::{path::PathBuf, sync::Arc};

use super::{
    files,
    manifests::{Manifest, in_users_words},
    outcome::{Failure, Outcome},
    remote::Remote,
    terminal::Level,
};
use crate::{
    api::{Call, Rpc},
    error::Error,
    rules::{RuleFlags, Rules, Tenant},
    tenant::TenantId,
};

pub type Answer<T> = Result<T, CallError>;

#[derive(Debug)]
pub enum CallError {
    /// This object is refused; the next may pass.
    Refused { reason: String, message: String },
    /// No call can succeed.
    Fatal(String),
}

impl CallError {
    /// Reports a refusal of `subject`, or ends the command.
    pub fn report(self, subject: &Manifest) -> Result<Outcome, Failure> {
        match self {
            Self::Refused { reason, message } => {
                // The user's file has the object itself, not a request around it.
                let message = in_users_words(message.strip_prefix("object.").unwrap_or(&message));
                subject.say(Level::Error, format_args!("{message} [{reason}]"));
            }
            Self::Fatal(message) => return Err(Failure::Refused(message)),
        }
        Ok(Outcome::Bad)
    }

    /// For a call that is about no object.
    pub fn into_failure(self) -> Failure {
        let (Self::Refused { message, .. } | Self::Fatal(message)) = self;
        Failure::Refused(message)
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::Refused { reason: error.reason().code().into(), message: error.to_string() }
    }
}

/// The rules in a file, or the built-in ones.
pub fn rules(path: &[PathBuf]) -> Result<Rules, Failure> {
    let files = files::read_rules(path)?;
    Ok(Rules::merge(&files.iter().map(files::File::as_rules).collect::<Vec<_>>(), &RuleFlags::default())?)
}

pub enum Service {
    InProcess(Arc<Tenant>),
    Remote(Box<Remote>),
}

impl Service {
    pub fn in_process(rules: &[PathBuf], tenant: &TenantId) -> Result<Self, Failure> {
        tenant_under(rules, tenant).map(Self::InProcess)
    }

    pub fn call<Q: Rpc>(&self, request: Q) -> Answer<Q::Response> {
        match self {
            Self::InProcess(tenant) => Ok(Q::ANSWER(tenant, request, &Call::default())?),
            Self::Remote(remote) => remote.call(&request),
        }
    }
}

/// The tenant under a rules file, or else under the built-in rules.
pub fn tenant_under(rules: &[PathBuf], tenant: &TenantId) -> Result<Arc<Tenant>, Failure> {
    self::rules(rules)?.tenant(tenant).map_err(|error| Failure::Refused(error.to_string()))
}
