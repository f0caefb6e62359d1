package check

import (
	"regexp"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// SecretInClear is a container's variable whose value looks like a credential.
const SecretInClear Code = "secret-in-clear"

var (
	secretName = regexp.MustCompile(`(?i)(^|_)(SECRET|TOKEN|PASSWORD|PASSWD|(SECRET|ACCESS|API|PRIVATE)_?KEY)$`)
	// These name a Secret or a file, turn something on or off, or are filled in later.
	harmlessName  = regexp.MustCompile(`(?i)(TLS|CERT|PULL)_SECRET$`)
	harmlessValue = regexp.MustCompile(`^(true|false|/[\w.-]+/[\w./-]+|\$[({].*|\{\{.*)?$`)
	urlPassword   = regexp.MustCompile(`^\w+://[^/@\s:]*:[^/@\s$]+@`)
)

// secrets needs no chart: a name beside a value is a container's variable in any of them.
func (c *checker) secrets(d *document) {
	for _, found := range d.entries {
		if found.key != nil || c.full(SecretInClear) {
			continue
		}
		variable, _ := valueAt(found.path, d.tree).(values.Tree)
		name, _ := variable["name"].(string)
		value, _ := variable["value"].(string)
		isSecret := secretName.MatchString(name) && !harmlessName.MatchString(name) && !harmlessValue.MatchString(value)
		if (isSecret || urlPassword.MatchString(value)) && !strings.ContainsAny(name, " \n") {
			c.add(c.atPath(d, found.path.Child("value")).finding(Warning, SecretInClear,
				"%.80s looks like a credential, and whoever can read these values or the pod can read it. "+
					"Keep it in a Kubernetes Secret, and write valueFrom.secretKeyRef in place of value.", name))
		}
	}
}
