# heapslack classes: Mach-O and ELF files, and the table of Apple's heap.
load common
load classes

setup_file() {
	cd "$PROGRAMS" && build_apple_files
}

setup() {
	cp "$PROGRAMS"/* "$CLASSES/heap.txt" .
}

# listed ARGS... FILTER: applies a jq filter to the JSON of classes.
listed() {
	local -
	set -o pipefail
	limited heapslack classes --format json "${@:1:$#-1}" | jq -rc "${!#}"
}

# class NAME ARGS...: [instance, best, objects, in 16-byte classes, rounding, padding, saving]
class() {
	listed "${@:2}" ".rows[] | select(.type == \"$1\") | [.instance_size, .best_size, .blocks,
		.round16_bytes, .slack16_bytes, .padding_bytes, .saving_bytes]"
}

all_rows() {
	listed "$@" '[.rows[] | del(.module)] | sort_by(.type)'
}

# refused PATTERN ARGS...: in one line.
refused() {
	run -2 limited heapslack "${@:2}"
	same "${#lines[@]}" 1
	[[ $output == *$1* ]] || same "$output" "$1"
}

# poke FILE OFFSET BYTES
poke() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "each class has its size, rounding, padding, best size and saving" {
	same "$(class Person shop)" '[16,16,1,16,0,0,0]'
	same "$(class Clerk shop)" '[24,24,1,32,8,4,0]'
	same "$(class Flagged shop)" '[16,16,1,16,0,7,0]'
	same "$(class Marked shop)" '[16,16,1,16,0,6,0]'
	same "$(class Loose shop)" '[48,32,1,48,0,20,16]'
	same "$(class Mixed shop)" '[48,40,1,48,0,11,0]'
	same "$(listed shop '[.allocator, .measured, .by, (.rows | length), .rows[0].type]')" \
		'["apple-ios",false,"class",9,"Loose"]'
}

@test "the text has a line for each class that adds up, and marks a hidden size" {
	heapslack classes shop >table.txt
	grep -Eq '^# +SAVES +CLASS +INSTANCE +.ROUNDING16 +=16-BYTE +PADDING +BEST' table.txt
	grep -Eq '^1 +16 B +Loose +48 +0 +48 +20 +32' table.txt
	grep -Eq ' Clerk +24 +8 +32 +4 +24' table.txt
	grep -Eq ' Badge +\?' table.txt
	heapslack classes shop --counts heap.txt | grep -Eq ' Clerk +2,100 +67.2 kB +24 +8 +32'
	heapslack show shop Badge | grep -q 'instance size at least 32'
}

@test "sizes and offsets are those that llvm-objdump prints" {
	"$LLVM/llvm-objdump" --macho --objc-meta-data shop | awk '
		/^[0-9a-f]+ 0x/ { meta = 0 } /^Meta Class/ { meta = 1 } meta { next }
		$1 == "instanceSize" { size = int(($2 + 7) / 8) * 8; class = "" }
		$1 == "offset" { offset = $3 % 2 ^ 32 }
		$1 == "name" && !class { class = $3; print class, size >"sizes"; next }
		$1 == "name" { print class, $3, offset >"offsets" }'
	same "$(wc -l <sizes) $(wc -l <offsets)" '9 23'
	same "$(listed shop '.rows[] | select(.instance_size) | "\(.type) \(.instance_size)"' | sort)" \
		"$(grep -Ev '^(Order|Receipt|Badge) ' sizes | sort)"
	local name ivar offset
	while read -r name _; do
		heapslack show shop "$name" >"$name.txt"
	done <sizes
	while read -r name ivar offset; do
		grep -Eq "^ +$offset(:[1-7])? .*[ *]$ivar\\b" "$name.txt"
	done <offsets
}

@test "objects, libraries, fat files and every format of fixups give the same rows" {
	apple_link flat shop.o -dylib -flat_namespace
	apple_link flat_chained shop.o -dylib -flat_namespace -fixup_chains
	apple_link plugin shop.o -bundle -x
	for format in 1 6 9 12; do
		cp chained "chained$format"
		python3 "$CLASSES/rechain.py" "chained$format" "$format"
	done
	expected=$(all_rows shop)
	for file in shop.o arm64e.o intel.o intel fat chained* flat* plugin; do
		same "$file $(all_rows "$file")" "$file $expected"
	done
}

@test "a file is priced for its own platform, unless another is asked for" {
	TARGET=arm64-apple-ios15.0-simulator apple_object simulator.o shop.m
	same "$(listed simulator.o .allocator)" apple-macos
	same "$(listed fat .allocator)" apple-ios
	same "$(listed fat --arch x86_64 .allocator)" apple-macos
	same "$(listed shop --allocator glibc --filter Person '[.rows[].footprint_bytes]')" '[32]'
	refused 'fat: it has no code for arm64e' classes fat --arch arm64e
}

@test "a superclass in no file hides the size, and one in another file slides the ivars" {
	same "$(class Badge shop)" '[null,null,1,null,null,14,0]'
	same "$(class Order shop)" '[null,null,1,null,null,14,0]'
	[[ $(listed shop --filter Badge '.warnings[0]') == *'superclass UIView is in none'* ]]
	same "$(heapslack show shop Badge --format json | jq -c '[.size, .best_size]')" '[null,null]'
	for files in 'shop Model' 'Model chained' 'shop.o model.o' libshop.a; do
		read -ra files <<<"$files"
		same "$(class Order "${files[@]}")" '[48,40,1,48,0,21,0]'
		same "$(class Receipt "${files[@]}")" '[40,40,1,48,8,14,0]'
	done
}

@test "an app is read with its frameworks, each once" {
	local framework=Shop.app/Frameworks/Model.framework
	mkdir -p $framework/Versions/A Shop.app/Watch
	cp shop Shop.app/Shop
	cp heap.txt Shop.app/Info.plist
	cp Model $framework/Versions/A
	ln -s A $framework/Versions/Current
	ln -s Versions/Current/Model $framework/Model
	ln -s .. Shop.app/loop
	TARGET=arm64_32-apple-watchos8 apple_object Shop.app/Watch/Tiny model.m
	same "$(all_rows Shop.app/)" "$(all_rows shop Model)"
	same "$(listed Shop.app '.warnings[0]')" 'left out for lack of 64-bit code: Tiny'
	same "$(listed $framework '[.rows[].type]')" '["Model"]'
	same "$(class Model Shop.app Model)" '[24,24,1,32,8,7,0]'
	heapslack show Shop.app Order | grep -q 'Order : Model : NSObject'
}

@test "Swift classes have readable names, and sizes where the file has them" {
	apple_object gifts.o swift.c -DSUBCLASS
	apple_link Gifts gifts.o -dylib
	same "$(class Shop.Cart Shop)" '[48,40,1,48,0,14,0]'
	same "$(class Shop.Cart.Line Shop)" '[16,16,1,16,0,0,0]'
	same "$(class Shop.Event Shop)" '[null,null,1,null,null,0,0]'
	same "$(listed Gifts '.rows[0].instance_size')" null
	same "$(listed Gifts Shop --filter WishList '.rows[0].instance_size')" 48
	printf '%s\n' '7 336 48.0 Cart  Swift  Shop' '9 432 48.0 Cart  Swift  SwiftUI' \
		'2 96 48.0 Shop.Cart  Swift  Shop' '1 48 48.0 _TtC4Shop4Cart  ObjC  Shop' >swift.txt
	same "$(listed Shop --counts swift.txt --filter Shop.Cart '[.rows[].blocks]')" '[10,0]'
}

@test "heap's counts give bytes for the app, and its other lines are totalled" {
	same "$(class Loose shop --counts heap.txt)" '[48,32,50000,2400000,0,1000000,800000]'
	same "$(class Clerk shop --counts heap.txt)" '[24,24,2100,67200,16800,8400,0]'
	same "$(class Badge shop --counts heap.txt)" '[null,null,200,128000,null,2800,0]'
	same "$(class Person shop --counts heap.txt)" '[16,16,0,0,0,0,0]'
	same "$(listed shop --counts - '[(.rows[] | select(.type == null)), .totals |
		.blocks, .footprint_bytes]' <heap.txt)" '[9820,436976,62120,3032176]'
	same "$(listed shop --counts heap.txt '[.notes[].kind]')" '["hidden_size","other_blocks"]'
	for format in text csv html pprof folded; do
		heapslack classes shop --counts heap.txt --format $format -o "report.$format"
		[ -s "report.$format" ]
	done
}

@test "heap's table is read however it was saved" {
	sed 's/$/\r/' heap.txt | iconv -t UTF-16 >saved.wide
	tr '\n' '\r' <heap.txt >saved.returns
	sed 's/^/> /' heap.txt >saved.quoted
	sed 's/ /\xc2\xa0/g' heap.txt >saved.web
	sed -E 's/ {2,}/\t/g' heap.txt >saved.tabs
	sed 's/$/\x00/' heap.txt >saved.zeros
	tr -s ' ' <heap.txt >saved.squeezed
	sed 's/2400000/2,400,000/; s/50000/50,000/; s/ 128000/   125K/' heap.txt >saved.numbers
	grep '\.[0-9]   ' heap.txt >saved.rows
	sed 's/^All zones: 62120/Zone DefaultMallocZone_0x1000: 62120/' heap.txt >zone
	cat zone heap.txt >saved.zone_first
	cat heap.txt zone >saved.zone_last
	sed '/Loose  /i Zone Other_0x2000: 1 nodes (16 bytes)' zone | sed s/62120/62119/ >saved.zones
	expected=$(listed shop --counts heap.txt .)
	for file in saved.*; do
		same "$file $(listed shop --counts "$file" .)" "$file $expected"
	done
}

@test "a table that is cut, doubled or of another build is said to be" {
	head -n 14 heap.txt >short.txt
	[[ $(listed shop --counts short.txt '.warnings[0]') == *'lists 50,000 of 62,120 blocks' ]]
	sed 's/2400000      48.0/3200000      64.0/' heap.txt >other.txt
	[[ $(listed shop --counts other.txt '.warnings[0]') == *'other block sizes'*Loose* ]]
	cat heap.txt heap.txt >twice.txt
	refused 'twice.txt: line 32: a second run' classes shop --counts twice.txt
	sed 's/  48.0   Loose.*//' heap.txt >torn.txt
	refused 'torn.txt: line 14: it lacks' classes shop --counts torn.txt
	refused 'shop: it has no table' classes shop --counts shop
	refused 'holds the counts' classes shop --counts heap.txt -o heap.txt
}

