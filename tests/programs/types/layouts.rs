// Leaks one block of each type. With --cfg tight, Fixed has its best order.
#![allow(dead_code)]
use std::{arch::asm, collections::HashMap};

// Bytes 2 to 7 are in no variant.
enum Message {
    Small(u8),
    Big(u64, u64, u64, u64),
    Nothing,
}
// Its tag is a spare value of the pointer.
struct Named {
    name: Option<String>,
    id: u8,
}
struct Free {
    a: u8,
    p: u64,
    b: u8,
    q: u64,
    c: u8,
}
// rustc keeps the last field last, in case it becomes a slice.
struct Open<T: ?Sized> {
    p: u64,
    a: u8,
    last: T,
}
#[cfg(not(tight))]
#[derive(Default)]
#[repr(C)]
struct Fixed {
    a: u8,
    p: u64,
    b: u8,
    q: u64,
    c: u8,
    r: u64,
}
#[cfg(tight)]
#[derive(Default)]
#[repr(C)]
struct Fixed {
    p: u64,
    q: u64,
    r: u64,
    a: u8,
    b: u8,
    c: u8,
}

fn keep<T>(value: T) {
    unsafe { asm!("/* {} */", in(reg) &value) }
    std::mem::forget(value);
}

#[inline(never)]
fn single() {
    keep(Box::new(Message::Nothing));
    keep(Box::new(Named { name: None, id: 1 }));
    keep(Box::new(Free { a: 1, p: 2, b: 3, q: 4, c: 5 }));
    keep(Box::new(Open { p: 1, a: 2, last: 3u64 }));
    keep(Box::new(Some(Fixed::default())));
    keep(Box::new([0u64; 4]));
}

#[inline(never)]
fn many() {
    for key in 0..1000u64 {
        keep(Box::new(Fixed::default()));
        keep(Vec::<Fixed>::with_capacity(10));
        keep(HashMap::from([(key, Fixed::default())]));
    }
}

fn main() {
    single();
    many();
}
