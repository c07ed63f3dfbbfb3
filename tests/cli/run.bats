# heapslack run: the program is left alone, and what it counted is never lost.
# shellcheck disable=SC2016,SC2154 # inner shells expand their own text; bats sets stderr

load common

setup_file() {
	load common
	compile run/waiter.c
	compile run/own_malloc.c
	compile report/shop.c
	compile_as static_shop report/shop.c -static
	compile_as asan_shop report/shop.c -fsanitize=address
}

setup() {
	export TMPDIR=$BATS_TEST_TMPDIR.scratch
	mkdir "$TMPDIR"
}

teardown() {
	touch go
}

site_bytes() {
	figure --view total --process all "[.rows[] | select(.function == \"$1\") | .requested_bytes] | add"
}

# expect_loss PATTERN: the last run said so on stderr, and the capture is incomplete for that reason.
expect_loss() {
	[[ $stderr == *$1* ]]
	same "$(figure .complete)" false
	[[ $(figure '.warnings[]') == *$1* ]]
}

@test "input, output and status are the program's, and the report goes to stderr" {
	run --separate-stderr -42 heapslack run -o out.slack sh -c 'cat; echo oops >&2; exit 42' <<<hello
	same "$output" hello
	[[ $stderr == oops*"peak heap"* ]]
}

@test "one private capture is left, under a name of its own" {
	heapslack run --quiet shop 2>stderr
	[[ ! -s stderr ]]
	[[ $(echo shop* heapslack*) =~ ^shop\.[0-9]+\.slack\ heapslack\*$ ]]
	same "$(stat -c %a shop.*.slack)" 600
}

@test "the program's options are not read as ours" {
	same "$(capture echo -o --quiet -- --help)" "-o --quiet -- --help"
	same "$(capture -- echo -n -- x)" "-- x"
}

@test "descriptors, the signal mask and ignored signals are inherited as they are" {
	local probe=(env --ignore-signal=CHLD --ignore-signal=HUP --block-signal=USR1)
	local signals=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
	same "$("${probe[@]}" heapslack run -q -o out.slack "${signals[@]}")" "$("${probe[@]}" "${signals[@]}")"
	same "$(capture ls /proc/self/fd 7</dev/null <&-)" "$(ls /proc/self/fd 7</dev/null <&-)"
}

@test "an existing preload stays, after the agent" {
	same "$(LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 capture printenv LD_PRELOAD)" "$AGENT:libm.so.6"
}

@test "a killed program gives 128 + the signal, and its counts" {
	run -137 capture sh -c 'kill -KILL $$'
	same "$(figure '[.complete, .totals.blocks > 0]')" '[true,true]'
}

@test "a signal sent to run reaches the program" {
	heapslack run -q -o "$CAPTURE" waiter 3>&- &
	eventually test -e ready
	kill -TERM $!
	wait $! || same $? 143
	same "$(site_bytes early) $(site_bytes late)" "1111 null"
}

@test "a signal for the process group is not passed on, and the next one for run is" {
	setsid heapslack run -q -o "$CAPTURE" waiter >out 3>&- &
	eventually test -e ready
	has_witness() {
		pgrep -P $! -x signal-witness
	}
	took_interrupt() {
		grep -q '^ShdPnd:.*0$' "/proc/$1/status"
	}
	eventually has_witness
	# Held back, so that the kernel cannot merge a second signal with the first.
	kill -STOP $!
	kill -INT -- -$!
	eventually took_interrupt "$(<ready)"
	kill -CONT $!
	eventually took_interrupt "$(has_witness)"
	kill -INT $!
	# Signals are passed on in order, so this one ends the wait only after the interrupt.
	kill -USR1 $!
	wait $!
	same "$(<out)" "interrupts: 2"
}

@test "Ctrl-C reaches the program once, and the report follows" {
	run -0 limited python3 "$SOURCE/tests/programs/run/terminal.py" heapslack run -o "$CAPTURE" waiter
	[[ $output == *"interrupts: 1"*"peak heap"* ]]
}

# bats test_tags=extended
@test "nothing appears in the program's folder while it runs" {
	git init -q .
	echo text >file
	capture git add -A
	same "$(git ls-files)" file
	mkdir empty
	cd empty
	same "$(heapslack run -q find .)" .
	rm ./*.slack
	same "$(TMPDIR=$PWD capture find .)" .
	same "$(capture find "$TMPDIR")" "$TMPDIR"
	same "$(ls -A "$TMPDIR")" ""
	for shared in /tmp /var/tmp; do
		run -0 env -C $shared -u TMPDIR heapslack run -q -o "$PWD/out.slack" printenv HEAPSLACK_OUTPUT
		[[ $output == /* && $output != $shared/* ]]
	done
}

@test "a killed run says where the raw captures are, and they open" {
	heapslack run -q -o "$CAPTURE" waiter 2>stderr 3>&- &
	eventually test -e ready
	eventually pgrep -P $! -x signal-witness
	kill -KILL $! "$(<ready)"
	eventually grep -qF "$TMPDIR/$CAPTURE.raw-" stderr
	same "$(CAPTURE=$(echo "$CAPTURE".raw-*/waiter.*.slack) site_bytes early)" 1111
	same "$(CAPTURE=$(echo "$CAPTURE".raw-*) site_bytes early)" 1111
	run -2 heapslack report "$CAPTURE"
	[[ $output == *"$(echo "$TMPDIR"/*.raw-*)"* ]]
	mkdir other
	run -2 heapslack report "other/$CAPTURE"
	[[ $output != *.raw-* ]]
}

