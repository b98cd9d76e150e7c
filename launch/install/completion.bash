# shellcheck shell=bash
# Completes strake's commands, flags and choices from its own help, and else file names.
_strake() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $word == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help | grep '^  -' | grep -oE '[ ,]--[a-z0-9-]+' | tr , ' ')
  elif [[ $before =~ ^--[a-z0-9-]+$ ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help |
      sed -n "s/^  $before \([a-z0-9-]\+\(|[a-z0-9-]\+\)\+\)\( .*\)\?\$/\1/p" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}
complete -o default -F _strake strake
