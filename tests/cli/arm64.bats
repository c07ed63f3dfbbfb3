#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2034,SC2154 # variables are shared with the loaded files
# The agent, cross-built for arm64 and run under qemu-user. This machine's viewer reads its captures.

load common
load agent
load types

ARM_BUILD=$BATS_FILE_TMPDIR/build
AGENT=$ARM_BUILD/libheapslack.so

setup_file() {
	mkdir "$ARM_BUILD"
	(cd "$ARM_BUILD" && "$SOURCE/configure" --quiet --host=aarch64-linux-gnu --disable-tools &&
		MAKEFLAGS='' make -s -j2 CFLAGS='-O2 -g -Werror')

	local COMPILER=aarch64-linux-gnu-gcc
	wrap_agent stack_oracle "$ORACLE_ENTRIES" "$ARM_BUILD"
	compile agent/counts.c -fno-builtin -Wno-use-after-free
	compile agent/size_queries.c -Wno-use-after-free
	compile agent/model.c
	compile agent/family.c
	compile agent/loading.c
	compile agent/process_state.c -lm
	compile agent/stacks.c -O2
	compile_as stacks_unoptimised agent/stacks.c
	compile_as stacks_without_fp agent/stacks.c -O2 -fomit-frame-pointer
	compile_as stacks_signed agent/stacks.c -O2 -mbranch-protection=standard
	compile_as stacks_signed_leaves agent/stacks.c -mbranch-protection=pac-ret+leaf+b-key
	COMPILER=aarch64-linux-gnu-g++
	compile agent/allocator_entries.cc -fno-builtin
	compile agent/library_work.cc -O2
	plugin cleanup cleanup_plugin.cc
}

# Replaces that of agent.bash.
preloaded() {
	limited qemu-aarch64 -E LD_PRELOAD="$1" -E HEAPSLACK_OUTPUT="$CAPTURE" "$PROGRAMS/$2" "${@:3}"
}

@test "arm64: each entry point counts once, under its function's name" {
	unchanged counts entry_points
	same "$(counts total entry_points), $(counts exit entry_points)" "10 1023, 0 0"
	unchanged allocator_entries operators
	same "$(counts total operators)" "12 4095"
	unchanged counts many_sizes
	same "$(figure --view exit '.rows[0] | [.function, .requested_bytes]')" '["counted",200000]'
	same "$(profile size_queries)" "40 40 40"
}

@test "arm64: every stack equals that of an independent unwinder" {
	stacks_match 10000 library_work
	for program in stacks stacks_unoptimised stacks_without_fp stacks_signed{,_leaves}; do
		stacks_match 3000 "$program" shifting_frames
		stacks_match 1000 "$program" jumps
		stacks_match 200 "$program" signal_stack
		stacks_match 20 "$program" interrupted_leaf
		stacks_match 500 "$program" recursion 500
	done
}

@test "arm64: odd stacks do no harm" {
	for scenario in fibers:300 wrong_table:10 generated_code:10; do
		unchanged stacks "${scenario%:*}"
		same "$(counts exit | cut -d ' ' -f 1)" "${scenario#*:}"
	done
	unchanged stacks fibers_below_own_stack
	blocks=$(profile stacks signals_while_recording)
	same "$(counts total | cut -d ' ' -f 1)" "$blocks"
}

@test "arm64: random work on four threads agrees with a model" {
	profile model 1 turns >model.json
	agrees_with_model peak exit total
	profile model 2 race >model.json
	agrees_with_model exit total
}

@test "arm64: the host's state, symbols and C++ clean-up are unchanged" {
	unchanged process_state surroundings
	same "$(counts total)" "20000 800000"
	unchanged loading probe
	unchanged loading plugin "$PROGRAMS/cleanup.so"
	same "$(grep -c 'cleaned up' profiled)" 3
}

@test "arm64: tagged memory is counted and measured" {
	export GLIBC_TUNABLES=glibc.mem.tagging=3
	unchanged counts entry_points
	same "$(counts total entry_points), $(counts exit entry_points)" "10 1023, 0 0"
	[[ $(profile size_queries) == "32 32 "* ]]
	same "$(figure --view exit --filter counted '.totals | [.usable_bytes, .footprint_bytes]')" '[32,48]'
	HEAPSLACK_SAMPLE=100 unchanged counts many_sizes
}

@test "arm64: children inherit, and SIGKILL loses nothing" {
	mapfile -t pids < <(CAPTURE=%p.slack profile family inherits fork)
	same "$(CAPTURE=${pids[0]}.slack counts exit)" "75 1002960"
	run -137 profile process_state ends 9
	same "$(counts exit)" "1000 40000"
}

@test "arm64: types are inferred from the code, and none wrongly" {
	local COMPILER=aarch64-linux-gnu-gcc
	for level in -O0 -O2; do
		compile types/idioms.c "$level"
		profile idioms >expected
		most_named
	done
	COMPILER=aarch64-linux-gnu-g++
	compile types/stripped.cc -O2 -g0 -s
	profile stripped
	stripped_classes_named
}
