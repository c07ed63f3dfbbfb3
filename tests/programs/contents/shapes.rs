// Usage: shapes SCENE. Each scene but the last two wastes memory, unless it is built with --cfg fixed.
#![allow(dead_code, unused_imports)]
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

struct Order {
    id: u64,
    price: u64,
    #[cfg(not(fixed))]
    note: Option<String>,
    #[cfg(not(fixed))]
    paid_at: Option<u64>,
}

struct Tables {
    #[cfg(not(fixed))]
    sorted: BTreeMap<u64, u64>,
    #[cfg(not(fixed))]
    hashed: HashMap<u64, u64>,
    #[cfg(fixed)]
    sorted: Vec<(u64, u64)>,
    #[cfg(fixed)]
    hashed: Vec<(u64, u64)>,
}

struct Hashed {
    id: u64,
    values: HashMap<u32, u64>,
}

struct Dense {
    name: String,
    values: Vec<u64>,
    label: Box<str>,
    shared: Rc<[u64; 3]>,
}

// Any bits will do.
fn mix(seed: u64) -> u64 {
    seed.wrapping_add(1).wrapping_mul(0x9e3779b97f4a7c15).rotate_left(29)
}

fn keep<T>(make: impl Fn(u64) -> T) {
    let all: Vec<_> = (0..20000).map(|i| Box::new(make(mix(i)))).collect();
    println!("{:p}", all[all.len() / 2]);
}

fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "options" => keep(|id| Order {
            id,
            price: mix(id),
            #[cfg(not(fixed))]
            note: None,
            #[cfg(not(fixed))]
            paid_at: None,
        }),
        "maps" => keep(|id| Tables {
            sorted: (0..3).map(|k| (mix(id ^ k), id)).collect(),
            hashed: (4..8).map(|k| (mix(id ^ k), id)).collect(),
        }),
        "hashed" => {
            keep(|id| Hashed { id, values: (0..4).map(|k| (k, mix(id ^ k as u64))).collect() })
        }
        _ => keep(|id| Dense {
            name: format!("{:020}", id).as_str().to_owned(),
            values: vec![id, mix(id), !id],
            label: format!("{:021}", id).as_str().into(),
            shared: Rc::new([mix(id), id, !id]),
        }),
    }
}
