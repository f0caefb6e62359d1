package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/download"
)

// ownProgram finds the file that the console serves as the runner for its own platform. Tests put a smaller one in its place.
var ownProgram = os.Executable

// runners returns this program and the runners for other platforms.
func (c *serveCommand) runners() ([]download.Runner, error) {
	program, err := ownProgram()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, fmt.Errorf("find this program, which commands download: %w", err)
	}
	runners, err := download.OpenRunners(cmp.Or(c.RunnerDir, filepath.Join(filepath.Dir(program), "runners")))
	// Only a folder that was asked for has to be there: after "go install" there is none.
	if err != nil && c.RunnerDir != "" {
		return nil, fmt.Errorf("read the runners of CONSOLE_RUNNER_DIR: %w", err)
	}
	if download.OwnPlatform.UnamePattern() == "" {
		return runners, nil
	}
	own, err := download.OpenRunner(download.OwnPlatform, program)
	if err != nil {
		return nil, fmt.Errorf("open this program, which commands download: %w", err)
	}
	others := slices.DeleteFunc(runners, func(other download.Runner) bool { return other.Platform == own.Platform })
	return append(others, own), nil
}
