#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2034,SC2154 # variables are shared with the loaded files

load common
load agent

setup_file() {
	compile agent/deadlocks.cc
	compile agent/loading.c -Wl,-rpath,"$PROGRAMS/hidden",--enable-new-dtags
	compile agent/process_state.c -lm
	compile agent/counts.c -fno-builtin -Wno-use-after-free
	plugin plugin plugin.c
	plugin freeing freeing_plugin.c
}

@test "forking among threads that allocate, load and flush does not deadlock" {
	for name in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged deadlocks fork_among_threads "$PROGRAMS/plugin.so"
		same "$(counts total)" "20000 800000"
	done
}

@test "a fork that waits for an allocating thread goes through" {
	unchanged deadlocks fork_waits_for_an_allocating_thread
	same "$(figure --view total --by size '[.rows[] | select(.requested_bytes == 280) | .blocks] | max')" 7
}

@test "allocating under the loader's or the unwinder's lock does not deadlock" {
	for name in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]}
		unchanged deadlocks inside_dl_iterate_phdr "$PROGRAMS/plugin.so"
		same "$(counts total)" "5000 200000"
		unchanged deadlocks registered_frames
		same "$(counts total)" "3 120"
	done
}

@test "any entry point may be the first call, before the agent's constructor" {
	for call in 'malloc(64)' 'calloc(8, 8)' 'realloc(0, 64)' 'reallocarray(0, 8, 8)' 'valloc(64)' \
		'pvalloc(64)' 'memalign(64, 64)' 'aligned_alloc(64, 64)' 'by_posix_memalign()' \
		'(free(0), (void)!malloc_usable_size(0), malloc(64))'; do
		plugin first first_call.c -fno-builtin "-DFIRST=$call" -Wl,-z,initfirst
		BEHIND=$PROGRAMS/first.so unchanged true
		same "$call: $(counts exit first_call)" "$call: 1 64"
	done
}

@test "blocks that are allocated while the agent starts can be resized and freed" {
	plugin allocating_lookup allocating_lookup.c -fno-builtin
	same "$(BEHIND=$PROGRAMS/allocating_lookup.so profile counts nothing)" early
	same "$(counts total nothing)" "3 24"
}

@test "the program's own libc functions are not called before its constructors" {
	compile agent/own_libc.c -fno-builtin -rdynamic
	unchanged own_libc
	same "$(counts exit main)" "1 40"
}

@test "a script that preloads jemalloc ahead of the agent is told to put it behind" {
	script="LD_PRELOAD=\"${ALLOCATOR_LIBRARY[jemalloc]} \$LD_PRELOAD\" exec counts nothing"
	capture sh -c "$script"
	advice=$(figure '.warnings[]' | grep -o 'LD_PRELOAD=".*"')
	capture sh -c "$advice exec counts nothing"
	same "$(counts total nothing) $(figure '"\(.allocator) \(.complete)"')" "3 24 jemalloc true"
}

@test "another preload may stand before or after the agent" {
	plugin neighbour neighbour.c -fno-builtin
	AHEAD=$PROGRAMS/neighbour.so unchanged counts entry_points
	same "$(counts total entry_points) $(figure .complete)" "10 1023 true"
	BEHIND=$PROGRAMS/neighbour.so unchanged counts short_threads
	same "$(counts exit) $(figure '"\(.allocator) \(.complete)"')" "9000 360000 glibc true"
	BEHIND=$PROGRAMS/neighbour.so unchanged counts entry_points
	same "$(counts total entry_points)" "10 1023"
}

@test "blocks of an allocator that cannot be asked their size are not passed to glibc" {
	plugin headed neighbour.c -fno-builtin -DHEADER_BYTES=16
	BEHIND=$PROGRAMS/headed.so unchanged counts many_sizes
	same "$(counts exit) $(figure .allocator)" "1 200000 unknown"
}

