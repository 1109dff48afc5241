//! Where a pod can run on the host.
