# Where the only pointer to a block may lie, without that block seeming leaked.
# shellcheck disable=SC2154 # start sets $pid

load common
load snapshot

setup_file() {
	load common
	compile contents/roots.c -O2 -Wl,-z,now
}

@test "memory of the program's own holds blocks, wherever it lies" {
	for place in below_static_stack below_mapped_stack read_only memfd like_arena sbrk_{before,between,after}; do
		capture roots "$place"
		same "$place $(figure --view exit '.totals | [.blocks >= 10000, .unreachable_bytes]')" "$place [true,0]"
		start roots "$place" wait
		snapshot "$pid"
		same "$place $(figure '.totals | [.blocks >= 10000, .unreachable_bytes]')" "$place [true,0]"
	done
}

@test "a fiber that waits holds its blocks, and so does a static program's libc" {
	compile_as static contents/roots.c -O2 -static
	for program in roots static; do
		start $program fiber
		snapshot --stop "$pid"
		same "$(figure '.totals | [.blocks >= 10000, .unreachable_bytes]')" '[true,0]'
	done
}

@test "the dead part of a stack holds nothing, wherever it lies" {
	for place in dead_unguarded dead_static; do
		capture roots $place
		same "$(figure --view exit '.totals.unreachable_bytes > 900000')" true
	done
}

@test "registers are seen with --stop, and a report says where they were not" {
	for preload in '' "$AGENT"; do
		start env LD_PRELOAD="$preload" HEAPSLACK_OUTPUT=raw.%p.slack roots register wait
		eventually is_in S
		snapshot --stop "$pid"
		same "$(figure --view exit .totals.unreachable_bytes)" 0
	done
	start roots register wait
	eventually is_in S
	snapshot "$pid"
	export COLUMNS=400
	[[ $(heapslack report "$CAPTURE") == *"unreachable, or is held only in a waiting thread's registers"* ]]
	run -1 heapslack check "$CAPTURE" --max-unreachable 0
	[[ $output == *"waiting thread's registers"* ]]
}

@test "check fails no heap for blocks that a running thread may hold" {
	start roots busy_register wait
	snapshot "$pid"
	run -2 heapslack check "$CAPTURE" --max-unreachable 0
	[[ $output == *"no verdict"*"ran while its heap was read"* && $output != *FAIL* ]]
	run -0 heapslack check "$CAPTURE" --max-unreachable 1MB
}
