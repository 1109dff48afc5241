//! What each replica's claims are on the host, before any pod is placed.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::{ClaimSpec, Mount, Pool};
use crate::{
    allowance::Allowance,
    error::Result,
    scheduling::{
        filters::Scene,
        snapshot::{PersistentVolume, PersistentVolumeClaim, StorageClass, find},
        wire::shortened,
    },
};

const UNBOUND: &str = "pod has unbound immediate PersistentVolumeClaims";
/// A few look-ups by name, and the claim's memory.
const CLAIM_PRICE: usize = 16 * Allowance::STEP;

/// The claims of the next replicas.
pub struct Plan<'s> {
    /// Those that all replicas mount.
    pub shared: Vec<Claim<'s>>,
    pub own: Turns<Vec<Claim<'s>>>,
    /// The volumes that are left for claims which wait for their pod.
    pub pool: Pool<'s>,
}

/// One claim of one replica.
#[derive(Clone)]
pub struct Claim<'s> {
    /// Its name on the host, unless that cannot be foretold.
    pub name: Option<&'s str>,
    volume: &'s str,
    /// `None` if it is nowhere to be found.
    pub spec: Option<&'s ClaimSpec<'s>>,
    /// With the default applied.
    pub class: &'s str,
    /// Whether it has yet to be made.
    pub is_new: bool,
    pub binding: Binding<'s>,
}

/// How a claim comes by its volume.
#[derive(Clone)]
pub enum Binding<'s> {
    /// It has this one, or gets it as soon as it is made.
    Bound(&'s PersistentVolume<'s>),
    /// The scheduler finds one, or has one made, along with a node.
    Delayed { class: &'s StorageClass<'s>, selected_node: Option<&'s str> },
    /// The class's driver makes one right away, wherever it likes.
    Provisioned(&'s StorageClass<'s>),
    /// It keeps its pod off every node. The reason is the scheduler's.
    Stuck { reason: String, advice: String },
    /// The snapshot has no object of a kind that would tell.
    Unknown,
}

/// A value for each of the next replicas. The last is also that of all later ones.
#[derive(Default)]
pub struct Turns<T> {
    first: Vec<T>,
    rest: T,
    placed: usize,
}

impl<T> Turns<T> {
    /// That of the next replica.
    pub fn current(&self) -> &T {
        self.first.get(self.placed).unwrap_or(&self.rest)
    }

    pub fn advance(&mut self, replicas: u32) {
        self.placed = self.placed.saturating_add(replicas.try_into().unwrap_or(usize::MAX));
    }

    /// Goes on to the replica after the next, and says whether that may be different.
    pub fn pass_over(&mut self) -> bool {
        self.advance(1);
        self.placed <= self.first.len()
    }

    /// Whether all replicas from the next one on are alike.
    pub fn is_steady(&self) -> bool {
        self.placed >= self.first.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.first.iter().chain([&self.rest])
    }

    pub fn try_map<U>(&self, mut convert: impl FnMut(&T) -> Result<U>) -> Result<Turns<U>> {
        let first = self.first.iter().map(&mut convert).collect::<Result<_>>()?;
        Ok(Turns { first, rest: convert(&self.rest)?, placed: self.placed })
    }

    pub fn map<'t, U>(&'t self, mut convert: impl FnMut(&'t T) -> U) -> Turns<U> {
        Turns { first: self.first.iter().map(&mut convert).collect(), rest: convert(&self.rest), placed: self.placed }
    }
}

impl<'s> Claim<'s> {
    /// The CSI driver that attaches its volume, as far as the scheduler knows.
    pub fn driver(&self) -> Option<&'s str> {
        match self.binding {
            Binding::Bound(volume) => Some(&volume.attachment.as_ref()?.driver),
            Binding::Delayed { class, .. } | Binding::Provisioned(class) => class.driver.as_deref(),
            Binding::Stuck { .. } | Binding::Unknown => None,
        }
    }

    /// For a message.
    pub fn title(&self) -> String {
        match self.name {
            Some(name) if !self.is_new => format!("the claim {}", shortened(name)),
            _ => format!("the new claim of the volume {}", shortened(self.volume)),
        }
    }
}

