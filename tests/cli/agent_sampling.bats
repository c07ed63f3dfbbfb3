#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2034 # variables are shared with the loaded files

load common
load agent

setup_file() {
	compile agent/sampled.c -O1 -fno-builtin
}

@test "the sampled peak of a steady heap is unbiased, and its interval holds the truth" {
	HEAPSLACK_SAMPLE=100000 CAPTURE=%p.slack profile sampled steady 100
	for file in *.slack; do
		CAPTURE=$file figure '[.totals.footprint_bytes, .sampling_error_bytes]'
	done >estimates
	# A run has 20 samples, so the mean has a standard error of 2.2%. The parent's heap is empty.
	same "$(jq -s 'map(.[0]) | add / 100 / 2240000 | . > 0.88 and . < 1.12' estimates)" true
	same "$(jq -s 'map(select((.[0] - 2240000 | fabs) <= .[1])) | length >= 82' estimates)" true
	same "$(jq -s 'map(.[1]) | add / 100 < 1200000' estimates)" true
}

@test "sampling finds a short spike, over every allocator" {
	for name in "${ALLOCATORS[@]}"; do
		HEAPSLACK_SAMPLE=2000 BEHIND=${ALLOCATOR_LIBRARY[$name]} profile sampled spike
		same "$name $(figure --filter burst '.totals.blocks | . > 3300 and . < 6700')" "$name true"
	done
}

@test "frees of blocks that the agent never saw do not hide a later peak" {
	HEAPSLACK_SAMPLE=2000 profile sampled frees_unseen_blocks
	same "$(figure '.totals.blocks > 13000')" true
}
