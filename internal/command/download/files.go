package download

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
)

// Runner is this program, built for one platform.
type Runner struct {
	Platform script.Platform
	// content stays open, so that a file which is replaced on disk cannot change under its SHA-256.
	content *io.SectionReader
	sha256  func() (string, error)
}

// OpenRunner opens the runner in a file.
func OpenRunner(platform script.Platform, path string) (Runner, error) {
	file, err := os.Open(path)
	if err != nil {
		return Runner{}, err
	}
	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || info.Size() == 0) {
		err = fmt.Errorf("%s is not a program", path)
	}
	if err != nil {
		return Runner{}, errors.Join(err, file.Close())
	}
	runner := Runner{Platform: platform, content: io.NewSectionReader(file, 0, info.Size())}
	runner.sha256 = sync.OnceValues(func() (string, error) {
		sum := sha256.New()
		_, err := io.Copy(sum, runner.read())
		return hex.EncodeToString(sum.Sum(nil)), err
	})
	return runner, nil
}

func (r Runner) read() io.Reader { return io.NewSectionReader(r.content, 0, r.content.Size()) }

var platformInName = regexp.MustCompile(`(linux|darwin)[-_](amd64|arm64)$`)

// OwnPlatform is the platform that this program was built for.
const OwnPlatform = script.Platform(runtime.GOOS + "/" + runtime.GOARCH)

// OpenRunners opens the runners in a folder whose names end in a platform, as cloudpilot-console_darwin_arm64 does.
func OpenRunners(dir string) ([]Runner, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var runners []Runner
	for _, entry := range entries {
		// macOS leaves ._ files beside what it copies.
		match := platformInName.FindStringSubmatch(entry.Name())
		if match == nil || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		platform := script.Platform(match[1] + "/" + match[2])
		if slices.Contains(Platforms(runners), platform) {
			return nil, fmt.Errorf("%s has several runners for %s; keep one", dir, platform)
		}
		runner, err := OpenRunner(platform, filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		runners = append(runners, runner)
	}
	if len(runners) == 0 {
		return nil, fmt.Errorf("%s has no file with a name like cloudpilot-console_darwin_arm64", dir)
	}
	return runners, nil
}

// Platforms lists the platforms that the runners are for.
func Platforms(runners []Runner) (platforms []script.Platform) {
	for _, runner := range runners {
		platforms = append(platforms, runner.Platform)
	}
	return platforms
}
