package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// Grant gives a role to the members of a group, to one verified address, or to a domain's verified addresses.
type Grant struct {
	// Exactly one of these three is set. Email and Domain are in lower case.
	Group, Email, Domain string
	Role                 Role
	Selector             label.Selector
}

func (g Grant) appliesTo(who person) bool {
	address := plaintext.LowerASCII(who.email)
	switch {
	case g.Group != "":
		return slices.Contains(who.groups, g.Group)
	case !who.verified:
		return false
	case g.Email != "":
		return address == g.Email
	}
	return strings.HasSuffix(address, "@"+g.Domain)
}

// outranks prefers the stronger role, and of equal roles the one that is not limited.
func (g Grant) outranks(other Grant) bool {
	if g.Role == other.Role {
		return g.Selector.Empty() && !other.Selector.Empty()
	}
	return slices.Index(PeopleRoles, g.Role) > slices.Index(PeopleRoles, other.Role)
}

// chooseGrant returns the one grant that a login gets, or the zero Grant. Of equals it is the first. Grants are never
// merged, since one's role with another's selector would be more than either gave.
func chooseGrant(grants []Grant, who person) (chosen Grant) {
	for _, grant := range grants {
		if grant.appliesTo(who) && grant.outranks(chosen) {
			chosen = grant
		}
	}
	return chosen
}

const grantsExample = `[{"group": "shop", "role": "operator", "selector": "team=shop"}]`

// ParseGrants reads a JSON list of grants. roles are those that groups have already.
func ParseGrants(text string, roles map[string]Role) (grants []Grant, err error) {
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")); text == "" {
		return nil, nil
	}
	var entries []map[string]string
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, fmt.Errorf("it must be JSON like %s: %w", grantsExample, err)
	}
	for i, entry := range entries {
		grant, err := parseGrant(entry)
		sameHolders := func(other Grant) bool {
			return other.Group == grant.Group && other.Email == grant.Email && other.Domain == grant.Domain
		}
		// One of the two would never count, and it might be the one that was meant as a limit.
		if err == nil && (slices.ContainsFunc(grants, sameHolders) || grant.Group != "" && roles[grant.Group] != "") {
			err = fmt.Errorf("%q has a role already, here or in CONSOLE_OIDC_ROLES; for two teams, use the selector "+
				`"team in (a,b)"`, grant.Group+grant.Email+grant.Domain)
		}
		if err != nil {
			return nil, fmt.Errorf("grant %d: %w", i+1, err)
		}
		grants = append(grants, grant)
	}
	return grants, nil
}

func parseGrant(entry map[string]string) (grant Grant, err error) {
	holders := 0
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		value := strings.TrimSpace(entry[key])
		switch key {
		case "group":
			grant.Group, holders = value, holders+1
		case "email":
			grant.Email, holders = plaintext.LowerASCII(value), holders+1
		case "domain":
			grant.Domain, holders = plaintext.LowerASCII(value), holders+1
		case "role":
			grant.Role = Role(plaintext.LowerASCII(value))
		case "selector":
			if grant.Selector, err = label.ParseSelector(value); err != nil {
				return Grant{}, err
			}
		default:
			return Grant{}, fmt.Errorf("%q is none of group, email, domain, role and selector", key)
		}
		// A template's unset variable must not turn a selector into every cluster.
		if value == "" {
			return Grant{}, fmt.Errorf("%s is empty", key)
		}
	}
	if holders != 1 {
		return Grant{}, errors.New("it needs exactly one of group, email and domain")
	}
	return grant, grant.validate()
}

func (g Grant) validate() error {
	switch {
	case !slices.Contains(PeopleRoles, g.Role):
		return fmt.Errorf("its role must be one of %v", PeopleRoles)
	case g.Role == Admin && !g.Selector.Empty():
		return errors.New("an admin cannot have a selector; leave it out, or use the operator role")
	case g.Email != "" && (!isAddress(g.Email) || strings.ContainsAny(g.Email, "*, ")):
		return errors.New("email must be one address, such as sam@example.com")
	case strings.ContainsAny(g.Domain, "@*,/ ") || strings.HasPrefix(g.Domain, "."):
		return errors.New("domain must be one whole domain, such as example.com; a subdomain needs its own grant")
	}
	return nil
}

func isAddress(text string) bool {
	at := strings.LastIndex(text, "@")
	return at > 0 && at < len(text)-1
}
