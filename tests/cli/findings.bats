# Findings: how sure each is, and which blocks it is about.
# shellcheck disable=SC2016 # jq's variables

load common

export COUNTS_ONLY=1
CAPTURE=$BATS_FILE_TMPDIR/limits.slack

setup_file() {
	compile advice/limits.cc
	capture limits
}

# findings FUNCTION [OPTIONS]
findings() {
	figure "${@:2}" "[.rows[] | select(.function | test(\"^$1\")) | .findings[] |
		\"\(.kind) \(.certainty) \(.saving_bytes)\"] | join(\", \")"
}

@test "only a reordering is certain, and the headline sums upper bounds apart" {
	same "$(findings loose)" 'reorder certain 160000, shave at_most 160000, pool at_most 160000'
	same "$(figure '[.rows[].findings[] | select(.certainty != "at_most") | .kind] | unique')" '["reorder"]'
	same "$(figure '[.rows[] | select(.saving_bytes > 0) | .saving_is_upper_bound ==
		(.findings[0].certainty == "at_most")] | unique')" '[true]'
	same "$(figure '[.savings, .findings]')" '[{"certain":160000,"observed":0,"at_most":480000},[]]'
	COLUMNS=200 heapslack report "$CAPTURE" | grep -F 'the changes save 160.0 kB, and at most 480.0 kB more'
}

@test "the headline's savings are the same in every grouping" {
	for by in type size module stack owner; do
		COLUMNS=200 heapslack report "$CAPTURE" --by $by | grep -F 'the changes save 160.0 kB, and at most 480.0 kB more'
	done
}

@test "two types on one line are priced apart, in every grouping" {
	same "$(figure --filter one_line '[.rows[] | [.type, .saving_bytes]]')" '[["Long",160000],["Short",160000]]'
	same "$(figure --filter one_line --by module '.rows[0] | [.saving_bytes,
		(.findings[] | select(.advised) | [.saving_bytes, (.text | match("[(].*").string)])] | sort')" \
		'[320000,[160000,"(Long)"],[160000,"(Short)"]]'
}

@test "a row of several types adds no upper bound to a sure saving" {
	same "$(figure --by module '.rows[0] | [.saving_bytes, .saving_is_upper_bound, .advice]')" \
		'[160000,false,"reorder: 32 -> 24 (Loose)"]'
}

@test "an array is not shaved by part of an element, even if its type is unknown" {
	same "$(findings quads)$(findings paths)" ''
	compile_as bare advice/limits.cc -g0
	CAPTURE=bare.slack capture bare
	same "$(CAPTURE=bare.slack figure '[.rows[] | select(.function == "vectors") | .blocks] | add')" 20000
	same "$(CAPTURE=bare.slack figure --filter 'vector<Quad' --by size '[.rows[] | [.min_requested, .advice]]')" '[[128,null]]'
}

@test "a program that only counts its bytes still gets advice on blocks of a fixed size" {
	same "$(findings counted_links)" 'pool at_most 160000'
	same "$(findings counted_entries --allocator jemalloc)" 'pool at_most 80000'
	same "$(figure --filter counted_ '[.rows[].size_asked]')" '[true,true]'
}

@test "findings reach show, CSV and the page" {
	run -0 heapslack show "$CAPTURE" Loose
	[[ $output == *'Advice: reorder: 32 -> 24. Saves 160.0 kB.'*'Or: shave 8 B'*'at most 160.0 kB'* ]]
	heapslack report "$CAPTURE" --format csv | grep -F '"reorder certain 160000: reorder: 32 -> 24 | shave at_most'
	heapslack report "$CAPTURE" --format html | grep -qF 'if a member can go. Saves at most 160.0 kB.'
}
