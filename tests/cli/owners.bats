# Owners and leaks, and reading a heap without harm to its program.
# shellcheck disable=SC2154 # bats sets stderr

load common

setup_file() {
	load common
	compile contents/owners.cc
	compile contents/leaks.c
	compile contents/server.c
}

teardown() {
	exec 5>&-
}

# serve COMMAND...: starts a command that ends in `server`, and sets pid. Closing 5 lets it end.
serve() {
	mkfifo input
	"$@" <input >output 3>&- &
	launcher=$!
	exec 5>input
	eventually test -s output
	pid=$(<output)
}

owned() {
	figure --by owner --view exit ".rows[] | select(.owner == \"$1\") | $2"
}

@test "each block belongs to the nearest member, global or stack on all paths to it" {
	capture owners
	same "$(owned Shelf.index .blocks) $(owned Book.title .blocks) $(owned shelf .blocks)" "1000 1000 1"
	same "$(owned chain .blocks) $(owned Link.label .blocks) $(owned shapes .blocks)" "100 100 100"
	same "$(owned Pair.left .requested_bytes) $(owned '(stack)' .requested_bytes) $(owned '(shared)' .requested_bytes)" "6000 7000 5000"
	same "$(figure --by owner '([.rows[].footprint_bytes] | add) - .totals.footprint_bytes')" 0
	same "$(figure '.rows[] | select(.requested_bytes == 7200) | .owner')" Link.label
}

@test "a stale pointer in a vector's spare capacity takes no blocks from their owner" {
	capture owners
	same "$(owned Document.counts .blocks) $(owned Line.tokens .blocks)" "300 2"
}

@test "an owner's row counts all that hangs from it, and show gives the chain from a root" {
	capture owners
	same "$(owned Shelf.index .retained_bytes)" $(($(owned Shelf.index .footprint_bytes) + $(owned Book.title .footprint_bytes)))
	same "$(figure --by owner '.rows[0].owner')" Shelf.index
	run -0 heapslack show "$CAPTURE" Book
	[[ $output == *"shelf -> Shelf.index"* ]]
}

@test "typed pointers and vtable pointers give blocks their types" {
	capture --no-contents owners
	same "$(figure '[.rows[] | select(.function // "" | test("slots")) | .type]')" "[null,null]"
	capture owners
	same "$(figure '[.rows[] | select(.function // "" | test("slots")) | .type] | sort')" '["Link","Shape"]'
}

@test "the unreachable blocks are those that LeakSanitizer finds" {
	capture leaks
	same "$(owned '(unreachable)' '[.requested_bytes, .blocks]')" "[5900,115]"
	compile_as checked contents/leaks.c -fsanitize=leak
	run -23 checked
	[[ $output == *"5900 byte(s) leaked in 115 allocation(s)"* ]]
}

@test "check guards the unreachable bytes, and gives no verdict on a heap that was not read" {
	capture leaks
	run -1 heapslack check "$CAPTURE" --max-unreachable 1kB
	[[ $output == *"FAIL: unreachable 6.9 kB"*leak_ring* ]]
	run -0 heapslack check "$CAPTURE" --max-unreachable 7kB
	capture --no-contents leaks
	run -2 heapslack check "$CAPTURE" --max-unreachable 7kB
}

@test "a heap is read at its peak, though it is empty at exit" {
	capture server 50000 </dev/null
	same "$(figure '[.contents.footprint_bytes >= .totals.footprint_bytes * 0.98, .rows[0].owner]')" '[true,"entry.name"]'
	same "$(figure --view exit '[.contents.coverage, .totals.unreachable_bytes]')" "[1,0]"
}

@test "a peak that is copied, and summed up later, is seen as it was" {
	compile contents/steps.c
	capture steps
	same "$(figure '[.rows[].findings[] | select(.kind == "duplicates") | .text]')" '["40,000 strings, 50 distinct: intern them; held by Tag.kind"]'
	same "$(figure '[.contents.coverage, .totals.unreachable_bytes]')" '[1,0]'
}

@test "a server that is ended by a signal was read before, and is not interrupted" {
	serve heapslack run -q -o "$CAPTURE" server 50000
	kill -TERM $launcher
	wait $launcher || same $? 143
	same "$(figure .totals.duplicate_bytes)" $((49999 * 48))
}

@test "the program goes on when run is killed" {
	serve heapslack run -q -o "$CAPTURE" server 50000
	kill -KILL $launcher
	exec 5>&-
	TIME_LIMIT=10 eventually grep -q 'done' output
}

@test "the program goes on when run is stopped" {
	serve heapslack run -q -o "$CAPTURE" server 50000
	kill -STOP $launcher
	exec 5>&-
	TIME_LIMIT=10 eventually grep -q 'done' output
	kill -CONT $launcher
	wait $launcher
}

@test "a heap is read while another thread allocates, on each allocator" {
	for allocator in '' libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
		capture env LD_PRELOAD="$AGENT $allocator" server 100000 churn </dev/null
		same "$(figure '.rows[0] | [.owner, .duplicate_bytes > 0.99 * .footprint_bytes]')" '["entry.name",true]'
	done
}

@test "where reading is refused, the counts stand and the report says why" {
	# Without the right to trace, which root would have.
	unshare --user heapslack run -q -o "$CAPTURE" server 50000 private </dev/null
	same "$(figure '[.complete, .contents, .totals.blocks >= 100000]')" "[true,null,true]"
	[[ $(heapslack report "$CAPTURE") == *"was not read"*"CAP_SYS_PTRACE"* ]]
}

@test "a process in a pid namespace is read" {
	capture unshare --user --pid --fork server 50000 </dev/null
	same "$(figure '.rows[0].owner')" entry.name
}

@test "snapshot reads a running profiled process, sampled or not" {
	for sample in 0 4KiB; do
		rm -f input output
		HEAPSLACK_SAMPLE=$sample serve env LD_PRELOAD="$AGENT" HEAPSLACK_OUTPUT=raw.%p.slack server 50000
		heapslack snapshot "$pid" -o "$CAPTURE" 5>&-
		same "$(figure '.rows[0] | [.findings[0].kind, .duplicate_bytes > 0.99 * .footprint_bytes]')" '["duplicates",true]'
		exec 5>&-
		wait $launcher
	done
}
