#!/usr/bin/env bats
# Debug info as it is shipped is read, or else named in a warning.

load common
load symbols

# What is left of inlined.c's block where only lines and symbols can be read.
NOT_INLINED='outer inlined.c:10, main inlined.c:34, * null'

build_parts() {
	rm -f ./*.dwo ./*.dwp
	"$COMPILER" -g -O2 "$@" -c "$SOURCE"/tests/programs/symbols/parts_{main,order}.cc
	"$COMPILER" -o program parts_{main,order}.o
	record
}

typed_rows() {
	figure --view total --by stack --no-fold --top 99 '[.rows[] | select(.type and .type != "char[]") |
		[.type, .padding_bytes, (.stack[] | "\(.function) \(.file) \(.line)")]] | sort'
}

# same_when_split VERSION FLAGS PACKERS...
same_when_split() {
	local version=-gdwarf-$1 flags=$2 whole packer
	shift 2
	build_parts "$version"
	whole=$(typed_rows)
	same "$(jq -c '[.[][:2] | select(.[0] | test("^(Crate|Part)$"))] | unique' <<<"$whole")" \
		'[["Crate",190],["Part",25]]'
	build_parts "$version" -gsplit-dwarf "$flags"
	same "$(typed_rows)" "$whole"
	for packer; do
		"$packer" -o "$packer.packed" ./*.dwo
	done
	rm ./*.dwo
	for packer; do
		mv "$packer.packed" program.dwp
		same "$(typed_rows)" "$whole"
		same "$(warnings)" ''
	done
}

@test "gcc's split DWARF 4 gives the same rows, loose or packed" {
	COMPILER=g++ same_when_split 4 -g dwp llvm-dwp
	COMPILER=g++ same_when_split 4 -fdebug-types-section dwp llvm-dwp
}

@test "gcc's split DWARF 5 gives the same rows, loose or packed" {
	COMPILER=g++ same_when_split 5 -g llvm-dwp
	COMPILER=g++ same_when_split 5 -fdebug-types-section llvm-dwp
}

@test "clang's split DWARF gives the same rows, loose or packed" {
	COMPILER=clang++ same_when_split 4 -fdebug-types-section dwp llvm-dwp
	COMPILER=clang++ same_when_split 5 -fdebug-types-section llvm-dwp
	COMPILER=clang++ same_when_split 5 -fsplit-dwarf-inlining llvm-dwp
}

@test "a missing .dwo is named, keeps the symbols and lines, and is found in a debug folder" {
	build -gsplit-dwarf
	record
	mkdir elsewhere
	mv ./*.dwo elsewhere
	# shellcheck disable=SC2053 # a pattern
	[[ $(inlined_block) == $NOT_INLINED ]]
	[[ $(warnings) == *'program: '*'inlined.dwo was not found'* ]]
	same "$(CAPTURE=merged.slack inlined_block --debug-dir elsewhere)" "$INLINED"
}

@test "a package of another build is refused by name, and a damaged one does no harm" {
	build -gsplit-dwarf -gdwarf-4 -O0
	dwp -e program -o stale.dwp
	build -gsplit-dwarf -gdwarf-4
	dwp -e program -o whole.dwp
	rm ./*.dwo
	record
	cp stale.dwp program.dwp
	[[ $(warnings) == *'program.dwp is of another build'* ]]
	RANDOM=1
	for _ in {1..12}; do
		cp whole.dwp program.dwp
		for _ in {1..6}; do
			printf '%b' "\\x$(printf %x $((RANDOM % 256)))" | dd of=program.dwp bs=1 \
				seek=$((RANDOM % $(stat -c %s whole.dwp))) conv=notrunc status=none
		done
		same "$(figure --view exit .totals.requested_bytes)" 24
	done
}

@test "dwz's shared file is named when it is missing, and symbols and lines remain" {
	build
	cp program twin
	dwz -m common.debug program twin
	record
	rm common.debug
	# shellcheck disable=SC2053 # a pattern
	[[ $(inlined_block) == $NOT_INLINED ]]
	[[ $(warnings) == *'common.debug was not found'* ]]
}

@test "dwz -5 is named, and symbols and lines remain" {
	build -gdwarf-5
	cp program twin
	dwz -5 -m common.debug program twin
	record
	# shellcheck disable=SC2053 # a pattern
	[[ $(inlined_block) == $NOT_INLINED ]]
	[[ $(warnings) == *'dwz -5'* ]]
}

@test "split DWARF is read when it is compressed, or left in the object file" {
	build -gsplit-dwarf
	llvm-dwp -e program -o program.dwp
	rm ./*.dwo
	objcopy --compress-debug-sections=zstd program.dwp
	record
	same "$(inlined_block)" "$INLINED"
	clang -g -O2 -gsplit-dwarf=single -c "$SOURCE/tests/programs/symbols/inlined.c"
	clang -o program inlined.o
	record
	same "$(inlined_block)" "$INLINED"
}

@test "debug info that cannot be read is named, and the symbols remain" {
	gcc -O2 -gctf -o program "$SOURCE/tests/programs/symbols/inlined.c"
	record
	[[ $(inlined_block) == 'outer :null, main :null, '* && $(warnings) == *CTF* ]]
	build
	printf '\x08\0\0\0\x09\0\x01\x08\0\0\0\0' >future
	objcopy --update-section .debug_info=future program
	record
	[[ $(inlined_block) == 'outer :null, main :null, '* ]]
	[[ $(warnings) == *'debug info in '*'program cannot be read'* ]]
}

@test "MiniDebugInfo names the functions of a stripped program" {
	build
	split_off symbols
	strip --strip-debug symbols
	xz symbols
	objcopy --add-section .gnu_debugdata=symbols.xz program
	record
	[[ $(inlined_block) == 'outer :null, main :null, '* ]]
	truncate -s 200 symbols.xz
	objcopy --update-section .gnu_debugdata=symbols.xz program
	[[ $(inlined_block) == '?, ?, '* && $(warnings) == *.gnu_debugdata* ]]
}
