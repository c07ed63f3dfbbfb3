#!/usr/bin/env bats
# shellcheck disable=SC2154 # start sets $pid
load common
load snapshot

setup_file() {
	compile snapshot/arenas.c
	compile snapshot/server.cc
	compile snapshot/waiter.c
}

row() {
	figure "[.rows[] | select(.owner == \"$1\" and (.type // \"\" | test(\"$2\")))][0] | $3"
}

@test "every arena and mapped block is walked, without the blocks that are cached" {
	start arenas truth
	snapshot "$pid"
	has_own_blocks
	dump
	snapshot core
	has_own_blocks
}

@test "the program's own sbrk, one arena, no thread cache and a heap without brk are understood" {
	start arenas truth sbrk
	snapshot "$pid"
	has_own_blocks
	start arenas truth wall
	snapshot "$pid"
	has_own_blocks
	for tunable in arena_max=1 tcache_count=0 tcache_count=5000 mxfast=0 mmap_threshold=65536; do
		start env GLIBC_TUNABLES=glibc.malloc.$tunable arenas truth
		snapshot "$pid"
		same "$(figure "[.totals.blocks - $(cut -d' ' -f1 truth), .complete]")" '[4,true]'
	done
}

@test "a static, stripped program is walked" {
	compile_as static snapshot/arenas.c -static -s
	start static truth
	snapshot "$pid"
	same "$(figure "[.allocator, .complete, (.totals.blocks - $(cut -d' ' -f1 truth) | . >= 4 and . < 16)]")" '["glibc",true,true]'
}

@test "the runtimes' own buffers get no advice" {
	start server
	snapshot "$pid"
	same "$(figure '[.rows[] | select(.owner // "" | test("^libstdc")) | .advice]')" '[null]'
}

@test "a member is in use if a block without a type begins with an instance that uses it" {
	compile snapshot/bases.cc -O2
	local unused='[.rows[].findings[] | select(.kind == "unused_member" and (.member | test("^Shape"))) | .text]'
	capture bases
	same "$(figure "$unused")" '["Shape.unused is zero in all 30,000: drop it"]'
	start bases wait
	snapshot "$pid"
	same "$(figure "$unused")" '["Shape.unused is zero in all 30,000: drop it"]'
}

@test "diff credits nothing between a run and a snapshot of one program" {
	compile snapshot/bases.cc -O2
	CAPTURE=run.slack capture bases
	start bases wait
	snapshot "$pid"
	same "$(heapslack diff run.slack "$CAPTURE" --format json | jq -c '[.rows[] | select(.advice_followed)]')" '[]'
}

@test "a long scattered list gives every node its type and its owner" {
	compile snapshot/scattered.c
	start scattered
	snapshot "$pid"
	same "$(row first node .blocks) $(row node.value '' .blocks)" "90000 90000"
	same "$(figure '.totals.unreachable_bytes / 48 | . > 9990 and . <= 10000')" true
}

@test "a damaged heap is refused" {
	start arenas truth damage
	eventually is_in S
	run -2 snapshot "$pid"
	[[ $output == "heapslack: process $pid: its heap is damaged, "*"no valid chunk at 0x"* ]]
	[ ! -e "$CAPTURE" ]
}

@test "the totals are the agent's" {
	start env LD_PRELOAD="$AGENT" HEAPSLACK_OUTPUT=raw.slack server
	eventually is_in S
	counted=$(CAPTURE=raw.slack figure --view exit .totals.footprint_bytes)
	dump
	snapshot core
	same "$(figure ".totals.footprint_bytes / $counted | . > 0.999 and . < 1.001")" true
}

@test "a C++ server has types, owners, findings and leaks, alive and in a core" {
	start server
	dump
	for subject in "$pid" core; do
		snapshot "$subject"
		same "$(row Store.sessions '^Session$' '[.blocks, .requested_bytes, .slack16_bytes, .padding_bytes, .function]')" '[20000,2080000,160000,400000,null]'
		same "$(row Store.sessions '^Session$' '[.findings[] | select(.kind == "unused_member").member] | index("Session.hook") != null')" true
		same "$(row Session.handler Upload '[.blocks, .instance_size]')" '[20000,56]'
		same "$(row Session.trail Point '[.type, .findings[0].kind]')" '["Point[]","spare_capacity"]'
		same "$(row Session.agent char '[.findings[0].kind, .requested_bytes, .slack_bytes, .min_requested]')" '["duplicates",null,null,null]'
		same "$(figure '[.rows[] | select(.type // "" | test("^std::_(Rb_tree|Hash|List)_node|^std::__detail::_Hash_node<")).blocks]')" '[20000,20000,20000]'
		same "$(figure '[.totals.unreachable_bytes / 208 > 995, .totals.requested_bytes, .stacks, .modelled_footprint_bytes.jemalloc]')" '[true,null,null,null]'
		same "$(figure '.memory.live_bytes > 0.9 * .totals.footprint_bytes')" true
	done
}

