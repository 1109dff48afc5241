//! A pod's tokens last as long as it asked, and their Secret is made, renewed and deleted with it.

use super::*;

const TEN_YEARS: i64 = 315_360_000;

struct Running {
    server: Server,
    pod: Value,
    copy: Value,
    secret: Value,
}

fn pod() -> Value {
    let sources = json!([{"serviceAccountToken": {"path": "a", "expirationSeconds": 7200}}, {"serviceAccountToken": {"path": "b"}}]);
    object("v1", "Pod", "web", &json!({"spec": {"volumes": [{"name": "id", "projected": {"sources": sources}}]}}))
}

fn lifetimes(answer: &SyncObjectResponse) -> Vec<(i64, i32, &str)> {
    answer.tokens.iter().map(|token| (token.expiration_seconds, token.write, &*token.expiry_annotation)).collect()
}

impl Running {
    fn since(now: i64) -> Self {
        let (server, pod) = (Server::start(), pod());
        let answer =
            World::default().sync(&server.client(), SyncObjectRequest { now, ..ask(&pod, [Some(&pod), None]) });
        assert_eq!(writes(&answer), ["Host Create Secret", "Host Create Pod"]);
        let wanted = match now {
            0 => [(TEN_YEARS, 0, ""); 2],
            _ => [(7200, 0, "vtranslate/expires-at.0"), (3600, 0, "vtranslate/expires-at.1")],
        };
        assert_eq!(lifetimes(&answer), wanted);
        Self { server, pod, secret: stored(&body(&answer, 0)), copy: stored(&body(&answer, 1)) }
    }

    fn sync(&self, host: &[Value], request: SyncObjectRequest) -> SyncObjectResponse {
        World { own: Vec::new(), host: host.to_vec() }.sync(&self.server.client(), request)
    }

    fn after(&self, seconds: i64, host: &[Value]) -> SyncObjectResponse {
        self.sync(host, SyncObjectRequest { now: NOW + seconds, ..ask(&self.pod, [Some(&self.pod), Some(&self.copy)]) })
    }
}

#[test]
fn they_are_renewed_at_four_fifths_of_the_shortest_life() {
    let running = Running::since(NOW);
    let secret = [running.secret.clone()];
    let early = running.after(2879, &secret);
    assert_eq!((early.action(), early.again_after_seconds), (Action::None, 1));

    let due = running.after(2880, &secret);
    assert_eq!((writes(&due), lifetimes(&due).len()), (vec!["Host Patch Secret".into()], 2));
    assert_eq!(running.after(2880, &[merged(&running.secret, &body(&due, 0))]).again_after_seconds, 2880);

    let granted_less = json!({"metadata": {"annotations": {"vtranslate/expires-at.0": "2030-01-01T00:10:00Z"}}});
    assert_eq!(running.after(0, &[merged(&running.secret, &granted_less)]).again_after_seconds, 480);
}

#[test]
fn those_of_a_caller_without_a_clock_are_left_alone() {
    let running = Running::since(0);
    let later = running.after(100_000, std::slice::from_ref(&running.secret));
    assert_eq!((later.action(), later.again_after_seconds), (Action::None, 0));
}

#[test]
fn a_secret_that_was_deleted_is_made_again() {
    let running = Running::since(NOW);
    let answer = running.after(0, &[]);
    assert_eq!((stored(&body(&answer, 0)), lifetimes(&answer).len()), (running.secret, 2));
}

#[test]
fn a_leftover_is_replaced_and_another_secret_is_not() {
    let running = Running::since(NOW);
    let create = || confirmed(ask(&running.pod, [Some(&running.pod), None]));
    let answer = running.sync(std::slice::from_ref(&running.secret), create());
    assert_eq!(
        (writes(&answer).join(", "), answer.tokens[0].write),
        ("Host Delete Secret, Host Create Secret, Host Create Pod".into(), 1)
    );

    let answer = running.sync(&[merged(&running.secret, &json!({"metadata": {"annotations": null}}))], create());
    assert_eq!((answer.writes.len(), &*answer.refusal.unwrap().reason), (0, "NOT_OURS"));
}

#[test]
fn the_secret_goes_once_the_hosts_pod_has() {
    let running = Running::since(NOW);
    let gone =
        |host| writes(&running.sync(std::slice::from_ref(&running.secret), confirmed(ask(&running.pod, [None, host]))));
    assert_eq!([gone(Some(&running.copy)), gone(None)], [["Host Delete Pod"], ["Host Delete Secret"]]);
}
