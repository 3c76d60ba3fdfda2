//! Trace hooks. The program fails if a poll is made without them.

use core::sync::atomic::{AtomicU32, Ordering};

static BEGUN: AtomicU32 = AtomicU32::new(0);
static ENDED: AtomicU32 = AtomicU32::new(0);

#[unsafe(no_mangle)]
fn _embassy_trace_task_exec_begin(_executor: u32, _task: u32) {
    BEGUN.fetch_add(1, Ordering::Relaxed);
}

#[unsafe(no_mangle)]
fn _embassy_trace_task_exec_end(_executor: u32, _task: u32) {
    ENDED.fetch_add(1, Ordering::Relaxed);
}

#[unsafe(no_mangle)]
fn _embassy_trace_task_new(_executor: u32, _task: u32) {}

#[unsafe(no_mangle)]
fn _embassy_trace_task_end(_executor: u32, _task: u32) {}

#[unsafe(no_mangle)]
fn _embassy_trace_task_ready_begin(_executor: u32, _task: u32) {}

#[unsafe(no_mangle)]
fn _embassy_trace_poll_start(_executor: u32) {}

#[unsafe(no_mangle)]
fn _embassy_trace_executor_idle(_executor: u32) {}

/// Called from a task, whose own poll has begun and not ended.
pub fn check() {
    let begun = BEGUN.load(Ordering::Relaxed);
    assert!(begun > 50 && begun == ENDED.load(Ordering::Relaxed) + 1);
}
