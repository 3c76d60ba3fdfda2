//! Does not compile. Each `//~` gives the error for the line below it.
#![no_std]
#![no_main]

use embassy_executor::task;
use panic_halt as _;

#[task]
//~ task functions must be async
fn blocking() {}

// A task has one static pool, so it can have only one future type.

#[task]
//~ task functions must not be generic
async fn generic<T: core::fmt::Debug + 'static>(_value: T) {}

#[task]
//~ `impl Trait` is not allowed in task arguments. It is syntax sugar for generics, and tasks can't be generic.
async fn hidden_generic(_value: impl core::fmt::Debug + 'static) {}

#[task]
#[rustfmt::skip]
//~ task functions must not have `where` clauses
async fn bounded() where u8: Copy {}

// The future lives in that static, and so does all that it borrows.

#[task]
//~ Arguments for tasks must live forever. Try using the `'static` lifetime.
async fn borrowed(_message: &str) {}

#[task]
//~ Arguments for tasks must live forever. Try using the `'static` lifetime.
async fn short_lifetime(_message: core::str::Chars<'_>) {}

// The rest cannot be passed through the function that the macro writes.

#[task]
//~ task functions must not have an ABI qualifier
async extern "C" fn foreign() {}

#[task]
//~ task functions must not be variadic
async fn variadic(_first: u8, _: ...) {}

#[task]
//~ task functions must either not return a value, return `()` or return `!`
async fn returning() -> u8 {
    0
}

#[task]
//~ pattern matching in task arguments is not yet supported
async fn pattern((_a, _b): (u8, u8)) {}

struct Driver;

impl Driver {
    #[task]
    //~ task functions must not have `self` arguments
    async fn method(self) {}
}

#[embassy_executor::main]
//~ main function must have 1 argument: the spawner.
async fn main() {}