@test "without symbols, classes come from vtables and capacity from pointers" {
	compile_as stripped snapshot/server.cc -O2 -s
	start stripped
	snapshot "$pid"
	same "$(figure --by type '.rows[] | select(.type == "Upload") | [.blocks, .instance_size]')" '[20000,56]'
	same "$(figure '.totals | [.spare_bytes > 9500000, .duplicate_bytes > 2400000]')" '[true,true]'
}

@test "GNUstep objects have their classes, alive and in a core" {
	compile snapshot/library.m
	start library
	dump
	for subject in "$pid" core; do
		snapshot "$subject"
		same "$(figure --by class '.rows[] | select(.type == "Book") | [.blocks, .instance_size, (.usable_bytes / .blocks | floor), .requested_bytes, .padding_bytes]')" '[20000,48,72,1280000,360000]'
		same "$(row Book.title GSCInlineString '[.blocks, .requested_bytes, .findings[0].kind]')" '[20000,null,"duplicates"]'
		same "$(figure '[.rows[] | select(.type == null and (.owner // "" | test("^(books|libgnustep)"))) |
			.findings[].text | select(test("ask for less capacity") | not)]')" '[]'
	done
}

@test "heap text is not taken for the name of a class" {
	compile snapshot/lookalike.m
	start lookalike
	dump
	for subject in "$pid" core; do
		snapshot "$subject"
		same "$(figure '[.rows[] | select(.owner == "messages") | .blocks] | add')" 3000
		same "$(figure 'tostring | contains("OpenSesame")')" false
		run -1 grep -a OpenSesame "$CAPTURE"
	done
}

@test "a record is not taken for a container by the numbers beside its pointer" {
	compile snapshot/records.c
	start records
	snapshot "$pid"
	same "$(row records '^record$' '[.blocks, .spare_bytes]')" '[5000,0]'
}

@test "Python on malloc is read, alive and in a core" {
	start env PYTHONMALLOC=malloc python3 "$SOURCE/tests/programs/snapshot/records.py"
	eventually is_in S
	snapshot "$pid"
	alive=$(figure '.totals | [.blocks, .footprint_bytes, .duplicate_bytes]')
	same "$(figure '.totals | [.blocks > 100000, .duplicate_bytes > 1000000, .unreachable_bytes < 10000]')" '[true,true,true]'
	dump
	snapshot core
	same "$(figure '.totals | [.blocks, .footprint_bytes, .duplicate_bytes]')" "$alive"
}

@test "every report works on a snapshot, and diff finds what grew" {
	start server
	CAPTURE=before.slack snapshot "$pid"
	kill -USR1 "$pid"
	await_ready
	snapshot "$pid"
	same "$(heapslack diff before.slack "$CAPTURE" --format json | jq -c '.rows[0] | [.owner, .type, .blocks]')" '["Session.trail","Point[]",5000]'
	for format in text csv html pprof folded; do
		heapslack report "$CAPTURE" --format $format -o report.$format
		[ -s report.$format ]
	done
	for by in type class size module stack owner; do
		same "$(figure --by $by '([.rows[].blocks] | add) == .totals.blocks')" true
	done
	same "$(figure --allocator jemalloc '[.notes[].kind] | index("unsized") != null')" true
	same "$(heapslack show "$CAPTURE" Session --format json | jq -c '[.size, .best_size]')" '[104,88]'
	run -0 heapslack show "$CAPTURE" 1 --filter 'Point[]'
	[[ $output == *' blocks now: footprint '* && $output =~ \ -\ +-\ +[0-9] && $output != *'no stack'* ]]
	heapslack merge "$CAPTURE" -o merged.slack
	same "$(CAPTURE=merged.slack figure .totals)" "$(figure .totals)"
	run -1 heapslack check "$CAPTURE" --max-unreachable 0
}

# bats test_tags=once
@test "top watches a process without the agent" {
	start server
	terminal() { tmux -u -f /dev/null -S tmux.socket "$@" 3>&-; }
	shows() { terminal capture-pane -p | grep -q "$1"; }
	terminal new-session -d -x 150 -y 30 heapslack top "$pid"
	eventually shows '20,000.*Session.trail'
	kill -USR1 "$pid"
	eventually shows '25,000.*Session.trail'
	terminal kill-server
}

