#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2034,SC2154 # variables are shared with the loaded files

load common
load agent

setup_file() {
	compile agent/counts.c -fno-builtin -Wno-use-after-free
	compile agent/allocator_entries.cc -fno-builtin
	compile agent/size_queries.c -Wno-use-after-free
	compile agent/model.c
	compile agent/other_allocators.c -fno-builtin
	compile agent/objects.m
}

@test "each C entry point counts once, over every allocator" {
	for name in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged counts entry_points
		same "$name $(counts total entry_points)" "$name 10 1023"
		same "$(counts exit entry_points)" "0 0"
		same "$(figure .allocator)" "$name"
	done
	unchanged counts whole_pages
	same "$(counts exit whole_pages)" "1 100"
}

@test "each form of operator new and delete counts once, over every allocator" {
	for name in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged allocator_entries operators
		same "$name $(counts total operators)" "$name 12 4095"
		same "$(counts exit operators)" "0 0"
	done
}

@test "an allocator's own entry points count once" {
	for name in jemalloc tcmalloc mimalloc; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged allocator_entries only_$name
		same "$name $(counts total only_$name)" "$name 4 1111"
		same "$(counts exit only_$name)" "0 0"
	done
}

@test "copies of strings count once, over every allocator" {
	for name in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged other_allocators copies_strings
		same "$name $(counts total copies_strings)" "$name 2 15"
	done
	WORD=hello BEHIND=${ALLOCATOR_LIBRARY[mimalloc]} unchanged other_allocators mimalloc_entries
	same "$(counts exit mimalloc_entries)" "4 118"
	BEHIND=${ALLOCATOR_LIBRARY[mimalloc]} unchanged other_allocators mimalloc_heaps
	same "$(counts total fill_heap), $(counts exit fill_heap)" "600 40000, 300 20000"
}

@test "a second allocator that the program calls by name is counted and measured too" {
	BEHIND="${ALLOCATOR_LIBRARY[tcmalloc]} ${ALLOCATOR_LIBRARY[mimalloc]}"
	unchanged other_allocators beside_malloc
	same "$(figure --filter beside_malloc '[.allocator, .totals.blocks, .totals.footprint_bytes]')" \
		'["tcmalloc",2001,120112]'
}

@test "a linked allocator is measured like a preloaded one" {
	for name in jemalloc tcmalloc mimalloc; do
		compile_as linked agent/allocator_entries.cc -fno-builtin -Wl,-z,now,--no-as-needed \
			"${ALLOCATOR_LIBRARY[$name]}"
		unchanged linked operators
		same "$(figure .allocator) $(counts total operators)" "$name 12 4095"
	done
}

@test "a new_handler and bad_alloc work, and counting goes on" {
	# Debian's mimalloc aborts instead of throwing, and tcmalloc prints addresses.
	for name in glibc jemalloc; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged allocator_entries out_of_memory
		same "$(counts total), $(counts exit)" "7 280, 5 200"
	done
}

@test "failed calls count nothing and leave the old block live" {
	unchanged counts failures
	same "$(counts total failures), $(counts exit failures)" "1 96, 1 96"
}

@test "requests for nothing are blocks, and realloc to nothing frees" {
	unchanged counts nothing
	same "$(counts total nothing), $(counts exit nothing)" "3 24, 2 0"
}

@test "a site with 200,000 sizes has exact totals and few buckets" {
	unchanged counts many_sizes
	same "$(counts total), $(counts exit)" "200000 20000100000, 1 200000"
	(($(stat -c %s "$CAPTURE") < 300000))
}

@test "a block of more than 4 GiB is counted" {
	unchanged counts huge
	same "$(counts peak), $(counts exit)" "1 5368709120, 0 0"
}

@test "malloc_size knows live blocks from every other pointer" {
	same "$(profile size_queries)" "40 40 40"
	same "$(BEHIND=${ALLOCATOR_LIBRARY[jemalloc]} profile size_queries)" "32 32 32"
	same "$(HEAPSLACK_SAMPLE=100000 profile size_queries)" "40 40 40"
	same "$(CAPTURE=missing/capture.slack profile size_queries 2>/dev/null)" "40 40 40"
}

