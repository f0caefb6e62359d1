package label

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"
)

// Edits sets some labels, and removes those whose value is nil.
type Edits map[string]*string

// With returns a copy of the labels with the edits made.
func (s Set) With(edits Edits) Set {
	edited := Set{}
	maps.Copy(edited, s)
	for key, value := range edits {
		if value == nil {
			delete(edited, key)
		} else {
			edited[key] = *value
		}
	}
	return edited
}

// EditsTo returns the edits that turn these labels into others.
func (s Set) EditsTo(wanted Set) Edits {
	edits := Edits{}
	for key := range s {
		if _, stays := wanted[key]; !stays {
			edits[key] = nil
		}
	}
	for key, value := range wanted {
		if was, had := s[key]; !had || was != value {
			edits[key] = &value
		}
	}
	return edits
}

// Parse reads labels as people type them: key=value, with commas, spaces or line ends between.
func Parse(text string) (Set, error) {
	edits, err := parseEdits(text, false)
	if err != nil {
		return nil, err
	}
	parsed := Set{}.With(edits)
	return parsed, parsed.Validate()
}

// ParseEdits reads the arguments that kubectl label takes: key=value sets a label, and key- removes one.
func ParseEdits(words []string) (Edits, error) { return parseEdits(strings.Join(words, " "), true) }

var editWord = regexp.MustCompile(`[^,\s\x{FEFF}]+`)

func parseEdits(text string, mayRemove bool) (Edits, error) {
	edits := Edits{}
	for _, span := range editWord.FindAllStringIndex(text, -1) {
		if found := edits.add(text[span[0]:span[1]], mayRemove); found != nil {
			return nil, found.after(span[0]).refuse(fmt.Sprintf("The list of labels %.120q", text), text)
		}
	}
	return edits, nil
}

func (e Edits) add(word string, mayRemove bool) *fault {
	key, value, sets := strings.Cut(word, "=")
	edit := &value
	if removed, removes := strings.CutSuffix(word, "-"); !sets && removes && mayRemove {
		key, edit = removed, nil
	} else if !sets {
		return cmp.Or(keyFault(key), &fault{len(word), "write a label as key=value, with no spaces"})
	}
	if _, repeats := e[key]; repeats {
		return &fault{0, key + " is given twice"}
	}
	e[key] = edit
	return cmp.Or(ownKeyFault(key), valueFault(value).after(len(key)+1))
}
