#!/usr/bin/env bats
# Builds from a clone and from the tarball. These need git and a built tree, so .ci/run runs them.

load ../cli/common
load ../cli/installed

packages_of() {
	sed -En "/^\[($1)\]/,/^$/ { /^[a-z]/p }" "$SOURCE/packages.txt"
}

@test "a clone builds with clang and no warning, installs under any prefix and profiles a program" {
	git clone -q "file://$SOURCE" 'a clone'
	(
		cd 'a clone'
		autoreconf --install
		./configure --quiet --prefix "$BATS_TEST_TMPDIR/a prefix" --enable-werror CC=clang CFLAGS=-O0
		make -s -j2 install
		same "$(git status --porcelain)" ''
	)
	rm -rf 'a clone'
	installed_profiles "$PWD/a prefix/bin/heapslack"
}

@test "the tarball makes a Debian package with LTO, which passes tests and lintian, and installs" {
	version=$("$HEAPSLACK" --version | cut -d ' ' -f 2)
	make -s -C "$BUILD" dist
	tar -xf "$BUILD/heapslack-$version.tar.gz"
	# These are Ubuntu's and Fedora's flags. Of the quick tests, only those that LTO could break run.
	(cd "heapslack-$version" && DEB_CFLAGS_APPEND='-flto=auto -ffat-lto-objects -fexceptions' \
		ONLY='agent_counts agent_host' dpkg-buildpackage --build=binary --no-sign --jobs=2) >build.log 2>&1 ||
		{ tail -n 100 build.log && false; }
	grep -e '-flto=auto .*-o libheapslack.so ' build.log
	grep -E '^[1-9][0-9]* passed, 0 failed$' build.log
	lintian --fail-on error,warning "heapslack_${version}"_*.deb

	# Into a root of its own, with a copy of the system's records to check dependencies against.
	mkdir -p root/var/lib/dpkg/{info,updates}
	cp /var/lib/dpkg/status root/var/lib/dpkg
	cp /var/lib/dpkg/info/format root/var/lib/dpkg/info
	dpkg --root root --log /dev/null --force-not-root --install "heapslack_${version}"_*.deb 2>dpkg.log
	installed_profiles "$PWD/root/usr/bin/heapslack"
	same "$(readelf -d "$(root/usr/bin/heapslack agent-path)" | grep -oP 'NEEDED.*\[\Klib[^]]*')" libc.so.6
	ls root/usr/share/{man/man1/heapslack.1.gz,zsh/vendor-completions/_heapslack} \
		root/usr/share/bash-completion/completions/heapslack
}

@test "the package's build dependencies are those of packages.txt" {
	local implied='autoconf|automake|g\+\+|gcc|libc6-dev|make'
	same "$(sed -n 's/^  *\([a-z0-9.-]*\),\?$/\1/p' "$SOURCE/debian/control")" \
		"$(packages_of build | grep -vxE "$implied")"
	same "$(sed -n 's/^  *\(.*\) <!nocheck>,\?$/\1/p' "$SOURCE/debian/control")" \
		"$(packages_of 'example|test' | grep -vxE "$implied" | sort)"
}
