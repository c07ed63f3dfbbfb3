# Builds Mach-O files from tests/programs/classes, without Apple's SDK.

CLASSES=$SOURCE/tests/programs/classes
LLVM=$(dirname "$(realpath "$(command -v clang)")")

# apple_object OUTPUT SOURCE [FLAGS...]: for TARGET, or an iPhone.
apple_object() {
	clang -target "${TARGET:-arm64-apple-ios15.0}" -ffreestanding -c -o "$1" "$CLASSES/$2" "${@:3}"
}

# apple_link OUTPUT ARGS...: for ARCH and PLATFORM, or an iPhone. Debian's default lld is too old
# to chain fixups.
apple_link() {
	local linkers=(/usr/bin/ld64.lld-*)
	"${linkers[-1]}" -arch "${ARCH:-arm64}" -platform_version "${PLATFORM:-ios}" 15.0 15.0 \
		-undefined dynamic_lookup -no_fixup_chains -o "$@"
}

# build_apple_files: one of each kind, in the current folder.
build_apple_files() {
	apple_object shop.o shop.m
	apple_object model.o model.m
	apple_object swift.o swift.c
	TARGET=arm64e-apple-ios15.0 apple_object arm64e.o shop.m
	TARGET=x86_64-apple-macos13 apple_object intel.o shop.m
	apple_link shop shop.o
	apple_link chained shop.o -fixup_chains
	apple_link Model model.o -dylib
	apple_link Shop swift.o -dylib -fixup_chains
	ARCH=x86_64 PLATFORM=macos apple_link intel intel.o
	"$LLVM/llvm-lipo" -create intel shop -output fat
	"$LLVM/llvm-ar" --format=darwin rcs libshop.a shop.o model.o
}

# build_fuzz_seeds: those, ELF files and heap's text.
build_fuzz_seeds() {
	build_apple_files
	gcc -std=gnu11 -w -fPIC -shared -s -o gcc.so "$CLASSES/shop.m"
	clang -fobjc-runtime=gnustep-2.0 -fPIC -shared -s -fuse-ld=lld -o gnustep.so "$CLASSES/shop.m"
	clang -fobjc-runtime=gnustep-2.0 -c -o gnustep.o "$CLASSES/shop.m"
	cp "$CLASSES/heap.txt" .
}
