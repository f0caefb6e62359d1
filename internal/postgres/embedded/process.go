package embedded

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const shutdownStepTimeout = 20 * time.Second

// process is a started initdb or postgres.
type process struct {
	cmd    *exec.Cmd
	output *output
	exited chan struct{}
	err    error // Set before exited closes.
}

// spawn starts one of PostgreSQL's programs on the database in folder. It and its children inherit the lease.
func (s *Server) spawn(program, folder string, lease *os.File, args []string) (*process, error) {
	files := []*os.File{lease}
	if !s.account.canEnter(folder) {
		// PostgreSQL makes its paths absolute, so entering the folder before dropping privileges is not enough.
		if inheritedFolders == "" {
			return nil, fmt.Errorf("PostgreSQL runs as user %d in place of root, and that user may not enter the folders above %s. "+
				"Set CONSOLE_DATA_DIR to a folder such as /var/lib/%s, or run the console as another user", s.account.uid, folder, appName)
		}
		handle, err := os.Open(folder)
		if err != nil {
			return nil, err
		}
		defer func() { _ = handle.Close() }()
		files = append(files, handle)
		folder = inheritedFolders + "/4" // After the three standard streams and the lease.
	}

	cmd := exec.Command(filepath.Join(s.install.dir, program), append([]string{"-D", folder}, args...)...) //nolint:noctx // A context would kill it, where stop shuts it down.
	isolate(cmd, s.account)
	if s.disposable {
		dieWithParent(cmd.SysProcAttr)
	}
	p := &process{cmd: cmd, output: &output{log: s.log}, exited: make(chan struct{})}
	cmd.ExtraFiles = files
	cmd.Stderr = p.output
	cmd.WaitDelay = time.Second // Sessions can hold the pipe after their postmaster has died.

	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// isolate keeps the console's terminal signals, folder, locale and secrets from a child.
func isolate(cmd *exec.Cmd, runAs account) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: runAs.credential()}
	cmd.Dir = "/"
	inherited := []string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LD_PRELOAD", "NSS_WRAPPER_PASSWD", "NSS_WRAPPER_GROUP"}
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains(inherited, name) {
			cmd.Env = append(cmd.Env, variable)
		}
	}
}

func (p *process) run(started chan<- error) {
	// Linux sends the parent-death signal when the starting thread ends, so hold on to that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	started <- err
	if err == nil {
		p.err = p.cmd.Wait()
		close(p.exited)
	}
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// failure says why an exited process ended, in its own last words. It is nil after a clean exit.
func (p *process) failure() error {
	if p.cmd.ProcessState != nil && p.cmd.ProcessState.Success() {
		return nil
	}
	return fmt.Errorf("%s: %w%s", filepath.Base(p.cmd.Path), p.err, p.output.tail())
}

// stop tries PostgreSQL's fast shutdown, then its immediate one, and then kills it.
func (p *process) stop() error {
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal)
		select {
		case <-p.exited:
			return p.failure()
		case <-time.After(shutdownStepTimeout):
		}
	}
	return fmt.Errorf("process %d does not exit", p.pid())
}
