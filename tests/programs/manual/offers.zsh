# Usage: zsh offers.zsh FOLDER LINE
# Types the line and a Tab into an interactive zsh that has FOLDER's completions, and prints the
# words that they offer.
zmodload zsh/zpty
export OFFERS_FOLDER=$1
cat >.zshrc <<'END'
fpath=($OFFERS_FOLDER $fpath)
autoload compinit && compinit -u
compadd() {
	local -a offered
	if (( ! ${@[(I)-[ADO]*]} )); then
		builtin compadd -O offered "$@"
		print -l -- $offered >>offers
	fi
	builtin compadd "$@"
}
comppostfuncs=(exit)
END
: >offers
zpty shell ZDOTDIR=$PWD TERM=xterm zsh -d -i
zpty -w -n shell "$2"$'\t'
zpty -r shell >/dev/null
grep . offers
