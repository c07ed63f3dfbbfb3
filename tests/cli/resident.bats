# The account of RSS against the kernel's figures, and each remedy against the real fall.

load common
load agent

setup_file() {
	load common
	compile resident/scenes.c
}

# near ACTUAL EXPECTED PERCENT [BYTES]: they differ by at most that share, plus those bytes.
near() {
	echo "$1 should be within $3% and ${4:-0} of $2"
	((100 * (($1 > $2 ? $1 - $2 : $2 - $1) - ${4:-0}) <= $3 * $2))
}

# play SCENE...: its RSS at the end without the profiler, on $ALLOCATOR.
play() {
	LD_PRELOAD=${ALLOCATOR_LIBRARY[${ALLOCATOR:-glibc}]} scenes "$@"
}

record() {
	LD_PRELOAD=${ALLOCATOR_LIBRARY[${ALLOCATOR:-glibc}]} capture scenes "$@" >/dev/null
}

at_exit() {
	figure --view exit "$@"
}

# The agent's unwinding brings in some pages of the program's libraries.
LIBRARY_BYTES=1200000

@test "the parts add up to the RSS of a run without the agent, on each allocator" {
	for ALLOCATOR in "${ALLOCATORS[@]}"; do
		record parts
		near "$(at_exit .memory.rss_bytes)" "$(play parts)" 1 $LIBRARY_BYTES
		same "$(at_exit '.memory | [2 * .rss_bytes == add, .other_bytes < 100000]')" '[true,true]'
		near "$(at_exit .memory.mapped_bytes)" 12000000 2
		near "$(at_exit .memory.stack_bytes)" 10000000 2
		near "$(at_exit .memory.file_bytes)" 9500000 0 3000000
		near "$(at_exit .memory.global_bytes)" 10000000 0 1100000
		near "$(at_exit .totals.resident_bytes)" "$(at_exit .memory.live_bytes)" 0 10
	done
}

@test "pages that were never written, or only read, are not resident" {
	record parts
	near "$(at_exit .memory.live_bytes)" 20032000 1
	near "$(at_exit '.rows[] | select(.function == "parts") | .resident_bytes')" 12000000 1
}
