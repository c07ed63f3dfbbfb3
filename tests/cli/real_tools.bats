#!/usr/bin/env bats
# Real command-line programs: unchanged output, exact totals, and sites in their own code.
# bats file_tags=once

load common

setup_file() {
	compile_as counter.so real/counter.c -shared -fPIC
	"$SOURCE/tests/bench/make_inputs.py" 10000
	sed s/300000/20000/ "$SOURCE/tests/bench/workloads/load.sql" >load.sql
}

setup() {
	cp "$BATS_FILE_TMPDIR"/{rows.*,files.zip,load.sql} .
}

# preloading LIBRARY PROGRAM ARGS...: some programs copy their environment to the heap, so it is
# the same whatever the library.
preloading() {
	ln -sf "$1" preload.so
	limited env LD_PRELOAD=./preload.so HEAPSLACK_OUTPUT="$CAPTURE" PYTHONHASHSEED=0 "${@:2}" 2>&1
}

unchanged_and_exact() {
	preloading "$PROGRAMS/counter.so" "$@" >plain.out
	preloading "$AGENT" "$@" >profiled.out
	[ -s plain.out ]
	cmp plain.out profiled.out
	same "$(figure .complete)" true
	same "$(totals)" "$(od -An -t u8 counts | xargs)"
}

totals() {
	figure --view total '.totals | "\(.blocks) \(.requested_bytes)"'
}

# top_sites_avoid WRAPPERS: none of the first five rows is a function that matches the pattern.
top_sites_avoid() {
	figure --top 5 '.rows[].function' >sites
	same "$(wc -l <sites)" 5
	same "$(grep -E "$1" sites)" ''
}

@test "sqlite3 is unchanged, counted exactly, and charged past its malloc wrappers" {
	unchanged_and_exact sqlite3 :memory: '.read load.sql'
	top_sites_avoid '^sqlite3(Mem|Db)?(Malloc|Realloc)|^sqlite3_(malloc|realloc)'
	same "$(figure '.rows[0].module | test("libsqlite3")')" true
	[ "$(figure '.rows | length')" -gt $((5 * $(figure --no-fold '.rows | length') / 2)) ]
}

@test "jq is unchanged, counted exactly, and charged past its malloc wrappers" {
	unchanged_and_exact jq -c 'group_by(.tags[0]) | map(length)' rows.json
	top_sites_avoid '^jv_mem_'
	same "$(figure '.rows[0].module | test("libjq")')" true
}

@test "python3 is unchanged, counted exactly, and charged past its malloc wrappers" {
	# An id() below 1 GiB is a smaller integer. Under the loader, the heap is always above that.
	PYTHONMALLOC=malloc unchanged_and_exact ld.so /usr/bin/python3 -P -c \
		'import json; print(json.dumps(json.load(open("rows.json")), indent=1))'
	top_sites_avoid '^_?Py(Mem|Object)_(Raw)?(Malloc|Calloc|Realloc)'
	same "$(figure '.rows[0].module | test("python3")')" true
}

@test "lsar is unchanged, counted exactly, and charged past GNUstep's allocation frames" {
	unchanged_and_exact lsar -j files.zip
	top_sites_avoid 'NSZone|NSAllocateObject|objc_[mc]alloc| alloc(WithZone:)?\]'
}

@test "plparse is unchanged, counted exactly, and charged past GNUstep's allocation frames" {
	unchanged_and_exact plparse rows.plist
	top_sites_avoid 'NSZone|NSAllocateObject|objc_[mc]alloc| alloc(WithZone:)?\]'
}

@test "totals equal valgrind's" {
	local command=(jq -c 'map(.name) | unique | length' small.json)
	jq '.[:500]' rows.json >small.json
	capture "${command[@]}"
	valgrind --run-libc-freeres=no --log-file=valgrind.log "${command[@]}"
	same "$(totals)" "$(awk '/total heap usage/ { gsub(",", ""); print $5, $9 }' valgrind.log)"
}

@test "git commits and packs the same objects" {
	export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test,DATE='@0 +0000'}
	# shellcheck disable=SC2016 # the inner shell expands it
	local script='git init -q "$0" && cp rows.* "$0" && cd "$0" && git add . &&
		git commit -qm rows && git gc -q && git fsck && git log --stat'
	sh -c "$script" plain >plain.out
	capture sh -c "$script" profiled >profiled.out
	cmp plain.out profiled.out
	same "$(figure '[.complete, any(.processes[]; .command | test("pack-objects"))]')" '[true,true]'
}

@test "gcc writes the same object file, and the report is about cc1" {
	local command=(gcc -O2 -c "$SOURCE/tests/bench/workloads/churn.c" -o)
	"${command[@]}" plain.o
	capture "${command[@]}" profiled.o
	cmp plain.o profiled.o
	same "$(figure '[.complete, (.processes[] | select(.selected).command | test("/cc1 "))]')" \
		'[true,true]'
}

@test "node gives the same answer, and its buffer is the first row" {
	run -0 capture node -e 'const kept = Buffer.alloc(50e6, 1); let sum = 0;
		for (let i = 0; i < 3e6; i++) sum += kept[i] + Buffer.from(String(i % 7)).length;
		require("fs").promises.readFile("rows.json").then((text) => console.log(sum, JSON.parse(text).length))'
	same "$output" '6000000 10000'
	same "$(figure '[.complete, any(.rows[]; .requested_bytes >= 50e6)]')" '[true,true]'
}

@test "a JVM compiles and runs a program, and its heap is charged to libjvm" {
	echo 'class Sum { public static void main(String[] arguments) {
		System.out.println(java.util.stream.LongStream.range(0, 5000000).parallel().boxed()
			.mapToLong(n -> n.toString().length()).sum()); } }' >Sum.java
	run -0 capture java -XX:-UsePerfData Sum.java
	same "$output" 33888890
	same "$(figure --by module '[.complete, any(.rows[]; .module // "" | test("libjvm"))]')" '[true,true]'
}
