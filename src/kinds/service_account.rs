//! ServiceAccount. The copy is for workload identity on the host; tokens and pull secrets come with each pod.

use crate::{
    error::Result,
    kinds::{Demand, Kind},
    mirror::Mirroring,
    object::Edit,
    translate::Pass,
};

pub static SERVICE_ACCOUNT: Kind = Kind {
    api_version: "v1",
    name: "ServiceAccount",
    demand: |sync| Demand::of(sync.service_accounts),
    rewrite,
    mirroring: Mirroring { is_withheld: |_, account| account.name == "default", ..Mirroring::PLAIN },
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, account: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("serviceAccounts", account, |_, account| {
        account.remove("secrets")?;
        account.remove("imagePullSecrets")?;
        account.set("automountServiceAccountToken", false)
    })
}
