#!/usr/bin/env bats
# Rust's containers have their real types or none, and its types have their layouts.
# RUSTC names another compiler.

load common
load types
export COUNTS_ONLY=1

# rust_capture NAME LEVEL [FLAGS...]: builds and profiles types/NAME.rs.
rust_capture() {
	"${RUSTC:-rustc}" -g -C opt-level="$2" -C linker=gcc --edition 2021 -o "$PROGRAMS/$1" \
		"$SOURCE/tests/programs/types/$1.rs" "${@:3}"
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

@test "an enum's padding is what no variant uses, and only repr(C) structs get an order" {
	rust_capture layouts 0
	same "$(figure --view exit --filter layouts::single '.rows | sort_by(.type)[] |
		"\(.type) \(.requested_bytes) \(.padding_bytes)"')" \
		'[u64; 4] 32 0
core::option::Option<layouts::Fixed> 56 21
layouts::Free 24 5
layouts::Message 40 6
layouts::Named 32 7
layouts::Open<u64> 24 7'
	for type in Free Message Named 'Open<u64>'; do
		same "$("$HEAPSLACK" show "$CAPTURE" "$type" --format json | jq -c .order)" null
	done
	same "$("$HEAPSLACK" show "$CAPTURE" Fixed --format json | jq -c '[.size, .best_size]')" '[48,32]'
	run -0 "$HEAPSLACK" show "$CAPTURE" Fixed
	[[ $output == *'p: u64'*'HashMap<u64, Fixed> storage'* && $output != *clang-reorder* ]]
}

@test "reordering a repr(C) struct saves what was promised in boxes, vectors and tables" {
	rust_capture layouts 3
	read -r before promised < <(figure --view exit --filter layouts::many \
		'"\(.totals.footprint_bytes) \([.rows[].saving_bytes] | add)"')
	same "$promised" 240000
	rust_capture layouts 3 --cfg tight
	same "$(figure --view exit --filter layouts::many .totals.footprint_bytes)" $((before - promised))
}
