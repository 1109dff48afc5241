//! A stand-in for a Kubernetes Service.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use tokio::net::{TcpListener, TcpStream};

use super::server::RUNTIME;

/// A loopback address that hands its connections to the endpoints in turn, and closes them when there is none.
#[derive(Clone)]
pub struct Balancer {
    pub address: String,
    endpoints: Arc<Mutex<Vec<String>>>,
    connections: Arc<AtomicUsize>,
}

impl Balancer {
    pub fn start() -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let balancer = Self { address, endpoints: Arc::default(), connections: Arc::default() };
        RUNTIME.spawn(balancer.clone().serve(listener));
        balancer
    }

    pub fn add(&self, endpoint: &str) {
        self.endpoints.lock().unwrap().push(endpoint.to_owned());
    }

    /// Open connections stay.
    pub fn remove(&self, endpoint: &str) {
        self.endpoints.lock().unwrap().retain(|listed| listed != endpoint);
    }

    /// How many it has accepted so far.
    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::Relaxed)
    }

    async fn serve(self, listener: TcpListener) {
        while let Ok((mut client, _)) = listener.accept().await {
            let turn = self.connections.fetch_add(1, Ordering::Relaxed);
            let Some(endpoint) = self.endpoints.lock().unwrap().iter().cycle().nth(turn).cloned() else { continue };
            tokio::spawn(async move {
                let mut backend = TcpStream::connect(endpoint).await?;
                client.set_nodelay(true).and(backend.set_nodelay(true))?;
                tokio::io::copy_bidirectional(&mut client, &mut backend).await
            });
        }
    }
}
