#!/usr/bin/env bats
# Rust's containers have their real types or none, and its types have their layouts.
# RUSTC names another compiler.

load common
load types

# rust_capture NAME LEVEL: builds and profiles types/NAME.rs.
rust_capture() {
	"${RUSTC:-rustc}" -g -C opt-level="$2" -C linker=gcc --edition 2021 -o "$PROGRAMS/$1" \
		"$SOURCE/tests/programs/types/$1.rs"
	capture "$1" >expected
}

@test "Rust idioms, with and without optimisation" {
	for level in 0 3; do
		rust_capture idioms "$level"
		all_but 2
	done
}

@test "a function that rustc merged for two types is not named after one of them" {
	rust_capture merged 3
	none_wrong
}