impl<'s> Plan<'s> {
    /// `None` for a pod without claims.
    pub fn of(scene: Scene<'s>) -> Result<Option<Self>> {
        let volumes = &scene.pod.volumes;
        if volumes.mounts.is_empty() {
            return Ok(None);
        }
        let mut planner = Planner::new(scene);
        let mut seen = HashSet::default();
        let shared = volumes.mounts.iter().filter(|mount| mount.is_shared && seen.insert(mount.names.first()));
        let shared = shared.map(|mount| planner.claim(mount, 0)).collect::<Result<_>>()?;

        let mounts: Vec<_> = volumes.mounts.iter().filter(|mount| !mount.is_shared).collect();
        let mut first = Vec::new();
        let rest = loop {
            scene.caller.is_waiting()?;
            // Past the last replica only new claims are planned, so that no two replicas can seem to have one claim.
            let replica = if first.len() < volumes.replicas { first.len() } else { usize::MAX };
            let claims = mounts.iter().map(|mount| planner.claim(mount, replica)).collect::<Result<Vec<_>>>()?;
            let is_typical = |claim: &Claim<'_>| claim.name.is_none() && !matches!(claim.binding, Binding::Bound(_));
            if replica == usize::MAX || claims.iter().all(is_typical) {
                break claims;
            }
            first.push(claims);
        };
        Ok(Some(Self { shared, own: Turns { first, rest, placed: 0 }, pool: planner.pool }))
    }

    /// Those of the first `replicas` replicas, each once.
    pub fn claims(&self, replicas: usize) -> impl Iterator<Item = &Claim<'s>> {
        self.shared.iter().chain(self.own.iter().take(replicas).flatten())
    }
}

/// Plays the API server, which gives a new claim its class, and the controller that binds volumes.
struct Planner<'s> {
    scene: Scene<'s>,
    default_class: Option<&'s StorageClass<'s>>,
    /// The volumes whose `claimRef` is in the pod's namespace, by the claim's name.
    kept: OnceCell<HashMap<&'s str, Vec<&'s PersistentVolume<'s>>>>,
    pool: Pool<'s>,
}

impl<'s> Planner<'s> {
    fn new(scene: Scene<'s>) -> Self {
        let Scene { snapshot, caller, .. } = scene;
        // Of several the newest counts, and of those the first by name.
        let defaults = snapshot.storage_classes.iter().rev().filter(|class| class.is_default);
        Self {
            scene,
            default_class: defaults.max_by_key(|class| &class.created),
            kept: OnceCell::new(),
            pool: Pool::new(snapshot, caller),
        }
    }

