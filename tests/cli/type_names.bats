#!/usr/bin/env bats
# People see types under the names that they write. JSON keeps the full ones.

load common

setup_file() {
	compile types/names.cc -O2
	CAPTURE=$BATS_FILE_TMPDIR/names.slack capture names
}

setup() {
	CAPTURE=$BATS_FILE_TMPDIR/names.slack
}

LABELS=('make_shared<Customer>' 'make_shared<shop::Order>' 'make_shared<archive::Order>'
	'map<string, string> node' 'set<pair<int, int>> node' 'unordered_map<long, vector<int>> node'
	'unordered_set<unsigned long> node' 'list<Customer> node' 'forward_list<Item> node'
	'vector<Item> storage' 'deque<double> storage' 'hash table buckets' 'int[]')

@test "the standard library's nodes and arrays are named after their containers" {
	COLUMNS=200 run -0 "$HEAPSLACK" report "$CAPTURE" --by type --view exit --top 30
	for label in "${LABELS[@]}"; do
		[[ $output == *"  $label  "* ]] || same "$output" "$label"
	done
	same "$(figure --by type --view exit '[.rows[].type | strings |
		select(startswith("std::_List_node") or startswith("shop"))] | sort')" \
		'["shop::Item[]","std::_List_node<shop::Customer>"]'
}

@test "the page has the same names" {
	"$HEAPSLACK" report "$CAPTURE" --view exit --format html -o page.html
	grep -q 'make_shared.*Customer' page.html
	grep -q 'Item[^"]* storage' page.html
}

@test "a shortened name keeps what tells it from its neighbour" {
	COLUMNS=80 run -0 "$HEAPSLACK" report "$CAPTURE" --by type --view exit --top 30
	[[ $output == *..*'<float>'*..* && $output == *..*'<short>'*..* ]]
}

@test "show takes a name as the report gives it" {
	for label in 'map<string, string> node' 'vector<Item> storage' 'make_shared<shop::Order>'; do
		run -0 "$HEAPSLACK" show "$CAPTURE" "$label"
		[[ ${lines[0]} == "$label"* ]]
	done
}

@test "show finds a type inside its containers" {
	run -0 "$HEAPSLACK" show "$CAPTURE" Customer
	[[ $output == *'only inside'*'make_shared<Customer>'* && $output == *'list<Customer> node'* ]]
}
