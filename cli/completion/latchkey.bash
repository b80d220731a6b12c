# Completion for latchkey(1), on top of bash-completion. The program itself says what fits.

_latchkey() {
    # shellcheck disable=SC2034 # _init_completion sets all four
    local cur prev words cword answer index
    _init_completion -n =: || return
    local program=${words[0]/#\~\//$HOME/}
    mapfile -t answer < <("$program" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)

    case ${answer[0]-} in
    words)
        answer=("${answer[@]%%$'\t'*}")
        COMPREPLY=("${answer[@]:1}")
        COMPREPLY=("${COMPREPLY[@]#--*=}") # readline replaces only what follows the =
        ;;
    files)
        cur=${cur#--*=}
        _filedir
        ;;
    program)
        for index in "${!COMP_WORDS[@]}"; do
            if [[ ${COMP_WORDS[index]} == -- ]]; then
                _command_offset $((index + 1))
                return
            fi
        done
        ;;
    esac
}

complete -F _latchkey latchkey
