//! Nothing but start-up, with an executor to find and host.
#![no_std]
#![no_main]

#[embassy_executor::main]
async fn main(_spawner: embassy_executor::Spawner) {
    benchmarks::finish(0)
}
