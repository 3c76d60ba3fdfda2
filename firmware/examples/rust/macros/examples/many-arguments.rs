//! Does not compile. The pool's size is inferred through a trait that exists
//! for up to 16 arguments, and its error message blames the return type.
#![no_std]
#![no_main]
#![allow(unused_variables)]

use embassy_executor::task;
use panic_halt as _;

#[task]
#[rustfmt::skip]
async fn sixteen(
    a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8,
    i: u8, j: u8, k: u8, l: u8, m: u8, n: u8, o: u8, p: u8,
) {}

//~ task futures must resolve to `()` or `!`
#[task]
#[rustfmt::skip]
//~ task futures must resolve to `()` or `!`
async fn seventeen(
    a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8,
    i: u8, j: u8, k: u8, l: u8, m: u8, n: u8, o: u8, p: u8, q: u8,
) {}
