package check

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about one scalar.
const (
	YAMLCoercion       Code = "yaml-coercion"
	PlaceholderLiteral Code = "placeholder-literal"
)

// longNumber is where a whole number is more likely an identifier, such as an AWS account, than an amount.
const longNumber = 1e10

var (
	// Helm reads YAML 1.1, in which these are booleans.
	oldBoolean = regexp.MustCompile(`^(y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF)$`)
	curlyStart = regexp.MustCompile(`^[“”„‘’]`)
)

func (c *checker) scalars(d *document, target Chart) {
	lostQuotes := map[int]bool{}
	for _, remark := range c.environment.Remarks {
		if remark.Kind == shell.LostQuotes && !d.isStored() {
			lostQuotes[remark.Offset] = true
		}
	}
	for _, found := range d.entries {
		if found.key != nil && found.key.Style == 0 {
			c.plainKey(d, found)
		}
		if found.key != nil && d.isStored() && strings.Contains(found.key.Value, "${") && !c.full(PlaceholderLiteral) {
			c.add(c.atNode(d, found, found.key).finding(Warning, PlaceholderLiteral,
				"This key reaches the chart as it is written, since only values are filled. Write the key itself."))
		}
		if found.value.Kind != yaml.ScalarNode {
			continue
		}
		read, _ := found.path.Lookup(d.tree)
		if text, ok := read.(string); ok {
			c.stringValue(d, found, text)
		} else if found.value.Style == 0 && read != nil && !c.full(YAMLCoercion) {
			c.coercion(d, found, read, target, len(lostQuotes) > 0 && lostQuotes[d.source(found.value)])
		}
	}
}

func (c *checker) atNode(d *document, found entry, node *yaml.Node) place {
	at := found.in.at(found.in.source(node))
	at.path, at.unknown = d.leafPath(found.path).String(), d.isUnfilled(found.path)
	return at
}

func (c *checker) plainKey(d *document, found entry) {
	switch key := found.key.Value; {
	case oldBoolean.MatchString(key) && !c.full(YAMLCoercion):
		c.add(c.atNode(d, found, found.key).finding(Warning, YAMLCoercion, "Helm reads the key %s as a boolean, and renames it to true or false. Write \"%[1]s\" in quotes.", key))
	case curlyStart.MatchString(key) && !c.full(CurlyQuote):
		c.add(c.curlyInYAML(d, found, found.key))
	}
}

func (c *checker) curlyInYAML(d *document, found entry, node *yaml.Node) Finding {
	return c.atNode(d, found, node).finding(Warning, CurlyQuote, `This is a curly quote, which YAML keeps as part of the text. Type a plain " in its place.`)
}

func (c *checker) stringValue(d *document, found entry, text string) {
	if found.value.Style == 0 && curlyStart.MatchString(text) && !c.full(CurlyQuote) {
		c.add(c.curlyInYAML(d, found, found.value))
	}
	if d.isStored() {
		return // Its placeholders are filled, or are errors.
	}
	if values.HoldsReference(text) && !d.generated && !c.full(PlaceholderLiteral) {
		c.add(c.atNode(d, found, found.value).finding(Warning, PlaceholderLiteral,
			"This reference reaches the chart as it is written, since only those in stored values are filled. "+
				"Move the value there."))
	}
	// A container's own shell may be meant to expand it.
	if !strings.Contains(text, "${") || c.full(PlaceholderLiteral) || slices.Contains(found.path, "command") || slices.Contains(found.path, "args") {
		return
	}
	if names := values.Placeholders(text); len(names) > 0 {
		c.add(c.atNode(d, found, found.value).finding(Warning, PlaceholderLiteral,
			"${%s} reaches the chart as it is written: the installer expands nothing. Write the value itself, or put the YAML in double quotes so that bash expands it.", names[0]))
	}
}

// coercion reports a scalar that Helm reads as something other than what it looks like.
func (c *checker) coercion(d *document, found entry, read any, target Chart, lostQuotes bool) {
	written, readAs := found.value.Value, fmt.Sprint(read)
	fix := fmt.Sprintf("If it is meant as text, write \"%s\" in quotes.", written)
	var usual any
	if target.Chart != nil {
		usual, _ = found.path.Lookup(target.Defaults)
	}
	switch number, isNumber := read.(float64); {
	case reflect.TypeOf(usual) == reflect.TypeOf(read) && (!isNumber || strings.Contains(written, ".")):
		// The chart wants just this type, and only a whole number can change its value as well.
		return
	case lostQuotes:
		fix = "Its quotes end and reopen the shell's own string, so they never reach the YAML. Use the other kind of quote."
	case !isNumber:
		if !oldBoolean.MatchString(written) {
			return
		}
	case math.Abs(number) >= longNumber && !isAmount(found.path):
	case strconv.FormatFloat(number, 'f', -1, 64) == strings.TrimPrefix(written, "+"), meantAsNumber(found.path, written):
		return
	}
	if c.inRun {
		// A run's output shows no value.
		c.add(c.atNode(d, found, found.value).finding(Warning, YAMLCoercion,
			"Helm reads %.120s as a %s, which changes it. If it is meant as text, put it in quotes.", found.path, typeName(read)))
		return
	}
	c.add(c.atNode(d, found, found.value).finding(Warning, YAMLCoercion, "Helm reads %.40s as the %s %s. %s", written, typeName(read), readAs, fix))
}

// meantAsNumber spares a file mode, and a trailing zero where a number is what is wanted.
func meantAsNumber(path values.Path, written string) bool {
	if !strings.Contains(written, ".") {
		return strings.HasSuffix(strings.ToLower(path[len(path)-1]), "mode")
	}
	return isAmount(path)
}

// isAmount reports whether a path is that of a container's resource, which Kubernetes takes as a number too.
func isAmount(path values.Path) bool {
	return len(path) > 1 && (path[len(path)-2] == "requests" || path[len(path)-2] == "limits")
}

func typeName(value any) string {
	if _, ok := value.(bool); ok {
		return "boolean"
	}
	return "number"
}