    fn claim(&mut self, mount: &'s Mount<'s>, replica: usize) -> Result<Claim<'s>> {
        let Scene { pod, snapshot, caller, .. } = self.scene;
        caller.pay(CLAIM_PRICE)?;
        let name = mount.names.get(replica).map(AsRef::as_ref);
        let stored = name.and_then(|name| find(&snapshot.claims, (pod.namespace, name)));
        let spec = stored.map(|claim| &claim.spec).or(mount.template.as_ref());
        let is_new = stored.is_none() && spec.is_some();
        let class = match (spec.and_then(|spec| spec.traits.class.as_deref()), self.default_class) {
            (None, Some(default)) if is_new => &default.name,
            (class, _) => class.unwrap_or_default(),
        };
        let mut claim = Claim { name, volume: &mount.volume, spec, class, is_new, binding: Binding::Unknown };
        claim.binding = match (stored, spec) {
            (Some(stored), _) => self.of_stored(&claim, stored)?,
            (None, Some(spec)) => self.of_new(&claim, spec)?,
            (None, None) if snapshot.claims.is_empty() => Binding::Unknown,
            (None, None) => Binding::Stuck {
                reason: format!("persistentvolumeclaim {:?} not found", name.unwrap_or_default()),
                advice: "create the claim first, or send it in `related`".to_owned(),
            },
        };
        match &claim.binding {
            Binding::Stuck { reason, advice } => caller.pay(2 * (reason.len() + advice.len()))?,
            Binding::Delayed { class, .. } => self.pool.stock(&class.name)?,
            _ => {}
        }
        Ok(claim)
    }

    fn of_stored(&self, claim: &Claim<'s>, stored: &'s PersistentVolumeClaim<'s>) -> Result<Binding<'s>> {
        let snapshot = self.scene.snapshot;
        let (name, volume) = (&stored.name, &*stored.spec.volume_name);
        let stuck = |reason, advice: &str| Ok(Binding::Stuck { reason, advice: advice.to_owned() });
        if stored.is_lost {
            let reason = format!("persistentvolumeclaim {name:?} bound to non-existent persistentvolume {volume:?}");
            return stuck(reason, "restore the volume, or make the claim anew");
        }
        if stored.is_terminating {
            return stuck(format!("persistentvolumeclaim {name:?} is being deleted"), "wait for it, and make it anew");
        }
        if stored.is_bound {
            return match find(&snapshot.volumes, ("", volume)) {
                Some(volume) => Ok(Binding::Bound(volume)),
                None if snapshot.volumes.is_empty() => Ok(Binding::Unknown),
                None => stuck(format!("persistentvolume {volume:?} not found"), "restore it, or make the claim anew"),
            };
        }
        if !volume.is_empty() {
            return Ok(unbound(claim, &format!("waits for the volume {volume}")));
        }
        Ok(match find(&snapshot.storage_classes, ("", claim.class)) {
            Some(class) if class.waits_for_pod => match self.kept_for(claim, &stored.spec, &stored.uid)? {
                Some(volume) => Binding::Bound(volume),
                None => Binding::Delayed { class, selected_node: stored.selected_node.as_deref() },
            },
            Some(class) => unbound(claim, &format!("has no volume yet from the class {}; see its events", class.name)),
            None if claim.class.is_empty() => unbound(claim, "has no class, and no volume was found for it"),
            None => self.without_class(claim),
        })
    }

    fn of_new(&mut self, claim: &Claim<'s>, spec: &'s ClaimSpec<'s>) -> Result<Binding<'s>> {
        let snapshot = self.scene.snapshot;
        if let Some(volume) = self.kept_for(claim, spec, "")? {
            return Ok(Binding::Bound(volume));
        }
        if spec.traits.class.is_none() && snapshot.storage_classes.is_empty() {
            return Ok(Binding::Unknown);
        }
        let class = find(&snapshot.storage_classes, ("", claim.class));
        let is_named = !spec.volume_name.is_empty();
        if let Some(class) = class.filter(|class| class.waits_for_pod && !is_named) {
            return Ok(Binding::Delayed { class, selected_node: None });
        }
        if let Some(volume) = self.pool.bind_at_once(claim.class, spec)? {
            return Ok(Binding::Bound(volume));
        }
        let is_unsent = snapshot.volumes.is_empty() && (is_named || snapshot.storage_classes.is_empty());
        Ok(match class {
            _ if is_unsent => Binding::Unknown,
            _ if is_named => unbound(claim, &format!("names the volume {}, which it cannot have", &*spec.volume_name)),
            Some(class) if class.driver.is_some() => Binding::Provisioned(class),
            Some(class) => unbound(claim, &format!("finds no free volume of the class {}; add one", class.name)),
            None if claim.class.is_empty() => {
                unbound(claim, "gets no class, and finds no free volume without one; set storageClassName")
            }
            None => self.without_class(claim),
        })
    }

    fn without_class(&self, claim: &Claim<'s>) -> Binding<'s> {
        if self.scene.snapshot.storage_classes.is_empty() {
            return Binding::Unknown;
        }
        unbound(claim, &format!("asks for the class {}, which the host lacks; use one that it has", claim.class))
    }

    /// A volume whose `claimRef` names the claim, and no earlier one of that name.
    fn kept_for(&self, claim: &Claim<'s>, spec: &ClaimSpec<'_>, uid: &str) -> Result<Option<&'s PersistentVolume<'s>>> {
        let Scene { pod, snapshot, caller, .. } = self.scene;
        let by_claim = || {
            let mut kept = HashMap::<_, Vec<_>>::default();
            for volume in &snapshot.volumes {
                if let Some(claim) = volume.claim.as_ref().filter(|claim| *claim.namespace == *pod.namespace) {
                    kept.entry(&*claim.name).or_default().push(volume);
                }
            }
            kept
        };
        let Some(volumes) = claim.name.and_then(|name| self.kept.get_or_init(by_claim).get(name)) else {
            return Ok(None);
        };
        caller.pay(volumes.len() * Allowance::STEP)?;
        Ok(volumes.iter().copied().find(|volume| {
            volume.claim.as_ref().is_some_and(|kept| kept.uid.is_empty() || *kept.uid == *uid)
                && (spec.volume_name.is_empty() || *spec.volume_name == *volume.name)
                && volume.can_hold(spec)
        }))
    }
}

fn unbound<'s>(claim: &Claim<'_>, trouble: &str) -> Binding<'s> {
    Binding::Stuck { reason: UNBOUND.to_owned(), advice: format!("{} {trouble}", claim.title()) }
}
