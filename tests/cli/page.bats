#!/usr/bin/env bats
load common
load workflow

setup_file() {
	shop_capture shop
	shop_capture reordered -DREORDERED
	hostile_capture
	compile workflow/branches.c
	CAPTURE=branches.slack capture branches
	compile workflow/gallery.cc -O0
	CAPTURE=gallery.slack capture gallery
}

setup() {
	link_captures
}

page_data() {
	sed -n 's|^<script id="report" type="application/json">\(.*\)</script>$|\1|p' "$1"
}

browse_in() {
	for name in shop hostile branches; do
		heapslack report $name.slack -o $name.html
	done
	heapslack diff shop.slack reordered.slack -o diff.html
	heapslack report shop.slack --filter nothing_like_it -o empty.html
	heapslack report gallery.slack --view exit -o gallery.html
	echo '<iframe width=390 height=800 src="gallery.html#tables&open=site.1"></iframe>' >phone.html
	echo '<!doctype html><meta charset=utf-8><script>fail()</script>' >faulty.html
	TEST_BROWSER=$1 limited node "$SOURCE/tests/web/page.js"
}

# bats test_tags=once
@test "the page works in Chromium, offline and without a console message" {
	browse_in chromium
}

# bats test_tags=once
@test "the page works in Firefox" {
	browse_in firefox
}

@test "the page has the terminal's words, whatever the terminal's width" {
	COLUMNS=40 heapslack report gallery.slack -o page.html
	page_data page.html >data.json
	same "$(jq -r '.tables[0].rows[0].shown' data.json)" "$(COLUMNS=120 heapslack show gallery.slack 1)"
	same "$(jq -r .printed data.json | head -n 3)" "$(COLUMNS=120 heapslack report gallery.slack | head -n 3)"
}

@test "the flame graph's functions have the figures of the table" {
	CAPTURE=jq.slack capture jq -n '[range(2000) | {key: tostring}] | length'
	heapslack report jq.slack --view total -o page.html
	same "$(page_data page.html | jq -cS '.flame | [.names, .weights[0].own] | transpose |
		map(select(.[1] != 0) | {(.[0]): .[1]}) | add')" \
		"$(CAPTURE=jq.slack figure --view total '.rows | group_by(.function) |
		map({(.[0].function): map(.footprint_bytes) | add}) | add' | jq -cS .)"
}

@test "the columns add up to the parts of the overview, object headers too" {
	compile contents/classes.m
	COUNTS_ONLY=1 capture classes
	heapslack report "$CAPTURE" -o page.html
	page_data page.html >data.json
	same "$(jq -c '.tables[0] | [.columns, (.rows | map(.values) | transpose)] | transpose |
		map(select(.[0].title | endswith(" headers")) | .[1] | add)' data.json)" \
		"$(jq -c '[.heap.parts[3, 4].bytes]' data.json)"
}

@test "a row that is left out is no larger than those that are kept" {
	{
		echo 'void *malloc(unsigned long); void *volatile kept; int main(void) {'
		printf 'for (int i = 0; i < 4; i++) kept = malloc(1); // %s\n' {1..2100}
		echo 'kept = malloc(1000); }'
	} >wide.c
	compile_as wide "$PWD/wide.c" -O0
	COUNTS_ONLY=1 capture wide
	heapslack report "$CAPTURE" --sort waste -o page.html
	same "$(page_data page.html | jq -c '.tables[0] | [.rows[-1].number, .folded]')" \
		'[2101,{"rows":100,"largest":128}]'
}

@test "the page is valid UTF-8, and no name can close its script" {
	heapslack report hostile.slack --format html >page.html
	iconv -f UTF-8 -t UTF-8 page.html >/dev/null
	same "$(page_data page.html | tr -cd '<\033')" ""
	page_data page.html | jq -e '.command | contains("</script>")'
}

@test "a page of 65,536 stacks stays small and accounts for what it folds" {
	heapslack report branches.slack --by stack -o page.html
	(($(stat -c %s page.html) < 5000000))
	page_data page.html >data.json
	same "$(jq '.tables[.firstTable] | (.rows | length) + .folded.rows' data.json)" 65536
	same "$(jq '.flame | [.weights[4].values, .name] | transpose |
		map(select(.[1] < 0)[0]) | add' data.json)" 65536
}

@test "very long names do not push a page over 5 MB" {
	local long
	long=$(printf '<%.0s' {1..500})
	{
		echo 'void *malloc(unsigned long); void *volatile kept;'
		printf 'static void f%s(void) { kept = malloc(20); }\n' {1..2500}
		echo 'int main(void) {' f{1..2500}'();' '}'
	} >long.c
	compile_as long "$PWD/long.c" -g0
	printf '%s\n' f{1..2500} | sed "s/.*/& &$long/" >names.txt
	objcopy --redefine-syms names.txt "$PROGRAMS/long"
	capture long
	heapslack report "$CAPTURE" -o page.html
	(($(stat -c %s page.html) < 5000000))
	same "$(page_data page.html | jq '.tables[0] | (.rows | length) + .folded.rows')" 2500
}

@test "a diff is a page too" {
	heapslack diff shop.slack reordered.slack -o page.html
	same "$(page_data page.html | jq -c '[.compared[].footprint]')" '[725600,565600]'
}
