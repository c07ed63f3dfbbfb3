#!/usr/bin/env bats
# Return addresses become the right functions, files and lines, or none.

load common
load symbols

teardown() {
	[[ -z ${server:-} ]] || kill "$server"
}

sites_from_101_bytes() {
	figure --view exit --no-fold '[.rows | sort_by(.requested_bytes)[] |
		select(.requested_bytes > 100 and .requested_bytes < 110).function] | join(", ")'
}

@test "inlined frames are the same from both compilers in each form of DWARF" {
	for COMPILER in gcc clang; do
		for flags in -gdwarf-4 -gdwarf-5 -gz -flto '-gsplit-dwarf -gdwarf-4' '-gsplit-dwarf -gdwarf-5'; do
			echo "$COMPILER $flags"
			# shellcheck disable=SC2086 # several flags
			build $flags -fuse-ld="$([[ $COMPILER == clang ]] && echo lld || echo bfd)"
			record
			same "$(inlined_block)" "$INLINED"
		done
	done
}

@test "inlined frames are the same from each linker, with and without PIE" {
	for linker in bfd gold lld mold; do
		for kind in -pie -no-pie; do
			echo "$linker $kind"
			build -fuse-ld="$linker" "$kind" -ffunction-sections -Wl,--gc-sections
			record
			same "$(inlined_block)" "$INLINED"
		done
	done
}

@test "sections compressed with zstd are read" {
	build
	objcopy --compress-debug-sections=zstd program
	record
	same "$(inlined_block)" "$INLINED"
}

@test "a debuglink is followed, and without a build id its checksum must match" {
	build -Wl,--build-id=none
	split_off .debug/symbols
	objcopy --add-gnu-debuglink=.debug/symbols program
	record
	same "$(inlined_block)" "$INLINED"
	echo >>.debug/symbols
	[[ $(inlined_block) == '?, ?, '* ]]
}

@test "a debug file is found by build id, with what dwz has shared" {
	build
	cp program twin
	mkdir -p debug/.dwz
	dwz -m debug/.dwz/common -M /usr/lib/debug/.dwz/common program twin
	id=$(build_id program)
	split_off "debug/.build-id/${id:0:2}/${id:2}.debug"
	record
	same "$(inlined_block --debug-dir debug)" "$INLINED"
}

@test "libc's own debug file gives lines and public names" {
	capture ls -d /
	same "$(figure --view total --no-fold '[.rows[] | select(.function == "strdup").file |
		sub(".*/"; "")] | unique[]')" strdup.c
}

@test "stripped code is not named after the symbol before it" {
	build -rdynamic -fno-toplevel-reorder
	strip program
	record
	[[ $(inlined_block) == '?, main :null, '* ]]
}

@test "a rebuilt or deleted binary gives no names, and a copy under the sysroot does" {
	build
	record
	mkdir -p "root$PWD"
	cp program "root$PWD"
	build -O0
	[[ $(inlined_block) == '?, ?, '* ]]
	same "$(inlined_block --sysroot root)" "$INLINED"
	rm program
	[[ $(inlined_block) == '?, ?, '* ]]
}

@test "without a build id, a binary that changed after the run gives no names" {
	build -O0 -Wl,--build-id=none
	mv program older
	build -Wl,--build-id=none
	record
	mkdir copies
	cp program copies
	same "$(inlined_block)" "$INLINED"
	mv older program
	[[ $(inlined_block) == '?, ?, '* ]]
	rm program
	same "$(inlined_block --debug-dir copies)" "$INLINED"
}

@test "debuginfod is asked only with --debuginfod" {
	build
	split_off "served/buildid/$(build_id program)/debuginfo"
	record
	python3 "$SOURCE/tests/programs/symbols/debuginfod.py" served 2>requests 3>&- &
	server=$!
	eventually test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	[[ $(inlined_block) == '?, '* ]]
	[ ! -s requests ]
	same "$(inlined_block --debuginfod)" "$INLINED"
}

@test "C++ and Rust names are readable, with and without debug info" {
	for COMPILER in g++ clang++; do
		compile symbols/names.cc -O2
		capture names
		same "$(sites_from_101_bytes)" \
			'shop::Cart<int>::add, (anonymous namespace)::hidden, shop::cart::older, shop::cart::newer'
	done
	compile symbols/names.cc -g0
	capture names
	same "$(sites_from_101_bytes)" 'shop::Cart<int>::add, main, shop::cart::older, shop::cart::newer'
}

@test "Objective-C methods read as in the source, also when stripped" {
	for flags in -g '-O2 -s' '-s -no-pie -fuse-ld=lld'; do
		# shellcheck disable=SC2086 # several flags
		compile symbols/methods.m $flags
		capture methods
		same "$(sites_from_101_bytes)" \
			'+[Shop_Cart new_cart], -[Shop_Cart add:with_note:], +[Shop_Cart(Checkout) pay]'
	done
}

@test "damaged debug info costs names, never the report" {
	build
	record
	cp program whole
	read -r offset bytes < <(readelf -SW program |
		sed -n 's/.*\.debug_info *PROGBITS *[0-9a-f]* \([0-9a-f]*\) \([0-9a-f]*\).*/0x\1 0x\2/p')
	RANDOM=1
	for _ in {1..12}; do
		cp whole program
		for _ in 1 2 3; do
			printf '%b' "\\x$(printf %x $((RANDOM % 256)))" |
				dd of=program bs=1 seek=$((offset + RANDOM % bytes)) conv=notrunc status=none
		done
		same "$(figure --view exit .totals.requested_bytes)" 24
	done
}
