package check

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// SecretInClear is a value that looks like a credential.
const SecretInClear Code = "secret-in-clear"

var (
	secretName = regexp.MustCompile(`(?i)(^|_)(SECRET|TOKEN|PASSWORD|PASSWD|(SECRET|ACCESS|API|PRIVATE)_?KEY)$`)
	// These name a Secret or a file, turn something on or off, or are filled in later.
	harmlessName  = regexp.MustCompile(`(?i)(TLS|CERT|PULL)_SECRET$|EXISTING_SECRET`)
	harmlessValue = regexp.MustCompile(`^(true|false|/[\w.-]+/[\w./-]+|[\w-]+\.(json|pem|key)|\$[({].*|\{\{.*)?$`)
	urlPassword   = regexp.MustCompile(`^\w+://[^/@\s:]*:[^/@\s$]+@`)
	wordStart     = regexp.MustCompile(`([a-z0-9])([A-Z])|[./-]`)
)

// SecretPaths lists the strings of some values that look like credentials, by their keys, by the name of the
// container's variable that they are the value of, or as a URL with a password. It needs no chart.
func SecretPaths(tree values.Tree) (paths []values.Path) {
	for path, value := range values.Strings(tree) {
		name, isVariable := variableName(tree, path)
		if !isVariable {
			name = wordStart.ReplaceAllString(path[len(path)-1], "${1}_$2")
		}
		isSecret := secretName.MatchString(name) && !harmlessName.MatchString(name) &&
			!harmlessValue.MatchString(value) && !namesKeyOfSecret(tree, path)
		if (isSecret || urlPassword.MatchString(value)) && !strings.ContainsAny(name, " \n") {
			paths = append(paths, path)
		}
	}
	return paths
}

// SecretName names one of SecretPaths for a message: by its path, and by its variable if it is a container's.
func SecretName(tree values.Tree, path values.Path) string {
	if name, isVariable := variableName(tree, path); isVariable {
		return fmt.Sprintf("%.80s (%s)", name, path)
	}
	return path.String()
}

// variableName returns the name beside a value in a list's item, which makes it a container's variable in any chart.
func variableName(tree values.Tree, path values.Path) (string, bool) {
	if len(path) < 2 || path[len(path)-1] != "value" || !isIndex(path[len(path)-2]) {
		return "", false
	}
	name, _ := valueAt(path[:len(path)-1].Child("name"), tree).(string)
	return name, name != ""
}

// namesKeyOfSecret spares a secretKey that says where in a Secret to look.
func namesKeyOfSecret(tree values.Tree, path values.Path) bool {
	beside, _ := valueAt(path[:len(path)-1], tree).(values.Tree)
	return path[len(path)-1] == "secretKey" && (beside["secretName"] != nil || beside["existingSecret"] != nil)
}

// secrets looks at a document before it is filled.
func (c *checker) secrets(d *document) {
	for _, path := range SecretPaths(d.tree) {
		text, _ := valueAt(path, d.tree).(string)
		if c.full(SecretInClear) || d.isStored() && values.HoldsReference(text) {
			continue
		}
		name, isVariable := variableName(d.tree, path)
		fix := "Keep it in a Kubernetes Secret, and write valueFrom.secretKeyRef in place of value."
		if !isVariable {
			name = path.String()
			fix = "Move it to the stored values, as a reference: ${secret:NAME/KEY} or ${env:NAME}."
		}
		if d.isStored() {
			fix = "Write a reference in its place, ${secret:NAME/KEY} or ${env:NAME}, which only a run fills."
			if isVariable {
				fix += " To keep it out of the pod's spec too, use valueFrom.secretKeyRef."
			}
		}
		// A run's Pre Run may have read it from a safe place.
		if isVariable || d.isStored() || !c.inRun {
			c.add(d.atPath(path).finding(Warning, SecretInClear,
				"%.80s looks like a credential, and whoever can read these values or the pod can read it. %s",
				name, fix))
		}
	}
}
