// Containers with spare capacity, and a struct with an unused member.
use std::collections::HashMap;

struct Account {
    id: u64,
    closed_at: u128,
    history: Vec<u64>,
    limits: HashMap<u64, u64>,
}

fn main() {
    let mut state = 1u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        state
    };
    let mut accounts = Vec::new();
    for _ in 0..2000 {
        let mut account = Box::new(Account {
            id: next(),
            closed_at: 0,
            history: (0..100).map(|_| next()).collect(),
            limits: HashMap::with_capacity(100),
        });
        account.history.truncate(10);
        account.limits.insert(next(), next());
        accounts.push(account);
    }
    let sum = accounts.iter().fold(0, |sum, one| sum ^ one.id ^ one.closed_at as u64);
    println!("{}", sum);
}
