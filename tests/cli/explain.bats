load common

# reading SUBJECT ARGUMENTS... FILTER: applies a jq filter to the first reading.
reading() {
	heapslack explain "${@:1:$#-1}" --format json | jq -rc ".readings[0] | ${!#}"
}

layouts() {
	heapslack explain "$@" --format json | jq -r '[.readings[].layout] | join(" ")'
}

@test "a size shows its class and waste on all nine allocators" {
	same "$(heapslack explain size 24 --format json | jq -c '[.round16_bytes, .slack16_bytes]')" '[32,8]'
	same "$(heapslack explain size 4,104 --format json | jq -c '[.allocators[].footprint_bytes]')" \
		'[4112,5120,4608,5120,4672,4624,4608,4608,5120]'
	run -0 heapslack explain size 1 KiB --platform iOS
	[[ $output =~ apple-ios\ +1024\ +0\ +0\ +1024\ +1008 && $output != *glibc* ]]
}

@test "an x86_64 isa gives every field, and extra_rc 0 dates it" {
	same "$(reading isa 0x001d8001000011d9 '[.layout, .nonpointer, .class, .magic]')" \
		'["x86_64",1,"0x1000011d8","0x3b"]'
	same "$(reading isa 0x001d8001000011d9 \
		'[.has_assoc, .has_cxx_dtor, .weakly_referenced, .unused, .has_sidetable_rc, .extra_rc]')" \
		'[0,0,0,0,0,0]'
	run -0 heapslack explain isa 0x001d8001000011d9 --platform x86_64
	[[ $output == *'retain count 1'*'before objc4-818.2'* ]]
}

@test "a raw isa points straight to a metaclass" {
	same "$(reading isa 0x00000001000011b0 '[.nonpointer, .class]')" '[0,"0x1000011b0"]'
	[[ $(reading isa 0x00000001000011b0 .summary) == *metaclass*'mask changes nothing' ]]
}

@test "arm64 and arm64e keep the same fields in other bits" {
	same "$(reading isa 0x000065a1000011df '[.layout, .class, .has_cxx_dtor, .weakly_referenced, .retain_count]')" \
		'["arm64","0x1000011d8",1,1,3]'
	same "$(layouts isa 0x80c2000104a011dd)" arm64e
	same "$(reading isa 0x80c2000104a011dd '[.class_on_macos, .weakly_referenced, .has_sidetable_rc]')" \
		'["0x104a011d8",1,1]'
	[[ $(reading isa 0x80c2000104a011dd .summary) == *'at least 128' ]]
	same "$(reading isa 0x001d8001000011d9 --platform arm64 .plausible)" false
}

@test "tagged numbers are read in each layout" {
	same "$(reading pointer 0x527 '[.layout, .summary]')" '["lsb","tagged NSNumber, int, 5"]'
	same "$(reading pointer 0xb000000000000012 '[.layout, .summary]')" '["msb","tagged NSNumber, int, 1"]'
	same "$(reading pointer 0x8000000000000293 --platform split .summary)" 'tagged NSNumber, int, 5'
	same "$(reading pointer 0xfffffffffffffb37 --platform lsb .summary)" 'tagged NSNumber, long, -5'
	same "$(reading pointer 0x29 --platform libobjc2 .value)" 5
}

@test "tagged strings are read in all three widths" {
	same "$(reading pointer 0xa000000006362613 .value)" abc
	same "$(reading pointer 0xa1d7a87dcaecc2a9 --platform msb .value)" 012345678
	same "$(reading pointer 0xa0022190a63f3beb --platform msb .value)" eilotrm.401
}

@test "extended tags are named" {
	same "$(reading pointer 0x1230bf '[.tag_index, .class, .payload]')" '[19,"NSIndexSet","0x123"]'
	same "$(reading pointer 0xf090000000000123 --platform msb .class)" UIColor
	same "$(reading pointer 0xc000000000001237 --platform split --key 0x1ff0 '[.class, .payload]')" \
		'["constant CFString","0x246"]'
}

@test "an obfuscated pointer is decoded only with its key" {
	same "$(layouts pointer 0x91f75f31d1a0f417)" 'lsb msb split'
	run -0 heapslack explain pointer 0x91f75f31d1a0f417
	[[ $output == *'cannot be decoded without the key'* && $output != *NSNumber* ]]
	same "$(reading pointer 0x91f75f31d1a0f417 --key 0x21f75f31d1a0f405 '[.decoded, .summary]')" \
		'["0xb000000000000012","tagged NSNumber, int, 1"]'
}

@test "the split layout also shuffles its tags" {
	local pointer=(pointer 0x8123456789abcf7d --platform split --key 0x0123456789abcde8)
	same "$(reading "${pointer[@]}" .value_if_number)" 5
	same "$(reading "${pointer[@]}" --tags '3,0,6,5,1,2,4' .summary)" 'tagged NSNumber, int, 5'
}

@test "an address is not tagged" {
	same "$(reading pointer 0x600000c04010 .tagged)" false
}

@test "hex is read as debuggers print it" {
	# shellcheck disable=SC2016 # the debugger's own variables
	for typed in 1D8001000011D9 ' 0X001d8001000011d9ULL' '001d8001`000011d9' '0x001d 8001 0000 11d9' \
		'(uintptr_t) $0 = 0x001d8001000011d9' '$1 = 8303516107936217' 'isa = 0x1d8001000011d9 (JZBoy)' \
		'0x100612340: 0x001d8001000011d9 0x0000000000000012' $'0x4010 <boy>:\t0x001d8001000011d9' \
		'0x100612340: d9 11 00 00 01 80 1d 00 12 00 00 00 00 00 00 00  ................' \
		'(Class) 0x001d8001000011d9 JZBoy'; do
		same "$(heapslack explain isa "$typed" --format json | jq -r .isa)" 0x001d8001000011d9
	done
}

@test "bad input is refused in one line" {
	for arguments in 'size twelve' 'size 1,5M' 'size 1 --platform vax' 'isa 0xzz' 'isa 0x1 --key 0x1' \
		'isa 0x11112222333344445' 'isa 0x1 --platform lsb' 'pointer 0x1 --tags 1,1' 'colour 3' \
		'size 8 --format csv' 'size'; do
		read -ra words <<<"$arguments"
		run -2 heapslack explain "${words[@]}"
		[[ ${#lines[@]} == 1 && $output == 'heapslack: '* ]]
	done
}

@test "tagged dates and index paths are decoded" {
	same "$(reading pointer 0x205180000000000d --platform lsb .value)" 2001-01-02T00:00:00Z
	same "$(reading pointer 0x840000000000006 --platform libobjc2 .value)" 2001-01-01T00:00:01Z
	same "$(reading pointer 0x3ffe003109 --platform lsb .value)" 3.8191
}
