package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about shell variables.
const (
	NotExported      Code = "not-exported"
	MisspeltVariable Code = "misspelt-variable"
	InvalidInput     Code = "invalid-input"
	RuntimeValue     Code = "runtime-value"
)

var valuesVariables = []string{component.NA.Spec().ValuesVariable, component.WA.Spec().ValuesVariable}

// installerInputs are the variables that an installer reads.
var installerInputs = slices.Concat(valuesVariables, inputs.Names)

func (c *checker) variables() {
	for _, name := range c.environment.Names() {
		variable, _ := c.environment.Lookup(name)
		switch {
		case c.overriddenVariable(variable):
		case slices.Contains(installerInputs, name):
			c.installerInput(variable)
		case !variable.Used && !c.full(MisspeltVariable):
			if meant := meantInput(name); meant != "" {
				c.add(c.at(variable.Offset).finding(Warning, MisspeltVariable, "No installer reads %s.",
					name).suggesting(meant))
			}
		}
	}
	if c.environment.Opaque >= 0 && c.counts[RuntimeValue] == 0 && !c.setsValuesAfter(c.environment.Opaque) {
		c.add(c.at(c.environment.Opaque).finding(Info, RuntimeValue,
			"What this command sets is known only when it runs, so any Helm values that it exports are not checked "+
				"here. The run checks them before it changes anything."))
	}
	for _, remark := range c.environment.Remarks {
		c.remark(remark)
	}
}

func (c *checker) setsValuesAfter(offset int) bool {
	return slices.ContainsFunc(valuesVariables, func(name string) bool {
		variable, found := c.environment.Lookup(name)
		return found && variable.Offset > offset
	})
}

func meantInput(name string) string {
	if meant := spelling.Nearest(strings.TrimPrefix(name, "export"), installerInputs); meant != "" {
		return meant
	}
	// The right words in another order, or with one left out.
	words := strings.Split(strings.ToUpper(name), "_")
	for _, variable := range valuesVariables {
		own := strings.Split(variable, "_")
		isForeign := func(word string) bool { return !slices.Contains(own, word) }
		if len(words) >= len(own)-1 && !slices.ContainsFunc(words, isForeign) {
			return variable
		}
	}
	return ""
}

func (c *checker) installerInput(variable shell.Variable) {
	at, name := c.at(variable.Offset), variable.Name
	switch {
	case c.isCutShort(name): // That has a finding of its own.
	case variable.Reach == shell.NotExported:
		c.add(at.finding(Warning, NotExported, "%s is set but not exported, so the installer never sees it. Write "+
			"`export %[1]s=`.", name))
	case variable.Reach == shell.Scoped:
		c.add(at.finding(Warning, NotExported, "%s is set only for one command, in a subshell or as a function's "+
			"own, so the installer never sees it. Write `export %[1]s=` on a line of its own, and quote a value "+
			"that has spaces.", name))
	case variable.Reach == shell.Unset:
		c.add(at.finding(Warning, NotExported, "%s is unset again further down, so the installer never sees it. "+
			"Remove the `unset`.", name))
	case variable.Value.TooLarge:
		c.add(at.finding(Error, TooLarge, "%s grows past the limit of %d KiB, or takes too many steps to build. "+
			"Shorten it, or read it from a file.", name, shell.MaxValueBytes>>10))
	case !variable.Value.Known():
		c.add(at.finding(Info, RuntimeValue, "%s %s, so it is known only when the command runs and is not checked "+
			"here. The run checks it before it changes anything.", name, variable.Value.Doubt))
	case variable.Reach == shell.MaybeExported:
		c.add(at.finding(Info, RuntimeValue, "Whether %s is exported is known only when the command runs, so it is "+
			"not checked here. Write `export %[1]s=` to be sure.", name))
	default:
		_, problems := inputs.Parse(map[string]string{name: variable.Value.String()})
		if len(problems) > 0 && !curlyStart.MatchString(variable.Value.String()) {
			c.add(at.finding(Warning, InvalidInput, "%s Every run will stop until it is.", problems[0]))
		}
	}
}

// exported returns a variable that surely reaches the installer, with a value that is known.
func (c *checker) exported(name string) (shell.Variable, bool) {
	variable, _ := c.environment.Lookup(name)
	return variable, variable.Reach == shell.Exported && variable.Value.Known()
}

// overriddenVariable reports a variable that the command sets again after Pre Run.
func (c *checker) overriddenVariable(variable shell.Variable) bool {
	var own, fix string
	switch variable.Name {
	case component.NA.Spec().PinVariable, component.WA.Spec().PinVariable:
		fix = "To choose a version, use the targetRelease setting."
	case "ENABLE_NODE_AGENT":
		own, fix = strconv.FormatBool(c.EnableNodeAgent == nil || *c.EnableNodeAgent),
			"Use the enableNodeAgent setting."
	case "STORAGE_CLASS":
		if own, fix = c.StorageClass, "Change or unset the storageClass setting."; own == "" {
			return false
		}
	default:
		field, namesCluster := values.ExportedField(variable.Name)
		if !namesCluster {
			return false
		}
		// A script may well use a variable of such a name for itself.
		if variable.Used && variable.Reach != shell.Exported && !variable.ReadOnly {
			return true
		}
		own, fix = c.Record[field], "It comes from the cluster's record; give yours another name."
	}
	at, isSame := c.at(variable.Offset), own != "" && strings.EqualFold(variable.Value.String(), own)
	switch {
	case variable.ReadOnly:
		c.add(at.finding(Warning, StopsRun,
			"The install command exports %s after Pre Run, and stops because it is read-only. %s", variable.Name, fix))
	case variable.Reach != shell.Scoped && variable.Reach != shell.Unset && !isSame:
		c.add(at.finding(Warning, Overridden,
			"The install command exports %s after Pre Run, so its own value wins. %s", variable.Name, fix))
	}
	return true
}
