# The program's own mappings, by site.

load common
load agent

setup_file() {
	load common
	compile mappings/mapper.c
	compile mappings/holders.c
	compile contents/leaks.c
}

teardown() {
	exec 5>&-
}

# sites [REPORT OPTIONS]: "function mappings mapped resident" of each row, in MiB.
sites() {
	figure --by mapping "$@" '[.rows[] | "\(.function) \(.blocks) \(.requested_bytes / 1048576) \(
		.resident_bytes | if . then . / 1048576 else . end)"] | sort | join(", ")'
}

# on ALLOCATOR PROGRAM ARGS...
on() {
	LD_PRELOAD=${ALLOCATOR_LIBRARY[$1]} capture "${@:2}"
}

# bats test_tags=once
@test "each kind of call is charged to its site, and the allocator's are left out" {
	local kept='arena 2 14 6, by_number 1 1 0.25, commit 1 4 3, grow 1 6 2, large_file_offsets 1 1 0.5, move_break 1 1 1, reserve 2 1020 0'
	for allocator in "${ALLOCATORS[@]}"; do
		on "$allocator" mapper kinds
		same "$(sites --view exit)" "$kept"
		same "$(sites)" "$kept, scratch 1 20 10"
		same "$(figure --by mapping '.rows[0].function')" scratch
		same "$(figure --view total '.totals.requested_bytes < 5000000')" true
	done
	same "$(sites --view total --filter scratch)" "scratch 2 22 null"
}

@test "without a reading, mappings have their sizes and no resident bytes" {
	HEAPSLACK_SAMPLE=1M capture_raw mapper kinds
	same "$(sites --filter scratch)" "scratch 1 20 null"
	same "$(figure --by mapping '[.measured, [.notes[] | select(.kind == "unread_mappings")][0].kind]')" '[true,"unread_mappings"]'
}

@test "mappings reach every format, show and diff" {
	capture mapper kinds
	for format in text csv html folded; do
		run -0 heapslack report "$CAPTURE" --by mapping --format "$format"
		[[ $output == *large_file_offsets* ]]
	done
	heapslack report "$CAPTURE" --by mapping --format pprof -o out.pb.gz
	zgrep -aq large_file_offsets out.pb.gz
	run -0 heapslack show "$CAPTURE" 1 --by mapping
	[[ $output == *"10.5 MB resident of 21.0 MB in 1 mapping at the peak"*kinds* ]]
	CAPTURE=after.slack capture mapper serve </dev/null
	same "$(heapslack diff "$CAPTURE" after.slack --by mapping --format json |
		jq -c '[.rows[:2][] | .function, .resident_bytes / 1048576]')" '["scratch",-10,"arena",-4]'
}

@test "random overlapping maps and unmaps agree with the program's own books" {
	capture_raw mapper shuffle >books
	same "$(figure --by mapping --view exit '.rows | sort_by(.function) | map(.requested_bytes) | join(" ")')" "$(<books)"
}

# bats test_tags=once
@test "a capture does not grow with the number of mappings" {
	capture_raw mapper many
	(($(stat -c %s "$CAPTURE") < 100000))
	same "$(figure --by mapping --view exit '[.rows[] | .function, .blocks]')" '["arena",100000]'
	same "$(figure --by mapping --view total .totals.blocks)" 200000
}

# bats test_tags=once
@test "the agent takes no hole that the program has made and fills again" {
	capture_raw mapper refill
	same "$(figure --by mapping --view exit --filter refill '[.rows[].blocks] | add')" 72000
}

# bats test_tags=once
@test "threads, signal handlers and forks map at once, on every allocator" {
	for allocator in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$allocator]} profile mapper contend
		same "$(sites --view exit)" "arena 120 120 null"
	done
}

@test "a forked child has the mappings that it inherited, and its parent is not changed" {
	capture mapper forks >child
	same "$(sites --process "$(<child)")" "arena 1 6 6, scratch 1 16 16"
	same "$(sites --process "$(figure '[.processes[].pid] - ['"$(<child)"'] | .[0]')" --view exit)" "arena 1 8 8"
}

@test "a running process is seen now, by report, merge and snapshot" {
	mkfifo input
	capture_raw mapper serve <input >pid 3>&- &
	exec 5>input
	eventually test -s pid
	run -0 heapslack report "$(<pid)" --view now
	[[ $output == *"heap now"* && $output != *exit* ]]
	heapslack merge "$(<pid)" -o merged.slack
	same "$(CAPTURE=merged.slack figure --view now '[.view, .totals.blocks]')" '["now",2]'
	run -0 heapslack snapshot "$(<pid)" -o now.slack
	[[ $output == *"heap now"*"--view now"* ]]
	same "$(CAPTURE=now.slack sites --view now)" "arena 1 8 2"
	same "$(CAPTURE=now.slack sites)" "arena 1 8 2"
}

# bats test_tags=once
@test "leaks are the same on every allocator" {
	for allocator in "${ALLOCATORS[@]}"; do
		for expected in "leaks [5900,115]" "holders [48000,1000]"; do
			on "$allocator" "${expected% *}"
			same "$allocator $(figure --by owner --view exit \
				'.rows[] | select(.owner == "(unreachable)") | [.requested_bytes, .blocks]')" "$allocator ${expected#* }"
		done
	done
}