@test "show, diff and check take the saved result, or the binary itself" {
	apple_object grown.o shop.m '-Ddesk=desk, drawers[4]'
	heapslack classes shop --counts heap.txt -o before.slack | grep -q 'show before.slack 1'
	heapslack classes grown.o --counts heap.txt -o after.slack
	same "$(CAPTURE=before.slack figure .)" "$(listed shop --counts heap.txt .)"
	for file in before.slack shop; do
		same "$(heapslack show $file Loose --format json | jq -c '[.size, .best_size, (.order | length)]')" \
			'[48,32,6]'
		heapslack show $file Person | grep -q 'instance size 16'
		heapslack show $file 9 | grep -q '^Layout of'
	done
	local changes='[.rows[] | select(.footprint_bytes != 0) | [.type, .footprint_bytes]]'
	same "$(heapslack diff before.slack after.slack --format json | jq -c "$changes")" '[["Clerk",33600]]'
	same "$(heapslack diff shop grown.o --format json | jq -c "$changes")" '[["Clerk",16]]'
	heapslack check shop --filter Clerk --max-footprint 32
	run -1 heapslack check grown.o --filter Clerk --max-footprint 32
	run -1 heapslack check after.slack --baseline before.slack --max-growth 1%
	[[ $output == *Clerk* ]]
}