@test "a hundred plugins with thread-local data load while threads run" {
	for number in {1..100}; do cp "$PROGRAMS/plugin.so" "copy$number.so"; done
	unchanged loading with_thread_data ./copy*.so
	same "$(figure --view total --no-fold '[.rows[] | select(.function == "in_plugin") | .blocks] | add')" 200
}

@test "a plugin loaded where another was gets its own names and rules" {
	plugin first plugin.c -O1 -DNAME=in_first -DFRAME_BYTES=200
	plugin other plugin.c -O1 -DNAME=in_other -DFRAME_BYTES=400
	plugin alike plugin.c -O1 -DNAME=in_other -DFRAME_BYTES=200
	for run in other:0 other:1 alike:0; do
		same "$(HEAPSLACK_SAMPLE=${run#*:} profile loading one_after_another \
			"$PROGRAMS"/{first,"${run%:*}"}.so)" "same address"
		same "$(figure --view total --no-fold --filter one_after_another \
			'[.rows[] | select(.function // "" | test("^in_")) | [.function, .blocks]] | sort')" \
			'[["in_first",600],["in_other",600]]'
	done
}

@test "a plugin is still found through its caller's RUNPATH" {
	mkdir -p "$PROGRAMS/hidden"
	cp "$PROGRAMS/plugin.so" "$PROGRAMS/hidden/hidden.so"
	unchanged loading plugin hidden.so
}

@test "a C++ plugin in a C program cleans up after exceptions, pthread_exit and cancellation" {
	plugin cleanup cleanup_plugin.cc
	unchanged loading plugin "$PROGRAMS/cleanup.so"
	same "$(grep -c 'cleaned up' profiled)" 3
	grep -q 'cancel after allocating' profiled
}

@test "libunwind still blocks signals when the program itself calls it" {
	compile agent/own_unwinding.c -rdynamic "-lunwind-$(uname -m)" -lunwind
	unchanged own_unwinding
	same "$(<profiled), $(counts exit)" "blocks signals, 1 40"
}

# bats test_tags=extended
@test "a program that throws through LLVM's libunwind is unchanged" {
	compile_as llvm agent/allocator_entries.cc -Wl,--no-as-needed -l:libunwind.so.1
	unchanged llvm out_of_memory
	same "$(counts exit out_of_memory)" "6 $((200 + $(counts exit puts | cut -d ' ' -f 2)))"
}

@test "a plugin keeps its own operator new, and functions with the runtime's names" {
	plugin own_new own_new_plugin.cc
	unchanged loading plugin "$PROGRAMS/own_new.so"
	same "$(grep -c "the plugin's" profiled)" 2
}

@test "a program that probes for runtimes and allocators finds what it would find alone" {
	for name in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged loading probe
	done
	grep -qx 'mi_malloc 1 1' profiled
}

@test "an Objective-C runtime that a plugin brings along is followed" {
	plugin objc objc_plugin.m
	unchanged loading plugin "$PROGRAMS/objc.so"
	same "$(figure --by class --view exit '[.rows[] | select(.type == "Late") | [.blocks, .instance_size]]')" '[[1,16]]'
}

@test "the first object of such a runtime leaves a pending dlerror" {
	plugin objc objc_plugin.m
	unchanged loading pending_error "$PROGRAMS/objc.so"
	grep -q '^/missing.so' profiled
}

@test "an RTLD_DEEPBIND plugin's calls of libc are counted, and it is reported" {
	unchanged loading deepbind "$PROGRAMS/freeing.so"
	same "$(counts exit), $(counts exit exchange)" "0 0, 100 700"
	lost RTLD_DEEPBIND
}

@test "dlmopen is reported only if it leaves the program's namespace" {
	unchanged loading in_base_namespace "$PROGRAMS/freeing.so"
	same "$(counts exit), $(counts exit exchange) $(figure .complete)" "0 0, 100 700 true"
	unchanged loading in_new_namespace "$PROGRAMS/freeing.so"
	lost 'dlmopen.*shown as live'
}

