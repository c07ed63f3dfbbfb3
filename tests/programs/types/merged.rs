// Pairs of types with one layout, whose containers run the same code. See idiom.h.
#![allow(dead_code)]
use std::collections::{BTreeMap, HashMap};
use std::{arch::asm, mem};

#[derive(Clone, Copy, Default)]
struct Apple {
    weight: u64,
    price: u64,
    age: u64,
}
#[derive(Clone, Copy, Default)]
struct Pear {
    width: u64,
    height: u64,
    depth: u64,
}

#[inline(never)]
fn keep<T>(value: T, mark: usize) {
    unsafe { asm!("/* {} {} */", in(reg) &value, in(reg) mark) }
    mem::forget(value);
}

#[inline(never)]
fn boxed<T: Default>() -> Box<T> {
    Box::default()
}

#[inline(never)]
fn filled<T: Default + Clone>(count: usize) -> Vec<T> {
    vec![T::default(); count]
}

macro_rules! traps {
    ($fruit:ident $($name:ident $made:ident $body:block)*) => {
        $(#[inline(never)] fn $name() {
            type $made = $fruit;
            let made = $body;
            keep(made, $name as *const () as usize);
            println!("merged::{}\t*{}*", stringify!($name), stringify!($fruit));
        })*
    };
}

macro_rules! both {
    ($fruit:ident $boxed:ident $filled:ident $pushed:ident $hashed:ident $sorted:ident) => {
        traps! { $fruit
            $boxed T { boxed::<T>() }
            $filled T { filled::<T>(9) }
            $pushed T { let mut all = Vec::new(); for _ in 0..50 { all.push(T::default()) } all }
            $hashed T { let mut all = HashMap::new(); for i in 0..50 { all.insert(i, T::default()); } all }
            $sorted T { let mut all = BTreeMap::new(); for i in 0..50 { all.insert(i, T::default()); } all }
        }
    };
}

both!(Apple boxed_apple filled_apple pushed_apple hashed_apple sorted_apple);
both!(Pear boxed_pear filled_pear pushed_pear hashed_pear sorted_pear);

fn main() {
    for trap in [
        boxed_apple,
        filled_apple,
        pushed_apple,
        hashed_apple,
        sorted_apple,
        boxed_pear,
        filled_pear,
        pushed_pear,
        hashed_pear,
        sorted_pear,
    ] {
        trap();
    }
}
