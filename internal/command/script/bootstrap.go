package script

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shellinstaller"
)

// Platform is an operating system and a processor, as Go names them: linux/amd64.
type Platform string

// unamePatterns match the output of "uname -s" and "uname -m", with a space between, on each platform.
var unamePatterns = map[Platform]string{
	"linux/amd64":  "'Linux x86_64' | 'Linux amd64'",
	"linux/arm64":  "'Linux aarch64' | 'Linux arm64'",
	"darwin/amd64": "'Darwin x86_64'",
	"darwin/arm64": "'Darwin arm64'",
}

// UnamePattern returns the platform's pattern for a case statement, or "" for a platform that is not supported.
func (p Platform) UnamePattern() string { return unamePatterns[p] }

// Bootstrap is the script that a command downloads. It finds the runner for the machine, and starts it.
type Bootstrap struct {
	Kind plan.Kind
	// Runners holds the SHA-256 of each platform's runner.
	Runners map[Platform]string
	// Program, if set, is a runner on this machine to start with no download, and ClientDir the folder of the
	// client that waits for it.
	Program, ClientDir string
}

// fallbacks holds the shell installer that does each kind's job.
var fallbacks = map[plan.Kind]shellinstaller.Installer{
	plan.InstallNA:            shellinstaller.Install,
	plan.InstallWA:            shellinstaller.Install,
	plan.Upgrade:              shellinstaller.Install,
	plan.AutoUpgrade:          shellinstaller.Install,
	plan.Status:               shellinstaller.Install, // The console refuses these three, and says why.
	plan.Adopt:                shellinstaller.Install,
	plan.Rollback:             shellinstaller.Install,
	plan.Uninstall:            shellinstaller.Uninstall,
	plan.SendAutoscalerConfig: shellinstaller.Scaleway,
	plan.Connect:              shellinstaller.Connect,
	plan.Exchange:             shellinstaller.Exchange,
}

// FallbackSHA256 names the shell installer for a machine with no usable runner.
func (b Bootstrap) FallbackSHA256() string { return fallbacks[b.Kind].SHA256 }

// Render returns the text of the bootstrap.
func (b Bootstrap) Render() (string, error) { return render("bootstrap.sh.tmpl", b) }
