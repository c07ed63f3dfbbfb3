#!/usr/bin/env bats
# Runs the commands in the documents' console blocks, and looks for the output that they show.
# bats file_tags=once

load common

# Stands in for the source tree, with the build that is being tested.
setup() {
	cp "$SOURCE"/{quickstart,packages.txt} .
	ln -s "$SOURCE"/{configure,examples,tests} .
	ln -s "$BUILD" build
}

console_blocks() {
	awk '/^```/ { shown = /console/; next } shown' "$SOURCE/$1"
}

# Blanks what varies with the environment: the headline's count, estimates, rounded figures and offsets.
# A row's count and its sizes in bytes stay.
steady() {
	sed -E 's/in [0-9,]+ blocks|[0-9,]+ distinct//; s/[0-9.]+( [kM]B|%| B [0-9]+%)//g; s/0x[0-9a-f]+//g; s/ +/ /g; s/^ //'
}

# holds DOCUMENT
holds() {
	console_blocks "$1" | sed -n 's/^\$ //p' >commands
	[ "$(wc -l <commands)" -ge 5 ]
	limited bash -e commands >printed 2>&1 || { cat printed && false; }
	same "$(console_blocks "$1" | grep -vE '^(\$ |\.\.\.$|$)' | steady | grep -vxFf <(steady <printed))" ''
}

@test "the README's commands work and print what it shows" {
	holds README.md
}

@test "the tutorial's commands work and print what it shows, and its change lowers RSS" {
	holds docs/tutorial.md
	mapfile -t rss_kib < <(sed -n 's/^\([0-9]*\) KiB$/\1/p' printed)
	((rss_kib[0] - rss_kib[1] > 2000))
}

@test "every link between documents leads to a file, and the README lists every page" {
	cd "$SOURCE"
	for document in README.md docs/*.md; do
		while read -r link; do
			ls "$(dirname "$document")/$link"
		done < <(grep -oP '\]\(\K(?!https?:)[^)#]+' "$document")
		[[ $document == README.md ]] || grep -F "($document)" README.md
	done
}

@test "quickstart installs only the missing packages of the sections that it needs" {
	printf '%s\n' '[build]' make absent-one absent-two:arm64 '[test]' absent-three >packages.txt
	mkdir fakes
	for tool in apt-get sudo; do
		printf '#!/bin/sh\necho "$*" >>calls\n' >fakes/$tool
	done
	printf '#!/bin/sh\necho "$*" >>calls\necho amd64\n' >fakes/dpkg
	printf '#!/bin/sh\necho installed amd64 make\necho config-files all absent-one\n' >fakes/dpkg-query
	chmod +x fakes/*
	PATH=$PWD/fakes:$PATH run -3 --separate-stderr ./quickstart sh -c 'echo own output; exit 3'
	same "$output" 'own output'
	grep -e '--add-architecture arm64$' calls
	grep 'install --no-remove --no-install-recommends absent-one absent-two:arm64$' calls
}
