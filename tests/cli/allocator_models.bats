# bats file_tags=once
load common

declare -gA LIBRARIES=(
	[jemalloc]=libjemalloc.so.2 [tcmalloc]=libtcmalloc_minimal.so.4 [mimalloc]=libmimalloc.so.2
)

setup_file() {
	compile advice/sweep.c "$SOURCE/common/allocator_model.c"
}

# The sweep prints only its count when nothing differs.
@test "the glibc model equals glibc" {
	same "$(sweep glibc 2>&1)" 72145
}

@test "the jemalloc and tcmalloc models equal the real ones, for aligned blocks too" {
	for name in jemalloc tcmalloc; do
		same "$(LD_PRELOAD=${LIBRARIES[$name]} sweep $name aligned 2>&1)" 73354
	done
}

@test "the mimalloc model equals mimalloc" {
	same "$(LD_PRELOAD=${LIBRARIES[mimalloc]} sweep mimalloc 2>&1)" 72145
}

# predicts PROGRAM ARGS...
predicts() {
	local name predicted measured
	CAPTURE=glibc.slack capture "$@" >/dev/null
	for name in "${!LIBRARIES[@]}"; do
		predicted=$(CAPTURE=glibc.slack figure --allocator "$name" .totals.footprint_bytes)
		LD_PRELOAD=${LIBRARIES[$name]} capture "$@" >/dev/null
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
