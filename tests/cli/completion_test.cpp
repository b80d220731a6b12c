#include "cli/terminal_fixture.hpp"

namespace latchkey::test {
namespace {

/// A real shell with its line editor. Ctrl-T shows the line so far, in brackets, and empties it.
class CliCompletion : public CliTerminal, public ::testing::WithParamInterface<std::string> {
protected:
    void start_shell() {
        ASSERT_EQ(status_of("scripts='" LATCHKEY_COMPLETION_DIRECTORY "'"
                            R"(
mkdir -p functions completions && touch authority.pem
cp "$scripts/latchkey.bash" completions/latchkey && cp "$scripts/latchkey.zsh" functions/_latchkey
cat >.bashrc <<'END'
BASH_COMPLETION_USER_DIR=$PWD
source /usr/share/bash-completion/bash_completion
bind -x '"\C-t": echo "[$READLINE_LINE]"; READLINE_LINE='
PS1='prompt> '
END
cat >.zshrc <<'END'
fpath=($PWD/functions $fpath)
autoload -U compinit && compinit -u -D
show() { zle -I; print -r -- "[$BUFFER]"; BUFFER= }
zle -N show && bindkey -e && bindkey '^T' show
PS1='prompt> '
END)"),
                  0);
        open(R"(sh -c 'stty echo; exec "$@"' sh env TERM=xterm HISTFILE= ZDOTDIR=. )" +
             std::string{GetParam() == "bash" ? "bash --rcfile .bashrc -i" : "zsh -d -i"});
        ASSERT_TRUE(shows(prompt));
    }
};

TEST_P(CliCompletion, CompletesCommandsOptionsValuesPathsAndThePrograms) {
    start_shell();
    const std::vector<std::pair<std::string, std::string>> lines{
        {"sem\tru\tx --perm\t", "semaphore run x --permits "},
        {"--url redis://host:1 cron tr\t", "--url redis://host:1 cron trigger "},
        {"help barrier ca\t", "help barrier cancel "},
        {"barrier wait x --on-leave w\t", "barrier wait x --on-leave withdraw "},
        {"barrier wait x --on-leave=k\t", "barrier wait x --on-leave=keep "},
        {"lock x --cacert auth\t", "lock x --cacert authority.pem "},
        {"lock x --cacert=auth\t", "lock x --cacert=authority.pem "},
        {"cron check --group g auth\t", "cron check --group g authority.pem "},
        {"lock auth\t", "lock auth"},
        {"lock x -qw --fa\t", "lock x -qw --fa"},
        {"lock x -- mkfif\t", "lock x -- mkfifo "},
        {"lock a:b -w 1 -- latchkey ele\t", "lock a:b -w 1 -- latchkey elect "}};
    for (const auto& [keys, completed] : lines) {
        type("latchkey " + keys + "\x14");
        ASSERT_TRUE(shows("[latchkey " + completed + "]"));
        ASSERT_TRUE(shows(prompt));
    }
}

INSTANTIATE_TEST_SUITE_P(In, CliCompletion, ::testing::Values("bash", "zsh"),
                         [](const auto& shell) { return shell.param; });

} // namespace
} // namespace latchkey::test