@test "a sampled process has owners and all its duplicates" {
	start env LD_PRELOAD="$AGENT" HEAPSLACK_OUTPUT=raw.slack HEAPSLACK_SAMPLE=16KiB server
	snapshot "$pid"
	same "$(figure --by owner '.rows[] | select(.owner == "Session.agent") | .duplicate_bytes > 0.9 * .footprint_bytes')" true
	same "$(figure '.rows[0] | [.function != null, .owner, .findings[0].kind]')" '[true,"Session.trail","spare_capacity"]'
}

@test "another allocator is named, and the RSS is still accounted for" {
	for library in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
		start env LD_PRELOAD=$library server
		snapshot "$pid"
		name=${library#lib}
		same "$(figure '[.allocator, .complete, .memory.rss_bytes > 15000000]')" "[\"${name%%[._]*}\",false,true]"
		heapslack report "$CAPTURE" | grep -F ": heap unknown, ${name%%[._]*}"
	done
}

@test "a server that has given itself a title is named by its program" {
	start bash -c 'exec -a "waiter: master process /etc/waiter.conf" waiter'
	snapshot "$pid"
	[[ $(heapslack report "$CAPTURE") == "waiter: heap now "* ]]
	dump
	snapshot core
	[[ $(heapslack report "$CAPTURE") == "waiter: heap now "* ]]
}

@test "a mapped block of unknown request saves no more than its footprint" {
	start waiter mapped
	snapshot "$pid"
	same "$(figure '.rows[0] | [.footprint_bytes, .footprint_bytes - .saving_bytes < 4096, .saving_bytes <= .footprint_bytes]')" '[1003520,true,true]'
}

@test "reading interrupts no system call" {
	start waiter
	eventually is_in S
	switches=$(grep ctxt "/proc/$pid/status")
	snapshot "$pid"
	same "$(grep ctxt "/proc/$pid/status")" "$switches"
	same "$(figure '[.totals.blocks, .warnings]')" '[1,[]]'
}

@test "a busy heap is read with its doubt stated, and exactly with --stop" {
	start arenas truth churn
	snapshot "$pid"
	same "$(figure '[.notes[].kind] | index("moved") != null')" true
	same "$(figure '.totals.blocks / 67583 | . > 0.97 and . < 1.03')" true
	snapshot --stop "$pid"
	same "$(figure '[.notes[].kind] | index("moved")')" null
	# A thread may be between a free and a malloc, or filling its cache.
	same "$(figure '.totals.blocks - 67583 | fabs <= 32')" true
	same "$(grep TracerPid "/proc/$pid/status")" $'TracerPid:\t0'
}

@test "a heap that keeps growing is not taken for a damaged one" {
	start arenas truth grow
	snapshot "$pid"
	same "$(figure ".totals.blocks >= $(cut -d' ' -f1 truth)")" true
}

# bats test_tags=once
@test "--stop ends when heapslack is killed" {
	start server
	# It is killed where it starts to walk the heap, once it has seen the process stand.
	limited gdb -q -batch -ex 'break glibc_list_blocks' -ex run \
		-ex "shell cut -d' ' -f3 /proc/$pid/task/*/stat | sort -u >states" -ex kill \
		--args "$HEAPSLACK" snapshot --stop "$pid" >gdb.log 2>&1
	same "$(<states)" t
	eventually is_in S
	kill -USR1 "$pid"
	await_ready
}

@test "a program in a container, or one that was deleted, has its types" {
	mkdir inside
	# shellcheck disable=SC2016 # the inner shell expands it
	start unshare --map-root-user --mount sh -c 'mount -t tmpfs none inside && cp "$0" inside/libserver.so && exec inside/libserver.so' "$PROGRAMS/server"
	snapshot "$pid"
	same "$(row Store.sessions '^Session$' .blocks)" 20000
	cp "$PROGRAMS/server" old
	start ./old
	rm old
	snapshot "$pid"
	same "$(row Store.sessions '^Session$' .blocks)" 20000
}

@test "a process that may not be read, or is not there, gets a message" {
	start waiter
	run -2 unshare --user "$HEAPSLACK" snapshot "$pid" -o "$CAPTURE"
	[[ $output == *"may not be read"*"as root"* ]]
	run -2 snapshot 4194304
	same "$output" "heapslack: there is no process 4194304"
}
