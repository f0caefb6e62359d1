package curlenv

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	curlrcLine   = regexp.MustCompile(`^\s*-{0,2}([\w-]+)[\s=:]+("(?:[^"\\]|\\.)*"|\S+)`)
	curlrcEscape = regexp.MustCompile(`\\(.)`)
	longNames    = map[string]string{"x": "proxy", "U": "proxy-user"}
)

// readCurlrc returns the options that have a value in the first curlrc that exists.
func readCurlrc(getenv func(string) string) map[string]string {
	for _, place := range [][2]string{
		{"CURL_HOME", ".curlrc"}, {"XDG_CONFIG_HOME", "curlrc"}, {"XDG_CONFIG_HOME", ".curlrc"}, {"HOME", ".curlrc"}, {"HOME", ".config/curlrc"},
	} {
		folder := getenv(place[0])
		if text, err := os.ReadFile(filepath.Join(folder, place[1])); err == nil && folder != "" {
			return parseCurlrc(string(text))
		}
	}
	return nil
}

func parseCurlrc(text string) map[string]string {
	options := map[string]string{}
	for line := range strings.Lines(text) {
		match := curlrcLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name, value := match[1], match[2]
		if quoted, isQuoted := strings.CutPrefix(value, `"`); isQuoted {
			value = curlrcEscape.ReplaceAllString(strings.TrimSuffix(quoted, `"`), "$1")
		}
		options[cmp.Or(longNames[name], name)] = value
	}
	return options
}
