#compdef latchkey
# Completion for latchkey(1). The program itself says what fits.

local -a answer
answer=(${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})

case $answer[1] in
words)
    shift answer
    answer=(${answer/$'\t'/:})
    _describe argument answer
    ;;
files)
    compset -P 1 '--*='
    _files
    ;;
program)
    local -i separator=$words[(ie)--]
    shift separator words
    ((CURRENT -= separator))
    _normal
    ;;
*)
    return 1
    ;;
esac