@test "an ELF file of GCC's ABI has the sizes that its runtime reports, stripped or not" {
	printf '%s\n' '#include "root.h"' '@implementation NSObject' '@end' '@implementation UIView' \
		'@end' '@implementation Model' '@end' >root.m
	cat >>root.m <<-'EOF'
		#include <objc/runtime.h>
		#include <stdio.h>
		__attribute__((destructor)) static void print_sizes(void) {
			Class all[99];
			for (int i = objc_getClassList(all, 99); i--;)
				printf("%s %zu\n", class_getName(all[i]), class_getInstanceSize(all[i]));
		}
	EOF
	gcc -std=gnu11 -w -I"$CLASSES" -o program root.m "$CLASSES/shop.m" -lobjc
	strip -o stripped program
	expected=$(./program | grep -Ev '^(Object|Protocol|NXConstantString) ' | sort)
	same "$(listed stripped '.rows[] | "\(.type) \(.instance_size)"' | sort)" "$expected"
	same "$(all_rows stripped)" "$(all_rows program)"
	gcc -std=gnu11 -w -I"$CLASSES" -c root.m "$CLASSES/shop.m"
	same "$(all_rows root.o shop.o)" "$(all_rows program)"
	same "$(class Loose stripped)" '[48,32,1,48,0,20,16]'
	same "$(listed stripped .allocator)" glibc
}

