//! Replicas come and go, and no call fails.

use std::{
    error::Error,
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use tokio::task::JoinHandle;
use tonic::{Code, Status, transport::Endpoint};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use super::{pod, wire::Wire};
use crate::support::{
    balancer::Balancer,
    server::{Client, RUNTIME, Server, eventually, request},
};

fn await_unready(server: &Server) {
    eventually("the server to turn unready", || (server.get("/readyz").0 == 503).then_some(()));
}

fn await_draining(server: &Server) {
    eventually("the server to stop accepting", || TcpStream::connect(&server.address).err());
}

#[test]
fn after_sigterm_it_is_unready_but_serves_until_a_second_signal() {
    let mut server = Server::with_flags(&["--shutdown-delay=1h"]);
    let health = |service: &str| {
        let mut client = HealthClient::new(server.client().channel);
        RUNTIME.block_on(client.check(HealthCheckRequest { service: service.into() })).unwrap().get_ref().status()
    };
    let services = ["", "vtranslate.v1.TranslatorService"];
    assert_eq!((server.get("/readyz").0, services.map(health)), (200, [ServingStatus::Serving; 2]));

    server.signal("TERM");
    await_unready(&server);
    assert_eq!((server.get("/livez").0, services.map(health)), (200, [ServingStatus::NotServing; 2]));
    server.client().get_tenant().expect("a new connection is still served");

    server.signal("TERM");
    assert!(server.wait_for_exit().success());
}

#[test]
fn a_drain_answers_the_call_in_flight_and_no_idle_stream_holds_it_up() {
    let mut server = Server::with_flags(&["--shutdown-delay=0", "--shutdown-timeout=1h", "--request-timeout=1h"]);
    let mut health = HealthClient::new(server.client().channel);
    let mut watch = RUNTIME.block_on(health.watch(HealthCheckRequest::default())).unwrap().into_inner();
    let mut wire = Wire::connect(&server);
    let call = wire.open("TranslateName", "vc-test");
    server.await_metric("vtranslate_calls_in_flight", &[], 1.0);

    server.signal("TERM");
    await_draining(&server);
    call.finish_with(b"").answer().unwrap();
    let end_of_watch = std::iter::repeat_with(|| RUNTIME.block_on(watch.message())).take(4).find_map(Result::err);
    assert_eq!(end_of_watch.unwrap().code(), Code::Unavailable);
    assert!(server.wait_for_exit().success());
}

#[test]
fn a_call_that_never_ends_holds_up_the_exit_only_until_the_deadline() {
    let mut server = Server::with_flags(&["--shutdown-delay=1h", "--shutdown-timeout=200ms", "--request-timeout=1h"]);
    let mut wire = Wire::connect(&server);
    let _call = wire.open("GetTenant", "vc-test");
    server.await_metric("vtranslate_calls_in_flight", &[], 1.0);
    // Ctrl-C, which skips the delay.
    server.signal("INT");
    assert!(server.wait_for_exit().success());
    eventually("a warning", || server.logged("cutting the connections").pop());
}

#[test]
fn three_replicas_restart_in_turn_under_load_and_no_call_fails() {
    let start = || Server::with_flags(&["--shutdown-delay=3s"]);
    let mut replicas = [(); 3].map(|()| start());
    let service = Balancer::start();
    for replica in &replicas {
        service.add(&replica.address);
    }
    let load = Load::start(&service);
    for replica in &mut replicas {
        await_calls(replica);
        replica.signal("TERM");
        await_unready(replica);
        service.remove(&replica.address);
        assert!(replica.wait_for_exit().success());
        *replica = start();
        service.add(&replica.address);
    }
    await_calls(&replicas[0]);
    assert_eq!(load.stop(), Vec::<String>::new());
}

#[test]
fn aging_connections_spread_clients_onto_a_new_replica_and_no_call_fails() {
    let [old, new] = [(); 2].map(|()| Server::with_flags(&["--max-connection-age=200ms"]));
    let service = Balancer::start();
    service.add(&old.address);
    let load = Load::start(&service);
    eventually("many reconnections", || (service.connections() > 5 * Load::CLIENTS).then_some(()));
    service.add(&new.address);
    await_calls(&new);
    assert_eq!(load.stop(), Vec::<String>::new());
}

fn await_calls(server: &Server) {
    eventually("calls", || (server.metric("vtranslate_calls_total", &[r#"grpc_code="OK""#]) >= 20.0).then_some(()));
}

/// Clients that call without pause, and do not retry a call that a server has taken.
struct Load {
    stopped: Arc<AtomicBool>,
    callers: Vec<JoinHandle<Vec<String>>>,
}

impl Load {
    const CLIENTS: usize = 6;
    const CALLERS_PER_CLIENT: usize = 2;

    fn start(service: &Balancer) -> Self {
        let (endpoint, stopped) =
            (Endpoint::from_shared(format!("http://{}", service.address)).unwrap(), Arc::<AtomicBool>::default());
        let clients = (0..Self::CLIENTS).map(|index| Client::new(&endpoint, &format!("team-{index}"), "test"));
        let callers = clients.flat_map(|client| vec![client.stub(); Self::CALLERS_PER_CLIENT]).map(|mut stub| {
            let stopped = Arc::clone(&stopped);
            RUNTIME.spawn(async move {
                let mut failures = Vec::new();
                while !stopped.load(Ordering::Relaxed) {
                    let failure = stub.translate_object(request(&pod("web"))).await.err();
                    failures
                        .extend(failure.filter(|status| !was_never_sent(status)).map(|status| format!("{status:?}")));
                }
                failures
            })
        });
        Self { callers: callers.collect(), stopped }
    }

    /// The calls that failed.
    fn stop(self) -> Vec<String> {
        self.stopped.store(true, Ordering::Relaxed);
        self.callers.into_iter().flat_map(|caller| RUNTIME.block_on(caller).unwrap()).collect()
    }
}

/// A call that a graceful GOAWAY overtook, in the client's queue or on its way, so that no server took it. gRPC's own
/// clients send it on the next connection, even with retries off, while tonic's reports it.
fn was_never_sent(status: &Status) -> bool {
    let is_graceful =
        |error: &h2::Error| error.is_go_away() && error.is_remote() && error.reason() == Some(h2::Reason::NO_ERROR);
    std::iter::successors(status.source(), |cause| (*cause).source()).any(|cause| {
        cause.downcast_ref().is_some_and(hyper::Error::is_canceled) || cause.downcast_ref().is_some_and(is_graceful)
    })
}
