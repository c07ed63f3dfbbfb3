#!/usr/bin/env bats
# bats file_tags=once

load common
load agent

setup_file() {
	compile agent/stacks.c -O2
	compile_as stacks_unoptimised agent/stacks.c
	compile agent/recursion.c -O2
	compile agent/counts.c -fno-builtin -Wno-use-after-free
	wrap_agent stack_oracle "$ORACLE_ENTRIES"
}

@test "every stack of real programs equals that of an independent unwinder" {
	stacks_match 100000 env PYTHONMALLOC=malloc /usr/bin/python3 -c 'import asyncio, json, unittest'
	stacks_match 20000 sqlite3 :memory: 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1
		FROM n WHERE i < 10000) SELECT upper(i) FROM n ORDER BY 1'
	stacks_match 30000 jq -n '[range(10000) | {id: tostring}] | group_by(.id[:2])'
	# Enough for the tree to fold recursion.
	echo '#include <regex>
std::regex pattern("a");' >header.cc
	stacks_match 100000 clang++ -fsyntax-only header.cc
	stacks_match 20000 plparse /dev/null
}

@test "so does every stack under alloca, realignment, longjmp, signals and threads" {
	for program in stacks stacks_unoptimised; do
		stacks_match 3000 $program shifting_frames
		stacks_match 1000 $program jumps
		stacks_match 200 $program signal_stack
		stacks_match 20 $program interrupted_leaf
		stacks_match 1500 $program recursion 1500
	done
	stacks_match 9000 counts short_threads
}

@test "so does every stack that comes again among many that are nearly the same" {
	stacks_match 120000 stacks repeating_paths
	stacks_match 120000 stacks_unoptimised repeating_paths
	BEHIND=${ALLOCATOR_LIBRARY[jemalloc]} stacks_match 120000 stacks repeating_paths
}

@test "stacks that differ only in their frame pointer are told apart" {
	unchanged stacks only_fp_differs
	same "$(counts exit small_frame), $(counts exit large_frame)" "750 30000, 250 10000"
}

@test "stacks lead through signal frames to main" {
	unchanged stacks signal_stack
	same "$(counts exit leak_in_handler), $(counts exit signal_stack)" "100 4000, 200 8000"
}

@test "a signal that allocates while the agent records is counted" {
	blocks=$(profile stacks signals_while_recording)
	same "$(counts total | cut -d ' ' -f 1), $(counts exit)" "$blocks, 0 0"
}

@test "recursion 100,000 deep is counted under its caller" {
	unchanged stacks recursion 100000
	same "$(counts exit recursion)" "100000 4000000"
	unchanged recursion mutual_recursion 100000
	same "$(counts exit mutual_recursion)" "100000 4000000"
}

# The bytes under each step are those of the program's own books, by filter and in folded stacks.
agrees_with_books() {
	heapslack report "$CAPTURE" --view exit --format folded --weight blocks >stacks.txt
	while read -r step bytes; do
		same "$step $(counts exit "$step" | cut -d ' ' -f 2)" "$step $bytes"
		same "$step $(awk "/$step/ {sum += 40 * \$NF} END {print sum + 0}" stacks.txt)" "$step $bytes"
	done <books
	same "$(wc -l <books)" 6
}

@test "folding random recursion neither loses a function nor adds one" {
	for seed in 1 2 3; do
		profile recursion random_plans $seed 50000 >books
		agrees_with_books
	done
	stacks_match 30000 recursion random_plans 4 30000
}

@test "nor does folding a deep stack, of which one far frame has changed" {
	profile recursion deep_plans 1 1000 >books
	agrees_with_books
	stacks_match 90 recursion deep_plans 2 3
}

@test "a filtered budget passes on folded stacks, unless an old agent folded them" {
	profile recursion mutual_recursion 5000
	run -0 heapslack check "$CAPTURE" --filter mutual_recursion --max-footprint 1MB
	# The byte of the header that holds RAW_FOLDS_KEEP_CALLS.
	dd if=/dev/zero of="$CAPTURE" bs=1 seek=26 count=1 conv=notrunc
	run -2 heapslack check "$CAPTURE" --filter mutual_recursion --max-footprint 1MB
	[[ $output == *'record it again'* ]]
	run -1 heapslack check "$CAPTURE" --filter mutual_recursion --max-footprint 1kB
}

@test "ever new paths through a recursion stop adding to the capture" {
	profile recursion random_plans 1 200000
	local before
	before=$(stat -c %s "$CAPTURE")
	profile recursion random_plans 1 800000
	(($(stat -c %s "$CAPTURE") <= before + before / 20))
}

@test "a library that is loaded again, wherever it lands, adds nothing to the capture" {
	plugin first reloaded_plugin.c -DALLOCATE=allocate_in_first
	plugin second reloaded_plugin.c -DALLOCATE=allocate_in_second
	compile agent/reloading.c
	profile reloading 20 "$PROGRAMS"/{first,second}.so
	local before
	before=$(stat -c %s "$CAPTURE")
	profile reloading 2000 "$PROGRAMS"/{first,second}.so
	same "$(stat -c %s "$CAPTURE")" "$before"
	same "$(counts exit allocate_in_first), $(counts exit allocate_in_second)" "2000 80000, 2000 80000"
}

@test "a plugin gets its own copy of each library that libunwind would bring" {
	mkdir own
	compile agent/reloading.c
	for library in liblzma.so.5 libunwind.so.8 libgcc_s.so.1; do
		gcc -shared -fPIC -o own/$library -Wl,-soname,$library -x c - <<<'int puts(const char *);
			void lzma_code(void) { puts("own"); } void _Unwind_Resume(void) { puts("own"); }'
		gcc -shared -fPIC -o plugin.so -Wl,-rpath,"$PWD/own" -Wl,--no-as-needed own/$library \
			-x c - <<<'void lzma_code(void), _Unwind_Resume(void);
			void work(void) { lzma_code(); _Unwind_Resume(); }'
		unchanged reloading 1 ./plugin.so
		same "$(xargs <profiled)" "own own"
	done
}

@test "without libunwind the program runs, and the agent says why it does not record" {
	touch "libunwind-$(uname -m).so.8"
	LD_LIBRARY_PATH=$PWD run -0 profile stacks jumps
	[[ $output == 'heapslack: not recording, as libunwind cannot be loaded: '*'too short' ]]
}

@test "fibers on small stacks may change threads and be unmapped" {
	unchanged stacks fibers
	same "$(counts exit run_fiber), $(counts exit)" "150 6000, 300 12000"
}

@test "fibers may come and go just below a thread's stack that has no guard page" {
	unchanged stacks fibers_below_own_stack
	same "$(counts exit allocate_at_floor)" "400 16000"
}

@test "a wrong table or generated code cuts the stack short, and the report says so" {
	for scenario in wrong_table generated_code; do
		unchanged stacks $scenario
		same "$(counts exit), $(counts exit $scenario)" "10 400, 0 0"
		heapslack report "$CAPTURE" | grep -q 'cut short'
	done
}
