# shellcheck shell=bash
# Completes commands and options from the program's own help, and otherwise file names.
_weft() {
  local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} depth=1 choices=
  [[ ${COMP_WORDS[1]} == generate ]] && depth=2
  if ((COMP_CWORD <= depth)); then
    choices=$("$program" "${COMP_WORDS[@]:1:COMP_CWORD-1}" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[@]:1:depth}" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]\+\).*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _weft weft
