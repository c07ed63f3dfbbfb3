#!/usr/bin/env bats
# HEAPSLACK_NEWER is a prefix with conda-forge's mimalloc 3.4 and gperftools 2.18, or later ones.
# bats file_tags=once,newer
# shellcheck disable=SC2034 # variables are shared with the loaded files

load common
load agent

setup_file() {
	[[ -d ${HEAPSLACK_NEWER:-} ]] || same "${HEAPSLACK_NEWER:-}" "a prefix with the newer allocators"
	compile agent/other_allocators.c -fno-builtin
	compile advice/sweep.c "$SOURCE/common/allocator_model.c"
}

MIMALLOC=${HEAPSLACK_NEWER:-}/lib/libmimalloc.so
TCMALLOC=${HEAPSLACK_NEWER:-}/lib/libtcmalloc_minimal.so

@test "a mimalloc that does not replace malloc is counted and measured beside glibc" {
	BEHIND=$MIMALLOC unchanged other_allocators beside_malloc
	same "$(figure --filter beside_malloc '[.allocator, (.totals | .blocks, .usable_bytes, .overhead_bytes)]')" \
		'["glibc",2001,120104,8]'
	WORD=hello BEHIND=$MIMALLOC unchanged other_allocators mimalloc_entries
	same "$(counts exit mimalloc_entries)" "4 118"
	BEHIND=$MIMALLOC unchanged other_allocators mimalloc_heaps
	# It takes a few blocks for a heap's own records.
	same "$(figure --view exit --no-fold '[.rows[] | select(.function == "fill_heap") | .blocks] | add')" 300
}

@test "tc_free_aligned_sized frees" {
	BEHIND=$TCMALLOC unchanged other_allocators frees_aligned_sized
	same "$(counts total frees_aligned_sized), $(counts exit frees_aligned_sized)" "1 128, 0 0"
}

@test "the models equal the newer allocators" {
	same "$(LD_PRELOAD=$TCMALLOC sweep tcmalloc aligned 2>&1)" 73354
	compile_as mi_sweep advice/sweep.c "$SOURCE/common/allocator_model.c" "$MIMALLOC" \
		-Wl,-rpath,"${MIMALLOC%/*}" -D{malloc=mi_malloc,free=mi_free,malloc_usable_size=mi_usable_size}
	same "$(mi_sweep 'mimalloc 3.4' 2>&1)" 72145
}
