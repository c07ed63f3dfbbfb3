#!/usr/bin/env bats
# Builds from a clone and from the tarball. These need git and a built tree, so .ci/run runs them.

load ../cli/common
load ../cli/installed

@test "a clone installs under any prefix and profiles a program" {
	git clone -q "file://$SOURCE" 'a clone'
	(
		cd 'a clone'
		autoreconf --install
		./configure --quiet --prefix "$BATS_TEST_TMPDIR/a prefix" CFLAGS=-O0
		make -s -j2 install
		same "$(git status --porcelain)" ''
	)
	rm -rf 'a clone'
	installed_profiles "$PWD/a prefix/bin/heapslack"
}

@test "the tarball makes a Debian package that passes lintian, installs and profiles a program" {
	version=$("$HEAPSLACK" --version | cut -d ' ' -f 2)
	make -s -C "$BUILD" dist
	tar -xf "$BUILD/heapslack-$version.tar.gz"
	(cd "heapslack-$version" && dpkg-buildpackage --build=binary --no-sign --jobs=2)
	lintian --fail-on error,warning "heapslack_${version}"_*.deb

	# Into a root of its own, with a copy of the system's records to check dependencies against.
	mkdir -p root/var/lib/dpkg/{info,updates}
	cp /var/lib/dpkg/status root/var/lib/dpkg
	cp /var/lib/dpkg/info/format root/var/lib/dpkg/info
	dpkg --root root --log /dev/null --force-not-root --install "heapslack_${version}"_*.deb 2>dpkg.log
	installed_profiles "$PWD/root/usr/bin/heapslack"
	ls root/usr/share/{man/man1/heapslack.1.gz,zsh/vendor-completions/_heapslack} \
		root/usr/share/bash-completion/completions/heapslack
}

@test "the package's build dependencies are those of packages.txt" {
	local implied='autoconf|automake|gcc|libc6-dev|make'
	same "$(sed -n 's/^  *\([a-z0-9.-]*\),\?$/\1/p' "$SOURCE/debian/control")" \
		"$(sed -n '/^\[build\]/,/^$/ { /^[a-z]/p }' "$SOURCE/packages.txt" | grep -vxE "$implied")"
}
