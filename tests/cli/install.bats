#!/usr/bin/env bats
# The installed tree, and what configure accepts.
# bats file_tags=once

load common
load installed

configure() {
	"$SOURCE/configure" --quiet CFLAGS=-O0 "$@"
}

@test "an installed tree works where it is put, and again when moved to a path with a space" {
	make -s -C "$BUILD" install DESTDIR="$PWD/staged"
	program=$(find "$PWD/staged" -path '*/bin/heapslack')
	installed_profiles "$program"
	mv "${program%/bin/*}" 'moved: with space'
	installed_profiles "$PWD/moved: with space/bin/heapslack"
}

@test "--disable-tools builds the agent without the viewer's libraries, and its captures open" {
	PKG_CONFIG_LIBDIR=/nonexistent configure --disable-tools --prefix "$PWD/prefix" D3_HIERARCHY=none
	make -s install
	[ ! -e prefix/bin ]
	AGENT=$PWD/prefix/lib/heapslack/libheapslack.so capture_raw jq -n '[range(1000) | tostring]'
	[ "$(figure .totals.blocks)" -gt 1000 ]
}

@test "configure refuses other platforms" {
	for host in riscv64-linux-gnu i686-linux-gnu x86_64-linux-musl aarch64-apple-darwin; do
		run -1 configure --host "$host" CC=gcc
		[[ $output == *'is not supported: heapslack needs Linux with glibc on x86-64 or arm64'* ]]
	done
}

@test "configure names a missing dependency and its remedy" {
	run -1 configure ac_cv_func__dl_find_object=no
	[[ $output == *'needs glibc 2.35 or later'* ]]
	run -1 configure ac_cv_header_uthash_h=no
	[[ $output == *'uthash is missing; install it (Debian: uthash-dev)'* ]]
	run -1 configure PKG_CONFIG_LIBDIR=/nonexistent
	[[ $output == *glib-2.0*--disable-tools* ]]
	run -1 configure D3_HIERARCHY=none
	[[ $output == *node-d3-hierarchy* ]]
}

@test "the headers of libiberty and Capstone are found wherever systems keep them" {
	mkdir -p system prefix
	ln -s /usr/include/* system
	mv system/capstone prefix
	rm system/libiberty
	ln -sf /usr/include/libiberty/* system
	for capstone in prefix prefix/capstone; do
		gcc -fsyntax-only -Werror -D_GNU_SOURCE -nostdinc -isystem "$(gcc -print-file-name=include)" \
			-isystem system -isystem "system/$(gcc -print-multiarch)" -I"$capstone" -I"$SOURCE/tools" \
			-include binary/demangler.h -include code/instruction.h \
			-x c - <<<'void *used[] = {cplus_demangle, cs_open};'
	done
}

@test "the two tiers run every test, and none twice" {
	cp "$SOURCE"/tests/{run,total.awk} .
	echo listed.bats >quick.txt
	printf '%s\n' '@test quick { :; }' '# bats test_tags=extended' '@test tagged { :; }' >listed.bats
	echo '@test unlisted { :; }' >other.bats
	ran() {
		HEAPSLACK_BUILD=$PWD TEST_TIERS=$1 ./run listed.bats other.bats | tail -n 1
		awk '/^ok/ { print $3 }' test-logs/*.log
	}
	same "$(ran quick | xargs)" '1 passed, 0 failed quick'
	same "$(ran extended | xargs)" '2 passed, 0 failed tagged unlisted'
	same "$(ran 'quick extended' | xargs)" '3 passed, 0 failed quick tagged unlisted'
}

@test "the quick tier lists only tests that exist, and needs no other architecture" {
	while read -r name; do
		[[ -f $SOURCE/tests/cli/$name ]] || ls "$SOURCE/tests/unit/$name.c"
	done < <(grep -v '^#' "$SOURCE/tests/quick.txt")
	same "$(sed '/^\[extended\]/q' "$SOURCE/packages.txt" | grep '^[a-z].*:')" ''
}
