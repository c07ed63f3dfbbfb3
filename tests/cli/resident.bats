# The account of RSS against the kernel's figures, and each remedy against the real fall.
# shellcheck disable=SC2153 # ALLOCATORS is in agent.bash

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

# bats test_tags=once
@test "the parts add up to the RSS of a run without the agent, on each allocator" {
	for ALLOCATOR in "${ALLOCATORS[@]}"; do
		record parts
		# Where its heap happens to lie decides whether tcmalloc needs a second table.
		[[ $ALLOCATOR == tcmalloc ]] && table_bytes=$((2 << 20)) || table_bytes=0
		near "$(at_exit .memory.rss_bytes)" "$(play parts)" 1 $((LIBRARY_BYTES + table_bytes))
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

@test "the first screen shows the account, and the moment at which RSS was highest" {
	record late
	near "$(figure .memory.live_bytes)" 30000000 1
	near "$(figure .highest_memory.mapped_bytes)" 60000000 1
	run -0 heapslack report "$CAPTURE"
	[[ $output == *"at the heap's peak: live 30.0 MB | files"* && $output == *": mapped 60.0 MB | files"* ]]
}

@test "a snapshot leaves out the agent, and agrees with the kernel about the unprofiled process" {
	mkfifo input
	HEAPSLACK_OUTPUT=raw.slack LD_PRELOAD=$AGENT scenes sparse wait <input >rss &
	exec 4>input
	eventually test -s rss
	heapslack snapshot $! --quiet -o "$CAPTURE"
	exec 4>&-
	near "$(at_exit .memory.rss_bytes)" "$(play sparse)" 1 $LIBRARY_BYTES
}

# saving KIND: of the first such finding for the whole process, in the default view.
saving() {
	figure "[.findings[] | select(.kind == \"$1\")][0].saving_bytes"
}

kinds() {
	figure '[.findings[].kind] | unique | join(" ")'
}

# follows_setting KIND SCENE: the variables that the finding names give its saving.
follows_setting() {
	local settings
	mapfile -t settings < <(figure ".findings[] | select(.kind == \"$1\") | .text" |
		grep -o '[A-Z_]\{8,\}=[a-z_.:=]*[0-9]\+')
	near "$(saving "$1")" $(($(play "$2") - $(export "${settings[@]}" && play "$2"))) 10
}

# bats test_tags=once
@test "a trim gives back what was predicted, and so does each allocator's own setting" {
	for ALLOCATOR in "${ALLOCATORS[@]}"; do
		record sparse
		[[ $ALLOCATOR == mimalloc ]] || near "$(saving trim)" $(($(play sparse) - $(play sparse trim))) 10
		[[ $ALLOCATOR == glibc ]] || follows_setting trim sparse
	done
}

# bats test_tags=once
@test "the site that pins pages is named, and moving its blocks releases them" {
	for ALLOCATOR in glibc jemalloc tcmalloc; do
		record dense
		same "$(kinds)" pinning
		[[ $(figure '.findings[0].text') == "at exit, the 16,666 blocks of survivor (scenes.c:"* ]]
		near "$(saving pinning)" $(($(play dense trim) - $(play dense trim moved))) 10
		same "$(at_exit '.rows[0] | [.function, .findings[].kind] | [.[0], any(. == "pinning")]')" '["survivor",true]'
		near "$(at_exit '.rows[0].pinned_bytes')" "$(at_exit '.memory.pinned_bytes - .allocator_table_bytes')" 2
	done
}

@test "blocks that follow each other without a gap pin nothing" {
	record packed
	near "$(at_exit .memory.live_bytes)" $((400000 * 32)) 0 4096
	same "$(at_exit '.memory.pinned_bytes < 8192')" true
}

@test "fewer arenas are advised for threads that take turns" {
	record arenas
	same "$(kinds)" "arenas trim"
	near "$(saving trim)" $(($(play arenas) - $(play arenas trim))) 10
	follows_setting arenas arenas
}

@test "the ends of thread arenas are not promised to a trim, but to the setting that frees them" {
	record buffers
	same "$(kinds)" "arenas mapping_threshold"
	follows_setting mapping_threshold buffers
	record fast
	same "$(kinds)" "arenas fast_bins trim"
	near "$(saving trim)" $(($(play fast) - $(play fast trim))) 10
	follows_setting fast_bins fast
}

@test "sites that share their pages are promised them only together" {
	record paired
	same "$(figure '[.findings[] | [.kind, (.text | test("^at exit, the blocks of (survivor|companion) .*(survivor|companion) .* share"))]]')" '[["pinning",true]]'
	same "$(at_exit '[.rows[].findings[] | select(.kind == "pinning")]')" '[]'
}

@test "a forked child's account leaves out its parent's capture" {
	capture scenes sparse forked >rss
	local child
	child=$(figure '.processes[] | .pid' | tail -n 1)
	same "$(at_exit --process "$child" '.memory | .file_bytes + .other_bytes | . > 0 and . < 2000000')" true
	near "$(at_exit --process "$child" .memory.releasable_bytes)" 41000000 3
}

@test "a heap without free memory gets no remedy" {
	record parts
	same "$(kinds)" ""
}

@test "rows sort by what is resident, and the whole process has a budget" {
	record parts
	same "$(at_exit --sort resident '[.rows[0].function, .rows[1].function]')" '["parts","survivor"]'
	run -0 heapslack check "$CAPTURE" --max-rss 65MB
	run -1 heapslack check "$CAPTURE" --max-rss 55MB
	[[ $output == *"FAIL: max RSS"*"mapped 12.0 MB"* ]]
	run -2 heapslack check "$CAPTURE" --max-rss 65MB --filter parts
	run -2 heapslack check "$CAPTURE" --max-rss 5%
}
