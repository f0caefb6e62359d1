package fleetfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

const (
	// maxSlugLength leaves room in the 260 characters that Windows allows a path.
	maxSlugLength = 64
	suffixLength  = 8
)

var (
	unsafeInName = regexp.MustCompile(`[^a-z0-9._-]+`)
	// Windows keeps these names for devices, whatever follows a dot.
	deviceName = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// slug returns a name in the characters that every file system takes, and reads in one way.
func slug(name string) string {
	safe := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(name), "-"), ".-")
	safe = strings.TrimRight(safe[:min(len(safe), maxSlugLength)], ".-")
	if deviceName.MatchString(safe) {
		return "_" + safe
	}
	return cmp.Or(safe, "unnamed")
}

// folderNames gives each ID a folder: the slug of its name, and where several share that, an @ and the ID's start.
func folderNames(namesByID map[string]string) map[string]string {
	uses := map[string]int{}
	choices := map[string][]string{}
	for id, name := range namesByID {
		plain := slug(name)
		choices[id] = []string{plain, plain + "@" + id[:suffixLength], plain + "@" + id}
		for _, choice := range choices[id] {
			uses[choice]++
		}
	}
	folders := map[string]string{}
	for id := range namesByID {
		for _, choice := range choices[id] {
			if uses[choice] == 1 {
				folders[id] = choice
				break
			}
		}
	}
	return folders
}

// setID stands in for the ID that a value set lacks in its files.
func setID(name string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(name))) }
