# The builds of the shop program that the tests of diff, check, top and the exports share.

# shop_capture NAME [COMPILER FLAGS...]: leaves $BATS_FILE_TMPDIR/NAME.slack, of a program NAME.
shop_capture() {
	local name=$1
	shift
	compile_as "$name" "${SHOP_SOURCE:-workflow/shop.c}" "$@"
	COUNTS_ONLY=1 CAPTURE=$BATS_FILE_TMPDIR/$name.slack capture "$name"
}

HOSTILE_NAME=$'</script><img src=x onerror=alert(1)><!--"\e[31m\xff;x'

# The same heap, with HOSTILE_NAME for take_orders and in the command line.
hostile_capture() {
	compile_as hostile workflow/shop.c -g0
	objcopy --redefine-sym "take_orders=$HOSTILE_NAME" "$PROGRAMS/hostile"
	CAPTURE=$BATS_FILE_TMPDIR/hostile.slack capture hostile "$HOSTILE_NAME" </dev/null
}

link_captures() {
	ln -s "$BATS_FILE_TMPDIR"/*.slack .
}
