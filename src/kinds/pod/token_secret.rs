//! The Secret that holds a pod's tokens is made, renewed and deleted in that pod's exchange.

use k8s_openapi::jiff::Timestamp;

use crate::{
    context::{LookUp, Topic},
    error::{Error, Reason, Result},
    exchange::Exchange,
    kinds::Coverage,
    object::{Edit, Map, Node, Object, ObjectRef, Trail, node},
    reconcile::{Action, Side, Verb, Write},
    tenant::{Naming, keys},
    translate::{Pass, PodToken, Purpose, TokenDestination, pod::tokens},
};

const ISSUED_AT: &str = "vtranslate/issued-at";
/// With the token's number after it.
const EXPIRES_AT: &str = "vtranslate/expires-at.";
/// As a kubelet does, which leaves it time to bring the new token to the pod.
const RENEW_AT_PERCENT: i64 = 80;
/// Clocks that disagree must not make a renewal due at once, again and again.
const SHORTEST_USE_SECONDS: i64 = 60;

/// What has the Secret's name on the host.
#[derive(Clone, Copy)]
enum Held<'a> {
    Unknown,
    Nothing,
    Tokens(&'a Object<'a>),
    Other,
}

pub fn keep(exchange: &mut Exchange<'_>) -> Result<()> {
    let request = exchange.request;
    let name = exchange.tenant.id.names(Naming::Tokens).to_host(&request.subject.name, &request.subject.namespace);
    match (request.virtual_object(), request.host_object(), exchange.to_host.action) {
        (_, None, Action::Create) => issue(exchange, &name),
        (_, None, Action::Preview) => Ok(()),
        (_, None, _) => remove(exchange, &name),
        (_, Some(copy), _) if !reads_tokens_from(copy, &name) => Ok(()),
        (Some(pod), Some(copy), Action::None | Action::Update) if exchange.refusal.is_none() || is_copy(pod, copy) => {
            renew(exchange, &name, pod, copy)
        }
        (_, Some(_), _) => {
            // The next answer will depend on it.
            look_up(exchange, &name);
            Ok(())
        }
    }
}

/// A refused update must not let the tokens run out.
fn is_copy(pod: &Object<'_>, copy: &Object<'_>) -> bool {
    copy.annotation(keys::OBJECT_UID) == Some(&pod.uid)
}

fn reads_tokens_from(copy: &Object<'_>, name: &str) -> bool {
    let mut sources = copy.tree.items_at("spec.volumes").iter().flat_map(|volume| volume.items_at("projected.sources"));
    sources.any(|source| source.text_at("secret.name") == name)
        && !copy.annotations().into_iter().flat_map(Map::keys).any(|key| key.starts_with(keys::TOKEN_PREFIX))
        && !matches!(copy.tree.text_at("status.phase"), "Succeeded" | "Failed")
}

fn look_up<'a>(exchange: &Exchange<'a>, name: &str) -> Held<'a> {
    let (tenant, pod) = (&exchange.tenant.id, &exchange.request.subject);
    let need = ObjectRef::new("v1", "Secret", tenant.namespace(), name).into();
    match exchange.request.related().survey(LookUp { need, topic: Topic::HostMetadata }).map(<[_]>::first) {
        None => Held::Unknown,
        Some(None) => Held::Nothing,
        Some(Some(row)) if tokens::pod_of(tenant, &row.object) == Some((&pod.namespace, &pod.name)) => {
            Held::Tokens(&row.object)
        }
        Some(Some(_)) => Held::Other,
    }
}

