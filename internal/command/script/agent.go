package script

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Image names a container image. It is zero if none is known.
type Image struct{ Repository, Tag, Digest string }

var imagePattern = regexp.MustCompile(
	`^((?:[\w.-]+(?::\d+)?/)?[a-z0-9][a-z0-9._/-]{0,254})(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$`)

// ParseImage reads a reference with a tag or a digest, or "".
func ParseImage(reference string) (Image, error) {
	if reference == "" {
		return Image{}, nil
	}
	parts := imagePattern.FindStringSubmatch(reference)
	if parts == nil || parts[2]+parts[3] == "" {
		return Image{}, refusal.Invalid.Errorf(
			"The image must have a tag or a digest, like registry.example.com/cloudpilot-console:v1.2.3.")
	}
	return Image{Repository: parts[1], Tag: parts[2], Digest: parts[3]}, nil
}

// AgentInstall is the lines that make an agent's key and its Secret, and install its chart.
type AgentInstall struct {
	ConsoleURL, ClusterID, ClusterName string
	ReleaseNamespaces                  []string
	// Image, if it is zero, is left to a variable of the user's.
	Image Image
	Apply bool
}

// Render returns their text.
func (a AgentInstall) Render() (string, error) {
	// Strings always encode, and on one line.
	newKey, _ := json.Marshal(map[string]string{
		"name": fmt.Sprintf("agent of %.90s", a.ClusterName), "role": "agent", "clusterID": a.ClusterID,
	})
	namespaces, _ := json.Marshal(a.ReleaseNamespaces)
	return render("agent.sh.tmpl", struct {
		AgentInstall
		NewKey, Namespaces string
	}{a, string(newKey), string(namespaces)})
}
