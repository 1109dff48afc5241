//! The claims that come with a workload: a StatefulSet's, those of ephemeral volumes, and those in `related`.

use foldhash::{HashMap, HashSet};

use super::{ClaimSpec, Mount, Volumes};
use crate::{
    allowance::Allowance,
    context::Related,
    error::Result,
    object::{Edit, Map, Node, Object, ObjectRef, Trail, View},
    rules::Tenant,
    scheduling::{
        snapshot::{Pod, Snapshot, within},
        wire::{Read, Str, shortened},
        workload::{Kind, Workload},
    },
    tenant::Naming,
    translate,
};

/// A StatefulSet's claims are looked for under as many ordinals as the host has claims, and this many more.
const SPARE_ORDINALS: usize = 100;
/// Translating a claim, or hashing a name for the host.
const TEMPLATE_PRICE: usize = 8 << 10;
const NAME_PRICE: usize = 32 * Allowance::STEP;

/// A workload, and where its claims go.
#[derive(Clone, Copy)]
pub struct Maker<'m> {
    pub workload: &'m Workload<'m>,
    /// Its next pod, as written.
    pub pod: &'m Object<'m>,
    pub running: &'m [&'m Pod<'m>],
    /// `None` if the claims are made as they stand.
    pub tenant: Option<&'m Tenant>,
    pub related: Related<'m>,
    pub snapshot: &'m Snapshot<'m>,
}

impl Maker<'_> {
    /// Gives the host pod's `volumes` their templates, and the names that they have for each of `replicas` new pods.
    pub fn complete(self, volumes: &mut Volumes<'_>, replicas: u32) -> Result<()> {
        volumes.replicas = usize::try_from(replicas).unwrap_or(usize::MAX).max(1);
        let (pod, set) = (self.pod.view(), self.workload.object.view());
        let mut written = HashMap::default();
        for volume in pod.items("spec.volumes")? {
            written.insert(volume.text("name")?, volume);
        }
        let templates: Vec<_> = match self.workload.kind {
            Kind::StatefulSet => set.items("spec.volumeClaimTemplates")?.collect(),
            _ => Vec::new(),
        };
        volumes.is_ordered =
            self.workload.kind == Kind::StatefulSet && set.text("spec.podManagementPolicy")? != "Parallel";
        if templates.is_empty() && volumes.mounts.is_empty() {
            return Ok(());
        }
        let pods = self.next_pods(volumes.replicas)?;
        let known = self.known_claims();

        // A template takes the place of the pod's volume of its name.
        let replaced = templates.iter().map(|each| each.text("metadata.name")).collect::<Result<HashSet<_>>>()?;
        volumes.mounts.retain(|mount| !replaced.contains(&*mount.volume));
        for mount in &mut volumes.mounts {
            let Some(volume) = written.get(&*mount.volume) else { continue };
            if volume.map("ephemeral")?.is_some() {
                let name = shortened(&mount.volume);
                mount.names = self.names(&pods, &known, |pod| format!("{pod}-{name}"))?;
                mount.template = Some(self.on_host(&volume.at("ephemeral.volumeClaimTemplate")?)?);
                mount.is_shared = false;
            } else if let Some(name) = volume.optional_text("persistentVolumeClaim.claimName")? {
                let wanted = ObjectRef::new("v1", "PersistentVolumeClaim", &self.pod.namespace, name);
                let claims = self.related.matching(&wanted)?;
                mount.template = claims.first().map(|claim| self.on_host(&claim.view())).transpose()?;
            }
        }
        for template in &templates {
            let name = shortened(template.text("metadata.name")?);
            volumes.mounts.push(Mount {
                volume: name.to_owned().into(),
                is_shared: false,
                names: self.names(&pods, &known, |pod| format!("{name}-{pod}"))?,
                template: Some(self.on_host(template)?),
            });
        }
        Ok(())
    }

    fn namespace(&self) -> &str {
        self.tenant.map_or(&self.pod.namespace, |tenant| tenant.id.namespace())
    }

    fn host_name(&self, name: String) -> String {
        self.tenant
            .map(|tenant| tenant.id.names(Naming::Namespaced).to_host(&name, &self.pod.namespace))
            .unwrap_or(name)
    }

    /// The names of the claims that the host has, or keeps a volume for.
    fn known_claims(&self) -> HashSet<&str> {
        let kept_for = self.snapshot.volumes.iter().filter_map(|volume| volume.claim.as_ref());
        let kept_for = kept_for.filter(|claim| *claim.namespace == *self.namespace()).map(|claim| &*claim.name);
        within(&self.snapshot.claims, self.namespace()).iter().map(|claim| &*claim.name).chain(kept_for).collect()
    }

    /// The virtual names of the next pods, as far as they can be foretold and may have claims already.
    fn next_pods(&self, replicas: usize) -> Result<Vec<String>> {
        let object = self.workload.object;
        let name = shortened(&object.name);
        match self.workload.kind {
            Kind::Pod => Ok(vec![name.to_owned()]),
            Kind::StatefulSet => {
                let most = replicas.min(self.known_claims().len() + SPARE_ORDINALS);
                self.related.allowance.spend((most + self.running.len()) * NAME_PRICE, "object")?;
                let running: HashSet<&str> = self.running.iter().map(|pod| &*pod.name).collect();
                let start = object.view().integer("spec.ordinals.start")?.unwrap_or(0);
                let pods = (start..i64::MAX).map(|ordinal| format!("{name}-{ordinal}"));
                Ok(pods.filter(|pod| !running.contains(&*self.host_name(pod.clone()))).take(most).collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// The host names of these pods' claims, up to the last that the host knows. The first is kept for messages.
    fn names(
        &self,
        pods: &[String],
        known: &HashSet<&str>,
        claim_of: impl Fn(&str) -> String,
    ) -> Result<Vec<Str<'static>>> {
        self.related.allowance.spend(pods.len() * NAME_PRICE, "object")?;
        let mut names: Vec<Str<'_>> = pods.iter().map(|pod| self.host_name(claim_of(pod)).into()).collect();
        names.truncate(names.iter().rposition(|name| known.contains(&**name)).unwrap_or(0) + 1);
        Ok(names)
    }

    /// The claim that the host gets for a template, or for a virtual claim.
    fn on_host(&self, template: &View<'_, '_>) -> Result<ClaimSpec<'static>> {
        let owned = |text: &str| Str::Owned(text.to_owned());
        self.related.allowance.spend(TEMPLATE_PRICE, "object")?;
        // Translation moves fields, so a fault is looked for where the tenant can find it.
        let written = ClaimSpec::read(template, &owned)?;
        let Some(tenant) = self.tenant else { return Ok(written) };

        let origin = template.trail().to_string();
        let mut tree = template.node().map_or_else(|| Node::Map(Map::default()), Node::lend);
        let mut claim = Edit::new(&mut tree, Trail::root(&origin));
        claim.set("apiVersion", "v1")?;
        claim.set("kind", "PersistentVolumeClaim")?;
        claim.set("metadata.name", "claim")?;
        claim.set("metadata.namespace", &*self.pod.namespace)?;
        let claim = Object::new(tree, origin.as_str().into())?;
        let (copy, _) = translate::preview(tenant, &claim, self.related)?;
        ClaimSpec::read(&View::new(&copy, Trail::root(&origin)), &owned)
    }
}
