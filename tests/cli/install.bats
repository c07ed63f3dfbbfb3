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
