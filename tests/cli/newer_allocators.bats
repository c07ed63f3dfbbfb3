#!/usr/bin/env bats
# HEAPSLACK_NEWER is a prefix with conda-forge's mimalloc 3.4 and gperftools 2.18, or later ones.
# bats file_tags=once,newer
# shellcheck disable=SC2034 # variables are shared with the loaded files

load common
load agent

setup_file() {
	[[ -d ${HEAPSLACK_NEWER:-} ]] || same "${HEAPSLACK_NEWER:-}" "a prefix with the newer allocators"
	compile agent/other_allocators.c -fno-builtin
}

TCMALLOC=${HEAPSLACK_NEWER:-}/lib/libtcmalloc_minimal.so

@test "tc_free_aligned_sized frees" {
	BEHIND=$TCMALLOC unchanged other_allocators frees_aligned_sized
	same "$(counts total frees_aligned_sized), $(counts exit frees_aligned_sized)" "1 128, 0 0"
}
