#!/usr/bin/env bats
load common
load workflow

setup_file() {
	shop_capture shop
	hostile_capture
}

setup() {
	link_captures
	export TIME_LIMIT=${TIME_LIMIT:-30}
}

teardown() {
	[[ -z ${growing_pid-} ]] || kill "$growing_pid"
	screen_text || true
	terminal kill-server || true
}

# A tmux server of this test's own.
terminal() {
	tmux -u -f /dev/null -S tmux.socket "$@" 3>&- 4>&-
}

open_top() {
	# shellcheck disable=SC2016 # the inner shell expands them
	terminal new-session -d -x 110 -y 30 bash -c 'heapslack top "$@"; echo "status $?"; read -r' - "$@"
	shows 'q quit'
}

screen_text() {
	terminal capture-pane -p "$@"
}

screen_matches() {
	[[ $(screen_text) =~ $1 ]]
}

shows() {
	eventually screen_matches "$1"
}

press() {
	terminal send-keys "$@"
}

# start_shop [LAUNCHER...]: the shop runs until descriptor 4 is closed or the test ends.
start_shop() {
	(($#)) || set -- env LD_PRELOAD="$AGENT" HEAPSLACK_OUTPUT=live.slack
	mkfifo input
	"$@" shop wait <input >answers 3>&- &
	shop_pid=$!
	exec 4>input
	ask first
}

ask() {
	echo "$1" >&4
	eventually grep -qx "$1" answers
}

@test "top follows a running process without stopping it, and outlasts it" {
	start_shop
	open_top "$shop_pid"
	shows '\[live\].* 1,000 [^'$'\n'']*open_sessions'
	ask second
	shows ' 2,000 [^'$'\n'']*open_sessions'
	screen_matches ' order +take_orders'
	grep -E '^TracerPid:\s+0$' "/proc/$shop_pid/status"
	exec 4>&-
	wait "$shop_pid"
	shows '\[ended\].*open_sessions'
	press q
	shows 'status 0'
}

@test "top shows the RSS, and which rows keep growing" {
	compile time/phases.c
	LD_PRELOAD=$AGENT HEAPSLACK_OUTPUT=live.slack phases table forever 3>&- &
	growing_pid=$!
	eventually test -s live.slack
	open_top "$growing_pid" --sort growth
	shows '\[live\] RSS [5-9]\.[0-9] MB \| phases'
	shows ' 1 [^'$'\n'']* yes [^'$'\n'']*lose'
}

@test "the raw capture of a running process is live too" {
	start_shop
	open_top live.slack
	ask second
	shows '\[live\].* 2,000 '
}

@test "top names and types a new call in a program that has since been deleted" {
	compile symbols/loader.c
	cp "$PROGRAMS/loader" .
	mkfifo input
	LD_PRELOAD=$AGENT HEAPSLACK_OUTPUT=live.slack ./loader -w <input >answers 3>&- &
	exec 4>input
	ask first
	open_top live.slack --by type
	shows '\[live\].* visit'
	rm loader
	exec 4>&-
	shows ' 72 +farewell'
}

@test "the pid of heapslack run stands for its program" {
	start_shop heapslack run --quiet -o finished.slack
	open_top "$shop_pid"
	shows '\[live\].*open_sessions'
	exec 4>&-
	shows '\[ended\].*open_sessions'
}

@test "top sorts, reverses and searches" {
	open_top shop.slack
	press '>' '>'
	shows 'vFOOTPRINT.*take_orders.*fill_cache.*write_notes'
	press r
	shows '\^FOOTPRINT.*write_notes.*fill_cache.*take_orders'
	press / CACHEx BSpace Enter
	shows "fill_cache.*1 row by site with 'CACHE'"
	run ! screen_matches take_orders
	press Escape
	shows '4 rows by site'
}

@test "a row opens to its layout and stacks" {
	open_top shop.slack
	press Enter
	shows 'price.*Esc back'
	press End
	shows 'take_orders.*main'
	press Escape
	shows '4 rows by site'
}

@test "top regroups, and changes the view and the allocator" {
	open_top shop.slack
	press b
	shows 'order.*by type'
	press v v a a
	shows 'over the run 729.6 kB.*modelled on jemalloc'
}

@test "top fits the terminal as it is resized" {
	open_top shop.slack
	terminal resize-window -x 60 -y 8
	shows 'FOOTPRINT +BLOCKS +SITE'
	terminal resize-window -x 3 -y 2
	terminal resize-window -x 160 -y 20
	shows 'PADDING.*CHANGE.*take_orders'
}

@test "names stay text, and NO_COLOR is honoured" {
	NO_COLOR=1 open_top hostile.slack
	terminal resize-window -x 300 -y 20
	shows '<!--"\\x1b\[31m'
	[[ $(screen_text -e) != *$'\e['3[0-7]m* ]]
}

@test "top without a terminal says what to use instead" {
	run -2 heapslack top shop.slack
	[[ $output == *terminal*report* ]]
}
