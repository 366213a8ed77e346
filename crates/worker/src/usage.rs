//! Measures a worker with all its descendants. Resource limits would not do: they bound each process
//! separately, and do not count root's.

use std::fs;

use crate::{Cause, Limits};

const THREADS_PER_PROCESS: usize = 12;

/// `launcher` is the host's child, and `overhead` the number of processes down to the worker itself.
pub(crate) fn breach(launcher: u32, overhead: usize, limits: Limits) -> Option<Cause> {
    let (mut waiting, mut processes, mut threads, mut bytes) = (vec![launcher], 0, 0, 0);
    while let Some(pid) = waiting.pop() {
        processes += 1;
        let mut memory = None;
        for task in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
            threads += 1;
            let read = |name| fs::read(task.path().join(name)).unwrap_or_default();
            waiting.extend(
                String::from_utf8_lossy(&read("children")).split_whitespace().flat_map(str::parse::<u32>),
            );
            // A thread that has ended shows none, and the first may end before the others.
            memory = memory.or_else(|| private_bytes(&String::from_utf8_lossy(&read("status"))));
        }
        bytes += memory.unwrap_or(0);
        if processes + waiting.len() > limits.processes + overhead
            || threads > limits.processes * THREADS_PER_PROCESS
        {
            return Some(Cause::Processes(limits.processes));
        } else if bytes > limits.memory_bytes {
            return Some(Cause::Memory(limits.memory_bytes));
        }
    }
    None
}

/// Mapped files are left out, so that Node's own code counts against nobody.
fn private_bytes(status: &str) -> Option<u64> {
    let bytes = |field| {
        let value = status.lines().find_map(|line| line.strip_prefix(field))?;
        value.trim_end_matches("kB").trim().parse::<u64>().ok().map(|kib| kib << 10)
    };
    ["RssAnon:", "RssShmem:", "VmSwap:"].into_iter().map(bytes).sum()
}
