package fleetfile

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
)

// maxDocumentBytes is far above what a record, settings or a set's head can need. It keeps parsing quick.
const maxDocumentBytes = 64 << 10

// document reads one YAML file into a struct, by the struct's JSON names. Unlike the library's own decoder it goes on
// past a mistake, knows its column, and keeps a string as it was typed: 1.10 stays 1.10.
type document struct {
	*reader
	file  string
	lines []string
	// runes are the same lines, for looking up a column.
	runes [][]rune
	// keys and values hold the nodes that were read, by dotted path. A value with a mistake is left out.
	keys, values map[string]*yaml.Node
	// homes names the one file of the folder that may have a key.
	homes    map[string]string
	maxBytes int
}

// Decode reads a YAML or JSON file that is no part of a folder by the same rules, and returns its mistakes.
// It also refuses a key with nothing after it, which is more often a slip than a wish for the default.
// The caller bounds the size.
func Decode(file, text string, into any) []Finding {
	r := &reader{files: Files{file: text}}
	d := r.open(file)
	d.maxBytes = len(text)
	d.read(into, nil)
	for path, value := range d.values {
		if isNull(value) && value.Value == "" {
			d.refuseAt(d.keys[path], "%.120s has no value. Give it one, or remove the line.", path)
		}
	}
	slices.SortStableFunc(r.findings, Finding.compare)
	return r.findings
}

func (r *reader) open(file string) *document {
	return &document{
		reader: r, file: file, lines: strings.SplitAfter(shell.Normalize(r.files[file]), "\n"),
		keys: map[string]*yaml.Node{}, values: map[string]*yaml.Node{}, maxBytes: maxDocumentBytes,
	}
}

func (d *document) place(node *yaml.Node) Place {
	if node == nil {
		return Place{File: d.file}
	}
	return Place{d.file, node.Line, node.Column}
}

func (d *document) refuseAt(node *yaml.Node, format string, args ...any) {
	d.refuse(d.place(node), InvalidFile, format, args...)
}

// read fills a struct, and reports whether the file is YAML of the right outline.
func (d *document) read(into any, homes map[string]string) bool {
	d.homes = homes
	if len(d.files[d.file]) > d.maxBytes {
		d.refuse(d.place(nil), check.TooLarge, "This file is over the limit of %d KiB.", d.maxBytes>>10)
		return false
	}
	for _, line := range d.lines {
		d.runes = append(d.runes, []rune(line))
	}
	roots, ok := d.parse()
	if len(roots) > 1 {
		d.refuseAt(roots[1], "A second YAML document starts here, and this file takes one. Remove the `---`.")
		return false
	}
	return ok && (len(roots) == 0 || d.decode("", roots[0], reflect.ValueOf(into).Elem()))
}

// decode sets a value from a node, and reports whether the node has the right type.
func (d *document) decode(path string, node *yaml.Node, into reflect.Value) bool {
	written := node
	if node.Alias != nil {
		node = node.Alias
	}
	var wanted string
	switch kind := into.Kind(); {
	// Left alone, `selector: !canary` would be an empty selector, which matches every cluster.
	case d.isTagged(node):
		wanted = "in quotes, since YAML takes a leading ! for a tag"
	case isNull(node) && kind != reflect.String:
	case kind == reflect.Pointer:
		value := reflect.New(into.Type().Elem())
		if !d.decode(path, written, value.Elem()) {
			return false
		}
		into.Set(value)
	case kind == reflect.Slice:
		wanted = d.decodeList(path, node, into)
	case kind != reflect.Struct && kind != reflect.Map:
		wanted = decodeScalar(node, into)
	case node.Kind != yaml.MappingNode:
		wanted = "keys with their values, each on a line as `key: value`"
	default:
		d.decodeMapping(path, node, into)
	}
	if wanted == "" {
		d.values[path] = written
		return true
	}
	if path == "" {
		path = "This file"
	}
	d.refuseAt(written, "%.120s must be %s.", path, wanted)
	return false
}

