# Runtimes and allocators that map their own memory.
# bats file_tags=once

load common
load agent

# first_row PATTERN LEAST_BYTES: the site or its module matches, and holds that much of the RSS.
first_row() {
	same "$(figure --by mapping ".max_rss_bytes as \$rss | .rows[0] |
		[(\"\(.function) \(.module)\" | test(\"$1\")), .resident_bytes >= $2, .resident_bytes < \$rss]")" \
		'[true,true,true]'
}

@test "CPython's arenas are named at their peak, though they are gone at exit" {
	capture /usr/bin/python3 -c 'pairs = [(i, str(i)) for i in range(300000)]; del pairs'
	first_row 'Arena|python3' 40e6
	same "$(figure --by mapping --view exit '.totals.resident_bytes < 10e6')" true
}

@test "V8's heap is named" {
	capture node -e 'const kept = []; for (let i = 0; i < 1000; i++) kept.push(new Array(5000).fill(0.5))'
	first_row 'MemoryAllocator|node' 40e6
}

@test "a JVM's heap is named" {
	cat >Kept.java <<-'JAVA'
		class Kept {
			static byte[][] kept = new byte[1000][100000];
			public static void main(String[] arguments) {}
		}
	JAVA
	capture java Kept.java
	first_row 'libjvm' 100e6
}

@test "an allocator that the agent cannot see into is named" {
	AHEAD=${ALLOCATOR_LIBRARY[jemalloc]} profile jq -n '[range(200000) | tostring] | length'
	same "$(figure --by mapping '.rows[0] | [.module, .requested_bytes > 5e6]')" '["libjemalloc.so.2",true]'
}
