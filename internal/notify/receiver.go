package notify

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
)

const maxURLBytes = 2048

// NewWebhook says where to send which events.
type NewWebhook struct {
	URL string
	// Events are of Types. None stands for all, also those of later versions.
	Events []string
}

// cleaned returns the webhook as it is stored, or refuses it. No refusal quotes the URL, which may be a secret.
func (n NewWebhook) cleaned() (NewWebhook, error) {
	clean := NewWebhook{URL: strings.TrimSpace(strings.TrimPrefix(n.URL, "\uFEFF"))}
	if err := checkURL(clean.URL); err != nil {
		return NewWebhook{}, err
	}
	for _, event := range n.Events {
		if !slices.Contains(Types, Type(event)) {
			return NewWebhook{}, unknownType(event)
		}
		if !slices.Contains(clean.Events, event) {
			clean.Events = append(clean.Events, event)
		}
	}
	return clean, nil
}

func checkURL(address string) error {
	if len(address) > maxURLBytes {
		return refusal.Invalid.Errorf("url may have %d bytes at most.", maxURLBytes)
	}
	unseen := func(char rune) bool { return unicode.IsSpace(char) || !unicode.IsGraphic(char) }
	if !utf8.ValidString(address) || strings.ContainsFunc(address, unseen) {
		return refusal.Invalid.Errorf("url must have no blanks or control characters. Percent-encode them.")
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return refusal.Invalid.Errorf("url must be a whole http or https address, such as https://chat.example.com/hook.")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return refusal.Invalid.Errorf("url must have a port from 1 to %d, or none.", math.MaxUint16)
	}
	return nil
}

func unknownType(written string) error {
	known := make([]string, len(Types))
	for i, each := range Types {
		known[i] = string(each)
	}
	suggestion := ""
	if nearest := spelling.Nearest(written, known); nearest != "" {
		suggestion = " Did you mean " + nearest + "?"
	}
	return refusal.Invalid.Errorf("The event type %.40q is not known.%s The types are: %s.",
		written, suggestion, strings.Join(known, ", "))
}

// originOf leaves out the user, the path and the query, where chat services put their secrets.
func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

func withoutPassword(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		return parsed.Redacted()
	}
	return address
}