/// For a new pod. Something is seldom in the way, so that is looked into only once a create has failed.
fn issue(exchange: &mut Exchange<'_>, name: &str) -> Result<()> {
    if !exchange.to_host.tokens.iter().any(|token| matches!(token.destination, TokenDestination::SecretKey(_))) {
        return Ok(());
    }
    let (held, now, answer) = (look_up(exchange, name), exchange.request.now, &mut exchange.to_host);
    if let Some(secret) = answer.writes.first_mut().and_then(|write| write.body.as_mut()) {
        fill(secret, &mut answer.tokens, now)?;
    }
    match held {
        _ if !exchange.request.is_confirmed => {}
        Held::Unknown => answer.action = Action::Preview,
        Held::Nothing => {}
        // Left by an attempt that failed, or by an earlier pod, whose tokens are void.
        Held::Tokens(secret) => {
            answer.writes.insert(0, Write::delete(Side::Host, secret, None)?);
            answer.tokens.iter_mut().for_each(|token| token.write += 1);
        }
        Held::Other => {
            let message =
                format!("the host's Secret {name} has the name of this pod's tokens; rename that Secret or the pod");
            return Err(Error::new(Reason::NotOurs, "virtual_object.metadata.name", message));
        }
    }
    Ok(())
}

/// Makes `body` ready for new tokens. They last as long as the pod asked only if the caller will come back in time.
fn fill(body: &mut Node<'_>, tokens: &mut [PodToken], now: Option<i64>) -> Result<()> {
    let mut body = Edit::new(body, Trail::root("writes.body"));
    body.remove("stringData")?;
    let Some(now) = now.and_then(|now| Timestamp::from_second(now).ok()) else { return Ok(()) };
    for (number, token) in tokens.iter_mut().enumerate() {
        token.expiration_seconds = token.asked_seconds;
        token.expiry_annotation = format!("{EXPIRES_AT}{number}");
    }
    body.insert("metadata.annotations", ISSUED_AT, now.to_string())
}

fn remove(exchange: &mut Exchange<'_>, name: &str) -> Result<()> {
    match look_up(exchange, name) {
        Held::Unknown if exchange.request.related().failure().is_none() => exchange.to_host.action = Action::Preview,
        Held::Tokens(secret) => {
            exchange.to_host.writes.push(Write::delete(Side::Host, secret, None)?);
            exchange.to_host.action = Action::Delete;
        }
        _ => {}
    }
    Ok(())
}

fn renew<'a>(exchange: &mut Exchange<'a>, name: &str, pod: &'a Object<'a>, copy: &'a Object<'a>) -> Result<()> {
    let Exchange { tenant, request, .. } = *exchange;
    let held = match look_up(exchange, name) {
        Held::Unknown => {
            exchange.to_host.action = Action::Preview;
            return Ok(());
        }
        Held::Other => return Ok(()),
        Held::Nothing => None,
        Held::Tokens(secret) => Some(secret),
    };
    let pass =
        Pass::new(tenant, Coverage::of(tenant, pod)?, pod, Purpose::Update(copy), request.related(), request.cluster());
    let Some((mut body, mut tokens)) = tokens::afresh(pass, name)? else { return Ok(()) };
    let mut write = Write::to(Side::Host, Verb::Create, &body, None);
    if let Some(secret) = held {
        // Tokens without a time of issue last ten years.
        let Some((due, now)) = due(secret, &tokens).zip(request.now) else { return Ok(()) };
        if now < due {
            exchange.again_after_seconds = Some(due.saturating_sub(now));
            return Ok(());
        }
        write = Write::to(Side::Host, Verb::Patch, &secret.tree, None);
        body =
            node!({"metadata": node!({"resourceVersion": secret.view().optional_text("metadata.resourceVersion")?})});
    }
    fill(&mut body, &mut tokens, request.now)?;
    // First, so that no other write's failure keeps it from being made.
    exchange.to_host.writes.insert(0, Write { body: Some(body), ..write });
    (exchange.to_host.tokens, exchange.to_host.action) = (tokens, Action::Update);
    Ok(())
}

/// When the token with the shortest life is to be renewed.
fn due(secret: &Object<'_>, tokens: &[PodToken]) -> Option<i64> {
    let time = |key: &str| secret.annotation(key)?.parse().ok().map(Timestamp::as_second);
    let issued = time(ISSUED_AT)?;
    let lives = tokens.iter().enumerate().map(|(number, token)| {
        let granted = time(&format!("{EXPIRES_AT}{number}")).map_or(i64::MAX, |expiry| expiry - issued);
        granted.min(token.asked_seconds)
    });
    Some(issued.saturating_add((lives.min()?.saturating_mul(RENEW_AT_PERCENT) / 100).max(SHORTEST_USE_SECONDS)))
}
