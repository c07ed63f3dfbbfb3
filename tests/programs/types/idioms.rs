// A corpus as described in idiom.h. Each idiom leaks what it makes.
#![allow(dead_code)]
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::{arch::asm, mem, ptr, rc::Rc, sync::Arc};

#[derive(Clone, Default)]
struct Free {
    a: u8,
    p: u64,
    b: u8,
    q: u64,
    c: u8,
}
#[derive(Clone, Default)]
#[repr(C)]
struct Fixed {
    a: u8,
    p: u64,
    b: u8,
    q: u64,
    c: u8,
    r: u64,
}
#[derive(Default)]
struct Twin {
    x: u64,
    y: u64,
    z: u64,
}
#[derive(Default)]
struct Owner {
    name: String,
    id: u32,
}
#[derive(Default)]
#[repr(align(64))]
struct Line {
    count: u64,
}
enum Message {
    Small(u8),
    Big(u64, u64, u64, u64),
    Nothing,
}
struct Link {
    value: u32,
    next: Option<Box<Link>>,
}
struct Shelf {
    count: u64,
    items: Vec<Fixed>,
    labels: Vec<u16>,
}
trait Thing {}
impl Thing for Fixed {}

// Stops the optimiser from removing a block. std::hint::black_box is too new.
#[inline(never)]
fn escape(address: usize) {
    unsafe { asm!("/* {} */", in(reg) address) }
}

fn keep<T>(value: T) {
    escape(&value as *const T as usize);
    mem::forget(value);
}

fn opaque(number: usize) -> usize {
    unsafe { ptr::read_volatile(&number) }
}

macro_rules! corpus {
    ($($name:ident $types:literal $body:block)*) => {
        $(#[inline(never)] fn $name() { $body; escape($name as *const () as usize); })*
        fn main() { $($name(); println!("{}::{}\t{}", module_path!(), stringify!($name), $types);)* }
    };
}

corpus! {
    idiom_box "idioms::Free" { keep(Box::new(Free::default())) }
    idiom_box_twin "idioms::Twin" { keep(Box::new(Twin::default())) }
    idiom_box_default "idioms::Owner" { keep(Box::<Owner>::default()) }
    idiom_box_enum "idioms::Message" { keep(Box::new(Message::Small(1))) }
    idiom_box_number "u64" { keep(Box::new(7u64)) }
    idiom_box_aligned "idioms::Line" { keep(Box::new(Line::default())) }
    idiom_box_trait "idioms::Fixed" { keep(Box::new(Fixed::default()) as Box<dyn Thing>) }
    idiom_box_clone "idioms::Fixed" { keep(Box::new(Fixed::default()).clone()) }
    idiom_box_list "idioms::Link" {
        let mut list = None;
        for value in 0..opaque(5) as u32 { list = Some(Box::new(Link { value, next: list })) }
        keep(list)
    }
    idiom_rc "alloc::rc::Rc*<idioms::Fixed>" { keep(Rc::new(Fixed::default())) }
    idiom_arc "alloc::sync::ArcInner<idioms::Free>" { keep(Arc::new(Free::default())) }
    idiom_capacity "idioms::Fixed[]" { keep(Vec::<Fixed>::with_capacity(opaque(100))) }
    idiom_push "idioms::Free[]" {
        let mut all = Vec::new();
        for _ in 0..opaque(100) { all.push(Free::default()) }
        keep(all)
    }
    idiom_push_twin "idioms::Twin[]" {
        let mut all = Vec::new();
        for _ in 0..opaque(100) { all.push(Twin::default()) }
        keep(all)
    }
    idiom_push_field "idioms::Fixed[];u16[]" {
        let mut shelf = Shelf { count: 0, items: Vec::new(), labels: Vec::new() };
        for _ in 0..opaque(9) { shelf.items.push(Fixed::default()); shelf.labels.push(1) }
        keep(shelf)
    }
    idiom_push_arrays "[u64* 4][]" { let mut all = Vec::new(); all.push([opaque(1) as u64; 4]); keep(all) }
    idiom_reserve "u32[]" { let mut all = Vec::<u32>::new(); all.reserve(opaque(50)); keep(all) }
    idiom_repeat "idioms::Fixed[]" { keep(vec![Fixed::default(); opaque(7)]) }
    idiom_zeroed "f64[]" { keep(vec![0f64; opaque(70)]) }
    idiom_literal "[u32* 5]" { keep(vec![1u32, 2, 3, 4, 5]) }
    idiom_collect "(usize, u8)[]" { keep((0..opaque(9)).map(|i| (i, 1u8)).collect::<Vec<_>>()) }
    idiom_filter "usize[]" { keep((0..opaque(99)).filter(|i| i % 3 == 0).collect::<Vec<_>>()) }
    idiom_clone "idioms::Free[]" { keep(vec![Free::default(); opaque(7)].clone()) }
    idiom_boxed_slice "u32[]" {
        let mut all = Vec::with_capacity(opaque(100));
        all.push(1u32);
        all.push(2);
        keep(all.into_boxed_slice())
    }
    idiom_boxed_copy "u32[]" { keep(Box::<[u32]>::from(&[1, 2, 3][..opaque(3)])) }
    idiom_nested "alloc::vec::Vec<u16*>[];u16[]" { keep(vec![vec![1u16; opaque(24)]; opaque(3)]) }
    idiom_strings "alloc::string::String[];u8[]" {
        keep((0..opaque(9)).map(|i| format!("{:24}", i)).collect::<Vec<_>>())
    }
    idiom_boxed_string "idioms::Owner;u8[]" {
        keep(Box::new(Owner { name: "x".repeat(opaque(32)), id: 1 }))
    }
    idiom_string_clone "u8[]" { keep(String::from("some words").clone()) }
    idiom_deque "idioms::Fixed[]" {
        let mut all = VecDeque::new();
        for _ in 0..opaque(20) { all.push_back(Fixed::default()) }
        keep(all)
    }
    idiom_heap "u64[]" { keep((0..opaque(20) as u64).collect::<BinaryHeap<_>>()) }
    idiom_linked_list "alloc::collections::linked_list::Node<idioms::Fixed>" {
        let mut all = LinkedList::new();
        all.push_back(Fixed::default());
        keep(all)
    }
    idiom_btree "*::LeafNode<usize, idioms::Fixed>;*::InternalNode<usize, idioms::Fixed>" {
        let mut map = BTreeMap::new();
        for i in 0..opaque(300) { map.insert(i, Fixed::default()); }
        keep(map)
    }
    idiom_hash_map "hashbrown::raw::RawTable<(usize, idioms::Fixed)*" {
        let mut map = HashMap::new();
        for i in 0..opaque(100) { map.insert(i, Fixed::default()); }
        keep(map)
    }
    idiom_hash_set "hashbrown::raw::RawTable<(u32, ())*" { keep(HashSet::<u32>::with_capacity(opaque(50))) }
    trap_rc_slice "u64[]" { keep(Rc::<[u64]>::from(vec![1; opaque(6)])) }
    trap_arc_text "u8[]" { keep(Arc::<str>::from("exactly sixteen.")) }
    trap_raw "" { keep(unsafe { std::alloc::alloc(std::alloc::Layout::new::<Fixed>()) }) }
    trap_branches "idioms::Free;idioms::Twin" {
        if opaque(1) == 0 { keep(Box::new(Free::default())) } else { keep(Box::new(Twin::default())) }
    }
}