@test "blocks that other threads move and free are accounted for" {
	for name in "${ALLOCATORS[@]}"; do
		BEHIND=${ALLOCATOR_LIBRARY[$name]} unchanged counts other_threads_free
		same "$(counts total), $(counts exit)" "100000 4000000, 0 0"
		same "$(counts total free_all), $(counts exit free_all)" "100000 400000000, 0 0"
	done
}

@test "the capture does not grow with the number of threads or allocations" {
	unchanged counts short_threads
	same "$(counts exit)" "9000 360000"
	(($(stat -c %s "$CAPTURE") < 200000))
	profile counts ten_million
	same "$(counts total), $(counts exit)" "10000000 400000000, 100000 4000000"
	(($(stat -c %s "$CAPTURE") < 100000))
}

@test "random work on four threads agrees with a model in all three views" {
	for seed in 1 2 3 4 5 6 7 8; do
		BEHIND=${ALLOCATOR_LIBRARY[${ALLOCATORS[seed % 4]}]}
		for order in turns lead; do
			profile model $seed $order >model.json
			agrees_with_model peak exit total
		done
		profile model $seed race >model.json
		agrees_with_model exit total
	done
}

@test "blocks that are never live together do not add up to a peak" {
	profile counts blocks_in_turn
	same "$(counts peak)" "1 157286400"
}

@test "when threads contend, the peak is within the stated bound of the truth" {
	profile counts contended_peak
	error=$(figure .peak_error_bytes)
	((error > 0 && error <= 3 * 65536))
	# 900 blocks of 48 bytes, and 30,000 of 1,008.
	missed=$((30283200 - $(figure --no-fold --filter counted .totals.footprint_bytes)))
	((missed >= -4096 && missed <= error))
}

@test "counts go on past 2^32" {
	profile counts counters_wrap
	blocks=$((3 * 2 ** 32 + 5))
	same "$(counts total), $(counts exit)" "$blocks $((40 * blocks)), 0 0"
	same "$(figure --view total .totals.short_lived_blocks)" $blocks
}

@test "sampling estimates the bytes without bias, and says that it is an estimate" {
	HEAPSLACK_SAMPLE=8192 profile counts ten_million
	# 49,000 and 490 samples: each bound is over six standard errors.
	same "$(figure --view total '.totals.requested_bytes / 400000000 | . > 0.97 and . < 1.03')" true
	same "$(figure --view exit '.totals.requested_bytes / 4000000 | . > 0.7 and . < 1.3')" true
	same "$(figure .measured)" false
	HEAPSLACK_SAMPLE=1048576 profile counts many_sizes
	same "$(figure --view total '.totals.requested_bytes / 2e10 | . > 0.95 and . < 1.05')" true
}

class_blocks() {
	figure --by class --view "$1" "[.rows[] | select(.type == \"$2\") | .blocks] | add"
}

@test "each object counts once, under its last class" {
	same "$(profile objects)" 24
	same "$(class_blocks total Plain) $(class_blocks exit Plain)" "5 4"
	same "$(class_blocks total Changed) $(class_blocks exit Changed)" "700 350"
	same "$(class_blocks total Made)" 1
	same "$(class_blocks total Zoned)" null
	run heapslack report "$CAPTURE" --by class
	[[ $output =~ 500[^$'\n']*Zoned|Zoned[^$'\n']*500 ]]
}

@test "only values that fit a tagged pointer cost nothing on Apple's platforms" {
	profile objects
	objects() {
		figure --by class --view exit --filter make_values "$@" \
			'[.rows[] | select(.type // "" | test("InlineString|(Int|Long|Double)Number")) | .requested_bytes] | add'
	}
	# Two numbers of 24 bytes remain, and strings of 24 bytes plus 10, 8, 12 and 30 characters.
	same "$(objects --allocator apple-ios)" 204
}
