package label

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Kubernetes' parser does not say where a mistake is, so this file walks the same grammar to find it.

var selectorToken = regexp.MustCompile(`!=|==|[=!(),<>]|[^=!(),<> \t\r\n]+`)

// scanner steps through the tokens of a selector. At the end, token is "".
type scanner struct {
	text  string
	spans [][]int
	token string
	at    int
}

func (s *scanner) next() {
	s.token, s.at = "", len(s.text)
	if len(s.spans) > 0 {
		s.token, s.at, s.spans = s.text[s.spans[0][0]:s.spans[0][1]], s.spans[0][0], s.spans[1:]
	}
}

// take steps past the token if it is one of these.
func (s *scanner) take(tokens ...string) bool {
	found := slices.Contains(tokens, s.token)
	if found {
		s.next()
	}
	return found
}

// word steps past a key or a value, which may be empty, and returns its fault.
func (s *scanner) word(faultOf func(string) *fault) *fault {
	word, at := "", s.at
	if !strings.ContainsAny(s.token, "=!(),<>") {
		word = s.token
		s.next()
	}
	return faultOf(word).after(at)
}

func selectorFault(text string) *fault {
	s := &scanner{text: text, spans: selectorToken.FindAllStringIndex(text, -1)}
	if s.next(); s.token == "" {
		return nil
	}
	for {
		if found := s.term(); found != nil || s.token == "" {
			return found
		}
		if !s.take(",") {
			return &fault{s.at, "a comma has to come between two terms"}
		}
	}
}

func (s *scanner) term() *fault {
	negated := s.take("!")
	if found := s.word(selectedKeyFault); found != nil || negated || s.token == "" || s.token == "," {
		return found
	}
	switch {
	case s.take("=", "==", "!="):
		return s.word(valueFault)
	case s.take("in", "notin"):
		return s.list()
	}
	return &fault{s.at, "after a key comes =, !=, in, notin or a comma"}
}

func (s *scanner) list() *fault {
	if !s.take("(") {
		return &fault{s.at, "in and notin take a list in brackets, such as (a,b)"}
	}
	for {
		if found := s.word(valueFault); found != nil || s.take(")") {
			return found
		}
		if !s.take(",") {
			return &fault{s.at, "a comma or a closing bracket has to come here"}
		}
	}
}

// selectedKeyFault also refuses a key that no cluster can have, which would quietly match none or all.
func selectedKeyFault(key string) *fault {
	if key != Provider && key != Region && strings.HasPrefix(key, reservedPrefix) {
		return cmp.Or(keyFault(key), &fault{0, "the console's own keys are " + Provider + " and " + Region})
	}
	return keyFault(key)
}
