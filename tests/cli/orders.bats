load common

setup_file() {
	local COMPILER
	for COMPILER in g++ clang++; do
		compile_as "rules-$COMPILER" orders/rules.cc -std=gnu++20
		CAPTURE=$BATS_FILE_TMPDIR/$COMPILER.slack capture "rules-$COMPILER"
	done
}

CAPTURE=$BATS_FILE_TMPDIR/g++.slack

# offers TYPE EXPECTED: with both compilers, "SIZE PADDING BEST ORDER".
offers() {
	local compiler
	for compiler in g++ clang++; do
		same "$(heapslack show "$BATS_FILE_TMPDIR/$compiler.slack" "$1" --format json |
			jq -r '"\(.size) \(.padding_bytes) \(.best_size) \(.order // ["none"] | join(","))"')" "$2"
	done
}

# shown ARGUMENTS...: what show prints, on one line with single spaces.
shown() {
	heapslack show "$CAPTURE" "$@" | tr -s ' \n' ' '
}

# random_types COMPILER COUNT [FLAGS...]
random_types() {
	run -0 --separate-stderr python3 -B "$SOURCE/tests/layout/differential.py" "$HEAPSLACK" "$1" 1 "${@:2}"
	jq -e '.missed + .unsafe == 0 and .offered * 5 > .types and .smaller_existed * 8 < .types' <<<"$output"
}

@test "members fill the tail of a base only where the compiler lends it" {
	offers InTail '32 9 24 flags,count,next'
	offers AfterPlain '32 9 32 none'
	offers Grandchild '32 9 32 none'
}

@test "no_unique_address members take no room, and share their tail" {
	offers Tagged '24 8 16 next,id,tag,count'
	offers Overlaid '40 12 32 owner,head,state,flags,next'
	offers EndsOverlaid '24 6 24 none'
}

@test "a base that only a library describes keeps its place" {
	offers Failure '40 14 32 fatal,logged,code'
	[[ $(shown Failure) == *' 0 16 a base std::runtime_error '* ]]
}

@test "tails stay last, and nothing crosses a zero-length marker" {
	offers Trailing '32 14 24 state,mode,id,data'
	offers Cleared '48 21 40 state,id,from,total,hits,to,mode,stamp'
}

@test "what alignas keeps on separate cache lines stays apart" {
	offers Counters '192 168 192 none'
	offers Spaced '192 64 192 none'
}

@test "members with destructors keep their turns" {
	offers Session '48 8 48 none'
}

@test "offsets that the members do not explain get no order" {
	offers Gapped '24 13 24 none'
	[[ $(shown Gapped) == *'its offsets do not follow from its members'* ]]
}

@test "an order names members and their lines, and is no declaration" {
	local line
	line=$(grep -n '^struct Item' "$SOURCE/tests/programs/orders/rules.cc" | cut -d: -f1)
	run -0 shown Item
	[[ $output == *" 0 1 state rules.cc:$line 1 1 mode rules.cc:$line 8 8 id move here rules.cc:$line "* ]]
	[[ $output != *[\{\;]* ]]
}

@test "best_size is what the type's own order reaches, and edits lists the rest" {
	same "$(heapslack show "$CAPTURE" Holder --format json |
		jq -c '[.blocks, .size, .best_size, .order, .edited_size, (.edits[] | .type, .moved)]')" \
		'[1,40,40,null,32,"Item",["id"]]'
}

@test "a row as JSON has the report's fields" {
	local row
	row=$(figure --by type '[.rows[].type] | index("InTail") + 1')
	heapslack show "$CAPTURE" "$row" --by type --format JSON >row.json
	same "$(jq -c '[.type, .footprint_bytes, .size, .best_size]' row.json)" '["InTail",48,32,24]'
	same "$(figure --by type "(.rows[0] | keys) - $(jq -c keys row.json)")" '[]'
	row=$(figure --by type '[.rows[].type] | index(null) + 1')
	same "$(heapslack show "$CAPTURE" "$row" --by type --format json | jq -c '[.size, .order]')" '[null,null]'
	run -2 heapslack show "$CAPTURE" 1 --format csv
	[[ $output == *'use one of text, json'* ]]
}

@test "a library's types stay closed, except to show the program's inside them" {
	run -0 shown Holder
	[[ $output == *' limit (3 B of padding inside) 8 8 b std::thread worker '* && $output != *_M_* ]]
	run -0 shown _Rb_tree_node
	[[ $output == *'char state'* && $output != *_M_parent* ]]
}

@test "there is no command where clang-reorder-fields would do harm" {
	local type
	for type in Aligned Overlaid Anonymous Boxed Mixed; do
		same "$(heapslack show "$CAPTURE" $type --format json | jq -c '[.best_size < .size, .command]')" '[true,null]'
		[[ $(shown $type) == *'Move them yourself'* ]]
	done
}

# bats test_tags=once
@test "the printed command gives the promised size, and keeps the program's meaning" {
	local CAPTURE=account.slack folder="$PWD/it's \$(a) folder" type
	mkdir "$folder"
	cp "$SOURCE/tests/programs/orders/account.cc" "$folder"
	compile "$folder/account.cc"
	same "$(capture account)" $'y 12.5 b 100 n + 40 e\n48 24'
	for type in Account Entry; do
		heapslack show $CAPTURE $type | grep '^ *clang-reorder-fields ' >command.sh
		with_clang_tools sh command.sh
		heapslack show $CAPTURE $type --format json | jq .best_size >>promised
	done
	compile "$folder/account.cc"
	same "$(account)" $'y 12.5 b 100 n + 40 e\n32 16'
	same "$(xargs <promised)" '32 16'
}

@test "random C++ types reach the promised size with gcc" {
	random_types g++ 40 -O1
}

# bats test_tags=once
@test "so they do with clang, and in C" {
	random_types clang++ 40 -O1
	random_types gcc 40 -O1
	random_types clang 40 -O1 -gdwarf-4
}