@test "calls through libc's own handle and names are counted, or reported beside another allocator" {
	unchanged loading libc_handle
	same "$(counts exit ask_libc) $(figure .complete)" "2 301 true"
	BEHIND=${ALLOCATOR_LIBRARY[jemalloc]} unchanged loading libc_handle
	lost "glibc's own allocator"
	unchanged /usr/bin/python3 -c 'import ctypes; ctypes.CDLL("libc.so.6").malloc(12345678)'
	same "$(figure --view exit '.rows[0].requested_bytes')" 12345678
}

@test "blocks that are resized behind the agent's back do not hide the peak" {
	unchanged loading resized_unseen
	same "$(counts peak)" "10000 400000"
}

@test "errno, signals, threads, descriptors, limits and floating-point flags are untouched" {
	unchanged process_state surroundings
	same "$(counts total)" "20000 800000"
	HEAPSLACK_SAMPLE=100 unchanged process_state surroundings
}

@test "the program may close and reuse every descriptor" {
	unchanged process_state takes_all_descriptors
	same "$(<profiled) $(counts exit)" "0 20000 800000"
}

@test "mlockall succeeds within the program's limit, and fails beyond it" {
	unchanged process_state locks_memory 5000000
	same "$(<profiled), $(counts exit)" "1 10, 20000 800000"
	unchanged process_state locks_memory 1000000
	same "$(<profiled)" "Cannot allocate memory"
}

@test "large blocks do not bring the program nearer to the limit on mappings" {
	mappings=$(profile process_state large_blocks 10000)
	same "$((mappings < 300)) $(counts exit)" "1 10000 42000000000"
}

@test "a clone that shares its parent's thread-local memory may map while the parent allocates" {
	unchanged process_state shares_thread_memory
	same "$(counts total)" "300000 12000000"
	same "$(figure .complete)" true
}

@test "allocations in exit handlers, destructors and the last flush are counted" {
	unchanged process_state late
	same "$(counts exit)" "4010 160400"
}

@test "main may return while threads allocate" {
	for _ in {1..10}; do
		unchanged process_state leaves_threads_running
		# Each thread has leaked 500 blocks, and may hold one more.
		same "$(figure --view exit --filter counted \
			'[.complete, .totals.blocks >= 1000, .totals.blocks <= 1002]')" '[true,true,true]'
	done
}

@test "a library keeps its own malloc_size, clock and keys, and its posix_memalign is reported" {
	plugin own_names own_names.c -fno-builtin
	BEHIND=$PROGRAMS/own_names.so unchanged loading own_names
	same "$(<profiled)" "77 0"
	same "$(figure '[.complete, any(.warnings[]; test("posix_memalign"))]')" '[false,true]'
}

@test "vector registers survive an allocation for thread-local data" {
	dialect=gnu2
	[[ $(uname -m) == x86_64 ]] || dialect=desc
	plugin descriptor descriptor_plugin.c -O2 -mtls-dialect=$dialect
	unchanged loading plugin "$PROGRAMS/descriptor.so"
	same "$(<profiled)" 23
}

@test "glibc's malloc debugging stays on" {
	MALLOC_CHECK_=3 BEHIND=libc_malloc_debug.so.0 run -134 profile loading overflows
}

# bats test_tags=extended
@test "programs built with a sanitizer run, and still report their leaks" {
	for build in gcc:address:1 gcc:leak:23 gcc:thread:0 clang:address:1 clang:thread:0; do
		IFS=: read -r compiler sanitizer expected <<<"$build"
		COMPILER=$compiler compile_as sanitized agent/family.c -fsanitize="$sanitizer"
		# Old sanitizers do not survive every kernel's address randomisation.
		run -"$expected" limited setarch --addr-no-randomize env LD_PRELOAD="$AGENT" sanitized leaks 3
	done
}