@test "a capture replaces only a capture or an empty file, and takes no report's name" {
	touch "$CAPTURE"
	capture true
	capture true
	echo precious | tee main.c notes old.slack >/dev/null
	for name in main.c notes old.slack new.c x.html x.JSON x.pb.gz; do
		run -2 heapslack run -o $name touch ran
		[[ $output == *$name* && ! -e ran ]]
		run -2 heapslack merge "$CAPTURE" -o $name
	done
	same "$(cat main.c notes old.slack | uniq) $(echo x.* new.*)" "precious x.* new.*"
}

@test "a file that the program makes under the output's name is kept, and so are the counts" {
	run -2 heapslack run -o made sh -c 'shop; echo precious >made'
	same "$(<made) $(CAPTURE=$(echo made.raw-*) site_bytes add_buffer)" "precious 82080"
}

@test "a report replaces no capture, program or source file" {
	capture true
	cp "$CAPTURE" baseline
	cp "$PROGRAMS/shop" .
	echo precious | tee main.cc CMakeLists.txt >/dev/null
	sha1sum ./* >.sums
	for name in baseline shop main.cc CMakeLists.txt new.slack; do
		run -2 heapslack report "$CAPTURE" -o $name
		run -2 heapslack diff "$CAPTURE" "$CAPTURE" -o $name
	done
	sha1sum ./* | diff - .sums
}

@test "a running program gives a snapshot, by its pid or by that of run" {
	heapslack run -q -o "$CAPTURE" waiter >/dev/null 3>&- &
	eventually test -e ready
	same "$(CAPTURE=$(<ready) site_bytes early) $(CAPTURE=$! site_bytes early)" "1111 1111"
	touch go
	wait $!
	same "$(site_bytes late)" 2222
}

@test "a link at the output's name is not followed" {
	echo precious >target
	ln -s target "$CAPTURE"
	capture shop
	same "$(<target) $(site_bytes add_buffer)" "precious 82080"
}

@test "a daemon that outlives the run is named, and goes on counting" {
	run --separate-stderr -0 capture waiter daemon 3>&-
	eventually test -e ready
	[[ $stderr == *outlived* ]]
	same "$(figure .complete)" false
	touch go
	has_late() {
		heapslack merge "$CAPTURE".raw-* -o later.slack && [[ $(CAPTURE=later.slack site_bytes late) == 2222 ]]
	}
	eventually has_late
}

@test "a process tree is one capture, and --process selects" {
	capture sh -c 'shop; shop; exec true'
	same "$(figure '[.processes[] | select(.selected) | .program]')" '["shop"]'
	same "$(figure '[.processes[].program] | unique')" '["sh","shop","true"]'
	same "$(figure --process shop .totals.blocks)" "$((2 * $(figure .totals.blocks)))"
	same "$(figure --process all '.totals.footprint_bytes == ([.processes[].peak_footprint_bytes] | add)')" true
	local pid
	pid=$(figure '[.processes[] | select(.program == "shop")][1].pid')
	same "$(figure --process "$pid" '[.processes[] | select(.selected) | .pid]')" "[$pid]"
	[[ $(heapslack report "$CAPTURE") == *"Other processes: shop"* ]]
}

@test "a program that cannot start gets one line, status 2, and leaves nothing" {
	mkdir here
	cd here
	run -2 capture no-such-program
	same "$output" "heapslack: cannot start no-such-program: No such file or directory; it is not in PATH"
	run -2 capture /etc/passwd
	[[ $output == *"Permission denied"* ]]
	same "$(ls -A)" ""
}

@test "bad options and unwritable outputs are found before the program runs" {
	mkdir folder
	for options in "-o missing/out.slack" "-o folder" "-o -" "--sample lots" --bogus; do
		# shellcheck disable=SC2086 # several words
		run -2 heapslack run $options touch ran
		same "${#lines[@]}" 1
		[[ ! -e ran ]]
	done
}

@test "a folder with a percent sign and a space takes the captures" {
	mkdir '100%p d'
	CAPTURE='100%p d/a.slack'
	capture shop
	same "$(site_bytes add_buffer)" 82080
}

@test "the agent is found from a folder that LD_PRELOAD cannot name" {
	mkdir 'my tools:1'
	cp "$HEAPSLACK" "$AGENT" 'my tools:1'
	HEAPSLACK='my tools:1/heapslack' capture shop
	same "$(site_bytes add_buffer)" 82080
}

@test "a link in the raw folder is not followed" {
	CAPTURE=other.slack capture shop
	run --separate-stderr -0 capture sh -c 'ln -s "$PWD/other.slack" "${HEAPSLACK_OUTPUT%/*}/link.slack"'
	expect_loss link.slack
	same "$(site_bytes add_buffer)" null
}

@test "a static program runs, and is reported as not profiled" {
	run --separate-stderr -0 capture static_shop
	expect_loss "statically linked"
	run --separate-stderr -0 capture sh -c 'static_shop; true'
	expect_loss "static_shop was not profiled: it is statically linked"
}

@test "a child without the agent in its environment is reported" {
	run --separate-stderr -0 capture env -i "$PROGRAMS/shop"
	expect_loss LD_PRELOAD
}

@test "an ASan program runs, and its capture is incomplete" {
	ASAN_OPTIONS=detect_leaks=0 run --separate-stderr -0 capture asan_shop
	expect_loss ASan
}

@test "an allocator inside the executable is named" {
	run --separate-stderr -7 capture own_malloc
	expect_loss "its own allocator"
}
