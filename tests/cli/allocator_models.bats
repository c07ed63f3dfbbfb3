# bats file_tags=once
# shellcheck disable=SC2034 # variables are shared with the loaded files

load common
load agent

setup_file() {
	compile advice/sweep.c "$SOURCE/common/allocator_model.c"
	compile agent/other_allocators.c -fno-builtin
}

# The sweep prints only its count when nothing differs.
@test "the glibc model equals glibc" {
	same "$(sweep glibc 2>&1)" 72145
}

@test "the jemalloc and tcmalloc models equal the real ones, for aligned blocks too" {
	for name in jemalloc tcmalloc; do
		same "$(LD_PRELOAD=${ALLOCATOR_LIBRARY[$name]} sweep $name aligned 2>&1)" 73354
	done
}

@test "the mimalloc model equals mimalloc" {
	same "$(LD_PRELOAD=${ALLOCATOR_LIBRARY[mimalloc]} sweep mimalloc 2>&1)" 72145
}

# predicts PROGRAM ARGS...
predicts() {
	local name predicted measured
	CAPTURE=glibc.slack capture "$@" >/dev/null
	for name in jemalloc tcmalloc mimalloc; do
		predicted=$(CAPTURE=glibc.slack figure --allocator "$name" .totals.footprint_bytes)
		LD_PRELOAD=${ALLOCATOR_LIBRARY[$name]} capture "$@" >/dev/null
		same "$(figure '[.allocator, .measured]')" "[\"$name\",true]"
		measured=$(figure .totals.footprint_bytes)
		echo "$name: predicted $predicted, measured $measured"
		((measured > 10000000 && predicted * 100 > measured * 99 && predicted * 100 < measured * 101))
	done
}

@test "a glibc capture of sqlite3 predicts the other three within 1%" {
	predicts sqlite3 :memory: 'create table t as select value, hex(value * value) as text
		from generate_series(1, 300000); create index i on t(text);'
}

@test "a glibc capture of jq predicts the other three within 1%" {
	predicts jq -n '[range(40000) | {id: ., name: ("x" * (. % 90))}] | length'
}

@test "modelled figures are labelled" {
	capture jq -n 1
	same "$(figure --allocator musl '[.allocator, .measured]')" '["musl",false]'
	run -0 heapslack show "$CAPTURE" 1 --allocator musl
	[[ $output == *'modelled on musl'* ]]
}

loose_saving() {
	profile other_allocators keeps_loose "$@"
	figure --filter loose '[.rows[].findings[] | select(.kind == "reorder") | .saving_bytes] | add // 0'
}

# bats test_tags=extended
@test "Scudo's blocks are measured by their slots, and priced by its Linux classes" {
	BEHIND=$(clang -print-file-name="libclang_rt.scudo_standalone-$(uname -m).so")
	export SCUDO_OPTIONS=GWP_ASAN_Enabled=0
	for size in 1 16 17 100 240 241 1000 5000 70000; do
		slot=$(profile other_allocators keeps 500 $size)
		same "$size $(figure --filter counted '[.allocator, .complete, .totals.footprint_bytes]')" \
			"$size [\"scudo\",true,$((500 * slot))]"
	done
	profile other_allocators keeps 1 200000
	same "$(figure --filter counted '.totals | [.footprint_bytes, .overhead_bytes]')" "[200704,64]"
	same "$(loose_saving)" 0
}

@test "the blocks that Scudo puts between guard pages count as a page each" {
	BEHIND=$(clang -print-file-name="libclang_rt.scudo_standalone-$(uname -m).so")
	SCUDO_OPTIONS=GWP_ASAN_SampleRate=1:GWP_ASAN_MaxSimultaneousAllocations=64 \
		profile other_allocators keeps 20 240
	same "$(figure --by size '.rows[] | select(.blocks == 20) | .footprint_bytes')" \
		"$((20 * $(getconf PAGESIZE)))"
}

@test "a saving is priced only with classes that the allocator has" {
	same "$(BEHIND=${ALLOCATOR_LIBRARY[jemalloc]} loose_saving)" 160000
	BEHIND=$PROGRAMS/odd.so
	# It calls itself jemalloc.
	plugin odd odd_allocator.c -fno-builtin -DTELLTALE=mallctl -D'ROUNDED=(size + 63) / 64 * 64'
	same "$(loose_saving) $(figure .allocator)" "0 jemalloc"
	plugin odd odd_allocator.c -fno-builtin -D'ROUNDED=(size + 47) / 48 * 48'
	same "$(loose_saving) $(loose_saving 90)" "0 480000"
	plugin odd odd_allocator.c -fno-builtin
	same "$(loose_saving 96)" 0
}

@test "a capture from a machine with larger pages is priced with them" {
	profile other_allocators keeps 1 200000
	same "$(figure --filter counted --allocator glibc .totals.footprint_bytes)" 200704
	# The header's page_bytes becomes 65,536.
	printf '\0\0\1\0' | dd of="$CAPTURE" bs=1 seek=68 conv=notrunc status=none
	heapslack merge "$CAPTURE" -o finished.slack
	same "$(CAPTURE=finished.slack figure --filter counted --allocator glibc \
		'[.totals.footprint_bytes, .modelled_footprint_bytes.musl]')" "[262144,262144]"
}

@test "a mapped chunk is measured by glibc itself, and costs whole pages in either layout" {
	wrap_agent glibc_243 allocator_measure_other
	for layout in "$AGENT 16" "$PROGRAMS/glibc_243.so 24"; do
		AGENT=${layout% *} profile other_allocators keeps 100 200680
		same "$(figure --filter counted '.totals | "\(.footprint_bytes) \(.overhead_bytes)"')" \
			"20070400 ${layout##* }00"
	done
}
