// Testreport turns the output of "go test -json" back into a plain report, and fails if a test was skipped.
// A skip is allowed only if its message starts with "optional:".
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// logEntry matches the first line of what a test logs. A skip's message is the last such entry.
var logEntry = regexp.MustCompile(`(?m)^ +\S+\.go:\d+: ?(.*)$`)

type event struct {
	Action  string
	Package string
	Test    string
	Output  string
}

type report struct {
	out io.Writer
	// running holds the output of unfinished tests, by package and then test.
	running                  map[string]map[string][]string
	passed, failed, optional int
	brokenPackage            bool
	forbidden                []string
}

func main() {
	if !run(os.Stdin, os.Stdout) {
		os.Exit(1)
	}
}

func run(in io.Reader, out io.Writer) (ok bool) {
	r := &report{out: out, running: map[string]map[string][]string{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			r.printf("%s\n", lines.Text())
			continue
		}
		if e.Test == "" {
			r.packageEvent(e)
		} else {
			r.testEvent(e)
		}
	}
	if err := lines.Err(); err != nil {
		r.printf("read the test output: %v\n", err)
		return false
	}
	return r.finish()
}

func (r *report) packageEvent(e event) {
	if e.Action == "fail" {
		r.brokenPackage = true
		// After a panic or a timeout, the explanation is in the output of a test that never ended.
		tests := r.running[e.Package]
		for _, name := range slices.Sorted(maps.Keys(tests)) {
			r.printf("--- UNFINISHED: %s\n%s", name, strings.Join(tests[name], ""))
		}
	}
	if e.Output != "PASS\n" {
		r.printf("%s", e.Output)
	}
}

func (r *report) testEvent(e event) {
	if r.running[e.Package] == nil {
		r.running[e.Package] = map[string][]string{}
	}
	tests := r.running[e.Package]
	switch e.Action {
	case "pass":
		r.passed++
	case "fail":
		r.failed++
		r.printf("%s", strings.Join(tests[e.Test], ""))
	case "skip":
		r.skipped(e, strings.Join(tests[e.Test], ""))
	default:
		tests[e.Test] = append(tests[e.Test], e.Output)
		return
	}
	delete(tests, e.Test)
}

func (r *report) skipped(e event, output string) {
	var message string
	if entries := logEntry.FindAllStringSubmatch(output, -1); entries != nil {
		message = entries[len(entries)-1][1]
	}
	line := fmt.Sprintf("%s %s: %s", e.Package, e.Test, message)
	if !strings.HasPrefix(message, "optional:") {
		r.forbidden = append(r.forbidden, line)
		return
	}
	r.optional++
	r.printf("skip\t%s\n", line)
}

func (r *report) finish() (ok bool) {
	r.printf("%d tests passed, %d failed, %d skipped\n", r.passed, r.failed, r.optional+len(r.forbidden))
	if len(r.forbidden) > 0 {
		r.printf("FAIL: under CI a test may skip only with a message that starts with \"optional:\"\n  %s\n", strings.Join(r.forbidden, "\n  "))
	}
	return r.passed > 0 && r.failed == 0 && !r.brokenPackage && len(r.forbidden) == 0
}

func (r *report) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.out, format, args...) }
