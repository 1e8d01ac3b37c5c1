#compdef weft
# Completes commands and options from the program's own help, and otherwise file names.
local -a choices
local last=2
[[ $words[2] == generate ]] && last=3
if (( CURRENT <= last )); then
  choices=(${(f)"$(${~words[1]} $words[2,CURRENT-1] --help | sed -n 's/^  \([a-z]\+\) \+/\1:/p')"})
  _describe command choices
elif [[ $words[CURRENT] == -* ]]; then
  choices=(${(f)"$(${~words[1]} $words[2,last] --help 2>/dev/null | sed -n 's/^  \(--[a-z-]\+\).*/\1/p')"})
  _describe option choices
else
  _files
fi
