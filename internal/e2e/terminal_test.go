package e2e

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// terminal is an interactive shell behind a pseudo-terminal.
type terminal struct {
	tb       testing.TB
	keyboard io.Writer
	screen   chan string
	unread   string
}

const terminalPrompt = "ready> "

func openTerminal(s *scene, shell ...string) *terminal {
	ctx, cancel := context.WithTimeout(s.tb.Context(), patience)
	cmd := exec.CommandContext(ctx, testtool.Path(s.tb, shell[0]), shell[1:]...)
	cmd.Dir, cmd.Env = s.home, s.environment("TERM=xterm", "PS1="+terminalPrompt)
	device, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 200, Cols: 200})
	s.tb.Cleanup(cancel)
	require.NoError(s.tb, err)
	term := &terminal{tb: s.tb, keyboard: device, screen: make(chan string, 1<<16)}
	go func() {
		defer close(term.screen)
		for buffer := make([]byte, 4096); ; {
			count, err := device.Read(buffer)
			if err != nil {
				return
			}
			term.screen <- string(buffer[:count])
		}
	}()
	s.tb.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // It was killed.
		_ = device.Close()
	})
	term.await(terminalPrompt)
	return term
}

// await returns what the screen shows up to a text.
func (t *terminal) await(text string) (before string) {
	t.tb.Helper()
	for !strings.Contains(t.unread, text) {
		more, open := <-t.screen
		require.True(t.tb, open, "the shell ended before it showed %q:\n%s", text, t.unread)
		t.unread += more
	}
	before, t.unread, _ = strings.Cut(t.unread, text)
	return before
}

func (t *terminal) press(keys string) {
	t.tb.Helper()
	_, err := io.WriteString(t.keyboard, keys)
	require.NoError(t.tb, err)
}

// enter types a line, and returns the exit status of whatever came before it.
func (t *terminal) enter(line string) (status string) {
	t.tb.Helper()
	t.press(`was=$?; ` + line + `; printf 'status%s%s.\n' = "$was"` + "\n")
	t.await("status=")
	status = t.await(".")
	t.await(terminalPrompt)
	return status
}

func TestPasteLeavesAnInteractiveShellAliveAndUnchanged(t *testing.T) {
	t.Parallel()
	for _, shell := range [][]string{{"bash", "--norc", "--noprofile", "-i"}, {"zsh", "-f", "-i"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			s := newScene(t, setup{})
			s.save(object{"preRunCommand": `# It's a comment, with a !bang.
set -eu; cd /; umask 077; trap 'echo "good""bye"' EXIT; alias ls=false; mine() { :; }
printf 'Go %s? ' on; read -r answer
[ "$answer" = yes ] || exit 7
` + naValues(`podAnnotations: {note: "wow!! #1"}`)})
			text := s.command(installNA)
			term := openTerminal(s, shell...)
			state := func(file string) string {
				term.enter("{ pwd; umask; set +o; trap; alias; typeset -f; env | grep -v ^_=; set | grep -a -e ^_cp -e ^CL; } >" + file)
				content, err := os.ReadFile(filepath.Join(s.home, file))
				require.NoError(t, err)
				return string(content)
			}
			before := state("before")
			answer := func(word string) (status string) {
				term.await("Go on? ")
				term.press(word + "\n")
				term.await("goodbye")
				term.await(terminalPrompt)
				return term.enter(":")
			}

			term.press(text)
			require.Equal(t, "7", answer("no"), "a paste that arrives as keys")
			term.press("\x1b[200~" + text + "\x1b[201~\n")
			require.Equal(t, "0", answer("yes"), "a bracketed paste")

			require.Equal(t, before, state("after"))
			require.Equal(t, "wow!! #1", dig(s.values(naRelease), "podAnnotations", "note"))
		})
	}
}
