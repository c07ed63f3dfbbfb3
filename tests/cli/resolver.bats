#!/usr/bin/env bats
# Files come and go, and options point at them: names are kept, or their loss is explained.

load common
load symbols

setup_file() {
	compile symbols/loader.c
	compile_as plugin.so symbols/plugin.c -shared -fPIC
}

# The function, type and blocks of the sites that allocate so many bytes at once.
sites_of() {
	figure --view exit --top 999 "${@:2}" "[.rows[] | select(.requested_bytes == $1 * .blocks and
		(.module | test(\"^(plugin|loader)\")))] | group_by([.function, .type])[] |
		\"\(.[0].function) \(.[0].type) \(map(.blocks) | add)\""
}

@test "more libraries than descriptors all keep their names" {
	tee plugin{1..100}.so <"$PROGRAMS/plugin.so" >/dev/null
	(ulimit -n 24 && capture loader ./plugin*.so)
	same "$(sites_of 40)" 'add_entry entry 100'
}

@test "a library that was unlinked after loading is found by its name" {
	cp "$PROGRAMS/plugin.so" .
	capture_raw loader -u ./plugin.so
	same "$(sites_of 40 --debug-dir "$PROGRAMS")" 'add_entry entry 1'
	cp "$PROGRAMS/plugin.so" .
	same "$(sites_of 40)" 'add_entry entry 1'
}

# Each takes the folder of a thread in /proc.
reads_of() {
	awk '$1 == "syscr:" { print $2 }' "$1/io"
}

has_read_more() {
	(($(reads_of "$1") > $2))
}

is_pausing() {
	grep -q '^State:.S' "$1/status"
}

@test "binaries that are deleted or written over during a run keep their names" {
	cp "$PROGRAMS"/{loader,plugin.so} .
	mkfifo input
	heapslack run --quiet -o "$CAPTURE" ./loader -w ./plugin.so <input >answers 3>&- &
	exec 4>input
	echo ready >&4
	eventually grep -q ready answers
	eventually grep -rqs --include=comm 'read ahead' /proc/$!/task
	thread=$(dirname "$(grep -l 'read ahead' /proc/$!/task/*/comm)")
	# The second pass over the captures begins after the plugin's call.
	for _ in 1 2; do
		eventually has_read_more "$thread" "$(reads_of "$thread")"
		eventually is_pausing "$thread"
	done
	rm loader
	echo rebuilt >plugin.so
	exec 4>&-
	wait $!
	same "$(sites_of 40)" 'add_entry entry 1'
	same "$(sites_of 72)" 'main farewell 1'
}

@test "--debug-dir completes a finished capture" {
	build
	split_off "unpacked/usr/lib/debug$PWD/program.debug"
	capture ./program
	[[ $(inlined_block) == '?, ?, '* ]]
	same "$(inlined_block --debug-dir unpacked 2>&1)" "$INLINED"
	same "$(warnings --debug-dir unpacked)" ''
	same "$(CAPTURE=merged.slack inlined_block)" "$INLINED"
}

@test "a debug file without its binary gives names, and says what types need" {
	build
	split_off symbols/program.debug
	record
	rm program
	same "$(inlined_block --debug-dir symbols)" "${INLINED% *} null"
	[[ $(warnings --debug-dir symbols) == *'types need the binary'* ]]
}

@test "a finished capture loses nothing to --debug-dir once its binaries are gone" {
	build -g0
	capture ./program
	rm program
	[[ $(inlined_block --debug-dir .) == 'outer :null, main :null, '* ]]
}

@test "the report names the code that lacks debug info, and why" {
	compile_as bare.o symbols/plugin.c -g0 -c
	echo 'void add_entry(void); int main(void) { add_entry(); }' >main.c
	gcc -g -o program main.c "$PROGRAMS/bare.o"
	capture ./program
	[[ $(figure .notes) == *'program has code without debug info'* ]]
	compile_as libbare.so symbols/plugin.c -g0 -shared -fPIC
	gcc -g -o program main.c "$PROGRAMS/libbare.so"
	capture ./program
	[[ $(figure .notes) == *'libbare.so has no debug info'* ]]
	build -gsplit-dwarf
	rm ./*.dwo
	capture ./program
	[[ $(figure .warnings) == *'program: '*'.dwo was not found'* ]]
	[[ $(figure .notes) != *'with -g'* ]]
}

@test "--debug-dir and --sysroot are never ignored in silence" {
	build -O0
	split_off stale/program.debug
	build -s
	record
	mkdir empty
	[[ $(warnings --debug-dir stale) == *'stale/program.debug is of another build'* ]]
	[[ $(warnings --debug-dir empty) == *'--debug-dir empty was not used'* ]]
	[[ $(warnings --sysroot empty) == *'--sysroot empty was not used'* ]]
	run -2 warnings --debug-dir absent
	[[ $output == *absent* ]]
}
