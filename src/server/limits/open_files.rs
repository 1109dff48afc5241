//! Every connection is an open file, and a process starts with room for about a thousand.

use std::{io, num::NonZeroU32};

/// For the metrics port's connections, the listeners, and the files that are reloaded.
const OTHER_FILES: u64 = 320;

/// Raises the soft limit. Under a lower hard limit it takes fewer connections, so that probes and reloads still work.
pub fn connections_that_fit(wanted: NonZeroU32) -> io::Result<NonZeroU32> {
    let needed = u64::from(wanted.get()) + OTHER_FILES;
    let limit = rlimit::increase_nofile_limit(needed)?;
    let room = limit.saturating_sub(OTHER_FILES).max(limit / 2);
    let connections = u32::try_from(room).ok().and_then(NonZeroU32::new).map_or(wanted, |room| room.min(wanted));
    if connections < wanted {
        tracing::warn!(limit, needed, connections, "lowering --max-connections; raise the hard limit of open files");
    }
    Ok(connections)
}
