package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/download"
)

// ownProgram finds the file that the console serves as the runner for its own platform. Tests put a smaller one in its place.
var ownProgram = os.Executable

// runners returns this program and the runners for other platforms.
func (c *serveCommand) runners(log zerolog.Logger) ([]download.Runner, error) {
	program, err := ownProgram()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, fmt.Errorf("find this program, which commands download: %w", err)
	}
	runners, err := download.OpenRunners(cmp.Or(c.RunnerDir, filepath.Join(filepath.Dir(program), "runners")))
	if err != nil && c.RunnerDir != "" {
		return nil, fmt.Errorf("read the runners of CONSOLE_RUNNER_DIR: %w", err)
	}
	// After "go install" there is no such folder, and one of that name may be another program's.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn().Err(err).Msg("serving no runner for other platforms")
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
