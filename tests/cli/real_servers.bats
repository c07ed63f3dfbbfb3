#!/usr/bin/env bats
# Real servers under load, on sockets that each test makes for itself.
# bats file_tags=once

load common

# serve PROGRAM ARGS...: profiles a server in the background.
serve() {
	timeout 120 "$HEAPSLACK" run --quiet -o "$CAPTURE" "$@" >server.log 2>&1 3>&- &
	server=$!
}

finish() {
	wait "$server"
	server=
}

teardown() {
	[[ -z ${server-} ]] || kill "$server"
	cat server.log
}

redis() {
	redis-cli -s redis.sock "$@"
}

redis_has_saved() {
	redis info persistence | grep -q '^rdb_bgsave_in_progress:0'
}

@test "redis serves a benchmark and saves in the background; its heap matches its own account" {
	serve redis-server --port 0 --unixsocket redis.sock --save '' --enable-debug-command local
	eventually redis ping
	redis debug populate 100000
	redis-benchmark -s redis.sock -q -n 20000 -P 16 -r 1000 -t set,get,lpush,sadd,hset
	same "$(redis bgsave)" 'Background saving started'
	redis-benchmark -s redis.sock -q -n 20000 -P 16 -t incr
	eventually redis_has_saved
	same "$(redis get counter:__rand_int__) $(redis llen mylist)" '20000 20000'
	used=$(redis info memory | sed -n 's/^used_memory:\([0-9]*\).*/\1/p')
	redis shutdown nosave
	finish

	redis-check-rdb dump.rdb
	same "$(figure '[.complete, .allocator, (.processes | length)]')" '[true,"jemalloc",2]'
	# Redis leaves out what Lua and libc allocate.
	same "$(figure --view exit ".totals.usable_bytes / $used | . > 0.98 and . < 1.05")" true
	same "$(figure --top 5 '[.rows[].function // "" | select(test("^z(try)?(m|c|re)alloc"))]')" '[]'
}

@test "nginx answers from two workers, reloads and quits; each worker has its own figures" {
	port=$(/usr/bin/python3 -c 'import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
	cat >nginx.conf <<-CONF
		daemon off; worker_processes 2; pid nginx.pid; error_log stderr notice;
		events {}
		http {
			access_log off;
			client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
			uwsgi_temp_path temp; scgi_temp_path temp;
			server { listen 127.0.0.1:$port; return 200 "\$uri\n"; }
		}
	CONF
	serve nginx -p "$PWD" -c nginx.conf -e stderr
	eventually curl --noproxy '*' -s "http://127.0.0.1:$port/"
	same "$(curl --noproxy '*' -s "http://127.0.0.1:$port/[1-200]")" "$(seq -f /%g 200)"
	kill -HUP "$(<nginx.pid)"
	eventually awk '/exited with code 0/ { exits++ } END { exit exits != 2 }' server.log
	same "$(curl --noproxy '*' -s "http://127.0.0.1:$port/again")" /again
	kill -QUIT "$(<nginx.pid)"
	finish

	same "$(grep -E '\[(alert|crit|emerg)\]' server.log)" ''
	same "$(figure --process all '[.complete, (.processes | length)]')" '[true,5]'
	[ "$(figure --process all --view total --filter ngx_http_create_request .totals.blocks)" -ge 202 ]
}
