package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	oldestMajor    = 15
	suggestedMajor = 18
)

// ErrNotInstalled means that no usable PostgreSQL was found. The error that wraps it says how to install one.
var ErrNotInstalled = errors.New("PostgreSQL is not installed")

// usualFolders are where packages put the server's programs without adding them to PATH.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin",         // Debian, Ubuntu
	"/usr/pgsql-*/bin",                  // RHEL and its relatives
	"/opt/homebrew/opt/postgresql*/bin", // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",    // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	filepath.Join(condaPrefix("*"), "bin"),
}

// condaPrefix is where installAdvice and scripts/install-postgres.sh put conda-forge's build.
func condaPrefix(major string) string {
	base := "/opt"
	if !isRoot() {
		base = os.Getenv("HOME") + "/.local/opt"
	}
	return filepath.Join(base, appName, "postgresql-"+major)
}

var versionOutput = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a folder that holds initdb and postgres.
type installation struct {
	dir   string
	major int
}

// findInstallation returns programs that can open data of dataMajor, or any recent ones for noData.
func findInstallation(ctx context.Context, runAs account, binDir string, dataMajor int, cluster string) (installation, error) {
	var found []installation
	var notes []string
	for _, group := range searchPath(binDir) {
		var inGroup []installation
		for _, dir := range group {
			install, err := inspect(ctx, runAs, dir)
			if err != nil {
				notes = append(notes, err.Error())
				continue
			}
			inGroup = append(inGroup, install)
		}
		slices.SortStableFunc(inGroup, func(a, b installation) int { return cmp.Compare(b.major, a.major) })
		found = append(found, inGroup...)
		if install, ok := choose(found, dataMajor); ok {
			return install, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return installation{}, err
	}
	for _, install := range found {
		notes = append(notes, fmt.Sprintf("%s has PostgreSQL %d", install.dir, install.major))
	}
	if binDir != "" {
		notes = append(notes, fmt.Sprintf("CONSOLE_POSTGRES_BIN is set, so initdb and postgres were looked for only in %s", binDir))
	}
	return installation{}, explainMissing(len(found) > 0, notes, dataMajor, cluster)
}

func choose(found []installation, dataMajor int) (installation, bool) {
	for _, install := range found {
		if install.major >= oldestMajor && (dataMajor == noData || dataMajor == install.major) {
			return install, true
		}
	}
	return installation{}, false
}

// searchPath lists the folders that hold both programs, in groups of falling preference.
func searchPath(binDir string) [][]string {
	seen := map[string]bool{}
	group := func(dirs ...string) (kept []string) {
		for _, dir := range dirs {
			if home, ok := programsIn(dir); ok && !seen[home] {
				seen[home] = true
				kept = append(kept, home)
			}
		}
		return kept
	}
	if binDir != "" {
		return [][]string{group(binDir)}
	}
	var groups [][]string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			groups = append(groups, group(dir))
		}
	}
	for _, pattern := range usualFolders {
		matches, _ := filepath.Glob(pattern)
		groups = append(groups, group(matches...))
	}
	return groups
}

// programsIn follows links to the folder where postgres really is, so that initdb is of the same version.
func programsIn(dir string) (home string, ok bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", false
	}
	postgres, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	if err != nil {
		return "", false
	}
	for _, home := range []string{filepath.Dir(postgres), dir} {
		if isProgram(filepath.Join(home, "postgres")) && isProgram(filepath.Join(home, "initdb")) {
			return home, true
		}
	}
	return "", false
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

func inspect(ctx context.Context, runAs account, dir string) (installation, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version")
	isolate(cmd, runAs)
	output, err := cmd.Output()
	if err != nil {
		if !runAs.canEnter(dir) {
			return installation{}, fmt.Errorf("%s is closed to user %d, which runs PostgreSQL in place of root", dir, runAs.uid)
		}
		return installation{}, fmt.Errorf("%s does not run: %w", cmd.Path, err)
	}
	match := versionOutput.FindSubmatch(output)
	if match == nil {
		return installation{}, fmt.Errorf("%s does not say which PostgreSQL it is", cmd.Path)
	}
	major, err := strconv.Atoi(string(match[1]))
	return installation{dir: dir, major: major}, err
}

func explainMissing(foundAny bool, notes []string, dataMajor int, cluster string) error {
	var seen strings.Builder
	for _, note := range notes {
		seen.WriteString("\n  " + note)
	}
	switch {
	case dataMajor == noData:
		return fmt.Errorf("%w (the console needs %d or later).%s\n%s", ErrNotInstalled, oldestMajor, &seen, installAdvice(noData))
	case dataMajor < oldestMajor:
		return fmt.Errorf("the database in %s was written by PostgreSQL %d, and the console needs %d or later. "+
			"Nothing was changed: convert it with pg_upgrade", cluster, dataMajor, oldestMajor)
	case !foundAny:
		return fmt.Errorf("%w (the database in %s needs version %d).%s\n%s", ErrNotInstalled, cluster, dataMajor, &seen, installAdvice(dataMajor))
	default:
		return fmt.Errorf("the database in %s was written by PostgreSQL %d, and no other major version can open it.%s\n"+
			"Nothing was changed. Convert it with pg_upgrade, or go back to version %[2]d.\n%[4]s", cluster, dataMajor, &seen, installAdvice(dataMajor))
	}
}

func installAdvice(major int) string {
	debian := fmt.Sprintf("postgresql-%d", major)
	if major == noData {
		debian, major = "postgresql", suggestedMajor
	}
	sudo := "sudo "
	if isRoot() {
		sudo = ""
	}
	return fmt.Sprintf(`Install it with one of these, or set CONSOLE_DATABASE_URL to use a server that you have:
  Debian, Ubuntu:  %[1]sapt-get update && %[1]sapt-get install -y %[2]s
  Homebrew:        brew install postgresql@%[3]d
  conda-forge:     micromamba create -y -p %[4]q -c conda-forge postgresql=%[3]d`,
		sudo, debian, major, condaPrefix(strconv.Itoa(major)))
}
