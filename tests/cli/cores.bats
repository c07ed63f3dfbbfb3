#!/usr/bin/env bats
# shellcheck disable=SC2154 # start sets $pid
load common
load snapshot

setup_file() {
	compile snapshot/arenas.c
	compile snapshot/waiter.c
}

@test "the kernel's core is read, with its signal" {
	ulimit -c "$(ulimit -Hc)"
	start arenas truth
	kill -ABRT "$pid"
	wait "$pid" || true
	cores=(core*)
	[[ -e ${cores[0]} ]] || skip "this kernel writes no core here: $(</proc/sys/kernel/core_pattern)"
	snapshot "${cores[0]}"
	has_own_blocks
	same "$(figure '.processes[0] | [.program, .pid, .signal]')" "[\"arenas\",$pid,6]"
}

@test "a cut core, or a file that is none, gets a one-line error" {
	start waiter
	dump
	for bytes in 70 3000 $(($(stat -c %s core) / 2)); do
		head -c "$bytes" core >short
		run -2 snapshot short
		[[ $output == "heapslack: short: the core is "*"cut short"* && ${#lines[@]} == 1 ]]
	done
	gzip -c core >core.gz
	mkfifo pipe
	: >empty
	for file in core.gz pipe empty . "$PROGRAMS/waiter"; do
		run -2 snapshot "$file"
		[[ $output == "heapslack: $file: it is no core file; "* ]]
	done
	run -2 snapshot missing
	same "$output" "heapslack: missing: No such file or directory"
	[ ! -e "$CAPTURE" ]
}

@test "the capture does not replace its core" {
	start waiter
	dump
	sum=$(cksum core)
	run -2 heapslack snapshot core -o core
	same "$(cksum core)" "$sum"
}

# bats test_tags=once
@test "the fuzzer walks damaged cores and finds nothing" {
	FUZZ_OPTIMIZE=-O0 run -0 "$SOURCE/tests/fuzz/cores" fuzz -seed=1 -runs=150
	[[ $output == *"Done 150 runs"* ]]
}
