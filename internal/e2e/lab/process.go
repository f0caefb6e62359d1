package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// errPortTaken means that another program took a port between our choosing it and a child binding it.
var errPortTaken = errors.New("a port was taken")

// process is one program of the control plane.
type process struct {
	name, logPath string
	cmd           *exec.Cmd
	exited        chan struct{}
}

// spawn starts a program whose output goes to a log in the cluster's directory.
func (c *Cluster) spawn(name string, args ...string) (*process, error) {
	p := &process{name: name, logPath: filepath.Join(c.dir, name+".log"), exited: make(chan struct{})}
	output, err := os.Create(p.logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()

	p.cmd = exec.CommandContext(context.Background(), name, args...)
	p.cmd.Stdout, p.cmd.Stderr = output, output
	// Nothing is inherited, since proxy and ETCD_* variables would change the setup.
	p.cmd.Env = []string{
		"GOGC=200", // Memory is cheaper than CPU here.
		"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH, // Without it etcd 3.4 does not start on arm64.
	}
	p.cmd.SysProcAttr = dieWithParent()

	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so that thread has to be kept.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // Any exit is a failure, and failure reports it.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c.processes = append(c.processes, p)
	return p, nil
}

// serve starts a server and waits for the log line which shows that it holds its port. Until then the port may be another's.
func (c *Cluster) serve(ctx context.Context, name, listening string, args ...string) error {
	p, err := c.spawn(name, args...)
	if err != nil {
		return err
	}
	return c.await(ctx, func(context.Context) error {
		if log := p.log(); !strings.Contains(log, listening) {
			return fmt.Errorf("%s is not listening:\n%s", name, tail(log))
		}
		return nil
	})
}

// failure says why the process exited, and is nil while it runs.
func (p *process) failure() error {
	select {
	case <-p.exited:
	default:
		return nil
	}
	log := p.log()
	if strings.Contains(log, "address already in use") {
		return fmt.Errorf("%s: %w", p.name, errPortTaken)
	}
	return fmt.Errorf("%s ended (%s):\n%s", p.name, p.cmd.ProcessState, tail(log))
}

// kill is not gentle, because the data is about to be deleted.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have exited already.
	<-p.exited
}

func (p *process) log() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func tail(log string) string {
	return log[max(0, len(log)-2000):]
}
