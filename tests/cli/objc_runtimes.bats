# Sites, closures and layouts under GNUstep base, and under clang's GNUstep 2 ABI. The sizes for the
# second were measured on libobjc2 itself.
# shellcheck disable=SC2030,SC2031 # a test that sets CAPTURE means it for itself alone

load common

export COUNTS_ONLY=1
CAPTURE=$BATS_FILE_TMPDIR/modern.slack
FOUNDATION=$BATS_FILE_TMPDIR/foundation.slack

setup_file() {
	compile_as libobjc.so.4.6 objc/runtime.c -shared -fPIC
	clang -g -fobjc-runtime=gnustep-2.0 -fblocks -fuse-ld=gold -I"$SOURCE/include" -o "$PROGRAMS/modern" \
		"$SOURCE/tests/programs/objc/modern.m" "$PROGRAMS/libobjc.so.4.6"
	capture modern >/dev/null
	compile objc/foundation.m
	CAPTURE=$FOUNDATION capture foundation >/dev/null
}

# of TYPE FILTER [OPTIONS]: applies the filter to each row of that type.
of() {
	figure "${@:3}" "[.rows[] | select(.type == \"$1\") | $2] | unique"
}

best_size() {
	heapslack show "$CAPTURE" "$1" --format json | jq -c '[.size, .best_size]'
}

@test "an object's site lies past its root class, also without symbols" {
	same "$(of Switches .function)" '["main"]'
	same "$(of Particle .function)" '["-[Maker makeParticle]"]'
	strip -o stripped "$PROGRAMS/modern"
	local CAPTURE=stripped.slack
	capture ./stripped
	same "$(of Particle .function)" '["-[Maker makeParticle]"]'
	[[ $(heapslack show "$CAPTURE" Switches) == *'third (a bitfield of unknown width)'* ]]
}

@test "bitfields, vectors and blocks are placed by libobjc2's rule" {
	same "$(best_size Switches) $(best_size Particle)" '[45,29] [49,34]'
	[[ $(heapslack show "$CAPTURE" Switches) == *'unsigned int second:3'* ]]
	[[ $(heapslack show "$CAPTURE" Particle) == *'void (^done)(int)'* ]]
}

@test "an observed object counts with its class" {
	same "$(figure --by class '[.rows[] | select(.type // "" | test("^\\w*Watched")) | [.type, .blocks]]')" \
		'[["Watched",1000]]'
}

@test "a closure is an object of the function that made it" {
	same "$(of 'block in make_closure' '[.function, .blocks, .instance_size, .advice]')" \
		'[["make_closure",1000,40,null]]'
}

@test "hidden classes and their tables count with their owners, and not on Apple" {
	same "$(of 'associated with Watched' '[.blocks, .requested_bytes, .advice]' --by class)" '[[200,207200,null]]'
	same "$(figure --allocator apple-ios '[.rows[] | select(.max_requested == 2000)] | length')" 0
	[[ $(figure --allocator apple-ios '.warnings[]') == *"left out: 211.6 kB of the GNU runtime's"* ]]
	[[ $(heapslack report "$CAPTURE" --allocator apple-ios) =~ modelled:\ glibc\ ([0-9.]+\ kB) ]]
	[[ $(heapslack report "$CAPTURE" --allocator glibc) == *"peak heap ${BASH_REMATCH[1]} "* ]]
}

@test "what Foundation allocates is charged to the nearest method, and gets no advice" {
	local CAPTURE=$FOUNDATION
	same "$(figure '[.rows[] | select(.blocks >= 1000 and (.module | test("libobjc") | not)).function] | unique')" \
		'["-[Library allocate]","-[Library fill]","-[Library makeValues]","-[Library parse]"]'
	same "$(figure '[.rows[] | select(.advice).function]')" '["-[Library allocate]"]'
	[[ $(figure --no-fold '[.rows[].module] | unique') == *libxml2* ]]
}

@test "--fold takes a library's name as people write it" {
	for name in xml2 libxml2 libxml2.so libxml2.so.2 -lxml2 LibXML2 /usr/lib/libxml2.so.2 'libxml*' xml; do
		same "$name $(CAPTURE=$FOUNDATION figure --no-fold --fold="$name" '[.rows[].module | select(test("xml"))] | length')" "$name 0"
	done
	same "$(CAPTURE=$FOUNDATION figure --no-fold --fold Foundation '[.rows[].module | select(test("gnustep"))] | length')" 0
	[[ $(CAPTURE=$FOUNDATION figure --fold xm '.warnings[]') == *'matches no site'* ]]
}

@test "dates, and index paths of four indexes below 8,192, are tagged pointers on Apple" {
	local CAPTURE=$FOUNDATION
	set -- --by class --view exit --filter makeValues
	same "$(of NSGDate .blocks "$@") $(of NSGDate .blocks "$@" --allocator apple-ios)" '[1000] []'
	same "$(of NSIndexPath '.blocks / 100 | floor' "$@") $(of NSIndexPath .blocks "$@" --allocator apple-ios)" '[30] [2000]'
}

@test "malloc_size gives the class table's figure, with the agent and without" {
	same "$(foundation), $(CAPTURE=again.slack capture foundation)" '24 0 40, 24 0 40'
	same "$(modern), $(CAPTURE=again.slack capture modern)" '16, 16'
	run -0 env COLUMNS=200 heapslack report "$FOUNDATION" --by class --top 999
	[[ $output =~ INSTANCE\ +\+EXTRA\ +\+ROUNDING16\ +=16-BYTE\ +PADDING\ +MALLOC_SIZE ]]
	[[ $output =~ Library\ +48\ B\ +1\ +24\ +0\ +8\ +32\ +0\ +24 ]]
}

@test "every row of the class table adds up, and waste ranks them" {
	COLUMNS=200 heapslack report "$FOUNDATION" --by class --top 999 | tr -d '~' |
		awk '/^ *[0-9]+ / && /(NS|GS)[A-Z]/ { rows++; if ($(NF-5) + $(NF-4) + $(NF-3) != $(NF-2)) exit 1 } END { if (rows < 10) exit 1 }'
	[[ $(heapslack report "$CAPTURE" --by class --sort waste | grep -E '^ *1 ') == *Particle* ]]
}