@test "an ELF file of the GNUstep 2 ABI is laid out as libobjc2 would" {
	for name in shop model; do
		clang -fobjc-runtime=gnustep-2.0 -fPIC -shared -s -fuse-ld=lld -o $name.so "$CLASSES/$name.m"
	done
	clang -fobjc-runtime=gnustep-2.0 -c "$CLASSES/shop.m"
	same "$(all_rows shop.o)" "$(all_rows shop.so)"
	same "$(class Clerk shop.so)" '[24,24,1,32,8,4,0]'
	same "$(class Marked shop.so)" '[16,16,1,16,0,6,0]'
	same "$(listed shop.so --filter Order '.rows[0].instance_size')" null
	# Unlike Apple's runtime, it uses the bytes right after Model's last ivar.
	same "$(class Order shop.so model.so)" '[40,32,1,48,8,13,16]'
	refused 'different runtimes' classes shop.so Model
}

@test "a damaged or unsupported file gets one line that says why" {
	: >empty
	head -c 20 shop >header
	head -c 20000 shop >half
	head -c 5000 fat >half_fat
	head -c 3000 libshop.a >half.a
	head -c 9000 "$HEAPSLACK" >half_elf
	printf 'PK\3\4' >Shop.ipa
	mkfifo pipe
	TARGET=armv7-apple-ios9 apple_object old.o model.m
	apple_object bitcode.o model.m -flto
	apple_object circle.o swift.c '-Dcart=cart_' -DSUBCLASS -Dwish_list=cart_
	cp shop debug && poke debug 12 '\x0a'
	cp shop encrypted
	poke encrypted $(($(LC_ALL=C grep -obUaP '\x2c\0\0\0\x18\0\0\0' shop | cut -d: -f1) + 16)) '\x01'
	refused 'empty: it is empty' classes empty
	refused 'heap.txt: it is neither' classes heap.txt
	refused 'missing: No such file' classes shop missing
	refused 'pipe: it is not a regular file' classes pipe
	for file in header half half_fat half.a half_elf circle.o; do
		refused "$file: it is damaged" classes $file
	done
	refused 'half: it is damaged' show half 1
	refused 'unzip it' classes Shop.ipa
	refused '32-bit' classes old.o
	refused 'LLVM bitcode' classes bitcode.o
	refused 'dSYM' classes debug
	refused 'is encrypted' classes encrypted
	refused 'no Objective-C class' classes "$HEAPSLACK"
}

@test "run on a Mach-O file points to classes" {
	mkdir Shop.app
	for file in ./shop ./fat shop.o Shop.app; do
		refused "heapslack classes $file" run $file
	done
}