// isTagged looks at the text too, since the parser drops a ! that stands alone.
func (d *document) isTagged(node *yaml.Node) bool {
	if node.Style&yaml.TaggedStyle != 0 {
		return node.Tag != "!!str"
	}
	if node.Kind != yaml.ScalarNode || node.Line > len(d.lines) {
		return false
	}
	line := d.runes[node.Line-1]
	return node.Column <= len(line) && line[node.Column-1] == '!'
}

// decodeScalar returns what the node should have been, or "" if it is that.
func decodeScalar(node *yaml.Node, into reflect.Value) (wanted string) {
	switch into.Kind() {
	case reflect.String:
		if node.Kind != yaml.ScalarNode {
			return "one piece of text, and not a list or a map"
		}
		into.SetString(node.Value)
	case reflect.Bool:
		if node.Decode(into.Addr().Interface()) != nil {
			return "true or false, without quotes"
		}
	case reflect.Float64:
		number, err := strconv.ParseFloat(node.Value, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return "a number, such as 0.5"
		}
		into.SetFloat(number)
	default:
		// Base 10, where YAML would take 010 for 8.
		number, err := strconv.ParseInt(node.Value, 10, into.Type().Bits())
		if err != nil {
			return "a whole number"
		}
		into.SetInt(number)
	}
	return ""
}

// decodeList returns what the node should have been, or "" if it is a list.
func (d *document) decodeList(path string, node *yaml.Node, into reflect.Value) (wanted string) {
	if node.Kind != yaml.SequenceNode {
		return "a list, with `- ` before each item"
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if at := fmt.Sprintf("%s[%d]", path, i); isNull(item) {
			d.refuseAt(item, "%.120s is empty. Fill it in, or remove its `-`.", at)
		} else {
			d.decode(at, item, into.Index(i))
		}
	}
	return ""
}

func (d *document) decodeMapping(parent string, node *yaml.Node, into reflect.Value) {
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		path := strings.TrimPrefix(parent+"."+key.Value, ".")
		if key.Kind != yaml.ScalarNode {
			d.refuseAt(key, "A key must be a plain word. Put a value that starts with { or [ in quotes.")
			continue
		}
		if first, repeated := seen[key.Value]; repeated {
			d.refuseAt(key, "The duplicate key %.120s repeats the one on line %d. Keep one.", path, first.Line)
			continue
		}
		seen[key.Value], d.keys[path] = key, key
		if into.Kind() == reflect.Struct {
			d.decodeField(path, key, value, into)
		} else if item := reflect.New(into.Type().Elem()).Elem(); d.decode(path, value, item) {
			into.SetMapIndex(reflect.ValueOf(key.Value), item)
		}
	}
}

func (d *document) decodeField(path string, key, value *yaml.Node, into reflect.Value) {
	names := jsonNames(into.Type())
	if d.goesElsewhere(path) {
		d.refuseAt(key, "%s does not go in this file. Move it to %s.", path, d.homes[path])
		return
	}
	if at := slices.Index(names, key.Value); at >= 0 {
		d.decode(path, value, into.Field(at))
		return
	}
	names = slices.DeleteFunc(names, d.goesElsewhere)
	if meant := spelling.Nearest(key.Value, names); meant != "" {
		d.refuseAt(key, "%.120q is not a key of this file. Did you mean %s?", path, meant)
		// One slip gets one finding, and not a second one for the key that is then missing.
		d.keys[strings.TrimSuffix(path, key.Value)+meant] = key
		return
	}
	d.refuseAt(key, "%.120q is not a key of this file. The keys here are %s.", path, strings.Join(names, ", "))
}

func (d *document) goesElsewhere(key string) bool {
	home, known := d.homes[key]
	return known && !strings.HasSuffix(d.file, "/"+home)
}

// jsonNames returns the name of each field of a struct, in order.
func jsonNames(structure reflect.Type) (names []string) {
	for field := range structure.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

// validate reports a refusal of a value at its place, or at the file's start if it is missing.
// A value that could not be read has its finding already. It returns whether all is well.
func (d *document) validate(path string, err error) bool {
	unreadable := d.keys[path] != nil && d.values[path] == nil
	if err != nil && !unreadable {
		d.refuseAt(d.values[path], "%v", err)
	}
	return err == nil && !unreadable
}
