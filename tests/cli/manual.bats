#!/usr/bin/env bats
# The man page and the completions, held against --help.
# bats file_tags=once

load common

commands() {
	heapslack --help | awk '/^Commands:/ { listed = 1; next } !NF { listed = 0 } listed { print $1 }'
}

options_of() {
	heapslack "$1" --help | sed '/^Examples:/,$d' | grep -oP '(?<= )--[a-z][a-z-]*(?=[= ] |=)' | sort -u
}

# bash_offers LINE: what Tab offers at the end of the line.
bash_offers() {
	# shellcheck disable=SC2016 # the inner shell expands it
	bash -c 'source /usr/share/bash-completion/bash_completion; source "$0"
		COMP_LINE=$1 COMP_POINT=${#1}
		read -ra COMP_WORDS <<<"$1"
		[[ $1 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_heapslack heapslack 2>/dev/null
		printf "%s\n" "${COMPREPLY[@]}"' "$SOURCE/completions/bash/heapslack" "$1" | sort -u
}

zsh_offers() {
	limited zsh -f "$SOURCE/tests/programs/manual/offers.zsh" "$SOURCE/completions/zsh" "$1" | sort -u
}

# completes SHELL
completes() {
	local command offers=$1_offers
	same "$($offers 'heapslack ' | grep -v '^-')" "$(commands | sort)"
	for command in $(commands); do
		same "$($offers "heapslack $command --")" "$(options_of "$command")"
	done
	same "$($offers 'heapslack report x --view ' | xargs)" 'exit now peak total'
	same "$($offers 'heapslack report x --sort ' | xargs)" 'footprint growth resident saving waste'
	same "$($offers 'heapslack diff --allocator apple-' | xargs)" 'apple-ios apple-macos apple-xzone'
	same "$($offers 'heapslack report --format ' | xargs)" 'csv folded html json pprof text'
	same "$($offers 'heapslack explain ' | xargs)" 'isa pointer size'
	same "$($offers 'heapslack explain isa 1 --platform arm' | xargs)" 'arm64 arm64e'
	same "$($offers 'heapslack run -o x plpars')" plparse
	touch shop.slack
	same "$($offers 'heapslack report sh')" shop.slack
}

@test "every command's help has examples" {
	[ "$(commands | wc -l)" -ge 9 ]
	for command in $(commands); do
		heapslack "$command" --help | sed -n '/^Examples:/,$p' | grep "heapslack $command"
	done
}

@test "a command's help has no option that cannot apply to it" {
	same "$(options_of explain | xargs)" '--format --help --key --platform --tags'
	same "$(options_of classes | xargs)" '--allocator --arch --by --counts --filter --format --help --output --sort --top'
}

@test "the man page has the commands and options of --help, and no others" {
	page=$SOURCE/docs/heapslack.1
	same "$(sed -n 's/^\.It Cm \([a-z-]*\).*/\1/p' "$page" | sort)" "$(commands | sort)"
	same "$(grep -oP '(Fl|,) \K-[a-z][a-z-]*' "$page" | sed 's/^/-/' | grep -vx -e --version | sort -u)" \
		"$(for command in $(commands); do options_of "$command"; done | sort -u)"
}

@test "--version agrees with the changelogs" {
	version=$(heapslack --version)
	grep -Fx "## ${version#heapslack }" "$SOURCE/CHANGELOG.md"
	same "$(sed -n '1s/(\(.*\)).*/\1/p' "$SOURCE/debian/changelog")" "$version"
}

@test "bash completes commands, options, values, programs and files" {
	completes bash
}

@test "zsh completes commands, options, values, programs and files" {
	completes zsh
}
